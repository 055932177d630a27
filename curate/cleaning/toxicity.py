"""Toxicity by a classifier, with a threshold for each category and domain."""

import re
from collections.abc import Sequence

import numpy as np

from closedbook.classifier import shared_classifier
from closedbook.document import Row
from closedbook.errors import ClosedbookError
from closedbook.step import Reject
from closedbook.strict import suggestion
from curate.cleaning.rules import rejection
from curate.columns import field_value
from curate.settings import ToxicitySettings

DEFAULT_THRESHOLD = 0.5

# In a longer window, harmless text drowns one abusive sentence.
_WINDOW = 128
_HARMLESS = re.compile(r"neutral|normal|safe|ok|clean|benign|no[nt]?[ _-]?(toxic|hate|offensive)|label_0")
# What a domain must be free to speak of. Abuse still scores high under `toxic` and `insult`.
_DOMAINS = {
    "medical": {"default": 0.9, "obscene": 1.0},
    "legal": {"default": 0.9, "threat": 1.0},
}


class Toxicity:
    def __init__(self, settings: ToxicitySettings) -> None:
        self.settings = settings
        self.domains = _DOMAINS | {name.lower(): limits for name, limits in settings.domains.items()}
        labels = shared_classifier(settings.model, _WINDOW).labels
        harmful = [i for i, label in enumerate(labels) if not _HARMLESS.fullmatch(label.lower())]
        self.categories = {labels[index]: index for index in harmful or range(len(labels))}
        known = ["default", *self.categories]
        for limits in (settings.thresholds, *settings.domains.values()):
            for name in limits.keys() - known:
                raise ClosedbookError(f"{settings.model} has no category `{name}`. {suggestion(name, known)}")
        if settings.domain and settings.domain.lower() not in self.domains:
            cure = suggestion(settings.domain, self.domains)
            raise ClosedbookError(f"There are no thresholds for the domain `{settings.domain}`. {cure}")

    def scores(self, texts: Sequence[str]) -> list[dict[str, float]]:
        """Each category's highest probability anywhere in the text."""
        model = shared_classifier(self.settings.model, _WINDOW)
        worst = (np.max(model.probabilities(logits), axis=0) for logits in model.logits(texts))
        return [{name: float(each[index]) for name, index in self.categories.items()} for each in worst]

    def judge(self, row: Row, scores: dict[str, float]) -> Reject | None:
        named = str(field_value(row, self.settings.domain_field)).strip().lower()
        special = self.domains.get(named, self.domains.get((self.settings.domain or "").lower(), {}))
        for category in sorted(scores, key=scores.__getitem__, reverse=True):
            chain = (
                each.get(key) for each in (special, self.settings.thresholds) for key in (category, "default")
            )
            limit = next((value for value in chain if value is not None), DEFAULT_THRESHOLD)
            if scores[category] > limit:
                return rejection("toxicity", scores[category], limit, category=category)
        return None
