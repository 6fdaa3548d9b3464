"""Which known folder an uploaded zip is a part of. Only its files can tell, and never its name."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from posixpath import basename, dirname

from migration.documents.matching import Known
from migration.documents.payloads import Statement
from migration.readers.drafts import Draft
from prism_host.protocol.snapshots import Tree

# A corrected file keeps this share of its words. A short one says too little to tell.
_SHARED_WORDS = 0.6
_FEWEST_WORDS = 8
_MOST_NAMESAKES = 20


def origin_of_upload(
    tree: Tree, drafts: Mapping[str, Sequence[tuple[Draft, Statement]]], known: Iterable[Known]
) -> str | None:
    """The folder that has an earlier version of most of the zip's files."""
    if not tree.is_upload:
        return None
    by_name = defaultdict(list)
    for each in known:
        if not (said := each.entry.statement).is_gone:
            by_name[basename(each.place)].append(each)
            if _is_numbered(said):
                by_name[f"{said.kind}/{said.number}"].append(each)
    votes: Counter[str] = Counter()
    for path, pairs in drafts.items():
        folder = f"/{dirname(path)}".rstrip("/")
        origins = {
            dirname(each.place).removesuffix(folder)
            for draft, said in pairs[:_MOST_NAMESAKES]
            for name in (basename(path), f"{said.kind}/{said.number}")
            for each in by_name[name][:_MOST_NAMESAKES]
            if dirname(each.place).endswith(folder) and _is_version_of(each, path, draft, said)
        }
        votes.update(sorted(origins))
    origin, count = next(iter(votes.most_common(1)), ("", 0))
    return origin if count * 2 > sum(map(bool, drafts.values())) else None


def _is_version_of(known: Known, path: str, draft: Draft, said: Statement) -> bool:
    if known.entry.statement.words == said.words:
        return True
    # A number with a title, as in 0002-use-postgresql.md, names one document.
    is_named = _is_numbered(said) and re.search(r"\d[ _-]+[^\W\d_]", basename(path))
    return bool(is_named and basename(known.place) == basename(path)) or _is_alike(known, draft)


def _is_alike(known: Known, draft: Draft) -> bool:
    ours, theirs = (set(re.findall(r"\w+", each.text.casefold())) for each in (draft, known.record))
    shared = len(ours & theirs)
    return shared >= max(_FEWEST_WORDS, _SHARED_WORDS * len(ours | theirs))


def _is_numbered(said: Statement) -> bool:
    return said.number is not None and not said.is_entry
