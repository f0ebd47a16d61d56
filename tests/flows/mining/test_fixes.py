"""Later fixes: which commits count, and where they land."""

import pytest

from rbtui.core.golden.proposals import sources_of
from tests.support.mining import CART, NO_GUARD, SKIPS_FIRST, Team, mined, places, rows, shop


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path / "shop")
    team.squash(1, "Add a cart", {"cart.py": CART})
    return team


def test_fixes_land_on_the_lines_of_the_pr_that_wrote_them(workspace, tmp_path):
    team = shop(tmp_path / "shop")
    done = mined(workspace, team)
    assert places(workspace) == [(1, "cart.py:13-14"), (1, "cart.py:7")]
    first = next(row.finding for row in rows(workspace) if row.finding.start_line == 7)
    [source] = sources_of(first)
    assert first.message == "Fix total skipping the first item"
    assert (source["commit"], source["pr_number"]) == (team.git("rev-parse", "HEAD~"), 3)
    assert "+    for index in range(len(items)):" in source["diff"]
    assert workspace.store.golden.reviewed_prs() == set(done.pr_keys) and len(done.pr_keys) == 4


def test_a_fix_is_traced_through_a_rename_a_move_and_a_reformat(workspace, team):
    team.squash(2, "Move the cart", {"cart.py": None, "shop/basket.py": "# Baskets\n\n" + CART})
    start, rest = (team.path / "shop/basket.py").read_text().split("def load_coupon")
    team.squash(3, "Split coupons out", {"shop/basket.py": start, "ü.py": "def load_coupon" + rest})
    team.squash(4, "Reformat", team.edited("ü.py", 'folder + "/" + name', "folder+'/'+name"))
    team.commit(team.edited("ü.py", "+name", "+basename(name)"), "Fix path traversal in coupons")
    team.commit(team.edited("shop/basket.py", *SKIPS_FIRST), "fix: count the first item")
    mined(workspace, team)
    assert places(workspace) == [(1, "cart.py:18"), (1, "cart.py:7")]


def test_lines_are_those_of_the_pr_s_last_revision_and_not_of_its_merge(workspace, tmp_path):
    team = Team(tmp_path / "shop")
    header = "".join(f"RATE_{n} = {n}\n" for n in range(9))
    team.commit({"cart.py": header})
    team.open(1, ("Add", {"cart.py": header + CART}), ("More", {"cart.py": header + "\n\n" + CART}))
    team.commit({"cart.py": "A = 1\n" * 20 + header})
    team.land(1, "Add a cart")
    team.open(2, ("Fix the first item being skipped", team.edited("cart.py", *SKIPS_FIRST)))
    team.land(2, "Cart changes")
    mined(workspace, team)
    assert places(workspace) == [(1, "cart.py:18")]


def test_the_pr_that_last_rewrote_a_line_is_to_blame(workspace, team):
    team.squash(
        2, "Count in pairs", team.edited("cart.py", "range(1, len(items))", "range(0, 9, 2)")
    )
    team.squash(3, "Fix odd items", team.edited("cart.py", "range(0, 9, 2)", "range(9)"))
    mined(workspace, team)
    assert places(workspace) == [(2, "cart.py:7")]


def test_a_pasted_line_is_the_fault_of_the_pr_that_pasted_it(workspace, team):
    function = CART[CART.index("def total") : CART.index("def average")]
    team.squash(2, "Add weights", {"cart.py": CART + function.replace("total", "weight")})
    fixed = CART + function.replace("total", "weight").replace(*SKIPS_FIRST)
    team.squash(3, "Fix the weight", {"cart.py": fixed})
    mined(workspace, team)
    assert places(workspace) == [(2, "cart.py:24")]


def test_a_fix_for_code_that_came_later_is_counted_and_left_out(workspace, team):
    team.squash(2, "Add gifts", {"gifts.py": "def is_gift(item):\n    return item.wrapped\n"})
    free = team.edited(
        "cart.py", "items[index].price", "items[index].price * is_gift(items[index])"
    )
    team.squash(3, "Fix gifts being charged", free)
    done = mined(workspace, team)
    assert places(workspace) == []
    assert done.gathering.left_out == {"code not in the evaluated revision": 1}


def test_a_fix_long_after_is_counted_and_kept_only_on_request(workspace, team, monkeypatch):
    monkeypatch.setattr("rbtui.flows.mining.later_fixes._LATE_COMMITS", 0)
    team.commit(team.edited("cart.py", *NO_GUARD), "Fix empty carts")
    team._clock += 200 * 86400
    team.commit(team.edited("cart.py", *SKIPS_FIRST), "Fix the total")
    assert mined(workspace, team).gathering.left_out.total() == 1
    assert places(workspace) == [(1, "cart.py:13-14")]
    assert mined(workspace, team, late_fixes=True).gathering.proposed == 1


