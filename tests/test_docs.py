"""Run every `sh` and `python` example of the manual, page by page, beside the files that they name.

A `console` block needs what a test lacks, such as an account, a cluster or a benchmark's data.
"""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.datafiles import write
from tests.fake_server import prose

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
CHAPTERS = [{"title": "Bonds", "sections": [{"title": "Single bonds", "concepts": ["sharing", "length"]}]}]


def lesson(number):
    return f"Lesson {number} is about the parts of a whole, and how we add them. {prose('', number, 3)}"


def reply(prompt, number):
    if "Score: N" in prompt:
        return f"Score: {3 + number % 3}"
    return json.dumps({"chapters": CHAPTERS}) if "into JSON" in prompt else lesson(number)


def lay_out(folder):
    """The examples, and stand-ins for the reader's own files."""
    examples = shutil.copytree(ROOT / "examples", folder / "examples")
    shutil.copytree(examples / "lm-eval", folder / "lm-eval-logs")
    shutil.copy(examples / "quiz.csv", folder / "exam.csv")
    shutil.copy(examples / "chat.jsonl", folder / "chats.jsonl")
    for at, name in enumerate(("human", "crawl"), 1):
        rows = [{"text": lesson(1000 * at + number), "score": number % 6} for number in range(24)]
        write(folder / name / "part.jsonl", rows)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, fake_server):
    text = page.read_text(encoding="utf-8")
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", text):
        assert (page.parent / target).exists(), target
    lay_out(tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    given = {"PATH": path, "HF_UPDATE_DOWNLOAD_COUNTS": "0", "URL": fake_server(reply).url, "MODEL": "m"}
    for language, code in re.findall(r"^```(sh|python)\n(.*?)^```", text, re.MULTILINE | re.DOTALL):
        code = re.sub(r"(?<=-n )\d{4,}|(?<=n=)\d{4,}", "8", code).replace("8000", str(port))
        command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
        result = subprocess.run(command, cwd=tmp_path, env=os.environ | given, capture_output=True, text=True)
        assert result.returncode == 0, f"{code}\n{result.stderr}"
