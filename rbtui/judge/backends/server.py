"""An instruct model on one or more llama.cpp servers.

A plain urllib3 pool knows nothing of proxies, and is told to follow no redirect.
"""

import itertools
import json
import math
import os
import re
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy, is_loopback
from rbtui.core.records import digest
from rbtui.judge.backends.backend import ChatError, Dialect, Segments

KEY_VARIABLE = "RBTUI_SERVER_KEY"
RETRY_PAUSES = (0.5, 2.0, 8.0)
REST_SECONDS = 30.0  # how long a server that failed is passed over
_CONNECT_SECONDS, _ANSWER_SECONDS = 10, 900
_LARGEST_REPLY = 16 * 2**20
_BIAS = 100.0  # lifts the options clear of every other token, and keeps their differences
_LEAST_PROBABILITY = 1e-30


class _Unavailable(ChatError):
    """The fault is this server's, so another server or a later try may answer."""


class _Silent(_Unavailable):
    """No reply came, which can take long to find out."""


def server_address(typed: str) -> str:
    """The base URL of a server, from what a user typed."""
    text = typed.strip()
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", text) or parts.query or parts.fragment:
        raise RbtuiError(f"{typed!r} is not a server's address.", "Write http://HOST:PORT.")
    if "@" in parts.netloc:
        raise RbtuiError(
            "A server's address appears in reports, so it cannot hold a password.",
            f"Leave that part out, and put the server's API key in {KEY_VARIABLE}.",
        )
    return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/').removesuffix('/v1')}"


@dataclass(frozen=True, slots=True)
class Served:
    """What a server runs. It publishes no hash, so `weights` stands for the file's description."""

    name: str
    weights: str
    context_size: int
    slots: int
    dialect: Dialect


class Server:
    def __init__(self, address: str, network: NetworkPolicy, allow_remote: bool) -> None:
        if not allow_remote and not is_loopback(address):
            raise RbtuiError(
                f"{address} is not on this machine, and would receive findings and source code.",
                "To allow that, add --allow-remote to `rbtui models use`. Reports will name it.",
            )
        self.address = address
        self._network = network

    def describe(self) -> Served:
        props, models = self.request("/props"), self.request("/v1/models")
        try:
            meta = models["data"][0]["meta"]
            name = re.split(r"[/\\]", props["model_path"])[-1].removesuffix(".gguf")
            dialect = Dialect(props["chat_template"], props["bos_token"], props["eos_token"])
            shape = [meta[key] for key in ("n_params", "size", "n_vocab", "n_embd")]
            context_size = int(props["default_generation_settings"]["n_ctx"])
            slots = int(props["total_slots"])
        except (LookupError, TypeError, ValueError) as error:
            raise self._not_llama_server() from error
        return Served(name, digest(name, shape, dialect.template), context_size, slots, dialect)

    def request(self, path: str, body: dict[str, Any] | None = None) -> Any:
        self._network.check(self.address, "ask a chat model")
        status, data = self._exchange(path, body)
        if 300 <= status < 400:
            raise _Unavailable(
                f"{self.address} answered with a redirect, which rbtui never follows.",
                "Give the server's own address to `rbtui models use --server`.",
            )
        if status in (401, 403):
            raise _Unavailable(f"{self.address} refused access.", f"Set {KEY_VARIABLE} to its key.")
        if status != 200:
            kind = _Unavailable if status >= 500 or status in (404, 408, 429) else ChatError
            raise kind(
                f"{self.address} answered {status}: {data[:300].decode(errors='replace')}.",
                "See the server's log, then try again.",
            )
        try:
            return json.loads(data.decode(errors="replace"))
        except ValueError as error:
            raise self._not_llama_server() from error

    def _exchange(self, path: str, body: dict[str, Any] | None) -> tuple[int, bytes]:
        import urllib3  # slow to load, and most commands ask no server

        headers = {}
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            if not re.fullmatch(r"[ -~]+", key):
                raise ChatError(f"{KEY_VARIABLE} is not one line of ASCII.", "Set it again.")
            headers["Authorization"] = f"Bearer {key}"
        wait = _CONNECT_SECONDS if body is None else _ANSWER_SECONDS
        try:
            with (
                urllib3.PoolManager() as pool,
                pool.request(
                    "GET" if body is None else "POST",
                    self.address + path,
                    json=body,
                    headers=headers,
                    timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=wait),
                    redirect=False,
                    retries=False,  # the backend tries its other servers first
                    preload_content=False,
                ) as response,
            ):
                return response.status, response.read(_LARGEST_REPLY)
        except urllib3.exceptions.HTTPError as error:
            raise _Silent(
                f"{self.address} did not answer: {error.__cause__ or error}.",
                "Start llama-server, then try again.",
            ) from error

    def _not_llama_server(self) -> ChatError:
        return _Unavailable(
            f"{self.address} does not answer as a llama.cpp server with one model does.",
            "Start `llama-server -m MODEL.gguf`, and give its address.",
        )


