"""Keeping the results under one address to one version of the reviewer."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import combinations
from typing import Any

from rbtui.agents.sandbox.choice import NO_SANDBOX
from rbtui.agents.spec import AgentSpec
from rbtui.agents.version import COMMAND, WRITTEN, Parts, Version, differences
from rbtui.core.errors import RbtuiError
from rbtui.core.text import counted
from rbtui.flows.workspace import Workspace
from rbtui.store.agents import AgentStore

PARTS = "parts"  # the key in a review's details
_NAMES_SHOWN = 3


@dataclass(slots=True)
class Outdated:
    """The reviews that another version of a reviewer made."""

    pr_keys: list[str] = field(default_factory=list)  # one for each review
    changed: dict[str, None] = field(default_factory=dict)
    redefined: int = 0  # how many of them had another command too

    def sentence(self, address: str) -> str:
        return (
            f"{address} has changed since it made {counted(len(self.pr_keys), 'review')} "
            f"({_listed(self.changed)}), and one score must not mix two versions."
        )


def find_outdated(
    workspace: Workspace, spec: AgentSpec, version: Version, ignored: Collection[str] = ()
) -> Outdated:
    """On every PR, since any two may come to share a set. Imported reviews are left out."""
    stored = AgentStore(workspace.store).result_details(spec.address)
    written = _written(details for _, details in stored)
    current = cache(version.read)
    outdated = Outdated()
    for key, details in stored:
        same_command = details.get("definition") == spec.fingerprint
        if parts := _parts(details):
            now = current(details.get("sandbox") == NO_SANDBOX)
            skipped = {*ignored, *written, *([COMMAND] if same_command else [])}
            changed = differences(parts, now, skipped)
        elif not same_command:
            changed = [COMMAND] if "definition" in details else []
        elif not ignored and details.get("version") != version.first_form():
            changed = ["its program, script, image, model or endpoint"]
        else:
            changed = []
        if changed:
            outdated.pr_keys.append(key)
            outdated.changed |= dict.fromkeys(changed)
            outdated.redefined += not same_command
    return outdated


def refuse_outdated(
    outdated: Outdated, address: str, keys: Collection[str], discarded: Collection[str]
) -> None:
    """--fresh reaches only the PRs of this run, which `keys` names."""
    if set(outdated.pr_keys).difference(discarded):
        others = counted(len(set(outdated.pr_keys).difference(keys)), "other PR")
        enough = set(outdated.pr_keys).issubset(keys)
        flag = "--fresh" if enough else f"--replace (--fresh would leave those on {others})"
        raise RbtuiError(outdated.sentence(address), keep_or_discard(address, flag))


def refuse_edited(address: str, version: Version) -> None:
    if edited := version.edited():
        raise RbtuiError(
            f"{address} changed while it ran ({_listed(edited)}), so the run stopped. The reviews "
            "finished before that are saved.",
            f"Undo the change to go on. {keep_or_discard(address, '--fresh')}",
        )


def keep_or_discard(address: str, flag: str) -> str:
    name, _, configuration = address.partition("@")
    number = int(configuration) + 1 if configuration.isdecimal() else 2
    return f"Keep both by using a new name, such as {name}@{number}, or discard them with {flag}."


def record_parts(workspace: Workspace, spec: AgentSpec, version: Version) -> None:
    """List the parts in current reviews that have only the older hash, which misses some edits."""
    reviews = workspace.store.reviews
    stored = AgentStore(workspace.store).result_details(spec.address)
    current = cache(version.read)
    for key in {key for key, details in stored if "version" in details and PARTS not in details}:
        with workspace.store.transaction():
            for review in reviews.of_pr(key, spec.address):
                if "version" in review.details and PARTS not in review.details:
                    parts = current(review.details.get("sandbox") == NO_SANDBOX)
                    reviews.save(replace(review, details={**review.details, PARTS: parts}))


def mixes_versions(stored: Collection[Mapping[str, Any]]) -> bool:
    """Whether reviews with these details differ among themselves, as those of a pack may."""
    kinds = {repr((d.get("definition"), d.get("version"), _parts(d))): d for d in stored}
    written = _written(stored)

    def differ(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
        if (ours := _parts(one)) and (theirs := _parts(other)):
            unseen = (
                ours.keys() ^ theirs.keys() if one.get("sandbox") != other.get("sandbox") else ()
            )
            return bool(differences(ours, theirs, {*written, *unseen}))
        return any(one[k] != other[k] for k in ("definition", "version") if k in one and k in other)

    return any(differ(*pair) for pair in combinations(kinds.values(), 2))


def _parts(details: Mapping[str, Any]) -> Parts:
    parts = details.get(PARTS)
    return parts if isinstance(parts, dict) else {}


def _written(stored: Iterable[Mapping[str, Any]]) -> set[str]:
    return {name for details in stored for name, sha in _parts(details).items() if sha == WRITTEN}


def _listed(names: Collection[str]) -> str:
    more = len(names) - _NAMES_SHOWN
    return ", ".join([*names][:_NAMES_SHOWN]) + (f" and {more} more" if more > 0 else "")
