"""What a repository's manifests say for certain about its stack. Nothing is guessed."""

import json
import re
import tomllib
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from prism_host.protocol.text import decode

# A blank's name, and what goes there.
Facts = dict[str, str]

# For each blank, the packages that answer it, under the names that people know them by.
_PACKAGES = {
    "framework": {
        **{"django": "Django", "fastapi": "FastAPI", "flask": "Flask", "litestar": "Litestar"},
        **{"express": "Express", "fastify": "Fastify", "@nestjs/core": "NestJS", "hono": "Hono"},
        **{"koa": "Koa", "next": "Next.js", "axum": "Axum", "actix-web": "Actix Web"},
        **{"rocket": "Rocket", "gin-gonic/gin": "Gin", "go-chi/chi": "chi"},
        **{"labstack/echo": "Echo", "gofiber/fiber": "Fiber"},
    },
    "frontend_framework": {
        **{"next": "Next.js", "nuxt": "Nuxt", "react": "React", "vue": "Vue", "astro": "Astro"},
        **{"svelte": "Svelte", "@angular/core": "Angular", "solid-js": "Solid"},
    },
    "design_system": {
        **{"tailwindcss": "Tailwind CSS", "@mui/material": "Material UI", "antd": "Ant Design"},
        **{"bootstrap": "Bootstrap", "@chakra-ui/react": "Chakra UI"},
    },
    "migrations": {
        **{"django": "Django migrations", "alembic": "Alembic", "prisma": "Prisma"},
        **{"drizzle-kit": "Drizzle Kit", "diesel_migrations": "Diesel", "pressly/goose": "goose"},
        "golang-migrate/migrate": "golang-migrate",
    },
    "driver": {
        **{"psycopg": "psycopg", "psycopg2": "psycopg2", "psycopg2-binary": "psycopg2"},
        **{"asyncpg": "asyncpg", "sqlalchemy": "SQLAlchemy", "pymongo": "PyMongo"},
        **{"pg": "node-postgres", "mysql2": "mysql2", "@prisma/client": "Prisma Client"},
        **{"drizzle-orm": "Drizzle", "mongoose": "Mongoose", "jackc/pgx": "pgx"},
        **{"gorm.io/gorm": "GORM", "sqlx": "SQLx", "diesel": "Diesel"},
    },
}
_FILES = {
    "containers": {
        "Dockerfile": "Docker",
        **dict.fromkeys(["compose.yaml", "compose.yml", "docker-compose.yml"], "Docker Compose"),
    },
    "ci": {".github/workflows": "GitHub Actions", ".gitlab-ci.yml": "GitLab CI"},
}
_PYTHON_RUNNERS = {"uv.lock": "uv run ", "poetry.lock": "poetry run ", "pdm.lock": "pdm run "}
_NODE_MANAGERS = {"pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun"}
_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)")
_GO_MODULE = re.compile(
    r"^(?:require)?[ \t]*(?:github\.com/)?(\S+?)(?:/v\d+)?[ \t]+v\d(?!.*// indirect)",
    re.MULTILINE,
)


def detect_stack(root: Path) -> tuple[Facts, list[str]]:
    """The facts, and a warning for each manifest that could not be read."""
    found, warnings = [], []
    for name, read in _MANIFESTS.items():
        if (root / name).is_file():
            try:
                found.append(read(root, decode((root / name).read_bytes())))
            except (OSError, ValueError, RecursionError) as error:
                warnings.append(f"{name} could not be read, so nothing was taken from it: {error}")
    present = [name for names in _FILES.values() for name in names if (root / name).exists()]
    found.append(_named(_FILES, present))

    facts: Facts = {}
    for blank in {blank for each in found for blank in each}:
        separator = " && " if blank.endswith("_command") else "; "
        facts[blank] = separator.join(filter(None, (each.get(blank) for each in found)))
    return {blank: value for blank, value in facts.items() if value}, warnings


