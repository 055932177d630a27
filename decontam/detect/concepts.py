"""The concept index: every item's terms, and a few key concepts to find a rewording of it by."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from closedbook.arrays import Array, compiled
from closedbook.text import Tokens
from decontam.detect.anatomy import (
    ASKS,
    CODE,
    FACT,
    OPTIONS,
    QUESTION,
    QUIZ,
    SCRIPT,
    SOLUTION,
    example_lines,
    in_blocks,
    is_code,
    take_apart,
)
from decontam.detect.index import Index
from decontam.detect.keys import choose_keys, is_paired
from decontam.detect.lexicon import IN_EXAMPLE, IS_DIGITS, TERM, Lexicon
from decontam.detect.lookup import count_owners, make_buckets
from decontam.detect.program import function_name
from decontam.detect.terms import ENGLISH, main_script, read_terms
from decontam.detect.zones import ANYWHERE, AT_A_CUE, AT_A_CUE_IF_FOREIGN, NEAR_A_CUE, PLACES
from decontam.items import EvalSet, Item

_KEPT = (120, 80, 60)
"""Terms kept of a question (its last), an answer and the other options (their first)."""
_WIDEST_GAP = 24
_CHANCE = 12
"""Added to every item's weight, since a light item is half matched by chance."""
_SKETCH = np.dtype([("slot", "u2"), ("worth", "u2")])
WORTH = 256
"""A sketch holds weights times this, as whole numbers."""


class ConceptIndex(NamedTuple):
    terms: Array
    bounds: Array
    """For each item, where its question, answer and other options start in `terms`, and where they end."""
    traits: Array
    names: Array
    """For each programming task, the name of its function."""
    reach: Array
    """For each item, how many terms a rewording of it may take."""
    keys: Array
    key_buckets: Array
    postings: Array
    posting_bounds: Array
    """Where each key's postings start, for each of the places in `zones`."""
    sketches: Array
    """A compact copy of each item's concepts, with what each is worth, for the scan."""
    sketch_bounds: Array
    wholes: Array
    """What each item's sketch is worth in all."""
    chance: Array
    """A factor on the overlap needed: formulas overlap by chance far more than words do."""


