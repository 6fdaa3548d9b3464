"""The forms in which a person registers an entity, and says something about one."""

import json
from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from prism_core.admin_forms import VerbForm
from prism_core.schemas import shown
from prism_core.templatetags.review import words
from trigraph.models import Entity
from trigraph.ontology import PERSONA, PROJECT, ontology_of


class EntityForm(VerbForm):
    heading = "Add an entity"
    button = "Add"

    pid = forms.ChoiceField()
    type_name = forms.ChoiceField()
    key = forms.CharField(help_text="What identifies it for good, such as billing-api.")
    name = forms.CharField(required=False, help_text="What it is called now, if not by its key.")

    def __init__(
        self,
        data: QueryDict | None,
        pid: str | None,
        projects: Sequence[tuple[str, str]],
        ptypes: Sequence[str],
    ) -> None:
        super().__init__(data, initial={"pid": pid})
        # The others are made by Prism, for projects, agents and records.
        types = {
            name: name
            for ptype in ptypes
            for name, declared in ontology_of(ptype).types.items()
            if not declared.record and name not in (PROJECT, PERSONA)
        }
        self.fields["pid"] = forms.ChoiceField(label="Project", choices=projects)
        self.fields["type_name"] = forms.ChoiceField(label="Type", choices=types)


class FactForm(VerbForm):
    heading = "State a fact"
    action, button = "state_fact", "State it"

    predicate = forms.CharField(label="Property", widget=forms.TextInput({"list": "props"}))
    value = forms.CharField(required=False, help_text="Leave it empty to unset the property.")
    valid_from = forms.CharField(
        label="True since",
        required=False,
        widget=forms.TextInput({"placeholder": "Now, or YYYY-MM-DD"}),
    )
    is_tried = forms.BooleanField(label="It is only being tried", required=False)

    def clean_value(self) -> Any:
        typed = self.cleaned_data["value"]
        return typed_value(typed) if typed else None

    def clean(self) -> None:
        if self.cleaned_data.get("is_tried") and self.cleaned_data.get("valid_from"):
            self.add_error("valid_from", "Work in progress has no date until it is sealed.")


class LinkForm(VerbForm):
    heading = "Link it to another entity"
    action, button = "link", "Link"

    relation = forms.ChoiceField()
    target_uuid = forms.CharField(label="Entity", widget=forms.TextInput({"list": "entities"}))

    def __init__(self, data: QueryDict | None, entity: Entity) -> None:
        super().__init__(data)
        declared = ontology_of(entity.project.ptype).references
        relations = sorted({name for source, name, _ in declared if source == entity.type_name})
        choices = [(name, words(name).capitalize()) for name in relations]
        self.fields["relation"] = forms.ChoiceField(choices=choices)


class MergeForm(VerbForm):
    heading = "Merge another entity into it"
    action, button = "merge", "Merge"

    merge_uuid = forms.CharField(
        label="The same thing as",
        widget=forms.TextInput({"list": "entities"}),
        help_text="Its facts, names and links join this one's. You can undo that.",
    )


def typed_value(typed: str) -> Any:
    """A number, a truth value or a list stays one, and anything else is text."""
    try:
        return json.loads(typed, parse_int=_number, parse_float=_number, parse_constant=str)
    except (ValueError, RecursionError):
        return typed


def _number(typed: str) -> Any:
    """Only if it reads back as it was typed: 3.10 is a version, and 1e10 may be a hash."""
    number = json.loads(typed)
    return number if shown(number) == typed else typed
