"""The items of cases.yaml, and what the tests of both detectors do with them."""

from pathlib import Path

import yaml
from hypothesis import settings

from closedbook import Document
from closedbook.jsonio import fingerprint
from decontam.evalsets import parse_item
from decontam.items import EvalSet

CASES = yaml.safe_load(Path(__file__).with_name("cases.yaml").read_text(encoding="utf-8"))
ITEMS = {c["id"]: parse_item({k: v for k, v in c.items() if k not in ("leaks", "clean")}) for c in CASES}
BEFORE = "The library opens at nine and closes early on holidays. "
AFTER = "\n\nVisitors are asked to leave their bags at the desk."
quick = settings(derandomize=True, deadline=None, max_examples=60)


def eval_set(items, name="own"):
    return EvalSet(name, list(items), fingerprint([list(item) for item in items]))


def found(checker, text):
    return [(f.item_id, f.level) for f in checker.check([Document.of(text)])[0]]
