from prism_host.local.snapshots.offers import claude_memory_of, list_offers
from tests.migration.support import commit, git, write


def test_only_what_is_there_is_offered(folder):
    assert list_offers(folder, "PID-AAAAA") == []

    commit(folder, {"Docs/ADR/0001-a.md": "A", "doc/logo.png": "", "Readme.md": "Hello"})
    git(folder, "tag", "v1")
    write(claude_memory_of(folder), {"MEMORY.md": "Prefers tabs."})
    assert [offer.what for offer in list_offers(folder, "PID-AAAAA")] == [
        "its ADRs",
        "its documentation",
        "its README",
        "Claude Code's memory files",
        "its git tags",
    ]
