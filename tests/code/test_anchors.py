from datetime import UTC, datetime

import pytest
from pydantic import ValidationError

from prism_host.local.code.anchoring import anchor_later
from prism_host.local.code.definitions import definitions_in
from prism_host.local.code.trees import Checkout
from prism_host.protocol.anchors import Anchor, Claims


def spelled(anchoring):
    return [f"{a.name}={a.value}" if a.value else a.name for a in anchoring.anchors]


CLAIMS = {
    "Retries are in src/net.py.": ["src/net.py"],
    "See store/cache.py:12 and (net.py).": ["store/cache.py", "net.py"],
    r"It is in .\src\net.py, under src/store/": ["src/net.py", "src/store"],
    "[the cache](src/store/cache.py#L1) is slow": ["src/store/cache.py"],
    "Look at src/net.py::parse_headers": ["src/net.py", "parse_headers"],
    "The module store.cache is pure": ["store/cache.py"],
    "parse_headers, `close` and loads() are ours": ["parse_headers", "close", "loads"],
    "HttpClient.close() leaks, as does client.send_request": ["close", "send_request"],
    "Stale entries are removed by evict_oldest": ["evict_oldest"],
    "evict_oldest() removes stale entries": ["evict_oldest"],
    "We removed the retry loop from parse_headers": ["parse_headers"],
    "We replaced the old parser with parse_headers": ["parse_headers"],
    "We moved parse_headers to src/net.py": ["src/net.py", "parse_headers"],
    "MAX_RETRIES is 5 and we left POOL_SIZE at 20.": ["MAX_RETRIES=5", "POOL_SIZE=20"],
    "We retry five times (MAX_RETRIES).": ["MAX_RETRIES=5"],
    "MAX_RETRIES=5": ["MAX_RETRIES=5"],
    "MAX_RETRIES dropped to 5": ["MAX_RETRIES=5"],
    "We should raise MAX_RETRIES from 5 to 8.": ["MAX_RETRIES"],
    "CACHE_SECONDS is 300s": ["CACHE_SECONDS=300"],
    "LOG_LEVEL is debug": ["LOG_LEVEL=debug"],
    "`timeout` defaults to 30": ["timeout=30"],
    "The port is 8080": ["port=8080"],
    "server.port: 8080": ["port=8080"],
    "ruff's line-length is 100": ["line-length=100"],
    "SMTP_PORT is 587": ["SMTP_PORT=587"],
    "We are on django 4.2 and react@18.": ["django=4.2", "react=18"],
    "We use Celery for jobs": ["Celery"],
    "We are on version 18.2 of react": ["react=18.2"],
    "Every request goes through Router first": ["Router"],
    "Router picks the view": ["Router"],
    "The HttpClient's close method is idempotent": ["HttpClient", "close"],
    "send_request has a timeout of thirty": ["send_request", "timeout=30"],
    "The theme is dark, and we run 4 workers": ["theme=dark", "workers=4"],
    "Don't remove evict_oldest, and never delete src/net.py": ["src/net.py", "evict_oldest"],
    "roll_back needs WORKER_COUNT at 4": ["roll_back", "WORKER_COUNT=4"],
}
NO_CLAIMS = [
    "We plan to add retry_forever() to src/retry.py.",
    "json.loads() is slow, and so is orjson's loads().",
    "Certificates are in /etc/ssl/net.py, see https://example.com/src/net.py",
    "We close the port when the server loads, to keep the store small.",
    "We should upgrade to Django 5.",
    "We removed parse_headers and evict_oldest.",
    "Deleted src/store/cache.py",
    "`parse_headers()` has been removed.",
    "We no longer use Celery",
    "Never call evict_oldest",
    "Router outages are rare. The theme is hard to read in the dark.",
    "We run 18 react projects",
    "A function that retries 5 times, or 20.",
]


def test_what_is_true_of_the_checkout_is_anchored(repo):
    assert {text: spelled(repo.note(text).anchoring) for text in CLAIMS} == CLAIMS


def test_plans_history_plain_words_and_other_peoples_code_are_not(repo):
    found = {text: spelled(repo.note(text).anchoring) for text in NO_CLAIMS}
    assert found == {text: [] for text in NO_CLAIMS}


def test_uncommitted_work_counts_and_ignored_files_do_not(repo):
    repo.write({"src/new.py": "def fresh_one(): ...", ".gitignore": "out", "out/b.py": "A_B = 1"})
    note = repo.note(f"fresh_one is in {repo.top}/src/new.py; A_B is 1 in out/b.py")
    assert spelled(note.anchoring) == ["src/new.py", "fresh_one"]


def test_a_stored_record_is_anchored_at_its_own_commit_or_date(repo):
    then = repo.git("rev-parse", "HEAD")
    repo.edit("src/net.py", "MAX_RETRIES = 5", "MAX_RETRIES = 8")
    repo.commit()

    def later(commit, written_at):
        claims = Claims(
            text="MAX_RETRIES is 5", commit=commit, branch="main", written_at=written_at
        )
        return anchor_later(Checkout(repo.top), claims)

    assert spelled(later(then, None)) == ["MAX_RETRIES=5"]
    assert spelled(later("f" * 40, datetime(2999, 1, 1, tzinfo=UTC))) == ["MAX_RETRIES"]
    # Older than the history: only what still holds is anchored.
    assert spelled(later(None, datetime(2001, 1, 1, tzinfo=UTC))) == ["MAX_RETRIES"]


@pytest.mark.parametrize("path", ["../x", "/etc/passwd", "a/../../x", "C:/x", ".git/config"])
def test_an_anchor_cannot_point_out_of_the_checkout(path):
    with pytest.raises(ValidationError):
        Anchor(kind="path", name="x", paths=(path,))


SOURCES = {
    "a.py": "LIMIT: int = 5\nclass Pool:\n  async def take(self): used(1)\n",
    "a.js": "const LIMIT = 5; class Pool { take() { used(1) } }",
    "b.js": "exports.LIMIT = 5; function Pool() {}; Pool.prototype.take = () => used(1)",
    "a.ts": "export const LIMIT: number = 5; interface Pool { take(): void }; used(1)",
    "a.tsx": "enum E { LIMIT = 5 }; const Pool = { take: () => <b>{used(1)}</b> }",
    "a.go": "package a\nconst (\n LIMIT = 5\n)\ntype Pool struct{}\n"
    "func (p *Pool) take() { used(1) }\n",
    "a.rs": "const LIMIT: u32 = 5u32; struct Pool<T>(T); impl<T> Pool<T> { fn take() { used(1) } }",
    "a.java": "class Pool { static final long LIMIT = 5L; void take() { used(1); } }",
    "a.c": "#define LIMIT 5\ntypedef struct { int (*take)(void); } Pool;\nvoid f() { used(1); }",
    "a.cpp": "constexpr int LIMIT = 5; class Pool {}; int &Pool::take() { return used(1); }",
}


@pytest.mark.parametrize("path", SOURCES)
def test_each_language_tells_definitions_from_uses(path):
    def found(name):
        return definitions_in(path, SOURCES[path].encode(), name)

    assert [each.values for each in found("LIMIT")] == [{"5"}]
    assert [each.owners for each in found("take")] == [("Pool",)]
    assert len(found("Pool")) == 1
    assert found("used") == ()


def test_many_names_are_found_as_a_few_are(repo):
    names = ["$store", *(f"step_{number}" for number in range(12))]
    repo.commit({"steps.js": "".join(f"function {name}() {{}}\n" for name in names)})
    assert spelled(repo.note(" then ".join(names)).anchoring) == names
