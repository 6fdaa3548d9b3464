"""No text in any verb's arguments brings a secret into the database."""

import json
import re

from prism_core.caller import Role
from prism_core.registry import all_verbs
from tests.bad_input.calls import PLACE, Door, assert_no_faults
from tests.bad_input.values import BAD_VALUES
from tests.site.doors import undone
from tests.support.database import dump_database

SECRET = "ghp_" + "q7" * 18
# Names and codes are stored as they are, and imports are tested with real files.
NOT_TEXT = re.compile(
    r"(bootstrap_project|prism_(bind|clone|create|token|import\w*|ingest|migrate\w+)) .*"
    r"|.*(_id|_uuid|pid|action|event_type)"
)


def test_no_argument_stores_a_secret(api, world, tmp_path, django_capture_on_commit_callbacks):
    door = Door(api(Role.OPERATOR), world, tmp_path, django_capture_on_commit_callbacks, False)
    text = next(bad for bad in BAD_VALUES if bad.is_never_taken)
    secret = text._replace(json=json.dumps(SECRET))

    def fault(case):
        with undone():
            answer = door.post(f"/api/v1/verbs/{case.verb}", case._replace(bad=secret).spelled())
            if answer.status_code != 200:
                return None
            door.fault_in_jobs()
            return {row.split()[0] for row in dump_database().splitlines() if SECRET in row}

    cases = {
        f"{case.verb} {case.arguments.get('action', '')} {case.where}": case
        for case in door.cases([verb for verb in all_verbs() if not verb.only_reads])
        if case.bad is text and not PLACE.fullmatch(case.where.rpartition(".")[2])
    }
    texts = [name for name in cases if not NOT_TEXT.fullmatch(name)]
    assert "prism_remember  .thread" in texts
    assert_no_faults((name, fault(cases[name])) for name in texts)


def test_a_prop_is_masked_by_its_name_or_its_variables(call, pid):
    for type_name, key, prop in (("Component", "db", "password"), ("EnvVar", "DB_PASS", "value")):
        call("prism_entity", pid=pid, type_name=type_name, initial_props={"key": key})
        stated = call("prism_fact", pid=pid, subject_uuid=key, predicate=prop, value="swordfish")
        call("prism_wip", pid=pid, entity_uuid=key, props={prop: "swordfish2"})
        assert "masked" in stated["warnings"][0]
    assert "swordfish" not in dump_database()
