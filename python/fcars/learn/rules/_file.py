"""The model file. docs/model-file.md describes it, and a change to it needs a new version."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Hashable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from fcars._atomic import atomic_write
from fcars._native.names import quoted
from fcars._native.stored import check_version
from fcars.learn._weights import LARGEST
from fcars.learn.rules._fitting import Fit, Line
from fcars.learn.rules._json import Node, dumps, loads, plain
from fcars.learn.rules._parsing import check_line, value_misfit
from fcars.learn.rules._points import MAX_POINTS, Scale
from fcars.learn.rules._stability import Reference, checked_reference
from fcars.tables.categories import as_category
from fcars.tables.conditions import MAX_CONDITIONS, Condition, Relation
from fcars.tables.fields import Field
from fcars.tables.notation import Notation
from fcars.tables.schema import Schema, column_position

MAX_RULES, MAX_CLASSES = 200, 200

_FORMAT, _VERSION = "fcars rule model", 1
_MAX_BYTES = 2**26
# A factor of e to this power is past any rate, and its square is past any float.
_MAX_LOG_FACTOR = 500
_KEYS = ("format", "version", "target", "points", "intercept", "rows", "lines", "columns")
_KEYS_OF_FIT = ("match_by", "score_range", "options", "training_shares")
_COLUMN_KEYS = ("label", "name", "kind", "typical", "categories", "ordered", "verbatim", "left_out")
_COLUMN_KEYS_OF_FIT = ("notation", "zone", "storage", "monotone", "importance")
_VALUE_KEYS = dict.fromkeys([">=", "<"], ("value",)) | dict.fromkeys(["in", "not in"], ("values",))
_VALUE_KEYS |= dict.fromkeys(["trend", "log trend"], ("from", "to"))  # type: ignore[arg-type]
_NOTATIONS = ("number", "date", "boolean", "crosses", "category")
_DTYPE = re.compile(
    r"bool|u?int(8|16|32|64)|float(16|32|64)|str|object|(datetime|timedelta)64\[([YMWDhm]|[mun]?s)]"
)


class Saved(NamedTuple):
    """All that a model file holds."""

    schema: Schema
    fit: Fit
    target: str
    classes: NDArray[Any] | None
    is_poisson: bool
    scale: Scale | None
    score_range: tuple[float, float] | None
    #: The estimator's options, but for those that only say how to run.
    options: dict[str, Any]
    reference: Reference | None
    #: Whether counts were fitted with an exposure.
    has_exposure: bool


def write_model(saved: Saved, path: str | os.PathLike[str]) -> None:
    # A lone surrogate has no UTF-8, and Python's escape for it is JSON's too.
    data = (dumps(_document(saved)) + "\n").encode(errors="backslashreplace")
    try:
        _read(data)
    except ValueError as error:
        raise ValueError(
            f"{os.fspath(path)}: a model file cannot hold this model: {error}"
        ) from None
    with atomic_write(path) as file:
        file.write(data)


def read_model(path: str | os.PathLike[str]) -> Saved:
    with open(os.fspath(path), "rb") as file:
        data = file.read(_MAX_BYTES + 1)
    try:
        return _read(data)
    except ValueError as error:
        raise ValueError(f"{os.fspath(path)}: {error}") from None


def _document(saved: Saved) -> dict[str, Any]:
    fit, fields, options = saved.fit, saved.schema.fields, dict(saved.options)
    weights = fit.weights.tolist() if fit.weights.shape[1] > 1 else fit.weights[:, 0].tolist()
    target = {"name": saved.target, "kind": "count" if saved.is_poisson else "number"}
    target |= _given(exposure=saved.has_exposure or None)
    classes, points = [], None
    if saved.classes is not None:
        classes = _class_cells(saved.classes)
        dtype = "str" if saved.classes.dtype.kind == "U" else saved.classes.dtype.name
        target |= {"kind": "classes", "classes": classes, "dtype": dtype}  # type: ignore[dict-item]
        if isinstance(by_class := options.get("class_weight"), Mapping):
            options["class_weight"] = [float(by_class.get(label, 1)) for label in saved.classes]
    if saved.scale:
        *figures, position = saved.scale
        points = dict(zip(Scale._fields, figures, strict=False)) | {"class": classes[position]}
        weights = [*map(round, saved.scale.as_points(fit.weights[:, 0]).tolist())]
    labels = [field.label for field in fields]
    monotone = (options.pop("monotone") or {}).items()
    signs = {column_position(labels, key, "monotone"): int(sign) for key, sign in monotone}
    lines = zip(fit.lines, weights[1:], fit.supports[1:], fit.means.tolist(), strict=True)
    return _given(
        format=_FORMAT,
        version=_VERSION,
        target=target,
        points=points,
        intercept=weights[0],
        rows=fit.supports[0],
        lines=[
            {"if": [_condition_entry(each, fields[each.column]) for each in line]}
            | _given(weight=weight, rows=rows, mean=mean)
            for line, weight, rows, mean in lines
        ],
        columns=[
            _column_entry(field) | _given(monotone=signs.get(position), importance=share or None)
            for position, (field, share) in enumerate(
                zip(fields, fit.importances.tolist(), strict=True)
            )
        ],
        match_by="label" if saved.schema.has_labels else "position",
        score_range=saved.score_range and list(saved.score_range),
        options={
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in options.items()
        },
        training_shares=saved.reference,
    )


def _given(**members: Any) -> dict[str, Any]:
    return {key: value for key, value in members.items() if value is not None}


def _class_cells(classes: NDArray[Any]) -> list[Any]:
    if classes.dtype.kind == "M":
        return list(np.datetime_as_string(classes).tolist())
    cells = classes.astype(np.int64) if classes.dtype.kind == "m" else classes
    return [*map(as_category, cells.tolist())]


def _label(label: Hashable) -> Any:
    """A table's columns are also found by the text of their labels, which suits any other type."""
    is_plain = isinstance(label, str | int) or (isinstance(label, float) and math.isfinite(label))
    return label if is_plain else str(label)


