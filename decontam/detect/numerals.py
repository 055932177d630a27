"""Numbers that are spelt out in Chinese, such as 三百六十, as the figures that they stand for."""

import numpy as np

from closedbook.arrays import Array, compiled
from closedbook.text import HASH_SEED, extend_hash

_VALUES = dict(
    zip("零一二两三四五六七八九十百千万", (0, 1, 2, *range(2, 11), 100, 1000, 10_000), strict=True)
)
_TABLE = np.array([[ord(character), value] for character, value in _VALUES.items()])
_LONGEST = 12


@compiled
def read_numeral(chars: Array, start: int) -> tuple[int, int]:
    """The length and the value of the numeral that starts here. A lone digit is left to the lexicon."""
    whole = digit = size = 0
    while size < _LONGEST:
        value = -1
        for row in _TABLE:
            value = row[1] if row[0] == chars[start + size] else value
        if value < 0 or (size == 0 and value > 10) or (digit and value < 10):  # 万一 and 三四 are no numbers
            break
        if value == 10_000:
            whole, digit = (whole + digit) * value, 0
        elif value >= 10:
            whole, digit = whole + max(digit, 1) * value, 0
        else:
            digit = value
        size += 1
    return size * (size > 1), whole + digit


@compiled
def figure_hash(value: int) -> tuple[np.uint64, int]:
    """The tokeniser's hash of a whole number's digits, and how many they are."""
    place, digits, hashed = 1, 1, HASH_SEED
    while place * 10 <= value:
        place, digits = place * 10, digits + 1
    while place:
        hashed, place = extend_hash(hashed, np.uint64(ord("0") + value // place % 10)), place // 10
    return hashed, digits
