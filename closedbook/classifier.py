"""The one sequence classifier: reward, quality and toxicity models all run through it."""

import threading
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np

from closedbook.arrays import Array
from closedbook.errors import ClosedbookError
from closedbook.models import loading
from closedbook.progress import say

LONGEST_WINDOW = 4096
"""In tokens, unless the caller names one: models accept far longer texts than they were trained on."""

_OVERLAP = 24  # tokens that neighbouring windows share, so that a phrase is whole in one of them
_BATCH_TOKENS = {"cpu": 2048, "cuda": 32768}
_SLOT = "\ue000"  # stands for the prompt and the text while a chat template is rendered
_LOCK = threading.RLock()


class Window(NamedTuple):
    """One input of the model."""

    ids: list[int]
    second: int
    """Where the text starts, after a prompt. Past the end if there is no prompt."""


class Classifier:
    """Any Hugging Face sequence classifier, loaded on first use, on a GPU if there is one."""

    def __init__(self, name: str, window: int | None = None) -> None:
        self.name, self.window = name, window

    def __reduce__(self) -> tuple[type, tuple[Any, ...]]:
        return type(self), (self.name, self.window)

    @property
    def labels(self) -> list[str]:
        return [str(self.config.id2label[index]) for index in range(self.config.num_labels)]

    def good_label(self, wanted: str | None) -> int:
        """Never guessed: the last label is the good one in some models and the bad one in others."""
        if wanted in self.labels:
            return self.labels.index(wanted)
        if wanted is None and len(self.labels) == 1:
            return 0
        raise ClosedbookError(
            f"{self.name} has the labels {', '.join(self.labels)}. "
            "Name the one that marks good text, with --label or the setting `label`."
        )

    def scores(self, texts: Sequence[str], label: int, prompts: Sequence[str] | None = None) -> list[Array]:
        """For each window of each text: the model's one output, or else the chance of that label."""
        every = self.logits(texts, prompts)
        return [
            (logits if logits.shape[1] == 1 else self.probabilities(logits))[:, label] for logits in every
        ]

    def probabilities(self, logits: Array) -> Array:
        """Independent labels each have a sigmoid; exclusive ones share a softmax."""
        if self.config.problem_type == "multi_label_classification" or logits.shape[1] == 1:
            return np.asarray(np.exp(-np.logaddexp(0, -logits)))
        return np.asarray(np.exp(logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)))

    @property
    def marks_pairs(self) -> bool:
        """Whether token types tell the model where a prompt ends."""
        return getattr(self.config, "type_vocab_size", 0) > 1

    def logits(self, texts: Sequence[str], prompts: Sequence[str] | None = None) -> list[Array]:
        """For each text, raw logits as windows x labels. The windows cover the whole text.

        A prompt, unless empty, goes before every window of its text: as the user's turn if the model has
        a chat template, else as the first of a pair.
        """
        if not texts:
            return []
        with _LOCK:
            windows = self._windows(texts, prompts or [""] * len(texts))
        logits = self.run([window for some in windows for window in some])
        return np.split(logits, np.cumsum([len(some) for some in windows])[:-1])

    @cached_property
    def config(self) -> Any:
        say(f"Loading {self.name}.")
        with _LOCK, loading(self.name):
            from transformers import AutoConfig

            config = AutoConfig.from_pretrained(self.name)
        if not all("Classification" in name or "Reward" in name for name in config.architectures or ()):
            raise ClosedbookError(
                f"{self.name} is a {config.architectures[0]}, not a sequence classifier, "
                "so its scores would be random. Name a reward model or a classifier."
            )
        return config

    @cached_property
    def tokenizer(self) -> Any:
        with _LOCK, loading(self.name):
            from transformers import AutoTokenizer

            return AutoTokenizer.from_pretrained(self.name)

    @property
    def longest(self) -> int:
        """The most tokens in a window."""
        positions = getattr(self.config, "max_position_embeddings", None) or LONGEST_WINDOW
        # RoBERTa counts two positions that it cannot use: 514 means 512.
        return int(min(positions // 8 * 8, self.tokenizer.model_max_length, self.window or LONGEST_WINDOW))

    @cached_property
    def _model(self) -> Any:
        import torch
        from transformers import AutoModelForSequenceClassification, logging

        logging.disable_progress_bar()
        config, gpu = self.config, torch.cuda.is_available()
        with _LOCK, loading(self.name):
            model, loaded = AutoModelForSequenceClassification.from_pretrained(
                self.name, config=config, dtype="auto" if gpu else torch.float32, output_loading_info=True
            )
        if loaded["missing_keys"]:
            raise ClosedbookError(
                f"{self.name} has no weights for {min(loaded['missing_keys'])}, so its scores would be "
                "random. Name a model that AutoModelForSequenceClassification loads whole."
            )
        return model.to("cuda" if gpu else "cpu").eval()

    def _encode(self, texts: Sequence[str]) -> list[list[int]]:
        """A text that spells one of the model's control tokens stays text."""
        whole = [text.strip().encode(errors="replace").decode() for text in texts]
        found = self.tokenizer(whole, add_special_tokens=False, split_special_tokens=True, verbose=False)
        return list(found["input_ids"])

    def _frame(self, prompted: bool) -> list[list[int]]:
        """The tokens before the prompt, between it and the text, and after the text."""
        if prompted and self.tokenizer.chat_template:
            turns = [{"role": role, "content": _SLOT} for role in ("user", "assistant")]
            pieces = self.tokenizer.apply_chat_template(turns, tokenize=False).split(_SLOT)
            return list(self.tokenizer(pieces, add_special_tokens=False)["input_ids"])
        sample = self.tokenizer("a", "a" if prompted else None)
        frame: list[list[int]] = [[]]
        tokens = zip(sample.sequence_ids(), sample["input_ids"], strict=True)
        for side, run in groupby(tokens, key=lambda token: token[0]):
            if side is None:
                frame[-1] = [token for _, token in run]
            else:
                frame.append([])
        return frame if prompted else [frame[0], [], frame[1]]

    def _windows(self, texts: Sequence[str], prompts: Sequence[str]) -> list[list[Window]]:
        longest = self.longest
        frames = {prompted: self._frame(prompted) for prompted in set(map(bool, prompts))}
        windows = []
        for text, prompt, given in zip(self._encode(texts), self._encode(prompts), prompts, strict=True):
            head, middle, tail = frames[bool(given)]
            excess = max(len(prompt) - max(longest // 3, longest - len(text) - 64), 0)
            start = (len(prompt) - excess) // 2  # cut the middle: either end may name the topic
            before = head + prompt[:start] + prompt[start + excess :] + middle
            room = longest - len(before) - len(tail)
            if room <= _OVERLAP:
                raise ClosedbookError(f"A window of {longest} tokens is too short for {self.name}. Raise it.")
            stretch = max(len(text) - _OVERLAP, 1)
            count = -(-stretch // (room - _OVERLAP))
            cuts = pairwise(stretch * index // count for index in range(count + 1))
            second = len(before) if given else longest
            windows.append([Window(before + text[a : b + _OVERLAP] + tail, second) for a, b in cuts])
        return windows

    def run(self, windows: list[Window]) -> Array:
        """Logits for each window. Windows of like length run together, so that little is padding."""
        import torch

        with _LOCK:
            model = self._model
        pad = getattr(self.config, "pad_token_id", None)
        budget = 0 if pad is None else _BATCH_TOKENS[model.device.type]
        order = sorted(range(len(windows)), key=lambda index: -len(windows[index].ids))
        logits, done = np.empty((len(windows), self.config.num_labels), np.float32), 0
        while done < len(order):
            width = max(len(windows[order[done]].ids), 1)
            chosen = order[done : done + max(budget // width, 1)]
            batch, places = [windows[index] for index in chosen], torch.arange(width)
            inputs = {
                "input_ids": torch.tensor([w.ids + [pad or 0] * (width - len(w.ids)) for w in batch]),
                "attention_mask": places < torch.tensor([[len(w.ids)] for w in batch]),
            }
            if self.marks_pairs:
                inputs["token_type_ids"] = places >= torch.tensor([[w.second] for w in batch])
            with torch.inference_mode():
                output = model(**{key: value.long().to(model.device) for key, value in inputs.items()})
            logits[chosen] = output.logits.float().cpu().numpy()
            done += len(chosen)
        return logits


shared_classifier = cache(Classifier)
"""Loaded once in a process."""
