"""The rule for every use of the network."""

import ipaddress
from dataclasses import dataclass
from urllib.parse import urlsplit

from rbtui.core.errors import RbtuiError


@dataclass(frozen=True, slots=True)
class NetworkPolicy:
    """When offline, only the listed addresses (`host` or `host:port`) may be reached."""

    offline: bool = False
    allowed: tuple[str, ...] = ()

    def check(self, url: str | None, purpose: str) -> None:
        """Call before connecting. `url` is None for the whole network."""
        if not self.offline or (url and self._lists(url)):
            return
        target = _address(url)[0] if url else "the network"
        raise RbtuiError(
            f"The offline setting forbids reaching {target} to {purpose}.",
            "Carry the files in instead, or list the address under allowed_addresses in "
            "config.toml."
            if url
            else "Grant one address instead, or turn `offline` off.",
        )

    def _lists(self, url: str) -> bool:
        host, port = _address(url)
        return any(
            host == listed_host and listed_port in (None, port)
            for listed_host, listed_port in map(_address, self.allowed)
        )


def is_loopback(url: str) -> bool:
    """Judged by the spelling alone: what a name resolves to can change."""
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def same_origin(first: str, second: str) -> bool:
    """Whether two URLs share their scheme, host and port."""
    return len({(urlsplit(url).scheme, _address(url)) for url in (first, second)}) == 1


def _address(url: str) -> tuple[str, int | None]:
    parts = urlsplit(url if "://" in url else f"//{url}")
    try:
        port = parts.port
    except ValueError:  # git's user@host:path form
        return parts.hostname or "", 22
    return parts.hostname or "", port or {"http": 80, "https": 443, "ssh": 22}.get(parts.scheme)
