"""An editor that runs Prism's hooks, as real processes, in a checkout of its own."""

import json
import time

from prism_host.cli.hooks.events import HOOKS
from tests.code.repository import Repository
from tests.conversations.editors import Exchange, claude_code
from tests.faults.clients import GIVE_UP_SECONDS, Client
from tests.faults.tasks import imports, records


class HookRunner(Client):
    """A hook may stay silent. It must exit with 0, give nothing forgotten, and lose no turn."""

    def __init__(self, server, attempt, ledger, random):
        super().__init__(attempt, ledger, random, None, {_converse: 1})
        self.server, self.duties, self.said = server, [_converse], []
        self.pid = imports.new_project(self)
        self.checkout = Repository.new(server.home.path.with_name("checkout"))
        self.checkout.commit({"PRISM.md": f"---\npid: {self.pid}\n---\n", "src/net.py": "N = 5\n"})
        imports.past_talk(self)
        self.call("prism_remember", pid=self.pid, text="Never raise N in src/net.py.")

    def work(self, stopping):
        super().work(stopping)
        # The next stop hook sends whatever the ones before it could not.
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while self._turns_kept() < 2 * len(self.said) and time.monotonic() < deadline:
            self.run("stop", "one")
            time.sleep(2)
        for write in self.said:
            write.answer = {}

    def run(self, hook, session, **fields):
        exchanges = [
            Exchange(f"Why is {write.marker} slow?", f"{write.marker} lacks an index.")
            for write in self.said
        ]
        told = {"session_id": session, "cwd": str(self.checkout.top), **fields}
        told["transcript_path"] = str(claude_code(self.checkout.top, "one", exchanges))
        forgotten = [write for write in self.ledger.writes if write.is_forgotten]
        done = self.server.prism("hook", hook, input=json.dumps(told))
        if done.returncode or done.stderr:
            self.complain(f"the {hook} hook ended with {done.returncode}: {done.stderr[-300:]}")
        for write in forgotten:
            if write.marker in done.stdout:
                self.complain(f"{write} was forgotten, and the {hook} hook gave it")
        self.ledger.covered.add(f"hook {hook}")

    def _turns_kept(self):
        """Apart from the past exchange."""
        return self.call("prism_conversations status", pid=self.pid)["turns"] - 2


def _converse(runner):
    records.forget(runner)
    runner.said.append(runner.begin("exchange by a hook", rows=2))
    session, file = runner.word("w"), {"file_path": str(runner.checkout.top / "src/net.py")}
    for hook in HOOKS:
        runner.run(hook, session, prompt="What is the locker code?", tool_input=file)
    output = {"editor": "codex", "hook": "start", "characters": 9, "conversation": session}
    runner.call("prism_hook report", pid=runner.pid, output=output)
    runner.call("prism_checkpoint", pid=runner.pid, changed_at="2026-03-01")
