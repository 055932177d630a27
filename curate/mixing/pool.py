"""Every row, with its domain and size, in one file from which it can be read in any order."""

from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from closedbook.arrays import Array
from closedbook.document import Document, Row
from closedbook.errors import ClosedbookError
from closedbook.folder import WORK
from closedbook.jsonio import loads
from closedbook.models import loading
from closedbook.step import Keep, Outcome, Step
from closedbook.text import tokenize
from curate.columns import field_value

_MOST_DOMAINS = 1000


@cache
def load_tokenizer(name: str) -> Any:
    from transformers import AutoTokenizer

    with loading(name):
        tokenizer = AutoTokenizer.from_pretrained(name).backend_tokenizer
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def encode(tokenizer: Any, texts: Sequence[str]) -> list[list[int]]:
    whole = [text.encode(errors="replace").decode() for text in texts]
    return [each.ids for each in tokenizer.encode_batch_fast(whole, add_special_tokens=False)]


@dataclass
class PoolStep(Step):
    by: str
    tokenizer: str | None
    domains: dict[str, str]
    """By file, for the rows that name none."""
    name = "count"
    notes_file = f"{WORK}/pool.jsonl"

    def __post_init__(self) -> None:
        self.forks = not self.tokenizer  # which has threads of its own

    def settings(self) -> Mapping[str, Any]:
        return {"by": self.by, "tokenizer": self.tokenizer, "domains": self.domains}

    def __call__(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        texts = [document.text for document in documents]
        if self.tokenizer:
            sizes = [len(ids) for ids in encode(load_tokenizer(self.tokenizer), texts)]
        else:
            sizes = np.diff(tokenize(texts, symbols=True).bounds).tolist()
        return [Keep(notes=[self._entry(*pair)]) for pair in zip(documents, sizes, strict=True)]

    def _entry(self, document: Document, tokens: int) -> Row:
        row, domain = document.row, field_value(document.row, self.by)
        if domain is None or domain == "":
            domain = self.domains[document.file]
            row = row | {self.by: domain}
        return {"domain": str(domain).strip(), "tokens": tokens, "row": row}


class Pool:
    def __init__(self, path: Path) -> None:
        self.path = path
        offsets, tokens = array("q", [0]), array("q")
        members: dict[str, array[int]] = {}
        with path.open("rb") as file:
            for index, line in enumerate(file):
                entry = loads(line)
                offsets.append(offsets[-1] + len(line))
                tokens.append(entry["tokens"])
                if entry["tokens"]:
                    members.setdefault(entry["domain"], array("q")).append(index)
                if len(members) > _MOST_DOMAINS:
                    raise ClosedbookError(
                        f"There are over {_MOST_DOMAINS} domains. Name another column with --by."
                    )
        self.offsets, self.tokens = np.array(offsets), np.array(tokens)
        self.members = {domain: np.array(members[domain]) for domain in sorted(members)}
        self.sizes = {domain: int(self.tokens[rows].sum()) for domain, rows in self.members.items()}

    def rows(self, indices: Array) -> Iterator[Row]:
        with self.path.open("rb", buffering=0) as file:
            for index in indices:
                file.seek(self.offsets[index])
                yield loads(file.read(self.offsets[index + 1] - self.offsets[index]))["row"]
