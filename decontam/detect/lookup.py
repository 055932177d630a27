"""Hashes of n-grams, and a read-only hash table made of two plain arrays."""

from typing import Any, NamedTuple

import numpy as np

from closedbook.arrays import Array, compiled, signed
from closedbook.text import HASH_SEED, extend_hash


class Lookup(NamedTuple):
    keys: Array
    """Sorted uint64 hashes. Equal keys lie side by side, so one key can have many entries."""
    buckets: Array
    """For each value of a key's leading bits, where such keys start."""


def make_buckets(keys: Array) -> Array:
    size = 2 * len(keys) + 1
    places = bucket_of(keys, size)
    return np.cumsum(np.bincount(places.astype(np.int64) + 1, minlength=size + 1), dtype=np.uint32)


@compiled
def bucket_of(key: Any, size: int) -> Any:
    return ((key >> np.uint64(32)) * np.uint64(size)) >> np.uint64(32)


@compiled
def find(table: Lookup, key: np.uint64) -> int:
    """The first place of a key, or -1."""
    bucket = bucket_of(key, len(table.buckets) - 1)
    for place in range(table.buckets[bucket], table.buckets[bucket + np.uint64(1)]):
        if table.keys[place] == key:
            return signed(place)
    return -1


@compiled
def find_all(table: Lookup, keys: Array) -> Array:
    places = np.empty(len(keys), np.int64)
    for index in range(len(keys)):
        places[index] = find(table, keys[index])
    return places


@compiled
def phrase_hash(hashes: Array, start: int, stop: int) -> np.uint64:
    value = hashes[np.uint64(start)] if start < stop else HASH_SEED
    for at in range(start + 1, stop):
        value = extend_hash(value, hashes[np.uint64(at)])
    return np.uint64(value)


@compiled
def gram_hashes(hashes: Array, bounds: Array, n: int) -> Array:
    """The hash of the n-gram that starts at each token, or 0 where its text ends too soon."""
    grams = np.zeros(len(hashes), np.uint64)
    for text in range(len(bounds) - 1):
        for at in range(bounds[text], bounds[text + 1] - n + 1):
            grams[at] = phrase_hash(hashes, at, at + n)
    return grams


@compiled
def phrase_keys(hashes: Array, bounds: Array) -> Array:
    """One hash for all the tokens of each text. That of a single token is the token's own."""
    values = np.empty(len(bounds) - 1, np.uint64)
    for text in range(len(values)):
        values[text] = phrase_hash(hashes, bounds[text], bounds[text + 1])
    return values


def count_owners(keys: Array, owners: Array) -> Array:
    """For each entry, how many different owners have its key."""
    return _count_owners(keys, owners, np.argsort(keys))


@compiled
def _count_owners(keys: Array, owners: Array, order: Array) -> Array:
    spread, start = np.empty(len(keys), np.int32), 0
    met = np.full(owners.max() + 1 if len(owners) else 0, -1)
    while start < len(order):
        stop, count = start, 0
        while stop < len(order) and keys[order[stop]] == keys[order[start]]:
            count += met[owners[order[stop]]] != start
            met[owners[order[stop]]], stop = start, stop + 1
        for place in range(start, stop):
            spread[order[place]] = count
        start = stop
    return spread
