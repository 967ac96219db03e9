"""The FIMI format: a line is an object, and lists its attributes between spaces."""

import re
import unicodedata
import warnings
from functools import partial
from pathlib import Path

import numpy as np

from fcars._core import formats as core
from fcars._core.contexts import CoreContext
from fcars._native.names import quoted
from fcars._native.records import NamedTable
from fcars._native.running import running
from fcars.formats._format import Format
from fcars.formats._layout import BASKETS_HINT
from fcars.formats._mtx import MTX
from fcars.formats._names import (
    NOT_IN_A_LINE,
    check_names,
    cleaned,
    names_to_note,
    noted_names,
    writable,
)
from fcars.formats._rows import sparse_rows
from fcars.formats._source import Source, line_at
from fcars.formats._storage import text_output
from fcars.tables.boolean import pack_table
from fcars.tables.categories import category_positions

# Tokens that show the file to be something else: separated values, a comment, or binary data.
# A comma inside brackets is part of a name, as in "age=(20,30]".
_NO_ATTRIBUTE = re.compile(
    r"\A[^(\[{]*[,;]|\A(#+|%+|//|@CONVERTED_FROM_TEXT)\Z|[\s\x00-\x1f\ufeff\ud800-\udfff]"
)
_FIRST_LINE = re.compile(rb"[^\r\n]*")
_ENDS_BLANK = re.compile(rb"(\r\n|\r(?!\n)|\n)\s+\Z")
_NOT_NUMBERS = re.compile(rb"[^0-9\s]")
# SPMF's files are FIMI with notes, of which "@ITEM=1=tea" names an attribute.
_SPMF_HEADER = re.compile(rb"\s*+@(CONVERTED_FROM_|ITEM=|FILETYPE=)")
_SPMF_ITEM = re.compile(rb"(?<![^\r\n])@ITEM=([0-9]+)=([^\r\n]*)")
_SPMF_NOTE = re.compile(rb"(?<![^\r\n])[@#%][^\r\n]*(?:\r\n?|\n|\Z)")
_OBJECT = re.compile(rb"(?<![^\r\n])@OBJECT=([^\r\n]*)")
_OTHER_SPMF = {
    "with utilities or times; keep only what stands before the first colon or bar": re.compile(
        rb"(?m)^[0-9][0-9 ]*+(:[0-9.-]++:[0-9.: -]++| ?\|[0-9 ]++)\r?$"
    ),
    "of sequences; remove the -1 and -2 to ignore their order": re.compile(rb" -1 -2 *+[\r\n]"),
    "of results, and not of baskets": re.compile(rb"[0-9] #(SUP|UTIL): "),
}
_WHOLE_NUMBER = re.compile("0|[1-9][0-9]{0,17}")


def read(source: Source) -> NamedTable:
    data, path = source.data, source.path
    if source.encoding or not data.isascii():
        data = unicodedata.normalize("NFC", source.text()).encode()
    _refuse_other_formats(source, data)
    notes, data = _without_notes(data, source)
    try:
        with running(source.n_jobs, is_small=len(data) < 2**19) as run:
            table, attributes, all_integers = core.parse_fimi(data, run)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    if b"@ITEM=" in notes or b"@OBJECT=" in notes:
        return _named(table, attributes, notes, path)

    first_line = next(_FIRST_LINE.finditer(data)).group()
    if attributes == ["0", "1"] and len(first_line.split()) > 2:
        raise ValueError(
            f"{path}, line 1: this is a table of 0 and 1, but a FIMI line lists an object's "
            'attributes; put commas or tabs between the cells and pass format="csv" (--format csv)'
        )
    if not all_integers:
        _refuse_other_text(data, path, attributes)
        rest = data[len(first_line) :]
        if len(rest.split(maxsplit=10)) > 10 and not _NOT_NUMBERS.search(rest):
            raise ValueError(
                f"{path}, line 1: {quoted(first_line.decode())} stands above lines that hold "
                "only numbers; a FIMI file has no title or header, so remove it"
            )
    if not data:
        warnings.warn(f"{path}: the file is empty, and so is the context", stacklevel=3)
    if _ENDS_BLANK.search(data[-200:]):
        warnings.warn(
            f"{path}: the file ends in blank lines, and each counts as an object with no "
            "attribute; remove them if they are not objects",
            stacklevel=3,
        )
    return pack_table(table, attributes=attributes)


