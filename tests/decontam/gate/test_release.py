import json
import re
from functools import partial
from pathlib import Path
from unittest import mock

import pytest
from typer.testing import CliRunner

import decontam
from cli import app
from closedbook import ClosedbookError
from decontam.settings import CheckSettings
from tests.datafiles import NAMES, read, write

QUIZ = Path(__file__).parents[3] / "examples/quiz.csv"
ITEMS = {row["id"]: row for row in read(QUIZ)}
KETTLE, FERRY = ITEMS["kettle"]["question"], ITEMS["ferry"]["question"]
ANSWER = "The answer is C. The air pressure is lower."
BEFORE, AFTER = "Mountains make their own weather.", "Always carry a second pair of gloves."
CLEAN = [{"id": "c1", "text": BEFORE}, {"id": "c2", "text": f"{AFTER}\n\n雪山上的天气变化很快。"}]
ROWS = [CLEAN[0], {"id": "leak", "text": f"{BEFORE}\n\n{KETTLE}\n\n{ANSWER}\n\n{AFTER}"}, CLEAN[1]]
FAST = CheckSettings(semantic=False)
release = partial(decontam.release, evals=[QUIZ], check=FAST)


@pytest.fixture
def out(tmp_path):
    return tmp_path / "release"


def published(out):
    return "".join(path.read_text() for path in out.rglob("*") if path.is_file())


def opened(out):
    import datasets

    datasets.config.HF_UPDATE_DOWNLOAD_COUNTS = False
    advice = re.search(r"`(load_dataset.*)`", (out / "README.md").read_text())
    call = (advice[1] if advice else 'load_dataset("FOLDER")').replace("FOLDER", str(out))
    return eval(call, {"load_dataset": partial(datasets.load_dataset, cache_dir=out.with_name("cache"))})


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("cut", [False, True])
def test_each_format_comes_out_clean_and_in_its_own_form(tmp_path, out, name, cut):
    summary = release(write(tmp_path / name, ROWS), out, cut=cut)
    rest = [{"id": "leak", "text": f"{BEFORE}\n\n{AFTER}"}] * cut
    assert read(out / "data" / name) == [CLEAN[0], *rest, CLEAN[1]]
    assert (summary.counts["kept"], summary.counts["cut"]) == (2 + cut, cut)
    assert decontam.verify(out, evals=[QUIZ])
    if cut:
        assert opened(out)["train"].to_list() == [CLEAN[0], *rest, CLEAN[1]]


def test_a_release_holds_no_item_no_path_and_no_key(tmp_path, out):
    (tmp_path / "a.jsonl").write_text("".join(json.dumps(row) + "\n" for row in ROWS) + f'{{"text": "{FERRY}')
    told = {
        "model": tmp_path / "tiny",
        "url": "https://ann:hush@api.example/v1?key=hush",
        "note": "<b>|[x](y)",
    }
    summary = release(tmp_path / "a.jsonl", out, provenance=told | {"recipe": f"{tmp_path}/r.yaml"})
    assert sorted(path.name for path in out.iterdir()) == ["README.md", "data", "manifest.json"]
    assert not [
        word
        for word in ("climber", "ferry", "hush", str(tmp_path), str(QUIZ.parent))
        if word in published(out)
    ]
    assert r"\<b\>\|\[x\](y)" in (out / "README.md").read_text()
    assert summary.counts["unreadable"] == 1 and "a.jsonl, line 4" in summary.warnings[0]
    assert "climber" in (tmp_path / "release.audit/rejected/rows.jsonl").read_text()
    with pytest.raises(ClosedbookError, match="would quote quiz/kettle"):
        release(CLEAN, out, provenance={"topic": KETTLE})


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        (f"{KETTLE}\n\n{AFTER}", AFTER),
        (f"{BEFORE}\r\n\r\n{KETTLE}\r\n", BEFORE),
        (f"{BEFORE}\nAsk: {KETTLE} Think.\n{AFTER}", f"{BEFORE}\n{AFTER}"),
        (f"{KETTLE}\n\n{BEFORE}\n\n{FERRY}\n\n{AFTER}\n\n{KETTLE}", f"{BEFORE}\n\n{AFTER}"),
        (f"{BEFORE}\n\n{KETTLE}\n\n**Answer:** thin air, high up.\n\n{AFTER}", f"{BEFORE}\n\n{AFTER}"),
        (f"{BEFORE}\n\n{KETTLE}\n\n## Solution\n\nThin air, high up.\n\n{AFTER}", f"{BEFORE}\n\n{AFTER}"),
        (f"{KETTLE}\n\nSolutions of salt boil later.", "Solutions of salt boil later."),
        (f"{KETTLE}\n\n{ANSWER}", None),
        (f"{FERRY}\n\nSeven trips of 36 are 252.\n\nSo 252 less 19 is left.\n\n{AFTER}", AFTER),
        (f"{FERRY}\n\nChapter 7 is about ships.", "Chapter 7 is about ships."),
        (f"{FERRY}\n\nIs 36 less 19 odd?", "Is 36 less 19 odd?"),
        (f"{KETTLE}\n\n## Solution\n\n{FERRY}\n\n{AFTER}", AFTER),
    ],
    ids=range(12),
)
def test_what_a_cut_leaves(out, text, rest):
    release([CLEAN[0], {"text": text, "source": "notes"}], out, cut=True)
    assert read(out / "data/rows.jsonl")[1:] == ([{"text": rest, "source": "notes"}] if rest else [])


