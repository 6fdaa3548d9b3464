"""The part of the kit's configuration that the server acts on, with its defaults."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


def _lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


DocTypeName = Literal["adr", "spec", "tasks", "memory", "stack", "context"]
DocType = Annotated[DocTypeName, BeforeValidator(_lowered)]
Task = Literal["feature", "fix-simple", "fix-structural", "improvement"]

DOC_TYPES: tuple[DocTypeName, ...] = get_args(DocTypeName)
TASKS: tuple[Task, ...] = get_args(Task)


class Section(BaseModel):
    # People keep keys of their own in the file. `prism start` names them, in case one is a typo.
    model_config = ConfigDict(extra="allow", defer_build=True)


class ContextLoader(Section):
    doc_types: list[DocType] = Field(
        ["memory", "stack", "context", "adr", "spec", "tasks"],
        description="The types that load_context loads, in this order.",
    )
    score_threshold: float = Field(
        0.7, ge=0, le=1, description="query_rag keeps what scores this share of the best hit."
    )
    max_documents: int = Field(5, ge=1, le=200, description="Of each type.")
    total_limit: int = Field(30, ge=1, le=200, description="Of all types together.")
    max_chars: int = Field(24_000, ge=1000, description="For all the text of one answer.")


class Flow(Section):
    chunk_size: int = Field(ge=100, le=100_000, description="The longest passage in the index.")
    overlap: int = Field(ge=0, description="What a passage repeats of the one before it.")
    size_limit: int = Field(
        ge=100, description="The longest document; for spec and tasks, the longest section."
    )

    @model_validator(mode="after")
    def _advances(self) -> Self:
        if self.overlap > self.chunk_size // 2:
            raise ValueError(f"overlap ({self.overlap}) may be at most half of chunk_size")
        return self


_USUAL_FLOWS = {
    "adr": {"chunk_size": 5000, "overlap": 600, "size_limit": 5000},
    "spec": {"chunk_size": 2000, "overlap": 300, "size_limit": 1800},
    "tasks": {"chunk_size": 2500, "overlap": 400, "size_limit": 2000},
    "memory": {"chunk_size": 800, "overlap": 80, "size_limit": 600},
    "stack": {"chunk_size": 4000, "overlap": 500, "size_limit": 3500},
    "context": {"chunk_size": 3000, "overlap": 400, "size_limit": 2500},
}


def _with_usual_flows(flows: Any) -> Any:
    if not isinstance(flows, dict):
        return flows
    return {
        name: _USUAL_FLOWS.get(name, {}) | flow if isinstance(flow, dict) else flow
        for name, flow in (_USUAL_FLOWS | flows).items()
    }


class Ingestion(Section):
    flows: Annotated[dict[DocTypeName, Flow], BeforeValidator(_with_usual_flows)] = Field(
        {}, validate_default=True, description="Sizes in characters, by document type."
    )


class Settings(Section):
    """What the bridge sends along with a call. A caller that sends none gets these defaults."""

    context_loader: ContextLoader = Field(default_factory=ContextLoader)
    ingestion: Ingestion = Field(default_factory=Ingestion)
    # The project's pipelines, each with the kind of task that it is for.
    pipelines: dict[str, Task] = {}

    @property
    def task_by_pipeline(self) -> dict[str, Task]:
        return {str(task): task for task in TASKS} | self.pipelines
