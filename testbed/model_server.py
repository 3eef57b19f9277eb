"""An OpenAI-compatible server on loopback, which answers as a test tells it to."""

import json
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

USAGE = {"choices": [], "usage": {"prompt_tokens": 7, "completion_tokens": 3}}


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


@dataclass
class Reply:
    """With `events`, a stream of them. Otherwise `body`, as JSON."""

    events: list | None = None
    status: int = 200
    body: object = None
    headers: dict = field(default_factory=dict)


def says(text, finish="stop"):
    return Reply([delta(content=text[:3]), delta(content=text[3:]), delta(finish), USAGE, "[DONE]"])


def fails(status, message="No.", **headers):
    return Reply(status=status, body={"error": {"message": message}}, headers=headers)


def echo(request):
    return says(f"{request['messages'][-1]['content']} {request['model']}")


class ModelServer(ThreadingHTTPServer):
    """Replies in `queued` go first, and then `answer` is asked. `requests` holds what came."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.answer, self.queued = echo, []
        self.requests, self.headers, self.times = [], [], []
        self.busy = self.busiest = 0
        self.lock, self.released = threading.Lock(), threading.Event()

    @classmethod
    @contextmanager
    def running(cls):
        with cls() as server:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            yield server
            server.released.set()
            server.shutdown()

    def held(self, request):
        """Answers only once the test sets `released`."""
        self.released.wait(60)
        return echo(request)

    def handle_error(self, *_):
        pass  # Clients that give up are part of the tests.


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.headers.append(self.headers)
        listing = Reply(body={"data": [{"id": "alpha"}, {"id": "beta"}]}) if self.path == "/v1/models" else fails(404)
        self._send(self.server.queued.pop(0) if self.server.queued else listing)

    def do_POST(self):
        server, request = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            server.requests.append(request)
            server.headers.append(self.headers)
            server.times.append(time.time())
            server.busy += 1
            server.busiest = max(server.busiest, server.busy)
            reply = server.queued.pop(0) if server.queued else None
        reply = reply or server.answer(request)
        with server.lock:
            server.busy -= 1
        self._send(reply)

    def _send(self, reply):
        if reply.events is None:
            kind, parts = "application/json", [json.dumps(reply.body)]
        else:
            written = (each if isinstance(each, str) else json.dumps(each, ensure_ascii=False) for each in reply.events)
            kind, parts = "text/event-stream", [f"data: {each}\n\n" for each in written]
        self.send_response(reply.status)
        for name, value in {"Content-Type": kind, "Transfer-Encoding": "chunked"}.items() | reply.headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        with suppress(OSError):
            for part in [*map(str.encode, parts), b""]:
                self.wfile.write(b"%x\r\n%b\r\n" % (len(part), part))

    def log_message(self, *_):
        pass
