"""Dates as numpy holds them. A date means its local time, in the column's own zone."""

import re
from datetime import UTC, datetime, tzinfo
from typing import Any
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import numpy as np
from numpy.typing import NDArray

Moments = NDArray[np.datetime64]

_OFFSET = re.compile(r"(?:UTC)?([-+]\d\d:\d\d)")


def as_microseconds(moments: Any) -> Moments:
    """The one unit, which reaches from the year 1 to 9999."""
    return np.asarray(moments, "datetime64[us]")


def from_objects(moments: list[Any]) -> tuple[Moments, Moments | None, str | None]:
    """The local times of Python's dates. If all have an offset, UTC and their one zone too."""
    offsets = [at.utcoffset() if isinstance(at, datetime) else None for at in moments]
    local = as_microseconds(
        [at.replace(tzinfo=None) if isinstance(at, datetime) else at for at in moments]
    )
    if None in offsets:
        return local, None, None
    zones = {str(at.tzinfo) for at in moments}
    utc = local - np.array(offsets, "timedelta64[us]")
    return local, utc, zones.pop() if len(zones) == 1 else None


def time_zone(name: str) -> tzinfo:
    """A zone from its name, or from an offset such as "UTC+01:00"."""
    if offset := _OFFSET.fullmatch(name):
        return datetime.strptime(offset[1], "%z").tzinfo or UTC
    try:
        return UTC if name == "UTC" else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise ValueError(f"the time zone {name!r} is unknown; use one like Europe/Oslo") from None


def in_zone(utc: Moments, name: str) -> Moments:
    """The local times of moments in UTC. Clocks change only on a quarter of an hour."""
    zone = time_zone(name)
    quarters, places = np.unique(utc.astype("datetime64[15m]"), return_inverse=True)
    offsets = [
        at and at.replace(tzinfo=UTC).astimezone(zone).utcoffset() for at in quarters.tolist()
    ]
    return as_microseconds(utc + np.array(offsets, "timedelta64[us]")[places])


def as_calendar_numbers(column: Any) -> Any:
    """A pandas column as numbers such as 20240131, which keep their order and read well."""
    day = column.dt.year * 10_000 + column.dt.month * 100 + column.dt.day
    return day + (column - column.dt.normalize()).dt.total_seconds() / 86_400
