"""Give each passage of the user's source documents to the section that it names or most resembles."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from closedbook.document import column
from closedbook.errors import ClosedbookError
from closedbook.progress import say
from closedbook.reading import Reader
from closedbook.sources import open_sources
from closedbook.strict import suggestion
from closedbook.text import tokenize
from synth.outline import Section
from synth.pieces import split

PASSAGE_TOKENS = 250  # about the 1,000 characters that Cosmopedia used
MOST_FOR_A_SECTION = 1000
_LEAST_LIKENESS = 0.15


def _terms(text: str) -> set[object]:
    """Words and pairs of words: in Chinese, one character says little."""
    words = tokenize([text]).hashes.tolist()
    return {*words, *pairwise(words)}


class _Matcher:
    """Likeness is the share of a section's terms that a passage holds. Rare terms count for more."""

    def __init__(self, sections: Sequence[Section]) -> None:
        terms = [set().union(*map(_terms, [section.title, *section.concepts])) for section in sections]
        uses = Counter(term for own in terms for term in own)
        self.shares: dict[object, list[tuple[int, float]]] = defaultdict(list)
        for number, own in enumerate(terms):
            rarity = {term: math.log(1 + len(sections) / uses[term]) for term in own}
            for term in own:
                self.shares[term].append((number, rarity[term] / math.fsum(rarity.values())))

    def nearest(self, passage: str) -> list[int]:
        parts = defaultdict(list)
        for term in _terms(passage) & self.shares.keys():
            for number, share in self.shares[term]:
                parts[number].append(share)
        likeness, best = max(
            ((math.fsum(shares), number) for number, shares in parts.items()), default=(0, 0)
        )
        return [best] if likeness >= _LEAST_LIKENESS else []


def assign(data: Path, places: Sequence[tuple[str, Section]]) -> list[list[str]]:
    """The passages for each (chapter title, section)."""
    named = defaultdict(list)
    for number, (chapter, section) in enumerate(places):
        for title in {chapter, section.title}:
            named[title].append(number)
    matcher, unused = _Matcher([section for _, section in places]), 0
    found: list[list[str]] = [[] for _ in places]
    for document in Reader(open_sources(data)).rows():
        if isinstance(document, dict):
            raise ClosedbookError(
                f"Cannot read {document['file']}, line {document['line']}: {document['cause']}."
            )
        title = str(column(document.row, "section") or "").strip()
        if title and title not in named:
            raise ClosedbookError(
                f"{document.file}, row {document.number}: `{title}` is no title. {suggestion(title, named)}"
            )
        for passage in filter(None, map(str.strip, split(document.text, PASSAGE_TOKENS))):
            numbers = named[title] if title else matcher.nearest(passage)
            unused += not numbers
            for number in numbers:
                if len(found[number]) < MOST_FOR_A_SECTION:
                    found[number].append(passage)
    if not any(found):
        raise ClosedbookError(
            f"Nothing in {data} resembles a section. Name each row's in a `section` column."
        )
    if unused:
        say(f"{unused:,} passages of {data} resemble no section, and are not used.")
    return found
