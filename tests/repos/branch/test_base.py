"""The change is the branch's own in every state of a checkout, or else an error says why not."""

import re
import subprocess
from contextlib import suppress
from copy import copy

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.repos.branch.working_tree import WorkingTree
from rbtui.repos.mirror import Mirror
from tests.support.git import Repo, git

OWN = {"own1", "shared"}


@pytest.fixture(params=["main"])
def project(tmp_path, request):
    """On its default branch, which has moved on since `feature` left it. Both changed `shared`."""
    repo = Repo(tmp_path / "project")
    repo.git("symbolic-ref", "HEAD", f"refs/heads/{request.param}")
    repo.default = request.param
    repo.commit({"shared": "0\n"})
    repo.commit({"before": "1"})
    repo.branch("feature")
    repo.commit({"own1": "1"})
    repo.commit({"shared": "ours\n"})
    repo.switch(repo.default)
    repo.commit({"theirs": "1", "shared": "theirs\n"})
    return repo


@pytest.fixture
def changed(tmp_path):
    def files(repo, base=None):
        tree, mirror = WorkingTree(repo.path), Mirror.create(tmp_path / "mirror.git")
        ends = finish(tree.snapshot(mirror, tree.base(base)))
        return {file.path for file in mirror.diff(*ends)}

    return files


def clone(source, *options, name="clone"):
    git(source.path.parent, "clone", *options, source.path.as_uri(), name)
    return Repo(source.path.parent / name)


def clone_of_fork(project):
    git(project.path.parent, "clone", "--bare", project.path, "fork.git")
    git(project.path.parent, "clone", "fork.git", "mine")
    return Repo(project.path.parent / "mine")


def with_conflict(repo, *command):
    with suppress(AssertionError):
        repo.git(*command)
    assert repo.git("ls-files", "--unmerged")


def mend(repo, message):
    command = re.search(r"Run `(.+?)`", " ".join(message.split()))[1]
    subprocess.run(command, shell=True, cwd=repo.path, check=True, capture_output=True)


@pytest.mark.parametrize("project", ["main", "production"], indirect=True)
@pytest.mark.parametrize(
    "options",
    [["--depth=1"], ["--depth=1", "--no-single-branch"], ["--single-branch"], ["--depth=3"]],
)
def test_a_clone_without_the_start_says_so_and_its_remedy_works(project, changed, options):
    partial = clone(project, "--branch=feature", *options)
    with pytest.raises(RbtuiError, match="base is unknown") as caught:
        changed(partial)
    assert ("shallow" in caught.value.cause) == options[0].startswith("--depth")
    mend(partial, caught.value.remedy)
    assert changed(partial) == OWN


def test_a_shallow_clone_that_holds_the_start_works(project, changed):
    assert changed(clone(project, "--branch=feature", "--depth=3", "--no-single-branch")) == OWN


def test_a_shallow_clone_that_shows_only_an_older_start_says_so(tmp_path, changed):
    project = Repo(tmp_path / "project")
    project.commit({"a": "1"})
    project.branch("side")
    project.commit({"side": "1"})
    project.switch("main")
    project.commit({"theirs": "1"})
    project.branch("feature")
    project.commit({"own1": "1"})
    project.switch("main")
    for _ in range(4):
        project.commit()
    project.merge("side")
    shallow = clone(project, "--branch=feature", "--depth=3", "--no-single-branch")
    assert shallow.git("merge-base", "HEAD", "origin/main") == project.git("rev-parse", "side~")
    with pytest.raises(RbtuiError, match="shallow"):
        changed(shallow)


def test_pr_add_on_a_shallow_clone_gives_the_same_remedy(project, rbtui, workspace):
    shallow = clone(project, "--branch=feature", "--depth=1")
    mend(shallow, rbtui("pr", "add", shallow.path, code=1).stderr)
    rbtui("pr", "add", shallow.path)
    assert [pr.files_changed for pr in workspace.store.prs.all()] == [2]


@pytest.mark.parametrize(
    "command",
    [["merge", "main"], ["rebase", "main"], ["rebase", "--apply", "main"]],
)
def test_what_is_being_taken_in_is_no_part_of_the_change(project, changed, command):
    project.switch("feature")
    with_conflict(project, *command)
    assert changed(project) == changed(project, "main") == OWN
    assert WorkingTree(project.path).branch == "feature"


def test_a_rebase_onto_another_branch_starts_there(project, changed):
    project.branch("release")
    project.commit({"released": "1"})
    project.switch("feature")
    with_conflict(project, "rebase", "release")
    assert changed(project) == OWN


