from dataclasses import replace
from datetime import timedelta

import pytest
from django.test import Client
from django.utils import timezone

from prism_core.models import SignInLink, Token
from tests.fixtures import OPERATOR


@pytest.fixture
def token(call):
    return lambda action, **arguments: call.by(OPERATOR)("prism_token", action=action, **arguments)


@pytest.fixture
def link(call):
    return call.by(OPERATOR)("prism_sign_in_link")["url"]


def projects(secret):
    return Client().get("/api/v1/projects/", headers={"Authorization": f"Bearer {secret}"})


@pytest.mark.parametrize(
    ("method", "path"),
    [
        ("post", "/api/v1/verbs/prism_status"),
        ("post", "/mcp"),
        ("get", "/api/v1/records/"),
        ("get", "/api/schema/"),
        ("get", "/api/docs/"),
    ],
)
def test_every_door_needs_a_token(client, db, method, path):
    response = getattr(client, method)(path)
    assert (response.status_code, response.json()["error"]["code"]) == (401, "token_required")


def test_health_needs_none(client):
    assert client.get("/healthz").json()["status"] == "ok"


def test_a_token_works_until_it_is_revoked(token):
    secret = token("create", name="ci", role="reader")["token"]
    assert projects(secret).status_code == 200
    assert token("list")["items"][0]["last_used_at"]

    token("revoke", name="ci")

    assert projects(secret).json()["error"]["code"] == "token_revoked"
    assert projects("made-up").json()["error"]["code"] == "invalid_token"


def test_a_link_signs_in_one_browser_once(link):
    first, second = Client(), Client()

    assert first.get(link, follow=True).request["PATH_INFO"] == "/admin/"
    assert second.get(link).status_code == 401
    assert second.get("/admin/", follow=True).request["PATH_INFO"] == "/admin/login/"


def test_a_signed_in_browser_reads_the_api_but_calls_no_verb(client, link):
    client.get(link)

    for path in ("/api/docs/", "/api/v1/records/"):
        assert client.get(path).status_code == 200
    assert client.post("/api/v1/verbs/prism_status").status_code == 401


def test_revoking_a_token_signs_out_its_browsers_and_no_others(client, link, token, call):
    lost, secret = Client(), token("create", name="laptop", role="operator")["token"]
    lost.post("/admin/login/", {"token": secret})
    unused = call.by(replace(OPERATOR, name="laptop"))("prism_sign_in_link")["url"]
    client.get(link)
    assert lost.get("/admin/").status_code == 200

    token("revoke", name="laptop")

    assert lost.get("/api/v1/records/").status_code == 401
    assert lost.get("/admin/")["Location"].startswith("/admin/login/")
    assert Client().get(unused).status_code == 401
    assert client.get("/admin/").status_code == 200


def test_a_link_expires(client, link):
    SignInLink.objects.update(created_at=timezone.now() - timedelta(hours=1))
    assert client.get(link).status_code == 401


def test_a_link_never_leads_to_another_site(client, link):
    assert client.get(f"{link}?next=//elsewhere.example/")["Location"] == "/admin/"


@pytest.mark.parametrize(
    ("role", "tied", "status"),
    [("operator", False, 302), ("operator", True, 403), ("agent", False, 403)],
)
def test_only_an_operators_token_opens_the_review_ui(client, token, pid, role, tied, status):
    secret = token("create", name="me", role=role, pid=pid if tied else None)["token"]
    assert client.post("/admin/login/", {"token": secret}).status_code == status


def test_the_admin_lists_search_and_revoke(client, link, token, call, pid):
    call("prism_remember", pid=pid, text="Findable <b>words</b>")
    created = token("create", name="ci", role="reader")
    client.get(link)

    assert b"Findable &lt;b&gt;" in client.get("/admin/memory/record/?q=findable").content
    for page in ("projects/project", "prism_core/job", "prism_core/token", "prism_core/auditevent"):
        assert client.get(f"/admin/{page}/?q=a").status_code == 200
    client.post(
        "/admin/prism_core/token/",
        {"action": "revoke", "_selected_action": created["id"], "confirmed": "yes"},
    )
    assert Token.objects.get(name="ci").revoked_at