def build_concept_index(eval_sets: Sequence[EvalSet], index: Index, lexicon: Lexicon) -> dict[str, Array]:
    built, offset = [], 0
    for eval_set in eval_sets:
        built.append(_build_set(eval_set.items, offset, index, lexicon))
        offset += len(eval_set.items)
    terms, sizes, traits, names, keys, postings = map(np.concatenate, zip(*built, strict=True))
    starts = np.r_[0, np.cumsum(sizes)]
    bounds = np.c_[starts[:-1].reshape(-1, 3), starts[3::3]]
    question, answer, rest = sizes.T
    length = question + traits[:, QUIZ] * (answer + rest / 2) + traits[:, CODE] * (answer / 2 + rest / 2 + 12)
    reach = (8 + 1.4 * length).astype(np.int32)
    zones = np.where(traits[:, ASKS] | traits[:, CODE], NEAR_A_CUE, ANYWHERE)
    zones = np.where(
        traits[:, FACT], np.where(traits[:, SCRIPT] == ENGLISH, AT_A_CUE, AT_A_CUE_IF_FOREIGN), zones
    )
    postings["gap"] = np.minimum(4 + reach // 2, _WIDEST_GAP)[postings["item"]]
    postings["script"] = traits[postings["item"], SCRIPT]
    keys, lists = np.unique(keys, return_inverse=True)
    lists = lists * PLACES + zones[postings["item"]]
    found_by = {
        "keys": keys,
        "key_buckets": make_buckets(keys),
        "postings": postings[np.argsort(lists, kind="stable")],
        "posting_bounds": np.cumsum(
            np.bincount(lists + 1, minlength=PLACES * len(keys) + 1), dtype=np.uint32
        ),
    }
    sketched = zip(
        ("sketches", "sketch_bounds", "wholes", "chance"), _sketch(terms, bounds, traits), strict=True
    )
    about = {"terms": terms, "bounds": bounds, "traits": traits, "names": names, "reach": reach}
    return about | found_by | dict(sketched)


@compiled
def _sketch(terms: Array, bounds: Array, traits: Array) -> tuple[Array, Array, Array, Array]:
    sketches, edges = np.empty(2 * len(terms), _SKETCH), np.zeros(len(bounds) + 1, np.int64)
    wholes, chance = np.full(len(bounds), _CHANCE, np.float32), np.ones(len(bounds), np.float32)
    count = 0
    for item in range(len(bounds)):
        light = 0
        for section in range(3 if traits[item, QUIZ] or traits[item, CODE] else 1):
            share = 1 if section == 0 else 0.5 if section == 1 and traits[item, QUIZ] else 0.25
            for at in range(bounds[item, section], bounds[item, section + 1]):
                term = terms[at]
                light += section == 0 and (term.weight <= 1 or term.flags & IS_DIGITS > 0)
                alone = share * (term.weight - (term.flags & IS_DIGITS > 0))
                paired = 4.0 * (section == 0 and is_paired(term) and not traits[item, CODE])
                for concept, value in ((term.concept, alone), (term.second, paired)):
                    if value > 0.4:
                        sketches[count].slot, sketches[count].worth = concept >> 16, value * WORTH
                        wholes[item] += value * (share >= 0.5)
                        count += 1
        edges[item + 1] = count
        if not traits[item, CODE]:
            chance[item] = 0.75 + light / max(bounds[item, 1] - bounds[item, 0], 1)
    return sketches[:count], edges, wholes, chance


def _build_set(items: Sequence[Item], offset: int, index: Index, lexicon: Lexicon) -> tuple[Array, ...]:
    texts = take_apart(items)
    first = index.parts[offset : offset + len(items) + 1] - index.parts[offset]
    traits = np.zeros((len(items), 5), np.int32)
    traits[:, QUIZ] = [bool(item.choices) for item in items]
    traits[:, FACT] = index.fact[offset : offset + len(items)]
    traits[:, CODE] = list(map(is_code, items))
    traits[:, ASKS] = ["?" in own[QUESTION] or "？" in own[QUESTION] for own in texts] & ~traits[:, CODE]
    blocks = []
    for start, tokens in in_blocks(texts):
        some, edges = read_terms(lexicon, tokens)
        places = index.bounds[index.parts[offset + start]] + some["token"]
        some["weight"] *= np.sqrt(index.distinct[places] / index.weights[places])
        stop = np.searchsorted(first, first[start] + len(edges) - 1)
        for number in start + np.flatnonzero(traits[start:stop, CODE]):
            part = first[number] - first[start] + QUESTION
            _mark_examples(some[edges[part] : edges[part + 1]], tokens, texts[number][QUESTION])
        blocks.append((some.copy(), np.diff(edges)))
    every, lengths = map(np.concatenate, zip(*blocks, strict=True))
    blocks.clear()
    bounds = np.r_[0, np.cumsum(lengths)]
    # A concept that much of the set has, such as "triangle" in a geometry set, points to no one item.
    owners = np.repeat(np.arange(len(items), dtype=np.int32), np.diff(bounds[first]))
    share = count_owners(every["concept"], owners).astype(np.float32) / (len(items) + 500)
    every["weight"] = np.minimum(every["weight"], 0.5 - 1.2 * np.log2(share))
    every["weight"] = np.maximum(every["weight"], np.float32(3) * (every["flags"] & IS_DIGITS > 0))
    terms, sizes = _keep_terms(every, bounds, first, index.right[offset : offset + len(items)], traits)
    del every
    keys, postings = choose_keys(terms, sizes, traits)
    postings["item"] += offset
    names = [function_name(item) if code else 0 for item, code in zip(items, traits[:, CODE], strict=True)]
    return terms, sizes, traits, np.array(names, np.int64), keys, postings


def _mark_examples(question: Array, tokens: Tokens, text: str) -> None:
    places = tokens.origin[tokens.first[question["token"]]]
    for start, stop in example_lines(text):
        question["flags"][(start <= places) & (places < stop)] |= IN_EXAMPLE


@compiled
def _keep_terms(
    terms: Array, bounds: Array, first: Array, right: Array, traits: Array
) -> tuple[Array, Array]:
    """Three sections for each item: question, answer, and the rest (other options, or code's examples)."""
    kept, sizes = np.empty(len(terms), TERM), np.zeros((len(right), 3), np.int64)
    count = 0
    for item in range(len(right)):
        part, end = first[item], bounds[first[item + 1]]
        answer = part + (OPTIONS + right[item] if right[item] >= 0 else SOLUTION)
        start, asked, options = bounds[part + QUESTION], bounds[part + QUESTION + 1], bounds[part + OPTIONS]
        traits[item, SCRIPT] = main_script(terms[start:end])
        for section in range(3):
            opened = count
            for at in range(max(start, asked - _KEPT[0]) if not traits[item, CODE] else start, end):
                belongs = 1 if bounds[answer] <= at < bounds[answer + 1] else 2 if at >= options else -1
                belongs = belongs if at >= asked else 2 if terms[at].flags & IN_EXAMPLE else 0
                if belongs == section and count - opened < _KEPT[section]:
                    kept[count] = terms[at]
                    uses = 0
                    for before in range(opened, count + 1):
                        uses += kept[before].concept == terms[at].concept
                    is_example = traits[item, CODE] and terms[at].flags & IS_DIGITS  # which a port changes
                    kept[count].weight /= uses * (3 if is_example and section < 2 else 1)
                    count += 1
            sizes[item, section] = count - opened
    return kept[:count], sizes
