"""A write redoes only the end of a timeline, and leaves what a full replay would."""

import random
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from django.db.models.signals import post_init

from prism_host.protocol.errors import ConflictError
from trigraph.models import Assertion, Entity, State, Term
from trigraph.services import changes

START = datetime(2025, 1, 1, tzinfo=UTC)
# Few values and few instants, so that repeats and ties are common. None is now.
TIMES = [None, None, "2999-01-01T00:00:00Z", *(f"2025-01-0{day}T00:00:00Z" for day in range(1, 6))]
VALUES = {
    "name": ["ant", "Front door", "Gate", None],
    "url": ["https://a.example", "https://b.example", None],
    "mirror": ["https://a.example", ["https://b.example"]],
    "flag": [True, 1, 1.0, "1", None],
}


def derived():
    """By their spelling, since Python takes true for 1."""
    states = State.objects.order_by("entity", "valid_from").values_list()
    return repr(list(states)), set(Term.objects.values_list("id", "entity", "text", "is_name"))


@pytest.mark.parametrize("seed", range(4))
def test_every_write_leaves_what_a_full_replay_gives(graph, seed):
    chance = random.Random(seed)
    ids = [graph.entity(key, at=chance.choice(TIMES[3:])) for key in ("ant", "bee")]
    project = Entity.objects.get(id=ids[0]).project
    graph.alias("Gate", ids[0])
    stated, merge_id = [], None

    for _ in range(50):
        step = chance.random()
        if step < 0.6 or not stated:
            names = chance.sample(sorted(VALUES), chance.randint(1, 3))
            answer = graph(
                "prism_transition",
                subject_uuid=chance.choice(ids),
                props={name: chance.choice(VALUES[name]) for name in names},
                valid_from=chance.choice(TIMES),
            )
            stated.append(answer["assertion_id"])
        elif step < 0.92:
            mistake = stated.pop(chance.randrange(len(stated)))
            with suppress(ConflictError):
                graph("prism_retract", assertion_id=mistake, whole_change=step < 0.75)
        elif merge_id:
            graph("prism_merge", undo=merge_id)
            merge_id = None
        else:
            merge_id = graph("prism_merge", keep_uuid=ids[0], merge_uuid=ids[1])["merge_id"]

        written = derived()
        changes.rederive(project, ids)
        assert derived() == written


def rows_loaded_by(work):
    loaded = []

    def note(instance, **_):
        loaded.append(instance)

    post_init.connect(note)
    try:
        work()
    finally:
        post_init.disconnect(note)
    return sum(isinstance(each, Assertion | State | Term) for each in loaded)


def test_a_write_reads_nothing_from_before_its_time(graph, monkeypatch):
    counts = []
    monkeypatch.setattr("trigraph.profiles._PROFILES", "SELECT whole_history_was_read")
    for key, days in (("young", 4), ("old", 20)):
        graph.entity(key, at=START.isoformat())
        for day in range(1, days):
            graph.fact(key, "url", f"https://{day}.example", at=str(START + timedelta(day)))

        def write(key=key, days=days):
            graph.fact(key, "url", "https://now.example")
            late = graph.fact(
                key, "url", "https://x.example", at=str(START + timedelta(days - 2.5))
            )
            graph("prism_retract", assertion_id=late["assertion_id"])

        counts.append(rows_loaded_by(write))

    assert counts[0] == counts[1] > 0
