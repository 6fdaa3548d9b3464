"""Records, with all that they ever said, and the search index that is derived from them."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.contrib.postgres.indexes import GinIndex
from django.db import models
from django.db.models import Case, Func, Q, When
from django.utils import timezone
from pgvector.django import HalfVectorField

from memory.statuses import EFFECTIVE, IN_FORCE, UNDECIDED, Status, statuses_of
from prism_core.models import AuthoredRow, Row, new_id
from prism_host.protocol.statuses import Priority
from projects.models import Project


class Kind(models.TextChoices):
    NOTE = "note"
    TODO = "todo"
    DECISION = "decision"
    SPEC = "spec"
    PLAN = "plan"
    DELTA = "delta"
    RETRO = "retro"
    JOURNAL = "journal"
    STACK = "stack"
    CONTEXT = "context"
    WRAP = "wrap"
    # One turn of a conversation with an agent.
    CONVERSATION = "conversation"

    @property
    def prefix(self) -> str:
        """What stands before the number in a label such as ADR-7."""
        return "ADR" if self is Kind.DECISION else self.name

    @property
    def first_status(self) -> str:
        return statuses_of(self)[0].value

    @classmethod
    def _missing_(cls, value: object) -> "Kind | None":
        spelling = str(value).upper()
        return next((kind for kind in cls if spelling in (kind.name, kind.prefix)), None)


# On the day that a record's successor starts, these read as `superseded`.
_GIVE_WAY = (*EFFECTIVE, *UNDECIDED)


class RecordQuerySet(models.QuerySet["Record"]):
    def newest(self) -> Self:
        """One row for each record: its newest revision."""
        return self.filter(is_newest=True, is_withheld=False)

    def listed(self) -> Self:
        return self.newest().filter(retired_at=None)

    def deliberate(self) -> Self:
        """Those that somebody chose to write down, unlike the turns of conversations."""
        return self.exclude(kind=Kind.CONVERSATION)

    def in_force(self, statuses: Sequence[str] = IN_FORCE) -> Self:
        """Those that hold now: begun, not replaced, and with one of these statuses."""
        now = timezone.now()
        holds = Q(status__in=statuses, superseded_at=None)
        still_holds = Q(status__in=(*statuses, Status.SUPERSEDED), superseded_at__gt=now)
        return self.listed().filter(holds | still_holds).exclude(occurred_at__gt=now)

    def with_status(self, status: str) -> Self:
        """By the status that they show now."""
        is_replaced = Q(superseded_at__lte=timezone.now())
        if status == Status.SUPERSEDED:
            return self.filter(is_replaced | Q(status=status, superseded_at=None))
        gives_way = is_replaced & Q(status__in=_GIVE_WAY) & ~Q(kind=Kind.TODO)
        return self.filter(status=status).exclude(gives_way)

    def recallable(self, as_of: datetime | None = None) -> Self:
        not_retired = Q(retired_at=None) | Q(retired_at__gt=as_of) if as_of else Q(retired_at=None)
        return self.filter(not_retired, is_withheld=False)

    def by_priority(self) -> Self:
        ranks = [When(priority=priority, then=rank) for rank, priority in enumerate(Priority)]
        return self.order_by(Case(*ranks), "number")


class Record(AuthoredRow):
    """One revision of anything remembered. Its words never change: a revision is a new row."""

    project = models.ForeignKey(
        Project, null=True, blank=True, on_delete=models.PROTECT, related_name="records"
    )
    namespace = models.CharField()
    kind = models.CharField(choices=Kind, default=Kind.NOTE)
    number = models.PositiveIntegerField()
    title = models.TextField(blank=True)
    text = models.TextField()
    status = models.CharField(blank=True)
    status_before = models.CharField(
        blank=True, help_text="What it goes back to without its successor, if not its kind's first."
    )
    stated_status = models.CharField(
        blank=True, help_text="The words that were stored as its status, if they are not one."
    )
    closing_remark = models.TextField(blank=True, help_text="What was said on completing a todo.")
    priority = models.CharField(choices={each.value: each.title() for each in Priority}, blank=True)
    tags = ArrayField(models.CharField(), default=list, blank=True)
    thread = models.CharField(blank=True, help_text="Records that are read in order share one.")
    # For a turn of a conversation: who said it, and the files that its exchange touched.
    speaker = models.CharField(blank=True)
    files = ArrayField(models.CharField(), default=list, blank=True)
    kept_from = models.UUIDField(null=True, blank=True, help_text="The turn that it was made of.")
    fingerprint = models.CharField(editable=False)
    # How the index cuts the text into passages, in characters, if not in its usual way.
    chunk_size = models.PositiveIntegerField(null=True, blank=True, editable=False)
    chunk_overlap = models.PositiveIntegerField(null=True, blank=True, editable=False)

    first_revision_id = models.UUIDField(db_index=True, editable=False)
    revision = models.PositiveIntegerField(default=1)
    is_newest = models.BooleanField(default=True)
    # The next revision, or the record that replaces this one: see `Supersession`.
    superseded_by = models.ForeignKey(
        "self", null=True, blank=True, on_delete=models.SET_NULL, related_name="supersedes"
    )
    # Stays set if the successor is forgotten: that does not make this record true again.
    superseded_at = models.DateTimeField(null=True, blank=True)
    retired_at = models.DateTimeField(null=True, blank=True)
    is_withheld = models.BooleanField(
        default=False, help_text="Stored and indexed, but not yet in any list or recall."
    )

    occurred_at = models.DateTimeField(null=True, blank=True)
    inbox_id = models.UUIDField("captured as", null=True, blank=True, editable=False)
    migration_source = models.CharField(blank=True)
    source_file = models.CharField(blank=True)
    # Tells an imported record from every other in its namespace, across imports.
    source_key = models.CharField(blank=True, editable=False)
    source_created_at = models.DateTimeField(null=True, blank=True)
    source_date_basis = models.CharField(blank=True)
    legacy_pid = models.CharField("legacy PID", blank=True)

    objects = RecordQuerySet.as_manager()

    class Meta:
        # A write that waited in a spool has a later id than its time.
        ordering = ["-created_at", "-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["first_revision_id", "revision"], name="record_revisions_form_one_line"
            )
        ]
        # None for `listed`: until the first ANALYZE, the planner would scan it once for each row.
        indexes = [
            models.Index(fields=["namespace", "kind", "number"], name="record_label"),
            models.Index(fields=["created_at", "id"], name="record_created"),
            models.Index(fields=["fingerprint"], name="record_fingerprint"),
            models.Index(fields=["source_key"], condition=~Q(source_key=""), name="record_source"),
            GinIndex(fields=["tags"], name="record_tags"),
            GinIndex(fields=["files"], condition=Q(kind="conversation"), name="record_files"),
            models.Index(
                fields=["thread", "number"], condition=Q(kind="conversation"), name="record_turns"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.label} {self.headline}"

    @property
    def is_talk(self) -> bool:
        return self.kind == Kind.CONVERSATION

    @property
    def short_label(self) -> str:
        return f"{Kind(self.kind).prefix}-{self.number}"

    @property
    def full_label(self) -> str:
        """With its place, as in PID-7K2MQ/ADR-7 or personal/NOTE-1."""
        place = self.pid or ("inbox" if self.namespace.startswith("inbox:") else "personal")
        return f"{place}/{self.short_label}"

    @property
    def label(self) -> str:
        """As it is known within a project, where a label without a place is that project's."""
        return self.short_label if self.project_id else self.full_label

    @property
    def own_status(self) -> str:
        """Its status but for any successor."""
        if self.status == Status.SUPERSEDED:
            return self.status_before or self.status
        return self.status

    @property
    def shown_status(self) -> str:
        is_waiting = self.superseded_at is not None and self.superseded_at > timezone.now()
        return (
            self.status_until_replaced if is_waiting and not self.retired_at else self.final_status
        )

    @property
    def final_status(self) -> str:
        """What it shows once any successor has taken over."""
        if self.retired_at:
            return "retired"
        is_replaced = self.superseded_at is not None and self.is_newest and self.kind != Kind.TODO
        return Status.SUPERSEDED.value if is_replaced and self.status in _GIVE_WAY else self.status

    @property
    def status_until_replaced(self) -> str:
        """Imports and the kit say only that a record was replaced. Until then, it held."""
        was_ended = self.status == Status.SUPERSEDED or (
            self.status == Status.DEPRECATED and self.is_newest
        )
        if was_ended and self.superseded_at and not self.status_before:
            return Kind(self.kind).first_status
        return self.own_status

    @property
    def headline(self) -> str:
        """The title, or else how the text begins."""
        return self.title or self.text.lstrip()[:100].partition("\n")[0].rstrip()

    @property
    def pid(self) -> str | None:
        return self.namespace.removeprefix("project:") if self.project_id else None

    @property
    def happened_at(self) -> datetime | None:
        """When it came to hold, if that is known. The time of an import says nothing about it."""
        written_at = None if self.migration_source and self.revision == 1 else self.created_at
        return self.occurred_at or written_at

    @property
    def effective_at(self) -> datetime:
        return self.occurred_at or self.created_at


