"""Tell which audited item each result is about: by content where the log has any, else by id."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise, product
from typing import Any, NamedTuple

from closedbook.errors import ClosedbookError
from closedbook.text import tokenize
from decontam.scores.audits import CLEAN, UNCHECKED, AuditedItem, gravest
from decontam.scores.results import Log, Result

_TOKEN = 8
"""Text is compared as the bytes of its token hashes, so many for each token."""
_ANCHORS = (_TOKEN, 2 * _TOKEN, 3 * _TOKEN)
"""Questions are looked up by their first three tokens, or by all if they have fewer."""
_TELLING = 8 * _TOKEN
"""A shorter item may occur in a prompt by chance."""


class Match(NamedTuple):
    state: str
    twins: tuple[AuditedItem, ...]
    """The item, and any others that the log cannot tell from it."""


class Joined(NamedTuple):
    """The results of a log that belong to one eval set."""

    log: Log
    eval_set: str
    matches: dict[Any, Match]


class _Spelt(NamedTuple):
    entry: AuditedItem
    choices: list[bytes]
    passage: bytes


class Joiner:
    def __init__(self, sets: dict[str, list[AuditedItem]]) -> None:
        self.sets = sets
        self.by_id: dict[str, list[AuditedItem]] = defaultdict(list)
        self.by_question: dict[bytes, list[_Spelt]] = defaultdict(list)
        self.lengths: dict[bytes, set[int]] = defaultdict(set)
        entries = [entry for items in sets.values() for entry in items]
        spelt = _spell([[e.item.question, e.item.passage, *e.item.choices] for e in entries])
        for entry, (question, passage, *choices) in zip(entries, spelt, strict=True):
            self.by_id[entry.item.id].append(entry)
            if question:
                self.by_question[question].append(_Spelt(entry, choices, passage))
                self.lengths[question[: _ANCHORS[-1]]].add(len(question))

    def join(self, log: Log) -> list[Joined]:
        """The set that explains most results takes them; a table's other rows may go to further sets."""
        results = log.results.values()
        spelt = _spell([result.texts for result in results])
        candidates = {
            key: self._by_content(result, texts) if any(texts) else self._by_id(log, result.id)
            for key, result, texts in zip(log.results, results, spelt, strict=True)
        }
        joined = []
        while votes := Counter(name for found in candidates.values() for name in found):
            name = self._choose(log, votes)
            taken = {key: candidates.pop(key)[name] for key in list(candidates) if name in candidates[key]}
            matches = {key: match for key in taken if (match := _settle(taken[key], log.results[key]))}
            if matches:
                self._refuse_shifted(log, name)
                joined.append(Joined(log, name, matches))
            if log.harness != "table" or not any(result.texts for result in results):
                break
        return joined

    def _refuse_shifted(self, log: Log, name: str) -> None:
        """Joined as they are, rows that count from 1 would each meet the next item."""
        ids, items = {result.id for result in log.results.values() if not result.texts}, self.sets[name]
        if (
            items[0].item.id == "0"
            and "0" not in ids
            and items[-1].item.id == str(len(items) - 1)
            and str(len(items)) in ids
        ):
            raise ClosedbookError(
                f"{log.file} numbers its items from 1, and the audit numbers those of {name} from 0. "
                "Add the questions to the table, or ids to the eval set."
            )

    def _choose(self, log: Log, votes: Counter[str]) -> str:
        named = [name for name in votes if _mentions(log.task or log.file, name)]
        if not any(result.texts for result in log.results.values()):
            # Ids such as 0, 1, 2 occur in many sets, and prove nothing of any.
            distinctive = not all(result.id.isdigit() for result in log.results.values())
            if not named and len(self.sets) > 1 and not (distinctive and len(votes) == 1):
                raise ClosedbookError(
                    f"{log.file} has ids and no questions, and the ids could be those of "
                    f"{' or '.join(votes)}. Name its benchmark with --eval."
                )
            votes = Counter({name: votes[name] for name in named or votes})
        return max(votes, key=lambda name: (votes[name], name in named, len(name), -len(self.sets[name])))

    def _by_id(self, log: Log, own_id: str) -> dict[str, list[AuditedItem]]:
        found = self.by_id.get(own_id, [])
        if not found and own_id.startswith("Mbpp/"):  # EvalPlus adds this to MBPP's own task ids
            found = [e for e in self.by_id.get(own_id[5:], []) if "mbpp" in e.eval_set.lower()]
        if log.task and own_id.isdigit() and len(self.sets) > 1:
            found = [entry for entry in found if _mentions(log.task, entry.eval_set)]
        return {entry.eval_set: [entry] for entry in found}

    def _by_content(self, result: Result, texts: list[bytes]) -> dict[str, list[AuditedItem]]:
        """For each set, the items that fit best."""
        whole = b"".join(texts)
        options = len(result.item.choices) if result.item else 0
        fits = []
        for question, exact, end in self._questions(texts, whole):
            for entry, choices, passage in self.by_question[question]:
                has_choices = bool(choices) and all(choice in whole for choice in choices)
                has_passage = bool(passage) and passage in whole
                other_choices = choices and options and not (has_choices and options == len(choices))
                other_passage = passage and not has_passage and result.item and result.item.passage
                shown = len(question) + sum(map(len, choices)) + len(passage) * has_passage
                convincing = exact or (has_choices == bool(choices) and shown >= _TELLING)
                if convincing and not other_choices and not other_passage:
                    same_choices = has_choices and sum(choice in texts for choice in choices)
                    fits.append(((exact, end, len(question), has_passage, has_choices, same_choices), entry))
        best: dict[str, tuple[int, ...]] = {}
        found: dict[str, list[AuditedItem]] = defaultdict(list)
        for rank, entry in sorted(fits, key=lambda fit: fit[0], reverse=True):
            if best.setdefault(entry.eval_set, rank) == rank:
                found[entry.eval_set].append(entry)
        return dict(found)

    def _questions(self, texts: list[bytes], whole: bytes) -> Iterator[tuple[bytes, bool, int]]:
        """Questions that are a whole field; else those inside a prompt, where the last is the one asked."""
        exact = [text for text in dict.fromkeys(texts) if text in self.by_question]
        yield from ((question, True, 0) for question in exact)
        if texts[0] not in exact:
            for start, anchor in product(range(0, len(whole), _TOKEN), _ANCHORS):
                for length in self.lengths.get(whole[start : start + anchor], ()):
                    question = whole[start : start + length]
                    if len(question) == length and question in self.by_question:
                        yield question, False, start + length


def _settle(twins: list[AuditedItem], result: Result) -> Match | None:
    """Items that a log cannot tell apart serve only if they agree on whether they leaked."""
    twins = [entry for entry in twins if entry.item.id == result.id] or list(dict.fromkeys(twins))
    states = {entry.state for entry in twins}
    if len(states) > 1 and states & {CLEAN, UNCHECKED}:
        return None
    return Match(gravest(*states), tuple(twins))


def _mentions(task: str, eval_set: str) -> bool:
    task, eval_set = (re.sub(r"[\W_]+", "_", f"_{name.lower()}_") for name in (task, eval_set))
    return eval_set in task or eval_set.replace("_", "") == task.replace("_", "")


def _spell(groups: Sequence[Sequence[str]]) -> Iterator[list[bytes]]:
    """Texts in a form that ignores case, spacing and width, but not symbols: 2+3 is not 2-3."""
    for start in range(0, len(groups), 2048):
        batch = groups[start : start + 2048]
        tokens = tokenize([text for group in batch for text in group], symbols=True)
        hashes = tokens.hashes.tobytes()
        spelt = (hashes[a:b] for a, b in pairwise((tokens.bounds * _TOKEN).tolist()))
        yield from (list(islice(spelt, len(group))) for group in batch)
