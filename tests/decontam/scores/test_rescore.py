"""`logs/` and `examples/lm-eval/` hold what real harnesses wrote for SmolLM2 on `examples/quiz.csv`."""

import csv
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import decontam
from cli import app
from closedbook import ClosedbookError, Summary
from decontam.settings import CheckSettings

EXAMPLES, LOGS = Path(__file__).parents[3] / "examples", Path(__file__).with_name("logs")
STAMP = "2026-01-02T03-04-05.678901"
REPORTED = {"inspect": {"includes": 0.3, "includes,max": 0.6}, "lighteval": {"acc": 0.2}}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def sums(n, start=0):
    question = "What do you get when you add {} apples to the seven in the basket?"
    return [{"id": str(index), "question": question.format(start + index)} for index in range(n)]


def audited(folder, leaks=(), **sets):
    """An audit folder with chosen findings, each (eval set, item id, level)."""
    blank = {"choices": [], "answer": "", "passage": "", "checked": True}
    write(folder / "items.jsonl", [blank | {"eval_set": name} | item for name in sets for item in sets[name]])
    write(folder / "findings.jsonl", [{"eval_set": s, "item_id": i, "level": level} for s, i, level in leaks])
    (folder / "summary.json").write_text(
        json.dumps({"format": 1, "command": "audit", "headline": "", "tables": []})
    )
    return folder


def lm_eval_log(folder, task, docs, scores, stamp=STAMP):
    rows = [
        {"doc_id": index, "doc": doc, "filter": "none", "metrics": ["acc"], "acc": score}
        for index, (doc, score) in enumerate(zip(docs, scores, strict=True))
    ]
    return write(folder / f"samples_{task}_{stamp}.jsonl", rows)


def brief(score):
    return [(part.n, part.score) for part in (score.all, score.clean, score.contaminated)]


@pytest.fixture(scope="module")
def quiz_audit(tmp_path_factory):
    out, check = tmp_path_factory.mktemp("quiz") / "audit", CheckSettings(semantic=False)
    decontam.audit(EXAMPLES / "chat.jsonl", out, evals=[EXAMPLES / "quiz.csv"], check=check, rules=["gpt3"])
    return out


@pytest.fixture
def audit(tmp_path):
    leaks = [("sums", "0", "approximate"), ("sums", "0", "input_output"), ("sums", "1", "input")]
    return audited(tmp_path / "audit", leaks, sums=sums(4), other=sums(4, 100))


def test_a_real_lm_eval_log(quiz_audit, tmp_path):
    totals = next((EXAMPLES / "lm-eval").glob("results_*.json"))
    theirs = json.loads(totals.read_text())["results"]["quiz"]
    rescored = decontam.rescore(totals, tmp_path / "out", audit=quiz_audit)
    assert {s.metric: s.all.score for s in rescored.scores} == {
        m: theirs[f"{m},none"] for m in ("acc", "acc_norm")
    }
    assert rescored.scores[0].model == "HuggingFaceTB/SmolLM2-135M-Instruct" and not rescored.warnings
    assert json.loads((tmp_path / "out/clean/samples.json").read_text()) == {"quiz": [0, 2, 3, 4]}
    clean = (tmp_path / "out/clean/quiz.jsonl").read_text().splitlines()
    assert [json.loads(line)["id"] for line in clean] == ["tides", "ferry", "bread", "lantern"]


@pytest.mark.parametrize("harness", ["inspect", "lighteval"])
def test_real_logs_of_other_harnesses(harness, quiz_audit):
    rescored = decontam.rescore(LOGS / harness, audit=quiz_audit)
    assert {s.metric: s.all.score for s in rescored.scores} == REPORTED[harness]
    assert {(s.clean.n, s.levels["input_output"].n) for s in rescored.scores} == {(4, 1)}
    assert rescored.scores[0].model.endswith("HuggingFaceTB/SmolLM2-135M-Instruct") and not rescored.warnings