def test_a_cut_that_joins_another_leak_is_cut_again(out):
    filler = " ".join(f"word{n}" for n in range(400))
    text = f"{BEFORE}\n\n{FERRY[:58]}\n\n{filler} {KETTLE}\n\n{FERRY[58:]}\n\n{AFTER}"
    release([{"text": text}], out, cut=True)
    assert read(out / "data/rows.jsonl") == [{"text": f"{BEFORE}\n\n{AFTER}"}]


def test_cutting_chats(out):
    def chat(*turns):
        return {
            "messages": [{"role": r, "content": t} for r, t in zip(("user", "assistant"), turns, strict=True)]
        }

    rows = [chat(f"{BEFORE}\n\n{KETTLE}", f"{ANSWER}\n\n{AFTER}"), chat(KETTLE, "Thin air."), {KETTLE: "C"}]
    release(rows, out, cut=True)
    assert read(out / "data/rows.jsonl") == [chat(BEFORE, AFTER)]


def test_a_level_blocks_with_those_above_it(out):
    rows = [*ROWS, {"id": "bare", "text": FERRY}]
    summary = release(rows, out, block="input_output")
    assert [row["id"] for row in read(out / "data/rows.jsonl")] == ["c1", "c2", "bare"]
    result = decontam.verify(out, evals=[QUIZ])
    assert result and result.manifest["policy"]["block"] == ["input_output"]
    assert summary.counts["below_block"] == 1 and "still holds 1" in summary.warnings[-1]
    assert release(rows, out, block="input").counts["kept"] == 2


def test_an_allowed_finding_lets_only_its_own_row_through(tmp_path, out):
    rows = [{"id": 7, "text": KETTLE}, {"id": 7, "text": f"{BEFORE} {KETTLE}"}, CLEAN[0]]
    source, findings = write(tmp_path / "a.jsonl", rows), tmp_path / "release.audit/findings.jsonl"
    release(source, out)
    with pytest.raises(ClosedbookError, match="holds the input"):
        release(source, out, allow=findings)
    release(source, out, allow=write(tmp_path / "reviewed.jsonl", read(findings)[1:]))
    assert read(out / "data/a.jsonl") == rows[1:]
    result = decontam.verify(out, evals=[QUIZ])
    assert result and [entry["item_id"] for entry in result.manifest["policy"]["allowed"]] == ["kettle"]
    assert "climber" not in (out / "manifest.json").read_text()
    with pytest.raises(ClosedbookError, match="needs doc_id"):
        release(source, out, allow=[{"eval_set": "quiz", "item_id": "kettle"}])


def test_the_card_opens_splits_and_uneven_columns(tmp_path, out):
    write(tmp_path / "in/train/a[1].jsonl", [{"text": BEFORE, "n": 1, "mixed": 1}])
    write(
        tmp_path / "in/train/b.jsonl.gz", [{"text": AFTER, "n": 0.5, "mixed": "x", "more": {"grid": [[1]]}}]
    )
    write(tmp_path / "in/test/a.jsonl", [{"text": AFTER, "none": None, "empty": []}])
    release(tmp_path / "in", out)
    dataset = opened(out)
    assert dataset.num_rows == {"train": 2, "test": 1}
    assert [(row["n"], row["mixed"], row["more"]) for row in dataset["train"]] == [
        (1, 1, None),
        (0.5, "x", {"grid": [[1]]}),
    ]


@pytest.mark.parametrize("suffix", ["txt", "md"])
def test_text_files(tmp_path, out, suffix):
    for row in ROWS:
        (tmp_path / f"{row['id']}.{suffix}").write_text(row["text"])
    release(f"{tmp_path}/*.{suffix}", out)
    assert list(opened(out)["train"]["text"]) == [row["text"] for row in CLEAN]


