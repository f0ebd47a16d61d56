import pytest

from rbtui.core.errors import RbtuiError
from tests.support.reports import places, read

EXPECTED = [("a.py:3", "Leaks, twice"), ("b.py:12-14", "Races")]


@pytest.mark.parametrize(
    "table",
    [
        'file,line,message\na.py,3,"Leaks, twice"\nb.py,12-14,Races\n',
        "FILE;Line;Message\na.py;3;Leaks, twice\nb.py;12–14;Races",
        "sep=;\nfile;line;message\na.py;3,0;Leaks, twice\n;;\nb.py;L12-L14;Races\nTotal;2;\n",
        'Audit of March,,\n\n"File","Line","Message"\n"a.py","3","Leaks, twice"\n\n'
        "b.py,12 - 14,Races",
        "file, start line, end line, description,\n"
        'a.py, 3.0, , "Leaks, twice",\nb.py, 14, 12, Races,',
        "Location\tFinding\na.py:3\tLeaks, twice\nLocation\tFinding\nb.py:12-14\tRaces\n",
        "# Audit\n\n| File | Lines | Issue |\n|---|--:|---|\n| `a.py` | 3 | Leaks, twice |\n"
        "| b.py | 12-14 | Races |\n\nThat is all.",
    ],
)
def test_tables_as_people_save_them(table):
    assert places(read(table)) == EXPECTED


def test_a_title_and_a_description_are_one_message_and_other_columns_are_named():
    reading = read('ID,Title,Description,CWE,Owner\n1,Leak,"One\r\ntwo",401,ops\n2,,,,ops\n')
    [finding] = reading.findings
    assert (finding.message, finding.cwe) == ("Leak\n\nOne\ntwo", "CWE-401")
    assert "ID, Owner" in reading.notes[0]
    assert reading.skipped == {"rows without a message": 1}


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ("file,line,message\na.py,3,Leaks, twice\n", "line 2: the row has 4 cells"),
        ('file,line,message\n\na.py,3,"Leaks\nb.py,4,Races\n', "line 3: a quote is not closed"),
        ("file,line,message\na.py,03-May,Leaks\n", "line 2, line: .*into a date"),
        ("file;line;message\na.py;1.204;Leaks\n", "without separators"),
        ("file,message,Message\na.py,x,y\n", "two columns are headed"),
        ("|file|issue|\n|--|--|\n|a|b|\n\n|x|y|\n|--|--|\n", "line 5: a second table"),
        ("file,line,Befund\na.py,3,Leck\n", "no header row that names message"),
        ("file,line,message\na.py,3,\n", "No row of report has a message"),
    ],
)
def test_what_is_ambiguous_is_refused_with_its_cause(table, complaint):
    with pytest.raises(RbtuiError, match=complaint):
        read(table)


def test_a_table_of_unknown_columns_names_the_one_that_it_needs():
    with pytest.raises(RbtuiError, match=r"Datei, Zeile, Befund.*`message` column"):
        read("Datei,Zeile,Befund\na.py,3,Leck\n", "audit.csv")


@pytest.mark.parametrize(
    ("line", "place", "message"),
    [
        ("a.py:3: Leaks", "a.py:3", "Leaks"),
        ("a.py:3:17: Too long", "a.py:3", "Too long"),
        ("a.py:3:Leaks", "a.py:3", "Leaks"),
        ("a.py:3: 404 is ignored", "a.py:3", "404 is ignored"),
        ("a.py:3 - 404 is ignored", "a.py:3", "404 is ignored"),
        ("1. **src/a.py:3-5** — Leaks", "src/a.py:3-5", "Leaks"),
        ("- [ ] `my dir/a.py:3`: Leaks", "my dir/a.py:3", "Leaks"),
        ("* [a.py:3](https://x.example/a.py#L3) Leaks", "a.py:3", "Leaks"),
        ("- a.py#L3-L4: Leaks", "a.py:3-4", "Leaks"),
        ("- `a.py` (line 3): Leaks", "a.py:3", "Leaks"),
        ("app/[id]/page.tsx:3: Leaks", "app/[id]/page.tsx:3", "Leaks"),
        (r"C:\src\a.cs(3,9): warning CS1: Leaks", r"C:\src\a.cs:3", "warning CS1: Leaks"),
        ("\x1b[1ma.py\x1b[0m:3: \x1b[31mLeaks\x1b[0m", "a.py:3", "Leaks"),
        ("Makefile:3: Leaks", "Makefile:3", "Leaks"),
        (".env:3: Leaks", ".env:3", "Leaks"),
        ("- README.md: Out of date", "README.md", "Out of date"),
        ("- [P1] Close it — /r/a.py:3-4\n  It leaks.", "/r/a.py:3-4", "Close it\nIt leaks."),
        ("### a.py:3\n\nLeaks", "a.py:3", "Leaks"),
    ],
)
def test_lines_of_a_list(line, place, message):
    assert places(read(line)) == [(place, message)]


def test_a_list_keeps_what_is_indented_or_fenced_and_counts_the_rest():
    reading = read(
        "Findings\n\n- [high] a.py:3: Leaks\n  when it throws\n```\nb.py:1: quoted\n```\n"
        "- b.py:4: low: Races\n\nThat is all.\n"
    )
    assert [(f.place, f.severity) for f in reading.findings] == [
        ("a.py:3", "high"),
        ("b.py:4", "low"),
    ]
    assert reading.findings[0].message == "Leaks\nwhen it throws\n```\nb.py:1: quoted\n```"
    assert reading.skipped == {"lines of other text": 2}


def test_a_summary_table_does_not_hide_the_list_below_it():
    report = "| Issue | Severity |\n|--|--|\n| Leak | high |\n\n- a.py:3: Leaks"
    assert places(read(report)) == [("a.py:3", "Leaks")]


def test_a_list_inside_one_fence_is_a_list():
    assert places(read("Output:\n```\na.py:3: Leaks\nb.py:4: Races\n```\nBye")) == [
        ("a.py:3", "Leaks"),
        ("b.py:4", "Races"),
    ]
