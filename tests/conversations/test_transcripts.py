import tracemalloc

import pytest

from prism_host.local.transcripts.finding import ProjectFolders, find_transcripts
from prism_host.local.transcripts.turns import read_exchanges
from prism_host.local.verbs.conversations import count_conversations, reading_problems
from tests.code.repository import Repository
from tests.conversations.editors import QUEUE, RETRIES, WRITERS, Exchange, claude_code, write_lines

every_editor = pytest.mark.parametrize("editor", WRITERS)


def turns_in(top):
    project = ProjectFolders(top)
    exchanges = (read_exchanges(each, project) for each in find_transcripts(project))
    return [turn for each in exchanges for exchange in each for turn in exchange]


@every_editor
def test_only_the_talk_is_kept(top, editor):
    path = WRITERS[editor](top, "one", [RETRIES, QUEUE])
    with path.open("a") as file:
        file.write('{"type": "user", "message": {"content": "half-writ')

    turns = turns_in(top)
    assert [(turn.speaker, turn.text, turn.files) for turn in turns] == [
        ("person", RETRIES.prompt, ("src/net.py",)),
        ("agent", RETRIES.answer, ("src/net.py",)),
        ("person", QUEUE.prompt, ("src/mail.py",)),
        ("agent", QUEUE.answer, ("src/mail.py",)),
    ]
    assert turns[0].thread == f"{editor}/one"
    assert str(turns[0].at) == ("None" if editor == "cursor" else "2026-03-02 09:00:00+00:00")
    assert turns[0].branch == ("retry" if editor in ("claude-code", "codex") else "")
    assert list(reading_problems(top)) == []


@every_editor
def test_subfolders_and_worktrees_are_the_projects_and_nothing_else_is(top, editor):
    repo = Repository(top)
    repo.commit({"api/main.py": ""})
    repo.git("worktree", "add", "-q", str(top.with_name("spike")))
    places = {
        "subfolder": top / "api",
        "worktree": top.with_name("spike"),
        "namesake": Repository.new(top.with_name("harbor-web")).top,
        "nested": Repository.new(top / "vendored").top,
    }
    for name, folder in places.items():
        WRITERS[editor](folder, name, [Exchange(f"About the {name}", "Done.", edited="main.py")])

    assert {turn.text: turn.files for turn in turns_in(top)} == {
        "About the subfolder": ("api/main.py",),
        "About the worktree": ("main.py",),
    }
    assert count_conversations(top) == 2


@every_editor
def test_a_format_that_is_not_understood_is_reported(top, editor):
    path = WRITERS[editor](top, "one", [RETRIES])
    write_lines(path, [{"who": "human", "said": "Hello"}, {"who": "robot", "said": "Hello"}])
    (problem,) = reading_problems(top)
    assert problem.startswith(f"{path}: its format is not understood")


def test_so_is_a_message_of_a_new_shape(top):
    path = claude_code(top, "one", [RETRIES])
    path.write_text(path.read_text() + '{"type": "user", "message": {"parts": ["Hello"]}}\n')
    assert "1 of its messages" in next(reading_problems(top))


@pytest.mark.parametrize(
    ("typed", "kept"),
    [
        ("Deploy <private>to Ann's box</private>tonight", "Deploy tonight"),
        ("Deploy <PRIVATE>a <private>b</private> c</PRIVATE>tonight", "Deploy tonight"),
        ("Deploy tonight <private>and never closed", "Deploy tonight"),
        ("<private>All of it</private>", None),
        ("What does a <system-reminder> tag do?", "What does a <system-reminder> tag do?"),
        ("Use postgres://app:s3cr3tpw9@db/app", "Use postgres://app:[masked password]@db/app"),
        ("A NUL\0 and half a pair \ud800", "A NUL\ufffd and half a pair ?"),
        ("Yes, go ahead.", None),
        ("[Request interrupted by user for tool use]", None),
        ("No, use Redis", "No, use Redis"),
    ],
)
def test_what_is_kept_of_a_prompt(top, typed, kept):
    claude_code(top, "one", [Exchange(typed, "Done.")])
    assert [turn.text for turn in turns_in(top)] == ([kept] if kept else [])


def test_a_large_transcript_is_never_held_whole(top):
    path = claude_code(top, "one", [RETRIES])
    output = '{"type":"user","message":{"content":[{"type":"tool_result","content":"%s"}]}}\n'
    path.write_text(output % ("x" * 100_000) * 300 + path.read_text())
    turns_in(top)
    tracemalloc.start()
    turns = turns_in(top)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert len(turns) == 2
    assert peak < path.stat().st_size / 10
