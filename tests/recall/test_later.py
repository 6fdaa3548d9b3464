"""A hit's `later`: the records that may outdate it, though nobody said so."""

import pytest
from django.utils import timezone

from prism_host.cli.commands.memory import print_recall
from recall import follow_ups
from tests.memory.recalling import FILLER, ON_POSTGRESQL, ON_RABBITMQ, ON_REDIS

ON_SQS = "The job queue moved again, from PostgreSQL to SQS."
QUESTION = "Does the job queue run on Redis?"


def later(memory, record_id, query=QUESTION, **options):
    (hit,) = (hit for hit in memory.hits(query, **options) if hit["id"] == record_id)
    return [each["id"] for each in hit.get("later", [])]


def monthly(memory, *texts):
    dated = enumerate(texts, start=1)
    return [memory.store(text, occurred_at=f"2025-{month:02}-01") for month, text in dated]


def test_a_hit_points_to_a_later_note_as_a_guess_and_keeps_its_mark_and_place(memory, capsys):
    memory.store_all(FILLER)
    old, new = monthly(memory, ON_REDIS, "We moved the queue to PostgreSQL.")

    answer = memory.ask(QUESTION, limit=1)

    (hit,) = answer["results"]
    assert (hit["id"], hit["temporal"]) == (old, "current")
    (shown,) = hit["later"]
    assert (shown["id"], shown["label"], shown["occurred_at"][:10]) == (new, "NOTE-8", "2025-02-01")
    assert "is a guess" in answer["hint"]
    print_recall(answer)
    line = "May be outdated by NOTE-8 (2025-02-01): We moved the queue to PostgreSQL."
    assert f"{ON_REDIS}\n   {line}\n" in capsys.readouterr().out


def test_a_later_note_is_shown_though_the_query_does_not_match_it(memory):
    old, new = monthly(memory, f"{ON_REDIS} Ask Zelda.", ON_RABBITMQ)
    assert later(memory, old, "Zelda", limit=1) == [new]


def test_hits_that_nothing_follows_up_carry_nothing(memory):
    memory.store_all([ON_REDIS, *FILLER[2:]])
    memory.catch_up()
    answer = memory.ask(QUESTION)
    assert not any("later" in hit for hit in answer["results"])
    assert "hint" not in answer


@pytest.mark.parametrize(
    ("as_of", "expected"),
    [(None, [3, 1]), ("2025-03-15", [2, 1]), ("2025-02-15", [1]), ("2025-01-15", [])],
)
def test_a_chain_is_followed_to_its_newest_end_at_the_moment_asked_about(memory, as_of, expected):
    ids = monthly(memory, ON_REDIS, ON_RABBITMQ, ON_POSTGRESQL, ON_SQS)
    assert later(memory, ids[0], as_of=as_of) == [ids[each] for each in expected]


def test_a_retired_note_is_shown_only_for_the_time_before(memory):
    old, new = monthly(memory, ON_REDIS, ON_RABBITMQ)
    before = timezone.now().isoformat()
    memory.call("prism_record", action="retire", id=new)

    assert later(memory, old) == []
    assert later(memory, old, as_of=before) == [new]


def test_a_later_note_gives_way_to_what_superseded_it(memory):
    old, new = monthly(memory, ON_REDIS, ON_RABBITMQ)
    newest = memory.store("Everything is done by cron.", supersedes=[new], occurred_at="2025-06-01")

    assert later(memory, old) == [newest]
    assert later(memory, old, as_of="2025-03-01") == [new]


def test_a_later_note_is_shown_in_its_present_words_if_those_are_still_on_the_subject(memory):
    old, new = monthly(memory, ON_REDIS, ON_RABBITMQ)
    reworded = memory.revise(new, "We moved the job queue from Redis to Kafka.")
    memory.catch_up()
    assert later(memory, old) == [reworded]

    memory.revise(reworded, "The logo is blue.")
    memory.catch_up()
    assert later(memory, old) == []


@pytest.mark.parametrize("status", ["rejected", "proposed"])
def test_a_decision_that_is_not_in_force_outdates_nothing(memory, status):
    old = memory.store(ON_REDIS)
    memory.call("prism_decide", pid=memory.pid, title="Queue", decision=ON_RABBITMQ, status=status)
    assert later(memory, old) == []


@pytest.mark.parametrize("verdict", ["replaces", "both_hold", "repeats"])
def test_a_verdict_ends_the_guess_until_it_is_undone(memory, verdict):
    old, new = monthly(memory, ON_REDIS, ON_RABBITMQ)
    memory.call("prism_review_pairs", action=verdict, id=old, by=new)
    assert later(memory, old) == []

    memory.call("prism_review_pairs", action="undo", id=old, by=new)
    assert later(memory, old) == [new]


def test_that_both_hold_counts_for_the_end_of_a_chain_too(memory):
    first, second, third = monthly(memory, ON_REDIS, ON_RABBITMQ, ON_POSTGRESQL)
    memory.call("prism_review_pairs", action="both_hold", id=first, by=third)
    assert later(memory, first) == [second]


def test_no_hit_points_into_another_project_or_to_a_personal_note(memory, other_pid):
    old = memory.store(ON_REDIS)
    memory.call("prism_remember", pid=other_pid, text=ON_RABBITMQ)
    memory.call("prism_remember", scope="personal", text=ON_RABBITMQ)
    memory.catch_up()
    assert later(memory, old, namespace="*") == []


def test_an_answer_has_room_for_only_so_many_and_the_first_hits_get_it(memory, monkeypatch):
    monthly(memory, ON_REDIS, ON_RABBITMQ, ON_POSTGRESQL, ON_SQS)
    monkeypatch.setattr(follow_ups, "MOST_AN_ANSWER", 2)
    assert [len(hit.get("later", [])) for hit in memory.hits(QUESTION)] == [2, 0, 0, 0]
