"""The labels in a file's target column."""

import re
from typing import Any

import click

from fcars._native.names import quoted

# Not "None", which is often a class.
_NO_LABEL = re.compile(r"|\?|#?n/?a|nan|null|<na>", re.IGNORECASE)


def is_no_label(text: str) -> bool:
    return bool(_NO_LABEL.fullmatch(text))


def cleaned_labels(column: Any) -> Any:
    """A pandas column in which marks such as NA are missing, and each class has one spelling."""
    if column.dtype.kind != "O":
        return column
    spellings: dict[str, str] = {}
    cleaned: dict[Any, Any] = {}
    # The most frequent spelling comes first, and stands for the others.
    for label, size in column.value_counts().items():
        cleaned[label] = text = label.strip() if isinstance(label, str) else label
        if not isinstance(text, str) or not size:
            continue
        usual = spellings.setdefault(text.casefold(), text)
        cleaned[label] = None if is_no_label(text) else usual
        if cleaned[label] not in (text, None):
            click.echo(
                f"In {quoted(column.name)}, {quoted(text)} is read as {quoted(usual)}; "
                "--nominal keeps a column's labels as they are.",
                err=True,
            )
    is_clean = all(label == text for label, text in cleaned.items())
    return column if is_clean else column.astype(object).map(cleaned)


def as_label(text: str | None, y: Any) -> Any:
    """The value of the column that `text` spells, in any letter case."""
    if text is None or text in (labels := y.unique().tolist()):
        return text
    spelt = [
        each for each in labels if text.lower() in (str(each).lower(), str(each).removesuffix(".0"))
    ]
    return spelt[0] if len(spelt) == 1 else text
