"""With only the required libraries, the core works and every other feature names its extra."""

import json

import pytest

from tests.support import run_python

OPTIONAL = "arff dask distributed filelock matplotlib networkx openpyxl pandas polars pyarrow"
OPTIONAL += " fsspec jinja2 sqlglot"

PROGRAM = """
import json, os, sys
from importlib.machinery import PathFinder

class Finder(PathFinder):
    @classmethod
    def find_spec(cls, name, *args):
        return None if name in {hidden!r}.split() else super().find_spec(name, *args)

sys.meta_path[sys.meta_path.index(PathFinder)] = Finder
os.chdir({folder!r})

import fcars
from fcars.cli import main
from sklearn.naive_bayes import GaussianNB

def cli(line):
    main(line.split(), standalone_mode=False)

ctx = fcars.Context.from_sets(["ab", "bc", "ac"])
ctx.write("a.csv")
lat, factors = ctx.lattice(), fcars.factorize(ctx)
X, y = [[i % 7, i % 2] for i in range(40)], [0, 1] * 20
rmcs = fcars.RMCSClassifier([("bayes", GaussianNB())]).fit(X, y)
for name in ("a.arff", "a.xlsx", "a.parquet"):
    open(name, "w").close()

errors = {{}}
for call in {calls!r}:
    try:
        eval(call)
    except Exception as error:
        errors[call] = str(error)
print(json.dumps(errors))
"""

NEEDS_NONE = [
    "[getattr(fcars, name) for name in fcars.__all__]",
    *(f"ctx.write('b', '{name}')" for name in ("cxt", "dat", "tsv", "pairs", "cex", "slf")),
    "fcars.read_context('a.csv').implications()._repr_html_()",
    "lat.write('a.svg'), lat.write('a.html'), lat.write('a.dot'), lat._repr_html_()",
    "fcars.ConceptualScaler().fit_transform([['a', 1.5], ['b', None]])",
    "fcars.FactorClassifier().fit(X, y).predict(X)",
    "fcars.RMCSClassifier(cv=2).fit(X, y).recommend(X)",
    *(f"cli('{name} a.csv')" for name in ("info", "concepts", "top", "lattice", "rules")),
    "cli('factorize a.csv'), cli('convert a.csv b.cxt'), cli('--help')",
    "cli('demo')",
    "fcars.RuleClassifier().fit(X, y).to_points().save('m.json'), fcars.load_model('m.json')",
]
NEEDS = {
    "ctx.to_frame()": "io",
    "lat.to_frame()": "io",
    "lat.rules().to_frame()": "io",
    "rmcs.explain(X)": "io",
    "rmcs.summary()": "io",
    "ctx.write('b.xlsx')": "io",
    "ctx.write('b.parquet')": "io",
    "fcars.read_context('a.arff')": "io",
    "fcars.read_context('a.xlsx')": "io",
    "fcars.read_context('a.parquet')": "io",
    "fcars.write_concepts(ctx, 'results')": "io",
    "fcars.read_concepts('results')": "io",
    "cli('concepts a.csv --out results')": "io",
    "cli('info a.csv --scale')": "io",
    "cli('evaluate a.csv --target a')": "io",
    "lat.plot()": "plot",
    "lat.write('a.png')": "plot",
    "lat.to_networkx()": "plot",
    "factors.plot()": "plot",
    "cli('lattice a.csv --out a.pdf')": "plot",
}


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    folder = str(tmp_path_factory.mktemp("extras"))
    program = PROGRAM.format(hidden=OPTIONAL, folder=folder, calls=[*NEEDS_NONE, *NEEDS])
    return json.loads(run_python(program).splitlines()[-1])


@pytest.mark.parametrize("call", NEEDS_NONE)
def test_the_core_needs_no_extra(errors, call):
    assert errors.get(call) is None


@pytest.mark.parametrize(("call", "extra"), NEEDS.items())
def test_a_feature_names_the_extra_that_it_needs(errors, call, extra):
    assert errors[call].endswith(f"pip install 'fcars[{extra}]'")


def test_a_scheduler_names_the_dask_extra(tmp_path):
    call = "cli('concepts a.csv --out results --scheduler inproc://none')"
    printed = run_python(PROGRAM.format(hidden="distributed", folder=str(tmp_path), calls=[call]))
    assert json.loads(printed)[call].endswith("pip install 'fcars[dask]'")
