"""The ways to spell a cross, and the lack of one."""

import unicodedata
from typing import NamedTuple


class Mark(NamedTuple):
    """What a cell of a cross table says, and in which notation."""

    is_cross: bool
    notation: str


BLANK = Mark(False, "crosses")
_MARKS = {
    **dict.fromkeys("x×✓✔✅", Mark(True, "crosses")),
    **dict.fromkeys(["", ".", "-"], BLANK),
    "true": Mark(True, "truth values"),
    "false": Mark(False, "truth values"),
    **dict.fromkeys(["yes", "y", "t"], Mark(True, "answers")),
    **dict.fromkeys(["no", "n", "f"], Mark(False, "answers")),
}


def mark(cell: str) -> Mark | None:
    """Give the meaning of a cell, or None if it is neither a cross nor the lack of one."""
    word = unicodedata.normalize("NFKC", cell).lower().removesuffix("\N{VARIATION SELECTOR-16}")
    if word in _MARKS:
        return _MARKS[word]
    try:
        number = float(word[0] if word[1:] in (",0", ",00") else word)
    except ValueError:
        return None
    return Mark(number == 1, "numbers") if number in (0, 1) else None
