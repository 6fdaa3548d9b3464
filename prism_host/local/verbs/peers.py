"""Previewing an import from another memory tool. Only a person can: its store may lie anywhere."""

from collections.abc import Sequence
from pathlib import Path

from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.checkouts.identity import folders_of, look_up
from prism_host.local.git import work_tree_at
from prism_host.local.peers.stores import READERS, Wanted, find_store, read_store
from prism_host.local.verbs.dispatch import dispatch
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.peers import Peer


def preview_move(
    server: Server,
    working_folder: WorkingFolder,
    pid: str,
    peer: Peer,
    path: Path | None,
    *,
    only: Sequence[str] = (),
    everything: bool = False,
) -> JsonObject:
    project = look_up(server, pid)
    folders = folders_of(project, working_folder)
    # A worktree's folder is named after its branch, and the tools go by the main one's.
    trees = (work_tree_at(each) for each in folders)
    mains = [tree.shared_folder.parent for tree in trees if tree and not tree.is_submodule]
    mains = [each for each in mains if work_tree_at(each)]
    names = only or {project.name, *(each.name for each in mains or folders)}
    wanted = Wanted(names, list(dict.fromkeys([*folders, *mains])), bool(only), everything)
    found = find_store(peer, wanted, path)
    if peer in READERS:
        store = read_store(peer, found, wanted).model_dump(mode="json", exclude_defaults=True)
        arguments = {"pid": project.pid, "store": store}
        return dispatch(server, working_folder, "prism_import_memories", arguments)
    return dispatch(server, working_folder, "prism_ingest", {"pid": pid, "path": str(found)})
