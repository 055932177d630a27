"""`dedup`, from data to a finished folder: plan, then write."""

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from closedbook.document import Document
from closedbook.engines import Engine
from closedbook.folder import WORK, claim
from closedbook.jsonio import fingerprint
from closedbook.models import folder_stamp
from closedbook.paths import replacing
from closedbook.reading import Reader
from closedbook.runner import process
from closedbook.sources import Data, open_sources
from closedbook.step import KEEP, Change, Outcome, Reject, Step
from closedbook.summary import Summary
from curate.batch import Batch
from curate.duplicates.plan import KINDS, Plan, make_plan
from curate.duplicates.sentences import repeated_lines, repeated_sentences
from curate.duplicates.spans import Repeats, find_repeats, repeated_spans
from curate.edits import Edit, edit_notes
from curate.settings import DedupSettings
from curate.summaries import count_table, summarise


def dedup(
    data: Data,
    out: str | Path,
    *,
    settings: DedupSettings | None = None,
    fields: Sequence[str] = (),
    engine: Engine = "local",
) -> Summary:
    """Remove exact and near duplicates but the first; if asked, rewordings and repeated passages too."""
    out, settings = Path(out), settings or DedupSettings()
    reader = Reader(open_sources(data, out=out, twice=True), fields)
    with claim(out, "dedup", [source.path for source in reader.sources]):
        plan, repeats = _prepare(reader, settings, out / WORK / "plan", engine)
        step = _DedupStep(settings, plan, repeats, [source.name for source in reader.sources])
        counts = process(reader, step, out, engine=engine, reuse=True)
        summary = summarise("dedup", out, counts, settings.model_dump(), counts.changed)
        summary.tables.append(count_table("Cut", "Rule", counts.tags, brief=True))
        summary.save()
    return summary


def _identity(settings: DedupSettings) -> dict[str, Any]:
    return settings.model_dump() | {
        "model": settings.embedding_model and folder_stamp(settings.embedding_model)
    }


def _prepare(reader: Reader, settings: DedupSettings, folder: Path, engine: Engine) -> tuple[Plan, Repeats]:
    """The result of the first passes is saved, so that a job that was killed while writing skips them."""
    inputs = [(source.name, source.version) for source in reader.sources]
    saved = folder / f"{fingerprint([version('closedbook'), inputs, reader.fields, _identity(settings)])}.npz"
    if not saved.exists():
        shutil.rmtree(folder, ignore_errors=True)
        (scratch := folder / "scratch").mkdir(parents=True)
        plan = make_plan(reader, settings, scratch, engine)
        repeats = Repeats(np.zeros(0), np.zeros(0))
        if settings.spans:
            repeats = find_repeats(reader, settings.span_tokens, plan.positions, scratch, engine)
        shutil.rmtree(scratch)
        with replacing(saved) as whole:
            np.savez(whole, *plan, *repeats)
    with np.load(saved) as stored:
        arrays = list(stored.values())
    return Plan(*arrays[:-2]), Repeats(*arrays[-2:])


@dataclass
class _DedupStep(Step):
    given: DedupSettings
    plan: Plan
    repeats: Repeats
    files: list[str]
    name = "dedup"
    forks = True

    def __post_init__(self) -> None:
        self.named = np.unique(self.plan.survivors)

    def settings(self) -> Mapping[str, Any]:
        return _identity(self.given)

    def __call__(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        outcomes: list[Outcome] = [KEEP] * len(documents)
        positions = [document.position for document in documents]
        entries = np.searchsorted(self.plan.positions, positions)
        for index in np.flatnonzero(
            entries < np.searchsorted(self.plan.positions, positions, "right")
        ).tolist():
            outcomes[index] = self._duplicate(entries[index])
        if self.given.sentences or self.given.spans:
            staying = [index for index, outcome in enumerate(outcomes) if outcome is KEEP]
            for index, outcome in zip(staying, self._cut([documents[i] for i in staying]), strict=True):
                outcomes[index] = outcome
        return outcomes

    def _duplicate(self, entry: int) -> Reject:
        plan, kind = self.plan, self.plan.kinds[entry]
        source, line = divmod(int(plan.survivors[entry]), 2**40)
        details = {
            "rule": KINDS[kind],
            "value": round(float(plan.similarities[entry]), 4),
            "threshold": (1.0, self.given.threshold, self.given.semantic_threshold)[kind],
            "duplicate_of": plan.names[plan.name_starts[entry] : plan.name_ends[entry]].tobytes().decode(),
            "survivor": {"file": self.files[source], "line": line},
        }
        return Reject(KINDS[kind], details)

    def _cut(self, documents: list[Document]) -> list[Outcome]:
        batch = Batch([document.text for document in documents])
        positions = [document.position for document in documents]
        spans = repeated_spans(batch, positions, self.given.span_tokens, self.repeats)
        outcomes = []
        for index, document in enumerate(documents):
            cuts = {"repeated_span": spans.get(index, [])}
            if self.given.sentences:
                cuts["repeated_line"] = list(repeated_lines(document.text, batch.zones_of(index)))
                cuts["repeated_sentence"] = list(repeated_sentences(document.text, batch.zones_of(index)))
            outcomes.append(self._edited(document, cuts) if any(cuts.values()) else KEEP)
        return outcomes

    def _edited(self, document: Document, cuts: dict[str, list[Edit]]) -> Outcome:
        shorter = document.edited(edit for edits in cuts.values() for edit in edits)
        if any(map(str.isalnum, shorter.text)):
            notes = [note for rule, edits in cuts.items() for note in edit_notes(document, rule, edits)]
            return Change(shorter, notes=notes, tags=[rule for rule, edits in cuts.items() for _ in edits])
        if np.searchsorted(self.named, document.position) < np.searchsorted(
            self.named, document.position, "right"
        ):
            return KEEP  # duplicates name it
        return Reject("repeated_span", {"rule": "repeated_span", "value": 1.0, "threshold": 1.0})
