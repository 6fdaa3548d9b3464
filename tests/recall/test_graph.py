import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory import pairing
from prism_core.dispatch import call_verb
from tests.fixtures import AGENT, OPERATOR, run_jobs
from tests.trigraph.graph import APRIL, FEBRUARY, JANUARY, MARCH, NEW_URL, OLD_URL


@pytest.fixture
def renamed(graph):
    graph.by(OPERATOR).fact("harbor", "name", "Skiff")
    notes = {
        "install": graph.note("Skiff installation: run make, then copy the unit file."),
        "old name": graph.note("This project is called Skiff."),
        "rename": graph.note("From today we go by Harbor, and no longer by Skiff."),
    }
    graph.by(OPERATOR).fact("Skiff", "name", "Harbor")
    return notes


@pytest.fixture
def moved(graph):
    """The notes are not named as the facts' sources, so only their words can tell."""
    notes = {
        "old": graph.note(f"The server1 backend URL is {OLD_URL}.", at=JANUARY),
        "new": graph.note(f"After the migration, point clients at {NEW_URL}.", at=MARCH),
        "disk": graph.note("server1 has a 2 TB disk and its FQDN is one.lan.", at=JANUARY),
    }
    graph.entity("server1", "Location", at=JANUARY, url=OLD_URL, fqdn="one.lan")
    graph.fact("server1", "url", NEW_URL, at=MARCH)
    return notes


@pytest.mark.parametrize("query", ["what is this project called", "What's the name of our app?"])
def test_the_project_answers_with_its_present_name(graph, renamed, query):
    answer = graph.recall(query)

    assert [(fact["type"], fact["name"]) for fact in answer["facts"]] == [("Project", "Harbor")]
    first = answer["results"][0]
    assert (first["id"], first["temporal"]) == (renamed["rename"], "current")


@pytest.mark.parametrize("name", ["Skiff", "Harbor"])
def test_either_name_finds_the_old_notes_marked_historical(graph, renamed, name):
    first = graph.recall(f"{name} installation")["results"][0]

    assert (first["id"], first["temporal"]) == (renamed["install"], "historical")
    assert first["notes"] == ["The name of the Project is now Harbor."]


@pytest.mark.parametrize("query", ["server1 backend URL", "which endpoint does server1 have?"])
def test_the_present_address_comes_first_and_the_old_one_is_marked(graph, moved, query):
    marks = graph.marks(query)

    assert next(iter(marks)) == moved["new"]
    assert marks == {moved["new"]: "current", moved["old"]: "historical", moved["disk"]: "current"}
    assert graph.recall(query)["facts"][0]["state"]["props"]["url"] == NEW_URL


def test_as_of_gives_the_old_address(graph, moved):
    marks = graph.marks("server1 backend URL", as_of=FEBRUARY)
    (fact,) = graph.recall("server1 backend URL", as_of=FEBRUARY)["facts"]

    assert next(iter(marks)) == moved["old"]
    assert (marks[moved["old"]], marks[moved["new"]]) == ("current", "future")
    assert fact["state"]["props"]["url"] == OLD_URL


def test_a_new_fact_shows_in_the_very_next_recall_before_any_job_has_run(graph, moved):
    graph.recall("server1 URL")
    fact = {
        "pid": graph.pid,
        "subject_uuid": "server1",
        "predicate": "url",
        "value": "http://c.lan",
    }
    call_verb(AGENT, "prism_fact", fact)
    answer = call_verb(AGENT, "semantic_recall", {"pid": graph.pid, "query": "server1 URL"})

    assert answer["facts"][0]["state"]["props"]["url"] == "http://c.lan"
    assert {hit["id"]: hit["temporal"] for hit in answer["results"]}[moved["new"]] == "historical"


def test_a_hit_is_marked_though_the_question_names_no_entity(graph, moved):
    probe = graph.note("Health probe: curl 10.0.0.5:8000/health every minute.")
    other = graph.note("The spare's health probe is at 10.0.0.50:8000/health.")

    marks = graph.marks("health probe")
    assert (marks[probe], marks[other]) == ("historical", "current")


def test_a_source_turns_historical_only_when_its_own_prop_changes(graph):
    graph.entity("billing")
    retries = graph.note("Give up after the third attempt.")
    owner = graph.note("Pages about failed attempts go to the payments team.")
    graph.fact("billing", "retries", 3, source=retries)
    graph.fact("billing", "owner", "payments", source=owner)
    change = graph.fact("billing", "retries", 5)

    assert graph.marks("attempts") == {retries: "historical", owner: "current"}
    graph("prism_retract", assertion_id=change["assertion_id"])
    assert graph.marks("attempts") == {retries: "current", owner: "current"}


def test_the_source_of_the_fact_asked_for_beats_an_outdated_exact_match(graph):
    old, new = graph.note(f"The server1 URL is {OLD_URL}"), graph.note(f"Moved to {NEW_URL}")
    graph.entity("server1", "Location", source=old, url=OLD_URL)
    graph.fact("server1", "url", NEW_URL, source=new)

    assert list(graph.marks("server1 URL").items()) == [(new, "current"), (old, "historical")]


def test_a_later_note_is_not_future_if_it_is_the_source_of_the_state_then(graph):
    source = graph.note("Looking back, billing kept three replicas all winter.", at=APRIL)
    graph.entity("billing", at=JANUARY, source=source, replicas=3)

    assert graph.marks("billing replicas", as_of=FEBRUARY) == {source: "current"}


