"""A plain table of results: an id or a question, and a column for each score."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from closedbook.document import Row
from closedbook.errors import ClosedbookError
from decontam.evalsets import parse_item
from decontam.scores.results import Log, Result, fraction

_IDS = ("item_id", "task_id", "question_id", "id", "序号", "编号", "题号")
_TASKS = ("eval_set", "benchmark", "dataset", "task")
_NOT_SCORES = re.compile(
    r"|unnamed.*|(.*_)?(id|idx|index)|model|eval_set|benchmark|dataset|task|question|[a-j]|"
    r"answer|label|target|gold|pred|prediction|response|output|epoch|seed|sample|attempt|run|row|序号|编号|题号|"
    r"(.*_)?(latency|time|seconds|duration|cost|price|temperature|confidence|耗时)(_.*)?"
)
_BLANKS = {"", "-", "na", "n/a", "#n/a", "nan", "none", "null"}


def is_table(row: Row) -> bool:
    return parse_item(row) is not None or any(_plain(name) in _IDS for name in row)


def table(path: PurePath, rows: Iterable[Row]) -> list[Log]:
    """One log for each `model` and `benchmark` that the table names. Rows for one item are attempts."""
    logs: dict[tuple[str, str], Log] = {}
    scores: dict[str, int] = {}
    others: dict[str, list[tuple[int, object]]] = {}
    for number, row in enumerate(rows, 1):
        cells = {_plain(name): str(cell).strip() for name, cell in row.items() if cell is not None}
        own_id = next((cells[name] for name in _IDS if cells.get(name)), "")
        task = next((cells[name] for name in _TASKS if cells.get(name)), "")
        model = cells.get("model") or path.name.partition(".")[0]
        if (model, task) not in logs:
            logs[model, task] = Log(path.name, "table", model, task)
        log, item = logs[model, task], parse_item(row)
        texts = [item.question, *item.choices, item.passage] if item else []
        result = log.results.setdefault((own_id, *texts), Result(own_id, texts, item))
        for name, cell in row.items():
            if not _NOT_SCORES.fullmatch(_plain(name)) and str(cell).strip().lower() not in _BLANKS:
                if (value := fraction(cell)) is None:
                    others.setdefault(name, []).append((number, cell))
                else:
                    scores[name] = scores.get(name, 0) + 1
                    log.record(result, {name: value})
    for name, strays in others.items():
        if len(strays) < scores.get(name, 0):
            raise ClosedbookError(
                f"{path.name}, row {strays[0][0]}: {name} is {str(strays[0][1])[:40]!r}, which is not "
                "a score from 0 to 1, a percentage, yes or no. "
                "Correct or empty that cell, or remove the column."
            )
        for log in logs.values():
            if name in scores or re.fullmatch(r"[\d.,]+", str(strays[0][1])):
                log.unusable.add(name)
    return list(logs.values())


def _plain(name: str) -> str:
    return re.sub(r"[\s-]+", "_", name.strip().lower())
