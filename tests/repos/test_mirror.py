import os
import shutil
import subprocess
import sys

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.prs.diffs import split_lines
from rbtui.core.prs.patches import decode_code
from rbtui.repos.bundles import unbundle, write_bundle
from rbtui.repos.checkout import make_checkout
from rbtui.repos.mirror import Mirror
from rbtui.repos.sources import open_folder
from tests.support.git import Repo, git

TEN = "".join(f"line {number}\n" for number in range(1, 11))
NAMES = ["x b/y.txt", "é ü.py", 'say "hi".txt', "tab\there", "new\nline", "-rf", ":(top)*", "a:b"]


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path / 'odd: "place"' / "app")


def mirrored(folder, tmp_path, *commits):
    mirror = Mirror.create(tmp_path / "mirror.git")
    finish(mirror.copy_from(open_folder(folder), commits))
    return mirror


def test_every_kind_of_change_is_read(repo, tmp_path):
    base = repo.commit(
        {
            "moved.txt": TEN,
            "gone.txt": "bye\n",
            "logo.png": b"\0\1",
            "run.sh": "go\n",
            "link": "a\n",
        }
    )
    repo.write({"link": None})
    (repo.path / "link").symlink_to("run.sh")
    (repo.path / "run.sh").chmod(0o755)
    head = repo.commit(
        {"moved.txt": None, "to/moved.txt": TEN + "11\n", "gone.txt": None, "logo.png": b"\0\2"}
        | {"empty": ""}
    )
    files = {file.path: file for file in mirrored(repo.path, tmp_path, head).diff(base, head)}

    assert {path: (f.change, f.count("+"), f.count("-")) for path, f in files.items()} == {
        "empty": ("added", 0, 0),
        "gone.txt": ("deleted", 0, 1),
        "link": ("retyped", 1, 1),
        "logo.png": ("modified", 0, 0),
        "run.sh": ("modified", 0, 0),
        "to/moved.txt": ("renamed", 1, 0),
    }
    assert [path for path, file in files.items() if file.binary] == ["logo.png"]
    assert (files["run.sh"].old_mode, files["run.sh"].new_mode) == ("100644", "100755")
    assert files["to/moved.txt"].old_path == "moved.txt"


def test_awkward_names_and_content_keep_their_lines(repo, tmp_path):
    contents = {name: f"in {index}\n".encode() for index, name in enumerate(NAMES)} | {
        "crlf.txt": b"one\r\ntwo\r\n",
        "latin.txt": "le café\nest fermé\n".encode("cp1252"),
        "breaks.txt": b"lone\rcr\x0cfeed\n\n\nno newline",
        "patch.diff": b"diff --git a/x b/x\n@@ -1 +1 @@\nBinary files differ\n\\ No newline\n",
        "late nul.txt": b"x\n" * 5000 + b"\0\0\n",
    }
    base = repo.commit()
    head = repo.commit(contents)
    mirror = mirrored(repo.path, tmp_path, head)

    files = {file.path: file for file in mirror.diff(base, head)}
    assert set(files) == set(mirror.paths(head)) == set(contents)
    for name, content in contents.items():
        assert mirror.read(head, name) == content
        shown = [(line.new, line.text) for hunk in files[name].hunks for line in hunk.lines]
        assert shown == list(enumerate(split_lines(decode_code(content)), 1))
    assert [line.text for line in files["latin.txt"].hunks[0].lines] == ["le café", "est fermé"]
    for absent in ("absent", "x b", "", "../up", "nul\0", "\ud800", "long" * 50_000):
        assert mirror.read(head, absent) is None


def test_a_hunk_is_read_in_the_encoding_of_its_whole_file(repo, tmp_path):
    start = "# Возможно разыменование нулевого указателя\n" * 20 + "pass\n" * 10
    chinese = "# 文件没有关闭，导致资源泄漏\n"
    base = repo.commit({"a.py": f"{start}# я\n".encode("cp1251"), "b.py": chinese.encode("gbk")})
    head = repo.commit({"a.py": f"{start}# и\n".encode("cp1251"), "b.py": chinese.encode()})
    files = mirrored(repo.path, tmp_path, head).diff(base, head)
    changed = [[line.text for line in file.hunks[0].lines if line.kind != " "] for file in files]
    assert changed == [["# я", "# и"], [chinese.strip()] * 2]


def test_a_name_that_is_not_utf8_is_listed_and_read(repo, tmp_path):
    base = repo.commit()
    blob = repo.git("hash-object", "-w", "--stdin", stdin=b"text\n")
    tree = repo.git("mktree", "-z", stdin=f"100644 blob {blob}\t".encode() + b"caf\xe9.txt\0")
    head = repo.git("commit-tree", tree, "-p", base, "-m", "Add")
    mirror = mirrored(repo.path, tmp_path, head)

    (file,) = mirror.diff(base, head)
    assert file.path == "caf\\xe9.txt"
    assert mirror.read(head, file.path) == b"text\n"


