import pytest

from fcars.learn.rmcs import _strong_pool


@pytest.fixture(autouse=True)
def small_members(monkeypatch):
    """The built-in pool is fitted hundreds of times here, and no test is about its size."""
    for name, size in {
        "_N_TREES": 3,
        "_N_ROUNDS": 5,
        "_N_LANDMARKS": 30,
        "_MAX_DENSE_COLUMNS": 8,
    }.items():
        monkeypatch.setattr(_strong_pool, name, size)
