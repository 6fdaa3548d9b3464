import pytest

from tests.fixtures import OPERATOR
from tests.trigraph.graph import FEBRUARY, JANUARY, MARCH


def test_an_agents_first_tier_counts_as_second(graph):
    graph.entity("api")
    by_agent = graph.alias("front door", "api", authority_tier=1)
    by_operator = graph.by(OPERATOR).alias("front door", "api", authority_tier=1)

    assert (by_agent["authority_tier"], by_operator["authority_tier"]) == (2, 1)
    assert by_agent["alias_id"] == by_operator["alias_id"]
    removal = {"surface_form": "front door", "canonical_uuid": "api", "remove": True}
    assert graph.refused("prism_alias", **removal).status == 403
    graph.by(OPERATOR)("prism_alias", **removal)
    assert graph.refused("prism_history", entity_uuid="front door").status == 404


def test_a_third_tier_alias_resolves_only_once_it_is_promoted(graph):
    api = graph.entity("api")
    guess = graph.alias("front door", api, authority_tier=3)
    assert graph.refused("prism_history", entity_uuid="front door").status == 404

    assert graph.promote(guess["candidate_id"])["alias_id"]
    assert graph.history("Front-Door")["uuid"] == api


def test_an_exact_name_beats_a_similar_one(graph):
    made = {key: graph.entity(key) for key in ("auth-api", "Auth API", "auth-api-v2")}

    assert {key: graph.history(key)["uuid"] for key in made} == made
    assert "'auth-api'" in graph.refused("prism_history", entity_uuid="auth-apo").hint


def test_an_ambiguous_name_lists_the_choices(graph):
    both = [graph.entity("db"), graph.entity("db", "Location")]
    error = graph.refused("prism_fact", subject_uuid="db", predicate="port", value=1)

    assert (error.code, error.status) == ("ambiguous_entity", 409)
    assert all(each in error.hint for each in both)


def test_a_present_name_beats_anothers_former_one(graph):
    graph.fact(graph.entity("a1", name="gateway"), "name", "legacy")
    heir = graph.entity("a2", name="gateway")

    assert graph.history("gateway")["uuid"] == heir


def test_a_project_is_found_by_its_alias(graph, call):
    graph.by(OPERATOR).alias("PID-OLD01", "harbor", authority_tier=1)

    assert call("prism_status", pid="PID-OLD01")["pid"] == graph.pid


def test_a_link_keeps_its_source_and_is_made_once(graph):
    graph.entity("api")
    decision = graph("prism_decide", title="One API", decision="All through one door.")["id"]
    link = graph.link("ADR-1", "formalizes", "api", source_memory_id=decision)

    assert (link["relation"], link["source_memory_id"]) == ("FORMALIZES", decision)
    assert graph.link(decision, "FORMALIZES", "api")["id"] == link["id"]


@pytest.mark.parametrize(
    ("source", "relation", "target", "hint"),
    [("box", "RUNS_ON", "api", "swap"), ("api", "FORMALIZES", "box", "DEPENDS_ON, REFERENCES")],
)
def test_an_undeclared_pair_is_refused(graph, source, relation, target, hint):
    graph.entity("api")
    graph.entity("box", "Location")
    error = graph.refused("prism_link", source_uuid=source, relation=relation, target_uuid=target)

    assert (error.code, hint in error.hint) == ("reference_not_permitted", True)


def test_impact_gives_each_dependant_its_path_at_a_time(graph):
    for key in ("db", "api", "web"):
        graph.entity(key)
    graph.link("api", "DEPENDS_ON", "db", valid_from=JANUARY)
    graph.link("web", "DEPENDS_ON", "api", valid_from=MARCH)
    graph.link("db", "DEPENDS_ON", "web", valid_from=MARCH)

    def paths(**options):
        items = graph("prism_impact", entity_uuid="db", **options)["items"]
        return {item["name"]: [edge["target"] for edge in item["path"]] for item in items}

    assert paths() == {"api": ["db"], "web": ["api", "db"]}
    assert paths(depth=1) == paths(as_of=FEBRUARY) == {"api": ["db"]}
    graph.link("api", "DEPENDS_ON", "db", remove=True)
    assert (paths(), paths(as_of=FEBRUARY)) == ({}, {"api": ["db"]})


def test_impact_leaves_out_what_was_gone_by_then(graph):
    for key in ("db", "api", "web"):
        graph.entity(key, at=JANUARY)
    graph.link("api", "DEPENDS_ON", "db", valid_from=JANUARY)
    graph.link("web", "DEPENDS_ON", "api", valid_from=JANUARY)
    decision = graph("prism_decide", title="One database", decision="Use db.")["id"]
    graph.link(decision, "REFERENCES", "db", valid_from=JANUARY)
    graph.fact("api", "status", "removed", at=MARCH)
    graph("prism_record", action="retire", id=decision)

    def names(**options):
        return {
            each["name"] for each in graph("prism_impact", entity_uuid="db", **options)["items"]
        }

    assert names(as_of=FEBRUARY) == {"api", "web", "ADR-1"}
    assert names(as_of=MARCH) == {"ADR-1"}
    assert names() == set()


def test_a_merge_joins_names_facts_and_references_and_can_be_undone(graph):
    kept = graph.entity("billing", at=JANUARY, name="Billing", port=80)
    twin = graph.entity("invoicing", at=MARCH, name="Invoicing", owner="payments")
    graph.link(graph.entity("web"), "DEPENDS_ON", twin)
    before = [graph.history(each) for each in (kept, twin)]

    merge_id = graph("prism_merge", keep_uuid=kept, merge_uuid=twin)["merge_id"]
    assert graph.history("Invoicing")["uuid"] == graph.history(twin)["uuid"] == kept
    assert graph.props(kept) == {"name": "Billing", "port": 80, "owner": "payments"}
    assert graph("prism_impact", entity_uuid=kept)["total"] == 1
    assert [each["name"] for each in graph.entities("Component")] == ["Billing", "web"]

    graph("prism_merge", undo=merge_id)
    assert [graph.history(each) for each in (kept, twin)] == before


def test_only_two_entities_of_one_type_merge(graph):
    graph.entity("api")
    graph.entity("box", "Location")

    assert graph.refused("prism_merge", keep_uuid="api", merge_uuid="box").code == "types_differ"
    assert graph.refused("prism_merge", keep_uuid="api", merge_uuid="api").code == "same_entity"
