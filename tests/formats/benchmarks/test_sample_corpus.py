import compileall
import shutil

import pytest

from rbtui.core.bundled import bundled
from rbtui.core.errors import RbtuiError
from rbtui.core.labels import CATEGORIES, CONTEXTS, DIFFICULTIES, SCOPES, SEVERITIES
from rbtui.core.records import RunKey
from rbtui.formats.benchmarks.sample_corpus import read_samples

SAMPLES = read_samples(bundled("sample_prs"))
GOLDEN = [entry.finding for sample in SAMPLES for entry in sample.golden]
REVIEWERS = ("careful", "noisy", "security-only", "unstable", "ours@v1", "ours@v2")


@pytest.fixture
def copy(tmp_path):
    # Under a hidden folder, as in a virtual environment named .venv.
    return shutil.copytree(bundled("sample_prs"), tmp_path / ".venv" / "sample_prs")


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def test_the_corpus_spans_languages_severities_and_categories():
    assert len(SAMPLES) >= 8
    assert len({sample.language for sample in SAMPLES}) >= 6
    for valid in (True, False):
        labels = [finding.label for finding in GOLDEN if finding.label.valid is valid]
        assert {label.severity for label in labels} == set(SEVERITIES)
        assert "security" in {label.category for label in labels}
    assert len({finding.label.category for finding in GOLDEN}) > len(CATEGORIES) / 2


def test_golden_labels_are_complete():
    for label in (finding.label for finding in GOLDEN):
        assert label.valid is not None and label.reason
        assert label.category in CATEGORIES and label.scope in SCOPES
        assert label.context_required in CONTEXTS and label.difficulty in DIFFICULTIES


def test_all_reviewers_have_three_rounds_on_every_pr():
    runs = {RunKey(name, number) for name in REVIEWERS for number in (1, 2, 3)}
    for sample in SAMPLES:
        assert {review.run for review in sample.reviews} == runs
        assert all(review.duration_ms > 0 < review.usage["cost_usd"] for review in sample.reviews)


def test_reviews_hold_repeats_new_findings_and_a_few_open_ones():
    repeats, outside_golden = 0, []
    for sample in SAMPLES:
        golden = {entry.issue: entry.finding.message for entry in sample.golden}
        assert len(golden) == len(sample.golden)
        for review in sample.reviews:
            issues = [entry.issue for entry in review.findings]
            repeats += len(issues) - len(set(issues))
            outside_golden += [e.finding.label for e in review.findings if e.issue not in golden]
            assert not {e.finding.message for e in review.findings} & set(golden.values())
    validity = [label.valid for label in outside_golden]
    assert repeats and True in validity and False in validity
    assert 2 <= validity.count(None) <= 6
    for label in outside_golden:
        assert label.valid is None or (label.category in CATEGORIES and label.reason)


def test_a_finding_follows_its_quote_when_lines_move(copy):
    def place():
        return read_samples(copy)[0].golden[1].finding.place

    assert place() == "invoicing/routes.py:20-24"
    edit(copy / "01-invoice-export/head/invoicing/routes.py", "api = ", "\n\napi = ")
    assert place() == "invoicing/routes.py:22-26"


def test_crlf_bytecode_and_hidden_files_change_nothing(copy):
    for path in copy.rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes().replace(b"\r\n", b"\n").replace(b"\n", b"\r\n"))
    assert compileall.compile_dir(copy, quiet=1)
    (copy / "01-invoice-export/base/.DS_Store").write_bytes(b"\xff\0")
    assert read_samples(copy) == SAMPLES


@pytest.mark.parametrize(
    ("old", "new", "problem"),
    [
        ('quote = "import json"', 'quote = "import yaml"', "is on 0 lines"),
        ('quote = "import json"', 'quote = "import"', "is on 4 lines"),
        ('through = "end = request', 'through = "api = request', "does not follow"),
        ('by = "careful"', 'by = "carefull"', "carefull"),
        ("rounds = [3]", "rounds = [4]", "round=4"),
        ("valid = true", "vaild = true", "vaild"),
        ("[[issue]]", "[[issue]", "line 1"),
    ],
)
def test_a_bad_edit_is_named(copy, old, new, problem):
    edit(copy / "01-invoice-export/findings.toml", old, new)
    with pytest.raises(RbtuiError, match="01-invoice-export") as caught:
        read_samples(copy)
    assert problem in caught.value.cause
