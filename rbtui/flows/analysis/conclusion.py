"""What a leaderboard comes to, in a few sentences for someone who will not read the table."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from rbtui.core.analysis.minutes import pending_findings
from rbtui.core.analysis.sections import Section
from rbtui.core.scoring.bootstrap import FEWEST_PRS, ROUNDING
from rbtui.core.scoring.outcomes import EVERYTHING
from rbtui.core.text import all_of, counted
from rbtui.flows.analysis.choice import MINUTES, Standing
from rbtui.flows.analysis.compare import NOISE, in_a_sentence, written_gap
from rbtui.flows.analysis.recommendation import Recommendation, recommend
from rbtui.flows.scoring.estimates import MARK, Estimates
from rbtui.flows.scoring.explain import caught_range
from rbtui.flows.scoring.intervals import Intervals
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.scoring.score_rows import ScoreRow

_QUIETER = {
    NOISE: "raises clearly fewer false alarms",
    "hit_rate": "is on target clearly more often",
}


class NextStep(NamedTuple):
    """`text` suits any reader. Whoever shows it adds the command, or a key, for those who can."""

    kind: Literal[
        "review", "golden", "accept", "judge", "answer", "triage", "add_prs", "widen", "heed",
        "minutes", "shared", "adopt",
    ]  # fmt: skip
    text: str
    command: str = ""

    @property
    def with_command(self) -> str:
        return f"{self.text} Run `{self.command}`." if self.command else self.text


@dataclass(frozen=True, slots=True)
class Conclusion:
    """Its fields are in the order in which they are said. Any but the headline may be empty."""

    headline: str
    why: str = ""
    doubt: str = ""
    noise: str = ""
    left_out: str = ""
    basis: str = ""  # why the ranking column misleads, where it does
    step: NextStep | None = None
    recommendation: Recommendation | None = None

    @property
    def reasons(self) -> tuple[str, ...]:
        """All between the headline and the next step."""
        return tuple(filter(None, (self.why, self.doubt, self.noise, self.left_out, self.basis)))

    @property
    def leaders(self) -> tuple[str, ...]:
        """The choice, and then all that it does not clearly beat."""
        made = self.recommendation
        return tuple(standing.agent for standing in (made.choice, *made.tied)) if made else ()

    def section(self, *, commands: bool = True) -> Section:
        step = [self.step.with_command if commands else self.step.text] if self.step else []
        return Section(self.headline, [*self.reasons, *step])


def conclude(drawn: Intervals) -> Conclusion:
    """It reads only the board, and resamples only the figures that it speaks of."""
    board = drawn.board
    made = None if _why_no_choice(board) else recommend(drawn)
    if made is None:
        return _why_no_choice(board) or _undefined(board)
    if board.undecided and made.waiting and not any(s.caught for s in (made.choice, *made.rivals)):
        doubt = "First place depends on findings that are not matched yet."
        headline = "It is too early to say which reviewer is best."
        return Conclusion(headline, doubt=doubt, step=_matching_step(board))
    return _none_to_take(board, made) or Conclusion(
        _headline(board, made),
        _why(board, made),
        _doubt(board, made),
        _noise(board, made),
        _left_out(board),
        _basis(board, made),
        _step(board, made),
        made,
    )


def _why_no_choice(board: Leaderboard) -> Conclusion | None:
    if not board.rows:
        step = NextStep("review", "Next, have a reviewer review these PRs.", "rbtui run AGENT")
        return Conclusion("There are no results here yet.", step=step)
    if not board.prs:
        return Conclusion("No PR passes the filters, so there is nothing to rank.")
    if not any(row.rank for row in board.rows):
        return Conclusion(
            "No reviewer is ranked: the results of each are incomplete.", step=_complete_step()
        )
    if board.precision_by_construction and board.view.rank_by == "grounded_precision":
        return Conclusion("There is nothing to rank on: no golden finding here is false.")
    if not any(summary.has_golden for summary in board.prs) and board.view.rank_by.startswith(
        "grounded"
    ):
        headline = "There is nothing to rank on: no PR has a golden set."
        return Conclusion(headline, step=_golden_step(board))
    return None


def _undefined(board: Leaderboard) -> Conclusion:
    if not board.golden_tp_count and board.view.filters:
        step = NextStep("widen", "Next, look at all findings together.")
        headline = "There is nothing to rank on: no known problem passes the filters."
        return Conclusion(headline, step=step)
    if not board.golden_tp_count:
        headline = "There is nothing to rank on: no PR has a known problem."
        return Conclusion(headline, step=_golden_step(board))
    metric = in_a_sentence(board.view.rank_by, board.view.beta)
    return Conclusion(f"There is nothing to rank on: {metric} is undefined here.")


def _none_to_take(board: Leaderboard, made: Recommendation) -> Conclusion | None:
    """Silence costs nothing, so a reviewer can come first without being of any use."""
    choice, ranked = made.choice, [made.choice, *made.rivals]
    finds_others = choice.row.counts["unmatched_tp_count"].low and (choice.figure.low or 0) > 0
    if not board.golden_tp_count or choice.caught or finds_others:
        return None
    left_out = _left_out(board)
    nobody = "No ranked reviewer" if left_out else "No reviewer"
    if not any(caught_range(board, standing.row)[1] for standing in ranked):
        known = board.golden_tp_count
        problems = f"any of the {known:,} known problems" if known > 1 else "the known problem"
        who = f"{nobody} caught" if made.rivals else f"{choice.row.title} did not catch"
        step = NextStep("review", "Next, try another reviewer on these PRs.", "rbtui run AGENT")
        step = _complete_step() if left_out else step
        return Conclusion(f"{who} {problems}.", left_out=left_out, step=step)
    best = max(ranked, key=lambda standing: standing.caught)
    if not (made.basis.by_minutes and best.caught):
        return None
    text = "Next, say how many minutes a true finding is worth to the team."
    step = NextStep("minutes", text, "rbtui costs --minutes-true N --set-default")
    return Conclusion(
        f"{nobody} is known to save the team time.",
        f"{best.row.title} {_caught(board, best.row)}, the most, and {_merit(board, made, best)}.",
        "Pending findings could change that." if made.waiting else "",
        left_out=left_out,
        step=_open_step(board, made) or step,
    )


def _left_out(board: Leaderboard) -> str:
    if not (names := [row.title for row in board.rows if not row.complete]):
        return ""
    is_, its = ("is", "its") if len(names) == 1 else ("are", "their")
    return f"{all_of(names)} {is_} left out, since {its} results are incomplete."


def _headline(board: Leaderboard, made: Recommendation) -> str:
    # One failed review can leave out the only close rival.
    certainty = "pending" if made.rivals and _left_out(board) else made.certainty
    return {
        "only": "{} is the only reviewer ranked.",
        "clear": "Take {}.",
        "tie": "Take {}, though it is a close call.",
        "pending": "Take {}, for now.",
    }[certainty].format(made.choice.row.title)


def _why(board: Leaderboard, made: Recommendation) -> str:
    merit, caught = _merit(board, made, made.choice), _caught(board, made.choice.row)
    return f"It {caught}, and {merit}." if caught else f"It {merit}."


def _merit(board: Leaderboard, made: Recommendation, of: Standing) -> str:
    merit = _time_saved(made, of.agent) if made.basis.by_minutes else _score(board, made)
    return f"by estimate {merit}" if made.by_estimate else merit


def _score(board: Leaderboard, made: Recommendation) -> str:
    column = made.basis.column

    def score(standing: Standing) -> str:
        found = made.estimates.get((standing.agent, column)) if made.by_estimate else None
        return found.written(column, interval=False) if found else board.cell(standing.row, column)

    scores = f"scores {score(made.choice)} on {in_a_sentence(column, made.basis.beta)}"
    if not made.rivals:
        return scores
    return f"{scores}, against {made.rivals[0].agent}'s {score(made.rivals[0])}"


def _time_saved(made: Recommendation, agent: str) -> str:
    figures = {s.agent: s.figure.low or 0 for s in (made.choice, *made.rivals)}
    if made.by_estimate:
        known = {agent: figures[agent]}
        figures = known | {a: e.value for (a, of), e in made.estimates.items() if of == MINUTES}
    saved = figures.pop(agent)
    amount = f"{MARK}{abs(saved):.0f}" if made.by_estimate else f"{abs(saved):.1f}"
    amount += " minutes a PR"
    best = bool(figures) and saved > max(figures.values()) + ROUNDING
    if saved < 0:
        return f"costs {amount} more than it saves" + (", the least of any" if best else "")
    return f"saves the most review time: {amount}" if best else f"saves {amount}"


def _caught(board: Leaderboard, row: ScoreRow) -> str:
    if not board.golden_tp_count:
        return ""
    least, most = caught_range(board, row)
    amount = f"{least:,}" if least == most else f"{least:,} to {most:,}"
    rounds = f" in each of {len(row.runs)} rounds" if len(row.runs) > 1 else ""
    return f"caught {amount} of {counted(board.golden_tp_count, 'known problem')}{rounds}"


def _names(reviewers: list[Standing]) -> str:
    return all_of(standing.row.title for standing in reviewers)


def _doubt(board: Leaderboard, made: Recommendation) -> str:
    if not made.rivals:
        return ""
    prs, interval = counted(len(board.prs), "PR"), made.gap.interval if made.gap else None
    if made.tied and made.gap and not interval:
        luck = (
            f"It takes {FEWEST_PRS} PRs that bear on the figure to tell it from {_names(made.tied)}"
        )
    elif made.tied:
        luck = f"On {prs}, it is too close to call against {_names(made.tied)}"
    elif made.waiting:
        luck = f"By what is known so far, its lead on {prs} is more than luck"
    else:
        luck = f"Its lead on {prs} is more than luck"
        if interval:
            column = NOISE if made.basis.by_minutes else made.basis.column
            gap = written_gap(column, *interval)
            luck += f": the 95% interval of the gap to {made.rivals[0].agent} is {gap}"
    if made.waiting:
        what = "more answers" if made.outlook else "pending findings"
        luck += f", {'and' if made.tied else 'but'} {what} could change the choice"
    return f"{luck}.{_better_estimate(made)}"


def _better_estimate(made: Recommendation) -> str:
    """The choice goes by all that the answers leave possible, since a few can swing an estimate."""
    if not made.by_estimate or made.by_noise:
        return ""
    sign = -1 if made.basis.lower_is_better else 1
    values = {a: sign * e.value for (a, of), e in made.estimates.items() if of == made.basis.column}
    best = max(values, key=values.__getitem__)
    if values[best] <= values.get(made.choice.agent, math.inf) + ROUNDING:
        return ""
    return f" {best}'s estimate is better, but its interval leans the other way."


def _noise(board: Leaderboard, made: Recommendation) -> str:
    row = made.choice.row
    if not row.counts["candidate_count"].high:
        return "It wrote no findings here."
    said = f"It writes {board.cell(row, 'findings_per_pr')} findings a PR"
    if row.metrics[NOISE].pending and (false := made.estimates.get((row.agent, NOISE))):
        said += (
            f", of which {false.written(NOISE)} are false, as estimated from "
            f"{counted(made.answered, 'answer')} in all."
        )
    else:
        said += f": {_false_and_pending(board, row)}."
    if not made.quieter:
        return said
    quieter, column = made.quieter
    if made.by_noise:
        return f"{said} It {_QUIETER[column]} than {made.rivals[0].agent}, which breaks the tie."
    return f"{said} But {quieter.agent} {_QUIETER[column]}."


def _false_and_pending(board: Leaderboard, row: ScoreRow) -> str:
    own = board.counts.of_runs([board.runs.index(run) for run in row.runs])
    false, pending = int(own.low("false_alarm_count").sum()), int(pending_findings(own).sum())
    rounds = f" in {len(row.runs)} rounds" if len(row.runs) > 1 else ""
    parts = [] if pending and not false else [f"{_are(false)} false"]
    # A finding can be known to be true, and yet not to have the severity that a filter asks for.
    why = " or without this filter's label" * row.counts["candidate_count"].pending
    parts += [f"{_are(pending)} still undecided{why}"] if pending else []
    return f"of its {int(own.high('candidate_count').sum()):,}{rounds}, {' and '.join(parts)}"


def _are(count: int) -> str:
    return {0: "none is", 1: "1 is"}.get(count, f"{count:,} are")


def _basis(board: Leaderboard, made: Recommendation) -> str:
    if not board.rewards_saying_everything or not made.rivals:
        return ""
    said = (
        f"With no known false findings, F{board.view.beta:g} is only recall and "
        "rewards saying everything"
    )
    if not made.basis.by_minutes:
        return f"{said}: the team's time counts only without this filter."
    favours = "" if made.choice.row.rank == 1 else f" (it puts {board.rows[0].agent} first)"
    return f"{said}{favours}, so the team's time decides."


def _matching_step(board: Leaderboard) -> NextStep:
    if not board.needs_judging:
        return NextStep("triage", "Next, decide the matches that are still open.", "rbtui")
    text = "Next, have the judge match the findings that it has not seen."
    return NextStep("judge", text, f"rbtui judge --judge {board.judge.name}")


def _golden_step(board: Leaderboard) -> NextStep:
    if any(summary.proposal_count for summary in board.prs):
        text = "Next, accept or discard the proposed golden findings."
        return NextStep("accept", text, "rbtui golden review")
    text = "Next, say which problems these PRs are known to have."
    return NextStep("golden", text, "rbtui golden --help")


def _complete_step() -> NextStep:
    text = "Next, complete the reviews that failed, or score only the PRs that all reviewed."
    return NextStep("shared", text, "rbtui score --shared")


def _open_step(board: Leaderboard, made: Recommendation) -> NextStep | None:
    """For what is still unknown about these reviewers on these PRs."""
    if made.waiting and board.undecided:
        return _matching_step(board)
    return _answer_step(board, made) or (_complete_step() if _left_out(board) else None)


def _step(board: Leaderboard, made: Recommendation) -> NextStep:
    if step := _open_step(board, made):
        return step
    if not made.rivals:
        text = "Next, add a second reviewer to compare it with."
        return NextStep("review", text, "rbtui run AGENT")
    if not made.tied:
        return NextStep("adopt", f"Next, try {made.choice.agent} on the team's own new PRs.")
    if board.view.filters:
        return NextStep("widen", "Next, add PRs of this kind, or look at all findings together.")
    if made.outlook and made.outlook.kind == "safe":
        return NextStep("adopt", f"Next, try it on the team's own new PRs. {made.outlook.sentence}")
    if made.choice.caught and not any(rival.caught for rival in made.tied):
        text = f"Next, add PRs to be sure, or try {made.choice.agent} on the team's own new PRs."
        return NextStep("add_prs", text)
    if made.outlook:
        add = "add PRs, or " if made.outlook.number else ""
        return NextStep(
            "add_prs", f"Next, {add}take whichever suits the team. {made.outlook.sentence}"
        )
    if made.by_noise:
        return NextStep("add_prs", "Next, add PRs, to see whether the quieter one catches less.")
    return NextStep(
        "add_prs", "Next, add PRs to tell them apart, or take whichever suits the team."
    )


def _answer_step(board: Leaderboard, made: Recommendation) -> NextStep | None:
    if board.judge_only and made.waiting:
        return NextStep("heed", "Next, look at the scores with people's verdicts.", "rbtui score")
    if made.outlook and made.outlook.kind == "answers":
        text = f"Next, have more of the sample answered. {made.outlook.sentence}"
    elif made.waiting and board.view.slice != EVERYTHING:
        text = "Next, look at all findings together: a sample does not say which pass this filter."
        return NextStep("widen", text)
    elif made.waiting and not Estimates(board).can_ask(
        *(s.agent for s in (made.choice, *made.waiting))
    ):
        return NextStep("triage", "Next, settle what is still pending or disputed.", "rbtui")
    elif made.waiting:
        text = "Next, have a developer check a random sample of the findings."
    else:
        return None
    return NextStep("answer", text, "rbtui audit")
