"""Comparing a snapshot with the memory. Nothing here writes."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from memory.models import Kind, Record
from memory.services.forget import forgotten_in
from migration.documents import items, matching, relations, versions
from migration.documents.matching import Known, Stated
from migration.documents.moves import find_moves, folders_of
from migration.documents.origins import anchor_tree
from migration.documents.payloads import Entry, PlanDetails, Statement, TreeRoot, words_of
from migration.documents.uploads import origin_of_upload
from migration.documents.working_copies import WorkingCopies
from migration.models import Change, Imported, Plan, PlanItem
from migration.plans import Proposal, declined_items
from migration.readers.drafts import Draft, UnreadableError
from migration.readers.files import read_file
from prism_core.caller import Caller
from prism_host.protocol import limits
from prism_host.protocol.snapshots import Skipped, Snapshot, Tree, is_within
from projects.models import Project

_MIGRATION_SOURCES = {"folder": "folder", "dfw": items.DFW}
_OLDER = "this checkout lacks a change to it that was imported"
# One file that loses this many entries, and most of all there are, is a mass loss too.
_MANY_RECORDS = 10

# What each of a tree's files states, by its path.
_Drafts = Mapping[str, Sequence[tuple[Draft, Statement]]]


@dataclass
class _Findings:
    stated: list[Stated] = field(default_factory=list)
    anchors: list[TreeRoot] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    read: set[str] = field(default_factory=set)
    # Files and folders that are there but were not read.
    unread: set[str] = field(default_factory=set)
    # Where each file lay before, as far as git knows.
    former_places: dict[str, list[str]] = field(default_factory=dict)

    def covers(self, place: str) -> bool:
        """Whether the snapshot can tell what has become of a file."""
        if place in self.read:
            return True
        in_scope = any(
            is_within(place, tree_root.place_of(tree_root.scope)) for tree_root in self.anchors
        )
        return in_scope and self.unread.isdisjoint([place, *folders_of(place)])


def propose_documents(caller: Caller, project: Project, snapshot: Snapshot) -> Proposal:
    known = known_records(project)
    findings = _Findings(warnings=list(snapshot.warnings))
    machine = (caller.origin.machine or "") if snapshot.path else ""
    standing = versions.standing_imports(project)
    for tree in snapshot.trees:
        _read_tree(project, machine, tree, known, versions.compared_with(tree, standing), findings)

    limits.IMPORT_RECORDS.check(len(findings.stated))

    covered = [each for each in known if findings.covers(each.place)]
    unmatched = matching.match(findings.stated, covered, (each.key for each in known))
    stated = _without_forgotten(project, findings)
    elsewhere = [
        each
        for each in known
        if not each.entry.statement.is_gone and not findings.covers(each.place)
    ]
    directory = relations.Directory(stated, elsewhere)
    supersessions = relations.find_supersessions(stated, elsewhere, directory)
    stated += _mark_superseded(stated, elsewhere, directory, findings.warnings)
    findings.warnings += _warnings_about(project, stated)

    provenance = {
        "migration_source": _MIGRATION_SOURCES[snapshot.method],
        "legacy_pid": snapshot.legacy_pid or "",
    }
    lines = [items.item_for(each, provenance, directory.references_of(each)) for each in stated]
    _untick_moved(project, zip(stated, lines, strict=True), findings)
    gone = [each for each in unmatched if not each.entry.statement.is_gone]
    # A zip may hold only the files that someone wanted to send.
    is_upload = any(tree.is_upload for tree in snapshot.trees)
    for each in gone:
        lines.append(items.item_for_gone(each))
        if is_upload and each.place not in findings.read:
            lines[-1].is_ticked = False
    details = PlanDetails(
        path=snapshot.path,
        commit=snapshot.commit,
        anchors=findings.anchors,
        supersessions=supersessions,
    )
    if not is_upload and any(
        _is_mass_loss(tree_root, covered, gone) for tree_root in findings.anchors
    ):
        details.is_mass_loss = True
        findings.warnings.insert(
            0, f"Most of what was imported from here is gone. Records to retire: {len(gone):,}."
        )
    plan = Plan(
        project=project,
        method=snapshot.method,
        source=", ".join(f"{tree.name}/{tree.scope}".rstrip("/") for tree in snapshot.trees),
        content_digest=snapshot.digest,
        legacy_pid=provenance["legacy_pid"],
        # Source code is the least surprising thing to leave out, so it comes last.
        skipped=[
            each.model_dump()
            for each in sorted(findings.skipped, key=lambda s: s.reason.startswith("not Markdown"))
        ],
        warnings=list(dict.fromkeys(findings.warnings)),
        details=details.as_json(),
    )
    return Proposal(plan, lines)


def ledger_of(project: Project) -> dict[str, Entry]:
    rows = Imported.objects.filter(project=project).order_by("id")
    return {row["key"]: Entry(**row) for row in rows.values("key", "place", "statement")}


def known_records(project: Project) -> list[Known]:
    imported = Record.objects.newest().filter(namespace=project.namespace).exclude(source_key="")
    records = {record.source_key: record for record in imported}
    ledger = ledger_of(project)
    return [
        Known(key, entry, records[key], entry.place)
        for key, entry in ledger.items()
        if key in records
    ]


def _read_tree(
    project: Project,
    machine: str,
    tree: Tree,
    known: Sequence[Known],
    earlier: Sequence[versions.Compared],
    findings: _Findings,
) -> None:
    drafts: dict[str, list[tuple[Draft, Statement]]] = {}
    unread = list(tree.skipped)
    working_copies = WorkingCopies(project)
    for file in tree.files:
        warnings: list[str] = []
        try:
            found = read_file(file, tree.name, warnings)
        except UnreadableError as error:
            unread.append(Skipped(path=file.path, reason=str(error)))
            continue
        working_copies.take_status(file, found, warnings)
        drafts[file.path] = [(draft, Statement.of(draft)) for draft in found]
        findings.warnings += [f"{file.path}: {warning}" for warning in warnings]
        if not found:
            reason = "has no entries" if file.content.strip() else "empty"
            findings.skipped.append(Skipped(path=file.path, reason=reason))

    words = {path: [said.words for _, said in found] for path, found in drafts.items()}
    tree_root = anchor_tree(project, machine, tree, words, [each.entry for each in known], earlier)
    tree_root.origin = origin_of_upload(tree, drafts, known) or tree_root.origin
    findings.anchors.append(tree_root)
    if tree.pid and not tree_root.is_checkout:
        findings.warnings.append(f"These files belong to another project, {tree.pid}.")
    earlier = [each for each in earlier if each.tree_root.origin == tree_root.origin]
    if held := versions.hold_back(tree_root, _differing(tree_root, drafts, unread, known), earlier):
        drafts = {path: pairs for path, pairs in drafts.items() if path not in held}
        unread += [Skipped(path=path, reason=_OLDER) for path in sorted(held)]
        findings.warnings.append(
            "This checkout lacks changes that were imported from another branch or clone. "
            f"Files that stay as Prism has them: {len(held):,}. Pull or merge to import them again."
        )
    findings.skipped += unread
    findings.unread |= {tree_root.place_of(each.path) for each in unread}
    for path, pairs in drafts.items():
        place = tree_root.place_of(path)
        if place not in findings.read:
            findings.read.add(place)
            findings.stated += [Stated(draft, path, place, said) for draft, said in pairs]
    for file in tree.files:
        if file.former_paths:
            former = [tree_root.place_of(path) for path in file.former_paths]
            findings.former_places[tree_root.place_of(file.path)] = former
    _follow_moves(tree_root, tree, drafts, known, earlier, findings)


def _differing(
    tree_root: TreeRoot, drafts: _Drafts, unread: Sequence[Skipped], known: Sequence[Known]
) -> list[str]:
    """The paths in the tree_root's scope whose records an import would add, change or retire."""
    before: dict[str, set[str]] = {}
    for each in known:
        said = each.entry.statement
        if not said.is_gone and is_within(each.place, tree_root.place_of(tree_root.scope)):
            path = each.place.removeprefix(f"{tree_root.origin}/")
            before.setdefault(path, set()).add(_gist(said))
    now = {path: {_gist(said) for _, said in pairs} for path, pairs in drafts.items() if pairs}
    skipped = {each.path for each in unread}
    return [
        path
        for path in before.keys() | now.keys()
        if before.get(path) != now.get(path) and skipped.isdisjoint([path, *folders_of(path)])
    ]


