import json

import pytest
from django.core.management import call_command

from migration.models import PlanItem
from prism_core.dispatch import InProcessServer
from prism_host.local.calls import WorkingFolder
from prism_host.local.verbs.dispatch import dispatch
from tests.fixtures import AGENT, OPERATOR, run_jobs
from tests.support.database import dump_database
from trigraph.models import Assertion
from trigraph.services import changes


@pytest.fixture
def repo(repo):
    repo.commit("2020-01-01", "api/a.py", "billing/a.py")
    repo.tag("2020-01-05", "v1.0")
    return repo


def refusal(repo, **options):
    return repo.call.refused("prism_migrate_git", pid=repo.pid, dry_run=False, **options).code


def test_only_what_was_previewed_is_applied(repo):
    assert refusal(repo) == "preview_required"
    repo.preview()
    assert refusal(repo, overrides={"v1.0": "launch"}) == "preview_required"
    repo.commit("2020-02-01", "api/a.py")
    assert refusal(repo) == "preview_required"


def test_a_repeat_changes_nothing_and_new_commits_add_only_themselves(repo):
    repo.migrate()
    written = Assertion.objects.count()
    assert repo.preview(dry_run=False)["changes"] == {"unchanged": 2}
    repo.commit("2020-02-01", "api/a.py")
    assert repo.migrate()["changes"] == {"new": 1, "unchanged": 2}
    assert Assertion.objects.count() == written + 1


def test_a_failure_while_publishing_leaves_nothing_and_a_rerun_completes(repo, monkeypatch):
    repo.preview()
    with monkeypatch.context() as patch:
        patch.setattr(changes, "publish", lambda *_: 1 / 0)
        refusal(repo)
    assert repo.entities() == {}
    assert repo.preview(dry_run=False)["applied"]
    assert repo.prop("version") == "1.0"


def test_rewritten_history_is_taken_back_and_undo_restores_it(repo):
    first = repo.migrate()
    repo.git("tag", "--delete", "v1.0")
    second = repo.migrate()
    assert (second["changes"]["retired"], repo.prop("version")) == (1, None)
    error = repo.call.refused("prism_import", action="undo", plan_id=first["plan_id"])
    assert error.code == "later_import"
    repo.undo(second)
    assert repo.prop("version") == "1.0"


def test_an_entity_that_history_no_longer_holds_goes_and_undo_brings_it_back(repo):
    repo.commit("2020-02-01", "search/a.py")
    repo.migrate()
    repo.git("reset", "--hard", "HEAD~1")
    second = repo.migrate()
    assert repo.entities().keys() == {"api", "billing"}
    repo.undo(second)
    assert repo.prop("path", "search") == "search"


def test_undo_takes_all_back_but_what_somebody_built_on(repo, call):
    answer = repo.migrate()
    call("prism_alias", pid=repo.pid, surface_form="the gateway", canonical_uuid="api")
    assert len(repo.undo(answer)["kept"]) == 1
    assert (repo.entities().keys(), repo.prop("version")) == ({"api"}, None)
    assert repo.prop("path", "the gateway") == "api"
    repo.migrate()
    assert repo.prop("version", "billing") == "1.0"


def test_what_an_agent_stated_later_still_holds(repo, call):
    props = {"key": "api", "version": "7"}
    call("prism_entity", pid=repo.pid, type_name="Component", initial_props=props)
    repo.migrate()
    assert [repo.prop("version", "api", as_of) for as_of in ("v1.0", None)] == ["1.0", "7"]


def test_records_that_disagree_become_candidates(repo, call):
    for text in ("The api port is 8080.", "api listens on port 9090.", "billing's port is 70."):
        call("prism_remember", pid=repo.pid, text=text)
    answer = repo.migrate()
    assert answer["tiers"]["tier_2"] == 2

    def queued():
        items = call("prism_review_facts", action="list", pid=repo.pid)["items"]
        return sorted(each["evidence"] for each in items)

    assert queued() == ["The api port is 8080.", "api listens on port 9090."]
    assert repo.prop("port", "api") is None
    assert repo.preview()["changes"].keys() == {"unchanged"}


def test_given_and_former_names_become_aliases(repo, call):
    call.by(OPERATOR)(
        "prism_fact", pid=repo.pid, subject_uuid="harbor", predicate="name", value="haven"
    )
    repo.migrate(aliases={"HarborGR": "haven", "invoicing": "billing"})
    assert sorted(repo.history("HarborGR")["aliases"]) == ["HarborGR", "harbor"]
    assert repo.history("invoicing")["name"] == "billing"
    assert [repo.prop("name", "haven", as_of) for as_of in ("v1.0", None)] == ["harbor", "haven"]


def test_a_decision_references_what_its_body_names(repo, call):
    call("prism_decide", pid=repo.pid, title="Queues", decision="Use one", rationale="Simple")
    call("prism_decide", pid=repo.pid, title="Retry", decision="In billing", rationale="See ADR-1")
    repo.migrate()
    cited = {(each["relation"], each["target"]) for each in repo.history("ADR-2")["references"]}
    assert cited == {("REFERENCES", "billing"), ("REFERENCES", "ADR-1")}
    assert repo.preview()["changes"].keys() == {"unchanged"}


def test_a_history_that_the_host_sends_is_the_one_that_the_server_reads(repo):
    place = WorkingFolder(repo.folder, confined=True)
    sent = dispatch(InProcessServer(AGENT), place, "prism_migrate_git", {})
    assert repo.preview(dry_run=False)["plan_id"] == sent["plan_id"]


def test_the_management_command_previews_and_applies(repo, capsys):
    words = ("--pid", repo.pid, "--override", "v1.0", "launch", "--yes", "--json")
    call_command("migrate_git", *words)
    answer = json.loads(capsys.readouterr().out)
    assert (answer["applied"], answer["annotated_tags"]) == (True, 1)
    assert repo.history()["state"]["event_type"] == "launch"


def test_the_admin_shows_the_report_and_applies_what_is_ticked(repo, admin_client):
    answer = repo.preview()
    page = admin_client.get(answer["preview_url"]).text
    assert "States from tags: 3, from commits: 3. Fact candidates: 0. Coverage: 100%." in page
    tag, commit = PlanItem.objects.filter(plan=answer["plan_id"])
    ticks = {"shown": [tag.id, commit.id], "ticked": [commit.id]}
    admin_client.post(answer["preview_url"], ticks | {"action": "apply"})
    run_jobs()
    assert (repo.prop("version"), repo.prop("path", "api")) == (None, "api")


def test_no_secret_in_an_alias_or_an_override_is_stored(repo):
    secret = "ghp_" + "q7" * 18
    repo.migrate(aliases={f"gateway {secret}": "api"})
    repo.call.refused("prism_migrate_git", pid=repo.pid, overrides={secret: secret})
    assert secret not in dump_database()
