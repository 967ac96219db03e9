"""Concepts with their order."""

from __future__ import annotations

import math
import os
import time
import warnings
from collections.abc import Hashable, Iterable
from contextlib import AbstractContextManager
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, SupportsIndex, Unpack

import numpy as np
from numpy.typing import NDArray

from fcars import draw
from fcars._core import lattice as core
from fcars._native.arguments import real_number, whole_number
from fcars._native.records import LatticeRecord
from fcars._native.running import Run, running
from fcars._native.sets import Indices, Sets, set_at
from fcars._native.stored import restoring
from fcars.baskets._rule import Rule
from fcars.baskets._rules import Rules, measured_rule
from fcars.draw import DrawingOptions
from fcars.fca._concepts import Concepts
from fcars.results.display import NO_MATH, caption_of

if TYPE_CHECKING:
    import networkx as nx
    from matplotlib.axes import Axes

    from fcars._core.contexts import CoreContext


_VERSION = 1
# A notebook shows a diagram only if it can be taken in at a glance.
_MAX_PREVIEW = 100
_SLOW_SECONDS = 10


class Lattice(Concepts):
    """The concepts of a context with their order: all of them, or an iceberg.

    Get one from `Context.lattice`. Methods take and give positions in the list. The top is at 0,
    and every concept comes after all that are above it.

    Examples
    --------
    >>> import fcars
    >>> lat = fcars.Context.from_sets(["ab", "bc", "ac"]).lattice()
    >>> len(lat), len(lat.edges)
    (8, 12)
    >>> a, b = lat.find(attributes=["a"]), lat.find(attributes=["b"])
    >>> lat[lat.meet(a, b)]
    Concept(intent=('a', 'b'), support=1)
    """

    def __init__(
        self, concepts: Concepts, min_support: int, n_jobs: int | None = -1, progress: bool = False
    ) -> None:
        super().__init__(concepts._context, (concepts._intents, concepts._supports))
        self._min_support = min_support
        with self._running(n_jobs, progress) as run:
            self._edges = core.edges(self._native, run)
        self._edges.flags.writeable = False

    @property
    def _native(self) -> tuple[CoreContext, Sets, NDArray[np.int64], int]:
        return self._context._table, self._intents, self._supports, self._min_support

    def _running(self, n_jobs: int | None, progress: bool = False) -> AbstractContextManager[Run]:
        is_small = len(self) < 5_000
        return running(n_jobs, progress, unit="concepts", total=len(self), is_small=is_small)

    @property
    def edges(self) -> Indices:
        """An array with the row ``(upper, lower)`` for each pair of neighbours, ascending."""
        return self._edges.reshape(-1, 2)

    def upper(self, index: SupportsIndex) -> Indices:
        """The positions of a concept's upper neighbours, ascending."""
        return set_at(self._uppers, self._position(index)).copy()

    def lower(self, index: SupportsIndex) -> Indices:
        """The positions of a concept's lower neighbours, ascending. An iceberg may lack some."""
        return set_at(self._lowers, self._position(index)).copy()

    @cached_property
    def _uppers(self) -> Sets:
        uppers, lowers = self.edges.T
        return _offsets(lowers, len(self)), uppers[np.argsort(lowers, kind="stable")]

    @cached_property
    def _lowers(self) -> Sets:
        uppers, lowers = self.edges.T
        return _offsets(uppers, len(self)), lowers

    def meet(self, first: SupportsIndex, second: SupportsIndex) -> int:
        """The position of the concept of the objects that two concepts share.

        Raises
        ------
        ValueError
            If the lattice is an iceberg and the meet falls below it.
        """
        both = np.union1d(self._intent(first), self._intent(second))
        return self._of_objects(self._context._table.extent(both), "the meet")

    def join(self, first: SupportsIndex, second: SupportsIndex) -> int:
        """The position of the concept of the attributes that two concepts share."""
        return self._of_intent(
            np.intersect1d(self._intent(first), self._intent(second)), "the join"
        )

    def find(
        self,
        *,
        attributes: Iterable[Hashable] | None = None,
        objects: Iterable[Hashable] | None = None,
    ) -> int:
        """The position of the highest concept with `attributes`, or the lowest with `objects`.

        Raises
        ------
        ValueError
            If the lattice is an iceberg and the concept falls below it.
        """
        context = self._context
        if attributes is not None and objects is None:
            members = context._table.extent(context._attributes.find(attributes))
        elif objects is not None and attributes is None:
            members = context._objects.find(objects)
        else:
            raise TypeError("give either attributes or objects")
        return self._of_objects(members, "that concept")

    def _intent(self, index: SupportsIndex) -> Indices:
        return set_at(self._intents, self._position(index))

    def _of_objects(self, objects: Indices, what: str) -> int:
        return self._of_intent(self._context._table.intent(objects), what)

    def _of_intent(self, intent: Indices, what: str) -> int:
        keys, sums, positions = self._index
        wanted = keys[intent].sum()
        for position in positions[sums.searchsorted(wanted) : sums.searchsorted(wanted, "right")]:
            if np.array_equal(self._intent(position), intent):
                return int(position)
        raise ValueError(
            f"{what} has support {len(self._context._table.extent(intent)):,}, so it falls below "
            f"this iceberg's min_support of {self._min_support:,}"
        )

    @cached_property
    def _index(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64], NDArray[np.intp]]:
        """A random key for each attribute, the intents' sums of keys in order, and their places."""
        keys = np.random.default_rng(0).integers(2**64, size=self._context.shape[1], dtype="u8")
        sums = np.asarray(self.intents @ keys)
        positions = np.argsort(sums)
        return keys, sums[positions], positions

    def stability(self, *, n_jobs: int | None = -1, progress: bool = False) -> NDArray[np.float64]:
        """For each concept, the share of its extent's subsets that have just its intent in common.

        This is the exact intensional stability in the whole lattice, even if this is an iceberg.

        Raises
        ------
        ValueError
            If a value depends on a vast number of concepts below the iceberg.

        Warns
        -----
        UserWarning
            After ten seconds, that `stability_bounds` is the quick way.

        Examples
        --------
        >>> import fcars
        >>> fcars.Context.from_sets(["ab", "ab", "a"]).lattice().stability()
        array([0.5, 1. ])
        """
        with self._running(n_jobs, progress) as run:
            return core.stability(self._native, _advising_bounds(run))

    def stability_bounds(
        self, *, n_jobs: int | None = -1, progress: bool = False
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """An array of lower and one of upper bounds of `stability`, from lower neighbours alone."""
        with self._running(n_jobs, progress) as run:
            bounds = core.stability_bounds(self._native, self._edges, run)
        return bounds[::2], bounds[1::2]

    def rules(self, min_confidence: float = 0.0) -> Rules:
        """The Luxenburger basis: a rule for each edge, from the upper intent to the lower one.

        Rules of confidence 1 are not among them: `Context.implications` gives those.

        Examples
        --------
        >>> import fcars
        >>> fcars.Context.from_sets(["ab", "ab", "a", "a"]).lattice().rules(min_confidence=0.5)[0]
        Rule(premise=('a',), conclusion=('b',), support=2, confidence=0.5, lift=1.0)
        """
        threshold = real_number(min_confidence, "min_confidence", least=0, most=1)
        with self._running(-1) as run:
            arrays = core.association_basis(self._native, self._edges, threshold, run)
        return Rules(self._context._named.outline, arrays)

    def rule(self, premise: Iterable[Hashable], conclusion: Iterable[Hashable]) -> Rule:
        """Measure any rule, whether or not it is in a basis.

        Examples
        --------
        >>> import fcars
        >>> fcars.Context.from_sets(["ab", "ab", "a"]).lattice().rule(["b"], ["a"]).confidence
        1.0
        """
        names = self._context._attributes
        return measured_rule(self._context._named, names.find(premise), names.find(conclusion))

    def layout(
        self,
        method: Literal["layered", "additive"] | None = None,
        **options: Unpack[DrawingOptions],
    ) -> NDArray[np.float64]:
        """The position of each concept, as an array of concepts by (x, y), to change or pass on.

        The top is at (0, 0), y grows upwards, and the unit is a pixel.

        Parameters
        ----------
        method : {"layered", "additive"}, optional
            A layered diagram has few crossings. In an additive one each irreducible attribute has
            a vector, and a concept lies at the sum over its intent, so parallel edges stay
            parallel. The default is additive for a small distributive lattice, and else layered.
        **options
            Those of `plot`, since labels need space.

        Examples
        --------
        >>> import fcars
        >>> fcars.Context.from_sets(["a", "b"]).lattice().layout("additive").shape
        (4, 2)
        """
        if method is not None:
            options["pos"] = method
        return draw.positions(lattice_record(self), options)

    def plot(self, ax: Axes | None = None, **options: Unpack[DrawingOptions]) -> Axes:
        """Draw the line diagram with matplotlib, on `ax` or on a new figure, and return the axes.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
        labels : {"reduced", "full"}, default="reduced"
            Write each name once, or each concept's whole intent and extent. Attributes are above
            their node and objects below it.
        size, color : {"support", "stability"}, optional
            What the nodes' size and colour show, from the least value to the greatest.
        max_names : int or None, default=12
            The most names in one label; the rest are counted. None writes them all, and 0 none.
        pos : array-like of shape (n_concepts, 2), "layered" or "additive", optional
            Where the nodes go, as `layout` gives it. Positions in other units are rescaled.

        Raises
        ------
        ValueError
            If there are over 1,000 concepts. The message gives a `min_support` that fits.
        """
        from fcars.draw._axes import plot

        return plot(lattice_record(self), ax, options)

    def write(self, path: str | os.PathLike[str], **options: Unpack[DrawingOptions]) -> None:
        """Save the diagram as .svg, .png, .pdf, .tex, .dot or .html, with the options of `plot`."""
        draw.write(lattice_record(self), path, options)

    def to_svg(self, **options: Unpack[DrawingOptions]) -> str:
        """The line diagram as SVG. The options are those of `plot`."""
        return draw.to_svg(lattice_record(self), options)

    def to_tikz(self, **options: Unpack[DrawingOptions]) -> str:
        """The line diagram as a ``tikzpicture``. The options are those of `plot`."""
        return draw.to_tikz(lattice_record(self), options)

    def to_html(self, **options: Unpack[DrawingOptions]) -> str:
        """An interactive page that needs no network. The options are those of `plot`.

        The page holds only the names that its labels show, or with ``max_names=None`` all.
        """
        return draw.to_html(lattice_record(self), options)

    def to_dot(self, **options: Unpack[DrawingOptions]) -> str:
        """The diagram for Graphviz to lay out. The options are those of `plot`."""
        return draw.to_dot(lattice_record(self), options)

    def to_networkx(self) -> nx.DiGraph[int]:
        """A graph of the positions, with edges from upper to lower neighbours.

        Each node has the attributes ``intent`` and ``support``, and its reduced labels as
        ``attributes`` and ``objects``.
        """
        return draw.to_networkx(lattice_record(self))

    def _repr_html_(self) -> str:
        if len(self) > _MAX_PREVIEW:
            return super()._repr_html_()
        svg = draw.to_svg(lattice_record(self), {}, style="max-width:100%;height:auto")
        return f'<div class="{NO_MATH}">{svg}<p>{caption_of(self)}</p></div>'

    def __getstate__(self) -> dict[str, Any]:
        # The edges follow from the intents, in less time than it takes to check stored ones.
        concepts = super().__getstate__()
        return {"version": _VERSION, "concepts": concepts, "min_support": self._min_support}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "lattice", _VERSION):
            concepts, min_support = state["concepts"], whole_number(state["min_support"], "support")
        super().__setstate__(concepts)
        with restoring(state, "lattice", _VERSION):
            Lattice.__init__(self, self, min_support)


def _advising_bounds(run: Run) -> Run:
    """`run`, with one warning if it goes on for long."""
    deadline = time.monotonic() + _SLOW_SECONDS

    def on_progress(done: int) -> None:
        nonlocal deadline
        if time.monotonic() > deadline:
            deadline = math.inf
            warnings.warn(
                "exact stability is slow on this lattice; stability_bounds() is much quicker, "
                "and its bounds are usually close",
                stacklevel=3,
            )
        if run.on_progress:
            run.on_progress(done)

    return run._replace(on_progress=on_progress)


def lattice_record(lattice: Lattice) -> LatticeRecord:
    concepts = lattice._context._named, lattice._intents, lattice.supports
    order = lattice._min_support, lattice.edges
    return LatticeRecord(*concepts, *order, lattice.stability, caption_of(lattice))


def _offsets(owners: Indices, n_sets: int) -> NDArray[np.intp]:
    return np.concatenate(([0], np.bincount(owners, minlength=n_sets).cumsum()))
