"""One run: the clients work while the killer kills, the server settles, and the checks follow."""

import shutil
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from math import inf
from random import Random
from threading import Event

import psycopg

from tests.faults import checks
from tests.faults.browser import Browser
from tests.faults.clients import Client
from tests.faults.doors import bridge_door, browser_door, rest_door
from tests.faults.hooks import HookRunner
from tests.faults.killer import VICTIMS, Killer
from tests.faults.ledger import Ledger
from tests.faults.tasks import graph, imports, mixes, records
from tests.support.live_server import eventually

# Four editors on the stdio bridge, four of each kind of program, a browser and the hooks.
CLIENTS = 18
SETTLING_SECONDS = 180
# So many make a project's search index a file. The other project's stays in memory.
_RECORDS_AT_FIRST = 2100


class Trial:
    def __init__(self, server, seed):
        self.server, self.seed = server, seed
        self.ledger, self.killer = Ledger(), Killer(server)
        self.faults, self.pids = [], []
        self.settling_seconds = 0

    def run(self, seconds, rounds):
        with self.door() as call:
            self.pids = [self._new_project(call, name) for name in ("harbor", "orchard")]
            _fill(call, self.pids[0])
            token = call("prism_token", {"action": "create", "name": "program", "role": "agent"})
        self._work(token["token"], seconds, rounds)
        stopped_at = time.monotonic()
        unfinished = self._settle()
        self.settling_seconds = time.monotonic() - stopped_at
        with self.door() as call, self.database() as database:
            self.faults = [
                *self.ledger.complaints,
                *checks.writes_are_there_once(self.ledger, database),
                *checks.changes_hold(self.ledger, database),
                *checks.writes_are_recalled(self.ledger.acknowledged, database, call),
                *checks.invariants_hold(self.server),
                # The server's chores may have begun jobs since, and those must end well too.
                *(unfinished or self._settle()),
            ]
        self.faults += self._compare_with_a_new_index()

    def door(self):
        return rest_door(self.server, self.server.operator_token)

    def database(self):
        return psycopg.connect(self.server.home.database_url, autocommit=True)

    def summary(self):
        ledger, acknowledged = self.ledger, self.ledger.acknowledged
        spooled = sum("spooled" in write.answer for write in acknowledged)
        forgotten = sum(write.is_forgotten for write in acknowledged)
        with self.database() as database:
            stored = checks.stored_rows(database)
            jobs, repeated = database.execute(
                "SELECT count(*), count(*) FILTER (WHERE attempts > 1) FROM prism_core_job"
            ).fetchone()
        unknown = [write for write in ledger.writes if write.answer is None]
        kept = sum((write.marker, write.place) in stored for write in unknown)
        lines = [
            f"Seed {self.seed}, {CLIENTS} clients, {len(ledger.successes):,} calls answered",
            *map(self._kills_of, VICTIMS),
            f"Acknowledged: {len(acknowledged):,} writes, {spooled} of them by the spool",
            f"  {_tally(Counter(write.kind for write in acknowledged))}",
            f"Changed afterwards: {len(ledger.states)} records. Forgotten: {forgotten}",
            f"Unacknowledged: {len(unknown)} writes, {kept} of them stored",
            f"Errors seen: {_tally(ledger.errors)}",
            f"Jobs: {jobs}, {repeated} of them interrupted and run again",
            f"Settled {self.settling_seconds:.0f} s after the clients stopped",
            *(f"FAULT: {fault}" for fault in self.faults[:20]),
            f"Faults: {len(self.faults)}",
        ]
        return "\n".join(lines)

    def _work(self, token, seconds, rounds):
        stopping = Event()
        with ExitStack() as doors, ThreadPoolExecutor(CLIENTS) as threads:
            clients = self._clients(doors.enter_context, token)
            list(threads.map(records.note, clients))
            # The first recall writes the large project's file.
            list(threads.map(records.recall, clients[:2]))
            working = [threads.submit(client.work, stopping) for client in clients]
            try:
                self.killer.run(Random(self.seed), seconds, rounds, self._is_serving_since)
            finally:
                stopping.set()
            for each in working:
                each.result()

    def _is_serving_since(self, moment):
        return len(self.ledger.answered_since(moment)) >= 2 * CLIENTS

    def _clients(self, enter, token):
        server, ledger, seeds = self.server, self.ledger, Random(self.seed)

        def four(door, mix, *, is_patient=True):
            return [
                Client(
                    enter(door(n)), ledger, Random(seeds.random()), pid, mix, is_patient=is_patient
                )
                for n, pid in enumerate(self.pids * 2)
            ]

        operators = four(lambda _: self.door(), mixes.OPERATOR)
        for number, operator in enumerate(operators):
            operator.duties = [*list(mixes.OPERATOR)[number :: len(operators)], records.forget]
        visit, call = enter(browser_door(server)), enter(self.door())
        return [
            *four(lambda n: bridge_door(server, f"editor-{n}"), mixes.EDITOR),
            *four(lambda _: rest_door(server, token), mixes.PROGRAM),
            *four(lambda _: self.door(), mixes.OPERATOR, is_patient=False),
            *operators,
            Browser(visit, self.database, call, ledger, Random(seeds.random()), self.pids[0]),
            HookRunner(server, enter(self.door()), ledger, Random(seeds.random())),
        ]

    def _new_project(self, call, name):
        pid = call("prism_create", {"name": name})["pid"]
        owner = Client(call, self.ledger, Random(name), pid, {})
        for key in graph.ENTITIES:
            owner.call("prism_entity", pid=pid, type_name="Component", initial_props={"key": key})
        imports.past_talk(owner)
        return pid

    def _compare_with_a_new_index(self):
        """The search index that lived through the kills must answer as one that is built afresh."""
        with self.door() as call:
            survived = checks.rankings(call, self.pids)
        self.server.stop()
        index = self.server.home.path / "index"
        if not any(index.glob("*.shard")):
            yield "the large project's search index is in no file"
        shutil.rmtree(index, ignore_errors=True)
        self.server.start()
        with self.door() as call:
            yield from checks.rankings_agree(survived, checks.rankings(call, self.pids))

    def _settle(self):
        """Only wait: nothing here nudges the server, which has to catch up by itself.

        Returns what is still unfinished when the time is up.
        """
        with self.door() as call, self.database() as database:
            with suppress(AssertionError):
                eventually(lambda: not any(self._unfinished(call, database)), SETTLING_SECONDS)
                return []
            return list(self._unfinished(call, database))

    def _unfinished(self, call, database):
        yield from checks.spool_is_empty(self.server)
        yield from checks.jobs_succeeded(self.ledger, database)
        yield from checks.index_has_caught_up(call)
        yield from checks.forgotten_words_are_in_no_file(self.ledger, self.server.home)
        yield from (f"an orphan is left: {title}" for title in self.killer.orphans())

    def _kills_of(self, victim):
        moments = [moment for name, moment in self.killer.kills if name == victim]
        waits = sorted(min(self.ledger.answered_since(at), default=inf) - at for at in moments)
        return (
            f"  {victim:22} killed {len(waits)}x, next answer after "
            f"{waits[len(waits) // 2]:.1f} s (median), {waits[-1]:.1f} s (longest)"
        )


def _fill(call, pid):
    for first in range(0, _RECORDS_AT_FIRST, 700):
        berths = [{"text": f"Berth {n}"} for n in range(first, first + 700)]
        call("prism_remember_many", {"pid": pid, "records": berths})


def _tally(counts):
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common()) or "none"
