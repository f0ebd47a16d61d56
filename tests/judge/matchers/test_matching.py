"""What `words` and `fast` both promise, then what only `fast` does."""

from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbtui.core.records import Finding, PullRequest
from rbtui.judge.matchers import fast, meaning
from rbtui.judge.matchers.fast import FastJudge
from rbtui.judge.matchers.words import WordsJudge
from rbtui.judge.models.convert import convert_weights
from tests.support.hub import tiny_bert, write_folder
from tests.support.models import encoder_path

PR = PullRequest("acme_shop_1-00000000", "", "acme/shop", 1)
NULL = "`find_user` returns None for an unknown email, so `user.name` raises AttributeError."
NULL_AGAIN = "Missing null check: `user.name` throws when `findUser` finds no user for the email."
INJECTION = "`find_user` concatenates the email into its SQL query, which allows injection."
LEAK = "The export never closes its temporary file when the upload fails."
OTHER_POINTS = """The retry loop has no backoff and will flood the gateway during an outage.
Timestamps are stored in local time, so daylight saving shifts reorder the audit trail.
The new flag is absent from the changelog, and operators will not learn of it.
Sorting happens in memory although the database already keeps a suitable index."""


@pytest.fixture(scope="module", params=["words", "fast"])
def judge(request):
    with closing(WordsJudge() if request.param == "words" else FastJudge(encoder_path())) as opened:
        yield opened


@pytest.fixture
def fast_judge():
    with closing(FastJudge(encoder_path())) as opened:
        yield opened


def compare(judge, first, second, lines=None):
    """`lines` places the first finding; the second is then on line 100."""
    if lines is None:
        pair = Finding(first), Finding(second)
    else:
        pair = Finding(first, "app.py", *lines), Finding(second, "./app.py", 100, 100)
    (answer,) = judge.compare(PR, [pair])
    return answer


def test_a_paraphrase_links_and_says_why(judge):
    answer = compare(judge, NULL_AGAIN, NULL, (103, 104))
    assert answer.linked and not answer.unsure
    assert "email" in answer.reason and "3 lines apart" in answer.reason


def test_two_issues_on_one_line_stay_apart(judge):
    near_miss = (
        "`find_user` opens a new database connection on each call instead of using the pool."
    )
    assert compare(judge, near_miss, NULL, (100, 100)).linked is False
    assert compare(judge, INJECTION, NULL, (100, 100)).probability < 0.9
    assert compare(judge, LEAK, NULL, (100, 100)).probability < 0.2


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Cross-site scripting", "XSS"),
        (
            "Do not build the statement from request data; use a prepared statement.",
            "SQL injection",
        ),
        ("The app runs with debug=True in production.", "Security misconfiguration"),
        ("`fetch_avatar` will request any URL, such as the cloud metadata service.", "SSRF"),
    ],
)
def test_one_kind_of_fault_on_the_same_lines_links_with_no_word_in_common(judge, first, second):
    answer = compare(judge, first, second, (100, 100))
    assert answer.linked and answer.reason.startswith("Both are about")
    assert compare(judge, first, second, (300, 300)).linked is False


def test_another_kind_on_the_same_lines_stays_apart_whatever_names_it_shares(judge):
    access = "`get_order` looks up `order_id` from the request with no ownership check (IDOR)."
    injection = "SQL injection: `get_order` puts `order_id` from the request into its query."
    answer = compare(judge, access, injection, (100, 100))
    assert answer.linked is False
    assert "missing authorization and one about SQL injection" in answer.reason


def test_a_cwe_links_an_alert_whose_message_says_nothing(judge):
    def answer(cwe):
        alert = Finding("This depends on a user-provided value.", "app.py", 7, 7, cwe=cwe)
        return next(judge.compare(PR, [(alert, Finding(INJECTION, "app.py", 7, 7))]))

    assert answer("CWE-89").linked
    assert answer("CWE-79").probability < answer(None).probability < answer("CWE-89").probability


@pytest.mark.parametrize("remark", ["Bug here.", "Эту функцию стоит переименовать"])
def test_the_lines_alone_earn_no_link(judge, remark):
    assert compare(judge, remark, INJECTION, (100, 100)).linked is False


def test_two_cves_are_two_issues(judge):
    first, second = (f"Vulnerable dependency, see CVE-2020-{number}" for number in (8203, 7598))
    answer = compare(judge, first, second, (100, 100))
    assert answer.linked is False and "different CVEs" in answer.reason
    assert compare(judge, first, first, (100, 100)).linked


def test_terse_findings_that_say_too_little_are_unsure(judge):
    assert compare(judge, "Wrong total", "Sum is off", (100, 100)).unsure
    assert compare(judge, "Cross-site scripting", "XSS").unsure


def test_distance_is_evidence_both_ways_and_never_a_gate(judge):
    places = [(100, 100), (102, 102), None, (110, 110)]
    chances = [compare(judge, INJECTION, NULL, lines).probability for lines in places]
    assert chances == sorted(set(chances), reverse=True)
    assert compare(judge, NULL_AGAIN, NULL, (900, 900)).linked


def test_a_range_over_the_whole_file_gains_little(judge):
    whole, tight = (compare(judge, INJECTION, NULL, at).probability for at in [(1, 900), (99, 101)])
    assert whole < tight


