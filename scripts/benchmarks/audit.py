"""Simulate audits, with recorded decisions standing in for the person.

    python scripts/benchmarks/audit.py DATA [--trials N] [--only WORD]

DATA holds `martian` and `aacr` folders. Prints the tables of docs/measured/estimates.md. Each trial
draws questions, stores verdicts and reads estimates as the commands do, and is then rolled back.
"""

import argparse
import json
import math
import random
import tempfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import combinations, islice
from pathlib import Path
from statistics import NormalDist, fmean, median
from typing import NamedTuple

import numpy as np

from rbtui.core.analysis.minutes import Minutes
from rbtui.core.audit.plan import MATCH_ANSWERS, MOST_FORESEEN, VALIDITY_ANSWERS, WIDTH
from rbtui.core.audit.questions import SEEDS, origin_of
from rbtui.core.labels import Label
from rbtui.core.progress import finish
from rbtui.core.records import Finding, PullRequest, Review, RunKey, digest, make_pr_key
from rbtui.core.scoring.bootstrap import small_set_stretch
from rbtui.core.scoring.counts import Counts
from rbtui.flows.agents.registration import remove_agent
from rbtui.flows.analysis.contest import Contest
from rbtui.flows.analysis.outlook import Outlook, outlook, prs_to_separate
from rbtui.flows.analysis.question_plan import DECIDING
from rbtui.flows.imports.bench import import_bench
from rbtui.flows.judges.choice import set_default_judge, stored_judge
from rbtui.flows.judges.models import get_model
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.estimates import Estimates
from rbtui.flows.scoring.evaluate import judge_workspace
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.triage.verdicts import record
from rbtui.flows.trust.agreement import imported_judges
from rbtui.flows.trust.audit import worded
from rbtui.flows.trust.sample import draw
from rbtui.flows.workspace import Workspace

FOUR = ("augment", "bugbot", "copilot", "qodo")  # Martian's first four by grounded F1
APART = ("augment", "coderabbit", "copilot", "qodo")  # of which one is clearly the best
COLUMNS = {
    "augmented_precision": "A-P", "augmented_recall": "A-R", "augmented_f": "A-F1",
    "false_alarms_per_pr": "False alarms", "grounded_recall": "G-R",
}  # fmt: skip
SUMMARIES = (
    (
        f"A-P within ±{WIDTH:.0%}", "Answers ÷ plain", "Stops after", "Has the best",
        "Loses", "Clearly beaten", "Ends otherwise",
    ),
    ("Which to take", "Settle, or tell apart", "Promised to settle"),
    ("The gap holds", "The gap may be luck"),
)  # fmt: skip
BATCH, AACR_PRS, ROUNDING = 20, 50, 1e-6
Z = NormalDist().inv_cdf(0.975)


class Person(NamedTuple):
    valid: Callable[[str], bool]  # by a finding's id
    same: Callable[[str, str], bool]  # by its id and a golden finding's


class Audit:
    def __init__(self, workspace: Workspace, person: Person, agents: tuple[str, ...]) -> None:
        self.workspace, self.person, self.agents = workspace, person, agents
        self.cache = CaseCache(workspace, keep=AACR_PRS)
        self.answered = 0

    def estimates(self, micro: bool = False) -> Estimates:
        return Estimates(leaderboard(self.cache, View(micro=micro)))

    def answer(self, seed: int, count: int | None) -> int:
        changes = defaultdict(list)
        drawn = list(islice(draw(self.estimates(), seed), count))
        for one in drawn:
            question = worded(self.cache.case(one.pr_key), one, seed)
            golden, ids = question.golden, [finding.id for finding in question.candidates]
            chosen = [
                i
                for i in ids
                if (self.person.same(i, golden.id) if golden else self.person.valid(i))
            ]
            changes[one.pr_key] += question.changes(chosen)
        for key, own in changes.items():
            record(self.workspace, key, own, origin_of(seed))
            self.cache.forget(key, {change.subject for change in own})
        self.answered += len(drawn)
        return len(drawn)


class _RollBack(Exception):
    pass


@contextmanager
def trial(workspace: Workspace, person: Person) -> Iterator[Audit]:
    with suppress(_RollBack), workspace.store.transaction():
        yield Audit(workspace, person, tuple(workspace.store.reviews.agents()))
        raise _RollBack


def chance(*parts: object) -> float:
    return int(digest(*parts)[:8], 16) / 2**32


