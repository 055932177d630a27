"""What goes to a model and what comes back, whichever back end carries it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from closedbook.jsonio import key_of

_WHOLE: dict[str | None, str | None] = dict.fromkeys(["stop", "eos", "eos_token", "end_turn", None])
_ENDINGS = _WHOLE | {"length": "cut_off", "content_filter": "refused", "repetition": "loop"}
_REASONING = [
    ("<think>", "</think>"),
    ("<thinking>", "</thinking>"),
    ("<reasoning>", "</reasoning>"),
    ("[THINK]", "[/THINK]"),
    ("<|channel|>analysis", "<|channel|>final<|message|>"),
]


@dataclass(slots=True)
class Request:
    prompt: str
    seed: int
    schema: dict[str, Any] | None = None
    """A JSON schema for the reply. Many servers ignore it."""
    tag: Any = None
    """The caller's own JSON value, which comes back with the reply."""


@dataclass(slots=True)
class Reply:
    text: str = ""
    failure: str | None = None
    """cut_off, empty, refused, loop, too_long, bad_request or server_error. None if the reply is whole."""
    detail: str = ""
    """What the server said of the failure."""
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @classmethod
    def finished(cls, text: str, ending: str | None, prompt_tokens: int, completion_tokens: int) -> "Reply":
        text = _without_reasoning(text.encode(errors="replace").decode().strip())
        failure = _ENDINGS.get(ending, "server_error") or (None if text else "empty")
        detail = f"the reply ended with `{ending}`" if failure == "server_error" else ""
        return cls(text, failure, detail, prompt_tokens, completion_tokens)


Deliver = Callable[[Request, Reply], None]
Ask = Callable[[Iterator[Request], Deliver], None]
"""Takes requests only as there is room for them, and delivers each reply as it arrives.

The failure of one request is a reply. A failure that would meet them all is raised, once the replies
still on their way have been delivered.
"""


def _without_reasoning(text: str) -> str:
    """Some chat templates open the block in the prompt, so that only its end shows in the reply."""
    for opening, closing in _REASONING:
        before, closed, after = text.partition(closing)
        if text.startswith(opening) or (closed and opening not in before):
            return after.strip()
        if closed and f"\n{opening}" in before:
            return (before.rpartition(opening)[0] + after.lstrip()).strip()
    return text


def hash64(*parts: object) -> int:
    """A stable number for naming and seeding."""
    return key_of(ascii(parts))


def seed_for(*parts: object) -> int:
    """Some servers take only a signed 32-bit seed."""
    return hash64(*parts) % 2**31


def estimate_tokens(text: str) -> int:
    """About four English characters to a token, or one Chinese character."""
    wide = (len(text.encode(errors="replace")) - len(text)) // 2
    return (len(text) - wide) // 4 + wide + 1
