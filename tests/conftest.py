import gc
import signal
from contextlib import ExitStack
from functools import cache
from unittest import mock

import pytest
from django.contrib import admin

from memory.index import writer
from memory.index.embedder import Embedder, fetch_model
from prism_host.launcher.stores import embedded_stores
from prism_host.local.home import Home
from tests.support.cluster import copy_cluster
from tests.support.live_server import WAIT_SECONDS, LiveServer

pytest_plugins = ["tests.fixtures"]

# By default the collector runs after every 700 new objects, which takes much of a run.
gc.set_threshold(50_000, 20)
# A server finds the review UI's pages at its first visit, but tests list them beforehand.
admin.autodiscover()


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """Tests that share a server go to one worker. They go first, so that short tests end a run."""
    for item in items:
        if "server" in item.fixturenames:
            item.add_marker(pytest.mark.xdist_group("server"))
        if item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.slow)
    yield
    items.sort(key=lambda item: item.get_closest_marker("slow") is None)
    # What is imported by now lives to the end, so the collector need not visit it again.
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def stores():
    """A real PostgreSQL and Redis, at the addresses that the settings name."""
    # A run that is told to end still tears down, and so leaves no process behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    home = Home.from_environment()
    copy_cluster(home, durable=False)
    with ExitStack() as running:
        for store in embedded_stores(home, durable=False):
            running.callback(store.stop)
            store.start()
            store.wait_until_ready()
        yield


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """No test cuts the power, which is the only thing that `fsync` guards against."""
    with mock.patch("os.fsync"):
        yield


@pytest.fixture(scope="session", autouse=True)
def embedding_model():
    """The real model. Tests write the same texts again and again, and it reads each once."""
    fetch_model()
    embed = cache(Embedder.embed)
    with mock.patch.object(Embedder, "embed", lambda model, text: embed(model, text).copy()):
        yield


@pytest.fixture(scope="session", autouse=True)
def time_enough_to_embed():
    """On a busy machine, a write would leave its vectors and its pairs to a later job."""
    with mock.patch.multiple(
        writer, EMBEDDING_SECONDS=WAIT_SECONDS, _LONGEST_WAIT_SECONDS=WAIT_SECONDS
    ):
        yield


@pytest.fixture(scope="session")
def django_db_modify_db_settings(stores):
    """Makes pytest-django wait for PostgreSQL before it creates the test database."""


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """The running server that end-to-end tests share. Each makes its own projects in it."""
    shared = LiveServer(tmp_path_factory.mktemp("server"))
    copy_cluster(shared.home, durable=False)
    with shared:
        yield shared
