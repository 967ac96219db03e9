"""Sets of attributes that many objects share."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import (
    TYPE_CHECKING,
    Any,
    Literal,
    NamedTuple,
    TypeAlias,
    get_args,
)

import numpy as np
from numpy.typing import NDArray

from fcars._core.concepts import Miner, Stream
from fcars._core.contexts import check_sets
from fcars._native.arguments import one_of, support_threshold, whole_number
from fcars._native.names import listed
from fcars._native.records import ConceptArrays, Outline
from fcars._native.running import Run, count_threads, running
from fcars._native.sets import are_equal, as_sets, set_at, take, to_csr
from fcars._native.stored import restoring
from fcars.results.columns import Columns, NameSets
from fcars.results.lists import ResultTable
from fcars.tables.context import BaseContext, table_of

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Kind: TypeAlias = Literal["frequent", "closed", "maximal", "generators"]
KINDS: tuple[Kind, ...] = get_args(Kind)
COLUMNS = ("items", "support")
_VERSION = 2


class Itemset(NamedTuple):
    """Some attributes, and the number of objects with them all. Index `Itemsets` to get one."""

    items: tuple[Hashable, ...]
    support: int


Itemset.__module__ = "fcars"


class Itemsets(ResultTable[Itemset]):
    """An immutable list of itemsets of one context, held in flat arrays.

    An integer index gives an `Itemset`. A slice, a Boolean mask or a list of positions gives
    `Itemsets`. Its columns are ``items`` and ``support``.
    """

    __module__ = "fcars"
    _noun = "itemsets"
    _header = COLUMNS

    def __init__(self, outline: Outline, kind: Kind, arrays: ConceptArrays) -> None:
        self._outline = outline
        self._kind = kind
        self._sets, self._supports = arrays
        for array in (*self._sets, self._supports):
            array.flags.writeable = False

    @property
    def kind(self) -> Kind:
        """The `kind` that was asked for."""
        return self._kind

    @property
    def supports(self) -> NDArray[np.int64]:
        """The number of objects that have each itemset."""
        return self._supports

    @property
    def sizes(self) -> NDArray[np.intp]:
        """The number of attributes in each itemset."""
        return np.diff(self._sets[0])

    @cached_property
    def items(self) -> csr_array[np.bool_, tuple[int, int]]:
        """A Boolean sparse matrix of itemsets by attributes."""
        return to_csr(self._sets, len(self._outline.attributes.sequence))

    def __len__(self) -> int:
        return len(self._supports)

    def _item(self, position: int) -> Itemset:
        items = self._outline.attributes.at(set_at(self._sets, position))
        return Itemset(items, int(self._supports[position]))

    def _take(self, positions: NDArray[np.intp]) -> Itemsets:
        arrays = take(self._sets, positions), self._supports[positions]
        return Itemsets(self._outline, self._kind, arrays)

    def _row(self, position: int) -> list[object]:
        items = listed(self._outline.attributes, set_at(self._sets, position))
        return [items or "∅", f"{self._supports[position]:,}"]

    def _columns(self) -> Columns:
        return {"items": NameSets(self._sets, self._outline.attributes), "support": self._supports}

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Itemsets):
            return NotImplemented
        return (
            (self._kind, self._outline) == (other._kind, other._outline)
            and are_equal(self._sets, other._sets)
            and np.array_equal(self._supports, other._supports)
        )

    def __repr__(self) -> str:
        noun = "generators" if self._kind == "generators" else f"{self._kind} itemsets"
        return f"<Itemsets: {len(self):,} {noun} of {self._outline}>"

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            **self._outline.stored(),
            "kind": self._kind,
            "sets": self._sets,
            "supports": self._supports,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "list of itemsets", _VERSION):
            outline, sets = Outline.restored(state), as_sets(*state["sets"])
            check_sets(sets, len(outline.attributes.sequence))
            supports = np.require(state["supports"], np.int64, ["C", "A"])
            if supports.shape != (len(sets[0]) - 1,) or state["kind"] not in KINDS:
                raise ValueError("it does not have a kind, and one support for each itemset")
            Itemsets.__init__(self, outline, state["kind"], (sets, supports))


def itemset_arrays(itemsets: Itemsets) -> ConceptArrays:
    return itemsets._sets, itemsets._supports


def itemset_bounds(
    context: BaseContext, min_support: float, kind: Kind, max_size: int | None
) -> tuple[int, int | None]:
    """The checked least support, as a number of objects, and largest size."""
    one_of(kind, "kind", KINDS)
    threshold = support_threshold(min_support, context.shape[0])
    if min_support == 0 and kind != "closed":
        raise ValueError(
            "min_support must be above 0, or sets that no object has would be frequent too; "
            "give 1 for every set that occurs"
        )
    return threshold, None if max_size is None else whole_number(max_size, "max_size")


def itemset_miner(
    context: BaseContext,
    min_support: float,
    kind: Kind,
    max_size: int | None,
    run: Run,
    only_counts: bool = False,
) -> Miner:
    bounds = itemset_bounds(context, min_support, kind, max_size)
    return Miner(table_of(context).cells, *bounds, kind, run, only_counts)


def batches_of(
    miner: Miner, batch_size: int, n_jobs: int | None, progress: bool, unit: str
) -> Iterator[ConceptArrays]:
    # Not a generator itself, so that a bad argument is refused here and not on first use.
    stream = Stream(miner, whole_number(batch_size, "batch_size", least=1))
    running_stream = running(count_threads(n_jobs), progress, unit=unit)

    def batches() -> Iterator[ConceptArrays]:
        with running_stream as run:
            while arrays := stream.next_batch(Run(run.n_threads)):
                yield arrays
                if run.on_progress:
                    run.on_progress(stream.n_delivered)

    return batches()


def count_results(miner: Miner, run: Run) -> int:
    """The exact number, which one long row can take past any machine integer."""
    plain, subsets = miner.count(run)
    return plain + sum(times * _n_subsets(n, most) for (n, most), times in subsets.items())


def _n_subsets(n: int, most: int) -> int:
    return 1 << n if most == n else sum(math.comb(n, size) for size in range(most + 1))
