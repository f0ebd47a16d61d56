"""What an auditor needs: what was scored, by which judge, and who overrode it."""

import platform
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from importlib import metadata
from typing import NamedTuple

from rbtui.core.analysis.sections import CellLink, Grid, Section
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.records import Finding
from rbtui.core.scoring import bootstrap
from rbtui.core.secrets.credentials import mask_credentials
from rbtui.core.secrets.masking import Mask
from rbtui.core.text import counted, message_line, one_line
from rbtui.core.triage.current_verdicts import NOBODY
from rbtui.core.triage.noise_reasons import reasons_given
from rbtui.core.triage.verdict_count import as_given
from rbtui.core.triage.verdicts import BULK, LABEL_KINDS, Verdict
from rbtui.core.trust.agreement import Agreement
from rbtui.core.version import VERSION
from rbtui.flows.analysis.board_table import written_checked
from rbtui.flows.reports.judge_record import Agreements
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.results import Leaderboard
from rbtui.flows.trust.agreement import MATCHING, PEOPLE
from rbtui.flows.workspace import Workspace
from rbtui.judge.models.installation import LLAMA_PACKAGE, llama_version

_PACKAGES = ("numpy", "tree-sitter")
_SCORED_KINDS = (*LABEL_KINDS, "link", "membership", "duplicate")
_YES_AND_NO = {
    "link": ("same issue", "not the same issue"),
    "valid": ("true", "false"),
    "actionable": ("actionable", "not actionable"),
    "duplicate": ("a duplicate", "no duplicate"),
}
_QUOTED_LENGTH = 120
_COUNTING = (
    "An answer counts once, on the revision where it was given. One command that decides many "
    "findings counts for each, as in bulk. An answer that names another finding as the match is "
    "an override, even where it agrees that the problem was caught."
)


class VerdictEffect(NamedTuple):
    """A person's verdict that stands, beside what the judge or the golden set had said."""

    verdict: Verdict
    subject: str
    reason: str
    link: CellLink
    before: object  # None when nothing had been said
    disputed: bool

    @property
    def overrides(self) -> bool:
        return self.before is not None and self.before != self.verdict.change.value


def verdict_effects(
    workspace: Workspace, case: Case, pr_name: str, redact: bool, mask: Mask
) -> Iterator[VerdictEffect]:
    """Those that bear on scores. In a judge-only case, only those on the golden set."""
    evidence, verdicts = case.evidence, workspace.store.decisions.current(case.pr.key)
    if not verdicts.standing:
        return
    stored = workspace.store.golden.stored(case.pr.key)
    names = {entry.finding.id: f"golden finding {n}" for n, entry in enumerate(stored, 1)}

    def quoted(owner: str, finding: Finding, verdict: Verdict) -> tuple[str, str, CellLink]:
        """The effect's subject, its reason and its link."""
        owner, link = f"{pr_name}, {owner}", CellLink(case.pr.key, finding.id)
        if redact:
            return owner, "", link
        given = dict(reasons_given(verdicts, finding) if verdict.change.kind == "valid" else ())
        reason = given.get(verdict.author) or verdict.change.reason
        message, reason = (mask.text(text, case.pr.key) for text in (finding.message, reason))
        subject = message_line(f"{finding.place} {message}", _QUOTED_LENGTH)
        return f"{owner}: {subject}", one_line(reason, _QUOTED_LENGTH), link

    for entry in stored:
        finding = entry.finding
        for (kind, _), current in verdicts.about(finding.id).items():
            said = entry.membership if kind == "membership" else getattr(finding.label, kind, None)
            for verdict in current.verdicts if kind in _SCORED_KINDS else ():
                texts = quoted(names[finding.id], finding, verdict)
                yield VerdictEffect(
                    verdict, *texts, None if said == "proposed" else said, current.disputed
                )
    # A verdict counts once, however many findings make its claim.
    effects: dict[str, VerdictEffect] = {}
    for run, review in case.reviews.items():
        for finding in review.findings:
            for (kind, other), current in evidence.verdicts.about(finding.id).items():
                owner = f"{run.agent}, round {run.round}"
                if kind == "link":
                    owner += f", against {names.get(other, 'a golden finding')}"
                    answer = evidence.comparisons.get(finding.id, {}).get(other)
                    before = answer.linked if answer else None
                else:
                    before = getattr(
                        replace(evidence, verdicts=NOBODY).label(finding)[0], kind, None
                    )
                for verdict in current.verdicts if kind in _SCORED_KINDS else ():
                    known = effects.get(verdict.uid)
                    if known is None or (
                        not known.overrides and before not in (None, verdict.change.value)
                    ):
                        effects[verdict.uid] = VerdictEffect(
                            verdict, *quoted(owner, finding, verdict), before, current.disputed
                        )
    yield from effects.values()


def provenance_sections(
    cache: CaseCache,
    board: Leaderboard,
    effects: list[VerdictEffect],
    agreed: Agreements,
    redact: bool,
) -> list[Section]:
    return [
        Section("What was scored", grid=Grid((), _facts(cache, board, redact), words=(0, 1))),
        Section("The judge's agreement with others", _agreement(board.judge, agreed)),
        _runs_section(board),
        *_people_sections(effects),
    ]


