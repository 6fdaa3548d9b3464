"""Every verb, action, route and hook: a call that would work, and who may make it.

A `$name` stands for that entry of the `world` fixture.
"""

import json
from contextlib import contextmanager
from string import Template
from typing import NamedTuple

from django.db import transaction


class Statuses(NamedTuple):
    reader: int
    agent: int
    # An operator's token, tied to another project: only the tie can stop it.
    outsider: int
    operator: int
    anonymous: int = 401
    # An operator who is signed in, and sends no token.
    browser: int = 401


# Of one project, which does not exist for an outsider.
READ = Statuses(200, 200, 404, 200)
WRITE = Statuses(403, 200, 404, 200)
OPERATE = Statuses(403, 403, 404, 200)
# Of no one project, and so closed to an outsider.
READ_ALL = Statuses(200, 200, 403, 200)
WRITE_ALL = Statuses(403, 200, 403, 200)
OPERATE_ALL = Statuses(403, 403, 403, 200)
# Each caller is answered with its own share.
ANY_TOKEN = Statuses(200, 200, 200, 200)
# Past the permissions, an operator is told that there is no Neo4j.
NEO4J = OPERATE_ALL._replace(operator=400)

_HERE = {"pid": "$pid"}
_TEXT = _HERE | {"text": "Words"}
_GAUGE = {"subject_uuid": "$entity"}
_SURVEY = {"survey": {"name": "new", "project_dir": "/elsewhere/new", "claimed_pid": "$pid"}}
_WIP = {"entity_uuid": "$entity", "props": {"port": 1}}
_LINK = {"source_uuid": "$entity", "relation": "DEPENDS_ON", "target_uuid": "$other_entity"}
_PAIR = {"id": "$earlier", "by": "$later"}
_OUTPUT = {"editor": "codex", "hook": "start", "characters": 9}
TURN = {"key": "a" * 32, "editor": "codex", "session": "s", "speaker": "agent", "text": "Words"}
_DRAFT = {"content": "Words", "metadata": {"doc_type": "spec", "slug": "words"}}

