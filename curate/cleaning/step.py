"""The step: cheap checks first, so that classifiers see only what is left."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from closedbook.document import Document
from closedbook.models import folder_stamp
from closedbook.step import Change, Keep, Outcome, Reject, Step
from curate.batch import Batch
from curate.cleaning import rules
from curate.cleaning.language import UNDETERMINED, Language, check_codes, identify
from curate.cleaning.personal import Personal, find_personal
from curate.cleaning.phrases import Phrases
from curate.cleaning.quality import HubQuality, load_quality
from curate.cleaning.surface import Surface, measure_surface
from curate.cleaning.toxicity import Toxicity
from curate.edits import edit_notes
from curate.settings import CleanSettings

LANGUAGE, MASKED, UNCHECKED = "language ", "masked ", "unchecked "
"""How the tags that the runner counts begin."""


@dataclass(slots=True)
class _Candidate:
    """A document that no check has rejected yet."""

    document: Document
    language: Language
    columns: dict[str, Any]
    tags: list[str]
    notes: list[dict[str, Any]] = field(default_factory=list)
    edited: bool = False


class CleanStep(Step):
    name = "clean"

    def __init__(self, settings: CleanSettings) -> None:
        check_codes([*settings.languages, *(settings.toxicity.languages if settings.toxicity else ())])
        self.given = settings
        self.keywords = [(rule, Phrases(rule.words)) for rule in settings.keywords]
        self.quality = settings.quality and load_quality(settings.quality)
        self.toxicity = settings.toxicity and Toxicity(settings.toxicity)
        if settings.add_columns:
            scored = [name for name in ("quality", "toxicity") if getattr(settings, name)]
            self.columns = {"detected_language": str} | {
                f"{name}_score": float for name in ["language", *scored]
            }
        if self.toxicity or isinstance(self.quality, HubQuality):
            self.batch_bytes, self.workers, self.wants_gpu = 2**16, 1, True
        self.forks = not self.wants_gpu

    def settings(self) -> Mapping[str, Any]:
        toxicity = self.given.toxicity and folder_stamp(self.given.toxicity.model)
        return self.given.model_dump() | {"models": [self.quality and self.quality.version, toxicity]}

    def __call__(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        batch = Batch([document.text for document in documents])
        surface = measure_surface(batch)
        languages = identify(batch, self.given.languages, surface.mostly_prose.tolist())
        rejected = self._by_rules(documents, batch, surface, languages)
        left = {
            index: _Candidate(
                document,
                language,
                {"detected_language": language.code, "language_score": language.score},
                [LANGUAGE + language.code],
            )
            for index, (document, language) in enumerate(zip(documents, languages, strict=True))
            if index not in rejected
        }
        personal = find_personal(batch) if self.given.mask_personal_data else {}
        for index in personal.keys() & left.keys():
            if rejection := self._mask(left[index], personal[index]):
                rejected[index] = rejection
        for check in (self._by_quality, self._by_toxicity):
            rejected |= check({index: each for index, each in left.items() if index not in rejected})
        return [rejected.get(index) or self._kept(left[index]) for index in range(len(documents))]

    def _by_rules(
        self, documents: Sequence[Document], batch: Batch, surface: Surface, languages: list[Language]
    ) -> dict[int, Reject]:
        given = self.given
        rejected = rules.apply_limits(rules.form_measures(batch, surface), given.rules)
        listed = np.array([language.code in ("en", "zh") for language in languages])
        # Junk is in no language either, and the rule that it breaks says more.
        rejected = rules.apply_limits(rules.prose_measures(batch, surface, listed), given.rules) | rejected
        for index, (code, _, accepted) in enumerate(languages):
            if accepted is not None and accepted < given.min_language_score:
                rejected.setdefault(
                    index, rules.rejection("language", accepted, given.min_language_score, language=code)
                )
        for rule, phrases in self.keywords:
            rejected |= rules.keyword_rejections(batch, rule, phrases)
        for index, document in enumerate(documents if given.metadata else ()):
            if rejection := rules.metadata_rejection(document.row, given.metadata):
                rejected[index] = rejection
        return rejected

    def _mask(self, candidate: _Candidate, pieces: list[Personal]) -> Reject | None:
        document, most = candidate.document, self.given.max_personal_data
        different = len({document.text[piece.start : piece.end].lower() for piece in pieces})
        if most is not None and different > most:
            return rules.rejection("personal_data", different, most)
        edits = [(piece.start, piece.end, f"[{piece.kind}]") for piece in pieces]
        candidate.document, candidate.edited = document.edited(edits), True
        candidate.notes += edit_notes(document, "personal_data", edits)
        candidate.tags += [MASKED + piece.kind for piece in pieces]
        return None

    def _by_quality(self, left: dict[int, _Candidate]) -> dict[int, Reject]:
        rejected = {}
        if self.quality:
            scores = self.quality.scores([candidate.document.text for candidate in left.values()])
            for (index, candidate), score in zip(left.items(), scores, strict=True):
                candidate.columns["quality_score"] = round(score, 4)
                if not score >= self.quality.least:  # NaN fails too
                    rejected[index] = rules.rejection("quality", score, self.quality.least)
        return rejected

    def _by_toxicity(self, left: dict[int, _Candidate]) -> dict[int, Reject]:
        if not self.toxicity:
            return {}
        known = self.toxicity.settings.languages
        checked = {
            i: c for i, c in left.items() if "any" in known or c.language.code in (*known, UNDETERMINED)
        }
        for candidate in (each for index, each in left.items() if index not in checked):
            code = candidate.language.code
            candidate.columns["toxicity_score"] = None
            candidate.tags.append(UNCHECKED + code)
            candidate.notes.append({"id": candidate.document.id, "rule": "toxicity", "unchecked": code})
        rejected = {}
        scored = self.toxicity.scores([candidate.document.text for candidate in checked.values()])
        for (index, candidate), scores in zip(checked.items(), scored, strict=True):
            candidate.columns["toxicity_score"] = round(max(scores.values()), 4)
            if rejection := self.toxicity.judge(candidate.document.row, scores):
                rejected[index] = rejection
        return rejected

    def _kept(self, candidate: _Candidate) -> Outcome:
        document = (
            candidate.document.with_columns(**candidate.columns) if self.columns else candidate.document
        )
        tags = [*candidate.tags, "edited"] if candidate.edited else candidate.tags
        if self.columns or candidate.edited:
            return Change(document, notes=candidate.notes, tags=tags)
        return Keep(notes=candidate.notes, tags=tags)
