"""The same jobs through the command, Python and HTTP."""

import http.client
import json
import random
import re
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

from bench.timing import CLOSEDBOOK, row, table, timed
from closedbook.formats.base import chunk_rows
from closedbook.jsonio import dumps, read_lines

CALLS = {
    "audit": "import decontam; decontam.audit(data, out, evals=[evals])",
    "release": "import decontam; decontam.release(data, out, evals=[evals])",
    **{name: f"import curate; curate.{name}(data, out)" for name in ("clean", "dedup", "mix")},
}


def interfaces(bench):
    bench.run("audit", bench.text)
    expected = defaultdict(list)
    for finding in read_lines(bench.scratch / "out/findings.jsonl"):
        expected[finding["doc_id"]].append(finding)
    with serving(bench.evals) as port:
        batches = [[row for _, row in chunk.rows()] for chunk in chunk_rows(bench.rows, 4 * 2**20)]
        served = send(port, batches, 1, expected)
        singles = [[row] for row in random.Random(0).sample(bench.rows, 1000)]
        rate = len(singles) / send(port, singles, 32, expected)
        cuts = statistics.quantiles(latencies(port, bench.rows), n=20)
    table(f"{bench.text.stat().st_size / 1e6:.0f} MB", "Command", "Python", "HTTP, in batches of 4 MB")
    for name, call in CALLS.items():
        shutil.rmtree(out := bench.scratch / f"python-{name}", ignore_errors=True)
        script = f"import sys; data, out, evals = sys.argv[1:]; {call}"
        python = timed(sys.executable, "-c", script, bench.text, out, bench.evals)
        row(f"`{name}`", bench.run(name, bench.text), python, f"{served:.1f} s" * (name == "audit"))
    table("Request", "Result")
    row("A 4 KB document, median and 95th percentile", f"{cuts[9]:.1f} ms, {cuts[18]:.1f} ms")
    row("Single documents, from 32 clients", f"{rate:.0f} a second")


@contextmanager
def serving(evals):
    with subprocess.Popen(
        [*CLOSEDBOOK, "serve", "--port", "0", "-e", evals], stderr=subprocess.PIPE
    ) as server:
        try:
            yield next(int(m[1]) for line in server.stderr if (m := re.search(rb"127\.0\.0\.1:(\d+)", line)))
        finally:
            server.terminate()


def post(connection, body):
    connection.request("POST", "/v1/check", body, {"Content-Type": "application/json"})
    return json.loads(connection.getresponse().read())["findings"]


def send(port, groups, clients, expected):
    """The seconds that it takes. Every reply must equal the audit's findings."""

    def ask(body):
        with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
            return post(connection, body)

    def gist(findings):
        return [
            [f[key] for key in ("doc_id", "eval_set", "item_id", "level", "start", "end")] for f in findings
        ]

    bodies = [dumps({"documents": group}) for group in groups]
    began = time.perf_counter()
    with ThreadPoolExecutor(clients) as pool:
        replies = list(pool.map(ask, bodies))
    seconds = time.perf_counter() - began
    for group, reply in zip(groups, replies, strict=True):
        assert gist(reply) == gist(f for row in group for f in expected[str(row["id"])])
    return seconds


def latencies(port, rows):
    """In milliseconds, for documents of 4 KB over one connection."""
    connection, taken = http.client.HTTPConnection("127.0.0.1", port), []
    for start in random.Random(0).choices(range(len(rows)), k=200):
        text = "\n\n".join(row["text"] for row in rows[start : start + 100]).encode()[:4096]
        body = dumps({"documents": [{"id": "a", "text": text.decode(errors="ignore")}]})
        began = time.perf_counter()
        post(connection, body)
        taken.append(1000 * (time.perf_counter() - began))
    return taken
