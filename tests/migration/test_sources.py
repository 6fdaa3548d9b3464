"""A source is known by its repository and its history, and an older one turns nothing back."""

import shutil
from io import BytesIO
from pathlib import Path

import pytest

from migration.models import Plan, PlanItem, Source
from migration.services import plan_snapshot
from migration.tasks import refresh_followed_folders
from prism_core.dispatch import InProcessServer
from prism_host.local import git as runner
from prism_host.local.calls import WorkingFolder
from prism_host.local.snapshots.folders import take_zip_snapshot
from prism_host.local.verbs.dispatch import dispatch
from tests.fixtures import AGENT, run_jobs
from tests.migration.repositories import Repo
from tests.migration.support import commit, git, reasons, write
from tests.migration.test_review import zipped

CRON = "# Use cron\n\nStatus: Accepted\n\nJobs run from cron, once an hour, on the first host.\n"
QUEUE = "# Use a queue\n\nStatus: Accepted. Supersedes ADR-1\n\nJobs go through a queue.\n"
DOCS = {"docs/adr/1-cron.md": CRON, "docs/a.md": "First.", "docs/b.md": "Other."}
LATER = "2026-04-01T12:00:00Z"


@pytest.fixture
def checkout(call, pid, folder):
    commit(folder, DOCS)
    call("bootstrap_project", name="harbor", project_dir=str(folder), private=True)
    return folder


def notes(imports):
    return imports.texts(kind="note")


def files(imports):
    return {each["id"]: each["provenance"]["source_file"] for each in imports.records()}


def statuses(imports):
    return [imports.get(label)["status"] for label in ("ADR-1", "ADR-2")]


def reminders(imports):
    told = imports.call("prism_start", pid=imports.pid)["rules_reminders"]
    return [line for line in told if "mported files" in line]


def refresh():
    refresh_followed_folders()
    run_jobs()


def clone(source, target, *options):
    git(source, "clone", *options, source.as_uri(), target)
    return target


def as_format_1():
    """Leaves in the plans only what the first release stored."""
    kept = ("machine", "folder", "origin", "is_checkout", "scope", "digest")
    for plan in Plan.objects.all():
        anchors = [{name: each[name] for name in kept} for each in plan.details["anchors"]]
        plan.details = {name: plan.details[name] for name in ("path", "commit")}
        plan.details["anchors"] = anchors
        plan.save()


@pytest.mark.parametrize("how", ["committed", "staged", "without git", "after format 1"])
def test_a_renamed_folder_keeps_its_records(imports, checkout, how):
    write(checkout, {"docs/c.md": "Dropped in the move."})
    commit(checkout)
    imports.ingest("docs")
    before = files(imports)
    if how == "after format 1":
        as_format_1()
    (checkout / "docs").rename(checkout / "handbook")
    (checkout / "handbook/c.md").unlink()
    write(checkout, {"handbook/a.md": "Nothing like it was."})
    if how != "without git":
        git(checkout, "add", "--all")
    if how in ("committed", "after format 1"):
        commit(checkout)

    assert imports.ingest("handbook")["changes"] == {"changed": 3, "retired": 1}
    assert sorted(files(imports).values()) == [
        name.replace("docs", "handbook") for name in sorted(DOCS)
    ]
    assert len(files(imports).keys() & before.keys()) == 2
    assert imports.get("NOTE-1")["text"] == "Nothing like it was."
    assert reminders(imports) == []


def test_a_file_is_followed_into_another_folder_through_later_edits(imports, checkout):
    imports.ingest("docs")
    (checkout / "ops").mkdir()
    git(checkout, "mv", "docs/a.md", "ops/z.md")
    commit(checkout)
    commit(checkout, {"ops/z.md": "Rewritten."})

    assert imports.ingest("ops")["changes"] == {"changed": 1}
    assert imports.ingest("docs")["changes"] == {"unchanged": 2}
    assert imports.get("NOTE-1")["provenance"]["source_file"] == "ops/z.md"


def test_a_branch_from_before_a_rename_does_not_move_the_records_back(imports, checkout):
    imports.ingest("docs")
    git(checkout, "branch", "old")
    git(checkout, "mv", "docs", "handbook")
    commit(checkout)
    imports.ingest("handbook")
    before = files(imports)
    git(checkout, "switch", "old")

    assert (imports.ingest("docs")["changes"], files(imports)) == ({}, before)
    assert reminders(imports) == []


