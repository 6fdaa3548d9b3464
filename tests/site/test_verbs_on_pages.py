"""Every verb has a place in the review UI, or a reason to have none."""

from string import Template
from typing import NamedTuple

import pytest
from django.test import Client

from prism_core.models import AuditEvent, Job
from prism_core.services.sign_in import user_for
from prism_core.services.tokens import create_token
from projects import admin as project_pages
from tests.fixtures import OPERATOR
from tests.site.doors import VERBS, arguments_of, name_and_action, post_verb, undone
from tests.site.pages import ACTIONS, PAGES


class Button(NamedTuple):
    """An entry of `ACTIONS`, with what is filled in differently."""

    model: str
    action: str
    fields: dict = {}
    # The import whose page it is on, if not the usual one.
    plan: str = "$applied"


def _buttons(model, verb, *actions):
    """Those that are named after the verb's actions."""
    return {f"{verb} {action}": Button(model, action) for action in actions}


_RECORD, _ENTITY, _PROJECT = "memory/record", "trigraph/entity", "projects/project"

WRITES = {
    "prism_token create": Button("prism_core/token", "add_view"),
    "prism_token revoke": Button("prism_core/token", "revoke_one"),
    "prism_create": Button(_PROJECT, "add_view"),
    "prism_clone": Button(
        _PROJECT, "add_view", {"way": "clone", "clone-github_repo": "https://git.invalid/a.git"}
    ),
    "prism_sync_bios": Button(_PROJECT, "overwrite"),
    "prism_destroy": Button(_PROJECT, "destroy"),
    "prism_restore_project": Button(_PROJECT, "restore"),
    "prism_remember": Button(_RECORD, "add_view"),
    "prism_record create": Button(_RECORD, "add_view"),
    "prism_decide": Button(_RECORD, "add_view", {"kind": "decision"}),
    "prism_todo add": Button(_RECORD, "add_view", {"kind": "todo"}),
    "prism_todo update": Button(_RECORD, "revise"),
    "prism_todo complete": Button(_RECORD, "complete"),
    **_buttons(_RECORD, "prism_record", "revise", "supersede", "unsupersede"),
    **_buttons(_RECORD, "prism_record", "pin", "unpin", "retire", "unretire", "forget"),
    "prism_record confirm": Button("memory/anchors", "confirm"),
    **_buttons("memory/conversation", "prism_conversations", "forget"),
    "prism_conversations stop": Button("migration/plan", "unfollow", plan="$talk"),
    **_buttons("memory/pair", "prism_review_pairs", "replaces", "both_hold", "repeats", "undo"),
    "prism_entity": Button(_ENTITY, "add_view"),
    "prism_fact": Button(_ENTITY, "state_fact"),
    "prism_transition": Button(_ENTITY, "state_fact"),
    "prism_wip": Button(_ENTITY, "state_fact", {"is_tried": "on"}),
    "prism_seal": Button(_ENTITY, "seal"),
    "prism_retract": Button(_ENTITY, "retract"),
    "prism_alias": Button(_ENTITY, "add_alias"),
    "prism_link": Button(_ENTITY, "link"),
    "prism_merge": Button(_ENTITY, "merge"),
    **_buttons("trigraph/aliascandidate", "prism_review_facts", "promote", "reject"),
    "prism_capture": Button("inbox/inboxitem", "add_view"),
    **_buttons("inbox/inboxitem", "prism_triage", "to_project", "to_personal", "discard", "reopen"),
    **_buttons("migration/plan", "prism_import", "apply", "undo", "unfollow"),
    **_buttons("memory/document", "prism_review_drafts", "approve", "reject", "reopen"),
}

