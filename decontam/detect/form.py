"""The outward form of the tokens low:high: whether they ask, list options, or label an answer.

`end` is the end of their document.
"""

from functools import cache

from closedbook.arrays import Array, compiled, signed
from closedbook.text import Tokens, tokenize
from decontam.detect.terms import is_thai

_ASKING = """
    find calculate compute determine identify name explain describe state select choose solve evaluate give
    list which what who when where why how answer solution response reply 案 求 请 哪
"""
KA = ord("か")
"""Ends a Japanese question, which may have a full stop for its mark."""
_AROUND = 160
_QUESTION_MARKS = tuple(map(ord, "?؟"))
_BEFORE_A_CLAUSE = tuple(map(ord, "\n ,."))
_AFTER_A_LABEL = tuple(map(ord, "),.:"))
_JOINS, _OPERATORS = tuple(map(ord, "(,")), tuple(map(ord, "+-/=^<>"))


@cache
def asking_words() -> Array:
    return tokenize([_ASKING]).hashes.copy()


@compiled
def text_edge(tokens: Tokens, at: int, move: int) -> int:
    """Go some characters on or back, but never into another text."""
    origin, place, step = tokens.origin, signed(at), 1 if move > 0 else -1
    while (
        place != at + move
        and 0 <= place + step < len(origin)
        and step * (origin[place + step] - origin[place]) > 0
    ):
        place += step
    return int(place)


@compiled
def asks(tokens: Tokens, low: int, high: int, end: int, words: Array) -> float:
    """1 for a question mark or a blank; a half for an opening such as "find", or a last colon."""
    chars, first, last = tokens.chars, tokens.first, tokens.last
    stop, form = first[high] if high < end else text_edge(tokens, last[high - 1], 4), 0.0
    for at in range(first[low] + 1, stop):
        code, before, is_past = chars[at], chars[at - 1], at >= last[high - 1]
        if code in _QUESTION_MARKS or code == before == ord("_") or (before == KA and code == ord(".")):
            return 1.0
        if is_past and before == ord("(") and (code == ord(")") or chars[at + 1] == ord(")")):
            return 1.0
        if (is_past and code == ord(":")) or is_thai(code):
            form = 0.5
    for token in range(low, high):
        if (token == low or chars[first[token] - 2] in _BEFORE_A_CLAUSE) and tokens.hashes[token] in words:
            form = 0.5
    # The sentence that asks may share too little with the item to have been taken in.
    for at in range(last[high - 1], min(last[high - 1] + _AROUND, len(chars))):
        if chars[at] == ord("\n"):
            break
        form = max(form, 0.5 * (chars[at] in _QUESTION_MARKS))
    return form


@compiled
def labels_answer(tokens: Tokens, low: int, high: int, end: int, words: Array) -> bool:
    """Whether a label such as "Answer:" stands among them or right after them."""
    for token in range(low + 1, min(high + 2, end)):
        if tokens.chars[tokens.last[token]] == ord(":") and tokens.hashes[token] in words:
            return True
    return False


@compiled
def lists_options(tokens: Tokens, low: int, high: int, end: int) -> bool:
    """Whether a label such as "A)" stands among them or right after them, and a "B)" follows."""
    chars, first, last, wanted = tokens.chars, tokens.first, tokens.last, ord("a")
    for token in range(low + 1, min(high + 80, end)):
        if token > high and wanted == ord("a"):
            break
        is_letter = last[token] - first[token] == 1 and chars[first[token]] == wanted
        if is_letter and chars[last[token]] in _AFTER_A_LABEL and not _in_formula(tokens, token):
            if wanted == ord("b"):
                return True
            wanted += 1
    return False


@compiled
def _in_formula(tokens: Tokens, token: int) -> bool:
    """As the letters of `f(a)`, `$a,$`, `(x + a)`, `(a,b)` and `points a, b` are."""
    gap, stop = tokens.chars[tokens.last[token - 1] : tokens.first[token]], tokens.last[token]
    if tokens.chars[stop] == ord(",") and tokens.chars[stop + 1] == ord(" ") and ord("\n") not in gap:
        return True
    is_joined = len(gap) == 1 and gap[0] in _JOINS and tokens.chars[tokens.last[token - 1] - 1] < 128
    if is_joined or tokens.chars[tokens.first[token] - 1] in (ord("$"), ord("=")):
        return True
    return 0 < len(gap) <= 3 and ord("\n") not in gap and gap[len(gap) // 2] in _OPERATORS
