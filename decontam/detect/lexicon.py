"""The lexicon: for each word of many languages, a static vector, a concept and a weight."""

from typing import NamedTuple

import numpy as np

from closedbook.arrays import Array

DIMENSIONS = 128
LONGEST_WORD = 4
"""In Chinese characters. Words of kana or Thai letters may be twice as long."""

IS_NUMBER, IS_FOREIGN, OPENS_SENTENCE, IS_DIGITS, IS_HAN, IN_EXAMPLE = 1, 2, 4, 8, 16, 32
OPENS_PARAGRAPH, ENDS_QUESTION, AFTER_ENGLISH, IS_NON_LATIN = 64, 128, 256, 512
TERM = np.dtype(
    [
        ("spelling", "u4"),
        ("concept", "u4"),  # a common English word that means the same, or a number's value
        ("second", "u4"),  # the next nearest concept; for a figure, its pair with the figure before
        ("row", "i4"),  # of its vector, or -1
        ("token", "i4"),  # where it starts in a text
        ("weight", "f4"),  # 0 for a word such as "the"
        ("flags", "u4"),
    ],
)


class Lexicon(NamedTuple):
    keys: Array
    buckets: Array
    entries: Array
    """One TERM for each key."""
    vectors: Array
    """Unit vectors times 127, as int8."""
