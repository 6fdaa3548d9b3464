"""A set's records, written out as Claude Code's transcripts of one project."""

import json
import os
import re
import subprocess
import sys
import time
import uuid
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from benchmarks.sets import SetRecord


def write_transcripts(
    records: Sequence[SetRecord], claude_home: Path, checkout: Path, *, output_bytes: int = 0
) -> int:
    """A transcript for each thread, in which person and agent take turns. Returns their size.

    With `output_bytes`, a tool's output of that length comes before each answer.
    """
    folder = claude_home / "projects" / re.sub("[^A-Za-z0-9]", "-", str(checkout))
    folder.mkdir(parents=True, exist_ok=True)
    threads = defaultdict(list)
    for record in records:
        threads[record.thread].append(record)
    output = [{"type": "tool_result", "content": "x" * output_bytes}]
    size = 0
    for turns in threads.values():
        session = str(uuid.uuid4())
        with (folder / f"{session}.jsonl").open("w", encoding="utf-8") as file:
            for number, turn in enumerate(turns):
                said: list[tuple[str, object]] = [("user", turn.text)]
                if number % 2:
                    answer = ("assistant", [{"type": "text", "text": turn.text}])
                    said = [("user", output), answer] if output_bytes else [answer]
                for role, content in said:
                    line = {
                        "type": role,
                        "message": {"role": role, "content": content},
                        "uuid": str(uuid.uuid4()),
                        "sessionId": session,
                        "timestamp": turn.occurred_at,
                        "cwd": str(checkout),
                    }
                    size += file.write(json.dumps(line) + "\n")
    return size


def import_transcripts(claude_home: Path, checkout: Path, pid: str) -> tuple[float, float]:
    """Run the real command. Returns its seconds, and its peak memory in megabytes."""
    checkout.mkdir(parents=True, exist_ok=True)
    (checkout / "PRISM.md").write_text(f"---\npid: {pid}\n---\n", encoding="utf-8")
    # A process's peak is never under its parent's, so a small one stands between them.
    measure = (
        "import resource, subprocess, sys;"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    command = [sys.executable, "-P", "-m", "prism_host", "ingest", "--conversations", "--yes"]
    homes = dict.fromkeys(["CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME"], str(claude_home))
    started = time.perf_counter()
    peak = subprocess.check_output(
        [sys.executable, "-c", measure, *command], cwd=checkout, env=os.environ | homes
    )
    return time.perf_counter() - started, int(peak) / (2**20 if sys.platform == "darwin" else 2**10)