def test_what_is_no_fix_proposes_nothing(workspace, team):
    for message, old, new in [
        ("Add a discount", "result = 0", "result = -5"),
        ("Refactor the average", "count = len(items)", "count = items.__len__()"),
        ("Fix the total", "# in cents", "# in pence"),
        ("Fix the total again", "of all items.", "of every item."),
        ("Fix coupons", 'folder + "/" + name', "(\n        folder+'/'+name\n    )"),
        ("Fix the start", "import math", "import cmath"),
        ("Fix opening", "    with open(path) as", "    file = open(path)\n    with file as"),
        ("Fix a bug", "def average", "def helper():\n    return 1\n\n\ndef average"),
    ]:
        team.commit(team.edited("cart.py", old, new), message)
    team.squash(2, "Add tests", {"tests/test_cart.py": "assert total_of_everything() == 1\n"})
    team.commit({"tests/test_cart.py": "assert total_of_everything() == 2\n"}, "Fix wrong total")
    many = {f"part_{n}.py": f"value = compute_the_value({n})\n" for n in range(12)}
    team.squash(3, "Add parts", many)
    team.commit({path: text.replace("compute", "get") for path, text in many.items()}, "Fix calls")
    mined(workspace, team)
    assert places(workspace) == []


def test_indentation_is_a_fix_where_it_is_syntax(workspace, team):
    team.squash(
        2, "Stop early", team.edited("cart.py", "    return result", "        return sum_of")
    )
    team.commit(
        team.edited("cart.py", "        return sum_of", "    return sum_of"), "Fix early exit"
    )
    mined(workspace, team)
    assert places(workspace) == [(2, "cart.py:9")]


def test_a_revert_is_traced_like_a_fix(workspace, team):
    team.squash(
        2, "Cache prices", {"cache.py": "PRICES = {}\n\ndef get(key):\n    return PRICES[key]\n"}
    )
    team.commit(
        {"cache.py": None}, 'Revert "Cache prices"\n\nPrices went stale.\nThis reverts commit 1.'
    )
    mined(workspace, team)
    [row] = rows(workspace)
    assert (row.pr.number, row.finding.place) == (2, "cache.py:1-4")
    assert row.finding.message == 'Revert "Cache prices"\n\nPrices went stale.'
    assert row.finding.source["type"] == "revert"


def test_a_tracker_names_fixes_and_gives_titles_and_severities(workspace, team, tmp_path):
    by_sha = team.commit(team.edited("cart.py", *SKIPS_FIRST), "Change the loop")
    team.commit(team.edited("cart.py", *NO_GUARD), "SHOP-2 empty carts")
    team.commit(team.edited("cart.py", "open(path)", "open(path, 'rb')"), "SHOP-3 fix coupons")
    (bugs := tmp_path / "bugs.csv").write_text(
        f"key,title,severity,type,commit\nSHOP-1,Totals are short,critical,Bug,{by_sha[:9]}\n"
        "SHOP-2,Empty cart gives 500,minor,Bug,\nSHOP-3,Binary "
        "coupons,,Story,\nSHOP-4,Other,,Bug,\n"
    )
    done = mined(workspace, team, bugs=[bugs])
    assert [(row.finding.message, row.finding.label.severity) for row in rows(workspace)] == [
        ("Totals are short\n\nChange the loop", "high"),
        ("Empty cart gives 500\n\nSHOP-2 empty carts", "low"),
    ]
    assert done.notes == ["No commit of this branch matches 1 tracker item."]


def test_a_backport_that_was_merged_back_is_no_second_finding(workspace, team):
    fixed = team.edited("cart.py", *SKIPS_FIRST)
    team.branch("stable")
    team.commit(fixed, "[1.x] Fix the total")
    team.switch("main")
    team.squash(2, "Fix the total", fixed)
    team.merge("stable", "Merge branch 'stable'")
    mined(workspace, team)
    assert places(workspace) == [(1, "cart.py:7")]


def test_a_line_that_was_edited_since_is_not_blamed_on_its_first_author(workspace, team):
    team.commit(team.edited("cart.py", "range(1, len(items))", "range(1, len(items) - 1)"), "Trim")
    team.commit(team.edited("cart.py", "len(items) - 1)", "len(items) + 0)"), "Fix the last item")
    mined(workspace, team)
    assert (1, "cart.py:7") not in places(workspace)
