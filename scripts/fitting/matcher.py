"""Fits the regressions on texts alone, and measures a judge on Martian and AACR."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from statistics import correlation, fmean

import numpy as np
from fitting.data import Data, Pair, Unit, located_pairs

from rbtui.core.judgments import Comparison
from rbtui.core.scoring.rival_links import without_weak_links
from rbtui.core.trust.agreement import Agreement, Rated, calibration_error, measure_agreement
from rbtui.judge.calibration import fit
from rbtui.judge.matchers.evidence import Distance
from rbtui.judge.matchers.matching import LINK_THRESHOLD, Matcher, Observation

# Length comes first in each, and the evidence that not every pair has comes last.
FEATURES = {
    "names": ("passages", "own_names", "shared_names"),
    "words": ("passages", "own_names", "words"),
    "fast": ("passages", "own_names", "words", "meaning"),
}
Seen = Mapping[Pair, Observation]


def fit_regressions(data: Data, seen: Seen, without: Iterable[str] = ()) -> dict:
    """Weights come from pairs; scale and bias from whole units, where nothing is unknown.

    The weight of length is settled on units too. Among the pairs, long ones are mostly AACR's,
    which never match, so they would teach that length itself speaks against a match.
    """
    left_out = set(without)
    pairs = {p: same for p, same in data.labelled_pairs().items() if p.repository not in left_out}
    units = data.units + whole_reviews(reference_units(data))
    units = [unit for unit in units if unit.pairs and unit.repository not in left_out]
    regressions = {}
    for name, features in FEATURES.items():
        rows = {
            pair: [one.evidence[feature] for feature in features]
            for pair, one in seen.items()
            if features[-1] in one.evidence
        }
        known = [pair for pair in pairs if pair in rows]
        first = np.array(fit([rows[pair] for pair in known], [pairs[p] for p in known]).weights)
        readable = [unit for unit in units if all(pair in rows for pair in unit.pairs)]
        best = [max((first @ rows[p], rows[p][0]) for p in unit.pairs) for unit in readable]
        second = fit(best, [unit.covered for unit in readable])
        weights = first * second.weights[0]
        weights[0] += second.weights[1]
        regressions[name] = {
            "bias": round(second.intercept, 3),
            "weights": dict(zip(features, weights.round(3).tolist(), strict=True)),
        }
    return regressions


def whole_reviews(units: Sequence[Unit]) -> list[Unit]:
    """Each tool's findings on a PR run together as one long finding, like a summary comment."""
    joined = []
    for unit in units:
        text = "\n\n".join(pair.first for pair in unit.pairs)
        pairs = (Pair(unit.repository, text, unit.golden),) if text else ()
        joined.append(replace(unit, pairs=pairs))
    return joined


