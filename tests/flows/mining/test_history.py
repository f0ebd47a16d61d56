"""Choosing PRs and revisions, gathering from reviews, and mining again."""

from datetime import date

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.golden.proposals import sources_of
from rbtui.core.progress import finish
from rbtui.flows.golden import edit
from rbtui.flows.judges.chat import chat_settings, save_chat_settings, with_model
from rbtui.flows.mining.choice import Plan
from rbtui.flows.mining.history import mine
from rbtui.flows.prs.code import require_code
from rbtui.flows.triage.verdicts import VerdictRecorder
from rbtui.store.mining import Mined
from tests.support.git import git
from tests.support.git_server import PASSWORD, USER, git_server
from tests.support.mining import (
    CART,
    NO_GUARD,
    SKIPS_FIRST,
    Team,
    comment,
    mined,
    places,
    rows,
    saved,
    shop,
)
from tests.support.models import tiny_chat_path


@pytest.fixture
def team(tmp_path):
    return Team(tmp_path / "shop")


def module(name):
    return {f"{name}.py": f"{name} = 1\n"}


def changes(workspace):
    """Each PR's title and changed files, by number."""
    return {
        pr.number: (pr.title, [file.path for file in require_code(workspace, pr).diff()])
        for pr in workspace.store.prs.all()
    }


def test_every_style_of_merge_is_found(workspace, team):
    team.open(1, ("One", module("a")), ("Two", module("b")))
    team.commit(module("direct"), "Pushed without a PR")
    team.land(1, "GitHub")
    team.squash(2, "Squashed", module("c"))
    team.open(3, ("Three", module("d")))
    team.merge("topic-3", "Merge branch 'topic-3' into 'main'\n\nGitLab\n\nSee merge request a/b!3")
    team.open(9, ("By hand", module("e")))
    team.merge("topic-9", "Merge branch 'topic-9'")
    _, tip = team.open(4, ("Forward", module("f")), ("On", module("g")))
    team.git("merge", "--ff-only", "topic-4")
    team.git("update-ref", "refs/merge-requests/4/head", tip)
    _, tip = team.open(5, ("Rebased", module("h")), ("Too", module("i")))
    team.git("update-ref", "refs/pull/5/head", tip)
    team.commit(module("between"))
    team.git("cherry-pick", f"{tip}~", tip)
    team.git("update-ref", "refs/pull/6/head", team.open(6, ("Never merged", module("j")))[0])
    mined(workspace, team)
    assert changes(workspace) == {
        1: ("GitHub", ["a.py", "b.py"]),
        2: ("Squashed", ["c.py"]),
        3: ("GitLab", ["d.py"]),
        0: ("By hand", ["e.py"]),
        4: ("Forward", ["f.py", "g.py"]),
        5: ("Rebased", ["h.py", "i.py"]),
    }


def test_prs_are_found_behind_a_release_merge(workspace, team):
    team.branch("develop")
    team.squash(1, "One", module("a"))
    team.squash(2, "Two", module("b"))
    team.switch("main")
    team.merge("develop", "Merge pull request #3 from acme/develop\n\nRelease")
    mined(workspace, team)
    assert set(changes(workspace)) == {1, 2}


def test_a_saved_list_finds_fast_forwards(workspace, team, tmp_path):
    base = team.commit(module("direct"))
    team.commit(module("a"))
    first, second = team.commit(module("b")), team.commit(module("c"))
    listed = [
        {"iid": 1, "state": "merged", "title": "A", "sha": first, "diff_refs": {"base_sha": base}},
        {
            "iid": 2,
            "state": "merged",
            "title": "C",
            "sha": second,
            "web_url": "https://x.example/2",
        },
    ]
    mined(workspace, team, pr_lists=[saved(tmp_path / "prs.json", listed)])
    assert changes(workspace) == {1: ("A", ["a.py", "b.py"]), 2: ("C", ["c.py"])}
    with pytest.raises(RbtuiError, match="None of the listed PRs"):
        mined(workspace, team, pr_lists=[saved(tmp_path / "x.json", [{"iid": 1, "sha": "f" * 40}])])


