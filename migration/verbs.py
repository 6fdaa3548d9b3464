"""The verbs that import files and histories, and those that keep imports fresh."""

from contextlib import suppress
from functools import partial
from typing import Literal, get_args
from uuid import UUID

from pydantic import Field

from memory.selectors import get_record
from migration import peers, plans, selectors, services, tasks
from migration.conversations import following as talk
from migration.conversations import forgetting, importer, turns
from migration.documents import sources, versions
from migration.history import following, writing
from migration.schemas import HistoryPreview, PlanSummary, Preview, Undone
from prism_core import jobs
from prism_core.caller import Caller, Role
from prism_core.models import Job
from prism_core.registry import verb
from prism_core.schemas import Name, Page, PageArguments, Result, parse_as_of, parse_moment
from prism_host.local.snapshots.history import History
from prism_host.local.verbs.imports import (
    ImportArguments,
    IngestArguments,
    MigrateDfwArguments,
    MigrateGitArguments,
)
from prism_host.protocol.arguments import Arguments
from prism_host.protocol.conversations import MOST_TURNS_A_CALL, Editor, Turn
from prism_host.protocol.errors import InvalidError, NotFoundError
from prism_host.protocol.masking import mask_json
from prism_host.protocol.peers import Store
from prism_host.protocol.snapshots import (
    ImportedVersions,
    Method,
    Skipped,
    Snapshot,
    WatchedHistory,
    WatchedSource,
)
from projects.models import Project
from projects.selectors import get_project

ROLES = {
    "list": Role.READER,
    "show": Role.READER,
    "apply": Role.AGENT,
    "undo": Role.AGENT,
    "unfollow": Role.AGENT,
}


class SnapshotArguments(ImportArguments):
    snapshot: Snapshot


class PlanArguments(PageArguments):
    action: Literal["list", "show", "apply", "undo", "unfollow"]
    plan_id: UUID | None = None
    pid: Name | None = None
    follow: bool = False


@verb(Role.AGENT)
def prism_ingest(caller: Caller, args: IngestArguments) -> Preview | Job:
    """Import a folder of Markdown, text or ADRs. Preview, show the person, then repeat with
    dry_run=false.
    """
    return _read_on_server(caller, args, "folder", args.path)


@verb(Role.AGENT)
def prism_migrate_dfw(caller: Caller, args: MigrateDfwArguments) -> Preview | Job:
    """Import a DFW project and its vault. Preview, show the person, then repeat with
    dry_run=false.
    """
    return _read_on_server(caller, args, "dfw", args.vault_path)


@verb(Role.AGENT, toolset=None)
def prism_import_snapshot(caller: Caller, args: SnapshotArguments) -> Preview | Job:
    """Preview or apply files that were read on another machine. The bridge and the `prism` command
    send prism_ingest and prism_migrate_dfw this way.
    """
    project = get_project(caller, args.pid)
    plan = services.plan_snapshot(caller, project, args.snapshot, dry_run=args.dry_run)
    if args.dry_run:
        return Preview.of(caller, plan)
    return tasks.request_apply(caller, plan, follow=args.follow)


@verb(ROLES, toolset=None, destroys=True)
def prism_import(
    caller: Caller, args: PlanArguments
) -> Preview | Undone | PlanSummary | Page[PlanSummary] | Job:
    """List imports, page through one's whole preview, apply it, undo it, or stop following its
    folder or history.
    """
    if args.action == "list":
        plans = selectors.visible_plans(caller)
        plans = plans.filter(project=get_project(caller, args.pid)) if args.pid else plans
        return args.page(plans, partial(PlanSummary.of, caller))

    plan = selectors.get_plan(caller, args.required("plan_id"))
    match args.action:
        case "show":
            return Preview.of(caller, plan, args)
        case "apply":
            return tasks.request_apply(caller, plan, follow=args.follow)
        case "undo":
            return jobs.enqueue(
                caller, tasks.undo_import, pid=plan.project.pid, plan_id=str(plan.id)
            )
        case "unfollow":
            services.unfollow(caller, plan)
            return PlanSummary.of(caller, plan)


