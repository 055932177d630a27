"""The scan for windows of text that hold many of an item's concepts, in any order and language.

Three sieves, each dearer than the last: key concepts close together; enough of the item's concepts
nearby; and a run of sentences that shares much with the item and adds little.
"""

import numpy as np

from closedbook.arrays import Array, compiled, signed
from decontam.detect.anatomy import CODE, FACT, SCRIPT
from decontam.detect.concepts import WORTH, ConceptIndex
from decontam.detect.keys import FULL, concept_key
from decontam.detect.lexicon import IS_DIGITS, IS_FOREIGN, OPENS_SENTENCE
from decontam.detect.lookup import Lookup, find
from decontam.detect.terms import CHINESE, ENGLISH
from decontam.detect.zones import AT_A_CUE, IN_CODE, PLACES, SCRIPT_HERE, ZONE

_PROSE, _TRANSLATION, _INTO_ENGLISH, _PROGRAM, _PROGRAM_IN_PROSE = 0.29, 0.17, 0.26, 0.23, 0.34
"""The overlap needed. There is far more English to mistake than text in other languages."""
_SLOTS = 2**16
_AHEAD, _REST = 14, 10
"""A look at an item takes in this many terms to come, so the next look can wait nearly as many."""
_SECOND = 0.7
"""What a word's next nearest concept counts for."""
_NEW_FIGURE = 45
"""The weight against a match of a figure that the item lacks. A rewording adds words, rarely figures."""
_SUM, _LAST = 22, 35
"""An item's tally is one number, so that all of them stay in the processor's cache. From its lowest bit:
which of its keys were seen, the sum of their shares, and one past where the last of them stood."""


