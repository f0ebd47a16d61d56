"""Lineage over git's real diffs, since its choice among identical lines is the danger."""

import pytest

from rbtui.core.prs.line_map import LineMap
from rbtui.core.prs.lineage import FilePair
from rbtui.core.records import Finding
from rbtui.repos.repository import Repository
from tests.support.git import Repo

E = "eval(x)"


@pytest.fixture(scope="module")
def links(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("lineage"))

    def tree(text):
        blob = repo.git("hash-object", "-w", "--stdin", stdin=text.encode())
        return repo.git("mktree", stdin=f"100644 blob {blob}\ta.py\n".encode())

    def between(old, new, earlier=None, later=None):
        """{later line: (earlier line, whether it is the same finding)}. Each `eval` is flagged."""
        texts = ["\n".join(lines) + "\n" for lines in (old, new)]
        line_map = LineMap(Repository(repo.path / ".git").changes(*map(tree, texts)))
        found = FilePair("a.py", *texts, line_map).links(earlier or scan(old), later or scan(new))
        return {k.later.start_line: (k.earlier.start_line, not k.difference) for k in found}

    return between


def at(line, message="Avoid eval", rule="S307"):
    return Finding(message, "a.py", line, line, rule=rule)


def scan(lines):
    return [at(number) for number, line in enumerate(lines, 1) if "eval" in line]


def test_findings_follow_their_lines(links):
    old = ["a", E, "b", E, "c"]
    assert links(old, ["new", "new", *old]) == {4: (2, True), 6: (4, True)}
    assert links(old, [line + "\r" for line in old]) == {2: (2, True), 4: (4, True)}


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        (["a", E, "b", E, "c"], ["a", "b", E, "c"], {3: (4, True)}),
        (["a", E, E, "c"], ["a", "safe(x)", E, "c"], {3: (3, True)}),
        (["def a():", E, "", "def b():", E], ["def b():", E], {2: (5, True)}),
        # The second now lies on the very line that the first had.
        (["a", E, "b", E, "c"], ["b", E, "c"], {2: (4, True)}),
    ],
)
def test_the_second_twin_stays_itself_when_the_first_is_fixed(links, old, new, expected):
    assert links(old, new) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (["a", E, E, "c"], ["a", E, "c"]),
        ([E, "x", E, "x"], [E, "x"]),
        (["a", E, "c"], ["a", E, E, "c"]),
        (["a", E, E, "c"], ["a", E, "c", E]),
    ],
)
def test_twins_that_cannot_be_told_apart_are_only_alike(links, old, new):
    found = links(old, new)
    assert found
    assert not any(same for _, same in found.values())


def test_a_copy_does_not_take_the_originals_place(links):
    old = ["a", E, "b"]
    assert links(old, ["c", E, "d", *old]) == {5: (2, True)}


def test_moved_code_is_the_same_only_with_its_neighbours(links):
    block, rest = ["def a():", E, "return"], list("pqrstuvw")
    assert links(block + rest, rest + block) == {10: (2, True)}
    assert links(block + rest, [*rest, "def b():", E, "pass"]) == {10: (2, False)}


def test_changed_code_is_alike_and_unrelated_code_is_not(links):
    assert links(["a", E], ["a", "eval(x + y)"]) == {2: (2, False)}
    assert links(["a", E], ["a", "total = sum(map(eval, open(name)))"]) == {}


def test_the_message_must_agree_and_the_rule_need_not(links):
    code = ["a", E]
    earlier = [at(2, "The call to eval runs untrusted input")]
    assert links(code, code, earlier, [at(2, "About another name")]) == {2: (2, False)}
    assert links(code, code, earlier, [at(2, earlier[0].message, None)]) == {2: (2, True)}
    assert links(code, code, earlier, [at(2, "eval runs untrusted input", None)]) == {2: (2, False)}
    assert links(code, code, earlier, [at(2, "Missing docstring", "D100")]) == {}


def test_lines_that_a_message_names_may_have_moved(links):
    old, new = ["x = 1", "y = 1", E], ["top", "x = 1", "y = 1", E]
    for wording in ("Set on line {}", "See a.py:{}:1", "Lines {} and {} set it"):
        earlier = [at(3, wording.format(1, 2))]
        assert links(old, new, earlier, [at(4, wording.format(2, 3))]) == {4: (3, True)}
        assert links(old, new, earlier, [at(4, wording.format(3, 3))]) == {4: (3, False)}
    assert links(old, new, [at(3, "Argument 1")], [at(4, "Argument 2")]) == {4: (3, False)}


def test_two_rules_with_one_message_stay_apart():
    earlier = [at(1, "Unsafe", "A"), at(1, "Unsafe", "B")]
    pair = FilePair("a.py", E, E, LineMap([]))
    assert pair.links(earlier, earlier[::-1]) == [(one, one, "") for one in earlier]


def test_one_rule_twice_on_a_line_pairs_by_message():
    earlier = [at(1, "os is unused", "F401"), at(1, "re is unused", "F401")]
    pair = FilePair("a.py", "import os, re\n", "import os, re\n", LineMap([]))
    assert pair.links(earlier, earlier[1:]) == [(earlier[1], earlier[1], "")]


def test_a_finding_on_a_whole_file_needs_the_whole_file(links):
    whole = [at(None)]
    assert links(["a"], ["a"], whole, whole) == {None: (None, True)}
    assert links(["a"], ["b"], whole, whole) == {None: (None, False)}
