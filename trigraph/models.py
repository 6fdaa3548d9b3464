"""The tri-graph: what a thing is, what was true of it and when, and how things are related."""

from datetime import datetime
from enum import StrEnum
from typing import Self
from uuid import UUID, uuid4

from django.contrib.postgres.constraints import ExclusionConstraint
from django.contrib.postgres.fields import ArrayField, DateTimeRangeField, RangeOperators
from django.db import models
from django.db.models import F, Func, Q
from django.utils import timezone

from memory.models import Record
from prism_core.models import AuthoredRow
from prism_host.protocol.hashing import digest
from projects.models import Project
from trigraph.ontology import PROJECT, EntityType, ontology_of
from trigraph.props import NAME, Props

# The bits of a UUIDv7 after its time, version and variant.
_RANDOM_BITS = (1 << 62) - 1


def derived_id(origin: UUID, purpose: str) -> UUID:
    """An id of the same time as `origin`, which is the same in every store that derives it."""
    scattered = int(digest(str(origin), purpose), 16)
    return UUID(int=origin.int & ~_RANDOM_BITS | scattered & _RANDOM_BITS)


class SourcedRow(AuthoredRow):
    """Something that the graph was told, with where it came from."""

    source = models.ForeignKey(
        Record, null=True, blank=True, on_delete=models.CASCADE, related_name="+"
    )
    batch = models.UUIDField(
        null=True, blank=True, db_index=True, help_text="The import that can take it back."
    )

    class Meta:
        abstract = True


class Standing(models.TextChoices):
    """How an entity stands to its canonical one."""

    CANONICAL = "canonical"
    DUPLICATE = "duplicate"
    PREDECESSOR = "predecessor"


class Entity(AuthoredRow):
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="entities")
    type_name = models.CharField("type")
    # The first immutable prop, as text.
    key = models.CharField()
    immutable_props = models.JSONField()
    # Set if it stands for a record: that record's first revision, and its label.
    record_id = models.UUIDField(null=True, blank=True, unique=True)
    label = models.CharField(blank=True)
    batch = models.UUIDField(null=True, blank=True, db_index=True)

    # Itself, or where the merges in force lead. Assertions, aliases and references stay on the
    # entity that they were made for and are read through this, so a merge can be undone.
    canonical = models.ForeignKey("self", on_delete=models.DO_NOTHING, related_name="members")
    standing = models.CharField(choices=Standing, default=Standing.CANONICAL)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "entities"
        constraints = [
            models.UniqueConstraint(fields=["project", "type_name", "key"], name="entity_once")
        ]

    def __str__(self) -> str:
        return f"{self.type_name} {self.label or self.key}"

    @property
    def entity_type(self) -> EntityType:
        return ontology_of(self.project.ptype).type_named(self.type_name)

    @property
    def has_fixed_identity(self) -> bool:
        """Whether it stands for a project or a record, whose identity is not the graph's own."""
        return self.type_name == PROJECT or self.record_id is not None

    def name_in(self, props: Props) -> str:
        """What it is called in a state with these props."""
        return str(props.get(NAME) or self.label or self.key)


class Merge(AuthoredRow):
    """Two entities turned out to be one, or one took another key."""

    kept = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="+")
    merged = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="+")
    is_succession = models.BooleanField(default=False)
    undone_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["merged"], condition=Q(undone_at=None), name="merged_into_one"
            ),
            models.CheckConstraint(condition=~Q(kept=F("merged")), name="merge_joins_two"),
        ]

    def __str__(self) -> str:
        return f"{self.merged} into {self.kept}"


class Event(StrEnum):
    """The events that Prism names itself. A caller may use any other code."""

    CREATED = "created"
    CHANGED = "changed"
    RENAMED = "renamed"
    REVISED = "revised"
    STATUS_CHANGED = "status_changed"
    SUPERSEDED = "superseded"
    IDENTITY_CHANGED = "identity_changed"
    WIP_SEALED = "wip_sealed"


