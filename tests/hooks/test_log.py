"""The page that shows what was given to which conversation."""

from datetime import timedelta

from django.utils import timezone

from memory.models import HookOutput
from recall import unasked
from tests.fixtures import OPERATOR

PAGE = "/admin/memory/hookoutput/"


def report(call, pid, conversation, *records):
    output = {"conversation": conversation, "editor": "codex", "hook": "prompt", "characters": 90}
    ids = [record["id"] for record in records]
    call("prism_hook", action="report", pid=pid, output=output | {"record_ids": ids})


def test_the_page_shows_each_conversations_records_until_they_are_forgotten(
    call, pid, admin_client
):
    gauge = call("prism_remember", pid=pid, text="The gauge reads in fathoms.")
    pump = call("prism_remember", pid=pid, text="The pump is oiled weekly.")
    report(call, pid, "first", gauge)
    report(call, pid, "second", pump)

    page = admin_client.get(PAGE, {"q": "first"}).text
    assert ("fathoms" in page, "oiled" in page) == (True, False)

    call.by(OPERATOR)("prism_record", action="forget", id=gauge["id"])
    page = admin_client.get(PAGE).text
    assert ("fathoms" in page, "oiled" in page, "been forgotten" in page) == (False, True, True)


def test_a_report_names_no_other_projects_record_and_lasts_a_month(call, pid, other_pid):
    report(call, pid, "first", call("prism_remember", pid=other_pid, text="Elsewhere."))
    assert not HookOutput.objects.get().records.exists()

    HookOutput.objects.update(created_at=timezone.now() - timedelta(days=31))
    report(call, pid, "second")
    unasked.delete_old_outputs()
    assert HookOutput.objects.get().conversation == "second"
