"""Bytes that were worked out from one PR, found again only while its stamp is the same."""

from rbtui.core.judgments import JudgeIdentity
from rbtui.core.workspace_files import SCORE_CACHE
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.cache_folder import CacheFolder, stamped
from rbtui.store.stamps import Stamps


class PrCache:
    """`options` is whatever else they all depend on, and a `variant` what one PR's do."""

    def __init__(
        self,
        kind: type,
        workspace: Workspace,
        judge: JudgeIdentity | None = None,
        options: object = None,
    ) -> None:
        self._kind, self._group = kind.__name__, repr((judge and judge.name, options))
        self._folder = CacheFolder(workspace.home / SCORE_CACHE, self._group)
        self._stamps = Stamps(workspace.store.connection, judge)

    def read(self, pr_key: str, variant: object = None) -> bytes | None:
        place = self._place(pr_key, variant)
        return self._folder.read(*place) if place else None

    def write(self, pr_key: str, content: bytes, variant: object = None) -> None:
        """Call it inside the snapshot that the content was read from."""
        if place := self._place(pr_key, variant):
            self._folder.write(*place, content)

    def key(self, pr_key: str) -> str | None:
        """Equal keys mean equal cases. None if that cannot be known."""
        place = self._place(pr_key, None)
        return place[1] if place else None

    def _place(self, pr_key: str, variant: object) -> tuple[str, str] | None:
        """The file's name and key."""
        if not (stamp := self._stamps.of(pr_key)):
            return None
        name = stamped(stamp, self._kind)
        return name, repr((name, pr_key, self._stamps.shared, self._group, variant))
