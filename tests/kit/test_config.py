"""What `prism add` and `prism start` do on the disk."""

import json

import pytest

from prism_host.cli.commands.kit import check_server
from prism_host.local.kit import additions
from prism_host.local.kit.checks import examine
from prism_host.local.kit.config import read_config
from prism_host.protocol.errors import PrismError


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def failures(root):
    checks = examine(root, check_server).checks
    return [check for check in checks if not check.ok and check.name != "Server"]


def test_additions_keep_every_character_that_was_there(kit):
    path = kit / "prism.config.json"
    replace_in(path, '"services"', '// Ours.\n  "team": "Blå",\n  "services"')
    before = path.read_text()

    for _ in range(2):
        additions.add_agent(kit, "legal-advisor")
        additions.add_skill(kit, "go-patterns")
    additions.add_pipeline(kit, "hotfix", "fix-simple")

    config, remaining = read_config(kit), iter(path.read_text())
    assert all(character in remaining for character in before)
    assert (config.agents.specialized[7:], config.skills) == (["legal-advisor"], ["go-patterns"])
    assert config.settings.pipelines["hotfix"] == "fix-simple"
    assert failures(kit) == []
    warnings = " ".join(examine(kit, check_server).warnings)
    assert all(word in warnings for word in ("team", "legal-advisor.md", "go-patterns/SKILL.md"))


def test_an_existing_agent_or_pipeline_is_not_overwritten(kit):
    before = (kit / "prism.config.json").read_bytes()

    assert additions.add_agent(kit, "context-loader") == (".claude/agents/ContextLoader.md", False)
    with pytest.raises(PrismError, match="already"):
        additions.add_pipeline(kit, "feature", "improvement")
    assert (kit / "prism.config.json").read_bytes() == before


@pytest.mark.parametrize("name", ["../out", "Legal Advisor", "", "a\nb", "a" * 65])
@pytest.mark.parametrize("add", [additions.add_agent, additions.add_skill])
def test_a_name_that_claude_code_would_refuse_is_refused(kit, add, name):
    with pytest.raises(PrismError, match="cannot be a name"):
        add(kit, name)


@pytest.mark.parametrize(
    ("file", "old", "new", "detail", "hint"),
    [
        ("prism.config.json", '"skills": []', '"skills": [', "does not parse", "Correct it"),
        ("prism.config.json", '"overlap": 80', '"overlap": 800', "flows.memory", "Correct it"),
        ("prism.config.json", '"agent": "devops"', '"agent": "sre"', "feature", "add agent sre"),
        (
            "prism.config.json",
            '"agent": "task-planner"',
            '"agent": "TaskPlanner"',
            "TaskPlanner",
            "Write task-planner",
        ),
        ("prism.config.json", '"name": "improvement"', '"name": "feature"', "Several", "Rename"),
        (".claude/agents/devops.md", "name: devops", "name: [", "devops", "frontmatter"),
        (".mcp.json", '"prism": {', '"other": {', "prism mcp", "prism connect"),
    ],
)
def test_each_failure_says_how_to_mend_it(kit, file, old, new, detail, hint):
    replace_in(kit / file, old, new)

    (failure,) = failures(kit)

    assert detail in failure.detail
    assert hint in failure.hint


def test_what_a_configuration_leaves_out_has_its_default(kit):
    path = kit / "prism.config.json"
    config = json.loads(path.read_text())
    del config["context_loader"]
    path.write_text(json.dumps(config | {"ingestion": {"flows": {"spec": {"overlap": 0}}}}))

    flows = read_config(kit).settings.ingestion.flows

    assert (flows["spec"].chunk_size, flows["spec"].overlap, flows["adr"].overlap) == (2000, 0, 600)
