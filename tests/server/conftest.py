import pytest

from tests.server.hosts import Host
from tests.shelves import stock, village


@pytest.fixture
def host(tmp_path):
    """With an empty library."""
    with Host(tmp_path / "library") as running:
        yield running


@pytest.fixture(scope="module")
def village_host(tmp_path_factory):
    stock(folder := tmp_path_factory.mktemp("village"), *village())
    with Host(folder) as running:
        yield running