def _read_on_server(caller: Caller, args: ImportArguments, method: Method, path: str | None) -> Job:
    options = args.model_dump(include={"dry_run", "follow"})
    pid = get_project(caller, args.pid).pid
    return jobs.enqueue(caller, tasks.import_path, pid=pid, method=method, path=path, **options)


class SentHistoryArguments(MigrateGitArguments):
    history: History


@verb(Role.AGENT)
def prism_migrate_git(caller: Caller, args: MigrateGitArguments) -> HistoryPreview | Job:
    """Import git tags and commits as history. Preview, then repeat with dry_run=false."""
    pid = get_project(caller, args.pid).pid
    arguments = mask_json(args.model_dump(), by_name=False)[0]
    return jobs.enqueue(caller, tasks.import_history, pid=pid, arguments=arguments)


@verb(Role.AGENT, toolset=None)
def prism_import_history(caller: Caller, args: SentHistoryArguments) -> Preview | Job:
    """Preview or apply a git history that was read on another machine. The bridge and the `prism`
    command send prism_migrate_git this way.
    """
    project = get_project(caller, args.pid)
    plan = services.plan_history(caller, project, args.history, args)
    if args.dry_run:
        return Preview.of(caller, plan)
    return tasks.request_apply(caller, plan)


class MemoriesArguments(Arguments):
    pid: Name | None = None
    store: Store


@verb(Role.AGENT, toolset=None)
def prism_import_memories(caller: Caller, args: MemoriesArguments) -> Preview:
    """Preview what `prism ingest --from` read in another tool's store. prism_import applies it."""
    proposal = peers.propose_memories(get_project(caller, args.pid), args.store)
    return Preview.of(caller, plans.store_plan(caller, proposal))


class SourcesArguments(PageArguments):
    pid: Name | None = None


class VersionsArguments(Arguments):
    pid: Name | None = None


class Versions(ImportedVersions, Result):
    pass


class Sources(Page[WatchedSource]):
    history: WatchedHistory | None


class CommitsArguments(Arguments):
    pid: Name | None = None
    history: History


class RefreshArguments(Arguments):
    source_id: UUID
    snapshot: Snapshot


@verb(Role.READER, toolset=None)
def prism_import_sources(caller: Caller, args: SourcesArguments) -> Sources:
    """List the folders that a project has imported, which of them it follows, and how far it has
    followed its git history.
    """
    project = get_project(caller, args.pid)
    page = args.page(project.sources.select_related("plan", "waiting_plan"), sources.describe)
    return Sources(items=page.items, total=page.total, history=following.describe(caller, project))


@verb(Role.READER, toolset=None)
def prism_import_versions(caller: Caller, args: VersionsArguments) -> Versions:
    """List the commits that a project's files and history were imported at. The machine that has a
    checkout compares it with these, so that an older one turns nothing back.
    """
    project = get_project(caller, args.pid)
    return Versions(trees=versions.earlier_imports(project), history=writing.last_version(project))


@verb(Role.AGENT, toolset=None)
def prism_import_refresh(caller: Caller, args: RefreshArguments) -> Preview | Result | Job:
    """Bring a followed folder up to date. The bridge sends this when an agent starts."""
    source = selectors.followed_source(caller, args.source_id)
    if plan := services.plan_refresh(caller, source, args.snapshot):
        return tasks.request_apply(caller, plan)
    return Result()


@verb(Role.AGENT, toolset=None)
def prism_import_commits(caller: Caller, args: CommitsArguments) -> Result | Job:
    """Bring a followed git history up to date. The bridge sends this when an agent starts."""
    project = get_project(caller, args.pid)
    if plan := following.plan_refresh(caller, project, args.history):
        return jobs.enqueue(caller, tasks.apply_commits, pid=project.pid, plan_id=str(plan.id))
    return Result()


