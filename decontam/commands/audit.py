"""`closedbook audit`."""

from typing import Annotated

import typer

from closedbook.terminal import DataArgument, EngineOption, FieldOption, OutOption, show
from decontam.commands import options
from decontam.settings import CheckSettings

app = typer.Typer()


@app.command()
def audit(
    data: DataArgument,
    out: OutOption,
    evals: options.EvalOption = None,
    fields: FieldOption = None,
    semantic: options.SemanticOption = True,
    sensitivity: options.SensitivityOption = "normal",
    embedding_model: options.EmbeddingModelOption = None,
    thorough: options.ThoroughOption = False,
    judge: options.JudgeOption = None,
    judge_base_url: options.JudgeBaseUrlOption = None,
    rule: Annotated[
        list[str] | None,
        typer.Option(help="Also apply gpt2, gpt3, palm, llama2 or an n-gram length. Repeats."),
    ] = None,
    engine: EngineOption = "local",
) -> None:
    """Find benchmark items in a dataset. Exits 0 if clean, 1 if not, 2 if a row could not be checked."""
    from decontam.auditing import audit

    check = CheckSettings(semantic, sensitivity, embedding_model, thorough, judge, judge_base_url)
    summary = audit(
        data, out, evals=evals or (), check=check, fields=fields or (), rules=rule or (), engine=engine
    )
    show(summary)
    raise typer.Exit(2 if summary.counts["unreadable"] else 1 if summary.counts["contaminated"] else 0)
