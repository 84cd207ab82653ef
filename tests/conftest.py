import os

import pytest
from hypothesis import settings

import earwitness
from earwitness.ontology.concepts import Ontology
from earwitness.services import choosing, local
from tests import checkpoints
from tests.builders import GARAGE

# Ray reads this once, and collecting the tests imports it before any of them starts one.
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # for xdist's workers, whose idle threads would spin
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_library(tmp_path_factory):
    """No test reads the user's library, downloads the full set, or crawls with the user's keys."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("EARWITNESS_")]:
            patch.delenv(name)
        patch.setenv("EARWITNESS_LIBRARY", str(tmp_path_factory.mktemp("library")))
        patch.setenv("EARWITNESS_MODELS", "compact")
        yield


@pytest.fixture
def fresh_models():
    """For a test that changes what fills a slot."""
    for cached in (caches := (local.models_of, choosing._best)):
        cached.cache_clear()
    yield
    for cached in caches:
        cached.cache_clear()


@pytest.fixture(scope="session")
def small_checkpoints(tmp_path_factory):
    """By slot."""
    return {slot: make(tmp_path_factory.mktemp(slot)) for slot, make in checkpoints.MAKERS.items()}


@pytest.fixture(scope="session")
def ontology():
    return Ontology()


@pytest.fixture(scope="session")
def garage_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("garage")


@pytest.fixture(scope="session")
def garage(garage_folder):
    """The example, analysed once with the real models."""
    return earwitness.analyze(GARAGE, out=garage_folder, stems=True, formats="all")
