from contextlib import nullcontext
from functools import partial

import pytest
from typer.testing import CliRunner

from memory.models import Passage, Record
from prism_core.models import Job
from prism_host.cli.commands import backup
from prism_host.protocol.errors import PrismError
from projects.models import Project
from projects.services.lifecycle import add_project
from tests.backup.support import another_prism, edit, file_of
from tests.fixtures import OPERATOR
from tests.support.database import dump_database
from tests.trigraph.graph import Graph

TEXT = "The pool holds twenty.\nThat is enough."


@pytest.fixture
def note(call, archive, folder):
    """The one record in an export, which this Prism does not have."""
    with another_prism():
        note = call("prism_remember", scope="personal", title="Pool", text=TEXT)
        archive.export(folder)
    return note


def texts():
    return sorted(Record.objects.listed().values_list("text", flat=True))


def test_a_hand_edited_body_is_taken_and_found(call, archive, folder, note):
    edit(file_of(folder, note), "twenty", "zebras")
    assert "edited by hand" in archive.rebuild_from(folder)["warnings"][0]
    (hit,) = call("semantic_recall", query="zebras")["results"]
    assert (hit["id"], hit["text"]) == (note["id"], TEXT.replace("twenty", "zebras"))


@pytest.mark.parametrize(
    "save",
    [
        lambda content: b"\xef\xbb\xbf" + content,
        lambda content: content.replace(b"\n", b"\r\n"),
        lambda content: content.rstrip(),
        lambda content: b"\n" + content.replace(b"kind: note", b"kind: Note\naliases:\n  - Pool"),
    ],
    ids=["bom", "crlf", "no final newline", "obsidian"],
)
def test_a_file_as_an_editor_saves_it_reads_the_same(archive, folder, note, save):
    path = file_of(folder, note)
    path.write_bytes(save(path.read_bytes()))
    archive.rebuild_from(folder)
    assert texts() == [TEXT]


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        ("number: 1", "number: one", 7),
        ("number: 1", "number: [1", 7),
        ("number: 1", "numbre: 1", 7),
        ("number: 1", "number: !!python/name:os.getcwd 1", 7),
        ("number: 1", "number: " + "[" * 5000, 7),
        ("kind: note", "kind: poem", 6),
        ("global:personal", "../elsewhere", 5),
        ("prism_format: 2", "prism_format: 3", 2),
        ("\n---\n", "\n", 1),
    ],
    ids=range(9),
)
def test_a_malformed_file_is_named_with_its_line(archive, folder, note, old, new, line):
    path = file_of(folder, note)
    edit(path, old, new)
    with pytest.raises(PrismError, match=f"{path.name}, line {line}:"):
        archive.rebuild_from(folder)
    assert texts() == []
    assert "pool" not in str(list(Job.objects.values())).lower()


def test_two_machines_merge_and_a_shared_number_is_reported(call, archive, folder, note):
    call("prism_remember", scope="personal", text="Written here.")
    assert "NOTE-1" in archive.rebuild_from(folder)["warnings"][0]
    assert texts() == [TEXT, "Written here."]
    again = archive.rebuild_from(folder)
    assert (again["added"], again["conflicts"], again["faults"]) == ({}, [], [])


def test_a_record_that_differs_is_reported_and_kept(archive, folder, note):
    archive.rebuild_from(folder)
    edit(file_of(folder, note), "twenty", "thirty")
    (conflict,) = archive.rebuild_from(folder)["conflicts"]
    assert f"{note['id']} differs from the one here in text" in conflict
    assert texts() == [TEXT]


@pytest.mark.parametrize(("flags", "statuses"), [([], [0, 0]), (["--strict"], [0, 1])])
def test_a_conflict_fails_the_command_only_on_request(
    archive, folder, note, monkeypatch, flags, statuses
):
    monkeypatch.setattr(backup, "open_backup_client", lambda **_: nullcontext(archive))
    command = partial(CliRunner().invoke, backup.index, ["rebuild", "--from", str(folder), *flags])
    loaded = command()
    edit(file_of(folder, note), "twenty", "thirty")
    merged = command()
    assert [loaded.exit_code, merged.exit_code] == statuses
    assert "Conflict:" in merged.output


