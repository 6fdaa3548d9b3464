"""The queues of facts and aliases to confirm, each with its evidence."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest
from django.template.defaultfilters import pluralize
from django.utils import timezone
from django.utils.text import Truncator

from prism_core.admin_base import Menu, Need
from prism_core.admin_queue import Decision, QueueAdmin
from prism_core.authentication import reviewer
from prism_core.dispatch import call_verb
from prism_core.schemas import shown
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import InvalidError
from projects.selectors import project_choices
from trigraph.admin.forms import typed_value
from trigraph.models import AliasCandidate, Candidate, FactCandidate
from trigraph.profiles import Profile, load_profile, load_profiles
from trigraph.selectors import visible_candidates
from trigraph.services.review import AnyCandidate

CONTEXT_CHARACTERS = 160


@dataclass(frozen=True)
class Quotation:
    before: str
    sentence: str
    after: str


def quote(text: str, evidence: str) -> Quotation:
    """The sentence with the words around it; or how the text begins, if it does not hold it."""
    # The evidence may have lost the line breaks and the emphasis that its source has.
    pattern = r"[\s*_`>]{1,20}".join(map(re.escape, evidence.split()))
    found = re.search(pattern, text) if pattern else None
    if found is None:
        return Quotation("", "", Truncator(text).chars(2 * CONTEXT_CHARACTERS))
    before, after = text[: found.start()].lstrip(), text[found.end() :].rstrip()
    if len(before) > CONTEXT_CHARACTERS:
        before = "… " + before[-CONTEXT_CHARACTERS:].split(" ", 1)[-1]
    if len(after) > CONTEXT_CHARACTERS:
        after = after[:CONTEXT_CHARACTERS].rsplit(" ", 1)[0] + " …"
    return Quotation(before, found[0], after)


@dataclass(frozen=True)
class Field:
    """Something that may be edited before the candidate is promoted."""

    name: str
    label: str
    text: str
    placeholder: str = ""


@dataclass(frozen=True)
class Item:
    id: UUID
    row: AnyCandidate
    profile: Profile
    quotation: Quotation
    present: str
    proposed: str
    fields: Sequence[Field]


class CandidateAdmin(QueueAdmin):
    item_template = "trigraph/candidate.html"
    pid_lookup = "entity__project__pid"
    decisions = [
        Decision("promote", "Promote", "p", "Promoted", "primary"),
        Decision("reject", "Reject", "r", "Rejected", "danger"),
    ]

    def compare(self, row: Any, profile: Profile) -> tuple[str, str]:
        """What holds at present, and what is proposed."""
        raise NotImplementedError

    def get_editable(self, row: Any) -> list[Field]:
        raise NotImplementedError

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return visible_candidates(reviewer(request), self.model).select_related("source")

    def get_projects(self, request: HttpRequest) -> Sequence[tuple[str, str]]:
        return project_choices(reviewer(request))

    def waiting(self, request: HttpRequest) -> QuerySet[Any]:
        return self.get_queryset(request).filter(status=Candidate.Status.PENDING).order_by("id")

    def decided(self, request: HttpRequest) -> QuerySet[Any]:
        decided = self.get_queryset(request).exclude(status=Candidate.Status.PENDING)
        return decided.order_by("-decided_at", "id")

    def present(self, request: HttpRequest, rows: Sequence[AnyCandidate]) -> list[Item]:
        profiles = load_profiles({row.entity.canonical_id for row in rows})
        return [self._item(row, profiles[row.entity.canonical_id]) for row in rows]

    def decide(self, request: HttpRequest, row: AnyCandidate, decision: str) -> str:
        edits = self._posted_edits(request, row) if decision == "promote" else {}
        arguments = {"action": decision, "candidate_id": str(row.id), "edits": edits}
        outcome = call_verb(reviewer(request), "prism_review_facts", arguments)
        for warning in outcome["warnings"]:
            messages.warning(request, warning)
        # An edit may have given it to another entity.
        row.refresh_from_db()
        name = load_profile(row.entity.canonical_id).name_at()
        what = row.predicate if isinstance(row, FactCandidate) else "another name"
        return f"{edits.get('predicate', what)} of {name}"

    def _item(self, row: AnyCandidate, profile: Profile) -> Item:
        present, proposed = self.compare(row, profile)
        quotation = quote(row.source.text if row.source else "", row.evidence or proposed)
        return Item(row.id, row, profile, quotation, present, proposed, self.get_editable(row))

    def _posted_edits(self, request: HttpRequest, row: AnyCandidate) -> JsonObject:
        edits: JsonObject = {}
        for field in self.get_editable(row):
            # A browser drops the line breaks of a value that it shows in a field.
            shown_text = field.text.replace("\r", "").replace("\n", "").strip()
            text = request.POST.get(f"{row.id}-{field.name}", shown_text).strip()
            if text != shown_text:
                edits[field.name] = text or _when_cleared(field)
        if isinstance(row, FactCandidate) and edits.get("value") and not isinstance(row.value, str):
            edits["value"] = typed_value(edits["value"])
        return edits


@admin.register(FactCandidate)
class FactCandidateAdmin(CandidateAdmin):
    menu = Menu("Review", "fact_check", "Facts", position=10, key="f")
    need_title = "Facts to confirm"
    when_empty = "When a note says that something moved, changed or was renamed, it waits here."

    def get_need(self, request: HttpRequest) -> Need:
        count = self.waiting(request).filter(needs_operator=True).count()
        alert = f"{count:,} operator decision{pluralize(count)}" if count else ""
        return replace(super().get_need(request), alert=alert)

    def compare(self, row: FactCandidate, profile: Profile) -> tuple[str, str]:
        return _text(profile.present_value(row.predicate)), _text(row.value)

    def get_editable(self, row: FactCandidate) -> list[Field]:
        since = f"{timezone.localtime(row.valid_from):%Y-%m-%d %H:%M}" if row.valid_from else ""
        value = Field("value", "Value", _text(row.value), "Not set")
        if row.needs_operator:
            # A key changes at the moment of the decision.
            return [value]
        return [
            value,
            Field("predicate", "Property", row.predicate),
            Field("valid_from", "True since", since, "Now, or YYYY-MM-DD"),
        ]


@admin.register(AliasCandidate)
class AliasCandidateAdmin(CandidateAdmin):
    menu = Menu("Review", "label", "Aliases", position=20, key="a")
    need_title = "Aliases to confirm"
    when_empty = "When something seems to go by another name, the guess waits here."

    def compare(self, row: AliasCandidate, profile: Profile) -> tuple[str, str]:
        return ", ".join([profile.name_at(), *profile.aliases]), row.surface_form

    def get_editable(self, row: AliasCandidate) -> list[Field]:
        return [
            Field("surface_form", "Alias", row.surface_form),
            Field("entity_uuid", "Belongs to", "", "This entity, or name another"),
        ]


def _when_cleared(field: Field) -> str | None:
    """What the field's placeholder says."""
    if field.name == "valid_from":
        return timezone.now().isoformat()
    if field.name != "value":
        raise InvalidError(
            "blank_field", f"{field.label} is empty.", "Type one, or press Escape to leave it."
        )
    return None


def _text(value: Any) -> str:
    return "" if value is None else shown(value)
