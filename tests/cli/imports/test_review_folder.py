"""`export prs`, and importing the reviews that are saved in its folder."""

import json
from dataclasses import replace

import pytest

from rbtui.core.records import PullRequest, RunKey
from tests.support.git import Repo
from tests.support.reports import finding, sarif, write

REVIEW = "## Division by zero (`{}:2`)\n\n`count` can be zero here, and the call then raises.\n"
LOOKS_LIKE_A_REVIEW = REVIEW.format("src/mean.py").replace("Division", "Planted")


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / "app")


@pytest.fixture
def prs(workspace, repo):
    base = repo.commit({"src/mean.py": "def mean():\n    pass\n", "old.txt": "x\n", "same.py": ""})
    first = repo.commit(
        {
            "src/mean.py": "def mean():\n    return total / count\n",
            "old.txt": None,
            "review.md": LOOKS_LIKE_A_REVIEW,
            "docs/pr-diff.patch": "",
            "docs/scan.sarif": json.dumps(sarif([])),
            "docs/review.json": json.dumps([finding("Planted")]),
        }
    )
    second = repo.commit({"src/mean.py": "def mean():\n    return LATER\n"})
    made = [
        repo.as_pr(workspace, base, first, number=7, title="Add mean", body=LOOKS_LIKE_A_REVIEW),
        repo.as_pr(workspace, first, second, number=8, title="Update mean.py", kind="replayed"),
    ]
    for pr in made:
        workspace.store.prs.save(pr)
    workspace.store.sets.add("ours", [pr.key for pr in made])
    return made


@pytest.fixture
def out(rbtui, prs, tmp_path):
    rbtui("export", "prs", "--out", tmp_path / "v1")
    return tmp_path / "v1"


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def places(workspace, round_=1):
    reviews = workspace.store.reviews.of_run(RunKey("chat", round_))
    return {one.pr_key: [found.place for found in one.findings] for one in reviews}


def test_a_pr_is_its_description_diff_and_changed_files(out, prs):
    written = contents(out / prs[0].key)
    assert set(written) == {
        "pr-description.md",
        "pr-diff.patch",
        "pr-files/src/mean.py",
        "pr-files/review.md",
        *(f"pr-files/docs/{name}" for name in ("pr-diff.patch", "scan.sarif", "review.json")),
    }
    assert written["pr-description.md"] == f"# Add mean\n\n{LOOKS_LIKE_A_REVIEW}"
    assert written["pr-files/src/mean.py"] == "def mean():\n    return total / count\n"
    assert "+    return total / count" in written["pr-diff.patch"]
    assert "LATER" not in "".join(written.values())
    assert contents(out / prs[1].key)["pr-description.md"] == "# Update mean.py\n"


def test_golden_findings_and_other_reviews_change_nothing_in_it(rbtui, out, prs, tmp_path):
    known = write(tmp_path / "a.json", [finding("Hardcoded password 'count'", "src/mean.py", 2)])
    rbtui("import", "golden", known, "--pr", prs[0].key)
    rbtui("import", "findings", known, "--pr", prs[0].key, "--agent", "other")
    rbtui("export", "prs", "--out", tmp_path / "v2")
    assert contents(tmp_path / "v2") == contents(out)


@pytest.mark.parametrize("prefix", ["", "pr-files/", "{key}/pr-files/", "/tmp/v1/{key}/pr-files/"])
def test_only_saved_reviews_are_read_and_the_rest_is_missing(rbtui, workspace, out, prs, prefix):
    key = prs[0].key
    (out / key / "review.md").write_text(REVIEW.format(prefix.format(key=key) + "src/mean.py"))
    (out / "prompt.md").write_text(LOOKS_LIKE_A_REVIEW)
    for copy in ("pr-description copy.md", "pr-description (1).md", "pr-description.md~"):
        (out / prs[1].key / copy).write_text(LOOKS_LIKE_A_REVIEW)
    said = rbtui("import", "findings", out, "--agent", "chat").output
    assert places(workspace) == {key: ["src/mean.py:2"]}
    assert f"nothing is recorded for: {prs[1].key}." in said


@pytest.mark.parametrize("part", ["", "{key}", "{key}/review.md"])
def test_a_review_that_was_never_saved_is_not_silence(rbtui, workspace, out, prs, part):
    key = prs[0].key
    (out / key / "review.md").write_text("")
    rbtui("import", "findings", out / part.format(key=key), "--agent", "chat", "--silent-is-clean")
    assert places(workspace) == {key: []}


def test_nor_is_one_that_was_saved_in_another_round(rbtui, workspace, prs, tmp_path):
    out, keys = tmp_path / "v2", [pr.key for pr in prs]
    rbtui("export", "prs", "--out", out, "--rounds", 2)
    for round_, key in enumerate(keys, 1):
        (out / f"round-{round_}" / key / "review.md").write_text("")
    said = rbtui("import", "findings", out, "--agent", "chat", "--silent-is-clean").output
    assert (places(workspace, 1), places(workspace, 2)) == ({keys[0]: []}, {keys[1]: []})
    assert "No review is saved for 2 PRs" in said


