"""All that needs a real Neo4j is in this module, which xdist gives to one process."""

import os
from uuid import UUID, uuid4

import pytest
from django.core.management import CommandError, call_command
from django.utils import timezone

from scripts import neo4j_server
from tests.fixtures import OPERATOR
from tests.migration.support import Imports, write
from tests.trigraph.graph import FEBRUARY, JANUARY
from tests.trigraph.neo4j.random_graphs import DAYS, RandomGraph
from trigraph import selectors, tasks
from trigraph.models import CopyVersion, Entity, OutboxRow
from trigraph.neo4j import connection, cypher, operations, outbox, ownership, relay, walks
from trigraph.profiles import load_profiles

missing = neo4j_server.missing_programs()
pytestmark = [
    pytest.mark.xdist_group("neo4j"),
    pytest.mark.skipif(
        bool(missing) and os.environ.get("CI") != "true",
        reason=f"Neo4j needs Java 17 and Maven, and there is no {' or '.join(missing)}",
    ),
]


@pytest.fixture(scope="module")
def neo4j():
    with neo4j_server.running() as server:
        yield server


@pytest.fixture(autouse=True)
def empty_neo4j(neo4j, settings, db, monkeypatch):
    settings.NEO4J_URL = neo4j.url
    # A busy machine must not turn a walk in Neo4j into one in PostgreSQL.
    monkeypatch.setattr(walks, "IMPACT_PATIENCE", 60)
    monkeypatch.setattr(walks, "RECALL_PATIENCE", 60)
    monkeypatch.setattr(operations, "DOCTOR_PATIENCE", 60)
    ask("MATCH (node) DETACH DELETE node")


@pytest.fixture
def pair(graph):
    """A copy in which `web` depends on `store`."""
    web, store = graph.entity("web", at=JANUARY, port=80), graph.entity("store")
    graph.link(web, "DEPENDS_ON", store)
    relay.relay()
    return web, store


def ask(query):
    with connection.connected():
        return connection.query(query)


def differences():
    return operations.verify(OPERATOR, lambda *_: None).differences


def everything():
    nodes = ask("MATCH (node) RETURN properties(node)")
    return str(nodes + ask("MATCH ()-[arrow]->() RETURN properties(arrow)")).lower()


def test_the_three_layers_can_be_read_in_cypher(graph, pair):
    graph.fact(pair[0], "port", 90, at=FEBRUARY)
    graph.alias("the site", pair[0])
    graph("prism_wip", entity_uuid=pair[0], props={"port": 91})
    tasks.relay_outbox()

    assert ask("""
        MATCH (alias:Alias)-[:ALIAS_OF]->(web:Entity)-[:INSTANCE_OF]->(type:Type),
              (web)-[:DEPENDS_ON]->(store), (web)-[:HAS_STATE]->(wip {commit_status: 'wip'}),
              (web)-[:HAS_STATE]->(old:EntityState)-[change:SUPERSEDED_BY]->(new),
              (type)-[:CAN_ALIAS {ptype: 'application'}]->(type)-[:CAN_SUPERSEDE]->(type),
              (type)-[:CAN_REFERENCE {relation: 'RUNS_ON'}]->(host)
        RETURN alias.surface_form, type.name, store.key, old.props, old.valid_until.month,
               change.event_type, new.props, wip.props, host.name
    """) == [
        [
            *("the site", "Component", "store", '{"port": 80}', 2),
            *("changed", '{"port": 90}', '{"port": 91}', "Location"),
        ]
    ]
    unique = ask("SHOW UNIQUENESS CONSTRAINTS YIELD labelsOrTypes RETURN labelsOrTypes[0]")
    assert {"Type", "Entity", "EntityState"} <= {label for (label,) in unique}
    assert [["entity_uuid", "valid_until"]] in ask("SHOW INDEXES YIELD properties")
    assert operations.check_copy()[0].ok


@pytest.mark.parametrize("seed", range(2))
def test_both_stores_answer_alike_on_a_random_graph(graph, project, monkeypatch, seed):
    # Small enough to part the ends of a reference, or of a merge.
    monkeypatch.setattr(outbox, "BATCH", 5)
    random_graph = RandomGraph(graph, seed)
    for _ in range(3):
        random_graph.change(20)
        assert differences() == []

    version, ids = outbox.current_version(project.id), list(map(UUID, random_graph.ids))
    longest = 0
    for entity_id in ids:
        for depth, moment in [(1, DAYS[0]), (3, DAYS[2]), (20, timezone.now())]:
            paths = selectors.dependants(entity_id, depth, moment)
            in_neo4j = cypher.dependants(version, entity_id, depth, moment)
            assert list(in_neo4j.items()) == list(paths.items())
            longest = max([longest, *map(len, paths.values())])
    assert longest > 1
    profiles = load_profiles(set(Entity.objects.values_list("canonical", flat=True)))
    assert cypher.links(version, profiles) == {uuid: each.links for uuid, each in profiles.items()}


def test_the_verbs_walk_in_neo4j_only_while_it_is_current(graph, pair, settings):
    note = graph.note("The store is backed up nightly.")
    relay.relay()

    def answers():
        recalled = graph.recall("What does web depend on?")["results"]
        return graph("prism_impact", entity_uuid=pair[1])["items"], recalled

    usual = answers()
    assert [hit["id"] for hit in usual[1]] == [note]
    settings.PRISM_IMPACT_STORE = settings.PRISM_RECALL_STORE = "neo4j"
    assert answers() == usual

    # Only a copy that is wrong can show which store answered.
    ask("MATCH ()-[reference:DEPENDS_ON]->() DELETE reference")
    assert all(now != before for now, before in zip(answers(), usual, strict=True))
    graph.entity("unrelated")
    assert answers() == usual
    relay.relay()
    ask("MATCH (node) DETACH DELETE node")
    assert answers() == usual


