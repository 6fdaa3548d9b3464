"""Which files an import leaves alone."""

import re
from pathlib import PurePosixPath

from prism_host.protocol import limits
from prism_host.protocol.exports import is_exported
from prism_host.protocol.snapshots import Method

MARKDOWN = (".md", ".markdown", ".mdx")
TEXT = (*MARKDOWN, ".txt", ".text", ".rst", ".adoc")
# A Kubernetes-style proposal keeps its status and date in this file, beside its README.
METADATA, DESCRIBED = "kep.yaml", "README.md"

_FOREIGN_FOLDERS = {"node_modules", "site-packages", "venv", "__pycache__", "__macosx"}
_REASONS = {
    r"\..*": "a hidden file",
    r"_template.*|m?adr-template.*": "a template",
    r"((adr-?)?[0-9x]+[-_])?((m?adr|decision)[-_])?template\.\w+": "a template",
    r"dfw-.*\.md": "one of DFW's own manuals",
    r"memory_maintenance\.md": "Serena's own manual",
    r"(claude|agents|prism|gemini)(\.local)?\.md": "an instruction file",
    r"(requirements.*|constraints|cmakelists|robots)\.txt": "configuration, not a document",
}


def reason_to_skip_folder(name: str) -> str | None:
    name = name.lower()
    if name == ".dfw":
        return "DFW's personal settings"
    if name.startswith("."):
        return "a hidden folder"
    if name.startswith("_template"):
        return "templates"
    return "dependencies or generated files" if name in _FOREIGN_FOLDERS else None


def reason_to_skip_file(name: str, size: int, method: Method) -> str | None:
    name = name.lower()
    if method == "dfw" and PurePosixPath(name).suffix not in MARKDOWN:
        return "not Markdown"
    if PurePosixPath(name).suffix not in TEXT and name != METADATA:
        return "not Markdown or text"
    for pattern, reason in _REASONS.items():
        if re.fullmatch(pattern, name):
            return reason
    limit = limits.IMPORTED_FILE_BYTES
    return limit.error().message if size > limit.maximum else None


def reason_to_skip_content(content: bytes) -> str | None:
    """An export would double every record, and may hold other projects and personal notes."""
    return "part of a Prism export" if is_exported(content) else None
