"""Dates in text cells. Python reads them, and pandas finds the formats other than ISO."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from fcars._extras import needs_extra

ISO = "ISO8601"

_N_GUESSES = 8
_ISO_START = re.compile(r"\d{4}-\d\d-\d\d($|[T ])")
# A day, a month and a year in some order. Only such cells are worth asking pandas about.
_THREE_PARTS = re.compile(
    r"\d+([-/.])\w+\1\d+|\d+\w* +[A-Za-z]{3,}\W+\d{4}|[A-Za-z]{3,}\W+\d+\w*\W+\d{4}"
)
# pandas guesses no year of two digits.
_SHORT_YEARS = ("%d/%m/%y", "%m/%d/%y", "%y/%m/%d", "%d-%b-%y")

#: Each cell that one format can read, with its date.
Reading = dict[str, datetime]


def readings(cells: list[str]) -> dict[str, Reading]:
    """Read distinct cells in each format that some of the first ones have."""
    with warnings.catch_warnings(action="ignore"):
        formats = dict.fromkeys(form for cell in cells[:_N_GUESSES] for form in _formats(cell))
        return {form: found for form in formats if (found := read_dates(cells, form))}


def _formats(cell: str) -> list[str]:
    if _ISO_START.match(cell):
        return [ISO]
    if len(cell) > 40 or not _THREE_PARTS.search(cell):
        return []
    with needs_extra("io", f"reading {cell!r} as a date"):
        from pandas.tseries.api import guess_datetime_format

    formats = [form for form in _SHORT_YEARS if cell.count(form[2]) == 2 and len(cell) <= 9]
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


def read_dates(cells: Iterable[str], form: str) -> Reading:
    """The cells that have this format. An offset from UTC stays with its date."""
    found = {}
    for cell in cells:
        with suppress(ValueError, re.error):
            if form != ISO:
                found[cell] = datetime.strptime(cell, form)
            elif _ISO_START.match(cell):
                found[cell] = datetime.fromisoformat(cell)
    return found
