"""The commands that follow generation: `run`, `reward` and `review`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import synth
from closedbook.terminal import DataArgument, EngineOption, FieldOption, LabelOption, OutOption, show
from decontam.commands.options import EvalOption
from synth import options

app = typer.Typer()
review = typer.Typer(help="Have people review a sample, and read their verdicts back.", no_args_is_help=True)
app.add_typer(review, name="review")

RewardModelOption = Annotated[
    str | None,
    typer.Option(help="A Hugging Face reward model or classifier. [default: Skywork-Reward-V2-Qwen3-0.6B]"),
]
RewardJudgeOption = Annotated[str | None, typer.Option(help="A chat model that marks texts from 1 to 5.")]
KeepOption = Annotated[float | None, typer.Option(help="Keep this top share. [default: 0.75]")]


@app.command()
def run(
    recipe: options.RecipeArgument,
    out: OutOption,
    n: options.CountOption = None,
    model: options.ModelOption = None,
    base_url: options.BaseUrlOption = None,
    backend: options.BackendOption = None,
    best_of: options.BestOfOption = None,
    max_tokens: options.MaxTokensOption = None,
    temperature: options.TemperatureOption = None,
    seed: options.SeedOption = None,
    attempts: options.AttemptsOption = None,
    concurrency: options.ConcurrencyOption = None,
    requests_per_minute: options.RequestRateOption = None,
    tokens_per_minute: options.TokenRateOption = None,
    price: options.PriceOption = None,
    budget: options.BudgetOption = None,
    batch: options.BatchOption = None,
    reward_model: RewardModelOption = None,
    reward_judge: RewardJudgeOption = None,
    keep: KeepOption = None,
    evals: EvalOption = None,
    semantic: Annotated[
        bool | None, typer.Option("--semantic/--no-semantic", help="Also find reworded items. [default: on]")
    ] = None,
    engine: EngineOption = "local",
) -> None:
    """Generate, score, clean, dedup, audit and release into OUT/release."""
    given: dict[str, Any] = locals() | {"evals": evals or []}
    show(synth.run(**given))


@app.command()
def reward(
    data: DataArgument,
    out: OutOption,
    reward_model: RewardModelOption = None,
    reward_judge: RewardJudgeOption = None,
    base_url: Annotated[
        str | None, typer.Option(help="The judge's API; without a judge, a vLLM server for the reward model.")
    ] = None,
    backend: options.BackendOption = None,
    concurrency: options.ConcurrencyOption = None,
    price: options.PriceOption = None,
    budget: options.BudgetOption = None,
    rubric: Annotated[Path | None, typer.Option(help="The judge's instructions, as a Jinja file.")] = None,
    label: LabelOption = None,
    prompt_field: Annotated[
        str | None, typer.Option(help="The column that says what was asked for. [default: prompt]")
    ] = None,
    keep: KeepOption = None,
    min_score: Annotated[float | None, typer.Option(help="Keep what scores at least this.")] = None,
    per_prompt: Annotated[int | None, typer.Option(help="Keep the best this many for each prompt.")] = None,
    demote: Annotated[bool, typer.Option(help="Rank texts that loop or break off last.")] = True,
    reference: Annotated[Path | None, typer.Option(help="Text by people, to compare diversity with.")] = None,
    embeddings: Annotated[bool, typer.Option(help="Also measure diversity with embeddings.")] = True,
    fields: FieldOption = None,
    engine: EngineOption = "local",
) -> None:
    """Score texts and keep the best. Scores are stored, so other rules cost nothing."""
    from closedbook.errors import ClosedbookError
    from synth.run_settings import DEFAULT_REWARD_MODEL, RewardSettings

    if not reward_judge and (rubric or concurrency or price or budget or backend == "openai"):
        raise ClosedbookError(
            "--rubric, --concurrency, --price, --budget and --backend openai need --reward-judge."
        )
    server = {"base_url": base_url, "backend": backend}
    scorers: list[dict[str, object]] = []
    if reward_model or label or not reward_judge:
        scorers.append(
            {
                "model": reward_model or DEFAULT_REWARD_MODEL,
                "label": label,
                **({} if reward_judge else server),
            }
        )
    if reward_judge:
        judge = {"model": reward_judge, "concurrency": concurrency, "price": price, "budget": budget}
        scorers.append({"judge": judge | server, "rubric": rubric})
    settings = RewardSettings().updated(
        scorers=[scorer | {"prompt_field": prompt_field} for scorer in scorers],
        keep=keep,
        min_score=min_score,
        per_prompt=per_prompt,
        demote=demote,
        reference=reference,
        embeddings=embeddings,
    )
    show(synth.reward(data, out, settings=settings, fields=fields or (), engine=engine))


@review.command("export")
def export_review(
    data: DataArgument,
    out: Annotated[Path, typer.Option("--out", "-o", help="A new .csv or .jsonl file.")],
    n: Annotated[int, typer.Option("-n", min=1, help="How many texts.")] = 100,
    seed: Annotated[int, typer.Option(help="Another seed draws another sample.")] = 0,
    fields: FieldOption = None,
) -> None:
    """Write a random sample, with blank columns for verdicts and corrections."""
    count = synth.export_review(data, out, n=n, seed=seed, fields=fields or ())
    typer.echo(
        f"Wrote {count:,} texts to {out}. For each, write keep or reject as its verdict, or a correction."
    )


@review.command("apply")
def apply_review(
    data: DataArgument,
    out: OutOption,
    reviews: Annotated[list[Path], typer.Option("--reviews", help="A sample that is filled in. Repeats.")],
    fields: FieldOption = None,
) -> None:
    """Drop the rejected texts and put the corrections in. Release the result to have it audited."""
    show(synth.apply_review(data, out, reviews=reviews, fields=fields or ()))
