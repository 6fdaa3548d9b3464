import string

import pytest

from memory.models import Kind, Record
from tests.fixtures import OPERATOR
from tests.memory.recalling import FILLER, Memory


@pytest.fixture(autouse=True)
def filler(memory):
    memory.store_all(FILLER)


def test_a_paraphrase_with_no_shared_word_is_found_by_the_next_call(memory):
    wanted = memory.store("Passwords are hashed with argon2 before they are saved.")
    first = memory.hits("how do we protect login credentials?")[0]
    assert (first["id"], first["legs"], first["truncated"]) == (wanted, ["vector"], False)


@pytest.mark.parametrize(
    ("query", "text", "decoy"),
    [
        ("MAX_POOL_SIZE", "Ask Ops before touching MAX_POOL_SIZE.", "MAX_POOL_SIZE_LIMIT caps it"),
        (
            "src/app/db.py",
            "The cat walked over src/app/db.py today.",
            "src/db/app.py is the db app",
        ),
        ("app/db.py", "The cat walked over /srv/src/app/db.py today.", "db/app.py is the db app"),
        ("E4021", "Seen on the kiosk in the lobby: E4021.", "Error E4022 is an error code."),
        ("why do we get ORA-00942?", "Grants fix ORA-00942.", "We get ORA-00943, who knows why."),
        ("3f9c2ab", "Reverted in 3f9c2ab71d04e55c.", "Reverted in 3f9c2aa."),
        ("C++", "The parser is in C++.", "The driver is in C."),
        (
            "reset by peer",
            "At dusk it says: connection reset by peer.",
            "A peer reset, peer by peer",
        ),
        ("cafe zurich", "Meet at the Café in Zürich.", "Meet at the coffee shop in Geneva."),
        ("Lodz strasse", "Biuro: Łódź, Straße 5.", "The office is on a street in Poland."),
        ("résumé", "Attach a resume to the form.", "Attach a CV to the form."),
        ("连接池", "我们把数据库连接池的大小改成了二十。", "连接失败时，请检查电池。"),
        ("データベース", "本番のデータベースを移行しました。", "ベースのデータを消しました。"),
        ("猫", "我的猫很可爱。", "我的狗很可爱。"),
    ],
)
def test_a_literal_match_of_a_rare_string_comes_first(memory, query, text, decoy):
    wanted, _ = memory.store_all([text, decoy])
    assert memory.ids(query)[0] == wanted


@pytest.mark.parametrize("query", ["ADR-2", "adr 2", "ADR-0002", "adr2", "what did ADR #2 say?"])
def test_a_label_finds_its_record_and_then_those_that_cite_it(memory, query):
    made = [
        memory.call("prism_decide", pid=memory.pid, title=title, decision=title, rationale="Cost.")
        for title in ("Use tabs", "Deploy on Mondays", "Keep logs for a week")
    ]
    citing, _ = memory.store_all(["Holidays are an exception to ADR-002.", "See ADR-20 and ADR-3."])
    assert memory.ids(query)[:2] == [made[1]["id"], citing]


@pytest.mark.parametrize(
    "query", [string.punctuation, "'; DROP TABLE x; --", "(a | b) & !c:*", "\\", "%s", "the", "🙂"]
)
def test_no_query_is_an_error(memory, query):
    assert memory.ask(query)["provenance"]["degraded"] is False


def test_a_blank_or_overlong_query_is_refused(memory):
    refused = memory.call.refused
    assert refused("semantic_recall", query=" \n").code == "blank_query"
    assert refused("semantic_recall", query="x" * 4001).status == 413
    assert memory.hits("pool " * 800)


def test_a_long_document_is_found_once_by_any_section(memory):
    topics = {"Backups": "tapes in a vault", "Billing": "invoices in euros", "Pets": "two parrots"}
    padding = "This paragraph says nothing of note. " * 40
    text = "".join(
        f"## {name}\n\n{padding}\n\nWe keep {what}.\n\n" for name, what in topics.items()
    )
    document = memory.store(text, title="Handbook")
    for what in topics.values():
        hits = memory.hits(f"do we have {what}")
        assert [hit["id"] for hit in hits].count(document) == 1
        assert what in hits[0]["text"]
        assert hits[0]["truncated"]


def test_filters_reach_past_any_number_of_better_matches(memory):
    memory.store_all([f"Deploy window number {each}" for each in range(160)])
    tagged = memory.store("After a deploy, tell the team.", tags=["ops", "people"])
    todo = memory.call("prism_todo", action="add", pid=memory.pid, text="Automate each deploy")
    for tags in (["ops", "people"], "ops,people", '["ops"]'):
        assert memory.ids("deploy window", tags=tags, limit=1) == [tagged]
    assert memory.ids("deploy window", kind="todo") == [todo["id"]]
    assert memory.ids("deploy window", tags=["ops", "absent"]) == []


@pytest.mark.parametrize("date", ["in March", "on 3 March 2024", "on Mar 3rd", "in 2024-03"])
def test_a_date_in_the_query_favours_records_of_that_time(memory, date):
    march = memory.store("The build broke on a missing header.", occurred_at="2024-03-04")
    memory.store("The build broke.", occurred_at="2024-07-04")
    assert memory.ids(f"why was the build broken {date}")[0] == march


