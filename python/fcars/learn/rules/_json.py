"""Strict JSON for files that people edit: every fault is named with its place."""

from __future__ import annotations

import json
import math
import sys
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, NoReturn

from fcars._native.names import quoted
from fcars.learn._weights import LARGEST
from fcars.tables.categories import Category

_WIDTH = 100
_REQUIRED: Any = object()
_INFINITIES = {"inf": math.inf, "-inf": -math.inf}


def plain(value: Any) -> Any:
    """A value as JSON can hold it. JSON has no infinity."""
    return {"float": str(value)} if isinstance(value, float) and math.isinf(value) else value


def dumps(value: Any, indent: int = 0, start: int = 0) -> str:
    """With each object or list on one line if it fits there, which `json` does not offer."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    if not isinstance(value, dict | list) or not value or indent + start + len(text) < _WIDTH:
        return text
    keys = [f"{dumps(key)}: " for key in value] if isinstance(value, dict) else [""] * len(value)
    members = zip(keys, value.values() if isinstance(value, dict) else value, strict=True)
    lines = (" " * (indent + 2) + key + dumps(each, indent + 2, len(key)) for key, each in members)
    return text[0] + "\n" + ",\n".join(lines) + "\n" + " " * indent + text[-1]


def loads(data: bytes) -> Node:
    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(members := dict(pairs)) < len(pairs):
            key = Counter(key for key, _ in pairs).most_common(1)[0][0]
            raise ValueError(f"the key {quoted(key)} stands twice in one object")
        return members

    try:
        return Node(json.loads(data, object_pairs_hook=without_repeats), "")
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except UnicodeError:
        raise ValueError("it is not UTF-8 text") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


@dataclass(frozen=True)
class Node:
    """A part of a document, which is read by saying what it must be."""

    value: Any
    place: str

    def refuse(self, problem: str) -> NoReturn:
        raise ValueError(f"{self.place or 'it'} {problem}")

    def _must_be(self, kind: str, is_right: bool) -> Any:
        if not is_right:
            names: dict[type, str] = {dict: "an object", list: "a list"}
            shown = names.get(type(self.value)) or json.dumps(self.value)[:40]
            self.refuse(f"must be {kind}, not {shown}")
        return self.value

    def with_keys(self, keys: Collection[str]) -> Node:
        """An object that has no other keys, so that a slip of the pen is not passed over."""
        for key in self._must_be("an object", isinstance(self.value, dict)):
            if key not in keys:
                self.refuse(f"has the unknown key {quoted(key)}; it may have {', '.join(keys)}")
        return self

    def has(self, key: str) -> bool:
        return self._must_be("an object", isinstance(self.value, dict)).get(key) is not None

    def get(self, key: str, default: Any = _REQUIRED) -> Node:
        if not self.has(key) and default is _REQUIRED:
            self.refuse(f'lacks "{key}"')
        value = self.value[key] if self.has(key) else default
        return Node(value, f"{self.place}.{key}".removeprefix("."))

    def items(self, least: int = 0, most: int = sys.maxsize) -> list[Node]:
        values = self._must_be("a list", isinstance(self.value, list))
        if not least <= len(values) <= most:
            bound = f"at least {least:,}" if len(values) < least else f"at most {most:,}"
            self.refuse(f"has {len(values):,} entries, but needs {bound}")
        return [Node(value, f"{self.place}[{index}]") for index, value in enumerate(values)]

    def text(self) -> str:
        return str(self._must_be("text", isinstance(self.value, str)))

    def flag(self) -> bool:
        return bool(self._must_be("true or false", isinstance(self.value, bool)))

    def choice(self, choices: Collection[Any]) -> Any:
        is_known = any(type(self.value) is type(each) and self.value == each for each in choices)
        return self._must_be(f"one of {', '.join(map(json.dumps, choices))}", is_known)

    def number(self, least: float = -LARGEST, most: float = LARGEST) -> float:
        is_right = type(self.value) in (int, float) and least <= self.value <= most
        return float(self._must_be(f"a number from {least:g} to {most:g}", is_right))

    def whole(self, least: float = 0, most: float = LARGEST) -> int:
        is_right = type(self.value) in (int, float) and least <= self.value <= most
        kind = f"a whole number from {least:g} to {most:g}"
        return int(self._must_be(kind, is_right and self.value % 1 == 0))

    def cell(self) -> Category:
        """Text, a number, or true or false."""
        if isinstance(self.value, dict) and self.has("float"):
            return _INFINITIES[self.with_keys(["float"]).get("float").choice(_INFINITIES)]
        is_number = isinstance(self.value, int | float) and abs(self.value) <= sys.float_info.max
        cell: Category = self._must_be("text or a number", is_number or isinstance(self.value, str))
        return cell

    def distinct_cells(self, least: int = 0, most: int = sys.maxsize) -> tuple[Category, ...]:
        cells = tuple(each.cell() for each in self.items(least, most))
        if len(set(cells)) < len(cells):
            self.refuse(f"has {quoted(Counter(cells).most_common(1)[0][0])} twice")
        return cells
