import subprocess
import sys

import pytest

from closedbook import ClosedbookError
from decontam.evalsets import load_eval_sets, parse_item
from decontam.items import Item
from tests.datafiles import write

Q = "Which bird flies south first?"
BIRDS = ("swift", "robin", "wren")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("CLOSEDBOOK_CACHE", str(tmp_path_factory.mktemp("cache")))


def items(path, rows):
    return load_eval_sets([write(path, rows)])[0].items


@pytest.mark.parametrize(
    "row",
    [
        {"question": Q, "choices": list(BIRDS), "answer": "B"},
        {"Problem": Q, "Options": list(BIRDS), "Solution": 1},
        {"prompt": Q, "choices": str(list(BIRDS)), "answer": "robin"},
        {"question": Q, "choices": "['swift' 'robin'\n 'wren']", "answer": "(b)"},
        {"question": Q, "options": "A. swift B. robin C. wren", "answer": "B."},
        {"question": Q, "options": "swift|robin|wren", "answer": 1.0},
        {"question": Q, "options": {"A": "swift", "B": "robin", "C": "wren"}, "answer": "B"},
        {" Question ": Q, "A": "swift", "B": "robin", "C": "wren", "D": "", "Answer": "b"},
        {"题目": Q, "选项": ["A、swift", "B、robin", "C、wren"], "答案": "B"},
    ],
)
def test_usual_columns(row):
    assert parse_item(row) == Item("0", Q, BIRDS, "robin")


def test_other_shapes():
    assert (
        parse_item({"instruction": "Translate.", "input": Q, "output": "x"}).question == f"Translate.\n\n{Q}"
    )
    chat = [
        {"role": "system", "content": "Be kind."},
        {"role": "user", "content": Q},
        {"role": "assistant", "content": "x"},
    ]
    assert parse_item({"messages": chat}) == Item("0", Q, (), "x")
    assert parse_item({"stem": Q}) is None


@pytest.mark.parametrize(
    ("answers", "expected"),
    [(["0", "2"], ["2", "4"]), (["1", "3"], ["2", "4"]), (["2", "4"], ["2", "4"]), (["A", "-1"], ["2", ""])],
)
def test_the_whole_set_says_what_a_number_means(tmp_path, answers, expected):
    rows = [{"question": Q, "A": "2", "B": "9", "C": "4", "answer": answer} for answer in answers]
    assert [item.answer for item in items(tmp_path / "a.csv", rows)] == expected


def test_every_format_gives_one_hash(tmp_path):
    rows = [{"id": 5, "question": Q, "choices": list(BIRDS), "answer": 2}] * 3
    sets = [
        load_eval_sets([write(tmp_path / f"a.{end}", rows)])[0]
        for end in ("jsonl.gz", "csv", "parquet", "json")
    ]
    assert len({eval_set.sha256 for eval_set in sets}) == 1
    assert [item.id for item in sets[0].items] == ["5", "5#2", "5#3"]


def test_folders_yaml_and_shared_names(tmp_path):
    for name, question in (("a/test.jsonl", Q), ("b/test.jsonl", Q + "?"), ("b/test.v2.csv", Q + "!")):
        write(tmp_path / name, [{"question": question}])
    write(tmp_path / "odd.csv", [{"stem": Q, "x": "swift", "y": "robin", "key": "2"}])
    (tmp_path / "own.yaml").write_text(
        "files: odd.csv\ncolumns: {question: stem, choices: [x, y], answer: key, answer_is: number}"
    )
    sets = load_eval_sets([tmp_path, "demo", "demo"])
    assert [eval_set.name for eval_set in sets] == ["own", "a/test", "b/test", "b/test-2", "demo"]
    assert sets[0].items == [Item("0", Q, BIRDS[:2], "robin")]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", "", "has no items"),
        ("a.jsonl", '{"question": "Why?"}\n{"question": " "}', "a.jsonl, line 2: it has no question"),
        ("a.jsonl", '{"question": "Why?"}\n{"question": ', "a.jsonl, line 2: it is not valid JSON"),
        ("a.csv", "stem,key\nWhy?,1", "Its columns are stem, key"),
        ("a.csv", "question,A,B,answer\nWhy?,x,y,E", "none of its 2 choices"),
        ("a.txt", "Why?\nHow?", "no known format"),
        ("a.yaml", "file: a.csv", "Did you mean `files`"),
        ("a.yaml", "files: a.csv\ncolumns: {qestion: x}", "qestion"),
        ("a.yaml", "title: Mine", "Add `hub` or `files`"),
        ("a.yaml", "files: [", "not valid YAML"),
        ("a.yaml", "files: gone.csv", "names no data files"),
    ],
)
def test_nothing_is_skipped(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ClosedbookError, match=message):
        load_eval_sets([tmp_path / name])


def test_a_missing_set(tmp_path):
    for name, message in (
        ("gsm8", "Did you mean gsm8k"),
        ("sets/gone", "does not exist"),
        (tmp_path, "no data"),
    ):
        with pytest.raises(ClosedbookError, match=message):
            load_eval_sets([name])


def test_the_cache_is_never_stale_or_trusted_when_damaged(tmp_path, monkeypatch):
    monkeypatch.setenv("CLOSEDBOOK_CACHE", str(tmp_path / "cache"))
    for question in ("First?", "Other?"):
        assert items(tmp_path / "a.jsonl", [{"question": question}])[0].question == question
    for cached in (tmp_path / "cache/eval_sets").iterdir():
        cached.write_bytes(cached.read_bytes().replace(b"Other", b"Wrong"))
    assert load_eval_sets([tmp_path / "a.jsonl"])[0].items[0].question == "Other?"


def test_loading_a_file_imports_nothing_heavy():
    code = "import sys, decontam; decontam.load_eval_sets(['demo']); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"datasets", "pyarrow", "pydantic"} & set(loaded.split())


def test_chinese_headers(tmp_path):
    (tmp_path / "a.csv").write_text(
        "序号,题目,选项A,选项B,正确答案\n7,哪一种是哺乳动物？,鲨鱼,海豚,B\n", "utf-8"
    )
    [item] = load_eval_sets([tmp_path / "a.csv"])[0].items
    assert item[:4] == ("7", "哪一种是哺乳动物？", ("鲨鱼", "海豚"), "海豚")
