"""The matrix of how alike an item's terms (rows) and a text's terms (columns) are, and ways through it."""

import numpy as np

from closedbook.arrays import Array, compiled
from decontam.detect.lexicon import (
    DIMENSIONS,
    ENDS_QUESTION,
    IS_DIGITS,
    IS_NUMBER,
    OPENS_PARAGRAPH,
    OPENS_SENTENCE,
)

_UNRELATED, _SYNONYM = 0.22, 0.66
"""Cosines of static vectors, between which likeness rises from 0 to nearly 1."""
_SCALE = np.float32(1 / 127**2 / (_SYNONYM - _UNRELATED))
_FLOOR = np.float32(_UNRELATED / (_SYNONYM - _UNRELATED))


@compiled
def gather(vectors: Array, terms: Array) -> Array:
    rows = np.zeros((len(terms), DIMENSIONS), np.int16)
    for at in range(len(terms)):
        if terms[at].row >= 0 and not terms[at].flags & IS_NUMBER:
            row = np.uint64(terms[at].row)
            for axis in range(DIMENSIONS):
                rows[at, axis] = vectors[row, axis]
    return rows


@compiled
def likeness_of(own: Array, text: Array, own_vectors: Array, text_vectors: Array, examples: int) -> Array:
    """From 0 for unrelated words to 1 for the same word or number.

    The terms from `examples` on are a program's examples, in which any figure may stand for another.
    """
    likeness, dots = np.empty((len(own), len(text)), np.float32), np.empty(len(text), np.int32)
    # Plain arrays and no branches let the last loop use vector instructions.
    spellings, concepts = text["spelling"].copy(), text["concept"].copy()
    digits = text["flags"] & IS_DIGITS > 0
    for i in range(len(own)):
        spelling, concept, is_number = own[i].spelling, own[i].concept, own[i].flags & IS_NUMBER > 0
        dots[:] = 0
        for j in range(len(text) if own[i].row >= 0 and not is_number else 0):
            dot = np.int32(0)
            for axis in range(own_vectors.shape[1]):
                dot = np.int32(dot + np.int32(own_vectors[i, axis]) * np.int32(text_vectors[j, axis]))
            dots[j] = dot
        any_figure = np.float32(0.7) * (i >= examples and own[i].flags & IS_DIGITS > 0)
        for j in range(len(text)):
            near = min(max(np.float32(dots[j]) * _SCALE - _FLOOR, any_figure * digits[j]), np.float32(0.95))
            is_same = (spelling == spellings[j]) | (is_number & (concept == concepts[j]))
            likeness[i, j] = np.float32(1) if is_same else near
    return likeness


@compiled
def peaks(likeness: Array, top: int, bottom: int, first: int, last: int) -> tuple[Array, Array]:
    """The highest value in each row, and in each column, of a block."""
    rows, columns = np.zeros(bottom - top, np.float32), np.zeros(last - first, np.float32)
    for i in range(len(rows)):
        peak, values = np.float32(0), likeness[top + i, first:last]
        for j in range(len(columns)):
            peak, columns[j] = max(peak, values[j]), max(columns[j], values[j])
        rows[i] = peak
    return rows, columns


@compiled
def best_sentences(likeness: Array, own: Array, text: Array, asked: int, explained: int) -> tuple[int, int]:
    """The run of sentences that holds most of the first `asked` terms, and least beyond `explained` ones."""
    _, known = peaks(likeness, 0, explained, 0, len(text))
    weights = own["weight"][:asked] + np.float32(3) * (own["flags"][:asked] & IS_DIGITS > 0)
    starts, count = np.empty(len(text) + 1, np.int64), 0
    for j in range(len(text) + 1):
        if j == 0 or j == len(text) or text[j].flags & OPENS_SENTENCE:
            starts[count], count = j, count + 1
    held, waste = np.zeros((count - 1, asked), np.float32), np.zeros(count - 1, np.float32)
    for sentence in range(count - 1):
        for j in range(starts[sentence], starts[sentence + 1]):
            weight = (
                text[j].weight + 6 if text[j].flags & IS_DIGITS else text[j].weight if text[j].row >= 0 else 2
            )
            waste[sentence] += weight * (1.1 - known[j])
            for i in range(asked):
                held[sentence, i] = max(held[sentence, i], weights[i] * likeness[i, j])
    whole, best, first, last = weights.sum(), -1.0, 0, len(text)
    so_far = np.empty(asked, np.float32)
    # A last sentence that repeats earlier words adds nothing, yet it is the one that asks.
    ending = held[:, -4:].sum(axis=1) / weights[-4:].sum()
    for opening in range(count - 1):
        so_far[:], wasted, unity = 0, 0.0, 1.0
        for closing in range(opening, count - 1):
            total = np.float32(0)
            for i in range(asked):
                so_far[i] = max(so_far[i], held[closing, i])
                total += so_far[i]
            wasted += waste[closing]
            score = total / (whole + 0.2 * wasted) * (1 + 0.15 * ending[closing])
            score *= min(np.sqrt(np.sqrt((starts[closing + 1] - starts[opening] + 2) / (asked + 2))), 1)
            # In a text on the item's own topic, the paragraph before shares words with it too.
            crosses = closing > opening and text[starts[closing]].flags & OPENS_PARAGRAPH
            unity *= 0.88 if crosses and explained == asked else 1  # a program has blank lines of its own
            both_ask = own[asked - 1].flags & text[starts[closing + 1] - 1].flags & ENDS_QUESTION
            score *= unity * (1.1 if both_ask else 1)
            if score > best:
                best, first, last = score, starts[opening], starts[closing + 1]
    return first, last


@compiled
def in_order(likeness: Array, weights: Array, first: int, last: int) -> float:
    """The weight of the best alignment that keeps the order of both texts."""
    best = np.zeros(last - first + 1, np.float32)
    for i in range(len(weights)):
        diagonal = np.float32(0)
        for j in range(last - first if weights[i] else 0):
            above = best[j + 1]
            best[j + 1] = max(above, best[j], diagonal + weights[i] * likeness[i, first + j])
            diagonal = above
    return float(best[-1])
