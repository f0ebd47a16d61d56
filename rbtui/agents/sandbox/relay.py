"""The only way out of a sandbox: one model server, and the hosts that an agent declares.

A plain or local endpoint gets a loopback port of its own. Other https endpoints and declared
hosts are reached through a CONNECT proxy, as in ReviewBench, so that TLS stays end to end.
"""

import contextlib
import ipaddress
import os
import re
import selectors
import shutil
import socket
import sys
import threading
from collections.abc import Callable
from pathlib import Path, PurePosixPath
from types import TracebackType
from typing import Any, Self
from urllib.parse import urlsplit

from rbtui.agents.sandbox import relay_ports
from rbtui.agents.spec import AgentSpec

# Where the relay's folder is mounted inside.
INSIDE = PurePosixPath("/run/rbtui")
_PROXY_PORT = 3128
_CONNECT_SECONDS = 15
_CONNECT = re.compile(rb"CONNECT \[?([\w.:-]+?)\]?:(\d{1,5}) HTTP/")
Address = tuple[str, int]
Route = Callable[[socket.socket], None]


def own_python() -> str:
    """The interpreter that runs `relay_ports`: rbtui's own, without its virtual environment."""
    return str(Path(sys.executable).resolve())


def declared_hosts(spec: AgentSpec) -> list[Address]:
    parts = [host.lower().partition(":") for host in spec.hosts]
    return [(name, int(port or 443)) for name, _, port in parts]


