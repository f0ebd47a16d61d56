"""Pairs of findings at one place, with the truth: RealVuln, curl, written pairs and the demo."""

import csv
import json
import random
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, cycle
from pathlib import Path

from fitting.data import Data, table

from rbtui.core.bundled import bundled
from rbtui.core.records import Finding, comparable
from rbtui.formats.benchmarks.sample_corpus import read_samples
from rbtui.judge.matchers.evidence import distance
from rbtui.judge.matchers.matching import NEAR_LINES

# These play no part in the fit, the features or the kinds' cues. Do not read their texts.
KEPT_OUT_APPS = ("threatbyte", "vampi", "vulnerable-tornado-app")
_KEPT_OUT_CURL = "curl, every second advisory"

SCANNERS = ("semgrep", "snyk", "sonarqube")
SCANNER_LINKED = "RealVuln: scanners' alerts linked to their golden finding"
MODEL_LINKED = "RealVuln: models' alerts linked"
ANOTHER_ISSUE = "RealVuln: another issue within five lines, wrongly linked"
OWN_NAME = "RealVuln: an alert linked to the bare name of its kind"
OTHER_NAME = "RealVuln: linked to the name of another kind"
OWN_TITLE = "curl: a description linked to its own title"
OTHER_TITLE = "curl: linked to the title of another kind"
WRITTEN_SAME = "Written: one issue in other words, linked"
WRITTEN_OTHER = "Written: two issues on the same lines, wrongly linked"
VAGUE = "Written: a comment that names no issue, wrongly linked"
MOVED_SAME = "Martian: one issue, put on the same lines, linked"
MOVED_OTHER = "Martian: two issues, put on the same lines, wrongly linked"
NEARBY_SAME = "AACR: one issue within five lines, linked"
NEARBY_OTHER = "AACR: two issues within five lines, wrongly linked"
DEMO = "The demo's links"

# What each pair counts in the fit. No data has the true mix, so these are chosen: real reports
# count most, and the written pairs, which were made to be hard, least.
WEIGHTS = {
    SCANNER_LINKED: 4.0,
    MODEL_LINKED: 1.0,
    ANOTHER_ISSUE: 3.0,
    OWN_NAME: 1.0,
    OTHER_NAME: 1.0,
    OWN_TITLE: 4.0,
    OTHER_TITLE: 1.2,
    WRITTEN_SAME: 0.25,
    WRITTEN_OTHER: 0.15,
    VAGUE: 0.1,
    MOVED_SAME: 0.5,
    MOVED_OTHER: 0.03,
    NEARBY_SAME: 1.0,
    NEARBY_OTHER: 0.6,
}

_DESCRIPTION_CHARS = 600


@dataclass(frozen=True)
class Case:
    """`rivals` are the other golden findings that the candidate is compared with."""

    measure: str
    repository: str
    candidate: Finding
    golden: Finding
    same: bool
    rivals: tuple[Finding, ...] = ()

    @property
    def kept_out(self) -> bool:
        return self.repository in (*KEPT_OUT_APPS, _KEPT_OUT_CURL, DEMO)

    def texts_alone(self) -> "Case":
        """Without the rules and CWEs that an import would bring."""
        candidate, golden, *rivals = (
            replace(one, rule=None, cwe=None) for one in (self.candidate, self.golden, *self.rivals)
        )
        return replace(self, candidate=candidate, golden=golden, rivals=tuple(rivals))


def load_cases(folder: Path, data: Data) -> list[Case]:
    return [
        *(case for path in sorted(folder.glob("realvuln/*.json")) for case in _realvuln(path)),
        *_curl(folder / "curl" / "advisories.csv"),
        *_written(),
        *_moved(data),
        *_demo(),
    ]


def written_findings() -> Iterator[tuple[str, str, Finding]]:
    """Each with its place and its issue there."""
    for place, issue, cwe, message in (
        *table("written_general.tsv"),
        *table("written_security.tsv"),
    ):
        yield place, issue, replace(_placed(message), cwe=None if cwe == "-" else cwe)