def test_a_history_without_marks_is_mined_commit_by_commit(workspace, team):
    team.commit({"cart.py": CART}, "Add a cart")
    team.commit(team.edited("cart.py", *SKIPS_FIRST), "Fix the total")
    steps = []
    finish(mine(workspace, Plan(str(team.path))), steps.append)
    assert places(workspace) == [(0, "cart.py:7")]
    assert any("each commit is taken as one" in step.notice for step in steps)


def test_bots_lockfiles_dates_and_counts_limit_the_choice(workspace, team):
    team.squash(1, "Old", module("a"))
    team._clock += 10 * 86400
    team.squash(2, "Lock", {"web/yarn.lock": "x\n"})
    team.write(module("b"))
    team.git("add", "--all")
    team.git("commit", "--author=dependabot[bot] <bot@example.invalid>", "--message=Bump (#3)")
    team.squash(4, "New", module("c"))

    def numbers(name, **plan):
        done = mined(workspace, team, set_name=name, **plan)
        return [workspace.find_pr(key).number for key in done.pr_keys], done.prs_left_out

    assert numbers("a") == ([1, 4], {"by bots": 1, "lockfiles only": 1})
    assert numbers("b", bots=True, lockfiles=True, since=date(2023, 11, 20))[0] == [2, 3, 4]
    assert numbers("c", until=date(2023, 11, 14))[0] == [1]
    assert numbers("d", last=1)[0] == [4]
    with pytest.raises(RbtuiError, match="2023-11-14 to 2023-11-24"):
        numbers("e", since=date(2030, 1, 1))


def test_a_sample_gets_a_test_set(workspace, team):
    for number in range(1, 14):
        team.squash(number, "Add", module(f"m{number}"))
    done = mined(workspace, team, count=10)
    sets = workspace.store.sets
    assert sets.names() == ["shop", "shop-test"] and len(sets.members("shop")) == 10
    assert len(done.test_keys) == 2 and set(sets.members("shop-test")) < set(sets.members("shop"))


def reviewed(team, tmp_path):
    """PR 1, squashed: reviewed at its first commit, then corrected and extended."""
    fixed = CART.replace(*SKIPS_FIRST)
    guarded = fixed.replace(*NO_GUARD)
    extended = "# Carts\n" + guarded + "\n\ndef refund(order):\n    return order.total * 2\n"
    shas = team.open(
        1,
        ("Add a cart", {"cart.py": CART}),
        ("Address review", {"cart.py": fixed}),
        ("Fix division by zero", {"cart.py": guarded}),
        ("Add refunds", {"cart.py": extended}),
    )
    team.merge("topic-1", "Add a cart (#1)", squash=True)
    team.git("update-ref", "refs/pull/1/head", shas[-1])
    team.git("branch", "-D", "topic-1")
    team.squash(2, "Fix double refunds", team.edited("cart.py", "total * 2", "total"))
    comments = [
        comment(1, shas[0], 7, "The loop starts at 1, so the first item is never charged."),
        comment(1, shas[0], 1, "This import is unused."),
        comment(1, shas[3], 21, "A name with ../ reads any file."),
        comment(1, shas[2], 14, "Should an empty cart be an error?"),
        comment(1, shas[0], 7, "Done", in_reply_to_id=5),
        comment(1, shas[3], 3, "Consider type hints.", login="helper[bot]"),
    ]
    return shas, saved(tmp_path / "comments.json", comments)