def test_a_subject_in_the_query_favours_its_records(memory):
    wanted, _ = memory.store_all(["billing: add a retry", "Add a retry, as billing did"])
    assert memory.ids("when did billing add a retry")[0] == wanted


def test_rrf_scores_by_rank(memory):
    first = memory.hits("when does the staging server restart", fusion="rrf")[0]
    assert (first["text"], first["score"]) == (FILLER[-1], round(2 / 61, 4))


def test_another_project_has_no_bearing_on_the_hits(memory, call, other_pid):
    alone = memory.hits("pool size")
    Memory(call, other_pid).store_all([f"pool size {each}" for each in range(60)])
    assert memory.hits("pool size") == alone


def test_personal_notes_are_searched_too_and_other_projects_only_on_request(
    memory, call, other_pid
):
    personal = call("prism_remember", scope="personal", text="I like quince jam.")["id"]
    elsewhere = Memory(call, other_pid).store("The quince tree is ill.")
    assert memory.ids("quince")[0] == personal
    assert elsewhere not in memory.ids("quince")
    assert set(memory.ids("quince", namespace="*")[:2]) == {personal, elsewhere}


def test_an_empty_project_answers_with_no_hits(call, other_pid):
    assert call.by(OPERATOR)("semantic_recall", pid=other_pid, query="anything")["results"] == []


@pytest.mark.parametrize(
    ("query", "kind"), [("why did we leave SQLite", "decision"), ("SQLite todo", "todo")]
)
def test_a_question_favours_the_kind_that_it_asks_for(call, pid, query, kind):
    for each in ("todo", "decision", "note"):
        call("prism_record", action="create", pid=pid, kind=each, text="Move off SQLite")
    assert call("semantic_recall", pid=pid, query=query)["results"][0]["kind"] == kind


@pytest.mark.parametrize(
    ("typed", "exact", "near"),
    [
        ("4.12.1", "v4.12.1", ["4.12.2", "4.12.10", "14.12.1", "1.4.12", "4.12.1-rc1"]),
        ("v7.3.2", "7.3.2", ["v7.3.1", "v7.2.3", "v7.3.20", "v7.3.2.1"]),
        ("1.21.3", "go1.21.3", ["1.21.4", "1.21"]),
        ("10.0.0.5", "10.0.0.5", ["10.0.0.50", "10.0.5.0", "110.0.0.5"]),
        ("user-api", "user-api", ["user-api-v2", "user api", "old-user-api"]),
        ("--force", "--force", ["--force-with-lease", "force"]),
        ("/api/users", "/api/users", [f"/api/users/{number}" for number in range(30)]),
        ("UserId", "UserId", ["userId", "user_id", "USERID"]),
        ("?.", "?.", ["??", "?:"]),
        ("===", "===", ["==", "!==", "====="]),
        ("\N{FIRE}", "\N{FIRE}", ["fire", "\N{DROPLET}"]),
    ],
)
def test_what_is_typed_exactly_comes_above_what_is_near(memory, typed, exact, near):
    memory.store_all([f"{each} and again {each} here" for each in near])
    wanted = memory.store_all(
        [f"Lunch was late on day {day}, and somebody then mentioned {exact} too" for day in "wxyz"]
    )
    assert set(memory.ids(typed)[:4]) == set(wanted)


def test_a_short_question_puts_its_version_above_near_ones(memory):
    memory.store_all([f"What changed in 4.12.{patch}: small things" for patch in (0, 2, 10)])
    wanted = memory.store("Since v4.12.1 the importer skips empty rows.")
    assert memory.ids("what changed in 4.12.1?")[0] == wanted


PASSWORDS = "# Passwords\n\nThey are hashed with argon2 before they are saved.\n\n"
CHAPTERS = "".join(f"# Berth {n}\n\nFerry {n} moors here overnight.\n\n" for n in range(40))


def test_a_short_note_outranks_a_long_text_with_the_same_passage(memory):
    note, handbook = memory.store(PASSWORDS), memory.store(PASSWORDS + CHAPTERS)
    first, second, *_ = memory.hits("how do we protect login credentials?")
    assert (first["id"], second["id"]) == (note, handbook)
    assert first["score"] > second["score"] + 0.05


def test_the_last_part_of_a_long_text_is_found_by_meaning_ahead_of_short_notes(memory):
    handbook = memory.store(CHAPTERS + PASSWORDS)
    first = memory.hits("how do we protect login credentials?")[0]
    assert (first["id"], first["legs"]) == (handbook, ["vector"])
    assert "argon2" in first["text"]


def test_a_turn_with_the_name_asked_for_stays_above_notes_with_names_like_it(memory):
    memory.store_all([f"Reading {each} of mke9cbf12e9f1{each}" for each in range(3)])
    turn = memory.store("Reading 7 of mk43a6ef780d2d")
    Record.objects.filter(id=turn).update(kind=Kind.CONVERSATION)
    assert memory.ids("mk43a6ef780d2d")[0] == turn
