"""Compare an item with a window word by word, and measure what they share.

Words match by spelling or by the cosine of their static vectors, so synonyms and translations count.
Numbers match only themselves.
"""

from typing import NamedTuple

import numpy as np

from closedbook.arrays import Array, compiled, signed
from closedbook.text import Tokens
from decontam.detect.anatomy import ASKS, CODE, FACT, QUIZ, SCRIPT
from decontam.detect.concepts import ConceptIndex
from decontam.detect.form import asks, labels_answer, lists_options
from decontam.detect.lexicon import IS_DIGITS, IS_NUMBER
from decontam.detect.likeness import best_sentences, gather, in_order, likeness_of, peaks
from decontam.detect.program import comments, in_code, names_function
from decontam.detect.terms import ENGLISH, main_script

FEATURES = (
    "recall",  # the share of the question's words, by weight, that the text has
    "precision",  # the share of the text's words that the item has
    "found",  # the weight that matched, over the root of the question's weight
    "ending",  # recall of the question's last words, which say what is asked
    "rare_words",  # recall of its rarest words
    "order",  # recall, counting only terms that come in the same order
    "whole_recall",  # recall with the answer, or with all the options, if that is higher
    "cosine",  # of the two texts' mean vectors
    "length",  # the question's weight
    "pairs",  # recall of pairs of neighbouring terms
    "numbers_found",  # log of the weight of the question's numbers that are there
    "numbers_missing",  # the share that are not
    "numbers_added",  # the share of the text's numbers that are new
    "number_order",  # the share of the numbers, on both sides, that come in the same order
    "answer",  # log of the answer's weight that follows, times its recall
    "answered",  # the answer follows word for word, after a label
    "options",  # as `answer`, for the other options or for a program's examples
    "other_options",  # the text lists options, and they are not the item's
    "mismatch",  # how far the two lengths differ
    "tied",  # the text's new words come from the sentences before it: it ends another question
    "form",  # the text asks something; for a program, the share of it that is in comments
    "examples",  # a program's comments show examples
    "unasked",  # the item asks something, and the text does not; a program lacks comment or examples
    "formula",  # the share of the question's terms that are figures, variables or syntax
    "quiz",  # the item has options
    "into_english",  # the rarer direction of translation, and the one with far more text to mistake
    "named",  # a program has the name of the item's function
)
RECALL, PRECISION, FOUND, ENDING, RARE_WORDS, ORDER, WHOLE_RECALL, COSINE, LENGTH, PAIRS = range(10)
NUMBERS_FOUND, NUMBERS_MISSING, NUMBERS_ADDED, NUMBER_ORDER, ANSWER, ANSWERED, OPTIONS = range(10, 17)
OTHER_OPTIONS, MISMATCH, TIED, FORM, EXAMPLES, UNASKED, FORMULA, IS_QUIZ, INTO_ENGLISH, NAMED = range(17, 27)
KINDS = ("problem", "quiz", "translation", "program")
PROBLEM_KIND, QUIZ_KIND, TRANSLATION_KIND, PROGRAM_KIND = range(4)
NO_LEAK = -1
"""The kind of a text that only states what an item asks about, or that shares too little to weigh."""

_WORDS_AT_END = 4
_TELLING_ANSWER = 12
"""A lighter answer, such as "4", turns up by chance in any working."""
_LEAST_MATCH = 0.15
_LEAST_WORDS = 3
"""A text with fewer is a formula, which is in no language and so is no translation."""


class Pairs(NamedTuple):
    """Items beside the stretches of text that may be rewordings of them."""

    document: Array
    item: Array
    start: Array
    stop: Array
    """In tokens of the batch."""
    kind: Array
    features: Array
    margin: Array
    """Log odds of a leak; above 0 is a finding."""


