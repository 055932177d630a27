"""Which texts to keep, given their scores. Pure functions over arrays, one entry for each text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from closedbook.arrays import Array

KEPT, UNSCORED, LOW_SCORE, NOT_BEST, BELOW_SHARE = range(5)
REASONS = ("kept", "unscored", "low_score", "not_best_for_prompt", "below_top_share")

FLOOR = 0.5
"""Under a top share, every group keeps at least this fraction of that share."""


class Selection(NamedTuple):
    verdicts: Array
    spared: int
    """How many texts were kept for their group's sake, in place of better ones."""


def percentiles(values: Array) -> Array:
    """Each value's place among the others, between 0 and 1. Equal values share a place."""
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((np.cumsum(counts) - counts / 2)[which] / max(len(values), 1))


def demote(scores: Array, flawed: Array) -> Array:
    """Lower the flawed texts' scores, all by one amount, to 1 below the lowest of the others."""
    known = np.isfinite(scores)
    if not (known & flawed).any() or not (known & ~flawed).any():
        return scores
    lead = scores[known & flawed].max() - scores[known & ~flawed].min()
    return np.where(flawed, scores - max(lead + 1, 0), scores)


def combine(scores: Array, weights: Sequence[float]) -> Array:
    """One score from texts x scorers, or NaN where any is missing.

    Scorers have scales of their own, so several are averaged as percentiles.
    """
    whole = np.isfinite(scores).all(axis=1)
    known, combined = scores[whole], np.full(len(scores), np.nan)
    if len(weights) == 1:
        combined[whole] = known[:, 0]
    elif len(known):
        combined[whole] = np.average([percentiles(one) for one in known.T], axis=0, weights=weights)
    return combined


def select(
    scores: Array,
    *,
    too_low: Array,
    prompts: Array,
    per_prompt: int | None,
    share: float | None,
    groupings: Sequence[Array],
    ties: Array,
) -> Selection:
    """Apply the thresholds, then the best for each prompt, then the top share of what is left.

    Equal scores are ordered by `ties`, so that a judge's few marks do not favour the start of the data.
    """
    verdicts = np.where(np.isnan(scores), UNSCORED, np.where(too_low, LOW_SCORE, KEPT)).astype(np.uint8)
    order = np.lexsort((ties, -scores))
    order = order[verdicts[order] == KEPT]
    if per_prompt:
        best = _places(prompts[order])[0] < per_prompt
        verdicts[order[~best]] = NOT_BEST
        order = order[best]
    if not share:
        return Selection(verdicts, 0)
    quota = int(_round_up(share * len(order)))
    chosen = np.zeros(len(order), bool)
    for groups in groupings:
        places, sizes = _places(groups[order])
        chosen |= places < _round_up(FLOOR * share * sizes)
    chosen[np.flatnonzero(~chosen)[: max(quota - int(chosen.sum()), 0)]] = True
    verdicts[order[~chosen]] = BELOW_SHARE
    return Selection(verdicts, int(chosen[quota:].sum()))


def _round_up(value: Array | float) -> Array:
    return np.asarray(np.ceil(value * (1 - 1e-12)))  # 0.07 * 100 is a hair over 7


def _places(groups: Array) -> tuple[Array, Array]:
    """For each entry, how many of its group come before it, and the size of its group."""
    _, which, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    places = np.empty(len(groups), np.int64)
    places[np.argsort(which, kind="stable")] = np.arange(len(groups)) - np.repeat(
        sizes.cumsum() - sizes, sizes
    )
    return places, sizes[which]
