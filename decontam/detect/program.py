"""What the code around the tokens low:high shows: comments, examples, and an item's own function.

`begin` and `end` are the bounds of their document.
"""

import re

from closedbook.arrays import compiled, signed
from closedbook.text import Tokens
from decontam.detect.form import text_edge
from decontam.items import Item

_AROUND, _BODY, _LONGEST_COMMENT = 160, 600, 1500
"""How far to look, in characters."""
_CODE_SIGNS = tuple(map(ord, ";=[_{"))
_QUOTES = tuple(map(ord, "\"'"))
_BRACKETS = tuple(map(ord, "[{"))
_LITERALS = tuple(map(ord, "\"'-[{0123456789"))
_CODE, _LINE, _BLOCK, _DOCSTRING = range(4)
_DEFINES = re.compile(r"\b(?:def|function|func|fn) +(\w+) ?\(", re.ASCII)
_NAME_LETTERS = 12


def function_name(item: Item) -> int:
    """The last letters of the function that an item asks for, at five bits each, or 0."""
    names = _DEFINES.findall(item.question)[-1:] or _DEFINES.findall(item.answer)[:1]
    letters = "".join(names).replace("_", "")[-_NAME_LETTERS:]
    return sum((ord(letter) & 31) << 5 * place for place, letter in enumerate(reversed(letters)))


@compiled
def _around(tokens: Tokens, low: int, high: int, begin: int, end: int, back: int, on: int) -> tuple[int, int]:
    start = max(signed(tokens.first[low]) - back, text_edge(tokens, tokens.first[begin], -_AROUND))
    return start, min(signed(tokens.last[high - 1]) + on, text_edge(tokens, tokens.last[end - 1], _AROUND))


@compiled
def in_code(tokens: Tokens, low: int, high: int, begin: int, end: int) -> bool:
    chars, signs = tokens.chars, 0
    start, stop = _around(tokens, low, high, begin, end, _AROUND, _AROUND)
    for at in range(start + 1, stop):
        code, before = chars[at], chars[at - 1]
        signs += code in _CODE_SIGNS or (code == ord("(") and before >= ord("a"))
        # LaTeX has the same signs.
        signs -= 3 * (before == ord("$") and code < ord("0")) + (code == ord("\\"))
    return signs > 1


@compiled
def comments(tokens: Tokens, low: int, high: int, begin: int, end: int) -> tuple[float, bool]:
    """The share of them that is in comments, and whether a comment there or soon after has an example."""
    chars, first, last = tokens.chars, signed(tokens.first[low]), signed(tokens.last[high - 1])
    start, stop = _around(tokens, low, high, begin, end, _LONGEST_COMMENT, 2 * _AROUND)
    state, inside, examples = _CODE, 0, False
    for at in range(start + 1, stop):
        code, before = chars[at], chars[at - 1]
        if code in _QUOTES and code == before == chars[at - 2]:
            state = _CODE if state == _DOCSTRING else _DOCSTRING
        elif state == _CODE and before == ord("/") and code == ord("*"):
            state = _BLOCK
        elif state == _CODE and (code == before == ord("/") or (before == ord("#") and code == ord(" "))):
            state = _LINE
        elif (state == _LINE and code == ord("\n")) or (
            state == _BLOCK and before == ord("*") and code == ord("/")
        ):
            state = _CODE
        if state != _CODE and at >= first:
            inside += at < last
            is_call = before == ord("(") and chars[at - 2] >= ord("0")
            is_list = before in _BRACKETS and chars[at - 2] < ord("a")
            examples |= (is_call or is_list) and code in _LITERALS
    return inside / (last - first), examples


@compiled
def names_function(tokens: Tokens, low: int, high: int, begin: int, end: int, name: int) -> float:
    """Whether the item's function is defined or called nearby, in any casing. A long name counts more."""
    letters, seen = 0, signed(0)
    while name >> 5 * letters:
        letters += 1
    start, stop = _around(tokens, low, high, begin, end, 2 * _AROUND, _BODY)
    for code in tokens.chars[start:stop]:
        if code == ord("(") and letters > 3 and seen & (1 << 5 * letters) - 1 == name:
            return (letters - 3) / (_NAME_LETTERS - 3)
        if ord("a") <= code <= ord("z") or ord("0") <= code <= ord("9"):
            seen = seen << 5 | signed(code) & 31
        elif code != ord("_"):
            seen = signed(0)
    return 0.0