@compiled
def scan_concepts(index: ConceptIndex, terms: Array, bounds: Array, zones: Array, ease: float) -> Array:
    """Each (document, item, first term, end) where a rewording of the item may lie."""
    table, postings, lists = Lookup(index.keys, index.key_buckets), index.postings, index.posting_bounds
    traits, reach = index.traits, index.reach
    sketches, edges, wholes, chance = index.sketches, index.sketch_bounds, index.wholes, index.chance
    tallies = np.zeros(len(reach), np.int64)
    rests_until, reported = np.zeros(len(reach), np.int32), np.zeros(len(reach), np.int32)
    seen = np.zeros(_SLOTS, np.int32)  # one past where each concept last stands
    worth, used = np.zeros(_SLOTS, np.float32), np.zeros(_SLOTS, np.int32)
    triggered, found, stamp = np.empty(2 * len(reach) + 1, np.uint32), [], signed(0)
    for document in range(len(bounds) - 1):
        marked, low, high = bounds[document], bounds[document], bounds[document + 1]
        for at in range(low, high):
            term, script, count = terms[at], zones[at, SCRIPT_HERE], np.uint64(0)
            while marked < min(at + _AHEAD, high):
                ahead, marked = terms[marked], marked + 1
                seen[ahead.concept >> 16] = seen[ahead.second >> 16] = marked
            zone = zones[at, ZONE] + (
                zones[at, ZONE] == AT_A_CUE and (script != ENGLISH or term.weight >= 10)
            )
            again = term.flags & (IS_DIGITS + IS_FOREIGN) and term.second != term.concept
            for turn in range(0 if term.weight <= 1 else 2 if again else 1):
                key = find(table, concept_key(term.second if turn else term.concept)) * PLACES
                for place in range(lists[max(key, 0)], lists[key + zone + 1 if key >= 0 else 0]):
                    posting = postings[place]
                    tally = tallies[posting.item]
                    tally &= ((1 << _LAST) - 1) * (tally >> _LAST > max(low, at - posting.gap))
                    boost = 2 + (posting.script != script)  # a translation keeps fewer keys
                    share = (1 << posting.bit) + (posting.share * boost >> 1 << _SUM)
                    tally += share * (~tally >> posting.bit & 1)
                    tallies[posting.item], triggered[count] = tally | at + 1 << _LAST, posting.item
                    count += np.uint64(tally >= FULL << _SUM)
            for turn in range(count):
                item = triggered[turn]
                if rests_until[item] > at:
                    continue
                rests_until[item] = min(at + _REST, high)
                start, nearby = np.int32(max(at - reach[item], low)), np.float32(0)
                own = range(np.uint64(edges[item]), np.uint64(edges[item + 1]))
                for entry in own:
                    nearby += np.float32(sketches[entry].worth) * (seen[sketches[entry].slot] > start)
                needed = _needed(traits[item], script, zones[at, IN_CODE], wholes[item]) * chance[item] / ease
                if nearby < 1.2 * needed * wholes[item] * WORTH:
                    continue
                for entry in own:
                    worth[sketches[entry].slot] += sketches[entry].worth / WORTH
                stop, figure = (
                    min(at + _AHEAD + reach[item] // 2, high),
                    3 if traits[item, CODE] else _NEW_FIGURE,
                )
                best, first, last, stamp = _best_overlap(
                    terms, signed(start), stop, worth, wholes[item], figure, used, stamp
                )
                for entry in own:
                    worth[sketches[entry].slot] = 0
                rests_until[item] = min(at + max(5 + reach[item] // 4, _REST), high)
                if best >= needed and last > reported[item]:
                    spare = max(reach[item] - (last - first), 8) + (38 if traits[item, CODE] else 8)
                    window = max(first - spare // 2, low), min(last + spare * 2 // 3, high)
                    found.append((document, signed(item), *window))
                    reported[item] = min(last + spare // 4, high)
                    rests_until[item] = max(rests_until[item], last)
    windows = np.empty((len(found), 4), np.int64)
    for number in range(len(found)):
        windows[number, 0], windows[number, 1], windows[number, 2], windows[number, 3] = found[number]
    return windows


@compiled
def _needed(traits: Array, script: int, in_code: int, whole: float) -> float:
    if traits[CODE]:
        return _PROGRAM if in_code else _PROGRAM_IN_PROSE
    if script == traits[SCRIPT]:
        return _PROSE * (1.2 if traits[FACT] else 1)
    if script == ENGLISH:
        return _INTO_ENGLISH * (1.55 if traits[FACT] else 1)
    # A short item keeps much of itself in translation, and a little of it is matched anywhere.
    short = 1.55 if traits[FACT] else min(max(85 / whole, 0.85), 1.2)
    return _TRANSLATION * min(short * (1.4 if script == CHINESE else 1), 1.6)


@compiled
def _best_overlap(
    terms: Array, start: int, stop: int, worth: Array, whole: float, figure: int, used: Array, stamp: int
) -> tuple[float, int, int, int]:
    """The run of sentences that shares most of the item and adds least, and how good it is, up to 1."""
    best, first, last = 0.0, start, stop
    for opening in range(start, stop):
        if not terms[opening].flags & OPENS_SENTENCE and opening > start:
            continue
        stamp += 1
        shared = foreign = 0.0
        for at in range(opening, stop):
            term = terms[np.uint64(at)]
            slot, second = term.concept >> 16, term.second >> 16
            value = worth[slot]
            if term.flags & IS_DIGITS:
                shared += worth[second] * (used[second] != stamp and second != slot)
                used[second] = stamp if second != slot else used[second]
            elif value == 0:
                slot, value = second, np.float32(_SECOND) * worth[second]
            shared += value * (used[slot] != stamp)
            foreign += (value == 0) * (figure if term.flags & IS_DIGITS else term.weight)
            used[slot] = stamp
            if at + 1 == stop or terms[np.uint64(at + 1)].flags & OPENS_SENTENCE:
                score = shared / (whole + 0.3 * foreign)
                if score > best:
                    best, first, last = score, opening, at + 1
                if not shared or 0.3 * foreign > whole:
                    break
    return best, first, last, stamp
