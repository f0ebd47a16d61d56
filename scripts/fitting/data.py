"""The public benchmarks, as the pairs and labelled findings that the judges are fitted on."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

from rbtui.core.records import Finding, comparable, digest
from rbtui.formats.benchmarks import aacr, martian, reviewbench_folder
from rbtui.formats.benchmarks.benchmark import Benchmark
from rbtui.judge.matchers.evidence import Distance, distance
from rbtui.judge.matchers.matching import NEAR_LINES

HERE = Path(__file__).parent


@dataclass(frozen=True)
class Pair:
    repository: str
    first: str
    second: str
    distance: Distance | None = None


@dataclass(frozen=True)
class Unit:
    """Did one tool cover one golden finding, by one hosted judge?"""

    judge: str
    repository: str
    pr_key: str
    tool: str
    golden: str
    pairs: tuple[Pair, ...]
    covered: bool
    best: Pair | None


@dataclass
class Data:
    martian: Benchmark
    aacr: Benchmark
    reviewbench: Benchmark
    units: list[Unit] = field(default_factory=list)
    far: list[Pair] = field(default_factory=list)  # AACR comments at different places
    nearby: dict[Pair, bool] = field(default_factory=dict)  # those at one place: the same issue?

    @property
    def repositories(self) -> list[str]:
        return sorted({unit.repository for unit in self.units})

    def labelled_pairs(self) -> dict[Pair, bool]:
        """Only a covered finding's best candidate is recorded, so its others are unknown."""
        labels = dict.fromkeys(self.far, False) | self.nearby
        labels |= {pair: False for unit in self.units if not unit.covered for pair in unit.pairs}
        return labels | {unit.best: True for unit in self.units if unit.best}


def load(folder: Path) -> Data:
    data = Data(
        martian.read(folder / "martian"),
        aacr.read(folder / "aacr" / "dataset"),
        reviewbench_folder.read(folder / "reviewbench"),
    )
    data.units = list(_units(data.martian))
    labels = dict(table("nearby_pairs.tsv"))
    for pair in located_pairs(data.aacr):
        label = labels.get(pair_id(pair.first, pair.second))
        if pair.distance.gap > NEAR_LINES:
            data.far.append(pair)
        elif label in ("same", "different"):
            data.nearby[pair] = label == "same"
    return data


def table(name: str) -> list[list[str]]:
    lines = (HERE / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if not line.startswith("#")]


def pair_id(first: str, second: str) -> str:
    return digest(*sorted((first.strip(), second.strip())))[:12]


def repository_of(bench: Benchmark, pr_key: str) -> str:
    """Martian runs some PRs in forks, such as sentry-greptile."""
    return bench.prs[pr_key].nwo.split("/")[-1].removesuffix("-greptile").lower()


def golden_findings(bench: Benchmark) -> Iterator[tuple[str, Finding]]:
    for key, findings in bench.golden.items():
        yield from ((repository_of(bench, key), finding) for finding in findings)


def located_pairs(bench: Benchmark) -> Iterator[Pair]:
    for key, findings in bench.golden.items():
        for first, second in combinations(findings, 2):
            if comparable(first, second) and (apart := distance(first, second)):
                yield Pair(repository_of(bench, key), first.message, second.message, apart)


def _units(bench: Benchmark) -> Iterator[Unit]:
    for hosted in bench.hosted:
        for (key, tool), review in hosted.reviews.items():
            repository = repository_of(bench, key)
            linked_rows = defaultdict(list)
            for (row, column), answer in review.comparisons.items():
                linked_rows[column] += [row] if answer.linked else []
            for column, covered in review.covered.items():
                golden = bench.golden[key][column].message
                pairs = tuple(Pair(repository, one.message, golden) for one in review.findings)
                best = next((pairs[row] for row in linked_rows[column]), None)
                yield Unit(hosted.name, repository, key, tool, golden, pairs, covered, best)
