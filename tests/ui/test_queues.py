import pytest

from inbox.models import InboxItem
from prism_core.models import AuditEvent
from tests.fixtures import OPERATOR
from trigraph.admin.queues import quote
from trigraph.models import AliasCandidate, FactCandidate

FACTS, ALIASES, INBOX = "trigraph/factcandidate/", "trigraph/aliascandidate/", "inbox/inboxitem/"


@pytest.fixture
def port(call, pid):
    """A candidate that would change a number."""
    props = {"key": "gateway", "port": 80}
    entity = call("prism_entity", pid=pid, type_name="Component", initial_props=props)
    return FactCandidate.objects.create(entity_id=entity["uuid"], predicate="port", value=81)


def props(call, pid):
    return call("prism_history", pid=pid, entity_uuid="gateway")["state"]["props"]


@pytest.mark.parametrize(
    ("typed", "stored"),
    [
        ("81", 81),
        ("8080", 8080),
        ("any", "any"),
        ("", None),
        ("3.5", 3.5),
        ("true", True),
        ("[1, 3.10]", [1, "3.10"]),
    ]
    + [(text, text) for text in ("3.10", "1e10", "1e999", "007", "-0", "NaN")],
)
def test_an_edited_value_keeps_its_type_where_it_can(visitor, call, pid, port, typed, stored):
    visitor.post(FACTS, decision=f"promote:{port.id}", **{f"{port.id}-value": typed})

    assert props(call, pid).get("port") == stored
    assert AuditEvent.objects.get(action="candidate.promoted").author == "operator"


def test_a_value_of_several_lines_is_not_edited_by_being_shown(visitor, call, pid, port):
    FactCandidate.objects.update(value="80\n443")

    visitor.post(FACTS, decision=f"promote:{port.id}", **{f"{port.id}-value": "80443"})

    assert props(call, pid)["port"] == "80\n443"


def test_a_bad_edit_is_explained_and_the_candidate_still_waits(visitor, port):
    (message,) = visitor.post(
        FACTS, decision=f"promote:{port.id}", **{f"{port.id}-valid_from": "May"}
    )

    assert "ISO 8601" in message
    assert [item.id for item in visitor.get(FACTS).context["items"]] == [port.id]


def test_deciding_twice_says_who_was_first(visitor, call, pid, port):
    call("prism_review_facts", action="reject", candidate_id=str(port.id))

    (message,) = visitor.post(FACTS, decision=f"promote:{port.id}")

    assert "already rejected by agent" in message
    assert props(call, pid)["port"] == 80


def test_an_alias_can_be_given_to_another_entity(visitor, call, demo):
    till = AliasCandidate.objects.get(surface_form="the till")

    visitor.post(ALIASES, decision=f"promote:{till.id}", **{f"{till.id}-entity_uuid": "Pier kiosk"})

    assert call("prism_history", pid=demo, entity_uuid="the till")["name"] == "Pier kiosk"


def test_a_queue_can_be_narrowed_to_a_project(visitor, port, pid, other_pid):
    assert len(visitor.get(FACTS, project=pid).context["items"]) == 1
    assert "Nothing waits in this project" in visitor.get(FACTS, project=other_pid).text


def test_a_refused_item_does_not_hold_up_the_rest_of_a_selection(visitor, call, pid):
    first, second = (call("prism_capture", text=text)["id"] for text in ("One", "Two"))

    said = visitor.post(
        INBOX, decision="to_project", selected=[first, second, "junk"], **{f"{second}-project": pid}
    )

    assert said == [
        "Sent to its project: Two. Not done for “One”: No project is chosen. Choose one."
    ]


def test_a_triaged_item_can_be_reopened(visitor, call):
    item = call("prism_capture", text="Second thoughts")["id"]
    visitor.post(INBOX, decision=f"discard:{item}")
    assert "Second thoughts" in visitor.get(INBOX, show="decided").text

    visitor.post(INBOX, decision=f"reopen:{item}")

    assert InboxItem.objects.get().status == "open"


def test_the_home_page_counts_what_waits(visitor, demo):
    needs = {entry.need.title: entry.need for entry in visitor.get("").context["needy"]}

    titles = ("Facts to confirm", "Aliases to confirm", "Inbox items", "Failed jobs")
    assert [needs[title].count for title in titles] == [3, 2, 3, 0]
    assert needs["Facts to confirm"].alert == "1 operator decision"


def test_an_empty_home_page_says_how_to_begin(visitor):
    assert "prism connect claude-code" in visitor.get("").text


def test_evidence_is_found_across_line_breaks_and_shown_with_its_surroundings():
    text = "word " * 100 + "It moved\r\nto **there** today. " + "more " * 100

    quotation = quote(text, "It moved to there today.")

    assert quotation.sentence == "It moved\r\nto **there** today."
    assert quotation.before.startswith("… word")
    assert quotation.after.endswith("more …")


def test_a_cleared_date_means_now(visitor, call, pid, port):
    FactCandidate.objects.update(valid_from="2020-03-01T00:00Z")

    visitor.post(FACTS, decision=f"promote:{port.id}", **{f"{port.id}-valid_from": ""})

    assert props(call, pid)["port"] == 81


def test_an_alias_goes_where_it_was_sent_and_stays_away_once_removed(visitor, call, pid, port):
    call("prism_entity", pid=pid, type_name="Component", initial_props={"key": "proxy"})
    guess = {"pid": pid, "surface_form": "gateway", "authority_tier": 3}
    candidate = call("prism_alias", canonical_uuid="gateway", **guess | {"surface_form": "gw"})
    edits = {"entity_uuid": "proxy", "surface_form": "gateway"}
    fields = {f"{candidate['candidate_id']}-{name}": text for name, text in edits.items()}

    warning, outcome = visitor.post(
        ALIASES, decision=f"promote:{candidate['candidate_id']}", **fields
    )

    assert "also goes by 'gateway'" in warning
    assert outcome == "Promoted: another name of proxy"
    proxy = str(AliasCandidate.objects.get().entity_id)
    call.by(OPERATOR)("prism_alias", canonical_uuid=proxy, remove=True, **guess)
    assert call("prism_alias", canonical_uuid=proxy, **guess)["status"] == "rejected"
    assert set(AliasCandidate.objects.values_list("status", flat=True)) == {"rejected"}


def test_recall_shows_work_in_progress_that_unsets_a_prop(visitor, call, pid, port):
    call("prism_wip", pid=pid, entity_uuid="gateway", props={"port": None})

    assert "wip: not set" in visitor.get("recall/", query="gateway", project=pid).text
