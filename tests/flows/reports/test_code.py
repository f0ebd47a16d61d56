import pytest

from rbtui.core.secrets.masking import Mask
from rbtui.flows.prs.code import mirror_of
from rbtui.flows.reports.code import Excerpt, add_code
from rbtui.formats.reports.model import Topic
from tests.support.git import Repo

SOURCE = (
    'def first():\n    """Begins here.\n' + "    if this were code\n" * 10 + '    """\n'
    + "    step()\n" * 10 + "    return 1\n"
)  # fmt: skip


@pytest.mark.parametrize("quick", [False, True])
def test_excerpts_are_highlighted_as_in_their_file(workspace, tmp_path, quick):
    repo = Repo(tmp_path / "app")
    base = repo.commit({"README": "x\n"})
    files = {"lib/a b.py": SOURCE, "logo.png": b"\0\1\n", "é.txt": "last\r\n", "empty": ""}
    pr = repo.as_pr(workspace, base, repo.commit(files))
    nothing = [("gone 12", 1), ("lib", 1), ("logo.png", 1), ("empty", 1), ("../x", 1), ("a\nb", 1)]
    places = [*nothing, ("é.txt", 99), ("lib/a b.py", 7), ("lib/a b.py", 24), ("é.txt", 1)]
    excerpts = [Excerpt(Topic(), path, line, line) for path, line in places]
    add_code(mirror_of(workspace, pr.nwo), pr, excerpts, quick, Mask())
    *without, docstring, ending, text = (excerpt.topic.code for excerpt in excerpts)
    assert not any(without)
    assert [line.tokens for line in docstring] == [[("    if this were code", "string")]] * 5
    assert [(line.number, line.flagged) for line in ending] == [
        (22, False),
        (23, False),
        (24, True),
    ]
    assert ("return", "keyword") in ending[-1].tokens
    assert [line.tokens for line in text] == [[("last", None)]]
