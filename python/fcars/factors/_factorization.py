"""What can be done with Boolean factors once they are found."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from fcars._core import factors as core
from fcars._core.contexts import CoreContext
from fcars._core.runtime import ensure_memory
from fcars._extras import needs_extra
from fcars._native.arguments import one_of, whole_number
from fcars._native.names import Names, listed
from fcars._native.records import FactorArrays, FactorRecord, NamedTable
from fcars._native.running import Run, running
from fcars._native.sets import Sets, as_sets, set_at, take, to_csr
from fcars._native.stored import restoring
from fcars.factors._rows import in_form_of, read_rows
from fcars.fca._concepts import Concept, Concepts, concept_record
from fcars.fca._context import Context
from fcars.results.lists import ResultList
from fcars.tables.context import BaseContext
from fcars.tables.missing import no_cells

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes
    from scipy.sparse import csr_array

    Cells: TypeAlias = csr_array[np.bool_, tuple[int, int]]

_VERSION = 1
#: With fewer ones, the work is over sooner than threads start.
FEW_ONES = 10_000


class Factorization(ResultList[Concept]):
    """Concepts, in order, that cover the ones of a table. `factorize` makes one.

    The Boolean product ``A @ B`` covers no zero of the table, and equals it when the last
    `coverage` is 1. An integer index gives one factor. A slice, a Boolean mask or a list of
    positions gives a factorization with only those factors.

    Examples
    --------
    >>> import fcars
    >>> f = fcars.factorize([[1, 1, 0], [1, 1, 1], [0, 0, 1]])
    >>> len(f)
    2
    >>> (f.A @ f.B).astype(int)
    array([[1, 1, 0],
           [1, 1, 1],
           [0, 0, 1]])
    """

    __module__ = "fcars"
    _noun = "factors"
    _header = ("intent", "support", "coverage")
    _allows_missing = False
    _missing: CoreContext | None = None

    def __init__(
        self, context: BaseContext, arrays: FactorArrays, lower_bound: int | None = None
    ) -> None:
        concepts, self._gains = arrays
        self._context = context
        self._concepts = Concepts(context, concepts)
        self._lower_bound = lower_bound

    @property
    def concepts(self) -> Concepts:
        """The factors, as concepts of the table."""
        return self._concepts

    @cached_property
    def extents(self) -> Cells:
        """A Boolean sparse array of factors by objects. Its transpose is `A`."""
        return to_csr(self._extent_sets(), self._context.shape[0])

    @property
    def intents(self) -> Cells:
        """A Boolean sparse array of factors by attributes: `B`."""
        return self._concepts.intents

    @cached_property
    def A(self) -> NDArray[np.bool_]:
        """A read-only Boolean array of objects by factors: the extents, as columns."""
        ensure_memory(self._context.shape[0] * len(self), "A, unlike the sparse extents,")
        return _read_only(self._codes().to_cells())

    @cached_property
    def B(self) -> NDArray[np.bool_]:
        """A read-only Boolean array of factors by attributes: the intents, as rows."""
        n_attributes = self._context.shape[1]
        ensure_memory(len(self) * n_attributes, "B, unlike the sparse intents,")
        return _read_only(CoreContext.from_sets(self._concepts._intents, n_attributes).to_cells())

    @property
    def coverage(self) -> NDArray[np.float64]:
        """The share of the ones that the first 1, 2, ... factors cover."""
        return np.cumsum(self._gains) / max(self._context._table.n_ones, 1)

    @cached_property
    def missed(self) -> Cells:
        """A Boolean sparse array, shaped like the table, of the ones that no factor covers."""
        return _without(self._context.to_sparse(), self._product())

    @cached_property
    def extra(self) -> Cells:
        """A Boolean sparse array, shaped like the table, of the zeros that some factor covers."""
        extra = _without(self._product(), self._context.to_sparse())
        if self._missing is None:
            return extra
        return _without(extra, to_csr(self._missing.to_sets(), self._context.shape[1]))

    @property
    def lower_bound(self) -> int | None:
        """No exact cover has fewer factors. None unless ``method="compact"``."""
        return self._lower_bound

    def encode(self, rows: Any, *, as_frame: bool | None = None, n_jobs: int | None = -1) -> Any:
        """Describe rows by factors, in the way that the rows of the table got theirs.

        Plainly, a row has each factor whose attributes it has all of. With ``fewest_assignments``
        or ``max_factors_per_object`` it gets as few of those as cover most. With
        ``method="tolerant"`` it gets those that leave the fewest of its cells wrong.

        Parameters
        ----------
        rows : Context, array-like, sparse matrix, data frame, or lists of names
            Named columns are matched by name. A `Context` may have other attributes than the
            table: those that the table lacks are left out. So are such names in lists, with a
            warning. Names that are numbers must come in sets, or in a mapping from each object.
        as_frame : bool, optional
            Whether to return a data frame. By default a frame gives a frame.
        n_jobs : int or None, default=-1
            The number of threads.

        Returns
        -------
        Boolean array or data frame of rows by factors
            Sparse (CSR) if `rows` is a scipy sparse matrix.

        Examples
        --------
        >>> import fcars
        >>> f = fcars.factorize([[1, 1, 0], [1, 1, 1], [0, 0, 1]])
        >>> f.encode([[1, 0, 1]])
        array([[False,  True]])
        """
        attributes = self._context._attributes
        table, missing = read_rows(rows, attributes, allows_missing=self._allows_missing)
        with running(n_jobs, is_small=table.cells.n_ones < FEW_ONES) as run:
            codes = self._encode(table.cells, missing, run)
        named = NamedTable(codes, table.objects, Names(None, len(self), "factor"))
        return in_form_of(rows, named, as_frame)

    def decode(self, codes: Any, *, as_frame: bool | None = None, n_jobs: int | None = -1) -> Any:
        """Turn factors back into attributes: each row gets the union of its factors' intents.

        Parameters
        ----------
        codes : Context, array-like, sparse matrix or data frame
            Booleans, with one column for each factor.
        as_frame : bool, optional
            As for `encode`.
        n_jobs : int or None, default=-1
            The number of threads.

        Returns
        -------
        Boolean array or data frame of rows by attributes
            Sparse (CSR) if `codes` is a scipy sparse matrix.

        Examples
        --------
        >>> import fcars
        >>> f = fcars.factorize([[1, 1, 0], [1, 1, 1], [0, 0, 1]])
        >>> f.decode([[1, 0]])
        array([[ True,  True, False]])
        """
        given, (_, width) = Context(codes)._named, self._context.shape
        with running(n_jobs, is_small=given.cells.n_ones < FEW_ONES) as run:
            rows = core.decode(given.cells, self._concepts._intents, width, run)
        named = NamedTable(rows, given.objects, self._context._attributes)
        return in_form_of(codes, named, as_frame)

    def _extent_sets(self) -> Sets:
        return concept_record(self._concepts).extents()

    def _codes(self) -> CoreContext:
        """`A`, as the core's table."""
        ones = self._context._table
        with running(-1, is_small=ones.n_ones < FEW_ONES) as run:
            return core.encode(ones, self._concepts._intents, run)

    def _encode(self, ones: CoreContext, missing: CoreContext, run: Run) -> CoreContext:
        return core.encode(ones, self._concepts._intents, run)

    def _product(self) -> Cells:
        width = self._context.shape[1]
        product = core.decode(self._codes(), self._concepts._intents, width, Run())
        return to_csr(product.to_sets(), width)

    def to_frame(self, labels: ArrayLike | None = None) -> pd.DataFrame:
        """A pandas frame with a row for each factor.

        Its columns are ``intent`` (the attributes), ``support``, ``gain`` (the ones that no
        earlier factor covers) and ``coverage``.

        Parameters
        ----------
        labels : array-like, optional
            The class of each object, in the table's order. Each class adds a column such as
            ``class=yes``, which counts the factor's objects of that class.

        Examples
        --------
        >>> import fcars
        >>> f = fcars.factorize(fcars.Context.from_sets(["ab", "abc", "c"]))
        >>> f.to_frame(["yes", "yes", "no"])
           intent  support  gain  coverage  class=no  class=yes
        0  (a, b)        2     4  0.666667         0          2
        1    (c,)        2     2  1.000000         1          1
        """
        frame = self._concepts.to_frame().assign(gain=self._gains, coverage=self.coverage)
        return frame if labels is None else frame.join(self._class_counts(labels))

    def _class_counts(self, labels: ArrayLike) -> pd.DataFrame:
        import pandas as pd

        n_objects = self._context.shape[0]
        values = np.asarray(labels, dtype=object)
        if values.shape != (n_objects,):
            raise ValueError(
                f"labels must hold one class for each of the {n_objects} objects, "
                f"but has the shape {values.shape}"
            )
        class_of_object, classes = pd.factorize(values, sort=True, use_na_sentinel=False)
        ensure_memory(16 * len(self) * len(classes), f"the counts of {len(classes):,} classes")
        members = to_csr(as_sets(np.arange(n_objects + 1), class_of_object), len(classes))
        counts = (self.extents @ members.astype(np.int64)).toarray()
        return pd.DataFrame(counts, columns=[f"class={name}" for name in classes])

    def plot(
        self, ax: Axes | None = None, *, kind: Literal["coverage", "rectangles"] = "coverage"
    ) -> Axes:
        """Draw the factors with matplotlib.

        Parameters
        ----------
        ax : matplotlib Axes, optional
            Where to draw. The default is a new figure.
        kind : {"coverage", "rectangles"}, default="coverage"
            The coverage against the number of factors, or the table with each one in the colour
            of the first factor that covers it. `missed` is black there, and `extra` yellow.

        Returns
        -------
        matplotlib Axes
        """
        one_of(kind, "kind", ("coverage", "rectangles"))
        with needs_extra("plot", "plot"):
            from fcars.draw._factors import plot_coverage, plot_rectangles

        return (plot_coverage if kind == "coverage" else plot_rectangles)(factor_record(self), ax)

    def __len__(self) -> int:
        return len(self._gains)

    def _item(self, position: int) -> Concept:
        return self._concepts[position]

    def _take(self, positions: NDArray[np.intp]) -> Factorization:
        extents = concept_record(self._concepts[positions]).extents()
        return Factorization(self._context, self._measured(extents, positions)[0], self.lower_bound)

    def _measured(self, extents: Sets, positions: NDArray[np.intp]) -> tuple[FactorArrays, Sets]:
        """Some of the factors, with their gains counted anew."""
        cells = self._context._table, self._missing or no_cells(self._context.shape)
        return core.measure(cells, extents, take(self._concepts._intents, positions), Run())

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Factorization):
            return NotImplemented
        return self._concepts == other._concepts and self._lower_bound == other._lower_bound

    def __repr__(self) -> str:
        share = _percent(int(self._gains.sum()), self._context._table.n_ones)
        return (
            f"<Factorization: {len(self):,} factors cover {share} of "
            f"{self._context._named.outline}{self._remark()}>"
        )

    def _remark(self) -> str:
        bound = self._lower_bound
        return "" if bound is None else f", lower bound {bound:,} for an exact cover"

    def _row(self, position: int) -> list[object]:
        intent = listed(self._context._attributes, set_at(self._concepts._intents, position))
        coverage = _percent(int(self._gains[: position + 1].sum()), self._context._table.n_ones)
        return [intent, f"{self._concepts.supports[position]:,}", coverage]

    def __getstate__(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "concepts": self._concepts,
            "gains": self._gains,
            "lower_bound": self._lower_bound,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "factorization", _VERSION):
            concepts, bound = state["concepts"], state["lower_bound"]
            gains = np.asarray(state["gains"]).astype(np.int64, casting="same_kind")
            if gains.shape != (len(concepts),):
                raise ValueError("it does not have one gain for each factor")
            context = concepts._context
            if (gains < 0).any() or gains.sum(dtype=float) > context._table.n_ones:
                raise ValueError("its gains do not fit the ones of its table")
            if bound is not None and whole_number(bound, "its lower bound") > min(context.shape):
                raise ValueError("its lower bound is above the size of its table")
            arrays = (concepts._intents, concepts._supports), gains
            Factorization.__init__(self, context, arrays, bound)


def factor_record(factors: Factorization) -> FactorRecord:
    concepts = factors._context._named, factors._concepts._intents, factors._concepts.supports
    counts = factors._gains, factors.coverage, factors.lower_bound
    return FactorRecord(*concepts, *counts, factors._codes, factors._missing)


def _without(cells: Cells, others: Cells) -> Cells:
    left: Cells = cells > others
    return left


def _read_only(array: NDArray[np.bool_]) -> NDArray[np.bool_]:
    array.flags.writeable = False
    return array


def _percent(part: int, whole: int) -> str:
    """Rounded down, so that only an exact cover reads 100%."""
    return f"{1000 * part // whole / 10 if whole else 100:g}%"
