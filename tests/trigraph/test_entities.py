from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from memory.models import Kind, Record
from memory.namespaces import Namespace
from prism_host.local.home import TEMPLATES
from projects.services import create_project, rename_project
from tests.fixtures import AGENT, OPERATOR, READER
from tests.trigraph.graph import FEBRUARY, JANUARY, MARCH
from trigraph.models import Entity
from trigraph.ontology import ontology_of
from trigraph.services import record_entities


def test_the_templates_declare_the_types_by_zone():
    zones = {}
    for entity_type in ontology_of("application").types.values():
        zones.setdefault(entity_type.zone, []).append(entity_type.name)

    assert " ".join(zones["system"]) == "Project Persona Session"
    assert " ".join(zones["application"]) == (
        "ADR SPEC Plan TODO Delta Journal Retro Note Component Location EnvVar Mode"
    )


@pytest.mark.parametrize("template", sorted(TEMPLATES.glob("prism-*.md")), ids=lambda t: t.stem)
def test_every_declared_reference_joins_declared_types(template):
    ontology = ontology_of(template.stem.removeprefix("prism-"))

    assert {name for each in ontology.references for name in each[::2]} <= ontology.types.keys()


def test_an_entity_keeps_its_key_and_its_first_state_keeps_the_rest(graph):
    props = {"key": "server1", "url": "http://a.example", "tls_enabled": False}
    made = graph("prism_entity", type_name="location", initial_props=props)

    assert made["state"]["props"] == {"url": "http://a.example", "tls_enabled": False}
    assert (made["state"]["commit_status"], made["state"]["valid_until"]) == ("committed", None)
    assert Entity.objects.get(id=made["uuid"]).immutable_props == {"key": "server1"}


def test_the_key_is_required(graph):
    error = graph.refused("prism_entity", type_name="Component", initial_props={"name": "API"})

    assert (error.code, "'key'" in error.message) == ("missing_immutable_props", True)


def test_a_type_must_belong_to_the_ptype(call):
    pid = create_project(OPERATOR, name="survey", ptype="research").pid
    props = {"key": "tides"}

    error = call.refused("prism_entity", pid=pid, type_name="Location", initial_props=props)
    assert (error.code, "Dataset" in error.hint) == ("unknown_type", True)
    assert call("prism_entity", pid=pid, type_name="Dataset", initial_props=props)["uuid"]


def test_making_an_entity_again_states_its_props_and_makes_no_twin(graph):
    first = graph.entity("api", version="1.0")

    assert graph.entity("api", version="1.1") == first
    assert graph.values(first, "version") == ["1.0", "1.1"]


def test_a_new_project_has_its_entity(graph):
    (project,) = graph.entities("Project")

    assert (project["name"], project["immutable_props"]) == ("harbor", {"pid": graph.pid})
    refused = graph.refused("prism_entity", type_name="Project", initial_props={"pid": "PID-OTHER"})
    assert refused.code == "project_entity_exists"


def test_renaming_the_entity_renames_the_project_and_the_old_name_resolves(graph, call):
    renamed = graph.by(OPERATOR).fact("harbor", "name", "Quay")

    assert call("prism_status", pid="harbor")["name"] == "Quay"
    assert graph.props("harbor") == {"name": "Quay"}

    call.by(OPERATOR)("prism_retract", assertion_id=renamed["assertion_id"])
    assert call("prism_status", pid=graph.pid)["name"] == "harbor"
    assert call.refused("prism_status", pid="Quay").code == "project_not_found"


def test_renaming_the_project_renames_the_entity(graph, project):
    rename_project(OPERATOR, project, "Quay")

    assert graph.values("Quay", "name") == ["harbor", "Quay"]


def test_a_project_cannot_lose_its_name(graph):
    error = graph.refused("prism_fact", subject_uuid="harbor", predicate="name", value=None)

    assert error.code == "invalid_name"


def test_a_persona_gets_an_entity_when_it_starts(graph):
    graph("prism_start", identity="Scout")

    assert [each["name"] for each in graph.entities("Persona")] == ["Scout"]


def test_a_todo_has_an_entity_that_follows_it(graph):
    todo = graph("prism_todo", action="add", text="Rotate the keys")
    graph("prism_todo", action="update", number=1, text="Rotate all the keys")
    graph("prism_todo", action="complete", number=1)

    history = graph.history("TODO-1")
    assert history["immutable_props"] == {"key": todo["id"]}
    assert history["state"]["props"] == {
        "number": 1,
        "title": "Rotate all the keys",
        "status": "done",
        "version": 2,
    }
    events = [state["event_type"] for state in history["timeline"]]
    assert events == ["created", "revised", "status_changed"]


def test_a_fact_about_a_records_status_reaches_the_record(graph):
    decision = graph("prism_decide", title="Use SQLite", decision="One file.")
    graph.fact(decision["id"], "status", "deprecated")

    assert graph("prism_record", action="get", id="ADR-1")["status"] == "deprecated"


def test_a_superseded_decision_was_accepted_until_then(graph):
    graph("prism_decide", title="Use SQLite", decision="One file.", occurred_at=JANUARY)
    graph("prism_decide", title="Use PG", decision="Locks.", occurred_at=MARCH, supersedes="ADR-1")

    assert graph.props("Use SQLite", FEBRUARY)["status"] == "accepted"
    assert graph.props("adr 0001")["status"] == "superseded"
    (edge,) = graph.history("ADR-1")["references"]
    assert (edge["source"], edge["relation"], edge["target"]) == ("ADR-2", "SUPERSEDES", "ADR-1")


def test_many_typed_records_get_their_entities_in_as_many_queries_as_a_few(project):
    def queries_for(numbers):
        records = [
            Record(kind=Kind.TODO, number=number, text=f"Task {number}", status="open")
            for number in numbers
        ]
        for record in records:
            record.project, record.namespace = project, Namespace.of(project).name
            record.first_revision_id = record.id
        Record.objects.bulk_create(records)
        with CaptureQueriesContext(connection) as queries:
            record_entities.sync_records(AGENT, project, records)
        return len(queries)

    assert queries_for(range(2)) == queries_for(range(2, 302))
    assert project.entities.filter(type_name="TODO", states__isnull=False).count() == 302


def test_a_secret_in_a_prop_is_masked(graph):
    props = {"key": "DATABASE_URL", "value": "postgres://app:hunter2@db/app"}
    made = graph("prism_entity", type_name="EnvVar", initial_props=props)

    assert "hunter2" not in str(made)
    assert "password" in made["warnings"][0]


def test_readers_cannot_write_and_outsiders_find_nothing(graph, call, other_pid):
    api = graph.entity("api")
    fact = {"subject_uuid": api, "predicate": "port", "value": 80}
    outsider = call.by(replace(AGENT, tied_to=other_pid))

    assert call.by(READER).refused("prism_fact", **fact).status == 403
    assert outsider.refused("prism_fact", **fact).status == 404
    assert outsider.refused("prism_history", entity_uuid=api).status == 404


def test_entities_are_listed_and_filtered_over_rest(graph, api, other_pid):
    server = graph.entity("server1", "Location")
    graph.alias("the big box", server)

    def listed(client, **filters):
        return [each["uuid"] for each in client.get("/api/v1/entities/", filters).json()["items"]]

    assert listed(api(), pid="harbor", type="Location") == [server]
    assert listed(api(), name="The Big Box") == [server]
    assert listed(api(pid=other_pid), type="Location") == []
    assert api().get(f"/api/v1/entities/{server}/").json()["aliases"] == ["the big box"]
