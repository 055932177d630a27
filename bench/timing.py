"""Run whole commands as a user would, and print Markdown tables of their times and memory."""

import itertools
import os
import shutil
import subprocess
import sys
import time
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq
from xopen import xopen

from closedbook.jsonio import dumps

CLOSEDBOOK = [sys.executable, "-m", "cli"]
# A child inherits its parent's peak memory, so a fresh small process starts it and reports.
LAUNCHER = (
    "import resource, subprocess, sys; code = subprocess.call(sys.argv[1:]);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(code)"
)


class Timing(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of its largest process."""
    output: str

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.megabytes:,.0f} MB"


def timed(*command, **environment):
    began = time.perf_counter()
    words = [sys.executable, "-S", "-c", LAUNCHER, *map(str, command)]
    result = subprocess.run(words, capture_output=True, text=True, env=os.environ | environment)
    if result.returncode > 1 or "Traceback" in result.stderr:
        sys.exit(f"{command} failed: {result.stderr}")
    output, _, peak = result.stdout.rstrip().rpartition("\n")
    return Timing(time.perf_counter() - began, int(peak) / 1024, output)


def afresh(out, *arguments, **environment):
    """Time a closedbook command that writes to a new folder."""
    for folder in (out, f"{out}.audit"):
        shutil.rmtree(folder, ignore_errors=True)
    return timed(*CLOSEDBOOK, *arguments, "-o", out, **environment)


def write(path, rows, copies=1):
    path.parent.mkdir(exist_ok=True)
    if path.suffix == ".parquet":
        pq.write_table(pa.concat_tables([pa.Table.from_pylist(rows)] * copies), path, row_group_size=10_000)
    else:
        with xopen(path, "wb", threads=0) as file:
            file.writelines(itertools.repeat(b"".join(map(dumps, rows)), copies))
    return path


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def table(*columns):
    print()
    row(*columns)
    print("|" + "---|" * len(columns))


def rate_table():
    table("Job", "MB", "Seconds", "MB/s", "Peak MB")


def rate_row(label, size, timing):
    rate = f"{size / 1e6 / timing.seconds:.{1 if size > timing.seconds * 1e6 else 2}f}" if size > 1e6 else ""
    row(
        label, f"{size / 1e6:,.1f}" if size else "", f"{timing.seconds:.1f}", rate, f"{timing.megabytes:,.0f}"
    )
