"""The policy for columns, in SQL: what `Field.read` and `meets` do, for a column of a database."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, time
from functools import cached_property
from itertools import compress

import numpy as np

from fcars._native.names import quoted, visible
from fcars.learn.rules._dialects import Dialect, number
from fcars.tables.categories import Category, truth_pair, truth_values, written
from fcars.tables.columns import MISSING, NEW, Column
from fcars.tables.conditions import Condition, meets
from fcars.tables.dates import time_zone
from fcars.tables.fields import Field, category_key

# From here up, a double cannot hold every whole number.
_LARGE = 2**53
_CROSSES = ("x", "\N{MULTIPLICATION SIGN}", "\N{CHECK MARK}", "true", "yes", "1", "1.0")
_HAS_OFFSET = "{0} LIKE '%:__%+%' OR {0} LIKE '%:__%-%'"
_IS_UTC = "({0} LIKE '%Z' OR {0} LIKE '%+00:00' OR {0} LIKE '%+00')"


@dataclass(frozen=True)
class SQLColumn:
    field: Field
    dialect: Dialect

    @cached_property
    def _name(self) -> str:
        return self.dialect.identifier(self.field.name)

    @property
    def _text(self) -> str:
        return self.dialect.text.format(self._name)

    @property
    def _trimmed(self) -> str:
        return self.dialect.trimmed.format(self._text)

    @property
    def _is_crosses(self) -> bool:
        return self.field.notation is not None and self.field.notation.kind == "crosses"

    @property
    def _has_numbers(self) -> bool:
        kinds = set(map(type, self.field.categories))
        return self.field.kind in ("number", "boolean") or bool(kinds and kinds <= {int, float})

    @property
    def _truths(self) -> dict[Category, bool]:
        """DuckDB, for one, reads a file's yes and no as Booleans."""
        return {} if self.field.is_verbatim else truth_pair(self.field.categories)

    def _refusal(self, problem: str) -> ValueError:
        return ValueError(f"column {quoted(self.field.name)} {problem}, and fit again")

    def _source(self) -> str:
        """What is cast to a number: the cell, without what its file wrote around the digits."""
        field, dialect = self.field, self.dialect
        if field.storage == "duration":
            if dialect.seconds is None:
                raise self._refusal(
                    'holds durations, which need the dialect "duckdb" or "postgres"; '
                    "or convert it to numbers"
                )
            return dialect.seconds.format(self._name)
        if not field.notation or (field.notation.decimal == "." and not field.notation.unit):
            return self._name
        text, has_comma = self._trimmed, field.notation.decimal == ","
        for sign in (*field.notation.unit, " ", "." if has_comma else ","):
            text = f"REPLACE({text}, {dialect.string(sign)}, '')"
        if has_comma:
            # The point in a true number marks no thousands.
            is_text = dialect.is_text.format(self._name)
            text = f"CASE WHEN {is_text} THEN REPLACE({text}, ',', '.') ELSE {self._text} END"
        return f"NULLIF({text}, '')"

    def _number(self) -> str:
        """The cell as a double, or NULL if it is missing."""
        dialect = self.dialect
        if self._is_crosses:
            crosses = ", ".join(map(dialect.string, _CROSSES))
            return f"CASE WHEN LOWER({self._trimmed}) IN ({crosses}) THEN 1 ELSE 0 END"
        if self.field.kind != "boolean":
            return dialect.without_nan.format(dialect.cast(self._source()))
        # By way of text, because some databases cast no Boolean to a double.
        other = dialect.without_nan.format(dialect.cast(self._text))
        return f"CASE {self._word()} WHEN 'true' THEN 1 WHEN 'false' THEN 0 ELSE {other} END"

    def _word(self) -> str:
        return f"LOWER(TRIM({self._text}))"

    def _is_missing(self, *, is_negated: bool = False) -> str:
        field = self.field
        if self._has_numbers:
            return f"{self._number()} IS {'NOT ' * is_negated}NULL"
        if field.kind == "date" or field.is_verbatim:
            return f"{self._name} IS {'NOT ' * is_negated}NULL"
        marks = "'', '?'" if field.notation else "''"
        return f"COALESCE({self._trimmed}, '') {'NOT ' * is_negated}IN ({marks})"

    def test(self, condition: Condition) -> str:
        """True if a cell meets the condition, and otherwise false or NULL."""
        relation = condition.relation
        if relation in ("missing", "known"):
            return self._is_missing(is_negated=relation == "known")
        if self.field.kind == "category":
            return self._category_test(condition)
        if self.field.kind != "date":
            return self._number_test(condition)
        test = self._date_test(relation, datetime.fromisoformat(str(condition.values[0])))
        blank = Column(None, "date", np.array(["NaT"], "datetime64[us]"), 1)
        is_met = meets(condition, self.field, blank)[0]
        return f"({test} OR {self._is_missing()})" if is_met else test

    def _number_test(self, condition: Condition) -> str:
        signs = {"true": ">", "false": "<="}
        sign = signs.get(condition.relation, condition.relation)
        given = bound = _as_number(condition.values[0]) if condition.values else 0
        is_met = meets(condition, self.field, Column(None, "number", np.full(1, np.nan), 1))[0]
        if isinstance(bound, int) and abs(bound) >= _LARGE:
            test = f"{self._name} + 0 {sign} {number(bound)}"
            return f"({test} {'OR' if is_met else 'AND'} {self._is_missing(is_negated=not is_met)})"
        bound = min(self._stored_forms(bound))
        if not is_met:
            return f"{self._number()} {sign} {number(bound)}"
        typical = _as_number(self.field.typical)
        if bound <= typical < given:
            return f"({self._number()} {sign} {number(bound)} OR {self._is_missing()})"
        return f"COALESCE({self._number()}, {number(typical)}) {sign} {number(bound)}"

    def _stored_forms(self, value: float) -> list[float]:
        """A database widens the float32 0.7 to 0.699999988, or holds it as the double 0.7."""
        if self.field.storage not in ("float16", "float32"):
            return [value]
        with np.errstate(over="ignore"):
            return sorted({value, np.dtype(self.field.storage).type(value).item()})

    def trend(self, condition: Condition) -> str:
        """From 0 at the trend's start to 1 at its end."""
        start, end = (float(bound) for bound in condition.values)
        typical = start if self.field.typical is None else _as_number(self.field.typical)
        filled = f"COALESCE({self._number()}, {number(typical)})"
        clipped = self.dialect.clipped.format(filled, *map(number, sorted([start, end])))
        if condition.relation == "log trend":
            clipped, (start, end) = self.dialect.log(clipped), np.log([start, end]).tolist()
        if start > end:
            rise = f"{number(start)} - {clipped}"
        else:
            rise = f"{clipped} {'-+'[start < 0]} {number(abs(start))}"
        # With an exponent, so that no database divides whole numbers.
        span = number(abs(end - start))
        return f"(({rise}) / {span if 'e' in span else span + 'e0'})"

    def _date_test(self, sign: str, moment: datetime) -> str:
        dialect, zone = self.dialect, self.field.zone
        if dialect.name == "mysql" and zone not in (None, "UTC"):
            raise self._refusal("has a time zone, but MySQL keeps none; convert it to local times")
        local = f"'{_shortest(moment)}'"
        if dialect.name == "mysql" or (zone is None and moment.time() == time()):
            return f"{self._name} {sign} {local}"
        moment = moment.replace(tzinfo=time_zone(zone) if zone else None)
        test = f"{self._name} {sign} '{moment}'"
        if not dialect.serves_sqlite:
            return test
        # Text holds the local time, or else UTC. `checks` refuses other offsets.
        if zone is not None and moment.utcoffset():
            utc = _shortest(moment.astimezone(UTC).replace(tzinfo=None))
            local = f"CASE WHEN {_IS_UTC.format(self._text)} THEN '{utc}' ELSE {local} END"
        on_text = f"REPLACE({self._text}, 'T', ' ') {sign} {local}"
        if dialect.name == "sqlite":
            return on_text
        return f"CASE WHEN {dialect.is_text.format(self._name)} THEN {on_text} ELSE {test} END"

    def _category_test(self, condition: Condition) -> str:
        field = self.field
        codes = np.array([*range(len(field.categories)), NEW, MISSING])
        met = meets(condition, field, Column(None, "category", codes, len(codes)))
        # The list holds the categories that are not treated as a new one is.
        listed = list(compress(field.categories, met[:NEW] != met[NEW]))
        if not listed:
            return (
                self._is_missing(is_negated=True)
                if met[NEW] > met[MISSING]
                else (f"1 = {int(met[NEW])}")
            )
        tests = self._number_lists(listed) if self._has_numbers else self._text_lists(listed)
        if not met[NEW]:
            test = " OR ".join(f"{value} IN ({values})" for value, values in tests)
            return f"({test})" if len(tests) > 1 else test
        test = " AND ".join(f"{value} NOT IN ({values})" for value, values in tests)
        if met[MISSING]:
            return f"({test} OR {self._number() if self._has_numbers else self._name} IS NULL)"
        return f"{test} AND {self._is_missing(is_negated=True)}"

    def _number_lists(self, listed: list[Category]) -> list[tuple[str, str]]:
        values = [form for value in listed for form in self._stored_forms(_as_number(value))]
        is_large = any(isinstance(value, int) and abs(value) >= _LARGE for value in values)
        return [
            (f"{self._name} + 0" if is_large else self._number(), ", ".join(map(number, values)))
        ]

    def _text_lists(self, listed: list[Category]) -> list[tuple[str, str]]:
        """Case does not count, but between categories that differ in nothing else."""
        dialect, exact = self.dialect, self.dialect.exact.format
        keys = [*map(category_key, self.field.categories)]
        has_twin = {key for key, times in Counter(keys).items() if times > 1}
        as_spelt: list[str] = []
        in_any_case: list[str] = []
        for value in listed:
            is_strict = self.field.is_verbatim or category_key(value) in has_twin
            if is_strict and isinstance(value, str):
                as_spelt.append(dialect.string(value))
            else:
                in_any_case += self._lowered(value)
            if value in self._truths:
                in_any_case += self._lowered(self._truths[value])
        cell = self._text if self.field.is_verbatim else self._trimmed
        lists = {exact(cell): as_spelt, exact(f"LOWER({cell})"): in_any_case}
        return [
            (text, ", ".join(dict.fromkeys(values))) for text, values in lists.items() if values
        ]

    def _lowered(self, value: Category) -> Iterator[str]:
        """A category in lower case, also as a database spells it once it is a number."""
        text, key = written(value), category_key(value)
        if isinstance(value, bool):
            yield from (f"'{spelling}'" for spelling in (key, int(value), float(value)))
        elif isinstance(key, float):
            yield from map(self.dialect.string, (text.lower(), written(key), repr(key)))
        elif text.isascii():
            yield self.dialect.string(text.lower())
        else:
            # Databases differ on letters beyond ASCII, and SQLite leaves them as they are.
            forms = (text, text.lower(), text.upper(), text.title(), text.capitalize())
            same = (form for form in forms if category_key(form) == key)
            yield from (f"LOWER({self.dialect.string(form)})" for form in same)

    def checks(self, conditions: Iterable[Condition]) -> Iterator[str]:
        """WHEN clauses that end the query at a cell which would be misread in silence."""
        for test, problem in self._faults([each for each in conditions if each.values]):
            message = self.dialect.string(f"column {visible(self.field.name)} {problem}")
            yield f"WHEN {test} THEN {self.dialect.failure.format(message, self._name)}"

    def _faults(self, conditions: list[Condition]) -> Iterator[tuple[str, str]]:
        field, dialect = self.field, self.dialect
        if dialect.name is None:
            yield self._is_absent(), "is not in the table"
        if self._has_numbers and dialect.is_no_number and not self._is_crosses:
            if field.kind != "boolean":
                test = dialect.is_no_number.format(self._source())
            else:
                test = dialect.is_no_number.format(self._name)
                test += f" AND {self._word()} NOT IN ('true', 'false')"
            yield test, "must hold numbers or NULL"
        if conditions and not self._truths and truth_values(field.categories):
            # Beside other categories, a Boolean does not tell which one was meant.
            test = f"NOT ({dialect.is_text.format(self._name)})"
            if words := sorted({"true", "false"} - {*map(category_key, field.categories)}):
                test += f" AND {self._word()} IN ({', '.join(map(dialect.string, words))})"
                yield test, "must hold text, not Booleans"
        if field.kind != "date" or not conditions:
            return
        yield f"{self._text} NOT LIKE '____-__-__%'", "must hold dates like 2024-01-31, or NULL"
        has_times = any("T" in str(condition.values[0]) for condition in conditions)
        if field.zone and dialect.serves_sqlite:
            yield self._has_other_offset(field.zone, conditions), f"must be in {field.zone} or UTC"
        elif (field.zone or has_times) and not dialect.serves_sqlite:
            is_text = dialect.is_text.format(self._name)
            yield f"{is_text} AND {self._name} IS NOT NULL", "must hold timestamps, not text"

    def _is_absent(self) -> str:
        """SQLite takes an unknown "x" for the string 'x'. Names ignore case, but strings do not."""
        name, dialect = self.field.name, self.dialect
        other = "".join(letter.swapcase() if letter.isascii() else letter for letter in name)
        if other != name:
            return f"{self._name} <> {dialect.identifier(other)}"
        if name in self.field.categories:
            raise ValueError(f"column {quoted(name)} has its own name as a value; pass a dialect")
        return f"TYPEOF({self._name}) = 'text' AND {self._text} = {dialect.string(name)}"

    def _has_other_offset(self, zone: str, conditions: list[Condition]) -> str:
        years = {int(str(condition.values[0])[:4]) for condition in conditions}
        moments = (datetime(y, m, 1, tzinfo=time_zone(zone)) for y in years for m in range(1, 13))
        offsets = sorted({moment.isoformat()[19:] for moment in moments} - {"+00:00"})
        text = self._text
        tests = [
            self.dialect.is_text.format(self._name),
            f"({_HAS_OFFSET.format(text)})",
            f"NOT {_IS_UTC.format(text)}",
            *(f"{text} NOT LIKE '%{offset}'" for offset in offsets),
        ]
        return " AND ".join(tests)


def _shortest(moment: datetime) -> str:
    """Text that sorts before every longer spelling of the same moment."""
    return str(moment).removesuffix(":00").removesuffix(" 00:00")


def _as_number(value: Category | None) -> float:
    return value if type(value) is int else float(value or 0)
