"""What the commands share: common options, and printing a summary."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

if TYPE_CHECKING:
    from closedbook.summary import Summary, Table

DataArgument = Annotated[list[str], typer.Argument(help="Files, folders, globs, URLs or Hub datasets.")]
OutOption = Annotated[Path, typer.Option("--out", "-o", help="The output folder.")]
FieldOption = Annotated[
    list[str] | None, typer.Option("--field", help="Read only this field, such as messages.content. Repeats.")
]
LabelOption = Annotated[str | None, typer.Option(help="The good label of a classifier with several.")]
EngineOption = Annotated[
    Literal["local", "ray"], typer.Option(help="Run on this machine, or on a Ray cluster.")
]


def show(summary: "Summary") -> None:
    for table in summary.tables:
        if table.brief and table.rows:
            show_table(table)
    for warning in summary.warnings:
        warn(warning)
    typer.echo(_printable(summary.headline))
    typer.echo(f"Report: {summary.folder / 'report.html'}")


def warn(text: str) -> None:
    typer.echo(_printable(f"Warning: {text}"), err=True)


def show_table(table: "Table") -> None:
    from rich import box, console, text
    from rich import table as rich_table

    grid = rich_table.Table(
        title=text.Text(_printable(table.title), "bold"), title_justify="left", box=box.SIMPLE_HEAD
    )
    for index, name in enumerate(table.columns):
        numeric = all(isinstance(row[index], int | float) for row in table.rows)
        grid.add_column(text.Text(_printable(name)), justify="right" if numeric else "left", overflow="fold")
    for row in table.rows:
        grid.add_row(*(text.Text(_printable(cell_text(cell))) for cell in row))
    screen = console.Console()
    screen.width = screen.width if screen.is_terminal else 120
    screen.print(grid)


def cell_text(cell: object) -> str:
    if isinstance(cell, float):
        return f"{cell:.3f}"
    return f"{cell:,}" if type(cell) is int else "" if cell is None else str(cell)


def _printable(text: str) -> str:
    """Users' text must not reach the terminal as control codes."""
    return "".join(character if character.isprintable() or character == "\n" else " " for character in text)