@pytest.mark.parametrize(
    ("text", "mark"),
    [
        ("billing listens on port 8080.", "historical"),
        ("billing is active.", "historical"),
        ("billing 1.2 needs a restart after a change of settings.", "historical"),
        ("billing keeps its invoices in MySQL.", "historical"),
        ("billing went from port 8080 to 9090.", "current"),
        ("billing has 40 active users.", "current"),
        ("billing needs libtax 1.2 and no newer.", "current"),
        ("billing 1.2.5 was never shipped.", "current"),
        ("The wiki listens on port 8080.", "current"),
        ("proxy listens on port 8080, in front of billing.", "current"),
    ],
)
def test_a_plain_value_counts_only_where_it_is_given_as_the_entitys(graph, text, mark):
    graph.entity("proxy", port=8080)
    graph.entity("billing", port=8080, status="active", version="1.2", database="MySQL")
    after = {"port": 9090, "status": "frozen", "version": "2.0", "database": "PostgreSQL"}
    graph("prism_transition", subject_uuid="billing", props=after)
    note = graph.note(text)

    assert graph.marks("billing " + text)[note] == mark


def test_a_finished_todo_is_not_historical(graph):
    todo = graph("prism_todo", action="add", text="Rotate the keys")["id"]
    graph("prism_todo", action="complete", number=1)

    assert graph.marks("TODO-1") == {todo: "current"}


def test_one_projects_past_does_not_mark_anothers_notes(graph, renamed, call, other_pid):
    boat = call("prism_remember", pid=other_pid, text="The skiff needs paint.")["id"]

    marks = graph.marks("Skiff", namespace="*")
    assert (marks[boat], marks[renamed["install"]]) == ("current", "historical")


def test_an_alias_finds_notes_that_are_older_than_it(graph, settings):
    wanted = graph.note("To restart ledgerd, drain its queue first.")
    graph.note("To restart the build box, ask in the channel.")
    graph.alias("money box", graph.entity("ledgerd"))

    first = graph.recall("restart the money box")["results"][0]
    assert (first["id"], "graph" in first["legs"]) == (wanted, True)

    settings.PRISM_GRAPH = "marks"
    answer = graph.recall("restart the money box")
    assert answer["results"][0]["id"] != wanted
    assert (answer["facts"][0]["name"], answer["provenance"]["legs"].count("graph")) == (
        "ledgerd",
        0,
    )


def test_the_leg_follows_references(graph):
    graph.note("kestrel is rebooted on Mondays.")
    wanted = graph.note("osprey is rebooted on Sundays.")
    graph.note("heron is rebooted on Fridays.")
    for host in ("kestrel", "osprey", "heron"):
        graph.entity(host, "Location")
    graph.link(graph.entity("ledgerd"), "RUNS_ON", "osprey")

    assert next(iter(graph.marks("when is the host of ledgerd rebooted"))) == wanted


def test_a_question_that_names_nothing_costs_one_query(graph, moved, settings):
    def count():
        graph.recall("how large is the disk")
        with CaptureQueriesContext(connection) as queries:
            graph.recall("how large is the disk")
        return len(queries)

    with_graph = count()
    settings.PRISM_GRAPH = "off"
    assert with_graph == count() + 1


def test_a_bulk_write_is_read_in_the_background_and_counted_as_pending(
    graph, django_capture_on_commit_callbacks
):
    graph.entity("ledgerd")
    notes = [{"text": f"ledgerd failed for the {number}th time."} for number in range(12)]
    with django_capture_on_commit_callbacks(execute=True):
        call_verb(AGENT, "prism_remember_many", {"pid": graph.pid, "records": notes})

    assert graph("prism_status")["pending_index"] == 2 * 12  # To read, and to pair.
    pairing.request_pairing()
    run_jobs()
    assert graph("prism_status")["pending_index"] == 0
    assert all("graph" in hit["legs"] for hit in graph.recall("ledgerd")["results"])


@pytest.mark.parametrize(
    ("text", "prop", "given", "held"),
    [
        ("ledgerd listens on port 8080.", "port", "8080", "9090"),
        ("The port of ledgerd is 8080, behind the proxy.", "port", "8080", "9090"),
        ("We moved ledgerd to port 7070.", "port", "7070", "9090"),
        (f"ledgerd lives at {OLD_URL} for the whole team.", "url", OLD_URL, NEW_URL),
        ("ledgerd's database is MySQL.", "database", "MySQL", "PostgreSQL"),
    ],
)
@pytest.mark.parametrize("names_it", [True, False])
def test_a_hit_that_gives_a_value_which_a_fact_contradicts_says_so(
    graph, text, prop, given, held, names_it
):
    graph.entity("ledgerd", port=9090, url=NEW_URL, database="PostgreSQL")
    graph.note(text)

    (hit,) = graph.recall("ledgerd" if names_it else given)["results"]

    assert hit["temporal"] == "current"
    assert hit["notes"] == [
        f"This seems to give the {prop} of ledgerd as {given}. "
        f"A confirmed fact says that it is {held}."
    ]


def test_a_hit_that_disputes_no_fact_has_no_remark(graph):
    graph.entity("ledgerd", port=9090, url=NEW_URL)
    graph.entity("proxyd", port=8080)
    for text in (
        "ledgerd listens on port 9090.",
        "ledgerd is slow, and runs 4 workers.",
        "ledgerd is behind proxyd, which listens on port 8080.",
        "Should ledgerd listen on port 8080?",
        "ledgerd will listen on port 8080 next week.",
        "ledgerd's admin port is 8081.",
        f"The docs of ledgerd are at {OLD_URL}.",
        "ledgerd listens on port 8080 in tests. Everywhere else it has 9090.",
    ):
        graph.note(text)

    assert [hit["notes"] for hit in graph.recall("ledgerd")["results"]] == [[]] * 8
