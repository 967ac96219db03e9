"""Imports run one way, and a small job loads little."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import fcars
from tests.support import run_python

PACKAGE = Path(fcars.__file__).parent
# From the bottom up. A package may import only those on lower lines.
LAYERS = [
    {"_atomic", "_core", "_extras", "__version__"},
    {"_native"},
    {"results", "tables"},
    {"draw", "formats"},
    {"baskets"},
    {"fca"},
    {"factors"},
    {"batch", "learn"},
    {"cli"},
]
LEVEL = {name: level for level, names in enumerate(LAYERS) for name in names}
PACKAGES = sorted(path.parent.name for path in PACKAGE.glob("*/__init__.py"))


def nodes(package):
    for path in (PACKAGE / package).rglob("*.py"):
        yield from ((path, node) for node in ast.walk(ast.parse(path.read_bytes())))


def imported(node):
    if isinstance(node, ast.ImportFrom):
        assert node.level == 0, "imports are absolute"
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


@pytest.mark.parametrize("package", PACKAGES)
def test_no_package_imports_one_above_it_even_inside_a_function(package):
    allowed = {package}.union(*LAYERS[: LEVEL[package]])
    found = {
        (name.partition(".")[2].partition(".")[0], path.name)
        for path, node in nodes(package)
        for name in imported(node)
        if name.partition(".")[0] == "fcars"
    }
    assert found
    assert {(name, file) for name, file in found if name not in allowed} == set()


def test_no_module_or_stub_is_in_a_circle_of_imports():
    paths = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(
            ".__init__"
        ): path
        for path in [*PACKAGE.rglob("*.py"), *PACKAGE.rglob("*.pyi")]
    }
    graph = {
        module: {
            name if name in paths else name.rpartition(".")[0]
            for node in ast.walk(ast.parse(path.read_bytes()))
            for name in imported(node)
        }
        for module, path in paths.items()
    }
    assert "fcars._native.running" in graph["fcars._core.contexts"]
    TopologicalSorter(graph).prepare()


@pytest.mark.parametrize("package", sorted(set(PACKAGES) - {"tables", "baskets", "fca", "factors"}))
def test_the_layers_above_leave_the_private_parts_of_contexts_and_results_alone(package):
    private = {"_table", "_named", "_context", "_objects", "_attributes", "_intents", "_gains"}
    found = [
        f"{path.name}:{node.lineno}"
        for path, node in nodes(package)
        if isinstance(node, ast.Attribute)
        and node.attr in private
        and ast.unparse(node.value) != "self"
    ]
    assert found == []


def test_mining_loads_no_heavy_library():
    code = """
        import sys, fcars
        fcars.factorize(fcars.Context([[1, 0], [1, 1]])).concepts
        fcars.Context([[1, 0], [1, 1]]).lattice()
        print(*{"dask", "matplotlib", "pandas", "pyarrow", "sklearn"} & sys.modules.keys())
    """
    assert run_python(code).strip() == ""


def test_the_public_names_all_load_and_are_all_in_the_reference():
    reference = (Path(__file__).parents[1] / "docs/api.md").read_text(encoding="utf-8")
    documented = {
        line.split()[-1].removesuffix("()") for line in reference.splitlines() if ".. auto" in line
    }
    assert documented == set(fcars.__all__)
    assert [getattr(fcars, name).__name__ for name in fcars.__all__] == fcars.__all__
    with pytest.raises(AttributeError, match="no attribute 'Miner'"):
        fcars.Miner  # noqa: B018
