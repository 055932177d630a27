"""The checker: documents in, findings out. `audit`, `release` and the service all call it."""

import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from itertools import accumulate
from pathlib import Path
from typing import Any

import numpy as np

from closedbook.arrays import Array, cached_arrays, source_stamp
from closedbook.document import Document
from closedbook.embedder import DEFAULT_EMBEDDING_MODEL
from closedbook.errors import ClosedbookError
from closedbook.jsonio import fingerprint
from closedbook.paths import shipped
from closedbook.text import VERSION, Tokens, tokenize
from decontam.detect.align import Page
from decontam.detect.copies import Hit, confirm, rewording
from decontam.detect.index import Index, build_index
from decontam.detect.scan import scan
from decontam.detect.semantic import WEIGHTS, Semantic
from decontam.findings import LEVELS, Finding
from decontam.items import EvalSet, Item
from decontam.judge import DOUBT, is_leak
from decontam.settings import CheckSettings

_SLICE = 2**21
"""Characters checked at a time, which bounds the working arrays."""
_EXCERPT = 800


class Checker:
    """Holds the indexes of some eval sets. Safe to call from several threads."""

    def __init__(self, eval_sets: Sequence[EvalSet], settings: CheckSettings | None = None) -> None:
        self.eval_sets, self.settings = eval_sets, settings or CheckSettings()
        here = Path(__file__).parent
        rules = [path.read_text("utf-8") for path in (WEIGHTS, shipped("prompts") / "rubrics/leak.jinja")]
        self._method = fingerprint([source_stamp(here), source_stamp(here / "detect"), rules])[:16]
        key = fingerprint(
            [source_stamp(here / "detect"), VERSION, [eval_set.sha256 for eval_set in eval_sets]]
        )[:24]
        self._index = index = Index(**cached_arrays(f"index/{key}", lambda: build_index(eval_sets)))
        self._starts = [0, *accumulate(len(eval_set.items) for eval_set in eval_sets)]
        self.unchecked: dict[str, list[str]] = {}
        """The ids of the items that are too slight to check, by set."""
        for eval_set, checked in zip(eval_sets, np.split(index.checked, self._starts[1:-1]), strict=True):
            self.unchecked[eval_set.name] = [eval_set.items[n].id for n in np.flatnonzero(~checked).tolist()]
            if not checked.any():
                raise ClosedbookError(
                    f"Every item of {eval_set.name} is too slight to check. "
                    "See with `closedbook evals` whether its columns were understood."
                )
        self.semantic = Semantic(eval_sets, index, key, self.settings) if self.settings.semantic else None

    def warm(self) -> None:
        """Load now whatever would be loaded on first use."""
        item = self.eval_sets[0].items[0]
        self.check([Document.of("\n".join([item.question, *item.choices, item.answer]))])

    def describe(self) -> dict[str, Any]:
        """Everything that the findings depend on, apart from the documents."""
        settings = asdict(self.settings)
        del settings["judge_base_url"]  # it may hold a key
        if self.semantic:
            settings["embedding_model"] = self.settings.embedding_model or DEFAULT_EMBEDDING_MODEL
        sets = [
            {"name": s.name, "sha256": s.sha256, "origin": dict(s.origin), "items": len(s.items)}
            for s in self.eval_sets
        ]
        return {"method": self._method, **settings, "eval_sets": sets}

    def check(self, documents: Sequence[Document]) -> list[list[Finding]]:
        """For each document its findings, one for each item, in reading order."""
        findings: list[list[Finding]] = []
        start = size = 0
        for stop, document in enumerate(documents, 1):
            size += len(document.text)
            if size >= _SLICE or stop == len(documents):
                findings += self._check(documents[start:stop])
                start, size = stop, 0
        return findings

    def _check(self, documents: Sequence[Document]) -> list[list[Finding]]:
        texts = [document.text for document in documents]
        tokens = tokenize(texts)
        candidates, codes = scan(self._index, tokens)
        pages = _Pages(tokens, codes)
        hits: dict[int, list[Hit]] = defaultdict(list)
        for number, probe, start in candidates.tolist():
            if hit := confirm(self._index, pages[number], probe, start - pages[number].base):
                hits[number].append(hit)
        for number, hit in list(self._rewordings(texts, pages, hits)):
            hits[number].append(hit)
        findings: list[list[Finding]] = [[] for _ in documents]
        for number, found in hits.items():
            findings[number] = self._findings(documents[number], pages[number], found)
        return findings

    def _rewordings(
        self, texts: list[str], pages: "_Pages", copies: dict[int, list[Hit]]
    ) -> Iterator[tuple[int, Hit]]:
        if not self.semantic:
            return
        pairs = self.semantic.pairs(texts, pages.tokens)
        least, sure = DOUBT if self.settings.judge else (0.0, 0.0)
        # A stretch of text is a rewording of one item of a set, so each token keeps its best claim.
        claims: dict[tuple[int, int], dict[int, tuple[float, int]]] = defaultdict(dict)
        for number, found in copies.items():
            for hit in found:
                claims[number, self._set_of(hit.item)] |= dict.fromkeys(
                    range(hit.start, hit.stop), (math.inf, hit.item)
                )
        doubtful: list[tuple[int, Hit]] = []
        for n in sorted(np.flatnonzero(pairs.margin > least).tolist(), key=lambda n: -pairs.margin[n]):
            number, item, margin = int(pairs.document[n]), int(pairs.item[n]), float(pairs.margin[n])
            start, stop = int(pairs.start[n]) - pages[number].base, int(pairs.stop[n]) - pages[number].base
            claimed = claims[number, self._set_of(item)]
            best, owner = claimed.get((start + stop) // 2, (margin, -1))
            if owner == item or best > margin + 2:
                continue
            claimed |= {token: (margin, item) for token in range(start, stop) if token not in claimed}
            hit = rewording(self._index, pages[number], item, start, stop, 1 / (1 + math.exp(-margin)))
            if margin > sure:
                yield number, hit
            else:
                doubtful.append((number, hit._replace(method="judge")))
        asked = [
            (self._item(h.item), texts[number][slice(*pages[number].span(*h.extent))])
            for number, h in doubtful
        ]
        yield from (pair for pair, leak in zip(doubtful, is_leak(asked, self.settings), strict=True) if leak)

    def _findings(self, document: Document, page: Page, hits: list[Hit]) -> list[Finding]:
        by_item: dict[int, list[Hit]] = defaultdict(list)
        for hit in sorted(hits, key=lambda hit: (hit.start, hit.item)):
            by_item[hit.item].append(hit)
        findings = []
        for item, places in by_item.items():
            best = min(places, key=lambda hit: (LEVELS.index(hit.level), hit.method != "ngram", -hit.score))
            start, end = page.span(best.start, best.stop)
            extents = dict.fromkeys(page.span(*hit.extent) for hit in places)
            findings.append(
                Finding(
                    document.id,
                    self.eval_sets[self._set_of(item)].name,
                    self._item(item).id,
                    best.level,
                    *document.locate([(start, end)])[0],
                    score=round(best.score, 3),
                    method=best.method,
                    file=document.file,
                    line=document.number,
                    excerpt=document.text[start : min(end, start + _EXCERPT)],
                    spans=[(s.field, s.start, s.end) for s in document.locate(extents)],
                )
            )
        return findings

    def _set_of(self, item: int) -> int:
        return bisect_right(self._starts, item) - 1

    def _item(self, item: int) -> Item:
        number = self._set_of(item)
        return self.eval_sets[number].items[item - self._starts[number]]


class _Pages(dict[int, Page]):
    """Few documents have a candidate, so a page is made when it is first wanted."""

    def __init__(self, tokens: Tokens, codes: Array) -> None:
        self.tokens, self.codes = tokens, codes

    def __missing__(self, number: int) -> Page:
        return self.setdefault(number, Page(self.tokens, self.codes, number))
