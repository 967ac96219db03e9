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


def collisions(rows, labels):
    """Each row's majority class among equal rows, and how many rows have mixed company."""
    groups = [labels[(rows == row).all(axis=1)].tolist() for row in rows]
    majorities = [max(sorted(set(group)), key=group.count) for group in groups]
    return majorities, sum(len(set(group)) > 1 for group in groups)
