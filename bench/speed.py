"""Time every command and interface, and print the tables of docs/speed.md.

    python -m bench.speed TEXT_FOLDER EXAM_FOLDER [--decon PYTHON] [--datatrove PYTHON] [--distilabel PYTHON]

TEXT_FOLDER holds JSON Lines with `id`, `text` and `domain`. EXAM_FOLDER has corpus.jsonl.gz and eval_sets/.
Each PYTHON is an interpreter that has that peer. Scratch files take about 8 GB.
"""

import argparse
import tempfile
from pathlib import Path

from bench import commands, interfaces, peers, sizes
from bench.timing import afresh, write
from closedbook.reading import read_rows
from decontam import load_eval_sets

SECTIONS = {
    section.__name__: section
    for section in (
        peers.checker,
        peers.curation,
        peers.generation,
        interfaces.interfaces,
        sizes.scale,
        sizes.first,
        sizes.shapes,
        commands.commands,
    )
}


class Bench:
    def __init__(self, options, scratch):
        self.options, self.scratch, self.exam = options, scratch, options.exam
        self.evals = options.exam / "eval_sets"
        self.rows = list(read_rows(options.text))
        self.items = [item for eval_set in load_eval_sets([self.evals]) for item in eval_set.items]
        self.text = self.write("text/all.jsonl", self.rows)
        self.hundred = self.write("hundred.jsonl", self.rows[:100])
        for command in ("audit", "clean", "dedup", "mix"):  # compile and index first
            self.run(command, self.hundred)

    def write(self, name, rows, copies=1):
        return write(self.scratch / name, rows, copies)

    def run(self, command, data, *options, evals=None, **environment):
        checks = ["-e", evals or self.evals] if command in ("audit", "release") else []
        return afresh(self.scratch / "out", command, data, *checks, *options, **environment)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path)
    parser.add_argument("exam", type=Path)
    for peer in ("decon", "datatrove", "distilabel"):
        parser.add_argument(f"--{peer}")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(options, Path(scratch))
        for name in options.only:
            SECTIONS[name](bench)


if __name__ == "__main__":
    main()
