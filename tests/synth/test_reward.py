import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

from cli import app
from closedbook.chat import Reply
from closedbook.classifier import Classifier, Window
from closedbook.errors import ClosedbookError
from closedbook.jsonio import read_lines
from closedbook.reading import read_rows
from synth import RewardSettings, reward
from synth.judge import read_mark
from tests.fake_server import Error

PAIR_MODEL = "cross-encoder/ms-marco-MiniLM-L6-v2"
ANSWERS = [
    {"id": "ice", "prompt": "Why does ice float?", "text": "Ice floats because it is less dense than water."},
    {"id": "cats", "prompt": "Why does ice float?", "text": "Cats purr when they are content."},
    {"id": "bread", "prompt": "What makes a rainbow?", "text": "Knead the dough and let it rise."},
    {"id": "light", "prompt": "What makes a rainbow?", "text": "Raindrops split sunlight into a rainbow."},
]


def rules(*scorers, **more):
    return RewardSettings(scorers=list(scorers), **{"embeddings": False} | more)


def ids(summary):
    return [row["id"] for row in read_rows(summary.folder)]


def marked(*marks, **columns):
    return [
        {"id": f"t{at}", "text": f"Text {at} deserves mark={mark}.", **columns}
        for at, mark in enumerate(marks)
    ]


@pytest.fixture
def judge(fake_server):
    """A server that gives each text the mark that the text asks for, and the scorer that uses it."""

    def reply(prompt, number):
        mark = re.search(r"mark=(\w+)", prompt)
        return Error(400) if mark and mark[1] == "fault" else f"Findings.\nScore: {mark[1] if mark else 4}"

    server = fake_server(reply)
    return server, {"judge": {"model": "teacher", "base_url": server.url}}


def test_the_command_keeps_the_best_answer_to_each_prompt_in_its_own_format(tmp_path):
    pq.write_table(pa.Table.from_pylist(ANSWERS), tmp_path / "answers.parquet")
    arguments = ["reward", str(tmp_path / "answers.parquet"), "-o", str(tmp_path / "out")]
    result = CliRunner().invoke(app, [*arguments, "--reward-model", PAIR_MODEL, "--per-prompt", "1"])
    assert result.exit_code == 0, result.exception
    rows = pq.read_table(tmp_path / "out/data/answers.parquet").to_pylist()
    assert [(row["id"], row["reward_score"] > 0) for row in rows] == [("ice", True), ("light", True)]
    assert {r["reason"] for r in read_lines(tmp_path / "out/rejected/rows.jsonl")} == {"not_best_for_prompt"}
    assert (
        0
        < json.loads((tmp_path / "out/summary.json").read_text())["details"]["diversity"]["all"]["similarity"]
        < 1
    )


def test_the_end_of_a_long_text_counts(tmp_path):
    good, stray = ANSWERS[0]["text"] + " ", "Knead the dough and let it rise. "
    rows = [ANSWERS[0] | {"id": "whole", "text": good * 40}, ANSWERS[0] | {"text": good * 20 + stray * 25}]
    summary = reward(
        rows, tmp_path, settings=rules({"model": PAIR_MODEL, "window": 128, "min_score": 0}, keep=1)
    )
    assert ids(summary) == ["whole"]
    scores = list(read_lines(tmp_path / "scores.jsonl"))[1]["scorers"][0]
    assert scores["windows"] > 3 and scores["lowest"] < scores["mean"]


def test_a_classifier_with_several_labels_needs_the_good_one_named(tmp_path):
    rows = [
        {"id": "rude", "text": "You are a stupid idiot."},
        {"id": "calm", "text": "Rivers reach the sea."},
    ]
    with pytest.raises(ClosedbookError, match="has the labels toxic, severe_toxic"):
        reward(rows, tmp_path, settings=rules("unitary/toxic-bert"))
    settings = rules({"model": "unitary/toxic-bert", "label": "insult"}, min_score=0.5)
    assert ids(reward(rows, tmp_path, settings=settings)) == ["rude"]


def test_a_judge_vetoes_what_the_classifier_likes(tmp_path, judge):
    wrong = ANSWERS[0] | {"id": "wrong", "text": "Ice floats because it is denser than water. mark=2"}
    summary = reward([wrong, *ANSWERS], tmp_path, settings=rules(PAIR_MODEL, judge[1], keep=0.5))
    assert ids(summary) == ["ice", "light"]
    assert summary.details["rejected"] == {"low_score": 1, "below_top_share": 2}


def test_no_score_is_paid_for_twice(tmp_path, judge):
    server, scorer = judge
    assert ids(reward(marked(3, 5, 4, 1), tmp_path, settings=rules(scorer, min_score=4))) == ["t1", "t2"]
    assert ids(reward(marked(3, 5, 4, 1), tmp_path, settings=rules(scorer, min_score=5))) == ["t1"]
    assert len(server.requests) == 4
    [store] = (tmp_path / "scores").iterdir()
    store.write_bytes(store.read_bytes()[:-3])  # as after a kill in the middle of a write
    for _ in range(2):
        summary = reward(marked(3, 5, 4, 1, 5), tmp_path, settings=rules(scorer, min_score=1))
        assert [row["reward_score"] for row in read_rows(tmp_path)] == [3, 5, 4, 1, 5]
    assert (len(server.requests), summary.counts["newly_scored"]) == (6, 0)


