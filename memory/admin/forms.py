"""The forms in which a person writes a record, and corrects one."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.http import QueryDict

from memory.models import Kind, Record
from memory.statuses import Status, statuses_of
from prism_core.admin_base import fingerprint
from prism_core.admin_forms import TextField, VerbForm
from prism_core.templatetags.review import words
from prism_host.protocol.arguments import Arguments, JsonObject, Tags
from prism_host.protocol.errors import PrismError
from prism_host.protocol.statuses import Priority

PERSONAL_NOTES = "personal"

_WRITTEN_BY_HAND = (Kind.NOTE, Kind.DECISION, Kind.TODO, Kind.SPEC, Kind.PLAN, Kind.RETRO)


class _Tagged(Arguments):
    tags: Tags


class TagsField(forms.CharField):
    def __init__(self) -> None:
        super().__init__(required=False, help_text="With commas between them.")

    def clean(self, value: Any) -> list[str]:
        try:
            return _Tagged.parse({"tags": super().clean(value).split(",")}).tags
        except PrismError as error:
            raise forms.ValidationError(error.message) from None


def _choices(codes: Sequence[str]) -> list[tuple[str, str]]:
    return [(code, words(code).capitalize()) for code in codes]


class WritingForm(VerbForm):
    heading = "Write a record"
    button = "Save"

    project = forms.ChoiceField()
    kind = forms.ChoiceField(choices=_choices(_WRITTEN_BY_HAND))
    title = forms.CharField(required=False)
    text = TextField(help_text="Markdown.")
    tags = TagsField()

    def __init__(
        self, data: QueryDict | None, query: QueryDict, projects: Sequence[tuple[str, str]]
    ) -> None:
        """`query` is that of the list which the person came from."""
        only = projects[0][0] if len(projects) == 1 else ""
        initial = {"project": query.get("project", only), "kind": query.get("kind__exact")}
        super().__init__(data, initial=initial)
        places = [("", "Choose where it belongs"), *projects, (PERSONAL_NOTES, "Personal notes")]
        self.fields["project"] = forms.ChoiceField(choices=places)

    def clean_kind(self) -> str:
        kind: str = self.cleaned_data["kind"]
        if self.cleaned_data.get("project") == PERSONAL_NOTES and kind != Kind.NOTE:
            raise forms.ValidationError(f"A {kind} belongs to a project. Choose one, or Note.")
        return kind


class CorrectionForm(VerbForm):
    action = "revise"
    button = "Save"

    title = forms.CharField(required=False, max_length=1000)
    text = TextField(help_text="New words make a new revision, and the earlier one is kept.")
    status = forms.ChoiceField()
    priority = forms.ChoiceField(choices=_choices(list(Priority)))
    tags = TagsField()
    seen = forms.CharField(widget=forms.HiddenInput, required=False)

    def __init__(self, data: QueryDict | None, record: Record) -> None:
        super().__init__(data, initial=editable(record) | {"seen": fingerprint(editable(record))})
        self.heading = f"Edit {record.label}"
        # Only a successor makes a record superseded.
        statuses = [each for each in statuses_of(record.kind) if each != Status.SUPERSEDED]
        offered = list(dict.fromkeys([*statuses, record.status]))
        self.fields["status"] = forms.ChoiceField(choices=_choices(offered))
        if record.kind != Kind.TODO:
            del self.fields["priority"]

    @property
    def arguments(self) -> JsonObject:
        """Only what the person changed."""
        return {name: self.cleaned_data[name] for name in self.changed_data if name != "seen"}


def editable(record: Record) -> dict[str, str]:
    fields = {name: getattr(record, name) for name in ("title", "text", "status", "priority")}
    return fields | {"tags": ", ".join(record.tags)}
