"""Claude Code, Codex and Gemini CLI themselves, connected to Prism and to a stand-in model.

Optional: see "Real editors" in CONTRIBUTING.md. Each runs with an empty environment, a home of its
own and no account, and with its telemetry and updates off.
"""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest
import tomlkit

from tests.code.repository import Repository
from tests.real_editors.model_server import model_server

FOLDER = os.environ.get("EDITORS_FOLDER", "")
PACKAGES = Path(FOLDER) / "node_modules"
NO_KEY = "not-a-key"

PROMPT = "On which weekday do our deploys go out?"
NOTE = "Deploys go out on Tuesdays, from the release branch."
TODO = "Paint the harbour buoys"
WARNING = "Never raise MAX_RETRIES in src/net.py, as the payment gateway bans us."

pytestmark = pytest.mark.skipif(not FOLDER, reason="EDITORS_FOLDER is not set")


def claude_code(env, url, folder):
    env |= {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": NO_KEY}
    quiet = ("DISABLE_TELEMETRY", "DISABLE_ERROR_REPORTING", "DISABLE_AUTOUPDATER")
    env |= dict.fromkeys([*quiet, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"], "1")
    # This launcher works whether or not npm ran the package's install script.
    launcher = PACKAGES / "@anthropic-ai/claude-code/cli-wrapper.cjs"
    return ["node", launcher, "-p", PROMPT, "--allowedTools", "mcp__prism__prism_start"]


def codex(env, url, folder):
    program, file = PACKAGES / ".bin/codex", Path(env["HOME"], ".codex/config.toml")
    config = tomlkit.parse(file.read_text()).unwrap()
    off = ("apps", "plugins", "remote_plugin", "daemon_auto_start", "daemon_updates")
    config |= {
        "model": "stand-in",
        "model_provider": "stand-in",
        "model_providers": {"stand-in": {"name": "Stand-in", "base_url": f"{url}/v1"}},
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "otel": {"exporter": "none", "metrics_exporter": "none", "trace_exporter": "none"},
        "features": dict.fromkeys(off, False),
    }
    file.write_text(tomlkit.dumps(config))
    # What a person does in /hooks: look at each new hook, and trust it as it stands.
    hooks = codex_hooks(program, env, folder)
    assert [hook["trustStatus"] for hook in hooks] == ["untrusted"] * 4
    state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
    file.write_text(tomlkit.dumps(config | {"hooks": {"state": state}}))
    return [program, "exec", PROMPT]


def codex_hooks(program, env, folder):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([program, "app-server"], env=env, cwd=folder, **pipes) as server:

        def ask(method, **params):
            message = {"id": method, "method": method, "params": params}
            print(json.dumps(message), file=server.stdin, flush=True)
            answers = map(json.loads, server.stdout)
            return next(each for each in answers if each.get("id") == method)["result"]

        ask("initialize", clientInfo={"name": "test", "version": "1"})
        [listed] = ask("hooks/list", cwds=[str(folder)])["data"]
    assert listed["errors"] == listed["warnings"] == []
    return listed["hooks"]


def gemini(env, url, folder):
    env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": NO_KEY}
    file = Path(env["HOME"], ".gemini/settings.json")
    settings = json.loads(file.read_text()) | {
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
    }
    # With nobody there to ask, it offers no tool that it would have to ask about.
    settings["mcpServers"]["prism"]["trust"] = True
    file.write_text(json.dumps(settings))
    # What a person answers when Gemini first asks about the folder.
    file.with_name("trustedFolders.json").write_text(json.dumps({str(folder): "TRUST_FOLDER"}))
    return [PACKAGES / ".bin/gemini", "--model", "gemini-2.5-flash", "-p", PROMPT]


@pytest.mark.parametrize("prepare", [claude_code, codex, gemini])
def test_the_editor_lists_the_tools_and_passes_on_what_the_hooks_give(server, tmp_path, prepare):
    repo = Repository.new(tmp_path / f"app-{uuid.uuid4().hex[:8]}")
    repo.commit({"src/net.py": "MAX_RETRIES = 5\n"})
    home, editor = tmp_path / "home", prepare.__name__.replace("_", "-")
    home.mkdir()
    for words in (
        ["clone", "."],
        ["remember", NOTE],
        ["remember", WARNING],
        ["call", "prism_todo", "--json", json.dumps({"action": "add", "text": TODO})],
        ["connect", editor],
    ):
        ended = server.prism_process(*words, cwd=repo.top, env={"HOME": str(home)})
        assert ended.returncode == 0, ended.stderr

    tokens = server.home.path / "agent-tokens"
    tokens_before = set(tokens.glob("*@*"))
    with model_server(repo.top / "src/net.py") as model:
        env = {"HOME": str(home), "PATH": f"{Path(shutil.which('node')).parent}:{os.defpath}"}
        env |= {"HTTPS_PROXY": model.url, "HTTP_PROXY": model.url, "NO_PROXY": "127.0.0.1"}
        command = prepare(env, model.url, repo.top)
        ended = subprocess.run(
            command, env=env, cwd=repo.top, input="", capture_output=True, text=True, timeout=180
        )

    assert ended.returncode == 0, ended.stderr
    first, _, last = map(json.dumps, model.requests)
    doctor = server.prism("doctor").stdout
    # Claude Code names the tools in a message, and loads each when it is wanted.
    listed = json.dumps(model.requests[0]["tools"])
    assert "semantic_recall" in listed or "mcp__prism__semantic_recall" in first
    assert (TODO in first, NOTE in first, WARNING in first) == (True, True, False), doctor
    assert [last.count(each) for each in (TODO, NOTE, WARNING)] == [1, 1, 1], doctor
    assert "already_given" in last
    # The hooks and the bridge have one token, so that revoking it shuts out both.
    assert len(set(tokens.glob("*@*")) - tokens_before) == 1
    assert model.refused == []
