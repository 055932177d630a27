import errno
import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from closedbook import ClosedbookError, journal
from closedbook.engines import cores
from closedbook.folder import claim
from closedbook.reading import read_rows
from tests.closedbook.steps import Sieve, numbered, outputs, sieve, sieved
from tests.datafiles import NAMES, read, write

ROOT = Path(__file__).parents[2]
ROWS = numbered(60)


def stopped_at(row):
    def before(documents):
        if any(document.id == f"r{row}" for document in documents):
            raise KeyboardInterrupt

    return Sieve(before=before)


@pytest.fixture(autouse=True)
def eager_checkpoints(monkeypatch):
    """A checkpoint after every task, with no wait for the disk."""
    monkeypatch.setattr(journal, "time", mock.Mock(monotonic=lambda: 0))
    monkeypatch.setattr(journal, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    monkeypatch.setattr(journal.os, "fsync", lambda file: None)


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(st.sampled_from(NAMES), st.sets(st.integers(0, 59), max_size=3))
def test_an_interrupted_job_ends_like_an_unbroken_one(name, stops):
    with tempfile.TemporaryDirectory() as scratch:
        source, whole, out = write(Path(scratch, name), ROWS), Path(scratch, "whole"), Path(scratch, "out")
        for stop in sorted(stops):
            with pytest.raises(KeyboardInterrupt):
                sieve(source, out, stopped_at(stop))
        step = Sieve()
        assert sieve(source, out, step) == sieve(source, whole)
        assert read(out / "data" / name) == sieved(ROWS)
        assert outputs(out)["notes.jsonl"] == outputs(whole)["notes.jsonl"]
        assert step.seen <= 60 - max(stops, default=0) + 20


def test_twenty_kills_lose_and_repeat_no_row(tmp_path):
    for name in ("a.jsonl", "b.csv.gz", "c.parquet", "d.json"):
        write(tmp_path / "in" / name, numbered(40))
    moments = random.Random(0).choices(range(1, 30), k=20)
    command = [
        sys.executable,
        "-m",
        "tests.closedbook.steps",
        tmp_path / "in",
        tmp_path / "out",
        *map(str, moments),
    ]
    done = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=True)
    assert done.stdout.split().count("-9") >= 15 and "Resuming" in done.stderr, done.stderr
    assert sieve(tmp_path / "in", tmp_path / "out", reuse=True) == sieve(tmp_path / "in", tmp_path / "whole")
    assert outputs(tmp_path / "out") == outputs(tmp_path / "whole")


def test_a_full_disk_in_the_middle_of_a_write(tmp_path, monkeypatch):
    source, append = write(tmp_path / "a.jsonl", ROWS), journal.Journal.append

    def filling(self, name, data, head=b""):
        if self.state.tasks == 5:
            append(self, name, data[:7], head)
            raise OSError(errno.ENOSPC, "No space left on device")
        append(self, name, data, head)

    with mock.patch.object(journal.Journal, "append", filling), pytest.raises(OSError):
        sieve(source, tmp_path / "out")
    sieve(source, tmp_path / "out")
    assert read(tmp_path / "out/data/a.jsonl") == sieved(ROWS)


def test_a_half_published_folder_is_no_input_until_it_is_finished(tmp_path):
    files = [write(tmp_path / "a.jsonl", ROWS), write(tmp_path / "b.csv", ROWS)]
    with mock.patch("closedbook.formats.base.Format.finish", side_effect=OSError), pytest.raises(OSError):
        sieve(files, tmp_path / "out")
    with pytest.raises(ClosedbookError, match="half written"):
        list(read_rows(tmp_path / "out"))
    step = Sieve()
    sieve(files, tmp_path / "out", step)
    assert (step.seen, list(read_rows(tmp_path / "out"))) == (0, sieved(ROWS) * 2)


