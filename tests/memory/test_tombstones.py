"""Which texts still hold a forgotten record's words."""

import pytest

from memory.models import Record, Tombstone
from memory.tombstones import Forgotten, source_mark, tombstones_of

INTRO = "# Staging\n\nThe staging host is rebuilt every night.\n"
SECRET = "The admin password is zanzibar-4417 for now.\n"
GOSSIP = "Marlow is leaving the firm after the merger.\n"


def forgetting(*texts, shared=()):
    revisions = [
        Record(text=text, revision=number, source_key="same") for number, text in enumerate(texts)
    ]
    return Forgotten(tombstones_of(revisions, shared))


@pytest.mark.parametrize("key", ["same", "renamed"])
@pytest.mark.parametrize(
    ("forgotten", "edited"),
    [
        (INTRO + SECRET, INTRO + SECRET + "A new line."),
        (INTRO + SECRET, SECRET),
        (INTRO + SECRET, "# Other\n\nSign in with `zanzibar-4417`."),
        (INTRO + GOSSIP, INTRO.replace("rebuilt every night", "made anew on Mondays") + GOSSIP),
        (INTRO + GOSSIP, INTRO + "> **MARLOW** is leaving\r\n> the firm after the merger, alas."),
        (GOSSIP, "Marlow is sadly leaving the firm after the merger."),
        (GOSSIP, "Marlow was leaving the firm after the merger."),
        (GOSSIP, "Marlow really is leaving the firm after the merger."),
        ("Call Marlow", "Call Marlow tomorrow"),
        ("田中さんは合併の後に退職します。", "追記\n田中さんは合併の後に退職します。以上"),
    ],
)
def test_an_edited_or_renamed_source_still_holds_the_words(forgotten, edited, key):
    assert forgetting(forgotten).covers(edited, key)


@pytest.mark.parametrize(
    ("forgotten", "cleaned"),
    [
        (INTRO + SECRET, INTRO),
        (INTRO + SECRET, INTRO + "The admin password is in the vault."),
        (INTRO + SECRET, INTRO + SECRET.replace("zanzibar-4417", "[redacted]")),
        (INTRO + GOSSIP, INTRO),
        (INTRO + GOSSIP, "# Staging\n\nAll new words."),
    ],
)
def test_a_source_that_was_cleaned_does_not(forgotten, cleaned):
    assert not forgetting(forgotten).covers(cleaned, "same")


def test_other_texts_may_share_a_few_words_or_a_templates_line():
    assert not forgetting("Add tests for login").covers("Add tests for billing", "other")
    assert not forgetting("Test").covers("A long page that says how to test " * 5, "other")
    assert not forgetting(INTRO + GOSSIP, shared=INTRO.splitlines()).covers(INTRO, "other")


def test_what_an_earlier_revision_said_counts_too():
    assert forgetting(GOSSIP, INTRO).covers(f"Old news. {GOSSIP}", "other")


def test_a_tombstone_of_the_first_format_covers_its_source():
    forgotten = Forgotten([Tombstone(digest=source_mark("same"))])
    assert (forgotten.covers("Any", "same"), forgotten.covers("Any", "other")) == (True, False)


def test_another_number_counts_only_in_the_same_source():
    forgotten, edited = forgetting("The door code is 2."), "The door code is 3."
    assert (forgotten.covers(edited, "same"), forgotten.covers(edited, "other")) == (True, False)
