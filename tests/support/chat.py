"""A small web server on loopback, and stand-ins for what no small model can do."""

import re
import socket
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity


class DictMemory(dict):
    put = dict.__setitem__


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def web_server(answer):
    """`answer(method, path, body)` gives (status, headers, body). Yields (address, requests)."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            seen.append((self.path, dict(self.headers)))
            status, headers, reply = answer(self.command, self.path, body)
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply)

        do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


class ScriptedModel:
    """A chat model whose yes-no margin is `margin(the question's text)`."""

    name, weights, context_size, parallel = "scripted", "0" * 64, 4096, 1

    def __init__(self, margin):
        self.margin = margin
        self.asked = []

    def count_tokens(self, text):
        return len(text.split())

    def room_after(self, question):
        return self.context_size - self.count_tokens(" ".join(question.parts))

    def weigh(self, question, options):
        if len(question.reply) > 1:
            return [-index for index in range(len(options))]
        self.asked.append("".join(question.parts))
        return [self.margin(self.asked[-1]), 0.0]

    def sentence(self, question, max_tokens):
        return "".join(question.reply)

    def close(self):
        pass


class StatedJudge:
    """Gives the probability that a candidate states, as in 'p=0.4'."""

    identity = JudgeIdentity("fast", "stated", {"models": {"encoder": "1" * 64}})

    def compare(self, pr, pairs):
        for candidate, _ in pairs:
            probability = float(re.search(r"p=([\d.]+)", candidate.message)[1])
            yield Comparison(probability >= 0.5, probability)

    def assess(self, pr, findings, code):
        return iter([Assessment()] * len(findings))

    def close(self):
        pass
