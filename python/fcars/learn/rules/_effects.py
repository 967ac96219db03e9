"""What each column adds to a score, as figures to draw."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from fcars._extras import needs_extra
from fcars._native.names import visible
from fcars.learn.rules._fitting import Floats
from fcars.learn.rules._layout import condition_text, place_of
from fcars.learn.rules._scorecard import Scorecard
from fcars.learn.rules._scoring import Scorer, column_of, missing_cell
from fcars.tables.categories import written
from fcars.tables.fields import Field

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MAX_PANELS, _MAX_CLASSES = 18, 10
# Longer lists of categories are merged where they score alike.
_MAX_CATEGORIES, _MAX_LABEL = 8, 28


def plot_card(card: Scorecard, ax: Axes | None) -> Axes:
    with needs_extra("plot", "plot"):
        from fcars.draw._effects import Bars, Curve, Measure, plot_effects

    scorer, fields = card.scorer, card.scorer.schema.fields
    spans = np.abs(scorer.weights[1:]).sum(axis=0)
    outputs = np.sort(np.argsort(-spans, kind="stable")[:_MAX_CLASSES])

    def bars_of(title: str, indices: list[int]) -> Bars:
        texts = [
            [condition_text(each, scorer.schema) for each in scorer.lines[index]]
            for index in indices
        ]
        return Bars(title, texts, scorer.weights[1:][indices][:, outputs])

    def panel_of(position: int) -> Bars | Curve:
        field = fields[position]
        missing = scorer.effect(position, missing_cell(field))[:, outputs]
        knots = _knots(scorer, position)
        if field.kind in ("number", "date") and len(knots):
            is_log = knots.dtype == float and 0 < 20 * knots[0] < knots[-1]
            places = _around(knots, is_log=is_log)
            effects = scorer.effect(position, column_of(field, places))[:, outputs]
            return Curve(visible(field.name), places, effects, missing[0], is_log)
        labels, effects = _by_category(scorer, position, field)
        texts = [[label] for label in (*labels, "(missing)")]
        return Bars(visible(field.name), texts, np.vstack([effects[:, outputs], missing]))

    alone = [entries[0].conditions[0].column for entries in card.sections]
    alone = [at for at in dict.fromkeys(alone) if scorer.own_lines(at)][: _MAX_PANELS * (not ax)]
    drawn = {index for position in alone for index in scorer.own_lines(position)}
    rest = [index for index in range(len(scorer.lines)) if index not in drawn]
    title = "other lines" if alone else ""
    names = [visible(card.classes[at]) for at in outputs] if card.classes and len(spans) > 1 else []
    if len(spans) > _MAX_CLASSES:
        label = f"added to the score, for the {_MAX_CLASSES} classes that vary most"
    else:
        label = _label(card)
    measure = Measure(label, names, card.is_poisson)
    others = bars_of(title, rest) if rest or not alone else None
    return plot_effects([*map(panel_of, alone)], others, measure, ax)


def _label(card: Scorecard) -> str:
    if card.scale:
        return f"points; more make {card.subject} less likely"
    if card.classes is None:
        verb = "multiplies the expected" if card.is_poisson else "added to the predicted"
        return f"{verb} {card.subject}"
    return f"added to the {'score of each' if card.n_outputs > 1 else 'log-odds of'} {card.subject}"


def _knots(scorer: Scorer, position: int) -> NDArray[Any]:
    """The finite thresholds and ends of trends in a column's own lines."""
    field = scorer.schema.fields[position]
    conditions = (each for index in scorer.own_lines(position) for each in scorer.lines[index])
    places = [place_of(value, field) for each in conditions for value in each.values]
    knots = np.unique(np.array(places, "datetime64[us]" if field.kind == "date" else float))
    return np.asarray(knots[np.isfinite(knots)])


def _around(knots: NDArray[Any], *, is_log: bool) -> NDArray[Any]:
    """Places from somewhat below the knots to somewhat above, and on both sides of each."""
    if knots.dtype.kind == "M":
        margin = max((knots[-1] - knots[0]) / 4, np.timedelta64(30, "D"))
        ends = [knots[0] - margin, knots[-1] + margin]
        return np.sort(np.concatenate([ends, knots, knots - np.timedelta64(1, "us")]))
    if is_log:
        grid = np.geomspace(knots[0] / 1.5, knots[-1] * 1.5, 300)
    else:
        margin = (knots[-1] - knots[0]) / 6 or abs(knots[0]) / 3 or 1
        grid = np.linspace(knots[0] - margin, knots[-1] + margin, 300)
    return np.sort(np.concatenate([grid, knots, np.nextafter(knots, -np.inf)]))


def _by_category(scorer: Scorer, position: int, field: Field) -> tuple[list[str], Floats]:
    if field.kind != "category":
        labels = ["false", "true"] if field.kind == "boolean" else ["any value"]
        return labels, scorer.effect(position, column_of(field, range(len(labels))))
    labels = [*map(written, field.categories)]
    effects = scorer.effect(position, column_of(field, range(len(labels))))
    if len(labels) <= _MAX_CATEGORIES:
        return labels, effects
    alike: dict[tuple[float, ...], list[str]] = {}
    for label, effect in zip(labels, effects.tolist(), strict=True):
        alike.setdefault(tuple(effect), []).append(label)
    merged = [
        text if len(text) <= _MAX_LABEL or not others else f"{first} and {len(others):,} more"
        for first, *others in alike.values()
        for text in [", ".join([first, *others])]
    ]
    return merged, np.array([*alike])
