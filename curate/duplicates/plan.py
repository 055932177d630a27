"""The first pass: which documents go, and which survivor each one names.

Tokens and ids wait on disk. Memory holds about 300 bytes a document.
"""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from xxhash import xxh3_128_digest

from closedbook.arrays import Array
from closedbook.document import Document
from closedbook.engines import Engine
from closedbook.progress import progress
from closedbook.reading import Reader
from closedbook.runner import scan
from curate.duplicates import minhash, semantic
from curate.settings import DedupSettings

KINDS = ("exact_duplicate", "near_duplicate", "semantic_duplicate")
_BLOCK = 256


class Plan(NamedTuple):
    """An entry for each duplicate, in reading order."""

    positions: Array
    kinds: Array
    similarities: Array
    survivors: Array
    """Positions too."""
    name_starts: Array
    name_ends: Array
    names: Array
    """The survivors' ids, as bytes."""


class _Spill:
    """Arrays that grow in files."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.layouts: dict[str, Array] = {}
        self.sizes: dict[str, int] = defaultdict(int)

    def append(self, arrays: dict[str, Array]) -> None:
        for name, array in arrays.items():
            self.layouts[name] = array[:0].copy()
            self.sizes[name] += len(array)
            with (self.folder / name).open("ab") as file:
                file.write(array.tobytes())

    def __getitem__(self, name: str) -> Array:
        """Mapped, so that the pages that were read leave memory with the array."""
        layout = self.layouts[name]
        if not self.sizes[name]:
            return layout
        return np.asarray(
            np.memmap(self.folder / name, layout.dtype, "c", shape=(self.sizes[name], *layout.shape[1:]))
        )

    def bounds(self, name: str) -> Array:
        return np.concatenate([[0], np.cumsum(self[name])])


def make_plan(reader: Reader, settings: DedupSettings, scratch: Path, engine: Engine) -> Plan:
    spill = _Spill(scratch)
    describe, size = partial(_describe, settings), 2**17 if settings.semantic else 2**20
    for arrays in scan(
        reader, describe, "signatures", engine=engine, batch_bytes=size, forks=not settings.semantic
    ):
        spill.append(arrays)
    if not spill.sizes["positions"]:
        return Plan(*[np.zeros(0, np.int64)] * len(Plan._fields))
    _, firsts, group = np.unique(spill["digests"], return_index=True, return_inverse=True)
    original = firsts[group]
    copies = np.flatnonzero(original != np.arange(len(original)))
    survivor, similarity = np.full(len(original), -1, np.int32), np.zeros(len(original), np.float32)
    survivor[copies] = original[copies]
    _match_near(spill, settings.threshold, survivor, similarity)
    kinds = (similarity > 0).astype(np.uint8)
    if settings.semantic:
        semantic.match_meanings(
            spill["vectors"], spill["numbers"], settings.semantic_threshold, survivor, similarity
        )
        kinds[(kinds == 0) & (similarity > 0)] = 2
    similarity[copies] = 1
    orphans = copies[survivor[original[copies]] >= 0]  # they follow their original
    for array in (survivor, similarity, kinds):
        array[orphans] = array[original[orphans]]
    gone, positions = np.flatnonzero(survivor >= 0), spill["positions"]
    return Plan(
        positions[gone],
        kinds[gone],
        similarity[gone],
        positions[survivor[gone]],
        *_names(spill, survivor[gone]),
    )


def _describe(settings: DedupSettings, documents: list[Document]) -> dict[str, Array]:
    if not documents:
        return {}
    texts = [document.text for document in documents]
    names = [document.id.encode(errors="replace") for document in documents]
    values, bounds = minhash.token_values(texts)
    arrays = {
        "positions": np.array([document.position for document in documents], np.int64),
        "digests": np.array([xxh3_128_digest(text.encode(errors="surrogatepass")) for text in texts], "S16"),
        "names": np.frombuffer(b"".join(names), np.uint8),
        "name_sizes": np.array([len(name) for name in names], np.int32),
        "tokens": values,
        "token_counts": np.diff(bounds).astype(np.int32),
        "signatures": minhash.signatures(values, bounds),
    }
    if settings.semantic:
        arrays |= {
            "vectors": semantic.embed(texts, settings.embedding_model),
            "numbers": semantic.number_keys(texts),
        }
    return arrays


def _match_near(spill: _Spill, threshold: float, survivor: Array, similarity: Array) -> None:
    marks, bounds = spill["signatures"], spill.bounds("token_counts")
    earlier = minhash.link_buckets(marks, minhash.band_rows(threshold))
    suspects = np.flatnonzero((earlier.max(axis=1) >= 0) & (survivor < 0))
    met = np.full(len(marks), -1, np.int32)
    with progress("candidates", len(suspects)) as bar:
        for start in range(0, len(suspects), _BLOCK):
            block = suspects[start : start + _BLOCK]
            minhash.match(
                block, marks, earlier, spill["tokens"], bounds, threshold, survivor, similarity, met
            )
            bar.update(len(block))


def _names(spill: _Spill, survivors: Array) -> tuple[Array, Array, Array]:
    sizes, wanted = spill["name_sizes"], np.zeros(spill.sizes["name_sizes"], bool)
    wanted[survivors] = True
    ends = np.cumsum(sizes * wanted)[survivors]
    return ends - sizes[survivors], ends, spill["names"][np.repeat(wanted, sizes)]
