"""The labelled examples that chat_judge.py puts to a model, split by repository."""

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from rbtui.core.progress import finish
from rbtui.core.records import Finding, PullRequest, digest
from rbtui.flows.prs.code import mirror_of
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks import aacr, martian
from rbtui.judge.matchers.evidence import distance
from rbtui.judge.matchers.matching import NEAR_LINES
from rbtui.judge.trust.trial import LabelExample, MatchExample
from rbtui.repos.repository import Repository

# Prompts were chosen on these repositories alone. Every other one is in the test part.
FITTING = {
    *("dsvpwa", "vampi", "vulnerable_python_apps", "djangoat", "owasp-bay-area", "threatbyte"),
    "keycloak",
}
_COUNTED_LINES = 10  # an alert this near a golden finding of its CWE may be about it


def in_part(pr: PullRequest, part: str) -> bool:
    name = pr.nwo.split("/")[-1].lower().removesuffix("-greptile")
    return (name in FITTING) == (part == "fitting")


def has_code(workspace: Workspace, pr: PullRequest, clones: Path) -> bool:
    """Lends the workspace the clone `OWNER+NAME.git`, if that has the PR's commits."""
    clone = Repository(clones / f"{pr.nwo.replace('/', '+')}.git")
    if not clone.path.is_dir() or not clone.merge_base(pr.base, pr.head):
        return False
    finish(mirror_of(workspace, pr.nwo).copy_from(clone, {pr.base, pr.head}))
    return True


def claims(data: Path) -> Iterator[LabelExample]:
    """RealVuln's false golden findings, and as many true ones, each as its bare kind of fault.

    Their own messages give the label away, and hardly an alert lies at a false one's place. The
    true ones are of the same kinds as far as the application allows.
    """
    for pr, app in _applications(data):
        golden = sorted((one for one in app["golden"] if one["start_line"]), key=digest)
        false = [one for one in golden if not one["vulnerable"]]
        unpaired = Counter(one["kind"] for one in false)
        kinds = {one["kind"] for one in false}

        def rank(one: dict[str, Any], unpaired=unpaired, kinds=kinds) -> tuple[bool, bool]:
            unpaired[one["kind"]] -= 1
            return unpaired[one["kind"]] < 0, one["kind"] not in kinds

        true = sorted((one for one in golden if one["vulnerable"]), key=rank)[: len(false)]
        for one in (*true, *false):
            claim = replace(_finding(one), message=f"Possible {one['kind']} here.")
            yield LabelExample(pr, claim, one["vulnerable"])


def alerts(data: Path) -> Iterator[LabelExample]:
    """Real alerts: valid on a true golden finding of their CWE, and not valid far from any."""
    for pr, app in _applications(data):
        for alert in _alerts(app):
            gaps = [
                _gap(alert, one)
                for one in app["golden"]
                if one["vulnerable"] and _alike(alert, one)
            ]
            nearest = min(gaps, default=float("inf"))
            if alert["cwes"] and (nearest == 0 or nearest > _COUNTED_LINES):
                yield LabelExample(pr, _claimed(alert), nearest == 0)


def review_comments(data: Path) -> Iterator[LabelExample]:
    """AACR's comments on lines, as its annotators accepted or rejected them."""
    bench = aacr.read(data / "aacr" / "dataset")
    for key, findings in bench.golden.items():
        for finding in findings:
            if finding.start_line:
                yield LabelExample(bench.prs[key], finding, bool(finding.label.valid))


def alert_pairs(data: Path) -> Iterator[MatchExample]:
    """An alert with the one golden finding that it reports, and with other issues beside it."""
    for pr, app in _applications(data):
        true = [one for one in app["golden"] if one["vulnerable"]]
        for alert in {one["message"]: one for one in _alerts(app)}.values():
            own = [one for one in true if _gap(alert, one) == 0 and _alike(alert, one)]
            if len(own) != 1:
                continue
            for one in true:
                other = not _alike(one, alert) and not _alike(one, own[0])
                if one is own[0] or (other and _gap(alert, one) <= NEAR_LINES):
                    yield MatchExample(pr, _finding(one), (_claimed(alert),), one is own[0])


def review_pairs(data: Path) -> Iterator[MatchExample]:
    """Whether a reviewer covered a golden finding of Martian's, by the Opus 4.5 judge."""
    bench = martian.read(data / "martian")
    hosted = next(judge for judge in bench.hosted if "opus" in judge.name)
    for (key, _), review in hosted.reviews.items():
        for column, covered in review.covered.items():
            golden = bench.golden[key][column]
            golden = replace(golden, id=digest(golden.message))
            yield MatchExample(bench.prs[key], golden, tuple(review.findings), covered)


def _applications(data: Path) -> Iterator[tuple[PullRequest, dict[str, Any]]]:
    """Each is scanned whole, so there is no change, and no title to say that it is vulnerable."""
    for path in sorted((data / "realvuln").glob("*.json")):
        app = json.loads(path.read_bytes())
        url, commit = app["repo_url"], app["commit"]
        yield PullRequest(path.stem, url, "/".join(url.split("/")[-2:]), 0, commit, commit), app


def _alerts(app: dict[str, Any]) -> list[dict[str, Any]]:
    return [one for found in app["alerts"].values() for one in found if one["start_line"]]


def _finding(entry: dict[str, Any]) -> Finding:
    place = entry["file"], entry["start_line"], entry["end_line"]
    return Finding(entry["message"], *place, id=digest(entry["message"], place))


def _claimed(alert: dict[str, Any]) -> Finding:
    return replace(_finding(alert), rule=alert["rule"] or None, cwe=next(iter(alert["cwes"]), None))


def _alike(first: dict[str, Any], second: dict[str, Any]) -> bool:
    return bool(set(first["cwes"]) & set(second["cwes"]))


def _gap(first: dict[str, Any], second: dict[str, Any]) -> float:
    """Lines between two findings; 0 when they overlap."""
    apart = distance(_finding(first), _finding(second))
    return apart.gap if apart else float("inf")
