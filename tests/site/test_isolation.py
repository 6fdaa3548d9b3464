"""A token that is tied to one project learns nothing of what lies outside it.

It asks the same questions twice: alone on the server, and again after another project, personal
notes and an inbox have been filled with alike things. No answer may differ, be it in a word, a
count, a score, a hint or the choice of an error.
"""

import json
import math
import re
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import pytest

from prism_core import jobs
from prism_core.caller import Role
from prism_core.jobs import run_job
from prism_core.registry import all_verbs, get_verb
from projects import health, presence
from projects.tasks import sync_bios
from tests.fixtures import AGENT, OPERATOR
from tests.site.doors import (
    READS,
    VERBS,
    arguments_of,
    name_and_action,
    post_verb,
    try_route,
    undone,
)
from tests.site.world import furnish_project, furnish_server
from tests.support.database import dump_database

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
TIME = re.compile(r"\d{4}-\d\d-\d\d(T[\d:.]+(Z|[+-][\d:]+))?")

_RECORDS = ["$record", "$personal", "$item"]
_ENTITIES = ["$entity", "Zanzibar dial", "zanzibar-hu"]
_PROJECTS = ["$pid", "$destroyed", "harbor", "harbo"]
# Each argument that can point at something stored, and what lies outside for it to point at.
POINTERS = {
    "pid": _PROJECTS[:1],
    "target_pid": _PROJECTS,
    "namespace": ["*", "project:$pid", "harbor", "global:personal", "inbox:personal"],
    "id": [*_RECORDS, "$draft"],
    **dict.fromkeys(["supersedes", "source_memory_id", "cause_memory_id"], _RECORDS),
    **dict.fromkeys(["entity_uuid", "subject_uuid", "canonical_uuid"], _ENTITIES),
    **dict.fromkeys(["source_uuid", "target_uuid", "keep_uuid", "merge_uuid"], _ENTITIES[:1]),
    **{name: ["$tag"] for name in ("as_of", "since")},
    **{name: ["$folder"] for name in ("project_dir", "path", "vault_path")},
    "assertion_id": ["$assertion"],
    "wip_state_uuid": ["$wip"],
    "undo": ["$merge"],
    "candidate_id": ["$guess", "$operator_decision"],
    "inbox_id": ["$item", "$discarded"],
    "job_id": ["$job", "$failed_job", "$servers_job"],
    "plan_id": ["$preview", "$applied"],
    "source_id": ["$source"],
    "parcel": ["$parcel"],
}

_QUERY = {"query": "Is the gauge or the Zanzibar dial where I dream of moving the orchard?"}
# Besides those of `VERBS`, with no pid unless they name one.
QUESTIONS = [
    *(
        ("semantic_recall", _QUERY | scope | manner)
        for scope in ({}, {"namespace": "*"})
        for manner in ({}, {"effort": "deep"}, {"fusion": "rrf"}, {"as_of": "2999-01-01"})
    ),
    ("semantic_recall", {"query": "What depends on zanzibar-hub?", "namespace": "*"}),
    ("semantic_recall", {"query": "https://gauge.zanzibar.example ADR-1", "kind": "decision"}),
    ("query_rag", _QUERY),
    ("prism_start", {"identity": "Zanzibar"}),
    ("prism_record", {"action": "list"}),
    ("prism_history", {}),
    ("prism_import", {"action": "list"}),
    *((verb, {}) for verb in ("prism_whois", "prism_review_facts", "prism_review_drafts")),
    *(
        (verb, {"pid": pid})
        for verb in ("prism_status", "prism_restore_project")
        for pid in _PROJECTS
    ),
    ("prism_resolve", {"survey": {"name": "harbor", "project_dir": "$folder"}}),
    ("prism_bind", {"survey": {"name": "harbor", "project_dir": "$folder"}}),
    ("prism_remember", {"text": "The gauge is in Zanzibar."}),
    ("prism_remember_many", {"records": [{"text": "Words", "pid": "$pid"}]}),
    ("prism_remember_many", {"records": [{"text": "Words", "supersedes": ["$record"]}]}),
    *(("prism_todo", {"action": "list", "request_id": each}) for each in ("r1", "unique:r1")),
    *(("prism_remember", {"text": "Words", "request_id": each}) for each in ("r1", "unique:r1")),
]


@pytest.fixture
def no_time_passes(monkeypatch):
    monkeypatch.setattr(presence, "EXPIRES_AFTER", timedelta(hours=1))
    monkeypatch.setattr(health, "_LONGEST_WAIT", timedelta(hours=1))
    monkeypatch.setattr(health, "_WORKER_DUE_AT", math.inf)