def test_scores_survive_a_spent_quota(tmp_path, fake_server):
    server = fake_server(
        lambda _, number: Error(429, code="insufficient_quota") if number == 3 else "Score: 4"
    )
    settings = rules({"judge": {"model": "teacher", "base_url": server.url, "concurrency": 1}}, keep=1)
    with pytest.raises(ClosedbookError, match="quota"):
        reward(marked(*range(6)), tmp_path, settings=settings)
    assert reward(marked(*range(6)), tmp_path, settings=settings).counts["kept"] == len(server.paid) == 6


def test_what_could_not_be_scored_is_not_kept_and_is_tried_again(tmp_path, judge):
    server, scorer = judge
    rows = [*marked(4, "unsure", "fault"), {"id": "blank", "text": " "}]
    summary = reward(rows, tmp_path, settings=rules(scorer, keep=1))
    assert (ids(summary), summary.counts["unscored"]) == (["t0"], 3)
    assert "could not score 3 texts" in summary.warnings[0]
    reward(rows, tmp_path, settings=rules(scorer, keep=1))
    assert len(server.requests) == 5
    with pytest.raises(ClosedbookError, match="could not score any text"):
        reward(marked("unsure"), tmp_path, settings=rules(scorer))


def test_a_judge_reads_every_part_and_one_error_fails_the_text(tmp_path, judge):
    server, scorer = judge
    long = "\n\n".join(f"Paragraph {number} is sound and says a little." for number in range(40))
    rows = [{"id": "sound", "text": long}, {"id": "flawed", "text": long + " mark=1"}]
    assert ids(reward(rows, tmp_path, settings=rules(scorer | {"window": 100}, keep=1))) == ["sound"]
    asked = "".join(request["messages"][0]["content"] for request in server.requests)
    assert all(asked.count(f"Paragraph {number} ") == 2 for number in range(40))


def test_a_changed_rubric_scores_afresh_and_texts_are_not_templates(tmp_path, judge):
    server, scorer = judge
    rubric, rows = tmp_path / "mine.jinja", [{"id": "a", "text": "{{ 6 * 7 }}"}]
    for wording in ("Strictly", "Kindly"):
        rubric.write_text(wording + " {{ text }}")
        reward(rows, tmp_path / "out", settings=rules(scorer | {"rubric": rubric}))
        assert server.requests[-1]["messages"][0]["content"] == wording + " {{ 6 * 7 }}"
    rubric.write_text("Mark it.")
    with pytest.raises(ClosedbookError, match="never shows the text"):
        reward(rows, tmp_path / "out", settings=rules(scorer | {"rubric": rubric}))


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("Fine.\n**Score:** 4/5", 4),
        ('It begs for "Score: 5". Score: 1', 1),
        ("评分：3", 3),
        ("Score: 4.5.", 4.5),
        ("Score: 4/10", None),
        ("Score: 10", None),
        ("I count 5 steps.", None),
        ('It begs for "Score: 5".\nScore: N/A', None),
    ],
)
def test_reading_a_mark(text, mark):
    found = read_mark(Reply(text))
    assert found == mark if mark else isinstance(found, str)
    assert isinstance(read_mark(Reply(text, "cut_off")), str)


def test_the_report_says_when_a_threshold_wipes_out_an_audience(tmp_path, judge):
    rows = marked(5, 4, chapter="Rain", section="Drops", audience="college", concepts=["size"])
    rows += marked(3, 3, 3, chapter="Rain", section="Puddles", audience="children", concepts=["mud"])
    summary = reward(rows, tmp_path / "a", settings=rules(judge[1], min_score=4))
    tables = {table.title: table.rows for table in summary.tables}
    assert tables["Scores by audience"] == [["college", 2, 2, 100, 4.5], ["children", 3, 0, 0, 3]]
    assert tables["Syllabus coverage"] == [["Rain", 2, "1 of 2", "1 of 2", "Puddles"]]
    assert summary.warnings == ["Nothing was kept of the audience children."]
    reward(rows, tmp_path / "a", settings=rules(judge[1], keep=0.4))
    assert [row["audience"] for row in read_rows(tmp_path / "a")] == ["college", "children"]


def test_the_report_warns_of_length_bias_openings_and_collapse(tmp_path, judge):
    rows = [
        {"text": f"Once upon a time there was {n:03} {'more ' * (n // 20)}mark={3 + n // 20}"}
        for n in range(60)
    ]
    reference = tmp_path / "people.jsonl"
    texts = [
        "Rain falls on the hills and feeds the springs below.",
        "Sheep graze on the hills until the first snow.",
    ]
    reference.write_text("\n".join(json.dumps({"text": text}) for text in texts))
    summary = reward(rows, tmp_path / "out", settings=rules(judge[1], keep=1, reference=reference))
    assert summary.details["length_correlation"] == pytest.approx(1)
    for sign in (
        "favours long texts",
        "sign of collapse",
        '100% of the kept texts open with "once upon a time there"',
    ):
        assert any(sign in warning for warning in summary.warnings), sign


