"""Run a step over data: splitting, workers, progress, counts, atomic output and resume."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import TypeVar

from closedbook.document import Document, is_named
from closedbook.engines import Engine, map_ordered
from closedbook.errors import ClosedbookError
from closedbook.folder import REJECTED
from closedbook.formats.base import Kept
from closedbook.journal import Counts, Journal
from closedbook.jsonio import dumps, fingerprint
from closedbook.progress import progress
from closedbook.reading import Reader, Task, parse, unreadable_record
from closedbook.step import KEEP, Change, Reject, Step
from closedbook.summary import Summary

R = TypeVar("R")


@dataclass
class _Result:
    stored_bytes: int
    counts: Counts = field(default_factory=Counts)
    kept: list[tuple[int, bytes, bytes]] = field(default_factory=list)
    """For each piece: its source, its head and its encoded rows."""
    rejected: list[bytes] = field(default_factory=list)
    notes: list[bytes] = field(default_factory=list)


def process(
    reader: Reader,
    step: Step,
    out: Path,
    *,
    data: str | None = "data",
    engine: Engine = "local",
    reuse: bool = False,
) -> Counts:
    """Apply a step to every document, inside a folder that the caller has claimed.

    Kept rows go to the subfolder `data` (None writes none), one file for each input file and in its
    format. Rejected and unreadable rows go to `rejected/`, and notes to the step's notes file. An
    unfinished job resumes; a finished one runs again, unless `reuse` is set and nothing has changed.
    """
    inputs = [(source.name, source.version) for source in reader.sources]
    job = [version("closedbook"), inputs, reader.fields, reader.whole_row, step.name, step.settings(), data]
    targets = _targets(reader, step, data)
    journal = Journal(out, fingerprint([job, step.batch_bytes]), reuse)
    if not journal.resumed:
        Summary.withdraw(out)
        _clear(out, [step.notes_file, "rejected", *([data] if data else [])])
    if journal.state.stage == "working":
        _work(reader, step, journal, data is not None, engine)
        _require_text(journal.counts, reader.fields)
        for source in reader.sources:
            if source.has_changed():
                raise ClosedbookError(f"{source.name} changed while it was read. Run again once it is whole.")
        journal.state.targets = {name: targets[name] for name in journal.state.lengths}
        journal.save("publishing")
    if journal.state.stage == "publishing":
        _publish(reader, journal, data)
        journal.save("done")
    return journal.counts


def scan(
    reader: Reader,
    function: Callable[[list[Document]], R],
    label: str,
    *,
    engine: Engine = "local",
    batch_bytes: int = 2**20,
    forks: bool = False,
) -> Iterator[R]:
    """Map a function over batches, in order, writing nothing: the first pass of a two-pass job.

    Unreadable rows are left for the pass that writes, which rejects them.
    """
    work = partial(_scan_task, function, reader.fields, reader.whole_row)
    with progress(label, reader.size, "B") as bar:
        for result, stored_bytes in map_ordered(work, reader.tasks(batch_bytes), engine, forks=forks):
            bar.update(stored_bytes)
            yield result


def _targets(reader: Reader, step: Step, data: str | None) -> dict[str, str]:
    """Where each of the journal's files ends up."""
    targets = {"rejected": REJECTED, "notes": step.notes_file}
    for index, source in enumerate(reader.sources if data else ()):
        targets[str(index)] = f"{data}/{source.format.output_name(source.name, step.columns)}"
    for name, uses in Counter(targets.values()).items():
        if uses > 1:
            raise ClosedbookError(f"Two inputs would both be written to {name}. Rename one of them.")
    return targets


def _scan_task(
    function: Callable[[list[Document]], R], fields: Sequence[str], whole_row: bool, task: Task
) -> tuple[R, int]:
    documents = [document for piece in task.pieces for document in parse(piece, fields, whole_row)[0]]
    return function(documents), task.stored_bytes


