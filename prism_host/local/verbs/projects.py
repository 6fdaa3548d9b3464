"""The three ways to a project: create, bootstrap and clone."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import get_args

from prism_host.local.calls import WorkingFolder
from prism_host.local.checkouts import copies, identity, repository
from prism_host.local.checkouts.addresses import Address, any_same
from prism_host.local.checkouts.allowlist import confine, confine_project
from prism_host.local.checkouts.cloning import check_branch, clone_repository
from prism_host.local.checkouts.five_facts import check, converge
from prism_host.local.checkouts.flow import Call, flow, folder_lock
from prism_host.local.checkouts.instructions import FILE_NAMES, read_methodology
from prism_host.local.dfw import find_signatures
from prism_host.local.git import Head, ask_git, read_head, work_tree_around
from prism_host.local.home import project_root
from prism_host.local.locate import find_root, private_pid
from prism_host.local.snapshots.offers import list_offers
from prism_host.protocol.errors import ConflictError, NotFoundError, PrismError
from prism_host.protocol.projects import (
    Adopted,
    AdoptionArguments,
    BootstrapArguments,
    CloneArguments,
    CreateArguments,
    GitResult,
    KnownProject,
    LegacySignature,
    ProjectType,
    Strategy,
)


@flow(CreateArguments)
def create(call: Call, args: CreateArguments) -> Adopted:
    call.require_role("agent", untied=True)
    return _bootstrap(call, BootstrapArguments(**args.model_dump()))


@flow(BootstrapArguments)
def bootstrap(call: Call, args: BootstrapArguments) -> Adopted:
    return _bootstrap(call, args)


def _bootstrap(call: Call, args: BootstrapArguments) -> Adopted:
    folder = _choose_folder(call.working_folder, args)
    # A tied token may still bring in a checkout of its own project, which the server recognises.
    call.require_role("agent", untied=not folder.is_dir())
    with folder_lock(folder):
        if folder.is_dir():
            return _adopt(call, args, folder, args.strategy)
        if args.strategy not in (None, "create"):
            raise _missing(folder, "Use the strategy create, or prism_clone.")
        folder.mkdir(parents=True)
        with _removed_on_failure(folder):
            return _adopt(call, args, folder, args.strategy)


@flow(CloneArguments)
def clone(call: Call, args: CloneArguments) -> Adopted:
    address = None
    if args.github_repo:
        address = Address.parse(args.github_repo).seen_from(call.working_folder.path)
    check_branch(args.branch)
    if address and not args.name and not args.project_dir:
        args = CloneArguments.parse(args.model_dump() | {"name": address.repository_name})
    folder = _choose_folder(call.working_folder, args)
    call.require_role("agent", untied=True)
    with folder_lock(folder):
        if folder.exists():
            _require_checkout_of(address, folder)
            adopted = _adopt(call, args, folder)
            if args.branch and args.branch != adopted.git_result.branch:
                adopted.warnings.append(
                    f"The folder was there, and was not switched to {args.branch}."
                )
            return adopted
        if address is None:
            raise _missing(folder, "Pass github_repo to clone it, or use prism_create.")
        clone_repository(address, args.branch, folder, call.report)
        with _removed_on_failure(folder):
            return _adopt(call, args, folder, cloned=True)


def _choose_folder(working_folder: WorkingFolder, args: AdoptionArguments) -> Path:
    here = find_root(working_folder.path) or working_folder.path
    if args.project_dir:
        return confine_project(working_folder, args.project_dir)
    if args.name in (None, here.name) and here != project_root():
        return confine_project(working_folder, here)
    # Nobody named the place that a link in the root leads to, so not even a person follows it.
    usual = project_root() / args.required("name")
    return confine_project(working_folder, confine(replace(working_folder, confined=True), usual))


def _adopt(
    call: Call,
    args: AdoptionArguments,
    folder: Path,
    strategy: Strategy | None = None,
    *,
    cloned: bool = False,
) -> Adopted:
    call.report(0, 2, "Registering the project")
    if args.private:
        _require_hideable(folder)
    written = read_methodology(folder)
    # In a copy, PRISM.md holds the original's name.
    written_name = None if strategy == "bind" else written.field("project")
    survey = repository.survey(folder, args.name or written_name or folder.name)
    if strategy not in ("join", "bind") and (original := identity.original_of(call.server, survey)):
        copies.keep_answer(folder, original.pid, is_same=False)
        given = args.model_dump(include=set(AdoptionArguments.model_fields), exclude_defaults=True)
        raise copies.question(folder, original.pid, **given)
    signatures = find_signatures(folder, survey.name)
    head = read_head(folder) if survey.is_repository else Head()
    ptype = args.ptype or written.field("ptype")
    private = survey.is_repository and (args.private or bool(private_pid(folder)))
    binding = {
        "survey": survey.model_dump(),
        "strategy": strategy,
        "is_empty": not any(folder.iterdir()),
        "ptype": ptype if ptype in get_args(ProjectType) else None,
        "persona": args.persona,
        "private": private,
        "commit": head.commit,
    }
    bound = call.server.call("prism_bind", binding)
    project = KnownProject.model_validate(bound["project"])

    call.report(1, 2, "Writing the instruction files")
    synced = converge(project, folder)
    copies.keep_answer(folder, project.pid, is_same=True)
    return Adopted(
        pid=project.pid,
        name=project.name,
        project_dir=str(folder),
        persona=project.persona,
        private=bound["private"],
        mode="clone" if cloned else "register",
        strategy=bound["strategy"],
        git_result=GitResult(cloned=cloned, remote=survey.remote, **head._asdict()),
        sync_result=synced,
        migration_candidate=bool(signatures),
        legacy_signatures=[
            LegacySignature(kind=each.kind, path=str(each.path), legacy_pid=each.legacy_pid)
            for each in signatures
        ],
        offers=list_offers(folder, project.pid),
        invariant=check(project, folder),
        warnings=bound["warnings"] + synced.warnings,
    )


def _require_hideable(folder: Path) -> None:
    """Prism hides its files only at the top of a repository."""
    tree = work_tree_around(folder)
    if not tree or tree.top == folder:
        return
    if ask_git(folder, "check-ignore", "--", *FILE_NAMES).split() != list(FILE_NAMES):
        raise ConflictError(
            "cannot_be_private",
            f"The repository in {tree.top} would show Prism's files in {folder}.",
            "Run `git init` in the folder, or have that repository ignore it.",
        )


def _require_checkout_of(address: Address | None, folder: Path) -> None:
    if not repository.is_repository(folder):
        raise ConflictError(
            "not_a_repository",
            f"{folder} exists, and is not a git repository.",
            "Adopt it as it is with bootstrap_project (in a terminal there: "
            "`prism call bootstrap_project`), or clone under another name.",
        )
    if address and address.local_path and Path(address.local_path).resolve() == folder.resolve():
        return
    remotes = repository.remotes(folder)
    if address and not any_same(repository.spellings(address, folder), chain(*remotes)):
        raise ConflictError(
            "remote_mismatch",
            f"The remote of {folder} is {remotes[0][0] if remotes else 'not set'}, not {address}.",
            "Clone under another name, or leave out the address to register the folder as it is.",
        )


@contextmanager
def _removed_on_failure(new_folder: Path) -> Iterator[None]:
    try:
        yield
    except PrismError as error:
        # Either answer to the question needs the folder.
        if error.code != copies.QUESTION:
            shutil.rmtree(new_folder, ignore_errors=True)
        raise


def _missing(folder: Path, hint: str) -> NotFoundError:
    return NotFoundError("folder_not_found", f"There is no folder {folder}.", hint)