# The page that shows what the verb answers, or that leads to the same result in other steps.
SHOWN = {
    "prism_token list": "prism_core/token/",
    "prism_job": "prism_core/job/$job/change/",
    "bootstrap_project": "projects/project/add/",
    **dict.fromkeys(["prism_status", "prism_whois"], ""),
    **dict.fromkeys(
        ["prism_start", "prism_briefing", "prism_checkouts", "prism_todo list"],
        "projects/project/$pid/change/",
    ),
    **dict.fromkeys(["semantic_recall", "query_rag"], "recall/?q=gauge"),
    "prism_why": "projects/project/$pid/change/?why=src/app.py",
    "prism_record get": "memory/record/$record/change/",
    "prism_record list": "memory/record/",
    "prism_anchors list": "memory/anchors/",
    "prism_review_pairs list": "memory/pair/",
    **dict.fromkeys(["prism_history", "prism_impact"], "trigraph/entity/$entity/change/"),
    "prism_review_facts list": "trigraph/factcandidate/",
    "prism_inbox list": "inbox/inboxitem/",
    **dict.fromkeys(
        ["prism_ingest", "prism_migrate_dfw", "prism_import_snapshot"], "migration/plan/upload/"
    ),
    "prism_conversations status": "memory/conversation/",
    "prism_import list": "migration/plan/",
    "prism_import show": "migration/plan/$preview/change/",
    "prism_review_drafts list": "memory/document/",
}

WITHOUT_A_PAGE = {
    "An agent says this of its own conversation.": """
        prism_wrap, store_session_delta, inject_to_rag, load_context, get_session_state""",
    "The bridge, a hook or the command sends this by itself.": """
        prism_conversations keep, prism_story unanchored, prism_story tell,
        prism_heartbeat, prism_checkpoint, prism_resolve, prism_require_role, prism_whoami,
        prism_is_forgotten, prism_hook prompt, prism_hook file, prism_hook report,
        prism_anchors report, prism_import_sources, prism_import_versions, prism_import_refresh,
        prism_import_commits, prism_ownership, prism_fingerprint, prism_embedding_backlog""",
    "It is one step of Clone, Create, Repair or Destroy.": """
        prism_bind, prism_archive, register_project_paths""",
    "It reads a checkout or an editor's files, which a browser cannot reach.": """
        prism_migrate_git, prism_import_history, prism_conversations preview,
        prism_import_memories""",
    "It is for scripts. A person writes one note at a time.": "prism_remember_many",
    "It is how a browser comes to be signed in.": "prism_sign_in_link",
    "It is a first step at the terminal, which the empty home page names.": "prism_demo",
    "It is upkeep, done at a terminal, which works even when the pages do not.": """
        prism_health, prism_backup, prism_restore, prism_export, prism_rebuild, prism_parity,
        prism_mask, prism_parcel discard, prism_neo4j rebuild, prism_neo4j verify""",
}


def test_every_verb_has_a_page_or_a_reason():
    excused = [name.strip() for names in WITHOUT_A_PAGE.values() for name in names.split(",")]
    # The permissions' table is itself checked against the registry.
    registered = {" ".join(name_and_action(entry)).strip() for entry in VERBS}

    assert sorted([*WRITES, *SHOWN, *excused]) == sorted(registered)
    assert {PAGES[address] for address in SHOWN.values()} == {200}


@pytest.mark.usefixtures("other_pid")
def test_each_button_does_what_its_verb_does(world, monkeypatch):
    monkeypatch.setattr(project_pages, "PATIENCE_SECONDS", 0)
    secret = create_token(OPERATOR, name="person", role="operator")[1]
    program, browser = Client(headers={"Authorization": f"Bearer {secret}"}), Client()
    browser.force_login(user_for(OPERATOR))
    events, jobs = (list(rows.objects.values_list("id", flat=True)) for rows in (AuditEvent, Job))

    def traces(act, *arguments):
        """The changes that it logs, and the jobs that it starts."""
        with undone():
            act(*arguments)
            logged = set(AuditEvent.objects.exclude(id__in=events).values_list("action", flat=True))
            started = Job.objects.exclude(id__in=jobs).values_list("kind", flat=True)
            # A preview's page also saves its ticks.
            return logged - {"import.tick"} | set(started)

    def fill(text):
        return Template(text).substitute(world)

    differing = {}
    for entry, button in WRITES.items():
        address, form = ACTIONS[button.model, button.action]
        fields = {fill(name): fill(value) for name, value in (form | button.fields).items()}
        address = fill(address.replace("$applied", button.plan))
        by_button = traces(browser.post, f"/admin/{address}", fields)
        by_verb = traces(post_verb, program, entry, arguments_of(entry, world))
        if not by_button or by_button != by_verb:
            differing[entry] = (by_button, by_verb)

    assert differing == {}
