"""What the first release stored opens whole. That release wrote these files; never rewrite them.

`whole-store.zip` holds one store three times: as a home with its database in SQL, as a backup and
as an export. Its `rows.json` has the rows of every table that is neither derived nor short-lived.
Each secret that the release left in clear begins with "walrus".
"""

import json
import re
import subprocess
import sys
from zipfile import ZipFile

import psycopg
import pytest
from django.db import connection

from memory.models import Record
from prism_host.client.http import Access, Client
from prism_host.launcher.stores import Postgres, programs_folder
from prism_host.protocol.errors import UnauthenticatedError
from tests.backup.support import FIRST_FORMAT
from tests.deployment.files import ROOT
from tests.support.live_server import LiveServer
from trigraph.models import Entity

# An export grants no rights, and is no log.
NOT_EXPORTED = {"prism_core_auditevent", "prism_core_token", "migration_source.role"}
# What an upgrade may set anew. `assert_it_answers` checks the statuses and the next number.
MAY_DIFFER = {
    "memory_numbersequence.last",
    "memory_record.fingerprint",
    "memory_record.status",
    "prism_core_token.last_used_at",
    "projects_project.remote_key",
}


@pytest.fixture
def store(tmp_path):
    with ZipFile(FIRST_FORMAT / "whole-store.zip") as kept:
        kept.extractall(tmp_path / "store")
    return tmp_path.resolve() / "store"


def rows_in(cursor, table):
    cursor.execute("SET TIME ZONE 'UTC'")
    cursor.execute(f"SELECT to_jsonb(t)::text FROM {table} t")
    return [json.loads(row) for (row,) in cursor.fetchall()]


def assert_every_row_is_kept(cursor, store, but=frozenset()):
    """Later versions may add rows and columns, and must keep every value."""
    lost = []
    for table, old_rows in json.loads((store / "rows.json").read_text()).items():
        rows = rows_in(cursor, table)
        for old in old_rows if table not in but else ():
            kept = {name: old[name] for name in old if f"{table}.{name}" not in MAY_DIFFER | but}
            if not any(row.items() >= kept.items() for row in rows):
                now = next((row for row in rows if row.get("id", 0) == old.get("id")), {})
                lost.append(
                    (table, {k: (v, now.get(k)) for k, v in kept.items() if now.get(k) != v})
                )
    assert lost == []


def assert_it_answers(call):
    def best(query, **where):
        return call("semantic_recall", query=query, **where)["results"][0]["text"]

    def statuses(pid, kind):
        listed = call("prism_record", action="list", pid=pid, kind=kind)["items"]
        return {each["title"] or each["text"]: each["status"] for each in listed}

    assert "pier 3. Größe: 大." in best("Where do ferries wait for the tide?", pid="harbor")
    assert "small pull requests" in best("pull requests", namespace="global:personal")
    assert "narwhal" not in best("The harbourmaster keeps a narwhal.", pid="harbor")
    assert statuses("harbor", "decision") == {
        "Use SQLite": "superseded",
        "Use PostgreSQL": "accepted",
        "Queue on Redis": "superseded",
        "Queue on PostgreSQL": "accepted",
    }
    grafts = statuses("orchard", "decision")
    assert [grafts[f"Graft variety {number}"] for number in range(5)] == [
        "proposed",
        "rejected",
        "proposed",
        "accepted",
        "deprecated",
    ]
    assert statuses("harbor", "todo") == {"Paint the buoys": "open", "Mend the gangway": "done"}
    assert sorted(statuses("harbor", "spec").values())[0] == "active"
    history = call("prism_history", entity_uuid="the dish", pid="harbor")
    assert [state["props"]["port"] for state in history["timeline"]] == [80, 8080]
    assert len(call("prism_inbox")["items"]) == 1
    assert call("prism_todo", action="add", pid="harbor", text="Oil the winch")["number"] == 3