@pytest.mark.parametrize("make", [write, commit])
@pytest.mark.parametrize("names", [("billing", "search"), ("a/docs", "b/docs")])
def test_folders_that_look_alike_are_both_kept(imports, home, make, names):
    shared = {"README.md": "Read me.", "LICENSE.md": "MIT.", "CONTACT.md": "Write to us."}
    own = ({"setup.md": "Billing.", "refunds.md": "Refunds."}, {"setup.md": "Search."})
    for name, more in zip(names, own, strict=True):
        (home / name).mkdir(parents=True)
        make(home / name, shared | more)
        imports.ingest(home / name)

    assert {"Billing.", "Refunds.", "Search."} <= set(notes(imports))


def test_a_folder_without_git_is_known_when_moved_and_a_copy_until_it_differs(imports, home):
    write(home / "a", {"1.md": "One.", "2.md": "Two.", "3.md": "Three."})
    imports.ingest(home / "a")
    (home / "a").rename(home / "b")
    write(home / "b", {"3.md": "Drei."})
    assert imports.ingest(home / "b")["changes"] == {"changed": 1, "unchanged": 2}
    assert [Path(each.path).name for each in Source.objects.all()] == ["b"]

    shutil.copytree(home / "b", home / "a")
    assert imports.ingest(home / "a")["changes"] == {"unchanged": 3}
    write(home / "a", {"3.md": "Trois."})
    imports.ingest(home / "a")
    assert {"Drei.", "Trois."} <= set(notes(imports))


def test_a_clone_is_the_same_source_and_a_new_repository_in_its_place_is_not(imports, folder, home):
    commit(folder, {"a.md": "First."})
    imports.ingest(folder)
    commit(clone(folder, home / "second"), {"a.md": "Second."})
    imports.ingest(home / "second")
    assert notes(imports) == ["Second."]

    shutil.rmtree(folder)
    folder.mkdir()
    commit(folder, {"a.md": "Unrelated."})
    imports.ingest(folder)
    assert notes(imports) == ["Second.", "Unrelated."]


@pytest.mark.parametrize("how", ["older", "unmerged", "detached", "uncommitted", "format 1"])
def test_an_older_branch_turns_nothing_back(imports, checkout, how):
    git(checkout, "branch", "old")
    (checkout / "docs/b.md").unlink()
    write(checkout, {"docs/adr/2-queue.md": QUEUE, "docs/a.md": "Second."})
    if how == "uncommitted":
        imports.ingest("docs")
    commit(checkout)
    if how != "uncommitted":
        imports.ingest("docs")
    if how == "format 1":
        as_format_1()
    git(checkout, "checkout", "HEAD^" if how == "detached" else "old")
    if how == "unmerged":
        commit(checkout, {"docs/a.md": "First, mended.", "docs/c.md": "An idea."}, date=LATER)

    assert reminders(imports) == []
    answer = imports.ingest("docs")
    assert "lacks a change" in reasons(answer)["docs/adr/2-queue.md"]
    assert statuses(imports) == ["superseded", "accepted"]
    assert notes(imports) == ["An idea."] * (how == "unmerged") + ["Second."]

    git(checkout, "switch", "main")
    assert reminders(imports) == []
    commit(checkout, {"docs/a.md": "Third."})
    assert "have changed" in reminders(imports)[0]
    imports.ingest("docs")
    assert imports.get("NOTE-1")["text"] == "Third."


def test_a_squashed_branch_is_overtaken_and_a_deleted_one_is_taken_back(imports, checkout):
    git(checkout, "switch", "--create", "idea")
    commit(checkout, {"docs/a.md": "A draft."})
    imports.ingest("docs")
    commit(checkout, {"docs/a.md": "Reviewed."})
    git(checkout, "switch", "main")
    git(checkout, "merge", "--squash", "idea")
    commit(checkout)
    imports.ingest("docs")
    assert notes(imports) == ["Other.", "Reviewed."]

    git(checkout, "switch", "--create", "mistake")
    commit(checkout, {"docs/b.md": "Wrong."})
    imports.ingest("docs")
    git(checkout, "switch", "main")
    assert imports.ingest("docs")["changes"] == {"unchanged": 2}
    git(checkout, "branch", "-D", "mistake")
    imports.ingest("docs")
    assert notes(imports) == ["Other.", "Reviewed."]


