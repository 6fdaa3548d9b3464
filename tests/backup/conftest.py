import pytest

from tests.backup.support import backup_client_for
from tests.fixtures import OPERATOR


@pytest.fixture
def call(call):
    return call.by(OPERATOR)


@pytest.fixture
def archive(call):
    return backup_client_for(call)


@pytest.fixture
def folder(tmp_path):
    return tmp_path.resolve() / "export"


@pytest.fixture(autouse=True)
def backup_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("PRISM_BACKUP_DIR", str(tmp_path / "backups"))
    return tmp_path / "backups"
