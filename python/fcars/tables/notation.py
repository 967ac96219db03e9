"""How a column of text spells numbers, dates or Booleans.

Files and frames share this. A model keeps each column's notation, and so reads later cells alike.
"""

from __future__ import annotations

import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any, Literal, NamedTuple

from fcars._native.names import quoted
from fcars.tables.date_formats import ISO, LAST_YEAR, last_year_of, read_dates, readings
from fcars.tables.marks import mark

#: The marks for a missing category in a file.
MISSING = frozenset(["", "?"])
# Only among numbers and dates: elsewhere "NA" may be Namibia.
MISSING_NUMBER = re.compile(r"|\?|-|\.|na|n/a|nan|nat|null|none|<na>|#n/a|#[\w/]+[!?]", re.I)

NUMBER = re.compile(
    r"[-+]?(((0|[1-9][0-9]*)(\.[0-9]*)?|\.[0-9]+)(e[-+]?[0-9]+)?|inf(inity)?)", re.I
)
# By decimal mark: numbers that may have their thousands grouped.
_GROUPED = {
    ".": re.compile(r"[-+]?(0|[1-9][0-9]*|[1-9][0-9]{0,2}([, '][0-9]{3})+)(\.[0-9]+)?"),
    ",": re.compile(r"[-+]?(0|[1-9][0-9]*|[1-9][0-9]{0,2}([. '][0-9]{3})+)(,[0-9]+)?"),
}
_QUANTITY = re.compile("|".join(form.pattern for form in (NUMBER, *_GROUPED.values())), re.I)
_UNITS = "$€£¥%"
# Beyond this many different numbers, a column with words in it is no list of categories.
_MAX_NUMBERED_CATEGORIES = 12
# Tickets and postcodes mix whole numbers with more different words than this.
_MAX_STRAY_WORDS = 5
# A long column with no number among this many values holds none to speak of.
_N_GLIMPSED = 100
_ATTRIBUTE = "fcars.notations"

#: Makes the error for a cell, given its text and what is wrong with it.
Refusal = Callable[[str, str], ValueError]
Value = bool | int | float | datetime | str | None


class Notation(NamedTuple):
    #: With "crosses", a cell is true if it holds a cross, and false if it is empty.
    kind: Literal["number", "date", "boolean", "crosses", "category"]
    decimal: str = "."
    #: A currency or per cent sign that the numbers have. It does not change their values.
    unit: str = ""
    #: `ISO`, or a format of `strptime`.
    date_format: str = ISO
    #: The latest year that two digits stand for.
    last_year: int = LAST_YEAR


def is_quantity(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or _QUANTITY.fullmatch(_bare(cell)))


def is_date(cell: str) -> bool:
    return bool(readings([cell]))


def _bare(cell: str) -> str:
    """Give a number without its currency or per cent sign, in ASCII."""
    text = unicodedata.normalize("NFKC", cell).replace("\N{MINUS SIGN}", "-").strip(_UNITS + " ")
    return "-" + text[1:].lstrip(_UNITS) if text.startswith("-") else text


def boolean_notation(cells: Iterable[str]) -> Notation | None:
    """The notation of distinct cells that are X and empty, or true, false and missing."""
    marks = {cell: mark(cell) for cell in cells if cell}
    spellings = {found and found.notation for cell, found in marks.items() if cell not in MISSING}
    if spellings == {"crosses"} and all(marks.values()):
        return Notation("crosses")
    return Notation("boolean") if spellings == {"truth values"} else None


