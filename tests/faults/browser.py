"""A person in the review UI, who opens every page and changes records with its buttons."""

import re
from contextlib import suppress
from functools import partial
from itertools import count

import psycopg

from tests.faults.clients import GIVE_UP_SECONDS, Client
from tests.faults.doors import CallError
from tests.faults.tasks import changes, imports, records
from tests.site.pages import PAGES
from tests.support.live_server import eventually

# How to find a record's row in a queue.
_DOUBT = "SELECT id FROM memory_anchors WHERE record_id = %(id)s"
_PAIR = "SELECT id FROM memory_pair WHERE earlier_id = %(id)s AND later_id = %(by)s"
_VERDICT = "SELECT id FROM memory_verdict WHERE earlier_id = %(id)s"
OPENED = [page for page, status in PAGES.items() if status == 200 and "$" not in page]


class Browser(Client):
    """After an error it presses the button again, which must then do nothing twice."""

    def __init__(self, visit, database, attempt, ledger, random, pid):
        tasks = [partial(_change, steps) for steps in changes.STEPS]
        tasks += [records.forget, changes.draft, _write, _rework, _keep_a_turn, _open_every_page]
        super().__init__(attempt, ledger, random, pid, dict.fromkeys(tasks, 1))
        self.visit, self.database, self.duties = visit, database, tasks

    def change(self, entry, record, **arguments):
        verb, action = entry.split()
        if verb == "prism_anchors":
            self.call(entry, **arguments)
        elif verb == "prism_review_drafts":
            self.decide("memory/document", record, action)
        elif verb == "prism_review_pairs":
            row = self._row(_VERDICT if action == "undo" else _PAIR, arguments)
            self.decide("memory/pair", row, action)
        elif "doubted" in self.ledger.states.get(record, [()])[0]:
            row, typed = (
                self._row(_DOUBT, {"id": record}),
                arguments.get("text", arguments.get("by")),
            )
            self.decide("memory/anchors", row, action, **{f"{row}-{action}": typed or ""})
        else:
            fields = {name: arguments[name] for name in arguments.keys() & {"by", "text"}}
            fields |= {"status": "active"} if action == "revise" else {}
            self.press("memory/record", record, action.replace("update", "reopen"), **fields)

    def decide(self, queue, row, decision, **fields):
        self._post(queue, decision, f"{queue}/", {"decision": decision, "selected": row, **fields})

    def add(self, model, **fields):
        return self._post(model, "add_view", f"{model}/add/", fields)

    def press(self, model, row, action, **fields):
        return self._post(model, action, f"{model}/{row}/change/", {"action": action, **fields})

    def open(self, page):
        return self.retrying(page, partial(self.visit, page))["html"]

    def _post(self, model, action, page, form):
        name, presses = f"{model} {action}", count()

        def press():
            is_repeat, answer = next(presses) > 0, self.visit(page, form)
            # A form that is refused comes back, and any other refusal is on the next page.
            shown = self.open(answer["next"]) if answer["next"] else "toast error"
            if 'toast error">The database did not answer' in shown:
                raise CallError("database_unavailable")
            if "toast error" in shown and not is_repeat:
                self.complain(f"the button {name} was refused")
            return answer

        answer = self.retrying(name, press)
        self.ledger.covered.add(name)
        return answer

    def _row(self, query, arguments):
        """Waits while the database is away, or the job that pairs two records has yet to run."""

        def look():
            with suppress(psycopg.OperationalError), self.database() as database:
                return database.execute(query, arguments).fetchone()

        return str(eventually(look, GIVE_UP_SECONDS)[0])


def _change(steps, browser):
    usual = browser.pid
    try:
        if "prism_review_pairs undo" in steps:
            # Among no other records, two on one subject are sure to be paired.
            browser.pid = imports.new_project(browser)
        changes.change(steps, browser)
    finally:
        browser.pid = usual


def _write(browser):
    note = browser.begin("note on a page")
    fields = {"project": browser.pid, "kind": "note", "text": f"Typed in, {note.marker}."}
    note.answer = browser.add("memory/record", **fields)


def _rework(browser):
    """The buttons of an entity's page. `prism_check` tells whether a kill left it in order."""

    def here(entry, **arguments):
        return browser.call(entry, pid=browser.pid, **arguments)

    one, other, alias = (browser.word("w") for _ in range(3))
    browser.add("trigraph/entity", pid=browser.pid, type_name="Component", key=other)
    entity = here("prism_entity", type_name="Component", initial_props={"key": one})["uuid"]
    press = partial(browser.press, "trigraph/entity", entity)
    press("state_fact", predicate="port", value="80")
    mistake = here("prism_fact", subject_uuid=one, predicate="os", value="bsd")
    press("retract", target=mistake["assertion_id"])
    for action in ("seal", "abandon"):
        press(action, target=here("prism_wip", entity_uuid=one, props={action: 1})["state"]["uuid"])
    press("add_alias", target=alias)
    press("remove_alias", target=alias)
    press("link", relation="DEPENDS_ON", target_uuid=other)
    press("unlink", target=f"DEPENDS_ON:{other}")
    press("unmerge", target=here("prism_merge", keep_uuid=one, merge_uuid=other)["merge_id"])
    press("merge", merge_uuid=other)


def _keep_a_turn(browser):
    """As a note, which then outlives its forgotten conversation."""
    talk = imports.talk(browser)
    turn = records.expect_recall(browser, talk)[0]["id"]
    kept = browser.begin("kept turn")
    fields = {"target": turn, "kind": "note", "text": f"Add an index, {kept.marker}."}
    kept.answer = browser.press("memory/conversation", turn, "keep", **fields)
    talk.may_be_forgotten = True
    browser.press("memory/conversation", turn, "forget")


def _open_every_page(browser):
    """And of each list, the first row's own page."""
    for page in OPENED:
        for row in re.findall(rf'"/admin/({re.escape(page)}[^/"]+/change/)', browser.open(page))[
            :1
        ]:
            browser.open(row)
        browser.ledger.covered.add(page)
