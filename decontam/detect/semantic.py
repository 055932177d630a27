"""The detector for reworded, ported and translated items."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from closedbook.arrays import cached_arrays
from closedbook.embedder import DEFAULT_EMBEDDING_MODEL, Embedder
from closedbook.jsonio import fingerprint, loads
from closedbook.text import VERSION, Tokens
from decontam.detect.concepts import ConceptIndex, build_concept_index
from decontam.detect.distil import LEXICON_VERSION, distil
from decontam.detect.evidence import FEATURES, KINDS, NO_LEAK, Pairs, weigh_windows
from decontam.detect.form import asking_words
from decontam.detect.index import Index
from decontam.detect.lexicon import Lexicon
from decontam.detect.terms import read_terms
from decontam.detect.thorough import Thorough
from decontam.detect.windows import scan_concepts
from decontam.detect.zones import mark_zones
from decontam.items import EvalSet
from decontam.settings import CheckSettings

WEIGHTS = Path(__file__).with_name("weights.json")
"""One linear model for each kind of pair, written by bench/fit.py."""

_SHIFT = {"low": -1.5, "normal": 0.0, "high": 1.5}


class Semantic:
    def __init__(self, eval_sets: Sequence[EvalSet], index: Index, key: str, settings: CheckSettings) -> None:
        embedder = Embedder(settings.embedding_model or DEFAULT_EMBEDDING_MODEL)
        model = fingerprint([LEXICON_VERSION, VERSION, embedder.version()])[:24]
        self.lexicon = lexicon = Lexicon(**cached_arrays(f"lexicon/{model}", lambda: distil(embedder)))
        arrays = cached_arrays(
            f"concepts/{key}-{model}", lambda: build_concept_index(eval_sets, index, lexicon)
        )
        self.concepts = ConceptIndex(**arrays)
        self.thorough = Thorough(eval_sets, embedder) if settings.thorough else None
        fitted = loads(WEIGHTS.read_bytes())
        self.weights = np.array([[fitted[kind].get(name, 0) for name in FEATURES] for kind in KINDS])
        self.bias = np.array([fitted[kind]["bias"] for kind in KINDS]) + _SHIFT[settings.sensitivity]
        self.ease = 1.15 if settings.sensitivity == "high" else 1.0

    def pairs(self, texts: Sequence[str], tokens: Tokens) -> Pairs:
        terms, bounds = read_terms(self.lexicon, tokens)
        zones = mark_zones(tokens, terms, bounds, asking_words())
        windows = scan_concepts(self.concepts, terms, bounds, zones, self.ease)
        if self.thorough:
            windows = np.r_[windows, self.thorough.windows(texts, tokens, terms, bounds, self.concepts)]
        features, places = weigh_windows(
            self.concepts, self.lexicon.vectors, tokens, terms, bounds, windows, asking_words()
        )
        kept = places[:, 0] != NO_LEAK
        (document, item, _, _), (kind, start, stop), features = (
            windows[kept].T,
            places[kept].T,
            features[kept],
        )
        margin = (features * self.weights[kind]).sum(axis=1) + self.bias[kind]
        pairs = Pairs(document, item, start, stop, kind, features, margin)
        if self.thorough:
            return pairs._replace(margin=self.thorough.raised_margins(texts, tokens, pairs))
        return pairs