def test_only_an_untouched_release_is_replaced(tmp_path, out):
    release(write(tmp_path / "old.jsonl", ROWS), out)
    release(CLEAN, out)
    assert [path.name for path in (out / "data").iterdir()] == ["rows.jsonl"]
    with pytest.raises(ClosedbookError, match="holds the input"):
        release(out / "data/rows.jsonl", out)
    for name in ("README.md", "LICENSE"):
        (out / name).write_text("mine")
        with pytest.raises(ClosedbookError, match=f"lose your {name}"):
            release(CLEAN, out)
    write(tmp_path / "theirs/a.jsonl", CLEAN)
    with pytest.raises(ClosedbookError, match="not a release"):
        release(CLEAN, tmp_path / "theirs")


def test_a_release_appears_whole_or_not_at_all(tmp_path, out):
    source = write(tmp_path / "a.csv", ROWS)
    with mock.patch("decontam.gate.releasing.hashed", side_effect=OSError), pytest.raises(OSError):
        release(source, out)
    assert not out.exists()
    release(source, out)
    assert decontam.verify(out)
    with pytest.raises(ClosedbookError, match="nothing to release"):
        release(ROWS[1:2], tmp_path / "empty")
    assert not (tmp_path / "empty").exists()


@pytest.mark.parametrize(
    ("tamper", "problem"),
    [
        (lambda out: write(out / "data/rows.jsonl", CLEAN[::-1]), "data/rows.jsonl has changed"),
        (lambda out: (out / "README.md").write_text(""), "README.md has changed"),
        (lambda out: (out / "data/rows.jsonl").unlink(), "data/rows.jsonl is missing"),
        (lambda out: (out / "data/.more").write_text(""), "data/.more was added"),
        (lambda out: (out / "data/link").symlink_to(out.parent), "data/link was added"),
    ],
)
def test_verify_notices(out, tamper, problem):
    release(ROWS, out)
    assert CliRunner().invoke(app, ["verify", str(out)]).exit_code == 0
    tamper(out)
    result = CliRunner().invoke(app, ["verify", str(out)])
    assert result.exit_code == 1 and problem in result.output
    with pytest.raises(ClosedbookError, match="does not match its manifest"):
        decontam.push(out, "ann/book")


def test_verify_audits_against_other_sets(tmp_path, out):
    release(ROWS, out, evals=[write(tmp_path / "other.jsonl", [{"question": FERRY}])])
    with pytest.raises(ClosedbookError, match="not built in"):
        decontam.verify(out, audit=True)
    result = decontam.verify(out, evals=[QUIZ])
    assert result.problems == ["rows.jsonl, line 2 holds quiz/kettle"] and "other" in result.warnings[0]
    release(ROWS, out, evals=["demo"])
    assert decontam.verify(out, audit=True)
    for content in ("", "[]", '{"format": 2}'):
        (out / "manifest.json").write_text(content)
        with pytest.raises(ClosedbookError, match="damaged"):
            decontam.verify(out)


def test_the_command(out):
    chat = QUIZ.with_name("chat.jsonl")
    result = CliRunner().invoke(app, ["release", str(chat), "-e", str(QUIZ), "-o", str(out), "--no-semantic"])
    assert result.exit_code == 0 and "Released 4 of 5 rows" in result.output
    assert read(out / "data/chat.jsonl") == [row for row in read(chat) if row["id"] != "chat-3"]


@pytest.mark.parametrize(
    ("row", "field"),
    [
        ({"output": ANSWER, "input": "", "instruction": KETTLE}, "instruction"),
        (
            {"conversations": [{"from": "human", "value": KETTLE}, {"from": "gpt", "value": ANSWER}]},
            "conversations.0.value",
        ),
        ({"chosen": ANSWER, "rejected": "No idea.", "prompt": KETTLE}, "prompt"),
        (
            {"messages": [{"content": [{"type": "text", "text": KETTLE}]}, {"content": ANSWER}]},
            "messages.0.content.0.text",
        ),
        ({"text": BEFORE, "meta": {"seed": {"q": KETTLE, "a": ANSWER}}}, "meta.seed.q"),
    ],
)
def test_chat_shapes(out, row, field):
    (finding,) = read(release([row, CLEAN[0]], out).folder / "findings.jsonl")
    assert (finding["level"], finding["field"], finding["start"]) == ("input_output", field, 0)