class Assertion(SourcedRow):
    """That some props had these values from some time on. Append-only, but for `retracted_at`."""

    entity = models.ForeignKey(
        Entity, on_delete=models.CASCADE, related_name="assertions", db_index=False
    )
    # A null unsets its prop.
    props = models.JSONField()
    valid_from = models.DateTimeField(default=timezone.now)
    priority = models.SmallIntegerField(default=0, help_text="At one instant, the higher wins.")
    event_type = models.CharField(default=Event.CHANGED.value)
    cause_commit = models.CharField(blank=True)
    cause_tag = models.CharField(blank=True, help_text="A git tag, which `as_of` then accepts.")
    cause_note = models.CharField(blank=True)
    retracted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["entity", "valid_from"], name="assertion_in_order"),
            models.Index(fields=["cause_tag"], condition=~Q(cause_tag=""), name="assertion_tag"),
        ]

    def __str__(self) -> str:
        return f"{self.event_type} on {self.valid_from:%Y-%m-%d}"


class State(models.Model):
    """A stretch of time in which no prop changed. Derived from assertions, its id included."""

    id = models.UUIDField(primary_key=True, editable=False)
    entity = models.ForeignKey(
        Entity, on_delete=models.CASCADE, related_name="states", db_index=False
    )
    props = models.JSONField()
    # The props that differ from the state before, with the values that they had there.
    replaced = models.JSONField()
    valid_from = models.DateTimeField()
    valid_until = models.DateTimeField(null=True, blank=True)
    opened_by = models.ForeignKey(Assertion, on_delete=models.CASCADE, related_name="+")

    class Meta:
        ordering = ["valid_from"]
        indexes = [models.Index(fields=["entity", "valid_from"], name="state_in_order")]
        constraints = [
            ExclusionConstraint(
                name="states_never_overlap",
                expressions=[
                    ("entity", RangeOperators.EQUAL),
                    (
                        Func(
                            "valid_from",
                            "valid_until",
                            function="tstzrange",
                            output_field=DateTimeRangeField(),
                        ),
                        RangeOperators.OVERLAPS,
                    ),
                ],
            ),
            models.CheckConstraint(
                condition=Q(valid_until__gt=F("valid_from")), name="state_lasts_a_while"
            ),
        ]

    def __str__(self) -> str:
        return f"From {self.valid_from:%Y-%m-%d %H:%M}"


class Wip(AuthoredRow):
    """Work in progress: props that are being tried, laid over the sealed state."""

    entity = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="wips")
    props = models.JSONField(default=dict)
    source = models.CharField(blank=True, help_text="What kind of thing showed the intent.")
    source_ref = models.CharField(blank=True)
    supersedes_commit = models.CharField(blank=True)
    # Every record that gave rise to it or updated it.
    record_ids = ArrayField(models.UUIDField(), default=list, blank=True)
    closed_at = models.DateTimeField(null=True, blank=True)
    sealing_event = models.CharField(blank=True)
    is_abandoned = models.BooleanField(default=False)
    props_drift = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]
        verbose_name = "WIP state"
        constraints = [
            models.UniqueConstraint(
                fields=["entity"], condition=Q(closed_at=None), name="one_open_wip"
            )
        ]

    def __str__(self) -> str:
        return f"WIP on {self.entity}"


class Tier(models.IntegerChoices):
    OPERATOR = 1
    AGENT = 2
    GUESS = 3


class Alias(SourcedRow):
    entity = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="aliases")
    surface_form = models.CharField()
    tier = models.PositiveSmallIntegerField(choices=Tier, default=Tier.AGENT)

    class Meta:
        ordering = ["id"]
        verbose_name_plural = "aliases"
        constraints = [
            models.UniqueConstraint(fields=["entity", "surface_form"], name="alias_once"),
            models.CheckConstraint(condition=Q(tier__lt=Tier.GUESS), name="alias_is_no_guess"),
        ]

    def __str__(self) -> str:
        return self.surface_form


class ReferenceQuerySet(models.QuerySet["Reference"]):
    def valid_at(self, moment: datetime) -> Self:
        return self.filter(Q(valid_until=None) | Q(valid_until__gt=moment), valid_from__lte=moment)


