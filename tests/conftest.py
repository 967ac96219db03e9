import os
import shutil

import pytest

from fcars._core import runtime
from tests.databases import mariadb_server, postgres_server
from tests.support import DATA


@pytest.fixture(params=runtime.vector_levels())
def vector_level(request):
    """Run the test once at each vector level that the processor has."""
    fastest = runtime.vector_level()
    runtime.force_vector_level(request.param)
    yield request.param
    runtime.force_vector_level(fastest)


@pytest.fixture(scope="session")
def data():
    """The folder of outside test data."""
    if DATA is None:
        pytest.skip("FCARS_DATA is not set")
    return DATA


@pytest.fixture(scope="session")
def postgres():
    """The options of `psycopg.connect` for a server of the tests' own."""
    with postgres_server() as options:
        yield options


@pytest.fixture(scope="session")
def mariadb():
    """The options of `pymysql.connect` for a server of the tests' own."""
    with mariadb_server() as options:
        yield options


@pytest.fixture(scope="module")
def tab():
    """A page of a real browser, which is offline."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium and "CI" not in os.environ:
        pytest.skip("no chromium")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        yield browser.new_page(offline=True)
        browser.close()


@pytest.fixture
def visit(tab):
    """Open a file in the browser. It must load nothing else, and report no error."""
    opened, requests, errors = [], [], []
    listeners = {
        "request": lambda request: requests.append(request.url),
        "pageerror": lambda error: errors.append(error),
        "console": lambda message: errors.append(message.text),
    }

    def open_file(path):
        opened.append(path.as_uri())
        tab.goto(opened[-1])
        return tab

    for event, listener in listeners.items():
        tab.on(event, listener)
    yield open_file
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert (requests, errors) == (opened, [])
