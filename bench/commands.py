"""The other commands, on 100 rows, on many, and on ten times as many. Chat models answer at once."""

import itertools
import json

from bench.peers import BOOK
from bench.timing import CLOSEDBOOK, afresh, row, table, timed
from closedbook.jsonio import read_lines
from tests.fake_server import FakeServer


class Jobs:
    def __init__(self, bench):
        self.bench, self.out, self.side = bench, bench.scratch / "out", bench.scratch / "side"
        self.texts = texts = [row["text"][:2500] for row in bench.rows if row["domain"] in ("web", "books")]
        server = FakeServer(
            lambda prompt, n: f"Score: {3 + n % 3}" if "Score: N" in prompt else texts[n % len(texts)],
            record=False,
        )
        self.server = ["--base-url", server.url]
        self.judge = ["--reward-judge", "m", *self.server]

    def data(self, n, length=2500):
        texts = enumerate(itertools.islice(itertools.cycle(self.texts), n))
        rows = [{"id": at, "text": f"{at}. {text[:length]}", "label": at % 2} for at, text in texts]
        return self.bench.write("data.jsonl", rows)

    def generate(self, n):
        return afresh(self.out, "generate", BOOK, "-n", n, "--model", "m", *self.server)

    def augment(self, n):
        return afresh(self.out, "augment", self.data(n), "--as", "faq", "--model", "m", *self.server)

    def judged(self, n):
        return afresh(self.out, "reward", self.data(n), *self.judge, "--no-embeddings")

    def selected(self, n):
        self.judged(n)
        data = self.bench.scratch / "data.jsonl"
        return timed(
            *CLOSEDBOOK, "reward", data, *self.judge, "--no-embeddings", "--keep", 0.5, "-o", self.out
        )

    def classified(self, n):
        model = "cross-encoder/ms-marco-MiniLM-L6-v2"
        return afresh(self.out, "reward", self.data(n, 250), "--reward-model", model, "--no-embeddings")

    def run(self, n):
        recipe = self.bench.scratch / "recipe.yaml"
        settings = {"syllabus": str(BOOK), "clean": {"toxicity": False}, "reward": {"embeddings": False}}
        recipe.write_text(json.dumps(settings))
        return afresh(self.out, "run", recipe, "-n", n, "--model", "m", *self.judge, "-e", self.bench.evals)

    def review(self, n):
        sample, data = self.bench.scratch / f"sample-{n}.jsonl", self.data(n)
        export = timed(*CLOSEDBOOK, "review", "export", data, "-o", sample)
        filled = self.bench.write("filled.jsonl", [row | {"verdict": "keep"} for row in read_lines(sample)])
        apply = afresh(self.out, "review", "apply", data, "--reviews", filled)
        return apply._replace(seconds=export.seconds + apply.seconds)

    def train(self, n):
        model = self.bench.scratch / "quality.npz"
        return timed(*CLOSEDBOOK, "train-quality", "--labelled", self.data(n), "-o", model)

    def verify(self, n):
        afresh(self.out, "release", self.data(n), "-e", "demo", "--no-semantic")
        return timed(*CLOSEDBOOK, "verify", self.out)

    def rescore(self, n):
        afresh(
            self.side, "audit", self.bench.exam / "corpus.jsonl.gz", "-e", self.bench.evals, "--no-semantic"
        )
        results = [
            {"question": item.question, "choices": item.choices, "correct": at % 2}
            for at, item in enumerate(self.bench.items[:n])
        ]
        return afresh(self.out, "rescore", self.bench.write("results.jsonl", results), "--audit", self.side)


def commands(bench):
    jobs = Jobs(bench)
    table("Job", "100 rows", "N", "N rows", "10 N rows")
    for label, job, n in (
        ("`generate`", jobs.generate, 20_000),
        ("`augment`", jobs.augment, 2_000),
        ("`reward`, by a judge", jobs.judged, 2_000),
        ("The same, with a new `--keep`", jobs.selected, 2_000),
        ("`reward`, by MiniLM, on 250 characters", jobs.classified, 300),
        ("`run`, with a judge and without toxicity", jobs.run, 1_000),
        ("`review export` and `apply`", jobs.review, 5_000),
        ("`train-quality`", jobs.train, 2_000),
        ("`verify`", jobs.verify, 10_000),
        ("`rescore`", jobs.rescore, 3_000),
    ):
        row(label, job(100), f"{n:,}", job(n), job(10 * n))