@pytest.mark.parametrize("options", [(), ("--depth=1",)])
def test_a_clone_that_has_not_pulled_turns_nothing_back(imports, checkout, home, options):
    behind = clone(checkout, home / "behind", *options)
    commit(checkout, {"docs/adr/2-queue.md": QUEUE, "docs/a.md": "Second."}, date=LATER)
    imports.ingest("docs")
    write(behind, {"docs/b.md": "Edited there."})
    imports.ingest(behind / "docs")
    assert statuses(imports) == ["superseded", "accepted"]
    assert notes(imports) == ["Edited there.", "Second."]

    commit(checkout, {"docs/a.md": "Third."}, date="2026-05-01T12:00:00Z")
    imports.ingest(clone(checkout, home / "ahead", *options) / "docs")
    assert imports.get("NOTE-1")["text"] == "Third."


def test_a_worktree_retires_nothing_that_git_does_not_carry(imports, checkout, home):
    write(checkout, {"docs/draft.md": "Untracked."})
    imports.ingest("docs")
    git(checkout, "worktree", "add", home / "tree")
    imports.ingest(home / "tree/docs")
    assert notes(imports) == ["First.", "Other.", "Untracked."]

    git(checkout, "worktree", "add", checkout / "inner")
    assert reasons(imports.preview(checkout))["inner"] == "another checkout of this project"
    (checkout / "docs/draft.md").unlink()
    assert imports.ingest(checkout / "docs")["changes"]["retired"] == 1


def test_a_folder_is_followed_on_its_own_branch_until_that_is_merged(imports, checkout):
    git(checkout, "switch", "--create", "develop")
    commit(checkout, {"docs/a.md": "Developed."})
    imports.ingest("docs", follow=True)
    git(checkout, "switch", "main")
    commit(checkout, {"code.py": ""})
    refresh()
    assert notes(imports) == ["Developed.", "Other."]

    git(checkout, "switch", "develop")
    commit(checkout, {"docs/a.md": "Further."})
    git(checkout, "switch", "main")
    refresh()
    assert notes(imports) == ["Further.", "Other."]

    git(checkout, "merge", "develop")
    commit(checkout, {"docs/b.md": "On main."})
    refresh()
    assert notes(imports) == ["Further.", "On main."]


@pytest.mark.parametrize("keeps_a_copy", [False, True])
def test_what_a_reset_removes_is_no_longer_current(imports, checkout, keeps_a_copy):
    imports.ingest("docs", follow=True)
    commit(checkout, {"docs/a.md": "A mistake.", "docs/c.md": "Another."})
    refresh()
    if keeps_a_copy:
        git(checkout, "branch", "copy")
    git(checkout, "reset", "--hard", "HEAD~1")
    refresh()
    assert notes(imports) == ["First.", "Other."]


def test_a_partial_clone_waits_for_files_that_it_has_not_fetched(imports, folder, home):
    commit(folder, {"a.md": "First."})
    git(folder, "config", "uploadpack.allowFilter", "true")
    partial = clone(folder, home / "partial", "--filter=blob:none")
    imports.ingest(partial, follow=True)
    commit(folder, {"a.md": "Second."})
    git(partial, "fetch")
    refresh()
    assert notes(imports) == ["First."]

    git(partial, "pull")
    refresh()
    assert notes(imports) == ["Second."]


def test_a_sparse_partial_clone_refreshes_what_it_has_and_retires_nothing(imports, folder, home):
    commit(folder, {"docs/a/a.md": "First.", "docs/b/b.md": "Other.", "src/c.py": "pass"})
    git(folder, "config", "uploadpack.allowFilter", "true")
    partial = clone(folder, home / "partial", "--filter=blob:none")
    imports.ingest(partial / "docs", follow=True)
    git(partial, "sparse-checkout", "set", "docs/a")
    commit(folder, {"docs/a/a.md": "Second.", "docs/b/b.md": "Unseen.", "src/c.py": "..."})
    git(partial, "pull", "--no-stat")
    refresh()
    assert notes(imports) == ["Other.", "Second."]

    answer = imports.ingest(partial / "docs")
    assert reasons(answer) == {"docs/b/b.md": "outside the sparse checkout"}
    assert notes(imports) == ["Other.", "Second."]


