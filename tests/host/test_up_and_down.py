"""The server's life through the real command. Each start takes seconds, so tests share them."""

import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import httpx
import psutil
import psycopg
import pytest
import redis

from prism_host.launcher import start_detached
from prism_host.launcher.demand import ask_for_worker, clear_demand, is_worker_wanted
from prism_host.launcher.state import SUPERVISOR, State
from prism_host.local.home import Home
from tests.support.isolation import another_application
from tests.support.live_server import PRISM, LiveServer, eventually, free_port

pytestmark = pytest.mark.xdist_group("own_server")

CHILDREN = ["postgres", "redis", "worker", "web"]


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    neo4j = f"bolt://neo4j:password@127.0.0.1:{free_port()}"
    server = LiveServer(
        tmp_path_factory.mktemp("up"), PRISM_BACKUP_KEEP="30", PRISM_NEO4J_URL=neo4j
    )
    yield server
    server.stop()


@pytest.fixture
def own_server(shared):
    """A running server that a test may kill, unlike the one that all tests share."""
    if not shared.url:
        shared.start()
    return shared


def process_of(server, name):
    known = State.read(server.home).processes.get(name)
    return known and known.find()


def wanted_process_of(server, name):
    ask_for_worker(server.home)
    return process_of(server, name)


def family_of(server):
    supervisor = process_of(server, SUPERVISOR)
    return [supervisor, *supervisor.children(recursive=True)]


def survivors(processes):
    states = {p.pid: p.info["status"] for p in psutil.process_iter(["status"]) if p in processes}
    return [pid for pid, status in states.items() if status != psutil.STATUS_ZOMBIE]


def answers(server):
    return server.prism("call", "prism_sign_in_link").returncode == 0


def test_up_prints_a_link_that_signs_in_and_the_next_command(own_server):
    before = process_of(own_server, SUPERVISOR)
    printed = own_server.start().stdout
    link = next(line.split()[-1] for line in printed.splitlines() if "Sign in:" in line)

    assert link.startswith(own_server.url)
    assert httpx.get(link, trust_env=False, timeout=60).status_code < 400
    assert "prism connect" in printed
    assert process_of(own_server, SUPERVISOR) == before


def test_secrets_and_logs_are_private(own_server):
    home = own_server.home
    private = [
        home.operator_token_file,
        home.secret_key_file,
        home.state_file,
        home.logs,
        home.sockets,
    ]
    assert [path for path in private if path.stat().st_mode & 0o077] == []


def test_every_child_comes_back_after_kill_9(own_server):
    killed = {name: eventually(partial(wanted_process_of, own_server, name)) for name in CHILDREN}
    descendants = [child for process in killed.values() for child in process.children()]
    for process in killed.values():
        process.kill()

    for name, old in killed.items():
        eventually(lambda n=name, old=old: wanted_process_of(own_server, n) not in (None, old))
    eventually(lambda: answers(own_server))
    with redis.from_url(own_server.home.redis_url) as queue:
        # The worker is waiting for messages again.
        eventually(lambda: "brpop" in [client["cmd"] for client in queue.client_list()])
    assert survivors(descendants) == []


def test_bridges_starting_at_once_replace_a_killed_supervisor_once(own_server, monkeypatch):
    url, token, family = own_server.url, own_server.operator_token, family_of(own_server)
    family[0].kill()
    eventually(lambda: own_server.url is None)
    for variable, value in own_server.env.items():
        monkeypatch.setenv(variable, value)
    monkeypatch.delenv("PRISM_BACKUP_KEEP")
    monkeypatch.setenv("PRISM_NEO4J_URL", "")

    with ThreadPoolExecutor() as bridges:
        assert set(bridges.map(start_detached, [own_server.home] * 3)) == {url}

    assert survivors(family) == []
    assert own_server.operator_token == token
    for name in ("PRISM_BACKUP_KEEP", "PRISM_NEO4J_URL"):
        assert process_of(own_server, "web").environ()[name] == own_server.env[name]
    assert answers(own_server)


