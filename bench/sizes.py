"""The commands that read a corpus: on very large input, and on each kind at one size and ten times that."""

import itertools
import random

from bench.timing import rate_row, rate_table, row, table
from closedbook.jsonio import dumps


def scale(bench):
    rate_table()
    huge = bench.write("huge.jsonl", bench.rows, 100)
    rate_row("`audit --no-semantic`", huge.stat().st_size, bench.run("audit", huge, "--no-semantic"))
    huge.unlink()
    everything = "\n\n".join(row["text"] for row in bench.rows)
    for length in (2, 20):
        one = bench.write("one.jsonl", [{"text": everything[: length * 10**6]}])
        rate_row("`audit`, one document", one.stat().st_size, bench.run("audit", one))
    # Further items, from the exam's with their letters and digits swapped, so that they are as varied.
    letters, dice, rows = "abcdefghijklmnopqrstuvwxyz", random.Random(0), []
    for _ in range(8):
        swap = str.maketrans(
            letters + "0123456789", "".join(dice.sample(letters, 26) + dice.sample("0123456789", 10))
        )
        swap |= {code: 0x4E00 + (code + len(rows)) % 0x5000 for code in range(0x4E00, 0x9E00)}
        rows += [_swapped(item, swap) for item in bench.items]
    many = bench.write("items/all.jsonl", [_swapped(item, {}) for item in bench.items] + rows)
    label, size = f"{len(rows) + len(bench.items):,} items", bench.text.stat().st_size
    rate_row(f"First `audit` against {label}", 0, bench.run("audit", bench.hundred, evals=many))
    rate_row(f"`audit` against {label}", size, bench.run("audit", bench.text, evals=many))


def _swapped(item, swap):
    texts = {"question": item.question.translate(swap), "answer": item.answer.translate(swap)}
    return texts | ({"choices": [choice.translate(swap) for choice in item.choices]} if item.choices else {})


def first(bench):
    rate_table()
    timing = bench.run("audit", bench.exam / "corpus.jsonl.gz", CLOSEDBOOK_CACHE=str(bench.scratch / "cache"))
    rate_row("First `audit` of the exam, empty caches", 0, timing)


def shapes(bench):
    commands = ("audit", "release", "clean", "dedup", "mix")
    table("Input", "Size", *(f"`{command}`" for command in commands))
    inputs = [("Mixed", "100 rows", bench.hundred)]
    for name, rows, suffix in _shapes(bench):
        for megabytes in (2, 20):
            sizes = itertools.accumulate(len(dumps(row)) for row in itertools.cycle(rows))
            count = next(n for n, size in enumerate(sizes, 1) if size >= megabytes * 1e6)
            chosen = [row | {"id": str(n)} for n, row in zip(range(count), itertools.cycle(rows))]
            inputs.append((name, f"{megabytes} MB", bench.write(f"shape{len(inputs)}.{suffix}", chosen)))
    for name, size, data in inputs:
        timings = [bench.run(command, data) for command in commands]
        row(name, size, *timings)


def _shapes(bench):
    rows = bench.rows[len(bench.rows) // 4 :]  # the weights were fitted with the first quarter
    texts = {
        domain: [row["text"] for row in rows if row["domain"] == domain]
        for domain in {row["domain"] for row in rows}
    }
    sentences = [
        s for text in texts["synthetic"] + texts["web"] for s in text.split(". ") if 40 < len(s) < 300
    ]
    turns = zip(sentences[::2], sentences[1::2], strict=False)
    yield (
        "Chat",
        [
            {"messages": [{"role": "user", "content": q}, {"role": "assistant", "content": a}]}
            for q, a in turns
        ],
        "jsonl",
    )
    yield (
        "Books",
        [{"text": "\n\n".join(texts["books"][n : n + 90])} for n in range(0, len(texts["books"]), 90)],
        "jsonl",
    )
    for domain in ("chinese", "code"):
        yield domain.title(), [{"text": text} for text in texts[domain]], "jsonl"
    yield "Parquet", rows, "parquet"
    items = random.Random(0).sample(bench.items, 20_000)
    leaks = [
        {"text": "\n".join([host[:600], "", i.question, *i.choices, i.answer])}
        for i, host in zip(items, itertools.cycle(texts["web"]))
    ]
    yield (
        "Every row leaks",
        [{"text": "One clean row, so that there is something to release."}, *leaks],
        "jsonl",
    )