def _facts(cache: CaseCache, board: Leaderboard, redact: bool) -> list[tuple[str, str]]:
    details, view = board.judge.details, board.view
    versions = [f"rbtui {VERSION}", f"Python {platform.python_version()}"]
    versions += [f"{LLAMA_PACKAGE} {llama}"] if (llama := llama_version()) else []
    versions += [f"{name} {metadata.version(name)}" for name in _PACKAGES]
    facts = [
        ("Written", f"{datetime.now(UTC):%Y-%m-%d %H:%M} UTC, by {cache.workspace.author}"),
        ("Set", f"{board.set_name}, {counted(len(board.prs), 'PR')}"),
        (
            "Only",
            ", ".join(view.filters + (["PRs that every run reviewed"] if view.shared_only else [])),
        ),
        ("Golden set SHA-256", board.golden_hash),
        ("Golden producers left out", ", ".join(cache.exclude_producers)),
        ("Judge", board.judge.name + (" (judgments imported)" if board.judge.imported else "")),
        ("Judge fingerprint", board.judge.fingerprint or "none: it has not judged here"),
        *((f"Model {name}", str(sha)) for name, sha in details.get("models", {}).items()),
        *((f"Prompt {name}", str(sha)) for name, sha in details.get("prompts", {}).items()),
        ("Prompts", "" if details.get("prompts") or board.judge.imported else "none used"),
        ("Judge's servers", mask_credentials(", ".join(map(str, details.get("servers", ()))))),
        ("People's verdicts", "ignored" if cache.judge_only else "override the judge"),
        ("Average", f"{'micro' if view.micro else 'macro'}, β = {view.beta:g}"),
        (
            "Intervals",
            f"95%, from {bootstrap.RESAMPLES:,} resamples of PRs with seed {bootstrap.SEED}, "
            "widened for small sets",
        ),
        ("Versions", ", ".join(versions)),
        (
            "Left out of this report",
            "code, paths, messages, PR titles and reasons" if redact else "",
        ),
    ]
    return [(name, value) for name, value in facts if value]


def _agreement(judge: JudgeIdentity, agreed: Agreements) -> list[str]:
    sentences = [str(judge.details["agreement"])] if judge.details.get("agreement") else []
    for rival, by_question in agreed.items():
        for question, agreement in by_question.items():
            # One answer of a person's can decide several pairs.
            unit = "pair" if (rival, question) == (PEOPLE, MATCHING) else "decision"
            agree = _written(agreement, unit)
            sentences.append(f"With {rival}, on {question} in this set: {agree}.")
    if any(agreement.kappa is not None for each in agreed.values() for agreement in each.values()):
        sentences.append("κ is 1 for full agreement, and 0 for what chance gives.")
    return sentences or ["Its agreement has not been measured here."]


def _written(agreement: Agreement, unit: str) -> str:
    text = f"{agreement.both + agreement.neither:,} of {counted(agreement.count, unit)} agree"
    if agreement.kappa is None or agreement.interval is None:
        return text
    low, high = agreement.interval
    return f"{text}, κ {agreement.kappa:.2f} (95% interval {low:.2f} to {high:.2f})"


def _runs_section(board: Leaderboard) -> Section:
    rows = []
    for row in board.rows:
        reviews = [s.reviews[run] for s in board.prs for run in row.runs if run in s.reviews]
        sandboxes = sorted({str(r.details.get("sandbox", "imported")) for r in reviews})
        counts = len(row.runs), row.missing_reviews, row.pending_count
        rows.append([row.title, *map(str, counts), written_checked(row), ", ".join(sandboxes)])
    headers = ["Agent", "Rounds", "Failed or missing", "Pending", "Checked by people", "Sandbox"]
    return Section("Runs", grid=Grid(headers, rows, words=(0, 5)))


def _people_sections(effects: list[VerdictEffect]) -> list[Section]:
    if not effects:
        return [Section("Who overrode what", ["Nobody has given a verdict that counts here."])]
    totals = []
    for author in sorted({effect.verdict.author for effect in effects}):
        own = [effect for effect in effects if effect.verdict.author == author]
        overrides = [effect for effect in own if effect.overrides]
        in_bulk = [effect for effect in own if effect.verdict.origin == BULK]
        given = (as_given(effect.verdict for effect in some) for some in (own, overrides, in_bulk))
        totals.append([author, *(f"{len(answers):,}" for answers in given)])
    rows: list[list[str]] = []
    links = {}
    for effect in sorted(effects, key=lambda effect: effect.verdict.created_at):
        verdict, change = effect.verdict, effect.verdict.change
        if effect.overrides or effect.disputed:
            said = _words(change.kind, change.value) + (" (disputed)" if effect.disputed else "")
            when = verdict.created_at[:16].replace("T", " ")
            before = _words(change.kind, effect.before)
            links[len(rows), 2] = effect.link
            rows.append([verdict.author, when, effect.subject, before, said, effect.reason])
    headers = ["Who", "When (UTC)", "Finding", "Was", "Now", "Reason"]
    return [
        Section(
            "People's verdicts",
            grid=Grid(["Who", "Verdicts", "Overrides", "In bulk"], totals),
            notes=[_COUNTING],
        ),
        Section("Who overrode what", grid=Grid(headers, rows, range(len(headers)), links))
        if rows
        else Section("Who overrode what", ["No verdict goes against the judge or the golden set."]),
    ]


def _words(kind: str, value: object) -> str:
    if isinstance(value, bool) and kind in _YES_AND_NO:
        return _YES_AND_NO[kind][not value]
    return "undecided" if value is None else str(value)
