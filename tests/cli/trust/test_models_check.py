import json
from dataclasses import replace
from random import Random

import pytest

from rbtui.core.bundled import bundled
from rbtui.core.errors import RbtuiError
from rbtui.core.trust.blinding import blinded
from rbtui.flows.judges.chat import ChatSettings, save_chat_settings
from rbtui.flows.judges.registry import LOCAL_JUDGES, open_judge
from rbtui.flows.triage.verdicts import link_changes, record
from rbtui.formats.benchmarks.sample_corpus import read_samples
from tests.support.chat import ScriptedModel, StatedJudge
from tests.support.models import TINY_CHAT, install_encoder, tiny_chat_path
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden


def test_the_tiny_model_fails_by_measurement_and_may_not_judge(workspace, rbtui):
    install_encoder(workspace)
    rbtui("models", "use", tiny_chat_path(), "--threads", 1)
    result = rbtui("models", "check", "--limit", 12, "--json", code=3)
    for row in json.loads(result.stdout):
        assert row["smoke_check"] and row["measured"] and row["asked_count"] == 12
        assert not row["beats_rival"]
    assert workspace.store.prs.keys() == []
    with pytest.raises(RbtuiError, match=f"{TINY_CHAT} has not qualified"):
        open_judge(workspace, "full")


@pytest.fixture
def benchmark(workspace):
    """Thirty PRs with an imported judge. A text says whether it is true; `fast` cannot tell."""
    for number in range(30):
        pr, true = add_pr(workspace, number + 1), number % 2 == 0
        goldens = add_golden(workspace, pr, golden(f"{number} {true}", valid=true))
        findings = add_review(workspace, pr, "hawk", finding(f"p=0.4 {true}"))
        add_links(workspace, findings, goldens, {(0, 0)} if true else set())


def script(workspace, monkeypatch, margin):
    model = ScriptedModel(margin)
    save_chat_settings(workspace, ChatSettings("scripted"))
    monkeypatch.setattr("rbtui.flows.judges.full.require_chat", lambda *_: model)
    stated = replace(LOCAL_JUDGES["fast"], open=lambda _: StatedJudge())
    monkeypatch.setitem(LOCAL_JUDGES, "fast", stated)
    return model


def test_a_capable_model_qualifies_and_judges_with_its_calibration(
    workspace, rbtui, benchmark, monkeypatch
):
    model = script(workspace, monkeypatch, lambda text: 9.0 if "True" in text else 7.0)
    printed = rbtui("models", "check").stdout
    assert "against recorded" in printed and printed.count(": qualified.") == 2
    model.asked.clear()
    rbtui("models", "check")
    assert not model.asked
    rbtui("judge", "--judge", "full")
    (row,) = json.loads(rbtui("agreement", "full", "recorded", "--json").stdout)
    assert row["kappa"] == 1
    assert "forced" not in workspace.store.judges.current("full").details


def test_each_job_qualifies_alone_and_a_new_rubric_voids_the_labels(
    workspace, rbtui, benchmark, monkeypatch, tmp_path
):
    script(workspace, monkeypatch, lambda text: float("<finding>" in text and "True" in text))
    assert "Matching: not qualified" in rbtui("models", "check").stdout
    assert list(open_judge(workspace, "full").identity.details["prompts"]) == ["classifier"]
    (tmp_path / "rubric.txt").write_text("Only exploits count.")
    rbtui("models", "use", "--rubric", tmp_path / "rubric.txt")
    with pytest.raises(RbtuiError, match="Labels: unchecked"):
        open_judge(workspace, "full")


def test_a_smoke_check_does_not_replace_a_real_one(workspace, rbtui, benchmark, monkeypatch):
    script(workspace, monkeypatch, lambda text: float("True" in text))
    rbtui("models", "check", "--only", "labels")
    result = rbtui("models", "check", "--only", "labels", "--samples", "--limit", 30, code=3)
    assert "smoke check" in result.stdout and "on real data stands" in result.stderr
    assert "Labels: qualified" in open_judge(workspace, "full").identity.details["agreement"]


def test_a_strong_model_can_qualify_on_the_samples_alone(workspace, rbtui, monkeypatch):
    said = [
        one.finding
        for sample in read_samples(bundled("sample_prs"))
        for one in (*sample.golden, *(one for review in sample.reviews for one in review.findings))
    ]
    false = {blinded(one).message for one in said if one.label.valid is False}

    def nearly_right(text):
        return (-1 if any(one in text for one in false) else 1) + Random(text).gauss(0, 0.7)

    script(workspace, monkeypatch, nearly_right)
    rbtui("models", "check", "--only", "labels")
    assert "smoke check" in open_judge(workspace, "full").identity.details["agreement"]


def test_words_is_checked_on_peoples_verdicts_and_recalibrated(workspace, rbtui):
    for number in range(1, 5):
        pr = add_pr(workspace, number)
        (gold,) = add_golden(workspace, pr, golden("The cache is never cleared"))
        findings = add_review(workspace, pr, "hawk", finding("The cache is never cleared"))
        record(workspace, pr.key, link_changes(findings, gold, False))

    def recall():
        rbtui("judge", "--judge", "words")
        scores = rbtui("score", "--judge", "words", "--judge-only", "--json").stdout
        return json.loads(scores)[0]["grounded_recall"]

    assert "against people" in rbtui("models", "check", "words").stdout
    assert recall() == 1
    rbtui("models", "check", "words", "--apply")
    assert recall() == 0
    rbtui("models", "check", "words", "--no-apply")
    assert recall() == 1