def test_comments_choose_the_revision_and_what_it_lacks_is_counted(workspace, team, tmp_path):
    shas, comments = reviewed(team, tmp_path)
    done = mined(workspace, team, comments=[comments])
    found = {r.finding.place: [s["type"] for s in sources_of(r.finding)] for r in rows(workspace)}
    assert found == {
        "cart.py:7": ["review_comment", "follow_up_commit"],
        "cart.py:1": ["review_comment"],
        "cart.py:18": ["review_comment"],
        "cart.py:13-14": ["follow_up_commit"],
    }
    assert done.gathering.left_out == {
        "code not in the evaluated revision": 2,
        "comments by bots": 1,
    }
    pr = rows(workspace)[0].pr
    assert pr.head == shas[0]
    assert Mined(workspace.store.connection).last_commit(pr.key) == shas[-1]
    assert require_code(workspace, pr).mirror.has_commit(shas[-1])


@pytest.mark.parametrize("decided", [False, True])
def test_later_comments_move_a_pr_unless_work_rests_on_it(workspace, team, tmp_path, decided):
    shas, comments = reviewed(team, tmp_path)
    mined(workspace, team)
    assert places(workspace) == [(1, "cart.py:27")]
    if decided:
        edit.accept(VerdictRecorder(workspace), rows(workspace))
    mined(workspace, team, comments=[comments])
    [pr] = (pr for pr in workspace.store.prs.all() if pr.number == 1)
    assert pr.head == shas[-1 if decided else 0]
    assert len(workspace.store.sets.members("shop")) == 2


def test_mining_again_adds_only_what_is_new(workspace, tmp_path):
    team, recorder = shop(tmp_path / "shop"), VerdictRecorder(workspace)
    keys = mined(workspace, team).pr_keys
    first, second = rows(workspace)
    edit.discard(recorder, [first])
    edit.edit(recorder, second, edit.Finding("Reworded", "cart.py", 14, 14))
    workspace.store.sets.remove("shop", [keys[1]])
    team.commit(team.edited("cart.py", "+ name", "+ basename(name)"), "Fix path traversal")
    done = mined(workspace, team)
    assert (done.gathering.known, done.gathering.proposed) == (2, 1)
    assert places(workspace) == [(1, "cart.py:14"), (1, "cart.py:18")]
    assert workspace.store.sets.members("shop") == [keys[0], *keys[2:]]


def test_a_url_a_bundle_and_a_shallow_clone_can_be_mined(workspace, tmp_path):
    team = shop(tmp_path / "shop")
    git(tmp_path, "clone", "--bare", team.path, "served/acme/shop.git")
    team.git("bundle", "create", tmp_path / "shop.bundle", "--all")
    git(tmp_path, "clone", "--depth=3", team.path.as_uri(), "shallow")
    with git_server(tmp_path / "served") as server:
        url = server.url.replace("//", f"//{USER}:{PASSWORD}@")
        by_url = finish(mine(workspace, Plan(f"{url}/acme/shop.git")))
    assert PASSWORD not in repr([workspace.store.prs.all(), workspace.store.golden.events()])
    assert len(by_url.pr_keys) == 4 and by_url.gathering.proposed == 2
    assert finish(mine(workspace, Plan(str(tmp_path / "shop.bundle")))).pr_keys == by_url.pr_keys
    assert finish(mine(workspace, Plan(str(tmp_path / "shallow")))).pr_keys == by_url.pr_keys[2:]


def test_an_instruct_model_rewrites_a_fix_and_its_words_are_kept(workspace, team):
    team.squash(1, "Add a cart", {"cart.py": CART})
    team.squash(2, "Fix the total", team.edited("cart.py", *SKIPS_FIRST))
    settings = with_model(workspace, chat_settings(workspace), str(tiny_chat_path()))
    save_chat_settings(workspace, settings)
    mined(workspace, team)
    [row] = rows(workspace)
    assert row.finding.source["rewritten_by"] and row.finding.message != "Fix the total"
    assert sources_of(row.finding)[0]["message"] == "Fix the total"
    assert mined(workspace, team, rewrite=False).gathering.proposed == 0
