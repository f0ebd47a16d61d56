import pytest

from rbtui.tui.widgets.completion import complete_path


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("", ["fixes.csv", "src/"]),
        ("s", ["src/"]),
        (".", [".hidden"]),
        ("~", ["~/"]),
        ("~/src/a", ["~/src/a [b].txt", "~/src/app/"]),
        ("src/a [", ["src/a [b].txt"]),
        ("nowhere/", []),
        ("fixes.csv/", []),
        ("~no-such-user/", []),
        ("a\0/", []),
    ],
)
def test_a_path_is_completed_as_it_was_begun(tmp_path, monkeypatch, typed, found):
    (tmp_path / "src" / "app").mkdir(parents=True)
    for name in ("fixes.csv", ".hidden", "src/a [b].txt", "src/a\x1b[2J"):
        (tmp_path / name).touch()
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    assert complete_path(typed) == found