def martian(workspace: Workspace, data: Path, agents: tuple[str, ...] = ()) -> dict[str, Person]:
    finish(import_bench(workspace, data / "martian"))
    store = workspace.store
    hosted = stored_judge(workspace, imported_judges(workspace)[0])
    links, review_size, fellows = set(), {}, {}
    for key in store.prs.keys():  # noqa: SIM118
        for finding, answers in store.judges.comparisons(hosted, key).items():
            links |= {(finding, golden) for golden, answer in answers.items() if answer.linked}
        for review in store.reviews.of_pr(key):
            review_size |= {finding.id: len(review.findings) for finding in review.findings}
            fellows |= {f.id: [other.id for other in review.findings] for f in review.findings}
    for agent in set(store.reviews.agents()) - set(agents) if agents else ():
        remove_agent(workspace, agent, results=True)
    matched = {finding for finding, _ in links}

    def recorded(finding: str, golden: str) -> bool:
        return (finding, golden) in links

    def often_true(finding: str) -> bool:
        return finding in matched or chance(finding) < (0.7 if review_size[finding] <= 3 else 0.35)

    def contrary(finding: str, golden: str) -> bool:
        own = fellows[finding]
        if chance(own[0], golden) > 0.2:
            return recorded(finding, golden)
        return finding == own[-1] and not any(recorded(other, golden) for other in own)

    return {
        "recorded": Person(matched.__contains__, recorded),
        "half true": Person(often_true, recorded),
        "contrary": Person(lambda finding: chance(finding) < 0.5, contrary),
    }


def aacr(workspace: Workspace, data: Path) -> dict[str, Person]:
    """People's comments are the golden set, and each model's are an agent's findings."""
    comments: dict[str, list[Finding]] = defaultdict(list)
    for name, valid in (("positive", True), ("negative", False)):
        for sample in json.loads((data / "aacr/dataset" / f"{name}_samples.json").read_bytes()):
            for one in sample["comments"]:
                start, end = sorted((one["from_line"], one["to_line"]))
                author = one["source_model"].replace("/", "-") if one["is_ai_comment"] else ""
                comments[sample["githubPrUrl"]].append(
                    Finding(
                        one["note"], one["path"], start, end, producer=author, label=Label(valid)
                    )
                )
    with_golden = [
        u for u, own in comments.items() if any(f.label.valid and not f.producer for f in own)
    ]
    authors = [f.producer for url in with_golden for f in comments[url] if f.producer]
    agents = sorted(set(authors), key=lambda name: (-authors.count(name), name))[:4]
    store, accepted, places = workspace.store, set(), {}
    for number, url in enumerate(sorted(with_golden)[:AACR_PRS], 1):
        pr = PullRequest(make_pr_key("aacr/all", number, ""), url, "aacr/all", number, "", "")
        store.prs.save(pr)
        store.sets.add("aacr", [pr.key])
        golden = [finding for finding in comments[url] if not finding.producer]
        store.golden.replace(pr.key, golden, "benchmark", "Imported")
        places |= {finding.id: finding for finding in store.golden.imported(pr.key)}
        for agent in agents:
            own = sorted((f for f in comments[url] if f.producer == agent), key=lambda f: f.message)
            unlabelled = tuple(Finding(f.message, f.file, f.start_line, f.end_line) for f in own)
            saved = store.reviews.save(Review(RunKey(agent), pr.key, unlabelled)).findings
            accepted |= {kept.id for kept, f in zip(saved, own, strict=True) if f.label.valid}
            places |= {finding.id: finding for finding in saved}

    def overlap(finding: str, golden: str) -> bool:
        a, b = places[finding], places[golden]
        return a.start_line <= b.end_line and b.start_line <= a.end_line

    return {"recorded": Person(accepted.__contains__, overlap)}


class Truth(NamedTuple):
    figures: dict[tuple[bool, str, str], float]  # by whether micro, agent and column
    counts: dict[str, Counts]
    contest: Contest
    questions: int


def truth_of(workspace: Workspace, person: Person) -> Truth:
    with trial(workspace, person) as audit:
        while audit.answer(0, None):
            pass
        boards = {micro: audit.estimates(micro).board for micro in (False, True)}
        figures = {
            (micro, row.agent, column): row.metrics[column].value
            for micro, board in boards.items()
            for row in board.rows
            for column in COLUMNS
        }
        board = boards[False]
        counts = {run.agent: board.counts.of_runs([i]) for i, run in enumerate(board.runs)}
        return Truth(figures, counts, Contest(audit.estimates()), audit.answered)


