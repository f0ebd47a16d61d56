"""A scanner's reports on the code before changes, kept so that rounds and PRs share them."""

import json
import shutil
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from rbtui.agents.spec import AgentSpec
from rbtui.agents.version import COMMAND, Version, differences
from rbtui.core.records import digest
from rbtui.core.workspace_files import BASE_SCANS
from rbtui.flows.prs.placement.baseline import Baseline
from rbtui.flows.workspace import Workspace


def may_call_a_model(spec: AgentSpec) -> bool:
    """Whether a second start could cost money. An AI reviewer may write SARIF too."""
    grants = (spec.network, spec.endpoint, spec.hosts, spec.secrets, spec.secret_files)
    return not spec.preset and any(grants)


class BaseScan(NamedTuple):
    baseline: Baseline
    unread: Sequence[str] = ()  # the files that the scanner could not parse there


class BaseScans:
    """Any thread may use it. The agent's lock keeps other processes away."""

    def __init__(self, workspace: Workspace, spec: AgentSpec, version: Version) -> None:
        self._folder = workspace.home / BASE_SCANS / digest(spec.address)[:16]
        self._spec, self._version = spec, version
        self._locks: dict[str, threading.Lock] = {}

    def get(self, commit: str, targets: Sequence[str], scan: Callable[[], BaseScan]) -> BaseScan:
        """This version's stored report, or else what `scan` gives. A failure is never stored."""
        spec, version = self._spec, self._version
        key = digest(spec.fingerprint, spec.output, version.unconfined, commit, *targets)
        path = self._folder / f"{key[:32]}.json"
        with self._locks.setdefault(commit, threading.Lock()):
            with suppress(OSError, ValueError, TypeError):  # absent, or cut short
                parts, stored, unread = json.loads(path.read_bytes())
                if not differences(parts, version.parts, [COMMAND]):  # which is in the key
                    return BaseScan(Baseline.from_json(stored), unread)
            scanned = scan()
            if not version.edited():
                with suppress(OSError):  # on a full disk it is only made again
                    self._folder.parent.mkdir(mode=0o700, exist_ok=True)
                    self._folder.mkdir(exist_ok=True)
                    path.write_text(json.dumps([version.parts, *scanned]), "ascii")
            return scanned


def forget_base_scans(workspace: Workspace, address: str) -> None:
    shutil.rmtree(workspace.home / BASE_SCANS / digest(address)[:16], ignore_errors=True)