class Conversation(Record):
    """A conversation's first turn, which stands for all of it in the review UI."""

    class Meta:
        proxy = True


class Supersession(AuthoredRow):
    """That one record replaces another, for as long as it is itself in force.

    Both ends are first revisions. The replaced record's `superseded_by` and `superseded_at` are
    derived from these rows, unless an import or the kit set them outright.
    """

    record = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+")
    successor = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+")
    since = models.DateTimeField(help_text="The earliest time from which it can count.")
    undone_at = models.DateTimeField(null=True, blank=True)
    is_imported = models.BooleanField(default=False, help_text="The successor's file states it.")

    class Meta:
        ordering = ["created_at", "id"]

    def __str__(self) -> str:
        return f"{self.successor.label} supersedes {self.record.label}"


class Edit(AuthoredRow):
    """A field that was set in place. `created_at` is when that was asked for, not delivered."""

    # The first revision.
    record = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+")
    field = models.CharField()
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)

    class Meta:
        ordering = ["created_at", "id"]

    def __str__(self) -> str:
        return f"The {self.field} of {self.record.label}"


class Pin(AuthoredRow):
    """That a record opens the briefing. A merge of two exports may give one record two."""

    # The first revision.
    record = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+")

    class Meta:
        ordering = ["-created_at", "-id"]

    def __str__(self) -> str:
        return f"The pin of {self.record.label}"


