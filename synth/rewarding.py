"""`reward`: score every text, keep the best, and report what that did."""

import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from closedbook.arrays import Array
from closedbook.document import Document, Row
from closedbook.engines import Engine
from closedbook.errors import ClosedbookError
from closedbook.folder import claim
from closedbook.jsonio import key_of
from closedbook.reading import Reader
from closedbook.runner import process
from closedbook.sources import Data, open_sources
from closedbook.step import Change, Outcome, Reject, Step
from closedbook.strict import suggestion
from closedbook.summary import Summary
from synth.budget import money
from synth.judge import PASS_MARK, Judge, spent_on_judges
from synth.reward_report import add_diversity, add_groups, add_scores, reference_sample
from synth.run_settings import DEFAULT_SHARE, RewardSettings, ScorerSettings
from synth.scorers import ClassifierScorer, Marks, Passage, Scorer
from synth.scores import score
from synth.selection import KEPT, REASONS, Selection, combine, demote, select
from synth.survey import Survey

SCORE_COLUMN = "reward_score"


def reward(
    data: Data,
    out: str | Path,
    *,
    settings: RewardSettings | None = None,
    fields: Sequence[str] = (),
    engine: Engine = "local",
) -> Summary:
    """Write the best rows of `data`, each with its `reward_score`, to `out/data`.

    Scores stay in `out/scores`, so a later call with other rules or more data scores only new texts.
    """
    out, settings = Path(out), settings or RewardSettings()
    reader = Reader(open_sources(data, out=out, twice=True), fields)
    scorers = [make_scorer(one, out) for one in settings.scorers]
    with claim(out, "reward", [source.path for source in reader.sources]):
        reference = reference_sample(settings.reference)
        survey = Survey(reader, [one.prompt_field for one in settings.scorers])
        if settings.per_prompt and not survey.prompts.all():
            raise ClosedbookError(
                "To keep the best for each prompt, every row needs one. Name its column with --prompt-field."
            )
        summary = Summary("reward", out, "", settings=settings.model_dump(mode="json"))
        flawed = (survey.flawed > 0) & settings.demote & any(one.model for one in settings.scorers)
        records = [_score(reader, *pair, summary, engine) for pair in zip(scorers, survey.keys, strict=True)]
        means = [
            record["mean"] if one.judge else demote(record["mean"], flawed)
            for one, record in zip(settings.scorers, records, strict=True)
        ]
        scores = combine(np.stack(means, 1), [one.weight for one in settings.scorers])
        selection = _select(settings, survey, records, scores)
        counts = process(
            reader, _Keeper(settings, survey, records, scores, selection.verdicts), out, reuse=True
        )
        if np.isnan(scores).all():
            raise ClosedbookError(f"No text was scored by every scorer. {' '.join(summary.warnings)}")

        summary.headline = f"Kept {counts.kept:,} of {counts.read:,} texts, by their scores."
        summary.counts |= counts.totals() | {
            "unscored": counts.rejected["unscored"],
            "spared": selection.spared,
            "demoted": int(flawed.sum()),
        }
        summary.details["rejected"] = dict(counts.rejected)
        summary.warnings += counts.warnings()
        if not counts.kept:
            summary.warnings.append(f"Nothing was kept: the highest score is {np.nanmax(scores):.3g}.")
        if selection.spared:
            summary.headline += f" {selection.spared:,} stayed so that no chapter or audience runs thin."
        if flawed.any():
            summary.headline += f" {flawed.sum():,} loop or break off, and rank last."
        if cost := spent_on_judges(out):
            summary.details["cost"] = cost
            summary.headline += f" The judge's replies cost {money(cost)}."
        kept = selection.verdicts == KEPT
        add_groups(summary, survey, scores, kept)
        add_scores(summary, survey.lengths, scores, kept)
        add_diversity(summary, survey, kept, reference, settings.embeddings)
        summary.save()
    return summary


def make_scorer(settings: ScorerSettings, out: Path | None = None) -> Scorer:
    return Judge(settings, out) if settings.judge else ClassifierScorer(settings)


