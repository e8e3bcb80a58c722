"""Stand-ins for a model: a script, and a server on the loopback address that speaks OpenAI's protocol."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from sabline.agent import Completion


def program(source):
    return f"Here it is.\n```python\n{source}\n```\n"


class Scripted:
    """Gives its replies in order. `heard` has what it was sent each time."""

    def __init__(self, *replies):
        self.replies = list(replies)
        self.heard = []
        self.allowances = []

    async def complete(self, messages, max_tokens):
        self.heard.append(list(messages))
        self.allowances.append(max_tokens)
        reply = self.replies.pop(0)
        if isinstance(reply, Exception):
            raise reply
        return reply if isinstance(reply, Completion) else Completion(reply, tokens=100)

    @property
    def feedback(self):
        return [messages[-1].text for messages in self.heard[1:]]


class Raw(NamedTuple):
    body: str
    status: int = 200
    content_type: str = "application/json"


SILENCE = object()
TOO_MANY = Raw('{"error": {"message": "Slow down", "type": "requests", "code": "rate_limit_exceeded"}}', 429)


def _body(path, text):
    if path.endswith("/responses"):
        content = [{"type": "output_text", "text": text, "annotations": []}]
        output = [{"type": "message", "id": "m", "role": "assistant", "status": "completed", "content": content}]
        usage = {"input_tokens": 70, "output_tokens": 30, "total_tokens": 100}
        fields = {"object": "response", "created_at": 1, "status": "completed", "output": output}
    else:
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        usage = {"prompt_tokens": 70, "completion_tokens": 30, "total_tokens": 100}
        fields = {"object": "chat.completion", "created": 1, "choices": [choice]}
    return json.dumps({"id": "r", "model": "scripted", "usage": usage, **fields})


@contextmanager
def openai_server(monkeypatch):
    """Points OpenAI's client at it. Fill `replies` with text, `Raw` or `SILENCE`; `requests` has each body."""
    over = threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            reply = server.replies.pop(0) if server.replies else Raw('{"error": {"message": "no reply is left"}}', 400)
            if reply is SILENCE:
                over.wait()
                return
            body, status, content_type = reply if isinstance(reply, Raw) else Raw(_body(self.path, reply))
            self.send_response(status)
            self.send_header("Content-Type", content_type)
            self.send_header("Retry-After-Ms", "10")
            self.end_headers()
            with suppress(OSError):
                self.wfile.write(body.encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.replies, server.requests = [], []
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "made-up")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            over.set()
            server.shutdown()
