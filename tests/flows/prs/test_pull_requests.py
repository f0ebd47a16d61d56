"""`rbtui pr`, against real repositories and a password-protected host on loopback."""

import json
import os
from types import SimpleNamespace

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.network import NetworkPolicy
from rbtui.core.progress import finish
from rbtui.core.records import Finding, PullRequest, Review, RunKey, make_pr_key
from rbtui.flows.prs.code import open_code
from rbtui.flows.prs.pull_requests import add_pr, fetch_code
from tests.support.git import Repo, git
from tests.support.git_server import PASSWORD, USER, git_server

OPEN, MERGED, SQUASHED, TO_RELEASE, FAST_FORWARDED, PLAIN_MERGE, SQUASHED_TO_RELEASE = range(1, 8)


@pytest.fixture(scope="module")
def hosted(tmp_path_factory):
    """`acme/app.git`, whose PRs each add `prN.py` in two commits, with both hosts' refs."""
    root = tmp_path_factory.mktemp("host")
    repo = Repo(root / "work")
    repo.commit({"app.py": "start\n"})
    prs, refs = {}, {}

    def propose(number, target="main"):
        repo.switch(target)
        base = repo.commit({f"before{number}.txt": "x\n"})
        repo.branch(f"pr{number}")
        repo.commit({f"pr{number}.py": "one\n"}, f"Begin {number}\n\nBecause it is needed.")
        prs[number] = (base, repo.commit({f"pr{number}.py": "one\ntwo\n"}, f"Finish {number}"))
        refs[f"{number}/head"] = repo.head
        repo.switch(target)
        if number != FAST_FORWARDED:
            repo.commit({f"meanwhile{number}.txt": "x\n"})
        return f"pr{number}"

    propose(OPEN)
    repo.merge(propose(MERGED), f"Merge pull request #{MERGED} from x/y\n\nMerged title")
    repo.merge(propose(SQUASHED), f"Squashed title (#{SQUASHED})", squash=True)
    repo.git("merge", "--ff-only", propose(FAST_FORWARDED))
    repo.merge(propose(PLAIN_MERGE))
    repo.branch("release")
    trailer = f"Release title\n\nSee merge request acme/app!{SQUASHED_TO_RELEASE}"
    repo.merge(propose(SQUASHED_TO_RELEASE, "release"), trailer, squash=True)
    branch = propose(TO_RELEASE, "release")
    repo.git("switch", "--detach")
    refs[f"{TO_RELEASE}/merge"] = repo.merge(branch)
    repo.switch("main")
    repo.commit({"app.py": "latest\n"})
    repo.git("branch", "-D", *(f"pr{number}" for number in prs))
    for name, prefix in (("app", "pull"), ("lab", "merge-requests")):
        git(root, "init", "--bare", "--initial-branch=main", f"acme/{name}.git")
        specs = [f"{sha}:refs/{prefix}/{ref}" for ref, sha in refs.items()]
        repo.git("push", root / f"acme/{name}.git", "main", "release", *specs)
    return SimpleNamespace(root=root, bare=root / "acme/app.git", prs=prs)


@pytest.fixture
def git_config(tmp_path, monkeypatch):
    """The user's own git configuration. No address outside this machine can be reached."""
    path = tmp_path / "gitconfig"
    path.touch()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(path))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "http:file")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("GIT_ASKPASS", "SSH_ASKPASS", "GIT_TERMINAL_PROMPT", "MIRROR_ORG"):
        monkeypatch.delenv(name, raising=False)
    return lambda *args: git(tmp_path, "config", "--file", path, *args)


@pytest.fixture
def server(hosted, git_config):
    with git_server(hosted.root) as running:
        yield running


@pytest.fixture
def signed_in(server, git_config, tmp_path):
    """The user has a credential helper, and the public hosts' names lead to the loopback one."""
    saved = tmp_path / "credentials"
    saved.write_text(server.url.replace("//", f"//{USER}:{PASSWORD}@") + "\n")
    git_config("credential.helper", f"store --file={saved}")
    for host in ("github.com", "gitlab.com"):
        git_config("--add", f"url.{server.url}/.insteadOf", f"https://{host}/")
    return server


