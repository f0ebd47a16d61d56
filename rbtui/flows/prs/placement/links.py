"""The places that bots give by a link, which only the PR's code can settle."""

from dataclasses import replace
from hashlib import sha256

from rbtui.flows.prs.code import PrCode
from rbtui.flows.prs.placement.placer import SHA
from rbtui.formats.comments.body import LINKED_COMMIT, PATH_HASH
from rbtui.formats.common.items import Reading, anchors_at


def path_hash(path: str) -> str:
    return sha256(path.encode(errors="replace")).hexdigest()


def follow_links(reading: Reading, code: PrCode, notes: list[str]) -> Reading:
    """A link into GitHub's diff names its file by a hash, and a permalink names a commit."""
    if not any(item.finding.source.keys() & {PATH_HASH, LINKED_COMMIT} for item in reading.items):
        return reading
    paths = {path_hash(file.path): file.path for file in code.diff()}
    items = []
    for item in reading.items:
        finding, source, anchors = item.finding, dict(item.finding.source), item.anchors
        if (hashed := str(source.pop(PATH_HASH, ""))) in paths:
            finding = replace(finding, file=paths[hashed])
        elif hashed:
            finding, anchors = replace(finding, start_line=None, end_line=None), ()
            notes.append("A review links to files that the PR does not change.")
        if commit := str(source.pop(LINKED_COMMIT, "")):
            source["commit"] = commit
            if SHA.fullmatch(commit) and code.line_map(commit):
                anchors = anchors_at((commit, finding.start_line, finding.end_line))
            elif finding.start_line:
                notes.append(
                    f"Lines were taken as written, as commit {commit[:8]} is not in the workspace."
                )
        items.append(replace(item, finding=replace(finding, source=source), anchors=anchors))
    return replace(reading, items=items)
