"""One search, which a permutation test repeats."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from fcars._core.subgroups import CorePredicate
from fcars._native.running import Run
from fcars.learn.subgroups._sample import Sample
from fcars.learn.subgroups._space import Space


class Request(NamedTuple):
    k: int
    max_conditions: int
    exponent: float
    #: The fewest rows that a subgroup holds, and the fewest that it leaves out.
    min_support: int
    min_rest: int
    max_overlap: float
    #: 1 to seek high means, -1 to seek low ones, and 0 to seek effects that differ either way.
    sign: int
    search: str
    alpha: float | None
    min_quality: float = 0.0


class Found(NamedTuple):
    """One subgroup, as the core gives it."""

    predicates: list[CorePredicate]
    #: Its rows, 64 to a number.
    words: NDArray[np.uint64]
    quality: float
    #: The logarithm of what allowing for the search multiplies its p-value by.
    cost: float
    log_p: float

    def rows(self) -> NDArray[np.intp]:
        octets = self.words.astype("<u8", copy=False).view(np.uint8)
        return np.flatnonzero(np.unpackbits(octets, bitorder="little").view(bool))


class Search(NamedTuple):
    space: Space
    sample: Sample
    request: Request

    def run(self, run: Run) -> tuple[list[Found], bool]:
        """The subgroups, and whether the search was exact."""
        sample = self.sample.for_core(self.request.sign, is_tested=self.request.alpha is not None)
        found, is_exact = self.space.core.discover(sample, self.request, run)
        return [Found(*each) for each in found], is_exact

    def best_by_chance(
        self, least: float, n_permutations: int, random_state: object, run: Run
    ) -> NDArray[np.float64]:
        """The best quality for each shuffle of the target, or 0 where it is below `least`."""
        request = self.request._replace(alpha=None, max_overlap=1.0, min_quality=least)
        # A beam's width follows k, and the shuffles must get the same search.
        request = request._replace(k=1) if request.search == "exact" else request
        best = np.zeros(n_permutations)
        shuffles = self.sample.shuffled(n_permutations, check_random_state(random_state))
        for index, sample in enumerate(shuffles):
            found, _ = Search(self.space, sample, request).run(Run(run.n_threads))
            best[index] = found[0].quality if found else 0
            if run.on_progress:
                run.on_progress(index + 1)
        return best