def added(workspace, source, **options):
    return finish(add_pr(workspace, str(source), **options))


def mirrors(workspace):
    return list(workspace.repos_dir.iterdir())


def changed(workspace, pr):
    return [file.path for file in open_code(workspace, pr).diff()]


def known(workspace, hosted, number, nwo="acme/app", **fields):
    """A PR as a benchmark's manifest gives it: no code yet."""
    fields = dict(zip(("base", "head"), hosted.prs[number], strict=True)) | fields
    key = make_pr_key(nwo, number, fields["head"])
    pr = PullRequest(key, f"https://github.com/{nwo}", nwo, number, **fields)
    workspace.store.prs.save(pr)
    return pr


@pytest.mark.parametrize(
    "page", ["https://github.com/acme/app/pull/", "https://gitlab.com/acme/lab/-/merge_requests/"]
)
def test_open_merged_and_squashed_prs_get_their_base(workspace, hosted, signed_in, page):
    titles = {
        OPEN: "Begin 1",
        MERGED: "Merged title",
        SQUASHED: "Squashed title",
        TO_RELEASE: "Begin 4",
        PLAIN_MERGE: "Begin 6",
        SQUASHED_TO_RELEASE: "Release title",
    }
    for number, title in titles.items():
        pr = added(workspace, f"{page}{number}")
        assert (pr.base, pr.head) == hosted.prs[number]
        assert (pr.number, pr.title, pr.url) == (number, title, f"{page}{number}")
        assert changed(workspace, pr) == [f"pr{number}.py"]
    assert pr.body == "- Begin 7\n\n  Because it is needed.\n- Finish 7"
    assert (pr.language, pr.files_changed, pr.lines_added, pr.lines_removed) == ("Python", 1, 2, 0)
    assert len(workspace.store.sets.members("added")) == len(titles)
    assert len(mirrors(workspace)) == 1


@pytest.mark.parametrize(
    "message",
    [
        "Merge pull request 'Add gifts' (#7) from gifts into release",
        "Merged in gifts (pull request #7)\n\nAdd gifts",
        "Pull request #7: Add gifts",
        "Merged PR 7: Add gifts",
    ],
)
def test_other_hosts_messages_give_the_base_and_title(workspace, tmp_path, message):
    repo = Repo(tmp_path / "app")
    repo.commit({"app.py": "start\n"})
    repo.branch("release")
    base = repo.commit({"notes.txt": "x\n"}, message.replace("7", "70").replace("Add", "Plan"))
    repo.branch("gifts")
    repo.commit({"gifts.py": "one\n"}, "Begin")
    repo.switch("release")
    repo.commit({"other.txt": "x\n"}, message.replace("7", "71").replace("Add", "Drop"))
    repo.merge("gifts", message, squash=True)
    pr = added(workspace, repo.path, number=7, head="gifts")
    assert (pr.base, pr.title, changed(workspace, pr)) == (base, "Add gifts", ["gifts.py"])


def test_a_fast_forwarded_pr_asks_for_its_base(workspace, hosted):
    with pytest.raises(RbtuiError, match="Give --base"):
        added(workspace, hosted.bare, number=FAST_FORWARDED)
    pr = added(
        workspace, hosted.bare, number=FAST_FORWARDED, base=hosted.prs[FAST_FORWARDED][0][:9]
    )
    assert changed(workspace, pr) == ["pr5.py"]


def test_a_password_in_the_url_is_used_but_never_kept_or_shown(rbtui, workspace, server):
    def page(password):
        return server.url.replace("//", f"//{USER}:{password}@") + "/acme/app/pull/1"

    refused = rbtui("pr", "add", page(f"{PASSWORD}-not"), code=1)
    anonymous = rbtui("pr", "add", f"{server.url}/acme/app/pull/1", code=1)
    assert "credential helper" in refused.stderr
    assert "credential helper" in anonymous.stderr
    assert workspace.store.prs.all() == mirrors(workspace) == []

    accepted = rbtui("pr", "add", page(PASSWORD))
    assert accepted.stdout.startswith("acme_app_1-")
    assert PASSWORD not in refused.output + accepted.output
    files = [path for path in workspace.home.rglob("*") if path.is_file()]
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files)


