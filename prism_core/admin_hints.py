"""An error's next step, for a person at a page. Its own hint is for a caller, and names verbs."""

import re

from prism_host.protocol.errors import PrismError

_RELOAD = "Reload the page, and try again."
_SIGN_IN = "Run `prism open`, or make a token with `prism token create NAME --role operator`."
# By the error's code. Each names what the page has.
_HINTS = {
    "already_decided": "The Decided tab has the outcome.",
    "already_triaged": "To decide again, press Reopen on the Decided tab.",
    "approval_required": "Ask an agent for a new version, and approve it under Drafts.",
    "checkout_not_found": "Press Clone it here, or Give it a folder.",
    "entity_not_found": "Type its name as the Entities page has it.",
    "immutable_prop": "To call it something else, change its name.",
    "invalid_arguments": "Correct it, and try again.",
    "invalid_as_of": "Type a date such as 2026-03-01, or the name of an imported tag.",
    "invalid_name": "Type another name.",
    "key_taken": "Choose another key or, if the two are one thing, press Merge on its page.",
    "not_a_repository": "Adopt it as it is with the other form, or clone under another name.",
    "not_in_force": "To take the later one out too, press Retire on its page.",
    "outdated_draft": "Press Reject. To put its words in force, ask an agent to send them again.",
    "preview_required": "Preview it again: press Import a zip, or run `prism ingest`.",
    "record_not_found": "Type a label, such as ADR-7, as the Records page has it.",
    "supersession_cycle": "To go back to it, first undo its supersession on its page.",
    "types_differ": "Only entities of one type can be merged.",
    "wip_not_found": "Press State a fact on its page.",
    "wip_open": "Press Seal or Abandon on its page first.",
}
_ALWAYS = {
    **dict.fromkeys(["invalid_token", "token_revoked", "token_required"], _SIGN_IN),
    "remote_mismatch": "Type another Name, or adopt the folder as it is with the other form.",
}
_FOR_A_CALLER = re.compile(
    r"\b(?:prism_[a-z_]+|semantic_recall|bootstrap_project|inject_to_rag)\b"
    r'|\b[a-z_]+=(?:true|false|")|`[a-z_]+`'
)
_SENTENCE_END = re.compile(r"(?<=[.?]) ")


def hint_on_page(code: str, hint: str) -> str:
    if not _FOR_A_CALLER.search(hint):
        return _ALWAYS.get(code, hint)
    return _HINTS.get(code) or without_verbs(hint) or _RELOAD


def error_on_page(error: PrismError) -> str:
    return f"{error.message} {hint_on_page(error.code, error.hint)}"


def without_verbs(text: str) -> str:
    return " ".join(each for each in _SENTENCE_END.split(text) if not _FOR_A_CALLER.search(each))
