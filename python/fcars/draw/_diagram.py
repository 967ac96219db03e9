"""A line diagram as circles, lines and text, ready for any output."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import NDArray

from fcars._native.arguments import one_of, whole_number
from fcars._native.records import LatticeRecord
from fcars._native.running import running
from fcars._native.sets import Indices
from fcars.draw._labels import label_lines, object_lines, own_attributes, own_objects, text_width
from fcars.draw._places import PADDING, Label, Points, Shapes, label_centres, node_centres

MAX_CONCEPTS = 1000

# Lengths are CSS pixels.
FONT_SIZE = 12.0
_LINE_HEIGHT, _ASCENT = 15.0, 10.5
_RADIUS, _LEAST_RADIUS, _GREATEST_RADIUS = 6.0, 3.0, 12.0
# A label that is farther from its circle is tied to it by a dotted line.
_LEADER_GAP = 9.0

EDGE_COLOR = "#7d8590"
OUTLINE_COLOR = "#1f2328"
TEXT_COLORS = {"attribute": "#0b4a99", "object": "#1f2328", "note": "#59636e"}
HALF_COLORS = {"attribute": "#2f6fd0", "object": "#1f2328"}
_LIGHT, _DARK = np.array([255, 255, 255]), np.array([8, 69, 148])

Kind = Literal["attribute", "object", "note"]
Align = Literal["left", "center", "right"]
Measure = Literal["support", "stability"]


class DrawingOptions(TypedDict, total=False):
    """The options of every drawing method; see `Lattice.plot`."""

    labels: Literal["reduced", "full"]
    size: Measure | None
    color: Measure | None
    max_names: int | None
    pos: Any


class Node(NamedTuple):
    """How one concept looks, wherever it is put."""

    attributes: list[str]
    objects: list[str]
    notes: list[str]
    radius: float
    fill: str
    #: The upper half is filled if an attribute is the concept's own, the lower if an object is.
    halves: list[str]
    #: The positions of the attributes and of the objects that its labels name.
    shown: tuple[Indices, Indices]


class Text(NamedTuple):
    """One line, aligned at `x`, with its baseline at `y`. `node` is None for the legend."""

    text: str
    kind: Kind
    x: float
    y: float
    align: Align
    node: int | None


class Leader(NamedTuple):
    """A dotted line from a node to the point of its label that is nearest."""

    node: int
    x: float
    y: float


@dataclass(frozen=True)
class Diagram:
    """Everything lies between (0, 0), at the top left, and (`width`, `height`)."""

    nodes: list[Node]
    centres: NDArray[np.float64]
    edges: Indices
    texts: list[Text]
    leaders: list[Leader]
    width: float
    height: float


def check_size(supports: NDArray[np.int64], count: str) -> None:
    """Refuse too many concepts. `supports` are all of theirs, or at least the largest 1,001."""
    if len(supports) > MAX_CONCEPTS:
        first_left_out = -np.partition(-supports, MAX_CONCEPTS)[MAX_CONCEPTS]
        raise ValueError(
            f"{count} concepts are too many to draw (the limit is {MAX_CONCEPTS:,}); "
            f"min_support={first_left_out + 1} leaves {np.sum(supports > first_left_out):,}"
        )


class _Scale(NamedTuple):
    """Values as places from 0 to 1, and their range in words."""

    places: NDArray[np.float64]
    span: str


def _scale(values: NDArray[np.int64] | NDArray[np.float64]) -> _Scale:
    """The least value is at 0 and the greatest at 1: in an iceberg, all are often close."""
    low, high = (values.min().item(), values.max().item()) if len(values) else (0, 0)
    low_text, high_text = (f"{v:,}" if isinstance(v, int) else f"{v:.4g}" for v in (low, high))
    if low_text == high_text:
        return _Scale(np.full(len(values), 0.5), f"all {low_text}")
    return _Scale((values - low) / (high - low), f"from {low_text} to {high_text}")


def styled_nodes(
    lattice: LatticeRecord,
    *,
    labels: str = "reduced",
    size: Measure | None = None,
    color: Measure | None = None,
    max_names: int | None = 12,
    pos: Any = None,
    **unknown: Any,
) -> tuple[list[Node], list[str]]:
    """The look of each concept, and the lines of the legend."""
    if unknown:
        raise TypeError(
            f"{next(iter(unknown))!r} is not an option; "
            "there are labels, size, color, max_names and pos"
        )
    one_of(labels, "labels", ("reduced", "full"))
    for name, measure in (("size", size), ("color", color)):
        if measure is not None:
            one_of(measure, name, ("support", "stability"))
    max_names = None if max_names is None else whole_number(max_names, "max_names")
    check_size(lattice.supports, f"{len(lattice):,}")

    table, is_full = lattice.table, labels == "full"
    own = sides = list(zip(own_attributes(lattice), own_objects(lattice), strict=True))
    if is_full:
        sides = [(intent, table.cells.extent(intent)) for intent in lattice.intent_list()]
    n_objects = table.shape[0]
    shares = lattice.supports / max(n_objects, 1)
    scales = {
        name: _scale(lattice.supports if name == "support" else lattice.stability())
        for name in {size, color}
        if name
    }
    radii = np.full(len(lattice), _RADIUS)
    if size:
        # The area grows with the value.
        areas = np.interp(scales[size].places, [0, 1], [_LEAST_RADIUS**2, _GREATEST_RADIUS**2])
        radii = np.sqrt(areas)
    shades = scales[color].places if color else np.zeros(len(lattice))
    # An iceberg lacks the concepts of most objects, so its supports cannot be read from the labels.
    is_iceberg = lattice.min_support > 1
    named = [
        (
            label_lines(table.attributes, attributes, max_names, is_full),
            object_lines(table.objects, objects, max_names, is_full),
        )
        for attributes, objects in sides
    ]
    nodes = [
        Node(
            attributes.lines,
            objects.lines,
            [f"{100 * share:.3g}%"] if is_iceberg else [],
            float(radius),
            "#" + np.rint(_LIGHT + shade * (_DARK - _LIGHT)).astype(np.uint8).tobytes().hex(),
            [] if color else [k for k, some in zip(HALF_COLORS, owned, strict=True) if len(some)],
            (attributes.shown, objects.shown),
        )
        for (attributes, objects), owned, share, radius, shade in zip(
            named, own, shares, radii, shades, strict=True
        )
    ]
    legend = [
        f"{lead}: {meaning}"
        for lead, meaning in [
            ("larger", size and f"more {size}, {scales[size].span}"),
            ("darker", color and f"more {color}, {scales[color].span}"),
            ("%", is_iceberg and f"share of the {n_objects:,} objects"),
        ]
        if meaning
    ]
    return nodes, legend if nodes else [f"no concept has {lattice.min_support:,} objects"]


def _lines(node: Node, is_above: bool) -> list[tuple[str, Kind]]:
    if is_above:
        return [(line, "attribute") for line in node.attributes]
    objects: list[tuple[str, Kind]] = [(line, "object") for line in node.objects]
    return objects + [(line, "note") for line in node.notes]


def _shapes(lattice: LatticeRecord, nodes: list[Node]) -> Shapes:
    labels = [
        Label(index, _width(text for text, _ in lines), _LINE_HEIGHT * len(lines) - 1, is_above)
        for index, node in enumerate(nodes)
        for is_above in (True, False)
        if (lines := _lines(node, is_above))
    ]
    return Shapes(np.array([node.radius for node in nodes]), lattice.edges, labels)


def _width(lines: Iterable[str]) -> float:
    return FONT_SIZE * max(map(text_width, lines), default=0)


def positions(lattice: LatticeRecord, options: DrawingOptions) -> Points:
    """The centres of the nodes, with the top at (0, 0) and y growing upwards."""
    nodes, _ = styled_nodes(lattice, **options)
    with running(-1) as run:
        centres = node_centres(_shapes(lattice, nodes), options.get("pos"), run)
    return (centres - centres[:1]) * [1, -1] + 0.0


def lay_out(lattice: LatticeRecord, options: DrawingOptions) -> Diagram:
    """Place the nodes, and then each label where it hides least."""
    nodes, legend = styled_nodes(lattice, **options)
    shapes = _shapes(lattice, nodes)
    with running(-1) as run:
        centres = node_centres(shapes, options.get("pos"), run)
        centres = centres - centres[:1]
        places, _ = label_centres(shapes, centres, run)

    halves = np.array([(label.width, label.height) for label in shapes.labels]).reshape(-1, 2) / 2
    middles = np.vstack([centres, places])
    reaches = np.vstack([np.outer(shapes.radii, [1, 1]), halves]) + 2 * PADDING
    corner = (middles - reaches).min(axis=0, initial=0)
    width, height = ((middles + reaches).max(axis=0, initial=0) - corner).tolist()
    extra = max(_width(legend) + 2 * PADDING - width, 0)
    corner[0] -= extra / 2
    centres, places, width = centres - corner, places - corner, width + extra

    texts, leaders = [], []
    for label, place, half in zip(shapes.labels, places, halves, strict=True):
        node, centre = nodes[label.node], centres[label.node]
        texts += _texts(label, node, place, float(centre[0]))
        nearest = np.clip(centre, place - half, place + half)
        if np.hypot(*(nearest - centre)) > node.radius + _LEADER_GAP:
            leaders.append(Leader(label.node, *nearest.tolist()))
    for line in legend:
        height += _LINE_HEIGHT
        texts.append(Text(line, "note", width / 2, height - 2, "center", None))
    height += PADDING * bool(legend)
    return Diagram(nodes, centres, lattice.edges, texts, leaders, width, height)


def _texts(label: Label, node: Node, place: Points, node_x: float) -> list[Text]:
    # Fonts differ in width, so a label beside its node is aligned at the end that faces it.
    x, top = float(place[0]), float(place[1]) - label.height / 2
    align: Align = "center"
    if abs(x - node_x) >= label.width / 2:
        align, x = ("left", x - label.width / 2) if x > node_x else ("right", x + label.width / 2)
    return [
        Text(line, kind, x, top + _ASCENT + _LINE_HEIGHT * row, align, label.node)
        for row, (line, kind) in enumerate(_lines(node, label.is_above))
    ]