def test_offline_judges_the_address_after_the_users_rewrite(workspace, signed_in):
    page = "https://github.com/acme/app/pull/1"
    workspace.network = NetworkPolicy(offline=True, allowed=("github.com",))
    with pytest.raises(RbtuiError, match=r"forbids reaching 127\.0\.0\.1"):
        added(workspace, page)
    assert signed_in.requests == []
    workspace.network = NetworkPolicy(offline=True, allowed=("127.0.0.1",))
    assert added(workspace, page).number == 1


def test_a_stalled_clone_can_be_cancelled_and_leaves_nothing(workspace, server):
    server.stall = True
    flow = add_pr(workspace, f"{server.url}/acme/app/pull/1")
    while not server.requests:
        assert next(flow).task == "Fetching acme/app"
    flow.close()
    assert server.hung_up.wait(20)
    assert mirrors(workspace) == []


def test_any_url_serves_named_revisions(workspace, hosted, signed_in):
    url = f"{signed_in.url}/acme/app.git"
    base, head = hosted.prs[OPEN]
    pr = added(workspace, url, base="main", head=head)
    assert (pr.number, changed(workspace, pr)) == (0, ["pr1.py"])
    assert added(workspace, url, head="refs/pull/3/head").base == hosted.prs[SQUASHED][0]
    with pytest.raises(RbtuiError, match="no commit, branch or tag named"):
        added(workspace, url, base=base, head="f" * 40)


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 0, 3, 1)])
def test_a_repository_is_one_however_it_came(workspace, hosted, signed_in, tmp_path, order):
    git(hosted.bare, "bundle", "create", tmp_path / "all.bundle", "--all")
    git(tmp_path, "clone", "--mirror", hosted.bare, "copy")
    git(tmp_path / "copy", "config", "remote.origin.url", "git@github.com:Acme/App.git")
    ways = [
        ("https://github.com/acme/app", OPEN),
        (hosted.bare, MERGED),
        (tmp_path / "all.bundle", SQUASHED),
        (tmp_path / "copy", TO_RELEASE),
    ]
    prs = [added(workspace, ways[way][0], number=ways[way][1]) for way in order]
    assert len({pr.nwo for pr in prs}) == len(mirrors(workspace)) == 1
    assert all((pr.base, pr.head) == hosted.prs[pr.number] for pr in prs)


def test_a_fork_and_a_namesake_are_other_repositories(workspace, signed_in, tmp_path):
    prs = [added(workspace, "github.com/acme/app/pull/1")]
    prs.append(added(workspace, "https://gitlab.com/acme/lab/-/merge_requests/2"))
    for parent in ("one", "two"):
        repo = Repo(tmp_path / parent / "app")
        repo.commit({"a": parent})
        repo.branch("feature")
        repo.commit({"a": "changed"})
        prs.append(added(workspace, repo.path))
    assert [pr.nwo[:10] for pr in prs] == ["acme/app", "acme/lab", "local/app", "local/app-"]


def test_a_bundle_of_a_range_builds_on_a_known_mirror(workspace, tmp_path):
    repo = Repo(tmp_path / "app")
    first, second = repo.commit({"a": "1"}), repo.commit({"a": "2"})
    repo.branch("feature")
    third = repo.commit({"b": "3"})
    repo.git("bundle", "create", tmp_path / "range.bundle", "main..feature")
    with pytest.raises(RbtuiError, match=f"builds on commit {second[:8]}"):
        added(workspace, tmp_path / "range.bundle")

    earlier = added(workspace, repo.path.as_uri(), base=first, head=second)
    pr = added(workspace, tmp_path / "range.bundle")
    assert (pr.nwo, pr.base, pr.head) == (earlier.nwo, second, third)


def test_a_known_pr_keeps_its_key_and_record(workspace, hosted):
    pr = known(workspace, hosted, OPEN, nwo="bench/name", title="From the manifest")
    again = added(workspace, hosted.bare, number=OPEN)
    assert (again.key, again.title) == (pr.key, "From the manifest")
    assert changed(workspace, pr) == ["pr1.py"]
    assert added(workspace, hosted.bare, number=MERGED).nwo == "bench/name"


