"""Anchoring what is written in a checkout, and checking what is read in one.

The parsers are loaded only once a record has claims, since most calls need none of them.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from prism_host.local.calls import Server, WorkingFolder
from prism_host.local.checkouts.copies import require_no_copy
from prism_host.local.git import read_head
from prism_host.local.home import machine_name
from prism_host.local.locate import find_root, pid_of
from prism_host.protocol import DOUBTED, UNSET
from prism_host.protocol.errors import InvalidError, PrismError

if TYPE_CHECKING:
    from prism_host.local.code.doubts import Verdict
    from prism_host.protocol.anchors import Anchoring

Json = dict[str, Any]
Call = Callable[[str, Json], Json]

# Where each verb has the words that it stores, unless its answer gives them back.
_WORDS = {
    "prism_remember": ("text",),
    "prism_decide": ("decision", "rationale"),
    "prism_todo": ("text",),
    "prism_record": ("text",),
    "prism_wrap": ("summary",),
    "store_session_delta": ("text",),
}
_WRITING_ACTIONS = (None, "add", "update", "create", "revise", "confirm")
_BRIEFED = ("pinned", "changes", "doubted", "todos", "decisions", "plans")
_MOST_AT_A_START = 200
_PAGE = 500


def finish(
    server: Server, working_folder: WorkingFolder, verb: str, arguments: Json, answer: Json
) -> Json:
    """Do the checkout's part of a call that the server has answered. `answer` is changed."""
    if anchoring := anchoring_for(working_folder, verb, arguments, answer):
        report_written(server.call, answer, anchoring)
    listed = answer.get("results") or answer.get("items")
    records = [answer, *listed] if isinstance(listed, list) else [answer]
    records = [each for each in records if isinstance(each, dict) and "claims" in each]
    if records and verb != "prism_anchors" and (root := find_root(working_folder.path)):
        check_records(server, root, records, working_folder.seconds_for_code)
    if arguments.get("detail") == "brief":
        for record in records:
            record.pop("checked", None)
    return answer


def anchoring_for(
    working_folder: WorkingFolder, verb: str, arguments: Json, stored: Json
) -> Json | None:
    """The anchors of what a call writes. `stored` is its answer, or its arguments if none came."""
    given = {name for name, value in arguments.items() if value not in UNSET}
    action = arguments.get("action")
    if verb not in _WORDS or action not in _WRITING_ACTIONS:
        return None
    # A new status or tag says nothing about the code, and must not end a doubt.
    if action != "confirm" and not given & {"title", *_WORDS[verb]}:
        return None
    root = find_root(working_folder.path)
    if not root or not stored.get("pid") or stored["pid"] != pid_of(root):
        return None
    from prism_host.local.code.records import anchor_written

    source = stored if "text" in stored else arguments
    names = ("text",) if "text" in source else _WORDS[verb]
    text = "\n\n".join(str(source.get(name) or "") for name in names)
    is_todo = verb == "prism_todo" or stored.get("kind") == "todo"
    found = anchor_written(
        root, working_folder.seconds_for_code, source.get("title"), text, is_todo=is_todo
    )
    return found.model_dump(mode="json") if found else None


def report_written(call: Call, answer: Json, anchoring: Json) -> None:
    _report(call, answer.get("pid"), [{"id": answer.get("id"), "anchoring": anchoring}])


def check_for_briefing(server: Server, root: Path, pid: str, seconds: float) -> dict[str, Json]:
    """Check a project's foremost records, and give those that had claims, by id."""
    page = server.call("prism_anchors", {"action": "list", "pid": pid, "limit": _MOST_AT_A_START})
    records = [each for each in page["items"] if "claims" in each]
    check_records(server, root, records, seconds)
    return {record["id"]: record for record in records}


def anchor_stored(
    server: Server, root: Path, pid: str, claims: dict[str, Json], seconds: float
) -> dict[str, "Anchoring"]:
    """Anchor as many of these records as the time allows, without checking them."""
    if not claims or _is_copy(server, root, pid):
        return {}
    from prism_host.local.code.records import anchor_missing
    from prism_host.local.code.trees import Checkout
    from prism_host.protocol.anchors import Claims

    parsed = {id_: Claims.model_validate(each) for id_, each in claims.items()}
    if found := anchor_missing(Checkout(root, seconds), parsed):
        findings = [{"id": id_, "anchoring": a.model_dump(mode="json")} for id_, a in found.items()]
        _report(server.call, pid, findings, **read_head(root)._asdict())
    return found


