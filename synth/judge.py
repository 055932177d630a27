"""A chat model as scorer. Unlike a classifier, it can tell whether a text is right."""

import re
import secrets
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from closedbook.chat import Reply, Request, connect
from closedbook.engines import Engine
from closedbook.errors import ClosedbookError
from closedbook.folder import WORK
from closedbook.jsonio import dumps, read_lines
from closedbook.templates import Templates
from synth.budget import Budget
from synth.pieces import split
from synth.run_settings import ScorerSettings
from synth.scorers import Deliver, Marks, Passage, Scorer

PASS_MARK = 3
"""The rubric gives less to any text with an error."""

_WINDOW = 4096
_SPENT = f"{WORK}/spent.jsonl"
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
        chat = self.settings.judge
        assert chat
        budget = Budget(chat, *spent_on_judges(self.out) if self.out else (0, 0))
        waiting: dict[int, tuple[Passage, int, list[float | str]]] = {}

        def requests() -> Iterator[Request]:
            for number, passage in enumerate(chain(held_back, passages)):
                parts = split(passage.text, self.settings.window or _WINDOW)
                asked = [self._question(passage.prompt, p, at, len(parts)) for at, p in enumerate(parts, 1)]
                if not budget.admits(number, *asked):
                    held_back[:] = [passage]
                    return
                waiting[number] = passage, len(parts), []
                # With a fixed seed, a second try at an unusable reply would get the same one.
                yield from (Request(question, secrets.randbits(31), tag=number) for question in asked)

        def receive(request: Request, reply: Reply) -> None:
            if (cost := budget.pay(reply)) and self.out:
                with (self.out / _SPENT).open("ab") as record:
                    record.write(dumps([cost, reply.completion_tokens]))
            passage, parts, marks = waiting[request.tag]
            marks.append(read_mark(reply))
            if len(marks) == parts:
                del waiting[request.tag]
                budget.release(request.tag)
                deliver(passage, _all_or_none(marks))

        ask = connect(chat, "local" if chat.kind == "openai" else engine)
        held_back: list[Passage] = []
        while True:  # replies cost less than was held for them, which may leave room for more
            before = budget.spent
            budget.reopen()
            ask(requests(), receive)
            if not budget.reached or budget.spent == before:
                break
        budget.stop_if_reached("The scores so far are saved.")

    def _question(self, prompt: str, text: str, part: int, parts: int) -> str:
        return self.templates.render(self.rubric, prompt=prompt, text=text, part=part, parts=parts)


def spent_on_judges(out: Path) -> tuple[float, int]:
    """The cost of a folder's scores, and the tokens of the longest reply."""
    spent, longest = 0.0, 0
    for cost, tokens in read_lines(out / _SPENT) if (out / _SPENT).exists() else ():
        spent, longest = spent + cost, max(longest, tokens)
    return spent, longest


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
