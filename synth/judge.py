"""A chat model as scorer. Unlike a classifier, it can tell whether a text is right."""

import os
import re
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from closedbook.arrays import Array
from closedbook.chat import Reply, Request, connect
from closedbook.engines import Engine
from closedbook.errors import ClosedbookError
from closedbook.folder import WORK
from closedbook.jsonio import fingerprint, key_of
from closedbook.templates import Templates
from synth.budget import Budget
from synth.pieces import split
from synth.run_settings import ScorerSettings
from synth.scorers import Deliver, Marks, Passage, Scorer

PASS_MARK = 3
"""The rubric gives less to any text with an error."""

_WINDOW = 4096
_BILLS = f"{WORK}/v1.bills"
_BILL = np.dtype([("judge", "<u8"), ("cost", "<f8"), ("tokens", "<u4")])
_SCORE = re.compile(r"(?:score|评分|得分)[*\s]*[:：][*\s]*(\d+(?:\.\d+)?|)(?:\s*(?:/|out of)\s*(\d+))?", re.I)


class Judge(Scorer):
    def __init__(self, settings: ScorerSettings, out: Path | None = None) -> None:
        """What it spends is recorded in the folder `out`."""
        super().__init__(settings)
        self.out = out
        rubric = settings.rubric
        if rubric and not (rubric.suffix == ".jinja" and rubric.is_file()):
            raise ClosedbookError(f"The rubric {rubric} is not a .jinja file. Check its path and name.")
        self.templates = Templates(folder=rubric.parent if rubric else None)
        self.rubric = rubric.stem if rubric else "rubrics/textbook"
        if "\ue000" not in self._question("", "\ue000", 1, 1):
            raise ClosedbookError(f"The rubric {rubric} never shows the text. Add {{{{ text }}}} to it.")

    def identity(self) -> list[Any]:
        assert self.settings.judge
        wording = [self._question("", "", 1, 1), self._question("prompt", "", 1, 2)]
        return [*super().identity(), wording, self.settings.judge.sampling]

    def mark(self, passages: Iterator[Passage], deliver: Deliver, engine: Engine) -> None:
        chat, name = self.settings.judge, key_of(fingerprint(self.identity()))
        assert chat
        bills = _bills(self.out) if self.out else np.zeros(0, _BILL)
        longest = bills["tokens"][bills["judge"] == name].max(initial=0)
        budget = Budget(chat, float(bills["cost"].sum()), int(longest))
        waiting: dict[int, tuple[Passage, int, list[float | str]]] = {}

        def questions() -> Iterator[Request]:
            for number, passage in enumerate(passages):
                parts = split(passage.text, self.settings.window or _WINDOW)
                waiting[number] = passage, len(parts), []
                for place, part in enumerate(parts, 1):
                    question = self._question(passage.prompt, part, place, len(parts))
                    # With a fixed seed, a second try at an unusable reply would get the same one.
                    yield Request(question, secrets.randbits(31), tag=(number, place))

        def receive(request: Request, reply: Reply) -> None:
            budget.release(request.tag)
            if (cost := budget.pay(reply)) and self.out:
                with (self.out / _BILLS).open("ab") as file:
                    file.write(np.array((name, cost, reply.completion_tokens), _BILL).tobytes())
            passage, parts, marks = waiting[request.tag[0]]
            marks.append(read_mark(reply))
            if len(marks) == parts:
                del waiting[request.tag[0]]
                deliver(passage, _all_or_none(marks))

        ask = connect(chat, "local" if chat.kind == "openai" else engine)
        for affordable in budget.passes(questions()):
            ask(affordable, receive)
        budget.stop_if_reached("The scores so far are saved.")

    def _question(self, prompt: str, text: str, part: int, parts: int) -> str:
        return self.templates.render(self.rubric, prompt=prompt, text=text, part=part, parts=parts)


def spent_on_judges(out: Path) -> float:
    return float(_bills(out)["cost"].sum())


def _bills(out: Path) -> Array:
    """One for each reply that was paid for. A kill may have torn the last."""
    if not (path := out / _BILLS).exists():
        return np.zeros(0, _BILL)
    os.truncate(path, path.stat().st_size // _BILL.itemsize * _BILL.itemsize)
    return np.fromfile(path, _BILL)


def read_mark(reply: Reply) -> float | str:
    """The last score that a whole reply names, or why it has none. An earlier one may quote the text."""
    if reply.failure:
        return f"the judge's reply failed as {reply.failure} {reply.detail}".strip()
    found = _SCORE.findall(reply.text)
    if found and 1 <= float(found[-1][0] or 0) <= 5 and found[-1][1] in ("", "5"):
        return float(found[-1][0])
    return "the judge did not end its reply with `Score:` and a number from 1 to 5"


def _all_or_none(marks: list[float | str]) -> Marks:
    return next((mark for mark in marks if isinstance(mark, str)), None) or list(map(float, marks))
