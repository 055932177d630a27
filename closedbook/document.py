"""The one document type, and how the text of a row is found."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from closedbook.jsonio import dumps, loads

Row = dict[str, Any]
FieldPath = tuple[str | int, ...]
Part = tuple[FieldPath, str]

MAX_ROW_BYTES = 64 * 2**20
MAX_DEPTH = 100
BETWEEN_FIELDS = "\n\n"

# Questions are read first and answers last, so that the order of columns does not matter.
_QUESTIONS = {"system", "instruction", "prompt", "question", "problem", "query"}
_OPTIONS = {"choices", "options", "endings", *"abcdefghij"}
_ANSWERS = {"answer", "output", "response", "solution", "completion", "target", "chosen", "rejected", "label"}
_LABELS = {"id", "role", "from", "type"}
_TOKENS = ("input_ids", "token_ids", "tokens")
_KEY = "(key)"
"""Ends the path of a key that is itself text, as in `{question: answer}`. A key cannot be edited."""


class UnreadableRow(ValueError):
    """Why a row cannot be checked. Such a row is rejected, never passed on."""


class Span(NamedTuple):
    """Character offsets within one field, named like `messages.0.content`."""

    field: str
    start: int
    end: int


@dataclass(slots=True)
class Document:
    id: str
    """The row's `id`, else `file:number`."""
    text: str
    """The parts, with a blank line between them."""
    row: Row
    """The row as it was read."""
    parts: list[Part]
    """The fields that hold the text."""
    file: str = ""
    number: int = 0
    """Its line in a text format, else its place among the file's rows. From 1."""
    position: int = 0
    """Unique within a job, and rising in reading order, but not consecutive."""

    @classmethod
    def of(cls, text: str, id: str = "") -> "Document":
        return cls(id, text, {"id": id, "text": text}, [(("text",), text)])

    def locate(self, stretches: Iterable[tuple[int, int]]) -> list[Span]:
        """Where each (start, end) of `text` lies in the row's fields."""
        offsets = [0, *accumulate(len(text) + len(BETWEEN_FIELDS) for _, text in self.parts)]
        spans = []
        for start, end in stretches:
            for number in range(
                bisect_right(offsets, start) - 1, min(bisect_left(offsets, end), len(self.parts))
            ):
                (path, text), offset = self.parts[number], offsets[number]
                if start < offset + len(text):
                    spans.append(Span(field_name(path), max(start - offset, 0), min(end - offset, len(text))))
        return spans

    def edited(self, edits: Iterable[tuple[int, int, str]]) -> "Document":
        """A copy with each (start, end) of `text` replaced, in the row as well. Overlaps merge."""
        pending = sorted(edits, reverse=True)
        row, parts, offset, reached = self.row, [], 0, 0
        for path, text in self.parts:
            pieces = []
            while pending and pending[-1][0] <= offset + len(text):
                start, end, new = pending.pop()
                if start >= reached:
                    pieces += [text[max(reached - offset, 0) : max(start - offset, 0)], new]
                reached = max(reached, end)
            changed = "".join(pieces) + text[max(reached - offset, 0) :]
            if changed != text:
                row = _with_value(row, path, changed)
            parts.append((path, changed))
            offset += len(text) + len(BETWEEN_FIELDS)
        return replace(self, row=row, parts=parts, text=join(parts))

    def with_columns(self, **columns: Any) -> "Document":
        return replace(self, row=self.row | columns)


def field_name(path: FieldPath) -> str:
    return ".".join(map(str, path))


def join(parts: list[Part]) -> str:
    return parts[0][1] if len(parts) == 1 else BETWEEN_FIELDS.join([text for _, text in parts])


def column(row: Row, name: str) -> Any:
    """A column's value, whatever the case of its header, or None."""
    if name in row:
        return row[name]
    return next((row[key] for key, plain, _ in _reading_order(tuple(row)) if plain == name.lower()), None)


