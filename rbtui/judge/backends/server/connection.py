"""Requests to one server.

A plain urllib3 pool knows nothing of proxies, and is told to follow no redirect.
"""

import json
import os
import re
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from http import HTTPStatus
from typing import Any
from urllib.parse import urlsplit

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy, is_loopback
from rbtui.core.text import one_line
from rbtui.judge.backends.backend import ChatError

KEY_VARIABLE = "RBTUI_SERVER_KEY"
LOADING_SECONDS, LOADING_PAUSE = 300.0, 1.0
_CONNECT_SECONDS, _LISTING_SECONDS, _ANSWER_SECONDS = 10, 30, 900
_LARGEST_REPLY = 64 * 2**20  # holds the largest vocabulary


class Unavailable(ChatError):
    """The fault is this server's, so another server or a later try may answer."""


class Silent(Unavailable):
    """No reply came, or none but 503, which can take long to find out."""


class Refused(ChatError):
    """The server will not take the request as it is written."""


def server_address(typed: str) -> str:
    """The base URL of a server, from what a user typed."""
    text = typed.strip()
    if "@" in text:
        raise RbtuiError(
            "A server's address appears in reports, so it cannot hold a password.",
            f"Leave that part out, and put the server's API key in {KEY_VARIABLE}.",
        )
    try:
        parts = urlsplit(text if "://" in text else f"http://{text}")
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable or not re.fullmatch(r"[!-~]+", text) or parts.query or parts.fragment:
        raise RbtuiError(f"{typed!r} is not a server's address.", "Write http://HOST:PORT.")
    path = re.sub(r"(/v1(/chat/completions|/models)?)?/*\Z", "", parts.path, count=1)
    return f"{parts.scheme}://{parts.netloc.lower()}{path}"


class ServerConnection:
    def __init__(
        self,
        address: str,
        network: NetworkPolicy,
        allow_remote: bool,
        notify: Callable[[str], object] = lambda _sentence: None,
    ) -> None:
        if not allow_remote and not is_loopback(address):
            raise RbtuiError(
                f"{address} is not on this machine, and would receive findings and source code.",
                "To allow that, add --allow-remote to `rbtui models use`. Reports will name it.",
            )
        self.address = address
        self.notify = notify
        self._network = network
        self._closed = threading.Event()
        self._loading_since: dict[str, float] = {}  # by path

    def request(self, path: str, body: Mapping[str, Any] | None = None) -> Any:
        self._network.check(self.address, "ask a chat model")
        status, data = self._when_loaded(path, body)
        if 300 <= status < 400:
            raise Unavailable(
                f"{self.address} answered with a redirect, which rbtui never follows.",
                "Give the server's own address to `rbtui models use --server`.",
            )
        if status in (401, 403):
            raise Unavailable(f"{self.address} refused access.", f"Set {KEY_VARIABLE} to its key.")
        if status != HTTPStatus.OK:
            passing = status in (404, 408, 429) or (status >= 500 and status != 501)
            raise (Unavailable if passing else Refused)(
                f"{self.address}{path} answered {status}: {_complaint(data)}.",
                "Check the address and the server's log, then try again.",
            )
        with self.reading():
            return json.loads(data.decode(errors="replace"))

    def offers(self, path: str, key: str, body: Mapping[str, Any] | None = None) -> Any | None:
        """A field of the reply from a path that only some servers have."""
        try:
            reply = self.request(path, body)
        except Silent:
            raise
        except ChatError:
            return None
        return reply.get(key) if isinstance(reply, dict) else None

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Around code that takes a reply apart."""
        try:
            yield
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise Unavailable(
                f"{self.address} does not answer as an OpenAI-compatible server does.",
                "Give the address of Ollama, llama-server, vLLM, LM Studio or the like.",
            ) from error

    def close(self) -> None:
        """Nothing waits from now on, so that no thread keeps a cancelled command alive."""
        self._closed.set()

    def _when_loaded(self, path: str, body: Mapping[str, Any] | None) -> tuple[int, bytes]:
        """All questions share one wait, so a server that never gets ready costs it once."""
        while (reply := self._exchange(path, body))[0] == HTTPStatus.SERVICE_UNAVAILABLE:
            now = time.monotonic()
            since = self._loading_since.setdefault(path, now)
            if since is now:
                self.notify(f"Waiting for {self.address}, which is loading its model or is busy.")
            if now - since >= LOADING_SECONDS or self._closed.wait(LOADING_PAUSE):
                raise Silent(
                    f"{self.address} is still not ready: {_complaint(reply[1])}.",
                    "See the server's log, then try again.",
                )
        self._loading_since.pop(path, None)
        return reply

    def _exchange(self, path: str, body: Mapping[str, Any] | None) -> tuple[int, bytes]:
        import urllib3  # slow to load, and most commands ask no server

        headers = {}
        if key := os.environ.get(KEY_VARIABLE, "").strip():
            if not re.fullmatch(r"[ -~]+", key):
                raise ChatError(f"{KEY_VARIABLE} is not one line of ASCII.", "Set it again.")
            headers["Authorization"] = f"Bearer {key}"
        names_a_model = body is not None or "?" in path  # which the server may load first
        wait = _ANSWER_SECONDS if names_a_model else _LISTING_SECONDS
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
                    retries=False,  # the other servers are tried first
                    preload_content=False,
                ) as response,
            ):
                return response.status, response.read(_LARGEST_REPLY)
        except urllib3.exceptions.HTTPError as error:
            raise Silent(
                f"{self.address} did not answer: {error.__cause__ or error}.",
                "Start the server, then try again.",
            ) from error


def _complaint(data: bytes) -> str:
    said: Any = data.decode(errors="replace")
    with suppress(LookupError, TypeError, ValueError):
        said = json.loads(said)["error"]
        said = said["message"]
    return one_line(str(said), 300).rstrip(".") or "nothing more"