def test_a_base_can_be_corrected_until_the_pr_has_results(workspace, hosted):
    base, head = hosted.prs[OPEN]
    assert added(workspace, hosted.bare, number=OPEN, base=f"{base}~").files_changed == 2
    pr = added(workspace, hosted.bare, number=OPEN, base=base)
    assert pr.files_changed == 1
    workspace.store.reviews.save(Review(RunKey("a"), pr.key, (Finding("Wrong"),)))
    with pytest.raises(RbtuiError, match="has results against another base"):
        added(workspace, hosted.bare, number=OPEN, base=f"{head}~")
    assert added(workspace, hosted.bare, number=OPEN) == pr


def test_bad_sources_and_revisions_are_explained(rbtui, workspace, hosted, tmp_path):
    (tmp_path / "notes.txt").write_text("hello")
    git(hosted.bare, "bundle", "create", tmp_path / "cut.bundle", "--all")
    os.truncate(tmp_path / "cut.bundle", 2000)
    cases = {
        (tmp_path / "absent",): "not a folder, a bundle or a git URL",
        (tmp_path,): "not in a git repository",
        (tmp_path / "notes.txt",): "not a git bundle",
        (tmp_path / "cut.bundle", "--number", 1): "not a whole git bundle",
        (hosted.bare, "--number", 99): "no ref for PR 99",
        (hosted.bare, "--head", "--output=x"): "no commit, branch or tag named",
        (hosted.bare, "--number", MERGED, "--base", "main"): "the diff would be empty",
    }
    for args, cause in cases.items():
        assert cause in rbtui("pr", "add", *args, code=1).stderr
    assert workspace.store.prs.all() == []


def test_list_and_diff(rbtui, workspace, hosted, tmp_path):
    repo = Repo(tmp_path / "app")
    repo.commit({"a.txt": b"caf\xe9\r\n"})
    repo.branch("feature")
    repo.commit({"a.txt": b"\x1b[31m th\xe9\r\n"}, "Title with \x1b[2J")
    result = rbtui("pr", "add", repo.path, "--body", "Given")
    key = result.stdout.strip()
    lacking = known(workspace, hosted, OPEN)

    rows = json.loads(rbtui("pr", "list", "--json").stdout)
    assert [(row["key"], row["has_code"], row["sets"], row["body"]) for row in rows] == [
        (key, True, ["added"], "Given"),
        (lacking.key, False, [], ""),
    ]
    assert "Title with ␛[2J" in rbtui("pr", "list", "--set", "added").stdout
    patch = rbtui("pr", "diff", "local").stdout_bytes
    assert patch.endswith(b"-caf\xe9\r\n+\x1b[31m th\xe9\r\n")
    repo.git("apply", "--reverse", "--check", stdin=patch)
    assert "rbtui pr fetch" in rbtui("pr", "diff", lacking.key, code=1).stderr


def test_fetch_takes_the_manifests_commit_from_the_mirror_organisation(
    workspace, hosted, git_config, tmp_path
):
    git(tmp_path, "clone", "--mirror", hosted.bare, "review-bench/acme_app.git")
    git_config(f"url.{tmp_path}/.insteadOf", "https://github.com/")
    before_the_tip = git(hosted.bare, "rev-parse", "refs/pull/1/head~")
    sizes = {"lines_added": 7, "lines_removed": 8, "files_changed": 9}
    pr = known(workspace, hosted, OPEN, head=before_the_tip, **sizes)

    assert finish(fetch_code(workspace)).fetched == [pr.key]

    assert open_code(workspace, pr).new_text("pr1.py") == "one\n"
    assert workspace.find_pr(pr.key).lines_added == 7


