"""A line diagram to explore in a browser, as one file."""

from __future__ import annotations

import base64
import json
from importlib.resources import files
from string import Template

import numpy as np

from fcars._core.runtime import ensure_memory
from fcars._native.names import visible
from fcars._native.records import LatticeRecord
from fcars._native.sets import Indices
from fcars.draw._diagram import DrawingOptions, lay_out
from fcars.draw._svg import svg_element


def to_html(lattice: LatticeRecord, options: DrawingOptions) -> str:
    diagram = lay_out(lattice, options)
    table, intents = lattice.table, lattice.intent_list()
    # Whoever gets the page can read all of its data, so a name that the picture cuts is left out.
    attributes, objects = (
        np.unique(
            np.concatenate([np.zeros(0, np.int32), *(node.shown[side] for node in diagram.nodes)])
        )
        for side in (0, 1)
    )
    if options.get("max_names", 0) is None:
        objects = np.arange(table.shape[0], dtype=np.int32)
    ensure_memory((len(objects) + len(attributes)) * (len(lattice) + 100), "the page")
    data = {
        "objects": list(map(visible, table.objects.at(objects))),
        "attributes": list(map(visible, table.attributes.at(attributes))),
        "extents": [_bits(objects, table.cells.extent(intent)) for intent in intents],
        "intents": [_bits(attributes, intent) for intent in intents],
        "sizes": list(zip(map(len, intents), lattice.supports.tolist(), strict=True)),
        "edges": lattice.edges.tolist(),
    }
    title = lattice.caption
    return Template(_asset("page.html")).substitute(
        title=title,
        style=_asset("page.css"),
        svg=svg_element(diagram, title),
        # Without "<", no name can end the script element that holds it.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
        script=_asset("page.js"),
    )


def _bits(named: Indices, members: Indices) -> str:
    is_member = np.isin(named, members)
    return base64.b64encode(np.packbits(is_member, bitorder="little").tobytes()).decode()


def _asset(name: str) -> str:
    return files("fcars.draw").joinpath(name).read_text(encoding="utf-8")
