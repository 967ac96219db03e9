"""The HTML page, in a real browser."""

import itertools
import json
from xml.etree import ElementTree

import numpy as np
import pytest

import fcars

expect = pytest.importorskip("playwright.sync_api").expect

ANIMALS = {
    "duck": ["flies", "swims"],
    "otter": ["swims", "walks"],
    "crow": ["flies", "walks"],
    "eel": ["swims"],
}


@pytest.fixture
def show(visit, tmp_path):
    def open_page(lattice, **options):
        lattice.write(tmp_path / "page.html", **options)
        return visit(tmp_path / "page.html")

    return open_page


@pytest.fixture
def lattice():
    return fcars.Context.from_sets(ANIMALS).lattice()


def marked(page, mark, selector=".concept"):
    script = "(all, mark) => all.flatMap((e, i) => e.classList.contains(mark) ? [i] : [])"
    return page.eval_on_selector_all(selector, script, mark)


def listed(page, side):
    return tuple(page.locator(f"#{side} li").all_inner_texts())


def circle(page, index):
    return page.locator("circle").nth(index)


def test_a_click_shows_a_concept_and_all_above_and_below_it(show, lattice):
    page = show(lattice)
    intents = [set(concept.intent) for concept in lattice]
    for index, concept in enumerate(lattice):
        circle(page, index).click()
        own = intents[index]
        assert (listed(page, "intent"), listed(page, "extent")) == (concept.intent, concept.extent)
        assert marked(page, "selected") == [index]
        assert marked(page, "above") == [i for i, other in enumerate(intents) if other < own]
        assert marked(page, "below") == [i for i, other in enumerate(intents) if other > own]
        lowers = [intents[lower] for _, lower in lattice.edges]
        assert marked(page, "above", "line") == [i for i, end in enumerate(lowers) if end <= own]


def test_a_concept_counts_the_names_that_the_page_lacks(show):
    page = show(fcars.Context.from_sets({name: ["tea"] for name in "abc"}).lattice(), max_names=1)
    circle(page, 0).click()
    assert listed(page, "extent") == ("a", "… 2 not named in this page")
    expect(page.locator("#summary")).to_contain_text("1 attribute, 3 objects")


def test_what_is_unrelated_fades_until_the_background_is_clicked(show, lattice):
    page = show(lattice)
    circle(page, lattice.find(attributes=["swims"])).click()
    unrelated = page.locator(".concept").nth(lattice.find(attributes=["flies"]))
    expect(unrelated).to_have_css("opacity", "0.2")
    page.locator("#view").click(position={"x": 5, "y": 5})
    expect(unrelated).to_have_css("opacity", "1")
    expect(page.locator("#details")).to_be_hidden()


def drag(page, x, y, right, down):
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + right, y + down, steps=3)
    page.mouse.up()


def saved(page, button):
    with page.expect_download() as download:
        page.get_by_role("button", name=button).click()
    return download.value.path().read_text(encoding="utf-8")


def test_a_dragged_node_takes_its_edges_along_and_is_saved(show, lattice):
    page = show(lattice)
    start, pos = circle(page, 1).bounding_box(), lattice.layout()
    zoom = page.evaluate("document.querySelector('svg').getScreenCTM().a")
    drag(page, start["x"] + start["width"] / 2, start["y"] + start["height"] / 2, 90, 20)
    assert circle(page, 1).bounding_box()["x"] == pytest.approx(start["x"] + 90, abs=1)
    pos[1] += np.array([90, -20]) / zoom
    positions = json.loads(saved(page, "Save positions"))
    np.testing.assert_allclose(positions, pos, atol=0.5)
    np.testing.assert_allclose(lattice.layout(pos=positions), positions)

    lines = ElementTree.fromstring(saved(page, "Save SVG")).findall(".//{*}line")
    ends = np.array([[float(line.get(key)) for key in ("x1", "y1", "x2", "y2")] for line in lines])
    along = np.diff(pos[lattice.edges], axis=1)[:, 0] * [1, -1]
    np.testing.assert_allclose(ends[:, 2:] - ends[:, :2], along, atol=0.6)


