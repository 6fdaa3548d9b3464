"""Every page and action of the review UI, and what a signed-in operator gets there.

Everyone else is sent to sign in, whatever token they hold. Addresses are relative to /admin/, and
a `$name` stands for that entry of the `world` fixture.
"""


def _pages_of(model, row, *, add=403, change=200):
    return {
        f"{model}/": 200,
        f"{model}/add/": add,
        f"{model}/{row}/": 302,
        f"{model}/{row}/change/": change,
        f"{model}/{row}/history/": 200,
        f"{model}/{row}/delete/": 403,
    }


PAGES = {
    "": 200,
    "recall/?q=gauge": 200,
    "search/?s=gauge": 200,
    "migration/plan/upload/": 200,
    **_pages_of("prism_core/token", "$token", add=200),
    **_pages_of("prism_core/job", "$job"),
    **_pages_of("prism_core/auditevent", "$event"),
    **_pages_of("projects/project", "$pid", add=200),
    "projects/project/$pid/change/?why=src/app.py": 200,
    **_pages_of("memory/conversation", "$turn"),
    **_pages_of("memory/record", "$record", add=200),
    "memory/record/$record/change/?edit": 200,
    **_pages_of("trigraph/entity", "$entity", add=200),
    **_pages_of("migration/plan", "$preview"),
    **_pages_of("memory/hookoutput", "$hook_output"),
    # A queue's rows have no page of their own.
    **_pages_of("memory/anchors", "$doubt", change=302),
    **_pages_of("memory/document", "$draft", change=302),
    **_pages_of("memory/pair", "$pair", change=302),
    **_pages_of("trigraph/factcandidate", "$operator_decision", change=302),
    **_pages_of("trigraph/aliascandidate", "$guess", change=302),
    **_pages_of("inbox/inboxitem", "$item", add=302, change=302),
    # Django's own.
    "memory/": 200,
    "logout/": 405,
    "password_change/": 200,
    "password_change/done/": 200,
    "autocomplete/": 403,
    "jsi18n/": 200,
    "r/0/0/": 404,
    "no-such-page/": 404,
}


def _bulk(model, action, row, **fields):
    return {(model, action): (f"{model}/", {"action": action, "_selected_action": row, **fields})}


def _buttons(model, row, *actions, **fields):
    page = f"{model}/{row}/change/"
    return {(model, action): (page, {"action": action, **fields}) for action in actions}


def _decisions(model, row, *decisions, **fields):
    """What a queue's keys, its items' buttons and its bulk buttons all post."""
    return {
        (model, name): (f"{model}/", {"decision": name, "selected": row, **fields})
        for name in decisions
    }


# For each model and action: an address, and a form that changes something when it is posted there.
ACTIONS = {
    **_bulk("prism_core/token", "revoke", "$token", confirmed="yes"),
    **_buttons("prism_core/token", "$token", "revoke_one"),
    **_bulk("prism_core/job", "dismiss", "$failed_job"),
    **_buttons("prism_core/job", "$failed_job", "dismiss_one", "retry"),
    **_buttons("projects/project", "$pid", "repair", "overwrite", "destroy"),
    **_buttons("projects/project", "$destroyed", "restore"),
    **_buttons("memory/record", "$record", "retire", "forget", "unsupersede", "pin"),
    **_buttons("memory/record", "$held", "unpin"),
    **_buttons("memory/record", "$record", "supersede", by="TODO-1"),
    **_buttons("memory/conversation", "$turn", "keep", target="$turn", kind="note", text="Words"),
    **_buttons("memory/conversation", "$turn", "forget"),
    **_buttons("memory/record", "$record", "revise", text="Words", status="accepted"),
    **_buttons("memory/record", "$retired", "unretire"),
    **_buttons("memory/record", "$todo", "complete"),
    **_buttons("memory/record", "$done", "reopen"),
    **_buttons("trigraph/entity", "$entity", "state_fact", predicate="port", value="80"),
    **_buttons("trigraph/entity", "$entity", "link", relation="DEPENDS_ON", target_uuid="pump"),
    **_buttons("trigraph/entity", "$linked", "unlink", target="DEPENDS_ON:$entity"),
    **_buttons("trigraph/entity", "$entity", "merge", merge_uuid="pump"),
    **_buttons("trigraph/entity", "$entity", "unmerge", target="$merge"),
    **_buttons("trigraph/entity", "$entity", "add_alias", target="meter"),
    **_buttons("trigraph/entity", "$entity", "remove_alias", target="Zanzibar dial"),
    **_buttons("trigraph/entity", "$entity", "retract", target="$assertion"),
    **_buttons("trigraph/entity", "$entity", "seal", "abandon", target="$wip"),
    **_buttons("migration/plan", "$preview", "save_ticks", "tick_all", "tick_none", "apply"),
    **_buttons("migration/plan", "$applied", "undo", "unfollow"),
    **_decisions("memory/anchors", "$doubt", "confirm", "retire", "complete"),
    **_decisions("memory/anchors", "$doubt", "revise", **{"$doubt-revise": "Words"}),
    **_decisions("memory/anchors", "$doubt", "supersede", **{"$doubt-supersede": "$record"}),
    **_decisions("memory/document", "$draft", "approve", "reject"),
    **_decisions("memory/document", "$rejected_draft", "reopen"),
    **_decisions("memory/pair", "$pair", "replaces", "both_hold", "repeats"),
    **_decisions("memory/pair", "$verdict", "undo"),
    **_decisions("trigraph/factcandidate", "$operator_decision", "promote", "reject"),
    **_decisions("trigraph/aliascandidate", "$guess", "promote", "reject"),
    **_decisions("inbox/inboxitem", "$item", "to_project", **{"$item-project": "$pid"}),
    **_decisions("inbox/inboxitem", "$item", "to_personal", "discard"),
    **_decisions("inbox/inboxitem", "$discarded", "reopen"),
    ("inbox/inboxitem", "add_view"): ("inbox/inboxitem/add/", {"text": "Words"}),
    ("memory/record", "add_view"): (
        "memory/record/add/",
        {"project": "$pid", "kind": "note", "text": "Words"},
    ),
    ("trigraph/entity", "add_view"): (
        "trigraph/entity/add/",
        {"pid": "$pid", "type_name": "Mode", "key": "dark"},
    ),
    ("prism_core/token", "add_view"): ("prism_core/token/add/", {"name": "ci", "role": "agent"}),
    ("projects/project", "add_view"): (
        "projects/project/add/",
        {"way": "create", "create-name": "new", "create-ptype": "application"},
    ),
    ("migration/plan", "upload"): (
        "migration/plan/upload/",
        {"project": "$pid", "method": "folder", "archive": "$zip"},
    ),
}
