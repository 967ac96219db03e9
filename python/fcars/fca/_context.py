"""A Boolean table with names, and all that can be asked of it."""

from __future__ import annotations

import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from fcars import formats
from fcars._core import concepts as core
from fcars._native.arguments import support_threshold, whole_number
from fcars._native.running import Run
from fcars._native.sets import Indices
from fcars.baskets._context import BasketContext
from fcars.baskets._itemsets import batches_of, count_results
from fcars.baskets._rules import Rules
from fcars.draw import cross_table
from fcars.fca import _editing
from fcars.fca._concepts import Concepts
from fcars.fca._implications import implication_basis
from fcars.fca._lattice import Lattice
from fcars.results.display import caption_of, context_html, context_text
from fcars.tables.context import table_of
from fcars.tables.pairs import pack_pairs, pack_sets

__all__ = ["Context", "read_context", "table_of"]


class Context(BasketContext):
    """An immutable Boolean table of objects by attributes.

    Parameters
    ----------
    table : array-like, sparse matrix or data frame
        Booleans, or numbers that are all 0 or 1. A numpy array is read in place, and a sparse
        matrix is never made dense.
    objects, attributes : iterable of hashable, optional
        Distinct names of the rows and columns. The default is the frame's, or else 0, 1, 2, ...

    Examples
    --------
    >>> import fcars
    >>> ctx = fcars.Context([[1, 1], [1, 0]], ["duck", "eel"], ["swims", "flies"])
    >>> ctx.extent(["flies"])
    ('duck',)
    >>> ctx.closure(["flies"])
    ('swims', 'flies')
    """

    @classmethod
    def from_sets(
        cls, rows: Iterable[Iterable[Hashable]] | Mapping[Any, Iterable[Hashable]]
    ) -> Context:
        """Build a context from each object's attributes.

        Attributes are sorted if they can be compared with each other. Otherwise they are in order
        of their type's name and then of their `repr`. None, NaN and "" are padding, not attributes.

        Parameters
        ----------
        rows : iterable of collections, or mapping or pandas series from object to collection

        Examples
        --------
        >>> import fcars
        >>> fcars.Context.from_sets({"duck": {"swims", "flies"}, "eel": {"swims"}}).attributes
        ('flies', 'swims')
        """
        return cls(pack_sets(rows))

    @classmethod
    def from_pairs(
        cls,
        pairs: Any,
        *,
        object: Hashable | list[Hashable] | None = None,
        attribute: Hashable | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Context:
        """Build a context from pairs of an object and an attribute, in any order, which may repeat.

        Objects and attributes are in order of first appearance. Where one side of a pair is
        missing or "", the other is kept without a cross, and a warning counts such lines.

        Parameters
        ----------
        pairs : data frame, Arrow stream, or iterable of (object, attribute)
            A lazy polars frame, a DuckDB relation, or a pyarrow data set or reader is read in
            batches, and never held whole.
        object, attribute : hashable, optional
            The names of two columns. A frame of just two needs neither. A list of several columns
            names each object by a tuple.
        n_jobs, progress
            As in `concepts`.

        Examples
        --------
        >>> import fcars
        >>> fcars.Context.from_pairs([(1, "tea"), (1, "jam"), (2, "tea")]).extent(["tea"])
        (1, 2)
        """
        return cls(pack_pairs(pairs, object, attribute, n_jobs, progress))

    @property
    def T(self) -> Context:
        """The context with objects and attributes swapped."""
        return Context(self._table.transposed(), self._attributes.sequence, self._objects.sequence)

    def to_text(self) -> str:
        """The whole cross table as text. ``print(context)`` shows one that is cut short."""
        return context_text(self._named, is_whole=True)

    def to_latex(self) -> str:
        """The cross table as a LaTeX ``tabular``, which needs no package."""
        return cross_table(self._named)

    def write(
        self, path: str | os.PathLike[str], format: str | None = None, *, names: bool = True
    ) -> None:
        """Save the context, whole or not at all, in the format that the extension names.

        With ``names=False``, a dat or mtx file gets none of the notes that hold names.
        """
        formats.write(self._named, path, format, names=names)

    def counterexamples(
        self, premise: Iterable[Hashable], conclusion: Iterable[Hashable]
    ) -> tuple[Hashable, ...]:
        """The objects with the premise that lack some of the conclusion: none, if it is implied."""
        sides = self._attributes.find(premise), self._attributes.find(conclusion)
        return self._objects.at(_editing.counterexamples(self._named, *sides))

    def subcontext(
        self,
        objects: Iterable[Hashable] | None = None,
        attributes: Iterable[Hashable] | None = None,
    ) -> Context:
        """A context of some rows and columns, each given as names or a Boolean mask.

        Names come in the order given, and None keeps them all.
        """
        return Context(_editing.subcontext(self._named, objects, attributes))

    def with_cells(self, cells: Mapping[tuple[Hashable, Hashable], bool]) -> Context:
        """A context with some cells changed, as in ``{("duck", "flies"): True}``."""
        return Context(_editing.with_cells(self._named, cells))

    def apposition(self, other: Context) -> Context:
        """Both contexts side by side. They have the same objects, which are matched by name."""
        return Context(_editing.apposition(self._named, Context(other)._named))

    def subposition(self, other: Context) -> Context:
        """`other` below this context. They have the same attributes, which are matched by name."""
        return Context(_editing.subposition(self._named, Context(other)._named))

    def complement(self) -> Context:
        """A context with the same names, and a cross wherever this one has none."""
        return Context(_editing.complement(self._named))

    def clarify(self) -> Context:
        """Keep the first of each group of equal rows, and of equal columns."""
        return self._select(*self._table.distinct())

    def reduce(self) -> Context:
        """Clarify, and drop each row and column that is an intersection of others.

        The result is the smallest context with a lattice of the same shape. Each distinct row is
        compared with the longer rows that have its rarest attribute.
        """
        with self._running(-1) as run:
            return self._select(*self._table.irreducible(run))

    def _select(self, objects: Indices, attributes: Indices) -> Context:
        table = self._table.select(objects, attributes)
        return Context(table, self._objects.at(objects), self._attributes.at(attributes))

    def _miner(
        self, min_support: float, max_intent_size: int | None, run: Run, only_counts: bool = False
    ) -> core.Miner:
        if max_intent_size is not None:
            max_intent_size = whole_number(max_intent_size, "max_intent_size")
        threshold = support_threshold(min_support, self.shape[0])
        return core.Miner(self._table, threshold, max_intent_size, None, run, only_counts)

    def concepts(
        self,
        min_support: float = 0,
        *,
        max_intent_size: int | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Concepts:
        """The concepts, the top first and each after all that are above it.

        Parameters
        ----------
        min_support : int or float, default=0
            The fewest objects that a concept must have: a number if it is an int, and a share of
            all objects, rounded up, if it is a float.
        max_intent_size : int, optional
            The most attributes that a concept may have. The search goes no deeper.
        n_jobs : int or None, default=-1
            The number of threads, as in scikit-learn. It changes neither result nor order.
        progress : bool, default=False
            Show a bar on standard error.

        Raises
        ------
        MemoryError
            If the result would not fit.

        Examples
        --------
        >>> import fcars
        >>> ctx = fcars.Context.from_sets(["ab", "bc", "b"])
        >>> [concept.intent for concept in ctx.concepts(min_support=1)]
        [('b',), ('b', 'c'), ('a', 'b')]
        """
        with self._running(n_jobs, progress) as run:
            return Concepts(self, self._miner(min_support, max_intent_size, run).collect(run))

    def count_concepts(
        self,
        min_support: float = 0,
        *,
        max_intent_size: int | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> int:
        """The number of concepts, storing none. The parameters are those of `concepts`."""
        with self._running(n_jobs, progress) as run:
            return count_results(
                self._miner(min_support, max_intent_size, run, only_counts=True), run
            )

    def iter_concepts(
        self,
        min_support: float = 0,
        *,
        batch_size: int = 65_536,
        max_intent_size: int | None = None,
        n_jobs: int | None = -1,
        progress: bool = False,
    ) -> Iterator[Concepts]:
        """The result of `concepts`, in the same order, in batches and in bounded memory.

        Every batch but the last has `batch_size` concepts. The other parameters are those of
        `concepts`.
        """
        with self._running(n_jobs, False) as run:
            miner = self._miner(min_support, max_intent_size, run)
        batches = batches_of(miner, batch_size, n_jobs, progress, "concepts")
        return (Concepts(self, arrays) for arrays in batches)

    def largest_concepts(
        self, k: int, *, n_jobs: int | None = -1, progress: bool = False
    ) -> Concepts:
        """The `k` concepts with the most objects, largest first, or all if there are fewer.

        Concepts of equal support are in the order of `concepts`.
        """
        with self._running(n_jobs, progress) as run:
            return Concepts(self, core.largest(self._table, whole_number(k, "k"), run))

    def top_concepts(self) -> Concepts:
        """The top concept, then its lower neighbours. Nothing else is enumerated."""
        with self._running(-1) as run:
            return Concepts(self, core.top(self._table, run))

    def lattice(
        self, min_support: float = 0, *, n_jobs: int | None = -1, progress: bool = False
    ) -> Lattice:
        """The concepts with their order: all of them, or the iceberg above `min_support`.

        The parameters are those of `concepts`.
        """
        threshold = support_threshold(min_support, self.shape[0])
        concepts = self.concepts(threshold, n_jobs=n_jobs, progress=progress)
        return Lattice(concepts, threshold, n_jobs, progress)

    def implications(
        self, min_support: float = 0, *, n_jobs: int | None = -1, progress: bool = False
    ) -> Rules:
        """The Duquenne–Guigues basis: the fewest implications from which all others follow.

        `min_support` bounds the support of the premises. The parameters are those of `concepts`.
        """
        threshold = support_threshold(min_support, self.shape[0])
        concepts = self.concepts(threshold, n_jobs=n_jobs, progress=progress)
        return implication_basis(concepts, threshold, n_jobs, progress)

    def __str__(self) -> str:
        return f"{self!r}\n{context_text(self._named, is_whole=False)}"

    def _repr_html_(self) -> str:
        return context_html(self._named, caption_of(self))


def read_context(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    columns: Sequence[str | Sequence[str]] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    header: bool = True,
    drop: Iterable[str] = (),
    skip_rows: Iterable[int] = (),
    names: bool | None = None,
    missing: Iterable[str] | None = None,
    fill_down: bool = False,
    storage_options: Mapping[str, Any] | None = None,
    n_jobs: int | None = -1,
    progress: bool = False,
) -> Context:
    """Read a context from a file, which may be gzipped.

    Parameters
    ----------
    path : str or path-like
        A file, a folder or pattern of Parquet files, or a URL that fsspec can read.
    format : str, optional
        "cxt", "dat", "csv", "tsv", "pairs", "baskets", "xlsx", "cex", "slf", "parquet", "arff" or
        "mtx". By default the file's extension decides.
    columns : (str, str), optional
        The column of objects and the column of attributes in a long CSV, xlsx or Parquet table.
        It implies ``format="pairs"``. Several columns, as in ``(["member", "day"], "item")``, name
        each object by a tuple.
    encoding : str, optional
        That of a text file, such as "cp1252" or "utf-16". The default is UTF-8.
    sheet, header, drop, skip_rows, storage_options
        As in `read_table`.
    names : bool, optional
        Whether each row of baskets begins with its name. Needed only where it looks so.
    missing : iterable of str, optional
        The cells that stand for no name in baskets and long tables. The default is the usual
        marks, such as NULL and NaN.
    fill_down : bool, default=False
        Whether a long table's line with no object belongs to the object above it.
    n_jobs, progress
        As in `Context.concepts`.

    Returns
    -------
    Context
        Its names are strings. Where the file has none, they are the positions 0, 1, 2, ...

    Raises
    ------
    ValueError
        If the file is damaged, ambiguous, many-valued or past a limit.

    Examples
    --------
    >>> import fcars, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "birds.csv")
    ...     _ = path.write_text(",swims,flies\\nduck,X,X\\npenguin,X,\\n")
    ...     fcars.read_context(path).intent(["penguin"])
    ('swims',)
    """
    titles = formats.column_titles
    sides = () if columns is None or isinstance(columns, str) else [*map(titles, columns)]
    if columns is not None and (len(sides) < 2 or not all(sides) or len(sides[-1]) > 1):
        raise ValueError(f"columns must be two names, (object, attribute), not {columns!r}")
    source = formats.Source(
        os.fspath(path),
        encoding,
        columns=[title for side in sides for title in side],
        no_header=not header,
        drop=titles(drop),
        sheet=sheet,
        skip_rows=[*skip_rows],
        missing=None if missing is None else titles(missing),
        names=names,
        fill_down=fill_down,
        storage_options=storage_options,
        n_jobs=n_jobs,
        progress=progress,
    )
    return Context(formats.read(source, format))
