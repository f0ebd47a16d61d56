"""Pairing the findings of two revisions of a PR, by their code."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property

from rbtui.core.fixing.suppressions import without_directives
from rbtui.core.prs.line_map import LineMap
from rbtui.core.prs.lineage import FilePair, Link, links_without_code
from rbtui.core.prs.surroundings import Surroundings
from rbtui.core.records import Finding, PullRequest, Review, claim_of
from rbtui.flows.prs.code import PrCode, open_code
from rbtui.flows.workspace import Workspace
from rbtui.syntax.highlight import outline_of


class LinkInEditedCode(Link):
    """The very same finding, though the code around it differs."""


def links_between(
    workspace: Workspace,
    old_pr: PullRequest,
    earlier: Sequence[Review],
    new: PrCode,
    later: list[Review],
    subjects: Collection[str],
) -> list[Link]:
    """Links from all earlier findings in the files that hold `subjects`."""
    decided = [f for review in earlier for f in review.findings if f.id in subjects]
    paths, messages = {f.file for f in decided}, {f.message for f in decided}
    reported = [finding for review in later for finding in review.findings]
    # Most old scans share nothing with this one, and git need not be asked about them.
    if not any(f.file in paths or f.message in messages for f in reported):
        return []
    if (old := open_code(workspace, old_pr)) is None:
        return []
    arrivals = {finding.file for finding in reported}
    involved = [path for path in paths | arrivals if path]
    line_map = LineMap(new.mirror.changes(old_pr.head, new.pr.head, involved))
    moves = {path: to for path in paths if path and (to := line_map.path(path)) and to in arrivals}
    old_texts, new_texts = old.new_texts(moves), new.new_texts(list(moves.values()))
    afters = [(review, _by_file(review.findings)) for review in later]
    files: dict[str | None, _RevisionFile] = {}
    followed: set[object] = set()
    links = []
    for before in earlier:
        for path, findings in _by_file(before.findings).items():
            new_path = line_map.path(path) if path else None
            if path not in paths or new_path not in arrivals or (path and not new_path):
                continue
            if path not in files:
                texts = old_texts.get(path or ""), new_texts.get(new_path or "")
                files[path] = _RevisionFile(old, new, path or "", line_map, *texts)
            # A decided claim is followed into every agent's review, so that no score depends on
            # whether its first maker has reviewed the later revision too.
            said = tuple(map(claim_of, findings))
            to_all = said not in followed and any(f.id in subjects for f in findings)
            if to_all:
                followed.add(said)
            for after, successors in afters:
                if to_all or after.run.agent == before.run.agent or new.pr.kind == "scan":
                    links += files[path].links(findings, successors.get(new_path, []))
    return links


class _RevisionFile:
    """`path` is empty for findings that name no file."""

    def __init__(
        self,
        old: PrCode,
        new: PrCode,
        path: str,
        line_map: LineMap,
        before: str | None,
        after: str | None,
    ) -> None:
        self._path, self._same_commit = path, old.pr.head == new.pr.head
        self._written = self._texts = before or "", after or ""
        if new.pr.kind == "scan" and before != after:
            # Suppressing one finding must not ask again about all the others in its function.
            self._texts = _without_suppressions(before or ""), _without_suppressions(after or "")
        unread = before is None or after is None
        self._pair = None if unread else FilePair(path, *self._texts, line_map)

    def links(self, earlier: list[Finding], later: list[Finding]) -> list[Link]:
        if self._pair is None:
            return links_without_code(earlier, later, self._same_commit)
        links = self._pair.links(earlier, later)
        if self._texts[0] == self._texts[1]:
            return links
        return [
            link if link.difference else self._with_surroundings(link.earlier, link.later)
            for link in links
        ]

    def _with_surroundings(self, old: Finding, new: Finding) -> Link:
        difference = self._surroundings.difference(old, new)
        return LinkInEditedCode(old, new, difference) if difference else Link(old, new)

    @cached_property
    def _surroundings(self) -> Surroundings:
        outlines = (outline_of(self._path, text) for text in self._written)
        return Surroundings(*zip(self._texts, outlines, strict=True))


def _without_suppressions(text: str) -> str:
    lines = text.encode(errors="replace").split(b"\n")
    return b"\n".join(map(without_directives, lines)).decode(errors="replace")


def _by_file(findings: Iterable[Finding]) -> dict[str | None, list[Finding]]:
    files = defaultdict(list)
    for finding in findings:
        files[finding.file].append(finding)
    return files