@pytest.mark.parametrize("change", ["input", "settings", "checkpoint"])
def test_changes_are_never_mixed_in(tmp_path, change):
    source, rows = write(tmp_path / "a.jsonl", ROWS), ROWS
    with pytest.raises(KeyboardInterrupt):
        sieve(source, tmp_path / "out", stopped_at(40))
    if change == "input":
        write(source, rows := ROWS[::-1])
    if change == "checkpoint":
        (tmp_path / "out/.closedbook/checkpoint.json").write_text("")
    step = Sieve(label="new" if change == "settings" else "")
    sieve(source, tmp_path / "out", step)
    assert (step.seen, read(tmp_path / "out/data/a.jsonl")) == (60, sieved(rows))


def test_an_input_that_changes_during_the_job(tmp_path):
    source = write(tmp_path / "a.jsonl", ROWS[:2])
    with pytest.raises(ClosedbookError, match="changed while"):
        sieve(source, tmp_path / "out", Sieve(before=lambda _: write(source, ROWS[:1])))


@pytest.mark.parametrize(
    ("content", "fields", "message"),
    [
        ("", (), "no rows"),
        ('{"text": " "}', (), "no text"),
        ('{"text": "x"}', ["body"], "no text in body"),
        ('{"text": "x", "title": "y"}', ["text", "titel"], "field titel"),
    ],
)
def test_nothing_to_check_is_an_error(tmp_path, content, fields, message):
    (tmp_path / "a.jsonl").write_text(content)
    with pytest.raises(ClosedbookError, match=message):
        sieve(tmp_path / "a.jsonl", tmp_path / "out", fields=fields)


def test_a_folder_has_one_owner(tmp_path):
    source, out = write(tmp_path / "in/a.jsonl", ROWS), tmp_path / "out"
    write(tmp_path / "theirs/b.jsonl", ROWS)
    with claim(out, "other"), pytest.raises(ClosedbookError, match="Another closedbook"):
        sieve(source, out)
    (out / "link.jsonl").symlink_to(source)
    for data, folder, message in [
        (source, out, "closedbook other"),
        (source, tmp_path / "in", "holds the input"),
        (out / "link.jsonl", out, "holds the input"),
        (source, tmp_path / "theirs", "did not write it"),
    ]:
        with pytest.raises(ClosedbookError, match=message):
            sieve(data, folder)


needs_forks = pytest.mark.skipif(sys.platform != "linux" or cores() < 2, reason="jobs fork only there")


@needs_forks
@pytest.mark.parametrize("name", NAMES)
def test_processes_give_what_threads_do_even_if_one_dies(tmp_path, name):
    source, parent = write(tmp_path / name, ROWS), os.getpid()

    def dying(documents):
        if os.getpid() != parent and any(document.id == "r55" for document in documents):
            os._exit(9)

    with pytest.raises(ClosedbookError, match="worker process died"):
        sieve(source, tmp_path / "out", Sieve(100, dying, forks=True))
    assert sieve(source, tmp_path / "out", Sieve(100, forks=True)) == sieve(source, tmp_path / "whole")
    assert read(tmp_path / "out/data" / name) == sieved(ROWS)


@needs_forks
def test_the_workers_of_a_killed_job_let_go_of_its_folder(tmp_path):
    source, out = write(tmp_path / "a.jsonl", ROWS), tmp_path / "out"
    script = (
        "import os, pathlib, sys, time; from tests.closedbook.steps import Sieve, sieve\n"
        "parent = os.getpid()\n"
        "def kill(_): os.getpid() == parent or (os.kill(parent, 9), time.sleep(600))\n"
        "sieve(sys.argv[1], pathlib.Path(sys.argv[2]), Sieve(before=kill, forks=True))"
    )
    # The output pipe closes only once every worker has gone.
    done = subprocess.run(
        [sys.executable, "-c", script, source, out], cwd=ROOT, capture_output=True, timeout=120
    )
    assert done.returncode == -9
    assert sieve(source, out).read == len(ROWS)


@needs_forks
def test_a_row_too_deep_for_a_worker_is_only_unreadable(tmp_path):
    (source := tmp_path / "a.json").write_text(
        json.dumps(ROWS)[:-1] + "," + '{"a":' * 600 + '"x"' + "}" * 600 + "]"
    )
    assert sieve(source, tmp_path / "out", Sieve(forks=True)).unreadable == 1
