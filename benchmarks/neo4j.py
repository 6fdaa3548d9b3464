"""`python -m benchmarks.neo4j`: the two walks on PostgreSQL and on Neo4j, in turns.

It starts a PostgreSQL and a Neo4j of its own, and removes them afterwards.
"""

import os
import random
import time
from collections.abc import Callable, Iterator, Sequence, Sized
from contextlib import ExitStack, contextmanager
from functools import partial
from statistics import median
from typing import Annotated

import django
import typer
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.models import Model
from django.db.models.functions import Length
from django.utils import timezone
from rich.console import Console
from rich.table import Table

from prism_host.launcher.stores import embedded_stores
from prism_host.local.home import Home
from scripts import neo4j_server

# The tests' settings are the real ones, in a temporary home.
os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
django.setup()

from prism_core.caller import Caller  # noqa: E402
from projects.models import Project  # noqa: E402
from projects.services import create_project  # noqa: E402
from recall.graph import leg  # noqa: E402
from recall.graph.states import EntityAsOf  # noqa: E402
from trigraph import name_index, phrases  # noqa: E402
from trigraph.models import Assertion, Entity, Reference  # noqa: E402
from trigraph.neo4j import operations, outbox, walks  # noqa: E402
from trigraph.ontology import ontology_of  # noqa: E402
from trigraph.services import bulk  # noqa: E402

DEPENDENCIES = 2

console = Console(width=110)


def main(entities: Annotated[int, typer.Option(min=1000)] = 100_000) -> None:
    with ExitStack() as running:
        for store in embedded_stores(Home.from_environment(), durable=False):
            running.callback(store.stop)
            store.start()
            store.wait_until_ready()
        call_command("migrate", verbosity=0)
        caller = Caller.on_server()
        project = create_project(caller, name="benchmark")
        components = _load(caller, project, entities)
        settings.NEO4J_URL = running.enter_context(neo4j_server.running(1024, ())).url
        with _timed(f"Copied {entities:,} entities to Neo4j"):
            operations.rebuild(caller, lambda *_: None, take_over=False)
        console.print(_compare(project, components))


def _load(caller: Caller, project: Project, count: int) -> list[Entity]:
    """Each depends on two earlier ones at random, so the first have the most dependants.

    Two are written as usual, and the rest are copies of their rows, which is many times quicker.
    """
    component = ontology_of(project.ptype).type_named("Component")
    one, other = (bulk.new_entity(project, component, {"key": key}) for key in ("one", "other"))
    assertions = [Assertion(entity=each, props={"status": "active"}) for each in (one, other)]
    reference = Reference(subject=one, relation="DEPENDS_ON", target=other)
    bulk.add(caller, project, bulk.Additions([one, other], assertions, references=[reference]))

    name, entity, own = "'part' || n", "md5('entity' || n)", "md5('row' || n)"
    part = {"id": own, "entity_id": entity}
    with transaction.atomic(), connection.cursor() as cursor:

        def clone(row: Model, numbers: str, **columns: str) -> None:
            table = row._meta.db_table
            changes = ", ".join(f"'{column}', {value}" for column, value in columns.items())
            cursor.execute(
                f"""INSERT INTO {table} SELECT clone.* FROM {table} original, {numbers},
                jsonb_populate_record(original, jsonb_build_object({changes})) clone
                WHERE original.id = '{row.pk}'"""
            )

        cursor.execute("SET LOCAL session_replication_role = replica")  # No foreign-key checks.
        cursor.execute("SELECT setseed(0)")
        every = f"generate_series(0, {count - 1}) n"
        props = f"jsonb_build_object('key', {name})"
        clone(one, every, id=entity, canonical_id=entity, key=name, immutable_props=props)
        clone(assertions[0], every, **part)
        clone(one.states.get(), every, **part, opened_by_id=own)
        clone(one.terms.get(), every, **part, text=name, phrase=name, head=name)
        pairs = f"""(SELECT DISTINCT n, floor(random() * n) AS earlier
            FROM {every}, generate_series(1, {DEPENDENCIES}) WHERE n > 0) pairs"""
        target = "md5('entity' || earlier)"
        clone(reference, pairs, id="md5(n || ' ' || earlier)", subject_id=entity, target_id=target)
    with connection.cursor() as cursor:
        cursor.execute("VACUUM ANALYZE")
    parts = project.entities.filter(key__startswith="part").only("key", "project")
    return list(parts.order_by(Length("key"), "key"))


def _compare(project: Project, components: Sequence[Entity]) -> Table:
    # A walk that gave up on Neo4j would be timed as one on it.
    walks.IMPACT_PATIENCE = walks.RECALL_PATIENCE = 600
    assert outbox.current_version(project.id)
    chance, now = random.Random(1), timezone.now()
    central = components[: len(components) // 100]

    def impact(depth: int, entity: Entity) -> Sized:
        return list(walks.dependants(entity, depth, now).items())

    def graph_leg(entity: Entity) -> Sized:
        text = phrases.Text(f"What does {entity.key} depend on?")
        (graph,) = name_index.look_up([project.namespace], [text])
        named = [EntityAsOf.of(profile, now) for profile in graph.profiles([entity.id]).values()]
        return list(leg.walk(graph, named, leg.QueryIntent(text, [entity.key]), now))

    table = Table("Walk", "Reached", "PostgreSQL p50 ms", "Neo4j p50 ms", "p50 ratio")
    for name, walk, starts in [
        ("Recall's graph leg", graph_leg, chance.choices(components, k=200)),
        ("Impact, depth 3, any entity", partial(impact, 3), chance.choices(components, k=200)),
        ("Impact, depth 3, central", partial(impact, 3), chance.choices(central, k=40)),
        ("Impact, depth 20, any entity", partial(impact, 20), chance.choices(components, k=100)),
        ("Impact, depth 20, central", partial(impact, 20), chance.choices(central, k=7)),
    ]:
        _measure(walk, starts[: len(starts) // 2])  # Warms the caches, and Java's compiler.
        table.add_row(name, *_measure(walk, starts))
    return table


def _measure(walk: Callable[[Entity], Sized], starts: Sequence[Entity]) -> list[str]:
    times: dict[str, list[float]] = {store: [] for store in walks.STORES}
    sizes = []
    for turn, entity in enumerate(starts):
        answers = []
        for store in walks.STORES[:: 1 if turn % 2 else -1]:
            settings.PRISM_IMPACT_STORE = settings.PRISM_RECALL_STORE = store
            started = time.perf_counter()
            answers.append(walk(entity))
            times[store].append(1000 * (time.perf_counter() - started))
        assert answers[0] == answers[1], f"The stores disagree on {entity}"
        sizes.append(len(answers[0]))
    return [
        f"{median(sizes):,.0f}",
        *(f"{median(each):.1f}" for each in times.values()),
        f"{median(times['neo4j']) / median(times['postgresql']):.2f}",
    ]


@contextmanager
def _timed(done: str) -> Iterator[None]:
    started = time.perf_counter()
    yield
    console.print(f"{done} in {time.perf_counter() - started:.0f} s")


if __name__ == "__main__":
    typer.run(main)
