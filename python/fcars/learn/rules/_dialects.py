"""How each database spells names, values and the few idioms that a scorecard needs."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from functools import cache

from fcars._extras import needs_extra
from fcars._native.arguments import one_of
from fcars._native.names import quoted
from fcars.tables.categories import written

# A longer decimal may be read with too few digits, unless it has an exponent.
_SHORT_DECIMAL = 9
_LOOKALIKES = str.maketrans("*'\"`$", "∗’”‘＄")


@dataclass(frozen=True)
class Dialect:
    """By default, what DuckDB and SQLite share. In each idiom, ``{0}`` is a value."""

    #: sqlglot's name.
    name: str | None = None
    #: The value as text, with a date in ISO form.
    text: str = "CAST({0} AS TEXT)"
    is_text: str = "TYPEOF({0}) IN ('text', 'VARCHAR')"
    trimmed: str = "TRIM({0}, ' \t\N{NO-BREAK SPACE}')"
    #: Text that equals only itself, whatever its column's collation.
    exact: str = '{0} COLLATE "binary"'
    #: A number as it is, or NULL for NaN, which most databases put above every number.
    without_nan: str = "NULLIF({0}, 'NaN')"
    clipped: str = "CASE WHEN {0} < {1} THEN {1} WHEN {0} > {2} THEN {2} ELSE {0} END"
    #: Ends the query with the message ``{0}``. ``{1}`` keeps it from being worked out in advance.
    #: MySQL, Spark and BigQuery take "x" for a string, but they refuse the type TEXT.
    failure: str = "LENGTH(JSON_EXTRACT('0', '$ ' || {0} || ': ' || CAST({1} AS TEXT)))"
    #: The test for text that a cast would turn into a number without complaint.
    is_no_number: str | None = "TYPEOF({0}) = 'text' AND {0} <> CAST({0} AS DOUBLE)"
    #: A duration in seconds.
    seconds: str | None = None

    @property
    def serves_sqlite(self) -> bool:
        return self.name in (None, "sqlite")

    def name_key(self, name: str) -> str | bytes:
        """What is equal for two names that the database cannot tell apart."""
        if self.name == "postgres":
            return name.encode(errors="replace")[:63]
        return name if self.name == "snowflake" else name.casefold()

    def identifier(self, name: str) -> str:
        # Spark replaces ${x} anywhere in a query.
        if not name or "\0" in name or (self.name == "spark" and "${" in name):
            raise ValueError(f"SQL cannot hold the name {quoted(name)}; rename it, and fit again")
        if self.serves_sqlite:
            # SQLite takes an unknown name for a string, unless it stands in backticks.
            return _enclosed(name, "`" if self.name else '"')
        from sqlglot import exp

        return exp.to_identifier(name, quoted=True).sql(self.name)

    def string(self, text: str) -> str:
        if "\0" in text:
            raise ValueError(f"SQL cannot hold the null character in {quoted(text)}; rename it")
        if self.name is None:
            return _enclosed(text, "'")
        if self.name == "mysql" and ("\\" in text or not text.isprintable()):
            # What a backslash means there depends on the server's mode.
            return f"_utf8mb4 X'{text.encode().hex()}'"
        from sqlglot import exp

        literal = exp.Literal.string(text).sql(self.name)
        if self.name == "spark":
            return literal.replace("${", r"\u0024{")
        return f"N{literal}" if self.name == "tsql" else literal

    def cast(self, value: str, kind: str = "DOUBLE") -> str:
        return f"CAST({value} AS {_type_name(kind, self.name) if self.name else kind})"

    def log(self, value: str) -> str:
        return f"{'LOG' if self.name == 'tsql' else 'LN'}({value})"


_LEAST = "LEAST(GREATEST({0}, {1}), {2})"
_SPACES = r" \t\r\n\u00a0"
_DIALECTS = [
    Dialect(
        "duckdb",
        is_text="TYPEOF({0}) = 'VARCHAR'",
        trimmed="TRIM({0}, e' \\t\\r\\n' || CHR(160))",
        clipped=_LEAST,
        failure="ERROR({0})",
        is_no_number=None,
        seconds="EPOCH({0})",
    ),
    Dialect(
        "sqlite",
        is_text="TYPEOF({0}) = 'text'",
        trimmed="TRIM({0}, CHAR(32, 9, 13, 10, 160))",
        exact="{0} COLLATE BINARY",
        without_nan="{0}",
        clipped="MIN(MAX({0}, {1}), {2})",
        failure="JSON_EXTRACT('0', {0})",
    ),
    Dialect(
        "postgres",
        # Some collations forbid LIKE and REPLACE.
        text='CAST({0} AS TEXT) COLLATE "default"',
        is_text="CAST(PG_TYPEOF({0}) AS TEXT) ~ 'text|char'",
        trimmed=f"BTRIM({{0}}, E'{_SPACES}')",
        exact="{0}",
        clipped=_LEAST,
        failure="CAST({0} || ': ' || CAST({1} AS TEXT) AS INT)",
        is_no_number=None,
        seconds="EXTRACT(EPOCH FROM {0})",
    ),
    Dialect(
        "mysql",
        text="CONVERT({0} USING utf8mb4)",
        is_text="CHARSET({0}) <> 'binary'",
        trimmed="REGEXP_REPLACE({0}, '^[[:space:]]+|[[:space:]]+$', '')",
        exact="CAST({0} AS BINARY)",
        without_nan="{0}",
        clipped=_LEAST,
        failure="EXP(1000 + LENGTH(CONCAT({0}, {1})))",
        is_no_number=(
            "CHARSET({0}) <> 'binary' "
            "AND {0} NOT REGEXP '^ *[-+]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]+)? *$'"
        ),
    ),
    Dialect(
        "spark",
        text="CAST({0} AS STRING)",
        is_text="TYPEOF({0}) LIKE 'string%'",
        trimmed=f"BTRIM({{0}}, '{_SPACES}')",
        exact="{0}",
        without_nan="NANVL({0}, NULL)",
        clipped=_LEAST,
        failure="RAISE_ERROR({0})",
        # Outside its ANSI mode, a cast that fails gives NULL.
        is_no_number="{0} IS NOT NULL AND CAST({0} AS DOUBLE) IS NULL",
    ),
    Dialect(
        "bigquery",
        text="CAST({0} AS STRING)",
        is_text="TYPEOF({0}) = 'STRING'",
        trimmed="TRIM({0})",
        exact="COLLATE({0}, '')",
        without_nan="IF(IS_NAN({0}), NULL, {0})",
        clipped=_LEAST,
        failure="ERROR({0})",
        is_no_number=None,
    ),
    Dialect(
        "snowflake",
        text="CAST({0} AS VARCHAR)",
        is_text="TYPEOF(TO_VARIANT({0})) = 'VARCHAR'",
        trimmed=f"TRIM({{0}}, '{_SPACES}')",
        exact="COLLATE({0}, '')",
        clipped=_LEAST,
        failure="CAST({0} || ': ' || CAST({1} AS VARCHAR) AS INT)",
        is_no_number=None,
    ),
    Dialect(
        "tsql",
        # Style 126 is ISO for a date, and all digits for a float.
        text="CONVERT(NVARCHAR(4000), {0}, 126)",
        is_text="CAST(SQL_VARIANT_PROPERTY({0}, 'BaseType') AS VARCHAR(30)) LIKE '%char'",
        trimmed="TRIM(NCHAR(32) + NCHAR(9) + NCHAR(13) + NCHAR(10) + NCHAR(160) FROM {0})",
        exact="{0} COLLATE Latin1_General_BIN2",
        without_nan="{0}",
        failure="CAST(CONCAT({0}, ': ', {1}) AS INT)",
        # Empty text is 0 there.
        is_no_number="CONVERT(NVARCHAR(4000), {0}) = ''",
    ),
]
DIALECTS = tuple(str(dialect.name) for dialect in _DIALECTS)


def find_dialect(name: str | None) -> Dialect:
    if name is None:
        return Dialect()
    one_of(name, "dialect", DIALECTS)
    with needs_extra("sql", "a dialect of SQL"):
        import sqlglot  # noqa: F401
    return _DIALECTS[DIALECTS.index(name)]


def number(value: float) -> str:
    """A number that every database reads back exactly. Some have no infinity."""
    text = written(min(max(value, -sys.float_info.max), sys.float_info.max))
    is_plain = isinstance(value, int) or "e" in text or len(text) <= _SHORT_DECIMAL
    return text if is_plain else f"{text}e0"


def comment(text: str) -> str:
    """A line of text, which cannot end the comment. DuckDB heeds quotes even in there."""
    return f"/* {text.translate(_LOOKALIKES)} */"


@cache
def _type_name(kind: str, dialect: str) -> str:
    from sqlglot import exp

    return exp.DataType.build(kind).sql(dialect)


def _enclosed(text: str, quote: str) -> str:
    return quote + text.replace(quote, quote * 2) + quote
