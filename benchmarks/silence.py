"""`python -m benchmarks.silence FOLDER`: what an agent is given, and what that costs it.

It starts a server of its own, and goes through a real `prism hook` and a real `prism mcp`.
"""

import json
import random
import re
import subprocess
import sys
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from typing import Annotated, Any

import typer

from benchmarks.peers.prism import Server
from benchmarks.peers.sessions import McpClient, mcp_client, text_of
from benchmarks.sets import RetrievalSet, SetQuery, SetRecord, read_sets
from benchmarks.systems import PrismProject
from prism_host.client.http import Access, Client
from prism_host.protocol.catalogue import catalogue
from prism_host.protocol.tool_results import count_tokens, spelled

_COMMAND = (sys.executable, "-P", "-m", "prism_host")
_PROMPTS = Path(__file__).with_name("prompts")
_IDLE = (_PROMPTS / "idle.held-out.txt").read_text(encoding="utf-8").splitlines()
_ASIDES = (_PROMPTS / "asides.txt").read_text(encoding="utf-8").splitlines()
_LOGS = (_PROMPTS / "logs.txt").read_text(encoding="utf-8").strip().split("\n\n")
_LABEL = re.compile(r"^(?:  later, )?(NOTE-[0-9]+)", re.MULTILINE)

ANSWERABLE, FOREIGN, IDLE = "answerable", "foreign", "idle"
# What a typical conversation is taken to hold.
PROMPTS_A_CONVERSATION = {ANSWERABLE: 3, FOREIGN: 3, IDLE: 6}
RECALLS_A_CONVERSATION = 3

_chance = random.Random(0)


def _among_asides(prompt: str) -> str:
    sentences = _chance.sample(_ASIDES, 8)
    sentences.insert(_chance.randrange(len(sentences) + 1), prompt)
    return " ".join(sentences)


def _after_logs(prompt: str) -> str:
    return "\n".join(["I get this:", *_chance.sample(_LOGS, 2), prompt])


FORMS: dict[str, Callable[[str], str]] = {
    "As it is": str,
    "Among eight asides": _among_asides,
    "After two pasted logs": _after_logs,
}


@dataclass(frozen=True)
class Checkout:
    server: Server
    project: PrismProject
    folder: Path

    @classmethod
    def holding(cls, server: Server, client: Client, records: Sequence[SetRecord]) -> "Checkout":
        project = PrismProject(client, records, context=True)
        project.wait_until_indexed()
        folder = Path(server.env["HOME"], project.pid)
        folder.mkdir()
        (folder / "PRISM.md").write_text(f"---\npid: {project.pid}\n---\n")
        return cls(server, project, folder)

    def prompt(self, prompt: str) -> str:
        """What the hook gives, in a new conversation."""
        told = {"hook_event_name": "UserPromptSubmit", "prompt": prompt}
        told |= {"session_id": uuid.uuid4().hex, "cwd": str(self.folder)}
        printed = subprocess.run(
            [*_COMMAND, "hook", "prompt"],
            input=json.dumps(told).encode(),
            cwd=self.folder,
            env=self.server.env,
            capture_output=True,
            check=True,
        ).stdout
        return json.loads(printed)["hookSpecificOutput"]["additionalContext"] if printed else ""

    def bridge(self, toolset: str = "core") -> AbstractContextManager[McpClient]:
        return mcp_client([*_COMMAND, "mcp", "--tools", toolset], self.server.env, self.folder)

    def right_ids(self, query: SetQuery) -> set[str]:
        return {self.project.stored[each] for each in query.relevant}

    def right_labels(self, query: SetQuery) -> set[str]:
        return {
            self.call("prism_record", action="get", id=each)["label"]
            for each in self.right_ids(query)
        }

    def call(self, verb: str, **arguments: Any) -> dict[str, Any]:
        return self.project.client.call(verb, {"pid": self.project.pid} | arguments)


def main(
    folder: Annotated[Path, typer.Argument(exists=True, file_okay=False)],
    only: Annotated[list[str] | None, typer.Option(help="Run only this set.")] = None,
    prompts: Annotated[str, typer.Option(help="The set to ask through the hook.")] = "updates",
) -> None:
    with TemporaryDirectory() as scratch:
        server = Server.under(Path(scratch))
        try:
            access = Access.of_operator(server.home, server.start())
            with Client(access, folder=Path(scratch)) as client:
                for data in (each for each in read_sets(folder) if not only or each.name in only):
                    checkouts = {
                        group: Checkout.holding(server, client, records)
                        for group, records in data.groups().items()
                    }
                    answers = measure_recall(data, checkouts)
                    if data.name == prompts:
                        measure_cost(data, checkouts, answers, measure_hook(data, checkouts))
        finally:
            server.stop()


