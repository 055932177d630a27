"""From a chat reply to a text: take off the chat, and tell when what is left is no use."""

import re
import zlib
from collections import Counter
from collections.abc import Sequence

from closedbook.chat.messages import estimate_tokens

MIN_TOKENS = 5


def _any_of(*patterns: str, after: str = "") -> re.Pattern[str]:
    """An apostrophe in a pattern matches the curly one too."""
    return re.compile(f"{after}(?:{'|'.join(patterns)})".replace("'", "['’]"), re.IGNORECASE)


_THING = (
    r"(?:section|text|textbook|lesson|chapter|tutorial|dialogue|conversation|faq|table|exercise|example|story"
    r"|version|translation|rewrite|paraphrase|passage|response|answer|draft|piece|content|guide|explanation"
    r"|article|entry|question|outline|attempt|paragraph|sample)s?"
)
_HERE_IS = r"here(?:'s| is| are)"
# A writer who opens with "I" and speaks to "you", or of the task, is not yet writing the book.
_TASK = (
    r"(?:assist|revis|rewrit|tried to (?:provide|keep|include|write)|your?\b"
    r"|(?:section|textbook|lesson|chapter|tutorial|version|draft|paragraph)s?\b)"
)
_PREAMBLE = _any_of(
    r"(?:sure(?: thing)?|certainly|of course|absolutely|okay|ok|alright|all right|no problem|got it"
    r"|understood|(?:what a |that's a )?(?:great|good|excellent) (?:question|idea|request|topic))"
    r"(?:[!.]+[*_]*\s|(?:,| ?[—–-]) ?(?=here|i\b|let|below))",
    r"\"?(?:hello|hi|hey)\b[^\n.!?\"]{0,40}[.!]\s",
    r"\"?(?:alright\b|(?:all right|okay|ok),)[^\n.!?\"]{0,80}[.!]\s",
    r"(?:please )?note that (?:the|your) (?:instructions?|prompt|request)\b[^\n]{0,400}?[.:]\s",
    r"let's (?:dive (?:right )?in|get started|begin)[.!]\s",
    r"(?:i(?:'d| would|'m| am|'ll)(?: be)? (?:happy|glad|delighted|pleased|excited|love) (?:to|you|that)"
    r"|as an ai\b|i(?: can|'ll| will)(?: certainly| definitely)? "
    r"(?:help|write|create|provide|rewrite|translate))"
    r"[^\n]{0,250}?(?:[.!:]\s|\n)",
    rf"(?:{_HERE_IS}|below (?:is|are)|the following is) [^\n]{{0,120}}?\b{_THING}\b"
    r"[^\n]{0,300}?(?::[*_]*\s|[.!][*_]* *\n)",
    rf"[\"“]?{_HERE_IS} [^\n]{{0,300}}:[*_]* *\n",
    rf"(?:i|thanks?|great|welcome)\b[^\n]{{0,250}}?\b{_HERE_IS} [^\n]{{0,80}}?\b{_THING}\b"
    r"[^\n]{0,200}:[*_]* *\n",
    r"here's an example of how you (?:might|could|can) [^\n]{0,300}\n",
    rf"{_HERE_IS} [^\n.!?:]{{0,120}}?\b(?:{_THING}|your?)\b[^\n?]{{0,300}}?[.!:][\"”]?\s",
    r"(?:i understand that you|it's great that you|i would like to (?:start|write))[^\n]{0,400}?[.!:]\s",
    rf"(?:i(?:'[a-z]+| am| can| will| would| have)|let me)\b[^\n.!?]{{0,150}}?\b{_TASK}"
    r"[^\n]{0,250}?[.!:]\s",
    r"here(?: you go| it is| goes)[.!:]\s",
    r"(?:好的|当然(?:可以|没问题)?|没问题|可以|明白了?|收到)(?:[！!。]|[，,](?=以下|下面|我|这是|让我))",
    r"(?:以下是|下面是|这是(?:一[份篇段节组]|为|根据|按)|我(?:将|来|会)?为[你您]|我很乐意)"
    r"[^\n]{0,150}?(?:[：:]|。(?= *\n *\n)) *\n",
    r"(?:-{3,}|\*{3,}) *\n",
    after=r"\s*[*_]{0,2}",
)
_SIGN_OFF = _any_of(
    r"(?:i )?hope (?:this|that|these|you)\b[^\n.]{0,80}(?:help|useful|meets|clarif|clear|enjoy)",
    r"(?:please )?let me know (?:if|whether|what|how)",
    r"(?:please )?(?:feel free|(?:don't|do not) hesitate) to (?:ask|reach out|let me|modify or)",
    r"if you(?: have| need| want| would like|'d like)[^\n.]{0,100}"
    r"(?:let me know|feel free to ask|hesitate to|\bi can\b)",
    r"(?:would you like|do you want) me to|is there anything else|word count:",
    r"希望(?:这|以上|本|上述)[^\n。]{0,40}(?:帮助|帮到|满足|符合|有用)",
    r"(?:如果?|若)[^\n。]{0,40}(?:告诉我(?!们)|问我(?!们)|随时提问|我可以)|需要我(?!们)[^\n。]{0,40}[吗？]",
    after=r"(?:^|(?<=[.!?] )|(?<=[。！？]))[*_(]{0,3}",
)
_REFUSAL = _any_of(
    r"(?:(?:i'm|i am) (?:very |really )?sorry|sorry|i apologi[sz]e|unfortunately)?[,.]? ?(?:but )?"
    r"(?:as an? [^\n,]{0,40}, )?i(?: can(?:not|'t| not)| won't|(?: am|'m) (?:not able|unable) to) "
    r"(?:help(?! but)|assist|provide|write|create|generate|comply|fulfil|do that|complete|produce|translate)",
    r"(?:很|非常)?(?:抱歉|对不起)[，,。][^\n]{0,30}(?:无法|不能)",
    r"(?:作为[^\n，]{0,15}，)?我(?:无法|不能)(?:提供|帮|协助|回答|生成|完成|满足)",
)
_SPOKEN = re.compile(r"[>|\"“ -]|\d+\.|(?!word count|note)[\w .*]{1,20}[:：]", re.IGNORECASE)
_IN_QUOTES = re.compile(r'\A"([^"]+)"\Z')
_WRAPPED = re.compile(r"```(?:markdown|md) *\n(.*)\n```", re.DOTALL)
_SENTENCE_END = re.compile(r"[\n.!?。！？](?:(?<![.!?])| |(?=\n|\Z))")
_NOT_PROSE = re.compile(r"^(?: {4}|\t|#|\||[A-J][.)、])|[;{}]|\w\(|://|[Aa]nswer|答案")
_SENTENCE_ON = re.compile(r"[a-z]{3}[.!?] +[A-Z]|[。！？]\w|^(?:\S+ ){15}")
_LIST_ITEM = re.compile(r"\s*(?:[*+•>-]|\d+[.)、])")
_UNFINISHED = re.compile(r"(?:[^\d ] [a-z'-]+|[一-鿿])$")  # not a name, a letter or a unit
_DANGLES = re.compile(r"(?:[,，、:：(=]|\s(?i:the|an|of|and|or|to|with|that|is|are|for|by|if|we|you)|\w a)$")
_LAYOUT = bytes.maketrans(b"|=_*#-", b" " * 6)


