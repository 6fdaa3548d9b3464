"""What the graph does when records are written or forgotten, and its part of a briefing."""

from collections.abc import Sequence

from memory.models import Record
from memory.namespaces import Namespace
from prism_core.caller import Caller
from prism_core.schemas import shown
from projects.models import Project
from trigraph import selectors
from trigraph.models import OPERATOR_DECISION, Entity, Wip
from trigraph.services import extraction, forget, record_entities

MOST_NAMED = 3


def on_written(caller: Caller, namespace: Namespace, records: Sequence[Record]) -> None:
    # Talk is full of changes that were only considered, so the graph does not read it.
    public = [each for each in records if not each.is_withheld and not each.is_talk]
    if namespace.project and public:
        record_entities.sync_records(caller, namespace.project, public)
        extraction.extract_soon(caller, namespace.project, public)


def on_forgotten(caller: Caller, namespace: Namespace, records: Sequence[Record]) -> None:
    if namespace.project:
        forget.erase_derived(caller, namespace.project, records)


def on_withheld(caller: Caller, namespace: Namespace, records: Sequence[Record]) -> None:
    if namespace.project:
        forget.require_nothing_stated(namespace.project, records)
        forget.erase_derived(caller, namespace.project, records)


def reminders(caller: Caller, project: Project) -> list[str]:
    facts, aliases = selectors.queues(caller, project)
    decisions = list(facts.filter(needs_operator=True))
    sentences = [
        f"{OPERATOR_DECISION}: {each.entity} would get the {each.predicate} {shown(each.value)!r}. "
        f"Ask the person to decide on candidate {each.id} (prism_review_facts)."
        for each in decisions[:MOST_NAMED]
    ]
    if others := facts.count() + aliases.count() - len(sentences):
        sentences.append(f"Changes that wait for review: {others}. See prism_review_facts.")
    open_wips = Wip.objects.filter(closed_at=None).values("entity")
    if trying := list(Entity.objects.filter(project=project, id__in=open_wips)):
        names = ", ".join(map(str, trying[:MOST_NAMED])) + (", …" if trying[MOST_NAMED:] else "")
        sentences.append(f"Work in progress on {names}. Once it is settled, call prism_seal.")
    return sentences
