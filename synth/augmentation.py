"""`augment`: existing documents in another form. Pieces are asked for one by one, then joined again."""

import os
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from closedbook.chat.backends import check
from closedbook.document import Document, Row
from closedbook.engines import Engine
from closedbook.errors import ClosedbookError
from closedbook.folder import WORK, claim
from closedbook.jsonio import dumps, fingerprint
from closedbook.paths import replacing
from closedbook.reading import Reader
from closedbook.sources import Data, open_sources
from closedbook.strict import suggestion
from closedbook.summary import Summary
from closedbook.templates import Templates
from synth.ledger import Ledger
from synth.outline import language_of
from synth.pieces import split
from synth.settings import AugmentSettings
from synth.tidy import traits
from synth.writer import Task, Writer

AUGMENTED = "data/augmented.jsonl"
LEFT_OUT = "rejected/documents.jsonl"


class _Job:
    def __init__(self, reader: Reader, form: str, settings: AugmentSettings) -> None:
        self.reader, self.form, self.settings = reader, form, settings
        self.language = settings.language and language_of("", settings.language)
        self.templates = {code: Templates(code, settings.prompts) for code in ("en", "zh")}
        if form not in (forms := self.templates["en"].names("forms")):
            raise ClosedbookError(f"There is no form `{form}`. {suggestion(form, forms)}")
        if form == "translate" and not self.language:
            raise ClosedbookError("A translation needs its language. Give --language, such as zh or French.")
        self.identity = settings.identity() | {
            "form": form,
            "language": self.language,
            "piece_tokens": settings.piece_tokens,
            "prompts": fingerprint([self._row(text, 1, 2)["prompt"] for text in ("text", "文本")]),
        }

    def _row(self, text: str, piece: int, pieces: int) -> Row:
        templates = self.templates["zh" if language_of(text, self.language) == "zh" else "en"]
        values = {
            "text": text,
            "piece": piece,
            "pieces": pieces,
            "form": self.form,
            "language": self.language,
        }
        spared = traits(text) if self.form == "translate" else []
        return {"prompt": templates.render("augment", **values), "spared": spared}

    def _source_row(self, document: Document, text: str, piece: int, pieces: int) -> Row:
        return self._row(text, piece, pieces) | {"source_id": document.id, "piece": piece}

    def pieces(self, document: Document) -> list[Task]:
        """Named by their text, so that a renamed, reordered or grown input costs only what is new."""
        texts = [text for text in map(str.strip, split(document.text, self.settings.piece_tokens)) if text]
        return [
            Task(
                fingerprint([text, at, len(texts)])[:20],
                partial(self._source_row, document, text, at, len(texts)),
            )
            for at, text in enumerate(texts, 1)
        ]

    def tasks(self) -> Iterator[Task]:
        return (task for document in self.reader.documents() for task in self.pieces(document))

    def publish(self, ledger: Ledger, out: Path) -> Counter[str]:
        """A document that lacks a piece is left out whole."""
        counts: Counter[str] = Counter(kept=0, incomplete=0, empty=0, unreadable=0)
        with (
            replacing(out / AUGMENTED) as kept_path,
            replacing(out / LEFT_OUT) as left_path,
            kept_path.open("wb") as kept,
            left_path.open("wb") as left,
        ):
            for item in self.reader.rows():
                row = self._joined(item, ledger) if isinstance(item, Document) else item
                counts[row.get("reason", "kept")] += 1
                (left if "reason" in row else kept).write(dumps(row))
        return counts

    def _joined(self, document: Document, ledger: Ledger) -> Row:
        source = {"source_id": document.id, "source_file": document.file, "source_row": document.number}
        ids = [task.id for task in self.pieces(document)]
        texts = list(ledger.texts(ids))
        if not ids or len(texts) < len(ids):
            return {"id": document.id, "step": "augment", "reason": "incomplete" if ids else "empty"} | source
        made = {
            "form": self.form,
            "language": self.language,
            "pieces": len(texts),
            "model": self.settings.model_name,
        }
        name = "-".join(filter(None, [document.id, self.form, self.language]))
        return {"id": name, "text": "\n\n".join(texts)} | source | made


def augment(
    data: Data,
    out: str | os.PathLike[str],
    *,
    form: str,
    language: str | None = None,
    fields: Sequence[str] | None = (),
    model: str | None = None,
    base_url: str | None = None,
    backend: str | None = None,
    engine: Engine = "local",
    **settings: Any,
) -> Summary:
    """Write each document again in the given form. Takes any field of AugmentSettings."""
    out = Path(out)
    chosen = AugmentSettings().updated(
        language=language, model=model, base_url=base_url, backend=backend, **settings
    )
    check(chosen, engine)
    sources = open_sources(data, out=out, twice=True)
    job = _Job(Reader(sources, fields or ()), form, chosen)
    if not (total := sum(1 for _ in job.tasks())):
        unreadable = (row for row in job.reader.rows() if isinstance(row, dict))
        cause = next((f": {row['id']}: {row['cause']}" for row in unreadable), "")
        raise ClosedbookError(f"The data has no text{cause}.")
    with claim(out, "augment", [source.path for source in sources]):
        writer = Writer("augment", out, out / WORK / "pieces.jsonl", chosen, job.identity)
        try:
            writer.write(job.tasks, total, engine)
        except ClosedbookError:  # the documents that are whole can be used meanwhile
            writer.ledger.refresh()
            job.publish(writer.ledger, out)
            raise
        counts = job.publish(writer.ledger, out)
        summary = writer.summary(
            f"Wrote {counts['kept']:,} of {counts.total():,} documents to {out / AUGMENTED}.",
            {"read": counts.total(), **counts},
            f"{counts['incomplete']:,} documents lack a piece, and are left out."
            if counts["incomplete"]
            else "",
        )
        if counts["unreadable"]:
            summary.warnings.append(f"{counts['unreadable']:,} rows could not be read. See {out / LEFT_OUT}.")
        summary.settings["form"] = form
        summary.save()
        return summary
