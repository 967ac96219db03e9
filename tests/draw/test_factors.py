import io

import matplotlib.pyplot as plt
import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy import sparse

import fcars

ANIMALS = fcars.Context.from_sets(
    {"duck": ["flies", "swims"], "lamb": ["white"], "swan": ["flies", "swims", "white"]}
)


@pytest.fixture
def ax():
    return Figure().subplots()


def texts(labels):
    return [label.get_text() for label in labels]


def legend_of_cells(ax):
    """For each cell that is not white, by its names, what the legend says of its colour."""
    legend, image = ax.get_legend(), ax.images[0]
    colours = (tuple(patch.get_facecolor()) for patch in legend.get_patches())
    meanings = dict(zip(colours, texts(legend.get_texts()), strict=True))
    pixels = image.to_rgba(image.get_array())
    return {
        (row, column): meanings[tuple(pixels[i, j])]
        for i, row in enumerate(texts(ax.get_yticklabels()))
        for j, column in enumerate(texts(ax.get_xticklabels()))
        if pixels[i, j].min() < 1
    }


def test_curve_shows_the_coverage_and_the_lower_bound(ax):
    assert fcars.factorize(ANIMALS, method="compact").plot(ax) is ax
    curve, bound = ax.lines
    assert curve.get_xydata().tolist() == [[0, 0], [1, 4 / 6], [2, 1]]
    assert bound.get_xdata()[0] == 2


def test_each_one_has_the_colour_of_its_first_factor(ax):
    fcars.factorize(ANIMALS, max_factors=1).plot(ax, kind="rectangles")
    first = {(bird, a): "0: flies, swims" for bird in ("duck", "swan") for a in ("flies", "swims")}
    left = {(animal, "white"): "not covered" for animal in ("lamb", "swan")}
    assert legend_of_cells(ax) == first | left
    assert texts(ax.get_yticklabels())[-1] == "lamb"


def test_later_factors_share_one_colour(ax):
    fcars.factorize(np.eye(12), max_factors=11).plot(ax, kind="rectangles")
    cells = legend_of_cells(ax)
    expected = ["8: 8", "later factors", "later factors", "not covered"]
    assert [cells[name, name] for name in ("8", "9", "10", "11")] == expected


def test_a_large_table_is_sampled(ax):
    fcars.factorize(sparse.eye_array(30_000)).plot(ax, kind="rectangles")
    assert ax.images[0].get_array().shape == (1000, 1000)
    assert ax.get_ylabel() == "objects (1,000 of 30,000)"


def test_names_are_not_read_as_formulas(ax):
    name = r"$\broken{$"
    fcars.factorize(fcars.Context([[1]], [name], [name])).plot(ax, kind="rectangles")
    ax.figure.savefig(io.BytesIO())
    assert legend_of_cells(ax) == {(name, name): f"0: {name}"}


@pytest.mark.parametrize("kind", ["coverage", "rectangles"])
@pytest.mark.parametrize("shape", [(0, 0), (0, 2), (2, 2)])
def test_no_factors_give_an_empty_new_figure(kind, shape):
    plt.switch_backend("agg")
    ax = fcars.factorize(np.zeros(shape)).plot(kind=kind)
    ax.figure.savefig(io.BytesIO())
    plt.close(ax.figure)
    assert ax.get_legend() is None


def test_unknown_kind_is_refused():
    with pytest.raises(ValueError, match=r"'coverage'.*'rectangles'.*'bars'"):
        fcars.factorize(ANIMALS).plot(kind="bars")


def test_suspect_cells_have_their_own_colours(ax):
    table = [[1, 1, 1, 0], [1, 0, 1, 0], [1, np.nan, 1, 1], [1, 1, 1, 0]]
    fcars.factorize(table, method="tolerant", max_factors=1).plot(ax, kind="rectangles")
    labels = list(legend_of_cells(ax).values())
    assert [labels.count(label) for label in ("0: 0, 1, 2", "covered zero", "not covered")] == [
        11,
        1,
        1,
    ]