def find_notation(
    counts: Mapping[str, int],
    refusal: Refusal,
    day_first: bool | None = None,
    last_year: int | None = None,
) -> Notation | None:
    """The notation of numbers or dates, from each stripped cell's count. None means categories."""
    present = [cell for cell in counts if not MISSING_NUMBER.fullmatch(cell)]
    if any(map(is_quantity, present[:: len(present) // _N_GLIMPSED + 1])):
        numbers = [cell for cell in present if is_quantity(cell)]
        if len(numbers) == len(present):
            return _number_notation(numbers, refusal)
        are_whole = all(map(str.isdigit, numbers))
        others = _strays(present, numbers, counts)
        if are_whole and len(numbers) <= _MAX_NUMBERED_CATEGORIES:
            return None
        if others and not (are_whole and len(others) > max(_MAX_STRAY_WORDS, len(numbers) / 50)):
            raise refusal(others[0], "stands in a column of numbers; mend it, or leave it empty")
    return _date_notation(present, counts, refusal, day_first, last_year)


def _date_notation(
    present: list[str],
    counts: Mapping[str, int],
    refusal: Refusal,
    day_first: bool | None,
    last_year: int | None,
) -> Notation | None:
    found = readings(present)
    dates = [cell for cell in present if any(cell in reading for reading in found.values())]
    if not dates or (len(dates) < len(present) and not _strays(present, dates, counts)):
        return None
    form = max(found, key=lambda form: len(found[form]))
    best = found[form]
    if odd := [cell for cell in present if cell not in best]:
        problem = "is no date of the form 2024-01-31, nor like the rest; write all alike"
        raise refusal(odd[0], problem)
    forms = [form for form, reading in found.items() if len(reading) == len(best)]
    if day_first is not None:
        forms = [f for f in forms if f.startswith("%d" if day_first else "%m")] or forms
    form, best = forms[0], found[forms[0]]
    for other in map(found.__getitem__, forms[1:]):
        for cell in (cell for cell in present if other[cell] != best[cell]):
            raise refusal(
                cell,
                f"could be {best[cell]:%d %B %Y} or {other[cell]:%d %B %Y}, and no date in the "
                "column tells which; read the file with --day-first or --month-first (day_first= "
                "in read_table), or write dates as 2024-01-31",
            )
    last_year = LAST_YEAR if "%y" not in form else last_year or last_year_of(best.values())
    if last_year is None:
        raise refusal(
            max(best, key=lambda cell: best[cell].year * (best[cell].year <= LAST_YEAR)),
            "could be in this century or the last; read the file with --last-year, the latest year "
            "that can be meant (last_year= in read_table), or write years in full",
        )
    return Notation("date", date_format=form, last_year=last_year)


def _strays(cells: list[str], typed: list[str], counts: Mapping[str, int]) -> list[str]:
    """Tell a few slips among numbers or dates from categories such as 1, 2, 3 and "more"."""
    known = set(typed)
    others = [cell for cell in cells if cell not in known]
    if sum(map(counts.__getitem__, others)) > sum(map(counts.__getitem__, typed)):
        return []
    if all(map(str.isdigit, others)):  # codes, some with leading zeros
        return []
    is_rare = all(counts[cell] == 1 for cell in others)
    return others if is_rare or len(typed) > _MAX_NUMBERED_CATEGORIES else []


def _unit(cell: str) -> str:
    return "".join(unit for unit in _UNITS if unit in cell)


def _number_notation(cells: list[str], refusal: Refusal) -> Notation:
    """All of a column's numbers have a decimal point, or all a decimal comma."""
    bare, unit = [_bare(cell) for cell in cells], _unit(cells[0])
    if odd := [cell for cell in cells if _unit(cell) != unit]:
        raise refusal(odd[0], f"has another unit than {quoted(cells[0])}; use one to a column")
    fitting = [sign for sign, form in _GROUPED.items() if all(map(form.fullmatch, bare))]
    if all(map(NUMBER.fullmatch, bare)):
        # 1.200 is a little over one, unless it stands beside the likes of 850.
        has_hundreds = any(len(text) == 3 and text.isdigit() for text in bare)
        if len(fitting) < 2 or not has_hundreds:
            return Notation("number", unit=unit)
    marked = [cell for cell in cells if "." in cell or "," in cell]
    if len(fitting) == 1 or (fitting and not marked):
        return Notation("number", fitting[0], unit)
    raise refusal(
        next((cell for cell in cells if not NUMBER.fullmatch(_bare(cell))), (marked or cells)[0]),
        "has a separator that, in this column, could mark thousands or decimals; "
        "write numbers like 1234.5 or 1.2",
    )


def read_cells(cells: Iterable[str], notation: Notation, refusal: Refusal) -> list[Value]:
    """The value of each stripped cell, or None for a missing one."""
    read = _READERS[notation.kind]
    values: list[Value] = []
    for cell in cells:
        try:
            values.append(read(cell, notation))
        except ValueError as error:
            if not MISSING_NUMBER.fullmatch(cell):
                raise refusal(cell, str(error)) from None
            values.append(None)
    return values


def _number(cell: str, notation: Notation) -> int | float:
    text = _bare(cell)
    if _GROUPED[notation.decimal].fullmatch(text):
        text = text.translate(str.maketrans({**dict.fromkeys(",. '", ""), notation.decimal: "."}))
    elif not (text.isdecimal() or (notation.decimal == "." and NUMBER.fullmatch(text))):
        raise ValueError(f"is no number like {notation.unit}1234{notation.decimal}5; mend it")
    if _unit(cell) not in ("", notation.unit):
        raise ValueError("has another unit than the column had; use one to a column")
    number = float(text)
    if math.isinf(number) and "inf" not in text.lower():
        raise ValueError("is too large for a number; mend it")
    # A float would make two long whole numbers one.
    return int(Decimal(text)) if 2**53 <= abs(number) < math.inf and "e" not in text else number


def _date(cell: str, notation: Notation) -> datetime:
    found = read_dates([cell], notation.date_format, notation.last_year) or read_dates([cell], ISO)
    if not found:
        form = "%Y-%m-%d" if notation.date_format == ISO else notation.date_format
        raise ValueError(f"is no date like {datetime(2024, 1, 31):{form}}; mend it")
    return found[cell]


def _boolean(cell: str, notation: Notation) -> bool:
    found = mark(cell)
    if found is None or (notation.kind != "crosses" and MISSING_NUMBER.fullmatch(cell)):
        raise ValueError("is neither true nor false; mend it")
    return found.is_cross


_READERS: dict[str, Callable[[str, Notation], Value]] = {
    "number": _number,
    "date": _date,
    "boolean": _boolean,
    "crosses": _boolean,
    "category": lambda cell, _: None if cell in MISSING else cell,
}


def remember(frame: Any, notations: Mapping[str, Notation]) -> None:
    """Note on a pandas frame how its file spelt each column, for a model that is fitted on it."""
    # As one string, because pandas copies the attributes for every column that it hands out.
    frame.attrs[_ATTRIBUTE] = json.dumps(notations)


def remembered(table: Any) -> dict[str, Notation]:
    """What `remember` noted, if anything."""
    attributes = getattr(table, "attrs", None)
    noted = attributes.get(_ATTRIBUTE, "{}") if isinstance(attributes, dict) else "{}"
    return {name: Notation(*parts) for name, parts in json.loads(noted).items()}