def test_a_published_rules_subsets(quiz_audit):
    score = decontam.rescore(EXAMPLES / "lm-eval", audit=quiz_audit, rule="gpt3").scores[0]
    assert (score.clean.n, score.contaminated.n, score.levels) == (4, 1, {})
    with pytest.raises(ClosedbookError, match=r"applied gpt3.*--rule palm"):
        decontam.rescore(EXAMPLES / "lm-eval", audit=quiz_audit, rule="palm")


def test_the_command_prints_tables_or_json_alone(quiz_audit):
    arguments = ["rescore", str(EXAMPLES / "lm-eval"), "--audit", str(quiz_audit)]
    assert "too few to judge" in " ".join(CliRunner().invoke(app, arguments).stdout.split())
    score = json.loads(CliRunner().invoke(app, [*arguments, "--json"]).stdout)["scores"][0]
    assert (score["eval_set"], score["metric"], score["clean"]["n"]) == ("quiz", "acc", 4)
    assert list(score["contaminated"]) == ["n", "score", "low", "high"]


@settings(derandomize=True, max_examples=25, deadline=None)
@given(
    st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1, max_size=12), st.randoms(), st.booleans()
)
def test_order_ids_case_and_prompts_do_not_change_the_join(fates, rng, wrapped):
    items = sums(len(fates))
    order = rng.sample(range(len(items)), len(items))
    shape = f"{items[0]['question']} 7\n\nQuestion: {{}}\nAnswer:" if wrapped else "{}"
    docs = [
        {"id": str(at), "question": shape.format(items[i]["question"].upper())} for at, i in enumerate(order)
    ]
    with tempfile.TemporaryDirectory() as name:
        leaks = [("sums", str(i), "input") for i, (leaked, _) in enumerate(fates) if leaked]
        log = lm_eval_log(Path(name), "sums", docs, [fates[i][1] for i in order])
        [score] = decontam.rescore(log, audit=audited(Path(name) / "audit", leaks, sums=items)).scores
    for part, wanted in ((score.clean, False), (score.contaminated, True)):
        right = [right for leaked, right in fates if leaked == wanted]
        assert (part.n, part.score) == (len(right), pytest.approx(sum(right) / len(right)) if right else None)


def test_unmatched_and_unchecked_results_are_never_clean(tmp_path):
    items = [{"id": "0", "question": "2+3?", "checked": False}, {"id": "1", "question": "What is 12+30?"}]
    docs = [*items, {"id": "1", "question": "What is 12-30?"}]
    log = lm_eval_log(tmp_path, "sums", docs, [1, 0, 1])
    rescored = decontam.rescore(log, audit=audited(tmp_path / "audit", sums=items))
    [score] = rescored.scores
    assert brief(score) == [(2, 0.5), (1, 0), (0, None)]
    assert (score.unchecked.n, score.unmatched.n) == (1, 1) and "no contaminated items" in score.notes
    assert "1 of 3 results" in rescored.warnings[0]


def test_one_stem_with_other_options_is_another_item(tmp_path):
    stem = "Which of these is true?"
    options = [["Ice floats", "Ice sinks"], ["Iron rusts", "Gold rusts"], ["Owls fly", "Cows fly"]]
    items = [{"id": str(at), "question": stem, "choices": choices} for at, choices in enumerate(options[:2])]
    audit = audited(tmp_path / "audit", [("quiz", "1", "input")], quiz=items)
    variants = [options[1][::-1], options[0], options[2], [*options[0], "Ice burns"]]
    docs = [{"question": stem, "choices": choices} for choices in variants] + [{"question": stem}]
    [score] = decontam.rescore(lm_eval_log(tmp_path, "quiz", docs, [1, 0, 1, 1, 1]), audit=audit).scores
    assert brief(score) == [(2, 0.5), (1, 0), (1, 1)] and score.unmatched.n == 3


