"""What a scorer must do, and the one that asks a classifier."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from closedbook.classifier import Classifier
from closedbook.document import Document, UnreadableRow, join, text_parts
from closedbook.engines import Engine, map_ordered
from closedbook.models import folder_stamp
from closedbook.templates import render
from synth.run_settings import ScorerSettings
from synth.vllm_classifier import VllmClassifier

Marks = list[float] | str
"""A score for each window of a text, or why there is none."""

_READS_PAIRS = re.compile(r"reward|cross-encoder|rerank", re.IGNORECASE)


class Passage(NamedTuple):
    prompt: str
    text: str

    @classmethod
    def of(cls, document: Document, prompt_field: str | None = None) -> "Passage":
        try:
            asked = text_parts(document.row, [prompt_field or "prompt"])
        except UnreadableRow:
            asked = []
        answer = [part for part in document.parts if part not in asked]
        return cls(join(asked), join(answer)) if answer else cls("", document.text)


Deliver = Callable[[Passage, Marks], None]


class Scorer(ABC):
    def __init__(self, settings: ScorerSettings) -> None:
        self.settings = settings

    def identity(self) -> list[Any]:
        """Everything that affects a text's score. Stored scores are used while this is unchanged."""
        settings = self.settings
        model = [type(self).__name__, settings.name, folder_stamp(settings.name)]
        return [*model, settings.prompt_field, settings.label, settings.window]

    @abstractmethod
    def mark(self, passages: Iterator[Passage], deliver: Deliver, engine: Engine) -> None:
        """Deliver each passage's marks as soon as they are known, in any order."""


class ClassifierScorer(Scorer):
    def __init__(self, settings: ScorerSettings) -> None:
        super().__init__(settings)
        self.on_vllm = bool(settings.base_url) or settings.backend == "vllm"
        self.classifier = (
            VllmClassifier(settings) if self.on_vllm else Classifier(settings.name, settings.window)
        )

    def mark(self, passages: Iterator[Passage], deliver: Deliver, engine: Engine) -> None:
        served = bool(self.settings.base_url)
        size = 1024 if self.on_vllm and not served else 16
        batches = iter(lambda: list(islice(passages, size)), [])
        for batch in map_ordered(self._batch, batches, engine, 8 if served else 1, wants_gpu=not served):
            for passage, marks in batch:
                deliver(passage, marks)

    def _batch(self, passages: list[Passage]) -> list[tuple[Passage, Marks]]:
        label, prompts = self.classifier.good_label(self.settings.label), None
        if self.classifier.tokenizer.chat_template:
            usual = render("rubrics/request")
            prompts = [passage.prompt or usual for passage in passages]
        elif self.settings.prompt_field or _READS_PAIRS.search(self.settings.name):
            prompts = [passage.prompt for passage in passages]
        texts = [passage.text for passage in passages]
        return [
            (passage, scores.tolist() if np.isfinite(scores).all() else "the model's output is not a number")
            for passage, scores in zip(passages, self.classifier.scores(texts, label, prompts), strict=True)
        ]
