import pytest


@pytest.fixture
def todo(call, pid):
    return lambda action, **arguments: call("prism_todo", action=action, pid=pid, **arguments)


def texts(page):
    return [item["text"] for item in page["items"]]


def test_the_default_list_is_what_is_left_to_do_by_priority(todo):
    todo("add", text="Tidy", priority="low")
    todo("add", text="Wait", status="blocked")
    todo("add", text="Fix", priority="critical", status="in_progress")
    todo("complete", number=todo("add", text="Ship")["number"])
    todo("add", text="Rewrite", status="dropped")

    assert texts(todo("list")) == ["Fix", "Wait", "Tidy"]
    assert texts(todo("list", status_filter="done")) == ["Ship"]
    assert todo("list", status_filter="all")["total"] == 5


def test_completing_keeps_the_id_and_rewording_keeps_the_number(todo):
    added = todo("add", text="Ship")
    assert todo("complete", number=1)["id"] == added["id"]

    reworded = todo("update", number=1, text="Ship it")
    assert (reworded["number"], reworded["status"]) == (1, "done")
    assert texts(todo("list", status_filter="all")) == ["Ship it"]


def test_a_done_todo_may_be_added_again(todo):
    todo("add", text="Renew the certificate")
    assert todo("add", text="Renew the certificate")["duplicate"] is True

    todo("complete", number=1)
    again = todo("add", text="Renew the certificate")
    assert (again["duplicate"], again["number"]) == (False, 2)


def test_a_todo_takes_only_its_own_statuses(call, pid, todo):
    added = todo("add", text="Ship")
    error = call.refused("prism_record", action="revise", id=added["id"], status="don")
    assert "'done'" in error.hint


def test_an_action_names_the_argument_that_it_lacks(call, pid):
    assert "'number'" in call.refused("prism_todo", action="complete", pid=pid).message


def test_a_todo_is_understood_as_people_write_it(call, pid):
    assert call("prism_todo", action="add", pid=pid, text="Ship", priority="High")["priority"] == (
        "important"
    )
    assert call("prism_todo", action="complete", pid=pid, number="TODO-1")["status"] == "done"
    assert call("prism_record", action="list", pid=pid, status="Done")["total"] == 1


def test_completing_keeps_the_wording_and_stores_a_closing_remark(todo):
    added = todo("add", text="Patch the parser")
    done = todo("complete", number=1, text="Done upstream")

    assert (done["id"], done["text"], done["status"]) == (added["id"], "Patch the parser", "done")
    assert todo("list", status_filter="done")["items"][0]["closing_remark"] == "Done upstream"
