from fcars._core import (
    association,
    boosting,
    concepts,
    contexts,
    factors,
    formats,
    lattice,
    logic,
    parts,
    rmcs,
    runtime,
    subgroups,
    supervised,
)

__all__ = [
    "__version__",
    "association",
    "boosting",
    "concepts",
    "contexts",
    "factors",
    "formats",
    "lattice",
    "logic",
    "parts",
    "rmcs",
    "runtime",
    "subgroups",
    "supervised",
]
__version__: str