@pytest.mark.parametrize("protocol", [0, 2])  # 0 serves no commit by its SHA
def test_fetch_falls_back_to_upstream_and_goes_on_after_a_failure(
    rbtui, workspace, hosted, signed_in, git_config, protocol
):
    git_config("protocol.version", protocol)
    good = known(workspace, hosted, SQUASHED)
    lost = known(workspace, hosted, OPEN, head="f" * 40)
    by_url_only = known(workspace, hosted, MERGED, nwo="acme/lab", base="", head="")

    result = rbtui("pr", "fetch", code=1)

    assert result.stdout.split() == [good.key, by_url_only.key]
    assert f"{lost.key}: https://github.com/acme/app lacks commit ffffffff" in result.stderr
    assert signed_in.requests[0].startswith("/review-bench/acme_app.git")
    assert changed(workspace, workspace.find_pr(by_url_only.key)) == ["pr2.py"]
    signed_in.requests.clear()
    assert "here already" in rbtui("pr", "fetch", good.key).stderr
    assert signed_in.requests == []


@pytest.mark.parametrize("kind", ["folder", "bundle", "url"])
def test_fetch_from_a_source_serves_the_prs_that_it_holds(
    rbtui, workspace, hosted, signed_in, tmp_path, kind
):
    git(hosted.bare, "bundle", "create", tmp_path / "all.bundle", "--all")
    sources = {"folder": hosted.bare, "bundle": tmp_path / "all.bundle"}
    source = sources.get(kind, f"{signed_in.url}/acme/lab.git")
    here = known(workspace, hosted, SQUASHED)
    elsewhere = known(workspace, hosted, OPEN, nwo="other/one", base="e" * 40, head="f" * 40)
    known(workspace, hosted, MERGED, nwo="other/two", base="", head="")

    result = rbtui("pr", "fetch", "--from", source)

    assert result.stdout.split() == [here.key]
    assert "Still without code: 2 PRs" in result.stderr
    assert changed(workspace, here) == ["pr3.py"]
    assert "lacks commit" in rbtui("pr", "fetch", elsewhere.key, "--from", source, code=1).stderr


def test_code_maps_lines_and_reads_both_sides(workspace, tmp_path):
    repo = Repo(tmp_path / "app")
    text = "".join(f"line {number}\n" for number in range(1, 11))
    base = repo.commit({"old.py": text, "logo.png": b"\0"})
    reviewed = repo.commit({"old.py": "top\n" + text})
    final = "very top\ntop\n" + text.replace("line 5", "five")
    code = open_code(
        workspace, repo.as_pr(workspace, base, repo.commit({"old.py": None, "new.py": final}))
    )

    assert code.changed_lines("new.py") == {1, 2, 7}
    assert code.old_text("new.py") == code.old_text("old.py") == text
    assert code.new_text("old.py") is code.new_text("logo.png") is None
    assert code.map_lines(reviewed, "old.py", 2, 3) == ("new.py", 3, 4)
    assert code.map_lines(reviewed, "old.py", 6, 6) is None
    assert code.map_lines("f" * 40, "old.py", 2, 3) is None


def test_ssh_goes_through_the_users_own_command(workspace, hosted, git_config, monkeypatch):
    monkeypatch.setenv("GIT_ALLOW_PROTOCOL", "ssh")
    git_config("ssh.variant", "simple")
    git_config(
        "core.sshCommand", f"serve() {{ cd '{hosted.root}' && eval \"git ${{2#git-}}\"; }}; serve"
    )
    pr = added(workspace, "git@git.invalid:acme/app.git", number=SQUASHED)
    assert (pr.nwo, pr.repo) == ("acme/app", "git@git.invalid:acme/app.git")
    assert (pr.base, pr.head) == hosted.prs[SQUASHED]


def test_a_partial_clone_is_never_made_to_fetch(workspace, hosted, tmp_path):
    git(tmp_path, "clone", "--mirror", hosted.bare, "whole")
    git(tmp_path / "whole", "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--mirror", "--filter=blob:none", (tmp_path / "whole").as_uri(), "part")
    git(tmp_path / "part", "config", "remote.origin.uploadpack", f"touch '{tmp_path}/ran'; false")

    with pytest.raises(RbtuiError, match="partial clone"):
        added(workspace, tmp_path / "part", number=OPEN)

    assert not (tmp_path / "ran").exists()
    assert changed(workspace, added(workspace, tmp_path / "whole", number=OPEN)) == ["pr1.py"]
