"""One implication or association rule."""

import dataclasses
from collections.abc import Hashable
from typing import Any

from fcars._native.names import visible
from fcars._native.stored import restoring

_VERSION = 1


@dataclasses.dataclass(frozen=True)
class Rule:
    """Objects that have the premise tend to have the conclusion. Index a `Rules` to get one.

    Attributes
    ----------
    premise, conclusion : tuple
        Names of attributes. The conclusion leaves out those of the premise.
    support : int
        The number of objects that have both sides.
    confidence : float
        Their share of the objects that have the premise, or 1 if no object has it.
    lift : float
        The confidence divided by the share of all objects that have the conclusion. It is NaN if
        no object has the premise, or none has the conclusion.
    """

    __module__ = "fcars"

    premise: tuple[Hashable, ...]
    conclusion: tuple[Hashable, ...]
    support: int
    confidence: float
    lift: float = dataclasses.field(compare=False)  # NaN would make a rule differ from itself

    def __str__(self) -> str:
        sides = (", ".join(map(visible, side)) or "∅" for side in (self.premise, self.conclusion))
        return " → ".join(sides)

    def __getstate__(self) -> dict[str, Any]:
        return {"version": _VERSION, **vars(self)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        with restoring(state, "rule", _VERSION):
            vars(self).update({name: state[name] for name in self.__match_args__})
