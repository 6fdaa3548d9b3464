"""Bad values through the doors on a person's own machine, to a server that really runs."""

import json
import subprocess
from uuid import uuid4

import pytest

from prism_core.registry import all_verbs, verbs_in
from prism_host.cli.commands import run
from prism_host.local.verbs.dispatch import find_local_verb
from tests.bad_input.calls import assert_no_faults, cases_of, is_clear
from tests.bad_input.values import BAD_VALUES
from tests.support.live_server import PRISM

_PARSE_ERROR = -32700


@pytest.fixture(scope="module")
def project(server):
    arguments = json.dumps({"name": f"bad-input-{uuid4().hex[:8]}"})
    return json.loads(server.prism("call", "prism_create", "--json", arguments).stdout)


@pytest.fixture
def refused_cases(project, chosen):
    """Only values that are never taken, since other tests share this server."""

    def choose(verbs):
        cases = [
            case
            for verb in verbs
            for case in cases_of(verb, {}, project["project_dir"])
            if case.bad.is_never_taken
        ]
        # A verb that works on this machine reads its arguments itself.
        local = [case for case in cases if find_local_verb(case.verb)]
        return chosen(cases, key=lambda case: case.verb) + chosen(local, key=lambda case: case.bad)

    return choose


@pytest.fixture
def prism(server, project, monkeypatch, capsys):
    """Runs the command in this process, and gives its exit status and all that it printed."""
    for name, value in server.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(project["project_dir"])

    def command(*words):
        with pytest.raises(SystemExit) as ending:
            run(list(words))
        return ending.value.code, "".join(capsys.readouterr())

    return command


def test_the_bridge_answers_every_line_and_goes_on(server, project, refused_cases):
    cases = refused_cases(verbs_in("kit"))
    lines = [case.as_tool_call(number) for number, case in enumerate(cases)]
    # In the envelope, too.
    lines += [
        f'{{"id": "envelope", "method": "{method}", "params": {{"name": {bad.json}}}}}'
        for bad in BAD_VALUES
        for method in ("initialize", "tools/call")
    ]

    ended = subprocess.run(
        [*PRISM, "mcp", "--tools", "kit"],
        input="\n".join([*lines, ""]).encode(),
        cwd=project["project_dir"],
        env=server.env,
        capture_output=True,
        timeout=1800,
        check=True,
    )

    def fault(answer):
        if "error" in answer:
            return answer["error"]["code"] != _PARSE_ERROR and answer
        result = answer["result"]
        if answer["id"] == "envelope" and "serverInfo" in result:
            return None
        return not is_clear(result["structuredContent"].get("error")) and str(result)[:200]

    answers = [json.loads(line) for line in ended.stdout.splitlines()]
    assert len(answers) == len(lines)
    names = dict(enumerate(cases))
    assert_no_faults((names.get(answer["id"]), fault(answer)) for answer in answers)


def test_prism_call_refuses_clearly(prism, refused_cases):
    def fault(case):
        status, printed = prism("call", case.verb, "--json", case.spelled())
        return None if status == 1 and is_clear(json.loads(printed)["error"]) else printed[:200]

    assert_no_faults((case, fault(case)) for case in refused_cases(all_verbs()))


@pytest.mark.parametrize(
    "words",
    [
        ["remember", "{}"],
        ["remember", "Words", "--occurred-at", "{}"],
        ["recall", "{}"],
        ["recall", "words", "--as-of", "{}"],
        ["recall", "words", "--limit", "{}"],
        ["recall", "words", "--pid", "{}"],
        ["ingest", "./{}"],
        ["restore", "./{}"],
        ["index", "rebuild", "--from", "./{}"],
        ["token", "revoke", "{}"],
        ["call", "{}"],
    ],
    ids=" ".join,
)
def test_a_command_ends_without_a_traceback(prism, words):
    # No shell can pass NUL. Bytes that are not UTF-8 arrive as lone surrogates.
    for text in ["a\udcffb", "9" * 5000, str(10**400), "9999-12-31T23:59:59-23:59", "[/b]"]:
        status, printed = prism(*(word.format(text) for word in words))
        assert status in (0, 1, 2)
        assert printed.strip()
        assert "unexpected error" not in printed
