"""Names, cross tables and rules as LaTeX that needs no package."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Hashable, Iterable, Iterator
from functools import reduce

from fcars._core.runtime import ensure_memory
from fcars._native.names import visible
from fcars._native.records import NamedTable

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "
    "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega"
)
_SYMBOLS = {
    **dict(zip("αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ", _GREEK.split(), strict=True)),
    **{"≤": "le", "≥": "ge", "≠": "ne", "→": "to", "∅": "emptyset", "∞": "infty", "$": "$"},
    **{"∈": "in", "∉": "notin", "⊂": "subset", "⊆": "subseteq", "∩": "cap", "∪": "cup"},
    **{"∧": "wedge", "∨": "vee", "∀": "forall", "∃": "exists", "≈": "approx", "ς": "varsigma"},
    # LaTeX knows these as text too, but its basic fonts have them only as Type 3 bitmaps.
    **{"±": "pm", "×": "times", "÷": "div", "¬": "neg", "·": "cdot", "µ": "mu"},
}
# TeX has no commands for the Greek letters that look like Latin ones.
_LOOK_ALIKES = dict(zip("ΑΒΕΖΗΙΚΜΝΟΡΤΧ", "ABEZHIKMNOPTX", strict=True))
_MARKS = {
    **{"\u0301": r"\acute{%s}", "\u0300": r"\grave{%s}", "\u0308": r"\ddot{%s}"},
    **{"\u0342": r"\tilde{%s}", "\u0304": r"\bar{%s}", "\u0306": r"\breve{%s}"},
    **{"\u0313": r"\mbox{'}{%s}", "\u0314": r"\mbox{`}{%s}", "\u0345": r"{%s}_\iota"},
}


def _greek() -> Iterator[tuple[str, str]]:
    """Each Greek letter, with any accents, as a formula."""
    letters = {letter: f"\\{command}" for letter, command in _SYMBOLS.items()} | {"ο": "o"}
    letters |= {letter: rf"\mathrm{{{latin}}}" for letter, latin in _LOOK_ALIKES.items()}
    for character in map(chr, [*range(0x386, 0x400), *range(0x1F00, 0x2000)]):
        letter, *marks = list(unicodedata.normalize("NFKD", character))
        if letter in letters and _MARKS.keys() >= set(marks):
            yield (
                character,
                f"${reduce(lambda text, mark: _MARKS[mark] % text, marks, letters[letter])}$",
            )


_ESCAPES = str.maketrans(
    {
        **{character: "\\" + character for character in "&%#_{}"},
        **{character: f"$\\{command}$" for character, command in _SYMBOLS.items()},
        **dict(_greek()),
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        # The default font encoding has other signs in the places of these.
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "−": "$-$",
        "°": r"$^\circ$",
        "²": "$^2$",
        "³": "$^3$",
    }
)
# Pairs that TeX would join into one sign, such as a dash, and runs of spaces.
_JOINED = re.compile(r"(?<=-)(?=-)|(?<=[!?`])(?=`)|(?<=')(?=')|(?<=,)(?=,)|(?<= )(?= )")


def escaped(name: Hashable) -> str:
    """A name that LaTeX prints as it is."""
    text = unicodedata.normalize("NFC", visible(name))
    return _JOINED.sub("{}", text.translate(_ESCAPES))


def cross_table(table: NamedTable) -> str:
    n_objects, n_attributes = table.shape
    ensure_memory(30 * n_objects * n_attributes, "the cross table")
    header = ["", *map(escaped, table.attributes.sequence)]
    rows = (
        [escaped(name), *(r"$\times$" if cell else "" for cell in row.tolist())]
        for name, row in zip(table.objects.sequence, table.cells.to_cells(), strict=True)
    )
    return _tabular("l|" + "c" * n_attributes, header, rows)


def rule_table(
    rules: Iterable[tuple[Iterable[Hashable], Iterable[Hashable], Iterable[str]]],
    measures: Iterable[str] = (),
) -> str:
    """Each rule is its premise, its conclusion, and a text for each of the `measures`."""

    def side(names: Iterable[Hashable]) -> str:
        return ", ".join(map(escaped, names)) or r"$\emptyset$"

    header = ["premise", "", "conclusion", *measures]
    rows = ([side(left), r"$\to$", side(right), *values] for left, right, values in rules)
    return _tabular("rcl" + "r" * (len(header) - 3), header, rows)


def _tabular(columns: str, header: list[str], rows: Iterable[list[str]]) -> str:
    def line(cells: list[str]) -> str:
        # The end of the line before would take a "[" or "*" for its own argument.
        return "{}" * cells[0].lstrip().startswith(("[", "*")) + " & ".join(cells) + r" \\"

    lines = [rf"\begin{{tabular}}{{{columns}}}", line(header), r"\hline", *map(line, rows)]
    return "\n".join([*lines, "\\end{tabular}\n"])
