import signal
import subprocess
from contextlib import ExitStack, closing

import psycopg
import pytest
import redis
from django.db import connection

from prism_host.launcher.processes import ProcessRef
from prism_host.launcher.stores import Postgres, Redis, external_redis_fault, store_process_options
from prism_host.local.home import Home
from prism_host.protocol.errors import UnavailableError
from tests.support.live_server import eventually


def test_postgres_has_pgvector_and_folds_case_beyond_ascii(db):
    with connection.cursor() as cursor:
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")
        cursor.execute("SELECT '[0,3]'::vector <-> '[4,0]', lower('ÉCOLE')")
        assert cursor.fetchone() == (5, "école")


def test_the_stores_listen_only_in_a_private_folder(db):
    home = Home.from_environment()
    with connection.cursor() as cursor:
        cursor.execute("SHOW listen_addresses")
        assert cursor.fetchone() == ("",)
    assert redis.from_url(home.redis_url).config_get("port") == {"port": "0"}
    assert home.sockets.stat().st_mode & 0o777 == 0o700


def test_postgres_starts_past_a_lock_whose_process_id_was_recycled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("a b,é")
    folder.chmod(0o700)
    home = Home(folder)
    postgres = Postgres(home, durable=False)
    with ExitStack() as cleanup:
        cleanup.callback(postgres.stop)
        postgres.start()
        postgres.wait_until_ready()
        lock_file = postgres.data / "postmaster.pid"
        _, *rest = lock_file.read_text().splitlines()
        postgres.stop()
        stranger = subprocess.Popen(["sleep", "600"], **store_process_options())
        cleanup.enter_context(stranger)
        cleanup.callback(stranger.kill)
        lock_file.write_text("\n".join([str(stranger.pid), *rest, ""]))
        lock_file.chmod(0o644)

        postgres.start()
        postgres.wait_until_ready()

        with psycopg.connect(home.database_url) as database:
            assert database.execute("SELECT current_database()").fetchone() == ("prism",)
        assert stranger.poll() is None
    assert folder.stat().st_mode & 0o777 == 0o700


def test_postgres_starts_at_once_after_a_kill_that_left_a_backend_busy(tmp_path_factory):
    home = Home(tmp_path_factory.mktemp("killed"))
    postgres = Postgres(home, durable=False)
    with ExitStack() as cleanup:
        cleanup.callback(postgres.stop)
        postgres.start()
        postgres.wait_until_ready()
        busy, watching = (
            cleanup.enter_context(closing(psycopg.connect(home.database_url, autocommit=True)))
            for _ in range(2)
        )
        backend = ProcessRef.of(busy.info.backend_pid, signal.SIGQUIT)
        cleanup.callback(backend.end)
        busy.pgconn.send_query(b"DO 'BEGIN LOOP END LOOP; END'")
        at_work = "SELECT FROM pg_stat_activity WHERE starts_with(query, 'DO')"
        eventually(lambda: watching.execute(at_work).rowcount)
        postgres.process.find().kill()
        eventually(lambda: not postgres.is_running())

        postgres.stop()
        postgres.start()

        assert postgres.becomes_ready()
        assert backend.find() is None


def test_a_link_in_place_of_the_socket_folder_is_refused(tmp_path):
    home = Home(tmp_path / ("long" * 25))
    home.sockets.symlink_to(tmp_path)
    try:
        with pytest.raises(UnavailableError, match="is a link"):
            Redis(home).start()
    finally:
        home.sockets.unlink()


def test_an_external_redis_that_does_not_answer_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PRISM_REDIS_URL", Home.from_environment().redis_url)
    assert external_redis_fault() is None

    monkeypatch.setenv("PRISM_REDIS_URL", f"unix://{tmp_path}/gone")
    assert f"{tmp_path}/gone" in external_redis_fault()
