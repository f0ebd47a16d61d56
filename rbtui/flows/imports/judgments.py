"""Importing ReviewBench's `results.details.json` as the judgments of a named judge."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.entries import GoldenEntry, scored
from rbtui.core.judgments import Assessment, Comparison, JudgeIdentity
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import Finding, Review, RunKey, comparable, split_agent
from rbtui.core.text import counted
from rbtui.flows.imports.reviews import same_findings, save_review, wording
from rbtui.flows.judges.hosted import register_imported_judge
from rbtui.flows.scoring.cases import golden_entries
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks import reviewbench_details
from rbtui.formats.benchmarks.reviewbench_details import PrJudgments
from rbtui.formats.common.reading import load_json_file

_OTHER_GOLDEN = (
    "The file was judged against another golden set. Import that revision of it, and give the "
    "same --exclude-producer."
)


@dataclass(slots=True)
class JudgmentsImport:
    judge: str
    run: RunKey
    pr_count: int = 0
    finding_count: int = 0
    changed: bool = False
    notes: list[str] = field(default_factory=list)

    def lines(self) -> list[str]:
        return [
            f"Judge {self.judge}: judgments on {counted(self.finding_count, 'finding')} of "
            f"{self.run.agent}, round {self.run.round}, in {counted(self.pr_count, 'PR')}.",
            *self.notes,
            f"Score with `rbtui score --judge {self.judge}`."
            if self.changed
            else "Nothing changed: it was imported before.",
        ]


def import_judgments(
    workspace: Workspace,
    path: Path,
    run: RunKey,
    judge: str,
    *,
    exclude_producers: Sequence[str] = (),
    replace: bool = False,
    encoding: str | None = None,
) -> Flow[JudgmentsImport]:
    """The file holds the findings too, so they need no import of their own."""
    split_agent(run.agent)
    yield Progress("Reading judgments")
    path = path / reviewbench_details.FILE if path.is_dir() else path
    notes: list[str] = []
    prs = reviewbench_details.read(load_json_file(path, notes, encoding))
    if not prs:
        raise RbtuiError(f"{path} lists no PRs.", "Export it again.")
    exclude_producers = exclude_producers or _recorded_exclusions(path, encoding)
    done = JudgmentsImport(judge, run, len(prs), sum(len(pr.judgments) for pr in prs), notes=notes)
    yield Progress("Storing judgments")
    with workspace.store.transaction():
        identity = register_imported_judge(workspace, judge)
        for pr in prs:
            if workspace.store.prs.get(pr.pr_key) is None:
                raise pr.node.error(
                    f"{pr.pr_key} is not in this workspace", "Import its benchmark first."
                )
            golden = _golden_as_judged(workspace, pr, exclude_producers, done)
            findings = _stored_findings(workspace, pr, run, replace, done)
            _save(workspace, identity, pr, findings, golden, replace, done)
    return done


def _recorded_exclusions(details: Path, encoding: str | None) -> list[str]:
    """The totals beside the file say which golden findings its indices leave out."""
    totals = details.with_name(details.name.replace(".details", ""))
    if totals == details or not totals.is_file():
        return []
    excluded = load_json_file(totals, encoding=encoding)["eval_config"]["excluded_producers"]
    return [node.text(required=True) for node in excluded.each()]


def _golden_as_judged(
    workspace: Workspace, pr: PrJudgments, excluded: Sequence[str], done: JudgmentsImport
) -> list[Finding]:
    """The list that the file's indices refer to: the golden set now, or as it was imported."""
    entries = golden_entries(workspace, pr.pr_key)
    now = [entry.finding for entry in scored(entries, excluded)]
    known = {entry.finding.id: entry.finding for entry in entries}
    if pr.golden_ids is not None and known.keys() >= set(pr.golden_ids):
        golden = [known[id_] for id_ in pr.golden_ids]
        if error := _contradiction(pr, golden, exact=True):
            raise error
        return golden
    if pr.golden_ids is not None:
        raise pr.node.error(f"{pr.pr_key} has other golden findings here", _OTHER_GOLDEN)
    imported = map(GoldenEntry, workspace.store.golden.imported(pr.pr_key))
    original = [entry.finding for entry in scored(imported, excluded)]
    error, original_error = _contradiction(pr, now), _contradiction(pr, original)
    if error and original_error:
        raise error
    shifted = any(one.id != other.id for one, other in zip(now, original, strict=False))
    if shifted and not error and not original_error:
        done.notes.append(
            f"The golden set of {pr.pr_key} was edited here. Indices were read as it now is."
        )
    return original if error else now