def test_no_forgotten_word_stays_in_neo4j(graph, pair, call):
    note = graph("prism_decide", title="Use the xylophone", decision="It is loud.")["id"]
    made = graph.entity("xylophone-service", source=note)
    graph.link(pair[0], "DEPENDS_ON", made, source_memory_id=note)
    graph.fact(pair[0], "tune", "xylophone", source=note)
    graph.alias("xylophone site", pair[0], source_memory_id=note)
    graph("prism_wip", entity_uuid=pair[1], props={"tune": "xylophone"}, source_memory_id=note)
    relay.relay()
    assert everything().count("xylophone") >= 5

    call.by(OPERATOR)("prism_record", action="forget", id=note)
    relay.relay()
    assert "xylophone" not in everything()
    assert differences() == []


def test_an_undone_import_leaves_the_copy(pair, call, pid, tmp_path, monkeypatch):
    monkeypatch.setenv("PROJECT_ROOT", str(tmp_path))
    write(tmp_path, {"adr/0001-use-a-zither.md": "# 1. Use a zither\n\n## Status\n\nAccepted\n"})
    imports = Imports(call, pid)
    imported = imports.ingest(tmp_path)
    relay.relay()
    assert "zither" in everything()

    imports.undo(imported)
    assert differences() == []
    assert "zither" not in everything()


def test_a_batch_that_was_cut_short_is_repeated_without_a_rebuild(graph, pair, monkeypatch):
    graph.fact(pair[0], "port", 90)
    ask("MATCH (type:Type {name: 'Project'}) SET type.untouched = true")
    with monkeypatch.context() as patch:
        patch.setattr(OutboxRow.objects, "filter", lambda **_: 1 / 0)
        for _ in range(2):
            with pytest.raises(ZeroDivisionError):
                relay.relay()
    assert differences() == ["Differs: Type system:Project"]


def test_it_catches_up_when_neo4j_is_back(graph, pair, settings, neo4j):
    settings.NEO4J_URL = neo4j.url.replace(neo4j.password, "wrong")
    graph.entity("queue")
    tasks.relay_outbox()
    assert "password. Entities to copy: 1," in operations.check_copy()[0].detail

    settings.NEO4J_URL = neo4j.url
    tasks.relay_outbox()
    assert operations.check_copy()[0].detail == "Up to date"
    assert ask("MATCH (queue:Entity {key: 'queue'}) RETURN count(queue)") == [[1]]


@pytest.mark.parametrize("mishap", ["emptied", "restored", "written without PRISM_NEO4J_URL"])
def test_a_copy_that_missed_changes_rebuilds_itself(graph, pair, settings, neo4j, mishap):
    if mishap == "emptied":
        ask("MATCH (node) DETACH DELETE node")
    elif mishap == "restored":
        Entity.objects.filter(id=pair[0]).delete()
        CopyVersion.objects.update(version=uuid4(), upcoming=None)
    else:
        settings.NEO4J_URL = ""
        graph.entity("queue")
        settings.NEO4J_URL = neo4j.url
    assert not operations.check_copy()[0].ok

    tasks.relay_outbox()
    assert operations.check_copy()[0].ok
    assert differences() == []


@pytest.mark.parametrize(
    "change",
    [
        f"MATCH (copy:PrismCopy) SET copy.database = 'other', copy.witness = '{UUID(int=1)}'",
        "MATCH (copy:PrismCopy) DELETE copy",
    ],
    ids=["another Prism's", "not Prism's"],
)
def test_a_neo4j_in_other_use_is_only_taken_over_on_request(graph, pair, call, change):
    ask(change)
    before = everything()
    graph.entity("queue")
    tasks.relay_outbox()
    assert call.by(OPERATOR).refused("prism_neo4j", action="rebuild").code == "neo4j_taken"
    assert "take_over" in operations.check_copy()[0].hint
    assert everything() == before

    assert call.by(OPERATOR)("prism_neo4j", action="rebuild", take_over=True) == {"entities": 4}
    assert call.by(OPERATOR)("prism_neo4j", action="verify")["ok"]


def test_a_restored_database_inherits_the_copy_and_its_original_is_told(pair, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(ownership, "_this_database", lambda: "restored")
        assert differences() == []
    assert "another Prism database" in operations.check_copy()[0].detail


def test_verify_names_each_difference_and_rebuild_mends_them(pair, capsys):
    web, store = pair
    ask("""
        MATCH (web {key: 'web'})-[reference:DEPENDS_ON]->() DELETE reference SET web.name = 'x'
        CREATE (:Entity {uuid: 'stray'}), (:Recipe {name: 'not ours'})
    """)
    with pytest.raises(CommandError, match="Differences: 3"):
        call_command("neo4j_verify")
    assert capsys.readouterr().out.splitlines() == [
        "Unexpected: Entity stray",
        f"Differs: Entity {web}",
        f"Missing: Entity {web} DEPENDS_ON Entity {store}",
    ]
    call_command("neo4j_rebuild")
    call_command("neo4j_verify")
    assert "not ours" in everything()
