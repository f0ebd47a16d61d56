import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbtui.core.errors import RbtuiError
from rbtui.core.records import Finding
from rbtui.core.triage.query import Queried, Query, Term
from rbtui.core.triage.query_help import completions, why_nothing


def one(name, agent, rule, file, severity=None, cwe=None, states=("open",)):
    finding = Finding(f"The {name} is wrong", file, 3, 3, rule=rule, cwe=cwe, id=name)
    return Queried(finding, agent, severity, states, "acme_1")


FINDINGS = [
    one("assert", "Bandit@triage", "B101", "tests/unit/test_a.py", "low", "CWE-703"),
    one("shell", "Bandit@triage", "B602", "src/run.py", "high", "CWE-78", ("open", "new")),
    one("docstring", "ruff@triage", "D103", "src/my file.py"),
    one("page", "bot@v2", None, "app/[id]/page.tsx", "medium", states=("decided", "false")),
    one("design", "bot@v2", None, None),
]


@pytest.mark.parametrize(
    ("typed", "found"),
    [
        ("", "assert shell docstring page design"),
        ("tool:bandit rule:B101 path:tests/ sev:low is:open", "assert"),
        ("TOOL:BANDIT Rule:b602", "shell"),
        ("tool:bandit@triage", "assert shell"),
        ("tool:bot", "page design"),
        ("agent:bot@v2 -path:none", "page"),
        ("tool:band", ""),
        ("rule:B10", ""),
        ("rule:B*", "assert shell"),
        ("rule:B101,D103", "assert docstring"),
        ("rule:B101 rule:D103", "assert docstring"),
        ("-rule:B101,D103 -rule:none", "shell"),
        ("severity:critical", "shell"),
        ("sev:none", "docstring design"),
        ("is:open is:new", "shell"),
        ("is:new,false", "shell page"),
        ("cwe:78", "shell"),
        ("cwe:cwe-703", "assert"),
        ("pr:acme", "assert shell docstring page design"),
        ('path:"src/my file.py"', "docstring"),
        ("b602", "shell"),
        ("RUFF", "docstring"),
        ("run.py:3", "shell"),
        ('"shell is"', "shell"),
        ('wrong -"shell is" -bot', "assert docstring"),
        ("https://example.org std::move", ""),
        ("triage", ""),
    ],
)
def test_what_a_query_finds(typed, found):
    query = Query.parse(typed)
    assert [f.finding.id for f in FINDINGS if query.matches(f)] == found.split()


@pytest.mark.parametrize(
    ("pattern", "fitting", "others"),
    [
        ("tests", "tests/a.py tests/u/a.py", "tests2/a.py src/tests/a.py"),
        ("./tests/", "tests/a.py", "src/tests/a.py"),
        ("tests/*", "tests/a.py tests/u/a.py", "src/tests/a.py"),
        ("tests/**", "tests/u/a.py", "src/a.py"),
        ("tests\\u", "tests/u/a.py", "tests/a.py"),
        ("**/tests", "tests/a.py src/tests/a.py", "src/tests.py"),
        ("a.py", "a.py", "src/a.py a.pyi A.py"),
        ("*.py", "a.py src/u/a.py", "a.pyi"),
        ("test_?.py", "tests/test_a.py", "tests/test_ab.py"),
        ("src/*.py", "src/a.py", "src/u/a.py a.py"),
        ("src/**/*.py", "src/a.py src/u/a.py", "a.py"),
        ("app/[id]", "app/[id]/page.tsx", "app/i/page.tsx"),
        (".", "a.py src/a.py", ""),
    ],
)
def test_paths(pattern, fitting, others):
    paths, query = [*fitting.split(), *others.split()], Query.of(path=pattern)
    assert [p for p in paths if query.matches(one("", "", None, p))] == fitting.split()


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("rul:B101", "There is no filter rul:. Did you mean rule:?"),
        ("TODO: later", "or quote it to search for it"),
        ("tool: bandit", "tool: needs a value"),
        ("sev:huge", "Use high, medium, low or none."),
        ("is:closed", "There is no is:closed. Use open, decided"),
        ('path:"a b', "A quote is not closed"),
    ],
)
def test_a_faulty_query_says_what_to_write(typed, said):
    with pytest.raises(RbtuiError) as refused:
        Query.parse(typed)
    assert said in str(refused.value)


@given(st.sampled_from(["", "rule", "path"]), st.text('a-:," /', min_size=1), st.booleans())
def test_a_written_term_is_read_back(field, value, negated):
    term = Term(field, (value,), negated)
    assert Query.parse(f"{term} {term}").terms == (term, term)


@given(st.text('is:pathrule-," */'))
def test_any_text_is_read_or_refused(typed):
    assert all(found.text for found in completions(typed, FINDINGS))
    try:
        query = Query.parse(typed)
    except RbtuiError as error:
        assert error.remedy
    else:
        assert Query.parse(str(query)).terms == query.terms


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("p", [("path:", None)]),
        ("x -ru", [("x -rule:", None)]),
        ("tool:b", [("tool:Bandit", 2), ("tool:bot@v2", 2)]),
        ("tool:bandit rule:", [("tool:bandit rule:B101", 1), ("tool:bandit rule:B602", 1)]),
        ("rule:B101,D", [("rule:B101,D103", 1)]),
        ("path:s", [("path:src/", 2)]),
        ("path:src/m", [('path:"src/my file.py"', 1)]),
        ('path:"src/my f', [('path:"src/my file.py"', 1)]),
        ("path:test_a", [("path:tests/unit/test_a.py", 1)]),
        ("is:fi", [("is:fixed", None)]),
        ("nope:", []),
    ],
)
def test_completions_are_the_values_that_exist(typed, offered):
    assert [(found.text, found.findings) for found in completions(typed, FINDINGS)] == offered


def test_nothing_is_explained_by_the_first_term_that_leaves_nothing():
    assert why_nothing(Query.parse("tool:bandit rule:D103 path:x"), FINDINGS) == (
        "No finding with tool:bandit matches rule:D103. The rules are: B101 (1), B602 (1)."
    )


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("", False),
        ("is:new", False),
        ("-is:false", False),
        ("is:open,fixed", True),
        ("-is:open", True),
    ],
)
def test_decided_findings_are_listed_only_when_asked_for(typed, wanted):
    assert Query.parse(typed).wants_decided == wanted
