"""Take an item apart into what counts as its question and what only supports it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from closedbook.text import Tokens, tokenize
from decontam.items import Item

SOURCE, QUESTION, SOLUTION, RESULT, OPTIONS = range(5)
"""The order of an item's parts. Each option is a part of its own, from OPTIONS on."""

QUIZ, FACT, CODE, ASKS, SCRIPT = range(5)
"""An item's traits: it has options, could be stated as a fact, is code, has a question mark; its script."""

_BLOCK = 2048
_SOURCE_BYTES = 200
_LAST_QUESTION = re.compile(r"(?:[.!] |。)([^.!。\n]+[?？])$")
_NOT_PROSE = re.compile(r"\\\w|\$\S+\$|[{}=]|^ {4}", re.MULTILINE)
_DESCRIBES = re.compile(
    r"^\s*(?:def|function|fn|func) |^[^(]*(?:[^\W\d_]+,? ){3}|^[^\d(\['\"]*$|[\u4e00-\u9fff]{4}"
)
_FINAL_RESULT = re.compile(r".*(?:####(.{1,40})$|\\boxed\s*\{((?:[^{}]|\{[^{}]*\}){1,60})\})", re.DOTALL)


def take_apart(items: Sequence[Item]) -> list[list[str]]:
    """The parts of each item of one set."""
    split = [_split_source(item) for item in items]
    posed = [(question, item.choices) for item, (_, question) in zip(items, split, strict=True)]
    sources = Counter(pose for pose, _ in set(zip(posed, (source for source, _ in split), strict=True)))
    every = []
    for item, pose, (source, question) in zip(items, posed, split, strict=True):
        # One question with the same options about many texts is a labelling task: the text is the item.
        if source and sources[pose] > (1 if item.choices else 9):
            source, question = "", f"{source}\n{question}"
        solution = "" if item.answer in item.choices else item.answer
        result = _FINAL_RESULT.match(solution)
        every.append([source, question, solution, result[1] or result[2] if result else "", *item.choices])
    return every


def right_option(item: Item) -> int:
    return item.choices.index(item.answer) if item.answer in item.choices else -1


def _split_source(item: Item) -> tuple[str, str]:
    """Many items quote their source inside the question, and ask on its last line or its first."""
    question = item.question.strip()
    if not re.search(r"[^\W_]", question):  # a passage to go on with, or a choice between sentences
        return "", item.passage or (item.answer if item.answer in item.choices else "\n".join(item.choices))
    (lead, _, last), (first, _, rest) = question.rpartition("\n"), question.partition("\n")
    splits = [(lead, last)] + [(rest, first)] * first.endswith(("?", "？"))
    if not item.choices and (sentence := _LAST_QUESTION.search(question[-300:])):
        splits.append((question.removesuffix(sentence[1]), sentence[1]))
    for source, ask in splits:
        is_long = len(source.encode()) > _SOURCE_BYTES and len(source) > len(ask) > 8
        has_figures = re.search(r"\d", source) or "=" in item.answer  # they may be spelt out
        is_word_problem = not item.choices and re.search(r"\d", item.answer) and has_figures
        if (
            is_long
            and not is_word_problem
            and not _NOT_PROSE.search(source)
            and (item.choices or item.answer or "?" in ask)
        ):
            return f"{item.passage}\n{source}", ask
    return item.passage, item.question


def could_be_fact(question: str) -> bool:
    """One short question without figures, or a sentence to complete: stated, it is just a fact."""
    question = question.strip()
    is_task = question.endswith((".", "$", "]")) and not re.search(r"[?？]|__", question)
    has_story = re.search(r"[a-z]{2}\. +[A-Z]|。.{6}", question)
    return (
        len(question.encode()) < 300
        and not is_task
        and not has_story
        and len(re.findall(r"\d+", question)) < 3
    )


def is_code(item: Item) -> bool:
    text = f"\n{item.question}\n{item.answer}"
    return (
        "return" in text and ("\n  " in text or "\n\t" in text) and not item.choices and "[asy]" not in text
    )


def example_lines(question: str) -> list[tuple[int, int]]:
    """Where a programming task shows calls and their results, which a rewording is free to change."""
    lines = re.finditer(r".+", question)
    return [line.span() for line in lines if not _DESCRIBES.search(line[0]) or ">>>" in line[0]]


def in_blocks(parts: list[list[str]]) -> Iterator[tuple[int, Tokens]]:
    """The tokens of some items at a time, with the first one's number. Tokens take 8 bytes a character."""
    for start in range(0, len(parts), _BLOCK):
        yield start, tokenize([text for own in parts[start : start + _BLOCK] for text in own])
