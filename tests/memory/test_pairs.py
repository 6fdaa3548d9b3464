"""Records on one subject: `may_replace`, pairing in the background, and verdicts."""

import pytest

from memory import pairing, verdicts
from memory.index import arrays, embedder, shard
from memory.models import Pair, Passage, Verdict
from prism_core.models import Job
from prism_host.protocol.errors import UnavailableError
from tests.fixtures import OPERATOR
from tests.memory.recalling import FILLER, ON_POSTGRESQL, ON_RABBITMQ, ON_REDIS


def offered(memory, text, **fields):
    answer = memory.call("prism_remember", pid=memory.pid, text=text, **fields)
    return [each["id"] for each in answer["may_replace"]]


def pairs():
    strong = Pair.objects.filter(score__gt=pairing.STRONG)
    return {(str(pair.earlier_id), str(pair.later_id)) for pair in strong}


def waiting(memory):
    items = memory.call("prism_review_pairs", pid=memory.pid)["items"]
    return [(item["earlier"]["id"], item["later"]["id"]) for item in items]


def status(memory, record_id):
    return memory.call("prism_record", action="get", id=record_id)["status"]


def pending(memory):
    return memory.call("prism_status", pid=memory.pid)["pending_index"]


def test_a_write_names_what_it_may_replace_and_the_call_that_settles_it(memory):
    memory.store_all(FILLER)
    old = memory.store(ON_REDIS)

    new = memory.call("prism_remember", pid=memory.pid, text=ON_RABBITMQ)

    (offer,) = new["may_replace"]
    assert (offer["id"], offer["label"], offer["text"]) == (old, "NOTE-7", ON_REDIS)
    assert f'action="supersede", id=its id, by="{new["id"]}"' in new["hint"]
    assert status(memory, old) == "active"


def test_a_new_value_is_paired_though_no_word_tells_of_a_change(memory):
    old = memory.store("The API listens on port 8080.")
    new = memory.store("The API listens on port 9090.")
    assert waiting(memory) == [(old, new)]


def test_a_write_on_a_new_subject_is_offered_nothing(memory):
    for text in [ON_REDIS, "Tests run with pytest.", "The logo is blue.", *FILLER[2:]]:
        answer = memory.call("prism_remember", pid=memory.pid, text=text)
        assert answer["may_replace"] == []
        assert "hint" not in answer
    assert pending(memory) == 0


def test_at_most_three_are_offered_each_in_short(memory):
    text = " ".join([ON_REDIS, *FILLER])
    memory.store_all([f"{text} So says worker {each}." for each in range(4)])
    answer = memory.call("prism_remember", pid=memory.pid, text=f"{text} That is no longer so.")
    assert [len(each["text"]) for each in answer["may_replace"]] == [pairing.EXCERPT_CHARACTERS] * 3


def test_a_decision_may_replace_a_note_and_a_todo_only_an_open_todo(memory):
    note, call = memory.store(ON_REDIS), memory.call

    def add(text):
        return call("prism_todo", action="add", pid=memory.pid, text=text)

    decision = call("prism_decide", pid=memory.pid, title="Job queue", decision=ON_RABBITMQ)
    assert [each["id"] for each in decision["may_replace"]] == [note]
    assert add("Move the job queue off Redis")["may_replace"] == []
    assert [each["label"] for each in add("Take the job queue off Redis")["may_replace"]] == [
        "TODO-1"
    ]
    call("prism_todo", action="complete", pid=memory.pid, number=1)
    assert [each["label"] for each in add("Get the job queue off Redis")["may_replace"]] == [
        "TODO-2"
    ]


def test_only_what_is_in_force_here_and_came_before_is_offered(memory, other_pid):
    call = memory.call
    call("prism_remember", pid=other_pid, text=ON_REDIS)
    call("prism_remember", scope="personal", text=ON_REDIS)
    call("prism_wrap", pid=memory.pid, summary=ON_REDIS)
    call("prism_decide", pid=memory.pid, title="Queue", decision=ON_REDIS, status="rejected")
    call("prism_record", action="retire", id=memory.store(ON_REDIS))
    memory.revise(memory.store(ON_REDIS, thread="revised"), "The logo is blue.")
    memory.store(ON_REDIS, occurred_at="2999-01-01")
    named = memory.store(ON_REDIS, thread="named")

    assert offered(memory, ON_RABBITMQ, supersedes=[named]) == []


