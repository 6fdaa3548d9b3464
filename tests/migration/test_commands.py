import json
from functools import partial
from pathlib import Path

import httpx
import pytest
from django.core.management import CommandError, call_command

from tests.migration.support import commit, git, write
from tests.support.bridge import bridge


def test_manage_py_previews_applies_and_undoes(imports, pid, tidewatch, capsys):
    call_command("migrate_dfw", str(tidewatch), pid=pid)
    assert "This was a preview" in capsys.readouterr().out
    assert imports.records() == []

    call_command("migrate_dfw", str(tidewatch), pid=pid, yes=True, json=True)
    plan_id = json.loads(capsys.readouterr().out)["plan_id"]
    assert len(imports.records()) == 22
    call_command("migrate_dfw", f"--undo={plan_id}")
    assert imports.records() == []
    with pytest.raises(CommandError, match="nothing at"):
        call_command("ingest_docs", str(tidewatch / "missing"), pid=pid)


def test_prism_ingest_applies_only_when_told_to(server, tmp_path):
    write(tmp_path, {"deploy.md": "# Deploys\n\nThey go out on [b]Tuesdays."})
    assert "prism clone ." in server.prism("ingest", tmp_path).stderr
    server.prism("call", "prism_create", "--json", '{"name": "ingested"}')
    ingest = ("ingest", tmp_path, "--pid", "ingested")

    assert "--yes" in server.prism(*ingest).stdout
    assert "1 new" in server.prism(*ingest, "--yes").stdout
    assert "[b]Tuesdays" in server.prism("recall", "deploys", "--pid", "ingested").stdout


@pytest.mark.parametrize("door", ["rest", "mcp"])
def test_over_http_the_server_reads_its_own_disk(server, door):
    headers = {
        "Authorization": f"Bearer {server.operator_token}",
        "Accept": "application/json, text/event-stream",
    }
    client = httpx.Client(base_url=server.url, headers=headers, timeout=120)

    def call(verb, **arguments):
        if door == "rest":
            return client.post(f"/api/v1/verbs/{verb}", json=arguments).json()
        message = {"method": "tools/call", "params": {"name": verb, "arguments": arguments}}
        answer = client.post("/mcp", json={"jsonrpc": "2.0", "id": 1} | message)
        return answer.json()["result"]["structuredContent"]

    with client:
        project = call("prism_create", name=f"imported-over-{door}")
        adr = "# 7. Use cron\n\nDate: 2024-01-10\n\n## Status\n\nAccepted"
        write(Path(project["project_dir"]), {"doc/adr/0007-cron.md": adr})
        ingest = partial(call, "prism_ingest", pid=project["pid"], path="doc/adr")

        assert ingest(dry_run=False)["error"]["code"] == "preview_required"
        assert ingest()["counts"] == {"decision": 1}
        assert ingest(dry_run=False)["applied"]
        record = call("prism_record", action="get", pid=project["pid"], id="ADR-7")

    assert record["provenance"]["source_file"] == "doc/adr/0007-cron.md"


def test_a_dfw_project_is_cloned_migrated_and_recalled_through_mcp(server, tidewatch):
    commit(tidewatch)
    origin = server.project_root / "tidewatch-origin.git"
    git(tidewatch, "clone", "--bare", tidewatch, origin)

    with bridge(server) as editor:
        cloned = editor.call("prism_clone", name="tidewatch", github_repo=str(origin))
        assert cloned["migration_candidate"]
        assert cloned["offers"][0]["verb"] == "prism_migrate_dfw"
        pid = cloned["pid"]
        assert (
            editor.error("prism_migrate_dfw", pid=pid, dry_run=False)["code"] == "preview_required"
        )
        assert editor.call("prism_migrate_dfw", pid=pid)["counts"]["todo"] == 8
        assert editor.call("prism_migrate_dfw", pid=pid, dry_run=False)["applied"]

        briefing = editor.call("prism_start", pid="PID-TW4K2")
        for section in ("todos", "decisions", "plans", "retros"):
            assert briefing[section][0]["provenance"]["migration_source"] == "dfw_vault"
        asked = {"pid": pid, "query": "why did we leave SQLite", "detail": "full"}
        hits = editor.call("semantic_recall", **asked)["results"]

    (found,) = [hit["provenance"] for hit in hits[:3] if hit["text"].startswith("Switched storage")]
    assert found["source_file"] == "context/_DECISIONS_LOG.md"
    assert found["source_created_at"].startswith("2026-02-03")
