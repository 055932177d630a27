import random
import string
from collections import Counter
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import curate
from cli import app
from closedbook import ClosedbookError, Summary
from closedbook.jsonio import dumps
from curate.mixing.sampling import allocate


def corpus(**documents):
    """Every document has ten tokens."""
    return [{"domain": name, "text": "word " * 10} for name, count in documents.items() for _ in range(count)]


def drawn(result):
    return Counter(row["domain"] for row in result.rows)


def test_weights_and_budget_are_met_in_a_seeded_shuffle(run):
    rows, wanted = corpus(web=300, code=20, spam=5), {"weights": {"web": 3, "code": 1}, "tokens": "2k"}
    result = run("mix", rows, **wanted)
    assert drawn(result) == {"web": 150, "code": 50}
    assert set(Counter(row["id"] for row in result.rows if row["domain"] == "code").values()) == {2, 3}
    assert len({row["domain"] for row in result.rows[:20]}) == 2
    assert run("mix", rows, **wanted).rows == result.rows != run("mix", rows, **wanted, seed=1).rows
    assert result.summary.details["domains"]["code"]["repeats"] == 2.5 and not result.summary.warnings


def test_without_a_budget_nothing_repeats(run):
    assert drawn(run("mix", corpus(a=30, b=7))) == {"a": 30, "b": 7}
    assert drawn(run("mix", corpus(a=30, b=7), weights={"a": 1, "b": 1})) == {"a": 7, "b": 7}


def test_caps_hold_and_shortfalls_are_reported(run):
    rows = corpus(web=40, synthetic=400)
    result = run("mix", rows, tokens=5000, max_repeats=2, max_synthetic=0.2)
    assert drawn(result) == {"web": 80, "synthetic": 20}
    assert "1,000 of the 5,000 tokens" in result.summary.warnings[0]
    with pytest.raises(ClosedbookError, match="Did you mean `web`"):
        run("mix", rows, weights={"webb": 1})
    with pytest.raises(ClosedbookError, match="no domain `synthetic`"):
        run("mix", corpus(web=3), max_synthetic=0.5)


def test_the_synthetic_share_is_given_only_when_it_is_known(run):
    rows = corpus(book=3, human=7)
    unnamed = run("mix", rows).summary
    assert unnamed.details["synthetic_share"] is None and "synthetic" not in unnamed.headline
    assert "30.0% of them" in run("mix", rows, synthetic=["book"]).summary.headline
    with pytest.raises(ClosedbookError, match="Did you mean `book`"):
        run("mix", rows, synthetic=["bok"])


@settings(derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(st.integers(0, 9), st.integers(1, 999), st.booleans()), min_size=1, max_size=6),
    st.integers(1, 3000),
    st.sampled_from([None, 0, 0.3, 1]),
)
def test_an_allocation_breaks_no_cap(domains, budget, most):
    weights, caps, synthetic = map(np.array, zip(*domains, strict=True))
    shares = allocate(weights, caps, budget, synthetic, most)
    assert (
        (shares >= 0).all()
        and (shares <= caps * (weights > 0) + 1e-6).all()
        and shares.sum() <= budget + 1e-6
    )
    if most is None:
        assert shares.sum() == pytest.approx(min(budget, caps[weights > 0].sum()))
    else:
        assert shares[synthetic].sum() <= most * shares.sum() + 1e-6


def test_llamas_proportions_over_folders(tmp_path):
    weights = yaml.safe_load(Path("examples/llama-mix.yaml").read_text())["weights"]
    for name in weights:
        (tmp_path / name).mkdir()
        (tmp_path / name / "part.jsonl").write_bytes(dumps({"text": "word " * 10}) * 100)
    options = ["--settings", "examples/llama-mix.yaml", "--tokens", "2000", "-o", str(tmp_path / "out")]
    assert (
        CliRunner().invoke(app, ["mix", *(str(tmp_path / name) for name in weights), *options]).exit_code == 0
    )
    domains = Summary.load(tmp_path / "out").details["domains"]
    assert {name: 100 * each["share"] for name, each in domains.items()} == pytest.approx(weights)


def test_a_tokenizer_counts_the_tokens(run):
    result = run("mix", [{"text": "unbelievably"}], tokenizer="unitary/toxic-bert")
    assert result.summary.counts["tokens"] > 1


def test_doremi_prefers_real_text_to_noise_and_repetition(run):
    rng = random.Random(0)
    rows = [{"domain": "real", "text": text} for text in topics.values()]
    rows += [
        {"domain": "noise", "text": "".join(rng.choices(string.ascii_lowercase + " ", k=2000))}
        for _ in range(100)
    ]
    rows += [{"domain": "repetitive", "text": "again and " * 200}] * 100
    small = {
        "reference_steps": 300,
        "steps": 100,
        "vocabulary": 400,
        "width": 32,
        "layers": 1,
        "context": 24,
        "batch": 24,
        "learning_rate": 0.01,
    }
    weights = {
        name: each["weight"]
        for name, each in run("mix", rows, doremi=small).summary.details["domains"].items()
    }
    assert weights["real"] > 2 * max(weights["noise"], weights["repetitive"])
    assert sum(weights.values()) == pytest.approx(1)


def test_folders_are_domains_by_the_names_they_were_given(tmp_path):
    folders = [tmp_path / "out/book/release", tmp_path / "human"]
    for folder in folders:
        folder.mkdir(parents=True)
        (folder / "part.jsonl").write_bytes(dumps({"text": "word " * 10}))
    assert list(curate.mix(folders, tmp_path / "mixed").details["domains"]) == ["book", "human"]
