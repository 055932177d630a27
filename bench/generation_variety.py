"""How varied a real model's texts are with our prompts, and with one plain prompt for each section.

    python -m bench.generation_variety RECIPE DIR

The recipe names the model and `n`. Texts are saved in DIR, and not asked for again.
"""

import re
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import synth
from closedbook.jsonio import read_lines
from synth.diversity import measure, openings
from synth.generation import GENERATED

PLAIN = (
    'Write a textbook section on "{{ section }}" for a book on {{ subject }}, in about {{ words }} words.\n'
)
# Wider than the product's own rule, and apart from it: read what it prints.
CHATTY = re.compile(
    r"\W*(sure|certainly|of course|ok|okay|alright|absolutely|here|below|as an ai|i\b|great|thank)", re.I
)


def report(texts):
    words = [re.findall(r"\w+", text.lower()) for text in texts]
    grams = [set(zip(*(own[at:] for at in range(5)), strict=False)) for own in words]
    likeness = {
        (i, j): len(a & b) / max(len(a | b), 1) for (i, a), (j, b) in combinations(enumerate(grams), 2)
    }
    near = {j for (_, j), value in likeness.items() if value >= 0.5}
    print(f"  {len(texts)} texts of {sum(map(len, words)) // len(texts)} words on average")
    print(f"  near-duplicates (5-gram Jaccard of 0.5): {len(near)}; likest pair {max(likeness.values()):.2f}")
    print("  openings:", Counter(" ".join(own[:5]) for own in words).most_common(3))
    print("  openings below headings:", openings(texts).most_common(3))
    print("  possible preambles:", [text[:100] for text in texts if CHATTY.match(text)])
    print(" ", measure(texts))


if __name__ == "__main__":
    recipe, out = sys.argv[1], Path(sys.argv[2])
    (out / "prompts").mkdir(parents=True, exist_ok=True)
    (out / "prompts/lesson.jinja").write_text(PLAIN)
    for name, prompts in (("varied", None), ("plain", out / "prompts")):
        summary = synth.generate(recipe, out / name, prompts=prompts)
        print(f"{name}: rejected and asked again:", summary.tables[0].rows)
        report([row["text"] for row in read_lines(out / name / GENERATED)])
