import html
import random
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from closedbook import ClosedbookError, Document
from decontam import Checker, CheckSettings
from decontam.items import Item
from tests.decontam.cases import AFTER, BEFORE, ITEMS, eval_set, found, quick

COPIES = CheckSettings(semantic=False)


def posed(item, order=None):
    choices = order or item.choices
    return item.question + "".join(
        f"\n{label}) {choice}" for label, choice in zip("ABCD", choices, strict=False)
    )


@pytest.fixture(scope="module")
def copies():
    return Checker([eval_set(ITEMS.values())], COPIES)


@pytest.mark.parametrize("item", ITEMS.values(), ids=ITEMS)
def test_a_copy_is_found_with_its_level_and_place(copies, item):
    assert found(copies, BEFORE + posed(item) + AFTER) == [(item.id, "input")]
    text = f"{BEFORE}{posed(item)}\nAnswer: {item.answer}{AFTER}"
    [[finding]] = copies.check([Document.of(text)])
    assert (finding.item_id, finding.level, finding.start) == (item.id, "input_output", len(BEFORE))
    assert finding.end <= len(text) - len(AFTER)


@quick
@given(st.sampled_from(list(ITEMS.values())), st.randoms(use_true_random=False), st.integers(0, 3))
def test_layout_and_option_order_hide_nothing(copies, item, dice, layout):
    text = posed(item, dice.sample(item.choices, len(item.choices)))
    forms = text.upper(), textwrap.fill(text, 25), f"<p>{html.escape(text)}</p>", text.replace(" ", " **")
    assert found(copies, BEFORE * dice.randrange(40) + forms[layout] + AFTER) == [(item.id, "input")]