def _python(root: Path, text: str) -> Facts:
    manifest = tomllib.loads(text)
    project, tools = _table(manifest, "project"), _table(manifest, "tool")
    poetry = _table(tools, "poetry")
    lists = [
        project.get("dependencies"),
        *_table(project, "optional-dependencies").values(),
        *_table(manifest, "dependency-groups").values(),
        list(_table(poetry, "dependencies")),
        *(list(_table(each, "dependencies")) for each in _table(poetry, "group").values()),
    ]
    requirements = [str(each) for listed in lists if isinstance(listed, list) for each in listed]
    packages = {found[1].lower() for each in requirements if (found := _REQUIREMENT.match(each))}
    used = packages | set(tools)
    runner = _by_file(root, _PYTHON_RUNNERS, "")
    linters = {"ruff": "ruff check .", "flake8": "flake8"}
    version = project.get("requires-python") or _table(poetry, "dependencies").get("python")
    return _named(_PACKAGES, packages) | {
        "language": _versioned("Python", version) if manifest else "",
        "test_command": f"{runner}pytest" if "pytest" in used else "",
        "lint_command": " && ".join(runner + run for name, run in linters.items() if name in used),
    }


def _node(root: Path, text: str) -> Facts:
    manifest = json.loads(text)
    packages = {*_table(manifest, "dependencies"), *_table(manifest, "devDependencies")}
    scripts = _table(manifest, "scripts")
    declared = str(_table(manifest).get("packageManager")).partition("@")[0]
    known = declared in _NODE_MANAGERS.values()
    manager = declared if known else _by_file(root, _NODE_MANAGERS, "npm")
    is_typed = "typescript" in packages or (root / "tsconfig.json").is_file()
    # `npm init` writes a test script that only fails, and `bun test` ignores the script.
    has_tests = "no test specified" not in str(scripts.get("test", "no test specified"))
    test = "bun run test" if manager == "bun" else f"{manager} test"
    facts = _named(_PACKAGES, packages) | {
        "language": "TypeScript" if is_typed else "JavaScript",
        "test_command": test if has_tests else "",
        "lint_command": f"{manager} run lint" if "lint" in scripts else "",
    }
    if facts["frontend_framework"]:
        checks = filter(None, (facts["test_command"], facts["lint_command"]))
        facts["frontend_command"] = " && ".join(checks)
    return facts


def _go(root: Path, text: str) -> Facts:
    version = re.search(r"^go[ \t]+(\S+)", text, re.MULTILINE)
    return _named(_PACKAGES, _GO_MODULE.findall(text)) | {
        "language": _versioned("Go", version and version[1]),
        "test_command": "go test ./...",
        "lint_command": "golangci-lint run" if any(root.glob(".golangci.*")) else "go vet ./...",
    }


def _rust(root: Path, text: str) -> Facts:
    manifest = tomllib.loads(text)
    packages = {*_table(manifest, "dependencies"), *_table(manifest, "workspace", "dependencies")}
    everywhere = " --workspace" if "workspace" in manifest else ""
    return _named(_PACKAGES, packages) | {
        "language": _versioned("Rust", _table(manifest, "package").get("rust-version")),
        "test_command": f"cargo test{everywhere}",
        "lint_command": f"cargo clippy{everywhere}",
    }


_MANIFESTS: dict[str, Callable[[Path, str], Facts]] = {
    "pyproject.toml": _python,
    "go.mod": _go,
    "Cargo.toml": _rust,
    "package.json": _node,
}


def _table(value: Any, *keys: str) -> dict[str, Any]:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def _named(answers: dict[str, dict[str, str]], present: Collection[str]) -> Facts:
    return {
        blank: ", ".join(dict.fromkeys(title for name, title in known.items() if name in present))
        for blank, known in answers.items()
    }


def _by_file(root: Path, choices: dict[str, str], usual: str) -> str:
    return next((choice for name, choice in choices.items() if (root / name).exists()), usual)


def _versioned(language: str, version: object) -> str:
    # The version enters a prompt, so it must look like one.
    is_version = isinstance(version, str) and re.fullmatch(r"[\d.*,<>=!~^ ]{1,40}", version)
    return f"{language} {version}" if is_version else language