def test_the_diff_has_three_dots_and_ignores_the_users_settings(repo, tmp_path, monkeypatch):
    repo.commit({"a.txt": TEN + "\n" + TEN})
    repo.branch("feature")
    head = repo.commit({"a.txt": TEN + "\nnew\n" + TEN, ".gitattributes": "* -diff\n"})
    repo.switch("main")
    base = repo.commit({"later.txt": "on main\n"})
    expected = repo.git("diff", f"{base}...{head}")
    (tmp_path / "config").write_text("[diff]\nsuppressBlankEmpty = true\nnoprefix = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    monkeypatch.setenv("GIT_DIFF_OPTS", "-u0")
    monkeypatch.setenv("GIT_OBJECT_DIRECTORY", str(tmp_path / "nowhere"))

    mirror = mirrored(repo.path, tmp_path, base, head)

    assert mirror.patch(base, head).decode() == expected + "\n"
    assert [file.path for file in mirror.diff(base, head)] == [".gitattributes", "a.txt"]
    assert os.environ["GIT_DIFF_OPTS"] == "-u0"


def test_kept_commits_outlive_garbage_collection(repo, tmp_path):
    head = repo.commit({"a": "1"})
    mirror = mirrored(repo.path, tmp_path, head)
    git(mirror.path, "gc", "--prune=now")
    assert mirror.has_commit(head)
    assert not mirror.has_commit("f" * 40)
    assert not mirror.has_commit("--all")


def test_a_checkout_holds_nothing_later_and_runs_nothing(repo, tmp_path, monkeypatch):
    base = repo.commit({"a.txt": "one\n"})
    (repo.path / "escape").symlink_to(tmp_path)
    attributes = "* filter=spy text eol=crlf ident -diff\n"
    head = repo.commit({"a.txt": "$Id$\n", ".gitattributes": attributes})
    later = repo.commit({"a.txt": "the fix\n"})
    mirror = mirrored(repo.path, tmp_path, later)
    ran = tmp_path / "ran"
    (tmp_path / "config").write_text(f'[filter "spy"]\nsmudge = touch {ran}\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))

    dest = tmp_path / "checkout"
    make_checkout(mirror, base, head, dest)

    assert git(dest, "rev-parse", "HEAD", "base").split() == [head, base]
    assert git(dest, "status", "--porcelain") == ""
    assert "+$Id$" in git(dest, "diff", "base...HEAD")
    assert (dest / "a.txt").read_bytes() == b"$Id$\n"
    assert not (dest / "escape").is_symlink()
    assert not ran.exists()
    held = git(dest, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)").split()
    behind = repo.git("rev-list", "--objects", "--no-object-names", head).split()
    assert sorted(held) == sorted(behind)
    files = [path for path in (dest / ".git").rglob("*") if path.is_file()]
    assert not any(b"mirror.git" in path.read_bytes() for path in files)
    with pytest.raises(RbtuiError, match="not an empty folder"):
        make_checkout(mirror, base, head, dest)


def test_shallow_history_survives_copies_and_bundles_and_can_be_deepened(repo, tmp_path):
    commits = [repo.commit({"a.txt": f"{number}\n"}) for number in range(5)]
    base, head = commits[-2:]
    git(tmp_path, "clone", "--depth=2", repo.path.as_uri(), "shallow")
    mirror = mirrored(tmp_path / "shallow", tmp_path, base, head)
    assert mirror.shallow_commits() == {base}

    make_checkout(mirror, base, head, tmp_path / "checkout")
    assert git(tmp_path / "checkout", "rev-list", "HEAD").split() == [head, base]
    finish(write_bundle(mirror, [base, head], tmp_path / "ours.bundle"))
    git(tmp_path / "shallow", "bundle", "create", tmp_path / "gits.bundle", "--all")
    for name in ("ours", "gits"):
        restored = Mirror.create(tmp_path / f"{name}.git")
        finish(unbundle(restored, tmp_path / f"{name}.bundle"))
        assert restored.patch(base, head) == mirror.patch(base, head)
        git(restored.path, "fsck", "--full")

    finish(mirror.copy_from(open_folder(repo.path), [head]))
    assert mirror.whole
    assert mirror.roots(head) == commits[:1]


def test_a_source_that_lacks_a_file_still_serves_and_a_whole_one_fills_the_gap(repo, tmp_path):
    first = repo.commit({"a.txt": "1\n"})
    base = repo.commit({"big.txt": "large\n"})
    head = repo.commit({"a.txt": "2\n"})
    blob = repo.git("rev-parse", "HEAD:big.txt")
    shutil.copytree(repo.path, tmp_path / "partial")
    (tmp_path / "partial/.git/objects" / blob[:2] / blob[2:]).unlink()

    mirror = mirrored(tmp_path / "partial", tmp_path, base, head)
    assert [file.path for file in mirror.diff(base, head)] == ["a.txt"]
    with pytest.raises(RbtuiError, match="pr fetch"):
        mirror.diff(first, head)
    make_checkout(mirror, base, head, tmp_path / "checkout")
    assert (tmp_path / "checkout/a.txt").read_text() == "2\n"
    assert git(tmp_path / "checkout", "status", "--porcelain") == ""

    finish(mirror.copy_from(open_folder(repo.path), [base, head]))
    assert mirror.read(head, "big.txt") == b"large\n"


def test_gitpython_loads_lazily_and_a_missing_git_is_explained(tmp_path):
    script = (
        "import sys, pathlib, rbtui.flows.prs.code as code\n"
        "assert 'git' not in sys.modules\n"
        "code.Mirror.create(pathlib.Path('m.git'))"
    )
    env = os.environ | {"PATH": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, env=env, capture_output=True, text=True
    )
    assert "RbtuiError: Git was not found" in done.stderr
