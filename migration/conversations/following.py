"""Keeping a project's conversations as they go on, once a person has imported the past ones."""

from collections.abc import Sequence

from memory.index import writer
from memory.namespaces import Namespace
from memory.services import rows
from migration import plans
from migration.conversations import turns
from migration.models import FollowedConversations
from prism_core.caller import Caller
from prism_core.services.audit import audit
from prism_host.protocol.conversations import Turn
from projects.models import Project


def is_followed(project: Project) -> bool:
    is_approved = FollowedConversations.objects.filter(project=project).exists()
    return is_approved and not project.archived_at


def start(caller: Caller, project: Project) -> None:
    if FollowedConversations.objects.get_or_create(project=project)[1]:
        audit(caller, "conversation.follow", [project], project.pid)


def stop(caller: Caller, project: Project) -> None:
    if FollowedConversations.objects.filter(project=project).delete()[0]:
        audit(caller, "conversation.unfollow", [project], project.pid)


def declined_threads(project: Project) -> set[str]:
    """A conversation that a person unticked in a preview stays out as it goes on."""
    return {item.key for item in plans.declined_items(project)}


def keep_turns(caller: Caller, project: Project, given: Sequence[Turn]) -> int:
    """Store those that are new, and return how many. Call it in a transaction."""
    namespace = Namespace.of(project)
    namespace.lock()
    if not is_followed(project):
        return 0
    declined = declined_threads(project)
    new = turns.new_among(project, [turn for turn in given if turn.thread not in declined])
    if records := [turns.record_for(caller, project, turn) for turn in new]:
        rows.store(namespace, records)
        turns.store_anchors(new, records)
        audit(caller, "record.create", records, project.pid)
        writer.add_records(records)
    return len(records)
