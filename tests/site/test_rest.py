import pytest
from django.core.management import call_command
from django.db import OperationalError
from django.test import Client

from prism_core.caller import Role
from prism_core.registry import all_verbs
from prism_core.services import tokens


def post(client, verb, body, **options):
    return client.post(f"/api/v1/verbs/{verb}", body, "application/json", **options)


def refusal(response):
    error = response.json()["error"]
    assert error["message"]
    assert error["hint"]
    return response.status_code, error["code"]


def test_a_verb_answers_json_and_records_the_callers_origin(api, pid):
    client = api()
    headers = {"Prism-Machine": "laptop", "Prism-Branch": "fix/caf%C3%A9"}
    stored = post(client, "prism_remember", {"pid": pid, "text": "Hi"}, headers=headers).json()

    provenance = client.get(f"/api/v1/records/{stored['id']}/").json()["provenance"]
    assert (provenance["author"], provenance["branch"]) == ("http-agent", "fix/café")


@pytest.mark.parametrize(("verb", "status"), [("prism_status", 200), ("no_such_verb", 404)])
def test_a_verbs_answer_states_its_length_and_type_and_sets_no_cookie(api, verb, status):
    response = post(api(), verb, {})

    assert (response.status_code, response["X-Content-Type-Options"]) == (status, "nosniff")
    assert int(response["Content-Length"]) == len(response.content)
    assert not response.cookies


def test_curls_default_content_type_and_an_empty_body_are_fine(api):
    client, form = api(), "application/x-www-form-urlencoded"
    assert client.post("/api/v1/verbs/prism_status", '{"limit": 1}', form).status_code == 200
    assert client.generic("POST", "/api/v1/verbs/prism_status").status_code == 200


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("{", (400, "invalid_json")),
        (b"\xff\xfe\xfd", (400, "invalid_json")),
        ("[]", (400, "invalid_arguments")),
        ('{"limit": NaN}', (400, "invalid_arguments")),
        ('{"offset": 1' + "0" * 30 + "}", (400, "invalid_arguments")),
        ('{"limit": 1' + "0" * 5000 + "}", (400, "invalid_json")),
        ("[" * 100_000, (413, "limit_exceeded")),
    ],
    ids=range(7),
)
def test_a_bad_body_gets_a_coded_error(api, body, expected):
    assert refusal(post(api(), "prism_status", body)) == expected


def test_wrong_routes_and_methods_get_coded_errors(api):
    client = api()
    assert refusal(post(client, "prism_nothing", {})) == (404, "unknown_verb")
    assert refusal(client.get("/api/v1/verbs/prism_status")) == (405, "method_not_allowed")
    assert refusal(client.get("/api/v1/nothing/")) == (404, "not_found")
    assert refusal(client.get("/api/v1/records/nonsense/")) == (404, "not_found")
    assert refusal(client.get("/api/v1/records/?kind=nonsense")) == (400, "invalid")
    assert refusal(client.get("/api/v1/records/?pid=%00")) == (400, "invalid_text")


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        ({"Origin": "https://elsewhere.example"}, (403, "origin_not_allowed")),
        ({"Origin": "null"}, (403, "origin_not_allowed")),
        ({"Host": "rebound.example"}, (400, "host_not_allowed")),
    ],
)
def test_another_sites_request_is_refused(api, headers, expected):
    assert refusal(post(api(), "prism_status", {}, headers=headers)) == expected


def test_a_huge_request_is_refused_unread(api):
    assert refusal(post(api(), "prism_status", {}, CONTENT_LENGTH=str(10**9)))[0] == 413


def test_each_token_has_its_own_rate_limit(api, settings):
    settings.PRISM_RATE_LIMIT = 1
    busy = api()
    # Three calls, since a new minute may begin between two.
    assert 429 in [post(busy, "prism_status", {}).status_code for _ in range(3)]
    assert post(api(), "prism_status", {}).status_code == 200


def test_a_request_can_lower_its_role_but_not_raise_it(api):
    def list_tokens(role, limit):
        headers = {"Prism-Role-Limit": limit}
        return post(api(role), "prism_token", {"action": "list"}, headers=headers).status_code

    assert list_tokens(Role.OPERATOR, "operator") == 200
    assert list_tokens(Role.OPERATOR, "agent") == 403
    assert list_tokens(Role.AGENT, "operator") == 403


def test_reads_are_filtered_and_paged(api, call, pid, other_pid):
    notes = [{"text": f"Note {n}", "tags": ["odd"] * (n % 2)} for n in range(5)]
    call("prism_remember_many", pid=pid, records=notes)
    call("prism_remember_many", pid=other_pid, records=notes)

    page = api(Role.READER).get("/api/v1/records/?pid=harbor&tags=odd&limit=1&offset=1").json()

    assert (page["total"], [item["text"] for item in page["items"]]) == (2, ["Note 1"])


def test_a_tied_token_reads_only_its_project(api, call, pid, other_pid):
    call("prism_remember", pid=pid, text="Ours")
    hidden = [
        call("prism_remember", pid=other_pid, text="Theirs"),
        call("prism_remember", scope="personal", text="Mine"),
    ]
    tied = api(pid=pid)

    assert [item["pid"] for item in tied.get("/api/v1/projects/").json()["items"]] == [pid]
    assert [item["text"] for item in tied.get("/api/v1/records/").json()["items"]] == ["Ours"]
    assert {tied.get(f"/api/v1/records/{each['id']}/").status_code for each in hidden} == {404}
    assert post(tied, "prism_remember", {"pid": other_pid, "text": "x"}).status_code == 404
    assert post(tied, "prism_remember", {"scope": "personal", "text": "x"}).status_code == 403


def test_the_schema_is_valid_and_describes_every_verb(api, tmp_path):
    call_command("spectacular", validate=True, fail_on_warn=True, file=str(tmp_path / "api.yml"))
    client = api(Role.READER)
    paths = client.get("/api/schema/?format=json").json()["paths"]

    assert {f"/api/v1/verbs/{verb.name}" for verb in all_verbs()} <= paths.keys()
    assert b"https://" not in client.get("/api/docs/").content


@pytest.mark.parametrize("route", ["entities", "alias-candidates"])
def test_a_page_of_the_graph_takes_few_queries(
    api, call, pid, route, django_assert_max_num_queries
):
    for number in range(12):
        call("prism_entity", pid=pid, type_name="Component", initial_props={"key": f"c{number}"})
        call(
            "prism_alias", pid=pid, canonical_uuid=f"c{number}", surface_form="x", authority_tier=3
        )
    client = api()

    with django_assert_max_num_queries(12):
        assert client.get(f"/api/v1/{route}/").json()["total"] >= 12


@pytest.mark.parametrize(
    "moment", ["9000-12-31T23:59-05:00", "1000-01-01T00:00+05:00", "0001-01-01"]
)
def test_a_time_that_could_not_be_shown_again_is_refused(api, pid, moment):
    note = {"pid": pid, "text": "Hi", "occurred_at": moment}
    assert refusal(post(api(), "prism_remember", note)) == (400, "invalid_arguments")


@pytest.mark.parametrize(("fault", "status"), [(OperationalError, 503), (ValueError, 500)])
def test_a_page_that_loses_its_database_says_so_as_a_verb_does(db, monkeypatch, fault, status):
    def fail(*_):
        raise fault

    monkeypatch.setattr(tokens, "authenticate_token", fail)

    response = Client(raise_request_exception=False).post("/admin/login/", {"token": "any"})

    assert response.status_code == status
    assert (b"database_unavailable" in response.content) == (status == 503)