def _condition_entry(condition: Condition, field: Field) -> dict[str, Any]:
    values, keys = [*map(plain, condition.values)], _VALUE_KEYS.get(condition.relation, ())
    members = zip(keys, [values] if keys == ("values",) else values, strict=True)
    return {"column": _label(field.label), "test": condition.relation, **dict(members)}


def _column_entry(field: Field) -> dict[str, Any]:
    notation = field.notation and {
        key: value
        for key, value in field.notation._asdict().items()
        if value != Notation._field_defaults.get(key)
    }
    return _given(
        label=_label(field.label),
        name=None if field.name == str(field.label) else field.name,
        kind=field.kind,
        typical=plain(field.typical),
        categories=[*map(plain, field.categories)] or None,
        ordered=field.is_ordered or None,
        verbatim=field.is_verbatim or None,
        left_out=field.left_out,
        notation=notation,
        zone=field.zone,
        storage=field.storage or None,
    )


def _read(data: bytes) -> Saved:
    if len(data) > _MAX_BYTES:
        raise ValueError(f"a model file has at most {_MAX_BYTES >> 20} MB")
    if data.startswith(b"\x80"):
        raise ValueError(
            "this is a pickle, which can run code; if you trust it, convert it in Python with "
            'joblib.load(path).save("model.json")'
        )
    root = loads(data)
    if not isinstance(root.value, dict) or root.value.get("format") != _FORMAT:
        raise ValueError(f'this is no model file: it lacks "format": "{_FORMAT}"')
    check_version(root.get("version").whole(1), "model", _VERSION)
    root.with_keys(_KEYS + _KEYS_OF_FIT)
    target = root.get("target")
    kind = target.get("kind").choice(("classes", "number", "count"))
    own_keys = {"classes": ("classes", "dtype"), "count": ("exposure",)}.get(kind, ())
    target.with_keys(("name", "kind", *own_keys))
    classes = _classes(target) if kind == "classes" else None
    scale = _scale(root.get("points"), classes) if root.has("points") else None

    columns = root.get("columns").items(least=1)
    has_labels = root.get("match_by", "label").choice(("label", "position")) == "label"
    schema = Schema(tuple(map(_field, columns)), has_labels)
    labels = Node([_label(each.label) for each in schema.fields], "columns").distinct_cells()
    positions = {label: position for position, label in enumerate(labels)}
    entries = root.get("lines").items(most=MAX_RULES)
    lines = [_line(entry, schema, positions) for entry in entries]
    nodes = [root.get("intercept"), *(entry.get("weight") for entry in entries)]
    supports: list[Any] = [
        each.get("rows").whole() if each.has("rows") else None for each in (root, *entries)
    ]
    fit = Fit(
        lines,
        _weights(nodes, 0 if classes is None else len(classes), scale, is_poisson=kind == "count"),
        supports,
        np.array([entry.get("mean", 0).number(0, 1 + 1e-9) for entry in entries]),
        np.array([column.get("importance", 0).number(0, 1 + 1e-9) for column in columns]),
    )
    score_range: Any = None
    if root.has("score_range"):
        score_range = tuple(end.number() for end in root.get("score_range").items(2, 2))
    options = _options(root.get("options", {}), classes)
    options["monotone"] = {
        label: column.get("monotone").choice((1, 0, -1))
        for label, column in zip(labels, columns, strict=True)
        if column.has("monotone")
    } or None
    name = target.get("name", "y").text()
    reference = None
    if root.has("training_shares"):
        reference = checked_reference(root.get("training_shares"), schema)
    about = name, classes, kind == "count", scale
    has_exposure = target.get("exposure", False).flag()
    return Saved(schema, fit, *about, score_range, options, reference, has_exposure)