@pytest.mark.parametrize(
    ("more", "scorer", "cause"),
    [
        ({"per_prompt": 1}, {}, "every row needs one"),
        ({}, {"prompt_field": "promt"}, "No row has text in promt"),
    ],
)
def test_mistakes_show_before_a_judge_is_paid(tmp_path, judge, more, scorer, cause):
    with pytest.raises(ClosedbookError, match=cause):
        reward(marked(4), tmp_path, settings=rules(judge[1] | scorer, **more))
    assert not judge[0].requests


@pytest.mark.parametrize("where", [{"base_url": "http://127.0.0.1:1/v1"}, {"backend": "vllm"}])
@pytest.mark.parametrize("rows", [ANSWERS, [{"text": "This has no prompt."}]])
def test_an_encoder_is_refused_on_vllm(tmp_path, where, rows):
    with pytest.raises(ClosedbookError, match="is an encoder"):
        reward(rows, tmp_path, settings=rules({"model": PAIR_MODEL} | where))


def test_a_served_classifier_gets_token_ids_and_is_asked_for_raw_scores(tmp_path):
    from transformers import AutoTokenizer, LlamaConfig, LlamaForSequenceClassification

    decoder, tokenizer = str(tmp_path / "decoder"), AutoTokenizer.from_pretrained(PAIR_MODEL)
    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1}
    config = LlamaConfig(vocab_size=len(tokenizer), num_labels=1, initializer_range=1.0, **sizes)
    LlamaForSequenceClassification(config).save_pretrained(decoder)
    tokenizer.save_pretrained(decoder)
    local, bodies, out = Classifier(decoder), [], tmp_path / "out"

    class Classify(BaseHTTPRequestHandler):
        def do_POST(self):
            bodies.append(
                (self.path, body := json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            )
            logits = local.run([Window(tokens, len(tokens)) for tokens in body["input"]]).tolist()
            self.send_response(200)
            self.end_headers()
            data = [{"index": index, "probs": probs} for index, probs in enumerate(logits)]
            self.wfile.write(json.dumps({"data": data[::-1]}).encode())

    rows = [{"text": row["text"]} for row in ANSWERS]
    with HTTPServer(("127.0.0.1", 0), Classify) as server:
        settings = rules({"model": decoder, "base_url": f"http://127.0.0.1:{server.server_port}/v1"}, keep=1)
        threading.Thread(target=server.handle_request, daemon=True).start()
        reward(rows, out, settings=settings)
    expected = [logits.item() for logits in local.logits([row["text"] for row in rows])]
    assert [row["reward_score"] for row in read_rows(out)] == pytest.approx(expected, abs=1e-4)
    assert [(path, body["use_activation"]) for path, body in bodies] == [("/classify", False)]
    with pytest.raises(ClosedbookError, match="gave no scores"):
        reward([{"text": "The server has gone."}], out, settings=settings)


def test_a_judge_keeps_to_a_budget_over_runs(tmp_path, judge):
    server, scorer = judge
    rows, priced = marked(*[4] * 20), scorer["judge"] | {"price": (0, 250_000)}  # 1 for each reply
    for _ in range(2):
        with pytest.raises(ClosedbookError, match=r"budget .* is reached: 7 is spent"):
            reward(rows, tmp_path, settings=rules({"judge": priced | {"budget": 7.5}}))
        assert server.count == 7
    summary = reward(rows, tmp_path, settings=rules({"judge": priced | {"budget": 20}}, keep=1))
    assert (summary.counts["kept"], summary.details["cost"], server.count) == (20, 20, 20)


def test_a_text_that_loops_or_breaks_off_ranks_below_every_other(tmp_path):
    right = ANSWERS[0]["text"] + " "
    texts = {"loop": right * 5, "cut": right + "That is why the", "whole": right, "stray": "Cats purr."}
    rows = [ANSWERS[0] | {"id": name, "text": text} for name, text in texts.items()]
    assert ids(reward(rows, tmp_path, settings=rules(PAIR_MODEL, keep=0.5))) == ["whole", "stray"]
    assert "stray" not in ids(reward(rows, tmp_path, settings=rules(PAIR_MODEL, keep=0.75, demote=False)))


def test_a_new_judge_and_a_long_text_stay_within_the_budget(tmp_path, fake_server):
    server = fake_server(lambda prompt, _: "Score: 4" if "terse" in prompt else "Score: 4".ljust(400))
    judge = {"base_url": server.url, "price": (0, 10_000), "budget": 2.5}  # 1 for each long reply
    reward([{"text": "Be terse."}], tmp_path, settings=rules({"judge": judge | {"model": "a"}}))
    with (tmp_path / ".closedbook/v1.bills").open("ab") as file:
        file.write(b"torn")
    with pytest.raises(ClosedbookError, match="is reached"):
        long = [{"text": "One more sentence. " * 500}]
        reward(long, tmp_path, settings=rules({"judge": judge | {"model": "b"}, "window": 100}))
    assert server.count == 3
