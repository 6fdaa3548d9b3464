"""Which versions of its sources a project's memory holds, so that an older one changes nothing."""

from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, get_args

from migration.documents.payloads import PlanDetails, TreeRoot
from migration.models import Plan
from prism_host.protocol.snapshots import (
    Comparison,
    EarlierImport,
    Method,
    Tree,
    Version,
    is_within,
)
from projects.models import Project

# Each costs a few git processes at every import, and only unmerged branches add to them.
_MOST_OF_ONE_FOLDER = 20


class Compared(NamedTuple):
    """An earlier import, and how the tree that is being imported stands to it."""

    tree_root: TreeRoot
    comparison: Comparison


def standing_imports(project: Project) -> dict[str, TreeRoot]:
    """By id, oldest first: the imported trees that no later import has taken the place of."""
    is_applied = (Plan.Status.PUBLISHED, Plan.Status.APPLIED)
    plans = project.plans.filter(method__in=get_args(Method), status__in=is_applied)
    rows = plans.order_by("applied_at").values_list("id", "details", "created_at", "applied_at")
    standing: dict[str, TreeRoot] = {}
    applied: dict[str, datetime] = {}
    for plan_id, details, created_at, applied_at in rows:
        for position, tree_root in enumerate(
            _anchors(PlanDetails.model_validate(details), created_at)
        ):
            stays = tree_root.lacks[-_MOST_OF_ONE_FOLDER:]
            # A plan was not compared with what was applied after its preview.
            standing = {
                name: each
                for name, each in standing.items()
                if name in stays or applied[name] > created_at or not _replaces(tree_root, each)
            }
            name = f"{plan_id}:{position}"
            standing[name], applied[name] = tree_root, applied_at or created_at
    return standing


def earlier_imports(project: Project) -> list[EarlierImport]:
    fields = set(EarlierImport.model_fields)
    return [
        EarlierImport(id=name, **tree_root.model_dump(include=fields))
        for name, tree_root in standing_imports(project).items()
    ]


def compared_with(tree: Tree, standing: dict[str, TreeRoot]) -> list[Compared]:
    sent = {each.import_id: each for each in tree.comparisons}
    return [
        Compared(tree_root, sent.get(name) or Comparison(import_id=name))
        for name, tree_root in standing.items()
    ]


def hold_back(
    tree_root: TreeRoot, differing: Sequence[str], earlier: Sequence[Compared]
) -> set[str]:
    """Of the paths that differ from the memory, those of which the tree has an older version."""
    held: set[str] = set()
    for each in earlier:
        if older := set(filter(_is_older_than(each), differing)):
            held |= older
            tree_root.lacks.append(each.comparison.import_id)
    tree_root.passed_over = sorted(held)
    return held


def _is_older_than(earlier: Compared) -> Callable[[str], bool]:
    tree_root, comparison = earlier
    if not comparison.lacks_all_but_news:
        return set(comparison.lacking).__contains__
    news, scopes = set(comparison.news), (tree_root.scope, *tree_root.former_scopes)
    return lambda path: path not in news and any(is_within(path, scope) for scope in scopes)


def _replaces(later: TreeRoot, earlier: TreeRoot) -> bool:
    if later.origin != earlier.origin:
        return False
    if not any(is_within(earlier.scope, each) for each in (later.scope, *later.former_scopes)):
        return False
    # Without git, each copy of a folder stands for itself.
    is_same_folder = earlier.folder in (later.folder, later.moved_from)
    return bool(later.version) or (later.machine == earlier.machine and is_same_folder)


def _anchors(details: PlanDetails, created_at: datetime) -> Iterator[TreeRoot]:
    for position, tree_root in enumerate(details.anchors):
        # Imports of format 1 noted only the default branch's commit, for their first tree.
        if details.commit and position == 0 and "version" not in tree_root.model_fields_set:
            tree_root.version = Version(
                commit=details.commit,
                at=int(created_at.timestamp()),
                checkout=f"{tree_root.machine}:{tree_root.folder}",
            )
        yield tree_root
