"""Turn tokens into terms: the words that carry meaning, each with a concept that crosses languages."""

import numpy as np

from closedbook.arrays import Array, compiled, signed
from closedbook.characters import HAN, NUMBER, WORD
from closedbook.text import HASH_SEED, Tokens, extend_hash
from decontam.detect.lexicon import (
    AFTER_ENGLISH,
    ENDS_QUESTION,
    IS_DIGITS,
    IS_FOREIGN,
    IS_HAN,
    IS_NON_LATIN,
    IS_NUMBER,
    LONGEST_WORD,
    OPENS_PARAGRAPH,
    OPENS_SENTENCE,
    TERM,
    Lexicon,
)
from decontam.detect.lookup import Lookup, find, phrase_hash
from decontam.detect.numerals import figure_hash, read_numeral

ENGLISH, CHINESE, OTHER = range(3)
_LONGEST_SENTENCE = 32
# The names in code and LaTeX belong to no foreign language.
_BEFORE_A_NAME, _AFTER_A_NAME = tuple(map(ord, "\\_.{[$")), tuple(map(ord, "(_=[{$"))


@compiled
def read_terms(lexicon: Lexicon, tokens: Tokens) -> tuple[Array, Array]:
    """The terms of all the texts, and the bounds of each text's terms."""
    table, entries = Lookup(lexicon.keys, lexicon.buckets), lexicon.entries
    hashes, kinds, chars, first, last = tokens.hashes, tokens.kinds, tokens.chars, tokens.first, tokens.last
    terms, bounds = np.empty(2 * len(hashes), TERM), np.zeros(len(tokens.bounds), np.int64)
    count = signed(0)
    for text in range(len(bounds) - 1):
        at, stop = tokens.bounds[text], tokens.bounds[text + 1]
        running, opening, figure, english_until = _LONGEST_SENTENCE, at, HASH_SEED, -1
        while at < stop:
            if opening < 0 and _ends_sentence(chars, last[at - 1], first[at]):
                running, opening = _LONGEST_SENTENCE, at
            kind, letters, spelling = kinds[at], signed(last[at] - first[at]), hashes[at]
            size, row, rest = signed(1), signed(-1), signed(-1)
            if kind == HAN:
                size, row = _longest_word(table, hashes, first, chars, kinds, at, stop)
                length, value = read_numeral(chars, first[at])
                if length >= size:
                    kind, size, row = NUMBER, length, -1
                    spelling, letters = figure_hash(value)
            elif kind == WORD and letters > 1:
                row = find(table, hashes[at])
                if row < 0:
                    row, rest = _split_word(table, chars, first[at], last[at])
            for piece in range(1 + (rest >= 0)):
                term = terms[count]
                if row >= 0:
                    terms[count] = entries[rest if piece else row]
                    if kind == WORD and rest < 0:
                        term.spelling = hashes[at] >> np.uint64(32)
                else:
                    term.spelling = term.concept = term.second = spelling >> np.uint64(32)
                    term.row, term.flags = -1, (IS_NUMBER + IS_DIGITS) * (kind == NUMBER)
                    term.weight = min(4 * letters - 1, 12)
                    term.flags |= IS_FOREIGN * (kind == WORD and letters > 3)
                    if kind == NUMBER:
                        if figure != HASH_SEED:
                            term.second = extend_hash(figure, spelling) >> np.uint64(32)
                        figure = spelling
                    elif letters == 1:  # a variable, unless it is a word
                        term.weight = (
                            kind == WORD and chars[first[at]] != ord("a") and chars[first[at]] != ord("i")
                        )
                if kind == NUMBER and letters < 3 and _numbers_a_list(chars, first[at], last[at]):
                    term.weight = 0
                elif row >= 0 and not term.weight and not term.flags:
                    english_until = at + (4 if letters > 2 else 1)
                elif kind == WORD and letters > 1 and chars[first[at]] > 0x2FF:
                    term.flags |= IS_FOREIGN + IS_NON_LATIN
                elif kind == WORD and at <= english_until:  # a rare word after "the" is English too
                    term.flags = term.flags & ~IS_FOREIGN | AFTER_ENGLISH
                elif kind == WORD and (
                    chars[first[at] - 1] in _BEFORE_A_NAME or chars[last[at]] in _AFTER_A_NAME
                ):
                    term.flags &= ~IS_FOREIGN
                if term.weight:
                    term.token = at
                    term.flags |= (IS_HAN + IS_NON_LATIN * (chars[first[at]] < 0x3400)) * (kind == HAN)
                    if running >= _LONGEST_SENTENCE:
                        blank_line = opening > 0 and chars[first[opening] - 1] == chars[
                            first[opening] - 2
                        ] == ord("\n")
                        term.flags |= OPENS_SENTENCE + OPENS_PARAGRAPH * blank_line
                        term.token, running = opening if opening >= 0 else at, 0
                    count, running, opening = count + 1, running + 1, -1
            at += size
            if chars[last[at - 1]] == ord("?") and count > bounds[text]:
                terms[count - 1].flags |= ENDS_QUESTION
        bounds[text + 1] = count
    return terms[:count], bounds


