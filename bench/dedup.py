"""`dedup`: recall, precision and memory.

    python -m bench.dedup planted|memory CORPUS
    python -m bench.dedup articles ARTICLES.txt.gz PAIRS.txt     an id and a text, or two ids, on each line

CORPUS has the columns `id`, `domain` and `text`, with domains called `books` and `chinese` among others.
"""

import gzip
import random
import re
import sys
import tempfile
from pathlib import Path

import curate
from bench.timing import afresh, write
from closedbook.jsonio import read_lines
from closedbook.reading import read_rows


def pieces(text):
    """Words and Chinese characters, split here so that the check does not lean on the code under test."""
    return re.findall(r"[\u3400-\u9fff]|[^\W\u3400-\u9fff]+", text.lower())


def jaccard(one, other):
    a, b = (
        {tuple(words[at : at + 5]) for at in range(max(len(words) - 4, 1))}
        for words in map(pieces, (one, other))
    )
    return len(a & b) / len(a | b)


def removed(rows, scratch):
    curate.dedup(rows, scratch / "out")
    return {row["id"]: row["duplicate_of"] for row in read_lines(scratch / "out/rejected/rows.jsonl")}


def articles(scratch, texts, pairs):
    with gzip.open(texts, "rt") as file:
        rows = [dict(zip(("id", "text"), line.split(" ", 1), strict=True)) for line in file]
    found = {frozenset(pair) for pair in removed(rows, scratch).items()}
    wanted = {frozenset(line.split()) for line in Path(pairs).read_text().splitlines()}
    print(f"Articles: {len(found & wanted)} of {len(wanted)} pairs found, {len(found - wanted)} others")


def planted(scratch, data):
    rng, rows, planted = random.Random(0), list(read_rows(data)), {"books": [], "chinese": []}
    for row in [row for row in rows if row["domain"] in planted and len(row["text"]) > 200]:
        units = list(row["text"]) if row["domain"] == "chinese" else re.findall(r"\S+\s*", row["text"])
        for _ in range(1 + int(len(units) * rng.uniform(0, 0.05))):
            at = rng.randrange(len(units))
            units[at : at + rng.randrange(2)] = rng.sample(units, rng.randrange(2))
        rows.append(copy := row | {"id": f"{row['id']}-copy", "text": "".join(units)})
        if jaccard(row["text"], copy["text"]) > 0.85:
            planted[row["domain"]].append(copy["id"])
    gone, texts = removed(rows, scratch), {row["id"]: row["text"] for row in rows}
    for domain, copies in planted.items():
        print(f"{domain}: {sum(copy in gone for copy in copies)} of {len(copies)} pairs above 0.85 found")
    similar = sorted((jaccard(texts[copy], texts[survivor]), copy) for copy, survivor in gone.items())
    print(
        f"{len(gone)} removed; {sum(s < 0.7 for s, _ in similar)} under 0.7; the least alike: {similar[:3]}"
    )
    print(f"Survivors that were themselves removed: {len(gone.keys() & gone.values())}")


def memory(scratch, data):
    """The growth of peak memory from 100,000 to 600,000 documents, of which a fifth are near duplicates."""
    rng, peaks = random.Random(0), []
    words = " ".join(row["text"] for row in read_rows(data) if row["domain"] == "books").split()[:100_000]
    for count in (100_000, 600_000):
        texts = [" ".join(rng.choices(words, k=60)) for _ in range(count * 4 // 5)]
        texts += [text + " again" for text in rng.sample(texts, count // 5)]
        path = write(
            scratch / "many.jsonl", ({"id": f"document-{n}", "text": t} for n, t in enumerate(texts))
        )
        timing = afresh(scratch / "out", "dedup", path)
        print(f"{count} documents: {timing}")
        peaks.append(timing.megabytes * 2**20)
    print(f"{(peaks[1] - peaks[0]) / 500_000:.0f} bytes for each further document")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        parts = {part.__name__: part for part in (articles, planted, memory)}
        parts[sys.argv[1]](Path(folder), *sys.argv[2:])
