import pytest

from tests.migration.support import write


def adr(title, status, date="2025-06-01"):
    return f"# {title}\n\nDate: {date}\n\n## Status\n\n{status}\n\n## Decision\n\nUse {title}.\n"


@pytest.fixture
def ingest(imports, home):
    """Imports SQLite's ADR, and one for MongoDB that says that it supersedes it."""

    def ingest(status, *, older="Accepted", names="\n\nSupersedes ADR-0001", **more):
        files = {
            "0001-sqlite.md": adr("SQLite", older, "2024-01-10"),
            "0002-mongodb.md": adr("MongoDB", status + names, **more),
        }
        write(home / "doc/adr", files)
        return imports.ingest(home / "doc/adr")

    return ingest


@pytest.fixture
def in_force(call, pid):
    return lambda: sorted(item["title"] for item in call("prism_briefing", pid=pid)["decisions"])


@pytest.fixture
def successor(call, pid):
    return lambda action, **more: call("prism_record", action=action, pid=pid, id="ADR-2", **more)


def test_an_imported_proposal_counts_while_it_is_accepted_in_prism(ingest, in_force, successor):
    ingest("Proposed")
    assert in_force() == ["SQLite"]
    successor("revise", status="accepted")
    assert in_force() == ["MongoDB"]
    successor("retire")
    assert in_force() == ["SQLite"]


def test_the_successors_file_decides_and_an_undo_takes_that_back(imports, ingest, in_force):
    ingest("Proposed")
    imports.undo(ingest("Accepted"))
    assert in_force() == ["SQLite"]
    ingest("Accepted")
    assert in_force() == ["MongoDB"]
    ingest("Deprecated")
    assert in_force() == ["SQLite"]


def test_a_file_that_no_longer_names_it_lets_it_go(ingest, in_force, successor):
    ingest("Proposed")
    successor("revise", status="accepted")
    ingest("Accepted", names="")
    assert in_force() == ["MongoDB", "SQLite"]


def test_an_imported_successor_waits_for_its_day(imports, ingest, in_force):
    ingest("Accepted", date="2030-01-01")
    assert in_force() == ["SQLite"]
    assert imports.get("ADR-1")["status"] == "accepted"


@pytest.mark.parametrize(
    ("older", "status"), [("Deprecated", "deprecated"), ("Superseded by ADR-0002", "superseded")]
)
def test_a_record_goes_back_to_what_its_own_file_says(imports, ingest, successor, older, status):
    ingest("Accepted", older=older)
    successor("revise", status="rejected")
    assert imports.get("ADR-1")["status"] == status