def text_parts(row: Row, fields: Sequence[str] = (), whole_row: bool = True) -> list[Part]:
    """The text of a row: the named fields; else, unless `whole_row`, its `text`; else all of it."""
    parts: list[Part] = []
    _collect(row, (), parts, whole_row)
    if fields:
        named = [part for part in parts if is_named(part[0], tuple(fields))]
        if not named and not any(field in row and row[field] is None for field in fields):
            raise UnreadableRow(f"it has no text in {', '.join(fields)}; its fields are {', '.join(row)}")
        return named
    if not parts and any(isinstance(value, list | bytes) and value for value in row.values()):
        raise UnreadableRow("it holds no text (decode token ids or bytes first)")
    for key in _TOKENS:  # a text has more characters than tokens
        if (
            key in row
            and type(row[key]) is list
            and sum(len(text) for _, text in parts) < _distinct(row[key])
        ):
            raise UnreadableRow(f"it has {key} without their text (decode them first)")
    if not whole_row:
        return [part for part in parts if is_named(part[0], ("text",)) and part[1]] or parts
    return parts


def _distinct(tokens: list[Any]) -> int:
    """Padding does not count."""
    return len({token for token in tokens if type(token) is int})


def _collect(value: Any, path: FieldPath, parts: list[Part], hidden: bool) -> None:
    """With `hidden`, also the text in keys and behind the escapes of JSON that was saved as a string."""
    if len(path) > MAX_DEPTH:
        raise UnreadableRow(f"it is nested more than {MAX_DEPTH} levels deep")
    if isinstance(value, dict):
        for key, plain, is_text in _reading_order(tuple(value)):
            child = value[key]
            if is_text and hidden:
                parts.append(((*path, key, _KEY), key))
            if type(child) is str:
                if hidden and plain != "text" and "\\" in child and (inner := _inner_json(child)):
                    _collect(inner, (*path, key), parts, hidden)
                elif plain not in _LABELS or " " in child.strip() or not child.isascii():
                    parts.append(((*path, key), child))
            elif plain in _ANSWERS and isinstance(child, int | float):
                parts.append(((*path, key), str(child)))
            else:
                _collect(child, (*path, key), parts, hidden)
    elif isinstance(value, str):
        parts.append((path, value))
    elif isinstance(value, list | tuple):
        for index, child in enumerate(value):
            if not isinstance(child, int | float):
                _collect(child, (*path, index), parts, hidden)
    elif isinstance(value, bytes) and b"\0" not in value:  # text in a binary column, not an image
        parts.append((path, value.decode(errors="replace")))


def _inner_json(text: str) -> Any:
    if not text.startswith(("[", "{")):
        return None
    try:
        return loads(text.encode())
    except (ValueError, RecursionError):
        return None


@lru_cache(maxsize=4096)
def _reading_order(keys: tuple[str, ...]) -> list[tuple[str, str, bool]]:
    """Each key, its plain form, and whether it reads like a sentence."""
    named = [
        (key, str(key).strip().lower(), str(key).count(" ") > 2 or (not str(key).isascii() and len(key) > 7))
        for key in keys
    ]
    # Other columns go last, unless one of them has to be the question.
    others = 4 if any(plain in _QUESTIONS - {"system"} for _, plain, _ in named) else 1
    ranks = (
        dict.fromkeys(_QUESTIONS, 0)
        | dict.fromkeys(("input", "messages", "conversations"), 1)
        | dict.fromkeys(_OPTIONS, 2)
        | dict.fromkeys(_ANSWERS, 3)
    )
    return sorted(named, key=lambda entry: ranks.get(entry[1], others))


@lru_cache(maxsize=4096)
def is_named(path: FieldPath, fields: tuple[str, ...]) -> bool:
    """`messages`, `messages.content` and `messages.0.content` all name the last of these."""
    forms = [field_name(p).strip().lower() + "." for p in (path, tuple(k for k in path if type(k) is str))]
    return any(form.startswith(field.lower() + ".") for field in fields for form in forms)


def _with_value(node: Any, path: FieldPath, text: str) -> Any:
    if not path:
        return text.encode() if isinstance(node, bytes) else text if isinstance(node, str) else None
    if path == (_KEY,):
        return node
    if isinstance(node, str):
        return dumps(_with_value(_inner_json(node), path, text)).decode().rstrip()
    copy: Any = dict(node) if isinstance(node, dict) else list(node)
    copy[path[0]] = _with_value(node[path[0]], path[1:], text)
    return tuple(copy) if isinstance(node, tuple) else copy
