"""Asking a person what someone else has decided, without showing the answer."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import digest
from rbtui.core.text import counted
from rbtui.core.triage.verdicts import BY_RULE
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.trust.audit import AuditQuestion, single_questions
from rbtui.flows.trust.people import find_person
from rbtui.flows.trust.sample import Drawn
from rbtui.flows.workspace import Workspace


class SecondOpinion(NamedTuple):
    """`of` is whose verdicts are asked about, and empty for anybody else's.

    It is the `asker` when people write questions on their own verdicts for a colleague.
    """

    of: str
    asker: str

    def wants(self, authors: Collection[str]) -> bool:
        if self.of == self.asker:
            return set(authors) == {self.of}
        return self.asker not in authors and (self.of in authors if self.of else bool(authors))

    def draw(self, cache: CaseCache, set_name: str, seed: int) -> Flow[list[Drawn]]:
        """All that is left, in a random order that stays the same. Any thread may call it."""
        decided = cache.workspace.store.decisions.pr_keys("valid", "link")
        keys = [key for key in cache.sets[set_name] if key in decided]
        drawn = []
        for done, key in enumerate(keys):
            yield Progress("Drawing a sample", done, len(keys))
            drawn += [
                Drawn(one.number, one.kind, key, one.seen.findings[0][0])
                for one in self._questions(cache.read(key, brief=True))
            ]
        return sorted(drawn, key=lambda one: digest(seed, one.number))

    def worded(self, case: Case, drawn: Drawn) -> AuditQuestion | None:
        """None if it has been answered, or its findings have changed."""
        return next(self._questions(case, [drawn.number]), None)

    def _questions(
        self, case: Case, numbers: Collection[int] | None = None
    ) -> Iterator[AuditQuestion]:
        verdicts = case.evidence.verdicts

        def is_wanted(finding_id: str, golden_id: str) -> bool:
            given = verdicts.given("link" if golden_id else "valid", finding_id, golden_id)
            return self.wants({one.author for one in given if one.origin != BY_RULE})

        return single_questions(case, numbers, is_wanted)

    def progress(self, left: int) -> str:
        whose = f"{self.of}'s" if self.of else "other people's"
        if left:
            return f"A second opinion on {whose} verdicts: {counted(left, 'question')} left."
        return f"None of {whose} verdicts in this set waits for a second opinion."


def second_opinion(workspace: Workspace, name: str, *, to_hand_over: bool = False) -> SecondOpinion:
    me = workspace.author
    of = find_person(workspace, name) if name else ""
    only_mine = of == me if of else workspace.store.decisions.authors() == [me]
    if only_mine and not (to_hand_over and of):
        raise RbtuiError(
            f"These verdicts are by {me}, and so are yours.",
            "Give a colleague a pack, or a file from `rbtui questions --second-opinion "
            f"{me} --out FILE`. If you are that colleague, set RBTUI_AUTHOR to your name.",
        )
    return SecondOpinion(of, me)