def rehearse(settings: RewardSettings, row: Row, engine: Engine = "local") -> None:
    """Score a short text in a row like those to come, so that a mistake shows before they are paid for."""
    reference_sample(settings.reference)
    trial = Document.of("2 + 3 = 5, so 5 - 3 = 2.").with_columns(**row)
    results: list[Marks] = []
    for scorer in map(make_scorer, settings.scorers):
        passage = Passage.of(trial, field := scorer.settings.prompt_field)
        if field and not passage.prompt:
            raise ClosedbookError(f"Generated rows have no column `{field}`. {suggestion(field, row)}")
        results.clear()
        # Three times, as even a good judge may miss the form of its answer once.
        scorer.mark(iter([passage] * 3), lambda _, marks: results.append(marks), engine)
        if all(isinstance(marks, str) for marks in results):
            raise ClosedbookError(f"{scorer.settings.name} could not score a trial text: {results[0]}.")


def _score(reader: Reader, scorer: Scorer, keys: Array, summary: Summary, engine: Engine) -> Array:
    records, failures, fresh = score(reader, scorer, keys, summary.folder / "scores", engine)
    summary.counts["newly_scored"] = summary.counts.get("newly_scored", 0) + fresh
    if failures:
        problem = f"{scorer.settings.name} could not score"
        cause = failures.most_common(1)[0][0]
        if np.isnan(records["mean"]).all():
            raise ClosedbookError(f"{problem} any text: {cause}. Check the data, or choose another scorer.")
        summary.warnings.append(
            f"{problem} {failures.total():,} texts, which were not kept (most often: {cause}). "
            "The same command tries them again."
        )
    return records


def _select(settings: RewardSettings, survey: Survey, records: list[Array], scores: Array) -> Selection:
    too_low = np.zeros(len(scores), bool)
    if settings.min_score is not None:
        too_low |= scores.astype(np.float32) < settings.min_score  # as stored, so that 0.7 is not under 0.7
    for scorer, record in zip(settings.scorers, records, strict=True):
        if scorer.min_score is not None:
            too_low |= record["lowest"] < scorer.min_score
        elif scorer.judge and (settings.min_score is None or len(records) > 1):
            too_low |= record["lowest"] < PASS_MARK
    no_rule = settings.min_score is None and not settings.per_prompt
    return select(
        scores,
        too_low=too_low,
        prompts=survey.prompts,
        per_prompt=settings.per_prompt,
        share=settings.keep or (DEFAULT_SHARE if no_rule else None),
        groupings=[survey.groups["chapter"], survey.groups["audience"]],
        ties=survey.keys[0],
    )


class _Keeper(Step):
    """Carries out verdicts that were reached over the whole corpus."""

    name = "reward"
    notes_file = "scores.jsonl"
    columns: Mapping[str, type] = {SCORE_COLUMN: float}

    def __init__(
        self, settings: RewardSettings, survey: Survey, records: list[Array], scores: Array, verdicts: Array
    ) -> None:
        self.scorers, self.survey = settings.scorers, survey
        self.records, self.scores, self.verdicts = records, scores, verdicts

    def settings(self) -> Mapping[str, Any]:
        arrays = [self.scores, self.verdicts, *self.records]
        return {
            "scorers": [scorer.name for scorer in self.scorers],
            "outcomes": [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays],
        }

    def __call__(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        first = int(np.searchsorted(self.survey.positions, np.uint64(documents[0].position)))
        return [self._outcome(document, index) for index, document in enumerate(documents, first)]

    def _outcome(self, document: Document, index: int) -> Outcome:
        keys = self.survey.keys[0]
        if index >= len(keys) or keys[index] != key_of(*Passage.of(document, self.scorers[0].prompt_field)):
            raise ClosedbookError(f"{document.file} changed while it was scored. Run the same command again.")
        by_scorer = []
        for scorer, records in zip(self.scorers, self.records, strict=True):
            _, mean, lowest, windows = records[index].item()
            by_scorer.append({"name": scorer.name, "mean": mean, "lowest": lowest, "windows": windows})
        value, verdict = float(self.scores[index]), self.verdicts[index]
        notes = [{"id": document.id, "verdict": REASONS[verdict], SCORE_COLUMN: value, "scorers": by_scorer}]
        if verdict == KEPT:
            return Change(document.with_columns(**{SCORE_COLUMN: value}), notes=notes)
        return Reject(REASONS[verdict], {SCORE_COLUMN: value}, notes=notes)