class Relay:
    """Serves one attempt. `notes` says what it refused or could not reach.

    Its ports are in the agent's own network. For an agent that has none, they are on this
    machine's loopback, and `outer_ports` gives each for the port that the agent was told.
    """

    def __init__(self, spec: AgentSpec, folder: Path, own_network: bool = True) -> None:
        self.folder = folder
        self.outer_ports: dict[int, int] = {}
        self._own_network = own_network
        self.notes: list[str] = []
        self.variables: dict[str, str] = {}
        self.local_names = ["localhost"]
        self.ready = threading.Event()
        self._allowed = declared_hosts(spec)
        self._routes: dict[int, Route] = {}
        # The one without a route is where `relay_ports` hands over the others.
        self._listeners: dict[socket.socket, Route | None] = {}
        self._open: set[socket.socket] = set()
        self._closed = threading.Event()
        self._server = threading.Thread(target=self._serve, daemon=True)
        if spec.endpoint:
            self._route_endpoint(spec.endpoint)
        if self._allowed:
            port = _PROXY_PORT + (_PROXY_PORT in self._routes)
            self._routes[port] = self._proxy
            proxy = f"http://127.0.0.1:{port}"
            direct = ",".join(["127.0.0.1", *self.local_names]) if len(self._routes) > 1 else ""
            for name, value in (("HTTP", proxy), ("HTTPS", proxy), ("NO", direct)):
                self.variables |= {f"{name}_PROXY": value, f"{name.lower()}_proxy": value}
            self.variables["NODE_USE_ENV_PROXY"] = "1"

    def _route_endpoint(self, url: str) -> None:
        parts = urlsplit(url)
        host = parts.hostname or ""
        port = parts.port or (443 if parts.scheme == "https" else 80)
        if parts.scheme == "https" and host not in ("localhost", "127.0.0.1"):
            self._allowed.append((host, port))
            return
        inner_port = port if port >= 1024 else 8000 + port  # low ports need a privilege
        inner_host = "127.0.0.1"
        # A name is kept, for servers that go by the Host header, where it can lead to the relay.
        if host == "localhost" or (self._own_network and not _is_address(host)):
            inner_host = host
            self.local_names.append(host)
        inner_url = parts._replace(netloc=f"{inner_host}:{inner_port}").geturl()
        self.variables["RB_MODEL_BASE_URL"] = inner_url
        self._routes[inner_port] = lambda agent: self._join(agent, (host, port))

    @property
    def ports_command(self) -> list[str]:
        ports = ",".join(map(str, self._routes))
        return [own_python(), "-I", "-S", f"{INSIDE}/relay_ports.py", f"{INSIDE}/socket", ports]

    @property
    def hosts_file(self) -> Path:
        return self.folder / "hosts"

    def __enter__(self) -> Self:
        if self._own_network:
            self.folder.mkdir()
            shutil.copyfile(relay_ports.__file__, self.folder / "relay_ports.py")
            self.hosts_file.write_text(f"127.0.0.1 {' '.join(self.local_names)}\n", "utf-8")
            self.hosts_file.chmod(0o644)  # for an image that runs as another user
            self._listeners[_listen_at(self.folder)] = None
        else:
            for port, route in self._routes.items():
                listener = socket.create_server(("127.0.0.1", 0))
                self._listeners[listener] = route
                self.outer_ports[port] = listener.getsockname()[1]
        self._server.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._closed.set()
        self._server.join()
        # Hanging up also tells a model server to stop generating for an agent that has gone.
        for connection in self._open.copy():
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def _serve(self) -> None:
        with contextlib.ExitStack() as sockets, selectors.DefaultSelector() as waiting:
            for port, first_route in self._listeners.items():
                waiting.register(sockets.enter_context(port), selectors.EVENT_READ, first_route)
            while not self._closed.is_set():
                for key, _ in waiting.select(0.05):
                    listener: Any = key.fileobj
                    try:
                        connection, _ = listener.accept()
                    except OSError:
                        continue
                    if key.data:
                        serving = (connection, key.data)
                        threading.Thread(target=self._handle, args=serving, daemon=True).start()
                        continue
                    # `relay_ports` calls before the agent starts, and nobody else is let in.
                    waiting.unregister(listener)
                    listener.close()
                    sockets.enter_context(connection)
                    handed = _descriptors(connection, len(self._routes))
                    for descriptor, route in zip(handed, self._routes.values(), strict=False):
                        port = sockets.enter_context(socket.socket(fileno=descriptor))
                        waiting.register(port, selectors.EVENT_READ, route)
                    self.ready.set()

    def _handle(self, agent: socket.socket, route: Route) -> None:
        self._open.add(agent)
        with agent, contextlib.suppress(OSError):
            route(agent)
        self._open.discard(agent)

    def _proxy(self, agent: socket.socket) -> None:
        request = b""
        # Byte by byte, so that nothing after the header is taken from the tunnel.
        while not request.endswith(b"\r\n\r\n") and len(request) < 16384:
            if not (byte := agent.recv(1)):
                return
            request += byte
        match = _CONNECT.match(request)
        target = (match[1].decode().lower(), int(match[2])) if match else None
        if target and target in self._allowed:
            self._join(agent, target, b"HTTP/1.1 200 Connection established\r\n\r\n")
            return
        what = f"{target[0]}:{target[1]}, which is not granted" if target else "a plain request"
        self._note(f"The proxy refused {what}.")
        agent.sendall(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")

    def _join(self, agent: socket.socket, target: Address, greeting: bytes = b"") -> None:
        try:
            server = socket.create_connection(target, _CONNECT_SECONDS)
        except OSError as error:
            self._note(f"The relay could not reach {target[0]}:{target[1]}: {error}.")
            return
        self._open.add(server)
        with server:
            server.settimeout(None)
            if not self._closed.is_set():
                agent.sendall(greeting)
                answers = threading.Thread(target=_copy, args=(server, agent), daemon=True)
                answers.start()
                _copy(agent, server)
                answers.join()
        self._open.discard(server)

    def _note(self, sentence: str) -> None:
        if sentence not in self.notes and len(self.notes) < 20:
            self.notes.append(sentence)


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def _descriptors(connection: socket.socket, count: int) -> list[int]:
    if sys.platform != "linux":
        raise NotImplementedError
    return socket.recv_fds(connection, 1, count)[1]


def _listen_at(folder: Path) -> socket.socket:
    """A Unix socket's path is limited to 107 bytes, so it is bound through the open folder."""
    if sys.platform != "linux":
        raise NotImplementedError
    door = socket.socket(socket.AF_UNIX)
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        door.bind(f"/proc/self/fd/{descriptor}/socket")
    finally:
        os.close(descriptor)
    door.listen()
    return door


def _copy(source: socket.socket, sink: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while block := source.recv(1 << 16):
            sink.sendall(block)
    with contextlib.suppress(OSError):
        sink.shutdown(socket.SHUT_WR)
