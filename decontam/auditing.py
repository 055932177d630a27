"""`audit`: find benchmark items in data, and change nothing."""

import heapq
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from closedbook.document import Document
from closedbook.engines import Engine
from closedbook.folder import claim
from closedbook.journal import Counts
from closedbook.jsonio import dumps, read_lines
from closedbook.paths import replacing
from closedbook.reading import Reader
from closedbook.runner import process
from closedbook.sources import Data, open_sources
from closedbook.step import KEEP, Keep, Outcome, Step
from closedbook.summary import Summary, Table
from decontam.checker import Checker
from decontam.detect.published import PublishedRules
from decontam.evalsets import load_eval_sets
from decontam.findings import LEVELS
from decontam.settings import CheckSettings

FINDINGS = "findings.jsonl"


class Audit(Step):
    name = "audit"
    notes_file = FINDINGS

    def __init__(self, checker: Checker) -> None:
        self.checker = checker
        self.wants_gpu, self.forks = checker.settings.thorough, not checker.settings.runs_models

    def settings(self) -> Mapping[str, Any]:
        return self.checker.describe()

    def __call__(self, documents: Sequence[Document]) -> Sequence[Outcome]:
        found = self.checker.check(documents)
        return [Keep(notes=[vars(f) for f in findings]) if findings else KEEP for findings in found]


def audit(
    data: Data,
    out: str | Path,
    *,
    evals: Sequence[str | Path] = (),
    check: CheckSettings | None = None,
    fields: Sequence[str] = (),
    rules: Sequence[str] = (),
    engine: Engine = "local",
) -> Summary:
    """Check all the text of every row against the eval sets, and write the findings to `out`.

    The data is clean only if `counts["contaminated"]` and `counts["unreadable"]` are both 0. `rules`
    names published rules to apply as well: gpt2, gpt3, palm, llama2, or an n-gram length.
    """
    out = Path(out)
    reader = Reader(open_sources(data, out=out, twice=bool(rules)), fields, whole_row=True)
    eval_sets = load_eval_sets(evals)
    published = PublishedRules(rules, eval_sets)
    with claim(out, "audit", [*(source.path for source in reader.sources), *map(Path, evals)]):
        checker = Checker(eval_sets, check)
        counts = process(reader, Audit(checker), out, data=None, engine=engine)
        summary = summarise("audit", out, checker, counts)
        summary.tables += published.apply(reader, out, engine)
        summary.save()
    return summary


def summarise(command: str, out: Path, checker: Checker, counts: Counts) -> Summary:
    """Write `items.jsonl` beside the findings in `out`, and sum both up."""
    (out / FINDINGS).touch()
    _write_items(out, checker)
    gravest: dict[tuple[str, str], int] = {}
    files: Counter[str] = Counter()
    strongest: list[tuple[tuple[int, float, int], Any]] = []
    documents, previous = 0, None
    for number, finding in enumerate(read_lines(out / FINDINGS)):
        key, rank = (finding["eval_set"], finding["item_id"]), LEVELS.index(finding["level"])
        if key not in gravest:
            heapq.heappush(strongest, ((-rank, finding["score"], -number), finding))
            if len(strongest) > 5:
                heapq.heappop(strongest)
        gravest[key] = min(rank, gravest.get(key, rank))
        files[finding["file"]] += 1
        documents += previous != (previous := (finding["file"], finding["line"]))
    leaked = Counter((name, LEVELS[rank]) for (name, _), rank in gravest.items())
    settings = checker.describe()
    sets = [
        entry
        | {
            "unchecked": checker.unchecked[entry["name"]],
            "leaked": {v: leaked[entry["name"], v] for v in LEVELS},
        }
        for entry in settings.pop("eval_sets")
    ]
    examples = [finding for _, finding in sorted(strongest, reverse=True)]
    totals = {
        "read": counts.read,
        "contaminated": documents,
        "findings": files.total(),
        "leaked_items": len(gravest),
    }
    totals |= {
        "unreadable": counts.unreadable,
        "unchecked_items": sum(len(entry["unchecked"]) for entry in sets),
    }
    worst = [{"file": file, "findings": count} for file, count in files.most_common(100)]
    details = {"eval_sets": sets, "files": worst, "examples": examples}
    return Summary(
        command,
        out,
        _headline(totals),
        totals,
        settings,
        _warnings(counts, sets) + _bare_sets(checker),
        _tables(sets, examples),
        details,
    )


def _write_items(out: Path, checker: Checker) -> None:
    """An audit keeps its items, so that `rescore` and the report need nothing else."""
    with replacing(out / "items.jsonl") as scratch, scratch.open("wb", buffering=2**20) as file:
        for eval_set in checker.eval_sets:
            name, unchecked = eval_set.name, set(checker.unchecked[eval_set.name])
            for id, question, choices, answer, passage in eval_set.items:  # `_asdict` takes twice as long
                parts = {
                    "eval_set": name,
                    "id": id,
                    "question": question,
                    "choices": choices,
                    "answer": answer,
                    "passage": passage,
                    "checked": id not in unchecked,
                }
                file.write(dumps(parts))


def _headline(totals: Mapping[str, int]) -> str:
    if totals["contaminated"]:
        items = f"{totals['leaked_items']:,} benchmark item" + "s" * (totals["leaked_items"] != 1)
        return f"Contaminated: {items} found in {totals['contaminated']:,} of {totals['read']:,} documents."
    if totals["unreadable"]:
        return f"Not cleared: {totals['unreadable']:,} of {totals['read']:,} rows could not be read."
    but = f" {totals['unchecked_items']:,} items were too slight to check." * bool(totals["unchecked_items"])
    return f"Clean: no benchmark item found in {totals['read']:,} documents.{but}"


def _warnings(counts: Counts, sets: list[dict[str, Any]]) -> list[str]:
    warnings = counts.warnings()
    for entry in sets:
        if ids := entry["unchecked"]:
            named = f"item{'s' * (len(ids) > 1)} {', '.join(ids[:3])}"
            more = f" and {len(ids) - 3:,} more, listed in summary.json" * (len(ids) > 3)
            warnings.append(f"Too slight to check in {entry['name']}: {named}{more}.")
    return warnings


def _bare_sets(checker: Checker) -> list[str]:
    return [
        f"{one.name} has questions only. If its file has options or answers, their columns were not "
        "understood: see `closedbook evals --help`."
        for one in checker.eval_sets
        if "file" in one.origin and not any(item.choices or item.answer for item in one.items)
    ]


def _tables(sets: list[dict[str, Any]], examples: list[Any]) -> list[Table]:
    shares = [[s["name"], s["items"], *s["leaked"].values(), len(s["unchecked"])] for s in sets]
    shown = [
        [f["doc_id"], f"{f['eval_set']} {f['item_id']}", f["level"], " ".join(f["excerpt"].split())[:60]]
        for f in examples
    ]
    return [
        Table("Leaked items", ["eval set", "items", *LEVELS, "unchecked"], shares, brief=True),
        Table("Strongest findings", ["document", "item", "level", "text"], shown, brief=True),
    ]
