"""`run`: from a recipe to a checked release, by the same functions as the single commands."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import curate
import decontam
from closedbook.chat import unload
from closedbook.chat.backends import check
from closedbook.cluster import connect_ray
from closedbook.engines import Engine
from closedbook.errors import ClosedbookError
from closedbook.folder import claim
from closedbook.progress import say
from closedbook.reading import read_rows
from closedbook.summary import Summary, Table
from decontam.gate.policy import read_allowed
from synth.budget import PaidSettings, money
from synth.coverage import Topic, coverage_table, some
from synth.gathering import gather, open_documents
from synth.generation import generate
from synth.judge import spent_on_judges
from synth.plan import Plan
from synth.recipe import Recipe, RecipeLike, load_recipe
from synth.reviewing import apply_review, read_verdicts
from synth.rewarding import rehearse, reward
from synth.run_settings import RewardSettings

_PRIVATE = {"base_url", "vllm"}
_SERVER = {
    "base_url",
    "backend",
    "concurrency",
    "requests_per_minute",
    "tokens_per_minute",
    "timeout",
    "vllm",
}


def run(
    recipe: RecipeLike,
    out: str | Path,
    *,
    evals: Sequence[str | Path] = (),
    reward_model: str | None = None,
    reward_judge: str | None = None,
    keep: float | None = None,
    semantic: bool | None = None,
    engine: Engine = "local",
    **generation: Any,
) -> Summary:
    """Generate, score, clean, deduplicate, audit, and release into `out/release`.

    Arguments override the recipe; so does any key of its `generate` section, such as `n` or `model`.
    A second call resumes: it pays for no reply and no score that `out` already holds.
    """
    out, recipe = Path(out), load_recipe(recipe)
    recipe = recipe.model_copy(
        update={
            "generate": recipe.generate.updated(**generation),
            "evals": list(map(str, evals)) or recipe.evals,
            "check": recipe.check if semantic is None else replace(recipe.check, semantic=semantic),
        }
    )
    recipe = _with_reward(_with_languages(recipe), reward_model, reward_judge, keep)
    writer_engine = "local" if recipe.generate.kind == "openai" else engine
    check(recipe.generate, writer_engine)
    plan = Plan(recipe, recipe.generate)
    documents = open_documents(recipe.documents, out)
    with claim(out, "run", [*(source.path for source in documents), *map(Path, recipe.evals)]):
        _rehearse(recipe, plan, engine)
        Summary.withdraw(out)
        steps: list[Summary] = []

        def done(step: Summary) -> Path:
            say(f"{step.command}: {step.headline}")
            steps.append(step)
            unload()
            if not step.counts["kept"]:
                raise ClosedbookError(
                    f"Nothing is left after {step.command}. See why in {step.folder / 'report.html'}, "
                    "change the recipe, and run it again: the generated texts are saved."
                )
            return step.folder

        writer = recipe.generate.after_spending(spent_on_judges(out / "reward"))
        data = done(
            generate(recipe.model_copy(update={"generate": writer}), out / "generate", engine=writer_engine)
        )
        if recipe.reward:
            written = steps[0].details["cost"] if writer.budget else 0
            scoring = _with_judges(recipe.reward, lambda judge: judge.after_spending(written))
            data = done(reward(data, out / "reward", settings=scoring, engine=engine))
        if documents:
            data = done(gather(data, documents, out / "gather"))
        if recipe.clean:
            data = done(curate.clean(data, out / "clean", settings=recipe.clean, engine=engine))
        if recipe.dedup:
            data = done(curate.dedup(data, out / "dedup", settings=recipe.dedup, engine=engine))
        if recipe.reviews:
            data = done(apply_review(data, out / "review", reviews=recipe.reviews))
        provenance = _provenance(recipe, plan, steps)
        released = decontam.release(
            data,
            out / "release",
            evals=recipe.evals,
            check=recipe.check,
            cut=recipe.cut,
            block=recipe.block,
            allow=recipe.allow,
            provenance=provenance,
            engine=engine,
        )
        summary = _summary(
            out, plan, [*steps, released], provenance["settings"] | {"check": released.settings}
        )
        summary.save()
    return summary


def _with_languages(recipe: Recipe) -> Recipe:
    """A book in a third language must not be cleaned away as foreign."""
    if not recipe.clean or "languages" in recipe.clean.model_fields_set or recipe.language in ("en", "zh"):
        return recipe
    return recipe.model_copy(update={"clean": recipe.clean.model_copy(update={"languages": ["any"]})})


def _with_reward(recipe: Recipe, model: str | None, judge: str | None, keep: float | None) -> Recipe:
    """Named scorers replace the recipe's. A judge shares the writer's budget, and by default its server."""
    if not (recipe.reward or model or judge or keep):
        return recipe
    settings, writer = recipe.reward or RewardSettings(), recipe.generate
    named = [{kind: name} for kind, name in (("model", model), ("judge", judge)) if name]
    per_prompt = settings.per_prompt or (1 if writer.best_of > 1 else None)
    settings = settings.updated(scorers=named or None, keep=keep, per_prompt=per_prompt)

    def shared(judge: PaidSettings) -> PaidSettings:
        if not (judge.base_url or judge.backend):
            judge = judge.model_copy(update=writer.model_dump(include=_SERVER - judge.model_fields_set))
        price = judge.price or (writer.price if judge.model == writer.model else None)
        if writer.budget and judge.budget:
            raise ClosedbookError("The run's budget covers the judge too. Remove the judge's own.")
        if writer.budget and not price and judge.kind == "openai":
            raise ClosedbookError(
                f"The budget covers the judge too, so it needs the price of {judge.model}. In the recipe, "
                f"write `reward: {{scorers: {{judge: {{model: {judge.model}, price: [IN, OUT]}}}}}}`."
            )
        return judge.model_copy(update={"price": price, "budget": price and (judge.budget or writer.budget)})

    return recipe.model_copy(update={"reward": _with_judges(settings, shared)})


def _with_judges(settings: RewardSettings, change: Callable[[PaidSettings], PaidSettings]) -> RewardSettings:
    scorers = [one.model_copy(update={"judge": one.judge and change(one.judge)}) for one in settings.scorers]
    return settings.updated(scorers=scorers)


def _rehearse(recipe: Recipe, plan: Plan, engine: Engine) -> None:
    """Try everything that comes after generation, cheapest first, while nothing has been paid for."""
    say("Checking the eval sets and models before anything is generated.")
    if recipe.reviews:
        read_verdicts(recipe.reviews)
    read_allowed(recipe.allow)
    checker = decontam.Checker(decontam.load_eval_sets(recipe.evals), recipe.check)
    if engine == "ray":
        connect_ray()
    if recipe.reward:
        try:
            rehearse(recipe.reward, plan.row(next(iter(plan))), engine)
        except ClosedbookError as error:
            raise ClosedbookError(
                f"{error}\nNothing was generated. To score another way, give --reward-model (a classifier) "
                "or --reward-judge (a chat model on the writer's API), or put `reward: false` in the recipe."
            ) from error
    curate.check_models(recipe.clean or None, recipe.dedup or None)
    checker.warm()
    unload()


def _provenance(recipe: Recipe, plan: Plan, steps: list[Summary]) -> dict[str, Any]:
    """What the manifest says of how the data was made. It is published."""
    clean = recipe.clean or None
    models = {
        "writer": recipe.generate.model_name,
        "scorers": [scorer.name for scorer in recipe.reward.scorers] if recipe.reward else [],
        "quality": clean and clean.quality and clean.quality.model,
        "toxicity": clean and clean.toxicity and clean.toxicity.model,
    }
    later = recipe.model_dump(mode="json", include={"reward", "clean", "dedup"}, exclude_none=True)
    return {
        "syllabus": {
            "subject": recipe.subject,
            "sections": len(plan.topics),
            "sha256": plan.identity["syllabus"],
        },
        "models": {role: name for role, name in models.items() if name},
        "settings": {"generate": recipe.generate.recorded(), **_public(later)},
        "counts": {step.command: {"read": _read(step), "kept": step.counts["kept"]} for step in steps},
    }


def _public(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _public(child) for key, child in value.items() if key not in _PRIVATE}
    return list(map(_public, value)) if isinstance(value, list) else value


def _read(step: Summary) -> int:
    """`generate` reads replies."""
    return step.counts.get("read") or step.counts["kept"] + step.counts["rejected"]


def _summary(out: Path, plan: Plan, steps: list[Summary], settings: dict[str, Any]) -> Summary:
    generated, released = steps[0], steps[-1]
    counts = released.counts | {"generated": generated.counts["kept"], "released": released.counts["kept"]}
    summary = Summary("run", out, released.headline, counts, settings)
    funnel = [
        {"step": step.command, "folder": step.folder.name, "read": _read(step), "kept": step.counts["kept"]}
        for step in steps
    ]
    summary.details = {"funnel": funnel, "release": str(out / "release")}
    if cost := sum(step.details.get("cost", 0) for step in steps):
        summary.details["cost"] = cost
        summary.headline += f" The replies cost {money(cost)}."
    rows = [[one["step"], one["read"], one["kept"]] for one in funnel]
    summary.tables.append(Table("Steps", ["step", "read", "kept"], rows, brief=True))
    planned = [Topic(t.chapter.title, t.section.title, tuple(t.section.concepts)) for t in plan.topics]
    kept = Counter(map(Topic.of, read_rows(out / "release")))
    coverage = coverage_table(planned, kept)
    summary.tables.append(replace(coverage, title="Syllabus coverage of the release"))
    for step in steps:
        summary.warnings += [f"{step.command}: {warning}" for warning in step.warnings]
        summary.tables += [
            replace(table, title=f"{step.command}: {table.title}", brief=table.brief and step is released)
            for table in step.tables
            if table.rows
        ]
    if empty := [chapter for chapter, texts, *_ in coverage.rows if not texts]:
        summary.warnings.append(
            f"The release has no text on {some(empty)}. Raise -n, or see the rejected rows."
        )
    return summary
