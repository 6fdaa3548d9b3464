"""Each stated limit takes what is just within it, and refuses one more by name.

The largest are taken only as far as their check, unless the run is thorough.
"""

import json
import re
import subprocess
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.conf import settings

from memory.verbs.remember import RememberArguments
from prism_core import jobs
from prism_core.caller import Role
from prism_core.dispatch import call_verb
from prism_core.jobs import run_job
from prism_core.registry import all_verbs
from prism_core.schemas import PageArguments
from prism_host.local.snapshots.history import Commit, History, take_history
from prism_host.protocol import limits
from prism_host.protocol.arguments import CallOptions
from prism_host.protocol.errors import InvalidError, PrismError, TooLargeError
from prism_host.protocol.limits import MEGABYTE
from prism_host.protocol.snapshots import Snapshot, SourceFile, Tree
from tests.bad_input.caps import capped
from tests.bad_input.values import nested
from tests.bad_input.zips import BACKUP, declaring, open_backup, open_export, open_upload, zip_of
from tests.fixtures import OPERATOR
from tests.migration.support import git, write

PAGE = Path(__file__).parents[2] / "docs" / "security.md"
LIMITS = [each for each in vars(limits).values() if isinstance(each, limits.Limit)]
TRIALS = []


def trial(limit):
    """Registers a function that sends input of a given size, and raises if it is refused."""

    def register(function):
        TRIALS.append(pytest.param(limit, function, id=function.__name__))
        return function

    return register


