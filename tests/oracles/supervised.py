"""Supervised factors, straight from their definitions."""

import math
from collections import Counter

import numpy as np

TIE = 1e-12


def concept_of(table, attributes):
    extent = table[:, sorted(attributes)].all(axis=1)
    return extent, table[extent].all(axis=0)


def class_entropy(labels):
    counts = Counter(labels.tolist()).values()
    if len(counts) < 2:
        return 0.0
    shares = [count / len(labels) for count in counts]
    return -sum(share * math.log2(share) for share in shares) / math.log2(len(counts))


def decision(extent, labels):
    return 1 - sum(side.mean() * class_entropy(labels[side]) for side in (extent, ~extent))


def entropy_factors(table, labels, weight, max_factors=math.inf):
    """The intents of Outrata's factors."""
    uncovered, intents = table.copy(), []
    while uncovered.any() and len(intents) < max_factors:
        chosen, score = set(), -math.inf
        while True:
            candidates = []
            for attribute in sorted(set(range(table.shape[1])) - chosen):
                extent, intent = concept_of(table, chosen | {attribute})
                if new := uncovered[np.ix_(extent, intent)].sum():
                    cover = new / uncovered.sum()
                    value = weight * cover + (1 - weight) * decision(extent, labels)
                    candidates.append((value, set(np.flatnonzero(intent).tolist())))
            best = max((value for value, _ in candidates), default=-math.inf)
            if best <= score + TIE:
                break
            score, chosen = next(pair for pair in candidates if pair[0] >= best - TIE)
        uncovered[np.ix_(*concept_of(table, chosen))] = False
        intents.append(sorted(chosen))
    return intents


RIDGE, STEPS, STARTS, LEAST_SCORE, GRID = 20, 3, 10, 1.5, 2**22
ATTRIBUTE_COST, FEW_OBJECTS = 2, 100


def residual_factors(table, labels, max_factors):
    """The intents of the residual criterion's factors."""
    truth = (labels[:, None] == np.unique(labels)).astype(float)
    design, weights = np.ones((len(table), 1)), np.log(truth.sum(axis=0, keepdims=True))

    def probabilities():
        odds = np.exp(design @ weights)
        return odds / odds.sum(axis=1, keepdims=True)

    intents = []
    while len(intents) < max_factors:
        score, extent = best_split(table, truth, probabilities(), design.T == 1)
        enough = len(intents) >= max(truth.shape[1] - 1, 1)
        if extent is None or (enough and score < LEAST_SCORE):
            break
        intents.append(np.flatnonzero(table[extent].all(axis=0)).tolist())
        design, weights = np.c_[design, extent], np.r_[weights, np.zeros((1, truth.shape[1]))]
        penalty = np.diag([0] + [RIDGE] * len(intents))
        for _ in range(STEPS):
            gradient = design.T @ (truth - probabilities()) - penalty @ weights
            weights = weights + np.linalg.solve(design.T @ design / 2 + penalty, gradient)
        if (truth - probabilities()).max() < 0.5:
            break
    return intents


def best_split(table, truth, probabilities, taken):
    residuals = np.round((truth - probabilities) * GRID) / GRID
    variances = np.maximum(np.round(probabilities * (1 - probabilities) * GRID), 1) / GRID
    cost, n_classes = (residuals**2).sum() / variances.sum(), truth.shape[1]
    cost *= ATTRIBUTE_COST / (1 + (FEW_OBJECTS / len(table)) ** 2)
    everything = np.ones(len(table), bool)

    def explained(side):
        return residuals[side].sum(axis=0) ** 2 / (variances[side].sum(axis=0) + RIDGE)

    def gain(extent):
        gains = explained(extent) + explained(~extent) - explained(everything)
        # Rounding decides between classes of equal size, and sum() rounds otherwise from 3.12 on.
        return np.cumsum(gains)[-1] * (n_classes - 1) / n_classes

    def is_new(extent):
        return not any((extent == old).all() or (extent != old).all() for old in taken)

    def narrowings(extent):
        parts = [extent & column for column in table.T]
        return sorted((p for p in parts if 0 < p.sum() < extent.sum()), key=gain, reverse=True)

    def grow(extent):
        score = gain(extent) if is_new(extent) else -math.inf
        for n_added in range(1, len(table)):
            part = next(filter(is_new, narrowings(extent)), None)
            if part is None or gain(part) - n_added * cost <= score:
                break
            score, extent = gain(part) - n_added * cost, part
        return score, extent

    singles = narrowings(everything)
    found = [(gain(extent), extent) for extent in singles if is_new(extent)]
    found += [grow(extent) for extent in singles[:STARTS]]
    return max([(-math.inf, None), *found], key=lambda pair: pair[0])


def collisions(rows, labels):
    """Each row's majority class among equal rows, and how many rows have mixed company."""
    groups = [labels[(rows == row).all(axis=1)].tolist() for row in rows]
    majorities = [max(sorted(set(group)), key=group.count) for group in groups]
    return majorities, sum(len(set(group)) > 1 for group in groups)