def test_one_rule_firing_at_two_places_is_two_issues(judge):
    alert = "Use of assert detected. It is removed when compiling to optimised byte code."
    assert compare(judge, alert, alert, (100, 100)).linked
    elsewhere = compare(judge, alert, alert, (140, 140))
    assert elsewhere.linked is False and elsewhere.unsure
    assert "two places" in elsewhere.reason


@pytest.mark.parametrize("vague", ["null", "email", "Bug in find_user"])
def test_a_vague_finding_earns_no_link(judge, vague):
    assert compare(judge, vague, NULL).linked is False


def test_a_point_inside_a_long_finding_is_found(judge):
    assert compare(judge, f"{OTHER_POINTS}\n\n{NULL_AGAIN}\n\n{LEAK}", NULL).linked
    assert compare(judge, f"{OTHER_POINTS}\n\n{LEAK}", NULL).linked is False


def test_shared_markup_and_code_link_nothing(judge):
    def dressed(text):
        return (
            f"_⚠️ Potential issue_ | _🟠 Major_\n\n{text}\n\n```suggestion\n{OTHER_POINTS}\n```\n"
            f"<details><summary>Prompt for AI agents</summary>\n{OTHER_POINTS}\n</details>"
        )

    assert compare(judge, dressed(LEAK), dressed(NULL)) == compare(judge, LEAK, NULL)


@pytest.mark.parametrize(
    ("finding", "same", "different"),
    [
        (
            "Die Datei wird nicht geschlossen, wenn der Upload mit einem Fehler abbricht.",
            "Bei einem Fehler im Upload wird die temporäre Datei nie geschlossen.",
            "Die Abfrage wird nicht maskiert, wenn der Name mit einem Apostroph beginnt.",
        ),
        (
            "上传失败时，临时文件没有关闭，导致句柄泄漏。",
            "如果上传失败，临时文件不会关闭，句柄会泄漏。",
            "查询语句直接拼接用户输入，存在注入风险。",
        ),
    ],
)
def test_another_language_is_matched_by_its_words(judge, finding, same, different):
    assert compare(judge, same, finding).linked
    assert compare(judge, different, finding, (100, 100)).linked is False


def test_a_pair_in_two_languages_goes_to_triage_and_says_so(judge):
    answer = compare(judge, "如果邮箱不存在，这里会因为空值而抛出异常。", NULL, (100, 100))
    assert answer.unsure
    assert "Chinese or Japanese" in answer.reason and "English" in answer.reason


def test_an_answer_depends_only_on_its_pair(judge):
    findings = [Finding(text) for text in (NULL, NULL_AGAIN, INJECTION, OTHER_POINTS)]
    pairs = [(first, second) for first in findings for second in findings]
    together = [answer.probability for answer in judge.compare(PR, pairs)]
    assert together == [compare(judge, b.message, a.message).probability for a, b in pairs]


@settings(max_examples=25)
@given(st.text(st.characters(), max_size=30), st.sampled_from(["", "?", "🙂", "```", NULL]))
def test_any_text_gets_an_answer(judge, first, second):
    assert 0 <= compare(judge, first, second).probability <= 1


def test_the_identity_states_the_measured_agreement(judge):
    assert "κ 0." in judge.identity.details["agreement"]


def test_each_text_is_encoded_once_even_when_labelling_comes_later(
    fast_judge, encoded, monkeypatch
):
    monkeypatch.setattr(fast, "_CACHED_WORDS", 25)
    findings = [Finding(text) for text in (NULL, NULL_AGAIN, INJECTION, LEAK)]
    assert not encoded
    list(fast_judge.compare(PR, [(a, b) for a in findings for b in findings]))
    assert len(fast_judge._recent) < len(findings)
    list(fast_judge.assess(PR, findings, code=None))
    assert len(encoded) == len(set(encoded)) == len([*findings, fast.PROBE])


def test_text_past_the_encoders_limit_is_compared_by_words(fast_judge, monkeypatch):
    monkeypatch.setattr(meaning, "MAX_TOKENS", 40)
    answer = compare(fast_judge, f"{OTHER_POINTS}\n\n{LEAK} {NULL_AGAIN}", NULL)
    assert answer.linked and "by words alone" in answer.reason


def test_labels_are_suggested_and_validity_is_left_open(fast_judge):
    texts = [INJECTION, "The new parser has no unit tests for malformed input.", "文件没有关闭。"]
    labels = [one.label for one in fast_judge.assess(PR, list(map(Finding, texts)), code=None)]
    assert [label.category for label in labels] == ["security", "testing", None]
    assert "Suggested" in labels[0].reason
    assert {(label.valid, label.severity) for label in labels} == {(None, None)}


def test_another_encoder_leaves_answers_pending_with_the_cause(tmp_path):
    convert_weights(write_folder(tmp_path / "weights", tiny_bert()), tmp_path / "other.gguf")
    with closing(FastJudge(tmp_path / "other.gguf")) as other:
        answer = compare(other, NULL, NULL)
        (assessment,) = other.assess(PR, [Finding(NULL)], code=None)
    assert answer.linked is None and "is not e5-small-v2" in answer.reason
    assert assessment.error == answer.reason
