import itertools
import re
import sys
from collections import Counter
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image

import fcars
from fcars._core import runtime
from fcars.draw._diagram import lay_out
from fcars.fca._lattice import lattice_record
from tests.support import assert_interruptible, contranominal, random_table

matplotlib.use("agg")

SVG = "{http://www.w3.org/2000/svg}"
AWKWARD = ["<b>", '"', "$x$", "\\n", "a  b", "&amp;", "\\N", "größe", "{x|y}", "$title"]


@pytest.fixture
def cube():
    return fcars.Context.from_sets({"x": "ab", "y": "bc", "z": "ac"}).lattice()


@pytest.fixture
def awkward():
    return fcars.Context(np.eye(5, dtype=bool), AWKWARD[:5], AWKWARD[5:]).lattice()


def texts(svg):
    return [text.text for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def circles(svg):
    return [circle.attrib for circle in ElementTree.fromstring(svg).iter(f"{SVG}circle")]


def axes(inches=(6, 4)):
    return Figure(figsize=inches).add_subplot()


def test_each_name_is_written_once(cube):
    assert sorted(texts(cube.to_svg())) == list("abcxyz")
    assert sorted(text.get_text() for text in cube.plot(axes()).texts) == list("abcxyz")


def test_full_labels_show_whole_intents_and_extents(cube):
    written = texts(cube.to_svg(labels="full"))
    assert {"a, b, c", "a, b", "x, y, z", "x, z"} <= set(written)
    assert Counter(", ".join(written).split(", ")) == dict.fromkeys("abcxyz", 4)


@pytest.mark.parametrize("seed", range(5))
def test_the_reduced_labels_give_back_the_context(seed):
    import networkx as nx

    table = random_table(seed, 9, 6)
    graph = fcars.Context(table).lattice().to_networkx()
    read = np.zeros(table.shape, dtype=int)
    for node, objects in graph.nodes(data="objects"):
        for above in nx.ancestors(graph, node) | {node}:
            for cell in itertools.product(objects, graph.nodes[above]["attributes"]):
                read[cell] += 1
    np.testing.assert_array_equal(read, table)


def test_networkx_gets_the_concepts_and_edges(cube):
    graph = cube.to_networkx()
    assert sorted(map(list, graph.edges)) == cube.edges.tolist()
    assert dict(graph.nodes(data="intent")) == {i: c.intent for i, c in enumerate(cube)}
    assert [support for _, support in graph.nodes(data="support")] == cube.supports.tolist()


def test_attributes_stand_above_their_node_and_objects_below(cube):
    diagram = lay_out(lattice_record(cube), {})
    heights = diagram.centres[:, 1]
    assert all((t.y < heights[t.node]) == (t.text in "abc") for t in diagram.texts)
    assert all(heights[upper] < heights[lower] for upper, lower in cube.edges)


def test_a_reduced_context_is_drawn():
    svg = fcars.Context.from_sets(["ab", "ab", "c"]).clarify().reduce().lattice().to_svg()
    assert (svg.count("<circle"), svg.count("<line")) == (4, 4)


def count_crossings(lattice):
    def side(a, b, point):
        return (b - a)[0] * (point - a)[1] - (b - a)[1] * (point - a)[0]

    segments = lay_out(lattice_record(lattice), {}).centres[lattice.edges]
    return sum(
        side(a, b, c) * side(a, b, d) < 0 and side(c, d, a) * side(c, d, b) < 0
        for (a, b), (c, d) in itertools.combinations(segments, 2)
    )


def test_few_edges_cross(cube):
    order = np.random.default_rng(0).permutation(7)
    intervals = np.hstack([np.tri(7), np.tri(7).T])[order]
    assert count_crossings(fcars.Context(intervals).lattice(1)) == 0
    assert count_crossings(cube) == 2


def assert_labels_apart(ax):
    ax.figure.draw_without_rendering()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert len(boxes) > 10
    assert not any(a.padded(-0.2).overlaps(b) for a, b in itertools.combinations(boxes, 2))


@pytest.mark.parametrize("labels", ["reduced", "full"])
@pytest.mark.parametrize("inches", [(7, 7), (20, 12)])
def test_no_label_hides_another_on_any_axes(labels, inches):
    names = ["W" * 9, "i", "mammal", "ЩЖШЮЩЖШЮ", "@%@%@%", "a rather long name", "x = 1", "QOQOQOQ"]
    table = np.eye(8, dtype=bool) | random_table(0, 8, 8, 0.12)
    lattice = fcars.Context(table, names, names).lattice()
    assert_labels_apart(lattice.plot(axes(inches), labels=labels, size="support"))


@pytest.mark.parametrize(
    ("file", "min_support"),
    [
        ("contexts/fcarepo/livingbeings_en.cxt", 0),
        ("contexts/fcarepo/tealady.cxt", 0),
        ("large/mushroom.dat.gz", 0.5),
    ],
)
def test_no_label_hides_another_in_real_lattices(data, file, min_support):
    assert_labels_apart(fcars.read_context(data / file).lattice(min_support).plot(axes((10, 8))))


def test_the_picture_is_the_same_at_every_vector_level(vector_level, monkeypatch):
    lattice = fcars.Context(random_table(0, 8, 7)).lattice()
    picture = lattice.to_svg(), lattice.to_svg(pos="additive")
    runtime.force_vector_level(runtime.vector_levels()[0])
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert (lattice.to_svg(), lattice.to_svg(pos="additive")) == picture


def test_size_and_colour_show_measures():
    lattice = fcars.Context.from_sets(["a", "a", "a", "ab", "b"]).lattice()
    drawn = circles(lattice.to_svg(size="support", color="stability"))
    radii, shades = [float(c["r"]) for c in drawn], [-int(c["fill"][1:], 16) for c in drawn]
    assert np.argsort(radii).tolist() == np.argsort(lattice.supports).tolist()
    assert np.argsort(shades).tolist() == np.argsort(lattice.stability()).tolist()


def test_close_values_are_spread_over_the_scale_that_the_legend_gives():
    svg = fcars.Context.from_sets(["ab"] * 20 + ["a"] * 8).lattice().to_svg(color="stability")
    assert [circle["fill"] for circle in circles(svg)] == ["#ffffff", "#084594"]
    assert texts(svg)[-1] == "darker: more stability, from 0.9961 to 1"


def test_an_iceberg_shows_its_supports():
    lattice = fcars.Context.from_sets({"w": "ab", "x": "ac", "y": "ad", "z": "e"}).lattice(2)
    assert texts(lattice.to_svg()) == ["100%", "a", "75%", "%: share of the 4 objects"]


def test_long_labels_are_cut_short():
    lattice = fcars.Context(np.ones((40, 0), dtype=bool), map(str, range(40))).lattice()
    assert texts(lattice.to_svg(max_names=0)) == []
    assert texts(lattice.to_svg(max_names=2)) == ["0", "1", "… 38 more"]
    assert len(texts(lattice.to_svg())) == 13
    assert len(texts(lattice.to_svg(max_names=None))) == 40


def test_many_row_numbers_are_counted():
    lattice = fcars.Context.from_sets(["", ""] + ["a"] * 1500).lattice()
    assert texts(lattice.to_svg()) == ["0", "1", "a", "1,500 objects"]


def test_names_stay_text_in_svg_and_notebooks(awkward):
    assert sorted(texts(awkward.to_svg())) == sorted(AWKWARD)
    assert sorted(texts(awkward._repr_html_())) == sorted(AWKWARD)


def test_names_stay_text_in_matplotlib(awkward, tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        awkward.plot(axes()).figure.savefig(tmp_path / "plot.svg")
    assert sorted(texts((tmp_path / "plot.svg").read_bytes())) == sorted(AWKWARD)


def test_names_stay_text_in_graphviz(awkward):
    graph = pytest.importorskip("pygraphviz").AGraph(string=awkward.to_dot(color="support"))
    assert (graph.number_of_nodes(), graph.number_of_edges()) == (7, 10)
    written = [text.replace("\xa0", " ") for text in texts(graph.draw(format="svg", prog="dot"))]
    assert set(written) == {*AWKWARD, "—", "darker: more support, from 0 to 5"}


def test_control_characters_are_written_out():
    lattice = fcars.Context([[1]], ["two\nlines"], ["\0\ud800\u202e"]).lattice()
    assert texts(lattice.to_svg().encode()) == ["\\x00\\ud800\\u202e", "two\\nlines"]


SIGNATURES = {
    "a.svg": b"<svg",
    "a.PNG": b"\x89PNG",
    "a.pdf": b"%PDF",
    "a.dot": b"digraph",
    "a.tex": b"% Compile",
    "a.html": b"<!doctype html>",
}


@pytest.mark.parametrize("name", SIGNATURES)
def test_the_format_follows_the_suffix(cube, tmp_path, name):
    nothing = fcars.Context([[1]]).lattice(2)
    for lattice in (cube, nothing, fcars.Context(np.zeros((0, 0))).lattice()):
        lattice.write(tmp_path / name, size="stability")
        assert (tmp_path / name).read_bytes().startswith(SIGNATURES[name])


def test_an_unknown_suffix_is_refused(cube, tmp_path):
    with pytest.raises(ValueError, match=r"a\.bmp: .* one of \.svg"):
        cube.write(tmp_path / "a.bmp")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", SIGNATURES)
def test_too_many_concepts_get_a_support_that_fits(tmp_path, name):
    context = fcars.Context(contranominal(10))
    with pytest.raises(ValueError, match="1,024 concepts are too many") as refusal:
        context.lattice().write(tmp_path / name)
    support, size = map(
        int, re.search(r"min_support=(\d+) leaves (\d+)", str(refusal.value)).groups()
    )
    assert context.count_concepts(support) == size <= 1000 < context.count_concepts(support - 1)
    assert not list(tmp_path.iterdir())


def test_a_wide_picture_has_a_bounded_size(tmp_path):
    names = [letter * 700 for letter in "abc"]
    fcars.Context(np.eye(3), attributes=names).lattice().write(tmp_path / "wide.png")
    with Image.open(tmp_path / "wide.png") as image:
        assert max(image.size) <= 5000


def test_a_large_layout_can_be_interrupted():
    assert_interruptible(fcars.Context(contranominal(10)).lattice(3).to_svg)


def test_a_notebook_lists_a_lattice_that_is_too_large_to_take_in():
    page = fcars.Context(contranominal(12)).lattice()._repr_html_()
    assert ("<svg" in page, page.count("<tr>"), "4,096 concepts" in page) == (False, 22, True)


def test_plot_makes_a_figure_if_given_none(cube):
    import matplotlib.pyplot as plt

    ax = cube.plot()
    assert ax is plt.gca()
    plt.close(ax.figure)


@pytest.mark.parametrize(
    "option",
    [{"labels": "all"}, {"size": [1, 2]}, {"color": "red"}, {"max_names": -1}, {"colour": None}],
)
def test_a_wrong_option_is_named(cube, option):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        cube.to_svg(**option)


def test_only_matplotlib_and_networkx_outputs_need_the_extra(cube, monkeypatch):
    for name in [name for name in sys.modules if name.startswith("matplotlib")] + ["networkx"]:
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delitem(sys.modules, "fcars.draw._axes", raising=False)
    assert "<svg" in cube.to_html()
    for call in (cube.plot, cube.to_networkx):
        with pytest.raises(ModuleNotFoundError, match=r"fcars\[plot\]"):
            call()


@pytest.mark.parametrize("output", ["to_html", "to_svg", "to_tikz", "to_dot"])
@pytest.mark.parametrize(
    ("options", "n_named"), [({"max_names": 0}, 0), ({"max_names": 2}, 2), ({}, 12)]
)
def test_no_output_holds_a_name_that_its_labels_leave_out(output, options, n_named):
    baskets = {f"customer{i}x": ["oolong"] for i in range(20)} | {"patient": ["oolong", "insulin"]}
    text = getattr(fcars.Context.from_sets(baskets).lattice(5), output)(**options)
    assert [name for name in [*baskets, "insulin"] if name in text] == list(baskets)[:n_named]
    assert ("oolong" in text) == (n_named > 0)
