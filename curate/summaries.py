"""What the summaries of `clean` and `dedup` share."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from closedbook.journal import Counts
from closedbook.summary import Summary, Table


def summarise(command: str, out: Path, counts: Counts, settings: Mapping[str, Any], edited: int) -> Summary:
    headline = f"Kept {counts.kept:,} of {counts.read:,} documents" + (
        f", {edited:,} of them edited." if edited else "."
    )
    summary = Summary(command, out, headline, counts.totals() | {"edited": edited}, dict(settings))
    summary.tables.append(count_table("Rejected", "Reason", counts.rejected, brief=True))
    summary.details["rejected"] = dict(counts.rejected)
    summary.warnings += counts.warnings()
    return summary


def tagged(counts: Counts, prefix: str) -> Counter[str]:
    return Counter({tag.removeprefix(prefix): n for tag, n in counts.tags.items() if tag.startswith(prefix)})


def count_table(title: str, name: str, counts: Counter[str], brief: bool = False) -> Table:
    return Table(title, [name, "Count"], [list(pair) for pair in counts.most_common()], brief)
