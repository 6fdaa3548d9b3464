"""Handing over between conversations: wraps, and checkpoints for those that end without one."""

from collections.abc import Sequence
from datetime import datetime
from itertools import takewhile

from django.db import transaction
from django.db.models import OuterRef, Subquery

from memory.models import Kind, Record, RecordQuerySet
from memory.namespaces import Namespace
from memory.services.create import Written, create_record
from memory.statuses import EFFECTIVE
from prism_core.caller import Caller
from prism_host.protocol.masking import mask_secrets
from projects.models import Project

_NEXT_STEPS = "\n\nNext steps:\n- "
_WRAPS_CONSULTED = 50


def wraps_of(project: Project) -> RecordQuerySet:
    wraps = Record.objects.filter(namespace=project.namespace, kind=Kind.WRAP)
    # Correcting an old wrap does not make it the last one.
    first = Record.objects.filter(id=OuterRef("first_revision_id")).values("created_at")
    return wraps.in_force(statuses=EFFECTIVE).order_by(Subquery(first).desc(), "-number")


def last_wrap(project: Project, branch: str | None) -> Record | None:
    """This branch's, if it has one. A wrap from outside a repository counts on every branch."""
    wraps = wraps_of(project)
    if branch and wraps.filter(branch=branch).exists():
        wraps = wraps.filter(branch__in=[branch, ""])
    return wraps.first()


def split(text: str) -> tuple[str, list[str]]:
    """A wrap's summary, and its next steps."""
    summary, found, steps = text.rpartition(_NEXT_STEPS)
    return (summary, steps.split("\n- ")) if found else (text, [])


@transaction.atomic
def write_wrap(caller: Caller, project: Project, summary: str, steps: Sequence[str]) -> Written:
    text = summary + (_NEXT_STEPS + "\n- ".join(steps) if steps else "")
    # With its time, a wrap is never taken for the twin of an earlier one in the same words.
    wrap = Record(kind=Kind.WRAP, text=text, occurred_at=caller.written_at)
    written = create_record(caller, Namespace.of(project), wrap)
    covered = {"branch": wrap.branch} if wrap.branch else {}
    project.checkpoints.filter(**covered, created_at__lte=wrap.created_at).delete()
    return written


@transaction.atomic
def keep_checkpoint(
    caller: Caller,
    project: Project,
    commits: Sequence[str],
    changed_files: Sequence[str],
    changed_at: datetime,
) -> bool:
    """Keep what no wrap has covered, if there is any. Each commit is its hash and its subject."""
    Namespace.of(project).lock()
    covered = {
        *wraps_of(project).values_list("commit", flat=True)[:_WRAPS_CONSULTED],
        *project.checkouts.values_list("commit", flat=True),
    }
    new = list(takewhile(lambda line: line.partition(" ")[0] not in covered, commits))
    wrap = last_wrap(project, caller.origin.branch)
    signature = caller.signature
    project.checkpoints.filter(machine=signature["machine"], branch=signature["branch"]).delete()
    if not new and not (changed_files and (wrap is None or changed_at > wrap.created_at)):
        return False
    subjects = [mask_secrets(f"{line[:7]} {line.partition(' ')[2]}")[0] for line in new]
    project.checkpoints.create(commits=subjects, changed_files=list(changed_files), **signature)
    return True
