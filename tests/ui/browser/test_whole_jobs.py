"""Ordinary jobs, done from start to end in the browser, and then checked in the store."""

import pytest
from playwright.sync_api import expect

from prism_host.client.http import Access, Client
from tests.support.git import git


def fill(page, **fields):
    for label, value in fields.items():
        field = page.get_by_label(label.replace("_", " "), exact=True)
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(value)


def press(page, name, within=None):
    with page.expect_navigation():
        (within or page).get_by_role("button", name=name, exact=True).last.click()


def confirm(page, name, within=None):
    (within or page).get_by_role("button", name=name, exact=True).first.click()
    press(page, name, page.get_by_role("alertdialog"))


def search(page, address, words):
    page.goto(f"{address}q={words}")
    return page.locator("#result_list .data-row")


@pytest.fixture
def stored(call, pid):
    return lambda label: call("prism_record", action="get", id=label, pid=pid)


def test_a_decision_is_written_corrected_replaced_retired_and_brought_back(page, call, pid, stored):
    page.goto(f"memory/record/?project={pid}")
    page.get_by_role("link", name="Write").click()
    fill(page, Kind="decision", Title="Queue", Text="Use Redis.\nFor now.", Tags="mail, ops")
    press(page, "Save")
    first = stored("ADR-1")
    assert (first["text"], first["tags"]) == ("Use Redis.\nFor now.", ["mail", "ops"])

    page.get_by_role("link", name="Edit").click()
    fill(page, Title="", Text="Use Redis 7.", Status="proposed", Tags="mail")
    call("prism_record", action="revise", id="ADR-1", pid=pid, text="Use Valkey.")
    press(page, "Save")
    expect(page.locator(".diff del").last).to_contain_text("Valkey")
    assert stored("ADR-1")["text"] == "Use Valkey."
    press(page, "Save")
    now = stored("ADR-1")
    assert (now["text"], now["status"], now["tags"]) == ("Use Redis 7.", "proposed", ["mail"])
    assert not now["title"]
    assert stored(first["id"])["text"] == first["text"]

    second = call("prism_decide", pid=pid, title="Mail", decision="Unlike ADR-1, use SQS.")
    fill(page, **{"Replaced by another record?": "ADR-2"})
    press(page, "Supersede")
    assert stored("ADR-1")["superseded_by"] == second["id"]

    confirm(page, "Retire")
    assert stored("ADR-1")["status"] == "retired"
    search(page, f"memory/record/?project={pid}&", "adr-1").get_by_role("link").click()
    press(page, "Bring it back")
    assert stored("ADR-1")["status"] == "superseded"

    event = search(page, "prism_core/auditevent/?", f"{pid}/ADR-1 unretire")
    event.get_by_role("link", name="ADR-1 Use Redis 7.").click()
    expect(page.locator("article")).to_contain_text("Use Redis 7.")


def test_a_projects_page_says_where_things_stand_and_ticks_todos(page, call, pid, stored):
    call("prism_decide", pid=pid, title="Use Redis", decision="It is quick.")
    sqs = call("prism_decide", pid=pid, title="Use SQS", decision="In mail.py", supersedes="ADR-1")
    anchor = {"kind": "path", "name": "mail.py", "paths": ["mail.py"]}
    anchoring = {"anchors": [anchor], "found_at": "2026-03-01T00:00:00Z"}
    findings = [{"id": sqs["id"], "anchoring": anchoring}]
    call("prism_anchors", action="report", pid=pid, findings=findings)
    page.goto(f"projects/project/{pid}/change/")
    expect(page.locator("section", has_text="Decisions in force").locator("li a")).to_have_text(
        ["ADR-2 Use SQS"]
    )

    fill(page, File_or_folder="mail.py")
    press(page, "Tell it")
    page.locator("#why").get_by_role("link", name="ADR-2 Use SQS").click()
    press(page, "Pin to the briefing")
    assert [each["label"] for each in call("prism_briefing", pid=pid)["pinned"]] == ["ADR-2"]
    page.goto(f"projects/project/{pid}/change/")
    expect(page.locator("section:has(> h2:text-is('Pinned'))")).to_contain_text("SQS")

    fill(page, New_todo="Renew the certificate")
    press(page, "Add")
    assert "Renew the certificate" in page.get_by_label("Briefing").text_content()
    for status in ("done", "open"):
        with page.expect_navigation():
            page.get_by_role("checkbox", name="TODO-1").click()
        assert stored("TODO-1")["status"] == status


