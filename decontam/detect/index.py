"""The n-gram index: every item's tokens with their weights, and a few rare 3-grams (seeds) to find it by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from closedbook.arrays import Array, compiled
from closedbook.characters import NUMBER
from decontam.detect.anatomy import (
    OPTIONS,
    QUESTION,
    SOLUTION,
    SOURCE,
    could_be_fact,
    in_blocks,
    is_code,
    right_option,
    take_apart,
)
from decontam.detect.lookup import count_owners, gram_hashes, make_buckets, phrase_keys
from decontam.detect.rarity import token_weights
from decontam.items import EvalSet, Item

SEED = 3
STRONG = 52.0
"""The weight at which a question counts alone: about eleven ordinary words."""
SLIGHT = 24.0
"""An item lighter than this, options and answer included, turns up by chance and cannot be checked."""
LONG_SOLUTION = 130.0
"""The weight at which a solution counts without its question."""
FIRST_NUMBER = 0xE0000
"""Each token is coded as one character, so that string searches work on tokens. Numbers start here."""

_TEMPLATE_GRAM = 5
_MOST_SEEDS, _FEWEST_SEEDS = 14, 8
_LIGHT_SEED = 13
_CROWDED = 24


class Index(NamedTuple):
    parts: Array
    """Item i has the parts parts[i]:parts[i + 1], in the order of `anatomy`."""
    bounds: Array
    """Part p has the tokens bounds[p]:bounds[p + 1]."""
    codes: Array
    weights: Array
    distinct: Array
    """The weights, less what the item shares with other items of its set."""
    right: Array
    """Each item's right option, or -1."""
    alone: Array
    """Whether an exact copy of the question counts without options, answer or source."""
    fact: Array
    """Whether the question, put as a statement, would be just a fact."""
    checked: Array
    probe_item: Array
    """A probe is one part of an item (or all its options) with the seeds that find it."""
    probe_part: Array
    probe_length: Array
    seeds: Array
    seed_buckets: Array
    seed_entries: Array
    """For each seed: its probe, its offset in the probe, and its share of the probe in thousandths."""
    seed_filter: Array


@compiled
def token_code(value: np.uint64, kind: int) -> np.uint64:
    low, size = (FIRST_NUMBER, 0x30000) if kind == NUMBER else (0x10000, FIRST_NUMBER - 0x10000)
    return np.uint64(low) + ((value >> np.uint64(32)) * np.uint64(size) >> np.uint64(32))


@compiled
def token_codes(hashes: Array, kinds: Array) -> Array:
    codes = np.empty(len(hashes), np.uint32)
    for at in range(len(codes)):
        codes[at] = token_code(hashes[at], kinds[at])
    return codes


@compiled
def filter_slot(key: np.uint64, size: int) -> tuple[np.uint64, np.uint64]:
    """The word and the two bits of a key in a Bloom filter whose size is a power of two."""
    one, low = np.uint64(1), np.uint64(63)
    bits = one << (key >> np.uint64(58)) | one << (key >> np.uint64(52) & low)
    return key >> np.uint64(28) & np.uint64(size - 1), bits


