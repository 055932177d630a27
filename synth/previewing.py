"""`preview`: what a recipe would write, and what it would cost, before anything large is spent."""

from dataclasses import dataclass
from itertools import islice
from statistics import fmean
from typing import Any

from closedbook.chat.backends import ask_in_order
from closedbook.chat.messages import Reply, estimate_tokens
from closedbook.document import Row
from closedbook.progress import say
from closedbook.summary import Table
from synth.budget import money
from synth.ledger import UNPAID
from synth.plan import Plan
from synth.recipe import RecipeLike, load_recipe
from synth.tidy import tidy

_TOKENS_FOR_A_WORD = 1.4


@dataclass
class Preview:
    rows: list[Row]
    """The first prompts of the plan. Those that were asked have `text` and `rejected` too."""
    texts: int
    requests: int
    """More than `texts` if samples were rejected, because those are asked again."""
    prompt_tokens: int
    completion_tokens: int
    cost: float | None

    def tables(self) -> list[Table]:
        tables = []
        for number, row in enumerate(self.rows, 1):
            made = ", ".join(row[name] for name in ("section", "audience", "format", "difficulty"))
            tables.append(Table(f"Prompt {number}", [made], [[row["prompt"]]]))
            if "text" in row:
                verdict = f"rejected as {row['rejected']}" if row["rejected"] else "kept"
                tables.append(Table(f"Reply {number}", [verdict], [[row["text"]]]))
        cost = "give --price IN OUT" if self.cost is None else money(self.cost)
        figures = [self.texts, self.requests, self.prompt_tokens, self.completion_tokens, cost]
        return [
            *tables,
            Table("Estimate", ["texts", "requests", "tokens in", "tokens out", "cost"], [figures]),
        ]


def preview(recipe: RecipeLike, *, samples: int = 3, **settings: Any) -> Preview:
    """Takes the same settings as `generate`. Saves nothing."""
    recipe = load_recipe(recipe)
    chosen = recipe.generate.updated(**settings)
    plan = Plan(recipe, chosen)
    rows = [plan.row(slot) for slot in islice(plan, min(plan.n, max(samples, 200)))]
    asked = rows[:samples]
    if asked:
        say(f"Asking {chosen.model_name} for samples. With --samples 0, no model is asked.")
    replies = ask_in_order([row["prompt"] for row in asked], chosen.updated(batch=False), seed=chosen.seed)
    paid: list[tuple[Row, Reply]] = []
    for row, reply in zip(asked, replies, strict=True):
        row["text"], row["rejected"] = (
            (reply.text or reply.detail, reply.failure) if reply.failure else tidy(reply.text)
        )
        if reply.failure not in UNPAID:
            paid.append((row, reply))
    tokens_in = fmean(estimate_tokens(row["prompt"]) for row in rows)
    tokens_out, failing = min(chosen.words * _TOKENS_FOR_A_WORD, chosen.max_tokens or float("inf")), 0.0
    if paid:  # the samples show how this model's tokeniser differs from our estimate
        tokens_in *= fmean(reply.prompt_tokens / estimate_tokens(row["prompt"]) for row, reply in paid)
        tokens_out = fmean(reply.completion_tokens for _, reply in paid)
        failing = fmean(bool(row["rejected"]) for row, _ in paid)
    texts = plan.n * chosen.best_of
    requests = round(texts * sum(failing**attempt for attempt in range(chosen.attempts)))
    totals = round(requests * tokens_in), round(requests * tokens_out)
    return Preview(
        rows[: samples or 3], texts, requests, *totals, chosen.cost(*totals) if chosen.price else None
    )
