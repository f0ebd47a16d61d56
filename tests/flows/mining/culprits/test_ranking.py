import pytest

from tests.support.culprits import culprits, lines_of
from tests.support.git import git
from tests.support.mining import CART, NO_GUARD, SKIPS_FIRST, Team

LOOP = "for index in range(1, len(items)):"
TOTAL = CART[CART.index("def total") : CART.index("def average")]
FIX = "Fix total skipping the first item"


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path / "shop")
    team.cart = team.commit({"cart.py": CART}, "Add the cart")
    team.commit({"tax.py": "def tax(amount):\n    return amount * 0.2\n"}, "Add taxes")
    return team


def edit(team, old, new, message, path="cart.py"):
    return team.commit(team.edited(path, old, new), message)


def first(team, fix, **more):
    return culprits(team.path, fix, **more)[0]


def test_the_commit_that_wrote_the_mended_line_is_first_with_its_evidence(team):
    edit(team, "stream.read()", "stream.read().strip()", "Trim coupons")
    found = culprits(team.path, edit(team, *SKIPS_FIRST, FIX))
    assert found[0].commit == team.cart and found[0].is_strong and not found[0].named
    assert lines_of(found[0]) == [("cart.py", 7, LOOP)]
    assert found[0].evidence[0] == "Wrote the line that the fix changes"
    assert not any(one.hits or one.is_strong for one in found[1:])
    chances = [one.probability for one in found]
    assert chances == sorted(chances, reverse=True) and sum(chances) < 1


def test_a_later_edit_that_brought_the_faulty_token_beats_the_first_author(team):
    edit(team, *SKIPS_FIRST, "Count every item")
    slip = edit(team, "range(len(items))", "range(len(items) - 1)", "Leave shipping out")
    fix = edit(team, "range(len(items) - 1)", "range(len(items))", "Fix the last item's loss")
    assert first(team, fix).commit == slip


def test_indenting_is_the_fault_when_the_fix_takes_it_back(team):
    slip = edit(team, "    return result", "        return result", "Tuesday")
    found = first(team, edit(team, "        return result", "    return result", "Fix early exit"))
    assert found.commit == slip and found.is_strong


def test_a_commit_that_only_reworked_the_faulty_code_is_not_strong(team):
    loop = TOTAL[TOTAL.index("    result = 0") : TOTAL.index("    return result")]
    rework = edit(team, loop, "    result = sum(one.cost for one in items[1:])\n", "Use sum")
    found = first(team, edit(team, "items[1:]", "items", FIX))
    assert found.commit == rework and found.hits and not found.is_strong
    assert "Reworked older code here" in found.evidence


@pytest.mark.parametrize(
    "restyled",
    [
        "for index in range( 1,len( items ) ):",
        "for index in range(\n        1, len(items)\n    ):",
        "for index in range(1, len(items)):  # type: int",
    ],
)
def test_a_formatter_is_seen_through_whatever_its_message(team, restyled):
    formatter = edit(team, LOOP, restyled, "Tuesday")
    fix = edit(team, restyled, restyled.replace("1,", "0,"), FIX)
    found = culprits(team.path, fix)
    assert found[0].commit == team.cart and lines_of(found[0]) == [("cart.py", 7, LOOP)]
    assert not any(one.hits for one in found if one.commit == formatter)


@pytest.mark.parametrize(
    "typed",
    [
        "def load_coupon(folder: str, name: str | None = '..') -> str:",
        "def load_coupon(\n    folder: str, name: Optional[str] = '..'\n) -> str:",
    ],
)
def test_type_annotations_are_seen_through(team, typed):
    plain = "def load_coupon(folder, name='..'):"
    slip = edit(team, "def load_coupon(folder, name):", plain, "Give coupons a default")
    edit(team, plain, typed, "Help the editor")
    found = first(team, edit(team, "'..'", "'default'", "Fix the default coupon"))
    assert found.commit == slip and lines_of(found) == [("cart.py", 17, plain)]


