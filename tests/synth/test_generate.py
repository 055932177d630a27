import json
import random
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from typer.testing import CliRunner

import synth
from cli import app
from closedbook import ClosedbookError
from closedbook.chat import api, batch
from closedbook.jsonio import read_lines
from tests.conftest import TINY_MODEL
from tests.fake_server import DROP, Completion, Error, prose

BOOK = Path(__file__).parents[2] / "examples/syllabi/mathematics.md"


def generate(server, out, n=20, recipe=BOOK, **settings):
    return synth.generate(recipe, out, n=n, base_url=server.url, **{"model": "m"} | settings)


def rows(out, name="data/generated.jsonl"):
    return list(read_lines(out / name))


def test_rows_record_how_they_were_made(fake_server, tmp_path):
    server = fake_server(lambda prompt, number: f"Sure! Here is the section:\n\n{prose(prompt, 0)}")
    summary = generate(server, tmp_path, 5, best_of=2, price=(1, 2))
    made = rows(tmp_path)
    assert (
        summary.counts["kept"] == len({row["id"] for row in made}) == len({row["seed"] for row in made}) == 10
    )
    assert len({(row["prompt_id"], row["prompt"]) for row in made}) == 5
    assert {row["text"] for row in made} == {prose("", 0)}
    assert all(row["section"] in row["prompt"] and row["model"] == "m" for row in made)
    assert summary.details["cost"] == pytest.approx(
        sum(row["prompt_tokens"] + 2 * row["completion_tokens"] for row in made) / 1e6
    )
    assert server.url not in (tmp_path / "summary.json").read_text()


def test_a_larger_n_extends_and_a_smaller_one_discards_nothing(fake_server, tmp_path):
    server = fake_server()
    generate(server, tmp_path / "a", 10)
    generate(server, tmp_path / "a", 30)
    stamp = (tmp_path / "a/data/generated.jsonl").stat().st_mtime_ns
    assert "25 texts of an earlier" in generate(server, tmp_path / "a", 5).warnings[0]
    assert (server.count, (tmp_path / "a/data/generated.jsonl").stat().st_mtime_ns) == (30, stamp)
    generate(server, tmp_path / "b", 30)
    extended, direct = ({(row["id"], row["prompt"]) for row in rows(tmp_path / name)} for name in "ab")
    assert extended == direct


@pytest.mark.parametrize(
    "change", [{"model": "other"}, {"temperature": 1}, {"seed": 1}, {"formats": ["faq"]}, {"words": 50}]
)
def test_replies_are_not_mixed_or_discarded_when_settings_change(fake_server, tmp_path, change):
    server = fake_server()
    generate(server, tmp_path)
    with pytest.raises(ClosedbookError, match=f"`{min(change)}` has changed"):
        generate(server, tmp_path, 30, **change)
    assert server.count == len(rows(tmp_path)) == 20


def test_a_mistake_that_cost_nothing_does_not_tie_the_folder(fake_server, tmp_path):
    with pytest.raises(ClosedbookError, match="does not serve"):
        generate(fake_server(lambda prompt, number: Error(404)), tmp_path, model="typo")
    assert generate(fake_server(), tmp_path).counts["kept"] == 20


def test_bad_replies_are_rejected_with_their_reason_and_asked_again(fake_server, tmp_path):
    bad = [Completion("half", "length"), "", "I'm sorry, but I can't help with that.", "It goes round. " * 80]
    server = fake_server(lambda prompt, number: bad[number] if number < 4 else prose(prompt, number))
    assert generate(server, tmp_path).counts["kept"] == 20
    rejected = rows(tmp_path, "rejected/rows.jsonl")
    assert sorted(record["reason"] for record in rejected) == ["cut_off", "empty", "loop", "refused"]
    assert len({body["seed"] for body in server.requests}) == server.count == 24


def test_a_raised_token_limit_asks_only_for_what_was_cut_off(fake_server, tmp_path):
    def reply(prompt, number):
        short = "university" in prompt and server.requests[-1]["max_tokens"] < 1000
        return Completion(prose(prompt, number), "length" if short else "stop")

    server = fake_server(reply)
    summary = generate(server, tmp_path, max_tokens=500)
    missing = summary.counts["missing"]
    assert missing and server.count == 20 + 2 * missing and "--max-tokens" in summary.warnings[0]
    assert generate(server, tmp_path, max_tokens=500).counts["replies_this_run"] == 0
    assert generate(server, tmp_path, max_tokens=1000).counts["replies_this_run"] == missing
    assert len(rows(tmp_path)) == 20


def test_settings_that_spoil_every_reply_stop_the_spending(fake_server, tmp_path):
    server = fake_server(lambda prompt, number: Completion("half", "length"))
    with pytest.raises(ClosedbookError, match="Raise --max-tokens"):
        generate(server, tmp_path, 5000, concurrency=8)
    assert server.count < 60


def test_replies_on_their_way_are_saved_when_the_quota_runs_out(fake_server, tmp_path):
    spent = Error(429, code="insufficient_quota")
    server = fake_server(lambda prompt, number: spent if number == 7 else prose(prompt, number), lambda: 0.1)
    with pytest.raises(ClosedbookError, match="quota"):
        generate(server, tmp_path, 40, concurrency=8)
    assert len(rows(tmp_path)) == len(server.paid) >= 7
    generate(server, tmp_path, 40)
    assert len(rows(tmp_path)) == len(server.paid) == 40


