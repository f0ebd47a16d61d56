"""One workspace's database."""

from contextlib import AbstractContextManager
from pathlib import Path
from typing import Self

from rbtui.store.connection import Connection
from rbtui.store.decisions import Decisions
from rbtui.store.golden import Golden
from rbtui.store.judges.judgments import Judges
from rbtui.store.judges.snapshots import Snapshots
from rbtui.store.migrations import migrate
from rbtui.store.pull_requests import PullRequests, Sets
from rbtui.store.reviews import Prompts, Reviews
from rbtui.store.settings import Settings
from rbtui.store.standing_rules import StandingRules


class Store:
    """The tables that scoring rests on. Other parts of `store` are built on its `connection`."""

    def __init__(self, connection: Connection, backup: Path | None = None) -> None:
        self.connection = connection
        self.backup = backup  # of the database before this opening upgraded it
        self.prs = PullRequests(self.connection)
        self.sets = Sets(self.connection)
        self.golden = Golden(self.connection)
        self.reviews = Reviews(self.connection)
        self.prompts = Prompts(self.connection)
        self.judges = Judges(self.connection)
        self.decisions = Decisions(self.connection)
        self.standing_rules = StandingRules(self.connection)
        self.snapshots = Snapshots(self.connection)
        self.settings = Settings(self.connection)

    @classmethod
    def open(cls, path: Path) -> Self:
        connection = Connection(path)
        try:
            return cls(connection, migrate(connection))
        except BaseException:
            connection.close()
            raise

    def transaction(self) -> AbstractContextManager[None]:
        return self.connection.transaction()

    def snapshot(self) -> AbstractContextManager[None]:
        return self.connection.snapshot()

    def outside_version(self) -> int:
        """Changes whenever another thread or process commits."""
        return int(self.connection.value("PRAGMA data_version"))

    def close(self) -> None:
        self.connection.close()
