"""Subgroup discovery by trying every conjunction, in exact fractions."""

from fractions import Fraction
from itertools import combinations

import numpy as np


def best_subgroups(
    cells, y, weights, *, k, max_conditions, exponent, min_support=5, max_overlap=0.5, sign=1
):
    """The columns, support and quality of each subgroup. `y` and `weights` are whole numbers."""
    total, mean = int(weights.sum()), Fraction(int(y @ weights), int(weights.sum()))
    by_extent = {}
    for size in range(1, max_conditions + 1):
        for columns in combinations(range(cells.shape[1]), size):
            extent = cells[:, columns].all(axis=1) & (weights > 0)
            inside = weights[extent].sum()
            if inside >= min_support and total - inside >= min(min_support, 5):
                by_extent.setdefault(extent.tobytes(), (columns, extent))
    ranked = []
    for columns, extent in by_extent.values():
        weight = int(weights[extent].sum())
        excess = sign * (Fraction(int(y[extent] @ weights[extent]), weight) - mean)
        if excess > 0:
            quality = (weight / total) ** exponent * float(excess)
            ranked.append((-round(quality, 11), -weight, len(columns), columns, extent))
    ranked.sort(key=lambda each: each[:4])
    chosen = []
    for quality, _, _, columns, extent in ranked:
        overlaps = (weights[extent & e].sum() / weights[extent | e].sum() for *_, e in chosen)
        if len(chosen) < k and all(overlap <= max_overlap for overlap in overlaps):
            chosen.append((columns, int(weights[extent].sum()), -quality, extent))
    return [each[:3] for each in chosen]


def best_effects(cells, y, treated, *, k, max_conditions):
    """The columns and the effect of each of the groups in which the effect differs most."""

    def effect_and_size(rows):
        a, b = y[rows & treated], y[rows & ~treated]
        return a.mean() - b.mean(), len(a) * len(b) / rows.sum()

    overall, total = effect_and_size(np.ones(len(y), bool))
    ranked = []
    for size in range(1, max_conditions + 1):
        for columns in combinations(range(cells.shape[1]), size):
            rows = cells[:, columns].all(axis=1)
            if min((a & b).sum() for a in (rows, ~rows) for b in (treated, ~treated)) >= 5:
                effect, size = effect_and_size(rows)
                ranked.append((-((size / total) ** 0.5) * abs(effect - overall), columns, effect))
    return [each[1:] for each in sorted(ranked)[:k]]