def test_a_file_is_followed_across_renames_and_back_to_its_first_name(team):
    team.commit({"cart.py": None, "shop/basket.py": CART + "\nLIMIT = 3\n"}, "Make a package")
    team.commit({"cart.py": CART, "shop/basket.py": None}, "Go back")
    team.commit({"cart.py": None, "naïve cart.py": CART}, "Name it again")
    found = first(team, edit(team, *SKIPS_FIRST, FIX, "naïve cart.py"))
    assert found.commit == team.cart and lines_of(found) == [("cart.py", 7, LOOP)]


@pytest.mark.parametrize("path", ["cart.py", "sums.py"])
def test_a_function_is_followed_where_it_moved(team, path):
    rest = CART.replace(TOTAL, "")
    team.commit({"cart.py": rest, path: rest * (path == "cart.py") + "\n\n" + TOTAL}, "Sort out")
    found = first(team, edit(team, *SKIPS_FIRST, FIX, path))
    assert found.commit == team.cart and lines_of(found) == [("cart.py", 7, LOOP)]


def test_a_pasted_copy_is_new_code(team):
    pasted = team.commit({"sums.py": TOTAL}, "Add sums")
    assert first(team, edit(team, *SKIPS_FIRST, FIX, "sums.py")).commit == pasted


def test_a_mass_rename_of_an_identifier_is_not_the_culprit(team):
    team.commit({"cart.py": CART.replace("items", "wares")}, "Say wares")
    found = first(team, edit(team, "range(1, len", "range(len", FIX))
    assert found.commit == team.cart and lines_of(found) == [("cart.py", 7, LOOP)]
    assert found.evidence[0] == "Wrote an earlier form of the line that the fix changes"


def test_a_commit_in_the_ignore_file_is_no_candidate(team):
    rewrite = edit(team, "index in range", "index in xrange", "Use the helper")
    fix = edit(team, "xrange(1, ", "range(", FIX)
    assert rewrite in [one.commit for one in culprits(team.path, fix)]
    team.commit({".git-blame-ignore-revs": f"# A rewrite\n{rewrite}\n"}, "List rewrites")
    found = [one.commit for one in culprits(team.path, fix)]
    assert found[0] == team.cart and rewrite not in found


def test_a_fix_that_only_adds_a_check_blames_the_code_that_lacked_it(team):
    edit(team, "stream.read()", "stream.read().strip()", "Trim coupons")
    found = first(team, edit(team, *NO_GUARD, "Fix division by zero"))
    assert found.commit == team.cart
    assert [line for _, line, _ in lines_of(found)] == [13, 14]


def test_a_commit_that_took_out_the_check_is_offered_but_cannot_be_traced(team):
    edit(team, *NO_GUARD, "Allow empty carts")
    slip = edit(team, *NO_GUARD[::-1], "Drop a branch")
    found = {one.commit: one for one in culprits(team.path, edit(team, *NO_GUARD, "Fix a crash"))}
    assert "Took out code at this place" in found[slip].evidence
    assert not found[slip].is_strong


def test_a_large_fix_blames_the_code_that_the_report_is_about(team):
    callers = {f"page_{n}.py": f"def show_{n}(cart):\n    return draw(cart)\n" for n in range(6)}
    team.commit(callers, "Add pages")
    check = '    if ".." in name:\n        raise ValueError(name)\n    path = folder'
    fix = team.commit(
        {
            **team.edited("cart.py", "    path = folder", check),
            **{path: text.replace("draw(cart", "draw(cart, 1") for path, text in callers.items()},
            "tests/test_cart.py": "def test_coupon():\n    assert load_coupon\n",
            "README.md": "A safer shop.\n",
        },
        "Harden the shop",
    )
    assert first(team, fix, report="Path traversal in a coupon's name").commit == team.cart


def test_a_culprit_ten_years_old_is_found_past_newer_work(team):
    for year in range(10):
        team._clock += 365 * 86400
        edit(team, "import math", f"import math\nRATE_{year} = {year}", f"Add rate {year}")
    found = first(team, edit(team, *SKIPS_FIRST, FIX), report="The total skips an item")
    assert found.commit == team.cart and lines_of(found) == [("cart.py", 7, LOOP)]