@compiled
def weigh_windows(
    index: ConceptIndex,
    vectors: Array,
    tokens: Tokens,
    terms: Array,
    bounds: Array,
    windows: Array,
    asking: Array,
) -> tuple[Array, Array]:
    """For each window: its features; and its kind and the tokens of the sentences that match best."""
    features = np.zeros((len(windows), len(FEATURES)), np.float32)
    places = np.full((len(windows), 3), NO_LEAK)
    for number in range(len(windows)):
        document, item, start, stop = windows[number]
        edges, traits, row = index.bounds[item] - index.bounds[item, 0], index.traits[item], features[number]
        asked, is_code = edges[1], traits[CODE] > 0
        if not (is_code or traits[QUIZ]):  # a worked solution says little about a rewording
            edges[2:] = asked if edges[2] - asked > 12 else edges[2]
        own, text = index.terms[index.bounds[item, 0] :][: edges[3]].copy(), terms[start:stop]
        own_vectors, text_vectors = gather(vectors, own), gather(vectors, text)
        likeness = likeness_of(own, text, own_vectors, text_vectors, edges[2] if is_code else len(own))
        first, last = best_sentences(likeness, own, text, asked, len(own) if is_code else asked)
        span, begin, end = text[first:last], tokens.bounds[document], tokens.bounds[document + 1]
        low = signed(span[0].token)
        high = max(terms[start + last].token if start + last < bounds[document + 1] else end, low + 1)

        script, listed = main_script(span), lists_options(tokens, low, high, end)
        labelled = labels_answer(tokens, low, high, end, asking)
        row[FORM] = 1 if listed or labelled else asks(tokens, low, high, end, asking)
        if traits[FACT] and not row[FORM]:
            continue
        kind = (
            PROBLEM_KIND
            if np.count_nonzero(own["flags"][:asked] & IS_NUMBER) >= 2 and not traits[FACT]
            else QUIZ_KIND
        )
        if script != traits[SCRIPT] and _count_words(span) >= _LEAST_WORDS:
            kind, row[INTO_ENGLISH] = TRANSLATION_KIND, script == ENGLISH
        row[UNASKED] = traits[ASKS] and not row[FORM]
        row[FORMULA], row[IS_QUIZ] = 1 - _count_words(own[:asked]) / asked, traits[QUIZ]
        after, until = last - (last - first) // 4 * traits[QUIZ], last + 4 + 3 * (len(own) - asked) // 2
        if is_code:
            commented, listed = comments(tokens, low, high, begin, end)
            after, until = 0, last + 4 + 3 * (len(own) - asked)
            if in_code(tokens, low, high, begin, end):
                kind, row[FORM], row[EXAMPLES] = PROGRAM_KIND, commented, listed
                row[UNASKED], row[INTO_ENGLISH] = (2 - (commented > 0) - listed) / 4, 0
                row[NAMED] = names_function(tokens, low, high, begin, end, index.names[item])

        held, explained = peaks(likeness, 0, len(own) if is_code else edges[2], first, last)
        _word_features(row, held[:asked], explained, own, span)
        _number_features(row, likeness, own[:asked], text, first, last)
        _order_features(row, likeness, own[:asked], first, last)
        _sequel_features(row, likeness, own, held, edges, after, min(until, len(text)), listed, labelled)
        row[OTHER_OPTIONS] *= traits[QUIZ]
        before = terms[max(start + first - 24, bounds[document]) : start + first]
        row[TIED] = _tied(span, explained, before)
        row[COSINE] = max(_cosine(own_vectors[:asked], own, text_vectors[first:last], span), 0)
        row[MISMATCH] = abs(np.log((last - first + 4) / (asked + 4)))
        if row[WHOLE_RECALL] >= _LEAST_MATCH:
            places[number, 0], places[number, 1], places[number, 2] = kind, low, high
        # As logarithms, these multiply: one share near zero is not made up for by the others.
        for feature in range(PAIRS):
            row[feature] = np.log(row[feature] + (1 if feature in (FOUND, LENGTH) else 0.15))
    return features, places


@compiled
def _sequel_features(
    row: Array,
    likeness: Array,
    own: Array,
    held: Array,
    edges: Array,
    start: int,
    stop: int,
    listed: bool,
    labelled: bool,
) -> None:
    """The answer and the options, between two terms of the text."""
    weights = own["weight"].copy()
    found, whole = (weights[: edges[1]] * held[: edges[1]]).sum(), weights[: edges[1]].sum() + 4
    row[WHOLE_RECALL], share = found / whole, 0.0
    for section in range(1 + listed):
        top, bottom = edges[section + 1], edges[section + 2]
        weight = weights[top:bottom].sum()
        more = in_order(likeness[top:bottom], weights[top:bottom], start, stop)
        more *= listed or labelled or weight >= _TELLING_ANSWER
        share = more / (weight + 1)
        row[OPTIONS if section else ANSWER] = np.log1p(more) * share
        if section == 0:
            row[ANSWERED] = (labelled and more >= 0.95 * weight) * min(weight / _TELLING_ANSWER, 1)
        found, whole = found + more, whole + weight
        row[WHOLE_RECALL] = max(row[WHOLE_RECALL], found / whole)
    row[OTHER_OPTIONS] = listed * max(1 - 2 * share, 0)