# "verb", "verb action", or either with a remark in brackets.
VERBS = {
    "prism_token create": (OPERATE_ALL, {"name": "ci", "role": "reader"}),
    "prism_token list": (OPERATE_ALL, {}),
    "prism_token revoke": (OPERATE_ALL, {"name": "zanzibar"}),
    "prism_sign_in_link": (OPERATE_ALL, {}),
    "prism_whoami": (ANY_TOKEN, {}),
    "prism_require_role": (ANY_TOKEN._replace(reader=403), {"role": "agent"}),
    "prism_is_forgotten": (ANY_TOKEN._replace(reader=403), {"texts": ["Words"]}),
    "prism_health": (ANY_TOKEN, {}),
    "prism_job": (READ, {"job_id": "$job"}),
    "prism_demo": (OPERATE_ALL, {}),
    # Projects
    "prism_create": (WRITE_ALL, {"name": "new"}),
    "prism_clone": (WRITE_ALL, {"github_repo": "https://git.invalid/new.git"}),
    "prism_clone (from a path)": (OPERATE_ALL, {"github_repo": "/elsewhere/new.git"}),
    "bootstrap_project": (WRITE_ALL, {"name": "new"}),
    "register_project_paths": (WRITE_ALL, {"project_dir": "new"}),
    "prism_bind": (WRITE_ALL, _SURVEY),
    "prism_sync_bios": (WRITE, _HERE),
    "prism_destroy": (WRITE, _HERE),
    "prism_destroy (forced)": (OPERATE, _HERE | {"force": True}),
    "prism_archive": (WRITE, _HERE),
    "prism_restore_project": (OPERATE, {"pid": "$destroyed"}),
    "prism_status": (READ, _HERE),
    "prism_status (of all)": (ANY_TOKEN, {}),
    "prism_checkouts": (READ, _HERE),
    # Agents
    "prism_start": (READ, _HERE),
    "prism_resolve": (READ, _SURVEY),
    "prism_briefing": (READ, _HERE),
    "prism_whois": (READ, _HERE),
    "prism_heartbeat": (READ, _HERE | {"identity": "Ada"}),
    "prism_wrap": (WRITE, _HERE | {"summary": "Words"}),
    "prism_checkpoint": (WRITE, _HERE | {"changed_at": "2026-03-01"}),
    "store_session_delta": (WRITE, _TEXT),
    # Memory
    "prism_remember": (WRITE, _TEXT),
    "prism_remember (personal)": (WRITE_ALL, {"scope": "personal", "text": "Words"}),
    "prism_remember_many": (WRITE, _HERE | {"records": [{"text": "Words"}]}),
    "semantic_recall": (READ, _HERE | {"query": "gauge"}),
    "semantic_recall (brief)": (READ, _HERE | {"query": "gauge", "detail": "brief"}),
    "semantic_recall (personal)": (READ_ALL, {"namespace": "global:personal", "query": "dream"}),
    "semantic_recall (inbox)": (READ_ALL, {"namespace": "inbox:personal", "query": "orchard"}),
    "prism_hook prompt": (READ, _HERE | {"prompt": "Where is the gauge?"}),
    "prism_hook file": (READ, _HERE | {"paths": ["gauge.py"]}),
    "prism_hook report": (WRITE, _HERE | {"output": _OUTPUT}),
    "prism_record create": (WRITE, _TEXT),
    "prism_record get": (READ, {"id": "$record"}),
    "prism_record get (personal)": (READ, {"id": "$personal"}),
    "prism_record get (inbox)": (READ, {"id": "$item"}),
    "prism_record list": (READ, _HERE),
    "prism_record revise": (WRITE, {"id": "$record", "text": "Words"}),
    "prism_record confirm": (WRITE, {"id": "$record"}),
    "prism_record pin": (WRITE, {"id": "$record"}),
    "prism_record unpin": (WRITE, {"id": "$held"}),
    "prism_why": (READ, _HERE | {"path": "src/app.py"}),
    "prism_story unanchored": (READ, _HERE | {"names": [{"path": "src"}]}),
    "prism_story tell": (READ, _HERE | {"names": [{"path": "src"}]}),
    "prism_anchors list": (READ, _HERE),
    "prism_anchors report": (WRITE, _HERE | {"findings": "$findings"}),
    "prism_record supersede": (WRITE, {"id": "$record", "by": "TODO-1"}),
    "prism_record unsupersede": (WRITE, {"id": "$record"}),
    "prism_record retire": (WRITE, {"id": "$record"}),
    "prism_record unretire": (WRITE, {"id": "$retired"}),
    "prism_record forget": (OPERATE, {"id": "$record"}),
    "prism_review_pairs list": (READ, _HERE),
    "prism_review_pairs replaces": (WRITE, _PAIR),
    "prism_review_pairs both_hold": (WRITE, _PAIR),
    "prism_review_pairs repeats": (WRITE, _PAIR),
    "prism_review_pairs undo": (WRITE, {"id": "$held", "by": "$also_held"}),
    "prism_todo add": (WRITE, _TEXT),
    "prism_todo list": (READ, _HERE),
    "prism_todo update": (WRITE, _TEXT | {"number": 1}),
    "prism_todo complete": (WRITE, _HERE | {"number": 1}),
    "prism_decide": (WRITE, _HERE | {"title": "Words", "decision": "Words"}),
    # Tri-graph
    "prism_entity": (WRITE, _HERE | {"type_name": "Mode", "initial_props": {"key": "dark"}}),
    "prism_fact": (WRITE, _GAUGE | {"predicate": "port", "value": 1}),
    "prism_transition": (WRITE, _GAUGE | {"props": {"port": 1}}),
    "prism_retract": (WRITE, {"assertion_id": "$assertion"}),
    "prism_wip": (WRITE, _WIP),
    "prism_seal": (WRITE, {"wip_state_uuid": "$wip"}),
    "prism_alias": (WRITE, {"canonical_uuid": "$entity", "surface_form": "meter"}),
    "prism_link": (WRITE, _LINK),
    "prism_merge": (WRITE, {"keep_uuid": "$entity", "merge_uuid": "$other_entity"}),
    "prism_merge (undo)": (WRITE, {"undo": "$merge"}),
    "prism_impact": (READ, {"entity_uuid": "$entity"}),
    "prism_history": (READ, {"entity_uuid": "$entity"}),
    "prism_history (changes)": (READ, _HERE | {"since": "2020-01-01"}),
    "prism_review_facts list": (READ, _HERE),
    "prism_review_facts promote": (WRITE, {"candidate_id": "$guess"}),
    "prism_review_facts promote (identity)": (OPERATE, {"candidate_id": "$operator_decision"}),
    "prism_review_facts reject": (WRITE, {"candidate_id": "$guess"}),
    "prism_review_facts reject (identity)": (OPERATE, {"candidate_id": "$operator_decision"}),
    "prism_neo4j rebuild": (NEO4J, {}),
    "prism_neo4j verify": (NEO4J, {}),
    # Inbox
    "prism_capture": (WRITE_ALL, {"text": "Words"}),
    "prism_inbox list": (READ_ALL, {}),
    "prism_triage to_project": (WRITE_ALL, {"inbox_id": "$item", "target_pid": "orchard"}),
    "prism_triage to_personal": (WRITE_ALL, {"inbox_id": "$item"}),
    "prism_triage discard": (WRITE_ALL, {"inbox_id": "$item"}),
    "prism_triage reopen": (WRITE_ALL, {"inbox_id": "$discarded"}),
    # Imports
    "prism_ingest": (WRITE, _HERE | {"path": "docs"}),
    "prism_migrate_dfw": (WRITE, _HERE),
    "prism_migrate_git": (WRITE, _HERE),
    "prism_import_snapshot": (WRITE, _HERE | {"snapshot": "$snapshot"}),
    "prism_import_history": (WRITE, _HERE | {"history": {"is_shallow": True}}),
    "prism_import_memories": (WRITE, _HERE | {"store": {"peer": "beads", "name": "issues.jsonl"}}),
    "prism_import_commits": (WRITE, _HERE | {"history": {}}),
    "prism_import_sources": (READ, _HERE),
    "prism_import_versions": (READ, _HERE),
    "prism_import_refresh": (WRITE, {"source_id": "$source", "snapshot": "$snapshot"}),
    "prism_conversations status": (READ, _HERE),
    "prism_conversations preview": (WRITE, _HERE | {"turns": [TURN]}),
    "prism_conversations keep": (WRITE, _HERE | {"turns": [TURN]}),
    "prism_conversations stop": (WRITE, _HERE),
    "prism_conversations forget": (OPERATE, _HERE | {"conversation": "$turn"}),
    "prism_import list": (READ, _HERE),
    "prism_import show": (READ, {"plan_id": "$preview"}),
    "prism_import apply": (WRITE, {"plan_id": "$preview"}),
    "prism_import undo": (WRITE, {"plan_id": "$applied"}),
    "prism_import unfollow": (WRITE, {"plan_id": "$applied"}),
    # Kit
    "load_context": (READ, _HERE),
    "query_rag": (READ, _HERE | {"query": "ferry"}),
    "get_session_state": (READ, _HERE),
    "inject_to_rag": (WRITE, _HERE | _DRAFT),
    "prism_review_drafts list": (OPERATE, _HERE),
    "prism_review_drafts approve": (OPERATE, {"id": "$draft"}),
    "prism_review_drafts reject": (OPERATE, {"id": "$draft"}),
    "prism_review_drafts reopen": (OPERATE, {"id": "$rejected_draft"}),
    # Export and backup
    "prism_parcel discard": (OPERATE_ALL, {"parcel": "$parcel"}),
    "prism_export": (OPERATE_ALL, {}),
    "prism_rebuild": (OPERATE_ALL, {}),
    "prism_mask": (OPERATE_ALL, {}),
    "prism_parity": (OPERATE_ALL, {}),
    "prism_backup": (OPERATE_ALL, {}),
    "prism_restore": (OPERATE_ALL, {"parcel": "$parcel", "force": True}),
    "prism_ownership": (READ_ALL, {}),
    "prism_fingerprint": (READ_ALL, {}),
    "prism_embedding_backlog": (READ_ALL, {}),
}

