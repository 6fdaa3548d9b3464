import json
import os
import subprocess
from io import BytesIO
from uuid import uuid4

import psycopg
import pytest

from prism_host.client import http
from prism_host.local.upgrades import ExportStep
from prism_host.protocol.errors import NotFoundError
from tests.backup.support import FIRST_FORMAT, files_in
from tests.support.live_server import PRISM, LiveServer, eventually


@pytest.mark.parametrize("size", [0, 2000, 2500])
def test_a_file_goes_up_in_pieces_and_comes_back_whole(server, monkeypatch, size):
    monkeypatch.setattr(http, "_PIECE_BYTES", 1000)
    parcel, content, fetched = str(uuid4()), os.urandom(size), BytesIO()
    access = http.Access(server.url, server.operator_token)
    with http.Client(access, folder=server.project_root) as client:
        client.upload(parcel, BytesIO(content))
        client.download(parcel, fetched)
        assert fetched.getvalue() == content

        client.call("prism_parcel", {"action": "discard", "parcel": parcel})
        with pytest.raises(NotFoundError):
            client.download(parcel, BytesIO())


@pytest.mark.slow
def test_a_restore_under_a_running_server_then_a_kill_during_apply(tmp_path):
    with LiveServer(tmp_path) as server:

        def prism(*words, **options):
            done = server.prism(*words, **options)
            assert done.returncode == 0, done.stdout + done.stderr
            return done.stdout

        # A person on another machine, whose token the backup does not know.
        token = prism("token", "create", "away", "--role", "operator").strip()
        away = {"PRISM_HOME": str(tmp_path / "away"), "PRISM_URL": server.url, "PRISM_TOKEN": token}
        assert "17 records" in prism("restore", FIRST_FORMAT / "demo.prism-backup", env=away)
        assert "PostgreSQL" in prism("recall", "seat holds")
        assert "authority" in prism("migrate", "apply", "--yes")
        export_step = ExportStep.of(server.home)
        exported, backed_up = files_in(export_step.folder), export_step.backup.read_bytes()

        prism("remember", "The ferry has a new bell.", "--pid", "ferry-demo")
        command = [*PRISM, "migrate", "apply", "--yes"]
        with psycopg.connect(server.home.database_url) as database:
            # Only the backup reads this table, so it cannot end before the kill.
            database.execute("LOCK TABLE memory_hookoutput")
            with subprocess.Popen(command, env=server.env, cwd=tmp_path) as applying:
                try:
                    eventually(lambda: any((server.home.path / "parcels").iterdir()))
                finally:
                    applying.kill()
        assert (files_in(export_step.folder), export_step.backup.read_bytes()) == (
            exported,
            backed_up,
        )
        (pending,) = json.loads(prism("migrate", "status", "--json"))["steps"]
        assert pending["id"] == "substrate_export"
        assert "new bell" in prism("recall", "bell")