def measure_recall(data: RetrievalSet, checkouts: dict[str, Checkout]) -> dict[str, list[str]]:
    """Returns the answers' texts, by detail."""
    texts, found, relevant = defaultdict(list), defaultdict(list), defaultdict(list)
    for group, checkout in checkouts.items():
        with checkout.bridge() as bridge:
            for query in (each for each in data.queries if each.group == group):
                right = checkout.right_ids(query)
                for detail in ("brief", "full"):
                    asked = {"query": query.query, "detail": detail}
                    texts[detail].append(text_of(bridge.call("semantic_recall", asked)[0]))
                    answer = json.loads(texts[detail][-1])
                    found[detail].append(
                        len(right & {h["id"] for h in answer["results"]}) / len(right)
                    )
                    relevant[detail].append(answer["relevant"])
    _print_table(
        [data.name, "R@10", "Relevant", "Median characters"],
        (
            [detail, f"{mean(found[detail]):.3f}", _share(relevant[detail]), median(map(len, each))]
            for detail, each in texts.items()
        ),
    )
    return texts


def measure_hook(data: RetrievalSet, checkouts: dict[str, Checkout]) -> dict[str, list[str]]:
    """Returns what was given for the prompts as they are, by their sort."""
    rows, plain = [], defaultdict(list)
    for name, form in FORMS.items():
        outcomes = defaultdict(list)
        for sort, text, is_right in _ask_hook(data, checkouts, form):
            outcomes[sort].append(is_right)
            if form is str:
                plain[sort].append(text)
        rows.append([name, *(_share(outcomes[sort]) for sort in (ANSWERABLE, FOREIGN, IDLE))])
    _print_table(["Prompt", "Right note given", "Silent if foreign", "Silent if idle"], rows)
    return plain


def _ask_hook(
    data: RetrievalSet, checkouts: dict[str, Checkout], form: Callable[[str], str]
) -> Iterator[tuple[str, str, bool]]:
    for group, checkout in checkouts.items():
        for query in data.queries:
            text = checkout.prompt(form(query.query))
            if query.group == group:
                given = set(_LABEL.findall(text))
                yield ANSWERABLE, text, bool(given & checkout.right_labels(query))
            else:
                yield FOREIGN, text, not text
        for prompt in _IDLE:
            text = checkout.prompt(form(prompt))
            yield IDLE, text, not text


def measure_cost(
    data: RetrievalSet,
    checkouts: dict[str, Checkout],
    answers: dict[str, list[str]],
    given: dict[str, list[str]],
) -> None:
    group, checkout = next(iter(checkouts.items()))
    _fill_briefing(checkout, [record.text for record in data.groups()[group]])
    tools = {}
    for toolset in ("core", "all"):
        with checkout.bridge(toolset) as bridge:
            listed = bridge.portal.call(bridge.session.list_tools)
            tools[toolset] = spelled(listed.model_dump(exclude_none=True))
            briefing = text_of(bridge.call("prism_start", {})[0])

    def costs(size: Callable[[str], int]) -> dict[str, float]:
        paid = {
            "The core tools": size(tools["core"]),
            "The server's instructions": size(catalogue()["instructions"]),
            "The briefing": size(briefing),
            "The prompts": sum(
                count * mean(map(size, given[sort]))
                for sort, count in PROMPTS_A_CONVERSATION.items()
            ),
            "The recalls": RECALLS_A_CONVERSATION * median(map(size, answers["brief"])),
        }
        return paid | {
            "In all": sum(paid.values()),
            "All tools, instead": size(tools["all"]),
            "Full recalls, instead": RECALLS_A_CONVERSATION * median(map(size, answers["full"])),
        }

    characters, tokens = costs(len), costs(count_tokens)
    rows = ([name, round(characters[name]), round(tokens[name])] for name in tokens)
    _print_table(["Part", "Characters", "Tokens"], rows)


def _fill_briefing(checkout: Checkout, texts: Sequence[str]) -> None:
    """With more of everything than fits."""
    unused = iter(texts)
    checkout.call("prism_record", action="pin", id="NOTE-1")
    for _ in range(10):
        checkout.call("prism_todo", action="add", text=next(unused))
    checkout.call("prism_wrap", summary=next(unused), next_steps=[next(unused), next(unused)])
    for _ in range(10):
        text = next(unused)
        checkout.call("prism_decide", title=text[:40], decision=text)


def _share(outcomes: Sequence[bool]) -> str:
    return f"{mean(outcomes):.2f} ({sum(outcomes)} of {len(outcomes)})"


def _print_table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (columns, ["---"] * len(columns), *rows):
        print(f"| {' | '.join(map(str, row))} |")
    print(flush=True)


if __name__ == "__main__":
    typer.run(main)