def _gist(said: Statement) -> str:
    return said.model_dump_json(exclude={"successor"})


def _follow_moves(
    tree_root: TreeRoot,
    tree: Tree,
    drafts: _Drafts,
    known: Sequence[Known],
    earlier: Sequence[versions.Compared],
    findings: _Findings,
) -> None:
    """Give the known records of files that moved their new places."""
    # A folder that only another branch has is not gone.
    gone_scopes = {
        each.tree_root.scope
        for each in earlier
        if each.comparison.is_scope_gone
        and not any(is_within(path, each.tree_root.scope) for path in each.comparison.lacking)
    }
    vanished = {tree_root.place_of(path) for path in (*tree.deleted, *gone_scopes)}

    def is_absent(place: str) -> bool:
        has_vanished = not vanished.isdisjoint([place, *folders_of(place)])
        return place not in findings.read and (has_vanished or findings.covers(place))

    by_place: dict[str, list[Known]] = {}
    for each in known:
        if is_within(each.place, tree_root.origin) and each.place not in findings.unread:
            by_place.setdefault(each.place, []).append(each)
    files = {
        tree_root.place_of(path): frozenset(said.words for _, said in pairs)
        for path, pairs in drafts.items()
    }
    words = {
        place: frozenset(e.entry.statement.words for e in alike if not e.entry.statement.is_gone)
        for place, alike in by_place.items()
    }
    left = set()
    for old, new in find_moves(files, findings.former_places, words, is_absent).items():
        if not findings.covers(new):
            continue
        left.update([old, *folders_of(old)])
        if new in by_place:
            # It was imported under both names. The records of the old one are retired.
            findings.read.add(old)
        else:
            for each in by_place[old]:
                each.place = new
    inherited = (e.tree_root.former_scopes for e in earlier if e.tree_root.scope == tree_root.scope)
    moved = {scope for scope in gone_scopes if tree_root.place_of(scope) in left}
    tree_root.former_scopes = sorted(moved.union(*inherited))


