import os
from dataclasses import replace
from pathlib import Path

import pytest

from prism_core.dispatch import InProcessServer
from prism_host.local.calls import WorkingFolder
from prism_host.local.git import read_head
from prism_host.local.home import machine_name
from prism_host.local.verbs.dispatch import dispatch
from prism_host.protocol.errors import PrismError
from prism_host.protocol.headers import Origin
from tests.fixtures import AGENT, OPERATOR
from tests.projects.repositories import make_remote
from tests.support.isolation import private_folders


class Host:
    """Calls verbs as the bridge does, with the file work here and the server in process."""

    def __init__(self, caller, folder, *, confined):
        self.caller = caller
        self.working_folder = WorkingFolder(folder, confined)

    def at(self, folder):
        return Host(self.caller, folder, confined=self.working_folder.confined)

    def __call__(self, verb, /, **arguments):
        origin = Origin(machine_name(), *read_head(self.working_folder.path))
        server = InProcessServer(replace(self.caller, origin=origin))
        return dispatch(server, self.working_folder, verb, arguments)

    def refused(self, verb, /, **arguments):
        with pytest.raises(PrismError) as caught:
            self(verb, **arguments)
        return caught.value


@pytest.fixture
def switch_machine(tmp_path, monkeypatch):
    """Gives this process another machine's name and folders, and returns its project root."""

    def switch(name):
        for variable, folder in private_folders(tmp_path / name).items():
            monkeypatch.setenv(variable, folder)
        monkeypatch.setenv("PRISM_MACHINE", name)
        return Path(os.environ["PROJECT_ROOT"])

    return switch


@pytest.fixture(autouse=True)
def root(switch_machine):
    return switch_machine("desk")


@pytest.fixture
def agent(db, root):
    return Host(AGENT, Path.home(), confined=True)


@pytest.fixture
def person(db, root):
    return Host(OPERATOR, Path.home(), confined=False)


@pytest.fixture
def remote(tmp_path):
    return make_remote(tmp_path / "remotes" / "harbor.git")


@pytest.fixture
def cloned(agent, remote):
    return agent("prism_clone", name="harbor", github_repo=str(remote))


@pytest.fixture
def folder(cloned):
    return Path(cloned["project_dir"])
