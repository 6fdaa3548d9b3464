"""The types of entity and what may join them, as the templates' frontmatter declares them."""

from functools import cache
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict

from memory.models import Kind
from prism_host.local.home import TEMPLATES
from prism_host.protocol.arguments import suggest
from prism_host.protocol.errors import InvalidError
from prism_host.protocol.frontmatter import split_frontmatter

PROJECT = "Project"
PERSONA = "Persona"
# The one relation that each type declares for itself, in `supersedes`.
SUPERSEDES = "SUPERSEDES"


class EntityType(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    name: str
    # "system", or the ptype whose template declares it.
    zone: str
    # The first is the key, which tells two entities of this type apart.
    immutable: tuple[str, ...] = ("key",)
    # The usual ones. Any other is allowed too.
    mutable: tuple[str, ...] = ()
    # Each record of this kind gets an entity by itself.
    record: Kind | None = None
    # Not each, but only the imported ones that link to another record or are linked to.
    when_linked: bool = False
    aliases: bool = True
    supersedes: tuple[str, ...] = ()


class Ontology(BaseModel):
    """All that a project of one ptype may hold."""

    ptype: str
    types: dict[str, EntityType]
    # Each is a source type, a relation and a target type.
    references: frozenset[tuple[str, str, str]]

    def type_named(self, name: str) -> EntityType:
        for entity_type in self.types.values():
            if entity_type.name.casefold() == name.casefold():
                return entity_type
        raise InvalidError(
            "unknown_type",
            f"A project of ptype {self.ptype!r} has no type {name!r}.",
            suggest(name, self.types),
        )

    def type_for(self, kind: str) -> EntityType | None:
        return next((each for each in self.types.values() if each.record == kind), None)

    def permits(self, source: str, relation: str, target: str) -> bool:
        return (source, relation, target) in self.references

    def check_reference(self, source: str, relation: str, target: str) -> None:
        if self.permits(source, relation, target):
            return
        between = sorted(each[1] for each in self.references if each[::2] == (source, target))
        if self.permits(target, relation, source):
            hint = f"{target} {relation} {source} is, so swap the source and the target."
        elif between:
            hint = f"From {source} to {target}, choose from: {', '.join(between)}."
        else:
            hint = f"No relation leads from {source} to {target}. Say it in a note instead."
        raise InvalidError(
            "reference_not_permitted", f"{source} {relation} {target} is not declared.", hint
        )


@cache
def ontology_of(ptype: str) -> Ontology:
    """The system zone, and the ptype's own if it has a template."""
    zones = {"system": declarations("base"), ptype: declarations(ptype)}
    types = {
        name: EntityType(name=name, zone=zone, **fields)
        for zone, declared in zones.items()
        for name, fields in declared.get("types", {}).items()
    }
    references = {
        (source, rule["relation"], target)
        for declared in zones.values()
        for rule in declared.get("references", [])
        for source in rule.get("from", types)
        for target in rule.get("to", types)
    }
    references |= {(name, SUPERSEDES, old) for name in types for old in types[name].supersedes}
    return Ontology(ptype=ptype, types=types, references=frozenset(references))


def declarations(name: str) -> dict[str, Any]:
    """The frontmatter of `prism-<name>.md`, if there is such a template."""
    for template in TEMPLATES.glob("prism-*.md"):
        if template.stem == f"prism-{name}":
            text = template.read_text(encoding="utf-8")
            return dict(yaml.safe_load(split_frontmatter(text).frontmatter))
    return {}
