"""docs/settings.md lists every environment variable."""

import re
import tomllib

from tests.deployment.files import ROOT

_READ = re.compile(r"""(?:environ\.get\(|environ\[|getenv\(|envvar=)\s*"([A-Z][A-Z0-9_]+)["]""")
# A name that reaches `os.environ` through a helper or a list.
_OURS = re.compile(r'"((?:PRISM|PROJECT|CLAUDE|CODEX)_[A-Z0-9_]+)"')


def test_every_variable_is_documented():
    packages = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["mypy"]["packages"]
    source = "".join(path.read_text() for name in packages for path in (ROOT / name).rglob("*.py"))
    in_compose = re.findall(r"\$\{(\w+)", (ROOT / "docker-compose.yml").read_text())
    page = (ROOT / "docs" / "settings.md").read_text()

    documented = set(re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE))

    read = {*_READ.findall(source), *_OURS.findall(source), *in_compose}
    assert {"PRISM_DATABASE_URL", "PROJECT_ROOT", "CODEX_HOME", "PRISM_PORT"} <= read
    assert read - documented <= {"HOME"}
