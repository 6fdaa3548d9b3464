import shutil
from pathlib import Path
from tempfile import mkdtemp

import pytest

from prism_host.local.home import project_root
from tests.migration.repositories import Repo
from tests.migration.support import SAMPLES, Imports


@pytest.fixture
def home():
    """A folder that agents may read, with nothing beside what a test puts in it."""
    folder = Path(mkdtemp(dir=project_root()))
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def folder(home):
    (home / "notes").mkdir()
    return home / "notes"


@pytest.fixture
def tidewatch(home):
    """The sample DFW project, with its vault beside it."""
    shutil.copytree(SAMPLES, home, dirs_exist_ok=True)
    return home / "tidewatch"


@pytest.fixture
def imports(call, pid):
    return Imports(call, pid)


@pytest.fixture
def repo(call, home):
    return Repo(call, home / "harbor")
