import csv
import json
from pathlib import Path

import datasets
import pytest
import yaml
from typer.main import get_command
from typer.testing import CliRunner

from cli import app
from closedbook.errors import ClosedbookError
from closedbook.jsonio import read_lines
from closedbook.reading import read_rows
from decontam import load_eval_sets, verify
from synth import export_review, run
from tests.conftest import TINY_MODEL
from tests.fake_server import prose

DEMO = Path(__file__).parents[2] / "examples/demo/recipe.yaml"
PAIR_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
BOOK = {
    "subject": "Arithmetic",
    "chapters": [{"title": "Fractions", "sections": [{"title": "Adding fractions", "concepts": ["halves"]}]}],
}
QUICK = BOOK | {"reward": False, "clean": {"toxicity": False}, "evals": "demo", "check": {"semantic": False}}
OPENING = "The parts of a whole are all of the same size, and we can add them to one another. "


def lesson(prompt, number):
    if "Score: N" in prompt:
        return f"Score: {3 + number % 3}"
    return f"Lesson {number} is about sums. {OPENING}{prose(prompt, number, 3)}"


@pytest.fixture(scope="module")
def question():
    return load_eval_sets(["demo"])[0].items[0].question


def test_run_has_every_option_that_the_messages_of_generate_can_name():
    commands = get_command(app).commands
    names = {name: {option.name for option in commands[name].params} for name in ("generate", "run")}
    assert names["generate"] <= names["run"]


def test_the_smallest_recipe_releases_no_planted_question(tmp_path, fake_server, question):
    server = fake_server(lambda prompt, n: lesson(prompt, n) + (f"\n\n{question}" if n % 10 == 0 else ""))
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(BOOK))
    out = tmp_path / "out"
    arguments = [
        "run",
        str(tmp_path / "recipe.yaml"),
        "-o",
        str(out),
        "-n",
        "20",
        "-e",
        "demo",
        "--keep",
        "1",
    ]
    arguments += [
        "--base-url",
        server.url,
        "--model",
        "writer",
        "--reward-model",
        PAIR_MODEL,
        "--no-semantic",
    ]
    result = CliRunner().invoke(app, arguments)
    assert result.exit_code == 0, result.exception
    funnel = json.loads((out / "summary.json").read_text())["details"]["funnel"]
    steps = [("generate", 20), ("reward", 20), ("clean", 20), ("dedup", 20), ("release.audit", 18)]
    assert [(step["folder"], step["kept"]) for step in funnel] == steps
    assert not any("rain barrel" in path.read_text() for path in (out / "release").rglob("*.*"))
    manifest = (out / "release/manifest.json").read_text()
    provenance = json.loads(manifest)["provenance"]
    assert provenance["models"] == {
        "writer": "writer",
        "scorers": [PAIR_MODEL],
        "toxicity": "unitary/toxic-bert",
    }
    assert provenance["counts"]["dedup"] == {"read": 20, "kept": 20}
    assert "127.0.0.1" not in manifest and str(tmp_path) not in manifest
    assert verify(out / "release").ok


def test_the_demo_on_a_real_server_catches_both_planted_questions(tmp_path, real_server):
    # So small a model does not finish a whole lesson.
    (tmp_path / "lesson.jinja").write_text("In one sentence, what is {{ section | lower }}?")
    options = {"n": 1, "prompts": tmp_path, "attempts": 3}
    summary = run(DEMO, tmp_path / "out", base_url=real_server, model=TINY_MODEL, **options)
    findings = read_lines(tmp_path / "out/release.audit/findings.jsonl")
    assert {(f["doc_id"], f["item_id"], f["level"]) for f in findings} == {
        ("planted-copy", "rain-barrel", "input_output"),
        ("planted-rewording", "salt-pan", "approximate"),
    }
    rows = datasets.load_dataset(str(tmp_path / "out/release"), split="train", cache_dir=str(tmp_path / "hf"))
    assert len(rows) == summary.counts["released"]
    assert rows["id"][-2:] == ["groundwater", "similar-but-new"]
    assert rows[0]["model"] == TINY_MODEL


