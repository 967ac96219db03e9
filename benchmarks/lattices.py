"""Lattices, stability and rule bases: beside mining alone, `concepts` and odis-python.

Usage: python benchmarks/lattices.py [order] [concepts] [odis]
"""

import sys
from collections.abc import Callable
from itertools import starmap

import numpy as np
from common import data_folder, print_table, timed

import fcars

Row = list[object]


def read(name: str) -> fcars.Context:
    file = "contexts/concepts/segments.cxt" if name == "segments" else f"large/{name}.dat.gz"
    return fcars.read_context(data_folder() / file)


def random_context(n_objects: int, n_attributes: int, density: float) -> fcars.Context:
    shape = (n_objects, n_attributes)
    return fcars.Context(np.random.default_rng(0).random(shape) < density)


def first_rows(name: str, n_objects: int) -> fcars.Context:
    table = read(name).to_sparse()[:n_objects].toarray()
    return fcars.Context(table[:, table.any(axis=0)])


def ms(seconds: float) -> str:
    return f"{1000 * seconds:,.{0 if seconds > 0.01 else 1}f}"


def is_share(values: object) -> bool:
    return bool(np.all((np.asarray(values) >= 0) & (np.asarray(values) <= 1)))


def order() -> None:
    """The cost of each step after mining."""

    def row(name: str, min_support: int) -> Row:
        context = read(name)
        n_concepts = context.count_concepts(min_support)

        def is_whole(found: fcars.Concepts) -> bool:
            return len(found) == n_concepts

        mining = timed(lambda: context.concepts(min_support, n_jobs=1), is_whole, repeats=9)
        building = timed(lambda: context.lattice(min_support, n_jobs=1), is_whole, repeats=9)
        lattice = context.lattice(min_support)
        exact = timed(lambda: lattice.stability(n_jobs=1), is_share, repeats=9)
        bounds = timed(lambda: lattice.stability_bounds(n_jobs=1), is_share)
        sizes = f"{n_concepts:,}", f"{len(lattice.edges):,}"
        times = map(ms, (mining, building, exact, bounds))
        return [name, min_support, *sizes, *times]

    inputs = [("segments", 0), ("mushroom", 0), ("connect", 20_000), ("retail", 20)]
    header = ["data", "min_support", "concepts", "edges", "concepts, ms", "lattice, ms"]
    header += ["stability, ms", "bounds, ms"]
    print_table(header, starmap(row, inputs))


def beside_peer(
    peer: str,
    counted: str,
    inputs: dict[str, fcars.Context],
    ours: Callable[[fcars.Context], int],
    prepare_theirs: Callable[[fcars.Context], Callable[[], int]],
) -> None:
    """Both sides run on one thread, and must agree on a count."""

    def row(name: str, context: fcars.Context) -> Row:
        count = ours(context)
        own = timed(lambda: ours(context), count.__eq__, repeats=9)
        theirs = timed(prepare_theirs(context), count.__eq__, patience=2)
        shape = "{:,} × {:,}".format(*context.shape)
        return [name, shape, f"{count:,}", ms(own), ms(theirs), f"{theirs / own:,.0f}"]

    header = ["data", "shape", counted, "fcars, ms", f"{peer}, ms", "times faster"]
    print_table(header, starmap(row, inputs.items()))


def beside_concepts() -> None:
    import concepts

    def prepare(context: fcars.Context) -> Callable[[], int]:
        objects, attributes = (
            [f"{side}{i}" for i in range(n)] for side, n in zip("gm", context.shape, strict=True)
        )
        cells = list(map(tuple, context.to_numpy().tolist()))
        # Its contexts keep their lattices, so each run needs a new one.
        return lambda: sum(
            len(concept.lower_neighbors)
            for concept in concepts.Context(objects, attributes, cells).lattice
        )

    inputs = {
        "segments": read("segments"),
        "random, 30% full": random_context(100, 30, 0.3),
        "mushroom, first rows": first_rows("mushroom", 100),
        "retail, first rows": first_rows("retail", 200),
    }
    beside_peer("concepts", "edges", inputs, lambda c: len(c.lattice(n_jobs=1).edges), prepare)


def beside_odis() -> None:
    import odis

    def prepare(context: fcars.Context) -> Callable[[], int]:
        theirs = odis.FormalContext()
        for attribute in context.attributes:
            theirs.add_attribute(str(attribute))
        for name in context.objects:
            theirs.add_object(str(name), list(map(str, context.intent([name]))))
        return lambda: len(theirs.canonical_basis_optimised())

    inputs = {
        "segments": read("segments"),
        "random, 30% full": random_context(100, 35, 0.3),
        "random, 70% full": random_context(60, 22, 0.7),
        "mushroom, first rows": first_rows("mushroom", 500),
        "retail, first rows": first_rows("retail", 100),
    }
    beside_peer("odis", "implications", inputs, lambda c: len(c.implications(n_jobs=1)), prepare)


SECTIONS = {"order": order, "concepts": beside_concepts, "odis": beside_odis}

if __name__ == "__main__":
    for section in sys.argv[1:] or SECTIONS:
        SECTIONS[section]()
