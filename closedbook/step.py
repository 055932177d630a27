"""The contract between a step, which decides, and the runner, which does everything else."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from closedbook.document import Document


@dataclass(slots=True, frozen=True, kw_only=True)
class Outcome:
    notes: Sequence[Mapping[str, Any]] = ()
    """Records for the step's notes file, such as findings or edits."""
    tags: Sequence[str] = ()
    """Labels that the runner counts."""


@dataclass(slots=True, frozen=True)
class Keep(Outcome):
    """Pass the row on exactly as it was read."""


@dataclass(slots=True, frozen=True)
class Change(Outcome):
    """Pass on this document's row in place of the original."""

    document: Document


@dataclass(slots=True, frozen=True)
class Reject(Outcome):
    reason: str
    """A short label, the same for every row that fails this way."""
    details: Mapping[str, Any] = field(default_factory=dict)


KEEP = Keep()


class Step(ABC):
    """Called from several threads at once, and copied to other processes: load models on first use."""

    name: str
    notes_file: str = "notes.jsonl"
    columns: Mapping[str, type] = {}
    """The columns that it adds to every kept row: str, int, float or bool."""
    batch_bytes: int = 2**20
    """How much input makes one call. Slow steps lower it, so that progress shows and is saved."""
    workers: int | None = None
    """A cap on threads, for steps whose model already uses every core."""
    wants_gpu: bool = False
    forks: bool = False
    """Whether it may run in forked processes: it uses neither PyTorch nor FAISS."""

    @abstractmethod
    def settings(self) -> Mapping[str, Any]:
        """Everything that affects the outcomes. A job resumes only if this is unchanged."""

    @abstractmethod
    def __call__(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        """One outcome for each document, in order."""
