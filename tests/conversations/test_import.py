import pytest
from django.apps import apps
from django.core import serializers

from memory.models import Pair, Record
from migration import plans
from migration.conversations.importer import ConversationImporter
from migration.models import Plan
from tests.conversations.editors import QUEUE, RETRIES, WRITERS, Exchange, claude_code
from tests.fixtures import OPERATOR
from trigraph.models import FactCandidate, Mention

ALL = [RETRIES.prompt, RETRIES.answer, QUEUE.prompt, QUEUE.answer]
LATE = {"key": "f" * 32, "editor": "claude-code", "session": "one", "speaker": "agent"}


def is_stored(words):
    models = [each for each in apps.get_models() if each._meta.app_label in ("migration", "memory")]
    rows = [row for model in models if model.__name__ != "Passage" for row in model.objects.all()]
    return words in serializers.serialize("json", rows)


def forget(talk, **what):
    return talk.calls.by(OPERATOR)("prism_conversations", action="forget", pid=talk.pid, **what)


def keep(talk, text="One more thing about the gauge."):
    return talk.here("prism_conversations", action="keep", turns=[LATE | {"text": text}])["turns"]


def test_it_is_previewed_applied_repeated_and_undone(talk):
    claude_code(talk.top, "one", [RETRIES])
    preview = talk.preview()
    assert (preview["counts"], preview["turns"]) == ({"conversation": 1}, 2)
    assert (talk.turns(), keep(talk)) == ([], 0)

    first = talk.calls("prism_import", action="apply", plan_id=preview["plan_id"])
    answer = talk.turns()[1]
    assert (answer["speaker"], answer["files"]) == ("agent", ["src/net.py"])
    assert answer["thread"] == "claude-code/one"
    assert answer["provenance"]["branch"] == "retry"
    assert answer["provenance"]["occurred_at"].startswith("2026-03-02")
    assert talk.preview()["changes"] == {"unchanged": 1}

    claude_code(talk.top, "one", [RETRIES, QUEUE])
    second = talk.ingest()
    assert (second["changes"], talk.texts()) == ({"changed": 1}, ALL)
    talk.calls("prism_import", action="undo", plan_id=second["plan_id"])
    assert (talk.texts(), keep(talk)) == (ALL[:2], 0)

    talk.here("prism_record", action="revise", id=answer["id"], text="Edited by hand.")
    assert talk.calls("prism_import", action="undo", plan_id=first["plan_id"])["kept"]
    assert talk.texts() == ["Edited by hand."]


@pytest.mark.parametrize("editor", WRITERS)
def test_a_fork_is_not_doubled(talk, editor):
    WRITERS[editor](talk.top, "one", [RETRIES])
    WRITERS[editor](talk.top, "two", [RETRIES, QUEUE])
    assert talk.ingest()["turns"] == 4
    WRITERS[editor](talk.top, "three", [RETRIES, QUEUE])
    assert talk.ingest()["turns"] == 0
    assert talk.texts() == ALL


def test_an_import_that_was_killed_shows_nothing_and_can_be_run_again(talk):
    claude_code(talk.top, "one", [RETRIES, QUEUE])
    ConversationImporter().stage(OPERATOR, Plan.objects.get(id=talk.preview()["plan_id"]), print)
    assert talk.turns() == []
    talk.ingest()
    assert (talk.texts(), Record.objects.count()) == (ALL, 4)


def test_an_unticked_conversation_stays_out_as_it_goes_on(talk):
    claude_code(talk.top, "one", [RETRIES])
    plan = Plan.objects.get(id=talk.preview()["plan_id"])
    plans.tick_items(OPERATOR, plan, [plan.items.get().id], [])
    talk.calls("prism_import", action="apply", plan_id=str(plan.id))
    talk.ingest()
    assert (keep(talk), talk.texts()) == (0, [])


