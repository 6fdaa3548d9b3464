"""The verbs and buttons that the trial does not use, each under its reason."""


def _each(name, actions):
    return [f"{name} {action}" for action in actions.split()]


LEFT_OUT = {
    "It only reads, or notes who is online, so a kill can spoil nothing": [
        *("get_session_state", "load_context", "query_rag", "prism_review_drafts list"),
        *("prism_checkouts", "prism_health", "prism_heartbeat", "prism_require_role"),
        *("prism_resolve", "prism_start", "prism_status", "prism_whoami", "prism_whois"),
        *("prism_embedding_backlog", "prism_fingerprint", "prism_inbox list", "prism_todo list"),
        *("prism_import list", "prism_import show", "prism_import_sources", "prism_record get"),
        *("prism_review_facts list", "prism_token list"),
    ],
    "It copies or replaces the whole store, and tests/backup has its own checks": [
        *("prism_backup", "prism_export", "prism_parcel discard", "prism_parity"),
        *("prism_rebuild", "prism_restore"),
    ],
    "The trial has no Neo4j": _each("prism_neo4j", "rebuild verify"),
    "It reads or changes folders on the server's disk, in a job such as `prism_create` has": [
        *("bootstrap_project", "register_project_paths", "prism_clone", "prism_destroy"),
        *("prism_sync_bios", "prism_ingest", "prism_migrate_dfw", "prism_migrate_git"),
        *("prism_import_refresh", "prism_import undo", "prism_demo"),
        *_each("projects/project", "add_view destroy overwrite repair"),
        *_each("migration/plan", "upload apply undo"),
    ],
    "It is one transaction under `request_id`, as the writes in the trial are": [
        *("prism_archive", "prism_bind", "prism_restore_project", "prism_import unfollow"),
        *("prism_record create", "prism_wrap", "store_session_delta", "prism_triage to_personal"),
        *_each("prism_review_facts", "promote reject"),
    ],
    "Its answer is a secret, which no retry can repeat, or it ends a client's access": [
        *("prism_sign_in_link", "prism_token create", "prism_token revoke"),
        *_each("prism_core/token", "add_view revoke revoke_one"),
    ],
    "This button calls a verb's service, as the buttons in the trial do": [
        *_each("inbox/inboxitem", "add_view discard reopen to_personal to_project"),
        *_each("migration/plan", "save_ticks tick_all tick_none unfollow"),
        *_each("prism_core/job", "dismiss dismiss_one retry"),
        *_each("trigraph/aliascandidate", "promote reject"),
        *_each("trigraph/factcandidate", "promote reject"),
        "projects/project restore",
    ],
}
