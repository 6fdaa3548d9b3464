"""Comparing a history with what was imported of it, to make a plan."""

import json
from collections.abc import Iterator, Mapping, Sequence

from migration.history import drift, links, writing
from migration.history.entries import CANDIDATE, COMMIT, GIT, TAG, Details, Entry, Summary
from migration.history.links import Known
from migration.history.replay import Replay
from migration.models import Change, Plan, PlanItem
from migration.plans import Proposal
from prism_core.caller import Caller
from prism_host.local.snapshots.history import History
from prism_host.local.verbs.imports import MigrateGitArguments
from prism_host.protocol.arguments import suggest
from prism_host.protocol.errors import ConflictError, InvalidError
from prism_host.protocol.hashing import digest
from prism_host.protocol.masking import mask_secrets
from projects.models import Project
from trigraph.models import Assertion
from trigraph.props import NAME, check_event_type
from trigraph.selectors import project_entity_id

LONGEST_DIFF = 400
SHORTEST_ID = 7
MOST_TAGS_SUGGESTED = 20


def content_digest(history: History, args: MigrateGitArguments) -> str:
    return digest(GIT, history.digest, json.dumps([args.overrides, args.aliases], sort_keys=True))


def propose_news(caller: Caller, project: Project, history: History) -> Proposal:
    """Only the commits and tags that have changed. No record is read."""
    proposal = propose_history(caller, project, history, MigrateGitArguments(), is_automatic=True)
    news = [item for item in proposal.items if item.change != Change.UNCHANGED]
    return Proposal(proposal.plan, news)


def propose_history(
    caller: Caller,
    project: Project,
    history: History,
    args: MigrateGitArguments,
    *,
    is_automatic: bool = False,
) -> Proposal:
    latest, written = writing.latest_plan(project), writing.standing(project)
    overrides = Details.model_validate(latest.details).overrides if latest else {}
    overrides |= {_overridden(history, name): event for name, event in args.overrides.items()}
    for event in overrides.values():
        check_event_type(event)

    replay = Replay(project, _first_name(project), history, overrides)
    additions = [] if is_automatic else list(_additions(caller, project, replay, args))
    entries = [*reversed(replay.tags), *additions, *reversed(replay.commits)]
    retired = list(_retired(written, entries))
    if history.is_shallow and any(item.kind == COMMIT for item in retired):
        raise ConflictError(
            "history_cut_off",
            "This clone is shallow, and lacks commits that were imported before.",
            "Run `git fetch --unshallow`, and preview it again.",
        )
    items = [*retired, *(_item(each, written.get(each.key)) for each in entries)]
    items, unfetched = _without_steps_back(items, history, written)
    taken_back = sum(item.change == Change.RETIRED for item in items)
    summary = _summary(history, replay, sum(each.kind == CANDIDATE for each in additions))
    plan = Plan(
        project=project,
        method=GIT,
        source="new commits and tags" if is_automatic else "git history",
        content_digest=content_digest(history, args),
        skipped=[
            *(each.model_dump() for each in history.unusable_tags),
            *(
                {"path": name, "reason": "a lightweight tag; only an annotated one has a date"}
                for name in history.lightweight_tags
            ),
        ],
        warnings=list(_warnings(history, taken_back, unfetched)),
        details=Details(
            summary=summary,
            overrides=overrides,
            follows=latest.id if latest else None,
            checkout=history.checkout,
            branch=history.branch,
            refs=history.refs,
            is_automatic=is_automatic,
        ).as_json(),
    )
    return Proposal(plan, items)


def _additions(
    caller: Caller, project: Project, replay: Replay, args: MigrateGitArguments
) -> Iterator[Entry]:
    """What comes from the project's records and names, and not from git."""
    known = Known(project, replay.tree.parts.values())
    yield from (claim.entry for claim in drift.find_disagreements(project, known))
    yield from links.known_aliases(caller, project, known, args.aliases)
    yield from links.cited_entities(project, known)


