"""Boolean factor analysis: the choice of a method, and the checks of its options."""

from __future__ import annotations

from fractions import Fraction
from typing import Any, Literal

import numpy as np

from fcars._core import factors as core
from fcars._native.arguments import NO_LIMIT, one_of, real_number, share_of, whole_number
from fcars._native.records import FactorArrays, Limits
from fcars._native.running import Run, running
from fcars.factors._assigned import AssignedFactorization, Policy
from fcars.factors._factorization import FEW_ONES, Factorization
from fcars.fca._context import Context
from fcars.tables.missing import no_cells, pack_with_missing

METHODS = ("grecond", "compact", "tolerant")


def checked_limits(context: Context, coverage: float, max_factors: object) -> Limits:
    """Check the user's arguments, and turn them into counts."""
    real_number(coverage, "coverage", above=0, most=1)
    n_ones = context._table.n_ones
    most = n_ones if max_factors is None else whole_number(max_factors, "max_factors")
    return Limits(share_of(coverage, n_ones), most)


def factorize(
    ctx_or_table: Any,
    *,
    method: Literal["grecond", "compact", "tolerant"] = "grecond",
    coverage: float = 1.0,
    max_factors: int | None = None,
    extra_cost: float = 1.0,
    max_attributes: int | None = None,
    max_factors_per_object: int | None = None,
    fewest_assignments: bool = False,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Factorization:
    """Find few factors, each a set of objects and a set of attributes, that make up a table.

    Parameters
    ----------
    ctx_or_table : Context, array-like, sparse matrix or data frame
        A context, or anything that `Context` accepts. For ``"tolerant"``, cells may be missing.
    method : {"grecond", "compact", "tolerant"}, default="grecond"
        ``"grecond"`` is the greedy algorithm of Bělohlávek and Vychodil (2010). ``"compact"``
        takes longer, never needs more factors, and gives a `Factorization.lower_bound`. Neither
        covers a zero. ``"tolerant"`` does, to get the fewest cells wrong in a table with mistakes.
    coverage : float, default=1.0
        Stop once this share of the ones is covered. Not for ``"tolerant"``.
    max_factors : int, optional
        Stop at this many factors. Without it, ``"tolerant"`` takes as many as shorten the
        description of the table.
    extra_cost : float, default=1.0
        For ``"tolerant"``: how many missed ones are as bad as one covered zero. It is from 0.01
        to 1000, and is rounded to a fraction with a denominator of at most 100.
    max_attributes : int, optional
        The most attributes that a factor may have.
    max_factors_per_object : int, optional
        The most factors that an object may have. It implies `fewest_assignments`.
    fewest_assignments : bool, default=False
        Give each object as few factors as cover it, instead of all whose attributes it has.
        ``"tolerant"`` always does.
    n_jobs : int or None, default=-1
        The number of threads, as in scikit-learn. The result does not depend on it.
    progress : bool, default=False
        Show a bar on standard error.

    Returns
    -------
    Factorization
        An `AssignedFactorization`, if the factors need not be concepts.

    Raises
    ------
    ValueError
        If no factors within `max_attributes` and `max_factors_per_object` can reach `coverage`.

    Examples
    --------
    >>> import fcars
    >>> f = fcars.factorize(fcars.Context.from_sets(["ab", "abc", "c"]))
    >>> [factor.intent for factor in f.concepts]
    [('a', 'b'), ('c',)]
    >>> f.coverage.round(2)
    array([0.67, 1.  ])
    """
    one_of(method, "method", METHODS)
    width = _limit(max_attributes, "max_attributes")
    most = _limit(max_factors_per_object, "max_factors_per_object")
    costs = _costs(extra_cost)
    if method == "tolerant" and not isinstance(ctx_or_table, Context):
        table, missing = pack_with_missing(ctx_or_table)
        context = Context(table)
    else:
        context = ctx_or_table if isinstance(ctx_or_table, Context) else Context(ctx_or_table)
        missing = None
    limits, ones = checked_limits(context, coverage, max_factors), context._table
    is_small = ones.n_ones < FEW_ONES

    if method == "tolerant":
        if coverage != 1:
            raise ValueError("method='tolerant' takes no coverage; give max_factors instead")
        n_factors = None if max_factors is None else limits.max_factors
        cells = ones, missing or no_cells(context.shape)
        with running(n_jobs, progress, unit="steps", is_small=is_small) as run:
            found = core.tolerant(cells, n_factors, costs, (width, most), run)
        return AssignedFactorization(context, cells[1], found, Policy(costs, most))
    if extra_cost != 1:
        raise ValueError(f"method={method!r} covers no zero; extra_cost needs method='tolerant'")

    is_constrained = min(width, most) < NO_LIMIT
    if is_constrained:
        _check_feasible(context, limits, width, most)
    # Constraints are met by changing an exact cover, so the limits come after them.
    first_limits = Limits(ones.n_ones, NO_LIMIT) if is_constrained else limits
    unit, total = ("steps", None) if method == "compact" else ("ones", first_limits.ones_to_cover)
    is_small &= method == "grecond"
    with running(n_jobs, progress, unit=unit, total=total, is_small=is_small) as run:
        factors, bound = _cover(context, method, first_limits, run)
    if not (is_constrained or fewest_assignments):
        return Factorization(context, factors, bound)

    cells, intents = (ones, no_cells(context.shape)), factors[0][0]
    policy = Policy(None, most if fewest_assignments or most < NO_LIMIT else None)
    with running(n_jobs, progress, unit="steps", is_small=is_small) as run:
        if is_constrained:
            found = core.constrain(cells, intents, (width, most), limits, run)
            intents = found[0][0][0]
        if fewest_assignments and most == NO_LIMIT:
            codes = core.assign(cells, intents, None, most, run)
            found = core.measure(cells, codes.transposed().to_sets(), intents, run)
    return AssignedFactorization(context, cells[1], found, policy, bound)


def _cover(
    context: Context, method: str, limits: Limits, run: Run
) -> tuple[FactorArrays, int | None]:
    """Concepts that cover no zero, and a lower bound if the method has one."""
    if method == "compact":
        return core.compact(context._table, limits, run)
    return core.grecond(context._table, limits, run), None


def _limit(value: object, name: str) -> int:
    return NO_LIMIT if value is None else whole_number(value, name, least=1)


def _costs(extra_cost: object) -> tuple[int, int]:
    """Whole costs of a missed and of an extra cell, so that no sum of them is rounded."""
    cost = real_number(extra_cost, "extra_cost", least=0.01, most=1000)
    ratio = Fraction(cost).limit_denominator(100)
    return ratio.denominator, ratio.numerator


def _check_feasible(context: Context, limits: Limits, width: int, most: int) -> None:
    """An object can be covered if and only if it has at most `width * most` attributes."""
    if width * most >= context.shape[1]:
        return
    sizes = np.diff(context._table.to_sets()[0])
    if np.minimum(sizes, width * most).sum() < limits.ones_to_cover:
        longest = int(sizes.argmax())
        raise ValueError(
            f"the limits cannot be met: object {context._objects.sequence[longest]!r} has "
            f"{sizes[longest]:,} attributes, but {most:,} factors of {width:,} hold only "
            f"{width * most:,}; raise max_attributes or max_factors_per_object, or lower coverage"
        )
