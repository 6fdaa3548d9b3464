"""JSON-RPC messages, one a line, on the process's standard streams."""

import json
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

Message = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
METHOD_NOT_FOUND = -32601
INVALID_PARAMS = -32602


class Channel:
    """Takes the streams for itself, so that no library or child process can print or read there."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0), "rb")
        self._output = os.fdopen(os.dup(1), "wb")
        self._writing = threading.Lock()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr

    def __iter__(self) -> Iterator[object]:
        for line in self._input:
            if not line.strip():
                continue
            try:
                yield json.loads(line)
            except (ValueError, RecursionError):
                self.send(refusal(None, PARSE_ERROR, "The line is not JSON."))

    def send(self, message: Message | list[Message]) -> None:
        line = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
        # A client that has gone also closes our input, which ends the bridge.
        with self._writing, suppress(BrokenPipeError):
            self._output.write(f"{line}\n".encode(errors="replace"))
            self._output.flush()


def envelope(**fields: Any) -> Message:
    return {"jsonrpc": "2.0", **fields}


def refusal(request_id: object, code: int, message: str) -> Message:
    return envelope(id=request_id, error={"code": code, "message": message})
