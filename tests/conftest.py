import signal
from contextlib import ExitStack

import pytest

from memory.index.embedder import fetch_model
from prism_host.launcher.stores import embedded_stores
from prism_host.local.home import Home
from tests.support.live_server import LiveServer

pytest_plugins = ["tests.fixtures"]


@pytest.fixture(scope="session", autouse=True)
def stores():
    """A real PostgreSQL and Redis, at the addresses that the settings name."""
    # A run that is told to end still tears down, and so leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as running:
        for store in embedded_stores(Home.from_environment(), durable=False):
            running.callback(store.stop)
            store.start()
            store.wait_until_ready()
        yield


@pytest.fixture(scope="session", autouse=True)
def embedding_model():
    fetch_model()


@pytest.fixture(scope="session")
def django_db_modify_db_settings(stores):
    """Makes pytest-django wait for PostgreSQL before it creates the test database."""


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The running server that end-to-end tests share. Each makes its own projects in it."""
    with LiveServer(tmp_path_factory.mktemp("server")) as running:
        yield running
