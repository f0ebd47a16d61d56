"""A workspace: one folder with a database, mirrors of repositories, and settings."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from copy import copy
from functools import partial
from pathlib import Path
from typing import Self

import platformdirs

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.prs.names import is_short_for, number_in
from rbtui.core.records import PullRequest, agents_named
from rbtui.core.text import some_of
from rbtui.core.workspace_files import DATABASE_FILE, SCORE_CACHE
from rbtui.flows.config import load_config
from rbtui.flows.edit_journal import settle
from rbtui.store.stamps import current_stamps
from rbtui.store.store import Store

_CANDIDATES_NAMED = 10


def _data_folder(name: str) -> Path:
    return platformdirs.user_data_path("rbtui", appauthor=False) / name


def _from_environment(variable: str) -> Path | None:
    value = os.environ.get(variable)
    return Path(value).expanduser().absolute() if value else None


def models_folder() -> Path:
    """Shared by all workspaces."""
    return _from_environment("RBTUI_MODELS") or _data_folder("models")


def choose_set(names: list[str], name: str | None, default: str | None) -> str:
    if not names:
        raise RbtuiError(
            "This workspace has no PRs to score yet.",
            "Add some with `rbtui import bench`, `rbtui pr add` or `rbtui golden mine`, or "
            "try `rbtui demo`.",
        )
    if name is None:
        return default if default and default in names else names[0]
    if name not in names:
        raise RbtuiError(f"There is no set named {name!r}.", f"The sets are: {', '.join(names)}.")
    return name


class Workspace:
    """`notify` receives sentences that the user must see, such as which judge was chosen."""

    def __init__(
        self, home: Path | str | None = None, notify: Callable[[str], object] | None = None
    ) -> None:
        self.home = (
            Path(home or self.selected_home() or _data_folder("workspace")).expanduser().absolute()
        )
        self.notify = notify or (lambda _sentence: None)
        self.models_dir = models_folder()
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.config = load_config(self.home)
            self.store = Store.open(self.home / DATABASE_FILE)
            for sentence in settle(self.home, self.store):
                self.notify(sentence)
        except OSError as error:
            raise RbtuiError(
                f"The workspace {self.home} cannot be opened: {error.strerror or error}.",
                "Check that it is a writable folder on a disk with free space, or choose another "
                "with --home.",
            ) from error
        self.author = self.config.author
        self.network = NetworkPolicy(self.config.offline, self.config.allowed_addresses)
        if self.store.backup:
            self.notify(f"The workspace was upgraded. Its earlier state is in {self.store.backup}.")

    @staticmethod
    def selected_home() -> Path | None:
        return _from_environment("RBTUI_HOME")

    @staticmethod
    def demo_home() -> Path:
        return _data_folder("demo")

    def folder(self, name: str) -> Path:
        """A folder inside the workspace that only its owner can read."""
        path = self.home / name
        path.mkdir(mode=0o700, exist_ok=True)
        return path

    @property
    def repos_dir(self) -> Path:
        # A workspace that cannot be written has no mirrors yet, and can still be read.
        with suppress(OSError):
            return self.folder("repos")
        return self.home / "repos"

    @contextmanager
    def frozen(self) -> Iterator[Self]:
        """The workspace as it is now, on a connection of its own, while this one goes on."""
        frozen = copy(self)
        frozen.store = Store(self.store.connection.another())
        with frozen, frozen.store.snapshot():
            yield frozen

    def find_pr(self, key: str) -> PullRequest:
        """By its key, or by a number or a key's start that only one PR has."""
        if pr := self.store.prs.get(key):
            return pr
        number = number_in(key)
        matches = [
            pr for pr in self.store.prs.all() if pr.number == number or is_short_for(key, pr.key)
        ]
        if len(matches) == 1:
            return matches[0]
        if not matches:
            cause = f"No PR has the number {number}." if number else ""
            raise RbtuiError(
                cause or f"No PR's key starts with {key!r}.", "See the keys with `rbtui pr list`."
            )
        if number:
            keys = some_of([pr.key for pr in matches], _CANDIDATES_NAMED)
            raise RbtuiError(f"{key} could be {len(matches)} PRs: {keys}.", "Give the key of one.")
        some = ", ".join(pr.key for pr in matches[:4])
        raise RbtuiError(
            f"{len(matches)} PRs' keys start with {key!r}, such as {some}.", "Type more of the key."
        )

    def find_set(self, name: str | None = None) -> str:
        """A set's name. Without one, the default set: the first, until the user changes that."""
        return choose_set(self.store.sets.names(), name, self.store.settings.get("default_set"))

    def find_agent(self, address: str) -> str:
        """An agent that has results. A bare name will do if it has only one configuration."""
        agents = self.store.reviews.agents()
        matches = agents_named(address, agents)
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise RbtuiError(
                f"{address} has several configurations.", f"Name one of: {', '.join(matches)}."
            )
        known = (
            f"The agents are: {', '.join(agents)}."
            if agents
            else "Run one, or import its findings."
        )
        raise RbtuiError(f"No agent named {address!r} has results.", known)

    def close(self) -> None:
        # Trouble with the cache must not hide how the command itself ended.
        with closing(self.store), suppress(RbtuiError, OSError):
            if (folder := self.home / SCORE_CACHE).is_dir():
                from rbtui.formats.common.cache_folder import remove_outdated  # slow to import

                remove_outdated(folder, partial(current_stamps, self.store.connection))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()
