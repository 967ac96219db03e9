"""Dates in text cells. Python reads them, and pandas finds the formats other than ISO."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime
from itertools import pairwise

from fcars._extras import needs_extra

ISO = "ISO8601"

_N_GUESSES = 8
_ISO_START = re.compile(r"\d{4}-\d\d-\d\d($|[T ])")
# A day, a month and a year in some order. Only such cells are worth asking pandas about.
_THREE_PARTS = re.compile(
    r"\d+([-/.])\w+\1\d+|\d+\w* +[A-Za-z]{3,}\W+\d\d|[A-Za-z]{3,}\W+\d+\w*\W+\d\d"
)
# What stands before a year of two digits. With points, as in 1.2.10, it may be a version.
_BEFORE_SHORT_YEAR = re.compile(
    r"(\d\d?([-/])\w+\2|\d\d\.\d\d\.|\d\d? [A-Za-z]+,? |[A-Za-z]+ \d\d?, )(?=\d\d($| ))"
)
# pandas guesses neither a clock of twelve hours, nor SAS's 31JAN2024.
_TWELVE_HOURS = re.compile(r"(.+?)(,? )\d\d?:\d\d(:\d\d)?( ?)[AP]M", re.IGNORECASE)
_SAS = re.compile(r"\d\d[A-Z]{3}\d\d(\d\d)?")
#: The latest year that two digits stand for in `strptime`.
LAST_YEAR = 2068
# Due dates lie a few years ahead, and no date in a table lies very far ahead.
_NEAR_YEARS, _FAR_YEARS = 10, 40

#: Each cell that one format can read, with its date.
Reading = dict[str, datetime]


def readings(cells: list[str]) -> dict[str, Reading]:
    """Read distinct cells in each format that some of the first ones have."""
    with warnings.catch_warnings(action="ignore"):
        formats = dict.fromkeys(form for cell in cells[:_N_GUESSES] for form in _formats(cell))
        return {form: found for form in formats if (found := read_dates(cells, form))}


def _formats(cell: str) -> list[str]:
    if _ISO_START.match(cell) and not cell.upper().endswith("M"):
        return [ISO]
    if sas := _SAS.fullmatch(cell):
        return ["%d%b%Y" if sas[1] else "%d%b%y"]
    if len(cell) > 40 or not _THREE_PARTS.search(cell):
        return []
    if clock := _TWELVE_HOURS.fullmatch(cell):
        time = f"{clock[2]}%I:%M{':%S' if clock[3] else ''}{clock[4]}%p"
        return [form.replace(ISO, "%Y-%m-%d") + time for form in _formats(clock[1])]
    with needs_extra("io", f"reading {cell!r} as a date"):
        from pandas.tseries.api import guess_datetime_format

    if start := _BEFORE_SHORT_YEAR.match(cell):
        # pandas guesses no year of two digits. Here 2000 stands in, which has a 29 February.
        whole = _formats(f"{start[0]}2000{cell[start.end() + 2 :]}")
        year_first = [f"%y{start[2]}%m{start[2]}%d"] if start[2] and len(cell) == 8 else []
        return [form.replace("%Y", "%y") for form in whole] + year_first
    formats = []
    for dayfirst in (False, True):
        try:
            form = guess_datetime_format(cell, dayfirst=dayfirst) or ""
        except (ValueError, ArithmeticError):
            continue
        is_whole = "%Y" in form and "%d" in form and any(m in form for m in ("%m", "%b", "%B"))
        # Nobody writes the day between the year and the month, and 20240131 is a number.
        if is_whole and not (form.startswith("%Y") and form[3:5] == "%d") and "%Y%" not in form:
            # "May" is both the long name of a month and the short one.
            formats += [form.replace("%b", "%B"), form.replace("%B", "%b")]
    return formats


def last_year_of(moments: Iterable[datetime]) -> int | None:
    """The latest year that these dates' two digits stand for, or None if that is in doubt.

    Dates are in the past, but for a run of years that goes on from today and soon ends.
    """
    now = datetime.now().year
    ahead = sorted({(moment.year - now - 1) % 100 + 1 for moment in moments})
    gaps = (last for last, after in pairwise([0, *ahead, 100]) if after - last > _FAR_YEARS)
    reach = next(gaps, 100)
    if _NEAR_YEARS < reach <= _FAR_YEARS:
        return None
    years = [n if n <= reach <= _NEAR_YEARS else n - 100 for n in ahead]
    # Halfway round the century, so that a model reads earlier and later dates rightly too.
    return now + (max(years) + min(years) + 99) // 2


def read_dates(cells: Iterable[str], form: str, last_year: int = LAST_YEAR) -> Reading:
    """The cells that have this format. An offset from UTC stays with its date."""
    found = {}
    for cell in cells:
        with suppress(ValueError, re.error):
            if form != ISO:
                moment = datetime.strptime(cell, form)
                if "%y" in form:
                    moment = moment.replace(last_year - (last_year - moment.year) % 100)
                found[cell] = moment
            elif _ISO_START.match(cell):
                found[cell] = datetime.fromisoformat(cell)
    return found
