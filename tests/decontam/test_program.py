import pytest

from closedbook.text import tokenize
from decontam.detect.program import comments, function_name, names_function
from decontam.items import Item

TASK = Item("a", "def helper(x):\n    return x\n\ndef longest_rise(heights):\n    '''Measure it.'''")


def around(text, words="the longest rise"):
    """The arguments that name some words of a text, which has neighbours in its batch."""
    tokens = tokenize(['/* longest_rise(1) """', text, '""" longest_rise(1) */'])
    begin, end = tokens.bounds[1:3]
    low = begin + len(tokenize([text[: text.index(words)]]).hashes)
    return tokens, low, low + len(words.split()), begin, end


@pytest.mark.parametrize(
    ("text", "share", "examples"),
    [
        ("// Finds the longest rise\nint f(int x) { return g(1); }", 1, False),
        ("/**\n * Finds the longest rise.\n * prime(3) gives 2\n */\nint f(int x);", 1, True),
        ("# Finds the longest rise\n# of [3, 4]\ndef f(x): pass", 1, True),
        ('def f(x):\n    """Find the longest rise.\n    >>> f("ab")\n    """', 1, True),
        ('def f(x):\n    """Do it."""\n    print("the longest rise", f(2))', 0, False),
        ("/* Do it. */ puts(the longest rise); // as in a[0] or f(x)", 0, False),
        ("// Do it.\nthe longest rise = 3", 0, False),
    ],
)
def test_comments_and_their_examples(text, share, examples):
    assert comments(*around(text)) == (share, examples)


@pytest.mark.parametrize(
    ("name", "named"),
    [
        ("longest_rise", True),
        ("longestRise", True),
        ("FindLongestRise", True),
        ("longest rise", False),
        ("longest_rise_of", False),
        ("helper", False),
    ],
)
def test_a_function_is_known_by_its_name_in_any_casing(name, named):
    place = around(f"// Finds the longest rise\nint {name}(int[] x) {{}}")
    assert (names_function(*place, function_name(TASK)) > 0.8) == named


def test_a_task_in_prose_takes_its_name_from_its_answer():
    prose = Item("b", "Write a function to measure it.", answer="def longest_rise(x):\n    return 1")
    assert function_name(prose) == function_name(TASK)
