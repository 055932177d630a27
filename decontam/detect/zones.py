"""Mark where a question could be, so that the concept scan passes quickly over plain narrative."""

import numpy as np

from closedbook.arrays import Array, compiled
from closedbook.text import Tokens
from decontam.detect.form import KA, text_edge
from decontam.detect.lexicon import OPENS_SENTENCE
from decontam.detect.terms import elected, is_thai, language_votes

PLACES = 4
ANYWHERE, NEAR_A_CUE, AT_A_CUE, AT_A_CUE_IF_FOREIGN = range(PLACES)
"""Where an item is looked for. A cue is a question mark, a blank, a label, a colon or an imperative."""
ZONE, SCRIPT_HERE, IN_CODE = range(3)

_STORY = 64
"""How many terms of a story may come before its question."""
_SENTENCE = 20
_CODE = 30


@compiled
def mark_zones(tokens: Tokens, terms: Array, bounds: Array, asking: Array) -> Array:
    """For each term: the last of the places above that it is in, its script, and whether code is near."""
    chars, first = tokens.chars, tokens.first
    zones = np.zeros((len(terms), 3), np.uint8)
    for document in range(len(bounds) - 1):
        low, high = bounds[document], bounds[document + 1]
        english = chinese = other = 0.0
        cue = code = -_STORY
        for at in range(low, high):
            term = terms[at]
            stop = (
                first[terms[at + 1].token]
                if at + 1 < high
                else text_edge(tokens, tokens.last[tokens.bounds[document + 1] - 1], 4) + 1
            )
            is_cue = term.flags & OPENS_SENTENCE > 0 and tokens.hashes[term.token] in asking
            is_code = False
            for place in range(np.uint64(max(first[term.token] + 1, 2)), np.uint64(min(stop, len(chars)))):
                sign = chars[place]
                if sign < ord("a") and sign != ord(" "):
                    before = chars[place - np.uint64(1)]
                    is_label = (
                        (sign == ord(")") or sign == ord("."))
                        and before == ord("b")
                        and chars[place - np.uint64(2)] < 64
                    )
                    is_cue |= sign == ord("?") or sign == ord(":") or sign == before == ord("_") or is_label
                    is_cue |= before == ord("(") and (sign == ord(")") or sign == ord("\n"))
                    is_code |= (
                        sign == ord("(") and before >= ord("a") and chars[place - np.uint64(2)] > 64
                    ) or sign == before == ord("/")
                is_cue |= sign in (0x61F, KA) or is_thai(sign)
            if is_cue or is_code:
                for earlier in range(max(at - _STORY, cue + 1, low), at):
                    zones[earlier, ZONE] = max(
                        zones[earlier, ZONE], AT_A_CUE if at - earlier <= _SENTENCE else NEAR_A_CUE
                    )
                cue = at
            if is_code:
                zones[max(at - _CODE, code + 1, low) : at, IN_CODE], code = 1, at
            votes = language_votes(term)
            kept = 0.8 if votes[0] + votes[1] + votes[2] else 1.0
            english, chinese, other = (
                kept * english + votes[0],
                kept * chinese + votes[1],
                kept * other + votes[2],
            )
            zones[at, SCRIPT_HERE] = elected(english, chinese, other)
            zones[at, ZONE] = (
                AT_A_CUE if at - cue <= _SENTENCE else NEAR_A_CUE if at - code <= _CODE else ANYWHERE
            )
            zones[at, IN_CODE] = at - code <= _CODE
    return zones
