"""The answer that an agent would get from recall, and what the hooks have given unasked."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.contrib import admin
from django.db.models import Prefetch, QuerySet
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.html import format_html

from memory.models import HookOutput, Kind, Record
from memory.namespaces import INBOX, PERSONAL
from prism_core.admin_base import Menu, page
from prism_core.authentication import reviewer
from prism_core.dispatch import call_verb
from prism_core.templatetags.review import badge
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import PrismError
from projects.admin import InProjectAdmin, ProjectFilter
from projects.selectors import project_choices
from recall import unasked

MOST_HITS = 20

_ELSEWHERE = {PERSONAL.name: "Personal notes", INBOX.name: "Inbox"}


class RecallForm(forms.Form):
    query = forms.CharField(required=False)
    kind = forms.ChoiceField(required=False, choices=[("", "Any kind"), *Kind.choices])
    as_of = forms.CharField(
        required=False, widget=forms.TextInput({"placeholder": "Now, or YYYY-MM-DD, or a git tag"})
    )

    def __init__(self, data: Mapping[str, Any], places: Mapping[str, str]) -> None:
        super().__init__(data)
        self.fields["project"] = forms.ChoiceField(
            required=False, choices=[("", "All projects"), *places.items()]
        )

    @property
    def arguments(self) -> dict[str, Any]:
        given = {name: value for name, value in self.cleaned_data.items() if value}
        if place := given.pop("project", None):
            given["namespace" if place in _ELSEWHERE else "pid"] = place
        return given | {"limit": MOST_HITS}


def recall_page(request: HttpRequest) -> HttpResponse:
    caller = reviewer(request)
    places = dict(project_choices(caller)) | _ELSEWHERE
    form = RecallForm(request.GET, places)
    answer, error = None, None
    if form.is_valid() and form.cleaned_data["query"]:
        try:
            answer = call_verb(caller, "semantic_recall", form.arguments)
        except PrismError as refusal:
            error = refusal
        else:
            for hit in answer["results"]:
                hit["place"] = places.get(hit["pid"] or hit["namespace"])
                marks = [word.strip("[]") for word in hit["label"].split()[1:]]
                hit["marks"] = dict.fromkeys([hit["temporal"], *marks])
            answer["facts"] = list(map(_sealed_beside_tried, answer["facts"]))
    return page(request, "recall/recall.html", "Recall", form=form, answer=answer, error=error)


def _sealed_beside_tried(fact: JsonObject) -> JsonObject:
    """An agent is given work in progress as the state. A person sees both, prop by prop."""
    sealed = fact.get("sealed_state", fact["state"])
    held, tried = (state["props"] if state else {} for state in (sealed, fact["state"]))
    props = [
        (prop, held.get(prop), tried.get(prop), tried.get(prop) != held.get(prop))
        for prop in held | tried
        if prop != "name" or held.get(prop) != tried.get(prop)
    ]
    return fact | {"sealed": sealed, "props": props}


@admin.register(HookOutput)
class HookOutputAdmin(InProjectAdmin):
    menu = Menu("Memory", "bolt", "Given by hooks", position=90)
    when_empty = (
        "When an editor's hook gives its agent a briefing or a record, that is listed here for "
        "30 days. `prism connect` installs the hooks, and `prism doctor` says when each last ran."
    )
    list_display = ["given", "by_hook", "in_conversation", "project", "characters", "created"]
    list_display_links = None
    list_filter = [ProjectFilter, "editor", "hook"]
    search_fields = ["conversation"]
    search_help_text = "Filter by a conversation's id"

    def get_queryset(self, request: HttpRequest) -> QuerySet[HookOutput]:
        records = Prefetch("records", Record.objects.order_by("kind", "number"))
        outputs = unasked.visible_outputs(reviewer(request))
        return outputs.select_related("project").prefetch_related(records)

    def given(self, output: HookOutput) -> str:
        return render_to_string("recall/given.html", {"output": output})

    @admin.display(description="Hook")
    def by_hook(self, output: HookOutput) -> str:
        return badge(output.hook)

    @admin.display(description="Conversation")
    def in_conversation(self, output: HookOutput) -> str:
        link = '<a class="link" href="{}?q={}">{}</a> {} on {}'
        name = output.conversation
        return format_html(link, self.list_url, name, name[-8:], output.editor, output.machine)
