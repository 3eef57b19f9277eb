"""An OpenAI-compatible endpoint with no model behind it, so that the demo's battles and judge work."""

import json
import random
import re
import threading
from difflib import get_close_matches
from functools import cache
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from arena.demo.prompts import PROMPTS
from arena.demo.simulation import BASELINE, VARIANTS, written

JUDGE = "stand-in-judge"

_BY_TEXT = {prompt["prompt"].strip(): prompt for prompt in PROMPTS.values()}
_OUTPUT = re.compile(r"<(output-[AB]-\w+)>\n(.*?)\n</\1>", re.DOTALL)
_JUDGE_NOTICES = 0.8  # The share of right answers that it recognises.
_APOLOGIES = (
    "I am a simulated model, and know only the demo's own prompts.",
    "This answer is simulated: no model has read your message.",
    "A real model would answer that. I am simulated, and cannot.",
)


@cache
def url() -> str:
    """Starts it on loopback, for as long as this process lives."""
    server = _Server(("127.0.0.1", 0), _Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/v1"


def _answer(model: str, message: str) -> str:
    chance, profile = random.Random(f"{model} {message}"), VARIANTS.get(model, VARIANTS[BASELINE])
    if known := get_close_matches(message[:500], _BY_TEXT, n=1, cutoff=0.7):
        return written(chance, profile, _BY_TEXT[known[0]], is_right=chance.random() < profile.right)
    suggestion = f"{chance.choice(_APOLOGIES)} Try this one: {chance.choice(list(_BY_TEXT))}"
    reply = {"right": suggestion, "more": "Connect your own endpoint to compare real models."}
    return written(chance, profile, reply, is_right=True)


def _judgment(a: str, b: str) -> str:
    """Like a real judge, it misses some mistakes, and then prefers the longer answer."""

    def merit(output: str) -> tuple[bool, int]:
        is_right = any(prompt["right"].strip() in output for prompt in PROMPTS.values())
        return is_right and random.Random(output).random() < _JUDGE_NOTICES, len(output)

    return f"This judgment is simulated.\nVERDICT: {'A' if merit(a) >= merit(b) else 'B'}"


class _Server(ThreadingHTTPServer):
    request_queue_size = 64  # A run makes many calls at once.


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self._send("application/json", json.dumps({"data": [{"id": name} for name in (*VARIANTS, JUDGE)]}))

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = request["messages"][-1]["content"]
        message = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
        outputs = [text for _, text in _OUTPUT.findall(message)]
        text = _judgment(*outputs) if len(outputs) == 2 else _answer(request["model"], message)
        event = {"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]}
        self._send("text/event-stream", f"data: {json.dumps(event)}\n\ndata: [DONE]\n\n")

    def _send(self, media_type: str, body: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", media_type)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_: Any) -> None:
        pass
