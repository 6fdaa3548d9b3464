from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from migration import plans, selectors
from migration.history import drift, following, writing
from migration.history.entries import CANDIDATE, Details
from migration.history.links import Known
from migration.models import Plan, PlanItem
from migration.plans import Report
from prism_core.caller import Caller
from prism_host.protocol.errors import ConflictError
from projects.models import Project
from trigraph.models import Alias, Assertion, Candidate, FactCandidate, Reference, Wip
from trigraph.services import bulk, candidates, changes


class HistoryImporter:
    def is_outdated(self, plan: Plan) -> bool:
        latest = writing.latest_plan(plan.project)
        return Details.model_validate(plan.details).follows != (latest.id if latest else None)

    def stage(self, caller: Caller, plan: Plan, report: Report) -> None:
        """The plan's items already hold all that will be written."""
        report(0, selectors.work_of(plan).count(), "Writing the history")

    def publish(self, caller: Caller, plan: Plan) -> None:
        project = plan.project
        additions = writing.Rows(plan, selectors.work_of(plan)).additions
        bulk.add_history(caller, project, additions, batch=plan.id)
        ids = writing.assertion_ids(writing.replaced_items(plan)).keys()
        replaced = Assertion.objects.filter(id__any=ids, retracted_at=None)
        retracted = dict(replaced.values_list("id", "entity"))
        replaced.update(retracted_at=timezone.now())
        plan.details["retracted"] = list(map(str, retracted))
        touched = set(retracted.values())
        imported = project.entities.filter(
            id__any=touched, batch__in=writing.applied_plans(project)
        )
        changes.delete_if_unused(imported.exclude(_is_built_on(project)))
        changes.rederive(project, touched)
        changes.publish(project, touched)
        following.follow(plan)

    def post_publish(self, caller: Caller, plan: Plan, report: Report) -> None:
        wanted = set(selectors.work_of(plan).filter(kind=CANDIDATE).values_list("key", flat=True))
        if not wanted:
            return
        report(0, len(wanted), "Queueing what records disagree on")
        entities = writing.entities_by_subject(plan.project)
        proposals = [
            FactCandidate(
                entity=entities[claim.subject],
                predicate=claim.prop,
                value=claim.value,
                valid_from=claim.record.happened_at,
                evidence=claim.evidence,
                source=claim.record,
                needs_operator=claim.prop in entities[claim.subject].immutable_props,
                batch=plan.id,
            )
            for claim in drift.find_disagreements(plan.project, Known(plan.project, []))
            if claim.entry.key in wanted
        ]
        candidates.propose(caller, plan.project, proposals)

    def discard(self, caller: Caller, plan: Plan) -> None:
        """Nothing is staged."""

    def undo(self, caller: Caller, plan: Plan) -> list[PlanItem] | None:
        # Or following would bring back what was undone.
        following.unfollow(caller, plan)
        if not selectors.work_of(plan).exists():
            return []
        if later := _later_plan(plan):
            plans.undo_some(caller, later)
            return None
        changes.lock(plan.project)
        waiting = FactCandidate.objects.filter(batch=plan.id, status=Candidate.Status.PENDING)
        restored = Assertion.objects.filter(id__any=list(map(UUID, plan.details["retracted"])))
        touched = {*waiting.values_list("entity", flat=True)}
        touched |= {*restored.values_list("entity", flat=True)}
        waiting.delete()
        restored.update(retracted_at=None)
        kept = _keep_what_is_used(plan)
        bulk.take_back(caller, plan.project, plan.id)
        changes.rederive(plan.project, touched)
        # An entity of which nothing was left was deleted, and is made again.
        replaced = writing.replaced_items(plan)
        for earlier in plan.project.plans.filter(id__in=replaced.values("plan")):
            additions = writing.Rows(earlier, replaced.filter(plan=earlier)).additions
            bulk.add(caller, plan.project, additions, batch=earlier.id)
        return kept


def _later_plan(plan: Plan) -> Plan | None:
    """The newest that builds on this one. Those that following made are undone along with it."""
    later = writing.effective_plans(plan.project).filter(applied_at__gt=plan.applied_at)
    if asked_for := later.exclude(details__contains={"is_automatic": True}).first():
        raise ConflictError(
            "later_import",
            "A later import of this history builds on this one.",
            f"Undo {asked_for.id} first.",
        )
    return later.first()


def _is_built_on(project: Project) -> Q:
    """Whether anything but the git history has said something of an entity."""
    others = ~Q(batch__in=writing.applied_plans(project).values("id"))
    return (
        Q(id__in=Assertion.objects.filter(others, retracted_at=None).values("entity"))
        | Q(id__in=Alias.objects.filter(others).values("entity"))
        | Q(id__in=Reference.objects.filter(others).values("subject"))
        | Q(id__in=Reference.objects.filter(others).values("target"))
        | Q(id__in=Wip.objects.filter(closed_at=None).values("entity"))
    )


def _keep_what_is_used(plan: Plan) -> list[PlanItem]:
    """An entity that the plan made and somebody has built on keeps its name and its place."""
    used = plan.project.entities.filter(_is_built_on(plan.project), batch=plan.id)
    naming = Assertion.objects.filter(batch=plan.id, entity__in=used, props__has_key="status")
    ids = list(naming.values_list("id", flat=True))
    naming.update(batch=None)
    items = writing.assertion_ids(selectors.work_of(plan))
    return list(dict.fromkeys(items[each] for each in ids))
