"""Downloads one file: resumed if it was interrupted, and kept only if its checksum is right."""

import re
import urllib.error
import urllib.request
from collections.abc import Callable, Iterator
from http import HTTPStatus
from http.client import HTTPException
from pathlib import Path
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.judge.models.catalogue import PublishedFile
from rbtui.judge.models.gguf_file import stream_sha256

_CHUNK = 1 << 20
_TIMEOUT_SECONDS = 60
_CARRY_IN = "Or download it on another machine, carry it in and use `rbtui models add`."


class _CheckedRedirects(urllib.request.HTTPRedirectHandler):
    """The hub sends large files to another host, which needs permission too."""

    def __init__(self, permit: Callable[[str], None]) -> None:
        self._permit = permit
        self.announced_sha256: str | None = None

    def note(self, headers: Any) -> None:
        if found := re.search("[0-9a-f]{64}", headers.get("X-Linked-Etag", "")):
            self.announced_sha256 = self.announced_sha256 or found[0]

    def redirect_request(
        self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str
    ) -> urllib.request.Request | None:
        self._permit(newurl)
        self.note(headers)
        return super().redirect_request(req, fp, code, msg, headers, newurl)


def download(
    url: str, file: PublishedFile, target: Path, permit: Callable[[str], None]
) -> Iterator[tuple[int, int | None]]:
    """Yields the bytes held so far and in all. `permit` raises for a forbidden address."""
    if target.is_file() and stream_sha256(target) == file.sha256:
        return
    permit(url)
    partial = target.with_name(f"{target.name}.part")
    redirects = _CheckedRedirects(permit)
    try:
        yield from _receive(url, partial, redirects, file.size)
    except urllib.error.HTTPError as error:
        raise RbtuiError(
            f"{url} answered {error.code} {error.reason}.",
            f"Try again later, or set HF_ENDPOINT to a mirror that has the model. {_CARRY_IN}",
        ) from error
    except (OSError, HTTPException, ValueError) as error:
        raise RbtuiError(
            f"Cannot download {url}: {getattr(error, 'reason', error)}.",
            f"Run the command again, and it goes on from where it stopped. {_CARRY_IN}",
        ) from error

    expected, actual = file.sha256 or redirects.announced_sha256, stream_sha256(partial)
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
    url: str, partial: Path, redirects: _CheckedRedirects, size: int | None
) -> Iterator[tuple[int, int | None]]:
    held = partial.stat().st_size if partial.exists() else 0
    held = max(0, held - 1)  # asking for the last byte again keeps a whole file's range valid
    headers = {"User-Agent": "rbtui"} | ({"Range": f"bytes={held}-"} if held else {})
    request = urllib.request.Request(url, headers=headers)
    with urllib.request.build_opener(redirects).open(request, timeout=_TIMEOUT_SECONDS) as response:
        redirects.note(response.headers)
        if response.status != HTTPStatus.PARTIAL_CONTENT:
            held = 0
        length = response.headers.get("Content-Length")
        promised = held + int(length) if length else None
        with partial.open("ab") as stream:
            stream.truncate(held)
            while chunk := response.read(_CHUNK):
                held += stream.write(chunk)
                if size is not None and held > size:
                    return  # not the catalogue's file, as its checksum will show
                yield held, size or promised
    if promised is not None and held < promised:
        raise ConnectionError(f"the connection closed after {held:,} of {promised:,} bytes")
