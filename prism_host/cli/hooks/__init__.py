"""`prism hook`: what an editor runs by itself. A hook never fails, waits long or starts Prism.

A hook runs at every prompt and every file read, and most of its time goes to loading modules.
So all but `connecting` and `handover` import next to nothing, not even pathlib or typing, and
those two are loaded only when they are needed.
"""

import os
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from prism_host.cli.hooks import events, ledger, recalling
from prism_host.cli.hooks.events import Event, Reply

# Two seconds, less what reporting and ending the process take on a busy machine.
_WORK_SECONDS = 1.6
_REPORT_SECONDS = 0.2


def run_hook(words: Sequence[str]) -> None:
    """Ends the process, with status 0: an editor takes any other as a failure or a refusal."""
    if not words or words[0] not in events.HOOKS:
        print(f"Use `prism hook` with one of: {', '.join(events.HOOKS)}.", file=sys.stderr)
        os._exit(0)
    try:
        _run(words[0], events.editor_in(words))
    finally:
        # An orderly exit takes its time, and may wait for what a worker holds.
        os._exit(0)


def _run(hook: str, editor: str) -> None:
    reply = Reply(deadline=time.monotonic() + _WORK_SECONDS - _age())
    trouble = _attempt(lambda: respond(Event.read(hook, editor), reply), reply.seconds_left)
    event, (text, record_ids) = reply.event, reply.compose()
    if event and text:
        sys.stdout.buffer.write(event.answer(text).encode(errors="replace"))
        sys.stdout.buffer.flush()
    ledger.note_run(event.editor if event else editor, hook, gave=bool(text), trouble=trouble)
    if event and text:
        _attempt(lambda: reply.report(text, record_ids), reply.seconds_left + _REPORT_SECONDS)


def _attempt(work: Callable[[], None], seconds: float) -> str:
    """The code of what went wrong, if anything did. An error's text might quote the prompt."""
    outcome = [ledger.OUT_OF_TIME]

    def run() -> None:
        try:
            work()
            outcome.append("")
        except Exception as error:
            outcome.append(str(getattr(error, "code", type(error).__name__)))

    worker = threading.Thread(target=run, daemon=True)
    worker.start()
    worker.join(seconds)
    return outcome[-1]


def respond(event: Event, reply: Reply) -> None:
    reply.event, hook = event, event.hook
    if hook == "compact" or (hook == "start" and event.text("source") in ("compact", "clear")):
        ledger.Conversation(event.conversation).reset()
    if hook in ("prompt", "tool"):
        recalling.recall(event, reply)
    elif hook in ("start", "stop"):
        from prism_host.cli.hooks import handover

        handover.run(event, reply)


def _age() -> float:
    """Seconds since this process began. Elsewhere than on Linux, the CPU time has to do."""
    if sys.platform == "linux":
        with suppress(OSError), open("/proc/self/stat", "rb") as status:
            ticks = int(status.read().rpartition(b")")[2].split()[19])
            age = time.clock_gettime(time.CLOCK_BOOTTIME) - ticks / os.sysconf("SC_CLK_TCK")
            # A sandbox may keep the two on different clocks.
            if 0 <= age < 60:
                return age
    return time.process_time()