def test_subjects_merge_but_repeated_runs_do_not(audit, tmp_path):
    logs, items = tmp_path / "logs", sums(4)
    for stamp, scores in ((STAMP, [1, 1, 1, 0]), ("2026-02-02T00-00-00.1", [0, 0, 0, 0])):
        lm_eval_log(logs, "sums_easy", items[1:], scores[1:], stamp)
        lm_eval_log(logs, "sums_hard", items[:1], scores[:1], stamp)
    rescored = decontam.rescore(logs, tmp_path / "out", audit=audit)
    assert [brief(score) for score in rescored.scores] == [
        [(4, 0.75), (2, 0.5), (2, 1)],
        [(4, 0), (2, 0), (2, 0)],
    ]
    assert rescored.scores[0].task == f"sums (2 tasks) {STAMP}"
    assert [part.n for part in rescored.scores[0].levels.values()] == [1, 1, 0]
    assert json.loads((tmp_path / "out/clean/samples.json").read_text()) == {"sums_easy": [1, 2]}
    assert "sums_hard has no clean items" in rescored.warnings[0]


def test_filters_lists_and_metrics_that_are_no_mean(audit, tmp_path):
    rows = [
        {"doc_id": at, "doc": doc, "filter": name, "metrics": ["em", "parts", "f1", "perplexity"]}
        | {
            "em": int(name == "loose"),
            "parts": [True] * 3 if at else [False],
            "f1": [1, 0],
            "perplexity": -3.5,
        }
        for name in ("strict", "loose")
        for at, doc in enumerate(sums(2))
    ]
    write(tmp_path / f"results_{STAMP}.json", [{"results": {"sums": {"em,loose": 0.9}}}])
    rescored = decontam.rescore(write(tmp_path / f"samples_sums_{STAMP}.jsonl", rows), audit=audit)
    found = {score.metric: score.all.score for score in rescored.scores}
    assert found == {"em,strict": 0, "em,loose": 1, "parts,strict": 0.75, "parts,loose": 0.75}
    assert "f1,loose, f1,strict, perplexity" in rescored.warnings[0] and "0.9000" in rescored.warnings[1]


def test_old_lm_eval_logs_keep_unnamed_filters_apart(audit, tmp_path):
    rows = [{"doc_id": 0, "doc": sums(1)[0], "target": "1", "em": value} for value in (0, 1)]
    scores = decontam.rescore(write(tmp_path / "old.jsonl", rows), audit=audit).scores
    assert {score.metric: score.all.score for score in scores} == {"em": 0, "em,filter 2": 1}


def test_inspect_json_with_messages_grades_and_a_failed_sample(audit, tmp_path):
    def sample(number, value):
        turns = [
            {"role": "user", "content": [{"type": "text", "text": text}]}
            for text in ("An example", "attachment://a")
        ]
        scores = value and {"judge": {"value": {"facts": value}}}
        return {
            "id": number + 1,
            "input": turns,
            "scores": scores,
            "attachments": {"a": sums(4)[number]["question"]},
        }

    samples = [sample(0, "C"), sample(0, "P"), sample(2, "I"), sample(2, "N"), sample(3, None)]
    log = {"version": 2, "eval": {"model": "m", "task": "evals/sums", "created": ""}, "samples": samples}
    (tmp_path / "log.json").write_text(json.dumps(log, indent=2))
    [score] = decontam.rescore(tmp_path / "log.json", audit=audit).scores
    assert score.metric == "judge/facts" and "1 unscored" in score.notes
    assert brief(score) == [(2, 0.375), (1, 0), (1, 0.75)]


