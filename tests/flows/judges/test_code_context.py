from rbtui.core.records import Finding
from rbtui.flows.judges.code_context import code_context
from rbtui.judge.base import CodeContext
from rbtui.judge.chat.prompts import FLAG
from tests.support.git import Repo
from tests.support.records import add_pr

STEPS = "".join(f"    step({n})\n" for n in range(10))
SOURCE = f"def old():\n    return 0\n\n\ndef long():\n{STEPS}    return 1\n"


def test_the_hunk_and_the_enclosing_function(workspace, tmp_path):
    repo = Repo(tmp_path / "repo")
    base = repo.commit({"a.py": SOURCE, "gone.py": "x = 1\n"})
    new = "def new():\n    pass\n"
    head = repo.commit(
        {"a.py": SOURCE.replace("return 1", "return 2"), "b.py": new, "gone.py": None}
    )
    context = code_context(workspace, repo.as_pr(workspace, base, head))

    changed = context(Finding("", "./a.py", 16, 16))
    assert changed.hunk.endswith(f"-    return 1\n+    return 2{FLAG}")
    assert changed.enclosing.startswith("def long():") and "old" not in changed.enclosing
    assert context(Finding("", "a.py", 2, 2)) == CodeContext("", f"def old():\n    return 0{FLAG}")
    assert context(Finding("", "b.py", 2, 2)) == CodeContext(f"+def new():\n+    pass{FLAG}")
    assert context(Finding("", "gone.py", 1, 1)) == CodeContext("-x = 1")
    for nowhere in (Finding(""), Finding("", "absent.py", 1, 1), Finding("", "a.py", 900, 900)):
        assert context(nowhere) == CodeContext()


def test_a_pr_without_code(workspace):
    assert code_context(workspace, add_pr(workspace))(Finding("", "a.py", 1, 1)) == CodeContext()
