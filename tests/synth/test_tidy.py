import pytest

from synth.tidy import breaks_off, tidy
from tests.fake_server import prose

BODY = "# Halves\n\nA half is one of two equal parts.\n\nTwo halves make a whole."


@pytest.mark.parametrize(
    "reply",
    [
        f"Sure! Here's a textbook section on halves:\n\n{BODY}",
        f"Certainly, here is the lesson you asked for.\n\n---\n\n{BODY}",
        f"Of course. I’d be happy to help with that!\n{BODY}",
        f"I'm glad you like the book. Here's a revised version of it:\n\n{BODY}",
        f"Here is how you can introduce halves:\n\nIt's great that you asked!\n\n{BODY}",
        f"Absolutely — here’s a clear, beginner-friendly lesson.\n\n{BODY}",
        f"Great question! Let's dive in.\n\n{BODY}",
        f'"Hello there! Alright, so let us talk about halves!\n{BODY}"',
        f"Please note that the instructions name no age.\n\n{BODY}",
        f"I'm ready to assist with your project. Here's a sample to get you started:\n\n{BODY}",
        f'I would like to revise this section. Here\'s my rewritten version:\n\n"{BODY}"',
        f"Here's a paragraph that explains halves.\n\n{BODY}",
        f"I'm ready for your creative work! Here's a short paragraph:\n\n{BODY}",
        f"Thanks for asking. I enjoy this topic. Here is the lesson:\n\n{BODY}",
        f"Alright, students! I'm so glad you're here!\n{BODY}",
        f"Here's how you can teach halves: {BODY}",
        f'Here\'s a draft of a chapter for a book called "Parts." {BODY}',
        f"Let me draft that chapter for you.\n{BODY}",
        f"**Here are three worked examples:**\n\n{BODY}",
        f"Okay, here you go:\n```markdown\n{BODY}\n```\nHope this helps!",
        f"{BODY}\n\n---\n\nLet me know if you would like more exercises.",
        f"{BODY} I hope this helps! Feel free to ask.",
        f"{BODY}\n\nWould you like me to add a quiz?\n\n(Word count: 14)",
        f"好的！以下是为您编写的教材：\n\n{BODY}\n\n希望这些内容对你有帮助！",
        f"当然可以，下面是一篇教程：\n{BODY}\n如果需要更多习题，请告诉我。",
    ],
)
def test_chat_is_taken_off(reply):
    assert tidy(reply) == (BODY, None)


@pytest.mark.parametrize(
    "text",
    [
        "Of course, not every fraction is less than one. Some are larger.",
        "Here is a puzzle: which is larger, a half or a third?",
        "Absolutely convergent series can be rearranged at will.",
        "I have a cake and cut it in two. Each section is a half.",
        "All right angles are equal. Euclid took that as a postulate.",
        '"Hello, Anna," said Ben. He cut the cake in two.',
        '"Okay, half each," said Anna. Ben cut the cake.',
        '"I will give you half," said Ben. He cut the cake.',
        "I can't help but notice that both halves are equal.",
        "Ben: Is a half always equal?\nTeacher: Yes. Let me know if you find one that is not.",
        "可以把一个苹果分成两半。如果两半一样大，这告诉我们每份是二分之一。",
        "```python\ndef half(x):\n    return x / 2\n```",
        "| a | b | product |\n|-----|-----|-----|\n"
        + "".join(f"| 7 | {n} | {7 * n} |\n" for n in range(40))[:-1],
        "\n".join(f"Exercise {n}. {prose('', n, 2)}\nCheck the result by substituting it." for n in range(6)),
    ],
)
def test_real_text_is_left_whole(text):
    assert tidy(text) == (text, None)


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ("I'm sorry, but as a language model, I cannot write that.", "refused"),
        ("抱歉，我无法提供这方面的内容。", "refused"),
        ("Sure! Here is the section:", "empty"),
        ("Here's a draft. I've tried to keep it plain. Please feel free to modify or discard it.", "empty"),
        (prose("", 0) + " and so on" * 80, "loop"),
        (prose("", 0) + "一半就是二分之一。" * 30, "loop"),
        (" ".join([prose("", 0, 6)] * 3), "loop"),
    ],
)
def test_what_is_no_use_is_named(reply, reason):
    assert tidy(reply)[1] == reason


@pytest.mark.parametrize(
    ("text", "broken"),
    [
        ("Halves are equal parts. To add them, we first", True),
        ("一半是两等份中的一份。要把它们相加，先", True),
        ("Try it:\n```python\nprint(1 / 2", True),
        ("Halves are equal parts. Add them first.", False),
        ("Halves are equal parts. The answer is 4", False),
        ("Which is the capital?\nC. Porto\nD. Madrid", False),
        ("We add both. So the answer is blue", False),
        ("Add them. The area is 12 cm", False),
        ("You need:\n- A ruler. Any will do", False),
        ("Which is larger?\nAnswer: a half", False),
        ("def half(x):\n    # Exact. Never rounded\n    return x / two", False),
    ],
)
def test_breaking_off(text, broken):
    assert breaks_off(text) == broken
