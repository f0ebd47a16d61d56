"""The view reads the files on screen, however many have marks."""

import pytest

from tests.support.diff_view import code_of, mark, viewing

BODY = "".join(f"line_{n} = {n}\n" for n in range(1, 41))


@pytest.mark.parametrize("changed", [True, False], ids=["changed files", "untouched files"])
async def test_only_files_in_view_are_read(tmp_path, monkeypatch, changed):
    names = [f"f{n:03}.txt" for n in range(200)]
    after = dict.fromkeys(names if changed else ["other.txt"], BODY.replace("= 2\n", "= two\n"))
    code = code_of(tmp_path, dict.fromkeys(names, BODY), after)
    read, real = set(), code.mirror.read
    monkeypatch.setattr(code.mirror, "read", lambda at, path: read.add(path) or real(at, path))
    async with viewing(code, [mark(name, name, 30) for name in names]) as app:
        assert "f000.txt" in read and len(read) <= 6
        app.view.reveal("f150.txt")
        await app.settle()
        assert app.view.location() == ("f150.txt", 30)
        assert "line_30 = 30" in app.cursor_row
        assert len(read) <= 20