@compiled
def _count_words(terms: Array) -> int:
    count = 0
    for term in terms:
        count += term.weight > 1 and not term.flags & IS_DIGITS
    return count


@compiled
def _tied(text: Array, explained: Array, before: Array) -> float:
    tied = whole = 0.0
    for j in range(len(text)):
        whole += text[j].weight
        if explained[j] < 0.9:
            for earlier in before:
                if earlier.concept == text[j].concept:
                    tied += text[j].weight
                    break
    return tied / (whole + 4)


@compiled
def _word_features(row: Array, held: Array, explained: Array, own: Array, text: Array) -> None:
    found = whole = rare = rare_whole = end = end_whole = known = written = 0.0
    remaining = _WORDS_AT_END
    for i in range(len(held) - 1, -1, -1):
        if not own[i].flags & IS_NUMBER:
            weight, match = own[i].weight, held[i]
            found, whole = found + weight * match, whole + weight
            rare, rare_whole = rare + weight**4 * match, rare_whole + weight**4
            if remaining > 0:
                end, end_whole, remaining = end + weight * match, end_whole + weight, remaining - (weight > 2)
    for j in range(len(text)):
        if not text[j].flags & IS_NUMBER:
            known, written = known + text[j].weight * explained[j], written + text[j].weight
    row[RECALL], row[PRECISION], row[LENGTH] = found / (whole + 4), known / (written + 4), min(whole, 160)
    row[FOUND] = min(found / np.sqrt(whole + 4), 10)
    row[ENDING], row[RARE_WORDS] = end / (end_whole + 1), rare / (rare_whole + 1)


@compiled
def _order_features(row: Array, likeness: Array, own: Array, first: int, last: int) -> None:
    weights = own["weight"].copy()
    row[ORDER] = in_order(likeness, weights, first, last) / (weights.sum() + 4)
    for i in range(1, len(own)):
        peak = np.float32(0)
        for j in range(first + 1, last):
            peak = max(peak, min(likeness[i - 1, j - 1], likeness[i, j]))
        row[PAIRS] += peak / (len(own) + 2)


@compiled
def _number_features(row: Array, likeness: Array, own: Array, text: Array, first: int, last: int) -> None:
    """Each number matches once. One in words counts little against a match: "half" comes and goes."""
    found = missing = added = written = 0.0
    counts, taken = np.zeros(len(own), np.float32), np.zeros(last, np.bool_)
    for i in range(len(own)):
        if own[i].flags & IS_NUMBER:
            counts[i], cost = 1 if own[i].flags & IS_DIGITS else 0.3, 1.0
            for j in range(first, last):
                if likeness[i, j] == 1:
                    cost = 0.4 if taken[j] else 0.0
                    if not taken[j]:
                        taken[j] = True
                        break
            missing, found = missing + cost * counts[i], found + own[i].weight * (cost == 0)
    for j in range(first, last):
        if text[j].flags & IS_NUMBER:
            count = 1 if text[j].flags & IS_DIGITS else 0.3
            written += count
            if not taken[j]:
                added += count * (0.5 if (likeness[: len(own), j] == 1).any() else 1)
    row[NUMBERS_MISSING], row[NUMBERS_ADDED] = missing / (counts.sum() + 1), added / (written + 1)
    row[NUMBERS_FOUND] = np.log1p(min(found, 40) / 8)
    row[NUMBER_ORDER] = 2 * in_order(likeness, counts, first, last) / (counts.sum() + written + 2)


@compiled
def _cosine(own_vectors: Array, own: Array, text_vectors: Array, text: Array) -> float:
    left, right = np.zeros(own_vectors.shape[1], np.float32), np.zeros(own_vectors.shape[1], np.float32)
    for mean, rows, terms in ((left, own_vectors, own), (right, text_vectors, text)):
        for at in range(len(rows)):
            weight = terms[at].weight
            for axis in range(len(mean)):
                mean[axis] += weight * rows[at, axis]
    return float((left * right).sum() / (np.sqrt((left * left).sum()) * np.sqrt((right * right).sum()) + 1))