def build_index(eval_sets: Sequence[EvalSet]) -> dict[str, Array]:
    """Each set is weighed by itself, so that loading another set changes nothing about it."""
    built = [_build_set(eval_set.items) for eval_set in eval_sets]
    items = probes = 0
    for arrays in built:
        arrays["probe_item"] += items
        arrays["seed_entries"][:, 0] += probes
        items, probes = items + len(arrays["right"]), probes + len(arrays["probe_item"])
    index = {name: np.concatenate([arrays.pop(name) for arrays in built]) for name in list(built[0])}
    for name in ("parts", "bounds"):
        index[name] = np.r_[0, np.cumsum(index[name])]
    order = np.argsort(index["seeds"], kind="stable")
    seeds = index["seeds"] = index["seeds"][order]
    index["seed_entries"] = index["seed_entries"][order]
    index["seed_buckets"] = make_buckets(seeds)
    index["seed_filter"] = _bloom_filter(seeds, 1 << (len(seeds) // 4 + 1024).bit_length())
    return index


def _build_set(items: Sequence[Item]) -> dict[str, Array]:
    texts = take_apart(items)
    counts = np.array([len(item_parts) for item_parts in texts])
    first = np.r_[0, np.cumsum(counts)]
    blocks = [
        (t.hashes.copy(), token_codes(t.hashes, t.kinds), token_weights(t), np.diff(t.bounds))
        for _, t in in_blocks(texts)
    ]
    hashes, codes, weights, lengths = map(np.concatenate, zip(*blocks, strict=True))
    blocks.clear()
    bounds = np.r_[0, np.cumsum(lengths)]
    # An item that is listed twice shares nothing with another by that.
    same: dict[object, int] = {}
    owners = [same.setdefault((i.passage, i.question, frozenset(i.choices)), len(same)) for i in items]
    part_owner = np.repeat(np.array(owners, np.int32), counts)
    weights = _fade_repeats(hashes, bounds, weights)
    same_part = count_owners(phrase_keys(hashes, bounds), part_owner)
    distinct = weights / _sharing(
        hashes, bounds, np.repeat(part_owner, lengths), np.repeat(same_part, lengths)
    )

    part_weight = np.diff(np.cumsum(np.r_[np.float32(0), weights], dtype=np.float64)[bounds])
    question, shared = part_weight[first[:-1] + QUESTION], same_part[first[:-1] + QUESTION]
    alone = (question >= STRONG) & (
        (shared < 3)
        | (question >= 3 * STRONG)
        & ((shared < 10) | (lengths[first[:-1] + SOURCE] == 0) & (shared < 0.1 * len(items)))
    )
    heavy = np.add.reduceat(part_weight, first[:-1]) >= SLIGHT
    supported = np.add.reduceat(lengths, first[:-1]) > lengths[first[:-1] + QUESTION]
    # With nothing to add to it, a middling question has to count as it is.
    alone |= ~supported & (question >= 1.5 * SLIGHT) & (shared < 3)
    wanted = heavy & (alone | supported) & (question > 0)

    right = np.array([right_option(item) for item in items], np.int32)
    grams = gram_hashes(hashes, bounds, SEED)
    spread = count_owners(grams, np.repeat(part_owner, lengths))
    probes, seeds, entries = _choose_seeds(first, bounds, grams, spread, distinct, part_weight, wanted, right)
    checked = np.zeros(len(items), bool)
    checked[probes[:, 0]] = True
    return {
        "parts": counts,
        "bounds": lengths,
        "codes": codes,
        "weights": weights,
        "distinct": distinct.astype(np.float32),
        "right": right,
        "alone": alone,
        "fact": np.array(
            [could_be_fact(own[QUESTION]) and not is_code(i) for i, own in zip(items, texts, strict=True)]
        ),
        "checked": checked,
        "probe_item": probes[:, 0].copy(),
        "probe_part": probes[:, 1].copy(),
        "probe_length": probes[:, 2].copy(),
        "seeds": seeds,
        "seed_entries": entries,
    }


def _sharing(hashes: Array, bounds: Array, owners: Array, same_part: Array) -> Array:
    """By how much to divide each token's weight: a phrase in three items, or in all, is a template."""
    grams = gram_hashes(hashes, bounds, _TEMPLATE_GRAM)
    spread = np.where(grams != 0, count_owners(grams, owners), 1)
    widest = np.maximum(spread, same_part)
    for shift in range(1, _TEMPLATE_GRAM):
        widest[shift:] = np.maximum(widest[shift:], spread[:-shift])
    in_every_item = widest > max(owners.max(initial=0), 1)
    return np.where(in_every_item, 20, np.clip(widest - 1, 1, 20)).astype(np.float32)


@compiled
def _fade_repeats(hashes: Array, bounds: Array, weights: Array) -> Array:
    """A token's second use in a part proves half as much, its third a third."""
    faded = weights.copy()
    for part in range(len(bounds) - 1):
        for at in range(bounds[part], bounds[part + 1]):
            uses = 1
            for before in range(max(bounds[part], at - 256), at):
                uses += hashes[before] == hashes[at]
            faded[at] /= uses
    return faded


@compiled
def _choose_seeds(
    first: Array,
    bounds: Array,
    grams: Array,
    spread: Array,
    distinct: Array,
    part_weight: Array,
    wanted: Array,
    right: Array,
) -> tuple[Array, Array, Array]:
    probes = np.empty((4 * len(wanted), 3), np.int32)
    seeds = np.empty(_MOST_SEEDS * len(probes), np.uint64)
    entries = np.empty((len(seeds), 3), np.int32)
    made = used = 0
    for item in range(len(wanted)):
        found = False
        question_weight = part_weight[first[item] + QUESTION]
        for turn, part in enumerate((QUESTION, OPTIONS, OPTIONS, SOURCE, SOLUTION, QUESTION)):
            start, stop = bounds[first[item] + part], bounds[min(first[item] + part + 1, first[item + 1])]
            # The other parts are needed where one edit could hide a short question.
            needed = part == QUESTION or not found or question_weight < 2 * STRONG
            if turn == 1:  # the right option alone, for a stem that has no seeds
                needed, own = not found and right[item] >= 0, first[item] + OPTIONS + max(right[item], 0)
                start, stop = (bounds[own], bounds[own + 1]) if needed else (start, start)
            elif turn == 2:
                stop = bounds[first[item + 1]]
            elif part == SOLUTION:
                needed = not found or distinct[start:stop].sum() >= LONG_SOLUTION
            elif turn == 5:  # every phrase is common: use them anyway
                needed = not found
            if not (wanted[item] and needed):
                continue
            crowded = 2**30 if turn == 5 else _CROWDED
            places, worth = _best_grams(grams[start:stop], spread[start:stop], distinct[start:stop], crowded)
            if len(places):
                found = True
                probes[made, 0], probes[made, 1], probes[made, 2] = item, part, stop - start
                for index in range(len(places)):
                    seeds[used] = grams[start + places[index]]
                    entries[used, 0], entries[used, 1] = made, places[index]
                    entries[used, 2] = 1 + 1000 * worth[index] / worth.sum()
                    used += 1
                made += 1
    return probes[:made], seeds[:used], entries[:used]


@compiled
def _best_grams(grams: Array, spread: Array, distinct: Array, crowded: int) -> tuple[Array, Array]:
    """The heaviest 3-gram of each stretch of a text, so that the seeds cover all of it."""
    places, worth = np.empty(_MOST_SEEDS, np.int64), np.zeros(_MOST_SEEDS, np.float32)
    count, usable = 0, len(grams) - SEED + 1
    stretches = min(_MOST_SEEDS, usable)
    for stretch in range(stretches):
        for at in range(usable * stretch // stretches, usable * (stretch + 1) // stretches):
            value = (distinct[at] + distinct[at + 1] + distinct[at + 2]) / np.sqrt(spread[at])
            if grams[at] and spread[at] <= crowded and value > worth[count]:
                uses = 0
                for other in range(max(at - 256, 0), min(at + 256, len(grams))):
                    uses += grams[other] == grams[at]
                if uses == 1 or crowded > _CROWDED:  # a repeated one would point to two places
                    places[count], worth[count] = at, value
        count += worth[count] > 0
    # Light seeds, such as "one of the", are most of the scan's work and little of its evidence.
    least = min(np.sort(worth)[-_FEWEST_SEEDS], _LIGHT_SEED)
    kept = worth[:count] >= least
    return places[:count][kept], worth[:count][kept]


@compiled
def _bloom_filter(keys: Array, size: int) -> Array:
    words = np.zeros(size, np.uint64)
    for key in keys:
        word, bits = filter_slot(key, size)
        words[word] |= bits
    return words
