import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.flows import guide
from rbtui.flows.mining.choice import Plan
from rbtui.flows.mining.history import mine
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.evaluate import judge_workspace
from tests.support.git import Repo
from tests.support.mining import shop
from tests.support.records import add_golden, add_pr, add_review, finding, golden


def steps(workspace, set_name=None):
    cache = CaseCache(workspace) if workspace.store.prs.keys() else None
    return {step.name: step for step in guide.guide_steps(workspace, cache, set_name)}


def next_step(workspace, set_name=None):
    return next(name for name, step in steps(workspace, set_name).items() if not step.done)


def test_the_steps_follow_what_commands_did(workspace, rbtui, tmp_path):
    assert next_step(workspace) == "repository"
    rbtui("golden", "mine", shop(tmp_path / "shop").path)
    assert steps(workspace)["repository"].summary == "local/shop"
    assert (next_step(workspace), steps(workspace)["proposals"].summary) == (
        "proposals",
        "2 waiting",
    )
    rbtui("golden", "accept", "--all")
    assert next_step(workspace) == "reviewers"
    rbtui("agent", "add", "bot", "--command", "true")
    assert next_step(workspace) == "run"
    for pr in workspace.store.prs.all():
        add_review(workspace, pr, "bot", finding("total skips the first item", 7, "cart.py"))
    assert next_step(workspace) == "judge"
    rbtui("judge")
    assert (next_step(workspace), steps(workspace)["answer"].summary) == ("answer", "ready")


def test_a_failed_review_or_a_begun_round_is_still_to_run(workspace, rbtui):
    first, second = add_pr(workspace, 1), add_pr(workspace, 2)
    add_golden(workspace, first, golden("a leak"))
    rbtui("agent", "add", "bot", "--command", "true")
    add_review(workspace, first, "bot")
    add_review(workspace, second, "bot", status="crashed")
    assert steps(workspace)["run"][1:3] == (False, "1 review; still to run: bot")
    assert "partial" in steps(workspace)["answer"].summary
    add_review(workspace, second, "bot")
    assert steps(workspace)["run"].done
    add_review(workspace, first, "bot", round=2)
    assert not steps(workspace)["run"].done


def test_an_import_with_gaps_is_noted_and_holds_nothing_up(workspace):
    first, _ = add_pr(workspace, 1), add_pr(workspace, 2)
    add_golden(workspace, first, golden("a leak"))
    add_review(workspace, first, "hosted", finding("a leak"))
    finish(judge_workspace(workspace))
    assert next_step(workspace) == "answer"
    assert "hosted was imported without 1 review" in steps(workspace)["run"].note
    assert "partial" in steps(workspace)["answer"].summary


def test_each_set_has_its_own_steps(workspace):
    pr = add_pr(workspace, 1)
    add_golden(workspace, pr, golden("a leak"))
    add_review(workspace, pr, "hosted")
    add_pr(workspace, 2, "other")
    other = steps(workspace, "other")
    assert steps(workspace)["reviewers"].done and not other["reviewers"].done
    assert not other["faults"].done and "nothing to catch" in other["faults"].note


def test_a_repository_is_kept_by_its_whole_path_and_without_credentials(
    workspace, tmp_path, monkeypatch
):
    Repo(tmp_path / "app").commit()
    monkeypatch.chdir(tmp_path)
    guide.choose_repository(workspace, "app")
    with pytest.raises(RbtuiError, match="not a folder"):
        guide.choose_repository(workspace, "nowhere")
    assert guide.remembered(workspace).source == str(tmp_path / "app")
    guide.choose_repository(workspace, "https://me:hunter2@git.example/acme/app")
    assert guide.remembered(workspace).source == "https://git.example/acme/app"


def test_the_guide_opens_until_there_is_an_answer(workspace):
    assert guide.needs_guide(workspace)
    add_review(workspace, add_pr(workspace), "bot")
    assert not guide.needs_guide(workspace)
    guide.remember(workspace, source="/src/app")
    assert guide.needs_guide(workspace)
    guide.remember(workspace, answer_read=True)
    assert not guide.needs_guide(workspace)


def test_a_search_that_was_stopped_is_noted_until_it_ends(workspace, tmp_path):
    plan = Plan(str(shop(tmp_path / "shop").path))
    stopped = guide.with_receipt(workspace, mine(workspace, plan))
    while not workspace.store.sets.names():
        next(stopped)
    stopped.close()
    assert "did not reach its end" in steps(workspace)["faults"].note
    done = finish(guide.with_receipt(workspace, mine(workspace, plan)))
    assert not steps(workspace)["faults"].note
    assert guide.remembered(workspace).receipts == {"shop": done.lines()}
