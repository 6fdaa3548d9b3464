import json
import subprocess

import pytest

from prism_host.local.upgrades import ExportStep
from tests.backup.support import FIRST_FORMAT, files_in
from tests.support.live_server import PRISM, LiveServer, eventually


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
        with subprocess.Popen(command, env=server.env, cwd=tmp_path) as applying:
            eventually(lambda: any((server.home.path / "parcels").iterdir()))
            applying.kill()
        assert (files_in(export_step.folder), export_step.backup.read_bytes()) == (
            exported,
            backed_up,
        )
        (pending,) = json.loads(prism("migrate", "status", "--json"))["steps"]
        assert pending["id"] == "substrate_export"
        assert "new bell" in prism("recall", "bell")
