"""The one normaliser and tokeniser. It is compiled, and keeps offsets into the original text.

A token is a run of letters, a number, one Chinese character or, on request, one symbol. Case, width,
accents, invisible characters, HTML tags, entities and `\\uXXXX` escapes make no difference to it.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from closedbook.arrays import Array, cached_arrays, compiled, signed, source_stamp
from closedbook.characters import HAN, LONGEST_FOLD, NUMBER, SYMBOL, TABLE_SIZE, WORD, build_tables

VERSION = f"1-{unicodedata.unidata_version}"
"""Part of the name of every cache that holds token hashes."""

HASH_SEED = np.uint64(0xCBF29CE484222325)
_PRIME = np.uint64(0x9E3779B97F4A7C15)
_LONGEST_TAG = 600


class Tokens(NamedTuple):
    """The tokens of several texts, in flat arrays that compiled code can take whole."""

    hashes: Array
    """uint64, equal for tokens that are spelt alike once normalised."""
    kinds: Array
    bounds: Array
    """Text i has the tokens bounds[i]:bounds[i + 1]."""
    chars: Array
    """The normalised code points of all the texts, each text followed by a line break."""
    first: Array
    last: Array
    """Token t is chars[first[t]:last[t]]."""
    origin: Array
    """For each of `chars`, its offset in the original text that it comes from."""

    def span(self, start: int, stop: int) -> tuple[int, int]:
        """The offsets, in their original text, of the tokens start:stop."""
        final = self.last[stop - 1]
        return int(self.origin[self.first[start]]), int(max(self.origin[final], self.origin[final - 1] + 1))

    def spelling(self, start: int, stop: int) -> str:
        """The normalised text of the tokens start:stop, with whatever lies between them."""
        return self.chars[self.first[start] : self.last[stop - 1]].tobytes().decode("utf-32-le")


def tokenize(texts: Sequence[str], symbols: bool = False) -> Tokens:
    """Tokenise a batch. With `symbols`, operators and punctuation are tokens too."""
    table = tables()
    codes = np.frombuffer("".join(texts).encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return _tokenize(
        codes, lengths, table["folds"], table["entities"], table["tags"], table["kinds"], symbols
    )


@compiled
def _tokenize(
    codes: Array, lengths: Array, folds: Array, entities: Array, tags: Array, kind_of: Array, symbols: bool
) -> Tokens:
    """One call for both passes, since each return to Python waits for the GIL."""
    chars, origin, ends = _normalise(codes, lengths, folds, entities, tags)
    hashes, kinds, bounds, first, last = _split(chars, ends, kind_of, symbols)
    return Tokens(hashes, kinds, bounds, chars, first, last, origin)


@cache
def tables() -> dict[str, Array]:
    return cached_arrays(f"characters/{VERSION}-{source_stamp(Path(__file__).parent)}", build_tables)


@compiled
def extend_hash(value: np.uint64, code: np.uint64) -> np.uint64:
    """Add one character to a token's hash, or one token to an n-gram's. Start from HASH_SEED."""
    return (((value << np.uint64(23)) | (value >> np.uint64(41))) ^ np.uint64(code)) * _PRIME


@compiled
def _normalise(
    codes: Array, lengths: Array, folds: Array, entities: Array, tags: Array
) -> tuple[Array, Array, Array]:
    room = len(codes) + len(lengths) + 8
    for code in codes:
        room += (LONGEST_FOLD - 1) * (code > 127)
    chars, origin = np.empty(room, np.uint32), np.empty(room, np.int32)
    ends = np.empty(len(lengths), np.int64)
    plain = folds[:128, 0].copy()
    plain[ord("&")] = plain[ord("<")] = plain[ord("\\")] = 0
    size, base = np.uint64(0), 0
    one = np.uint64(1)  # unsigned indices spare Numba a check for negative ones
    for index in range(len(lengths)):
        text = codes[base : base + lengths[index]]
        at, stop = np.uint64(0), np.uint64(len(text))
        while at < stop:
            code = text[at]
            if code < 128 and plain[code]:
                chars[size], origin[size] = plain[code], at
                size += one
                at += one
                continue
            value, after = signed(code), signed(at) + 1
            if code < 128:
                value, after = _read_markup(text, signed(at), entities, tags)
            if value >= TABLE_SIZE:
                chars[size], origin[size] = ord(" "), at
                size += one
            else:
                for place in range(LONGEST_FOLD):
                    if not folds[value, place]:
                        break
                    chars[size], origin[size] = folds[value, place], at
                    size += one
            at = np.uint64(after)
        chars[size], origin[size] = ord("\n"), stop
        size += one
        ends[index] = size
        base += lengths[index]
    return chars[:size], origin[:size], ends


@compiled
def _read_markup(text: Array, at: int, entities: Array, tags: Array) -> tuple[int, int]:
    """The character that an entity, escape or tag stands for, and where it ends."""
    code, following = int(text[at]), text[at + 1] if at + 1 < len(text) else 0
    if code == ord("\\") and following == ord("u"):
        value, end = _read_number(text[: at + 6], at + 2, 16)
        if end == at + 6:
            return value, end
    elif code == ord("\\") and following == ord("n"):  # an escaped line break, unless it opens `\neq`
        if at + 2 >= len(text) or not ord("a") <= text[at + 2] <= ord("z"):
            return ord("\n"), at + 2
    elif code == ord("&"):
        if following == ord("#"):
            is_hex = at + 2 < len(text) and text[at + 2] | 32 == ord("x")
            value, end = _read_number(text[: at + 10], at + 2 + is_hex, 16 if is_hex else 10)
        else:
            name, end = _read_name(text, at + 1, False)
            value = _entity(entities, name) or _entity(entities, _read_name(text, at + 1, True)[0])
        if value and end < len(text) and text[end] == ord(";"):
            return value, end + 1
    elif code == ord("<"):
        name, end = _read_name(text, at + 1 + (following == ord("/")), True)
        if tags[_place(tags, name)] == name:
            # `x<b and c>d` is mathematics: a tag is bare, closes itself, or opens with an attribute.
            attribute = _read_name(text, end + 1, True)[1]
            has_attribute = end + 1 < attribute < len(text) and text[attribute] in (ord("="), ord("-"))
            words = 0
            for close in range(end, min(end + _LONGEST_TAG, len(text))):
                words += text[close] == ord(" ") and text[close - 1] > 64
                if text[close] == ord("<") or words > 7:  # prose in an attribute is still text
                    break
                if text[close] == ord(">"):
                    is_bare = close == end or (
                        close <= end + 2 and text[close - 1] | 32 in (ord("/"), ord("p"))
                    )
                    if is_bare or (has_attribute and text[end] == ord(" ")):
                        return ord(" "), close + 1
                    break
    return code, at + 1


@compiled
def _place(names: Array, name: int) -> int:
    """Where a name is in a sorted array, if anywhere. Numba's `searchsorted` would import SciPy."""
    low, high = 0, len(names) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if names[middle] < name else (low, middle)
    return low


