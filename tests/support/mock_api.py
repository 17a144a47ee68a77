"""A model endpoint on loopback, in both wire shapes. It proves plumbing, never a judge's quality."""

import json
import re
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from memory.llm.model import Reply


@dataclass
class Raw:
    status: int = 200
    body: bytes = b'{"error": {"message": "made-up failure"}}'
    headers: dict = field(default_factory=dict)
    drips: bool = False


@dataclass
class ToolCall:
    name: str
    input: dict


class ToolUse(ToolCall):
    def __init__(self, command):
        super().__init__("Bash", {"command": command})


STALL = object()


@dataclass
class Received:
    path: str
    headers: dict
    body: dict

    @property
    def system(self):
        return _text(self.body.get("system") or self.body["messages"][0]["content"])

    @property
    def user(self):
        return _text(self.body["messages"][-1]["content"])

    @property
    def whole(self):
        return "\n".join(_text(message["content"]) for message in self.body["messages"])

    @property
    def tool_results(self):
        """Each as its text, and whether it is an error."""
        blocks = (block for each in self.body["messages"] for block in each["content"] if isinstance(block, dict))
        return [(_text(b["content"]), bool(b.get("is_error"))) for b in blocks if b["type"] == "tool_result"]

    @property
    def candidates(self):
        return {name: int(number) for number, name in re.findall(r"^\[(\d+)\] ([^\s:]+):", self.user, re.M)}


def _text(content):
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text") or _text(block.get("content", "")) for block in content)


def section(request, name):
    found = re.search(rf"<({name}-[0-9a-f]{{12}})>\n(.*)\n</\1>", request.user, re.S)
    return found[2] if found else ""


def keep(*names):
    return lambda request: {"keep": [request.candidates[name] for name in names]}


class Scripted:
    """A model with no HTTP. Each answer is text, JSON, an error to raise, or a function of the request."""

    def __init__(self, *answers):
        self.answers, self.requests = list(answers), []

    def next_answer(self, request):
        """The last answer repeats."""
        self.requests.append(request)
        answer = self.answers.pop(0) if len(self.answers) > 1 else self.answers[0]
        answer = answer(request) if callable(answer) else answer
        return json.dumps(answer) if isinstance(answer, (dict, list)) else answer

    def __call__(self, request):
        answer = self.next_answer(request)
        if isinstance(answer, Exception):
            raise answer
        return Reply(answer, "scripted", 10, 5)


class MockApi(Scripted):
    """Also answers with Raw, STALL and ToolCall."""

    def __init__(self):
        super().__init__(Raw(500))
        self.closing = threading.Event()
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self.server.api = self
        self.server.handle_error = lambda *_: None  # A client that gives up is expected.
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def answer(self, *answers):
        self.answers = list(answers)

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.server.shutdown()
        self.server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        api = self.server.api
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        request = Received(self.path, {name.lower(): value for name, value in self.headers.items()}, body)
        answer = api.next_answer(request)
        if answer is STALL:
            api.closing.wait(60)
            return
        raw = answer if isinstance(answer, Raw) else _success(request, answer)
        self.send_response(raw.status)
        for name, value in {"content-type": "application/json", "content-length": len(raw.body), **raw.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        for piece in [bytes([byte]) for byte in raw.body] if raw.drips else [raw.body]:
            self.wfile.write(piece)
            if raw.drips and api.closing.wait(0.1):
                return

    def log_message(self, *_):
        pass


def _success(request, answer):
    if request.path.endswith("/chat/completions"):
        choice = {"message": {"content": answer}, "finish_reason": "stop"}
        reply = {"choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}
        return Raw(body=json.dumps(reply).encode())
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{id(request)}", "type": "message", "role": "assistant", "model": request.body["model"]}
    if not request.body.get("stream"):
        reply = {**message, "content": [{"type": "text", "text": answer}], "stop_reason": "end_turn", "usage": usage}
        return Raw(body=json.dumps(reply).encode())
    block, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": answer}, "end_turn"
    if isinstance(answer, ToolCall):
        block, stop = {"type": "tool_use", "id": f"toolu_{id(request)}", "name": answer.name, "input": {}}, "tool_use"
        delta = {"type": "input_json_delta", "partial_json": json.dumps(answer.input)}
    events = [
        {"type": "message_start", "message": {**message, "content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Raw(body=stream.encode(), headers={"content-type": "text/event-stream"})
