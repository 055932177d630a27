"""The command line of this package: options in, one library call, a table out."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

import curate
from closedbook.errors import ClosedbookError
from closedbook.terminal import DataArgument, EngineOption, FieldOption, LabelOption, OutOption, show

if TYPE_CHECKING:
    from closedbook.strict import Strict

S = TypeVar("S", bound="Strict")
SettingsOption = Annotated[Path | None, typer.Option(help="A YAML file of settings. Options override it.")]

app = typer.Typer()


@app.command()
def clean(
    data: DataArgument,
    out: OutOption,
    settings: SettingsOption = None,
    language: Annotated[
        list[str] | None, typer.Option(help="A language to keep, or `any`. Repeats. [default: en, zh]")
    ] = None,
    toxicity: Annotated[bool, typer.Option("--toxicity", help="Reject toxic text. Slow on a CPU.")] = False,
    quality_model: Annotated[
        str | None, typer.Option(help="A file from train-quality, or a Hugging Face classifier.")
    ] = None,
    min_quality: Annotated[float | None, typer.Option(help="The least quality score to keep.")] = None,
    label: LabelOption = None,
    fields: FieldOption = None,
    engine: EngineOption = "local",
) -> None:
    """Reject junk and other languages, and mask personal data. Also reads HTML, WARC, WET and LaTeX."""
    chosen = _read(curate.CleanSettings, settings)
    quality: dict[str, Any] = chosen.quality.model_dump() if chosen.quality else {}
    given = {"model": quality_model, "min_score": min_quality, "label": label}
    quality |= {key: value for key, value in given.items() if value is not None}
    chosen = chosen.updated(
        languages=language and ",".join(language).lower().split(","),
        toxicity=chosen.toxicity or toxicity,
        quality=quality or None,
    )
    show(curate.clean(data, out, settings=chosen, fields=fields or (), engine=engine))


@app.command()
def train_quality(
    out: Annotated[Path, typer.Option("--out", "-o", help="The model's file, such as quality.npz.")],
    good: Annotated[list[str] | None, typer.Option(help="Data with good examples. Repeats.")] = None,
    bad: Annotated[list[str] | None, typer.Option(help="Data with bad examples. Repeats.")] = None,
    labelled: Annotated[list[str] | None, typer.Option(help="Data with a judge's labels. Repeats.")] = None,
    label: Annotated[str, typer.Option(help="The column of labels: numbers, or good and bad.")] = "label",
    good_from: Annotated[
        float | None, typer.Option(help="The least good label. [default: their mean]")
    ] = None,
    fields: FieldOption = None,
) -> None:
    """Train a light quality model for `clean --quality-model`."""
    trained = curate.train_quality(
        out, good=good, bad=bad, labelled=labelled, label=label, good_from=good_from, fields=fields or ()
    )
    typer.echo(f"Wrote {out} from {trained.good:,} good and {trained.bad:,} bad examples.")
    typer.echo(f"Balanced accuracy on a held-out fifth: {trained.accuracy:.1%}.")


@app.command()
def dedup(
    data: DataArgument,
    out: OutOption,
    settings: SettingsOption = None,
    threshold: Annotated[
        float | None, typer.Option(help="The least Jaccard similarity. [default: 0.8]")
    ] = None,
    semantic: Annotated[
        bool, typer.Option("--semantic", help="Also remove rewordings, by embedding.")
    ] = False,
    sentences: Annotated[
        bool, typer.Option("--sentences", help="Cut repeated sentences and lines within each document.")
    ] = False,
    spans: Annotated[
        bool, typer.Option("--spans", help="Cut spans of 13 tokens or more that occur earlier in the corpus.")
    ] = False,
    fields: FieldOption = None,
    engine: EngineOption = "local",
) -> None:
    """Remove exact and near duplicates. The first copy stays."""
    chosen = _read(curate.DedupSettings, settings).updated(
        threshold=threshold, semantic=semantic or None, sentences=sentences or None, spans=spans or None
    )
    show(curate.dedup(data, out, settings=chosen, fields=fields or (), engine=engine))


@app.command()
def mix(
    data: DataArgument,
    out: OutOption,
    settings: SettingsOption = None,
    weight: Annotated[
        list[str] | None, typer.Option("--weight", "-w", help="Such as code=0.2. Repeats.")
    ] = None,
    tokens: Annotated[str | None, typer.Option(help="The budget, such as 500M.")] = None,
    by: Annotated[
        str | None, typer.Option(help="The column of domains, else files. [default: domain]")
    ] = None,
    max_repeats: Annotated[
        float | None, typer.Option(help="How often a document may occur. [default: 4]")
    ] = None,
    max_synthetic: Annotated[
        float | None, typer.Option(help="The highest synthetic share, from 0 to 1.")
    ] = None,
    synthetic: Annotated[
        list[str] | None, typer.Option(help="A synthetic domain. Repeats. [default: synthetic]")
    ] = None,
    doremi: Annotated[
        bool, typer.Option("--doremi", help="Learn the weights by training two small models.")
    ] = False,
    tokenizer: Annotated[str | None, typer.Option(help="A Hugging Face tokenizer to count with.")] = None,
    seed: int | None = None,
    fields: FieldOption = None,
    engine: EngineOption = "local",
) -> None:
    """Sample domains or files to weights and a token budget, shuffled."""
    pairs = [pair.rpartition("=") for pair in weight or ()]
    if not all(name for name, _, _ in pairs):
        raise ClosedbookError("A weight needs its domain. Write it as --weight code=0.2.")
    chosen = _read(curate.MixSettings, settings)
    chosen = chosen.updated(
        weights=chosen.weights | {name: value for name, _, value in pairs},
        tokens=tokens,
        by=by,
        max_repeats=max_repeats,
        max_synthetic=max_synthetic,
        synthetic=synthetic,
        doremi=chosen.doremi or doremi,
        tokenizer=tokenizer,
        seed=seed,
    )
    show(curate.mix(data, out, settings=chosen, fields=fields or (), engine=engine))


def _read(model: type[S], path: Path | None) -> S:
    from closedbook.strict import checked
    from closedbook.yamlio import read_yaml

    return checked(model, read_yaml(path), str(path)) if path else model()