class Pair(models.Model):
    """A guess that one revision follows up another. It is derived from the index."""

    id = models.UUIDField(primary_key=True, default=new_id, editable=False)
    earlier = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+", db_index=False)
    later = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+")
    score = models.FloatField(db_index=True)
    # Where the two passages that are most alike begin.
    earlier_start = models.PositiveIntegerField()
    later_start = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["earlier", "later"], name="pair_once")]

    def __str__(self) -> str:
        return f"{self.earlier.label} and {self.later.label}"


class Verdict(AuthoredRow):
    """What a person or an agent said of two records. Both ends are first revisions."""

    class Choice(models.TextChoices):
        REPLACES = "replaces"
        BOTH_HOLD = "both_hold"
        REPEATS = "repeats"

    earlier = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+")
    later = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="+")
    choice = models.CharField(choices=Choice)
    undone_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at", "-id"]

    def __str__(self) -> str:
        return f"{self.earlier.label} and {self.later.label}"


class Anchors(Row):
    """What one revision claims about the code, and what a checkout last said against it.

    The JSON has the shapes of `prism_host.protocol.anchors`.
    """

    record = models.OneToOneField(Record, on_delete=models.CASCADE, related_name="anchors")
    # None from a confirmation until a client with the checkout has anchored the record afresh.
    anchoring = models.JSONField(null=True, blank=True)
    doubts = models.JSONField(default=list, blank=True)
    # When and where the doubts were found.
    checked_at = models.DateTimeField(null=True, blank=True)
    machine = models.CharField(blank=True)
    branch = models.CharField(blank=True)
    commit = models.CharField(blank=True)
    confirmed_at = models.DateTimeField(null=True, blank=True)
    confirmed_by = models.CharField(blank=True)

    class Meta:
        verbose_name_plural = "anchors"
        indexes = [
            models.Index(fields=["record"], condition=~Q(doubts=[]), name="anchors_doubted"),
            GinIndex(fields=["anchoring"], opclasses=["jsonb_path_ops"], name="anchors_paths"),
        ]

    def __str__(self) -> str:
        return f"The anchors of {self.record.label}"


