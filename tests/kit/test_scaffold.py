import json
import re

import jsonschema
import pytest
import yaml

from prism_host.local.kit.config import read_config
from prism_host.local.kit.scaffold import scaffold
from prism_host.local.kit.stack import detect_stack
from prism_host.protocol.catalogue import catalogue
from prism_host.protocol.kit import Settings

CLAUDE_TOOLS = {"Read", "Grep", "Glob", "Write", "Edit", "Bash"}
KIT_TOOLS = set(catalogue()["toolsets"]["kit"])


def agents_in(root):
    parts = (path.read_text().split("---\n", 2) for path in root.glob(".claude/agents/*.md"))
    return [yaml.safe_load(frontmatter) | {"body": body} for _, frontmatter, body in parts]


def contents(root):
    return {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}


def test_every_agent_has_valid_frontmatter_and_the_tools_that_it_is_told_to_use(kit):
    agents, config = agents_in(kit), read_config(kit)

    assert (len(config.agents.orchestration), len(config.agents.specialized)) == (9, 7)
    listed = config.agents.orchestration + config.agents.specialized
    assert sorted(agent["name"] for agent in agents) == sorted(listed)
    for agent in agents:
        assert re.fullmatch(r"[a-z]+(-[a-z]+)*", agent["name"])
        assert agent["description"]
        tools = {tool.removeprefix("mcp__prism__") for tool in agent["tools"].split(", ")}
        assert tools <= CLAUDE_TOOLS | KIT_TOOLS
        assert tools & KIT_TOOLS == set(re.findall(r"`(\w+)`", agent["body"])) & KIT_TOOLS


def test_no_agent_of_the_read_only_zone_can_write(kit):
    reading = {tool["name"] for tool in catalogue()["tools"] if "readOnlyHint" in str(tool)}
    tools = {agent["name"]: agent["tools"].split(", ") for agent in agents_in(kit)}

    for name in ("context-loader", "prompt-sanitizer", "rag-querier", "presenter"):
        assert {tool.removeprefix("mcp__prism__") for tool in tools[name]} <= reading | {
            "Read",
            "Glob",
        }


def test_rules_and_pipelines_name_only_agents_that_exist(kit):
    names = {agent["name"] for agent in agents_in(kit)}
    rules = [path.read_text() for path in kit.glob(".claude/rules/*.md")]
    phases = [phase for pipeline in read_config(kit).pipelines for phase in pipeline.phases]

    named = set(re.findall(r"`([a-z]+(?:-[a-z]+)+)`", "".join(rules)))
    named |= {step.agent for phase in phases for step in phase.steps}

    assert len(rules) == 4
    assert named | {"presenter"} == names


def test_the_configuration_fits_its_schema_and_the_servers_defaults(kit):
    config = json.loads((kit / "prism.config.json").read_text())
    schema = json.loads((kit / config["$schema"]).read_text())
    settings = read_config(kit).settings

    jsonschema.validate(config, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(config | {"context_loader": {"total_limit": "many"}}, schema)
    assert settings == Settings(pipelines=Settings().task_by_pipeline)
    assert len(list(kit.glob("docs/*/.gitkeep"))) == 6


def test_no_file_holds_a_path_of_this_machine_or_a_placeholder(kit):
    for path, content in contents(kit).items():
        assert b"/tmp" not in content, path
        assert not re.search(rb"\{\{\w", content), path


def test_a_second_run_adds_only_what_is_missing(kit):
    (kit / ".claude/agents/devops.md").write_text("Mine.")
    before = contents(kit)
    (kit / ".claude/rules/doc-standards.md").unlink()

    outcome = scaffold(kit, "another name", {"language": "Go"})

    assert (outcome.added, outcome.extended) == ([".claude/rules/doc-standards.md"], [])
    assert contents(kit) == before


def test_shared_files_keep_what_they_held(tmp_path):
    (tmp_path / ".gitignore").write_bytes(b"build/\r\n/.env")
    (tmp_path / ".mcp.json").write_text('{"mcpServers": {"other": {"command": "x"}}}')

    scaffold(tmp_path, "harbor", {})

    ignored = (tmp_path / ".gitignore").read_bytes()
    assert ignored == b"build/\r\n/.env\r\n.claude/settings.local.json\r\n"
    assert list(json.loads((tmp_path / ".mcp.json").read_text())["mcpServers"]) == [
        "other",
        "prism",
    ]
    assert "Bash(prism approve:*)" in (tmp_path / ".claude/settings.json").read_text()


def test_a_broken_file_and_a_link_out_of_the_project_are_left_alone(tmp_path):
    root, outside = tmp_path / "harbor", tmp_path / "outside"
    root.mkdir()
    outside.mkdir()
    (root / "docs").symlink_to(outside)
    (root / ".mcp.json").write_text("{")

    warnings = scaffold(root, "harbor", {}).warnings

    assert "leads out of the project" in warnings[0]
    assert ".mcp.json does not parse" in warnings[-1]
    assert (list(outside.iterdir()), (root / ".mcp.json").read_text()) == ([], "{")


PYPROJECT = """[project]
requires-python = ">=3.12"
dependencies = ["Django>=5", "psycopg[binary]", "flask-like"]
[dependency-groups]
dev = ["pytest", {include-group = "x"}]
[tool.ruff]
"""
GO_MOD = """module x
go 1.22
require (
\tgithub.com/go-chi/chi/v5 v5.0.0
\tgithub.com/gin-gonic/gin v1.9.0 // indirect
)
"""
REACT = {"dependencies": {"react": "19", "typescript": "5"}, "scripts": {"test": "x", "lint": "y"}}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (
            {"pyproject.toml": PYPROJECT, "uv.lock": ""},
            ("Python >=3.12", "Django", "uv run pytest", "uv run ruff check ."),
        ),
        ({"pyproject.toml": "[project]\nname = 'x'"}, ("Python", None, None, None)),
        ({"go.mod": GO_MOD}, ("Go 1.22", "chi", "go test ./...", "go vet ./...")),
        (
            {"Cargo.toml": "[dependencies]\naxum = '0.8'"},
            ("Rust", "Axum", "cargo test", "cargo clippy"),
        ),
        (
            {"package.json": json.dumps(REACT), "pnpm-lock.yaml": ""},
            ("TypeScript", None, "pnpm test", "pnpm run lint"),
        ),
        (
            {"package.json": '{"scripts": {"test": "echo Error: no test specified"}}'},
            ("JavaScript", None, None, None),
        ),
        ({}, (None, None, None, None)),
    ],
)
@pytest.mark.parametrize(("encoding", "newline"), [("utf-8", "\n"), ("utf-8-sig", "\r\n")])
def test_manifests_fill_in_only_what_is_certain(tmp_path, files, expected, encoding, newline):
    for name, text in files.items():
        (tmp_path / name).write_text(text, encoding, newline=newline)

    facts, warnings = detect_stack(tmp_path)

    blanks = ("language", "framework", "test_command", "lint_command")
    assert (tuple(map(facts.get, blanks)), warnings) == (expected, [])


def test_a_broken_manifest_is_named_and_the_others_still_count(tmp_path):
    (tmp_path / "package.json").write_text("{")
    (tmp_path / "go.mod").write_text(GO_MOD)

    facts, (warning,) = detect_stack(tmp_path)

    assert facts["language"] == "Go 1.22"
    assert warning.startswith("package.json could not be read")