def test_a_model_that_fails_in_a_write_leaves_the_pairing_to_the_worker(memory, monkeypatch):
    old = memory.store(ON_REDIS)

    def fail(*_):
        raise UnavailableError("model_unavailable", "It broke.", "Mend it.")

    with monkeypatch.context() as broken:
        broken.setattr(embedder.Embedder, "embed", fail)
        new = memory.store(f"{ON_RABBITMQ} For good.")
    assert (pairs(), pending(memory)) == (set(), 1)

    memory.catch_up()
    assert (pairs(), pending(memory)) == ({(old, new)}, 0)


def test_bulk_writes_are_paired_by_when_things_happened(memory):
    notes = [
        {"text": ON_RABBITMQ, "occurred_at": "2025-03-01"},
        {"text": ON_REDIS, "occurred_at": "2025-01-01"},
    ]
    new, old = memory.call("prism_remember_many", pid=memory.pid, records=notes)["ids"]
    assert pending(memory) == 2

    memory.catch_up()
    assert (pairs(), pending(memory)) == ({(old, new)}, 0)


@pytest.mark.parametrize("most_scanned", [shard.MOST_SCANNED, 10])
def test_records_get_the_same_pairs_together_as_one_by_one(memory, monkeypatch, most_scanned):
    monkeypatch.setattr(shard, "MOST_SCANNED", most_scanned)
    monkeypatch.setattr(shard, "_QUERIES_AT_ONCE", 20)
    monkeypatch.setattr(arrays, "_WIDENED_AT_ONCE", 7)
    texts = [*FILLER, ON_REDIS, ON_RABBITMQ, ON_POSTGRESQL]
    long = "\n\n".join(f"## Part\n\n{f'{each} ' * 20}" for each in texts[5:])
    monkeypatch.setattr(pairing, "_MOST_WITHOUT_A_WORKER", 0)
    memory.store_all([long, *(f"{text} See ticket {n}." for n in range(3) for text in texts)])

    def found_in_batches_of(size):
        monkeypatch.setattr(pairing, "_BATCH", size)
        Passage.objects.update(is_paired=False)
        memory.catch_up()
        assert pending(memory) == 0
        fields = "earlier", "later", "score", "earlier_start", "later_start"
        return set(Pair.objects.values_list(*fields))

    assert len(together := found_in_batches_of(100)) > len(texts)
    assert found_in_batches_of(1) == together


def test_a_note_that_is_told_late_is_paired_with_what_came_after_it(memory):
    new = memory.store(ON_RABBITMQ)
    answer = memory.call("prism_remember", pid=memory.pid, text=ON_REDIS, occurred_at="2025-01-01")
    memory.catch_up()

    assert answer["may_replace"] == []
    assert pairs() == {(answer["id"], new)}


def test_a_record_is_not_paired_with_its_own_revision(memory):
    memory.revise(memory.store(ON_REDIS), ON_RABBITMQ)
    memory.catch_up()
    assert (Pair.objects.count(), pending(memory)) == (0, 0)


def test_a_rebuild_finds_the_pairs_again_and_keeps_the_verdicts(memory):
    first, second, third = map(memory.store, [ON_REDIS, ON_RABBITMQ, ON_POSTGRESQL])
    memory.call("prism_review_pairs", action="both_hold", id=first, by=second)
    before = waiting(memory)
    Pair.objects.all().delete()

    memory.call.by(OPERATOR)("prism_rebuild")
    memory.catch_up()

    assert (second, third) in before
    assert (first, second) in pairs()
    assert set(waiting(memory)) == set(before) - {(first, second)}


@pytest.mark.parametrize(
    ("verdict", "statuses"),
    [
        ("replaces", ["superseded", "active"]),
        ("both_hold", ["active", "active"]),
        ("repeats", ["active", "retired"]),
    ],
)
def test_each_verdict_settles_a_pair_and_can_be_undone(memory, verdict, statuses):
    old, new = pair = memory.store(ON_REDIS), memory.store(ON_RABBITMQ)
    assert waiting(memory) == [pair]

    for _ in range(2):
        memory.call("prism_review_pairs", action=verdict, id=old, by=new)
    assert [status(memory, each) for each in pair] == statuses
    assert waiting(memory) == []

    memory.call("prism_review_pairs", action="undo", id=old, by=new)
    assert [status(memory, each) for each in pair] == ["active", "active"]
    assert waiting(memory) == [pair]
    assert memory.call.refused("prism_review_pairs", action="undo", id=old, by=new).status == 409


