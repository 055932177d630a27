"""What follows a question: its options, and its answer."""

import itertools
import re
from functools import cache
from typing import NamedTuple

from decontam.detect.align import NO_MATCH, Match, Page, Part, encode
from decontam.detect.index import FIRST_NUMBER

_OPTION_FOUND = 0.6
_SOLUTION_FOUND = 0.6
_INSTRUCTION = 48
_BRIEF, _TELLING = 40, 9
"""A result of this weight, such as a figure of three digits, does not turn up by chance."""
_WORKING = 400
"""How many tokens of someone's own working may lie between a question and its result."""


class Sequel(NamedTuple):
    stop: int
    """Where the item ends in the document."""
    options: float = 0.0
    """The share of the options that follow."""
    weight: float = 0.0
    answered: bool = False
    labelled: bool = False
    """Whether the answer is set off as one, by a word such as "Answer"."""


@cache
def _words(text: str) -> str:
    return encode(text)


@cache
def _markers() -> re.Pattern[str]:
    return re.compile(f"[{_words('answer answers boxed ans correct solution key 答 解 选')}]")


def _announces(page: Page, start: int, stop: int) -> int:
    """How far past `start` the first label of an answer ends, or -1. "Solution" alone may be chemistry."""
    for marker in _markers().finditer(page.codes, max(start, 0), max(stop, 0)):
        at = marker.start()
        code, following = page.codes[at], page.codes[at + 1 : at + 2]
        if (
            code in _words("answer answers boxed")
            or (code in _words("ans correct solution key 答 解") and ":" in page.gap(at + 1))
            or (
                code + following in _words("答案 correct option correct choice")
                and code in _words("答 correct")
            )
            or (code == _words("选") and following in _words("a b c d e"))
        ):
            return at + 1 - start
    return -1


def lists_options(page: Page, at: int) -> bool:
    """Whether a lettered list starts here, whatever its options are."""
    a, b, c = map(_words, "abc")
    second = page.codes.find(b, at, at + 60)
    return page.codes.startswith(a, at) and second > 0 and c in page.codes[second : second + 60]


def after_choices(page: Page, at: int, options: list[Part], right: int) -> Sequel:
    """Options may come in any order and with any labels."""
    high = at + sum(len(option.codes) + 3 for option in options) * 5 // 4 + 4
    found = _locate_options(page, options, at, high)
    if NO_MATCH in found and any(
        len(option.codes) > 1 for option in options
    ):  # an instruction may come first
        wider = _locate_options(page, options, at, high + _INSTRUCTION)
        found = found if NO_MATCH in wider else wider
    present = [match for match in found if match.share >= _OPTION_FOUND]
    listed = [option for option in options if option.codes]
    share = len(present) / len(listed) if listed else 0.0
    weight = sum(match.weight for match in present)
    if share > 0.5 and len(present) > 1:
        stop = _list_end(page, present)
    else:
        stop, share, weight = at, 0.0, 0.0
    if right < 0:
        return Sequel(stop, share, weight)
    own = found[right]
    labels = _words("a b c d e f g h i j k l m n o p")[right : right + 1]
    if share and own.share >= _OPTION_FOUND:
        if (marks := _marks(page, own)) and marks.difference(*(_marks(page, m) for m in present if m != own)):
            return Sequel(stop, share, weight, True, True)
        shown = page.codes[max(own.start - 1, at) : own.start]
        labels = shown if shown and shown in _words("a b c d e f g h i j 1 2 3 4 5") else labels
    stated = _stated_choice(page, stop, options[right], labels, right)
    if share and not stated.answered:
        stated = _named_alone(page, stop, options, right)
    return stated._replace(options=share, weight=weight or stated.weight)


def _named_alone(page: Page, at: int, options: list[Part], right: int) -> Sequel:
    """A short working that holds the right option, and no other, has answered."""
    places = [page.codes.find(option.codes, at, at + _BRIEF) for option in options]
    if places[right] < 0 or sum(place >= 0 for place in places) > 1 or sum(options[right].weights) < _TELLING:
        return Sequel(at)
    return Sequel(places[right] + len(options[right].codes), answered=True)


def _locate_options(page: Page, options: list[Part], low: int, high: int) -> list[Match]:
    """Longest first, and each in a place of its own, since one option often holds another."""
    found, taken = [NO_MATCH] * len(options), [(low, low), (high, high)]
    for index in sorted(range(len(options)), key=lambda index: -len(options[index].codes)):
        free = [(a[1], b[0]) for a, b in itertools.pairwise(taken)]
        exact = [stretch for stretch in free if options[index].codes in page.codes[slice(*stretch)]]
        matches = [page.locate(options[index], *stretch) for stretch in exact[:1] or free]
        best = max(matches, key=lambda match: match.share)
        if best.share >= _OPTION_FOUND:
            found[index] = best
            taken = sorted([*taken, (best.start, best.stop)])
    return found


