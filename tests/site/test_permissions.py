"""Who may use each door, by the tables in `doors.py` and `pages.py`, which must be complete."""

import io
import zipfile
from collections import defaultdict
from string import Template
from typing import get_args
from uuid import uuid4

import pytest
from django.contrib import admin, messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import URLResolver, get_resolver, resolve

from prism_core.caller import Role
from prism_core.models import AuditEvent, Job
from prism_core.registry import all_verbs
from prism_core.services.tokens import create_token
from projects import admin as project_pages
from projects.models import Project
from tests.fixtures import OPERATOR
from tests.site.doors import (
    ROUTES,
    SIGNING_IN,
    VERBS,
    Statuses,
    arguments_of,
    name_and_action,
    try_route,
    try_verb,
    undone,
)
from tests.site.pages import ACTIONS, PAGES

CALLERS = Statuses._fields
STRANGERS = [who for who in CALLERS if who != "browser"]


@pytest.fixture
def tokens(other_pid):
    def token(role, pid=None):
        return create_token(OPERATOR, name=f"a-{role}", role=role, project=pid)[1]

    return {role: token(role) for role in Role} | {"outsider": token(Role.OPERATOR, other_pid)}


@pytest.fixture
def clients(tokens):
    browser = Client()
    browser.post("/admin/login/", {"token": tokens["operator"]})
    holders = {who: Client(headers={"Authorization": f"Bearer {tokens[who]}"}) for who in tokens}
    return holders | {"anonymous": Client(), "browser": browser}


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = URLResolver._join_route(prefix, str(pattern.pattern))
        if isinstance(pattern, URLResolver):
            yield from routes(pattern.url_patterns, route)
        else:
            yield route


def actions_of(model_admin):
    for group in ("decisions", "own_decisions", "second_thoughts"):
        yield from (decision.name for decision in getattr(model_admin, group, ()))
    yield from (name for _, name, _ in model_admin._get_base_actions())
    yield from model_admin.detail_actions
    for place in ("list", "row", "detail", "submit_line"):
        yield from getattr(model_admin, f"actions_{place}")
    if "add_view" in vars(type(model_admin)):
        yield "add_view"


def is_sent_to_sign_in(response):
    # Django sends a stranger from its sign-out page to the home page, and from there to sign in.
    is_signing_out = response.request["PATH_INFO"] == "/admin/logout/"
    wanted = "/admin/" if is_signing_out else "/admin/login/"
    return response.status_code == 302 and response["Location"].partition("?")[0] == wanted


def test_every_verb_and_action_has_an_expectation():
    def actions(verb):
        field = verb.arguments.model_fields.get("action")
        return get_args(field.annotation) if field else [""]

    registered = {(verb.name, action) for verb in all_verbs() for action in actions(verb)}
    assert set(map(name_and_action, VERBS)) == registered


def test_every_route_has_an_expectation():
    paths = [route.split()[1] for route in ROUTES] + [f"/admin/{page}" for page in PAGES]
    paths += [f"/api/v1/verbs/{name_and_action(entry)[0]}" for entry in VERBS]
    filled = [Template(path).substitute(defaultdict(lambda: "x", parcel=uuid4())) for path in paths]

    covered = {resolve(path.partition("?")[0]).route for path in filled}

    assert covered == set(routes(get_resolver().url_patterns))


def test_every_admin_action_has_an_expectation():
    assert set(ACTIONS) == {
        (model._meta.label_lower.replace(".", "/"), action)
        for model, model_admin in admin.site._registry.items()
        for action in actions_of(model_admin)
    }


@pytest.mark.slow
def test_each_caller_gets_what_the_tables_say(clients, world):
    expected = {entry: statuses for entry, (statuses, _) in VERBS.items()} | ROUTES
    surprises, leaks = {}, []
    for who in CALLERS:
        client = clients[who]
        # Routes first, since no rollback brings back the file that a verb discards.
        responses = {route: try_route(client, route, world) for route in ROUTES}
        responses |= {entry: try_verb(client, entry, arguments_of(entry, world)) for entry in VERBS}
        for entry, response in responses.items():
            body = response.getvalue()
            if response.status_code != getattr(expected[entry], who):
                surprises[who, entry] = (response.status_code, body[:200])
            if who in ("anonymous", "outsider") and b"anzibar" in body:
                leaks.append((who, entry))

    assert (surprises, leaks) == ({}, [])


def test_mcp_refuses_whatever_rest_refuses(clients, world):
    let_through = []
    for entry, (statuses, _) in VERBS.items():
        # The mightiest of those who are refused stands for the rest.
        refused = [who for who in ("outsider", "agent", "reader") if getattr(statuses, who) > 400]
        for who in refused[:1]:
            tool = {"name": name_and_action(entry)[0], "arguments": arguments_of(entry, world)}
            message = {"method": "tools/call", "params": tool}
            result = try_route(clients[who], "POST /mcp", world, message).json()["result"]
            over_rest = try_verb(clients[who], entry, tool["arguments"]).json()
            if (result["isError"], result["structuredContent"]) != (True, over_rest):
                let_through.append((who, entry))

    assert let_through == []


def test_only_an_untied_operators_token_signs_a_browser_in(tokens):
    for who in STRANGERS:
        browser = Client()
        response = browser.post("/admin/login/", {"token": tokens.get(who, "")})

        assert response.status_code == getattr(SIGNING_IN, who)
        assert is_sent_to_sign_in(browser.get("/admin/")) == (who != "operator")


def test_only_a_signed_in_operator_sees_a_page(clients, world):
    def get(who, page):
        return clients[who].get(Template(f"/admin/{page}").substitute(world))

    assert {page: get("browser", page).status_code for page in PAGES} == PAGES
    for who in STRANGERS:
        assert [page for page in PAGES if not is_sent_to_sign_in(get(who, page))] == []


def test_only_a_signed_in_operator_on_prisms_own_page_takes_an_action(clients, world, monkeypatch):
    # No job runs here, so a page need not wait for one.
    monkeypatch.setattr(project_pages, "PATIENCE_SECONDS", 0)
    forged = Client(enforce_csrf_checks=True)
    forged.cookies = clients["browser"].cookies
    world = world | {"project_id": Project.objects.get(pid=world["pid"]).id}

    def traces():
        return AuditEvent.objects.count() + Job.objects.count()

    def post(client, address, form):
        """The response, and whether anything was done."""
        filled = {fill(name): upload() if to == "$zip" else fill(to) for name, to in form.items()}
        with undone():
            return client.post(f"/admin/{fill(address)}", filled), traces() > before

    def fill(text):
        return Template(text).substitute(world)

    before = traces()
    for name, action in ACTIONS.items():
        for who in STRANGERS:
            response, is_done = post(clients[who], *action)
            assert (is_sent_to_sign_in(response), is_done) == (True, False), (name, who)
        response, is_done = post(forged, *action)
        assert (response.status_code, is_done) == (403, False), name

        response, is_done = post(clients["browser"], *action)
        said = list(messages.get_messages(response.wsgi_request))
        # A new token's secret is in the answer itself, since it is kept nowhere.
        status = 200 if name == ("prism_core/token", "add_view") else 302
        assert (response.status_code, is_done) == (status, True), (name, said[-1:])


def upload():
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr("plan.md", "# Plan\n\nWords")
    return SimpleUploadedFile("notes.zip", content.getvalue())