def test_a_new_verdict_undoes_the_one_before(memory):
    old, new = pair = memory.store(ON_REDIS), memory.store(ON_RABBITMQ)
    for verdict in ("repeats", "replaces", "both_hold"):
        memory.call("prism_review_pairs", action=verdict, id=old, by=new)
    assert [status(memory, each) for each in pair] == ["active", "active"]


def test_that_both_hold_outlasts_a_rewording_of_either(memory):
    old, new = memory.store(ON_REDIS), memory.store(ON_RABBITMQ)
    memory.call("prism_review_pairs", action="both_hold", id=old, by=new)

    reworded = memory.revise(old, f"{ON_REDIS} Or on RabbitMQ.")
    memory.catch_up()

    assert (new, reworded) in pairs()
    assert waiting(memory) == []


def test_a_verdict_needs_two_records_of_one_project_and_leaves_one_standing(memory, other_pid):
    old, new = memory.store(ON_REDIS), memory.store(ON_RABBITMQ)
    stranger = memory.call("prism_remember", pid=other_pid, text=ON_RABBITMQ)["id"]
    memory.call("prism_record", action="retire", id=old)

    def refusal(action, by):
        return memory.call.refused("prism_review_pairs", action=action, id=old, by=by).code

    assert refusal("both_hold", old) == refusal("both_hold", stranger) == "not_a_pair"
    assert refusal("repeats", new) == "not_in_force"


def test_the_queue_is_bounded_and_best_first(memory, monkeypatch):
    old = memory.store(ON_REDIS)
    repeat = memory.store("Our job queue runs on Redis.")
    memory.store_all(["The API listens on port 8080.", "The API listens on port 9090."])
    memory.catch_up()
    assert len(waiting(memory)) > 1

    monkeypatch.setattr(verdicts, "MOST_WAITING", 1)
    assert waiting(memory) == [(old, repeat)]


@pytest.mark.parametrize("end", [0, 1])
def test_forgetting_either_record_leaves_no_pair_verdict_or_kept_answer(memory, end):
    write = {"pid": memory.pid, "text": ON_RABBITMQ, "request_id": "once"}
    ends = memory.store(ON_REDIS), memory.call("prism_remember", **write)["id"]
    memory.call("prism_review_pairs", action="both_hold", id=ends[0], by=ends[1])
    assert memory.call("prism_remember", **write)["may_replace"]

    memory.call.by(OPERATOR)("prism_record", action="forget", id=ends[end])

    assert (Pair.objects.count(), Verdict.objects.count()) == (0, 0)
    assert memory.call.refused("prism_remember", **write).code == "already_done"


def test_a_match_in_one_part_of_a_long_record_counts_for_less_than_the_same_words_alone(memory):
    old = memory.store(ON_REDIS)
    parts = [f"## Part\n\n{f'{each} ' * 20}" for each in FILLER[2:]]
    long = memory.store("\n\n".join([*parts, f"## Queue\n\n{ON_RABBITMQ}"]))
    memory.catch_up()

    pair = Pair.objects.get(earlier=old, later=long)
    assert ON_RABBITMQ in pairing.Excerpt.of(pair.later, pair.later_start).text
    assert pairing.LIKELY < pair.score < pairing.CERTAIN


@pytest.mark.parametrize(("count", "jobs_left"), [(2, 0), (40, 1)])
def test_a_few_records_are_paired_without_starting_a_worker(
    memory, count, jobs_left, django_capture_on_commit_callbacks
):
    memory.store_all([f"Invoice {number} is overdue." for number in range(count)])
    assert memory.call("prism_status", pid=memory.pid)["pending_index"]

    with django_capture_on_commit_callbacks(execute=True):
        pairing.request_pairing()

    assert Job.objects.filter(finished_at=None).count() == jobs_left
    assert bool(memory.call("prism_status", pid=memory.pid)["pending_index"]) == bool(jobs_left)
