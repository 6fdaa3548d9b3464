import json
import time
import uuid

import pytest

from prism_host.cli.hooks import respond
from prism_host.cli.hooks.events import Event, Reply
from prism_host.client.http import Access, Client
from tests.code.repository import Repository


class Conversation:
    """Runs the hooks in this process, with time enough for a busy machine."""

    def __init__(self, folder, editor="claude-code"):
        self.folder, self.editor, self.id = folder, editor, uuid.uuid4().hex

    def printed(self, hook, told):
        event, reply = Event(hook, self.editor, told), Reply(time.monotonic() + 120)
        respond(event, reply)
        text, record_ids = reply.compose()
        if text:
            reply.report(text, record_ids)
        return json.loads(event.answer(text)) if text else None

    def hook(self, hook, name, **fields):
        told = {"session_id": self.id, "cwd": str(self.folder), "hook_event_name": name}
        answer = self.printed(hook, told | fields)
        return answer["hookSpecificOutput"]["additionalContext"] if answer else ""

    def start(self, source="startup"):
        return self.hook("start", "SessionStart", source=source)

    def prompt(self, prompt):
        return self.hook("prompt", "UserPromptSubmit", prompt=prompt)

    def read(self, path):
        arguments = {"file_path": str(self.folder / path)}
        return self.hook("tool", "PreToolUse", tool_name="Read", tool_input=arguments)


@pytest.fixture
def rest(server):
    with Client(Access(server.url, server.operator_token), folder=server.project_root) as client:
        yield lambda verb, **arguments: client.call(verb, arguments)


@pytest.fixture
def harbor(server, rest, tmp_path, monkeypatch):
    """The checkout of a new project on the shared server, whose home this process then uses."""
    for name in ("PRISM_HOME", "HOME", "PROJECT_ROOT"):
        monkeypatch.setenv(name, server.env[name])
    repo = Repository.new(tmp_path / "harbor")
    repo.pid = rest("prism_create", name=f"app-{uuid.uuid4().hex[:8]}")["pid"]
    repo.commit(
        {
            "PRISM.md": f"---\npid: {repo.pid}\n---\n",
            "src/net.py": "MAX_RETRIES = 5\n\n\ndef parse_headers(lines):\n    return lines\n",
            "src/store/cache.py": "def evict_oldest(entries):\n    return entries[1:]\n",
            "tools/cache.py": "SIZE = 1\n",
        }
    )
    repo.call = lambda verb, **arguments: rest(verb, pid=repo.pid, **arguments)
    repo.remember = lambda text: repo.call("prism_remember", text=text)
    repo.conversation = lambda editor="claude-code": Conversation(repo.top, editor)
    return repo
