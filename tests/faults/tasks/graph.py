"""Changes to entities."""

from tests.faults.ledger import ASSERTIONS

ENTITIES = ["gauge", "pump", "valve", "siren"]


def transition(client):
    write = client.begin("transition", ASSERTIONS)
    where = {"pid": client.pid, "subject_uuid": client.random.choice(ENTITIES)}
    client.send(write, "prism_transition", **where, props={"build": write.marker})


def fact(client):
    write = client.begin("fact", ASSERTIONS)
    where = {"pid": client.pid, "subject_uuid": client.random.choice(ENTITIES)}
    client.send(write, "prism_fact", **where, predicate="build", value=write.marker)


def rework(client):
    """On two entities of its own. `prism_check` tells whether a kill left them in order."""

    def here(entry, **arguments):
        return client.call(entry, pid=client.pid, **arguments)

    one, other = (
        here("prism_entity", type_name="Component", initial_props={"key": client.word("w")})["uuid"]
        for _ in range(2)
    )
    here("prism_link", source_uuid=one, relation="DEPENDS_ON", target_uuid="gauge")
    here("prism_alias", canonical_uuid=one, surface_form=client.word("w"))
    stated = here("prism_fact", subject_uuid=one, predicate="port", value=80)
    here("prism_retract", assertion_id=stated["assertion_id"])
    work = here("prism_wip", entity_uuid=one, props={"port": 81})
    here("prism_seal", wip_state_uuid=work["state"]["uuid"])
    here("prism_merge", undo=here("prism_merge", keep_uuid=one, merge_uuid=other)["merge_id"])
    here("prism_impact", entity_uuid="gauge")
    here("prism_history", entity_uuid=one)
