"""The review UI's forms. One that is refused comes back with the reason and all that was typed."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, QueryDict

from prism_core.admin_base import page
from prism_host.protocol.arguments import JsonObject
from prism_host.protocol.errors import PrismError


class VerbForm(forms.Form):
    """Its fields are named after a verb's arguments, which the verb then checks."""

    heading: str
    button: str
    # Which of a page's `detail_actions` it posts to.
    action = ""

    @property
    def arguments(self) -> JsonObject:
        """Those that were filled in."""
        return {name: value for name, value in self.cleaned_data.items() if value}


class TextField(forms.CharField):
    """Text of several lines, which browsers send with CRLF."""

    def __init__(self, **options: Any) -> None:
        super().__init__(strip=False, widget=forms.Textarea({"rows": 10}), **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")


def posted(request: HttpRequest) -> QueryDict | None:
    return request.POST if request.method == "POST" else None


def form_page(
    request: HttpRequest,
    form: VerbForm,
    submit: Callable[[], HttpResponse],
    *,
    back: str,
    template: str = "review/form_page.html",
    **context: Any,
) -> HttpResponse:
    """What `submit` answers, or else the form on a page of its own. Cancel leads to `back`."""
    error = None
    if form.is_valid():
        try:
            return submit()
        except PrismError as refusal:
            error = refusal
    return page(request, template, form.heading, form=form, error=error, back=back, **context)


def report(request: HttpRequest, outcome: str, warnings: list[str]) -> None:
    messages.success(request, outcome)
    for warning in warnings:
        messages.warning(request, warning)