def test_a_picked_commit_is_the_branchs_own(project, changed):
    project.switch("feature")
    with_conflict(project, "cherry-pick", "main")
    assert changed(project) == OWN | {"theirs"}


def test_a_bisect_shows_the_branch_so_far_and_says_when_it_has_left_it(project, changed):
    project.git("bisect", "start", "feature", "feature~2")
    assert changed(project) == {"own1"}
    project.git("checkout", "feature~2")
    with pytest.raises(RbtuiError, match="earlier commit of main"):
        changed(project)
    assert changed(project, "HEAD~") == {"before"}


@pytest.mark.parametrize("remote", ["upstream", "acme"])
@pytest.mark.parametrize("pushed_as", [None, "fix", "me/other-name"])
def test_a_stale_fork_adds_nobody_elses_work(project, changed, rbtui, workspace, remote, pushed_as):
    mine = clone_of_fork(project)
    project.commit({"newer": "1"})
    mine.git("remote", "add", "--fetch", remote, project.path)
    mine.branch("fix", f"{remote}/main")
    mine.commit({"own1": "1"})
    if pushed_as:
        mine.git("push", "--set-upstream", "origin", f"fix:{pushed_as}")
    mine.commit({"own2": "1"})
    assert changed(mine) == changed(mine, "main") == {"own1", "own2"}
    rbtui("pr", "add", mine.path)
    assert [pr.files_changed for pr in workspace.store.prs.all()] == [2]


def test_work_on_a_forks_main_is_what_the_project_lacks(project, changed):
    mine = clone_of_fork(project)
    mine.git("remote", "add", "--fetch", "upstream", project.path)
    mine.commit({"own1": "1"})
    mine.git("push")
    assert changed(mine) == {"own1"}


@pytest.mark.parametrize("target", ["release", "develop"])
def test_a_branch_off_another_branch_starts_there(project, changed, target):
    project.branch(target)
    project.commit({"released": "1"})
    project.switch("main")
    mine = clone(project)
    mine.git(
        "switch", "--create", "fix", *(["--no-track"] * (target == "develop")), f"origin/{target}"
    )
    mine.commit({"own1": "1"})
    assert changed(mine) == {"own1"}


@pytest.mark.parametrize("how", ["--ff-only", "--no-ff"])
def test_a_branch_that_local_main_took_in_still_has_its_change(project, changed, how):
    mine = clone(project)
    mine.branch("fix")
    mine.commit({"own1": "1"})
    mine.switch("main")
    mine.git("merge", how, "fix", "--message=Merge")
    mine.switch("fix")
    assert changed(mine) == {"own1"}


def test_a_detached_checkout_needs_the_default_branch(project, changed, tmp_path):
    job = Repo(tmp_path / "job")
    job.git("remote", "add", "origin", project.path)
    job.git("fetch", "origin", "feature")
    job.git("checkout", "--detach", "FETCH_HEAD")
    with pytest.raises(RbtuiError, match="base is unknown") as caught:
        changed(job)
    mend(job, caught.value.remedy)
    assert changed(job) == OWN


def test_a_clone_of_a_checkout_does_not_take_its_branch_for_the_default(project, changed):
    project.switch("feature")
    assert changed(clone(project)) == OWN
    with pytest.raises(RbtuiError, match="base is unknown"):
        changed(clone(project, "--single-branch", name="single"))


@pytest.mark.parametrize("project", ["main", "production"], indirect=True)
def test_the_default_branch_is_found_under_any_name_and_from_a_linked_tree(project, changed):
    assert changed(project) == changed(clone(project, name="plain")) == set()
    assert changed(clone(project, "--branch=feature")) == OWN
    git(project.path.parent, "clone", "--bare", project.path, "bare.git")
    for index, owner in enumerate((project.path, project.path.parent / "bare.git")):
        git(owner, "worktree", "add", f"../linked{index}", "feature")
        linked = copy(project)  # `Repo` would run `git init`, which makes the owner not bare
        linked.path = project.path.parent / f"linked{index}"
        assert changed(linked) == OWN
        with_conflict(linked, "merge", project.default)
        assert changed(linked) == OWN


def test_unrelated_histories_are_an_error(project, changed):
    project.git("switch", "--orphan", "pages")
    project.commit({"own1": "1"})
    with pytest.raises(RbtuiError, match="no commit in common"):
        changed(project)


def test_a_lone_branch_that_came_from_elsewhere_is_not_the_default(project, changed):
    lone = clone(project, "--single-branch", "--branch=feature")
    lone.git("remote", "remove", "origin")
    with pytest.raises(RbtuiError, match="base is unknown"):
        changed(lone)