def test_code_logs_and_pass_at_k(tmp_path):
    items = [item | {"id": f"HumanEval/{item['id']}"} for item in sums(2)]
    audit = audited(
        tmp_path / "audit", [("humaneval", "HumanEval/0", "input")], humaneval=items, mbpp=sums(3, 9)
    )
    passes = {"HumanEval/0": [True, True, False], "HumanEval/1": [False, False, True]}
    rows = [{"task_id": task, "result": "", "passed": passed} for task in passes for passed in passes[task]]
    write(tmp_path / "logs/a.jsonl_results.jsonl", rows)
    attempts = [{"base_status": b, "plus_status": p} for b, p in (("pass", "timeout"), ("fail", "pass"))]
    write(tmp_path / "logs/b.eval_results.json", [{"eval": {"Mbpp/2": attempts}}])
    old = {"nfiles": 1, "base": [["success", [1]]], "plus": [["failed", []]]}
    write(tmp_path / "logs/c_samples_eval_results.json", [{"eval": {"HumanEval/1": old}}])
    scores = decontam.rescore(tmp_path / "logs", audit=audit, k=[2]).scores
    assert {(s.model, s.eval_set, s.metric): s.clean.score for s in scores} == pytest.approx(
        {("a", "humaneval", "pass@1"): 1 / 3, ("a", "humaneval", "pass@2"): 2 / 3}
        | {("b", "mbpp", "base pass@1"): 0.5, ("b", "mbpp", "base pass@2"): 1}
        | {("b", "mbpp", "plus pass@1"): 0, ("b", "mbpp", "plus pass@2"): 0}
        | {("c", "humaneval", "base pass@1"): 1, ("c", "humaneval", "plus pass@1"): 0}
    )
    with pytest.raises(ClosedbookError, match="needs 5"):
        decontam.rescore(tmp_path / "logs", audit=audit, k=[5])


@pytest.mark.parametrize("cells", [("1", "0.5", "0"), ("TRUE", "0,5", "０"), ("100%", " 50 % ", "0.0")])
def test_a_table_as_a_spreadsheet_saves_it(cells, audit, tmp_path):
    lines = [
        f"{at};{item['question']};1;{cell}"
        for at, (item, cell) in enumerate(zip(sums(4), [*cells, "N/A"], strict=True))
    ]
    (tmp_path / "t.csv").write_text("\r\n".join(["\ufeff;Question ;Label;Score", *lines]))
    [score] = decontam.rescore(tmp_path / "t.csv", audit=audit).scores
    assert brief(score) == [(3, 0.5), (1, 0), (2, 0.75)]


def test_a_stray_cell_is_named(audit, tmp_path):
    rows = [item | {"score": cell} for item, cell in zip(sums(3), [1, "oops", 0], strict=True)]
    with pytest.raises(ClosedbookError, match="row 2: score is 'oops'"):
        decontam.rescore(write(tmp_path / "t.jsonl", rows), audit=audit)


def test_bare_numbers_need_their_benchmark_named(audit, tmp_path):
    rows = [{"id": at, "right": at < 2} for at in range(4)]
    with pytest.raises(ClosedbookError, match="--eval"):
        decontam.rescore(write(tmp_path / "t.jsonl", rows), audit=audit)
    for path, evals in (
        (tmp_path / "t.jsonl", ["sums"]),
        (write(tmp_path / "sums-results.jsonl", rows), []),
        (write(tmp_path / "u.jsonl", [row | {"benchmark": "sums"} for row in rows]), []),
    ):
        [score] = decontam.rescore(path, audit=audit, evals=evals).scores
        assert brief(score) == [(4, 0.5), (2, 0), (2, 1)]


def test_one_table_may_hold_several_benchmarks(audit, tmp_path):
    rows = [{"question": item["question"], "right": 1} for item in sums(3) + sums(2, 100)]
    scores = decontam.rescore(write(tmp_path / "t.jsonl", rows), audit=audit).scores
    assert [(s.eval_set, s.all.n, s.unmatched.n) for s in scores] == [("other", 2, 0), ("sums", 3, 0)]