class Reference(SourcedRow):
    """Reads as a sentence: `subject` DEPENDS_ON `target`."""

    subject = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="references")
    relation = models.CharField()
    target = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="referenced_by")
    valid_from = models.DateTimeField(default=timezone.now)
    valid_until = models.DateTimeField(null=True, blank=True)

    objects = ReferenceQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["subject", "relation", "target"],
                condition=Q(valid_until=None),
                name="reference_once",
            )
        ]

    def __str__(self) -> str:
        return f"{self.subject} {self.relation} {self.target}"


OPERATOR_DECISION = "operator-decision"


class Candidate(SourcedRow):
    class Status(models.TextChoices):
        PENDING = "pending"
        PROMOTED = "promoted"
        REJECTED = "rejected"
        # What it proposed was stated directly while it waited.
        SETTLED = "settled"

    entity = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="%(class)ss")
    evidence = models.TextField(blank=True)
    # Equal for the same proposal about an entity, whatever its evidence and later edits.
    fingerprint = models.CharField(editable=False)
    needs_operator = models.BooleanField(default=False)
    status = models.CharField(choices=Status, default=Status.PENDING)
    decided_by = models.CharField(blank=True)
    decided_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["entity", "fingerprint"],
                condition=Q(status="pending"),
                name="%(class)s_waits_once",
            )
        ]

    @property
    def tags(self) -> list[str]:
        return [OPERATOR_DECISION] if self.needs_operator else []

    def decide(self, status: Status, by: str) -> None:
        self.status, self.decided_by, self.decided_at = status, by, timezone.now()
        self.save()


class FactCandidate(Candidate):
    predicate = models.CharField()
    value = models.JSONField(null=True, blank=True)
    valid_from = models.DateTimeField(
        null=True, blank=True, help_text="If unknown, it holds from its promotion."
    )

    def __str__(self) -> str:
        return f"{self.predicate} of {self.entity}"


class AliasCandidate(Candidate):
    surface_form = models.CharField()

    def __str__(self) -> str:
        return f"{self.surface_form} for {self.entity}"


class Term(models.Model):
    """An entry in the name index: any name that an entity has had, or an address that it held."""

    id = models.UUIDField(primary_key=True, editable=False)
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+", db_index=False)
    entity = models.ForeignKey(Entity, on_delete=models.CASCADE, related_name="terms")
    text = models.CharField()
    phrase = models.CharField()
    head = models.CharField()
    is_name = models.BooleanField()
    # Whether the records older than it have been searched for it.
    is_scanned = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["head", "project"], name="term_head"),
            models.Index(fields=["project"], condition=Q(is_scanned=False), name="term_unscanned"),
        ]

    def __str__(self) -> str:
        return self.text


class Mention(models.Model):
    record = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+", db_index=False)
    term = models.ForeignKey(Term, on_delete=models.CASCADE, related_name="+", db_index=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["record", "term"], name="mention_once")]
        indexes = [models.Index(fields=["term", "record"], name="mention_by_term")]

    def __str__(self) -> str:
        return f"{self.term} in {self.record_id}"


class Unread(models.Model):
    """A record that waits to be read for mentions and statements of change."""

    record = models.OneToOneField(
        Record, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Unread {self.record_id}"


class GraphVersion(models.Model):
    """Changes whenever a project's graph does, which tells every process that its cache is stale.

    Random rather than counted, so that a write that was rolled back leaves no value to reuse.
    """

    project = models.OneToOneField(
        Project, primary_key=True, on_delete=models.CASCADE, related_name="+"
    )
    namespace = models.CharField(unique=True)
    entities = models.UUIDField(default=uuid4)
    mentions = models.UUIDField(default=uuid4)

    class Meta:
        # Backups name their tables, so a table keeps its first name.
        db_table = "trigraph_stamp"

    def __str__(self) -> str:
        return f"Graph version of {self.namespace}"


class OutboxRow(models.Model):
    """Entities that have changed since they were copied. It commits with the change."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    entity_ids = ArrayField(models.UUIDField())
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{len(self.entity_ids)} changed entities"


class CopyVersion(models.Model):
    """The one row that says which copy the outbox applies to. Neo4j holds the same version."""

    version = models.UUIDField(null=True)
    # Stored before each write to Neo4j, so that a relay that dies midway still knows its work.
    upcoming = models.UUIDField(null=True)

    def __str__(self) -> str:
        return f"Copy {self.version}"
