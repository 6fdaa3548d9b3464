"""What must hold afterwards. Each check yields a sentence for every fault that it finds."""

import subprocess
import sys
from contextlib import suppress
from math import isclose
from pathlib import Path
from uuid import UUID

from tests.faults.ledger import ASSERTIONS, INBOX, MARKER, PARTS, PROJECTS
from tests.faults.tasks.graph import ENTITIES

# Counted in SQL, so that a fault in the way that Prism reads cannot hide one in what it stores.
_ROWS = f"""
    SELECT substring(words FROM '{MARKER}'), place, count(*) FROM (
        SELECT text, namespace FROM memory_record WHERE NOT is_withheld OR namespace = '{INBOX}'
        UNION ALL SELECT props ->> 'build', '{ASSERTIONS}' FROM trigraph_assertion
        UNION ALL SELECT props ->> 'path', '{PARTS}' FROM trigraph_assertion
        UNION ALL SELECT name, '{PROJECTS}' FROM projects_project
    ) AS stored (words, place)
    WHERE words ~ '{MARKER}' GROUP BY 1, 2
"""
# Rows that commit together, and of which only one is there.
_HALVES = {
    "a capture without its inbox item": f"""
        SELECT id FROM memory_record WHERE namespace = '{INBOX}'
        EXCEPT SELECT record_id FROM inbox_inboxitem
    """,
    "a note from an item that is not marked as triaged": """
        SELECT id FROM memory_record WHERE inbox_id IS NOT NULL
        EXCEPT SELECT promoted_to_id FROM inbox_inboxitem WHERE status = 'triaged'
    """,
    "a record without its audit row": """
        SELECT id FROM memory_record WHERE source_key = ''
        EXCEPT SELECT targets[1] FROM prism_core_auditevent WHERE action = 'record.revise'
        EXCEPT SELECT unnest(targets) FROM prism_core_auditevent
        WHERE action IN ('record.create', 'document.submit')
    """,
    "an audit row without its record": """
        SELECT unnest(targets) FROM prism_core_auditevent WHERE action = 'record.create'
        EXCEPT SELECT id FROM memory_record
        EXCEPT SELECT unnest(targets) FROM prism_core_auditevent WHERE action = 'record.forget'
    """,
    "a forgotten record that is still there": """
        SELECT unnest(targets) FROM prism_core_auditevent WHERE action = 'record.forget'
        INTERSECT SELECT id FROM memory_record
    """,
    "a record that is retired as a repeat without the verdict, or the other way round": """
        SELECT later_id FROM memory_verdict JOIN memory_record AS later ON later.id = later_id
        WHERE choice = 'repeats' AND (undone_at IS NULL) = (retired_at IS NULL)
    """,
    # No task does one of these twice to a record.
    "a record to which a change was made twice": """
        SELECT targets[1] FROM prism_core_auditevent
        WHERE action ~ '^(record|pair)\\.' AND action <> 'record.update'
        GROUP BY targets[1], action HAVING count(*) > 1
    """,
    # The kit's documents are withheld until they are approved.
    "a record that an import left staged": f"""
        SELECT id FROM memory_record WHERE is_withheld AND namespace <> '{INBOX}'
        EXCEPT SELECT record_id FROM memory_document
    """,
}
_STATES = """
    SELECT record.id::text, array_remove(ARRAY[
        CASE WHEN retired_at IS NOT NULL THEN 'retired' END,
        CASE WHEN NOT is_newest THEN 'revised' WHEN superseded_at IS NOT NULL THEN 'superseded' END,
        CASE WHEN status = 'done' THEN 'done' END,
        CASE WHEN doubts <> '[]' THEN 'doubted' END,
        CASE WHEN confirmed_at IS NOT NULL THEN 'confirmed' END,
        (SELECT 'pinned' FROM memory_pin WHERE record_id = record.id LIMIT 1)
    ], NULL) || ARRAY(
        SELECT choice::text FROM memory_verdict WHERE earlier_id = record.id AND undone_at IS NULL
    )
    FROM memory_record AS record LEFT JOIN memory_anchors ON record_id = record.id
    WHERE record.id = ANY(%s::uuid[])
"""
# A kill may keep a client from reopening the capture that it has discarded.
_RETIRED = f"""
    SELECT substring(text FROM '{MARKER}') FROM memory_record
    WHERE retired_at IS NOT NULL AND namespace <> '{INBOX}'
       OR id IN (SELECT record_id FROM inbox_inboxitem WHERE status = 'discarded')
"""
# By the words of each kind of write, and by their meaning alone.
_QUESTIONS = (
    *("gauge checked at dawn", "locker code", "mail queue", "lacks an index", "berth 7"),
    *("reading 3", "valve painted", "cabinet combination", "sluggish database", "lubrication"),
)


def stored_rows(database):
    return {(marker, place): rows for marker, place, rows in database.execute(_ROWS)}


def writes_are_there_once(ledger, database):
    stored = stored_rows(database)
    for write in ledger.writes:
        rows = stored.pop((write.marker, write.place), 0)
        if rows and write.is_forgotten:
            yield f"{write} was forgotten, and is still there"
        elif rows > write.rows:
            yield f"{write} is duplicated: {rows} rows for {write.rows}"
        elif 0 < rows < write.rows:
            yield f"{write} is there in part: {rows} rows of {write.rows}"
        elif not rows and write.answer is not None and not write.may_be_forgotten:
            yield f"{write} was acknowledged, and is lost"
    for marker, place in stored:
        yield f"{marker} is in {place}, where nobody sent it"
    for fault, query in _HALVES.items():
        yield from (f"{row} is {fault}" for (row,) in database.execute(query))