def _is_mass_loss(tree_root: TreeRoot, covered: Sequence[Known], gone: Sequence[Known]) -> bool:
    scope, lost = tree_root.place_of(tree_root.scope), {each.key for each in gone}
    before = [e for e in covered if is_within(e.place, scope) and not e.entry.statement.is_gone]
    kept = [each for each in before if each.key not in lost]
    if len({each.place for each in kept}) * 2 < len({each.place for each in before}):
        return True
    return len(kept) * 2 < len(before) and len(before) - len(kept) >= _MANY_RECORDS


def _without_forgotten(project: Project, findings: _Findings) -> list[Stated]:
    forgotten = forgotten_in(project.namespace)
    kept = []
    for each in findings.stated:
        if each.known and each.known.entry.statement.words == each.statement.words:
            kept.append(each)
        elif forgotten.covers(each.draft.text, *_keys_of(each, findings)):
            reason = "an entry was forgotten" if each.draft.is_entry else "it was forgotten"
            findings.skipped.append(Skipped(path=each.path, reason=reason))
        else:
            kept.append(each)
    return kept


def _untick_moved(
    project: Project, lines: Iterable[tuple[Stated, PlanItem]], findings: _Findings
) -> None:
    """What a person left out stays out when its file is renamed."""
    declined = [item for item in declined_items(project) if item.change == Change.NEW]
    marks = {mark for item in declined for mark in (item.key, item.payload.get("text_digest"))}
    for each, item in lines if marks else ():
        if item.change == Change.NEW:
            own = [item.payload["text_digest"], *_keys_of(each, findings)]
            item.is_ticked = marks.isdisjoint(own)


def _keys_of(each: Stated, findings: _Findings) -> list[str]:
    """Its own, and those that it would have had under its file's former names."""
    former = findings.former_places.get(each.place, [])
    return [each.key, *(matching.key_for(each, place) for place in former)]


def _mark_superseded(
    stated: Sequence[Stated],
    elsewhere: Sequence[Known],
    directory: relations.Directory,
    warnings: list[str],
) -> list[Stated]:
    """Returns the records outside the snapshot that it supersedes."""
    successors = relations.find_successors(stated, directory, warnings)
    outside = {each.key for each in elsewhere}
    added = [_restated(each) for each in elsewhere if each.key in successors]
    for each in (*stated, *added):
        before = each.known.entry.statement.successor if each.known else None
        # A successor that was not read this time may be the only one to say so.
        each.statement.successor = successors.get(each.key) or (
            before if before in outside else None
        )
        if each.statement.successor and each.statement.kind != Kind.TODO:
            each.statement.status = "superseded"
    return added


def _restated(known: Known) -> Stated:
    record, said = known.record, known.entry.statement
    draft = Draft(Kind(record.kind), record.text, record.title)
    return Stated(draft, record.source_file, known.entry.place, said.model_copy(), known.key, known)


def _warnings_about(project: Project, stated: Sequence[Stated]) -> Iterator[str]:
    listed = Record.objects.listed().filter(namespace=project.namespace)
    taken = set(listed.values_list("kind", "number"))
    for each in stated:
        said, known = each.statement, each.known
        before = known.entry.statement if known else None
        if said.number is not None and (not before or before.number != said.number):
            if (said.kind, said.number) in taken:
                label = f"{Kind(said.kind).prefix}-{said.number}"
                yield f"{each.path}: {label} is taken. It keeps its number, so two will share it."
            taken.add((said.kind, said.number))
        if known and _is_edited_on_both_sides(known, said):
            yield (
                f"{each.path}: {known.record.label} was also edited in Prism. "
                "That edit will be kept as an earlier revision."
            )


def _is_edited_on_both_sides(known: Known, said: Statement) -> bool:
    before = known.entry.statement.words
    if said.words == before:
        return False
    return words_of(known.record.title, known.record.text) not in (before, said.words)