def _without_steps_back(
    items: list[PlanItem], history: History, written: Mapping[str, writing.Written]
) -> tuple[list[PlanItem], int]:
    """The items that may be applied, and how many imported tags this clone has yet to fetch."""
    if history.is_behind:
        return [item for item in items if item.change == Change.UNCHANGED], 0
    # Git does not tell a deleted tag from one that was never fetched, but in the clone that had it.
    unfetched = {
        item.key
        for item in items
        if item.kind == TAG
        and _is_step_back(item, written.get(item.key))
        and written[item.key].checkout not in (history.checkout, None, "")
    }
    if not unfetched:
        return items, 0
    # The tags beside the missing ones look changed only for want of those.
    kept = [
        item
        for item in items
        if item.key not in unfetched and (item.kind, item.change) != (TAG, Change.CHANGED)
    ]
    return kept, len(unfetched)


def _is_step_back(tag: PlanItem, written: writing.Written | None) -> bool:
    """A fetch does not update a tag that was moved, so a clone may well have its older form."""
    if tag.change == Change.CHANGED and tag.date and written and written.date:
        return int(tag.date.timestamp()) < int(written.date.timestamp())
    return tag.change == Change.RETIRED


def _overridden(history: History, name: str) -> str:
    """The tag's name, or the commit's whole id."""
    tags = [tag.name for tag in history.tags]
    if name in tags:
        return name
    commits = [commit.id for commit in history.commits if commit.id.startswith(name.lower())]
    if len(commits) == 1 and len(name) >= SHORTEST_ID:
        return commits[0]
    raise InvalidError(
        "unknown_override",
        f"{name[:80]!r} is neither an annotated tag nor a commit of the main line.",
        suggest(name, tags[-MOST_TAGS_SUGGESTED:]),
    )


def _first_name(project: Project) -> str:
    """The earliest that Prism was told of."""
    named = Assertion.objects.filter(
        entity=project_entity_id(project.id, project.pid),
        props__has_key=NAME,
        retracted_at=None,
        batch=None,
    )
    first = named.order_by("valid_from").first()
    return str((first and first.props[NAME]) or project.name)


def _item(entry: Entry, written: writing.Written | None) -> PlanItem:
    item = PlanItem(
        key=entry.key,
        change=Change.UNCHANGED,
        kind=entry.kind,
        title=mask_secrets(entry.title)[0],
        date=entry.payload.moment,
        date_basis=GIT if entry.kind in (TAG, COMMIT) else "",
    )
    # Only git can change its mind. The rest is written once.
    content = digest(entry.payload.model_dump_json()) if item.date_basis else entry.kind
    if written is None or written.digest != content:
        item.change = Change.CHANGED if written else Change.NEW
        item.diff = "\n".join(entry.lines)[:LONGEST_DIFF]
        item.payload = entry.payload.model_dump(mode="json", exclude_defaults=True)
        item.outcome = {"digest": content} | ({"replaces": str(written.item_id)} if written else {})
    return item


def _retired(
    written: Mapping[str, writing.Written], entries: Sequence[Entry]
) -> Iterator[PlanItem]:
    present = {entry.key for entry in entries}
    for key, each in written.items():
        if each.kind in (TAG, COMMIT) and key not in present:
            outcome = {"replaces": str(each.item_id)}
            yield PlanItem(
                key=key, change=Change.RETIRED, kind=each.kind, title=each.title, outcome=outcome
            )


def _summary(history: History, replay: Replay, candidates: int) -> Summary:
    def states(entries: Sequence[Entry]) -> int:
        return sum(bool(props) for entry in entries for _, props in entry.payload.states)

    tree = replay.tree
    return Summary(
        tiers={
            "tier_0": states(replay.tags),
            "tier_1": states(replay.commits),
            "tier_2": candidates,
        },
        annotated_tags=len(history.tags) + len(history.unusable_tags),
        lightweight_tags_skipped=len(history.lightweight_tags),
        commits=len(history.commits),
        entities=len(tree.parts),
        coverage=round(tree.mapped_files / max(tree.changed_files, 1), 3),
        version=replay.version,
    )


def _warnings(history: History, retired: int, unfetched: int) -> Iterator[str]:
    if history.is_behind:
        yield (
            "This checkout lacks commits that were imported, so nothing will change. Fetch them "
            "first. If the history was rewritten, import it where that was done, or undo the "
            "earlier import."
        )
    if unfetched:
        yield f"Imported tags that this clone lacks will stay: {unfetched:,}."
    if not history.commits:
        yield "The repository has no commits yet."
    if history.is_shallow:
        yield "This clone is shallow, so its history starts late. `git fetch --unshallow` gets all."
    if retired:
        yield f"Imported commits and tags that were removed here will be taken back: {retired:,}."
