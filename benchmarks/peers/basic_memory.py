"""Basic Memory, over MCP, on SQLite. A record is a file that is named by its number."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from benchmarks.peers import models
from benchmarks.peers.environments import Environment, run, variables
from benchmarks.peers.plan import Project
from benchmarks.peers.sessions import Part, Peer, Row, Session, content, mcp_client, text_of
from benchmarks.sets import SetRecord
from benchmarks.systems import TOP


class BasicMemory(Peer):
    name = "Basic Memory"
    version = "0.24.1"
    environment = Environment("basic-memory", pip=(f"basic-memory=={version}",))

    def fill(self, home: Path, records: Sequence[SetRecord]) -> None:
        notes = home / "basic-memory/notes"
        notes.mkdir(parents=True)
        for number, record in enumerate(records):
            (notes / f"{number}.md").write_text(content(record), encoding="utf-8")
        one_thread = {"BASIC_MEMORY_SEMANTIC_EMBEDDING_THREADS": "1"}
        run([self.programs / "basic-memory", "reindex"], _variables(home) | one_thread)

    @contextmanager
    def open(self, project: Project, options: Mapping[str, Any]) -> Iterator[Session]:
        ids = [record.id for record in project.records]

        def search(query: str) -> tuple[list[str], float]:
            arguments = {"query": query, "page_size": TOP, "output_format": "json", **options}
            result, milliseconds = client.call("search_notes", arguments)
            hits = json.loads(text_of(result))["results"]
            return [ids[int(hit["title"])] for hit in hits], milliseconds

        def write(record: SetRecord) -> float:
            note = {"title": str(len(ids)), "content": content(record), "directory": "notes"}
            ids.append(record.id)
            return client.call("write_note", note)[1]

        command = (self.programs / "basic-memory", "mcp")
        with mcp_client(command, _variables(_moved_in(self.new_home(project)))) as client:
            yield Session(search, write, client.process, client.began)


def _moved_in(home: Path) -> Path:
    """A copy's settings and database still name the original's folder, and would write there."""
    (home / ".basic-memory/config.json").unlink(missing_ok=True)
    with closing(sqlite3.connect(home / ".basic-memory/memory.db")) as database, database:
        database.execute("UPDATE project SET path = ?", [str(home / "basic-memory")])
    return home


def _variables(home: Path) -> dict[str, str]:
    return variables(home) | {
        "BASIC_MEMORY_NO_PROMOS": "1",
        "BASIC_MEMORY_AUTO_UPDATE": "false",
        "BASIC_MEMORY_FORCE_LOCAL": "true",
        "BASIC_MEMORY_SEMANTIC_EMBEDDING_MODEL": models.FASTEMBED_NAME,
        "BASIC_MEMORY_SEMANTIC_EMBEDDING_CACHE_DIR": str(models.fastembed_cache()),
    }


def rows(scratch: Path) -> list[Row]:
    # Its default floor of 0.55 suits another model, and would drop most right answers.
    options = {"search_type": "hybrid", "min_similarity": 0}
    return [Row(BasicMemory.name, BasicMemory(scratch), options, [Part.QUALITY], small_only=True)]
