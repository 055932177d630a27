"""What selection and its report need to know of each text, without the text."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from closedbook.arrays import Array
from closedbook.document import Document
from closedbook.errors import ClosedbookError
from closedbook.jsonio import key_of
from closedbook.reading import Reader
from closedbook.runner import scan
from synth.coverage import Topic, label
from synth.diversity import SAMPLE, START, sample
from synth.scorers import Passage
from synth.tidy import breaks_off, loops

GROUPINGS = ("chapter", "audience", "format")


class Survey:
    """One pass over the data. Each array has an entry for each readable row, in reading order."""

    def __init__(self, reader: Reader, prompt_fields: Sequence[str | None]) -> None:
        self._labels: dict[str, defaultdict[str, int]] = {g: defaultdict(count().__next__) for g in GROUPINGS}
        self._topics: defaultdict[Topic, int] = defaultdict(count().__next__)
        self._fields, self._prompted = prompt_fields, [False] * len(prompt_fields)
        self._batches = [np.empty((0, 5 + len(GROUPINGS) + len(prompt_fields)), np.uint64)]
        self.sample = sample(enumerate(self._starts(reader)), SAMPLE)
        """The index and the start of some texts."""
        columns = list(np.concatenate(self._batches).T)
        self._batches.clear()
        self.positions, self.lengths, self.prompts, self.topic_numbers, self.flawed = columns[:5]
        """A row without a prompt has 0 in `prompts`."""
        self.groups: dict[str, Array] = dict(zip(GROUPINGS, columns[5:], strict=False))
        self.keys = columns[5 + len(GROUPINGS) :]
        """For each scorer, what its scores are stored under."""
        self.names = {grouping: list(labels) for grouping, labels in self._labels.items()}
        self.topics = list(self._topics)
        for field, found in zip(prompt_fields, self._prompted, strict=True):
            if field and len(self.positions) and not found:
                raise ClosedbookError(f"No row has text in {field}. Name the column that holds the prompt.")

    def _starts(self, reader: Reader) -> Iterator[str]:
        for documents in scan(reader, list, "read"):
            if documents:
                self._batches.append(np.array([self._facts(document) for document in documents], np.uint64))
            yield from (document.text[:START] for document in documents)

    def _facts(self, document: Document) -> list[int]:
        passages = [Passage.of(document, field) for field in self._fields]
        self._prompted = [was or bool(one.prompt) for was, one in zip(self._prompted, passages, strict=True)]
        prompt = label(document.row, "prompt_id") or passages[0].prompt
        return [
            document.position,
            len(passages[0].text),
            key_of(prompt) if prompt else 0,
            self._topics[Topic.of(document.row)],
            loops(passages[0].text) or breaks_off(passages[0].text),
            *(self._labels[grouping][label(document.row, grouping)] for grouping in GROUPINGS),
            *(key_of(*passage) for passage in passages),
        ]
