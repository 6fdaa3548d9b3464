"""Working copies of the kit's documents, which only a person's approval puts in force."""

import re
from pathlib import PurePosixPath

from kit.models import Document
from kit.selectors import documents_of
from memory.statuses import EFFECTIVE, status_if_unknown, status_named
from migration.readers.drafts import Draft
from migration.readers.files import text_of
from prism_host.protocol.snapshots import SourceFile
from projects.models import Project


class WorkingCopies:
    def __init__(self, project: Project) -> None:
        # The newest version comes last, and so is the one that stays.
        documents = list(documents_of(project).order_by("version"))
        self._by_name = {(each.doc_type, each.slug): each for each in documents}
        documents.sort(key=lambda each: each.record.status in EFFECTIVE)
        self._by_words = {_words(each.record.text): each for each in documents}

    def take_status(self, file: SourceFile, drafts: list[Draft], warnings: list[str]) -> None:
        """Agents write "Accepted" into a draft before anyone has decided on it."""
        document = self._original_of(file) if self._by_name else None
        if not document or document.record.status in EFFECTIVE:
            return
        for draft in drafts:
            if draft.status in EFFECTIVE and not draft.is_entry:
                status = status_named(draft.kind, document.record.status)
                draft.status = status or status_if_unknown(draft.kind)
                warnings.append(
                    f"it is the working copy of {document}, whose status is "
                    f"{document.record.status}, so it counts as {draft.status}."
                )

    def _original_of(self, file: SourceFile) -> Document | None:
        """The one with the same words or, if it was edited since, with a name like SPEC_slug.md."""
        if same := self._by_words.get(_words(text_of(file, []))):
            return same
        name = PurePosixPath(file.path).stem.lower()
        doc_type = re.split(r"[-_]", name)[0]
        slugs = (name[gap.end() :] for gap in re.finditer(r"_|\A[a-z]+(-[0-9]+)?-", name))
        return next(filter(None, (self._by_name.get((doc_type, slug)) for slug in slugs)), None)


def _words(text: str) -> str:
    return " ".join(text.removeprefix("\ufeff").split())
