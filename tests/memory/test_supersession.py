from datetime import timedelta

import pytest
from django.utils import timezone

from prism_core import invariants
from tests.fixtures import OPERATOR
from trigraph.models import Entity, Reference


class Decisions:
    def __init__(self, call, pid):
        self.call, self.pid = call, pid

    def add(self, store, **more):
        words = f"Use {store} as the database"
        return self.call("prism_decide", pid=self.pid, title=store, decision=words, **more)

    def do(self, action, label, **more):
        return self.call("prism_record", action=action, pid=self.pid, id=label, **more)

    def in_force(self):
        briefing = self.call("prism_briefing", pid=self.pid)
        return sorted(item["title"] for item in briefing["decisions"])

    def marks(self, **options):
        answer = self.call("semantic_recall", pid=self.pid, query="database", **options)
        marks = {}
        for hit in answer["results"]:
            marks.setdefault(hit["title"], hit["temporal"])
        return marks

    def status_in_graph(self, label):
        entity = Entity.objects.get(label=label)
        return self.call("prism_history", entity_uuid=str(entity.id))["state"]["props"]["status"]

    def assert_stands(self, label):
        record = self.do("get", label)
        assert (record["status"], record["superseded_by"]) == ("accepted", None)
        assert record["title"] in self.in_force()
        assert self.marks()[record["title"]] == "current"
        assert self.status_in_graph(label) == "accepted"
        assert not Reference.objects.filter(target__label=label, valid_until=None).exists()
        assert invariants.faults() == []


@pytest.fixture
def decisions(call, pid):
    decisions = Decisions(call, pid)
    decisions.add("SQLite")
    return decisions


def now():
    return timezone.now().isoformat()


@pytest.mark.parametrize("status", ["proposed", "Under review", "rejected", "obsolete"])
def test_a_successor_that_is_not_in_force_replaces_nothing(decisions, status):
    (warning,) = decisions.add("MongoDB", status=status, supersedes="ADR-1")["warnings"]

    assert warning.startswith("ADR-1 is not superseded while ADR-2 is")
    decisions.assert_stands("ADR-1")
    assert decisions.in_force() == ["SQLite"]
    assert list(decisions.marks()) == ["SQLite", "MongoDB"]


@pytest.mark.parametrize("rewording", [{}, {"text": "Use MongoDB 8 as the database"}])
def test_a_proposal_takes_over_when_it_is_accepted(decisions, rewording):
    decisions.add("MongoDB", status="proposed", supersedes="ADR-1")
    while_proposed = now()
    accepted = decisions.do("revise", "ADR-2", status="approved", **rewording)

    old = decisions.do("get", "ADR-1")
    assert (old["status"], old["superseded_by"]) == ("superseded", accepted["id"])
    assert decisions.in_force() == ["MongoDB"]
    assert decisions.status_in_graph("ADR-1") == "superseded"
    marks = decisions.marks(as_of=while_proposed)
    assert marks["SQLite"] == "current"
    assert marks["MongoDB"] != "current"


@pytest.mark.parametrize(
    ("action", "label", "more"),
    [
        ("revise", "ADR-2", {"status": "rejected"}),
        ("revise", "ADR-2", {"status": "proposed", "text": "Perhaps MongoDB as the database"}),
        ("retire", "ADR-2", {}),
        ("unsupersede", "ADR-1", {}),
        ("unsupersede", "ADR-1", {"by": "ADR-2"}),
        ("revise", "ADR-1", {"status": "accepted"}),
    ],
)
def test_a_record_comes_back_and_the_past_stays_as_it_was(decisions, action, label, more):
    decisions.add("MongoDB", supersedes="ADR-1")
    meanwhile = now()
    decisions.do(action, label, **more)

    decisions.assert_stands("ADR-1")
    assert decisions.marks(as_of=now())["SQLite"] == "current"
    assert list(decisions.marks(as_of=meanwhile).items())[:2] == [
        ("MongoDB", "current"),
        ("SQLite", "historical"),
    ]


