"""What the forms do with the unusual case. The usual one is tried in a browser."""

import pytest

from memory.models import Edit, Record
from prism_core.models import AuditEvent, Job
from prism_core.services.tokens import create_token, revoke_tokens
from tests.fixtures import OPERATOR
from tests.kit.documents import Documents


def test_a_refused_record_keeps_its_text(visitor, pid):
    for place, kind, tags in (("personal", "todo", ""), (pid, "note", "x" * 300)):
        typed = {"project": place, "kind": kind, "text": "Hard-won words", "tags": tags}
        answer = visitor.client.post("/admin/memory/record/add/", typed)

        assert "Hard-won words" in answer.text
        assert "field-error" in answer.text
    assert not Record.objects.exists()


def test_a_correction_sets_only_what_was_changed(visitor, call, pid):
    todo = call("prism_todo", action="add", pid=pid, text="One\nTwo")["id"]
    typed = {"action": "revise", "text": "One\r\nTwo", "status": "open", "priority": "normal"}
    page = f"memory/record/{todo}/change/"

    assert visitor.post(page, **typed) == ["Nothing was changed."]
    assert visitor.post(page, **typed | {"priority": "low"}) == ["Saved TODO-1."]
    assert list(Edit.objects.values_list("field", "after")) == [("priority", "low")]
    assert Record.objects.count() == 1


def test_a_retired_document_of_the_kit_returns_only_by_approval(call, pid):
    spec = Documents(call, pid).approved()
    call.by(OPERATOR)("prism_record", action="retire", id=spec)

    assert call.refused("prism_record", action="unretire", id=spec).code == "approval_required"


@pytest.mark.parametrize("event", ["changed", "status_changed"])
def test_what_was_stated_of_a_decision_can_be_retracted(visitor, call, pid, event):
    decision = call("prism_decide", pid=pid, title="Queue", decision="Use Redis.")["id"]
    call("prism_record", action="revise", id=decision, status="proposed")
    stated = call("prism_transition", subject_uuid=decision, props={"risk": 2}, event_type=event)

    changes = visitor.get(f"trigraph/entity/{stated['entity_uuid']}/change/").context["changes"]

    assert [change.can_retract for change in changes] == [True, False, False]


def test_a_retry_has_the_rights_of_the_first_attempt_and_never_restores(visitor, pid):
    def retry(kind):
        failed = Job.objects.create(kind=kind, pid=pid, role="agent", tied_to=pid, status="failed")
        return visitor.post(f"prism_core/job/{failed.id}/change/", action="retry")

    retry("project.sync_bios")
    again, first = Job.objects.filter(kind="project.sync_bios")

    assert (again.role, again.tied_to, bool(first.dismissed_at)) == ("agent", pid, True)
    assert "cannot be retried" in retry("restore")[0]
    assert Job.objects.filter(kind="restore").count() == 1


def test_the_audit_log_is_searched_by_name_and_loses_a_forgotten_one(visitor, call, pid):
    def found(words):
        listing = visitor.get("prism_core/auditevent/", q=words).context["cl"]
        return [event.action for event in listing.result_list]

    create_token(OPERATOR, name="laptop", role="agent")
    revoke_tokens(OPERATOR, "laptop")
    props = {"key": "booking-api", "name": "Gangway"}
    call("prism_entity", pid=pid, type_name="Component", initial_props=props)
    decision = call("prism_decide", pid=pid, title="Zanzibar", decision="Sail there.")["id"]

    assert found("laptop") == ["token.revoke", "token.create"]
    assert found("gangway") == found("booking-api") == ["entity.create"]
    assert found("revoke") == ["token.revoke"]
    assert found("ADR-1") == found("zanzibar") == found("harbor record") == ["record.create"]
    assert "Zanzibar" not in str(list(AuditEvent.objects.values()))

    call.by(OPERATOR)("prism_record", action="forget", id=decision)

    assert found("zanzibar") == []
    assert "Zanzibar" not in visitor.get("prism_core/auditevent/").text


@pytest.mark.parametrize("path", ["../outside", "x" * 5000])
def test_a_path_that_can_have_no_story_is_refused_on_the_page(visitor, pid, path):
    assert visitor.get(f"projects/project/{pid}/change/", why=path).context["story_error"]
