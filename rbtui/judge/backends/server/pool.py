"""Several servers with one model: which to ask, and what to do when one fails."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from rbtui.judge.backends.backend import ChatError
from rbtui.judge.backends.server.api import OpenAiApi
from rbtui.judge.backends.server.connection import ServerConnection, Silent, Unavailable
from rbtui.judge.backends.server.products import open_api

RETRY_PAUSES = (0.5, 2.0, 8.0)
REST_SECONDS = 30.0  # how long a server that failed is passed over
TRUST_SECONDS = 10.0  # Ollama and routers can swap a model without failing a request

_T = TypeVar("_T")


class ServerPool:
    """Each thread keeps to one server, whose slot then holds that thread's prompt prefix."""

    def __init__(
        self, servers: Sequence[ServerConnection], name: str, weights: str, context: int
    ) -> None:
        self.context = context
        self._servers = servers
        self._name = name
        self._weights = weights
        self._apis: dict[ServerConnection, OpenAiApi] = {}
        self._trusted_until: dict[ServerConnection, float] = {}
        self._verifying = {server: threading.Lock() for server in servers}
        self._resting: dict[ServerConnection, tuple[float, bool]] = {}  # until when; whether silent
        self._failure: ChatError | None = None
        self._closed = threading.Event()
        self._turns = itertools.count()
        self._thread = threading.local()

    def ask(self, question: Callable[[OpenAiApi], _T]) -> _T:
        for server in self._attempts():
            try:
                answer = question(self._verified(server))
            except Unavailable as error:
                self._failure = error
                self._trusted_until.pop(server, None)  # it may come back with another model
                self._resting[server] = time.monotonic() + REST_SECONDS, isinstance(error, Silent)
            else:
                self._resting.pop(server, None)
                return answer
        assert self._failure is not None
        raise ChatError(self._failure.cause, self._failure.remedy)

    def close(self) -> None:
        self._closed.set()
        for server in self._servers:
            server.close()

    def _attempts(self) -> Iterator[ServerConnection]:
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
            if self._closed.wait(pause):
                return
            yield from servers

    def _verified(self, server: ServerConnection) -> OpenAiApi:
        with self._verifying[server]:
            if time.monotonic() >= self._trusted_until.get(server, 0.0):
                self._apis[server] = self._verify(server, self._apis.get(server))
                self._trusted_until[server] = time.monotonic() + TRUST_SECONDS
            return self._apis[server]

    def _verify(self, server: ServerConnection, known: OpenAiApi | None) -> OpenAiApi:
        api = open_api(server, self._name, or_only=True)
        if known and (type(known), known.model) == (type(api), api.model):
            api = known  # with what it has learnt
        api.context = self.context
        served = api.describe()
        if served.weights != self._weights:
            raise Unavailable(
                f"{server.address} now runs another model, as {served.name}.",
                "Restore the model, or choose the new one with `rbtui models use --server`.",
            )
        if served.context_size and served.context_size < self.context:
            raise Unavailable(
                f"{server.address} now has a context of {served.context_size:,} tokens, and "
                f"questions are written for {self.context:,}.",
                "Raise it, or give `rbtui models use --server` again.",
            )
        return api
