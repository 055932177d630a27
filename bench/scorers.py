"""How often a scorer ranks a good section above a spoilt copy of it.

    python -m bench.scorers bench/sections.jsonl 'SCORER' ...

Each row has a `prompt` and a `text` on a topic of its own; ours are model-written. A SCORER is as in a
recipe, such as `cross-encoder/ms-marco-MiniLM-L6-v2` or `{judge: {model: NAME, base_url: URL}}`.
Ties and texts that got no score count as misses.
"""

import re
import sys
import tempfile
from itertools import product
from pathlib import Path

import yaml

from closedbook.jsonio import read_lines
from closedbook.reading import read_rows
from synth import RewardSettings, reward

FAULTS = ("cut_off", "off_topic", "looping")


def copies(sections):
    for number, section in enumerate(sections):
        text = section["text"]
        sentences = re.split(r"(?<=[.!?。])", text)
        first_half = sentences[: len(sentences) // 2]
        looping = "".join(first_half + first_half[-1:] * (len(sentences) - len(first_half)))
        other = sections[(number + 1) % len(sections)]["text"]
        spoilt = {"cut_off": text[: len(text) // 2].rstrip(".。 \n"), "off_topic": other, "looping": looping}
        for kind, copy in ({"good": text} | spoilt).items():
            yield {"id": f"{kind} {number}", "prompt": section["prompt"], "text": copy}


def main(out, path, *scorers):
    sections = list(read_rows(path))
    print(f"{len(sections)} pairs of each kind", *FAULTS, "all", "unscored", sep=" | ")
    for scorer, demote in product(scorers, (True, False)):
        settings = RewardSettings(scorers=yaml.safe_load(scorer), demote=demote, embeddings=False)
        unscored = reward(copies(sections), out, settings=settings).counts["unscored"]
        scores = {row["id"]: row["reward_score"] for row in read_lines(Path(out, "scores.jsonl"))}
        scores = {name: float("nan") if score is None else score for name, score in scores.items()}
        wins = [
            sum(scores[f"good {n}"] > scores[f"{fault} {n}"] for n in range(len(sections))) / len(sections)
            for fault in FAULTS
        ]
        name = scorer if demote else f"{scorer} --no-demote"
        print(name, *(f"{share:.0%}" for share in (*wins, sum(wins) / len(wins))), unscored, sep=" | ")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(folder, *sys.argv[1:])