class ServerBackend:
    """Each thread keeps to one server, whose slot then holds that thread's prompt prefix."""

    def __init__(
        self, servers: Sequence[Server], weights: str, context_size: int, parallel: int
    ) -> None:
        self.context_size = context_size
        self.parallel = parallel
        self._servers = servers
        self._weights = weights
        self._verified: set[Server] = set()
        self._dialect: Dialect | None = None
        self._resting: dict[Server, tuple[float, bool]] = {}  # until when; whether silent
        self._failure: ChatError | None = None
        self._turns = itertools.count()
        self._thread = threading.local()

    @property
    def dialect(self) -> Dialect:
        self.tokenize("")  # a server is verified before it is asked
        assert self._dialect is not None
        return self._dialect

    def tokenize(self, text: str, special: bool = False, first: bool = False) -> list[int]:
        content = text.encode(errors="replace").decode()
        body = {"content": content, "parse_special": special, "add_special": first}
        return list(self._ask("/tokenize", body, "tokens")[0])

    def logits(self, prompt: Segments, tokens: Sequence[int]) -> list[float]:
        settings = {
            "n_predict": 1,
            "n_probs": len(tokens),
            "logit_bias": [[token, _BIAS] for token in tokens],
            "post_sampling_probs": True,
            "temperature": 1.0,
        }
        (steps,) = self._complete(prompt, settings, "completion_probabilities")
        try:
            chances = {entry["id"]: float(entry["prob"]) for entry in steps[0]["top_probs"]}
        except (LookupError, TypeError, ValueError):
            chances = {}
        if chances.keys().isdisjoint(tokens):
            raise ChatError("The server gave no token probabilities.", "Update llama-server.")
        return [math.log(max(chances.get(token, 0.0), _LEAST_PROBABILITY)) for token in tokens]

    def generate(
        self, prompt: Segments, grammar: str, max_tokens: int, stops: Sequence[str] = ()
    ) -> tuple[str, bool]:
        settings = {"n_predict": max_tokens, "grammar": grammar, "stop": stops, "temperature": 0.0}
        text, ending = self._complete(prompt, settings, "content", "stop_type")
        return str(text), ending != "limit"

    def close(self) -> None:
        self._verified.clear()

    def _complete(self, prompt: Segments, settings: dict[str, Any], *fields: str) -> list[Any]:
        body = {
            "prompt": list(itertools.chain.from_iterable(prompt)),
            "cache_prompt": True,
            "samplers": ["temperature"],  # whatever penalties the server was started with
            "response_fields": fields,
        }
        return self._ask("/completion", body | settings, *fields)

    def _ask(self, path: str, body: dict[str, Any], *fields: str) -> list[Any]:
        for server in self._attempts():
            try:
                return self._ask_one(server, path, body, fields)
            except _Unavailable as error:
                self._failure = error
                self._verified.discard(server)  # it may come back with another model
                self._resting[server] = time.monotonic() + REST_SECONDS, isinstance(error, _Silent)
        assert self._failure is not None
        raise ChatError(self._failure.cause, self._failure.remedy)

    def _attempts(self) -> Iterator[Server]:
        """The servers to try, with pauses between rounds.

        While all of them rest, only those that at least replied get one try. An outage then costs
        no time, and one question that a server chokes on does not fail the next.
        """
        if not hasattr(self._thread, "turn"):
            self._thread.turn = next(self._turns) % len(self._servers)
        servers = [*self._servers[self._thread.turn :], *self._servers[: self._thread.turn]]
        now = time.monotonic()
        resting = {one: silent for one, (end, silent) in self._resting.copy().items() if end > now}
        if len(resting) == len(servers):
            yield from (server for server in servers if not resting[server])
            return
        yield from (server for server in servers if server not in resting)
        for pause in RETRY_PAUSES:
            time.sleep(pause)
            yield from servers

    def _ask_one(
        self, server: Server, path: str, body: dict[str, Any], fields: Sequence[str]
    ) -> list[Any]:
        if server not in self._verified:
            served = server.describe()
            if served.weights != self._weights:
                raise _Unavailable(
                    f"{server.address} now runs another model, {served.name}.",
                    "Restore the model, or choose the new one with `rbtui models use --server`.",
                )
            self._dialect = served.dialect
            self._verified.add(server)
        reply = server.request(path, body)
        if not isinstance(reply, dict) or not reply.keys() >= set(fields):
            raise _Unavailable(f"{server.address} left out its answer.", "Update llama-server.")
        self._resting.pop(server, None)
        return [reply[field] for field in fields]
