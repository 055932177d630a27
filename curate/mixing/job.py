"""`mix`, from data to a finished folder: count, weigh, draw, shuffle, write."""

import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from closedbook.arrays import Array
from closedbook.document import join, text_parts
from closedbook.engines import Engine
from closedbook.errors import ClosedbookError
from closedbook.folder import WORK, claim
from closedbook.journal import Counts
from closedbook.jsonio import dumps, write_json
from closedbook.progress import progress
from closedbook.reading import Reader
from closedbook.runner import process
from closedbook.sources import Data, Source, open_sources
from closedbook.strict import suggestion
from closedbook.summary import Summary, Table
from curate.mixing.pool import Pool, PoolStep, load_tokenizer
from curate.mixing.sampling import allocate, draw, synthetic_room
from curate.settings import DoremiSettings, MixSettings

_SHARD_ROWS = 100_000


def mix(
    data: Data,
    out: str | Path,
    *,
    settings: MixSettings | None = None,
    fields: Sequence[str] = (),
    engine: Engine = "local",
) -> Summary:
    """Sample domains to given or learnt weights and a token budget, and write them shuffled."""
    out, settings = Path(out), settings or MixSettings()
    sources = open_sources(data, out=out)
    if settings.tokenizer:
        load_tokenizer(settings.tokenizer)
    with claim(out, "mix", [source.path for source in sources]):
        step = PoolStep(settings.by, settings.tokenizer, _source_domains(data, sources))
        Summary.withdraw(out)
        counts = process(Reader(sources, fields), step, out, data=None, engine=engine, reuse=True)
        pool = Pool(out / step.notes_file)
        weights, synthetic = _weights(pool.sizes, settings), _synthetic(pool.sizes, settings)
        if settings.doremi:
            weights = _learn(pool, weights, settings, settings.doremi, fields)
        write_json(out / "weights.json", {"weights": dict(zip(pool.sizes, weights.tolist(), strict=True))})
        random = np.random.default_rng(settings.seed)
        budget, drawn = _sample(pool, weights, synthetic, settings, random)
        _write(pool, random.permutation(np.concatenate(drawn)), out)
        summary = _summary(out, counts, settings, pool, weights, budget, drawn)
        summary.save()
        pool.path.unlink()
    return summary


def _source_domains(data: Data, sources: Sequence[Source]) -> dict[str, str]:
    """For each file: the folder that was named, if one of several; else where the inputs first differ."""
    named = data if isinstance(data, list | tuple) and sources[0].path and len(data) > 1 else ()
    folders = {Path(name).resolve() for name in named if Path(name).is_dir()}
    labels = {f: f.parent.name if f.name in ("release", "data") else f.name for f in folders}
    labels = labels if len(set(labels.values())) == len(labels) else {}
    domains = {}
    for source in sources:
        above = source.path.resolve().parents if source.path else ()
        usual = PurePosixPath(source.name).parts[0].partition(".")[0]
        domains[source.name] = next((labels[folder] for folder in above if folder in labels), usual)
    return domains


def _require_known(names: Sequence[str], sizes: Mapping[str, int], cure: str = "") -> None:
    for name in names:
        if name not in sizes:
            raise ClosedbookError(f"The data has no domain `{name}`. {cure}{suggestion(name, sizes)}")


def _weights(sizes: Mapping[str, int], settings: MixSettings) -> Array:
    _require_known(list(settings.weights), sizes)
    weights = np.array([(settings.weights or sizes).get(name, 0) for name in sizes], float)
    if not weights.any():
        raise ClosedbookError("Every weight is 0. Give at least one domain a weight.")
    return np.asarray(weights / weights.sum())


def _synthetic(sizes: Mapping[str, int], settings: MixSettings) -> Array:
    if settings.max_synthetic is not None or settings.synthetic != MixSettings().synthetic:
        _require_known(settings.synthetic, sizes, "Name the generated ones with --synthetic. ")
    return np.isin(list(sizes), settings.synthetic)


