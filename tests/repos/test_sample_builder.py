import subprocess

from rbtui.repos.mirror import Mirror
from rbtui.repos.sample_builder import build_commits

BASE = {"a.txt": "one\n", "gone.txt": "old\n"}
HEAD = {"a.txt": "one\ntwo é\n", "new folder/b.txt": "data 3\ncommit\n"}


def test_the_commits_hold_exactly_the_trees(tmp_path):
    mirror = Mirror.create(tmp_path / "mirror")
    base, head = build_commits(mirror, BASE, HEAD, "Add two")
    for commit, tree in ((base, BASE), (head, HEAD)):
        assert {path: mirror.read(commit, path).decode() for path in mirror.paths(commit)} == tree
    assert mirror.merge_base(base, head) == base
    subprocess.run(["git", "--git-dir", mirror.path, "fsck", "--strict"], check=True)


def test_shas_ignore_the_users_git_settings_and_earlier_builds(tmp_path, monkeypatch):
    plain = Mirror.create(tmp_path / "plain")
    expected = build_commits(plain, BASE, HEAD, "Add two")
    assert build_commits(plain, BASE, HEAD, "Add two") == expected

    config = tmp_path / "gitconfig"
    config.write_text(
        "[core]\nautocrlf = true\n[commit]\ngpgsign = true\n[i18n]\ncommitEncoding = latin1\n"
        "[init]\ndefaultObjectFormat = sha256\n"
    )
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_DEFAULT_HASH", "sha256")
    monkeypatch.setenv("GIT_AUTHOR_NAME", "tester")
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert build_commits(Mirror.create(tmp_path / "other"), BASE, HEAD, "Add two") == expected
