"""One client: it does a seeded mix of tasks, and notes each write in the ledger."""

import time
from contextlib import suppress
from uuid import uuid4

from tests.faults.doors import DONE, OUTAGES, CallError
from tests.faults.ledger import Write

_RETRY_SECONDS = 0.25
GIVE_UP_SECONDS = 300


class UnansweredError(Exception):
    """A call failed for good, so the rest of its task is left undone."""


class Client:
    """A patient one retries with the same `request_id`. Others leave a write's fate unknown.

    A task is a function of the client. `mix` says how often each is chosen.
    """

    def __init__(self, attempt, ledger, random, pid, mix, *, is_patient=True):
        self.attempt, self.ledger, self.random, self.pid = attempt, ledger, random, pid
        self.mix, self.is_patient = mix, is_patient
        self.notes = []
        # The tasks that it does first and to their end, so that even a short trial has done each.
        self.duties = []

    def work(self, stopping):
        while self.duties or not stopping.wait(self.random.uniform(0, 0.3)):
            (task,) = self.duties[-1:] or self.random.choices(list(self.mix), self.mix.values())
            with suppress(UnansweredError):
                task(self)
            del self.duties[-1:]
        # However it fared, it must be served again in the end.
        self.is_patient = True
        with suppress(UnansweredError):
            self.remember()

    def goes_on(self):
        """Whether to take a task's next step. Stopping leaves its state for the checks to see."""
        return bool(self.duties) or self.random.random() < 0.5

    def remember(self, text="The gauge was checked at dawn under {}.", pid=None):
        write = self.begin("note", pid=pid)
        self.send(write, "prism_remember", pid=pid or self.pid, text=text.format(write.marker))
        return write

    def begin(self, kind, place=None, *, pid=None, marker=None, rows=1):
        write = Write(kind, marker or self.word("mk"), place or f"project:{pid or self.pid}", rows)
        self.ledger.writes.append(write)
        return write

    def word(self, prefix):
        return f"{prefix}{self.random.getrandbits(48):012x}"

    def send(self, write, entry, **arguments):
        write.answer = self.call(entry, **arguments)
        # Equal texts are stored once, which would otherwise hide a retry that ran again.
        if write.answer.get("duplicate") or write.answer.get("duplicates"):
            self.complain(f"{write} was carried out twice")
        return write.answer

    def finish(self, entry, **arguments):
        """Make a call that starts a job, and wait for the job's result."""
        answer = self.call(entry, wait=0, **arguments)
        while "job_id" in answer and answer["status"] in ("queued", "running"):
            time.sleep(_RETRY_SECONDS)
            answer = self.call("prism_job", job_id=answer["job_id"])
        return answer.get("result") or answer

    def change(self, entry, record, **arguments):
        """A call about one record, which a browser makes with a button instead."""
        self.call(entry, **arguments)

    def call(self, entry, **arguments):
        """`entry` is a verb's name, and then its action if it has any."""
        verb, _, action = entry.partition(" ")
        arguments |= {"request_id": uuid4().hex} | ({"action": action} if action else {})
        answer = self.retrying(entry, lambda: self.attempt(verb, arguments))
        self.ledger.covered.add(entry)
        return answer

    def retrying(self, name, attempt):
        deadline = time.monotonic() + GIVE_UP_SECONDS
        while (began := time.monotonic()) < deadline:
            try:
                answer = attempt()
            except CallError as error:
                self.ledger.count_error(error.code)
                if error.code not in {*OUTAGES, DONE}:
                    self.complain(f"{name} answered {error}")
                if error.code not in OUTAGES or not self.is_patient:
                    raise UnansweredError from None
                time.sleep(_RETRY_SECONDS)
            else:
                if not answer.get("spooled"):
                    self.ledger.successes.append((began, time.monotonic()))
                return answer
        self.complain(f"{name} got no answer in {GIVE_UP_SECONDS} s")
        raise UnansweredError

    def complain(self, complaint):
        self.ledger.complaints.append(complaint)