def test_a_successor_dated_in_the_future_takes_over_on_its_day(decisions, monkeypatch):
    day = timezone.now() + timedelta(days=400)
    decisions.add("MongoDB", occurred_at=day.isoformat(), supersedes="ADR-1")
    decisions.do("revise", "ADR-2", text="Use MongoDB 8 as the database")

    assert decisions.in_force() == ["SQLite"]
    assert decisions.marks() == {"SQLite": "current", "MongoDB": "future"}
    assert decisions.do("get", "ADR-1")["status"] == "accepted"
    assert decisions.status_in_graph("ADR-1") == "accepted"

    monkeypatch.setattr(timezone, "now", lambda: day + timedelta(days=1))
    assert decisions.in_force() == ["MongoDB"]
    assert decisions.marks()["SQLite"] == "historical"
    listed = decisions.call("prism_record", action="list", pid=decisions.pid, status="superseded")
    assert [(item["title"], item["status"]) for item in listed["items"]] == [
        ("SQLite", "superseded")
    ]


def test_a_successor_forgotten_before_its_day_never_takes_over(call, decisions):
    planned = decisions.add("MongoDB", occurred_at="2999-01-01", supersedes="ADR-1")
    call.by(OPERATOR)("prism_record", action="forget", id=planned["id"])
    decisions.assert_stands("ADR-1")


def test_a_chain_unwinds_one_link_at_a_time(decisions):
    decisions.add("MySQL", supersedes="ADR-1")
    decisions.add("MongoDB", supersedes="ADR-2")
    assert decisions.in_force() == ["MongoDB"]

    decisions.do("revise", "ADR-3", status="rejected")
    assert decisions.in_force() == ["MySQL"]
    decisions.do("retire", "ADR-2")
    decisions.assert_stands("ADR-1")


def test_retiring_the_middle_of_a_chain_brings_back_nothing_while_its_end_holds(decisions):
    decisions.add("MySQL", supersedes="ADR-1")
    decisions.add("MongoDB", supersedes="ADR-2")
    decisions.do("retire", "ADR-2")
    assert decisions.in_force() == ["MongoDB"]

    decisions.do("retire", "ADR-3")
    decisions.assert_stands("ADR-1")


def test_a_proposal_that_was_replaced_goes_back_to_being_a_proposal(decisions):
    decisions.add("MySQL", status="proposed", supersedes="ADR-1")
    decisions.add("MongoDB", supersedes="ADR-2")
    decisions.assert_stands("ADR-1")

    decisions.do("retire", "ADR-3")
    assert decisions.do("get", "ADR-2")["status"] == "proposed"


def test_the_next_successor_counts_when_the_first_stops(decisions):
    decisions.add("MySQL", supersedes="ADR-1")
    second = decisions.add("MongoDB", supersedes="ADR-1")
    decisions.do("revise", "ADR-2", status="rejected")

    assert decisions.do("get", "ADR-1")["superseded_by"] == second["id"]
    standing = Reference.objects.filter(valid_until=None)
    assert [each.subject.label for each in standing] == ["ADR-3"]


def test_stored_records_are_superseded_undone_and_superseded_again(call, decisions):
    new = decisions.add("MongoDB")
    assert decisions.do("supersede", "ADR-1", by=new["id"])["superseded_by"] == new["id"]
    error = call.refused("prism_record", action="supersede", id=new["id"], by="ADR-1")
    assert error.code == "supersession_cycle"

    decisions.do("unsupersede", "ADR-1")
    meanwhile = now()
    assert call.refused("prism_record", action="unsupersede", id=new["id"]).code == "not_superseded"
    assert decisions.do("supersede", "ADR-1", by="ADR-2")["status"] == "superseded"
    assert decisions.marks(as_of=meanwhile)["SQLite"] == "current"


@pytest.mark.parametrize(
    ("kind", "status", "is_back"),
    [("plan", "done", False), ("plan", "cancelled", True), ("todo", "dropped", True)],
)
def test_finishing_a_successor_is_not_giving_it_up(call, pid, kind, status, is_back):
    old, new = (call("prism_record", action="create", pid=pid, kind=kind, text=t) for t in "AB")
    call("prism_record", action="supersede", id=old["id"], by=new["id"])
    call("prism_record", action="revise", id=new["id"], status=status)

    listed = call("prism_briefing", pid=pid)[f"{kind}s"]
    assert [item["id"] for item in listed] == ([old["id"]] if is_back else [])
