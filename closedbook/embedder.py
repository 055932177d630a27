"""The one sentence embedder."""

import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from closedbook.arrays import Array
from closedbook.models import folder_stamp, loading
from closedbook.progress import say

DEFAULT_EMBEDDING_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
_LOCK = threading.RLock()


class Embedder:
    """Any sentence-transformers model, loaded on first use, on a GPU if there is one."""

    def __init__(self, name: str = DEFAULT_EMBEDDING_MODEL) -> None:
        self.name = name
        self._model: Any = None

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return type(self), (self.name,)

    def version(self) -> list[object]:
        """What names this model in a cache."""
        return [self.name, *folder_stamp(self.name)]

    @property
    def model(self) -> Any:
        with _LOCK:
            if self._model is None:
                say(f"Loading {self.name}.")
                from sentence_transformers import SentenceTransformer
                from transformers import logging

                logging.disable_progress_bar()
                with loading(self.name):
                    self._model = SentenceTransformer(self.name)
        return self._model

    def __call__(self, texts: Sequence[str]) -> Array:
        """One unit vector for each text. The model reads only as much of a text as fits its window."""
        whole = [text.encode(errors="replace").decode() for text in texts]
        with _LOCK:
            vectors = self.model.encode(
                whole, batch_size=128, normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)
