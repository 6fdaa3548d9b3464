"""The part of `prism hook stop` that keeps the exchange. The work goes on after the hook ends."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from prism_host.cli.hooks import connecting
from prism_host.cli.hooks.events import CLIENT_NAMES, Event
from prism_host.client.consent import Consent
from prism_host.local.home import Home, ServerConfig


def start(event: Event, root: Path, pid: str) -> None:
    """Without a person's yes for the project, the transcript is not even opened."""
    transcript = event.text("transcript_path", "transcriptPath")
    if not transcript or event.text("agent_id"):
        return
    consent = Consent(ServerConfig.from_environment(Home.from_environment()), pid)
    if not (consent.is_given or consent.ask(connecting.connect(event, root, pid))):
        return
    told = {
        "pid": pid,
        "root": str(root),
        "folder": event.folder,
        "editor": event.editor,
        "client": CLIENT_NAMES[event.editor],
        "transcript": str(Path(event.folder, Path(transcript).expanduser())),
        "last_answer": event.text("last_assistant_message", "prompt_response"),
    }
    # A file without a name, since a pipe would hold the hook until the other process has loaded.
    with tempfile.TemporaryFile() as handover:
        handover.write(json.dumps(told).encode())
        handover.seek(0)
        subprocess.Popen(
            [sys.executable, "-P", "-m", "prism_host.client.conversations"],
            cwd=root,
            stdin=handover,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