@compiled
def _longest_word(
    table: Lookup, hashes: Array, first: Array, chars: Array, kinds: Array, at: int, stop: int
) -> tuple[int, int]:
    """The length and row of the longest word that starts here, in a script without spaces."""
    size, row = 1, -1
    for tried in range(1, min(LONGEST_WORD * (2 if chars[first[at]] < 0x3400 else 1), stop - at) + 1):
        if kinds[at + tried - 1] != HAN or first[at + tried - 1] != first[at] + tried - 1:
            break
        place = find(table, phrase_hash(hashes, at, at + tried))
        if place >= 0:
            size, row = tried, place
    return size, row


@compiled
def language_votes(term: Array) -> tuple[float, float, float]:
    """What a term says for English, for Chinese and for another language."""
    flags = term["flags"]
    if flags & IS_DIGITS or term["weight"] <= 1:
        return 0.0, 0.0, 0.0
    if flags & IS_HAN:  # kana must outvote the kanji among them
        return (0.0, 0.0, 4.0) if flags & IS_NON_LATIN else (0.0, 1.0, 0.0)
    if flags & IS_FOREIGN:
        return 0.0, 0.0, 1.5 if flags & IS_NON_LATIN else 1.0 if term["row"] >= 0 else 0.6
    return 1.5 if flags & AFTER_ENGLISH else 1.0, 0.0, 0.0


@compiled
def elected(english: float, chinese: float, other: float) -> int:
    """A rare word or two do not make a text foreign."""
    return CHINESE if chinese > 0.5 * (english + other) else OTHER if other > english + 1.2 else ENGLISH


@compiled
def main_script(terms: Array) -> int:
    english = chinese = other = 0.0
    for at in range(len(terms)):
        votes = language_votes(terms[at])
        english, chinese, other = english + votes[0], chinese + votes[1], other + votes[2]
    return elected(english, chinese, other)


@compiled
def _numbers_a_list(chars: Array, start: int, stop: int) -> bool:
    """Whether a number is only the "3." that opens a line."""
    opens = chars[start - 1] == ord("\n") or chars[start - 1] == chars[start - 2] == ord(" ")
    return bool(opens and chars[stop] in (ord("."), ord(")")) and not ord("0") <= chars[stop + 1] <= ord("9"))


@compiled
def is_thai(code: int) -> bool:
    """Thai has no question mark and no full stop."""
    return 0xE00 <= code < 0xE80


@compiled
def _ends_sentence(chars: Array, start: int, stop: int) -> bool:
    if start < stop and is_thai(chars[start - 1]) and chars[stop] > ord("9"):
        return True
    for at in range(start, stop):
        code = chars[at]
        if code == 10 or code == ord("?") or code == ord("!") or code == 0x964:
            return True
        if code == ord(".") and (at + 1 < stop or chars[stop] > 0x2000):
            return True
    return False


@compiled
def _split_word(table: Lookup, chars: Array, start: int, stop: int) -> tuple[int, int]:
    """For an unknown word, the rows of its two halves (isPrime, Apfelbaum), or that of its stem."""
    stem, head, tail, value = -1, -1, -1, HASH_SEED
    for cut in range(start + 1, stop if 5 <= stop - start <= 24 else start):
        value = extend_hash(value, chars[cut - 1])
        row = find(table, value) if cut - start >= 3 else -1
        if row >= 0 and cut - start >= max(4, 0.7 * (stop - start)):
            stem = row
        if row >= 0 and stop - cut >= 4 and stop - start >= 8:
            ending = HASH_SEED
            for at in range(cut, stop):
                ending = extend_hash(ending, chars[at])
            if find(table, ending) >= 0:
                head, tail = row, find(table, ending)
    return (stem, -1) if stem >= 0 else (head, tail)