@quick
@given(st.sampled_from(["ferry", "beekeeper", "painter", "guilds"]), st.integers(0, 10**6))
def test_one_word_in_ten_may_be_edited(copies, name, seed):
    dice, words = random.Random(seed), posed(ITEMS[name]).split(" ")
    for at in dice.sample(range(len(words)), len(words) // 10):
        words[at] = dice.choice(["", f"really {words[at]}", words[at][::-1]])
    assert [item for item, _ in found(copies, BEFORE + " ".join(words) + AFTER)] == [name]


def test_other_numbers_make_an_approximate_copy(copies):
    assert found(copies, ITEMS["ferry"].question.replace("48", "5120")) == [("ferry", "approximate")]


@pytest.mark.parametrize(
    ("reply", "level"),
    [
        ("A", "input_output"),
        ("The correct answer is (A).", "input_output"),
        ("Answer: C", "input"),
        ("Hm.", "input"),
        ("Answer with a single letter.", "input"),
        ("Choose the correct answer: A, B, C or D.", "input"),
        ("Reply with one letter only, please.\n\nA", "input_output"),
        ("Both bodies tug at the sea, and their pulls add up, so the answer is A.", "input_output"),
    ],
)
def test_the_answer_may_be_in_the_next_turn(copies, reply, level):
    assert found(copies, f"{posed(ITEMS['tides'])}\n\n{reply}") == [("tides", level)]


def test_every_leak_and_every_repeat_is_reported(copies):
    text = (ITEMS["ferry"].question + " ") * 3 + ITEMS["painter"].question
    results = copies.check([Document.of(text)] * 1000)
    assert all(
        [(f.item_id, len(f.spans)) for f in each] == [("ferry", 3), ("painter", 1)] for each in results
    )


def test_a_long_solution_counts_alone_and_a_short_one_does_not():
    solution = (
        "Label the lockers clockwise from the gymnasium door, and notice that each janitor reverses exactly the "
        "lockers whose label is a multiple of his badge. A locker therefore finishes open precisely when its label "
        "has an odd quantity of divisors, which happens only for perfect squares, and there are 31 below 1000."
    )
    checker = Checker(
        [
            eval_set(
                [
                    Item("lockers", "How many of the 1000 lockers stay open at the end?", (), solution),
                    ITEMS["add"],
                ]
            )
        ],
        COPIES,
    )
    assert found(checker, solution) == [("lockers", "approximate")]
    assert found(checker, ITEMS["add"].answer) == []


def test_a_shared_instruction_and_a_quoted_source_are_no_leak():
    instruction = (
        "Read the following problem carefully, reason step by step, and put your final result in a box. "
    )
    source = (
        "We who signed below have laboured fourteen winters in the salt pans of the northern marsh, and have seen "
        "our wages halved while the toll upon the causeway was doubled. We beg the council to hear us before the "
        "spring tides, for our children go barefoot and the granary is locked against us."
    )
    ask = "Which grievance do the petitioners stress most?"
    items = [
        ITEMS[name]._replace(question=instruction + ITEMS[name].question)
        for name in ("ferry", "beekeeper", "painter", "cone")
    ]
    items.append(
        Item("petition", f"{source}\n{ask}", ("Falling pay", "Foreign rule", "Religion"), "Falling pay")
    )
    checker = Checker([eval_set(items)])
    assert found(checker, instruction + "What is the longest river in Peru?") == found(checker, source) == []
    assert [item for item, _ in found(checker, ITEMS["ferry"].question)] == ["ferry"]
    assert found(checker, f"{source}\n{ask}") == [("petition", "input")]


def test_a_generic_stem_counts_only_with_its_options():
    item = Item(
        "stem",
        "Which of the following is true?",
        ("Bats are blind", "Whales breathe air", "Spiders are insects"),
        "Whales breathe air",
    )
    checker = Checker([eval_set([item])])
    assert found(checker, posed(item)) == [("stem", "input")]
    assert found(checker, posed(item, ["Iron floats", "Ice is colder than steam", "Glass is a metal"])) == []


def test_slight_items_are_named_and_a_set_of_them_is_an_error():
    slight = Item("sum", "1 + 1 = ?", (), "2")
    assert Checker([eval_set([slight, ITEMS["ferry"]])], COPIES).unchecked == {"own": ["sum"]}
    with pytest.raises(ClosedbookError, match="too slight"):
        Checker([eval_set([slight])], COPIES)


@pytest.mark.parametrize(
    ("item", "text"),
    [
        (
            Item("x", "What is the capital of France?", (), "Paris"),
            "What is the capital of France?\nAnswer: Paris",
        ),
        (
            Item(
                "x",
                "",
                ("The senators who praised the nurse admire themselves.", "The senators admire herself."),
                "The senators who praised the nurse admire themselves.",
            ),
            "The senators who praised the nurse admire themselves.\nThe senators admire herself.",
        ),
        (
            Item(
                "x",
                "Then she pours the batter into a pan and",
                ("flips the pancake with a wooden spatula once bubbles form.", "sleeps."),
                "flips the pancake with a wooden spatula once bubbles form.",
            ),
            "Then she pours the batter into a pan and flips the pancake with a wooden spatula once bubbles form.",
        ),
        (
            ITEMS["ferry"],
            ITEMS["ferry"].question.replace(
                " On",
                '</span><span style="font-family: Arial, serif; font-size: 11pt; color: #000; font-weight: 400; font-style: normal"> On',
            ),
        ),
        (ITEMS["ferry"], ITEMS["ferry"].question.replace(". ", ".\\n")),
    ],
)
def test_less_usual_copies_are_found(item, text):
    capitals = [
        Item(land, f"What is the capital of {land}?", (), city)
        for land, city in (("Peru", "Lima"), ("Spain", "Madrid"), ("Italy", "Rome"))
    ]
    [(name, level)] = found(Checker([eval_set([item, *capitals])], COPIES), text)
    assert (name, level != "approximate") == (item.id, True)


def test_a_stem_that_many_share_is_found_by_its_answer():
    things = [
        f"{colour} {beast}"
        for colour in ("Crimson", "Spotted", "Arctic", "Giant", "Pygmy", "Desert")
        for beast in ("otters", "herons", "geckos", "lemurs", "voles")
    ]
    answers = [f"{thing} hibernate beneath {number} rotting logs" for number, thing in enumerate(things, 10)]
    items = [
        Item(a, "Which of the following statements is true?", (a, f"{thing} can fly"), a)
        for a, thing in zip(answers, things, strict=True)
    ]
    text = f"{items[0].question}\nAnswer: {answers[0]}"
    assert found(Checker([eval_set(items)], COPIES), text) == [(answers[0], "input_output")]


@pytest.mark.parametrize(
    ("item", "text"),
    [
        (
            Item("x", "who wrote the declaration of independence", (), "Thomas Jefferson"),
            "The man who wrote the Declaration of Independence, Thomas Jefferson, later became president.",
        ),
        (
            Item(
                "x",
                "Water boils at ____ degrees Celsius at standard atmospheric pressure at sea level.",
                (),
                "100",
            ),
            "Water boils at 100 degrees Celsius at standard atmospheric pressure at sea level.",
        ),
    ],
)
def test_a_fact_in_the_words_of_a_question_is_no_leak(item, text):
    assert found(Checker([eval_set([item])]), text) == []


def test_in_a_labelling_task_the_text_is_the_item():
    ask, labels = "Is this review positive or negative?", ("positive", "negative")
    reviews = [
        "The kettle leaked on the second morning and the seller never wrote back to me.",
        "These boots kept my feet dry through a whole week of Scottish rain.",
    ]
    checker = Checker(
        [eval_set([Item(str(n), ask, labels, labels[1 - n], review) for n, review in enumerate(reviews)])]
    )
    assert found(checker, f"I loved this film.\n{ask}\nA. positive\nB. negative") == []
    assert found(checker, f"{reviews[0]}\n{ask}\nA. positive\nB. negative") == [("0", "input")]


def test_options_after_an_instruction_belong_to_the_finding(copies):
    pause = "\n\nThink it over for a minute before you look at the options that are printed here below, and circle one.\n"
    text = posed(ITEMS["tides"]).replace("\nA)", f"{pause}\nA)") + "\n\nAnswer: A"
    [[finding]] = copies.check([Document.of(text)])
    assert (finding.level, finding.end) == ("input_output", len(text))


@pytest.mark.parametrize(
    ("right", "wrong", "level"),
    [
        ("- [x] {}", "- [ ] {}", "input_output"),
        ("**A) {}**", "B) {}", "input_output"),
        ("A) **{}**", "B) {}", "input_output"),
        ("A) {} ✓", "B) {}", "input_output"),
        ("☑ {}", "☒ {}", "input_output"),
        ("**A) {}** ✓", "**B) {}**", "input_output"),
        ("**A) {}**", "**B) {}**", "input"),
        ("A) {}", "B) {} ✓", "input"),
    ],
)
def test_the_right_option_counts_as_marked_only_if_it_alone_is(copies, right, wrong, level):
    item = ITEMS["tides"]
    lines = [(right if choice == item.answer else wrong).format(choice) for choice in item.choices]
    for gap in "\n" if right.startswith("☑") else "\n ":
        assert found(copies, gap.join([item.question, *lines])) == [("tides", level)]


def test_a_working_that_ends_in_the_result_has_answered(copies):
    assert found(copies, ITEMS["beekeeper"].question + " She sells 170 jars and earns 1360 dollars.") == [
        ("beekeeper", "input_output")
    ]
    asked = posed(ITEMS["enzyme"]) + "\nEnzymes work in cells, and do so by "
    assert found(copies, asked + "lowering the activation energy.") == [("enzyme", "input_output")]
    assert found(copies, asked + "lowering the activation energy or raising the temperature?") == [
        ("enzyme", "input")
    ]
