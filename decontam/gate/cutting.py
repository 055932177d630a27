"""Take the leaking paragraphs out of a document."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from closedbook.document import BETWEEN_FIELDS, Document, field_name, join, text_parts
from decontam.findings import Finding

_BLANK_LINE = re.compile(r"\r?\n[^\S\n]*\n\s*")
_LINE_END = re.compile(r"\r?\n\s*")
# What follows a question and gives it away, even in words that the benchmark does not have.
_ANSWER = re.compile(
    r"[\W_]*(?:(?:the |my |so,? the )?(?:final |correct |right |worked |best )?"
    r"(?:answer|solution|explanation|option|choice)s?(?:[*_ ]*(?:[:.\n]|$)| is\b)|(?-i:[A-J])[).:]\s"
    r"|(?:正确|参考)?答案|解析|[答解][:：])|#### *-?[\d,.]+\s*$",
    re.IGNORECASE,
)
# So do a few paragraphs that go on with its figures, unless they set a problem of their own.
_FIGURE, _MOST_WORKING = re.compile(r"\d+(?:[.,]\d+)*"), 3
_ASKS = re.compile(r"[?？]|\b(?:[Cc]alculate|Find|Determine|Solve|[Hh]ow m)|求")
_HEADING = re.compile(r"[\W_]*\w+[\W_]*")


def cut_out(document: Document, findings: Iterable[Finding], fields: Sequence[str]) -> Document | None:
    """The rest of the document; None if a field would be emptied, as a chat without a turn is no use."""
    spans: dict[str, list[tuple[int, int]]] = {}
    for finding in findings:
        for field, start, end in [(finding.field, finding.start, finding.end), *finding.spans]:
            spans.setdefault(field, []).append((start, end))
    edits, offset = [], 0
    for path, text in document.parts:
        if own := spans.get(field_name(path)):
            edits += [(offset + start, offset + end, "") for start, end in _stretches(text, own)]
        offset += len(text) + len(BETWEEN_FIELDS)
    rest = document.edited(edits)
    for (_, before), (_, after) in zip(document.parts, rest.parts, strict=True):
        if after != before and not re.search(r"\w", after):
            return None
    rest.parts = text_parts(rest.row, fields)  # what is checked again must be what is written
    rest.text = join(rest.parts)
    return rest


def _stretches(text: str, spans: list[tuple[int, int]]) -> Iterable[tuple[int, int]]:
    """Each run of paragraphs that the spans touch. In a text with no blank line, a line is a paragraph."""
    body = text.rstrip()
    gaps = list(_BLANK_LINE.finditer(body)) or list(_LINE_END.finditer(body))
    starts = [0, *(gap.start() + gap[0].rindex("\n") + 1 for gap in gaps)]
    ends = [*starts[1:], len(text)]
    gone: set[int] = set()
    for start, end in spans:
        first, last = (bisect_right(starts, at) - 1 for at in (start, max(end - 1, start)))
        gone.update(range(first, last + 1))
    under_heading, figures, worked = False, set[str](), 0
    for at in range(min(gone), len(starts)):
        paragraph = text[starts[at] : ends[at]]
        own = set(_FIGURE.findall(paragraph))
        if at in gone:
            under_heading, figures, worked = False, figures | own, 0
            continue
        works_on = worked < _MOST_WORKING and len("".join(own & figures)) > 1 and not _ASKS.search(paragraph)
        answers = at - 1 in gone and (works_on or bool(_ANSWER.match(paragraph)))
        if answers or under_heading:
            gone.add(at)
        figures, worked = figures | own if at in gone else set(), worked + 1
        under_heading = answers and bool(_HEADING.fullmatch(paragraph))
    yield from ((starts[at], ends[at]) for at in gone)
    last_kept = max(set(range(len(starts))) - gone, default=len(gaps))
    if last_kept < len(gaps):
        yield gaps[last_kept].start(), ends[last_kept]
