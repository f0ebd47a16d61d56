from types import SimpleNamespace

import pytest

from rbtui.core.records import Review, RunKey
from tests.support.git import Repo
from tests.support.records import add_golden, add_links, finding, golden

SOURCE = "".join(f"value_{n} = {n}\n" for n in range(1, 61))


@pytest.fixture
def small(workspace, tmp_path):
    """One PR with code. `alpha` leads, but only by a match that the judge is unsure of."""
    repo = Repo(tmp_path / "repo")
    base = repo.commit({"app.py": SOURCE})
    head = repo.commit({"app.py": SOURCE.replace("= 5\n", "= eval(text)\n"), "new.py": "x = 1\n"})
    pr = repo.as_pr(workspace, base, head)
    store = workspace.store
    store.prs.save(pr)
    store.sets.add("main", [pr.key])
    goldens = add_golden(
        workspace,
        pr,
        golden("eval runs untrusted text", line=5, category="security"),
        golden("the socket is never closed", line=40, severity="medium"),
        golden("the name is misleading", line=20, severity="low"),
        golden("division may overflow", False, line=30),
    )
    reviews = {
        "alpha": [
            finding("code injection through eval", 5),
            finding("a connection may stay open", 41),
            finding("rename this constant", 20),
            finding("missing docstring", 1, severity="low"),
        ],
        "beta": [
            finding("eval is dangerous here", 5),
            finding("socket leak on error", 40),
            finding("the password is logged", 55, severity="high"),
            finding("the password is logged", 55, severity="high"),
        ],
    }
    stored = {
        a: store.reviews.save(Review(RunKey(a), pr.key, tuple(f))).findings
        for a, f in reviews.items()
    }
    add_links(
        workspace, stored["alpha"], goldens, {(0, 0), (1, 1), (2, 2)}, {(1, 1): 0.55, (2, 2): 0.7}
    )
    add_links(workspace, stored["beta"], goldens, {(0, 0), (1, 1)})
    return SimpleNamespace(pr=pr, golden=goldens, repo=repo, **stored)


@pytest.fixture
def stored(workspace):
    """People's verdicts so far, as (kind, subject, value, other)."""
    return lambda: [verdict.change[:4] for verdict in workspace.store.decisions.all()]
