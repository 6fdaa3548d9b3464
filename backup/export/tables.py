"""Every model and field: exported, derived, or left out on purpose. A test holds this complete."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from django.db.models import Field, Model, Q, QuerySet

from inbox.models import InboxItem
from kit.models import Document
from memory.models import (
    Anchors,
    Edit,
    NumberSequence,
    Pin,
    Record,
    Supersession,
    Tombstone,
    Verdict,
)
from migration.models import Imported, Plan, PlanItem, Root, Source
from prism_core.models import AuditEvent
from projects.models import Checkout, Checkpoint, Persona, Project
from trigraph.models import (
    Alias,
    AliasCandidate,
    Assertion,
    Entity,
    FactCandidate,
    Mention,
    Merge,
    Reference,
    Unread,
    Wip,
)

FORMAT = 2
FORGETTING = "record.forget"

# A row's values, by the names of their attributes.
Row = dict[str, Any]


@dataclass(frozen=True, eq=False)
class Table:
    model: type[Model]
    # What the files call it.
    name: str
    # The exported fields, in the order in which they are written.
    names: str
    # The look-up that gives a row's PID or namespace, and so its folder.
    scope: str
    # The foreign key to the row in whose file it is listed. The rest go in the folder's ledger.
    within: str = ""
    where: Q = field(default_factory=Q)
    omitted: Mapping[str, str] = field(default_factory=dict)
    # Fields that earlier exports hold, and that are no longer stored.
    dropped: tuple[str, ...] = ()
    # Whether a change to it makes the last export stale.
    is_content: bool = True

    @cached_property
    def fields(self) -> dict[str, "Field[Any, Any]"]:
        concrete = {each.name: each for each in self.model._meta.fields}
        return {name: concrete[name] for name in self.names.split()}

    @cached_property
    def attributes(self) -> list[str]:
        return [each.attname for each in self.fields.values()]

    @cached_property
    def parent(self) -> "Table | None":
        return BY_MODEL[self.fields[self.within].related_model] if self.within else None

    @property
    def stored(self) -> QuerySet[Any]:
        return self.model._base_manager.all()


_SIGNED = "created_at author persona machine branch commit"
_SOURCED = f"source batch {_SIGNED}"
_REVIEWED = f"evidence needs_operator status decided_by decided_at fingerprint {_SOURCED}"
_OF_PROJECT = "project__pid"
_OF_ENTITY = "entity__project__pid"
_STAGED = Record.objects.filter(
    Q(id__in=PlanItem.objects.values("id")) | Q(kind="conversation"), is_withheld=True
)
_APPROVAL = "To follow a folder or a history is approved on each Prism, and never by a file."

PROJECTS = Table(
    Project,
    "project",
    f"id pid name former_names ptype remote other_remotes archived_at {_SIGNED}",
    "pid",
    dropped=("remote_key",),
)
RECORDS = Table(
    Record,
    "record",
    "id namespace kind number title status priority tags thread occurred_at revision is_newest "
    "stated_status status_before closing_remark speaker files kept_from "
    "first_revision_id superseded_by superseded_at retired_at is_withheld project inbox_id "
    "migration_source source_file source_key source_created_at source_date_basis legacy_pid "
    f"chunk_size chunk_overlap {_SIGNED} text",
    "namespace",
    where=~Q(id__in=_STAGED.values("id")),
    omitted={"fingerprint": "Derived from the record's words and place."},
)
ENTITIES = Table(
    Entity,
    "entity",
    f"id type_name key label immutable_props record_id canonical standing project batch {_SIGNED}",
    _OF_PROJECT,
)
# Each row of these has a file of its own.
PAGES = (PROJECTS, RECORDS, ENTITIES)

# A table comes after those that it refers to.
# fmt: off
TABLES = (
    *PAGES,
    Table(Checkout, "checkouts", f"id project project_dir is_repository private {_SIGNED}",
          _OF_PROJECT, within="project", is_content=False),
    Table(Persona, "personas", "id project name last_machine last_started_at created_at",
          _OF_PROJECT, within="project", is_content=False),
    Table(Checkpoint, "checkpoints", f"id project commits changed_files {_SIGNED}",
          _OF_PROJECT, within="project", is_content=False),
    Table(InboxItem, "captures",
          "id record status session_context triaged_at triaged_by promoted_to created_at",
          "record__namespace", within="record"),
    Table(Document, "documents",
          "id record doc_type slug agent version pipeline is_addendum decided_by decided_at reason "
          "created_at",
          "record__namespace", within="record"),
    Table(Supersession, "successors", f"id record successor since undone_at is_imported {_SIGNED}",
          "record__namespace", within="record"),
    Table(Verdict, "verdicts", f"id earlier later choice undone_at {_SIGNED}",
          "earlier__namespace", within="earlier"),
    Table(Edit, "edits", f"id record field before after {_SIGNED}",
          "record__namespace", within="record"),
    Table(Pin, "pins", f"id record {_SIGNED}", "record__namespace", within="record"),
    Table(Anchors, "anchors",
          "id record anchoring doubts checked_at machine branch commit confirmed_at confirmed_by "
          "created_at",
          "record__namespace", is_content=False),
    Table(Assertion, "assertions",
          "id entity props valid_from priority event_type cause_commit cause_tag cause_note "
          f"retracted_at {_SOURCED}",
          _OF_ENTITY, within="entity"),
    Table(Alias, "other_names", f"id entity surface_form tier {_SOURCED}",
          _OF_ENTITY, within="entity"),
    Table(Reference, "references", f"id subject relation target valid_from valid_until {_SOURCED}",
          "subject__project__pid", within="subject"),
    Table(Wip, "wips",
          "id entity props source source_ref supersedes_commit record_ids closed_at sealing_event "
          f"is_abandoned props_drift {_SIGNED}",
          _OF_ENTITY, within="entity"),
    Table(Merge, "merges", f"id merged kept is_succession undone_at {_SIGNED}",
          "merged__project__pid", within="merged"),
    Table(FactCandidate, "fact_candidates", f"id entity predicate value valid_from {_REVIEWED}",
          _OF_ENTITY, within="entity"),
    Table(AliasCandidate, "alias_candidates", f"id entity surface_form {_REVIEWED}",
          _OF_ENTITY, within="entity"),
    # What a record was found to mention depends on which names were known when it was read.
    Table(Mention, "mentions", "record term", "record__namespace", within="record",
          omitted={"id": "A counter that nothing refers to."}, is_content=False),
    Table(Unread, "unread", "record project", _OF_PROJECT, is_content=False),
    Table(NumberSequence, "last_numbers", "namespace kind last", "namespace",
          omitted={"pk": "Made of namespace and kind."}, is_content=False),
    Table(Tombstone, "tombstones", "id namespace digest source word_count phrases created_at",
          "namespace"),
    Table(AuditEvent, "forgettings", f"id action pid targets request_id {_SIGNED}", "pid",
          where=Q(action=FORGETTING)),
    Table(Plan, "imports",
          "id project method source status applied_at content_digest legacy_pid skipped warnings "
          f"details {_SIGNED}",
          _OF_PROJECT, where=~Q(status=Plan.Status.PREVIEWED), is_content=False),
    Table(PlanItem, "import_items",
          "id plan key change kind title source_file date date_basis diff is_ticked record_id "
          "payload outcome created_at",
          "plan__project__pid", where=~Q(plan__status=Plan.Status.PREVIEWED), is_content=False),
    Table(Imported, "imported", "id project key place statement created_at",
          _OF_PROJECT, is_content=False),
    Table(Root, "import_roots", "id project machine folder origin is_checkout created_at",
          _OF_PROJECT, is_content=False),
    Table(Source, "import_sources", "id project plan machine method path scope commit created_at",
          _OF_PROJECT, where=~Q(plan__status=Plan.Status.PREVIEWED),
          omitted=dict.fromkeys(["follow", "role", "branch", "waiting_plan"], _APPROVAL),
          is_content=False),
)
# fmt: on
BY_MODEL: dict[object, Table] = {table.model: table for table in TABLES}

NOT_EXPORTED = {
    "migration.FollowedHistory": _APPROVAL,
    "migration.FollowedConversations": _APPROVAL,
    "migration.WaitingTurn": "Part of a preview.",
    "memory.Pair": "Derived from the index.",
    "memory.Passage": "Derived from records.",
    "memory.Lookup": "The state of a session, kept for some hours.",
    "memory.HookOutput": "A log of what the hooks gave, kept for a month.",
    "memory.HookOutput_records": "Part of that log.",
    "memory.Erasure": "A signal between running processes.",
    "trigraph.State": "Derived from assertions. An entity's file shows them, for reading.",
    "trigraph.Term": "Derived from entities, aliases and assertions.",
    "trigraph.GraphVersion": "A signal between running processes.",
    "trigraph.CopyVersion": "The state of one copy in Neo4j.",
    "trigraph.OutboxRow": "The state of one copy in Neo4j.",
    "prism_core.Token": "An export holds no credentials. A backup has them.",
    "prism_core.SignInLink": "An export holds no credentials.",
    "prism_core.Receipt": "The answer to a request that one server received.",
    "prism_core.Job": "The work of one server.",
}