def changes_hold(ledger, database):
    """Each record is as the last acknowledged change left it, or as an unanswered one would."""
    stored = dict(database.execute(_STATES, [list(ledger.states)]).fetchall())
    for record, possible in ledger.states.items():
        if record not in stored or set(stored[record]) not in possible:
            yield f"{record} is {stored.get(record)}, and should be {[*map(sorted, possible)]}"


def forgotten_words_are_in_no_file(ledger, home):
    """Nor are their records' ids in the search files. Backups and PostgreSQL may keep both."""
    traces = {}
    for write in (write for write in ledger.writes if write.is_forgotten):
        traces[write.marker.encode()] = write
        if "id" in write.answer:
            traces[UUID(write.answer["id"]).bytes] = write
    for top in set(home.path.iterdir()) - {home.embedded_database, home.backups}:
        for path in filter(Path.is_file, [top, *top.rglob("*")]):
            with suppress(FileNotFoundError):
                content = path.read_bytes()
                held = {str(write) for trace, write in traces.items() if trace in content}
                yield from (f"{write} was forgotten, and is in {path}" for write in sorted(held))


def writes_are_recalled(writes, database, call):
    """A record by a search for its marker, and a transition in its entity's timeline.

    One that was retired, discarded or forgotten must not be.
    """
    stored, retired = stored_rows(database), {marker for (marker,) in database.execute(_RETIRED)}
    moved = {marker for marker, place in stored if place != INBOX}
    pids = {write.answer["pid"] for write in writes if write.place == ASSERTIONS}
    builds = {build for pid in pids for name in ENTITIES for build in _builds(call, pid, name)}
    for write in writes:
        if write.place == ASSERTIONS:
            is_found = write.marker in builds
        elif write.place == PARTS:
            part = {"pid": write.answer["pid"], "entity_uuid": write.marker}
            is_found = bool(call("prism_history", part)["timeline"])
        elif write.place == PROJECTS:
            is_found = all(call("prism_status", {"pid": write.marker})["invariant"].values())
        else:
            # A triaged item has left the inbox for its project.
            namespace = "*" if write.place == INBOX and write.marker in moved else write.place
            hits = call("semantic_recall", {"query": write.marker, "namespace": namespace})
            is_found = any(write.marker in hit["text"] for hit in hits["results"])
        is_gone = write.may_be_forgotten and (write.marker, write.place) not in stored
        if is_found == (is_gone or write.marker in retired):
            yield f"{write} is {'still' if is_found else 'not'} recalled"


def rankings(call, pids):
    """For each question, the scores of the best records by their ids."""
    return {
        f"{query!r} in {pid}": {
            hit["id"]: hit["score"]
            for hit in call("semantic_recall", {"pid": pid, "query": query, "limit": 50})["results"]
        }
        for pid in pids
        for query in _QUESTIONS
    }


def rankings_agree(survived, fresh):
    """Scores show a stale index even where the hits, which are read from the database, hide it."""

    def differ(one, other):
        return not isclose(one, other, rel_tol=1e-3, abs_tol=1e-3)

    for question, before in survived.items():
        after = fresh[question]
        # Records that tie for the last place may take turns in it.
        if (
            len(before) != len(after)
            or any(map(differ, sorted(before.values()), sorted(after.values())))
            or any(differ(before[record], after[record]) for record in before.keys() & after.keys())
        ):
            yield f"a new search index answers {question} differently"


def jobs_succeeded(ledger, database):
    rows = database.execute("SELECT id::text, kind, status, error FROM prism_core_job").fetchall()
    for job, kind, status, error in rows:
        if status != "succeeded":
            yield f"the job {kind} {job} is {status} {error or ''}"
    promised = {write.answer.get("job_id") for write in ledger.acknowledged} - {None}
    yield from (f"the job {job} is lost" for job in promised - {row[0] for row in rows})


def index_has_caught_up(call):
    if waiting := call("prism_embedding_backlog", {})["records"]:
        yield f"{waiting} records have no vector"
    for project in call("prism_status", {"limit": 1000})["items"]:
        if project["pending_index"]:
            yield f"{project['pid']} has {project['pending_index']} records pending"


def invariants_hold(server):
    command = [sys.executable, "-m", "django", "prism_check", "--settings=prism_site.settings"]
    done = subprocess.run(command, env=server.env, capture_output=True, text=True)
    if done.returncode:
        broken = [line for line in done.stdout.splitlines() if not line.startswith("ok")]
        yield "\n".join(["prism_check failed:", *broken, done.stderr])


def spool_is_empty(server):
    for path in (server.home.path / "spool").glob("*/*"):
        if path.suffix in (".json", ".refused"):
            yield f"the spool still holds {path.name}"


def _builds(call, pid, entity):
    arguments = {"pid": pid, "entity_uuid": entity, "limit": 1000, "offset": 0}
    while timeline := call("prism_history", arguments)["timeline"]:
        yield from (state["props"].get("build") for state in timeline)
        arguments["offset"] += len(timeline)