def plain_answers(counts: Counts, good: str, total: str, half_width: float) -> float:
    """For that width from a simple random sample, with no judge and the true variance given."""
    yes, size = (counts.low(name)[0][counts.low(total)[0] > 0] for name in (good, total))
    items, mean = size.sum(), np.mean(yes / size)
    weight = items / (len(size) * size)
    variance = (weight**2 * (yes * (1 - mean) ** 2 + (size - yes) * mean**2)).sum() / (items - 1)
    return float(1 / ((half_width / Z) ** 2 / variance + 1 / items))


Results = dict[tuple[str, str], list[tuple[bool, float, float]]]  # covered, half-width, error


def note(audit: Audit, truth: Truth, results: Results, when: str, micro: bool = False) -> None:
    estimates = audit.estimates(micro)
    for agent in audit.agents:
        for column in COLUMNS:
            if found := estimates.of(agent, column):
                exact = truth.figures[micro, agent, column]
                covered = found.low - ROUNDING <= exact <= found.high + ROUNDING
                width = (found.high - found.low) / 2
                results[when, column].append((covered, width, found.value - exact))


def simulate(name: str, workspace: Workspace, person: Person, trials: int) -> list[str]:
    """Prints its rows of the first table, and gives those of the other three."""
    truth, results = truth_of(workspace, person), defaultdict(list)
    ratios, stops, audits = [], [], []
    for seed in random.Random(name).sample(range(SEEDS), trials):
        with trial(workspace, person) as audit:
            budget = (
                (VALIDITY_ANSWERS + MATCH_ANSWERS) * len(FOUR) * (len(audit.agents) <= len(FOUR))
            )
            said, stopped = [outlook(Contest(audit.estimates()))], False
            while audit.answered < budget or not stopped or not any(map(is_final, said)):
                audit.answer(seed, BATCH)
                said.append(outlook(Contest(audit.estimates())))
                if audit.answered == budget:
                    note(audit, truth, results, f"{budget} answers")
                    note(audit, truth, results, "micro", micro=True)
                    ratios.append(budget / against_plain(audit, truth))
                if said[-1].may_stop and not stopped:
                    stopped = True
                    note(audit, truth, results, "told to stop")
                    stops.append((audit.answered, next(iter(Contest(audit.estimates()).expected))))
            audits.append(said)
    for when in sorted({when for when, _ in results}):
        cells = [_cell(column, results[when, column]) for column in COLUMNS]
        print(_row(name, when, *cells), flush=True)
    widths = [width for _, width, _ in results[f"{budget} answers", "augmented_precision"]]
    final, exact = outlook(truth.contest), truth.contest.values
    losses = [max(exact.values()) - exact[leader] for _, leader in stops]
    ends = [next(filter(is_final, said)) for said in audits]
    kept = [
        end.kind == "settled"
        for said, end in zip(audits, ends, strict=True)
        if any("would settle" in one.wording for one in said)
    ]
    promises = f"{sum(kept)} of {len(kept)}"
    return [
        _row(
            name,
            f"{fmean(width <= WIDTH for width in widths):.0%}" if widths else "",
            f"{fmean(ratios):.2f}" if ratios else "",
            f"{median(count for count, _ in stops):.0f} of {truth.questions}",
            f"{sum(loss < ROUNDING for loss in losses)} of {trials}",
            f"{fmean(losses):.1f}",
            str(sum(is_beaten(truth.contest, leader) for _, leader in stops)),
            str(sum(end.kind != final.kind for end in ends)),
        ),
        _row(name, *(forecast_cell(audits, kind) for kind in ("answers", "safe")), promises),
        _row(name, *pr_forecast_cells(truth)),
    ]


def is_final(said: Outlook) -> bool:
    return said.kind in ("settled", "prs")


def is_beaten(contest: Contest, agent: str) -> bool:
    return any(contest.beats(other, agent) for other in contest.agents)


