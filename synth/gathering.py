"""Put a recipe's own documents after the generated texts, in one file, whatever their formats."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from closedbook.document import Document, Row
from closedbook.errors import ClosedbookError
from closedbook.folder import claim
from closedbook.formats import FORMATS
from closedbook.jsonio import dumps, fingerprint
from closedbook.reading import Reader, numbered_rows
from closedbook.runner import process
from closedbook.sources import RowSource, Source, open_sources
from closedbook.step import KEEP, Outcome, Step
from closedbook.summary import Summary
from curate.extraction import CORPUS_FORMATS


def open_documents(names: Sequence[str], out: Path) -> list[Source]:
    """Read them through once, so that a broken row shows before anything is generated."""
    sources = open_sources(names, out=out, formats=CORPUS_FORMATS) if names else []
    if sources and not sum(1 for _ in _rows(sources)):
        raise ClosedbookError(f"{names[0]} has no rows. Check `documents` in the recipe.")
    return sources


def gather(generated: Path, documents: list[Source], out: Path) -> Summary:
    sources = open_sources(generated) + documents
    version = fingerprint([(source.name, source.version) for source in sources])
    joined = RowSource("book.jsonl", FORMATS[".jsonl"], None, version, lines=map(dumps, _rows(sources)))
    with claim(out, "gather"):
        counts = process(Reader([joined]), _Pass(), out, reuse=True)
        summary = Summary(
            "gather", out, f"With the recipe's documents there are {counts.kept:,} texts.", counts.totals()
        )
        summary.warnings += counts.warnings()
        summary.save()
    return summary


def _rows(sources: list[Source]) -> Iterator[Row]:
    for source in sources:
        for number, row in numbered_rows(source):
            yield {"id": f"{source.name}:{number}"} | row


class _Pass(Step):
    name = "gather"

    def settings(self) -> Mapping[str, Any]:
        return {}

    def __call__(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        return [KEEP] * len(documents)
