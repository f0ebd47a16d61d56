from dataclasses import replace
from importlib import import_module
from pathlib import Path

import pytest

from rbtui.judge.matchers.matching import observe
from rbtui.judge.matchers.terms import read_finding

ISSUES = ["temporary file never closed", "email reaches SQL query", "lock released before write"]


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "scripts")
    return import_module("fitting.data"), import_module("fitting.matcher")


def test_a_repository_is_measured_by_weights_that_never_saw_its_labels(scripts):
    data, matcher = scripts
    units = []
    for repository in ("a", "b", "c"):
        for said in ISSUES:
            for golden in ISSUES:
                pair, same = data.Pair(repository, f"Here the {said}", golden), said == golden
                best = pair if same else None
                units.append(data.Unit("j", repository, "pr", "t", golden, (pair,), same, best))
    seen = {
        pair: observe(read_finding(pair.first), read_finding(pair.second))
        for unit in units
        for pair in unit.pairs
    }
    for one in seen.values():
        one.evidence["meaning"] = 0.0
    spoiled = [replace(u, covered=False, best=None) if u.repository == "a" else u for u in units]

    before, after = (
        matcher.held_out_matchers(data.Data(None, None, None, some), seen)
        for some in (units, spoiled)
    )
    assert before["a"] == after["a"] and before["b"] != after["b"]
    assert before["a"].regressions["words"]["weights"]["words"] > 0
