"""closedbook beside decon, datatrove and distilabel."""

import json
import random
import re
import shutil
import time
from collections import defaultdict
from pathlib import Path

from bench.timing import afresh, rate_row, rate_table, row, table, timed, write
from closedbook.jsonio import read_lines
from decontam import load_eval_sets
from tests.fake_server import FakeServer, prose

HERE = Path(__file__).parent
BOOK = HERE.parent / "examples/syllabi/mathematics.md"
CONCURRENCY = 256


def checker(bench):
    rate_table()
    size, large = bench.text.stat().st_size, bench.write("large.jsonl", bench.rows, 10)
    # A machine's speed drifts, so these take turns, and each gives the median of three runs.
    runs = defaultdict(list)
    for _ in range(3):
        if bench.options.decon:
            whole = _decon(bench)
            scan = float(re.search(r"Detection time +([\d.]+)s", whole.output)[1])
            runs["decon, whole run", size].append(whole)
            runs["decon, scan only", size].append(whole._replace(seconds=scan))
        runs["`audit`", size].append(bench.run("audit", bench.text))
        runs["`audit --no-semantic`", 10 * size].append(bench.run("audit", large, "--no-semantic"))
        runs["The same, 100 documents", 0].append(bench.run("audit", bench.hundred, "--no-semantic"))
    for (label, megabytes), timings in runs.items():
        rate_row(label, megabytes, sorted(timings)[1])
    for number in range(500):
        bench.write(f"many/{number}.jsonl", bench.rows[number % 50 :: 50])
    forms = {"in 500 files": bench.scratch / "many"}
    for name, suffix in (("Parquet", "parquet"), ("zstd", "jsonl.zst")):
        forms[f"as {name}"] = bench.write(f"large.{suffix}", bench.rows, 10)
    for label, data in forms.items():
        rate_row(f"`audit --no-semantic`, {label}", 10 * size, bench.run("audit", data, "--no-semantic"))


def _decon(bench):
    for eval_set in load_eval_sets([bench.evals]):
        rows = [
            {
                "eval_key": eval_set.name,
                "eval_instance_index": n,
                "doc_id": n,
                "split": "test",
                "fingerprint": f"{eval_set.name}{n}",
            }
            | {"question": item.question, "answer": item.answer}
            for n, item in enumerate(eval_set.items)
        ]
        bench.write(f"decon-evals/{eval_set.name}.jsonl", rows)
    for number in range(8):  # it gives each file one thread
        bench.write(f"decon-data/{number}.jsonl", bench.rows[number::8])
    folders = [bench.scratch / f"decon-{name}" for name in ("data", "evals", "report")]
    shutil.rmtree(folders[-1], ignore_errors=True)
    return timed(bench.options.decon, HERE / "decon_peer.py", *folders)


def curation(bench):
    rate_table()
    sample = bench.rows[:: max(len(bench.rows) // 1200, 1)]
    for command, stage in (("clean", "filters"), ("dedup", "signatures")):
        rate_row(f"`{command}`", bench.text.stat().st_size, bench.run(command, bench.text))
        if bench.options.datatrove:
            timing, reply = datatrove(bench.options.datatrove, stage, sample, bench.scratch)
            size = (bench.scratch / "peer.jsonl").stat().st_size
            rate_row(f"datatrove's {stage}, one core", size, timing._replace(seconds=reply["seconds"]))


def datatrove(python, stage, rows, scratch):
    data = write(scratch / "peer.jsonl", rows)
    timing = timed(python, HERE / "datatrove_peer.py", stage, data, LOGURU_LEVEL="ERROR")
    return timing, json.loads(timing.output)


class SlowServer(FakeServer):
    """Its replies take 0.1 to 0.9 s."""

    def __init__(self):
        texts = [prose("", number, 45) for number in range(500)]
        self.first = self.last = 0
        super().__init__(lambda prompt, number: texts[number % 500], self.wait, record=False)

    def wait(self):
        now, delay = time.monotonic(), random.uniform(0.1, 0.9)
        self.first, self.last = self.first or now, max(self.last, now + delay)
        return delay

    def report(self, label, seconds=None):
        rate = self.count / (seconds or self.last - self.first)
        row(label, f"{self.count:,}", f"{rate:.0f}", f"{rate / (2 * CONCURRENCY):.0%}")


def generation(bench):
    table("Tool", "Requests", "A second", f"Of the ideal {2 * CONCURRENCY}")
    server, out, n = SlowServer(), bench.scratch / "out", 20_000
    options = ["--model", "m", "--base-url", server.url, "--concurrency", CONCURRENCY]
    timing, rows = afresh(out, "generate", BOOK, "-n", n, *options), out / "data/generated.jsonl"
    assert len({row["id"] for row in read_lines(rows)}) == n
    server.report("closedbook")
    server.report("closedbook, from start to exit", timing.seconds)
    if python := bench.options.distilabel:
        server = SlowServer()
        timed(
            python,
            HERE / "distilabel_peer.py",
            server.url,
            rows,
            16 * CONCURRENCY,
            CONCURRENCY,
            bench.scratch,
        )
        server.report("distilabel")
