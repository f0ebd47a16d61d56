"""Downloads one file: resumed if it was interrupted, and kept only if its checksum is right."""

import re
from collections.abc import Callable, Generator, Iterator
from http import HTTPStatus
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import getproxies, proxy_bypass

import urllib3

from rbtui.core.errors import RbtuiError
from rbtui.judge.models.catalogue import PublishedFile
from rbtui.judge.models.gguf_file import stream_sha256
from rbtui.judge.models.hub import authorization

_CHUNK = 1 << 20
_TIMEOUT_SECONDS = 60
_MOST_REDIRECTS = 10
RETRIES = urllib3.Retry(
    total=3,
    other=0,  # such as a bad certificate, which stays bad
    backoff_factor=0.5,
    status_forcelist=(429, 500, 502, 503, 504),
    raise_on_status=False,
    retry_after_max=_TIMEOUT_SECONDS,
)
_CARRY_IN = "Or download it on another machine, carry it in and use `rbtui models add`."


def download(
    url: str, file: PublishedFile, target: Path, permit: Callable[[str], None]
) -> Iterator[tuple[int, int | None]]:
    """Yields the bytes held so far and in all. `permit` raises for a forbidden address."""
    if target.is_file() and stream_sha256(target) == file.sha256:
        return
    partial = target.with_name(f"{target.name}.part")
    try:
        announced = yield from _receive(url, partial, permit, file.size)
    except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
        reason = getattr(error, "reason", error)
        raise RbtuiError(
            f"Cannot download {url}: {getattr(reason, '__cause__', None) or reason}.",
            f"Run the command again, and it goes on from where it stopped. {_CARRY_IN}",
        ) from error

    expected, actual = file.sha256 or announced, stream_sha256(partial)
    if expected is None:
        partial.unlink()
        raise RbtuiError(
            f"Neither the catalogue nor the server gives a SHA-256 for {url}, so it was not kept.",
            "Download it yourself, check it, and use `rbtui models add`.",
        )
    if actual != expected:
        partial.unlink()
        raise RbtuiError(
            f"{url} has the SHA-256 {actual} instead of {expected}, so it was not kept.",
            "Try again. If it happens twice, a proxy or the publisher has changed the file.",
        )
    partial.replace(target)


def _receive(
    url: str, partial: Path, permit: Callable[[str], None], size: int | None
) -> Generator[tuple[int, int | None], None, str | None]:
    """Returns the SHA-256 that the hub announced, if it did."""
    held = partial.stat().st_size if partial.exists() else 0
    held = max(0, held - 1)  # asking for the last byte again keeps a whole file's range valid
    headers = {"User-Agent": "rbtui"} | ({"Range": f"bytes={held}-"} if held else {})
    response, announced = _get(url, headers, permit)
    with response, partial.open("ab") as stream:
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            held = 0
        length = response.length_remaining
        promised = held + length if length else None
        stream.truncate(held)
        while chunk := response.read1(_CHUNK):
            held += stream.write(chunk)
            if size is not None and held > size:
                break  # not the catalogue's file, as its checksum will show
            yield held, size or promised
    return announced


def _get(
    url: str, headers: dict[str, str], permit: Callable[[str], None]
) -> tuple[urllib3.BaseHTTPResponse, str | None]:
    """The hub sends large files to another host, which needs permission too."""
    address, announced = url, None
    for _ in range(_MOST_REDIRECTS):
        address = urllib3.util.parse_url(address).url  # judged as urllib3 will read it
        permit(address)
        response = _pool(address).request(
            "GET",
            address,
            headers=headers | authorization(address),
            timeout=_TIMEOUT_SECONDS,
            retries=RETRIES,
            redirect=False,
            preload_content=False,
        )
        if found := re.search("[0-9a-f]{64}", response.headers.get("X-Linked-Etag", "")):
            announced = announced or found[0]
        if response.status in (HTTPStatus.OK, HTTPStatus.PARTIAL_CONTENT):
            return response, announced
        response.close()
        if not (location := response.get_redirect_location()):
            break
        address = urljoin(address, location)
    remedy = "Try again later, or set HF_ENDPOINT to a mirror that has the model."
    if response.status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
        remedy = (
            "Set HF_TOKEN to a token of this hub (one of huggingface.co goes to no other "
            "machine), or HF_ENDPOINT to a mirror that has the model."
        )
    raise RbtuiError(
        f"{url} answered {response.status} {response.reason}.", f"{remedy} {_CARRY_IN}"
    )


def _pool(url: str) -> urllib3.PoolManager:
    """Through the user's proxy, if one serves this address. Certificates are the system's."""
    parts = urlsplit(url)
    setting = getproxies().get(parts.scheme)
    if not setting or proxy_bypass(parts.netloc):
        return urllib3.PoolManager()
    login, _, host = setting.split("://")[-1].rpartition("@")  # errors must not show the login
    scheme = "https" if setting.startswith("https://") else "http"
    headers = urllib3.make_headers(proxy_basic_auth=unquote(login) or None)
    return urllib3.ProxyManager(f"{scheme}://{host}", proxy_headers=headers)