@pytest.mark.parametrize(
    ("what", "left"),
    [
        ({"conversation": "CONVERSATION-1"}, ALL[2:]),
        ({"conversation": "one"}, ALL[2:]),
        ({"since": "2026-03-02", "until": "2026-03-02"}, ALL[2:]),
        ({"everything": True}, []),
    ],
)
def test_what_is_forgotten_is_gone_for_good(talk, what, left):
    claude_code(talk.top, "one", [RETRIES])
    claude_code(talk.top, "two", [QUEUE])
    talk.preview()
    talk.ingest()
    assert is_stored("tide gauge")

    assert forget(talk, **what)["forgotten"] == 4 - len(left)
    claude_code(talk.top, "fork", [RETRIES])
    talk.ingest()
    assert (keep(talk, RETRIES.answer), talk.texts()) == (0, left)
    assert not is_stored("tide gauge")


def test_a_forgotten_note_does_not_come_back_as_talk(talk):
    claude_code(talk.top, "one", [Exchange(f"Note this. {QUEUE.answer}", "Done.")])
    talk.preview()
    note = talk.here("prism_remember", text=QUEUE.answer)
    talk.calls.by(OPERATOR)("prism_record", action="forget", id=note["id"])
    assert not is_stored("March outage")
    talk.ingest()
    assert talk.texts() == []


def test_talk_is_weaker_than_a_decision_and_fills_no_queue(talk):
    talk.here("prism_entity", type_name="Component", initial_props={"key": "mail", "port": 25})
    question = "Why is the mail queue in PostgreSQL?"
    for number in range(20):
        answer = f"The mail queue is in PostgreSQL. The mail port changed to {number + 100}."
        claude_code(
            talk.top, f"s{number}", [Exchange(question, answer, day=f"20{number + 1:02}-01-01")]
        )
    talk.ingest()
    decided = talk.here(
        "prism_decide", title="Outgoing mail", decision="Queue it in a PostgreSQL table."
    )
    talk.here("prism_entity", type_name="Component", initial_props={"key": "queue"})

    first, second = talk.here("semantic_recall", query=question, limit=2)["results"]
    assert (first["id"], second["kind"]) == (decided["id"], "conversation")
    assert "in a claude-code conversation on 20" in second["notes"][0]
    assert decided["may_replace"] == []
    assert not Pair.objects.exists()
    assert not FactCandidate.objects.exists()
    assert not Mention.objects.filter(record__kind="conversation").exists()
    assert talk.here("prism_anchors", action="list")["total"] == 1


def test_a_prompt_is_given_one_answer_from_another_conversation(talk):
    claude_code(talk.top, "one", [QUEUE])
    talk.ingest()

    def given(conversation):
        asked = {"action": "prompt", "prompt": QUEUE.prompt, "conversation": conversation}
        return [each["text"] for each in talk.here("prism_hook", **asked)["results"]]

    assert (given("two"), given("one")) == ([QUEUE.answer], [])


def test_a_turn_is_read_in_its_conversation_and_kept_as_a_decision(talk, admin_client):
    claude_code(talk.top, "one", [RETRIES, QUEUE])
    talk.ingest()
    turn = talk.turns()[3]
    page = f"/admin/memory/conversation/{turn['id']}/change/"
    assert all(text in admin_client.get(page).text for text in ALL)
    assert admin_client.get("/admin/memory/conversation/").context["cl"].result_count == 1
    assert admin_client.get("/admin/memory/record/").context["cl"].result_count == 0

    form = {"action": "keep", "target": turn["id"], "kind": "decision", "text": turn["text"]}
    assert page in admin_client.post(page, form, follow=True).text
    forget(talk, everything=True)
    decision = talk.here("prism_record", action="get", id="ADR-1")
    assert (decision["text"], decision["kept_from"]) == (QUEUE.answer, turn["id"])
    assert decision["provenance"]["occurred_at"].startswith(QUEUE.day)
