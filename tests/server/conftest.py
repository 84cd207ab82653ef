import threading

import pytest

from earwitness.services.intake import Intake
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


@pytest.fixture
def gate(monkeypatch):
    """Holds every analysis, which goes on reporting its progress, until it is set."""
    analyze, opened = Intake.analyze, threading.Event()

    def held(self, path, destination, told, progress):
        while not opened.wait(0.02):
            progress("Held", 0.5)
        return analyze(self, path, destination, told, progress)

    monkeypatch.setattr(Intake, "analyze", held)
    return opened