@pytest.mark.parametrize("max_tokens", [None, 400])
def test_a_budget_is_kept_over_runs(fake_server, tmp_path, max_tokens):
    server = fake_server(lambda prompt, number: prose(prompt, 0))
    settings = {"price": (0, 1000), "max_tokens": max_tokens, "concurrency": 256}
    for _ in range(2):
        with pytest.raises(ClosedbookError, match="budget of 5 is reached"):
            generate(server, tmp_path, 100, budget=5, **settings)
        assert 4.5 < sum(row["completion_tokens"] for row in rows(tmp_path)) / 1000 <= 5
    generate(server, tmp_path, 100, budget=50, **settings)
    assert server.count == 100


def test_a_server_that_dies_leaves_the_work_resumable(fake_server, tmp_path, monkeypatch):
    monkeypatch.setattr(api, "BACKOFF", (0.02,) * 8)

    def dying(prompt, number):
        if number == 30:
            threading.Thread(target=server.close).start()
        return prose(prompt, number) if number < 30 else DROP

    server, revived = fake_server(dying), fake_server()
    with pytest.raises(ClosedbookError, match="gives no replies"):
        generate(server, tmp_path, 100, concurrency=4)
    server.thread.join()
    saved = len(rows(tmp_path))
    with (tmp_path / "data/generated.jsonl").open("ab") as file:
        file.write(b'{"id": "torn by a power cut')
    generate(revived, tmp_path, 100)
    assert (len(rows(tmp_path)), revived.count) == (100, 100 - saved)


def test_faults_and_kills_lose_nothing_and_cost_only_what_was_in_flight(fake_server, tmp_path):
    chance, kills, running = random.Random(0), [400, 900, 1500], []
    faults = [Error(429, headers={"retry-after-ms": "5"}), Error(500), Error(503), DROP]

    def reply(prompt, number):
        if kills and len(server.paid) >= kills[0]:
            kills.pop(0)
            running[-1].kill()
        return chance.choice(faults) if chance.random() < 0.2 else prose(prompt, number)

    server = fake_server(reply, lambda: chance.uniform(0, 0.02))
    options = ["-o", tmp_path, "-n", "2000", "--model", "m", "--base-url", server.url, "--concurrency", "64"]
    for _ in range(4):
        running.append(subprocess.Popen([sys.executable, "-m", "cli", "generate", BOOK, *options]))
        running[-1].wait()
    assert [process.returncode for process in running] == [-9, -9, -9, 0]
    assert len(rows(tmp_path)) == len({row["id"] for row in rows(tmp_path)}) == 2000
    assert len(server.paid) - 2000 <= 3 * 64
    print(f"{server.count} requests, {len(server.paid) - 2000} paid twice")


def test_batches_are_joined_by_id_and_failures_are_asked_again(fake_server, tmp_path):
    faults = {2: Error(500), 5: DROP}
    server = fake_server(lambda prompt, number: faults.get(number, prompt))
    generate(server, tmp_path, batch=True, batch_size=8)
    assert [row["text"] == row["prompt"] for row in rows(tmp_path)] == [True] * 20
    assert (len(server.batches), len(server.paid)) == (4, 20)


@pytest.mark.parametrize("killed", ["waiting", "before the name was noted", "collecting"])
def test_a_batch_is_never_paid_for_twice(fake_server, tmp_path, monkeypatch, killed):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    server = fake_server()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(batch.Batches, "_forget" if killed == "collecting" else "_find", interrupt)
        generate(server, tmp_path, batch=True)
    if killed == "before the name was noted":
        (note,) = tmp_path.glob(".closedbook/batches/*.json")
        note.write_text(json.dumps({k: v for k, v in json.loads(note.read_text()).items() if k != "batch"}))
    with pytest.raises(ClosedbookError, match="not yet collected"):
        generate(server, tmp_path)
    generate(server, tmp_path, batch=True)
    assert (len(rows(tmp_path)), server.count) == (20, 20)


def test_a_preview_estimates_what_the_run_then_costs(fake_server, tmp_path):
    server = fake_server()
    settings = {"n": 300, "model": "m", "base_url": server.url, "price": (100, 400)}
    assert synth.preview(BOOK, samples=0, **settings).cost > 0 == server.count
    estimate = synth.preview(BOOK, **settings)
    assert server.count == 3
    assert estimate.cost == pytest.approx(
        synth.generate(BOOK, tmp_path, **settings).details["cost"], rel=0.05
    )
    shown = CliRunner().invoke(app, ["preview", str(BOOK), "--model", "m", "--base-url", server.url]).output
    assert "Reply 3" in shown and "tokens out" in shown


def test_a_real_server_writes_on_topic(real_server, tmp_path):
    (tmp_path / "lesson.jinja").write_text("In one short sentence, what is a {{ section }}?")
    recipe = {"subject": "Maths", "chapters": [{"title": "Shapes", "sections": ["triangle", "circle"]}]}
    settings = {"n": 2, "model": TINY_MODEL, "base_url": real_server, "prompts": tmp_path, "temperature": 0}
    with pytest.raises(ClosedbookError, match="cut_off"):
        synth.generate(recipe, tmp_path / "out", max_tokens=2, attempts=1, **settings)
    synth.generate(recipe, tmp_path / "out", max_tokens=100, attempts=1, **settings)
    assert [row["section"] in row["text"].lower() for row in rows(tmp_path / "out")] == [True, True]