def _learn(
    pool: Pool, reference: Array, settings: MixSettings, doremi: DoremiSettings, fields: Sequence[str]
) -> Array:
    from curate.mixing.doremi import learn_weights

    random, texts = np.random.default_rng(settings.seed), {}
    needed = (
        max(doremi.steps, doremi.reference_steps) * doremi.batch * doremi.context
    )  # no domain can be read more than this
    for (domain, members), weight in zip(pool.members.items(), reference, strict=True):
        if weight:
            order = random.permutation(members)
            enough = (
                np.searchsorted(np.cumsum(pool.tokens[order]), needed * max(weight, 1 / len(reference))) + 1
            )
            rows = (
                {key: value for key, value in row.items() if key != settings.by}
                for row in pool.rows(order[:enough])
            )
            texts[domain] = [join(text_parts(row, fields, whole_row=False)) for row in rows]
    if len(texts) < 2:
        raise ClosedbookError("DoReMi needs two domains or more. Name their column with --by.")
    weights, tokenizer = np.zeros(len(reference)), settings.tokenizer and load_tokenizer(settings.tokenizer)
    weights[reference > 0] = learn_weights(texts, reference[reference > 0], doremi, settings.seed, tokenizer)
    return weights


def _sample(
    pool: Pool, weights: Array, synthetic: Array, settings: MixSettings, random: np.random.Generator
) -> tuple[int, list[Array]]:
    """The budget, and the rows drawn from each domain."""
    sizes, most = np.array(list(pool.sizes.values())), settings.max_synthetic
    budget = settings.tokens or round(min(sizes[weights > 0] / weights[weights > 0]))
    caps = sizes * (settings.max_repeats if settings.tokens else min(settings.max_repeats, 1))
    shares, members = allocate(weights, caps, budget, synthetic, most), list(pool.members.values())
    drawn = {
        i: members[i][draw(pool.tokens[members[i]], shares[i], random)] for i in np.flatnonzero(~synthetic)
    }
    if most is not None and shares[synthetic].any():  # whole documents fall a little short of their shares
        room = synthetic_room(sum(pool.tokens[rows].sum() for rows in drawn.values()), most)
        shares *= min(room / shares[synthetic].sum(), 1)
    drawn |= {
        i: members[i][draw(pool.tokens[members[i]], shares[i], random)] for i in np.flatnonzero(synthetic)
    }
    if not any(map(len, drawn.values())):
        raise ClosedbookError("No document fits the budget and the caps. Raise --tokens or --max-synthetic.")
    return budget, [drawn[index] for index in sorted(drawn)]


def _write(pool: Pool, order: Array, out: Path) -> None:
    scratch = out / WORK / "data"
    for folder in (scratch, out / "data"):
        shutil.rmtree(folder, ignore_errors=True)
    scratch.mkdir()
    with progress("mix", len(order)) as bar:
        for shard, start in enumerate(range(0, len(order), _SHARD_ROWS)):
            with (scratch / f"mix-{shard:05}.jsonl").open("wb") as file:
                for row in pool.rows(order[start : start + _SHARD_ROWS]):
                    file.write(dumps(row))
                    bar.update()
    scratch.rename(out / "data")
    (out / "rejected").mkdir(exist_ok=True)


def _summary(
    out: Path,
    counts: Counts,
    settings: MixSettings,
    pool: Pool,
    weights: Array,
    budget: int,
    drawn: list[Array],
) -> Summary:
    tokens = [int(pool.tokens[rows].sum()) for rows in drawn]
    total, written = sum(tokens), sum(map(len, drawn))
    columns = ["Domain", "Available", "Weight", "Share", "Tokens", "Documents", "Repeats"]
    rows: list[list[Any]] = [
        [domain, size, weight, got / total, got, len(chosen), got / size]
        for (domain, size), weight, got, chosen in zip(
            pool.sizes.items(), weights.tolist(), tokens, drawn, strict=True
        )
    ]
    domains = {row[0]: dict(zip(map(str.lower, columns[1:]), row[1:], strict=True)) for row in rows}
    named = [name for name in domains if name in settings.synthetic]
    # With no domain named, the share is unknown, not zero: generated text goes by any name.
    synthetic = sum(domains[name]["share"] for name in named) if named else None
    part = f", {synthetic:.1%} of them from the synthetic domains ({', '.join(named)})" if named else ""
    warnings = counts.warnings()
    if settings.tokens and total < 0.99 * budget:
        warnings.append(
            f"The mix has {total:,} of the {budget:,} tokens asked for. Add data, or raise the caps."
        )
    if short := [name for name, each in domains.items() if each["share"] < 0.95 * each["weight"]]:
        warnings.append(
            f"Caps or the size of documents hold these domains below their weights: {', '.join(short)}."
        )
    return Summary(
        "mix",
        out,
        f"Mixed {written:,} documents with {total:,} tokens{part}.",
        {"read": counts.read, "unreadable": counts.unreadable, "written": written, "tokens": total},
        settings.model_dump(),
        warnings,
        [Table("Domains", columns, rows, brief=True)],
        {"domains": domains, "budget": budget, "synthetic_share": synthetic},
    )
