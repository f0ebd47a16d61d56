"""Placing again what was imported before its code, so that the order of commands never counts."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import GOLDEN_OWNER, Finding, PullRequest, Review, RunKey, digest, identify
from rbtui.core.text import counted
from rbtui.core.triage.current_verdicts import CurrentVerdicts
from rbtui.core.triage.verdicts import NewVerdict, Verdict, first_uid
from rbtui.flows.prs.carry import carry_to_new_results
from rbtui.flows.prs.code import PrCode, open_code
from rbtui.flows.prs.placement.baseline import Baseline
from rbtui.flows.prs.placement.findings import Placed, place_findings
from rbtui.flows.prs.placement.paths import Tree
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.prs.placement.written import UNPLACED, Written, written_of
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.items import ParsedFinding, Reading, anchors_at
from rbtui.formats.detect import FORMATS
from rbtui.store.findings.unplaced import Unplaced

AWAITS_CODE = "awaits_code"  # in a review's details: a scan that is not limited yet, so unranked
SCANNED = "scanned"  # in those of every imported scan but the ones stored in format 1


def placement_details(placed: Sequence[Placed], baselines: Sequence[Baseline]) -> dict[str, Any]:
    """What a review's details must hold about how its files were placed."""
    details: dict[str, Any] = {}
    if any(item.scanner for one in placed for item in (*one.items, *one.outside)):
        details[SCANNED] = True
    if lacking := sorted({commit for one in placed for commit in one.lacking}):
        details[UNPLACED] = {"commits": lacking, "baselines": list(baselines)}
    if any(one.unlimited for one in placed):
        details[AWAITS_CODE] = True
    return details


def unlimited_old_scans(workspace: Workspace, nwo: str | None = None) -> set[tuple[RunKey, str]]:
    """Scans from a workspace of format 1 that were imported without their code, as far as that
    can be told: one kept whole by --keep-all looks the same. Ask before more code arrives."""
    found, scanners = set(), [format_.name for format_ in FORMATS if format_.scanner]
    for run, key, details in Unplaced(workspace.store.connection).reviews(scanners):
        pr = workspace.find_pr(key)
        if details.keys() != {"format"} or nwo not in (None, pr.nwo):
            continue
        code, review = _whole_code(workspace, pr), workspace.store.reviews.get(run, key)
        if review and review.findings and (code is None or _lost_slash(review.findings, code)):
            found.add((run, key))
    return found


def place_again(workspace: Workspace, old_scans: Collection[tuple[RunKey, str]] = ()) -> Flow[None]:
    """Call it whenever code may have arrived. It is quick when nothing waits, and safe to repeat.

    `old_scans` is what `unlimited_old_scans` gave before.
    """
    unplaced = Unplaced(workspace.store.connection)
    runs: dict[str, list[RunKey]] = {key: [] for key in unplaced.golden_prs(UNPLACED)}
    waiting = [(run, key) for run, key, _ in unplaced.reviews([f'"{UNPLACED}"'])]
    for run, key in [*waiting, *sorted(old_scans)]:
        runs.setdefault(key, []).append(run)
    changed = []
    for done, (key, own) in enumerate(runs.items()):
        if (code := _whole_code(workspace, workspace.find_pr(key))) is None:
            continue
        yield Progress("Placing findings in their code", done, len(runs))
        with workspace.store.transaction():
            history = workspace.store.decisions.of_pr(key)
            before = workspace.store.decisions.current(key, history)
            moved = [_place_review(workspace, code, run, (run, key) in old_scans) for run in own]
            moved.append(_place_golden(workspace, code))
            ids = {old: new for one in moved for old, new in one.items()}
            after = workspace.store.decisions.current(key, history)
            workspace.store.decisions.append(_following(history, ids, before, after))
        if ids:
            changed.append(key)
    if changed:
        yield Progress(
            "",
            notice=f"The findings of {counted(len(changed), 'PR')} came before their code, and are "
            "placed in it now. `rbtui judge` decides those that moved.",
        )
        yield from carry_to_new_results(workspace, changed)