@pytest.mark.parametrize(("here", "newest"), [(None, "Revised there."), ("Mine.", "Mine.")])
def test_a_revision_joins_unless_the_record_was_revised_here_too(
    call, archive, folder, pid, here, newest
):
    decision = call("prism_record", action="create", pid=pid, kind="spec", text="First.")
    with another_prism():
        call("prism_record", action="revise", id=decision["id"], text="Revised there.")
        archive.export(folder)
    if here:
        call("prism_record", action="revise", id=decision["id"], text=here)
    rebuilt = archive.rebuild_from(folder)
    assert (texts(), bool(rebuilt["conflicts"]), rebuilt["faults"]) == ([newest], bool(here), [])


@pytest.mark.parametrize(("name", "count"), [("harbor", 1), ("unrelated", 0)])
def test_a_taken_pid_is_reported_and_only_a_namesake_is_merged(call, archive, folder, name, count):
    def begin(name):
        return Graph(call, add_project(OPERATOR, name=name, pid="PID-TAKEN").pid)

    with another_prism():
        graph = begin("harbor")
        graph.entity("gateway", source=graph.note("The gateway is up."), port=80)
        archive.export(folder)
    graph = begin(name)
    rebuilt = archive.rebuild_from(folder)
    assert "PID-TAKEN" in rebuilt["conflicts"][0]
    assert rebuilt["faults"] == []
    assert Project.objects.get().name == name
    assert (len(texts()), len(graph.entities("Component"))) == (count, count)


@pytest.mark.parametrize(
    ("subject", "prop", "here", "there"),
    [("harbor", "name", "harbor", "quay"), ("ADR-1", "status", "accepted", "deprecated")],
)
def test_the_graph_agrees_with_a_row_that_was_kept(
    call, archive, folder, pid, subject, prop, here, there
):
    graph = Graph(call, pid)
    graph("prism_decide", title="Use SQLite", decision="One file.")
    with another_prism():
        graph.fact(subject, prop, there)
        graph.fact(subject, "owner", "core")
        archive.export(folder)
    row, fact = archive.rebuild_from(folder)["conflicts"]
    assert (f"in {prop}" in row, f"the {prop} here was kept" in fact) == (True, True)
    assert graph.props(subject).items() >= {(prop, here), ("owner", "core")}


def test_opposite_merges_do_not_form_a_circle(call, archive, folder, pid):
    graph = Graph(call, pid)
    one, other = graph.entity("one"), graph.entity("other")
    with another_prism():
        graph("prism_merge", keep_uuid=one, merge_uuid=other)
        archive.export(folder)
    graph("prism_merge", keep_uuid=other, merge_uuid=one)
    rebuilt = archive.rebuild_from(folder)
    assert "merged otherwise" in rebuilt["conflicts"][-1]
    assert rebuilt["faults"] == []


def test_an_older_export_does_not_bring_back_what_was_forgotten(call, archive, folder, pid):
    graph = Graph(call, pid)
    secret = graph("prism_decide", title="Zebra", decision="Hide the zebra.", rationale="Stripes.")
    graph.entity("zebra-pen", source=secret["id"], colour="striped")
    archive.export(folder)
    graph("prism_record", action="forget", id=secret["id"])
    assert archive.rebuild_from(folder)["faults"] == []
    assert (texts(), graph.entities("ADR"), graph.entities("Component")) == ([], [], [])
    assert "zebra" not in dump_database().lower()


def test_the_index_is_made_again_from_the_records(call, archive, pid):
    for text in ("Ferries leave at noon.", "The pool holds twenty."):
        call("prism_remember", pid=pid, text=text)
    before = call("semantic_recall", pid=pid, query="when do boats depart")
    first, *_, last = Passage.objects.order_by("id")
    Passage.objects.filter(id=first.id).update(terms=b"", vector=last.vector)
    Passage.objects.filter(id=last.id).update(model="an older model")
    assert archive.rebuild_index()["indexed"] == 2
    assert call("semantic_recall", pid=pid, query="when do boats depart") == before
