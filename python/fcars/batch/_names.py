"""Names in a result folder: as JSON that gives them back, and as the parts' columns show them."""

from __future__ import annotations

import datetime as dt
import json
from collections.abc import Callable, Hashable, Iterable, Sequence
from decimal import Decimal
from functools import cache
from itertools import chain
from typing import Any, NamedTuple
from uuid import UUID
from zoneinfo import ZoneInfo

import numpy as np

from fcars._native.names import LazyNames, Names

_PLAIN = {str, int, float, bool, type(None)}
_BLOCK = 2**14


class _Type(NamedTuple):
    """A name of this type is stored as ``{tag: fields(name)}``, and made again from the fields."""

    type: type
    fields: Callable[[Any], Iterable[Any]]
    make: Callable[..., Any]


def _moment(name: dt.datetime) -> tuple[str, str | None]:
    # pandas 2 takes its zones from pytz, which calls their key "zone".
    return name.isoformat(), getattr(name.tzinfo, "key", getattr(name.tzinfo, "zone", None))


def _in_zone(moment: Any, zone: str | None) -> Any:
    return moment.astimezone(ZoneInfo(zone)) if zone else moment


@cache
def _types() -> dict[str, _Type]:
    """By their stored tags, each before the types that it is a kind of."""
    import pandas as pd

    def text(name: object) -> list[str]:
        return [str(name)]

    return {
        "NA": _Type(type(pd.NA), lambda _: [], lambda: pd.NA),
        "NaT": _Type(type(pd.NaT), lambda _: [], lambda: pd.NaT),
        "Timestamp": _Type(pd.Timestamp, _moment, lambda at, z: _in_zone(pd.Timestamp(at), z)),
        "Timedelta": _Type(pd.Timedelta, text, pd.Timedelta),
        "Period": _Type(pd.Period, lambda name: [str(name), name.freqstr], pd.Period),
        "Interval": _Type(pd.Interval, lambda n: [n.left, n.right, n.closed], pd.Interval),
        "datetime64": _Type(np.datetime64, text, np.datetime64),
        "datetime": _Type(
            dt.datetime, _moment, lambda at, zone: _in_zone(dt.datetime.fromisoformat(at), zone)
        ),
        "date": _Type(dt.date, text, dt.date.fromisoformat),
        "time": _Type(dt.time, text, dt.time.fromisoformat),
        "timedelta": _Type(
            dt.timedelta, lambda name: [name.days, name.seconds, name.microseconds], dt.timedelta
        ),
        "Decimal": _Type(Decimal, text, Decimal),
        "UUID": _Type(UUID, text, UUID),
        "bytes": _Type(bytes, lambda name: [name.hex()], bytes.fromhex),
        "frozenset": _Type(frozenset, lambda n: sorted(n, key=repr), lambda *n: frozenset(n)),
    }


def _encoded(name: Any) -> Any:
    if isinstance(name, str | int | float | None):
        return name
    if isinstance(name, np.integer | np.float32 | np.float16 | np.bool_):
        return name.item()
    if isinstance(name, tuple):
        return list(map(_encoded, name))
    for tag, known in _types().items():
        if isinstance(name, known.type):
            return {tag: list(map(_encoded, known.fields(name)))}
    raise ValueError


def _decoded(stored: Any) -> Any:
    if isinstance(stored, list):
        return tuple(map(_decoded, stored))
    if isinstance(stored, dict):
        ((tag, fields),) = stored.items()
        return _types()[tag].make(*map(_decoded, fields))
    return stored


def _comes_back(name: Any, back: Any) -> bool:
    if isinstance(name, tuple):
        return all(map(_comes_back, name, back))
    # NaN is not equal to itself.
    return name is back or bool(name == back or (name != name and back != back))


def to_json(names: Names) -> bytes:
    """0, 1, 2, ... are null, so that equal contexts hash alike with and without those names."""
    every, texts, is_default = names.sequence, [], True
    if isinstance(every, range) and every == range(len(every)):
        return b"null"
    # In blocks, since a long table's millions of objects need never be Python objects all at once.
    for start in range(0, len(every), _BLOCK):
        stop = min(start + _BLOCK, len(every))
        block = every.between(start, stop) if isinstance(every, LazyNames) else every[start:stop]
        stored = _stored(block, names.kind)
        is_default = is_default and all(
            type(name) is int and name == place for place, name in enumerate(stored, start)
        )
        texts.append(json.dumps(stored, check_circular=False)[1:-1].encode())
    return b"null" if is_default else b"[%s]" % b", ".join(texts)


def _stored(names: Sequence[Any], kind: str) -> Sequence[Any]:
    types = set(map(type, names))
    if types <= _PLAIN:
        return names
    if types != {tuple}:
        return [_checked(name, kind) for name in names]
    # Keys of several columns share their members, such as a few hundred days.
    members = {id(one): one for one in chain.from_iterable(names) if type(one) not in _PLAIN}
    known = {key: _checked(one, kind) for key, one in members.items()}
    return [[known.get(id(one), one) for one in name] for name in names] if known else names


def _checked(name: Hashable, kind: str) -> Any:
    try:
        # JSON turns a subclass, such as a string's enum, into its plain value.
        stored = json.loads(json.dumps(_encoded(name)))
        if _comes_back(name, _decoded(stored)):
            return stored
    except (LookupError, TypeError, ValueError):
        pass
    raise ValueError(
        f"a folder could not give back the {kind} name {name!r}; rename the {kind}s, as in "
        f"Context(context, {kind}s=map(str, context.{kind}s))"
    )


def from_json(stored: list[Any] | None) -> Sequence[Hashable] | None:
    is_plain = stored is None or set(map(type, stored)) <= _PLAIN
    return stored if is_plain else list(map(_decoded, stored or ()))


def as_plain(name: Hashable) -> Hashable:
    """A name with text in the place of each type that JSON lacks."""
    if isinstance(name, tuple):
        return tuple(map(as_plain, name))
    if isinstance(name, frozenset) and name:
        # Its own text differs from one process to the next.
        return f"frozenset({{{', '.join(sorted(map(repr, name)))}}})"
    return name if isinstance(name, str | int | float | None) else str(name)


def labels(names: Names) -> Sequence[int] | Sequence[str]:
    """Names as a Parquet column holds them: integers if all are, and otherwise text."""
    every: Sequence[Any] = names.all
    types = set(map(type, every))
    if types <= {int} and -(2**63) <= min(every, default=0) <= max(every, default=0) < 2**63:
        return every
    if types != {str}:
        stored = from_json(json.loads(to_json(names))) or every
        every = [str(as_plain(name)) for name in stored]
        try:
            Names(every, len(every), names.kind)
        except ValueError as error:
            raise ValueError(f"once written as text, {error}") from None
    # Raises for a lone surrogate, which Parquet cannot hold.
    "".join(every).encode()
    return every
