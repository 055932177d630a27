"""Choose the few concepts by which the scan finds each item, and what each counts for."""

import numpy as np

from closedbook.arrays import Array, compiled
from decontam.detect.anatomy import CODE, QUIZ
from decontam.detect.lexicon import IS_DIGITS
from decontam.detect.lookup import count_owners

POSTING = np.dtype([("item", "u4"), ("share", "u1"), ("bit", "u1"), ("gap", "u1"), ("script", "u1")])
"""A key's item, its share of FULL, its place among the item's keys, the most terms that may lie between
it and the key before, and the item's script."""
FULL = 128

# By group: the question, the answer, the other options, pairs of figures. A tally has room for 22.
_MOST_KEYS = (12, 3, 3, 4)
_MOST_COMMON_KEYS = (4, 2, 0, 0)
_LEAST_WEIGHT = (5.5, 5.0, 5.0, 0.0)
_COMMON = 120
"""A key that more items of one set have costs much time and says little."""
_TRIGGER, _LEAST_TRIGGER, _MOST_TRIGGER, _CODE_TRIGGER = 0.2, 11.5, 24.0, 7.0


@compiled
def concept_key(concept: int) -> np.uint64:
    return np.uint64(concept) << np.uint64(32)


@compiled
def is_paired(term: Array) -> bool:
    """Two figures in a row survive any rewording or translation, and are far rarer than either."""
    return bool(term["flags"] & IS_DIGITS) and bool(term["second"] != term["concept"])


def choose_keys(terms: Array, sizes: Array, traits: Array) -> tuple[Array, Array]:
    """The keys of one set's items, with their postings."""
    keys, owners, weights, groups = _possible_keys(terms, sizes, traits)
    return _best_keys(keys, owners, weights, groups, count_owners(keys, owners), traits)


@compiled
def _possible_keys(terms: Array, sizes: Array, traits: Array) -> tuple[Array, Array, Array, Array]:
    keys, owners = np.empty(2 * len(terms), np.uint64), np.empty(2 * len(terms), np.int32)
    weights, groups = np.empty(len(keys), np.float32), np.empty(len(keys), np.uint8)
    count = start = 0
    for item in range(len(sizes)):
        for group in range(3):
            wanted = sizes[item, 0] > 0 and (group != 1 or traits[item, QUIZ])
            for at in range(start, start + sizes[item, group] * wanted):
                term = terms[at]
                keys[count], weights[count] = concept_key(term.concept), term.weight * (1 - 0.2 * group)
                owners[count], groups[count] = item, group
                count += 1
                if group == 0 and is_paired(term) and not traits[item, CODE]:
                    keys[count], weights[count] = concept_key(term.second), min(3 + term.weight, 12)
                    owners[count], groups[count] = item, 3
                    count += 1
            start += sizes[item, group]
    return keys[:count], owners[:count], weights[:count], groups[:count]


@compiled
def _best_keys(
    keys: Array, owners: Array, weights: Array, groups: Array, spread: Array, traits: Array
) -> tuple[Array, Array]:
    chosen, postings = np.empty(len(keys), np.uint64), np.zeros(len(keys), POSTING)
    places, taken = np.empty(32, np.int64), np.empty(4, np.int64)
    count = start = 0
    while start < len(keys):
        stop, code = (
            start + np.searchsorted(owners[start:], owners[start], "right"),
            traits[owners[start], CODE],
        )
        opened, total, taken[:] = count, 0.0, 0
        for at in start + np.argsort(np.log(spread[start:stop] + 10) * 1.5 - weights[start:stop]):
            group = groups[at]
            room = (
                _MOST_KEYS[group] + 6 * code * (group == 0)
                if spread[at] <= _COMMON
                else _MOST_COMMON_KEYS[group]
            )
            heavy = weights[at] >= _LEAST_WEIGHT[group] or (
                weights[at] > 1 and group == 0 and (taken[0] < 4 or code)
            )
            if taken[group] < room and heavy and keys[at] not in chosen[opened:count]:
                chosen[count], places[count - opened] = keys[at], at
                taken[group] += 1
                count, total = count + 1, total + weights[at] * (group != 2)
        needed = max(_TRIGGER * total, min(_LEAST_TRIGGER, 0.6 * total), 6)
        needed = min(needed, _CODE_TRIGGER if code else _MOST_TRIGGER)
        for bit in range(count - opened):
            posting = postings[opened + bit]
            posting.item, posting.bit = owners[start], bit
            posting.share = min(1 + FULL * weights[places[bit]] / needed, FULL)
        start = stop
    return chosen[:count], postings[:count]
