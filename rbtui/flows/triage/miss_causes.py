"""Why a review missed a true golden finding, from where its comments are."""

import re
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from rbtui.core.records import Finding, RunKey, comparable, normalise_path
from rbtui.core.scoring.resolution import ResolvedFinding
from rbtui.flows.scoring.cases import Case
from rbtui.flows.triage.doubtful_misses import possible_matches, share_lines
from rbtui.flows.triage.near_misses import nearest_finding
from rbtui.flows.workspace import Workspace


class MissCause(NamedTuple):
    title: str
    advice: str = ""  # what a prompt could say against it


# Where an agent's rounds differ, the first that applies to any of them stands for all.
CAUSES = {
    "failed": MissCause("the review failed"),
    "pending": MissCause("not decided yet"),
    "some_rounds": MissCause(
        "caught in some rounds only", "Give it a list of what to check, to make it steady."
    ),
    "unsure": MissCause("something like it said, and the judge is unsure"),
    "same_lines": MissCause(
        "something else said on those lines", "Ask for every fault in a place, not only the first."
    ),
    "same_file": MissCause(
        "something else said in that file", "Ask it to go through every hunk of a file."
    ),
    "file_type": MissCause(
        "nothing said in any file of that type", "Tell it to review those files too."
    ),
    "file": MissCause(
        "nothing said in that file", "Ask it to go through every changed file, and their callers."
    ),
    "silent": MissCause("nothing said on that PR", "Check that it was given the whole change."),
    "no_place": MissCause(
        "nothing like it said, and no file to go by", "Name these kinds of fault in its prompt."
    ),
}
_ORDER = list(CAUSES)
_TEST = re.compile(
    r"(?:^|/)(?:tests?|specs?|__tests__)/|(?:^|/)test_[^/]*$|(?:[._](?:test|spec)|[a-z]Tests?)\.\w+$"
)


class MissReason(NamedTuple):
    cause: str  # a key of CAUSES
    run: RunKey
    instead: Finding | None = None  # what the review said there
    file_type: str = ""

    @property
    def words(self) -> str:
        if self.file_type:
            return f"nothing said in any {self.file_type} file"
        return CAUSES[self.cause].title


def file_type(path: str) -> str:
    """'test', or else '.py', or 'Dockerfile' for a name without an ending."""
    name = PurePosixPath(path := normalise_path(path))
    return "test" if _TEST.search(path) else name.suffix.lower() or name.name


class MissExplainer:
    """It remembers the types of file that each agent has commented on, in any PR."""

    def __init__(self, workspace: Workspace) -> None:
        self._reviews = workspace.store.reviews
        self._types: dict[str, set[str]] = {}

    def of_agent(self, case: Case, agent: str, index: int) -> MissReason | None:
        """None if every round caught the golden finding with this index, or there is no review."""
        reasons = (self.of_run(case, run, index) for run in case.reviews if run.agent == agent)
        return min(filter(None, reasons), key=lambda one: _ORDER.index(one.cause), default=None)

    def of_run(self, case: Case, run: RunKey, index: int) -> MissReason | None:
        """None if it caught that golden finding, or the finding is false."""
        golden, review = case.golden[index].finding, case.resolved.get(run)
        if golden.label.valid is False:
            return None
        if review is None:
            return MissReason("failed", run)
        if review.covered[index] is None or golden.label.valid is None:
            return MissReason("pending", run)
        if review.covered[index]:
            return None
        if any(own.covered[index] for key, own in case.resolved.items() if key.agent == run.agent):
            return MissReason("some_rounds", run)
        compared = [one for one in review.findings if comparable(one.finding, golden)]
        for one in possible_matches(case.evidence, compared, golden):
            if (answer := case.evidence.comparison(one.finding, golden)) and answer.unsure:
                return MissReason("unsure", run, one.finding)
        if there := [one for one in compared if share_lines(one.finding, golden)]:
            nearest = nearest_finding(case, there, index) or there[0]
            return MissReason("same_lines", run, nearest.finding)
        return self._by_file(run, golden, review.findings)

    def _by_file(self, run: RunKey, golden: Finding, said: Sequence[ResolvedFinding]) -> MissReason:
        placed = [one.finding for one in said if one.finding.file]
        if not golden.file or (said and not placed):
            return MissReason("no_place" if said else "silent", run)
        if any(comparable(one, golden) for one in placed):
            return MissReason("same_file", run)
        kind = file_type(golden.file)
        if not any(file_type(one.file or "") == kind for one in placed):
            if run.agent not in self._types:
                self._types[run.agent] = set(map(file_type, self._reviews.files_named(run.agent)))
            # An agent that names no file anywhere says nothing about types of file.
            if (known := self._types[run.agent]) and kind not in known:
                return MissReason("file_type", run, file_type=kind)
        return MissReason("file", run)
