"""The sizes past which input is refused. docs/security.md lists them, in this order."""

from dataclasses import dataclass

from prism_host.protocol.errors import TooLargeError

MEGABYTE = 1024 * 1024


@dataclass(frozen=True)
class Limit:
    subject: str
    maximum: int
    unit: str
    hint: str

    def check(self, size: int) -> None:
        if size > self.maximum:
            raise self.error()

    def error(self) -> TooLargeError:
        message = f"{self.subject} is over the limit of {self.maximum:,} {self.unit}."
        return TooLargeError("limit_exceeded", message, self.hint)


RECORD_BYTES = Limit("A record's text", MEGABYTE, "bytes (1 MB)", "Split it into several records.")
QUERY_CHARACTERS = Limit("A query", 4_000, "characters", "Ask with its key sentence.")
PROPS_CHARACTERS = Limit("A fact's props", 16_000, "characters", "Keep long text in a record.")
CAPTURE_CONTEXT = Limit("A capture's context", 4_000, "characters", "Put the rest in its text.")
BULK_RECORDS = Limit("A bulk call", 1_000, "records", "Send them in several calls.")
SNAPSHOT_FILES = Limit("A snapshot", 20_000, "files", "Import its subfolders one at a time.")
SNAPSHOT_BYTES = Limit(
    "A snapshot", 200 * MEGABYTE, "bytes (200 MB)", "Import its subfolders one at a time."
)
IMPORT_RECORDS = Limit("An import", 50_000, "records", "Import its subfolders one at a time.")
# Past a record's limit, since a log holds many records and UTF-16 doubles a text.
IMPORTED_FILE_BYTES = Limit("An imported file", 4 * MEGABYTE, "bytes (4 MB)", "Split it.")
YAML_ALIASES = Limit("A file's frontmatter", 20, "YAML aliases", "Write the values out.")
HISTORY_COMMITS = Limit(
    "A git history", 50_000, "commits on its main line", "Import a clone made with --depth 50000."
)
# A full snapshot grows by a third in base64.
REQUEST_BYTES = Limit("A request", 300 * MEGABYTE, "bytes (300 MB)", "Send it in several calls.")
EXPORT_BYTES = Limit(
    "An export", 2048 * MEGABYTE, "bytes (2 GB)", "Take one project at a time, with --pid."
)
BACKUP_GROWTH = Limit(
    "An unpacked backup", 500, "times its packed size", "Use a file that `prism backup` wrote."
)
NESTING = Limit("The nesting of JSON or YAML", 32, "levels", "Flatten it.")