def _whole_code(workspace: Workspace, pr: PullRequest) -> PrCode | None:
    code = open_code(workspace, pr)
    return code if code and code.complete else None


def _place_review(workspace: Workspace, code: PrCode, run: RunKey, old: bool) -> dict[str, str]:
    """Gives the new id of each finding that it held, by the old one."""
    reviews, key = workspace.store.reviews, code.pr.key
    review = reviews.get(run, key)
    if review is None:
        return {}
    findings = [*review.findings, *reviews.outside(run, key)]
    baselines: list[Baseline] = []
    if UNPLACED in review.details:
        commits, baselines = _awaited(review)
        if not any(not commit or code.mirror.has_commit(commit) for commit in commits):
            return {}
    elif old and SCANNED not in review.details:
        findings = _as_written(findings, code)
    else:
        return {}
    placed = _placed(findings, code, baselines)
    kept, outside = _findings(p.items for p in placed), _findings(p.outside for p in placed)
    details = {n: fact for n, fact in review.details.items() if n not in (UNPLACED, AWAITS_CODE)}
    details |= placement_details(placed, baselines)
    beyond = tuple(replace(finding, id="") for finding in outside)
    reviews.save(replace(review, findings=tuple(kept), details=details, outside=beyond))
    # One that is outside now has its verdict again if the scan is ever imported whole.
    return _new_ids(run.owner, key, [*kept, *outside])


def _awaited(review: Review) -> tuple[list[str], list[Baseline]]:
    try:
        facts = review.details[UNPLACED]
        return list(map(str, facts["commits"])), list(map(Baseline.from_json, facts["baselines"]))
    except (KeyError, TypeError, ValueError) as error:  # details can come in anybody's pack
        raise RbtuiError(
            f"The review of {review.pr_key} by {review.run.agent} is damaged.",
            "Import it again with --replace, or remove the agent.",
        ) from error


def _place_golden(workspace: Workspace, code: PrCode) -> dict[str, str]:
    golden, key = workspace.store.golden, code.pr.key
    stored = {entry.finding.id: entry.finding for entry in golden.stored(key)}
    imported = golden.imported(key)
    imported_ids = {finding.id for finding in imported}
    added = [one for one in stored.values() if one.id not in imported_ids and written_of(one)]
    decided = {verdict.change.subject for verdict in workspace.store.decisions.of_pr(key)}
    moved: dict[str, Finding | None] = {}
    for group in (imported, added):
        if not any(map(written_of, group)):
            continue
        placed = _placed(group, code, ())
        outside = _findings(one.outside for one in placed)
        moved |= dict.fromkeys(finding.id for finding in outside)
        kept = _findings(one.items for one in placed) + [f for f in outside if f.id in decided]
        # As in an import that adds, one that repeats a stored finding becomes that finding.
        together = defaultdict(list)
        for finding in kept:
            together["" if group is imported else stored[finding.id].place].append(finding)
        for own in together.values():
            moved |= zip((one.id for one in own), identify(GOLDEN_OWNER, key, own), strict=True)
    moved = {id_: finding for id_, finding in moved.items() if finding != stored[id_]}
    Unplaced(workspace.store.connection).move_golden(key, moved)
    return {id_: finding.id if finding else id_ for id_, finding in moved.items()}


def _placed(
    findings: Sequence[Finding], code: PrCode, baselines: Sequence[Baseline]
) -> list[Placed]:
    """Each file's findings, as its import would place them now. They keep their old ids."""
    reports: dict[tuple[int, str, str, bool], list[tuple[int, ParsedFinding]]] = defaultdict(list)
    placed: list[tuple[int, Placed]] = []
    report = 0
    for finding in findings:
        if written := written_of(finding):
            report = written.report
            reports[report, written.format, written.root, written.keep_all].append(
                (written.position, written.item(finding))
            )
        else:  # its own file lacked nothing
            kept, outside = (
                ([ParsedFinding(finding)], []) if finding.id else ([], [ParsedFinding(finding)])
            )
            placed.append((report, Placed(kept, Receipt(), outside)))
    for (report, format_, root, keep_all), items in reports.items():
        reading = Reading("", format_, [item for _, item in sorted(items, key=lambda one: one[0])])
        own = place_findings(
            reading, code.pr, code, keep_all=keep_all, root=root, baselines=baselines, report=report
        )
        placed.append((report, own))
    return [own for _, own in sorted(placed, key=lambda one: one[0])]


