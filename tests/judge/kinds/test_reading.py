import tomllib
from pathlib import Path

import pytest

from rbtui.core.cwe import cwe_entry
from rbtui.core.details import finding_details
from rbtui.core.records import Finding
from rbtui.judge.kinds import catalogue as module
from rbtui.judge.kinds.catalogue import catalogue
from rbtui.judge.kinds.cues import find_cues, words_of
from rbtui.judge.kinds.overlap import kind_overlap
from rbtui.judge.kinds.reading import kinds_of


def main_kind(message, **fields):
    kinds = kinds_of(Finding(message, **fields))
    return max(kinds, key=kinds.get, default=None)


def overlap(first, second):
    return kind_overlap(
        *(kinds_of(Finding(one) if isinstance(one, str) else one) for one in (first, second))
    )


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("XSS", "cross-site scripting"),
        ("Cross-Site Scripting", "cross-site scripting"),
        ("The comment is assigned to `el.innerHTML`.", "cross-site scripting"),
        ("The SQL is built by concatenating the name.", "SQL injection"),
        ("XPath injection", "XPath injection"),
        ("ReDoS in the e-mail pattern", "regular expression backtracking"),
        ("A name such as ../../x leaves the folder.", "path traversal"),
        ("Insecure deserialisation", "unsafe deserialization"),
        ("Memory leak when the upload fails", "resource leak"),
        ("Server-side request forgery", "server-side request forgery"),
        ("Cross-site request forgery", "cross-site request forgery"),
        ("See CWE-611.", "XML external entities"),
        ("存在cwe-079漏洞", "cross-site scripting"),
        ("No CSRF token is checked.", "cross-site request forgery"),
        ("No CSRF protection here.", "cross-site request forgery"),
        ("There is no rate limiting here.", "missing rate limit"),
        ("No authentication check here.", "missing authentication"),
        ("No XSS risk here.", None),
        ("No SQL injection here.", None),
        ("It is not vulnerable to SQL injection. The cursor is never closed.", "resource leak"),
        ("Two requests can race here.", "race condition"),
        ("The button is blue.", None),
    ],
)
def test_a_kind_is_read_by_its_name_or_by_what_happens(message, kind):
    assert main_kind(message) == kind


@pytest.mark.parametrize(
    ("message", "kind"),
    [
        ("The cookie lacks HttpOnly, allowing theft by XSS.", "insecure cookie"),
        ("The route allows command injection but has no authentication.", "missing authentication"),
        ("Open redirect. Combined with the XSS above, it steals tokens.", "open redirect"),
        ("SQL injection leads to information disclosure.", "SQL injection"),
    ],
)
def test_what_follows_from_a_fault_is_not_its_kind(message, kind):
    assert main_kind(message) == kind


@pytest.mark.parametrize(
    "fields",
    [
        {"cwe": "CWE-89"},
        {"rule": "py/sql-injection"},
        {"rule": "cs/sql-injection.v2"},
        {"rule": "python.xss.audit.sqli"},
        {"details": finding_details(rule_help="Finds SQL injection.")},
        {"details": finding_details(cwes=["CWE-9999", "CWE-89"])},
    ],
)
def test_a_terse_alert_is_read_by_its_rule_its_help_or_its_cwe(fields):
    assert main_kind("This depends on a value from the request.", **fields) == "SQL injection"


def test_a_kind_that_the_message_states_outweighs_a_loose_cwe():
    assert main_kind("SQL injection in `find`.", cwe="CWE-915") == "SQL injection"


def test_details_of_the_wrong_shape_say_nothing():
    assert main_kind("Look here.", details={"help": 3, "cwes": [None, {}]}) is None


def test_a_cwe_that_no_kind_lists_takes_its_ancestors_kind_and_matches_itself():
    assert "CWE-27" not in catalogue().by_cwe
    assert overlap(Finding("Look here.", cwe="CWE-27"), "Path traversal").same > 0.5
    assert not catalogue().kinds_of("CWE-484")
    assert overlap(*[Finding("Look here.", cwe="CWE-484")] * 2).same > 0.5


@pytest.mark.parametrize("cwe", ["CWE-710", "CWE-840"])
def test_a_pillar_or_a_category_is_no_kind(cwe):
    assert overlap(*[Finding("Look here.", cwe=cwe)] * 2).same == 0


def test_a_remark_on_style_is_surely_not_a_vulnerability_but_may_be_a_bug():
    assert overlap("Misleading name", "Path traversal").other_vulnerability == 1
    assert overlap("Misleading name", "Null dereference")[1:3] == (0, 1)


def test_a_broad_kind_matches_its_parts_and_they_do_not_match_each_other():
    assert overlap("Injection", "SQL injection").same > 0.7
    assert overlap("Broken access control", "IDOR").same > 0.7
    apart = overlap("Command injection", "SQL injection")
    assert (apart.same, apart.other_vulnerability) == (0, 1)
    assert apart.reason == "one is about command injection and one about SQL injection"


def test_an_unknown_kind_is_no_evidence_of_another_one():
    assert overlap("XSS", "The button is blue.") == (0, 0, 0, "")


def test_the_catalogue_names_only_kinds_and_cwes_that_exist():
    kinds = {cue.kind for cue in catalogue().cues}
    assert {kind for pair in catalogue().likeness for kind in pair} <= kinds
    # The packaged catalogue is older than the CWE for prompt injection.
    assert {cwe for cwe in catalogue().by_cwe if not cwe_entry(cwe)} <= {"CWE-1427"}
    for name in ("security", "general"):
        tables = tomllib.loads(Path(module.__file__).with_name(f"{name}.toml").read_text())
        keys = {key for table in tables.values() for key in table}
        assert keys <= {"style", "cwes", "part_of", "near", "names", "signs", "hints"}


def test_every_cue_can_be_found():
    for cue in catalogue().cues:
        words = [min(word).removesuffix("*") for run in cue.runs for word in run]
        assert cue.kind in {hit.cue.kind for hit in find_cues(words_of(" ".join(words)))}, words