def _list_end(page: Page, present: list[Match]) -> int:
    """The end of the options, short of a match that is really the answer after them."""
    matches = sorted(present)
    for before, match in itertools.pairwise(matches):
        if _announces(page, before.stop, match.start) >= 0 and match is matches[-1]:
            return before.stop
    return matches[-1].stop


def _marks(page: Page, option: Match) -> set[str]:
    """How an option is set off: by a tick, a crossed box, bold type or the word "correct"."""
    after = page.gap(option.stop).partition("\n")[0]
    places = range(max(option.start - 2, 0), option.start + 1)  # a box and a label may come first
    before = "".join(page.gap(at) + ("x" if page.codes[at] == _words("x") else "a") for at in places)
    _, opens_line, before = before[:-1].rpartition("\n")
    marks = {
        "tick": re.search("[✓✔✅√☑]", after + before * bool(opens_line)),  # else it is its neighbour's
        "box": re.search(r"[\[(]x[\])]", before),
        "bold": after.lstrip(".").startswith("**") and "**" in before,
        "word": page.codes[option.stop : option.stop + 1] == _words("correct")
        and after.strip() in ("(", "["),
    }
    return {name for name, present in marks.items() if present}


def _stated_choice(page: Page, at: int, option: Part, labels: str, right: int) -> Sequel:
    """The right option or its label: at once, after a word such as "Answer", or as a line of its own."""
    size, stop = len(option.codes) * 5 // 4 + 4, min(at + _WORKING, len(page.codes))
    said = page.locate(option, at, at + size)
    if said.share >= 0.8 and said.start <= at + 3:
        after_label = page.codes[at] == _words("a") and ":" in page.gap(at + 1)
        return Sequel(said.stop, 0.0, said.weight, True, after_label or _announces(page, at, said.start) >= 0)
    start = at
    while (skipped := _announces(page, start, stop)) >= 0:
        start += skipped
        said = page.locate(option, start, start + size)
        if said.share >= _OPTION_FOUND:
            return Sequel(said.stop, 0.0, said.weight, True, True)
        place = page.codes.find(labels, start, start + 4) if labels else -1
        if place >= 0 and _stands_alone(page, place):
            return Sequel(place + 1, answered=True, labelled=True)
    for code, until in ((labels, min(at + 60, stop)), (_words(str(right)), at + 1)):
        place = page.codes.find(code, at, until) if code else -1
        while place >= 0:
            opens = "\n" in page.gap(place) or (place == at + 1 and ":" in page.gap(place))
            if opens and "\n" in page.gap(place + 1):
                return Sequel(place + 1, answered=True, labelled=True)
            place = page.codes.find(code, place + 1, until)
    return Sequel(at)


def _stands_alone(page: Page, place: int) -> bool:
    """Whether a letter is a label, and neither the word "a" nor the start of "A, B or C"."""
    gap, following = page.gap(place + 1), page.codes[place + 1 : place + 2]
    in_a_list = following != "" and following in _words("b c d or") and "\n" not in gap
    return not in_a_list and (gap != " " or page.codes[place] != _words("a"))


def after_open(page: Page, at: int, solution: Part, result: Part) -> Sequel:
    """The reference solution, or any working that arrives at its result."""
    size = len(solution.codes)
    said = page.locate(solution, at, at + size * 3 // 2 + 40)
    if said.share >= (_SOLUTION_FOUND if size > 8 else 0.8) and (size > 8 or not said.renumbered):
        lead = page.codes[at : said.start]
        stated = _is_stated(page, said.start)
        if said.weight >= 8 or stated or len(lead) <= 1:
            return Sequel(said.stop, 0.0, said.weight, True, stated)
    final = result if result.codes else solution if 0 < size <= 8 else None
    place = page.codes.find(final.codes, at, at + _WORKING) if final else -1
    while final and place >= 0:
        is_telling = (
            place < at + _BRIEF and sum(final.weights) >= _TELLING and max(final.codes) >= chr(FIRST_NUMBER)
        )
        if is_telling or _is_stated(page, place) or (place == at and "\n" in page.gap(at)):
            return Sequel(place + len(final.codes), 0.0, sum(final.weights), True, True)
        place = page.codes.find(final.codes, place + 1, at + _WORKING)
    return Sequel(at)


def _is_stated(page: Page, place: int) -> bool:
    return _announces(page, place - 4, place) >= 0 or any(sign in page.gap(place) for sign in "=#")
