"""These forms only gather text. The verbs' own arguments judge it."""

from typing import get_args

from django import forms

from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.projects import ProjectType

_TYPES = [(name, name.capitalize()) for name in get_args(ProjectType)]


class ProjectForm(forms.Form):
    @property
    def arguments(self) -> JsonObject:
        return {name: value for name, value in self.cleaned_data.items() if value}


class CloneForm(ProjectForm):
    prefix = "clone"

    github_repo = forms.CharField(
        label="Git address",
        widget=forms.TextInput({"placeholder": "git@github.com:you/project.git"}),
    )
    name = forms.CharField(required=False, help_text="By default, the repository's.")
    branch = forms.CharField(required=False, help_text="By default, its main one.")
    private = forms.BooleanField(required=False, label="Private: change no tracked file")


class CreateForm(ProjectForm):
    prefix = "create"

    name = forms.CharField()
    project_dir = forms.CharField(
        label="Folder",
        required=False,
        help_text="By default, a new one. One that exists is adopted.",
    )
    ptype = forms.ChoiceField(label="Type", choices=_TYPES)
