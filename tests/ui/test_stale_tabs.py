"""A queue's page that has fallen behind decides nothing, and says so once."""

import re

from inbox.models import InboxItem

INBOX = "inbox/inboxitem/"


def as_loaded(visitor, **query):
    """The hidden fields that a tab which is loaded now will post."""
    return dict(re.findall(r'name="([\w-]+-seen)" value="(\w+)"', visitor.get(INBOX, **query).text))


def test_deciding_on_all_gives_one_summary_that_names_an_item(visitor, call):
    ids = [call("prism_capture", text=f"Thought {number}")["id"] for number in range(5)]
    tab = as_loaded(visitor)
    visitor.post(INBOX, decision="discard", selected=ids[:4])

    (summary,) = visitor.post(INBOX, decision="discard", selected=ids, **tab)

    assert summary.startswith("Discarded: Thought 4. Not done for “Thought 0” and 3 more: ")


def test_a_stale_reopen_leaves_a_newer_decision(visitor, call):
    item = call("prism_capture", text="A thought")["id"]
    visitor.post(INBOX, decision=f"discard:{item}")
    tab = as_loaded(visitor, show="decided")
    for decision in ("reopen", "to_personal"):
        visitor.post(INBOX, decision=f"{decision}:{item}")

    (message,) = visitor.post(INBOX, decision=f"reopen:{item}", **tab)

    assert "nothing was done" in message
    assert InboxItem.objects.get().promoted_to


def test_an_error_names_a_button_and_no_verb(visitor, call):
    item = call("prism_capture", text="A thought")["id"]
    visitor.post(INBOX, decision=f"discard:{item}")

    (message,) = visitor.post(INBOX, decision=f"to_personal:{item}")

    assert message.endswith("To decide again, press Reopen on the Decided tab.")