@compiled
def _entity(entities: Array, name: int) -> int:
    place = _place(entities[0], name)
    return int(entities[1, place]) if entities[0, place] == name else 0


@compiled
def _read_name(text: Array, at: int, lower: bool) -> tuple[int, int]:
    name, end = 0, at
    while end < min(len(text), at + 12) and (97 <= text[end] | 32 <= 122 or 48 <= text[end] <= 57):
        if end - at < 9:
            name |= int(text[end] | 32 if lower else text[end]) << 7 * (end - at)
        end += 1
    return name, end


@compiled
def _read_number(text: Array, at: int, base: int) -> tuple[int, int]:
    value = 0
    while at < len(text):
        code = signed(text[at])
        digit = code - 48 if 48 <= code <= 57 else (code | 32) - 87 if 97 <= code | 32 <= 102 else base
        if digit >= base:
            break
        value, at = value * base + digit, at + 1
    return value, at


@compiled
def _split(
    chars: Array, ends: Array, kind_of: Array, symbols: bool
) -> tuple[Array, Array, Array, Array, Array]:
    hashes, kinds = np.empty(len(chars), np.uint64), np.empty(len(chars), np.uint8)
    first, last = np.empty(len(chars), np.int32), np.empty(len(chars), np.int32)
    bounds = np.zeros(len(ends) + 1, np.int64)
    count, at, one = np.uint64(0), np.uint64(0), np.uint64(1)
    for index in range(len(ends)):
        stop = np.uint64(ends[index])
        while at < stop:
            start, kind = at, kind_of[chars[at]]
            value = extend_hash(HASH_SEED, chars[at])
            at += one
            if kind == WORD:
                while kind_of[chars[at]] == WORD:
                    value = extend_hash(value, chars[at])
                    at += one
            elif kind == NUMBER:
                while kind_of[chars[at]] == NUMBER or _groups_thousands(chars, signed(at), signed(stop)):
                    if kind_of[chars[at]] == NUMBER:
                        value = extend_hash(value, chars[at])
                    at += one
            elif kind != HAN and not (symbols and kind == SYMBOL):
                continue
            hashes[count], kinds[count], first[count], last[count] = value, kind, start, at
            count += one
        bounds[index + 1] = count
    return hashes[:count], kinds[:count], bounds, first[:count], last[:count]


@compiled
def _groups_thousands(chars: Array, at: int, stop: int) -> bool:
    """Whether this is the separator in 12,345, or in 20 000 or 20.000 as other languages write them."""
    if at + 4 >= stop or 48 <= chars[at + 4] <= 57:
        return False
    highest = 57 if chars[at] == ord(",") else 48 if chars[at] == ord(" ") or chars[at] == ord(".") else 0
    return bool(
        48 <= chars[at + 1] <= highest and 48 <= chars[at + 2] <= highest and 48 <= chars[at + 3] <= highest
    )
