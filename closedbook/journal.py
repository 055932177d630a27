"""Append-only output with checkpoints, so that a killed job goes on where it stopped.

A checkpoint holds the number of finished tasks and the length of each growing file. Resuming cuts
the files back to those lengths.
"""

import os
import shutil
import time
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from closedbook.folder import WORK
from closedbook.jsonio import loads, write_json
from closedbook.progress import say

_FORMAT = 1
_SECONDS_BETWEEN_CHECKPOINTS = 1.0


@dataclass
class Counts:
    read: int = 0
    """Rows met, readable or not."""
    kept: int = 0
    changed: int = 0
    """How many of the kept rows were changed."""
    unreadable: int = 0
    characters: int = 0
    rejected: Counter[str] = field(default_factory=Counter)
    """Readable rows that were rejected, by reason."""
    tags: Counter[str] = field(default_factory=Counter)
    problems: list[str] = field(default_factory=list)
    """The first few unreadable rows, by file and line."""
    fields: list[str] = field(default_factory=list)
    """Those of the named fields that some row had."""

    def add(self, other: "Counts") -> None:
        self.read += other.read
        self.kept += other.kept
        self.changed += other.changed
        self.unreadable += other.unreadable
        self.characters += other.characters
        self.rejected.update(other.rejected)
        self.tags.update(other.tags)
        self.problems = (self.problems + other.problems)[:10]
        self.fields = sorted({*self.fields, *other.fields})

    def warnings(self) -> list[str]:
        """Of the rows that could not be read."""
        warnings = [f"Cannot read {problem}." for problem in self.problems]
        if self.unreadable > len(self.problems):
            warnings.append(f"rejected/ lists all {self.unreadable:,} unreadable rows.")
        return warnings

    def totals(self) -> dict[str, int]:
        rejected = self.rejected.total()
        return {"read": self.read, "kept": self.kept, "rejected": rejected, "unreadable": self.unreadable}


@dataclass
class Checkpoint:
    job: str
    format: int = _FORMAT
    tasks: int = 0
    stored_bytes: int = 0
    lengths: dict[str, int] = field(default_factory=dict)
    stage: str = "working"
    """Then `publishing`, then `done`."""
    targets: dict[str, str] = field(default_factory=dict)
    """Where each growing file ends up."""
    published: dict[str, int] = field(default_factory=dict)
    """The size of each finished file."""
    counts: dict[str, Any] = field(default_factory=dict)


class Journal:
    def __init__(self, out: Path, job: str, reuse: bool) -> None:
        self.out, self.path, self.spool = out, out / WORK / "checkpoint.json", out / WORK / "spool"
        self.state = Checkpoint(job)
        self.resumed = self._resume(reuse)
        if not self.resumed:
            self.path.unlink(missing_ok=True)
            shutil.rmtree(self.spool, ignore_errors=True)
        self.spool.mkdir(parents=True, exist_ok=True)
        self.counts = Counts(**self.state.counts)
        self.counts.rejected, self.counts.tags = Counter(self.counts.rejected), Counter(self.counts.tags)
        self._touched: set[str] = set()
        self._due = time.monotonic() + _SECONDS_BETWEEN_CHECKPOINTS

    def _resume(self, reuse: bool) -> bool:
        try:
            saved = loads(self.path.read_bytes())
        except (FileNotFoundError, ValueError):  # a power cut can leave it empty
            return False
        if (saved["format"], saved["job"]) != (_FORMAT, self.state.job):
            say(f"The inputs or settings of {self.out} have changed: starting afresh.")
            return False
        state = Checkpoint(**saved)
        if state.stage == "done" and not (reuse and _sizes(self.out, state.published) == state.published):
            return False
        if state.stage == "publishing" and not all(
            (self.spool / name).exists() or (self.out / state.targets[name]).exists()
            for name in state.lengths
        ):
            return False
        if state.stage == "working":
            if any(size < state.lengths[name] for name, size in _sizes(self.spool, state.lengths).items()):
                return False
            for file in self.spool.iterdir():
                if file.name in state.lengths:
                    os.truncate(file, state.lengths[file.name])
                else:
                    file.unlink()
            say(f"Resuming after {state.counts['read']:,} rows.")
        self.state = state
        return True

    def append(self, name: str, data: bytes, head: bytes = b"") -> None:
        data = data if name in self.state.lengths else head + data
        with (self.spool / name).open("ab") as file:
            file.write(data)
        self.state.lengths[name] = self.state.lengths.get(name, 0) + len(data)
        self._touched.add(name)

    def finish_task(self, counts: Counts, stored_bytes: int) -> None:
        self.counts.add(counts)
        self.state.tasks += 1
        self.state.stored_bytes += stored_bytes
        if time.monotonic() >= self._due:
            self.save("working")

    def save(self, stage: str) -> None:
        began = time.monotonic()
        while self._touched:
            with (self.spool / self._touched.pop()).open("ab") as file:
                os.fsync(file.fileno())
        self.state.stage, self.state.counts = stage, vars(self.counts)
        write_json(self.path, vars(self.state))
        self._due = time.monotonic() + max(_SECONDS_BETWEEN_CHECKPOINTS, 20 * (time.monotonic() - began))


def _sizes(folder: Path, names: dict[str, int]) -> dict[str, int]:
    return {name: (folder / name).stat().st_size if (folder / name).exists() else -1 for name in names}
