"""Per-item results, in the one shape that every harness's reader gives."""

import math
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from decontam.items import Item

_WORDS = dict.fromkeys(
    ("true", "yes", "pass", "passed", "success", "correct", "是", "对", "正确"), 1.0
) | dict.fromkeys(
    ("false", "no", "fail", "failed", "timeout", "timed out", "incorrect", "wrong", "否", "错", "错误"), 0.0
)


@dataclass(slots=True)
class Result:
    """What a model scored on one item."""

    id: str = ""
    """The benchmark's own name for the item, if the log has it. Never a harness's row number."""
    texts: list[str] = field(default_factory=list)
    """Whatever the log holds of the item: the fields of its row, or a prompt."""
    item: Item | None = None
    """The item, where the log tells its parts apart."""
    samples: dict[str, list[float]] = field(default_factory=dict)
    """For each metric, one value for each epoch or attempt."""


@dataclass
class Log:
    """One model's results on one task."""

    file: str
    harness: str
    model: str
    task: str
    run: str = ""
    """Tells two runs of one task apart."""
    results: dict[Any, Result] = field(default_factory=dict)
    """By the harness's own key, which for lm-eval is the position that `--samples` takes."""
    pooled: set[str] = field(default_factory=set)
    """Metrics whose values are parts of an item (IFEval's instructions), and each count once."""
    unusable: set[str] = field(default_factory=set)
    """Metrics that are not a mean of fractions, such as perplexity and BLEU."""
    reported: dict[str, float] = field(default_factory=dict)
    """The harness's own totals."""

    def record(self, result: Result, values: Mapping[str, Any]) -> None:
        """Add one attempt. None stands for an attempt that was not scored."""
        for metric, value in values.items():
            if value is None or (isinstance(value, float) and math.isnan(value)):
                continue
            parts = [value]
            if isinstance(value, list) and all(isinstance(part, bool) for part in value):
                self.pooled.add(metric)
                parts = value
            for number in map(fraction, parts):
                if number is None:
                    self.unusable.add(metric)
                else:
                    result.samples.setdefault(metric, []).append(number)

    @property
    def metrics(self) -> list[str]:
        names = dict.fromkeys(metric for result in self.results.values() for metric in result.samples)
        return [name for name in names if name not in self.unusable]


def fraction(value: Any) -> float | None:
    """A score from 0 to 1, as programs and spreadsheets spell it, or None for anything else."""
    if isinstance(value, str):
        text = unicodedata.normalize("NFKC", value).strip().lower().replace(",", ".")
        try:
            value = _WORDS[text] if text in _WORDS else float(text.rstrip("%")) / (100 if "%" in text else 1)
        except ValueError:
            return None
    return float(value) if isinstance(value, int | float) and 0 <= value <= 1 else None
