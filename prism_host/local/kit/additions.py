"""Adding a service, an agent, a pipeline or a skill. Each edit keeps all else in the file."""

import os
import re
from collections.abc import Callable
from pathlib import Path

from prism_host.local.calls import Server
from prism_host.local.checkouts import repository
from prism_host.local.checkouts.flow import folder_lock
from prism_host.local.editors.config import ConfigFile, Settings
from prism_host.local.kit import KIT_CONFIG_FILE
from prism_host.local.kit.checks import read_agents
from prism_host.local.kit.config import Service, read_config
from prism_host.local.kit.scaffold import (
    AGENTS,
    KIT,
    SKILLS,
    default_config,
    render,
    require_inside,
    write_new,
)
from prism_host.local.locate import find_pid, is_folder
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import ConflictError, InvalidError
from prism_host.protocol.kit import Task

# What Claude Code accepts as the name of an agent or a skill.
_NAME = re.compile(r"(?=.{1,64}$)[a-z][a-z0-9]*(-[a-z0-9]+)*")
_SERVICE_NAME = re.compile(r"\w[\w.-]{0,63}")


def add_service(server: Server, root: Path, name: str, folder: Path | None) -> tuple[Service, bool]:
    """Its entry, and whether it is in the graph. Adding it again refreshes what was detected."""
    _check_name(name, _SERVICE_NAME, "letters, digits, dots and hyphens")
    known = next((each for each in read_config(root).services if each.name == name), None)
    folder = folder or root / (known.path if known else name)
    remote = next((spellings[0] for spellings in repository.remotes(folder)), None)
    service = Service(
        name=name,
        path=Path(os.path.relpath(folder, root)).as_posix(),
        exists=is_folder(folder),
        git=repository.is_repository(folder),
        # The file is committed, so it holds no address that is a path on this machine.
        remote=str(remote) if remote and not remote.local_path else None,
    )
    is_component = _make_component(server, _pid_of(root), service)

    def register(file: ConfigFile, settings: Settings) -> None:
        services = file.section(settings, "services", list)
        if entry := next((each for each in services if each["name"] == name), None):
            entry.update(service.model_dump())
        else:
            services.append(service.model_dump())

    _edit(root, register)
    return service, is_component


def add_agent(root: Path, name: str) -> tuple[str, bool]:
    """Its file, and whether that is new."""
    _check_name(name)
    is_built_in = name in read_config(root).agents.orchestration
    existing = next((each for each in read_agents(root) if each.name == name), None)
    path = existing.path if existing else f"{AGENTS}/{name}.md"
    is_new = write_new(root, path, render(KIT / "new-agent.md", {"name": name}))
    if not is_built_in:
        _enlist(root, name, "agents", "specialized")
    return path, is_new


def add_skill(root: Path, name: str) -> tuple[str, bool]:
    """Its file, and whether that is new."""
    _check_name(name)
    read_config(root)
    path = f"{SKILLS}/{name}/SKILL.md"
    is_new = write_new(root, path, render(KIT / "new-skill.md", {"name": name}))
    _enlist(root, name, "skills")
    return path, is_new


def add_pipeline(root: Path, name: str, task: Task) -> None:
    """It starts as a copy of the kit's own pipeline for this kind of task."""
    _check_name(name)
    read_config(root)
    usual: JsonObject = next(each for each in default_config()["pipelines"] if each["name"] == task)

    def register(file: ConfigFile, settings: Settings) -> None:
        if any(each["name"] == name for each in settings["pipelines"]):
            raise ConflictError(
                "pipeline_exists",
                f"There is a pipeline {name!r} already.",
                f"Edit it in {KIT_CONFIG_FILE}, or choose another name.",
            )
        settings["pipelines"].append(usual | {"name": name})

    _edit(root, register)


def _make_component(server: Server, pid: str, service: Service) -> bool:
    """False in a research project, whose graph has no such type."""
    name = service.name
    props = {"key": name, "name": name, "path": service.path, "repo_url": service.remote}
    known = {prop: value for prop, value in props.items() if value}
    try:
        server.call("prism_entity", {"pid": pid, "type_name": "Component", "initial_props": known})
    except InvalidError as error:
        if error.code != "unknown_type":
            raise
        return False
    return True


def _enlist(root: Path, name: str, *keys: str) -> None:
    def register(file: ConfigFile, settings: Settings) -> None:
        for key in keys[:-1]:
            settings = file.section(settings, key, dict)
        if name not in (names := file.section(settings, keys[-1], list)):
            names.append(name)

    _edit(root, register)


def _edit(root: Path, alter: Callable[[ConfigFile, Settings], None]) -> None:
    require_inside(root, KIT_CONFIG_FILE)
    with folder_lock(root):
        file = ConfigFile.read(root / KIT_CONFIG_FILE)
        if change := file.change(lambda settings: alter(file, settings)):
            change.apply()


def _check_name(
    name: str, shape: re.Pattern[str] = _NAME, allowed: str = "small letters, digits and hyphens"
) -> None:
    if not shape.fullmatch(name):
        raise InvalidError(
            "invalid_name",
            f"{name[:80]!r} cannot be a name here.",
            f"Use up to 64 {allowed}, such as order-export.",
        )


def _pid_of(root: Path) -> str:
    if pid := find_pid(root):
        return pid
    raise ConflictError("not_a_project", f"{root} has no PID.", "Run `prism init .` there.")