def test_an_inbox_item_becomes_a_todo_and_an_approval_is_undone(page, call, pid, stored):
    name = call("prism_status", pid=pid)["name"]
    for text in (f"TODO: renew the certificate of {name}", f"{name} stays on Python 3.11"):
        call("prism_capture", text=text)
    page.goto("inbox/inboxitem/")
    todo, decision = (
        page.locator(".item", has_text=name).filter(has_text=t) for t in ("TODO:", "3.11")
    )
    todo.get_by_role("button", name="To project").click()
    expect(todo).to_have_count(0)
    decision.get_by_label("Kind").select_option("decision")
    decision.get_by_role("button", name="To project").click()
    expect(page.locator(".toast.success")).to_contain_text("stays on")
    assert (stored("TODO-1")["status"], stored("ADR-1")["status"]) == ("open", "accepted")

    spec = {"doc_type": "spec", "slug": "export"}
    for text in ("Export as CSV.", "Export as Parquet."):
        draft = call("inject_to_rag", pid=pid, content=text, metadata=spec)
        call("prism_review_drafts", action="approve", id=draft["id"])
    page.goto(f"memory/document/?project={pid}&show=decided")
    expect(page.locator(".item.is-current")).to_contain_text("v2")
    page.keyboard.press("u")
    expect(page.locator(".toast.success")).to_contain_text("A draft again")
    assert (stored("SPEC-1")["status"], stored("SPEC-2")["status"]) == ("active", "draft")


def test_an_entity_is_added_given_facts_linked_and_merged(page, call, pid):
    def props(name):
        return call("prism_history", pid=pid, entity_uuid=name)["state"]["props"]

    for key in ("db", "old-api"):
        initial = {"key": key, "path": f"/{key}"}
        call("prism_entity", pid=pid, type_name="Component", initial_props=initial)
    page.goto(f"trigraph/entity/add/?project={pid}")
    fill(page, Type="Component", Key="api")
    press(page, "Add")

    page.get_by_text("State a fact").click()
    fill(page, Property="port", Value="8080", True_since="last spring")
    press(page, "State it")
    expect(page.get_by_role("alert")).to_be_visible()
    fill(page, True_since="2020-03-01")
    press(page, "State it")
    assert props("api") == {"port": 8080}
    confirm(page, "Retract", page.locator(".changes > li", has_text="8080"))
    assert props("api") == {}

    page.get_by_text("Change its links").click()
    fill(page, Relation="DEPENDS_ON", Entity="db")
    press(page, "Link")
    assert [each["name"] for each in call("prism_impact", pid=pid, entity_uuid="db")["items"]] == [
        "api"
    ]

    page.get_by_text("Merge another entity").click()
    fill(page, The_same_thing_as="old-api")
    press(page, "Merge")
    assert props("api") == {"path": "/old-api"}
    press(page, "Undo")
    assert props("api") == {}


def test_a_token_is_made_and_a_failed_clone_is_tried_again(page, server, call, pid, tmp_path):
    page.goto("prism_core/token/")
    page.get_by_role("link", name="Make a token").click()
    fill(page, Name=f"ci-{pid}", Role="reader", Reaches=pid)
    press(page, "Make a token")
    secret = page.get_by_label("Secret").inner_text()
    with Client(Access(server.url, secret), folder=tmp_path) as client:
        assert client.call("prism_whoami", {}) == {
            "name": f"ci-{pid}",
            "role": "reader",
            "pid": pid,
        }
    page.reload()
    expect(page.locator(".toast.warning")).to_contain_text("made already")
    assert secret not in page.content()
    expect(search(page, "prism_core/auditevent/?", f"ci-{pid}")).to_have_count(1)

    origin, name = tmp_path / "origin", f"clone-{pid.lower()}"
    page.goto("projects/project/add/")
    fill(page, Git_address=f"file://{tmp_path}/misspelt")
    page.locator("[name=clone-name]").fill(name)
    press(page, "Clone")
    page.get_by_role("link", name="Change and try again").click()
    expect(page.locator("[name=clone-name]")).to_have_value(name)
    fill(page, Git_address=f"file://{origin}")
    press(page, "Clone")
    expect(page.get_by_role("alert")).to_be_visible()
    origin.mkdir()
    git(origin, "init")
    git(origin, "commit", "--allow-empty", "-m", "Begin")
    press(page, "Retry")
    expect(page.get_by_role("link", name="Open the project")).to_be_visible()
    assert call("prism_status", pid=name)["invariant"]["git_repo"]