def _without_notes(data: bytes, source: Source) -> tuple[bytes, bytes]:
    """The lines that SPMF passes over, and the rest. Among words, #tea is an attribute."""
    if not any(sign in data for sign in b"@#%"):
        return b"", data
    rest, notes = _SPMF_NOTE.sub(b"", data), _SPMF_NOTE.findall(data)
    if not _SPMF_HEADER.match(data) and (_NOT_NUMBERS.search(rest) or not rest.strip()):
        return b"", data
    if n_comments := sum(not note.startswith(b"@") for note in notes):
        warnings.warn(
            f"{source.path}: lines of comments are left out: {n_comments:,}", stacklevel=1
        )
    return b"".join(notes), rest


def _named(table: CoreContext, tokens: list[str], notes: bytes, path: str) -> NamedTable:
    """Give the table the names in its notes, and a column for each item that no line has."""
    named = {token.decode(): cleaned(name.decode()) for token, name in _SPMF_ITEM.findall(notes)}
    if named.keys() - set(tokens):
        every = [*dict.fromkeys([*tokens, *named])]
        every = sorted(every, key=int) if all(map(_WHOLE_NUMBER.fullmatch, every)) else every
        offsets, items = table.to_sets()
        table = CoreContext.from_sets(
            (offsets, category_positions(tokens, every)[items]), len(every)
        )
        tokens = every
    attributes = [named.get(token, token) for token in tokens]
    check_names(attributes, "attribute", lambda i: f"{path}, item {tokens[i]}")
    objects = noted_names(_OBJECT.findall(notes), table.shape[0], "object", path)
    return pack_table(table, objects, attributes)


def _refuse_other_formats(source: Source, data: bytes) -> None:
    head = data[: 2**16]
    if MTX.begins(head.lstrip()):
        raise ValueError(
            f'{source.path}: this is a Matrix Market file; pass format="mtx" (--format mtx)'
        )
    head = _SPMF_NOTE.sub(b"\n", head)
    for kind, pattern in _OTHER_SPMF.items():
        if found := pattern.search(head):
            line = line_at(head, found.start())
            raise ValueError(f"{source.path}, line {line}: this is an SPMF file {kind}")


def _refuse_other_text(data: bytes, path: str, attributes: list[str]) -> None:
    if token := next(filter(_NO_ATTRIBUTE.search, attributes), None):
        hint = "If the file is in another format, name that with format= (--format)"
        if "\0" in token:
            hint = "If it is UTF-16, name that with encoding= (--encoding)"
        elif "," in token or ";" in token:
            hint = f"For other separators, {BASKETS_HINT}"
        raise ValueError(
            f"{path}, line {line_at(data, data.find(token.encode()))}: {quoted(token)} is no "
            "attribute; a FIMI file is UTF-8 text with spaces between attributes and no comments. "
            + hint
        )


def write(context: NamedTable, path: Path, *, names: bool = True) -> None:
    """Write bare lines where they say all, and otherwise SPMF's notes above numbered items."""
    tokens = [*map(str, context.attributes.sequence)]
    are_numbers = all(map(_WHOLE_NUMBER.fullmatch, tokens))
    are_words = all(name[:1].isalpha() and not _NO_ATTRIBUTE.search(name) for name in tokens)
    notes: list[str] = []
    if names:
        attributes = writable(tokens, "attribute", path, NOT_IN_A_LINE)
        used, first_cross = np.unique(context.cells.to_sets()[1], return_index=True)
        # Numbers come back in numeric order, and words as they first appear.
        are_numbers = are_numbers and sorted(tokens, key=int) == tokens
        is_in_order = are_numbers or (are_words and (np.diff(first_cross) > 0).all())
        if len(used) < len(tokens) or not is_in_order:
            tokens = tokens if are_numbers else [str(at + 1) for at in range(len(tokens))]
            notes += map("@ITEM={}={}".format, tokens, attributes)
        notes += map("@OBJECT={}".format, names_to_note(context.objects, path))
    elif not (are_numbers or are_words) or len(set(tokens)) < len(tokens):
        tokens = [str(at) for at in range(len(tokens))]
    with text_output(path) as file:
        file.write("@CONVERTED_FROM_TEXT\n" if notes else "")
        file.writelines(f"{note}\n" for note in notes)
        for row in sparse_rows(context):
            file.write(" ".join(map(tokens.__getitem__, row)) + "\n")


DAT = Format("dat", read, write, write_bare=partial(write, names=False))
