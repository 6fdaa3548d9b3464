import pytest

from tests.code.repository import Repository

NET = """\
import json

MAX_RETRIES = 5
POOL_SIZE = 20
CACHE_SECONDS = 60 * 5
LOG_LEVEL = "debug"


class HttpClient:
    def send_request(self, url, timeout=30):
        return json.loads(url)

    def close(self):
        pass


def parse_headers(lines):
    pairs = [line.split(":") for line in lines if line]
    return {key.strip(): value.strip() for key, value in pairs}


def loads(text):
    return text
"""


@pytest.fixture
def repo(tmp_path):
    repo = Repository.new(tmp_path / "harbor")
    repo.commit(
        {
            "src/net.py": NET,
            "src/store/cache.py": "def evict_oldest(entries):\n    return entries[1:]\n",
            "src/routing.py": "class Router: ...\n",
            "config/site.json": '{"theme": "dark", "workers": 4}',
            "config/app.yaml": "server:\n  port: 8080\n  python: 3.10\ndb:\n  port: 5432\n",
            "pyproject.toml": '[project]\ndependencies = ["Django>=4.2,<5", "celery"]\n'
            "[tool.ruff]\nline-length = 100\n",
            "package.json": '{"dependencies": {"react": "^18.2.0"}}',
            ".env.example": "SMTP_PORT=587\n",
            "deploy.rb": "def roll_back\nend\nWORKER_COUNT = 4\n",
            "README.md": "We will add retry_forever one day.\n",
        }
    )
    return repo