# These are open to a signed-in browser too, as to an operator's token.
READS = {
    "GET /api/v1/projects/": ANY_TOKEN,
    "GET /api/v1/projects/$pid/": READ,
    "GET /api/v1/records/": ANY_TOKEN,
    "GET /api/v1/records/?pid=$pid": READ,
    "GET /api/v1/records/?namespace=global:personal": READ_ALL,
    "GET /api/v1/records/?namespace=inbox:personal": READ_ALL,
    "GET /api/v1/records/$record/": READ,
    "GET /api/v1/entities/": ANY_TOKEN,
    "GET /api/v1/entities/$entity/": READ,
    "GET /api/v1/fact-candidates/": ANY_TOKEN,
    "GET /api/v1/fact-candidates/$operator_decision/": READ,
    "GET /api/v1/alias-candidates/": ANY_TOKEN,
    "GET /api/v1/alias-candidates/$guess/": READ,
    "GET /api/v1/inbox/": READ_ALL,
    "GET /api/v1/inbox/$item/": READ_ALL,
    "GET /api/v1/jobs/": ANY_TOKEN,
    "GET /api/v1/jobs/$job/": READ,
    "GET /api/schema/": ANY_TOKEN,
    "GET /api/docs/": ANY_TOKEN,
}

# The review UI's own routes are in `pages.py`.
ROUTES = {route: statuses._replace(browser=200) for route, statuses in READS.items()} | {
    "POST /api/v1/verbs/misspelt": Statuses(404, 404, 404, 404),
    "GET /api/v1/parcels/$parcel": OPERATE_ALL,
    "PUT /api/v1/parcels/$parcel": OPERATE_ALL,
    "POST /mcp": ANY_TOKEN,
    "GET /mcp": Statuses(405, 405, 405, 405),
    "GET /metrics": READ_ALL,
    "GET /healthz": Statuses(200, 200, 200, 200, 200, 200),
    "GET /": Statuses(302, 302, 302, 302, 302, 302),
    "GET /admin/login/": Statuses(200, 200, 200, 200, 200, 200),
    "GET /admin/login/never-given": Statuses(401, 401, 401, 401, browser=302),
}

