"""PRISM.md: composing it from the templates, and telling whether a person has edited it."""

import hashlib
import re
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any, Self

import yaml

from prism_host.local.home import TEMPLATES
from prism_host.protocol import PID_PATTERN
from prism_host.protocol.frontmatter import split_frontmatter
from prism_host.protocol.projects import KnownProject

_SEAL = "<!-- Written by Prism ({}). Put your own rules in AGENTS.md. -->"
_COMMENT = re.compile(r"""^(?:[^'"\n]*[ \t])?#""", re.MULTILINE)
_PERSONA_LINE = re.compile(r"^persona[ \t]*:.*\n", re.IGNORECASE | re.MULTILINE)
_PID_VALUE = re.compile(rf"""^(pid:[ \t]*["']?){PID_PATTERN}""", re.IGNORECASE | re.MULTILINE)
_PROJECT_LINES = re.compile(r"^project[ \t]*:.*\n(?:[ \t].*\n|\r?\n)*+", re.MULTILINE)
# The end of a sentence, markup, and the @ with which Claude Code imports a file.
_NOT_PLAIN = re.compile(r"[.!?;]\s|[<>`@/\\]")
_MOST_NAME_WORDS = 3
_LONGEST_NAME = 64
_OUR_KEYS = {
    *("project", "pid", "ptype", "methodology_version"),
    *("composed_from", "composed_at", "override_chain"),
    # Never written, and removed where it is found: an agent would take it for its own name.
    "persona",
}


@dataclass(frozen=True)
class Document:
    # Every value is text, as it was written. None if the frontmatter does not parse.
    fields: dict[str, Any] | None
    body: str
    # Prism writes none in the frontmatter.
    has_comment: bool = False

    @classmethod
    def parse(cls, text: str) -> Self:
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        parts = split_frontmatter(text)
        if not parts.opening:
            return cls({}, text.strip())
        try:
            fields = yaml.load(parts.frontmatter, yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError):
            fields = None
        has_comment = bool(_COMMENT.search(parts.frontmatter))
        return cls(fields if isinstance(fields, dict) else None, parts.body.strip(), has_comment)

    def field(self, name: str) -> str | None:
        value = (self.fields or {}).get(name)
        return value if isinstance(value, str) else None

    @property
    def is_hand_edited(self) -> bool:
        """The file carries its own checksum, so every machine can tell."""
        if self.fields is None or not {key.lower() for key in self.fields} <= _OUR_KEYS:
            return True
        is_sealed = not self.body or self.reads_as(_sealed(self.body.partition("\n")[2]))
        return self.has_comment or not is_sealed

    def reads_as(self, body: str) -> bool:
        """Spacing is no edit: editors and formatters change it unasked."""
        return self.body.split() == body.split()


def compose(project: KnownProject, current: Document) -> str | None:
    """The text that PRISM.md should have, or None if it has it."""
    sources = ["prism-base.md", f"prism-{project.ptype}.md"]
    base, overlay = map(template, sources)
    fields: dict[str, Any] = {
        **({"project": project.name} if _is_plain(project.name) else {}),
        "pid": project.pid,
        "ptype": project.ptype,
        "methodology_version": base.field("methodology_version"),
        "composed_from": sources,
        "composed_at": current.field("composed_at"),
        # Named whether or not it exists, since the file must be the same on every machine.
        "override_chain": [*sources, "ORG.md"],
    }
    body = _sealed(f"{base.body}\n\n{overlay.body}")
    if fields == current.fields and current.reads_as(body) and not current.has_comment:
        return None
    fields["composed_at"] = datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    fields["methodology_version"] = int(fields["methodology_version"])
    frontmatter = yaml.safe_dump(
        fields, sort_keys=False, allow_unicode=True, default_flow_style=None, width=1000
    )
    return f"---\n{frontmatter}---\n{body}\n"


def correct_identity(text: str, pid: str) -> str:
    """A hand-edited file with only the lines mended that would mislead an agent."""
    parts = split_frontmatter(text)
    mended = _PID_VALUE.sub(rf"\g<1>{pid}", _PERSONA_LINE.sub("", parts.frontmatter))
    written = Document.parse(text)
    # In a file that Prism never composed, that line is a person's.
    if "composed_from" in (written.fields or {}) and not _is_plain(written.field("project") or ""):
        mended = _PROJECT_LINES.sub("", mended)
    return "".join(parts._replace(frontmatter=mended))


@cache
def template(name: str) -> Document:
    return Document.parse((TEMPLATES / name).read_text(encoding="utf-8"))


def checksum(body: str) -> str:
    """Spacing does not count."""
    return hashlib.sha256(" ".join(body.split()).encode(errors="replace")).hexdigest()[:12]


def _sealed(body: str) -> str:
    return f"{_SEAL.format(checksum(body))}\n\n{body}"


def _is_plain(name: str) -> bool:
    """Agents obey PRISM.md, so it leaves out a name that could pass for an instruction."""
    is_short = len(name) <= _LONGEST_NAME and len(name.split()) <= _MOST_NAME_WORDS
    return is_short and name.isprintable() and not _NOT_PLAIN.search(name)
