"""What a result folder is meant to hold."""

from __future__ import annotations

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from fcars._native.arguments import whole_number
from fcars._native.stored import restoring
from fcars.baskets._itemsets import Kind

# Version 2 brought checksums and itemsets, and version 3 names that keep their types.
_VERSION = 3


@dataclass(frozen=True)
class Job:
    """What to find. The support is a number of objects."""

    min_support: int
    max_intent_size: int | None
    extents: bool
    #: The kind of itemset, or None for concepts.
    kind: Kind | None = None

    @property
    def noun(self) -> str:
        return "concepts" if self.kind is None else "itemsets"

    @property
    def column(self) -> str:
        """The name of the parts' column of attributes."""
        return "intent" if self.kind is None else "items"


@dataclass(frozen=True, kw_only=True)
class Settings(Job):
    """All that decides the result."""

    input_sha256: str

    def stored(self) -> dict[str, Any]:
        """As in version 1 if it can be, since the parts' tags depend on it."""
        return {name: value for name, value in asdict(self).items() if name != "kind" or value}


class Unit(NamedTuple):
    """The concepts from a position in the search up to the next unit's."""

    start: tuple[int, ...]
    # None until it is counted, which may cut it into several.
    n_concepts: int | None

    def tag(self, settings: Settings) -> str:
        """The mark of this unit's part, which no other unit or folder shares."""
        identity = json.dumps([settings.stored(), self], sort_keys=True)
        return hashlib.sha256(identity.encode()).hexdigest()


@dataclass
class Manifest:
    settings: Settings
    units: list[Unit]
    # A resumed folder keeps its version, because it keeps its parts.
    version: int = _VERSION

    @classmethod
    def unplanned(cls, settings: Settings) -> Manifest:
        return cls(settings, [Unit((), None)])

    @property
    def has_checksums(self) -> bool:
        return self.version >= 2

    @property
    def keeps_types_of_names(self) -> bool:
        return self.version >= 3

    @property
    def n_settled(self) -> int:
        """The units before the first that is not counted. Their numbers will not change."""
        uncounted = (place for place, unit in enumerate(self.units) if unit.n_concepts is None)
        return next(uncounted, len(self.units))

    def stretches(self) -> list[tuple[tuple[int, ...], tuple[int, ...] | None]]:
        """The start and end of each unit that is not counted."""
        ends = [*(unit.start for unit in self.units[1:]), None]
        pairs = zip(self.units, ends, strict=True)
        return [(unit.start, end) for unit, end in pairs if unit.n_concepts is None]

    @property
    def is_planned(self) -> bool:
        return self.n_settled == len(self.units)

    @property
    def n_concepts(self) -> int:
        """The concepts that are counted so far."""
        return sum(unit.n_concepts or 0 for unit in self.units)

    def dump(self) -> bytes:
        state = {"version": self.version, "settings": self.settings.stored(), "units": self.units}
        return json.dumps(state).encode()

    @classmethod
    def load(cls, text: bytes) -> Manifest:
        state = json.loads(text)
        with restoring(state, "result folder", _VERSION):
            units = [_checked(*unit) for unit in state["units"]]
            return cls(Settings(**state["settings"]), units, state["version"])


def _checked(start: list[int], n_concepts: int | None) -> Unit:
    if not all(whole_number(step, "a position") < 2**31 for step in start):
        raise ValueError(f"{start} is not a position")
    return Unit(tuple(start), n_concepts and whole_number(n_concepts, "a count"))