class Measures:
    """The figures of one judge. The reference is the first hosted judge, by name."""

    def __init__(self, data: Data, seen: Seen, matcher_of: Callable[[str], Matcher]) -> None:
        self._data, self._seen, self._matcher_of = data, seen, matcher_of
        self._units = reference_units(data)
        self._chances = self._cover(self._units)
        self.overall = _agreement(self._units, self._chances)

    def sentence(self) -> str:
        low, high = self.overall.interval
        return (
            f"Agreement with a hosted judge on Martian's benchmark: κ {self.overall.kappa:.2f} "
            f"(95% interval {low:.2f} to {high:.2f}) over {len(self._units):,} decisions, each "
            "on a repository left out of the fit."
        )

    def rows(self) -> dict[str, str]:
        data, units = self._data, self._units
        low, high = self.overall.interval
        rows = {f"κ, {len(units)} units": f"{self.overall.kappa:.3f} ({low:.2f} to {high:.2f})"}
        for repository in data.repositories:
            rows[f"κ on {repository}"] = self._kappa(
                [u for u in units if u.repository == repository]
            )
        for judge in sorted({unit.judge for unit in data.units})[1:]:
            rows[f"κ with {judge}"] = self._kappa([u for u in data.units if u.judge == judge])
        rows["κ, every candidate 25 lines away"] = self._kappa(units, Distance(25))
        rows["κ, every candidate on the same lines"] = self._kappa(units, Distance(0))
        rows["κ, each review as one long finding"] = self._kappa(whole_reviews(units))
        for share in (0.1, 0.2):
            rows[f"κ, least sure {share:.0%} settled"] = self._settled(share)
        asked = [index for index, unit in enumerate(units) if unit.pairs]
        error = calibration_error(
            [self._chances[index] for index in asked], [units[index].covered for index in asked]
        )
        rows[f"Calibration error, {len(asked)} units with candidates"] = f"{error:.3f}"
        for name, pairs in {
            "AACR pairs over five lines apart": data.far,
            "ReviewBench golden pairs in one file": list(located_pairs(data.reviewbench)),
        }.items():
            linked = fmean(self._chance(pair, pair.distance) >= LINK_THRESHOLD for pair in pairs)
            rows[f"Linked: {len(pairs):,} {name}"] = f"{linked:.1%}"
        return rows | self._recall_rows()

    def _chance(self, pair: Pair, distance: Distance | None) -> float:
        return self._matcher_of(pair.repository).probability(self._seen[pair], distance)

    def _cover(self, units: Sequence[Unit], distance: Distance | None = None) -> list[float]:
        """A candidate's links to a PR's golden findings compete, as they do in a workspace."""
        by_candidate = defaultdict(dict)
        for unit in units:
            for pair in unit.pairs:
                chance = self._chance(pair, distance)
                answer = Comparison(chance >= LINK_THRESHOLD, chance)
                by_candidate[unit.pr_key, pair.first][pair] = answer
        weighed = {key: without_weak_links(answers) for key, answers in by_candidate.items()}
        return [
            max((weighed[u.pr_key, p.first][p].probability for p in u.pairs), default=0.0)
            for u in units
        ]

    def _kappa(self, units: Sequence[Unit], distance: Distance | None = None) -> str:
        return f"{_agreement(units, self._cover(units, distance)).kappa:.3f}"

    def _settled(self, share: float) -> str:
        """The last hosted judge stands in for the person who settles them."""
        person = {(unit.pr_key, unit.tool, unit.golden): unit.covered for unit in self._data.units}
        chances = list(self._chances)
        unsure_first = sorted(range(len(chances)), key=lambda index: abs(chances[index] - 0.5))
        for index in unsure_first[: math.ceil(share * len(chances))]:
            unit = self._units[index]
            chances[index] = float(person[unit.pr_key, unit.tool, unit.golden])
        return f"{_agreement(self._units, chances).kappa:.3f}"

    def _recall_rows(self) -> dict[str, str]:
        by_tool = defaultdict(list)
        for unit, chance in zip(self._units, self._chances, strict=True):
            by_tool[unit.tool].append((unit.covered, chance >= LINK_THRESHOLD))
        hosted, local = np.array([np.mean(answers, axis=0) for answers in by_tool.values()]).T
        errors = 100 * (local - hosted)
        spearman = correlation(_ranks(hosted), _ranks(local))
        rows = {
            "Rank correlation of the tools' recall": f"{spearman:.3f}",
            "Error in a tool's recall, mean and worst (points)": (
                f"{abs(errors).mean():.1f}, {abs(errors).max():.1f}"
            ),
        }
        for tool, recall, error in zip(by_tool, hosted, errors, strict=True):
            rows[f"Error for {tool} (hosted recall {recall:.1%})"] = f"{error:+.1f}"
        return rows


def reference_units(data: Data) -> list[Unit]:
    return [unit for unit in data.units if unit.judge == data.units[0].judge]


def _agreement(units: Sequence[Unit], chances: Sequence[float]) -> Agreement:
    return measure_agreement(
        Rated(unit.pr_key, unit.covered, chance >= LINK_THRESHOLD)
        for unit, chance in zip(units, chances, strict=True)
    )


def _ranks(values: np.ndarray) -> list[float]:
    """Ties share the mean of their ranks."""
    return [float((values < value).sum() + (values == value).sum() / 2) for value in values]
