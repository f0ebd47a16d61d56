"""The reader of `sample_prs/`, whose README describes the files."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rbtui.core.analysis.prompts import UNDESCRIBED, Described
from rbtui.core.errors import RbtuiError
from rbtui.core.labels import Label
from rbtui.core.records import Finding, RunKey

# The size of pull request that the figures in reviewers.toml are for.
_ORDINARY_CHARACTERS = 2500
_PROVENANCE = {"type": "sample", "note": "model-written and model-labelled"}

Tree = Mapping[str, str]  # path to text
Table = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class SampleFinding:
    """A finding and the issue that it is about. Two findings truly match when they share one."""

    issue: str
    finding: Finding
    noise: str = ""  # the reason that a person would give for calling it false


@dataclass(frozen=True, slots=True)
class SampleReview:
    run: RunKey
    findings: tuple[SampleFinding, ...]
    duration_ms: float
    usage: Mapping[str, float]
    described: Described = UNDESCRIBED


@dataclass(frozen=True, slots=True)
class SamplePr:
    nwo: str
    number: int
    title: str
    body: str
    language: str
    base: Tree
    head: Tree
    golden: tuple[SampleFinding, ...]
    reviews: tuple[SampleReview, ...]

    @property
    def reports_to_measure(self) -> list[SampleFinding]:
        """What a judge is checked on. The reviewer with prompts is written to match easily."""
        unprompted = (review for review in self.reviews if review.described == UNDESCRIBED)
        return [one for review in unprompted for one in review.findings]


def read_samples(folder: Path) -> list[SamplePr]:
    """Every sample pull request, in the order of their folders' names."""
    reviewers = _read_toml(folder / "reviewers.toml")
    return [_read_pr(path.parent, reviewers) for path in sorted(folder.glob("*/pr.toml"))]


def _read_pr(folder: Path, reviewers: Table) -> SamplePr:
    try:
        facts = _read_toml(folder / "pr.toml")
        issues = _read_toml(folder / "findings.toml")["issue"]
        base = _read_tree(folder / "base")
        head = {**base, **_read_tree(folder / "head")}
        for path in facts.get("removed", ()):
            del head[path]
        reports = _reports(issues, head, reviewers)
        size = sum(map(len, head.values())) / _ORDINARY_CHARACTERS
        return SamplePr(
            nwo=facts["repository"],
            number=facts["number"],
            title=facts["title"],
            body=facts["body"],
            language=facts["language"],
            base=base,
            head=head,
            golden=tuple(_golden(issue, head) for issue in issues if "golden" in issue),
            reviews=tuple(
                _review(run, findings, reviewers[run.agent], size)
                for run, findings in reports.items()
            ),
        )
    except KeyError as error:
        raise _damaged(folder, f"{error} is missing") from error
    except (OSError, TypeError, ValueError) as error:
        raise _damaged(folder, str(error)) from error


def _read_toml(path: Path) -> Table:
    try:
        return tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError) as error:
        raise _damaged(path, str(error)) from error


def _read_tree(root: Path) -> Tree:
    """Text mode undoes a checkout's CRLF, and what pip or a file manager adds is left out."""
    return {
        path.relative_to(root).as_posix(): path.read_text(encoding="utf-8")
        for path in root.rglob("*")
        if path.is_file() and path.suffix != ".pyc" and not _is_hidden(path.relative_to(root))
    }


def _is_hidden(path: Path) -> bool:
    return any(part.startswith(".") for part in path.parts)


def _golden(issue: Table, head: Tree) -> SampleFinding:
    finding = Finding(
        issue["golden"],
        *_locate(issue, head),
        producer="sample",
        label=Label(**issue["label"]),
        source=_PROVENANCE,
    )
    return SampleFinding(issue["id"], finding)


def _reports(
    issues: list[Table], head: Tree, reviewers: Table
) -> dict[RunKey, list[SampleFinding]]:
    """What each round of each reviewer said. A round that said nothing is a clean review."""
    said: dict[RunKey, list[SampleFinding]] = {
        RunKey(name, index + 1): []
        for name, reviewer in reviewers.items()
        for index in range(len(reviewer["seconds"]))
    }
    for issue in issues:
        for report in issue.get("report", ()):
            place = {"file": issue["file"], **report} if "quote" in report else issue
            finding = Finding(
                report["message"],
                *_locate(place, head),
                producer=report["by"],
                severity=report["severity"],
                cwe=report.get("cwe"),
                label=Label(**issue.get("label", {})),
            )
            for number in report["rounds"]:
                said[RunKey(report["by"], number)].append(
                    SampleFinding(issue["id"], finding, report.get("noise", ""))
                )
    return said


def _review(run: RunKey, findings: list[SampleFinding], costs: Table, size: float) -> SampleReview:
    def scaled(name: str) -> float:
        return float(costs[name][run.round - 1] * size)

    prompt, completion = round(scaled("prompt_tokens")), round(scaled("completion_tokens"))
    usage = {
        "prompt_tokens": prompt,
        "completion_tokens": completion,
        "total_tokens": prompt + completion,
        "cost_usd": round(scaled("cost_usd"), 4),
    }
    in_file_order = sorted(findings, key=lambda one: (one.finding.file, one.finding.start_line))
    described = Described(costs.get("prompt", ""), costs.get("note", ""))
    return SampleReview(
        run, tuple(in_file_order), round(scaled("seconds") * 1000), usage, described
    )


def _locate(place: Table, head: Tree) -> tuple[str, int, int]:
    """The one line that holds `quote`, down to the next that holds `through`."""
    path, quote = place["file"], place["quote"]
    lines = list(enumerate(head[path].split("\n"), start=1))
    starts = [number for number, line in lines if quote in line]
    if len(starts) != 1:
        raise ValueError(f"{quote!r} is on {len(starts)} lines of {path}, and must be on one")
    through = place.get("through", quote)
    for number, line in lines[starts[0] - 1 :]:
        if through in line:
            return path, starts[0], number
    raise ValueError(f"{through!r} does not follow {quote!r} in {path}")


def _damaged(path: Path, problem: str) -> RbtuiError:
    return RbtuiError(
        f"The sample corpus cannot be read at {path}: {problem}.",
        "Correct the file, or install rbtui again.",
    )
