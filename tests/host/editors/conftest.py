from types import SimpleNamespace

import pytest

from prism_host.cli.commands import run
from tests.support.isolation import private_folders


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A person's home, with a space in its path, and a project to work in."""
    root = tmp_path / "my files"
    for variable, folder in private_folders(root).items():
        monkeypatch.setenv(variable, folder)
    monkeypatch.chdir(root / "code")
    return root / "home"


@pytest.fixture
def prism(capsys):
    def command(*words):
        with pytest.raises(SystemExit) as ended:
            run(list(words))
        return SimpleNamespace(code=ended.value.code, **capsys.readouterr()._asdict())

    return command
