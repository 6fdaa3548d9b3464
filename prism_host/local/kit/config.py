"""prism.config.json: its shape, its JSON Schema, and reading it."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, Field, ValidationError

from prism_host.local.editors.config import ConfigFile, UnusableConfigError
from prism_host.local.kit import KIT_CONFIG_FILE, find_kit
from prism_host.protocol.arguments import JsonObject, Name, describe_problems
from prism_host.protocol.errors import NotFoundError
from prism_host.protocol.kit import (
    ContextLoader,
    DocType,
    DocTypeName,
    Ingestion,
    Section,
    Settings,
    Task,
)

SCHEMA_FILE = ".claude/prism.config.schema.json"

PipelineType = Literal["feature", "fix", "improvement"]


class ProjectInfo(Section):
    name: Name
    description: str = ""
    version: str = "1.0.0"


class Service(Section):
    name: Name
    path: str = Field(description="Relative to this file.")
    exists: bool = Field(False, description="Whether the folder was there when it was added.")
    git: bool = Field(False, description="Whether it is a git repository of its own.")
    remote: str | None = None


class Agents(Section):
    orchestration: list[Name] = []
    specialized: list[Name] = []


class Step(Section):
    agent: Name = Field(description="The `name` in the frontmatter of a file in .claude/agents.")
    when: str | None = Field(None, description="Makes the step conditional: it runs only if so.")


class Phase(Section):
    name: Name
    steps: list[Step] = Field(min_length=1)
    pause_for_approval: list[DocType] = Field(
        [], description="The phase ends only once the person has decided on these drafts."
    )


class Pipeline(Section):
    name: Name
    type: PipelineType
    scope: Literal["simple", "structural"] | None = Field(None, description="For a fix.")
    description: str = ""
    phases: list[Phase] = Field(min_length=1)

    @property
    def task(self) -> Task:
        return task_of(self.type, is_structural=self.scope == "structural")


class Config(Section):
    """The configuration of Prism's orchestration kit. `prism start` checks it."""

    schema_file: str = Field(SCHEMA_FILE, alias="$schema")
    project: ProjectInfo
    services: list[Service] = []
    agents: Agents = Field(default_factory=Agents)
    skills: list[Name] = []
    context_loader: ContextLoader = Field(default_factory=ContextLoader)
    file_conventions: dict[DocTypeName, str] = Field({}, description="Where each type is written.")
    ingestion: Ingestion = Field(default_factory=Ingestion)
    pipelines: list[Pipeline] = Field(min_length=1)

    @property
    def settings(self) -> Settings:
        return Settings(
            context_loader=self.context_loader,
            ingestion=self.ingestion,
            pipelines={pipeline.name: pipeline.task for pipeline in self.pipelines},
        )


def task_of(kind: PipelineType, *, is_structural: bool) -> Task:
    if kind == "fix":
        return "fix-structural" if is_structural else "fix-simple"
    return kind


def require_kit(folder: Path) -> Path:
    if root := find_kit(folder):
        return root
    raise NotFoundError(
        "kit_not_found",
        f"There is no {KIT_CONFIG_FILE} in {folder} or above it.",
        "Change to the project's folder, or add the kit there with `prism init .`.",
    )


def read_config(root: Path) -> Config:
    path = root / KIT_CONFIG_FILE
    try:
        return Config.model_validate(ConfigFile.read(path).settings)
    except ValidationError as error:
        raise UnusableConfigError(path, f"is not valid: {describe_problems(error)}") from None


def json_schema() -> JsonObject:
    schema = Config.model_json_schema()
    # What a flow leaves out comes from its type's defaults.
    del schema["$defs"]["Flow"]["required"]
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema


def unknown_keys(value: Any, path: str = "") -> Iterator[str]:
    if isinstance(value, BaseModel):
        yield from (path + key for key in value.model_extra or ())
        value = {name: getattr(value, name) for name in type(value).model_fields}
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from unknown_keys(item, f"{path}{key}.")
