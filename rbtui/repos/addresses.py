"""What a git URL or a pull request's URL names."""

import re
from dataclasses import dataclass, field
from urllib.parse import unquote

_URL = re.compile(
    r"(?P<scheme>https?|ssh|git)://(?:(?P<user>[^/]*)@)?(?P<place>\w[^/@]*|\[[^/@]+)"
    r"/(?P<path>[^?#]+)(?:[?#].*)?",
    re.IGNORECASE,
)
# A host has two letters or more, so that a Windows drive is not taken for one.
_SCP = re.compile(r"(?:(?P<user>\w[\w.-]*)@)?(?P<place>\w[\w.-]+):(?!:|//)(?P<path>[^\\]+)")
_PULL_REQUEST = re.compile(
    r"(?P<repo>.+?/.+?)(?P<page>(?:/-)?/(?:pulls?|merge_requests)/(?P<number>\d{1,9}))(?:[/.].*)?"
)


@dataclass(frozen=True, slots=True)
class Address:
    """A remote repository. Only `fetch_url` can hold credentials: never store or show it."""

    fetch_url: str = field(repr=False)
    url: str
    host: str
    nwo: str
    number: int | None = None
    pr_url: str = ""


def parse_address(text: str) -> Address | None:
    """None unless the text is an http(s), ssh, git or `user@host:path` address."""
    text = text.strip()
    match = _URL.fullmatch(text) or _SCP.fullmatch(text)
    if not match or not text.isprintable():
        return None
    scheme = match.groupdict().get("scheme", "").lower()
    place, path = match["place"], match["path"].rstrip("/")
    host = re.sub(r":\d*$", "", place).lower()
    user = f"{match['user']}@" if match["user"] else ""
    if not scheme.startswith("http"):
        # Here the user is an account such as `git`, which the address needs.
        url = re.sub(r"(?<=://)([^/:]*):[^/]*@", r"\1@", text)
        return Address(text, url, host, _nwo(path))

    pull_request = _PULL_REQUEST.fullmatch(path)
    repo = pull_request["repo"] if pull_request else path
    url = f"{scheme}://{place}/{repo.removesuffix('.git')}"
    if not pull_request:
        return Address(f"{scheme}://{user}{place}/{repo}", url, host, _nwo(repo))
    fetch_url = f"{scheme}://{user}{place}/{repo.removesuffix('.git')}.git"
    number = int(pull_request["number"])
    return Address(fetch_url, url, host, _nwo(repo), number, url + pull_request["page"])


def _nwo(path: str) -> str:
    return unquote(path).strip("/").removesuffix(".git").rstrip("/")
