"""The small pieces that the review UI's templates and list columns are made of."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils import dateformat, timezone
from django.utils.html import format_html
from django.utils.timesince import timesince

from prism_core.admin_hints import hint_on_page, without_verbs
from prism_core.markdown import render_markdown
from prism_core.schemas import shown

register = template.Library()
register.filter("json_text", shown)
register.filter("markdown", render_markdown)

_TONES = {
    "good": ("current", "accepted", "done", "succeeded", "promoted"),
    "caution": ("historical", "superseded", "blocked", "deprecated", "dropped", "doubted"),
    "bad": ("failed", "revoked", "destroyed", "rejected"),
    "accent": ("wip", "running", "in_progress"),
    "info": ("future", "queued", "open", "proposed", "draft"),
}


@register.simple_tag
def icon(name: str) -> str:
    return format_html('<span class="material-symbols-outlined" aria-hidden="true">{}</span>', name)


@register.filter
def words(code: str) -> str:
    return code.replace("_", " ").lower()


@register.filter
def badge(status: str) -> str:
    """A status or a mark, in the colour that it has on every page."""
    tone = next((tone for tone, statuses in _TONES.items() if status in statuses), "plain")
    return format_html('<span class="badge {}">{}</span>', tone, words(status)) if status else ""


@register.filter
def when(moment: datetime | str | None, before_day: str = "") -> str:
    """How long ago or, after a week, the day, following a word such as "on". Takes ISO text too."""
    if not moment:
        return ""
    local = timezone.localtime(datetime.fromisoformat(str(moment)))
    age = timezone.now() - local
    if not timedelta(0) <= age < timedelta(weeks=1):
        text = f"{before_day} {dateformat.format(local, 'j M Y')}".lstrip()
    elif age < timedelta(minutes=1):
        text = "just now"
    else:
        text = f"{timesince(local, depth=1)} ago"
    exact = dateformat.format(local, "j F Y, H:i T")
    return format_html('<time datetime="{}" title="{}">{}</time>', local.isoformat(), exact, text)


register.simple_tag(hint_on_page)


@register.filter
def advice(text: object) -> str:
    """A warning, without the sentences that are for a caller of verbs."""
    return without_verbs(str(text)) or str(text)


@register.filter
def named_in(pid: str | None, projects: Sequence[tuple[str, str]]) -> str:
    """A project's name as a list of choices has it, where namesakes show their PID."""
    return dict(projects).get(pid or "", "")


@register.filter
def pairs(mapping: Mapping[str, Any] | None) -> list[tuple[str, Any]]:
    """Like `.items`, which a key called "items" would hide from a template."""
    return list((mapping or {}).items())
