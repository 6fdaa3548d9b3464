"""Giving each file one name, whichever machine, clone or enclosing folder it is imported from."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import count

from migration.documents.payloads import Entry, TreeRoot
from migration.documents.versions import Compared
from migration.models import Root
from prism_host.protocol.snapshots import Tree, is_within
from projects.models import Project

_MOST_LIKE = 3


def anchor_tree(
    project: Project,
    machine: str,
    tree: Tree,
    words: Mapping[str, Collection[str]],
    ledger: Collection[Entry],
    earlier: Sequence[Compared],
) -> TreeRoot:
    """`words` are the digests of what each of the tree's files states."""
    roots = list(Root.objects.filter(project=project).order_by("id"))
    tree_root = TreeRoot(
        machine=machine,
        folder=tree.root.rstrip("/"),
        origin="",
        is_checkout=tree.pid == project.pid,
        scope=tree.scope,
        digest=tree.digest,
        version=tree.version,
    )
    checkouts = (root.origin for root in roots if tree_root.is_checkout and root.is_checkout)
    clones = (each.tree_root.origin for each in earlier if _is_same_repository(tree, each))
    # Another repository inherits nothing, though it has the same files or lies in the same place.
    foreign = {each.tree_root.origin for each in earlier if _is_other_repository(tree_root, each)}
    here = [root for root in roots if root.machine == machine and root.origin not in foreign]
    if tree.is_upload:
        here = [root for root in here if _has_all_files(tree_root, root, words, ledger)]
    tree_root.origin = (
        next(checkouts, None)
        or next(clones, None)
        or _origin_by_folder(here, tree_root.folder)
        or ""
    )
    if not tree_root.origin:
        known = [each for each in earlier if each.tree_root.origin not in foreign]
        _recognise_copy(tree_root, words, ledger, known)
    tree_root.origin = tree_root.origin or _new_origin(tree_root, roots)
    return tree_root


def remember_root(project: Project, tree_root: TreeRoot) -> None:
    roots = Root.objects.filter(project=project, machine=tree_root.machine)
    roots.filter(folder=tree_root.moved_from).delete()
    if not tree_root.is_twin:
        roots.update_or_create(
            project=project,
            machine=tree_root.machine,
            folder=tree_root.folder,
            defaults={"origin": tree_root.origin, "is_checkout": tree_root.is_checkout},
        )


def _is_same_repository(tree: Tree, earlier: Compared) -> bool:
    ours, theirs = tree.version, earlier.tree_root.version
    if not ours or not theirs or ours.prefix != theirs.prefix:
        return False
    if not set(ours.remotes).isdisjoint(theirs.remotes):
        return True
    if theirs.checkout in ours.remotes or ours.checkout in theirs.remotes:
        return earlier.comparison.has_commit or not ours.begins_otherwise_than(theirs)
    # A repository made from a template has the template's history, and a remote of its own.
    if ours.remotes and theirs.remotes:
        return False
    return earlier.comparison.has_commit or (ours.first_commit or "") == theirs.first_commit


def _is_other_repository(tree_root: TreeRoot, earlier: Compared) -> bool:
    """Asked only when nothing shows that it is the same one."""
    ours, theirs = tree_root.version, earlier.tree_root.version
    if not ours or not theirs or ours.prefix or theirs.prefix:
        return False
    if ours.checkout != theirs.checkout and ours.remotes and theirs.remotes:
        return True
    return ours.begins_otherwise_than(theirs) and not earlier.comparison.has_commit


def _has_all_files(
    tree_root: TreeRoot, root: Root, paths: Collection[str], ledger: Collection[Entry]
) -> bool:
    """Any zip may be called docs.zip, so its name alone does not make it the earlier one."""
    if not is_within(tree_root.folder, root.folder):
        return False
    origin = root.origin + tree_root.folder.removeprefix(root.folder)
    scope = f"{origin}/{tree_root.scope}".rstrip("/")
    places = (entry.place for entry in ledger if not entry.statement.is_gone)
    return all(
        place.removeprefix(f"{origin}/") in paths for place in places if is_within(place, scope)
    )


def _origin_by_folder(roots: Sequence[Root], folder: str) -> str | None:
    for root in sorted(roots, key=lambda root: -len(root.folder)):
        if is_within(folder, root.folder):
            return root.origin + folder.removeprefix(root.folder)
    return None


def _new_origin(tree_root: TreeRoot, roots: Sequence[Root]) -> str:
    taken, name = {root.origin for root in roots}, f"{tree_root.machine}:{tree_root.folder}"
    names = (f"{name}#{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each not in taken)


def _recognise_copy(
    tree_root: TreeRoot,
    words: Mapping[str, Collection[str]],
    ledger: Collection[Entry],
    earlier: Sequence[Compared],
) -> None:
    """Without git, only its files can tell that a folder is a known one in another place."""
    known: dict[str, set[str]] = {}
    for entry in ledger:
        if not entry.statement.is_gone:
            known.setdefault(entry.place, set()).add(entry.statement.words)
    for origin in _likely_origins(words, known):
        ours = {f"{origin}/{path}": set(said) for path, said in words.items() if said}
        scope = f"{origin}/{tree_root.scope}".rstrip("/")
        theirs = {place: said for place, said in known.items() if is_within(place, scope)}
        same = sum(ours.get(place) == said for place, said in theirs.items())
        folders = [each for each in earlier if _overlap(origin, each.tree_root.origin)]
        local = [each for each in folders if each.tree_root.machine == tree_root.machine]
        gone = [each.tree_root.folder for each in local if each.comparison.is_folder_gone]
        names = {_name(each.tree_root.folder) for each in folders} | {_name(origin)}
        # An upload has no machine, and so no folder that could still be there.
        stands_beside = bool(tree_root.machine) and len(gone) < len(local)
        is_moved = bool(gone) and not stands_beside and same * 2 > len(theirs)
        is_synced = (
            not stands_beside and _name(tree_root.folder) in names and same * 2 >= len(theirs)
        )
        if folders and same and (is_moved or is_synced or ours == theirs):
            tree_root.origin, tree_root.moved_from = origin, gone[0] if is_moved else None
            tree_root.is_twin = stands_beside or (
                len(theirs) == 1 and not is_moved and not is_synced
            )
            return


def _likely_origins(
    words: Mapping[str, Collection[str]], known: Mapping[str, Collection[str]]
) -> Iterator[str]:
    """The folders that hold most of these words under the same names."""
    paths = {each: path for path, digests in words.items() for each in digests}
    votes: dict[str, set[str]] = {}
    for place, digests in known.items():
        for path in filter(None, map(paths.get, digests)):
            if place.endswith(f"/{path}"):
                votes.setdefault(place.removesuffix(f"/{path}"), set()).add(place)
    yield from sorted(votes, key=lambda each: -len(votes[each]))[:_MOST_LIKE]


def _overlap(one: str, other: str) -> bool:
    return is_within(one, other) or is_within(other, one)


def _name(folder: str) -> str:
    return folder.rpartition("/")[2]
