"""Carries the outbox to Neo4j, and rebuilds the copy when that would not be enough.

A row names entities and holds none of their content. Each is copied as it is now, in place of what
Neo4j had, so a batch that is relayed twice does no harm and an old one cannot undo a newer.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from uuid import UUID, uuid4

from django.db import transaction
from neomodel import db

from prism_core.database import hold_lock, try_lock
from projects.models import Project
from trigraph.models import CopyVersion, Entity, OutboxRow
from trigraph.neo4j import nodes, outbox, ownership, projection, store
from trigraph.neo4j.connection import connected
from trigraph.neo4j.nodes import PrismCopy
from trigraph.services import changes

# Told how many entities are done, of how many.
Progress = Callable[[int, int], object]

LOCK = "neo4j"


def relay() -> None:
    """Catch up, unless another process is at it."""
    with try_lock(LOCK) as acquired:
        if acquired:
            with connected():
                catch_up()


def rebuild(*, take_over: bool, progress: Progress) -> None:
    with sole_writer():
        copy = ownership.find_copy()
        if not take_over:
            ownership.require_ours(copy)
        _start_afresh(copy)
        catch_up(progress)


@contextmanager
def sole_writer() -> Iterator[None]:
    """Connected, and with the relay held off."""
    with hold_lock(LOCK), connected():
        yield


def catch_up(progress: Progress | None = None) -> None:
    done = 0
    while True:
        copy = ownership.find_copy()
        ownership.require_ours(copy)
        if copy is None or not ownership.is_sound(copy):
            _start_afresh(copy)
        elif rows := outbox.oldest_rows():
            _relay_batch(copy, rows)
            done += sum(len(row.entity_ids) for row in rows)
            if progress:
                progress(done, done + outbox.lag().entities)
        else:
            return


def _relay_batch(copy: PrismCopy, rows: list[OutboxRow]) -> None:
    upcoming = uuid4()
    CopyVersion.objects.update(version=copy.version, upcoming=upcoming)
    ids = with_canonical({each for row in rows for each in row.entity_ids})
    subgraph = projection.of_entities(ids)
    with db.write_transaction:
        store.erase_entities(ids)
        store.write(subgraph)
        ownership.set_version(copy, upcoming)
    with transaction.atomic():
        CopyVersion.objects.update(version=upcoming)
        OutboxRow.objects.filter(id__in=[row.id for row in rows]).delete()


def with_canonical(ids: set[UUID]) -> set[UUID]:
    """A merged entity's references are copied onto the one that was kept."""
    return ids.union(Entity.objects.filter(id__any=ids).values_list("canonical", flat=True))


def _start_afresh(copy: PrismCopy | None) -> None:
    """Empty the copy and put every entity in the outbox, so that a rebuild can be resumed."""
    CopyVersion.objects.all().delete()
    nodes.install_schema()
    copy = ownership.claim(copy)
    store.erase_content()
    store.write(projection.of_types())
    CopyVersion.objects.create()
    for project in Project.objects.all():
        # Under the lock, no write that began before the version's row existed is still open.
        with transaction.atomic():
            changes.lock(project)
            OutboxRow.objects.filter(project=project).delete()
            outbox.add(project, list(project.entities.values_list("id", flat=True)))
    version = uuid4()
    ownership.set_version(copy, version)
    CopyVersion.objects.update(version=version)
