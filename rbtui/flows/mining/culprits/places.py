"""Where, in the code before a fix, the fault most likely is."""

from collections.abc import Sequence

from rbtui.core.mining.suspects import Suspect
from rbtui.flows.mining.culprits.corrections import Corrected, corrections
from rbtui.flows.mining.fixes import Fix
from rbtui.repos import history as git
from rbtui.repos.repository import Repository


def mended_places(
    repository: Repository, fixes: Sequence[Fix], report: str = ""
) -> list[tuple[Fix, Corrected, Suspect]]:
    """The likeliest first. A suspect's lines are those of the file at its fix's `before`."""
    diffs = git.diffs_of(repository, [fix.span for fix in fixes])
    places = [
        (fix, corrected, suspect)
        for fix, diff in zip(fixes, diffs, strict=True)
        for corrected in corrections(repository, fix, diff)
        for suspect in corrected.suspects
    ]
    return sorted(places, key=lambda place: -place[2].weight)
