"""Where code comes from: a URL, a folder or a bundle."""

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from urllib.parse import urlsplit

from rbtui.core.errors import RbtuiError
from rbtui.repos.addresses import Address, parse_address
from rbtui.repos.bundles import is_bundle
from rbtui.repos.git import Command, GitError, sha256_refusal, without_credentials
from rbtui.repos.repository import Repository

_HOST_FIRST = re.compile(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}/.+/.+")


@dataclass(frozen=True, slots=True)
class GitSource:
    """`path` is a git directory or a bundle. A folder's `address` is that of its origin."""

    kind: Literal["url", "folder", "bundle"]
    name: str  # the repository's short name
    label: str  # safe to show
    address: Address | None = None
    path: Path = Path()


def find_source(text: str) -> GitSource:
    """What the user's SOURCE names. Uses no network."""
    path = _existing_path(text)
    if path and path.is_dir():
        return folder_source(open_folder(path))
    if path:
        if not is_bundle(path):
            raise RbtuiError(
                f"{path} is a file, but not a git bundle.",
                "Give the repository's folder, or make a bundle: `git bundle create FILE --all`.",
            )
        return GitSource("bundle", path.stem, str(path), path=path.absolute())
    if address := parse_address(f"https://{text}" if _HOST_FIRST.fullmatch(text) else text):
        return url_source(address)
    raise RbtuiError(
        f"{without_credentials(text)!r} is not a folder, a bundle or a git URL.",
        "Give a path that exists, or an https or ssh address.",
    )


def url_source(address: Address) -> GitSource:
    return GitSource("url", address.nwo.rpartition("/")[2], address.url, address)


def folder_source(repository: Repository) -> GitSource:
    folder = repository.folder
    origin = parse_address(repository.ask("config", "--get", "remote.origin.url"))
    name = folder.name.removesuffix(".git")
    return GitSource("folder", name, str(folder), origin, repository.path)


def open_folder(folder: Path) -> Repository:
    """The repository that a folder is, or lies in."""
    try:
        answer = Command(
            ["-C", str(folder), "rev-parse", "--show-object-format", "--absolute-git-dir"]
        ).output()
    except GitError as error:
        if "repository extension" in error.said:
            raise RbtuiError(
                f"{folder.absolute()} was made by a newer git than this one: {error.said}.",
                "Put that git first on PATH.",
            ) from None
        raise RbtuiError(
            f"{folder.absolute()} is not in a git repository.",
            "Use a checkout's folder, or a bare repository's.",
        ) from None
    object_format, git_dir = os.fsdecode(answer).removesuffix("\n").split("\n", 1)
    if object_format != "sha1":
        raise sha256_refusal(str(folder.absolute()))
    return Repository(Path(git_dir))


def _existing_path(text: str) -> Path | None:
    if text.startswith("file://"):
        from urllib.request import url2pathname  # slow to load, and rarely needed

        text = url2pathname(urlsplit(text).path)
    try:
        path = Path(text).expanduser()
        return path if text and (path.is_dir() or path.is_file()) else None
    except (OSError, RuntimeError):  # an impossible name, or an unknown user's home
        return None
