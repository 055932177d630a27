"""`clean` beside datatrove's Gopher, C4 and FineWeb filters.

    python -m bench.clean keep CORPUS PEER_PYTHON
    python -m bench.clean language FILE.jsonl      rows with `text` and `language`
    python -m bench.clean toxicity FILE.csv        rows with `text` and `is_toxic`

CORPUS has the columns `id`, `domain` and `text`, with domains called `books` and `chinese` among others.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import curate
from bench.junk import junk
from bench.peers import datatrove
from closedbook.reading import read_rows
from curate.settings import Limits

NO_RULES = {"rules": dict.fromkeys(Limits.model_fields), "languages": ["any"], "min_language_score": 0}


def cleaned(rows, scratch, **settings):
    """Each row as it comes out, or None."""
    numbered = [row | {"id": number} for number, row in enumerate(rows)]
    curate.clean(numbered, scratch / "out", settings=curate.CleanSettings(**settings))
    kept = {row["id"]: row for row in read_rows(scratch / "out")}
    return [kept.get(number) for number in range(len(rows))]


def shares(rows, successes, column="domain"):
    hits = Counter(row[column] for row, success in zip(rows, successes, strict=True) if success)
    return {name: hits[name] / count for name, count in sorted(Counter(row[column] for row in rows).items())}


def keep(scratch, data, python):
    rows = [row for row in read_rows(data) if len(row["text"]) >= 50]
    sample = rows[:: max(len(rows) // 3000, 1)]
    ours = shares(
        rows,
        [new and new["text"] == row["text"] for row, new in zip(rows, cleaned(rows, scratch), strict=True)],
    )
    texts = datatrove(python, "filters", sample, scratch)[1]["kept"]
    kept = shares(sample, texts)
    intact = shares(sample, [text == row["text"] for row, text in zip(sample, texts, strict=True)])
    print(f"Kept byte for byte: closedbook on {len(rows)} rows; datatrove on {len(sample)} (and kept at all)")
    for domain, share in ours.items():
        print(f"  {domain:12} {share:7.1%} {intact[domain]:7.1%} ({kept[domain]:.1%})")
    long = [row for row in rows if len(row["text"]) > 300]
    sources = {"en": "books", "zh": "chinese"}
    bad = junk(
        {code: [r["text"] for r in long if r["domain"] == name] for code, name in sources.items()}, seed=1
    )
    ours = shares(bad, [new is None for new in cleaned(bad, scratch)])
    theirs = shares(bad, [text is None for text in datatrove(python, "filters", bad, scratch)[1]["kept"]])
    print(f"Junk rejected, of {len(bad)} rows: closedbook, datatrove")
    for kind, share in ours.items():
        print(f"  {kind:12} {share:7.1%} {theirs[kind]:7.1%}")
    print(f"  {'all':12} {sum(ours.values()) / len(ours):7.1%} {sum(theirs.values()) / len(theirs):7.1%}")


def language(scratch, data):
    rows = list(read_rows(data))
    right = [row["detected_language"] == row["language"] for row in cleaned(rows, scratch, **NO_RULES)]
    each = ", ".join(f"{code} {share:.1%}" for code, share in shares(rows, right, "language").items())
    print(f"Language: {sum(right) / len(right):.1%} of {len(rows)} right ({each})")


def toxicity(scratch, data):
    rows = list(read_rows(data))
    toxic = [row["is_toxic"] == "Toxic" for row in rows]
    settings = {"toxicity": {"thresholds": {"default": 1}}, "mask_personal_data": False}
    scores = [row["toxicity_score"] for row in cleaned(rows, scratch, **NO_RULES, **settings)]
    print(f"Toxicity: {len(rows)} rows, {sum(toxic)} toxic, {scores.count(None)} unchecked (counted as kept)")
    for threshold in (0.2, 0.5, 0.8, 0.9):
        cells = Counter(((score or 0) > threshold, label) for score, label in zip(scores, toxic, strict=True))
        caught, wronged = cells[True, True], cells[True, False]
        print(
            f"  above {threshold}: accuracy {(caught + cells[False, False]) / len(rows):.1%}, "
            f"recall {caught / sum(toxic):.1%}, precision {caught / (caught + wronged):.1%}"
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        parts = {part.__name__: part for part in (keep, language, toxicity)}
        parts[sys.argv[1]](Path(folder), *sys.argv[2:])