class HookOutput(AuthoredRow):
    """That a hook gave a conversation these records. It holds no words of theirs or the user's."""

    project = models.ForeignKey(Project, on_delete=models.CASCADE, related_name="+")
    conversation = models.CharField(blank=True, help_text="The editor's id for it.")
    editor = models.CharField()
    hook = models.CharField()
    characters = models.PositiveIntegerField()
    records = models.ManyToManyField(Record, related_name="+")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"The {self.hook} hook in {self.editor}"


class NumberSequence(models.Model):
    """The highest number given so far. It outlives its records, so that no number repeats."""

    pk = models.CompositePrimaryKey("namespace", "kind")
    namespace = models.CharField()
    kind = models.CharField(choices=Kind)
    last = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return f"{self.namespace} {self.kind} {self.last}"


class Tombstone(Row):
    """Marks a forgotten record by hashes alone, so that no import brings it back."""

    namespace = models.CharField()
    # Of its text. A tombstone of the first format may instead have that of a source's key.
    digest = models.CharField()
    source = models.CharField(blank=True, help_text="A hash of the source that gave the record.")
    word_count = models.PositiveIntegerField(default=0)
    # Each is a `memory.tombstones.Phrase`, spelled out.
    phrases = ArrayField(models.CharField(), default=list, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["namespace", "digest"], name="tombstone_once")
        ]

    def __str__(self) -> str:
        return f"Forgotten in {self.namespace}"


# The id of the transaction that writes a row, by which readers tell what is new to them.
THIS_TRANSACTION = Func(
    template="pg_current_xact_id()::text::bigint", output_field=models.BigIntegerField()
)


class Passage(models.Model):
    """A stretch of a record's text, with the terms and the vector that find it.

    A record's headline is a passage too: one of no length and no terms, with a vector of its own.
    """

    id = models.BigAutoField(primary_key=True)
    record = models.ForeignKey(Record, on_delete=models.CASCADE, related_name="passages")
    namespace = models.CharField()
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    heading = models.CharField(blank=True, help_text="The title and headings above it.")
    terms = models.BinaryField(help_text="Four-byte hashes, one for each occurrence.")
    # Of no fixed size, so that another model breaks no write.
    vector = HalfVectorField(null=True)
    model = models.CharField(blank=True, help_text="What made the vector. Empty until it is made.")
    is_measured = models.BooleanField(
        db_default=False, help_text="The embedder was found to read it to its end."
    )
    is_paired = models.BooleanField(
        db_default=False, help_text="Earlier records on its subject have been looked for."
    )
    written_in = models.BigIntegerField(db_default=THIS_TRANSACTION)

    class Meta:
        indexes = [
            models.Index(fields=["namespace", "written_in"], name="passage_news"),
            models.Index(fields=["namespace", "id"], condition=Q(model=""), name="passage_pending"),
            models.Index(fields=["model"], name="passage_model"),
            models.Index(
                fields=["namespace"], condition=Q(is_measured=False), name="passage_unmeasured"
            ),
            models.Index(
                fields=["namespace"], condition=Q(is_paired=False), name="passage_unpaired"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.record_id} from {self.start} to {self.end}"


class Erasure(models.Model):
    """Says that passages were deleted, so that every process takes them out of its index."""

    id = models.BigAutoField(primary_key=True)
    namespace = models.CharField(db_index=True)
    records = ArrayField(
        models.UUIDField(), null=True, help_text="Whose passages. If null, any may have changed."
    )

    def __str__(self) -> str:
        return f"Erasure in {self.namespace}"
