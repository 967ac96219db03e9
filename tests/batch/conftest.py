import secrets

import pytest

import fcars
from tests.support import random_table


@pytest.fixture(scope="session")
def context():
    """Enough concepts for a dozen parts."""
    attributes = [f"a{index}" for index in range(26)]
    return fcars.Context(random_table(0, 400, 26, density=0.47), attributes=attributes)


@pytest.fixture(scope="session")
def expected(context):
    return context.concepts()


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "results"


@pytest.fixture
def finished(context, folder):
    fcars.write_concepts(context, folder)
    return folder


@pytest.fixture(scope="session")
def s3_options():
    """Those of an imitation of S3 on loopback. Its keys are made up."""
    from moto.server import ThreadedMotoServer

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
        server.start()
        endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
        yield {"endpoint_url": endpoint, "key": "test", "secret": "test"}
        server.stop()


@pytest.fixture
def bucket(s3_options):
    """The URL of a new folder, its options, and a file system of the test's own."""
    import fsspec

    files = fsspec.filesystem("s3", **s3_options, use_listings_cache=False)
    name = secrets.token_hex(8)
    files.mkdir(name)
    return f"s3://{name}/results", s3_options, files
