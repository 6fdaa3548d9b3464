"""An invented project, a ferry company's booking site, with some of everything that Prism keeps.

It goes through the verbs as an agent would, and its candidates are read from its notes as any are.
"""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any

from django.utils import timezone

from prism_core.caller import Caller
from prism_core.dispatch import call_verb
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.headers import Origin
from projects.models import Project
from projects.selectors import find_project
from projects.services import create_project

NAME = "ferry-demo"
QUESTION = "where does the booking API run?"
# Before the rename, the move and the second decision.
TO_THE_PAST = timedelta(days=120)

_SEAT_HOLDS = """A seat is held while its passenger pays, so that nobody else can buy it.

## Rules

- A hold lasts {minutes} minutes.
- A passenger holds at most 9 seats on one crossing.{more}

| Event | The hold is |
|---|---|
| `payment.succeeded` | Turned into a ticket |
| `payment.failed` | Kept until it expires |
"""


@dataclass(frozen=True)
class _Agent:
    caller: Caller
    pid: str

    def call(self, verb: str, **arguments: Any) -> JsonObject:
        return call_verb(self.caller, verb, arguments | {"pid": self.pid})

    def note(self, age: int, title: str, text: str) -> str:
        return str(
            self.call("prism_remember", title=title, text=text, occurred_at=days_ago(age))["id"]
        )

    def thing(self, type_name: str, key: str, source: str | None = None, **props: Any) -> None:
        origin = {"source_memory_id": source, "valid_from": days_ago(200)}
        self.call(
            "prism_entity", type_name=type_name, initial_props={"key": key, **props}, **origin
        )

    def change(self, age: int, subject: str, event: str, cause: str, **props: Any) -> None:
        why = {"event_type": event, "cause_memory_id": cause, "valid_from": days_ago(age)}
        self.call("prism_transition", subject_uuid=subject, props=props, **why)


def days_ago(days: int) -> str:
    return (timezone.localdate() - timedelta(days=days)).isoformat()


def load_demo(caller: Caller) -> tuple[Project, bool]:
    """The demo project, and whether it is new. One that is already there is left as it is."""
    if project := find_project(caller, NAME):
        return project, False
    project = create_project(caller, name=NAME)
    agent = _Agent(
        replace(caller, name="demo", origin=Origin(branch="main"), request_id=""), project.pid
    )
    for part in (_beginning, _changes, _documents, _to_review, _inbox):
        part(agent)
    return project, True


def _beginning(agent: _Agent) -> None:
    first = agent.note(
        200,
        "First deployment",
        "The booking API, Ticketbox, runs at https://tickets.ferry.example on Dock host.",
    )
    address = "https://tickets.ferry.example"
    agent.thing("Component", "booking-api", first, name="Ticketbox", url=address, version="1.0")
    agent.thing("Component", "storefront", name="Storefront", url="https://www.ferry.example")
    agent.thing("Component", "kiosk", name="Pier kiosk", version="3.2", status="active")
    agent.thing("Component", "payments", name="Payments", url="https://pay.ferry.example")
    agent.thing("Component", "timetable", name="Timetable", version="0.9")
    agent.thing("Location", "dock-1", name="Dock host", fqdn="dock-1.ferry.example")
    for source, relation, target in (
        ("storefront", "DEPENDS_ON", "booking-api"),
        ("kiosk", "DEPENDS_ON", "booking-api"),
        ("booking-api", "DEPENDS_ON", "payments"),
        ("booking-api", "DEPENDS_ON", "timetable"),
        ("booking-api", "RUNS_ON", "dock-1"),
    ):
        ends = {"source_uuid": source, "target_uuid": target}
        agent.call("prism_link", relation=relation, valid_from=days_ago(200), **ends)
    agent.call("prism_alias", surface_form="booking API", canonical_uuid="booking-api")


def _changes(agent: _Agent) -> None:
    renamed = agent.note(
        90, "A name that fits", "We renamed Ticketbox to Gangway, since it now sells cabins too."
    )
    agent.change(90, "booking-api", "renamed", renamed, name="Gangway")
    moved = agent.note(
        40,
        "One domain for every API",
        "Gangway 2.0 is out, and now runs at https://api.ferry.example behind the shared gateway.",
    )
    agent.change(40, "booking-api", "moved", moved, url="https://api.ferry.example", version="2.0")
    trial = agent.note(
        2, "Waiting lists", "Let's try waiting lists for full crossings in a beta of Gangway."
    )
    props = {"version": "2.1-beta"}
    agent.call("prism_wip", entity_uuid="booking-api", props=props, source_memory_id=trial)


def _documents(agent: _Agent) -> None:
    agent.call(
        "prism_decide",
        title="Keep seat holds in Redis",
        decision="Seat holds are Redis keys that expire by themselves.",
        rationale="Nothing has to clean up after an abandoned basket.",
        occurred_at=days_ago(180),
    )
    agent.call(
        "prism_decide",
        title="Keep seat holds in PostgreSQL",
        decision="Seat holds are rows beside the tickets, unique by crossing and seat.",
        rationale="A restart of Redis dropped every hold, and eleven seats were sold twice.",
        alternatives=["Make Redis durable, which still leaves two stores to agree."],
        supersedes=["ADR-1"],
        occurred_at=days_ago(60),
    )
    draft = _SEAT_HOLDS.format(minutes=10, more="")
    agent.call("prism_record", action="create", kind="spec", title="Seat holds", text=draft)
    revised = _SEAT_HOLDS.format(minutes=15, more="\n- A cabin is held whole, never by the berth.")
    agent.call("prism_record", action="revise", id="SPEC-1", text=revised)
    agent.call("prism_link", source_uuid="booking-api", relation="IMPLEMENTS", target_uuid="SPEC-1")
    agent.call("prism_todo", action="add", text="Refund tickets when a storm cancels a crossing")


def _to_review(agent: _Agent) -> None:
    agent.note(
        5,
        "Card terminals",
        "The new card provider went live without a failed sale. Payments moved to "
        "https://checkout.ferry.example. The old address redirects until spring.",
    )
    agent.note(
        4,
        "Winter sailings",
        "The winter sailings are loaded. We upgraded Timetable from 0.9 to 1.0. "
        "Night crossings no longer show under the wrong day.",
    )
    piers = agent.note(
        3,
        "Visit to the piers",
        "The crew at the north pier call it the blue box, and want larger buttons for gloves.",
    )
    tills = agent.note(3, "Month end", "Accounts asked why the till shows refunds a day late.")
    for alias, key, source in (("the blue box", "kiosk", piers), ("the till", "payments", tills)):
        guess = {"authority_tier": 3, "source_memory_id": source}
        agent.call("prism_alias", surface_form=alias, canonical_uuid=key, **guess)
    rebuilt = agent.note(1, "New hardware", "The old machine ran out of disk, so we rebuilt it.")
    identity = {"predicate": "key", "value": "dock-2", "source_memory_id": rebuilt}
    agent.call("prism_fact", subject_uuid="dock-1", **identity)


def _inbox(agent: _Agent) -> None:
    for text in (
        "Seat holds should last longer for passengers who book a whole cabin.",
        "I prefer small pull requests, with the reason in the first line.",
        "Look up that talk about tide tables, if there is ever time.",
    ):
        call_verb(agent.caller, "prism_capture", {"text": text, "tags": ["demo"]})
