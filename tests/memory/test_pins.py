import pytest

from memory.models import Pin
from prism_core.caller import Caller, Role
from prism_host.protocol.errors import InvalidError


@pytest.fixture
def pin(call, pid):
    def pin(text, **fields):
        stored = call("prism_remember", text=text, **fields or {"pid": pid})["id"]
        assert call("prism_record", action="pin", id=stored)["pinned"]
        return stored

    return pin


def pinned(call, pid):
    return [each["text"] for each in call("prism_start", pid=pid)["pinned"]]


def test_a_pin_holds_through_revisions_until_it_is_taken_out(call, pid, pin):
    first = pin("Deploy on Mondays.")
    call("prism_record", action="pin", id=first)
    call("prism_record", action="revise", id=first, text="Deploy on Tuesdays.")
    assert pinned(call, pid) == ["Deploy on Tuesdays."]

    assert not call("prism_record", action="unpin", id="NOTE-1", pid=pid)["pinned"]
    assert pinned(call, pid) == []


def test_only_what_holds_is_shown_and_forgetting_takes_the_pin_too(call, pid, pin):
    replaced, retired, forgotten = map(pin, ["Use cron.", "Lunch is at noon.", "Ada is away."])
    call("prism_remember", pid=pid, text="Use Celery.", supersedes=[replaced])
    call("prism_record", action="retire", id=retired)
    call.by(Caller.on_server())("prism_record", action="forget", id=forgotten)

    assert pinned(call, pid) == []
    assert Pin.objects.count() == 2
    assert "not in force" in call("prism_record", action="pin", id=replaced)["warnings"][0]


def test_a_personal_pin_is_in_every_briefing_that_may_show_it(call, pid, other_pid, pin):
    pin("Answer in Norwegian.", scope="personal")
    pin("Deploy on Mondays.")

    assert pinned(call, pid) == ["Deploy on Mondays.", "Answer in Norwegian."]
    assert pinned(call, other_pid) == ["Answer in Norwegian."]
    assert pinned(call.by(Caller("tied", Role.AGENT, tied_to=pid)), pid) == ["Deploy on Mondays."]


def test_an_inbox_item_cannot_be_pinned(call):
    captured = call("prism_capture", text="Sell the boat?")["id"]

    with pytest.raises(InvalidError, match="inbox item"):
        call("prism_record", action="pin", id=captured)
