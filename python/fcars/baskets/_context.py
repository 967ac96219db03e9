"""The searches of a context for itemsets and association rules."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator

from fcars._core.association import RuleSearch, best_rules, recommender_rules
from fcars._native.arguments import NO_LIMIT, real_number, whole_number
from fcars._native.records import RuleBounds
from fcars._native.running import Run, count_threads, running
from fcars.baskets._itemsets import (
    Itemsets,
    Kind,
    batches_of,
    count_results,
    itemset_bounds,
    itemset_miner,
)
from fcars.baskets._rules import Rules, joined
from fcars.tables.context import BaseContext


class BasketContext(BaseContext):
    """The part of `Context` that takes objects for baskets, and attributes for items."""

    def itemsets(
        self,
        min_support: float,
        *,
        kind: Kind = "frequent",
        max_size: int | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Itemsets:
        """The sets of attributes that at least `min_support` objects have. The empty set counts.

        Parameters
        ----------
        min_support : int or float
            A number of objects if it is an int, and a share of all objects if it is a float.
        kind : {"frequent", "closed", "maximal", "generators"}, default="frequent"
            All such sets; those with no superset of the same support; those with no frequent
            superset; or those with no subset of the same support.
        max_size : int, optional
            Keep only the sets of that kind with at most so many attributes.
        n_jobs, progress
            As in `concepts`.

        Raises
        ------
        MemoryError
            If the result would not fit.

        Examples
        --------
        >>> import fcars
        >>> ctx = fcars.Context.from_sets([["tea", "jam"], ["tea", "jam", "rye"], ["rye"]])
        >>> [itemset.items for itemset in ctx.itemsets(2, kind="maximal")]
        [('rye',), ('jam', 'tea')]
        """
        with self._running(n_jobs, progress, "itemsets") as run:
            miner = itemset_miner(self, min_support, kind, max_size, run)
            return Itemsets(self._named.outline, kind, miner.collect(run))

    def count_itemsets(
        self,
        min_support: float,
        *,
        kind: Kind = "frequent",
        max_size: int | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> int:
        """The number of itemsets, storing none. The parameters are those of `itemsets`."""
        with self._running(n_jobs, progress, "itemsets") as run:
            miner = itemset_miner(self, min_support, kind, max_size, run, only_counts=True)
            return count_results(miner, run)

    def iter_itemsets(
        self,
        min_support: float,
        *,
        batch_size: int = 65_536,
        kind: Kind = "frequent",
        max_size: int | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Iterator[Itemsets]:
        """The result of `itemsets`, in the same order, in batches and in bounded memory.

        Every batch but the last has `batch_size` itemsets.
        """
        with self._running(n_jobs, False) as run:
            miner = itemset_miner(self, min_support, kind, max_size, run)
        batches = batches_of(miner, batch_size, n_jobs, progress, "itemsets")
        return (Itemsets(self._named.outline, kind, arrays) for arrays in batches)

    def best_rules(
        self,
        k: int = 20,
        *,
        max_size: int = 3,
        conclusion: Iterable[Hashable] | None = None,
        alpha: float = 0.05,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Rules:
        """Up to `k` rules that are worth reading, the best first, with no threshold to choose.

        Neither chance nor the sizes of the baskets explain any of them, and every attribute of a
        premise is needed. They are ranked by leverage, which counts less for each rule above on
        closely related attributes. No attribute is in more than three, unless it is a `conclusion`
        that you named. Their `Rules.p_values` are corrected for the search.

        Parameters
        ----------
        k : int, default=20
        max_size : int, default=3
            The most attributes in a rule, of which one is its conclusion.
        conclusion : names of attributes, optional
            The attributes allowed as the conclusion. The default is all.
        alpha : float, default=0.05
            The highest chance that you accept of listing any rule that is only chance.
        n_jobs, progress
            As in `concepts`.

        Examples
        --------
        >>> import fcars
        >>> ctx = fcars.Context.from_sets([["tea", "jam"], ["tea"], ["rye"]] * 20)
        >>> [str(rule) for rule in ctx.best_rules()]
        ['jam → tea']
        """
        limits = whole_number(k, "k"), whole_number(max_size, "max_size", least=2)
        alpha, allowed = real_number(alpha, "alpha", above=0, below=1), self._allowed(conclusion)
        with self._running(n_jobs, progress, "premises") as run:
            arrays, ln_p_values = best_rules(self._table, limits, allowed, alpha, run)
        return Rules(self._named.outline, arrays, corrected=ln_p_values)

    def recommender(self, *, n_jobs: int | None = -1, progress: bool = False) -> Rules:
        """The rules that recommend best, for `Rules.recommend`.

        Each attribute is the premise of up to 50 rules, which have a lift above 1 and a weight.

        Examples
        --------
        >>> import fcars
        >>> orders = fcars.Context.from_sets([["tea", "jam"], ["tea", "jam"], ["tea"], ["rye"]])
        >>> [offer.attribute for offer in orders.recommender().recommend([["tea"]])[0]]
        ['jam']
        """
        with self._running(n_jobs, progress, "attributes") as run:
            arrays, weights = recommender_rules(self._table, run)
        return Rules(self._named.outline, arrays, weights=weights)

    def association_rules(
        self,
        min_support: float,
        *,
        min_confidence: float = 0.5,
        min_lift: float | None = None,
        max_size: int | None = None,
        max_conclusion_size: int | None = 1,
        premise: Iterable[Hashable] | None = None,
        conclusion: Iterable[Hashable] | None = None,
        drop_redundant: bool = False,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Rules:
        """Every rule "objects with the premise tend to have the conclusion". No side is empty.

        Parameters
        ----------
        min_support : int or float
            The fewest objects that have both sides: a number, or as a float a share.
        min_confidence : float, default=0.5
            Their least share of the objects that have the premise.
        min_lift : float, optional
            The least ratio of the confidence to the share of all objects with the conclusion.
        max_size : int, optional
            The most attributes on both sides together.
        max_conclusion_size : int or None, default=1
            The most attributes in the conclusion. None allows any number.
        premise, conclusion : names of attributes, optional
            The attributes allowed on that side. The default is all.
        drop_redundant : bool, default=False
            Drop a rule if a non-empty part of its premise gives the same conclusion with at least
            the same confidence.
        n_jobs, progress
            As in `concepts`.

        Raises
        ------
        MemoryError
            If the rules, or the frequent itemsets behind them, would not fit.

        Examples
        --------
        >>> import fcars
        >>> ctx = fcars.Context.from_sets([["tea", "jam"], ["tea", "jam"], ["tea"], ["rye"]])
        >>> [str(rule) for rule in ctx.association_rules(2, min_confidence=0.9)]
        ['jam → tea']
        """
        limits = min_support, min_confidence, min_lift, max_size, max_conclusion_size
        bounds = self._rule_bounds(*limits, premise, conclusion, drop_redundant)
        with self._running(n_jobs, progress, "itemsets") as run:
            search = RuleSearch(self._table, bounds, run)
            return Rules(self._named.outline, search.next(NO_LIMIT, Run(run.n_threads)))

    def iter_association_rules(
        self,
        min_support: float,
        *,
        batch_size: int = 65_536,
        min_confidence: float = 0.5,
        min_lift: float | None = None,
        max_size: int | None = None,
        max_conclusion_size: int | None = 1,
        premise: Iterable[Hashable] | None = None,
        conclusion: Iterable[Hashable] | None = None,
        drop_redundant: bool = False,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Iterator[Rules]:
        """The result of `association_rules`, in the same order, in batches.

        Every batch but the last has `batch_size` rules. The frequent itemsets stay in memory.
        """
        limits = min_support, min_confidence, min_lift, max_size, max_conclusion_size
        bounds = self._rule_bounds(*limits, premise, conclusion, drop_redundant)
        # Not a generator itself, so that a bad argument is refused here and not on first use.
        batch_size = whole_number(batch_size, "batch_size", least=1)
        return self._rule_batches(bounds, batch_size, Run(count_threads(n_jobs)), progress)

    def _rule_batches(
        self, bounds: RuleBounds, batch_size: int, run: Run, progress: bool
    ) -> Iterator[Rules]:
        with running(run.n_threads, progress, unit="rules") as bar:
            search, outline = RuleSearch(self._table, bounds, run), self._named.outline
            rest, n_found = Rules(outline, search.next(0, Run())), 0
            while found := Rules(outline, search.next(batch_size - len(rest), run)):
                n_found += len(found)
                if bar.on_progress:
                    bar.on_progress(n_found)
                found = joined(rest, found)
                end = len(found) - len(found) % batch_size
                for start in range(0, end, batch_size):
                    yield found[start : start + batch_size]
                rest = found[end:]
            if rest:
                yield rest

    def _rule_bounds(
        self,
        min_support: float,
        min_confidence: float,
        min_lift: float | None,
        max_size: int | None,
        max_conclusion_size: int | None,
        premise: Iterable[Hashable] | None,
        conclusion: Iterable[Hashable] | None,
        drop_redundant: bool,
    ) -> RuleBounds:
        widest = NO_LIMIT if max_conclusion_size is None else max_conclusion_size
        return RuleBounds(
            *itemset_bounds(self, min_support, "frequent", max_size),
            real_number(min_confidence, "min_confidence", least=0, most=1),
            0 if min_lift is None else real_number(min_lift, "min_lift", least=0),
            whole_number(widest, "max_conclusion_size", least=1),
            self._allowed(premise),
            self._allowed(conclusion),
            bool(drop_redundant),
        )

    def _allowed(self, names: Iterable[Hashable] | None) -> list[int] | None:
        return None if names is None else self._attributes.find(names).tolist()
