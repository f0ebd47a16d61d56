"""What a replay shows, and what it must not."""

import pytest

from rbtui.flows.prs.code import require_code
from rbtui.flows.workspace import Workspace
from tests.support.git import Repo, git
from tests.support.mining import CART, NO_GUARD, SKIPS_FIRST, Team, traced

OTHERS = "".join(f"\n\ndef other_{n}(value):\n    return value * {n}\n" for n in range(40))


@pytest.fixture
def team(tmp_path):
    """Its first commit has the faults, so there is no PR to trace them to."""
    team = Team.__new__(Team)
    Repo.__init__(team, tmp_path / "shop")
    team.commit({"cart.py": CART + OTHERS, "tests/test_cart.py": "pass\n"}, "Start")
    return team


def replayed(workspace, team, fixes, title="Totals skip an item"):
    [row] = traced(workspace, team, f"CVE-2020-1234,{title},high,CWE-193,{fixes}").rows
    assert (row.route, row.golden.pr.kind) == ("replayed", "replayed")
    return row.golden.finding, require_code(workspace, row.golden.pr)


def test_the_fault_is_new_code_among_other_new_code(workspace, team):
    before = team.head
    fix = team.commit(team.edited("cart.py", *SKIPS_FIRST), "Count all")
    finding, code = replayed(workspace, team, fix)
    [file] = code.diff()
    added = code.changed_lines("cart.py")
    assert finding.place == "cart.py:7" and set(range(4, 10)) <= added
    assert 40 <= len(added) < 50 and file.count("-") == 0
    assert code.mirror.changes(before, code.pr.head) == []
    compile(code.old_text("cart.py"), "cart.py", "exec")


def test_nothing_that_a_reviewer_gets_tells_of_the_fix(workspace, team, tmp_path):
    team.commit({"docs/advisories.md": "CVE-2020-1234: totals are short\n"}, "Announce it")
    team.commit({"tests/test_more.py": "assert first_item\n"}, "A failing test for CVE-2020-1234")
    *_, fix = team.open(
        2,
        ("Show the fault", {"tests/test_cart.py": "assert first_item_counts()\n"}),
        ("Count all", team.edited("cart.py", *SKIPS_FIRST) | {"CHANGES.md": "Short totals\n"}),
    )
    team.land(2, "Count all")
    _, code = replayed(workspace, team, fix)
    code.checkout(checkout := tmp_path / "checkout")
    everything = git(checkout, "cat-file", "--batch-all-objects", "--batch")
    everything += repr((code.pr.key, code.pr.title, code.pr.body, code.pr.url))
    for telling in ("CVE", "first_item", "otals", "Count all", SKIPS_FIRST[1], fix, "replay"):
        assert telling not in everything
    assert git(checkout, "rev-list", "--all", "--count") == "2"
    assert (checkout / "tests/test_cart.py").read_text() == "pass\n"


def test_it_is_the_same_in_every_workspace_and_leaves_the_clone_alone(workspace, team, tmp_path):
    fix = team.commit(team.edited("cart.py", *NO_GUARD), "Mind empty carts")
    objects = team.git("cat-file", "--batch-all-objects", "--batch-check")
    finding, code = replayed(workspace, team, fix)
    with Workspace(tmp_path / "other") as other:
        again, other_code = replayed(other, team, fix)
    assert (again.id, other_code.pr) == (finding.id, code.pr) and finding.place == "cart.py:13-14"
    assert team.git("cat-file", "--batch-all-objects", "--batch-check") == objects


def test_of_several_fixes_none_is_in_it(workspace, team):
    before = team.head
    first = team.commit(team.edited("cart.py", *NO_GUARD), "Mind empty carts")
    second = team.commit(team.edited("cart.py", *SKIPS_FIRST), "Count all")
    _, code = replayed(workspace, team, f"{second} {first}")
    assert code.mirror.changes(before, code.pr.head) == []
    assert {7, 14} <= code.changed_lines("cart.py")


def test_bytes_and_modes_are_kept(workspace, tmp_path):
    team, path = Repo(tmp_path / "shop"), "my [odd] ü.sh"
    others = "".join(f"f{n}() {{\r\n  echo {n}\r\n}}\r\n" for n in range(40))
    script = f"# caf\xe9\r\n{others}run() {{\r\n  eval $1\r\n}}".encode("latin-1")
    team.write({path: script})
    (team.path / path).chmod(0o755)
    team.commit()
    fix = team.commit({path: script.replace(b"eval $1", b'"$1"')}, "Quote it")
    finding, code = replayed(workspace, team, fix)
    [file] = code.diff()
    assert (finding.place, file.old_mode, file.count("-")) == (f"{path}:123", file.new_mode, 0)
    assert script.startswith(code.mirror.read(code.pr.base, path))