def _work(reader: Reader, step: Step, journal: Journal, write_rows: bool, engine: Engine) -> None:
    tasks = islice(reader.tasks(step.batch_bytes), journal.state.tasks, None)
    work = partial(_run_task, step, reader.fields, reader.whole_row, write_rows)
    with progress(step.name, reader.size, "B") as bar:
        bar.update(journal.state.stored_bytes)
        for result in map_ordered(work, tasks, engine, step.workers, step.wants_gpu, step.forks):
            for source, head, rows in result.kept:
                journal.append(str(source), rows, head)
            for name, records in (("rejected", result.rejected), ("notes", result.notes)):
                if records:
                    journal.append(name, b"".join(records))
            journal.finish_task(result.counts, result.stored_bytes)
            bar.update(result.stored_bytes)


def _run_task(step: Step, fields: Sequence[str], whole_row: bool, write_rows: bool, task: Task) -> _Result:
    result = _Result(task.stored_bytes)
    counts = result.counts
    parsed = [parse(piece, fields, whole_row) for piece in task.pieces]
    batch = [document for documents, _ in parsed for document in documents]
    outcomes = iter(step(batch) if batch else ())
    counts.characters = sum([len(document.text) for document in batch if not document.text.isspace()])
    counts.fields = [f for f in fields if any(is_named(p, (f,)) for d in batch for p, _ in d.parts)]
    for piece, (documents, unreadable) in zip(task.pieces, parsed, strict=True):
        counts.read += len(documents) + len(unreadable)
        counts.unreadable += len(unreadable)
        for number, bad in unreadable:
            counts.problems.append(f"{piece.file}, line {number}: {bad.cause}")
            result.rejected.append(dumps(unreadable_record(piece.file, number, bad)))
        kept: Kept = []
        for document, outcome in zip(documents, islice(outcomes, len(documents)), strict=True):
            if outcome is not KEEP:
                result.notes += map(dumps, outcome.notes)
                counts.tags.update(outcome.tags)
            if isinstance(outcome, Reject):
                counts.rejected[outcome.reason] += 1
                where = {"id": document.id, "file": piece.file, "line": document.number}
                why = {"step": step.name, "reason": outcome.reason, **outcome.details}
                result.rejected.append(dumps(where | why | {"row": document.row}))
            elif isinstance(outcome, Change):
                counts.changed += 1
                kept.append((document.number, outcome.document.row))
            else:
                kept.append((document.number, None))
        counts.kept += len(kept)
        if write_rows and kept:
            result.kept.append(
                (piece.source, piece.chunk.head(step.columns), piece.chunk.encode(kept, step.columns))
            )
    return result


def _require_text(counts: Counts, fields: Sequence[str]) -> None:
    if counts.characters:
        if missing := [name for name in fields if name not in counts.fields]:
            raise ClosedbookError(f"No row has text in the field {missing[0]}. Check its spelling.")
        return
    if counts.problems:
        raise ClosedbookError(f"No row with text could be read. {counts.problems[0]}.")
    raise ClosedbookError("The data has no text." if counts.read else "The data has no rows.")


def _publish(reader: Reader, journal: Journal, data: str | None) -> None:
    """Move each spooled file to its place. Safe to repeat after a kill."""
    out, state = journal.out, journal.state
    for name, place in state.targets.items():
        spooled, target = journal.spool / name, out / place
        if spooled.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.suffix == ".jsonl" or not name.isdigit():
                spooled.replace(target)
            else:
                whole = spooled.with_name(f"whole{target.suffix}")
                reader.sources[int(name)].format.finish(spooled, whole)
                whole.replace(target)
                spooled.unlink()
        state.published[place] = target.stat().st_size
    if data:
        (out / data).mkdir(parents=True, exist_ok=True)
        (out / "rejected").mkdir(exist_ok=True)


def _clear(out: Path, names: list[str]) -> None:
    for path in (out / name for name in names):
        if path.is_dir():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