def test_down_clears_what_a_killed_supervisor_left(own_server):
    # With Neo4j set, a worker is on its way, and the supervisor must not die while it starts one.
    eventually(partial(wanted_process_of, own_server, "worker"))
    family = family_of(own_server)
    family[0].kill()

    assert "stopped" in own_server.stop().stdout
    assert survivors(family) == []
    assert "not running" in own_server.stop().stdout


def test_only_up_embedded_takes_a_home_back_from_an_outside_database(shared):
    shared.stop()
    replace(State.read(shared.home), external_database=True).write(shared.home)
    refused = shared.prism("up", "--detach")
    assert (refused.returncode, shared.url) == (1, None)
    assert "--embedded" in refused.stderr

    outside = {"PRISM_DATABASE_URL": f"postgresql://prism@127.0.0.1:{free_port()}/gone"}
    started = shared.prism("up", "--detach", "--embedded", env=outside)

    assert started.returncode == 0, started.stderr
    assert process_of(shared, "postgres")
    assert answers(shared)
    assert not State.read(shared.home).external_database


def test_a_start_with_nothing_to_do_runs_neither_preparation_nor_worker(tmp_path):
    with LiveServer(tmp_path, PRISM_BACKUP_KEEP="0") as server:
        server.stop()
        server.home.operator_token_file.unlink()
        server.start()
        assert server.prism("call", "prism_create", "--json", '{"name": "harbor"}').returncode == 0
        assert not is_worker_wanted(server.home)
        assert State.read(server.home).processes.keys() == {SUPERVISOR, "postgres", "redis", "web"}

        # A job brings a worker, which leaves once nobody has asked for it lately.
        assert server.prism("backup", tmp_path / "made-by-the-worker").returncode == 0
        worker = process_of(server, "worker")
        eventually(lambda: clear_demand(server.home) or not worker.is_running())
        assert "restarting" not in server.home.supervisor_log.read_text()

        # Neither a worker nor a later start touches tables that another version has made.
        with psycopg.connect(server.home.database_url, autocommit=True) as database:
            database.execute(
                "INSERT INTO django_migrations (app, name, applied) VALUES ('memory', 'x', now())"
            )
        ask_for_worker(server.home)
        eventually(lambda: "was upgraded" in (server.home.logs / "worker.log").read_text())
        server.stop()
        refused = server.prism("up", "--detach")
        assert (refused.returncode, server.url) == (1, None)
        assert "newer version" in refused.stderr


def test_external_stores_replace_the_embedded_ones_and_ctrl_c_ends_it_all(tmp_path):
    outside = Home.from_environment()
    with psycopg.connect(outside.database_url, autocommit=True) as database:
        database.execute("CREATE DATABASE external")
    server = LiveServer(
        tmp_path,
        PRISM_DATABASE_URL=outside.database_url.removesuffix("prism") + "external",
        PRISM_REDIS_URL=f"{outside.redis_url}?db=9",
        **another_application(tmp_path),
    )
    theirs = redis.from_url(f"{outside.redis_url}?db=9")
    theirs.lpush("celery", "their task")
    (tmp_path / "memory").mkdir()
    (tmp_path / "memory" / "__init__.py").write_text("raise SystemExit('imported a user folder')")
    command = [*PRISM, "up", "--port", str(server.port)]

    with subprocess.Popen(command, env=server.env, cwd=tmp_path) as terminal:
        try:
            eventually(lambda: server.url or terminal.poll() is not None)
            assert answers(server)
            family = family_of(server)
            job = server.prism("backup", tmp_path / "made-by-the-worker")
            eventually(lambda: theirs.exists("prism:worker"))
        finally:
            terminal.send_signal(signal.SIGINT)

    assert job.returncode == 0, job.stderr
    assert [key for key in theirs.scan_iter() if not key.startswith(b"prism:")] == [b"celery"]
    assert theirs.exists("prism:_kombu.binding.prism")
    assert theirs.lrange("celery", 0, -1) == [b"their task"]
    assert terminal.returncode == 0
    assert survivors(family) == []
    assert not (server.home.path / "postgres").exists()
    assert not server.home.sockets.exists()
