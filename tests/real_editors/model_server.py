"""A stand-in for a model's server, in the three editors' protocols. It keeps what it is sent.

It answers a conversation by reading one file, then by calling `prism_start`, and then with a word.
It is also the editors' proxy, and refuses every connection to another host.
"""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def model_server(file):
    with ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as server:
        server.url = f"http://127.0.0.1:{server.server_port}"
        server.file, server.requests, server.refused = str(file), [], []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.refused.append(self.path)
        self.send_error(403)

    def do_GET(self):
        self.send_error(404)

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path = self.path.partition("?")[0]
        speak = next((each for end, each in _PROTOCOLS.items() if path.endswith(end)), None)
        if not speak:
            self.send_error(404)
            return
        # An editor also asks small things of a model, such as a title, and offers no tools then.
        step = len(self.server.requests) if body.get("tools") else None
        if step is not None:
            self.server.requests.append(body)
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for event in speak(step, self.server.file):
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())

    def log_message(self, *_):
        pass


def _anthropic(step, file):
    call = {0: ("Read", {"file_path": file}), 1: ("mcp__prism__prism_start", {})}.get(step)
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{step}", "type": "message", "role": "assistant", "model": "stand-in"}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{step}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}
    ending = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _openai(step, file):
    calls = {
        0: {"name": "exec_command", "arguments": json.dumps({"cmd": f"cat {file}"})},
        1: {"namespace": "mcp__prism", "name": "prism_start", "arguments": "{}"},
    }
    if step in calls:
        item = {"type": "function_call", "call_id": f"call_{step}", **calls[step]}
    else:
        content = [{"type": "output_text", "text": "Done."}]
        item = {"type": "message", "role": "assistant", "id": "msg_1", "content": content}
    return [
        {"type": "response.created", "response": {"id": f"resp_{step}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{step}"}},
    ]


def _gemini(step, file):
    calls = {
        0: {"name": "read_file", "args": {"file_path": file}},
        1: {"name": "mcp_prism_prism_start", "args": {}},
    }
    part = {"functionCall": calls[step]} if step in calls else {"text": "Done."}
    content = {"role": "model", "parts": [part]}
    return [{"candidates": [{"content": content, "finishReason": "STOP"}]}]


_PROTOCOLS = {"/messages": _anthropic, "/responses": _openai, ":streamGenerateContent": _gemini}
