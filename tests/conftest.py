import os
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.data import Data
from tests.support.video import Video

if "PYTEST_XDIST_WORKER" in os.environ:  # torch's threads would spin on each other's cores
    os.environ.setdefault("OMP_NUM_THREADS", "1")

pytest_plugins = ["tests.support.fixtures"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--examples", type=int, default=3, help="generated requests per API call")
    parser.addoption(
        "--production",
        action="store_true",
        help="run sites on real PostgreSQL, Redis and S3 servers, not on SQLite and local files",
    )


@pytest.fixture(scope="session")
def shared():
    """Real challenge data, photographs and reference values, which are not part of the project."""
    folder = Path(os.environ.get("HDRBOARD_SHARED", Path(__file__).parents[2] / "shared"))
    if not (folder / "ntire").is_dir():
        pytest.skip("the sample data is not here")
    return folder


@pytest.fixture(scope="session")
def ntire(shared):
    return shared / "ntire"


@pytest.fixture(scope="session")
def photos(shared):
    return shared / "photos"


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    return Data(tmp_path_factory.mktemp("data"))


@pytest.fixture(scope="session")
def video(tmp_path_factory):
    return Video(tmp_path_factory.mktemp("video") / "split")