def forecast_cell(audits: list[list[Outlook]], kind: str) -> str:
    """Answers taken ÷ answers forecast, both in whole batches, until what was promised is said."""
    ratios = []
    for said in audits:
        end = next(
            i
            for i, one in enumerate(said)
            if (is_final(one) if kind == "safe" else one.kind != kind)
        )
        for step, one in enumerate(said[:end]):
            if one.kind == kind and one.goal.figure == DECIDING:
                taken = (end - step) * BATCH
                taken = min(taken, MOST_FORESEEN) if one.number == MOST_FORESEEN else taken
                ratios.append(taken / (BATCH * max(math.ceil(one.number / BATCH), 1)))
    if not ratios:
        return ""
    return f"{median(ratios):.2f}, {fmean(0.5 <= r <= 2 for r in ratios):.0%} of {len(ratios):,}"


def pr_forecast_cells(truth: Truth) -> list[str]:
    """How often as many PRs as were forecast separate two agents that are too close to call.

    The new PRs are drawn from the fully answered set. First that set is the start too, so the gap
    holds. Then the start is a resample of it, and a part of the gap is luck.
    """
    generator, separated = np.random.default_rng(0), ([], [])
    minutes = [
        Minutes().of(c.low("useful_count"), c.low("false_alarm_count"))[0]
        for c in truth.counts.values()
    ]

    def gap_and_margin(gaps: np.ndarray) -> tuple[float, float]:
        return gaps.mean(), Z * small_set_stretch(len(gaps)) * gaps.std() / math.sqrt(len(gaps))

    for one, other in combinations(minutes, 2):
        gaps = one - other
        for resampled in (False, True) * 200:
            start = generator.choice(gaps, len(gaps)) if resampled else gaps
            gap, margin = gap_and_margin(start)
            if abs(gap) <= margin and (needed := prs_to_separate(len(gaps), abs(gap), margin)):
                grown = np.append(start, generator.choice(gaps, needed - len(gaps)))
                later, margin = gap_and_margin(grown)
                separated[resampled].append(abs(later) > margin)
    return [f"{fmean(own):.0%}" if own else "" for own in separated]


def _row(*cells: str) -> str:
    return f"| {' | '.join(cells)} |"


def against_plain(audit: Audit, truth: Truth) -> float:
    """The answers that plain sampling needs for the same widths of precision and recall."""
    estimates, needed = audit.estimates(), 0.0
    for agent, counts in truth.counts.items():
        for column, good, total in (
            ("augmented_precision", "true_count", "candidate_count"),
            ("grounded_recall", "golden_covered_count", "golden_tp_count"),
        ):
            found = estimates.of(agent, column)
            needed += plain_answers(counts, good, total, (found.high - found.low) / 2)
    return needed


def _cell(column: str, outcomes: list[tuple[bool, float, float]]) -> str:
    covered, width, bias = map(fmean, zip(*outcomes, strict=True))
    scale, digits = (1, 2) if column.endswith("per_pr") else (100, 1)
    return f"{math.floor(100 * covered)}% ±{scale * width:.{digits}f} ({scale * bias:+.{digits}f})"


def first(people: dict[str, Person]) -> dict[str, Person]:
    return dict(islice(people.items(), 1))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--trials", type=int, default=50)
    parser.add_argument("--only", default="", help="Only the rows whose name holds this.")
    parser.add_argument("--judge", choices=("words", "fast"), default="fast")
    options = parser.parse_args()
    sources = {
        "Martian, 4": lambda workspace: martian(workspace, options.data, FOUR),
        "Martian, 4 apart": lambda workspace: first(martian(workspace, options.data, APART)),
        "AACR, 4": lambda workspace: aacr(workspace, options.data),
        "Martian, 12": lambda workspace: first(martian(workspace, options.data)),
    }
    print(f"| Data and person | When | {' | '.join(COLUMNS.values())} |\n|---|---|{'--:|' * 5}")
    summaries = []
    for source, build in sources.items():
        with tempfile.TemporaryDirectory() as folder, Workspace(folder) as workspace:
            people = {f"{source}, {name}": one for name, one in build(workspace).items()}
            if people := {name: one for name, one in people.items() if options.only in name}:
                if options.judge == "fast":
                    finish(get_model(workspace))
                finish(judge_workspace(workspace, options.judge))
                set_default_judge(workspace, options.judge)
            summaries += [simulate(n, workspace, one, options.trials) for n, one in people.items()]
    for headers, rows in zip(SUMMARIES, zip(*summaries, strict=True), strict=True):
        print(
            "", _row("Data and person", *headers), f"|---|{'--:|' * len(headers)}", *rows, sep="\n"
        )


if __name__ == "__main__":
    main()