# For each hook: the tokens with which it gives anything, and those with which it stores anything.
_READERS, _WRITERS = {"reader", "agent", "operator"}, {"agent", "operator"}
HOOKS_MAY = {
    "start": (_READERS, _WRITERS),
    "prompt": (_READERS, _WRITERS),
    "tool": (_READERS, _WRITERS),
    "compact": (set(), set()),
    "stop": (set(), _WRITERS),
}

# Typing one's token into the sign-in page.
SIGNING_IN = Statuses(403, 403, 403, 302)


def name_and_action(entry):
    name, _, action = entry.partition(" (")[0].partition(" ")
    return name, action


def arguments_of(entry, world):
    def filled(value):
        if isinstance(value, dict):
            return {key: filled(part) for key, part in value.items()}
        return world[value[1:]] if isinstance(value, str) and value.startswith("$") else value

    action = name_and_action(entry)[1]
    return filled(VERBS[entry][1]) | ({"action": action} if action else {})


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def post_verb(client, entry, arguments):
    path = f"/api/v1/verbs/{name_and_action(entry)[0]}"
    return client.post(path, {"wait": 0} | arguments, "application/json")


def try_verb(client, entry, arguments):
    """The response to a call that is then undone. Its jobs never run."""
    with undone():
        return post_verb(client, entry, arguments)


def try_route(client, route, world, message=None):
    """A POST carries an MCP message, by default a ping."""
    method, path = Template(route).substitute(world).split()
    body = json.dumps({"jsonrpc": "2.0", "id": 1} | (message or {"method": "ping"}))
    headers = {"Accept": "application/json, text/event-stream, text/html"}
    with undone():
        return client.generic(
            method, path, body * (method == "POST"), "application/json", headers=headers
        )