def test_a_proposal_takes_its_status_and_date_from_the_file_beside_it(imports, checkout):
    def metadata(status):
        return {"keps/7-gates/kep.yaml": f"---\nstatus: {status}\ncreation-date: 2021-02-03\n"}

    def stated():
        (spec,) = imports.records(kind="spec")
        return spec["status"], spec["provenance"]["source_created_at"][:10]

    documents = {"keps/7-gates/README.md": "# Gates\n\nAdd gates.", "keps/8/kep.yaml": "status: x"}
    commit(checkout, documents | metadata("provisional"))
    git(checkout, "branch", "older")
    assert reasons(imports.ingest("keps", follow=True)).keys() == {"keps/8/kep.yaml"}
    assert stated() == ("proposed", "2021-02-03")

    commit(checkout, metadata("withdrawn # by its author"))
    refresh()
    assert stated() == ("dropped", "2021-02-03")

    git(checkout, "switch", "older")
    imports.ingest("keps")
    assert stated() == ("dropped", "2021-02-03")


@pytest.mark.parametrize("left", [0, 1])
def test_a_mass_disappearance_waits_for_a_person(imports, call, folder, left):
    pages = {f"{n}.md": f"Page {n}." for n in range(4)}
    write(folder, pages)
    imports.ingest(folder, follow=True)

    def lose_them():
        for name in list(pages)[left:]:
            (folder / name).unlink()
        refresh()
        refresh()

    lose_them()
    assert (len(notes(imports)), Plan.objects.filter(status="previewed").count()) == (4, 1)
    assert "Ask the person" in reminders(imports)[0]
    write(folder, pages)
    refresh()
    assert reminders(imports) == []

    lose_them()
    call("prism_import", action="apply", plan_id=str(Source.objects.get().waiting_plan_id))
    assert (len(notes(imports)), reminders(imports)) == (left, [])


def test_what_a_person_unticked_is_not_applied_by_following(imports, call, checkout):
    def apply_without(name):
        plan_id = imports.preview("docs")["plan_id"]
        PlanItem.objects.filter(plan=plan_id, source_file=name).update(is_ticked=False)
        call("prism_import", action="apply", plan_id=plan_id, follow=True)

    commit(checkout, {"docs/private.md": "Not for agents."})
    apply_without("docs/private.md")
    git(checkout, "rm", "docs/b.md")
    commit(checkout)
    apply_without("docs/b.md")
    git(checkout, "mv", "docs/private.md", "docs/mine.md")
    commit(checkout, {"docs/a.md": "Second."})
    refresh()
    assert notes(imports) == ["Other.", "Second."]


def test_a_stale_preview_does_not_open_the_way_back(imports, call, checkout):
    imports.ingest("docs")
    stale = imports.preview("docs")["plan_id"]
    commit(checkout, {"docs/c.md": "Added."})
    imports.ingest("docs")
    call("prism_import", action="apply", plan_id=stale)
    git(checkout, "checkout", "HEAD^")
    assert imports.ingest("docs")["changes"] == {"unchanged": 3}


def test_zips_of_one_name_are_one_source_only_if_their_files_say_so(imports, call, project):
    def upload(pages):
        snapshot = take_zip_snapshot(BytesIO(zipped(pages)), "docs", "folder", [])
        plan = plan_snapshot(AGENT, project, snapshot, dry_run=True)
        return call("prism_import", action="apply", plan_id=str(plan.id))["changes"]

    billing = {"README.md": "Read me.", "setup.md": "Billing.", "refunds.md": "Refunds."}
    upload(billing)
    assert upload(billing | {"setup.md": "New.", "refunds.md": "None."})["changed"] == 2
    assert upload({"README.md": "Read me.", "setup.md": "Search."}) == {"new": 2}


def test_a_zip_of_one_corrected_file_changes_that_one_whatever_it_is_called(imports, call, project):
    def upload(name, pages):
        snapshot = take_zip_snapshot(BytesIO(zipped(pages)), name, "folder", [])
        plan = plan_snapshot(AGENT, project, snapshot, dry_run=True)
        return call("prism_import", action="apply", plan_id=str(plan.id))["changes"]

    guide = "Install the gauge on the north wall, and then calibrate it against the tide table."
    upload("Archive", {"adr/1-cron.md": CRON, "adr/2-queue.md": QUEUE, "guide.md": guide})

    assert upload("adr (1)", {"adr/2-queue.md": f"{QUEUE}It is Redis."}) == {"changed": 1}
    assert upload("fix", {"guide.md": guide.replace("north", "south")}) == {"changed": 1}
    assert upload("Archive", {"guide.md": "How to cook for the crew."}) == {"new": 1}
    assert len(imports.records()) == 4


