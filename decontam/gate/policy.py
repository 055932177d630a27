"""Which findings keep a document out of a release."""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

from closedbook.document import Document, column
from closedbook.errors import ClosedbookError
from closedbook.jsonio import dumps
from closedbook.reading import read_rows
from closedbook.sources import Data
from closedbook.step import KEEP, Change, Keep, Outcome, Reject
from decontam.auditing import Audit
from decontam.checker import Checker
from decontam.findings import LEVELS, Finding, Level
from decontam.gate.cutting import cut_out

WAIVED = "waived "
"""Starts the tag of each allowed finding that is in the release; its record follows."""

_CUTS = 3
_NARROWING = ("doc_id", "level", "file", "line", "text_sha256")
Allowed = dict[tuple[str, str], list[dict[str, str]]]


def blocking_levels(block: Level) -> list[Level]:
    if block not in LEVELS:
        raise ClosedbookError(f"There is no level {block!r}. Use one of {', '.join(LEVELS)}.")
    return list(LEVELS[: LEVELS.index(block) + 1])


def read_allowed(findings: Data | None) -> Allowed:
    """Reviewed findings by item. Every field that an entry gives must match, as ids may repeat."""
    allowed: Allowed = {}
    for row in read_rows(findings) if findings else ():
        given = {
            k: str(v) for k in ("eval_set", "item_id", *_NARROWING) if (v := column(row, k)) not in (None, "")
        }
        if not {"eval_set", "item_id"} <= given.keys() or not {"doc_id", "text_sha256"} & given.keys():
            raise ClosedbookError(
                "An allowed finding needs doc_id, eval_set and item_id. Copy its line from findings.jsonl."
            )
        allowed.setdefault((given.pop("eval_set"), given.pop("item_id")), []).append(given)
    return allowed


def _text_hash(document: Document) -> str:
    return hashlib.sha256(document.text.encode(errors="surrogatepass")).hexdigest()


class Gate(Audit):
    name = "release"

    def __init__(
        self,
        checker: Checker,
        levels: Sequence[Level],
        allowed: Allowed,
        cut: bool = False,
        fields: Sequence[str] = (),
    ) -> None:
        super().__init__(checker)
        self.levels, self.allowed, self.cut, self.fields = levels, allowed, cut, fields

    def settings(self) -> Mapping[str, Any]:
        return {"check": self.checker.describe(), "policy": [self.levels, [*self.allowed.items()], self.cut]}

    def __call__(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        first = self.checker.check(documents)
        now = dict(enumerate(zip(documents, first, strict=True)))
        for _ in range(_CUTS if self.cut else 0):
            cuts = {
                at: cut_out(d, leaks, self.fields)
                for at, (d, f) in now.items()
                if (leaks := self._blocking(d, f))
            }
            rests = {at: rest for at, rest in cuts.items() if rest}
            if not rests:
                break
            checked = zip(rests.values(), self.checker.check(list(rests.values())), strict=True)
            now.update(zip(rests, checked, strict=True))
        return [self._outcome(documents[at], first[at], *last) for at, last in now.items()]

    def _outcome(
        self, original: Document, found: list[Finding], rest: Document, left: list[Finding]
    ) -> Outcome:
        if not found:
            return KEEP
        notes, tags = [vars(finding) for finding in found], []
        if leaks := self._blocking(rest, left):
            items = [f"{finding.eval_set}/{finding.item_id}" for finding in leaks]
            return Reject("contaminated", {"items": items}, notes=notes)
        for finding in left:
            record = {key: getattr(finding, key) for key in ("doc_id", "eval_set", "item_id", "level")}
            allowed = WAIVED + dumps(record | {"text_sha256": _text_hash(rest)}).decode()
            tags.append(allowed if finding.level in self.levels else "below_block")
        return Keep(notes=notes, tags=tags) if rest is original else Change(rest, notes=notes, tags=tags)

    def _blocking(self, document: Document, findings: list[Finding]) -> list[Finding]:
        return [f for f in findings if f.level in self.levels and not self._is_allowed(document, f)]

    def _is_allowed(self, document: Document, finding: Finding) -> bool:
        return any(
            all(
                value == (_text_hash(document) if key == "text_sha256" else str(getattr(finding, key)))
                for key, value in entry.items()
            )
            for entry in self.allowed.get((finding.eval_set, finding.item_id), ())
        )
