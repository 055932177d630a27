import pytest

from closedbook.text import tokenize
from decontam.detect.form import lists_options


@pytest.mark.parametrize(
    ("ending", "listed"),
    [
        ("\nA. 3\nB. 4", True),
        (" A、3 B、4", True),
        ("\nA、 3\nB、 4", True),
        (" A, B, and C are points", False),
    ],
)
def test_letters_in_a_sentence_are_no_options(ending, listed):
    tokens = tokenize([f"What is the longest rise?{ending}"])
    assert lists_options(tokens, 2, 5, tokens.bounds[1]) == listed
