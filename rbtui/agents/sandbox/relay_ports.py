"""Runs inside a sandbox, with the standard library alone: opens loopback ports for the relay.

Usage: relay_ports SOCKET PORTS [COMMAND...]. The listening sockets are handed to rbtui, which
serves them from outside. With a command, this process then becomes it; without one it waits for
rbtui to hang up, holding a container's network open.
"""

import os
import signal
import socket
import sys


def _main(relay: str, ports: str, *command: str) -> None:
    if sys.platform != "linux":
        raise NotImplementedError
    listeners = [socket.create_server(("127.0.0.1", int(port))) for port in ports.split(",")]
    with socket.socket(socket.AF_UNIX) as outside:
        outside.connect(relay)
        socket.send_fds(outside, [b"."], [listener.fileno() for listener in listeners])
        if not command:
            outside.recv(1)
            return
    # Python ignores these signals, and the agent would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execvp(command[0], command)


if __name__ == "__main__":
    _main(*sys.argv[1:])
