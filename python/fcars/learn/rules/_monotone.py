"""What `monotone` means for a card, in words, since its signs are easily misread."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from fcars.learn.rules._fitting import _sign
from fcars.learn.rules._scoring import Scorer


def monotone_notes(
    scorer: Scorer, signs: Mapping[int, int], subject: str, is_reversed: bool
) -> Iterator[tuple[str, list[str]]]:
    """Sentences, each with its columns. If `is_reversed`, the subject falls as the score rises."""
    kept: dict[str, list[str]] = {}
    idle, broken = [], []
    for position, sign in signs.items():
        name, pulls = scorer.schema.fields[position].name, _pulls(scorer, position, sign)
        if min(pulls, default=0) < 0:
            broken.append(name)
            continue
        kept.setdefault("falls" if (sign > 0) != is_reversed else "rises", []).append(name)
        if not any(pulls):
            idle.append(name)
    for verb, names in kept.items():
        yield f"{subject} never {verb} with", names
    if idle:
        yield "No line has such an effect. If you expected one, check the sign for", idle
    if broken:
        yield "Some lines go against what monotone asks of", broken


def _pulls(scorer: Scorer, position: int, sign: int) -> list[float]:
    """For each line, above 0 if it follows a column's sign, and below 0 if it goes against it."""
    signs = [0] * len(scorer.schema.fields)
    signs[position] = sign
    pairs = zip(scorer.lines, scorer.weights[1:, 0].tolist(), strict=True)
    try:
        return [weight * _sign(line, scorer.schema, signs) for line, weight in pairs if weight]
    except ValueError:
        # A line that was added by hand both rises and falls.
        return [-1]
