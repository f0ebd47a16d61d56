"""Learning a workspace's secrets from its findings, before anything is written for a reader."""

from collections import defaultdict
from collections.abc import Collection

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.diffs import split_lines
from rbtui.core.prs.patches import decode_code, is_binary
from rbtui.core.secrets.flagged_code import FlaggedFile
from rbtui.core.secrets.flagged_messages import concern
from rbtui.core.secrets.flagged_secrets import Flag, learn_secrets
from rbtui.core.secrets.masking import Mask
from rbtui.flows.prs.code import mirror_path
from rbtui.flows.workspace import Workspace
from rbtui.repos.mirror import Mirror
from rbtui.store.findings.texts import finding_texts


def learn_mask(workspace: Workspace) -> Flow[Mask]:
    """From every finding of every PR: what one PR flags, another may show as context."""
    mask, prs = Mask(), workspace.store.prs.all()
    for done, pr in enumerate(prs):
        yield Progress("Looking for flagged secrets", done, len(prs))
        by_file: dict[str, set[Flag]] = defaultdict(set)
        for file, start, end, message, tool, rule, cwe in finding_texts(
            workspace.store.connection, pr.key
        ):
            if found := concern(message, tool, rule, cwe):
                by_file[file or ""].add(Flag(message, start, end, found))
        if by_file:
            mirror = Mirror(mirror_path(workspace, pr.nwo))
            files = read_lines(mirror, pr.head, list(filter(None, by_file)))
            for path, flags in by_file.items():
                learn_secrets(mask, pr.key, flags, FlaggedFile(path, files.get(path, [])))
    return mask


def read_lines(mirror: Mirror, head: str, paths: Collection[str]) -> dict[str, list[str]]:
    """Those of the files that are there, and are text."""
    if not (paths and head and mirror.path.is_dir()):
        return {}
    try:
        files = mirror.read_many(head, paths)
    except RbtuiError:
        return {}  # a damaged mirror costs its code, and not the report
    return {
        path: split_lines(decode_code(content))
        for path, content in files.items()
        if content and not is_binary(content)
    }