def filled(value, world):
    return json.loads(re.sub(r"\$(\w+)", lambda name: world[name[1]], json.dumps(value)))


def calls(own, outside):
    """Every verb on its own things, on the others', and on its own but for one argument."""
    for entry in VERBS:
        ours = arguments_of(entry, outside | own)
        yield entry, ours
        yield entry, arguments_of(entry, outside)
        for field in get_verb(name_and_action(entry)[0]).arguments.model_fields:
            for target in POINTERS.get(field, ()):
                yield entry, ours | {field: filled(target, outside)}
    for target in _ENTITIES:
        edits = {"entity_uuid": filled(target, outside)}
        yield (
            "prism_review_facts",
            {"action": "promote", "candidate_id": own["guess"], "edits": edits},
        )
    yield from ((verb, filled(arguments, outside)) for verb, arguments in QUESTIONS)


def ask(client, entry, arguments):
    """The answer and, where that is a job, how the job ends."""
    with undone():
        response = post_verb(client, entry, arguments)
        if response.json().keys() == {"job_id", "status"}:
            job = {"job_id": response.json()["job_id"]}
            run_job(job["job_id"])
            response = post_verb(client, "prism_job", job)
    return response


def interview(client, own, outside):
    """Each call's answer, without the ids and times that are new at every call."""
    responses = [(entry, each, ask(client, entry, each)) for entry, each in calls(own, outside)]
    for world in (outside | own, outside):
        responses += [
            (route, {}, try_route(client, route, world)) for route in READS if "v1" in route
        ]
    stored = set(UUID.findall(dump_database()))
    names = {value: name for name, value in outside.items() if isinstance(value, str)}

    def plain(text, sent):
        # An error may repeat what it was sent.
        for value in sorted(filter(sent.__contains__, names), key=len, reverse=True):
            text = text.replace(value, f"${names[value]}")
        return TIME.sub("TIME", UUID.sub(lambda id_: id_[0] if id_[0] in stored else "ID", text))

    for entry, arguments, response in responses:
        sent = response.request["PATH_INFO"] + response.request["QUERY_STRING"] + str(arguments)
        yield plain(f"{entry} {arguments}", sent), response.status_code, plain(response.text, sent)


def test_every_argument_that_takes_an_id_is_tried():
    fields = {name for verb in all_verbs() for name in verb.arguments.model_fields}

    assert {name for name in fields if re.search(r"(^|_)(uu|p)?ids?$", name)} <= set(POINTERS)


@pytest.mark.usefixtures("own_disk", "no_time_passes")
@pytest.mark.slow
def test_no_answer_to_a_tied_token_depends_on_anything_outside(api, call):
    own = furnish_project(call, "orchard", "Samarkand")
    # An operator's, so that only the tie stands in its way.
    tied = api(Role.OPERATOR, own["pid"])
    namesake = replace(AGENT, name=post_verb(tied, "prism_whoami", {}).json()["name"])
    # Who is online is kept in Redis, where a call cannot be undone.
    ask(tied, "prism_start", {"identity": "Zanzibar"})
    names = {name for targets in POINTERS.values() for name in re.findall(r"\$(\w+)", str(targets))}
    nothing = {name: str(uuid4()) for name in names | own.keys()}
    nothing |= {"pid": "PID-00000", "destroyed": "PID-00001", "tag": "v1-harbor", "name": "harbor"}
    nothing |= {"folder": str(Path(own["folder"]).with_name("harbor"))}
    # No id can stand in for these, so both interviews send the project's own.
    structures = {name: value for name, value in own.items() if not isinstance(value, str)}
    alone = list(interview(tied, own, nothing | structures))

    outside = furnish_project(call, "harbor", "Zanzibar") | furnish_server(call, "Zanzibar")
    for request_id in ("r1", "unique:r1"):
        call.by(namesake)("prism_capture", text=f"Zanzibar {request_id}", request_id=request_id)
    outside["servers_job"] = str(jobs.enqueue(OPERATOR, sync_bios).id)
    jobs.enqueue(AGENT, sync_bios, pid=outside["pid"])
    beside_others = list(interview(tied, own, outside | structures))

    assert [pair for pair in zip(alone, beside_others, strict=True) if pair[0] != pair[1]] == []
    assert [each for each in alone if each[1] >= 500] == []
    assert sum("Samarkand" in answer for _, _, answer in alone) > 30
