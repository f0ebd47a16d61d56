import pytest

from tests.support.culprits import mended
from tests.support.mining import CART, NO_GUARD, SKIPS_FIRST, Team


@pytest.fixture
def team(tmp_path):
    team = Team(tmp_path / "shop")
    team.commit({"cart.py": CART}, "Add the cart")
    return team


def test_the_report_chooses_among_like_edits(team):
    text = CART.replace(*SKIPS_FIRST).replace('folder + "/" + name', "join(folder, safe(name))")
    fix = team.commit({"cart.py": text}, "Mend two things")
    coupon, total = (mended(team.path, fix, report=text) for text in ("Coupon path", "Item total"))
    assert coupon[0] == ("cart.py", ['path = folder + "/" + name'])
    assert total[0] == ("cart.py", ["for index in range(1, len(items)):"])


def test_a_check_comes_before_the_signatures_classes_and_docs_that_serve_it(team):
    text = CART.replace(*NO_GUARD).replace("def average(items)", "def average(items, empty=0)")
    text = text.replace("def load", "class Empty(Error):\n    if x:\n        raise y\n\n\ndef load")
    fix = team.commit({"cart.py": text, "README.md": "Safe.\n"}, "Fix a crash")
    assert mended(team.path, fix) == [
        ("cart.py", ["count = len(items)", "return total(items) / count"]),
        ("cart.py", ["def average(items):"]),
    ]


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("names.py", 'NAME = re.compile(r"\\w+$")', 'NAME = re.compile(r"\\w+\\Z")'),
        ("load.py", "import xml.etree as parser", "import defusedxml as parser"),
        ("page.html", "<p>{{ name|safe }}</p>", "<p>{{ name }}</p>"),
        (".github/workflows/ci.yml", "on: pull_request_target", "on: pull_request"),
        ("docs/sharing.md", "Threads may share it.", "Threads must not share it."),
    ],
)
def test_a_fix_outside_any_function_has_a_place(team, path, old, new):
    team.commit({path: f"{old}\n"})
    assert mended(team.path, team.commit({path: f"{new}\n"}, "Fix it")) == [(path, [old])]


def test_of_a_deleted_file_the_reported_passage_is_the_place(team):
    fix = team.commit({"cart.py": None}, "Drop the cart")
    [(path, lines)] = mended(team.path, fix, report="A coupon's name can open any path")
    assert path == "cart.py" and "with open(path) as stream:" in lines


def test_a_deleted_function_is_the_place(team):
    fix = team.commit({"cart.py": CART.partition("\n\ndef load_coupon")[0]}, "Drop coupons")
    assert "with open(path) as stream:" in mended(team.path, fix)[0][1]


def test_the_first_of_two_fixes_has_the_fault(team):
    one = team.commit(team.edited("cart.py", "range(1, ", "range(2, "), "Fix the total")
    two = team.commit(team.edited("cart.py", "range(2, ", "range(0, "), "Fix the total")
    assert mended(team.path, two, one)[0] == ("cart.py", ["for index in range(1, len(items)):"])


def test_a_release_s_number_and_notes_are_no_place(team):
    team.commit({"about.py": '__version__ = "1.2"\n', "CHANGES.md": "1.2\n"})
    fix = team.commit({"about.py": '__version__ = "1.3"\n', "CHANGES.md": "1.3\n1.2\n"}, "Fix it")
    assert mended(team.path, fix) == []


def test_new_files_and_tests_are_no_place(team):
    team.commit({"tests/test_cart.py": "assert 1\n"})
    fix = team.commit({"tests/test_cart.py": "assert 2\n", "guard.py": "LIMIT = 1\n"}, "Fix it")
    assert mended(team.path, fix) == []
