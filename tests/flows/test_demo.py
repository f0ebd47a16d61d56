import shutil
from collections import defaultdict

import pytest

from rbtui.core.bundled import bundled
from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import JudgeIdentity
from rbtui.core.progress import finish
from rbtui.core.records import PullRequest, comparable
from rbtui.flows.demo import DEMO_SET, awaits_better_judge, load_demo, prepare_demo
from rbtui.flows.judges.choice import chosen_judge, set_default_judge
from rbtui.flows.prs.code import open_code
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.results import View, leaderboard
from rbtui.flows.triage.verdicts import VerdictRecorder, link_changes, record
from rbtui.formats.benchmarks.sample_corpus import read_samples
from tests.support.models import install_encoder

KEYS = [
    "sample_invoicing_214-c06bddb0",
    "sample_snapshots_58-fa72aa53",
    "sample_gateway_1031-d4862031",
    "sample_storefront_877-4e25ef6f",
    "sample_payments_3402-55ddcea2",
    "sample_resolver_96-b63caaa7",
    "sample_sensord_45-85cf2947",
    "sample_accounts_629-d1ab1d91",
]
ISSUES = {
    entry.finding.message: entry.issue
    for sample in read_samples(bundled("sample_prs"))
    for entries in (sample.golden, *(review.findings for review in sample.reviews))
    for entry in entries
}
OTHER_PR = PullRequest("acme_app_1-00000000", "", "acme/app", 1)


def notices(workspace):
    steps = []
    finish(prepare_demo(workspace), steps.append)
    return " ".join(step.notice for step in steps if step.notice)


def one_issue(finding, golden):
    return ISSUES[finding.message] == ISSUES[golden.message]


def findings_of(case):
    return [finding for review in case.reviews.values() for finding in review.findings]


def ranked(workspace):
    return leaderboard(CaseCache(workspace), View()).rows


def test_the_samples_have_stable_keys_and_every_kind_of_change(workspace):
    prs = finish(load_demo(workspace))
    assert [pr.key for pr in prs] == workspace.store.sets.members(DEMO_SET) == KEYS
    changes, outside_diff = set(), []
    for pr in prs:
        files = open_code(workspace, pr).diff()
        assert len(files) == pr.files_changed > 1
        changes |= {file.change for file in files}
        touched = {file.path for file in files}
        outside_diff += [
            f for f in workspace.store.golden.imported(pr.key) if f.file not in touched
        ]
    assert changes == {"added", "modified", "renamed", "deleted"}
    assert outside_diff


def test_loading_again_does_nothing_unless_the_code_is_gone(workspace):
    prs = finish(load_demo(workspace))
    assert list(load_demo(workspace)) == []
    events = workspace.store.golden.events()

    workspace.repos_dir.rename(workspace.home / "elsewhere")
    assert finish(load_demo(workspace)) == prs
    assert all(open_code(workspace, pr) for pr in prs)
    assert workspace.store.golden.events() == events


def test_another_versions_samples_leave_the_set_and_the_users_prs_stay(workspace):
    older = PullRequest("sample_invoicing_214-11111111", "", "sample/invoicing", 214)
    for pr in (older, OTHER_PR):
        workspace.store.prs.save(pr)
        workspace.store.sets.add(DEMO_SET, [pr.key])
    finish(load_demo(workspace))
    assert workspace.store.sets.members(DEMO_SET) == [OTHER_PR.key, *KEYS]


def test_a_users_own_set_named_demo_is_left_alone(workspace):
    workspace.store.prs.save(OTHER_PR)
    workspace.store.sets.add(DEMO_SET, [OTHER_PR.key])
    with pytest.raises(RbtuiError, match="already has a set named demo"):
        finish(load_demo(workspace))
    assert workspace.store.prs.keys() == [OTHER_PR.key]


def test_an_imported_judge_is_refused_before_anything_is_stored(workspace):
    workspace.store.judges.register(JudgeIdentity("hosted", "1", {"imported": True}))
    set_default_judge(workspace, "hosted")
    with pytest.raises(RbtuiError, match="hosted, was imported"):
        finish(prepare_demo(workspace))
    assert not workspace.store.prs.keys()


def test_the_judge_follows_the_encoder_and_says_so(workspace):
    assert "is `words`" in notices(workspace)
    assert notices(workspace) == ""

    encoder = install_encoder(workspace)
    assert "moves from `words` to `fast`" in notices(workspace)
    board = leaderboard(CaseCache(workspace), View())
    assert board.judge.name == "fast"
    assert not any(row.metrics["grounded_f"].pending for row in board.rows)

    shutil.move(encoder, workspace.home)
    with pytest.raises(RbtuiError, match="needs the encoder"):
        notices(workspace)
    assert chosen_judge(workspace) == "fast"


def test_for_the_workbench_the_judge_stays_and_awaits_an_offer(workspace):
    finish(prepare_demo(workspace, change_judge=False))
    install_encoder(workspace)
    finish(prepare_demo(workspace, change_judge=False))
    assert chosen_judge(workspace) == "words" and awaits_better_judge(workspace)


def test_a_judge_that_the_user_chose_stays(workspace):
    install_encoder(workspace)
    set_default_judge(workspace, "words")
    assert notices(workspace) == ""
    assert chosen_judge(workspace) == "words"


def test_a_judge_that_other_sets_use_stays(workspace):
    notices(workspace)
    workspace.store.sets.add("ours", KEYS[:1])
    install_encoder(workspace)
    assert notices(workspace) == ""
    assert chosen_judge(workspace) == "words"


def record_true_links(workspace):
    for case in map(CaseCache(workspace).case, KEYS):
        changes = [
            change
            for finding in findings_of(case)
            for entry in case.golden
            if comparable(finding, entry.finding)
            for change in link_changes([finding], entry.finding, one_issue(finding, entry.finding))
        ]
        record(workspace, case.pr.key, changes)


def test_under_the_true_links_the_top_two_are_nearly_tied(workspace):
    finish(load_demo(workspace))
    record_true_links(workspace)
    first, second, third, *_ = (row.metrics["grounded_f"].value for row in ranked(workspace))
    assert first - second < 0.01
    assert second - third > 0.1


@pytest.mark.parametrize("judge", ["words", "fast", "one that makes no mistake"])
def test_promoting_one_true_finding_swaps_the_top_two(workspace, judge):
    if judge == "fast":
        install_encoder(workspace)
    finish(prepare_demo(workspace))
    if judge not in ("words", "fast"):
        record_true_links(workspace)
    first, second, *_ = (row.agent for row in ranked(workspace))
    recorder, swapping = VerdictRecorder(workspace), set()
    for case in map(CaseCache(workspace).case, KEYS):
        lacking = defaultdict(list)
        for finding in findings_of(case):
            if finding.label.valid and not any(one_issue(finding, e.finding) for e in case.golden):
                lacking[ISSUES[finding.message]].append(finding)
        for issue, group in lacking.items():
            recorder.promote(case.pr.key, group[0].producer, group, group[0].label)
            if [(row.agent, row.rank) for row in ranked(workspace)[:2]] == [
                (second, 1),
                (first, 2),
            ]:
                swapping.add(issue)
            recorder.undo()
    assert swapping, "Adjust the rounds of some reports in sample_prs."
    assert judge not in ("words", "fast") or "plaintext-token" in swapping
