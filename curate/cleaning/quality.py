"""Quality scores: from a Hugging Face classifier, or from a light model over hashed words and word pairs."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from closedbook.arrays import Array, compiled
from closedbook.classifier import shared_classifier
from closedbook.errors import ClosedbookError
from closedbook.models import folder_stamp
from closedbook.text import HASH_SEED, extend_hash, tokenize
from curate.settings import QualitySettings

LIGHT_FORMAT = 1
LIGHT_SUFFIX = ".npz"
_BITS = 20


def features(texts: Sequence[str]) -> Any:
    """A sparse matrix with a unit row for each text: which hashed tokens and token pairs occur."""
    from scipy.sparse import csr_matrix

    tokens = tokenize(texts, symbols=True)
    return csr_matrix(_features(tokens.hashes, tokens.bounds), shape=(len(texts), 1 << _BITS))


@compiled
def _features(hashes: Array, bounds: Array) -> tuple[Array, Array, Array]:
    values, columns = np.empty(2 * len(hashes), np.float32), np.empty(2 * len(hashes), np.int32)
    ends, last_seen = np.zeros(len(bounds), np.int32), np.full(1 << _BITS, -1, np.int32)
    count = 0
    for index in range(len(bounds) - 1):
        pair = HASH_SEED
        for token in hashes[bounds[index] : bounds[index + 1]]:
            for key in (token, extend_hash(pair, token)):
                column = key >> np.uint64(64 - _BITS)
                columns[count] = column
                count += last_seen[column] != index
                last_seen[column] = index
            pair = token
        values[ends[index] : count] = 1 / np.sqrt(max(count - ends[index], 1))
        ends[index + 1] = count
    return values[:count], columns[:count], ends


class LightQuality:
    """The probability that a text is good, by a model from `train_quality`."""

    def __init__(self, settings: QualitySettings) -> None:
        try:
            with np.load(Path(settings.model).expanduser()) as stored:
                if stored["format"] != LIGHT_FORMAT:
                    raise ValueError("another version of closedbook wrote it")
                self.weights, self.bias = stored["weights"], float(stored["bias"])
        except (OSError, EOFError, KeyError, ValueError, BadZipFile) as error:
            raise ClosedbookError(
                f"The quality model {settings.model} did not load: {error}. "
                "Write one with `closedbook train-quality`."
            ) from error
        self.least = 0.5 if settings.min_score is None else settings.min_score
        self.version = hashlib.sha256(self.weights.tobytes()).hexdigest()

    def scores(self, texts: Sequence[str]) -> list[float]:
        return list(np.exp(-np.logaddexp(0, -(features(texts) @ self.weights + self.bias))).tolist())


class HubQuality:
    """The mean over a text's windows of the model's one output, or of the good label's probability."""

    def __init__(self, settings: QualitySettings) -> None:
        self.name, self.version = settings.model, folder_stamp(settings.model)
        model = shared_classifier(self.name)
        self.label = model.good_label(settings.label)
        if len(model.labels) == 1 and settings.min_score is None:
            raise ClosedbookError(
                f"{self.name} scores on a scale of its own. Set the least with --min-quality."
            )
        self.least = 0.5 if settings.min_score is None else settings.min_score

    def scores(self, texts: Sequence[str]) -> list[float]:
        return [float(windows.mean()) for windows in shared_classifier(self.name).scores(texts, self.label)]


def load_quality(settings: QualitySettings) -> LightQuality | HubQuality:
    return LightQuality(settings) if settings.model.endswith(LIGHT_SUFFIX) else HubQuality(settings)
