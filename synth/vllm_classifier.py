"""A classifier whose windows run on vLLM, in this process or behind a server.

Both get the token ids that transformers would, and ask for raw logits: by default vLLM puts a reward
through a sigmoid, which flattens the difference between good and better.

Encoders are refused. The switch that turns that sigmoid off also turns off the activation inside the
pooler of BERT and ModernBERT, and vLLM's classify drops the token types that part a prompt from its text.
"""

from functools import cached_property
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import numpy as np

from closedbook.arrays import Array
from closedbook.chat.vllm_model import import_vllm
from closedbook.classifier import Classifier, Window
from closedbook.errors import ClosedbookError
from closedbook.jsonio import dumps, loads
from closedbook.models import loading
from synth.run_settings import ScorerSettings

_PER_REQUEST = 256
_TIMEOUT = 600


class VllmClassifier(Classifier):
    def __init__(self, settings: ScorerSettings) -> None:
        super().__init__(settings.name, settings.window)
        self.settings = settings

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.settings,)

    def run(self, windows: list[Window]) -> Array:
        from transformers import MODEL_FOR_MASKED_LM_MAPPING

        if type(self.config) in MODEL_FOR_MASKED_LM_MAPPING or self.marks_pairs:
            raise ClosedbookError(
                f"{self.name} is an encoder like BERT, and vLLM's raw scores for those can be wrong. "
                "Run this model with transformers: remove its back end and base URL."
            )
        inputs = [window.ids for window in windows]
        if not self.settings.base_url:
            return np.array(self._in_process(inputs), np.float32)
        batches = (inputs[at : at + _PER_REQUEST] for at in range(0, len(inputs), _PER_REQUEST))
        return np.array([logits for batch in batches for logits in self._served(batch)], np.float32)

    @cached_property
    def _engine(self) -> Any:
        vllm, arguments = import_vllm(), {"runner": "pooling", "max_model_len": self.longest}
        with loading(self.name):
            return vllm.LLM(self.name, **arguments | self.settings.vllm)

    def _in_process(self, inputs: list[list[int]]) -> list[list[float]]:
        outputs = self._engine.classify(
            [{"prompt_token_ids": ids} for ids in inputs],
            pooling_params=import_vllm().PoolingParams(use_activation=False),
            use_tqdm=False,
        )
        return [output.outputs.probs for output in outputs]

    def _served(self, inputs: list[list[int]]) -> list[list[float]]:
        root = str(self.settings.base_url).rstrip("/").removesuffix("/classify").removesuffix("/v1")
        body = dumps({"model": self.name, "input": inputs, "use_activation": False})
        request = Request(f"{root}/classify", body, {"Content-Type": "application/json"})
        try:
            with urlopen(request, timeout=_TIMEOUT) as answer:
                found = {one["index"]: one["probs"] for one in loads(answer.read())["data"]}
            return [found[index] for index in range(len(inputs))]
        except Exception as error:
            said = f": {error.read(400).decode(errors='replace')}" if isinstance(error, HTTPError) else ""
            raise ClosedbookError(
                f"{root}/classify gave no scores ({error}{said}). Check that `vllm serve {self.name}` runs "
                f"there with room for {self.longest:,} tokens, then run the same command again."
            ) from error
