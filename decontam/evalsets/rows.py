"""From a benchmark's rows, in whatever shape, to items."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from string import ascii_lowercase
from typing import Any, Literal, NamedTuple

from closedbook.errors import ClosedbookError
from decontam.items import Item

AnswerStyle = Literal["letter", "text", "index", "number"]

_USUAL = {
    "id": "id task_id item_id question_id unique_id 序号 编号 题号",
    "question": "question problem prompt query instruction question_stem input goal ctx sentence text "
    "messages 问题 题目 题干",
    "choices": "choices options endings 选项",
    "answer": "answer solution canonical_solution answerkey correct_answer answers reference target gold "
    "label output completion response code 答案 正确答案 参考答案 标准答案",
    "passage": "passage context article story 材料",
}
_CHOICE_COLUMN = re.compile(r"(?:(?:option|choice|answer|ending|sol|op|选项)[ _]?[a-j0-9]|[a-j](?:选项)?)")
_LETTERS = re.compile(r"\(?([a-z])[).]?|([A-J])(?:[ ,、]*[A-J])+", re.IGNORECASE)
_LABEL = re.compile(r"(?:^|(?<=[\s,;]))\(?([A-Ja-j]) ?[).:．、]\s*")


@dataclass(frozen=True)
class Columns:
    """Where a row keeps each part of an item, as dotted paths. Parts left out go by their usual names."""

    id: str | None = None
    question: str | None = None
    """A path that leads to a list gives one item for each question in it."""
    choices: str | tuple[str, ...] | None = None
    """One column that holds them all, or a column for each."""
    answer: str | None = None
    passage: str | None = None
    answer_is: AnswerStyle | None = None
    """How the answer names a choice: `index` counts from 0 and `number` from 1."""
    remove: str | None = None
    """A regular expression for markup to delete from questions and choices."""


class _Draft(NamedTuple):
    """An item whose answer may still be a letter or an index."""

    where: str
    item: Item
    answer_is_integer: bool


def parse_items(rows: Iterable[tuple[str, str, Mapping[str, Any]]], columns: Columns) -> list[Item]:
    """Items from (place for messages, prefix for ids, row). A row that gives none is an error."""
    drafts: list[_Draft] = []
    met: Counter[str] = Counter()
    for where, prefix, row in rows:
        try:
            drafts += _drafts(where, prefix, met[prefix], row, columns)
        except ValueError as error:
            raise ClosedbookError(
                f"Cannot understand {where}: {error}. Its columns are {', '.join(map(str, row))}. "
                "Mend the row, remove any title above the header, or name the columns in a YAML file "
                "(see `closedbook evals --help`)."
            ) from None
        met[prefix] += 1
    styles = [columns.answer_is] if columns.answer_is else _likely_styles(drafts)
    items, uses = [], Counter[str]()
    for draft in drafts:
        item = draft.item._replace(answer=_answer_text(draft, styles))
        name = item.id
        while uses[item.id]:
            uses[name] += 1
            item = item._replace(id=f"{name}#{uses[name]}")
        uses[item.id] = 1
        items.append(item)
    return items


def parse_item(row: Mapping[str, Any]) -> Item | None:
    """The item in a row with usual column names, or None if there is none. Without an id, its id is 0."""
    try:
        return parse_items([("", "", row)], Columns())[0]
    except ClosedbookError:
        return None


def _drafts(
    where: str, prefix: str, index: int, row: Mapping[str, Any], columns: Columns
) -> Iterator[_Draft]:
    paths = _paths(tuple(row), columns)
    given, question, choices, answer, passage = (_pick(row, path) for path in paths)
    name = prefix + (_text(given) or str(index))
    if isinstance(question, list) and all(isinstance(turn, dict) and "role" in turn for turn in question):
        said = {
            role: [t.get("content") for t in question if t["role"] == role] for role in ("user", "assistant")
        }
        question, answer = "\n\n".join(map(_text, said["user"])), answer or said["assistant"]
    if not isinstance(question, list):
        yield _draft(where, name, question, choices, answer, passage, columns.remove)
        return
    for at, one in enumerate(question):
        own = [v[at] if isinstance(v, list) and len(v) == len(question) else None for v in (choices, answer)]
        yield _draft(where, f"{name}/{at}", one, own[0], own[1], passage, columns.remove)


def _draft(
    where: str, name: str, question: Any, choices: Any, answer: Any, passage: Any, remove: str | None
) -> _Draft:
    if isinstance(choices, dict) and "text" in choices:  # {"text": [...], "label": [...]}
        answer = dict(zip(choices.get("label", ()), ascii_lowercase, strict=False)).get(_text(answer), answer)
        choices = choices["text"]
    texts = [_text(question), *_choice_texts(choices)]
    if remove:
        texts = [re.sub(remove, "", text, flags=re.DOTALL).strip() for text in texts]
    if not texts[0].strip() or isinstance(question, dict):
        raise ValueError("it has no question")
    item = Item(name, texts[0], tuple(texts[1:]), _text(answer), _text(passage, all_of_it=True))
    return _Draft(where, item, type(answer) is int)


@lru_cache(maxsize=256)
def _paths(keys: tuple[str, ...], columns: Columns) -> list[str | tuple[str, ...] | None]:
    """Where the id, question, choices, answer and passage are, in rows with these keys."""
    plain = {str(key).strip().lower(): key for key in keys}
    paths: dict[str, Any] = {}
    for part, usual in _USUAL.items():
        named = getattr(columns, part)
        for path in [named] if isinstance(named, str) else (named or ())[:1]:
            if path and path not in keys and re.split(r" *[.+]", path.lower())[0] not in plain:
                raise ValueError(f"it has no column {path}")
        found = next((plain[name] for name in usual.split() if name in plain), None)
        paths[part] = found if named is None else named
    lettered = tuple(plain[name] for name in sorted(plain) if _CHOICE_COLUMN.fullmatch(name))
    if paths["choices"] is None and len(lettered) > 1:
        paths["choices"] = lettered
    if columns.question is None and "input" in plain and paths["question"] == plain.get("instruction"):
        paths["question"] = f"{plain['instruction']}+{plain['input']}"  # neither is the whole question
    return list(paths.values())


def _pick(value: Any, path: str | tuple[str, ...] | None) -> Any:
    """Follow a dotted path, through lists and through lists that were saved as text. `a+b` joins two."""
    if not path or value is None:
        return None
    if isinstance(path, tuple):
        return [_pick(value, one) for one in path]
    if isinstance(value, Mapping) and path in value:
        return value[path]
    if "+" in path:
        return "\n\n".join(filter(None, (_text(_pick(value, one.strip())) for one in path.split("+"))))
    key, _, rest = path.partition(".")
    value = _unquoted(value)
    if isinstance(value, list) and not key.isdigit():
        return [_pick(child, path) for child in value]
    if isinstance(value, list):
        child = value[int(key)] if int(key) < len(value) else None
    elif isinstance(value, Mapping):
        child = next((value[name] for name in value if str(name).strip().lower() == key.lower()), None)
    else:
        raise ValueError(f"there is no {path} inside {str(value)[:40]!r}")
    return _pick(child, rest) if rest else child


def _unquoted(value: Any) -> Any:
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            return ast.literal_eval(re.sub(r"'\s+'", "', '", value) if "', " not in value else value)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return value
    return value


def _text(value: Any, all_of_it: bool = False) -> str:
    """Of several values, such as an answer's aliases, the first that says anything."""
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        value = next(([value[key]] for key in ("text", "value") if key in value), list(value.values()))
    if isinstance(value, list | tuple):
        texts = [text for child in value if (text := _text(child, all_of_it))]
        return "\n".join(texts if all_of_it else texts[:1])
    if isinstance(value, float) and (value.is_integer() or value != value):
        return "" if value != value else str(int(value))
    return "" if value is None else str(value)