def prose(size, opening=""):
    sentence = "The ferry leaves the north pier at dawn, and is back before the tide turns.\n\n"
    return (opening + sentence * (size // len(sentence) + 1))[: size - 1] + "."


class Prism:
    """One project, where a call runs its own job and leaves the embedding to a worker."""

    def __init__(self, pid, client, folder, thorough):
        self.pid, self.client, self.folder, self.thorough = pid, client, folder, thorough

    def __call__(self, verb, **arguments):
        answer = call_verb(OPERATOR, verb, {"wait": 0} | arguments)
        if answer.keys() != {"job_id", "status"}:
            return answer
        run_job(answer["job_id"])
        return jobs.await_answer(OPERATOR, answer["job_id"], 0)

    def ingest(self, files, *, apply=False):
        """How many records the files give. One that is skipped counts as a refusal."""
        write(self.folder, files)
        answer = self("prism_ingest", pid=self.pid, path=str(self.folder))
        for skipped in answer["skipped"]:
            raise TooLargeError("limit_exceeded", skipped["reason"], "")
        if apply:
            assert self("prism_import", action="apply", plan_id=answer["plan_id"])["applied"]
        return sum(answer["counts"].values())

    def snapshot(self, sizes):
        if self.thorough:
            files = {f"{n}.md": prose(size, f"# {n}\n\n") for n, size in enumerate(sizes)}
            assert self.ingest(files, apply=True) == len(sizes)
        else:
            files = {size: SourceFile(path="a.md", content=bytes(size)) for size in set(sizes)}
            tree = Tree(root="docs", files=[files[size] for size in sizes])
            Snapshot(method="folder", path="", trees=[tree])


@trial(limits.RECORD_BYTES)
def a_note(prism, size):
    prism("prism_remember", pid=prism.pid, text=prose(size))


@trial(limits.RECORD_BYTES)
def an_imported_document(prism, size):
    assert prism.ingest({"a.txt": "a" * size}) == 1


@trial(limits.QUERY_CHARACTERS)
def a_query(prism, size):
    prism("prism_remember", pid=prism.pid, text=prose(100))
    assert prism("semantic_recall", pid=prism.pid, query=prose(size))["results"]


@trial(limits.PROPS_CHARACTERS)
def props(prism, size):
    value = "a" * (size - len('{"motto": ""}'))
    prism("prism_fact", pid=prism.pid, subject_uuid="harbor", predicate="motto", value=value)


@trial(limits.CAPTURE_CONTEXT)
def a_context(prism, size):
    prism("prism_capture", text="Words", session_context={"a": "a" * (size - len('{"a": ""}'))})


@trial(limits.BULK_RECORDS)
def a_bulk_call(prism, size):
    records = [{"text": f"Note {n}"} for n in range(size)]
    assert len(prism("prism_remember_many", pid=prism.pid, records=records)["ids"]) == size


@trial(limits.SNAPSHOT_FILES)
def many_files(prism, size):
    prism.snapshot([100] * size)


@trial(limits.SNAPSHOT_BYTES)
def large_files(prism, size):
    whole, rest = divmod(size, MEGABYTE)
    prism.snapshot([MEGABYTE] * whole + [1] * rest)


@trial(limits.SNAPSHOT_BYTES)
def an_upload(prism, size):
    assert open_upload(declaring(zip_of({"a.md": "a"}), size), "folder")


@trial(limits.IMPORT_RECORDS)
def many_todos(prism, size):
    todos = "".join(f"- [ ] Paint buoy {n}\n" for n in range(size))
    assert prism.ingest({"_TODO.md": todos}, apply=True) == size


@trial(limits.IMPORTED_FILE_BYTES)
def a_long_log(prism, size):
    assert prism.ingest({"_TODO.md": "- [ ] Sail\n\n".ljust(size, "a")}) == 1


@trial(limits.YAML_ALIASES)
def aliases(prism, size):
    assert prism.ingest({"a.md": f"---\na: &a b\ntags: [{'*a, ' * size}]\n---\nWords"}) == 1


@trial(limits.HISTORY_COMMITS)
def a_history(prism, size):
    if not prism.thorough:
        History(commits=[Commit(id="a" * 40, at=0, subject="", changes=[])] * size)
        return
    git(prism.folder, "init", "--initial-branch=main")
    commits = "".join(
        f"commit refs/heads/main\ncommitter A <a@example.com> {10**9 + n} +0000\ndata 1\na\n"
        f"M 644 inline src/{n % 10}.py\ndata <<END\n{n}\nEND\n"
        for n in range(size)
    )
    load = ["git", "-C", prism.folder, "fast-import", "--quiet", "--force"]
    subprocess.run(load, input=commits.encode(), check=True)
    history = take_history(prism.folder).model_dump(mode="json")
    prism("prism_import_history", pid=prism.pid, history=history)
    assert prism("prism_import_history", pid=prism.pid, history=history, dry_run=False)["applied"]


@trial(limits.REQUEST_BYTES)
def a_request(prism, size):
    if prism.thorough:
        answer = prism.client.post("/api/v1/verbs/prism_whoami", b"{}".ljust(size), "text/plain")
    else:
        answer = prism.client.get("/api/v1/projects/", CONTENT_LENGTH=str(size))
    if answer.status_code != 200:
        raise PrismError.from_json(answer.json(), answer.status_code)


@trial(limits.EXPORT_BYTES)
def an_export(prism, size):
    assert open_export(declaring(zip_of({"a.md": "a"}), size)) == {"a.md": b"a"}


@trial(limits.BACKUP_GROWTH)
def a_backup(prism, size):
    *tables, _ = members = ZipFile(BytesIO(BACKUP)).infolist()
    whole = size * sum(member.compress_size for member in members)
    assert open_backup(declaring(BACKUP, whole - sum(table.file_size for table in tables))).tables


@trial(limits.NESTING)
def nested_json(prism, size):
    fact = {"subject_uuid": "harbor", "predicate": "deep", "value": json.loads(nested(size - 1))}
    prism("prism_fact", pid=prism.pid, **fact)


@trial(limits.NESTING)
def nested_yaml(prism, size):
    assert prism.ingest({"a.md": f"---\na: {nested(size - 1)}\n---\nWords"}) == 1


@pytest.mark.parametrize(("limit", "send"), TRIALS)
def test_a_limit_is_exact(limit, send, pid, api, tmp_path, thorough, monkeypatch):
    monkeypatch.setenv("PROJECT_ROOT", str(tmp_path))
    if limit is limits.IMPORT_RECORDS and not thorough:
        # Its check comes after all the reading, so only a lower limit makes this quick.
        monkeypatch.setitem(vars(limit), "maximum", 50)
    above, within = (Prism(pid, api(), tmp_path / name, thorough) for name in ("above", "within"))
    above.folder.mkdir()
    within.folder.mkdir()

    with pytest.raises(TooLargeError) as refusal, capped(120 if thorough else 10, 2048):
        send(above, limit.maximum + 1)
    assert refusal.value.message == limit.error().message

    with capped(1800, 4096) if thorough else capped(60):
        send(within, limit.maximum)


def test_every_limit_has_a_trial():
    assert {each.values[0] for each in TRIALS} == set(LIMITS)


def test_the_rate_limit_is_exact(api, settings, monkeypatch):
    settings.PRISM_RATE_LIMIT = 3
    monkeypatch.setattr("time.time", lambda: 0)
    client = api(Role.READER)

    answers = [client.get("/api/v1/projects/") for _ in range(4)]

    assert [answer.status_code for answer in answers] == [200, 200, 200, 429]
    assert "3 requests a minute" in answers[-1].json()["error"]["message"]


def bounds_of(model):
    """Each argument that its schema bounds: the most that it takes, and one more."""
    for name, described in model.model_json_schema()["properties"].items():
        match described.get("anyOf", [described])[0]:
            case {"maxLength": most}:
                yield name, most, "a" * most, "a" * (most + 1)
            case {"maxItems": most}:
                yield name, most, ["a"] * most, ["a"] * (most + 1)
            case {"maximum": most}:
                yield name, most, most, most + 1


def test_every_bound_of_an_argument_is_exact():
    def complaints(model, name, value):
        blanks = {each: "a" for each, field in model.model_fields.items() if field.is_required()}
        try:
            model.parse(blanks | {name: value})
        except InvalidError as error:
            return re.findall(rf"\b{name}: [^;]*", error.message)
        return []

    for model in [CallOptions, *(verb.arguments for verb in all_verbs())]:
        for name, most, within, above in bounds_of(model):
            assert not complaints(model, name, within)
            assert f"{most:g}" in "".join(complaints(model, name, above)), (model, name)


def test_the_manual_states_every_limit():
    bounds = {
        name: f"{most:,g}"
        for model in (RememberArguments, PageArguments, CallOptions)
        for name, most, *_ in bounds_of(model)
    }
    stated = [(limit.subject, f"{limit.maximum:,} {limit.unit}") for limit in LIMITS]
    stated += [
        ("A name, tag or thread", f"{bounds['thread']} characters"),
        ("A title", f"{bounds['title']} characters"),
        ("A record's tags", f"{bounds['tags']} tags"),
        ("A page of a list", f"{bounds['limit']} items"),
        ("`wait`", f"{bounds['wait']} seconds"),
        ("A token's requests", f"{settings.PRISM_RATE_LIMIT:,} a minute"),
    ]

    table = PAGE.read_text().partition("\n## Limits\n")[2].partition("\n## ")[0]
    assert re.findall(r"^\| (.+?) \| (\d.+?) \|", table, re.MULTILINE) == stated
