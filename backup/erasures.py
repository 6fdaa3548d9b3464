"""What was forgotten or masked here, and doing the same to data from before that."""

from dataclasses import dataclass
from typing import Self
from uuid import UUID

from django.db import transaction
from django.db.models import Q

from backup import stored_secrets
from backup.export.tables import FORGETTING
from backup.stored_secrets import MASKING
from kit.models import Lookup
from memory.models import Kind, Record, Tombstone
from memory.services.forget import forget_record
from memory.tombstones import Forgotten, by_namespace
from migration.conversations.forgetting import forget_chosen
from migration.documents.forgetting import erase_traces
from migration.models import FollowedConversations, WaitingTurn
from prism_core.caller import Caller
from prism_core.models import AuditEvent
from projects.models import Project


@dataclass(frozen=True)
class Erasures:
    tombstones: list[Tombstone]
    events: list[AuditEvent]
    # The records that are here, and so were not meant, whatever words they share.
    live: set[UUID]
    # The projects whose conversations are not kept here, whatever was agreed earlier.
    uncaptured: list[UUID]

    @classmethod
    def so_far(cls) -> Self:
        captured = FollowedConversations.objects.values("project")
        return cls(
            list(Tombstone.objects.all()),
            list(AuditEvent.objects.filter(action__in=(FORGETTING, MASKING))),
            set(Record.objects.values_list("id", flat=True)),
            list(Project.objects.exclude(id__in=captured).values_list("id", flat=True)),
        )

    def repeat(self, caller: Caller) -> int:
        """On the older data that is now in use. Returns how many records were forgotten again."""
        maskings = [event.id for event in self.events if event.action == MASKING]
        is_masked = AuditEvent.objects.filter(id__any=maskings).count() == len(maskings)
        AuditEvent.objects.bulk_create(self.events, ignore_conflicts=True)
        FollowedConversations.objects.filter(project__in=self.uncaptured).delete()
        erased = self._forget(caller)
        if not is_masked:
            stored_secrets.mask_all(caller)
        return erased

    def _forget(self, caller: Caller) -> int:
        known = set(Tombstone.objects.values_list("namespace", "digest"))
        later = [each for each in self.tombstones if (each.namespace, each.digest) not in known]
        Tombstone.objects.bulk_create(later)
        ids = {
            each for event in self.events if event.action == FORGETTING for each in event.targets
        }
        forgotten = by_namespace(later)
        suspects = Record.objects.filter(Q(id__any=ids) | Q(namespace__in=list(forgotten)))
        back = [
            record.id
            for record in suspects.exclude(id__any=self.live).iterator()
            if record.id in ids or forgotten[record.namespace].covers_record(record)
        ]
        # There may be thousands of turns, whose tombstones are all in place.
        turns = Record.objects.filter(id__any=back, kind=Kind.CONVERSATION)
        erased = turns.count()
        for project in Project.objects.filter(id__in=turns.values("project")):
            forget_chosen(caller, project, turns.filter(project=project, revision=1))
        for record_id in back:
            # It may have gone already, with another of its revisions.
            if record := Record.objects.filter(id=record_id).first():
                erased += forget_record(caller, record)
        if later:
            with transaction.atomic():
                erase_traces(caller, Forgotten(later), [])
                WaitingTurn.objects.all().delete()
                Lookup.objects.exclude(query="").delete()
        return erased
