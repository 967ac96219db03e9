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