def test_a_second_run_pays_and_rewrites_nothing_and_a_larger_one_adds(tmp_path, fake_server):
    server = fake_server(lesson)
    recipe = QUICK | {
        "reward": {"scorers": {"judge": "teacher"}, "embeddings": False},
        "generate": {"best_of": 2},
    }
    recipe["documents"] = str(DEMO.with_name("documents.jsonl"))

    def paid(n):
        before = len(server.requests)
        run(recipe, tmp_path, n=n, base_url=server.url, model="writer")
        asked = [(r["model"], r["messages"][0]["content"]) for r in server.requests[before:]]
        return [model for model, prompt in asked if "2 + 3 = 5" not in prompt]

    assert paid(3) == ["writer"] * 6 + ["teacher"] * 6
    steps = [next((tmp_path / step / "data").iterdir()) for step in ("reward", "gather", "clean", "dedup")]
    times = [path.stat().st_mtime_ns for path in steps]
    assert paid(3) == []
    assert [path.stat().st_mtime_ns for path in steps] == times
    assert paid(4) == ["writer"] * 2 + ["teacher"] * 2
    prompts = [row["prompt_id"] for row in read_rows(tmp_path / "release") if "prompt_id" in row]
    assert len(prompts) == len(set(prompts)) == 4


def test_a_correction_is_audited(tmp_path, fake_server, question):
    writer = {"n": 3, "base_url": fake_server(lesson).url, "model": "writer"}
    run(QUICK, tmp_path, **writer)
    export_review(tmp_path / "release", sample := tmp_path / "sample.csv")
    header, leaky, mended, _ = csv.reader(sample.open(encoding="utf-8-sig", newline=""))
    leaky[-2], mended[-2] = question, "A half and a half make one whole."
    with sample.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, leaky, mended])
    assert run(QUICK | {"reviews": [sample]}, tmp_path, **writer).counts["contaminated"] == 1
    texts = [row["text"] for row in read_rows(tmp_path / "release")]
    assert len(texts) == 2 and mended[-2] in texts


def test_a_book_in_a_third_language_is_not_cleaned_away(tmp_path, fake_server):
    text = "Un demi et un demi font un entier, car les deux parts ont la même taille et remplissent le tout."
    recipe = QUICK | {"language": "French"}
    assert (
        run(recipe, tmp_path, n=1, base_url=fake_server(lambda *_: text).url, model="m").counts["released"]
        == 1
    )


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"reward": {"kep": 0.5}}, "at reward: there is no key `kep`. Did you mean `keep`"),
        ({"reward": {"keep": 75}}, "at reward > keep: input should be less than or equal to 1"),
        (
            {"reward": {"scorers": "./missing/reward"}},
            "did not load(?s:.*)Nothing was generated.*--reward-judge",
        ),
        ({"reward": {"scorers": {"model": PAIR_MODEL, "prompt_field": "topic"}}}, "no column `topic`"),
        ({"reward": {"scorers": {"judge": "teacher", "rubric": "none.jinja"}}}, "rubric"),
        ({"reward": {"scorers": {"judge": "teacher"}, "reference": "none.jsonl"}}, "none.jsonl"),
        ({"clean": {"toxicity": {"model": "./missing/toxicity"}}}, "did not load"),
        ({"clean": {"toxicty": False}}, "at clean"),
        ({"documents": "none.jsonl"}, "none.jsonl"),
        ({"reviews": "none.csv"}, "none.csv"),
        ({"allow": "none.jsonl"}, "none.jsonl"),
        ({"evals": "none.jsonl"}, "none.jsonl"),
        ({"check": False}, "the check always runs"),
        ({"check": {"semantics": False}}, "Did you mean `semantic`"),
        ({"check": {"embedding_model": "./missing/embedder"}}, "did not load"),
    ],
)
def test_mistakes_show_before_anything_is_generated(tmp_path, fake_server, change, cause):
    server = fake_server(lesson)
    with pytest.raises(ClosedbookError, match=cause):
        run(QUICK | change, tmp_path, base_url=server.url, model="writer")
    assert not server.requests


def test_a_step_that_keeps_nothing_stops_the_run(tmp_path, fake_server):
    recipe = QUICK | {"reward": {"scorers": {"judge": "teacher"}, "min_score": 6, "embeddings": False}}
    with pytest.raises(ClosedbookError, match="Nothing is left after reward"):
        run(recipe, tmp_path, base_url=fake_server(lesson).url, model="writer")
    assert not (tmp_path / "release").exists()


def test_the_budget_covers_the_writer_and_the_judge(tmp_path, fake_server):
    server = fake_server(
        lambda prompt, n: "Score: 4" + " " * 392 if "Score: N" in prompt else lesson(prompt, n).ljust(400)
    )
    recipe = QUICK | {"reward": {"embeddings": False}}
    options = {"base_url": server.url, "model": "m", "price": (0, 10_000), "budget": 9.5}  # 1 for each reply
    with pytest.raises(ClosedbookError, match="needs the price of other"):
        run(recipe, tmp_path, n=6, reward_judge="other", **options)
    for n in (6, 7):
        with pytest.raises(ClosedbookError, match="9 is spent"):
            run(recipe, tmp_path, n=n, reward_judge="m", **options)
        assert sum("2 + 3 = 5" not in r["messages"][0]["content"] for r in server.requests) == 9
