"""Carries a fact about a project's name or a record's status back to the project or the record."""

from collections.abc import Collection, Sequence

from memory.hooks import before_change
from memory.models import Record
from memory.services.change import revise_record
from memory.services.rows import known_status
from prism_core.caller import Caller
from projects.models import Project
from projects.services.lifecycle import rename_project
from trigraph.models import Assertion, Entity
from trigraph.ontology import PROJECT
from trigraph.profiles import load_profile, load_props
from trigraph.props import NAME, Props
from trigraph.selectors import project_entity_id


def follow(caller: Caller, entity: Entity, props: Collection[str]) -> None:
    """Call it when something about these props was stated or retracted."""
    if entity.type_name == PROJECT and NAME in props:
        follow_project(caller, entity.project)
    elif entity.record_id and "status" in props:
        record = Record.objects.listed().filter(first_revision_id=entity.record_id).first()
        status = load_props(entity.id).get("status")
        if record and status and status != record.shown_status:
            revise_record(caller, record, status=str(status))


def with_known_status(entity: Entity, props: Props) -> Props:
    """A record's status has the same spelling in the graph, and other words are refused."""
    if entity.record_id is None or props.get("status") is None:
        return props
    record = Record.objects.defer("text").get(id=entity.record_id)
    before_change(record)
    return {**props, "status": known_status(record.kind, str(props["status"]))}


def follow_project(caller: Caller, project: Project) -> None:
    """Give the project its entity's names. One that was retracted or forgotten stops resolving.

    Every change to those names ends here, where it fails unless the caller may make it.
    """
    profile = load_profile(project_entity_id(project.id, project.pid))
    project.refresh_from_db()
    name = profile.props_at().get(NAME) or project.name
    held = dict.fromkeys(state.props.get(NAME) for state in profile.timeline)
    former = [each for each in held if each and each != name]
    if (name, former) != (project.name, project.former_names):
        rename_project(caller, project, name, former)


def keep_project_name(project: Project, imported: Sequence[Assertion]) -> None:
    """An import says what a project was called before Prism knew it, and never renames it."""
    for assertion in imported:
        is_known = assertion.valid_from >= project.created_at
        if assertion.entity.type_name == PROJECT and is_known:
            assertion.props.pop(NAME, None)
