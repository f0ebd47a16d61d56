"""Finding each row's fix."""

import json

import pytest

from rbtui.core.golden.bugs import bug_of
from rbtui.core.progress import finish
from rbtui.flows.mining.trace import TracePlan, trace
from tests.support.git import git
from tests.support.mining import CART, NO_GUARD, SKIPS_FIRST, Team, rows, shop, traced

TRAVERSAL = ("+ name", "+ basename(name)")


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path / "shop")
    team.squash(1, "Add a cart", {"cart.py": CART, "version.py": '__version__ = "1.0"\n'})
    return team


def outcomes(done):
    return [(row.id, row.golden.finding.place if row.golden else row.status) for row in done.rows]


def test_every_row_gets_a_receipt_in_its_order(workspace, team):
    by_commit = team.commit(team.edited("cart.py", *SKIPS_FIRST), "Change the loop")
    team.squash(7, "Mind empty carts", team.edited("cart.py", *NO_GUARD))
    team.commit(team.edited("cart.py", *TRAVERSAL), "Tidy up\n\nSee CVE-2020-1234.")
    notes = team.commit({"README.md": "Fixed: CVE-2020-1234 and CVE-2020-9999\n"}, "CVE-2020-9999")
    release = team.commit({"version.py": '__version__ = "1.1"\n'}, "Version 1.1")
    done = traced(
        workspace,
        team,
        f"A-1,Short totals,,,{'f' * 40}",
        f"A-2,Short totals,,,{by_commit[:9]}",
        "A-3,Mangled,,,1.23457E+11",
        "A-4,Empty carts,,,https://github.example/acme/shop/pull/7",
        "CVE-2020-1234,Reads any file,,,",
        "CVE-2020-9999,Only announced,,,",
        f"A-5,Notes,,,{notes}",
        f"A-6,A release,,,{release}",
    )
    assert outcomes(done) == [
        ("A-1", "unknown commit"),
        ("A-2", "cart.py:7"),
        ("A-3", "bad row"),
        ("A-4", "cart.py:13-14"),
        ("CVE-2020-1234", done.rows[4].golden.finding.place),
        ("CVE-2020-9999", "no fix found"),
        ("A-5", "no code fixed"),
        ("A-6", "no code fixed"),
    ]
    assert done.rows[4].golden.finding.start_line in (18, 20)  # as written, or before its fix
    assert all(row.reason for row in done.rows) and "ffffffff" in done.rows[0].reason
    assert done.summary()[0].startswith("Proposed 3 of 8 rows")


def test_a_backport_is_the_same_fix(workspace, team):
    team.branch("stable")
    team.switch("main")
    fix = team.squash(2, "Count the first item", team.edited("cart.py", *SKIPS_FIRST))
    team.switch("stable")
    team.commit({"old.py": "x = 1\n"})
    backport = team.squash(3, "[1.x] Count the first item", team.edited("cart.py", *SKIPS_FIRST))
    team.switch("main")
    (listed := team.path.parent / "commits.txt").write_text(f"{backport}\n{fix}\n")
    done = finish(trace(workspace, TracePlan(str(team.path), [listed])))
    [row] = rows(workspace)
    assert [one.id for one in done.rows] == [backport, fix]
    assert [one.golden for one in done.rows] == [row, row]
    assert row.finding.source["sources"][0]["fixes"] == [fix]


def test_two_advisories_of_one_fault_are_one_finding_and_a_bad_file_is_a_row(workspace, team):
    fix = team.commit(team.edited("cart.py", *TRAVERSAL), "Tidy up")
    (folder := team.path.parent / "osv").mkdir()
    link = [{"type": "FIX", "url": f"https://github.example/acme/shop/commit/{fix}"}]
    for name, more in {
        "GHSA-2222-3333-4444": {"summary": "Reads any file"},
        "PYSEC-2020-1": {"references": link},
    }.items():
        record = {"id": name, "modified": "2020", "details": "", "aliases": ["CVE-2020-1234"]}
        (folder / f"{name}.json").write_text(json.dumps(record | more))
    (folder / "broken.json").write_text("{")
    done = finish(trace(workspace, TracePlan(str(team.path), [folder])))
    assert [row.status for row in done.rows] == ["proposed", "proposed", "bad row"]
    [row] = rows(workspace)
    assert row.finding.message.startswith("Reads any file")


def test_without_a_file_the_messages_name_the_fixes(workspace, team):
    culprit = team.head
    team.commit(team.edited("cart.py", *TRAVERSAL), "Merge commit from fork\n\nGHSA-2222-3333-4444")
    trailer = team.commit(
        team.edited("cart.py", *SKIPS_FIRST), f"Count all\n\nFixes: {culprit[:12]}"
    )
    team.commit(team.edited("cart.py", *NO_GUARD), "Fix empty carts")
    team.commit({"version.py": "LIB = 2\n"}, "Bump lib\n\nIt fixes CVE-2020-1234.")
    cache = team.squash(
        2, "Cache", {"cache.py": "PRICES = {}\n\ndef get(key):\n    return PRICES[key]\n"}
    )
    revert = team.commit({"cache.py": None}, f'Revert "Cache"\n\nThis reverts commit {cache}.')
    done = traced(workspace, team)
    assert [row.id for row in done.rows] == ["GHSA-2222-3333-4444", trailer, revert]
    assert [(row.route, row.golden.pr.number) for row in done.rows[1:]] == [
        ("traced", 1),
        ("traced", 2),
    ]
    assert bug_of(done.rows[0].golden.finding).id == "GHSA-2222-3333-4444"


def test_a_history_with_no_such_message_says_what_to_do(workspace, team):
    done = traced(workspace, team)
    assert done.rows == [] and "rbtui golden mine" in done.summary()[-1]
    assert workspace.store.sets.names() == []


def test_a_shallow_clone_replays_what_it_has(workspace, tmp_path):
    team = shop(tmp_path / "shop")
    git(tmp_path, "clone", "--depth=2", team.path.as_uri(), "shallow")
    fixes = [team.git("rev-parse", name) for name in ("HEAD~2", "HEAD~", "HEAD")]
    lines = (f"A-{n},Fault,,,{sha}" for n, sha in enumerate(fixes))
    done = traced(workspace, team, *lines, source=tmp_path / "shallow")
    assert [row.route or row.status for row in done.rows] == [*["shallow clone"] * 2, "replayed"]
    assert "git fetch --unshallow" in done.rows[0].reason
    git(tmp_path / "shallow", "fetch", "--unshallow")
    [row] = traced(workspace, team, f"A-2,Fault,,,{fixes[2]}", source=tmp_path / "shallow").rows
    assert rows(workspace, "proposed") == [row.golden] and row.as_json()["culprits"]
    assert workspace.store.sets.names() == ["shallow"]


def test_the_same_edit_in_another_file_is_another_fix(workspace, team):
    team.squash(2, "Add orders", {"orders.py": CART})
    team.squash(3, "Count all", team.edited("cart.py", *SKIPS_FIRST))
    fix = team.squash(4, "Count all", team.edited("orders.py", *SKIPS_FIRST))
    assert outcomes(traced(workspace, team, f"A-1,Fault,,,{fix}")) == [("A-1", "orders.py:7")]
