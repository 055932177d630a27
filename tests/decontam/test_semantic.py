import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from closedbook import Document
from decontam import Checker, CheckSettings
from decontam.items import Item
from tests.decontam.cases import AFTER, BEFORE, CASES, ITEMS, eval_set, found, quick
from tests.fake_server import Error

# What the checker cannot see. docs/checker.md counts these, so the list must stay exact.
MISSED = {"ferry japanese", "river reworded", "novelist reworded"}
ON_THE_THRESHOLD = {"beekeeper swahili"}  # a processor's rounding decides it


@pytest.fixture(scope="module")
def default():
    return Checker([eval_set(ITEMS.values())])


def test_rewordings_ports_and_translations_are_found(default):
    leaks = [(case["id"], name, text) for case in CASES for name, text in case["leaks"].items()]
    missed = {
        f"{item} {name}"
        for item, name, text in leaks
        if (item, "approximate") not in found(default, BEFORE + text + AFTER)
    }
    assert missed - ON_THE_THRESHOLD == MISSED


def test_facts_and_lookalikes_are_left_alone(default):
    assert [
        text for case in CASES for text in case["clean"].values() if found(default, BEFORE + text + AFTER)
    ] == []


def test_one_item_is_checked_like_many_and_other_sets_hide_nothing(default):
    ferry, text = ITEMS["ferry"], CASES[0]["leaks"]["reworded"]
    alone = Checker([eval_set([ferry], "one")])
    both = Checker([eval_set(ITEMS.values()), eval_set([ferry], "one")])
    [[single]], [many] = alone.check([Document.of(text)]), both.check([Document.of(text)])
    assert [f for f in many if f.eval_set == "one"] == [single]
    assert [f for f in many if f.eval_set == "own"] == default.check([Document.of(text)])[0]


@quick
@given(
    st.lists(
        st.sampled_from([t for c in CASES for t in [*c["leaks"].values(), *c["clean"].values()]]).map(
            lambda t: t.rstrip(".")
        )
        | st.text("?:_ aQ(", max_size=6),
        max_size=6,
    )
)
def test_neighbours_in_a_batch_make_no_difference(default, texts):
    documents = [Document.of(text) for text in texts]
    assert default.check(documents) == [default.check([document])[0] for document in documents]


def test_a_copy_of_the_checker_finds_the_same(default):
    text = CASES[0]["leaks"]["chinese"]
    assert (
        found(pickle.loads(pickle.dumps(default)), text) == found(default, text) == [("ferry", "approximate")]
    )


def test_thorough_mode_finds_a_bare_question_in_another_language():
    item = Item(
        "birds", "候鸟在长途迁徙时主要依靠什么来辨别方向", ("地磁场", "气味", "风声", "水温"), "地磁场"
    )
    checker = Checker([eval_set([item])], CheckSettings(thorough=True))
    asked = "What do migratory birds mainly rely on to find their direction on long journeys?"
    assert found(checker, asked) == [("birds", "approximate")]
    assert found(checker, "What do migratory birds mainly eat before they set out?") == []


def test_thorough_mode_only_adds(default):
    thorough = Checker(default.eval_sets, CheckSettings(thorough=True))
    texts = [text for case in CASES for text in case["leaks"].values()]
    usual, more = ([set(found(checker, text)) for text in texts] for checker in (default, thorough))
    assert all(a <= b for a, b in zip(usual, more, strict=True)) and usual != more


@pytest.mark.parametrize(
    ("reply", "methods"),
    [("Different.", []), ("same", ["judge"]), ("Perhaps", ["judge"]), (Error(400), ["judge"])],
)
def test_only_a_clear_no_from_the_judge_clears_a_doubtful_pair(default, fake_server, reply, methods):
    server = fake_server(lambda prompt, number: reply)
    checker = Checker(default.eval_sets, CheckSettings(judge="judge", judge_base_url=server.url))
    doubtful, copy = checker.check(
        [Document.of(CASES[0]["leaks"]["japanese"]), Document.of(ITEMS["ferry"].question)]
    )
    assert ([f.method for f in doubtful], [f.method for f in copy]) == (methods, ["ngram"])


def test_a_rewording_amid_text_on_its_own_topic_is_placed_exactly(default):
    reworded = CASES[0]["leaks"]["reworded"]
    text = f"A ferry can carry cars and people, and is often full on a Sunday.\n\n{reworded}\n\nEach crossing takes time."
    [[finding]] = default.check([Document.of(text)])
    assert finding.excerpt == reworded.removesuffix("?")