def test_a_whole_export_opens(call, archive, store):
    rebuilt = archive.rebuild_from(store / "export")

    assert rebuilt["faults"] == rebuilt["conflicts"] == rebuilt["warnings"] == []
    assert rebuilt["clear_secrets"] == call("prism_mask")["total"] > 0
    with connection.cursor() as cursor:
        assert_every_row_is_kept(cursor, store, but=NOT_EXPORTED)
    assert_it_answers(call)


@pytest.mark.django_db(transaction=True)
def test_a_whole_backup_opens(call, archive, store):
    restored = archive.restore(store / "prism-backup")

    assert restored["faults"] == []
    assert restored["clear_secrets"] == call("prism_mask")["total"] > 0
    with connection.cursor() as cursor:
        assert_every_row_is_kept(cursor, store)
    assert_it_answers(call)


@pytest.fixture
def old_home(store):
    """The home as the first release left it, with a write in its spool, and `prism up` run."""
    server = LiveServer(store, PRISM_HOME=str((store / "home").rename(store / "old")))
    postgres = Postgres(server.home, durable=False)
    try:
        postgres.start()
        postgres.wait_until_ready()
        load = [programs_folder() / "psql", "--quiet", "--set=ON_ERROR_STOP=1", "--file"]
        subprocess.run([*load, store / "database.sql", server.home.database_url], check=True)
    finally:
        postgres.stop()
    with server:
        yield server


@pytest.mark.slow
def test_a_whole_home_opens_and_its_secrets_can_be_masked(old_home, store):
    def call(verb, token=old_home.operator_token, **arguments):
        return Client(Access(old_home.url, token), folder=store).call(verb, arguments)

    def stored_in_clear():
        dump = [programs_folder() / "pg_dump", old_home.home.database_url]
        return set(re.findall(r"walrus\d+", subprocess.check_output(dump, text=True)))

    with psycopg.connect(old_home.home.database_url, autocommit=True) as database:
        assert_every_row_is_kept(database.cursor(), store)
    assert_it_answers(call)
    tokens = json.loads((store / "tokens.json").read_text())
    assert call("semantic_recall", tokens["ci"], query="pears")["results"]
    with pytest.raises(UnauthenticatedError):
        call("prism_whoami", tokens["leaked"])
    spooled = call("semantic_recall", pid="harbor", query="written offline")["results"][0]
    assert spooled["text"] == "Written offline, with DB_PASSWORD=[masked password] in it."
    assert len(list(old_home.home.backups.glob("*before-upgrade*"))) == 1

    secrets = stored_in_clear()
    preview = old_home.prism("mask").stdout
    assert "password in text, tags, thread" in preview
    assert "walrus" not in preview
    assert stored_in_clear() == secrets >= {"walrus71", "walrus79", "walrus82"}

    assert old_home.prism("mask", "--apply").returncode == 0
    assert stored_in_clear() == set()
    assert "No secret" in old_home.prism("mask").stdout
    masked = call("semantic_recall", pid="harbor", query="staging runs with")["results"][0]
    assert masked["text"] == "Staging runs with DB_PASSWORD=[masked password] for now."
    check = [sys.executable, ROOT / "manage.py", "prism_check"]
    subprocess.run(check, env=old_home.env, check=True)


def assert_the_demo_is_here(call):
    assert (Record.objects.count(), Entity.objects.count()) == (17, 11)
    hits = call("semantic_recall", query="Keep seat holds in Redis", pid="ferry-demo")["results"]
    assert [hit["label"] for hit in hits[:2]] == ["ADR-2", "ADR-1 [historical]"]
    timeline = call("prism_history", entity_uuid="Gangway", pid="ferry-demo")["timeline"]
    assert [state["props"]["name"] for state in timeline] == ["Ticketbox", "Gangway", "Gangway"]


def test_the_first_export_still_opens(call, archive):
    rebuilt = archive.rebuild_from(FIRST_FORMAT / "export")
    assert rebuilt["faults"] == rebuilt["conflicts"] == rebuilt["warnings"] == []
    assert_the_demo_is_here(call)


@pytest.mark.django_db(transaction=True)
def test_the_first_backup_still_opens(call, archive):
    assert archive.restore(FIRST_FORMAT / "demo.prism-backup")["faults"] == []
    assert_the_demo_is_here(call)
