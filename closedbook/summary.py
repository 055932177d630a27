"""What a command says of its finished work: returned to Python, printed, and stored as `summary.json`."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from closedbook.errors import ClosedbookError
from closedbook.jsonio import loads, write_json

FORMAT = 1
"""The version of an output folder's layout and of the files in it."""


@dataclass
class Table:
    title: str
    columns: list[str]
    rows: list[list[Any]]
    brief: bool = False
    """Whether the terminal shows it too. The report shows every table."""


@dataclass
class Summary:
    command: str
    folder: Path
    headline: str
    """The result in one sentence."""
    counts: dict[str, int] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    warnings: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    details: dict[str, Any] = field(default_factory=dict)
    """Whatever else this command records for programs to read."""

    def save(self) -> None:
        """Write the report, then `summary.json`, which marks the folder as finished."""
        from closedbook.report import write_report

        write_report(self)
        stored = vars(self) | {"tables": [vars(table) for table in self.tables]}
        write_json(
            self.folder / "summary.json",
            {"format": FORMAT} | {k: v for k, v in stored.items() if k != "folder"},
        )

    @staticmethod
    def withdraw(folder: Path) -> None:
        """Mark a folder as unfinished."""
        for name in ("summary.json", "report.html"):
            (folder / name).unlink(missing_ok=True)

    @classmethod
    def load(cls, folder: Path) -> "Summary":
        path = folder / "summary.json"
        if not path.is_file():
            raise ClosedbookError(f"{folder} has no summary.json. Name the folder of a finished job.")
        stored = loads(path.read_bytes())
        if stored.pop("format", None) != FORMAT:
            raise ClosedbookError(
                f"{path} is not in a format that this closedbook knows. Upgrade closedbook."
            )
        return cls(folder=folder, **stored | {"tables": [Table(**table) for table in stored["tables"]]})