def test_two_imports_are_undone_whole_in_either_order(imports, call, folder):
    write(folder, {"a.md": "First.", "b.md": "Other."})
    older = imports.ingest(folder)["plan_id"]
    write(folder, {"a.md": "Second."})
    newer = imports.ingest(folder)["plan_id"]

    assert len(call("prism_import", action="undo", plan_id=older)["kept"]) == 1
    call("prism_import", action="undo", plan_id=newer)

    assert imports.records() == []
    assert Plan.objects.get(id=older).details["kept"] == []


def test_what_git_may_ignore_is_not_imported_when_git_cannot_tell(call, pid, folder):
    commit(folder, {".gitignore": "private.md", "private.md": "Mine.", "a.md": "Ours."})
    write(folder, {".git/config": "[damaged"})
    assert call.refused("prism_ingest", pid=pid, path=str(folder)).code == "git_failed"


def test_a_new_todo_inherits_nothing_from_one_that_reads_alike(imports, call, pid, folder):
    write(folder, {"_TODO.md": "- [ ] Add tests for login\n- [ ] Order a gage"})
    imports.ingest(folder)
    for number in (1, 2):
        call("prism_todo", action="complete", pid=pid, number=number)
    write(folder, {"_TODO.md": "- [ ] Add tests for billing\n- [ ] Order a gauge!"})
    imports.ingest(folder)

    assert {each["text"]: each["status"] for each in imports.records()} == {
        "Add tests for billing": "open",
        "Order a gauge!": "done",
    }


def test_undo_keeps_and_reports_what_an_agent_built_on(imports, call, pid, folder):
    write(folder, {"a.md": "Kestrel serves.", "adr/1-cron.md": CRON, "adr/2-queue.md": QUEUE})
    write(folder, {"z.md": "See [[a]]."})
    answer = imports.ingest(folder)
    entity = {"type_name": "Component", "initial_props": {"key": "kestrel", "port": 81}}
    call("prism_entity", pid=pid, source_memory_id=imports.get("NOTE-1")["id"], **entity)
    call("prism_alias", pid=pid, surface_form="the cron decision", canonical_uuid="ADR-1")

    kept = imports.undo(answer)["kept"]
    assert [item["source_file"] for item in kept] == ["a.md", "adr/1-cron.md"]
    assert call("prism_history", pid=pid, entity_uuid="kestrel")["state"]["props"]["port"] == 81


def test_another_projects_files_go_into_their_own_project(imports, call, checkout, home):
    other = Repo(call, home / "lighthouse", "lighthouse")
    other.commit("2020-01-01", "docs/lamp.md")
    place, arguments = WorkingFolder(checkout, confined=True), {"path": "../lighthouse/docs"}

    assert dispatch(InProcessServer(AGENT), place, "prism_ingest", arguments)["pid"] == other.pid
    assert other.pid in imports.preview(other.folder)["warnings"][0]
    assert reasons(imports.preview(home))["lighthouse"] == "another project's"


def test_more_files_take_no_more_git_processes(imports, checkout, monkeypatch):
    started, start = [], runner.start_git
    monkeypatch.setattr(
        runner, "start_git", lambda *words, **more: started.append(1) or start(*words, **more)
    )
    counts = []
    imports.ingest("docs")
    for size in (2, 20):
        commit(checkout, {f"docs/{size}-{n}.md": f"Page {size}-{n}." for n in range(size)})
        started.clear()
        imports.preview("docs")
        counts.append(len(started))
    assert counts[0] == counts[1] > 0


def test_a_git_history_is_not_turned_back_by_a_clone_that_lacks_commits_or_tags(repo, home):
    def migrate_in(folder):
        place = WorkingFolder(folder, confined=True)
        preview = dispatch(InProcessServer(AGENT), place, "prism_migrate_git", {})
        repo.call("prism_import", action="apply", plan_id=preview["plan_id"])
        return preview

    repo.commit("2020-01-01", "api/a.py")
    second = clone(repo.folder, home / "second", "--no-tags")
    git(second, "config", "prism.pid", repo.pid)
    repo.commit("2020-02-01", "search/a.py")
    repo.tag("2020-02-02", "v1.0")
    repo.migrate()

    assert "lacks commits" in migrate_in(second)["warnings"][0]
    assert repo.entities().keys() == {"api", "search"}
    git(second, "pull")
    commit(second, {"billing/a.py": "pass"})
    assert migrate_in(second)["changes"] == {"new": 1, "unchanged": 2}
    assert (len(repo.entities()), repo.prop("version")) == (3, "1.0")