def _findings(groups: Iterable[Sequence[ParsedFinding]]) -> list[Finding]:
    return [item.finding for items in groups for item in items]


def _new_ids(owner: str, pr_key: str, findings: Sequence[Finding]) -> dict[str, str]:
    pairs = zip(findings, identify(owner, pr_key, findings), strict=True)
    return {old.id: new.id for old, new in pairs if old.id}


def _following(
    history: Sequence[Verdict],
    new_ids: Mapping[str, str],
    before: CurrentVerdicts,
    after: CurrentVerdicts,
) -> list[Verdict]:
    """People's verdicts again, on their findings' new ids, by the same authors at the same times.

    The uids are derived, so two workspaces that did this apart still merge into one history.
    """
    moved = {old: new for old, new in new_ids.items() if old != new}
    arrived = set(moved.values())
    reused = moved.keys() & arrived
    retractions = defaultdict(list)
    for verdict in history:
        if verdict.change.kind == "retraction":
            retractions[verdict.change.value].append(verdict)
    copies = []
    for verdict in (one for one in history if one.change.kind != "retraction"):
        was = verdict.change
        other = moved.get(was.other, was.other)
        # Its own finding may be gone, or stay, while another with the same claim moves.
        makers = before.holds_for(verdict)
        subjects = [moved[id_] for id_ in makers if id_ in moved]
        follows = [verdict.moved(was._replace(subject=id_, other=other)) for id_ in subjects]
        if other != was.other and (not makers or len(subjects) < len(makers)):
            stays = next((id_ for id_ in makers if id_ not in moved), was.subject)
            follows.append(replace(verdict, change=was._replace(subject=stays, other=other)))
        for copy in follows:
            subject = copy.change.subject
            uid = _derived(verdict.uid, subject, other)
            copies.append(replace(copy, uid=uid))
            copies += [
                replace(
                    undo,
                    uid=_derived(undo.uid, subject, ""),
                    change=undo.change._replace(subject=subject, value=uid),
                )
                for undo in retractions[verdict.uid]
            ]
        taken = bool(subjects) and not arrived.isdisjoint(after.holds_for(verdict))
        if follows and (taken or reused & {was.subject, was.other}):  # another's id or claim now
            undone = NewVerdict("retraction", was.subject, verdict.uid)
            uid = _derived(verdict.uid, "retraction")
            copies.append(replace(verdict.moved(undone), uid=uid, settles=()))
    return copies


def _derived(uid: str, *parts: str) -> str:
    """Like a carried verdict's, it starts with the first verdict's."""
    return f"{first_uid(uid)}.{digest(uid, parts)[:20]}"


def _lost_slash(findings: Sequence[Finding], code: PrCode) -> bool:
    """Without code, format 1 stored an absolute path less its first slash."""
    paths = {finding.file for finding in findings if finding.file}
    tree = Tree(code.paths(), (f"/{path}" for path in paths))
    return not any(map(tree.resolve, paths)) and any(tree.resolve(f"/{path}") for path in paths)


def _as_written(findings: Sequence[Finding], code: PrCode) -> list[Finding]:
    """An old scan's findings, with what an import without code notes in them today."""
    slash = "/" if _lost_slash(findings, code) else ""
    noted = []
    for position, finding in enumerate(findings):
        commit = str(finding.source.get("commit", ""))
        item = ParsedFinding(
            replace(finding, file=finding.file and slash + finding.file),
            anchors=anchors_at((commit, finding.start_line, finding.end_line)),
            scanner=finding.source.get("type") == "tool",
        )
        noted.append(Written(position=position).with_item(item).noted_in(finding))
    return noted