def test_a_merged_branch_s_own_commit_is_blamed_and_stands_for_a_named_merge(team):
    _, slip = team.open(
        5,
        ("Describe it", {"README.md": "A cart.\n"}),
        ("Round down", team.edited("cart.py", "total(items) / count", "total(items) // count")),
    )
    edit(team, "import math", "import math\n\nRATE = 2", "Add a rate")
    merge = team.land(5, "Round averages")
    fix = edit(team, "// count", "/ count", "Fix the average")
    found = first(team, fix)
    assert found.commit == slip
    assert lines_of(found) == [("cart.py", 14, "return total(items) // count")]
    named = first(team, fix, named=[merge])
    assert named.commit == slip and named.named


def test_a_fix_on_a_release_branch_finds_a_culprit_of_that_branch(team):
    team.branch("release")
    slip = edit(team, "/ count", "// count", "Round down")
    fix = edit(team, "// count", "/ count", "Fix the average")
    team.switch("main")
    later = edit(team, "/ count", "/ max(count, 1)", "Fix the average of nothing")
    found = [one.commit for one in culprits(team.path, fix)]
    assert found[0] == slip and later not in found


def test_a_second_fix_does_not_blame_the_first(team):
    one = edit(team, "range(1, ", "range(2, ", FIX)
    two = edit(team, "range(2, ", "range(", f"{FIX}, really")
    found = [culprit.commit for culprit in culprits(team.path, one, two)]
    assert found[0] == team.cart and one not in found


@pytest.mark.parametrize("words", ["Fixes: {}", "A regression from {}.", "This reverts commit {}."])
def test_a_commit_that_the_message_blames_is_first_and_needs_the_code_to_be_strong(team, words):
    taxes = team.head
    found = first(team, edit(team, *SKIPS_FIRST, f"{FIX}\n\n{words.format(taxes[:10])}"))
    assert (found.commit, found.named, found.hits, found.is_strong) == (taxes, True, (), False)


def test_a_commit_that_is_followed_up_gains_but_is_not_named(team):
    taxes = team.head
    fix = edit(team, *SKIPS_FIRST, f"{FIX}\n\nFollow-up to {taxes}")
    [found] = [one for one in culprits(team.path, fix) if one.commit == taxes]
    assert not found.named and found.probability > 0.3


def test_a_named_commit_of_another_branch_gets_its_lines_by_their_text(team):
    team.branch("original")
    original = team.commit({"sums.py": "\n" + TOTAL}, "Add sums")
    team.switch("main")
    found = first(team, edit(team, *SKIPS_FIRST, FIX), named=[original, "f" * 40])
    assert found.commit == original and found.is_strong
    assert lines_of(found) == [("sums.py", 5, LOOP)]


def test_a_shallow_clone_s_boundary_is_never_blamed(team, tmp_path):
    slip = edit(team, "/ count", "// count", "Round down")
    old, new = edit(team, *SKIPS_FIRST, FIX), edit(team, "// count", "/ count", "Fix the average")
    git(tmp_path, "clone", "--depth=4", team.path.as_uri(), "cut")
    [boundary] = (tmp_path / "cut/.git/shallow").read_text().split()
    found = culprits(tmp_path / "cut", old, named=[boundary])
    assert not any(one.commit == boundary or one.is_strong for one in found)
    assert culprits(tmp_path / "cut", new)[0].commit == slip


def test_a_partial_clone_without_old_versions_blames_nobody(team, tmp_path):
    edit(team, "/ count", "// count", "Round down")
    fix = edit(team, *SKIPS_FIRST, FIX)
    team.git("config", "uploadpack.allowFilter", "true")
    git(tmp_path, "clone", "--filter=blob:none", team.path.as_uri(), "thin")
    git(tmp_path / "thin", "show", fix)
    assert not any(one.hits for one in culprits(tmp_path / "thin", fix))
