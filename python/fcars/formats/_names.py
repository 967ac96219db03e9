"""Names of objects and attributes on their way into and out of files."""

import re
import unicodedata
import warnings
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from pathlib import Path

from fcars._native.names import Names, quoted

# What XML, and so xlsx and cex, cannot hold; it reads a carriage return as a line feed.
NOT_IN_XML = re.compile("[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
NOT_UNICODE = re.compile("[\ud800-\udfff]")
NOT_IN_TEXT = re.compile("[\x00\ud800-\udfff]")
NOT_IN_A_LINE = re.compile("[\x00\n\r\ud800-\udfff]")
#: With its position from 0, this stands for a blank title, as in pandas.
UNNAMED = "Unnamed: "


def option(name: str, value: str) -> str:
    """An option with its value, as the command line and as Python take it."""
    return f"--{name} {quoted(value)} ({name}={quoted(value)})"


def distinct_titles(header: Sequence[str]) -> list[str]:
    """Number the titles that come again as pandas does: "age", "age.1", "age.2"."""
    taken, counts = set(header), Counter[str]()
    titles = []
    for position, name in enumerate(header):
        title = name = name or f"{UNNAMED}{position}"
        while counts[name] and title in taken:
            title = f"{name}.{counts[name]}"
            counts[name] += title in taken
        counts[name] += 1
        taken.add(title)
        titles.append(title)
    return titles


def refuse_repeated_titles(header: Sequence[str], titles: Sequence[str], place: str) -> None:
    """Two attributes of one name may be a copy, a slip, or two halves of one attribute."""
    seen = set()
    for name, title in zip(header, titles, strict=True):
        if name in seen or not name:
            problem = f"duplicate attribute name {quoted(name)}" if name else "a column has no name"
            raise ValueError(
                f"{place}: {problem}; give each its own name, or pass {option('drop', title)}"
            )
        seen.add(name)


def cleaned(name: str) -> str:
    """Drop outer spaces, and the differences that nobody sees."""
    return normalized(name.strip())


def normalized(text: str) -> str:
    """Drop the differences that nobody sees: how accents are stored, and whether spaces break."""
    return unicodedata.normalize("NFC", text).replace("\N{NO-BREAK SPACE}", " ")


def quoted_list(names: Sequence[str]) -> str:
    """Show the titles of columns in a message."""
    titles = [name for name in names if name]
    return ", ".join(map(quoted, titles[:12])) + (", ..." if len(titles) > 12 else "")


def _near_duplicates(names: Sequence[str]) -> tuple[str, str] | None:
    """The first name that is spelt almost like an earlier one, as "Red" and "red", and that one."""
    joined = "\0".join(names) + "\0"
    # Loops over a million names are slow, so the usual cases are settled in bulk.
    if joined.isascii() and ("." not in joined or ".\0" not in joined):
        lower = joined.lower()
        if joined in (lower, joined.upper()) or len({*lower[:-1].split("\0")}) == len(names):
            return None
    first_spelling: dict[str, str] = {}
    for name in names:
        key = unicodedata.normalize("NFKC", name).casefold().rstrip(".") or name
        if (first := first_spelling.setdefault(key, name)) != name:
            return name, first
    return None


def warn_of_near_duplicates(names: Sequence[str], place: Callable[[str], str]) -> None:
    """Point out names such as "Red" and "red". They stay apart, as "Aa" and "AA" must."""
    if found := _near_duplicates(names):
        warnings.warn(
            f"{place(found[0])}: {quoted(found[0])} and {quoted(found[1])} count as different "
            "values; if they are one, spell them alike",
            stacklevel=1,
        )


def check_names(names: Sequence[str], noun: str, place: Callable[[int], str]) -> None:
    """Refuse a missing or repeated name; `place` says where the i-th name stands."""
    distinct = set(names)
    if len(distinct) == len(names) and "" not in distinct:
        return
    seen = set()
    for index, name in enumerate(names):
        if not name:
            raise ValueError(f"{place(index)}: an {noun} has no name; give it one")
        if name in seen:
            raise ValueError(
                f"{place(index)}: duplicate {noun} name {quoted(name)}; give each its own name"
            )
        seen.add(name)


def writable(
    names: Iterable[Hashable],
    noun: str,
    path: Path,
    forbidden: re.Pattern[str],
    *,
    is_exact: bool = False,
) -> list[str]:
    """Give names as text, refusing those with which the file could not be read back."""
    texts = [str(name) for name in names]
    if forbidden.search("".join(texts)):
        name = next(filter(forbidden.search, texts))
        raise ValueError(
            f"{path}: this format cannot hold a character in the {noun} name {quoted(name)}; "
            "rename it, or write Parquet"
        )
    read_back = texts if is_exact else [*map(cleaned, texts)]
    check_names(read_back, noun, lambda i: f"{path}, {noun} {i + 1}")
    if read_back != texts:
        name = next(text for text in texts if text != cleaned(text))
        raise ValueError(
            f"{path}: the {noun} name {name[:60]!a} would come back as "
            f"{cleaned(name)[:60]!a}; rename it, or write Parquet"
        )
    return texts


def names_to_note(names: Names, path: Path) -> list[str]:
    """The names for a format that holds them only as notes. Mere positions need none."""
    is_default = all(type(name) is int and name == at for at, name in enumerate(names.sequence))
    return [] if is_default else writable(names.sequence, names.kind, path, NOT_IN_A_LINE)


def noted_names(notes: list[bytes], size: int, noun: str, path: str) -> list[str] | None:
    """The names that `names_to_note` gave, if there are any."""
    names = [cleaned(note.decode()) for note in notes]
    if names and len(names) != size:
        raise ValueError(f"{path}: the notes name {len(names):,} {noun}s, but there are {size:,}")
    check_names(names, noun, lambda i: f"{path}, {noun} {i + 1}")
    return names or None