def _classes(target: Node) -> NDArray[Any]:
    listed, dtype = target.get("classes"), target.get("dtype")
    cells = [*listed.distinct_cells(2, MAX_CLASSES)]
    if not _DTYPE.fullmatch(dtype.text()):
        dtype.refuse('must be a type of numpy, such as "int64", "bool" or "str"')
    with suppress(ValueError, TypeError, OverflowError), np.errstate(all="ignore"):
        classes = np.array(cells, dtype.text())
        is_text = dtype.value != "object" or all(isinstance(cell, str) for cell in cells)
        if is_text and _class_cells(classes) == cells:
            return classes
    listed.refuse(f"must all be of the type {dtype.value}")


def _scale(node: Node, classes: NDArray[Any] | None) -> Scale:
    node.with_keys(("score", "odds", "double", "class"))
    if classes is None or len(classes) != 2:
        node.refuse("needs a target of two classes")
    cells = _class_cells(classes)
    return Scale(
        node.get("score").number(-MAX_POINTS, MAX_POINTS),
        node.get("odds").number(1 / LARGEST),
        node.get("double").number(1 / MAX_POINTS, MAX_POINTS),
        cells.index(node.get("class").choice(cells)),
    )


def _field(node: Node) -> Field:
    node.with_keys(_COLUMN_KEYS + _COLUMN_KEYS_OF_FIT)
    label = node.get("label").cell()
    field = Field(
        label,
        node.get("name", str(label)).text(),
        node.get("kind").choice(("number", "boolean", "date", "category")),
        categories=node.get("categories", []).distinct_cells(),
        is_ordered=node.get("ordered", False).flag(),
        typical=node.get("typical").cell() if node.has("typical") else None,
        left_out=node.get("left_out", "").text() or None,
        notation=_notation(node.get("notation")) if node.has("notation") else None,
        zone=node.get("zone", "").text() or None,
        storage=node.get("storage", "").text(),
        is_verbatim=node.get("verbatim", False).flag(),
    )
    if field.typical is not None and (problem := value_misfit(field.typical, field)):
        node.get("typical").refuse(f"does not suit its column, which {problem}")
    return field


def _notation(node: Node) -> Notation:
    node.with_keys(Notation._fields)
    defaults = Notation._field_defaults
    return Notation(
        node.get("kind").choice(_NOTATIONS),
        node.get("decimal", defaults["decimal"]).choice((".", ",")),
        node.get("unit", defaults["unit"]).text(),
        node.get("date_format", defaults["date_format"]).text(),
        node.get("last_year", defaults["last_year"]).whole(100, 9999),
    )


def _line(node: Node, schema: Schema, positions: Mapping[Any, int]) -> Line:
    node.with_keys(("if", "weight", "rows", "mean"))
    line = tuple(_condition(each, positions) for each in node.get("if").items(1, MAX_CONDITIONS))
    try:
        check_line(line, schema)
    except ValueError as error:
        raise ValueError(f"{node.place}: {error}") from None
    return line


def _condition(node: Node, positions: Mapping[Any, int]) -> Condition:
    relation, column = node.get("test").choice(get_args(Relation)), node.get("column")
    keys = _VALUE_KEYS.get(relation, ())
    node.with_keys(("column", "test", *keys))
    if (position := positions.get(column.cell())) is None:
        column.refuse(f"is {quoted(column.value)}, which is the label of none of the columns")
    if keys == ("values",):
        return Condition(position, relation, node.get("values").distinct_cells(least=1))
    return Condition(position, relation, tuple(node.get(key).cell() for key in keys))


def _weights(
    nodes: list[Node], n_classes: int, scale: Scale | None, *, is_poisson: bool
) -> NDArray[np.float64]:
    if scale:
        points = [[node.whole(-MAX_POINTS, MAX_POINTS)] for node in nodes]
        return scale.as_weights(np.array(points, float))
    if n_classes > 2:
        rows = (node.items(n_classes, n_classes) for node in nodes)
        return np.array([[each.number() for each in row] for row in rows])
    most = _MAX_LOG_FACTOR if is_poisson else LARGEST
    weights = np.array([[node.number(-most, most)] for node in nodes])
    if is_poisson and weights.clip(0).sum() > _MAX_LOG_FACTOR:
        raise ValueError("the weights of counts are logarithms, and these are too large for that")
    return weights


def _options(node: Node, classes: NDArray[Any] | None) -> dict[str, Any]:
    def class_weight(given: Node) -> Any:
        assert classes is not None
        if isinstance(given.value, str):
            return given.choice(["balanced"])
        weights = (each.number(0) for each in given.items(len(classes), len(classes)))
        return dict(zip(classes.tolist(), weights, strict=True))

    def support(given: Node) -> float:
        return given.whole() if isinstance(given.value, int) else given.number(0, 1)

    readers: dict[str, Any] = {
        "max_rules": lambda given: given.whole(1, MAX_RULES),
        "max_conditions": lambda given: given.whole(1, MAX_CONDITIONS),
        "trends": Node.flag,
        "min_support": support,
        "condition_cost": lambda given: given.number(0),
        "weight_kind": lambda given: given.choice(("counts", "relative")),
    } | ({} if classes is None else {"class_weight": class_weight})
    node.with_keys(readers)
    return {name: read(node.get(name)) for name, read in readers.items() if node.has(name)}
