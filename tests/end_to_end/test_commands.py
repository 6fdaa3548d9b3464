import json

import httpx

from prism_host import __version__
from prism_host.cli.commands import COMMANDS


def test_help_lists_every_command_and_version_is_printed(server):
    assert set(COMMANDS) <= set(server.prism("--help").stdout.split())
    assert server.prism_process("--version").stdout == f"prism {__version__}\n"


def test_a_piped_note_is_recalled_readably_and_counted(server, checkout):
    note = "\ufeffDeploys go out on [bold]Fridays.\r\nNever later.\r\n"

    kept = server.prism_process("remember", "--tag", "ops", input=note, cwd=checkout.folder)
    shown = server.prism("recall", "when", "do we release", cwd=checkout.folder)
    listed = server.prism("status", cwd=checkout.folder)

    assert f"Remembered in project:{checkout.pid}" in kept.stdout
    assert "Deploys go out on [bold]Fridays." in shown.stdout
    assert kept.stdout.split()[-1].strip("()") in shown.stdout
    assert any(checkout.pid in row and "1 note" in row for row in listed.stdout.splitlines())


def test_an_error_goes_to_people_on_stderr_and_to_scripts_as_json(server):
    for_people = server.prism_process("remember", "Hello")
    for_scripts = server.prism("remember", "Hello", "--json")

    assert (for_people.returncode, for_people.stdout) == (1, "")
    assert "--personal" in for_people.stderr
    assert for_scripts.returncode == 1
    assert json.loads(for_scripts.stdout)["error"]["code"] == "scope_required"


def test_call_takes_arguments_from_standard_input_and_names_bad_json(server, checkout):
    arguments = json.dumps({"action": "add", "text": "Write docs"})

    added = server.prism("call", "prism_todo", "--json", "-", input=arguments, cwd=checkout.folder)
    refused = server.prism("call", "prism_todo", "--json", "{action: add}")

    assert json.loads(added.stdout)["pid"] == checkout.pid
    assert (refused.returncode, json.loads(refused.stdout)["error"]["code"]) == (1, "invalid_json")


def test_a_token_is_printed_alone_listed_without_its_secret_and_revoked(server, checkout):
    [token] = server.prism(
        "token", "create", "dashboard", "--role", "reader", cwd=checkout.folder
    ).stdout.splitlines()
    assert server.prism("status", env={"PRISM_TOKEN": token}).returncode == 0

    listing = server.prism("token", "list").stdout
    assert ["dashboard", "reader", "all"] in [row.split()[:3] for row in listing.splitlines()]
    assert token not in listing

    server.prism("token", "revoke", "dashboard")
    assert "revoked" in server.prism("status", env={"PRISM_TOKEN": token}).stderr


def test_open_hands_the_browser_the_link_that_it_prints(server):
    printed, opened = server.prism_process("open", env={"BROWSER": "echo"}).stdout.splitlines()

    assert printed == opened
    assert httpx.get(printed, trust_env=False, timeout=60).status_code < 400
