import os
import shutil
import uuid

import pytest

from prism_host.client.http import Access, Client
from prism_host.local.home import Home, ServerConfig
from tests.support.gateway import Gateway
from tests.support.isolation import private_folders


@pytest.fixture
def operator(server):
    """Calls the shared server directly, as its operator."""
    with Client(Access(server.url, server.operator_token), folder=server.project_root) as client:
        yield lambda verb, **arguments: client.call(verb, arguments)


@pytest.fixture
def new_token(operator):
    def create(role="agent", **options):
        name = f"token-{uuid.uuid4().hex[:8]}"
        return operator("prism_token", action="create", name=name, role=role, **options)

    return create


@pytest.fixture
def shared_pid(operator):
    return operator("prism_create", name=f"app-{uuid.uuid4().hex[:8]}")["pid"]


@pytest.fixture
def gateway(server):
    with Gateway(server.url) as running:
        yield running


@pytest.fixture
def home(tmp_path, monkeypatch):
    """Makes this process a machine of its own."""
    for variable, folder in private_folders(tmp_path).items():
        monkeypatch.setenv(variable, folder)
    monkeypatch.setenv("PRISM_MACHINE", "laptop")
    yield Home.from_environment()
    # With nothing left to deliver, any background sender ends.
    shutil.rmtree(os.environ["PRISM_HOME"], ignore_errors=True)


@pytest.fixture
def logged_in(home, gateway, server):
    config = ServerConfig(home, gateway.url, server.operator_token)
    config.save_as_login()
    return config