def tidy(reply: str, spared: Sequence[str] = ()) -> tuple[str, str | None]:
    """The text, and the reason to reject it, if there is one. The rules named in `spared` are left out."""
    text = reply if "preamble" in spared else _without_preamble(reply)
    text = text if "sign_off" in spared else _without_sign_off(text)
    if wrapped := _WRAPPED.fullmatch(text):
        text = wrapped[1].strip()
    faults = {
        "refused": _REFUSAL.match(reply) or _REFUSAL.match(text),
        "empty": estimate_tokens(text) < MIN_TOKENS,
        "loop": loops(text),
    }
    return text, next(
        (name for name, found in faults.items() if found and name not in spared), None if text else "empty"
    )


def traits(text: str) -> list[str]:
    """The rules that a text sets off. Its faithful translation would set them off too."""
    found = {
        "preamble": _without_preamble(text) != text,
        "sign_off": _without_sign_off(text) != text,
        "refused": _REFUSAL.match(text),
        "empty": estimate_tokens(text) < 3 * MIN_TOKENS,
        "loop": loops(text),
    }
    return [name for name, present in found.items() if present]


def _without_preamble(text: str) -> str:
    text, start = _IN_QUOTES.sub(r"\1", text) + "\n", 0
    while preamble := _PREAMBLE.match(text, start):
        start = preamble.end()
    return _IN_QUOTES.sub(r"\1", text[start:].strip())


def _without_sign_off(text: str) -> str:
    """A last line that a character speaks, or that lies in a list or a quotation, is part of the text."""
    while True:
        body, _, last = text.rpartition("\n")
        if re.fullmatch(r"-{3,}|\*{3,}", last):
            text = body.rstrip()
        elif not _SPOKEN.match(last) and (found := _SIGN_OFF.search(last, max(len(last) - 400, 0))):
            text = f"{body}\n{last[: found.start()]}".strip()
        else:
            return text


def loops(text: str) -> bool:
    """Whether some stretch says one thing over and over, or much of the text repeats earlier sentences."""
    plain = b" ".join(text.replace("─", " ").encode(errors="replace").translate(_LAYOUT).split())
    for end in range(len(plain), 399, -200):
        stretch = plain[end - 400 : end]
        recurs = any(stretch.count(stretch[at : at + 5]) > 4 for at in (100, 205, 310))  # spares most of zlib
        if recurs and len(zlib.compress(stretch, 1)) < 60:
            return True
    sentences = Counter(map(str.strip, _SENTENCE_END.split(text)))
    sizes = [(len(one.encode(errors="replace")) + 1, uses) for one, uses in sentences.items() if uses >= 3]
    return sum(size * (uses - 1) for size, uses in sizes if size >= 25) > 0.3 * len(plain)


def breaks_off(text: str) -> bool:
    """Whether it ends inside a code block, or in the middle of a sentence."""
    if len(re.findall(r"^ *```", text, re.MULTILINE)) % 2:
        return True
    *above, last = [line[-400:] for line in text.rstrip()[-4000:].splitlines() if line.strip()] or [""]
    if _DANGLES.search(last[-12:]):
        return True
    if not _UNFINISHED.search(last[-40:]) or _NOT_PROSE.search(f"{last[:4]} {_SENTENCE_END.split(last)[-1]}"):
        return False
    # A list item needs no full stop, unless the others have one.
    listed = bool(_LIST_ITEM.match(last))
    alike = [line.rstrip() for line in above if bool(_LIST_ITEM.match(line)) == listed and len(line) > 40]
    is_habit = bool(alike) and all(line[-1] in '.!?:"”)*。！？：' for line in alike[-3:])
    return (is_habit and len(last) > 20) or (not listed and bool(_SENTENCE_ON.search(last)))
