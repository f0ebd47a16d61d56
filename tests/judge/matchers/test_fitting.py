from dataclasses import replace
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

from rbtui.core.records import Finding
from rbtui.judge.matchers.fast import Text
from rbtui.judge.matchers.meaning import Meaning
from rbtui.judge.matchers.terms import read_finding

ISSUES = ["temporary file never closed", "SQL injection by email", "lock released, so writes race"]
REPOSITORIES = ("a", "b", "c")


@pytest.fixture
def scripts(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[3] / "scripts")
    return [import_module(f"fitting.{name}") for name in ("data", "folds", "same_place", "topics")]


def text(message, draw):
    reading = read_finding(message)
    vectors = draw.normal(size=(len(reading.words), 4)).astype(np.float32)
    return Text(reading, Meaning(vectors, np.ones(len(vectors), np.float32), vectors[0]))


def test_a_repository_is_measured_by_weights_that_never_saw_its_labels(scripts):
    data, folds, same_place, topics = scripts
    pairs = [
        (data.Pair(repository, f"In {repository} the {said}", golden), said == golden)
        for repository in REPOSITORIES
        for said in ISSUES
        for golden in ISSUES
    ]
    draw = np.random.default_rng(0)
    texts = {one: text(one, draw) for pair, _ in pairs for one in (pair.first, pair.second)}

    def fitted(spoiled):
        told = [(pair, same and pair.repository != spoiled) for pair, same in pairs]
        units = [
            data.Unit("j", p.repository, "pr", "t", p.second, (p,), same, p if same else None)
            for p, same in told
        ]
        case = same_place.Case(same_place.MODEL_LINKED, "", Finding(""), Finding(""), True)
        cases = [
            replace(
                case,
                repository=p.repository,
                candidate=Finding(p.first),
                golden=Finding(p.second),
                same=same,
            )
            for p, same in told
        ]
        kinds = [topics.Example(p.repository, p.first, {p.second: 1.0}) for p, same in told if same]
        known = data.Data(None, None, None, units)
        return folds.Folds(known, [pair for pair, _ in pairs], cases, kinds, texts)

    before, after = fitted(None), fitted("a")
    assert before.topics("a") == after.topics("a") and before.topics("b") != after.topics("b")
    for name in ("words", "words at one place"):
        assert before.matcher("a").regressions[name] == after.matcher("a").regressions[name]
        assert before.matcher("b").regressions[name] != after.matcher("b").regressions[name]
    assert before.matcher("a").regressions["words"]["weights"]["words"] > 0
