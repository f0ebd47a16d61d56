"""Asking the tracer about the commits of a small repository."""

from rbtui.core.mining.merges import History
from rbtui.core.progress import finish
from rbtui.flows.mining.culprits.places import mended_places
from rbtui.flows.mining.culprits.ranking import Tracer
from rbtui.flows.mining.fixes import commit_as_fix
from rbtui.repos import history as git
from rbtui.repos.mirror import Mirror
from rbtui.repos.repository import Repository


def _opened(folder, shas):
    origin = Repository(folder / ".git")
    mirror = Mirror.create(folder.with_name(f"{folder.name}-mirror"))
    mirror.borrow_objects(origin)
    mirror.mark_shallow(origin.shallow_commits())
    tip = origin.resolve("main")
    finish(git.speed_up_walks(mirror, tip))
    fixes = [commit_as_fix(commit) for commit in git.read_commits(mirror, shas)]
    return mirror, History(git.read_history(mirror, tip)), fixes


def culprits(folder, *shas, report="", named=()):
    mirror, history, fixes = _opened(folder, shas)
    return Tracer(mirror, history).culprits(fixes, report, named)


def mended(folder, *shas, report=""):
    """Each place's path and lines, the likeliest first."""
    mirror, _, fixes = _opened(folder, shas)
    return [
        (corrected.file.old_path, [corrected.lines[number - 1].strip() for number in suspect.lines])
        for _, corrected, suspect in mended_places(mirror, fixes, report)
    ]


def lines_of(culprit):
    """Those of its first hit: the path, the number and the text."""
    return [(at.path, at.line, text.strip()) for at, text in culprit.hits[0].lines]
