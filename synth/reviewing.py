"""`review`: hand people a sample as a spreadsheet, and read their verdicts and corrections back."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from closedbook.document import Document, Row, column
from closedbook.errors import ClosedbookError
from closedbook.folder import claim
from closedbook.jsonio import dumps, key_of
from closedbook.paths import replacing
from closedbook.progress import say
from closedbook.reading import Reader, read_rows
from closedbook.runner import process, scan
from closedbook.sources import Data, open_sources
from closedbook.step import Change, Outcome, Reject, Step
from closedbook.summary import Summary
from synth.coverage import label, some
from synth.diversity import sample

_KEY = "v1-"  # the sheet's format, and letters that keep a spreadsheet from reading the key as a number
_CONTEXT = ("chapter", "section", "audience", "format")
_LONGEST_CELL = 32_766
_FORMULA = re.compile(r"'*\s*[=+\-@＝＋－＠]|'*[\t\r]")
_KEEPS = dict.fromkeys(("keep", "accept", "yes", "y", "ok", "保留", "通过", "是"), True)
_KEEPS |= dict.fromkeys(("reject", "drop", "no", "n", "删除", "拒绝", "否"), False)


class Verdict(NamedTuple):
    keep: bool
    correction: str
    id: str
    note: str


def export_review(
    data: Data, out: str | Path, *, n: int = 100, seed: int = 0, fields: Sequence[str] = ()
) -> int:
    """Write a random sample to a new `.csv` or `.jsonl` file, and return its size.

    Scores are left out, so that they do not sway the verdicts.
    """
    out = Path(out)
    if out.suffix not in (".csv", ".jsonl"):
        raise ClosedbookError(f"Cannot write a sample as {out.name}. Name a .csv or a .jsonl file.")
    if out.exists():
        raise ClosedbookError(f"{out} exists, and may hold someone's verdicts. Choose a new name.")
    drawn = sample((d for d in _documents(Reader(open_sources(data), fields)) if d.text.strip()), n, seed)
    fits = [
        d for d in drawn if out.suffix != ".csv" or len(_plain(d.text).encode("utf-16")) <= 2 * _LONGEST_CELL
    ]
    if len(fits) < len(drawn):
        say(f"{len(drawn) - len(fits):,} texts are too long for a spreadsheet. A .jsonl sample holds them.")
    if not fits:
        raise ClosedbookError("There is no text to review. Check the data and --field.")
    context = [name for name in _CONTEXT if any(label(document.row, name) for document in fits)]
    rows = [
        {"key": _key(d.text), "id": d.id, **{name: label(d.row, name) for name in context}, "text": d.text}
        | dict.fromkeys(("verdict", "correction", "note"), "")
        for d in fits
    ]
    with replacing(out) as scratch:
        if out.suffix == ".jsonl":
            scratch.write_bytes(b"".join(map(dumps, rows)))
        else:
            with scratch.open("w", encoding="utf-8-sig", newline="") as file:  # Excel needs the mark
                csv.writer(file).writerows([rows[0], *(map(_as_cell, row.values()) for row in rows)])
    return len(rows)


def apply_review(
    data: Data, out: str | Path, *, reviews: Sequence[str | Path], fields: Sequence[str] = ()
) -> Summary:
    """Write `data` without the rejected texts and with the corrections, each row with a `review` column."""
    out, verdicts = Path(out), read_verdicts(reviews)
    reader = Reader(open_sources(data, out=out, twice=True), fields)
    with claim(out, "review", [*(source.path for source in reader.sources), *map(Path, reviews)]):
        absent = _absent(reader, verdicts)
        counts = process(reader, _Apply(verdicts), out, reuse=True)
        tally = {name: counts.tags[name] for name in ("approved", "corrected")}
        headline = (
            f"Of {counts.read:,} texts, people approved {tally['approved']:,}, "
            f"corrected {tally['corrected']:,} and rejected {counts.rejected.total():,}."
        )
        summary = Summary(
            "review", out, headline, counts.totals() | tally, {"reviews": list(map(str, reviews))}
        )
        summary.warnings += counts.warnings()
        if absent:
            summary.warnings.append(f"Some reviewed texts are not in this data: {some(absent)}.")
        summary.save()
    return summary


def read_verdicts(reviews: Sequence[str | Path]) -> dict[str, Verdict]:
    """By the key of the text that they were given on. Rows that are still blank are left out."""
    verdicts: dict[str, Verdict] = {}
    for path in reviews:
        for number, row in enumerate(read_rows(path), 1):
            key, where = label(row, "key").strip().lower(), f"{path}, text {number}"
            if not key.startswith(_KEY) or column(row, "text") is None:
                raise ClosedbookError(
                    f"{where} has lost its key or its text. Keep the header on the first line, "
                    "and the columns that `closedbook review export` wrote."
                )
            if _key(label(row, "text")) != key:
                raise ClosedbookError(
                    f"{where} was edited in place. Undo that, and use the correction column."
                )
            verdict = _verdict(row, where, ".json" not in Path(path).name)
            if verdict and verdicts.setdefault(key, verdict)[:2] != verdict[:2]:
                raise ClosedbookError(f"{where} ({verdict.id}) has two different verdicts. Settle on one.")
    if not verdicts:
        raise ClosedbookError(
            f"{some(map(str, reviews))} has no verdicts. Write keep or reject under `verdict`."
        )
    return verdicts


def _verdict(row: Row, where: str, from_sheet: bool) -> Verdict | None:
    word, correction = label(row, "verdict").strip().lower(), label(row, "correction")
    if word and word not in _KEEPS:
        raise ClosedbookError(
            f"{where} has the verdict {word[:40]!r}. Write keep or reject, or leave it blank."
        )
    if from_sheet:
        guarded = correction.startswith("'") and _FORMULA.match(correction)
        correction = correction[bool(guarded) :].replace("\r\n", "\n")
    correction = correction if correction.strip() else ""
    if not word and not correction:
        return None
    return Verdict(_KEEPS.get(word, True), correction, label(row, "id").strip(), label(row, "note"))


def _absent(reader: Reader, verdicts: Mapping[str, Verdict]) -> list[str]:
    """The ids of reviewed texts that the data lacks. A rejected text must not return with a small edit."""
    ids, met = {verdict.id for verdict in verdicts.values()}, Counter[str]()
    for document in _documents(reader):
        if (key := _key(document.text)) in verdicts:
            met[key] += 1
            if verdicts[key].keep and verdicts[key].correction and len(document.parts) > 1:
                raise ClosedbookError(
                    f"The text of {document.id} spans several fields, so a correction has no one place. "
                    "Export and apply the sample with --field."
                )
        elif document.id in ids:
            met[document.id] += 1
    absent = [verdict for key, verdict in verdicts.items() if not met[key]]
    if changed := [one.id for one in absent if met[one.id] and (one.correction or not one.keep)]:
        raise ClosedbookError(
            f"The text of {some(changed)} is not the one that was reviewed. Apply the verdicts to the data, "
            "and with the --field, that the sample came from, or blank those verdicts."
        )
    if len(absent) == len(verdicts):
        raise ClosedbookError(
            "None of the reviewed texts is in this data. Name the data that they came from."
        )
    return [verdict.id for verdict in absent]


def _documents(reader: Reader) -> Iterator[Document]:
    return (document for batch in scan(reader, list, "read") for document in batch)


def _plain(text: str) -> str:
    return text.encode(errors="replace").decode().replace("\0", "?")


def _key(text: str) -> str:
    """Blind to what a spreadsheet changes: white space, and the apostrophe that disarms a formula."""
    words = " ".join(_plain(text).lstrip().lstrip("' \t\r\n").split())
    return f"{_KEY}{key_of(words):016x}"


def _as_cell(text: str) -> str:
    return "'" * bool(_FORMULA.match(text)) + _plain(text)


class _Apply(Step):
    name = "review"
    columns: Mapping[str, type] = {"review": str}

    def __init__(self, verdicts: Mapping[str, Verdict]) -> None:
        self.verdicts = verdicts

    def settings(self) -> Mapping[str, Any]:
        return {key: list(verdict) for key, verdict in self.verdicts.items()}

    def __call__(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        return [self._outcome(document, self.verdicts.get(_key(document.text))) for document in documents]

    def _outcome(self, document: Document, verdict: Verdict | None) -> Outcome:
        if verdict is None:
            return Change(document.with_columns(review=label(document.row, "review") or "unreviewed"))
        if not verdict.keep:
            return Reject("rejected_in_review", {"note": verdict.note})
        if verdict.correction:
            document = document.edited([(0, len(document.text), verdict.correction)])
        status = "corrected" if verdict.correction else "approved"
        return Change(document.with_columns(review=status), tags=[status])