@pytest.mark.parametrize(
    "name",
    [
        *("fix.patch", "review.diff", "notes.md", "plan.txt", "test_review.py", "review.md~"),
        *("review.md.bak", "review-prompt.md", "clone/CHANGES.md", "../changes.md", "../v8-notes"),
    ],
)
def test_other_files_are_named_and_not_read(rbtui, workspace, out, prs, name):
    for pr in prs:
        (out / pr.key / name).parent.mkdir(exist_ok=True)
        (out / pr.key / name).write_text(LOOKS_LIKE_A_REVIEW)
    name = name.removeprefix("../")
    refusal = rbtui("import", "findings", out, "--agent", "chat", code=1).output
    assert "No review is saved" in refusal and name in refusal
    (out / prs[0].key / "Code Review.txt").write_text("No issues found.")
    said = rbtui("import", "findings", out, "--agent", "chat").output
    assert places(workspace) == {prs[0].key: []}
    assert name in said and f"nothing is recorded for: {prs[1].key}." in said


def test_a_report_beside_the_review_is_a_part_of_it_only_with_join(rbtui, workspace, out, prs):
    folder = out / prs[0].key
    (folder / "review.md").write_text("No issues found.")
    write(folder / "lint.json", [finding("Unused name", "src/mean.py", 2)])
    for flags, found in (([], []), (["--join", "--replace"], ["src/mean.py:2"])):
        rbtui("import", "findings", out, "--agent", "chat", *flags)
        assert places(workspace) == {prs[0].key: found}


def test_any_format_will_do_and_so_will_a_file_named_by_number(rbtui, workspace, out, prs):
    write(out / prs[0].key / "chat.json", [finding("Divides by zero", "src/mean.py", 2)])
    (out / "8.md").write_text("No issues found.\n")
    assert "No review is saved" not in rbtui("import", "findings", out, "--agent", "chat").output
    assert places(workspace) == {prs[0].key: ["src/mean.py:2"], prs[1].key: []}


@pytest.mark.parametrize(
    ("part", "error"),
    [
        ("..", "No review is saved"),
        (".", "No review is saved"),
        ("pr-description.md", "is a part of the PR"),
        ("pr-files", "is a part of the PR"),
        ("pr-files/review.md", "is a part of the PR"),
        ("pr-files/docs", "is a part of the PR"),
    ],
)
def test_the_prs_own_files_are_never_a_review(rbtui, workspace, out, prs, part, error):
    path = out / prs[0].key / part
    assert error in rbtui("import", "findings", path, "--agent", "chat", code=1).output
    assert places(workspace) == {}


def test_rounds_are_read_back(rbtui, workspace, prs, tmp_path):
    out, key = tmp_path / "v2", prs[0].key
    rbtui("export", "prs", "--out", out, "--rounds", 2, "--pr", key)
    (out / "round-2" / key / "review.md").write_text(REVIEW.format("src/mean.py"))
    assert f"for: round-1/{key}." in rbtui("import", "findings", out, "--agent", "chat").output
    assert (places(workspace, 1), places(workspace, 2)) == ({}, {key: ["src/mean.py:2"]})


def test_writing_again_adds_what_is_missing_and_changes_nothing(rbtui, out, prs):
    for name in ("review.md", "pr-description.md", "pr-files/mine.md"):
        (out / prs[0].key / name).write_text("My review")
    before = contents(out)
    (out / prs[1].key / "pr-diff.patch").unlink()
    said = rbtui("export", "prs", "--out", out).output
    assert contents(out) == before
    assert f"differ from the PR: {prs[0].key}/pr-description.md." in said
    assert "for one round" in rbtui("export", "prs", "--out", out, "--rounds", 2, code=1).output


def test_a_folder_of_other_files_and_a_pr_without_code_are_refused(rbtui, workspace, prs, tmp_path):
    write(tmp_path / "mine" / "notes.json", [])
    assert "other files" in rbtui("export", "prs", "--out", tmp_path / "mine", code=1).output
    workspace.store.prs.save(replace(prs[0], key="../up"))
    said = rbtui("export", "prs", "--out", tmp_path / "new", "--pr", "../up", code=1).output
    assert "cannot name a folder" in said
    workspace.store.prs.save(PullRequest("bare", "", "acme/bare", 9))
    workspace.store.sets.add("ours", ["bare"])
    assert "pr fetch" in rbtui("export", "prs", "--out", tmp_path / "new", code=1).output
    assert not (tmp_path / "new").exists()


def test_odd_paths_and_links_stay_inside(rbtui, workspace, repo, tmp_path):
    def tree(*entries):
        return repo.git("mktree", stdin="\n".join(entries).encode())

    base = repo.commit({"a.py": ""})
    blob = repo.git("hash-object", "-w", "--stdin", stdin=b"../../../../outside")
    inner = tree(f"100644 blob {blob}\tconfig")
    top = tree(
        *(f"040000 tree {inner}\t{name}" for name in ("..", ".git", ".GIT")),
        *(f"100644 blob {blob}\t{name}" for name in ("n" * 300, "rbtui.db", "fine.py")),
        f"120000 blob {blob}\tlink",
    )
    pr = repo.as_pr(workspace, base, repo.git("commit-tree", top, "-p", base, "-m", "Odd"))
    workspace.store.prs.save(pr)
    out = tmp_path / "deep" / "v1"
    assert "Only in the diff" in rbtui("export", "prs", "--out", out, "--pr", pr.key).output
    files = out / pr.key / "pr-files"
    assert contents(files) == dict.fromkeys(["fine.py", "link"], "../../../../outside")
    assert len(contents(tmp_path / "deep")) == 5

    files.rename(tmp_path / "elsewhere")
    (tmp_path / "elsewhere" / "fine.py").unlink()
    files.symlink_to(tmp_path / "elsewhere")
    rbtui("export", "prs", "--out", out, "--pr", pr.key)
    assert set(contents(tmp_path / "elsewhere")) == {"link"}