def verify(server: Server, working_folder: WorkingFolder) -> Json:
    """Every record of the folder's project that the checkout disagrees with."""
    root = find_root(working_folder.path)
    if not root or not (pid := pid_of(root)):
        raise InvalidError(
            "not_a_checkout",
            f"{working_folder.path} is in no project's folder.",
            "Run it in a project's checkout. `prism clone .` makes a folder one.",
        )
    require_no_copy(server, root, pid)
    records: dict[str, Json] = {}
    offset, total = 0, 1
    while offset < total:
        page = server.call(
            "prism_anchors", {"action": "list", "pid": pid, "limit": _PAGE, "offset": offset}
        )
        records |= {each["id"]: each for each in page["items"]}
        offset, total = offset + _PAGE, page["total"]
    unchecked = check_records(
        server, root, [each for each in records.values() if "claims" in each], None
    )
    items = [each for each in records.values() if "doubts" in each and each["id"] not in unchecked]
    return {
        "items": items,
        "total": len(items),
        "records": len(records),
        "unchecked": len(unchecked),
    }


def show_in_briefing(briefing: Json, checked: dict[str, Json]) -> None:
    """The server has shown what was reported, which a reader's findings are not."""
    for item in (each for name in _BRIEFED for each in briefing[name]):
        if record := checked.get(item["id"]):
            if not (doubts := record.get("doubts")):
                _show_doubts(item, [])
            elif "doubts" not in item:
                item |= {"label": record["label"], "doubts": doubts[:1]}
    briefing["doubted"] = [item for item in briefing["doubted"] if "doubts" in item]


def _show_doubts(record: Json, doubts: list[Json]) -> None:
    record.pop("doubts", None)
    record.pop("checked", None)
    if doubts:
        record["doubts"] = doubts
    if "label" in record:
        record["label"] = record["label"].removesuffix(DOUBTED) + DOUBTED * bool(doubts)


def check_records(
    server: Server, root: Path, records: Sequence[Json], seconds: float | None
) -> set[str]:
    """Put this checkout's doubts in place of the last known. Returns the ids left unchecked."""
    claims = {record["id"]: record.pop("claims") for record in records}
    # A brief hit names no project. Only those of the folder's own have claims.
    pid = claims and (records[0].get("pid") or pid_of(root))
    if not pid or _is_copy(server, root, pid):
        return set(claims)
    from prism_host.local.code.records import examine

    outcomes, head = examine(root, seconds, claims), read_head(root)
    findings, unchecked = [], set()
    for record in records:
        outcome, finding = outcomes[record["id"]], dict[str, Any]()
        if outcome.new_anchoring:
            finding["anchoring"] = outcome.new_anchoring.model_dump(mode="json")
        if verdict := outcome.verdict:
            finding |= _show_verdict(record, verdict)
        else:
            unchecked.add(record["id"])
            # What was found on another machine or branch may be false here.
            checked = record.get("checked", {})
            if (checked.get("machine"), checked.get("branch")) != (machine_name(), head.branch):
                _show_doubts(record, [])
        if finding:
            findings.append(finding | {"id": record["id"]})
    for start in range(0, len(findings), _PAGE):
        _report(server.call, pid, findings[start : start + _PAGE], **head._asdict())
    return unchecked


def _show_verdict(record: Json, verdict: "Verdict") -> Json:
    """Returns what the server does not know yet."""
    doubts, known = [doubt.shown() for doubt in verdict.doubts], record.get("doubts", [])
    if verdict.is_hurried and _gist(doubts) == _gist(known):
        doubts = known
    _show_doubts(record, doubts)
    if verdict.remarks and "temporal" in record:
        record.setdefault("notes", []).extend(verdict.remarks)
    if doubts == known:
        return {}
    return {"doubts": [doubt.model_dump(mode="json") for doubt in verdict.doubts]}


def _gist(doubts: list[Json]) -> list[str]:
    """What they say, without where and when."""
    return [doubt["message"].rpartition(" (")[0] or doubt["message"][:-1] for doubt in doubts]


def _is_copy(server: Server, root: Path, pid: str) -> bool:
    try:
        require_no_copy(server, root, pid)
    except PrismError:
        return True
    return False


def _report(call: Call, pid: str | None, findings: list[Json], **head: str | None) -> None:
    """A reader's token may not report. What is not reported is found again at the next read."""
    with suppress(PrismError):
        call("prism_anchors", {"action": "report", "pid": pid, "findings": findings} | head)
