"""Calls of every verb that are good but for one argument, and what counts as a clear answer."""

import json
import re
from collections import defaultdict
from typing import NamedTuple

from memory.index.embedding import embed_passages
from prism_core.jobs import run_job
from prism_core.models import Job
from prism_core.registry import all_verbs
from prism_host.protocol.arguments import CallOptions
from tests.bad_input.values import BAD_VALUES, Bad
from tests.migration.support import commit
from tests.site.doors import VERBS, arguments_of, name_and_action, undone

# Arguments that say where to read, write or fetch. They only ever get a place in the test's folder.
PLACE = re.compile(r"(\w+_)?(dir|folder|repo|remote|root|url|path)")
UNCLEAR = ("internal_error", "database_unavailable")
# They are slow, and take no argument that could be bad.
_SLOW_JOBS = ("backup", "parity", "export", "rebuild", embed_passages.name)
_MARK = "<the bad value>"


class Case(NamedTuple):
    verb: str
    arguments: dict
    where: str
    bad: Bad

    def __str__(self):
        called = f"{self.verb} {self.arguments.get('action', '')}".strip()
        return f"{called} with {self.bad.name} in {self.where}"

    def spelled(self, envelope=None):
        """As JSON, within any other object that holds its arguments."""
        return json.dumps(envelope or self.arguments).replace(f'"{_MARK}"', self.bad.json)

    def as_tool_call(self, number=1):
        params = {"name": self.verb, "arguments": self.arguments}
        call = {"jsonrpc": "2.0", "id": number, "method": "tools/call", "params": params}
        return self.spelled(call)


def cases_of(verb, arguments, folder):
    """`arguments` with each bad value in each place that the verb's schema has, at any depth."""
    schema = verb.arguments.model_json_schema()
    # The dispatcher reads these alike for every verb.
    if verb.name == "prism_remember":
        schema["properties"] |= CallOptions.model_json_schema()["properties"]
    for where, kind, marked in _places(schema, schema.get("$defs", {}), arguments, ""):
        for bad in BAD_VALUES:
            if not PLACE.fullmatch(where.rpartition(".")[2]):
                if bad.is_never_taken or kind in bad.types:
                    yield Case(verb.name, marked, where, bad)
            elif bad.json.startswith('"'):
                inside = bad._replace(json=json.dumps(f"{folder}/{bad.text}"))
                yield Case(verb.name, marked, where, inside)


def _places(schema, definitions, value, where):
    """Each place in a value, with its type and the whole value marked there."""
    schema = _resolved(schema, definitions)
    if where:
        kind = "date-time" if schema.get("format") == "date-time" else schema.get("type", "any")
        yield where, kind, _MARK
    value = value or _sample(schema, definitions)
    if schema.get("type") == "object":
        for name, part in schema.get("properties", {"any_name": {}}).items():
            for at, kind, marked in _places(part, definitions, value.get(name), f"{where}.{name}"):
                yield at, kind, value | {name: marked}
    elif "items" in schema:
        for at, kind, marked in _places(schema["items"], definitions, value[0], f"{where}[]"):
            yield at, kind, [marked]


def _resolved(schema, definitions):
    schema = schema.get("anyOf", [schema])[0]
    return definitions[schema["$ref"].rpartition("/")[2]] if "$ref" in schema else schema


def _sample(schema, definitions):
    """The least that a schema takes. Its text also passes for a commit's id."""
    match _resolved(schema, definitions):
        case {"enum": [first, *_]} | {"minimum": first}:
            return first
        case {"type": "object"} as described:
            parts = described.get("properties", {})
            return {n: _sample(parts[n], definitions) for n in described.get("required", [])}
        case {"prefixItems": parts}:
            return [_sample(part, definitions) for part in parts]
        case {"items": item}:
            return [_sample(item, definitions)]
    return "a" * 40


def is_clear(error):
    parts = [error.get(part) for part in ("code", "message", "hint")] if error else [None]
    return all(parts) and error["code"] not in UNCLEAR and len(error["message"]) < 2000


def fault_in(response):
    """What is wrong with a REST answer, if it is neither a result nor a clear refusal."""
    if response.status_code < 500 and response.headers.get("Content-Type") == "application/json":
        # As a strict parser would, this refuses NaN and half a surrogate pair.
        answer = json.loads(response.content)
        json.dumps(answer, allow_nan=False, ensure_ascii=False).encode()
        if response.status_code == 200 or is_clear(answer.get("error")):
            return None
    return f"{response.status_code} {response.content[:200]}"


def assert_no_faults(faults):
    """Takes pairs of a case and its fault or None, and names every fault at once."""
    found = [f"{case}: {fault}" for case, fault in faults if fault]
    assert not found, "\n".join(found)


class Door:
    """An operator's way to the verbs, with one of everything behind it."""

    def __init__(self, client, world, folder, after_commit, thorough):
        self.client = client
        self.client.raise_request_exception = False
        self.world = world
        self.folder = folder
        self._after_commit = after_commit
        self._skipped_jobs = () if thorough else _SLOW_JOBS
        (folder / "origin").mkdir()
        commit(folder / "origin", {"docs/plan.md": "# Plan\n\nSail."})
        self.good_calls = defaultdict(list)
        for entry in VERBS:
            arguments = self.pinned(arguments_of(entry, world))
            self.good_calls[name_and_action(entry)[0]].append(arguments | {"wait": 0})

    def pinned(self, value, name=""):
        """The value with every address and path replaced by one in the test's folder."""
        if PLACE.fullmatch(name) and value is not None:
            return str(self.folder / ("new" if name.endswith("dir") else "origin"))
        if isinstance(value, dict):
            # A snapshot's files are named from its root, and are never opened.
            return {k: v if k == "files" else self.pinned(v, k) for k, v in value.items()}
        return [self.pinned(item) for item in value] if isinstance(value, list) else value

    def cases(self, verbs=None):
        for verb in verbs or all_verbs():
            for arguments in self.good_calls[verb.name] or [{"wait": 0}]:
                yield from cases_of(verb, arguments, self.folder)

    def post(self, path, body):
        accepted = {"Accept": "application/json, text/event-stream"}
        with self._after_commit(execute=True):
            return self.client.post(path, body, "application/json", headers=accepted)

    def fault_in_jobs(self):
        """Runs what a call has queued, and gives the first error that is not a clear one."""
        waiting = Job.objects.filter(status=Job.Status.QUEUED).exclude(kind__in=self._skipped_jobs)
        while job := waiting.first():
            with self._after_commit(execute=True):
                run_job(job.id)
            job.refresh_from_db()
            if job.status != Job.Status.SUCCEEDED and not is_clear(job.error):
                return f"the job {job.kind} ended with {job.error}"
        return None

    def fault_in_call(self, verb, body):
        """Makes the call, runs its jobs, applies any preview, and undoes it all."""
        with undone():
            response = self.post(f"/api/v1/verbs/{verb}", body)
            if (fault := fault_in(response)) or response.status_code != 200:
                return fault
            if (fault := self.fault_in_jobs()) or not verb.startswith("prism_import_"):
                return fault
            applying = json.dumps(json.loads(body) | {"dry_run": False})
            return fault_in(self.post(f"/api/v1/verbs/{verb}", applying)) or self.fault_in_jobs()