def _placed(message: str, line: int = 1) -> Finding:
    return Finding(message, "file", line, line)


def _realvuln(path: Path) -> Iterator[Case]:
    """An alert belongs to the one true golden finding that it overlaps and shares a CWE with."""
    app, draw = json.loads(path.read_bytes()), random.Random(path.stem)
    golden = {_finding(one): one for one in app["golden"] if one["vulnerable"]}
    seen = set()
    for tool, alert in ((tool, one) for tool, alerts in app["alerts"].items() for one in alerts):
        found, cwes = _finding(alert), set(alert["cwes"])
        gaps = {one: apart.gap for one in golden if (apart := distance(found, one))}
        own = [one for one, gap in gaps.items() if not gap and cwes & set(golden[one]["cwes"])]
        if len(own) != 1 or found.message in seen:
            continue
        seen.add(found.message)
        (match,) = own
        cwes.update(golden[match]["cwes"])
        others = [one for one in golden if cwes.isdisjoint(golden[one]["cwes"])]
        for one in (match, *(one for one in others if gaps.get(one, 99) <= NEAR_LINES)):
            linked = SCANNER_LINKED if tool in SCANNERS else MODEL_LINKED
            measure, rivals = linked if one is match else ANOTHER_ISSUE, gaps.keys() - {one}
            yield Case(measure, path.stem, found, one, one is match, tuple(rivals))
        for one in (match, *draw.sample(others, min(1, len(others)))):
            name = replace(match, message=golden[one]["kind"], cwe=one.cwe)
            yield Case(
                OWN_NAME if one is match else OTHER_NAME, path.stem, found, name, one is match
            )


def _finding(record: dict) -> Finding:
    place = record["file"], record["start_line"], record["end_line"]
    cwe = next(iter(record["cwes"]), None)
    return Finding(record["message"], *place, rule=record.get("rule"), cwe=cwe)


def _curl(path: Path) -> Iterator[Case]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    for name, half in (("curl", rows[::2]), (_KEPT_OUT_CURL, rows[1::2])):
        for row in half:
            text = _placed(row["description"][:_DESCRIPTION_CHARS])
            yield Case(OWN_TITLE, name, text, _placed(row["title"]), True)
            for other in (one for one in half if one["cwe"] != row["cwe"]):
                yield Case(OTHER_TITLE, name, text, _placed(other["title"]), False)


def _written() -> Iterator[Case]:
    places = defaultdict(list)
    for place, issue, finding in written_findings():
        places[place].append((issue, replace(finding, cwe=None)))
    vague = cycle(_placed(message) for (message,) in table("vague_comments.tsv"))
    for place, wordings in places.items():
        yield from (Case(VAGUE, place, next(vague), golden, False) for _, golden in wordings)
        for (one, first), (other, second) in combinations(wordings, 2):
            yield Case(
                WRITTEN_SAME if one == other else WRITTEN_OTHER, place, first, second, one == other
            )


def _moved(data: Data) -> Iterator[Case]:
    far = set(data.far)
    for pair, same in data.labelled_pairs().items():
        if pair not in far:
            measures = (NEARBY_OTHER, NEARBY_SAME) if pair.distance else (MOVED_OTHER, MOVED_SAME)
            second = _placed(pair.second, 1 + (pair.distance.gap if pair.distance else 0))
            yield Case(measures[same], pair.repository, _placed(pair.first), second, same)


def _demo() -> Iterator[Case]:
    """Each wording counts once, however many rounds repeat it."""
    for sample in read_samples(bundled("sample_prs")):
        for one in dict.fromkeys(sample.reports_to_measure):
            near = [each for each in sample.golden if comparable(one.finding, each.finding)]
            for golden in near:
                rivals = tuple(each.finding for each in near if each is not golden)
                same = one.issue == golden.issue
                yield Case(DEMO, DEMO, one.finding, golden.finding, same, rivals)
