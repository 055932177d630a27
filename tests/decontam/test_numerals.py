import pytest

from closedbook.text import tokenize
from decontam.detect.numerals import figure_hash, read_numeral


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("三百六十棵", 360),
        ("二十四", 24),
        ("十二个", 12),
        ("一万零五百", 10500),
        ("两千", 2000),
        ("万一", 0),
        ("三四个", 0),
        ("一起", 0),
    ],
)
def test_chinese_numerals(text, value):
    size, read = read_numeral(tokenize([text]).chars, 0)
    assert (read if size else 0) == value
    assert figure_hash(value)[0] == tokenize([str(value)]).hashes[0]