def _contradiction(
    pr: PrJudgments, golden: list[Finding], exact: bool = False
) -> RbtuiError | None:
    """`exact`: the file names its golden findings, so a differing label or file proves nothing."""
    for one in pr.judgments:
        for index in sorted(one.linked | one.undecided):
            if index >= len(golden):
                problem = f"is beyond the {counted(len(golden), 'golden finding')} of {pr.pr_key}"
            elif exact:
                continue
            elif not comparable(one.finding, golden[index]):
                problem = f"is in {golden[index].file} here, another file than the finding's"
            elif index == one.claimed and golden[index].label.valid != one.claimed_valid:
                problem = "has another label here"
            else:
                continue
            return one.node.error(f"golden finding {index} {problem}", _OTHER_GOLDEN)
    return None


def _stored_findings(
    workspace: Workspace, pr: PrJudgments, run: RunKey, overwrite: bool, done: JudgmentsImport
) -> list[Finding]:
    """The stored finding for each judgment."""
    name = split_agent(run.agent)[0]
    given = [replace(one.finding, producer=one.finding.producer or name) for one in pr.judgments]
    review = workspace.store.reviews.get(run, pr.pr_key)
    if not (
        review
        and review.status == "ok"
        and sorted(map(wording, review.findings)) == sorted(map(wording, given))
    ):
        review, changed = save_review(workspace, Review(run, pr.pr_key, tuple(given)), overwrite)
        done.changed |= changed
    elif not same_findings(review.findings, given):
        done.notes.append(
            f"{pr.pr_key}: the file lists the findings in another order than they were imported "
            "in. That order stays, and decides which of two findings claims a golden one."
        )
    alike: dict[object, deque[Finding]] = defaultdict(deque)
    for finding in review.findings:
        alike[wording(finding)].append(finding)
    return [alike[wording(finding)].popleft() for finding in given]


def _save(
    workspace: Workspace,
    judge: JudgeIdentity,
    pr: PrJudgments,
    findings: list[Finding],
    golden: list[Finding],
    overwrite: bool,
    done: JudgmentsImport,
) -> None:
    judges = workspace.store.judges
    earlier_links = judges.comparisons(judge, pr.pr_key)
    earlier_labels = judges.assessments(judge, pr.pr_key)
    links, labels, conflict = [], [], False
    for finding, one in zip(findings, pr.judgments, strict=True):
        for index, truth in enumerate(golden):
            if comparable(finding, truth):
                answer = Comparison(None if index in one.undecided else index in one.linked)
                earlier = earlier_links.get(finding.id, {}).get(truth.id)
                conflict |= earlier is not None and earlier.linked not in (None, answer.linked)
                links.append((finding.id, truth.id, answer))
            elif index in one.linked:
                done.notes.append(
                    f"{pr.pr_key}: only a person can link {finding.place} to {truth.place}."
                )
        assessment = Assessment(one.label) if one.label else Assessment()
        if finding.id in earlier_labels and earlier_labels[finding.id].label.valid is not None:
            conflict |= earlier_labels[finding.id] != assessment
        if one.label or finding.id in earlier_labels:
            labels.append((finding.id, assessment))
    if conflict and not overwrite:
        raise RbtuiError(
            f"The judge {judge.name} already decided otherwise on {pr.pr_key}.",
            "Add --replace to overwrite its judgments, or give this judge another name.",
        )
    changes = judges.save_comparisons(judge, links) + judges.save_assessments(judge, labels)
    done.changed |= bool(changes)
