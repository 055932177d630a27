"""A step for testing the runner. As a script (DATA OUT COUNT...), it is killed once for each count."""

import os
import signal
import sys
from pathlib import Path

from closedbook import journal
from closedbook.folder import claim
from closedbook.reading import Reader
from closedbook.runner import process
from closedbook.sources import open_sources
from closedbook.step import KEEP, Change, Reject, Step


class Sieve(Step):
    """Rejects texts with DROP in them, and changes EDIT to done."""

    name = "sieve"

    def __init__(self, batch_bytes=200, before=None, label="", forks=False):
        self.forks = forks
        self.batch_bytes, self.before, self.label, self.seen = batch_bytes, before, label, 0

    def settings(self):
        return {"label": self.label}

    def __call__(self, documents):
        if self.before:
            self.before(documents)
        self.seen += len(documents)
        return [self.decide(document) for document in documents]

    def decide(self, document):
        if "DROP" in document.text:
            return Reject("dropped", notes=[{"id": document.id}])
        at = document.text.find("EDIT")
        return KEEP if at < 0 else Change(document.edited([(at, at + 4, "done")]))


def sieve(data, out, step=None, fields=(), **options):
    sources = open_sources(data, out=out)
    with claim(out, "sieve", [source.path for source in sources]):
        return process(Reader(sources, fields, whole_row=True), step or Sieve(), out, **options)


def numbered(count):
    return [
        {"id": f"r{n}", "text": f"row {n} {['kept', 'DROP', 'EDIT', '留下'][n * n % 7 % 4]}"}
        for n in range(count)
    ]


def sieved(rows):
    return [
        row | {"text": row["text"].replace("EDIT", "done", 1)} for row in rows if "DROP" not in row["text"]
    ]


def outputs(out):
    files = (path for path in sorted(out.rglob("*")) if path.is_file() and ".closedbook" not in path.parts)
    return {str(path.relative_to(out)): path.read_bytes() for path in files}


def killed_at_call(count, data, out):
    """Run in this process, and die by SIGKILL on the `count`-th file operation inside `out`."""

    def hook(event, arguments):
        nonlocal count
        if event in ("open", "os.rename", "os.remove", "os.truncate") and str(out) in str(arguments[0]):
            count -= 1
            if count == 0:
                os.kill(os.getpid(), signal.SIGKILL)

    journal._SECONDS_BETWEEN_CHECKPOINTS = 0
    sys.addaudithook(hook)
    sieve(data, out)


if __name__ == "__main__":
    import pyarrow.parquet

    pyarrow.array([0])  # loads what Arrow imports late
    data, out, *counts = sys.argv[1:]
    for count in counts:  # forked before any thread has run, to save twenty start-ups
        if not (child := os.fork()):
            killed_at_call(int(count), data, Path(out))
            os._exit(0)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