class ConversationsArguments(Arguments):
    action: Literal["status", "preview", "keep", "stop", "forget"]
    pid: Name | None = None
    turns: list[Turn] = Field([], max_length=MOST_TURNS_A_CALL)
    plan_id: UUID | None = Field(None, description="The preview to add to")
    skipped: list[Skipped] = Field([], max_length=1000)
    conversation: Name | None = Field(None, description="Its thread, or one of its turns")
    since: Name | None = Field(None, description="ISO date or time")
    until: Name | None = Field(None, description="ISO date or time, included")
    everything: bool = False
    dry_run: bool = Field(False, description="Only count what would be forgotten")


class ConversationsState(Result):
    pid: str
    # Whether new conversations are kept.
    following: bool
    # How many the action stored, or would forget. Otherwise, how many there are.
    turns: int


class ForgottenTurns(Result):
    pid: str
    forgotten: int


_CONVERSATION_ROLES = {
    "status": Role.READER,
    **dict.fromkeys(["preview", "keep", "stop"], Role.AGENT),
    "forget": Role.OPERATOR,
}


@verb(_CONVERSATION_ROLES, toolset=None, destroys=True)
def prism_conversations(
    caller: Caller, args: ConversationsArguments
) -> ConversationsState | PlanSummary | ForgottenTurns | Job:
    """Preview turns that were read from transcripts, keep those of a finished exchange, stop
    keeping them, or forget some for good. Nothing is kept until prism_import applies a preview.
    """
    project = get_project(caller, args.pid)
    match args.action:
        case "preview":
            plan = selectors.get_plan(caller, args.plan_id) if args.plan_id else None
            plan = plan or importer.start_plan(caller, project)
            importer.extend_plan(plan, args.turns, args.skipped)
            return PlanSummary.of(caller, plan)
        case "keep":
            return _state(project, talk.keep_turns(caller, project, args.turns))
        case "forget":
            return _forget_conversations(caller, project, args)
        case "stop":
            talk.stop(caller, project)
    return _state(project, turns.records_of(project).listed().count())


def _state(project: Project, count: int) -> ConversationsState:
    return ConversationsState(pid=project.pid, following=talk.is_followed(project), turns=count)


def _forget_conversations(
    caller: Caller, project: Project, args: ConversationsArguments
) -> ConversationsState | Job:
    if args.everything == bool(args.conversation or args.since or args.until):
        raise InvalidError(
            "invalid_arguments",
            "Say either what to forget, or that it is everything.",
            "Name a conversation, or a period with since and until.",
        )
    try:
        since = parse_moment(args.since) if args.since else None
        until = parse_as_of(args.until) if args.until else None
    except ValueError as error:
        raise InvalidError("invalid_arguments", "That is no period.", f"Please {error}.") from None
    thread = _thread_named(caller, project, args.conversation) if args.conversation else None
    if args.dry_run:
        return _state(project, forgetting.chosen(project, thread, since, until).count())
    period = {"since": since and since.isoformat(), "until": until and until.isoformat()}
    return jobs.enqueue(
        caller, tasks.forget_conversations, pid=project.pid, thread=thread, **period
    )


def _thread_named(caller: Caller, project: Project, name: str) -> str:
    """By itself, by the editor's id of the conversation, or by a turn's label or id."""
    records = turns.records_of(project)
    threads = [name, *(f"{editor}/{name}" for editor in get_args(Editor))]
    if not (turn := records.filter(thread__in=threads).first()):
        with suppress(InvalidError, NotFoundError):
            turn = records.filter(id=get_record(caller, name, pid=project.pid).id).first()
    if not turn or not turn.thread:
        raise NotFoundError(
            "conversation_not_found",
            f"{project.name} has no conversation {name!r}.",
            "Give the label of one of its turns, as recall shows it: CONVERSATION-12.",
        )
    return turn.thread
