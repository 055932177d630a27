"""Thorough mode: the transformer reads every window, and every pair that is still in doubt."""

import itertools
from collections.abc import Sequence
from functools import partial

import numpy as np

from closedbook.arrays import Array, cached_arrays
from closedbook.embedder import Embedder
from closedbook.jsonio import fingerprint
from closedbook.progress import progress
from closedbook.text import Tokens
from decontam.detect.anatomy import QUESTION, take_apart
from decontam.detect.concepts import ConceptIndex
from decontam.detect.evidence import FORMULA, TRANSLATION_KIND, Pairs
from decontam.detect.lexicon import OPENS_SENTENCE
from decontam.items import EvalSet

_WINDOW_TERMS = 24
_NEIGHBOURS = 3
_NEAR = 0.55
_DOUBT = -6.0
_NEUTRAL, _SLOPE = 0.72, 14.0
"""A cosine above the first raises a pair's log odds, by the second for each unit."""
_TRANSLATION_SLOPE = 32.0
"""Across languages a high cosine is seldom chance, unless formulas make it."""


class Thorough:
    def __init__(self, eval_sets: Sequence[EvalSet], embedder: Embedder) -> None:
        self.embedder = embedder
        # Vectors from two revisions of a Hub model cannot be compared, and its name tells none apart.
        model = [embedder.version(), np.rint(100 * embedder(["A closed book."])[0, :16])]
        names = [f"item-vectors/{fingerprint([s.sha256, model])[:24]}" for s in eval_sets]
        self.sets = [
            cached_arrays(n, partial(self._embed, s))["vectors"]
            for n, s in zip(names, eval_sets, strict=True)
        ]
        self.starts = np.cumsum([0] + [len(vectors) for vectors in self.sets])

    def _embed(self, eval_set: EvalSet) -> dict[str, Array]:
        questions, batches = [parts[QUESTION] for parts in take_apart(eval_set.items)], []
        with progress(f"Embedding {eval_set.name} (once)", len(questions), "items") as bar:
            for start in range(0, len(questions), 512):
                batches.append(self.embedder(questions[start : start + 512]))
                bar.update(len(batches[-1]))
        return {"vectors": np.concatenate(batches)}

    def windows(
        self, texts: Sequence[str], tokens: Tokens, terms: Array, bounds: Array, index: ConceptIndex
    ) -> Array:
        """Windows, as the concept scan gives them, for the items nearest to each run of sentences."""
        import faiss

        runs, passages = [], []
        for document, (low, high) in enumerate(itertools.pairwise(bounds)):
            edges = np.r_[low + np.flatnonzero(terms["flags"][low:high] & OPENS_SENTENCE), high]
            ends = np.minimum(np.searchsorted(edges, edges[:-1] + _WINDOW_TERMS), len(edges) - 1)
            for start, stop in zip(edges[:-1], edges[ends], strict=True):
                last = terms["token"][stop] if stop < high else tokens.bounds[document + 1]
                runs.append((document, start, stop))
                passages.append(texts[document][slice(*tokens.span(terms["token"][start], last))])
        found = set()
        vectors = self.embedder(passages) if passages else None
        for offset, items in zip(self.starts, self.sets if passages else [], strict=False):
            cosines, nearest = faiss.knn(
                vectors, items, min(_NEIGHBOURS, len(items)), faiss.METRIC_INNER_PRODUCT
            )
            for run, place in np.argwhere(cosines >= _NEAR):
                (document, start, stop), item = runs[run], offset + nearest[run, place]
                if index.bounds[item, 1] > index.bounds[item, 0]:
                    spare = index.reach[item] // 2
                    found.add(
                        (
                            document,
                            item,
                            max(start - spare, bounds[document]),
                            min(stop + spare, bounds[document + 1]),
                        )
                    )
        return np.array(sorted(found), np.int64).reshape(-1, 4)

    def raised_margins(self, texts: Sequence[str], tokens: Tokens, pairs: Pairs) -> Array:
        """The transformer can add a finding, and never takes one away."""
        margin = pairs.margin.copy()
        doubtful = np.flatnonzero((margin > _DOUBT) & (margin <= 0))
        passages = [
            texts[pairs.document[n]][slice(*tokens.span(pairs.start[n], pairs.stop[n]))] for n in doubtful
        ]
        distinct = list(dict.fromkeys(passages))
        vectors = dict(zip(distinct, self.embedder(distinct), strict=True)) if distinct else {}
        for n, passage in zip(doubtful, passages, strict=True):
            number = np.searchsorted(self.starts, pairs.item[n], "right") - 1
            cosine = vectors[passage] @ self.sets[number][pairs.item[n] - self.starts[number]]
            translates = pairs.kind[n] == TRANSLATION_KIND and pairs.features[n, FORMULA] < 0.25
            margin[n] += (_TRANSLATION_SLOPE if translates else _SLOPE) * max(cosine - _NEUTRAL, 0)
        return margin
