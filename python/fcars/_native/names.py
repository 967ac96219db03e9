"""The names along one side of a context, and how names are shown."""

from __future__ import annotations

import difflib
import re
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from fcars._core.runtime import ensure_memory
from fcars._native.sets import Indices

_NUMPY_SCALARS = (np.number, np.str_, np.bool_)
_MAX_LISTED = 10
# What would break a line, reverse its neighbours, or is not allowed in XML.
_INVISIBLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


class LazyNames(Sequence[Any]):
    """Names that are made when they are first asked for. Mining asks for no object's name."""

    _BLOCK = 1024

    def __init__(self, size: int, between: Callable[[int, int], list[Any]]) -> None:
        self._size, self._between = size, between
        self._blocks: dict[int, list[Any]] = {}

    def __len__(self) -> int:
        return self._size

    def _block(self, index: int) -> list[Any]:
        if index not in self._blocks:
            self._blocks[index] = self._between(index * self._BLOCK, (index + 1) * self._BLOCK)
        return self._blocks[index]

    def __getitem__(self, key: Any) -> Any:
        position = range(self._size)[key]
        if isinstance(position, range):
            return tuple(map(self.__getitem__, position))
        return self._block(position // self._BLOCK)[position % self._BLOCK]

    def __iter__(self) -> Iterator[Any]:
        n_blocks = -(-self._size // self._BLOCK)
        n_bytes = 64 * self._BLOCK * (n_blocks - len(self._blocks))
        ensure_memory(n_bytes, f"the list of {self._size:,} names")
        return chain.from_iterable(map(self._block, range(n_blocks)))

    def between(self, start: int, stop: int) -> list[Any]:
        """Some names, made at once and not kept."""
        return self._between(start, stop)

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)


class Names:
    """Distinct names, in order. The default 0..n-1 costs no memory until it is asked for."""

    def __init__(self, names: Iterable[Hashable] | None, size: int, kind: str) -> None:
        self.kind = kind
        self.sequence: Sequence[Hashable] = range(size)
        if names is None or (isinstance(names, range) and names == self.sequence):
            return
        self.sequence = tuple(names)
        if any(issubclass(kind, _NUMPY_SCALARS) for kind in set(map(type, self.sequence))):
            self.sequence = tuple(
                name.item() if isinstance(name, _NUMPY_SCALARS) else name for name in self.sequence
            )
        if len(self.sequence) != size:
            raise ValueError(f"got {len(self.sequence)} {kind} names for {size} {kind}s")
        if len(set(self.sequence)) != size:
            name = Counter(self.sequence).most_common(1)[0][0]
            first, second, *_ = (i for i, other in enumerate(self.sequence) if other in {name})
            raise ValueError(
                f"the {kind} name {name!r} is at positions {first} and {second}; "
                "names must be distinct"
            )

    @classmethod
    def distinct(cls, names: Sequence[Hashable], kind: str) -> Names:
        """Names that are known to be distinct. Checking a million takes as long as reading them."""
        made = cls(None, len(names), kind)
        made.sequence = names if isinstance(names, LazyNames) else tuple(names)
        return made

    @cached_property
    def all(self) -> tuple[Hashable, ...]:
        return tuple(self.sequence)

    @cached_property
    def _positions(self) -> dict[Hashable, int]:
        return {name: position for position, name in enumerate(self.sequence)}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Names) and (
            self.sequence == other.sequence or self.all == other.all
        )

    def stored(self) -> list[Hashable] | None:
        """The argument that makes these names again."""
        return None if isinstance(self.sequence, range) else list(self.sequence)

    def at(self, positions: Indices) -> tuple[Hashable, ...]:
        return tuple(map(self.sequence.__getitem__, positions.tolist()))

    def find(self, names: Iterable[Hashable]) -> Indices:
        """The positions of some names. A string is one name, not a collection of letters."""
        if isinstance(names, str) or not isinstance(names, Iterable):
            names = [names]
        try:
            return np.array([self._positions[name] for name in names], dtype=np.int32)
        except KeyError as error:
            raise KeyError(self._unknown(error.args[0])) from None

    def _unknown(self, name: Hashable) -> str:
        by_spelling = {str(known).casefold(): known for known in self.sequence}
        nearest = difflib.get_close_matches(str(name).casefold(), by_spelling, n=1)
        hint = f"; did you mean {by_spelling[nearest[0]]!r}?" if nearest else ""
        return f"no {self.kind} is named {name!r}{hint}"


def visible(name: Hashable) -> str:
    """A name as one line of text, with control characters written as Python writes them."""
    return _INVISIBLE.sub(lambda match: ascii(match[0])[1:-1], str(name))


def listed(names: Names, positions: Indices) -> str:
    """The names at some positions, with commas between them, cut short."""
    text = ", ".join(map(visible, names.at(positions[:_MAX_LISTED])))
    return text if len(positions) <= _MAX_LISTED else f"{text}, … ({len(positions):,} in all)"


def quoted(text: object) -> str:
    """Show a user's text in a message: on one line, and not too long."""
    shown = "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text)[:61])
    return f'"{shown}"' if len(shown) <= 60 else f'"{shown[:57]}..."'
