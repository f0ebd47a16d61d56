"""Fits the map from a text's gist to its topic, by ridge regression on kinds of fault."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from fitting.same_place import Case, written_findings

from rbtui.core.cwe import all_cwe_entries
from rbtui.core.records import Finding
from rbtui.judge.kinds.catalogue import catalogue
from rbtui.judge.kinds.reading import Kinds, kinds_of

_RIDGE, _AXES = 0.3, 48
_RARE = 3  # examples; keeps the rarest kinds from counting most


class Example(NamedTuple):
    repository: str
    message: str
    kinds: Kinds


def examples(cases: Iterable[Case]) -> list[Example]:
    """Labelled by a CWE where there is one, and else by the cues."""
    known = {
        one.message: Example(case.repository, one.message, kinds_of(Finding(one.message)))
        for case in cases
        for one in (case.candidate, case.golden)
    }
    for place, _, finding in written_findings():
        if kinds := _of_cwe(finding.cwe or ""):
            known[finding.message] = Example(place, finding.message, kinds)
    return [one for one in (*known.values(), *_from_mitre()) if sum(one.kinds.values()) > 0.5]


def _of_cwe(cwe: str) -> Kinds:
    kinds = catalogue().kinds_of(cwe)
    return {kind: 1 / len(kinds) for kind in kinds}


def _from_mitre() -> Iterator[Example]:
    for cwe, entry in all_cwe_entries().items():
        if cwe in catalogue().by_cwe:
            for text in filter(None, (entry.name, entry.description, *entry.other_names)):
                yield Example("MITRE", text, _of_cwe(cwe))


def fit_topics(known: Sequence[Example], gists: Mapping[str, np.ndarray]) -> dict:
    known = [one for one in known if one.message in gists]
    kinds = sorted({kind for one in known for kind in one.kinds})
    values = np.array([gists[one.message] for one in known], dtype=float)
    centre = values.mean(axis=0)
    values -= centre
    wanted = np.array([[one.kinds.get(kind, 0.0) for kind in kinds] for one in known])
    wanted = (wanted - wanted.mean(axis=0)) / np.sqrt(wanted.sum(axis=0) + _RARE)
    weights = np.linalg.solve(values.T @ values + _RIDGE * np.eye(len(centre)), values.T @ wanted)
    # Only the directions in which the predictions differ most are kept.
    directions = np.linalg.svd(values @ weights, full_matrices=False).Vh[:_AXES]
    axes = directions @ weights.T
    return {
        "centre": centre.round(4).tolist(),
        "axes": (99 * axes / abs(axes).max()).round().astype(int).tolist(),
    }
