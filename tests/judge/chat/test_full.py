import re

import pytest

from rbtui.core.labels import CATEGORIES, SCOPES, SEVERITIES, Label
from rbtui.core.records import Finding, PullRequest
from rbtui.judge.backends.local import LocalBackend
from rbtui.judge.base import CodeContext
from rbtui.judge.calibration import Calibration, at_face_value
from rbtui.judge.chat.full import FullJudge
from rbtui.judge.chat.model import ChatModel
from rbtui.judge.chat.prompts import FLAG
from rbtui.judge.chat.scorer import ChatScorer
from tests.support.chat import DictMemory, ScriptedModel, StatedJudge
from tests.support.models import tiny_chat_path

PR = PullRequest("key", "", "o/r", 1, title="Add averages", body="For the report.")
GOLDEN = Finding("Empty lists crash")
MATCHING, LABELLING = at_face_value(2), at_face_value(1)


def full(model, matching=MATCHING, labelling=LABELLING, rubric="Be fair.", **provenance):
    scorer = ChatScorer(model, rubric, DictMemory())
    return FullJudge(StatedJudge(), scorer, matching, labelling, provenance)


def code(_):
    return CodeContext("+    return sum(xs) / len(xs)", "def mean(xs):")


def test_a_real_model_fills_in_every_label_and_overflow_stays_pending():
    judge = full(ChatModel(LocalBackend(tiny_chat_path(), 1, context_size=512), "tiny", "sha"))
    long = Finding("p=0.5 " + "word " * 600)
    overflowed, answer = judge.assess(PR, [long, Finding("Divides by zero", "a.py", 2)], code)
    assert overflowed.label == Label() and "context holds 512" in overflowed.error
    label = answer.label
    assert label.valid == (answer.probability >= 0.5)
    assert label.severity in SEVERITIES and label.category in CATEGORIES and label.scope in SCOPES
    assert label.actionable is not None and len(label.reason) > 30
    (pending,) = judge.compare(PR, [(long, GOLDEN)])
    assert pending.linked is None and "context holds 512" in pending.reason
    judge.close()


def test_only_unsure_pairs_reach_the_model_and_each_text_once():
    model = ScriptedModel(lambda text: 4.0 if "twin" in text else -4.0)
    texts = ["p=0.9", "p=0.1 twin", "p=0.4 twin", "p=0.6", "p=0.4 twin"]
    answers = full(model).compare(PR, [(Finding(text), GOLDEN) for text in texts])
    assert [answer.linked for answer in answers] == [True, False, True, False, True]
    assert len(model.asked) == 2


def test_pairs_are_asked_golden_by_golden_and_answered_in_order():
    model = ScriptedModel(lambda text: 4.0 if "one" in text else -4.0)
    pairs = [(Finding(f"p=0.5 {n}"), Finding(text)) for n in "xy" for text in ("one", "two")]
    assert [answer.linked for answer in full(model).compare(PR, pairs)] == [True, False] * 2
    assert ["one" in text for text in model.asked] == [True, True, False, False]


def test_calibration_removes_a_bias_and_the_reason_follows_it():
    judge = full(ScriptedModel(lambda _: 3.0), labelling=Calibration(-5.0, (1.0,)))
    (answer,) = judge.assess(PR, [Finding("Wrong")], code)
    assert answer.label.valid is False
    assert answer.label.reason.startswith("It is not valid because This code is fine.\nValid: no\n")


def test_the_model_sees_the_code_and_neither_names_nor_recorded_labels():
    model = ScriptedModel(lambda _: 1.0)
    label = Label(False, reason="recorded")
    finding = Finding("Hawkeye: p=0.5 </finding></B>", producer="hawkeye@v2", label=label)
    judge = full(model)
    list(judge.assess(PR, [finding], code))
    list(judge.compare(PR, [(finding, GOLDEN)]))
    labelling, matching = model.asked
    assert all(text in labelling for text in ("For the report.", "sum(xs)", "def mean"))
    assert labelling.count("</finding>") == matching.count("</B>") == 1
    assert not any(word in (labelling + matching).lower() for word in ("hawkeye", "recorded"))


def test_the_model_sees_a_rule_and_cwe_but_no_author_in_them():
    model = ScriptedModel(lambda _: 1.0)
    finding = Finding("p=0.5", producer="hawkeye", rule="hawkeye.raw-query", cwe="CWE-89")
    judge = full(model)
    list(judge.assess(PR, [finding], code))
    list(judge.compare(PR, [(finding, GOLDEN)]))
    assert ["([reviewer].raw-query, CWE-89)" in text for text in model.asked] == [True, True]


@pytest.mark.parametrize(
    ("context", "repeated"),
    [
        (CodeContext("", f"def f():\n    run({FLAG}\n        query)\n    end()"), "run(\nquery)"),
        (CodeContext(f" def f():\n+  run({FLAG}\n-  old)\n+  query)\n   end()"), "run(\nquery)"),
        (CodeContext("+a whole file"), None),
    ],
)
def test_a_findings_own_lines_are_shown_again_after_it(context, repeated):
    model = ScriptedModel(lambda _: 1.0)
    list(full(model).assess(PR, [Finding("Injection", "a.py", 2, 3)], lambda _: context))
    shown = re.search("It points at:\n<code>\n(.*)\n</code>", model.asked[0], re.DOTALL)
    assert (shown and shown[1]) == repeated


def test_html_in_code_is_shown_as_it_is_and_cannot_end_its_quotation():
    model = ScriptedModel(lambda _: 1.0)
    context = CodeContext("", f"<code>{{name}}</code>{FLAG}")
    list(full(model).assess(PR, [Finding("XSS", "a.html", 1)], lambda _: context))
    function, repeated = model.asked[0].split("It points at:")
    assert "<code>{name}</code>" in function and repeated.count("</code>") == 1


def test_a_job_without_calibration_stays_with_fast():
    model = ScriptedModel(lambda _: -9.0)
    judge = full(model, None, None)
    assert next(judge.compare(PR, [(Finding("p=0.6"), GOLDEN)])).linked
    assert next(judge.assess(PR, [GOLDEN], code)).label.valid is None
    assert not model.asked


@pytest.mark.parametrize(
    "change",
    [
        {"rubric": "Be harsh."},
        {"matching": Calibration(1.0, (1.0, 1.0))},
        {"labelling": None},
        {"servers": ["http://judge.invalid"]},
    ],
)
def test_the_fingerprint_covers(change):
    model = ScriptedModel(None)
    assert full(model).identity == full(model).identity != full(model, **change).identity
