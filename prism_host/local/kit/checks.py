"""Whether Claude Code could work with the kit in a folder, and what to mend if not."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from prism_host.local.checkouts.prism_md import Document
from prism_host.local.editors.config import ConfigFile
from prism_host.local.editors.entries import our_entry
from prism_host.local.editors.health import project_drift
from prism_host.local.kit import KIT_CONFIG_FILE
from prism_host.local.kit.config import Config, read_config, unknown_keys
from prism_host.local.kit.scaffold import AGENTS, BLANK, SKILLS, claude_code
from prism_host.local.locate import find_pid, is_folder
from prism_host.protocol.errors import NotFoundError, PrismError
from prism_host.protocol.health import Check
from prism_host.protocol.text import decode

_RESTORE = "Run `prism init .` in the project's folder"


@dataclass(frozen=True)
class Prompt:
    """An agent's or a skill's file."""

    path: str
    # None unless its frontmatter parses, and has a name and a description.
    name: str | None
    blanks: int


@dataclass
class Readiness:
    checks: list[Check] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return all(check.ok for check in self.checks)


def examine(root: Path, check_server: Callable[[str], Check]) -> Readiness:
    """`check_server` is given the project's PID."""
    found = Readiness()
    agents = read_agents(root)
    try:
        config = read_config(root)
    except PrismError as error:
        hint = f"Correct it; or move it away. {_RESTORE} to get a new one."
        found.checks.append(Check("Configuration", False, error.message, hint))
    else:
        found.checks.append(Check("Configuration", True, str(root / KIT_CONFIG_FILE)))
        found.checks += _pipelines(config, agents)
        found.warnings += _oddities(root, config)
    found.checks += [_server(root, check_server), _mcp_entry(root)]
    found.warnings += unfilled(root)
    return found


def read_agents(root: Path) -> list[Prompt]:
    return _read_prompts(root, f"{AGENTS}/**/*.md")


def unfilled(root: Path) -> list[str]:
    prompts = [*read_agents(root), *_read_prompts(root, f"{SKILLS}/*/SKILL.md")]
    return [f"{each.path} still has {each.blanks} {BLANK}." for each in prompts if each.blanks]


def _read_prompts(root: Path, pattern: str) -> list[Prompt]:
    prompts = []
    for path in sorted(filter(Path.is_file, root.glob(pattern))):
        text = decode(path.read_bytes())
        document = Document.parse(text)
        name = document.field("name") if document.field("description") else None
        prompts.append(Prompt(path.relative_to(root).as_posix(), name, text.count(BLANK)))
    return prompts


def _pipelines(config: Config, agents: Sequence[Prompt]) -> list[Check]:
    listed = [*config.agents.orchestration, *config.agents.specialized]
    users: dict[str, list[str]] = {name: [] for name in listed}
    for pipeline in config.pipelines:
        for agent in {step.agent: None for phase in pipeline.phases for step in phase.steps}:
            users.setdefault(agent, []).append(pipeline.name)
    defined = {each.name for each in agents}
    failures = [
        _missing_agent(name, pipelines, agents)
        for name, pipelines in users.items()
        if name not in defined
    ]
    names = Counter(pipeline.name for pipeline in config.pipelines)
    failures += [
        Check("Pipelines", False, f"Several are named {name}.", f"Rename one in {KIT_CONFIG_FILE}.")
        for name, count in names.items()
        if count > 1
    ]
    return failures or [Check("Pipelines", True, f"{', '.join(names)}; every agent exists")]


def _missing_agent(name: str, pipelines: Sequence[str], agents: Sequence[Prompt]) -> Check:
    where = f"a step of {', '.join(pipelines)}" if pipelines else "listed under `agents`"
    detail = f"{name} is {where}, but no file in {AGENTS} defines it."
    hint = f"Correct the name in {KIT_CONFIG_FILE}, or run `prism add agent {name}`."
    for each in agents:
        if Path(each.path).stem.lower().replace("-", "") == name.lower().replace("-", ""):
            hint = (
                f"Write {each.name} in {KIT_CONFIG_FILE}: that is the name in {each.path}."
                if each.name
                else f"Give {each.path} YAML frontmatter with a name and a description."
            )
            return Check("Pipelines", False, detail, hint)
    return Check("Pipelines", False, detail, f"{hint} `prism init .` restores the kit's own.")


def _oddities(root: Path, config: Config) -> Iterator[str]:
    if keys := list(unknown_keys(config)):
        yield f"Prism does not use these keys of {KIT_CONFIG_FILE}: {', '.join(keys)}."
    for service in config.services:
        if not is_folder(root / service.path):
            yield f"The service {service.name} has no folder at {service.path}."


def _server(root: Path, check_server: Callable[[str], Check]) -> Check:
    if not (pid := find_pid(root)):
        return Check("Server", False, f"{root} has no PID.", f"{_RESTORE}.")
    try:
        return check_server(pid)
    except NotFoundError:
        return Check("Server", False, f"It does not know {pid}.", f"{_RESTORE}.")
    except PrismError as error:
        return Check("Server", False, error.message, error.hint)


def _mcp_entry(root: Path) -> Check:
    target, name = claude_code(root), "MCP entry"
    reconnect = "Run `prism connect claude-code --scope project` there."
    try:
        entry = our_entry(target, ConfigFile.read(target.file).settings)
        problem = entry and project_drift(entry)
    except PrismError as error:
        return Check(name, False, error.message, error.hint)
    if entry is None:
        return Check(name, False, f"{target.file} does not run `prism mcp`.", reconnect)
    if problem:
        return Check(name, False, problem, reconnect)
    return Check(name, True, str(target.file))
