"""One of everything that Prism stores, by name, with a telltale word in every text."""

from base64 import b64encode
from pathlib import Path
from uuid import uuid4

from backup import transfers
from memory.models import Anchors, HookOutput, Pair, Record, Verdict
from migration.models import Source
from prism_core.models import AuditEvent, Job
from projects.services import archive_project, create_project
from tests.fixtures import OPERATOR
from tests.site.doors import TURN
from trigraph.models import Assertion


def furnish_project(call, name, word):
    """A new project with a folder on the server, and one of all that a project can hold."""
    created = call("prism_create", name=name)
    pid, folder, lower = created["pid"], Path(created["project_dir"]), word.lower()
    (folder / "docs").mkdir()
    (folder / "docs" / f"{lower}.md").write_text(f"# {word}\n\nA chart of {word}.")

    def here(verb, **arguments):
        return call(verb, pid=pid, **arguments)

    def entity(key):
        props = {"key": key, "url": f"https://{key}.{lower}.example"}
        return here("prism_entity", type_name="Component", initial_props=props)

    gauge, pump, valve, tap, named = map(entity, ["gauge", "pump", "valve", "tap", f"{lower}-hub"])
    here("prism_link", source_uuid=named["uuid"], relation="DEPENDS_ON", target_uuid="gauge")
    here("prism_alias", canonical_uuid="gauge", surface_form=f"{word} dial")
    Assertion.objects.filter(id=named["assertion_id"]).update(cause_tag=f"v1-{name}")
    file = {"path": "plan.md", "content": b64encode(f"# Plan\n\nSail to {word}.".encode()).decode()}
    trees = [{"root": "/elsewhere/docs", "files": [file]}]
    snapshot = {"method": "folder", "path": "/elsewhere/docs", "trees": trees}
    for dry_run in (True, False):
        here("prism_import_snapshot", snapshot=snapshot, dry_run=dry_run)
    source = Source.objects.get(project__pid=pid)
    Source.objects.filter(id=source.id).update(follow=True)
    here("prism_todo", action="add", text=f"Chart {word}")
    doubted = here("prism_todo", action="add", text=f"Tidy {lower}.py")["id"]
    anchor = {"kind": "path", "name": f"{lower}.py", "paths": [f"{lower}.py"]}
    findings = [
        {
            "id": doubted,
            "anchoring": {"anchors": [anchor], "found_at": "2026-03-01T00:00:00Z"},
            "doubts": [{"reason": "code", "message": f"{lower}.py was removed."}],
        }
    ]
    here("prism_anchors", action="report", findings=findings)
    here("prism_wrap", summary=f"Reached {word}.")
    here("prism_start", identity=word)
    # The briefing has checked the todo against the folder, and found no fault.
    again = {"id": doubted, "doubts": findings[0]["doubts"]}
    here("prism_anchors", action="report", findings=[again])
    error = {"code": "clone_failed", "message": f"No way to {word}.", "hint": "Check it."}
    failed = Job.objects.create(
        kind="project.clone",
        pid=pid,
        role="agent",
        status=Job.Status.FAILED,
        error=error,
        finished_at=source.created_at,
    )
    guess = {"canonical_uuid": "gauge", "surface_form": f"{lower} meter", "authority_tier": 3}
    new_key = {"subject_uuid": "gauge", "predicate": "key", "value": f"{lower}-gauge"}
    draft = {"content": f"{word} by ferry.", "metadata": {"doc_type": "spec", "slug": lower}}
    record = here("prism_decide", title=word, decision=f"The gauge is in {word}.")["id"]
    here(
        "prism_decide", title=word, decision=f"Leave {word}?", status="proposed", supersedes=record
    )
    earlier, later, held, also_held = (
        here("prism_remember", text=text)["id"]
        for text in (
            f"The {word} mail queue runs on Redis.",
            f"We moved the {word} mail queue from Redis to PostgreSQL.",
            f"Lunch in {word} is at noon.",
            f"Lunch in {word} is soup.",
        )
    )
    here("prism_review_pairs", action="both_hold", id=held, by=also_held)
    here("prism_record", action="pin", id=held)
    output = {"editor": "codex", "hook": "prompt", "characters": 99, "record_ids": [record]}
    here("prism_hook", action="report", output=output | {"conversation": lower})
    turn = TURN | {"key": "b" * 32, "text": f"We spoke of {word}."}
    talk = here("prism_conversations", action="preview", turns=[turn])["plan_id"]
    call("prism_import", action="apply", plan_id=talk)
    retired = here("prism_todo", action="add", text=f"Paint {word}")["id"]
    here("prism_record", action="retire", id=retired)
    rejected = here("inject_to_rag", **draft | {"content": f"{word} by air."})["id"]
    call.by(OPERATOR)("prism_review_drafts", action="reject", id=rejected)
    return {
        "turn": str(Record.objects.get(project__pid=pid, kind="conversation").id),
        "pid": pid,
        "name": name,
        "folder": str(folder),
        "tag": f"v1-{name}",
        "record": record,
        "talk": talk,
        "todo": doubted,
        "done": here("prism_todo", action="add", text=f"Find {word}", status="done")["id"],
        "retired": retired,
        "rejected_draft": rejected,
        "linked": named["uuid"],
        "earlier": earlier,
        "later": later,
        "pair": str(Pair.objects.get(earlier=earlier, later=later).id),
        "held": held,
        "also_held": also_held,
        "verdict": str(Verdict.objects.get(earlier=held).id),
        "findings": findings,
        "hook_output": str(HookOutput.objects.get(project__pid=pid).id),
        "doubt": str(Anchors.objects.get(record=doubted).id),
        "entity": gauge["uuid"],
        "other_entity": pump["uuid"],
        "assertion": gauge["assertion_id"],
        "merge": here("prism_merge", keep_uuid=valve["uuid"], merge_uuid=tap["uuid"])["merge_id"],
        "wip": here("prism_wip", entity_uuid="gauge", props={"at": word})["state"]["uuid"],
        "guess": here("prism_alias", **guess)["candidate_id"],
        "operator_decision": here("prism_fact", **new_key)["candidate_id"],
        "draft": here("inject_to_rag", **draft)["id"],
        "snapshot": snapshot,
        "source": str(source.id),
        "applied": str(source.plan_id),
        "preview": here("prism_import_snapshot", snapshot=snapshot)["plan_id"],
        "job": str(Job.objects.filter(pid=pid, status=Job.Status.SUCCEEDED).first().id),
        "failed_job": str(failed.id),
        "event": str(AuditEvent.objects.filter(pid=pid).first().id),
    }


def furnish_server(call, word):
    """One of all that belongs to no living project."""
    as_operator, parcel = call.by(OPERATOR), str(uuid4())
    transfers.path_of(parcel).write_bytes(b"PK")
    discarded = call("prism_capture", text=f"Sell the gauge in {word}?")["id"]
    call("prism_triage", action="discard", inbox_id=discarded)
    return {
        "destroyed": archive_project(OPERATOR, create_project(OPERATOR, name=word.lower())).pid,
        "personal": call("prism_remember", scope="personal", text=f"I dream of {word}.")["id"],
        "item": call("prism_capture", text=f"Move the orchard to {word}?")["id"],
        "discarded": discarded,
        "token": as_operator("prism_token", action="create", name=word.lower(), role="reader")[
            "id"
        ],
        "parcel": parcel,
    }
