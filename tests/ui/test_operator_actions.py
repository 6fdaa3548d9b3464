import pytest
from django.contrib import admin
from django.test import Client
from django.urls import reverse

from prism_core.models import AuditEvent, Job, Token
from prism_core.services import tokens
from prism_core.services.sign_in import user_for
from prism_host.local.home import Home
from projects.services.lifecycle import add_project
from tests.fixtures import OPERATOR
from trigraph.models import Entity


def test_a_failed_job_asks_for_attention_until_it_is_dismissed(visitor):
    error = {"code": "clone_failed", "message": "No such repository.", "hint": "Check it."}
    job = Job.objects.create(kind="project.clone", role="operator", status="failed", error=error)
    assert "No such repository." in visitor.get("prism_core/job/", needs="me").text

    visitor.post(f"prism_core/job/{job.id}/change/", action="dismiss_one")

    assert "No such repository." not in visitor.get("prism_core/job/", needs="me").text
    assert AuditEvent.objects.get(action="job.dismiss").targets == [job.id]


def test_a_destroyed_project_can_be_restored(visitor, call, pid):
    call("prism_archive", pid=pid)
    assert pid not in visitor.get("projects/project/").text
    assert pid in visitor.get("projects/project/", show="destroyed").text

    visitor.post(f"projects/project/{pid}/change/", action="restore")

    assert call("prism_status", pid=pid)["name"] == "harbor"


def test_a_refused_project_keeps_what_was_typed(visitor):
    fields = {"way": "create", "create-name": "a/b", "create-ptype": "application"}

    page = visitor.client.post("/admin/projects/project/add/", fields).text

    assert "a name holds no slash" in page
    assert 'value="a/b"' in page


def test_the_entity_page_seals_retracts_and_names(visitor, call, demo):
    page = f"trigraph/entity/{Entity.objects.get(key='booking-api').id}/change/"
    before = call("prism_history", pid=demo, entity_uuid="Gangway")

    visitor.post(page, action="seal", target=before["wip"]["uuid"])
    visitor.post(page, action="retract", target=before["timeline"][1]["assertion_id"])
    visitor.post(page, action="add_alias", target="the seller")
    visitor.post(page, action="remove_alias", target="booking API")

    after = call("prism_history", pid=demo, entity_uuid="booking-api")
    assert (after["name"], after["aliases"]) == ("Ticketbox", ["the seller"])
    assert (after["state"]["props"]["version"], after["wip"]) == ("2.1-beta", None)


def test_the_timeline_draws_a_value_across_the_states_that_it_lasted(visitor, demo):
    page = visitor.get(f"trigraph/entity/{Entity.objects.get(key='booking-api').id}/change/")

    lanes = dict(page.context["timeline"].lanes)

    assert [(each.text, each.span, each.mark) for each in lanes["version"]] == [
        ("1.0", 2, "historical"),
        ("2.0", 1, "current"),
        ("2.1-beta", 1, "wip"),
    ]


def test_no_model_has_a_raw_form(rf):
    request = rf.get("/")
    for model_admin in admin.site._registry.values():
        assert not model_admin.has_add_permission(request)
        assert not model_admin.has_change_permission(request)
        assert not model_admin.has_delete_permission(request)


@pytest.mark.django_db
def test_every_page_needs_a_sign_in_and_every_change_a_csrf_token():
    names = [f"admin:{m._meta.app_label}_{m._meta.model_name}" for m in admin.site._registry]
    pages = [reverse(f"{name}_{view}") for name in names for view in ("changelist", "add")]
    stranger, forged = Client(), Client(enforce_csrf_checks=True)
    forged.force_login(user_for(OPERATOR))

    for page in [*pages, "/admin/", "/admin/recall/"]:
        assert stranger.get(page)["Location"].startswith("/admin/login/")
        assert forged.post(page).status_code == 403


def test_revoking_all_tokens_asks_first_and_spares_the_operators_own(visitor, call):
    for name, role in (("operator", "operator"), ("laptop", "agent")):
        call.by(OPERATOR)("prism_token", action="create", name=name, role=role)
    everything = {"action": "revoke", "_selected_action": [t.id for t in Token.objects.all()]}

    visitor.post("prism_core/token/", **everything)
    assert not Token.objects.exclude(revoked_at=None).exists()

    assert visitor.post("prism_core/token/", **everything, confirmed="yes") == ["Revoked laptop."]
    assert Token.objects.get(revoked_at=None).name == "operator"


def test_the_servers_own_token_is_replaced_when_it_is_revoked(call, settings, tmp_path):
    settings.PRISM_HOME = Home(tmp_path)
    tokens.provide_operator_token()

    call.by(OPERATOR)("prism_token", action="revoke", name="operator")

    assert tokens.authenticate_token(settings.PRISM_HOME.operator_token_file.read_text())
    assert Token.objects.count() == 2


def test_two_projects_of_one_name_are_told_apart_in_lists(visitor, call, pid):
    twin = add_project(OPERATOR, name="harbor").pid
    call("prism_remember", pid=twin, text="The gauge is loose.")

    assert f"harbor ({twin})" in visitor.get("memory/record/").text.partition("<tbody")[2]
