"""The best rules of a table too narrow for basket sizes to count, by trying every rule."""

from itertools import combinations
from math import comb

import numpy as np
from scipy.stats import hypergeom


def fisher(first, second):
    return hypergeom.sf((first & second).sum() - 1, len(first), first.sum(), second.sum())


def best_rules(table, k, max_size=3, conclusion=None, alpha=0.05):
    """Each listed premise and conclusion, with its corrected p-value."""
    n = len(table)
    usable = [j for j in range(table.shape[1]) if 5 <= table[:, j].sum() < n]
    ends = [j for j in usable if conclusion is None or j in conclusion]

    def having(items):
        return table[:, list(items)].all(axis=1)

    def correlation(premise, end):
        return np.corrcoef(having(premise), table[:, end])[0, 1]

    def n_tests(size):
        if size == 2:
            return sum(a in ends or b in ends for a, b in combinations(usable, 2))
        return len(ends) * comb(len(usable) - 1, size - 1)

    passing = {}
    for size in range(2, max_size + 1):
        for end in ends:
            for premise in combinations([j for j in usable if j != end], size - 1):
                if having([*premise, end]).sum() < 5:
                    continue
                p = [fisher(having(premise), table[:, end])]
                for item in premise:
                    rows = table[having(set(premise) - {item})]
                    p.append(fisher(rows[:, item], rows[:, end]))
                corrected = max(p) * n_tests(size) * 2 ** (min(size, max_size - 1) - 1)
                if corrected <= alpha:
                    passing[premise, end] = corrected

    def members(rule):
        return rule[0] if conclusion else (*rule[0], rule[1])

    def may_join(rule):
        items = {*rule[0], rule[1]}
        uses = [sum(item in members(other) for other in listed) for item in members(rule)]
        return max(uses) < 3 and not any(c in items <= {*p, c} for p, c in listed)

    def rank(rule):
        with_premise, both = having(rule[0]).sum(), having([*rule[0], rule[1]]).sum()
        n_related = sum(
            any(
                having([i, j]).sum() >= 5 and correlation([i], j) >= 2 / 3 * correlation(*rule)
                for i in members(rule)
                for j in members(other)
            )
            for other in listed
        )
        excess = (both * n - with_premise * table[:, rule[1]].sum()) / n
        return -excess / (1 + n_related), len(rule[0]), -both / with_premise, rule

    listed = []
    while len(listed) < k and (allowed := list(filter(may_join, passing))):
        listed.append(min(allowed, key=rank))
    return {(premise, (end,)): passing[premise, end] for premise, end in listed}