def _choice_texts(value: Any) -> list[str]:
    value = _unquoted(value)
    if isinstance(value, str):
        texts = _split_choices(value)
    else:
        value = list(value.values()) if isinstance(value, dict) else value
        if not isinstance(value, list | tuple | None):
            raise ValueError("its choices are not a list")
        texts = [_text(choice) for choice in value or ()]
    while texts and not texts[-1].strip():
        texts.pop()
    labels = [_LABEL.match(text) for text in texts]
    if len(texts) > 1 and all(m and m[1].lower() == c for m, c in zip(labels, ascii_lowercase, strict=False)):
        return [_LABEL.sub("", text, count=1) for text in texts]
    return texts


def _split_choices(text: str) -> list[str]:
    """Choices in one cell: labelled in order, or parted by line ends, bars, semicolons or commas."""
    starts: list[int] = []
    for label in _LABEL.finditer(text):
        if label[1].lower() == ascii_lowercase[len(starts)]:
            starts.append(label.start())
    if len(starts) > 1 and not text[: starts[0]].strip():
        return [text[a:b].strip(" ,;\r\n") for a, b in zip(starts, [*starts[1:], None], strict=True)]
    mark = next((mark for mark in "\n|;" if mark in text.strip()), ",")
    return [choice.strip() for choice in text.strip().split(mark)]


def _likely_styles(drafts: Sequence[_Draft]) -> list[AnswerStyle]:
    """An answer of 2 may be a text, an index or a number: the style that fits most of the set is first."""
    marked = [draft for draft in drafts if draft.item.choices and draft.item.answer]
    styles: list[AnswerStyle] = ["letter", "text", "index", "number"]
    if all(draft.answer_is_integer for draft in marked):
        styles = ["index", "number", "text"]
    return sorted(styles, key=lambda style: sum(_choice(draft.item, style) is None for draft in marked))


def _choice(item: Item, style: AnswerStyle) -> str | None:
    answer, at = item.answer.strip(), -1
    if style == "text":
        return next((choice for choice in item.choices if choice.strip() == answer), None)
    if style == "letter" and (match := _LETTERS.fullmatch(answer)) and (match[1] or answer.isupper()):
        at = ascii_lowercase.find((match[1] or match[2]).lower())
    elif style != "letter" and answer.isdecimal() and len(answer) < 4:
        at = int(answer) - (style == "number")
    return item.choices[at] if 0 <= at < len(item.choices) else None


def _answer_text(draft: _Draft, styles: Sequence[AnswerStyle]) -> str:
    item = draft.item
    if not item.choices:
        return item.answer
    for style in styles:
        if (choice := _choice(item, style)) is not None:
            return choice
    if item.answer.strip() in ("", "-1"):  # withheld
        return ""
    if re.fullmatch(r"[A-Za-z]|\d+", item.answer.strip()):
        raise ClosedbookError(
            f"Cannot understand {draft.where}: its answer {item.answer!r} is none of its "
            f"{len(item.choices)} choices. Mend the row, or name the columns in a YAML file."
        )
    return item.answer
