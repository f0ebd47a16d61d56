"""Files and lines as people type them."""

import pytest

from rbtui.formats.common.places import (
    commit_in,
    find_lines,
    find_places,
    line_ranges,
    read_places,
)

BLOB = "https://git.example/acme/app/blob/0a1b2c3d"


def spelled(places):
    return [
        f"{one.file}:{one.start_line}-{one.end_line}" if one.start_line else one.file
        for one in places
    ]


@pytest.mark.parametrize(
    ("text", "ranges"),
    [
        ("12", [(12, 12)]),
        ("~12", [(12, 12)]),
        ("around line 12", [(12, 12)]),
        ("L12-L14", [(12, 14)]),
        ("12 to 14", [(12, 14)]),
        ("Lines 14 – 12", [(12, 14)]),
        ("[12..14]", [(12, 14)]),
        ("12, 15-18", [(12, 12), (15, 18)]),
        ("12; 15 and 30", [(12, 12), (15, 15), (30, 30)]),
        ("12\n15", [(12, 12), (15, 15)]),
        ("6,7", [(6, 7)]),
        ("120,130", [(120, 120), (130, 130)]),
        ("line 1,204", [(1204, 1204)]),
        ("0", []),
    ],
)
def test_lines(text, ranges):
    assert line_ranges(text) == ranges


@pytest.mark.parametrize(
    "text",
    [
        "1,204",
        "1.204",
        "1 204",
        "998-1,004",
        "03-May",
        "Dec-14",
        "2024-03-05",
        "3/5",
        "12:14",
        "-3",
    ],
)
def test_what_a_spreadsheet_reformatted_is_not_lines(text):
    assert line_ranges(text) is None


@pytest.mark.parametrize(
    ("text", "places"),
    [
        ("app.py line 12", ["app.py:12-12"]),
        ("app.py, lines 12-14", ["app.py:12-14"]),
        ("app.py (12)", ["app.py:12-12"]),
        ("`app.py` (lines 12–14)", ["app.py:12-14"]),
        ("app.py:12, 15-18", ["app.py:12-12", "app.py:15-18"]),
        ("app.py:12:5", ["app.py:12-12"]),
        ("app.py(12,5)", ["app.py:12-12"]),
        ("app.py#L12-L14", ["app.py:12-14"]),
        ("app.py L12", ["app.py:12-12"]),
        ("app.py: 12", ["app.py:12-12"]),
        ("app.py:~12", ["app.py:12-12"]),
        ("line 12 of app.py", ["app.py:12-12"]),
        ('File "app.py", line 12', ["app.py:12-12"]),
        ("total() in app.py:12", ["app.py:12-12"]),
        ("Makefile:3", ["Makefile:3-3"]),
        ("Dockerfile line 3", ["Dockerfile:3-3"]),
        (r"C:\src\app.py:12", [r"C:\src\app.py:12-12"]),
        ("app/(shop)/[id].tsx:4", ["app/(shop)/[id].tsx:4-4"]),
        (f"{BLOB}/src/my%20app.py#L3-L9", ["src/my app.py:3-9"]),
        (f"[app.py]({BLOB}/app.py?plain=1#L3C2-L9C4)", ["app.py:3-9"]),
        ("a.py:1, b.py:2; 3d.py", ["a.py:1-1", "b.py:2-2", "3d.py"]),
        ("a.py line 1 and b.py line 2", ["a.py:1-1", "b.py:2-2"]),
        ("a.py (1)\nb.py (2)", ["a.py:1-1", "b.py:2-2"]),
    ],
)
def test_a_place_reads_alike_alone_and_in_a_sentence(text, places):
    assert spelled(read_places(text)) == places
    assert spelled(find_places(f"The sum is wrong ({text}), as 2 tests show.")) == places


@pytest.mark.parametrize(
    ("cell", "places"),
    [
        ("My Docs/read me.md:12", ["My Docs/read me.md:12-12"]),
        ("src/read me.md", ["src/read me.md"]),
        ("LICENSE", ["LICENSE"]),
        ("configure, line 4", ["configure:4-4"]),
        ("app.py 12-14", ["app.py:12-14"]),
        ("app.py, total(), line 12", ["app.py:12-12"]),
        ("app.py (total)", ["app.py"]),
        ("Line 12, app.py", ["app.py:12-12"]),
        ("app.py:total:12", ["app.py:12-12"]),
        ("app.py line number 12", ["app.py:12-12"]),
        ("lines 3-4", [":3-4"]),
        ("", []),
    ],
)
def test_a_cell_holds_nothing_but_places(cell, places):
    assert spelled(read_places(cell)) == places


def test_numbers_in_a_sentence_are_not_lines():
    assert spelled(find_places("app.py: 3 tests fail at 10:30, see https://x.example/a.html")) == [
        "app.py"
    ]
    assert find_lines("It fails 3 times on line 12, and the deadline 4 passes") == [(12, 12)]


def test_the_commit_of_a_blob_url():
    assert commit_in(f"{BLOB}/app.py#L3") == "0a1b2c3d"
    assert commit_in("https://git.example/acme/app/blob/main/app.py") == ""


@pytest.mark.parametrize(
    ("cell", "end"),
    [
        ("a.py row 7", 7),
        ("a.py (row 7)", 7),
        ("a.py::total (7-9)", 9),
        ("a.py – total(), 7–9", 9),
        ("a.py：7", 7),
        ("a.py linha 7", 7),
        ("a.py строка 7", 7),
        ("a.py Z. 7", 7),
        ("a.py riga 7", 7),
        ("a.py regel 7", 7),
        ("a.py lines 7 thru 9", 9),
        ("https://bitbucket.org/acme/shop/src/main/a.py#lines-7:9", 9),
    ],
)
def test_rarer_ways_to_give_a_cells_lines(cell, end):
    assert [place[:3] for place in read_places(cell)] == [("a.py", 7, end)]
