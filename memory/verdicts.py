"""The pairs that wait for a verdict, and what each verdict does."""

from collections.abc import Iterable
from uuid import UUID

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from memory import pairing, selectors
from memory.models import Pair, Record, Supersession, Verdict
from memory.services import change, rows, supersession
from memory.statuses import EFFECTIVE, IN_FORCE
from prism_core.caller import Caller
from prism_core.prepared import prepared
from prism_core.services.audit import audit
from prism_host.protocol.errors import ConflictError, InvalidError

# Few enough to clear in one sitting. The next best take the places of those that are settled.
MOST_WAITING = 50


def unsettled_pairs(caller: Caller) -> QuerySet[Pair]:
    """The strong pairs of which both records are in force, and nobody has said that both hold."""
    standing = selectors.visible_records(caller).filter(superseded_at=None, document=None)
    one, other = OuterRef("earlier__first_revision_id"), OuterRef("later__first_revision_id")
    either_way = Q(earlier=one, later=other) | Q(earlier=other, later=one)
    return Pair.objects.filter(
        ~Exists(_saying_both_hold().filter(either_way)),
        score__gt=pairing.STRONG,
        earlier__in=standing.in_force(IN_FORCE).exclude(kind__in=pairing.LOGS),
        later__in=standing.in_force(EFFECTIVE).exclude(kind__in=pairing.LOGS),
    )


def waiting_pairs(caller: Caller, pid: str | None = None) -> QuerySet[Pair]:
    """The likeliest of them, best first."""
    pairs = unsettled_pairs(caller).order_by("-score", "id")
    if pid:
        pairs = pairs.filter(earlier__project__pid=pid)
    best = Pair.objects.filter(id__in=pairs.values("id")[:MOST_WAITING])
    return best.select_related("earlier__project", "later").order_by("-score", "id")


def both_holding(records: Iterable[Record]) -> set[frozenset[UUID]]:
    """Each two of these that were said both to hold, by the ids of their first revisions."""
    found = _saying_both_hold_among(ids=list({record.first_revision_id for record in records}))
    return {frozenset([verdict.earlier_id, verdict.later_id]) for verdict in found}


def standing_verdicts(caller: Caller) -> QuerySet[Verdict]:
    return Verdict.objects.filter(earlier__in=selectors.visible_records(caller), undone_at=None)


@transaction.atomic
def give_verdict(
    caller: Caller, earlier: Record, later: Record, choice: Verdict.Choice
) -> list[str]:
    """Carry it out and keep it, in place of any other on these two. Returns warnings."""
    if earlier.namespace != later.namespace or earlier.first_revision_id == later.first_revision_id:
        raise InvalidError(
            "not_a_pair",
            f"{earlier.full_label} and {later.full_label} are not two records of one project.",
            "Give the earlier record as `id`, and the later one as `by`.",
        )
    selectors.namespace_of(earlier).lock()
    for verdict in _verdicts_on(earlier, later):
        if (verdict.choice, verdict.earlier_id) == (choice, earlier.first_revision_id):
            _withdraw(verdict)
        else:
            _undo(caller, verdict)
    earlier, later = rows.lock_newest(earlier), rows.lock_newest(later)
    warnings = []
    if choice == Verdict.Choice.REPLACES:
        warnings = supersession.supersede_record(caller, earlier, by=later)
    elif choice == Verdict.Choice.REPEATS:
        _retire_repeat(caller, earlier, later)
    verdict = Verdict.objects.create(
        earlier_id=earlier.first_revision_id,
        later_id=later.first_revision_id,
        choice=choice,
        **caller.signature,
    )
    audit(caller, f"pair.{verdict.choice}", [earlier, later], earlier.pid)
    return warnings


@transaction.atomic
def undo_verdict(caller: Caller, earlier: Record, later: Record) -> None:
    selectors.namespace_of(earlier).lock()
    if not (verdicts := _verdicts_on(earlier, later)):
        raise ConflictError(
            "no_verdict",
            f"Nothing has been said of {earlier.label} and {later.label} as a pair.",
            'To undo a supersession, call prism_record with action="unsupersede".',
        )
    for verdict in verdicts:
        _undo(caller, verdict)


def _saying_both_hold() -> QuerySet[Verdict]:
    return Verdict.objects.filter(choice=Verdict.Choice.BOTH_HOLD, undone_at=None)


@prepared
def _saying_both_hold_among(*, ids: list[UUID]) -> QuerySet[Verdict]:
    among = _saying_both_hold().filter(earlier__any=ids, later__any=ids)
    return among.only("earlier", "later").order_by()


def _verdicts_on(one: Record, other: Record) -> list[Verdict]:
    ends = [one.first_revision_id, other.first_revision_id]
    return list(Verdict.objects.filter(earlier__in=ends, later__in=ends, undone_at=None))


def _retire_repeat(caller: Caller, earlier: Record, later: Record) -> None:
    """The first stays, since it has the date from which the thing was known."""
    if earlier.retired_at or earlier.superseded_at:
        raise ConflictError(
            "not_in_force",
            f"{earlier.label} is {earlier.final_status}, so neither record would be left.",
            f"To take {later.label} out too, retire it with prism_record.",
        )
    change.retire_record(caller, later)


def _undo(caller: Caller, verdict: Verdict) -> None:
    earlier, later = rows.lock_newest(verdict.earlier), rows.lock_newest(verdict.later)
    named = Supersession.objects.filter(
        record=verdict.earlier, successor=verdict.later, undone_at=None
    )
    if verdict.choice == Verdict.Choice.REPLACES and named.exists():
        supersession.unsupersede_record(caller, earlier, by=later)
    elif verdict.choice == Verdict.Choice.REPEATS:
        change.unretire_record(caller, later)
    _withdraw(verdict)
    audit(caller, "pair.undo", [earlier, later], earlier.pid)


def _withdraw(verdict: Verdict) -> None:
    verdict.undone_at = timezone.now()
    verdict.save(update_fields=["undone_at"])
