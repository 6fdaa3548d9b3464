"""mem0 with `infer=False`, on its local Qdrant store, in a worker process."""

import json
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psutil

from benchmarks.peers import models
from benchmarks.peers.environments import WORKERS, Environment, variables
from benchmarks.peers.plan import Project
from benchmarks.peers.processes import memory_cap
from benchmarks.peers.sessions import Peer, Row, Session, content
from benchmarks.sets import SetRecord
from benchmarks.systems import TOP


class Mem0(Peer):
    name = "mem0"
    version = "2.2.1"
    environment = Environment(
        name,
        pip=(f"mem0ai[nlp]=={version}", "fastembed==0.10.0", "spacy==3.8.*"),
        conda_data=("spacy-model-en_core_web_sm 3.8.*",),
    )

    def fill(self, home: Path, records: Sequence[SetRecord]) -> None:
        with self._worker("load_mem0.py", home, records) as session:
            for record in records:
                session.write(record)

    @contextmanager
    def open(self, project: Project, options: Mapping[str, Any]) -> Iterator[Session]:
        with self._worker("serve_mem0.py", self.new_home(project), project.records) as session:
            yield session

    @contextmanager
    def _worker(self, script: str, home: Path, records: Sequence[SetRecord]) -> Iterator[Session]:
        env = variables(home) | {
            "MEM0_TELEMETRY": "False",
            "EMBEDDING_MODEL": models.FASTEMBED_NAME,
            "EMBEDDING_FOLDER": str(models.embedding_model()),
            "FASTEMBED_CACHE_PATH": str(models.fastembed_cache()),
        }
        log = home / "stderr.log"

        def ask(**request: object) -> tuple[list[str], float]:
            assert worker.stdin
            assert worker.stdout
            print(json.dumps(request), file=worker.stdin, flush=True)
            if not (answer := worker.stdout.readline()):
                raise SystemExit(f"{self.name} failed:\n{log.read_text()[-2000:]}")
            found, milliseconds = json.loads(answer)
            return found, milliseconds

        began = time.perf_counter()
        with (
            memory_cap() as watch,
            log.open("w") as errors,
            subprocess.Popen(
                [self.programs / "python", WORKERS / script],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=errors,
                cwd=home,
                env=env,
                text=True,
            ) as worker,
        ):
            watch(worker.pid)
            yield Session(
                search=lambda query: ask(query=query, top=TOP),
                write=lambda record: ask(text=content(record), id=record.id)[1],
                process=psutil.Process(worker.pid),
                began=began,
            )
            ask(check=max((record.text for record in records[:20]), key=len))


def rows(scratch: Path) -> list[Row]:
    return [Row(Mem0.name, Mem0(scratch))]