def test_a_node_cannot_be_moved_above_its_upper_neighbour(show, lattice):
    page = show(lattice)
    circle(page, 1).click()
    for _ in range(30):
        page.keyboard.press("Alt+ArrowUp")
    assert json.loads(saved(page, "Save positions"))[1][1] == -12


def test_dragging_the_background_pans_and_the_wheel_zooms_about_the_pointer(show, lattice):
    page = show(lattice)
    start = circle(page, 1).bounding_box()
    x, y = start["x"] + start["width"] / 2, start["y"] + start["height"] / 2
    drag(page, x - 40, y, 60, 40)
    assert circle(page, 1).bounding_box()["x"] == pytest.approx(start["x"] + 60, abs=1)
    assert marked(page, "selected") == []

    page.mouse.move(x + 60, y + 40)
    before = page.locator("svg").get_attribute("viewBox")
    page.mouse.wheel(0, -100)
    expect(page.locator("svg")).not_to_have_attribute("viewBox", before)
    zoomed = circle(page, 1).bounding_box()
    assert zoomed["width"] > 1.2 * start["width"]
    assert zoomed["y"] + zoomed["height"] / 2 == pytest.approx(y + 40, abs=1)
    page.click("#fit")
    assert circle(page, 1).bounding_box() == pytest.approx(start, abs=0.1)


def test_search_finds_attributes_and_objects(show, lattice):
    page = show(lattice)
    page.keyboard.press("/")
    page.keyboard.type("ER")
    assert marked(page, "match") == [lattice.find(objects=["otter"])]
    page.fill("#search", "k")
    matches = {lattice.find(attributes=["walks"]), lattice.find(objects=["duck"])}
    expect(page.locator("#found")).to_have_text("2 matches")
    visited = set()
    for _ in matches:
        page.keyboard.press("Enter")
        visited.update(marked(page, "selected"))
    assert visited == matches
    page.keyboard.press("Escape")
    assert marked(page, "match") == marked(page, "selected") == []


def test_the_keyboard_reaches_concepts_and_moves_the_view(show, lattice):
    page = show(lattice)

    def press(*keys):
        for key in keys:
            page.keyboard.press(key)
        return marked(page, "selected")[0]

    assert press("ArrowDown") == 0
    press("ArrowDown", "ArrowLeft", "ArrowLeft")
    assert {press(), press("ArrowRight"), press("ArrowRight")} == set(lattice.lower(0))
    assert press("ArrowDown", "ArrowDown") == len(lattice) - 1
    assert press("ArrowUp") in lattice.upper(-1)

    start = circle(page, 0).bounding_box()
    press("Shift+ArrowRight")
    assert circle(page, 0).bounding_box()["x"] < start["x"]
    press("+")
    assert circle(page, 0).bounding_box()["width"] > start["width"]
    press("0")
    assert circle(page, 0).bounding_box() == pytest.approx(start, abs=0.1)


def test_names_stay_text_and_apart(show):
    names = [
        "<b>",
        '"',
        "$x$",
        "\\n",
        "a  b",
        "</script><script>console.log(1)</script>",
        "<!--",
        "$data",
    ]
    page = show(fcars.Context(np.eye(len(names)), names, names).lattice())
    assert sorted(page.locator("text").all_text_contents()) == sorted(2 * names)
    circle(page, 0).click()
    assert listed(page, "extent") == tuple(names)
    boxes = page.eval_on_selector_all("text", "all => all.map(e => e.getBoundingClientRect())")
    for a, b in itertools.permutations(boxes, 2):
        assert not (a["left"] <= b["left"] < a["right"] and abs(a["top"] - b["top"]) < a["height"])


def test_a_long_extent_is_listed_in_parts(show):
    page = show(fcars.Context(np.arange(1500)[:, None] > 0).lattice(2), max_names=None)
    # With every name beside it, the circle lies outside the window.
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    expect(page.locator("#summary")).to_have_text("Concept 1: 1 attribute, 1,499 objects")
    page.get_by_role("button", name="499 more").click()
    assert listed(page, "extent") == tuple(map(str, range(1, 1500)))


def test_an_iceberg_with_no_concepts(show):
    page = show(fcars.Context([[1]]).lattice(2))
    page.keyboard.press("ArrowDown")
    expect(page.locator("svg")).to_contain_text("no concept has 2 objects")