@pytest.mark.parametrize("wide", [True, False])
def test_a_control_takes_out_what_is_only_easier(wide, audit, tmp_path):
    marks = {"ours": [1, 1, 0, 0], "base": [1, 0, 0, 0]}
    rows = [item | {name: marks[name][at] for name in marks} for at, item in enumerate(sums(4))]
    rows = (
        rows
        if wide
        else [item | {"model": m, "acc": marks[m][at]} for m in marks for at, item in enumerate(sums(4))]
    )
    ours, base = decontam.rescore(write(tmp_path / "t.jsonl", rows), audit=audit, control="base").scores
    assert (ours.gap.score, base.gap.score, ours.excess_gap.score, base.excess_gap) == (1, 0.5, 0.5, None)
    with pytest.raises(ClosedbookError, match="ours, base"):
        decontam.rescore(tmp_path / "t.jsonl", audit=audit, control="bass")


def test_an_item_is_clean_only_in_every_audit(audit, tmp_path):
    renumbered = [item | {"id": f"n{item['id']}"} for item in sums(4)]
    second = audited(tmp_path / "second", [("sums", "n2", "approximate")], sums=renumbered)
    table = write(tmp_path / "t.jsonl", [item | {"right": 1} for item in sums(4) + sums(2, 100)])
    rescored = decontam.rescore(table, audit=[audit, second])
    assert [(s.clean.n, s.contaminated.n, s.unchecked.n) for s in rescored.scores] == [(0, 0, 2), (1, 3, 0)]
    assert "lacks 4 items of other" in rescored.warnings[0]


def test_names_stay_text_in_every_file(audit, tmp_path):
    table = write(tmp_path / "t.jsonl", [item | {"=A1|<b>_\\input{x}%": 1} for item in sums(4)])
    decontam.rescore(table, out := tmp_path / "out", audit=audit)
    rows = list(csv.DictReader((out / "scores.csv").read_text().splitlines()))
    assert (rows[1]["metric"][:3], rows[1]["subset"], rows[1]["n"]) == ("'=A", "clean", "2")
    assert r"=A1\|\<b\>\_\\input{x}%" in (out / "scores.md").read_text()
    assert r"\_\textbackslash{}input\{x\}\%" in (out / "scores.tex").read_text()
    assert json.loads((out / "clean/sums.samples.json").read_text()) == {"sums": [2, 3]}
    assert Summary.load(out).counts == {"results": 4, "matched": 4}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("log.eval", "not an archive", "Cannot read log.eval"),
        ("t.jsonl", '{"question": "Unheard of?", "right": 1}', "1 of 1 results.*covers sums, other"),
        ("t.jsonl", json.dumps(sums(1)[0] | {"score": 85}), "has score, left out"),
        ("t.jsonl", '{"doc_id": 0, "doc": {}, "acc": 1}\n{"doc_id": 1, "do', "line 2"),
        ("t.jsonl", '{"doc_id": 0, "doc": {}, "acc": 1}\n{}', "not laid out"),
        ("results.json", '{"results": {}}', "--log_samples"),
    ],
)
def test_mistakes_name_their_cause(name, content, message, audit, tmp_path):
    (tmp_path / name).write_text(content)
    with pytest.raises(ClosedbookError, match=message):
        decontam.rescore(tmp_path / name, audit=audit)


def test_a_table_in_chinese_with_other_numbers_beside_its_score(audit, tmp_path):
    rows = [{"序号": at, "是否正确": "是否"[at // 2], "latency_s": 0.5} for at in range(4)]
    [score] = decontam.rescore(write(tmp_path / "t.jsonl", rows), audit=audit, evals=["sums"]).scores
    assert (score.metric, brief(score)) == ("是否正确", [(4, 0.5), (2, 0), (2, 1)])


def test_a_table_that_counts_from_one_is_not_joined_askew(tmp_path):
    table = write(tmp_path / "t.jsonl", [{"id": at, "right": 1} for at in range(1, 5)])
    with pytest.raises(ClosedbookError, match="from 1, and the audit"):
        decontam.rescore(table, audit=audited(tmp_path / "audit", sums=sums(4)))
