"""Each parser gives back what was written, and answers anything else with an RbtuiError."""

import copy
import csv
import io
import json
from contextlib import suppress
from xml.sax.saxutils import quoteattr

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rbtui.core.errors import RbtuiError
from rbtui.formats.benchmarks import reviewbench_details
from rbtui.formats.comments.bot_markup import clean
from rbtui.formats.comments.folds import unfold
from rbtui.formats.common.node import Node
from rbtui.formats.common.reading import decode_text, load_json
from rbtui.formats.detect import FORMATS
from rbtui.formats.detect_bench import read_benchmark
from tests.formats.samples import EVERY_SAMPLE
from tests.formats.scanners import test_reports as scanners
from tests.formats.tables.test_workbook import ods, xlsx
from tests.support import reports
from tests.support.reports import encoded, places, read

scalars = (
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8)
)
json_values = st.recursive(
    scalars,
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=4), inner, max_size=3)
    ),
    max_leaves=5,
)
words = st.text("abcéß漢😀,;\"'|{}<>%#", min_size=1, max_size=8)
messages = st.lists(words, min_size=1, max_size=4).map(lambda parts: "Fault " + " ".join(parts))
paths = st.from_regex(r"[a-zé]{1,5}(/[a-z%]{1,5}){0,2}\.py", fullmatch=True)
findings = st.lists(st.tuples(paths, st.integers(1, 10**6), messages), min_size=1, max_size=4)


def as_csv(delimiter):
    def write(rows):
        out = io.StringIO()
        csv.writer(out, delimiter=delimiter).writerows([("file", "line", "message"), *rows])
        return out.getvalue()

    return write


def as_rdjson(path, line, message):
    return {"message": message, "location": {"path": path, "range": {"start": {"line": line}}}}


def as_codex(path, line, message):
    location = {"absolute_file_path": path, "line_range": {"start": line, "end": line}}
    return {"title": "[P2]", "body": message, "code_location": location}


def as_pr_agent(path, line, message):
    quoted = json.dumps(message, ensure_ascii=False)
    return f"- relevant_file: {path}\n  start_line: {line}\n  issue_content: {quoted}\n"


def as_checkstyle(path, line, message):
    error = f'<error line="{line}" message={quoteattr(message)} source="R"/>'
    return f"<file name={quoteattr(path)}>{error}</file>"


def as_sheet(write):
    return lambda rows: write({"Audit": [("file", "line", "message"), *rows]})


WRITERS = {
    "XLSX": as_sheet(xlsx),
    "ODS": as_sheet(ods),
    "Checkstyle": lambda rows: (
        f"<checkstyle>{''.join(as_checkstyle(*r) for r in rows)}</checkstyle>"
    ),
    "ESLint": lambda rows: [
        scanners.eslint({"ruleId": "r", "message": m, "line": n}, file=p) for p, n, m in rows
    ],
    "gosec": lambda rows: scanners.gosec(
        *(scanners.GOSEC | {"details": m, "file": p, "line": str(n)} for p, n, m in rows)
    ),
    "scanner text": lambda rows: "\n".join(f"{p}:{n}:1: E101 {m}" for p, n, m in rows),
    "SARIF": lambda rows: reports.sarif(
        *(reports.result(p.replace("%", "%25"), n, m) for p, n, m in rows)
    ),
    "rdjsonl": lambda rows: "\n".join(json.dumps(as_rdjson(*row)) for row in rows),
    "Code Quality": lambda rows: [
        {"description": m, "location": {"path": p, "lines": {"begin": n}}} for p, n, m in rows
    ],
    "GitHub": lambda rows: [reports.comment(m, line=n, path=p) for p, n, m in rows],
    "GitLab": lambda rows: [
        {"notes": [reports.note(m, new_path=p, new_line=n)]} for p, n, m in rows
    ],
    "Codex": lambda rows: {"findings": [as_codex(*row) for row in rows]},
    "PR-Agent": lambda rows: "key_issues_to_review:\n" + "".join(as_pr_agent(*row) for row in rows),
    "ReviewBench": lambda rows: reports.candidate(*(reports.finding(m, p, n) for p, n, m in rows)),
    "JSON": lambda rows: [{"file": p, "line": n, "message": m} for p, n, m in rows],
    "CSV": as_csv(","),
    "semicolons": as_csv(";"),
    "TSV": as_csv("\t"),
    "list": lambda rows: "\n".join(f"{p}:{n}: {m}" for p, n, m in rows),
}


@pytest.mark.parametrize("format_", WRITERS)
@settings(max_examples=25)
@given(rows=findings)
def test_what_is_written_is_read(format_, rows):
    assert places(read(WRITERS[format_](rows))) == [(f"{p}:{n}", m) for p, n, m in rows]


@settings(max_examples=50)
@given(
    st.text().filter(lambda t: not set(t) & set("\0\r\ufeff\x1a")),
    st.sampled_from(["utf-8-sig", "utf-16", "utf-32"]),
)
def test_text_survives_each_encoding(text, encoding):
    assert decode_text(text.encode(encoding), "f") == text


@settings(max_examples=50)
@given(json_values.filter(lambda value: "Infinity" not in json.dumps(value)))
def test_json_is_read_as_the_standard_library_reads_it(value):
    assert load_json(json.dumps(value).encode(), "f").value == value


def slots(value):
    """Every (container, key) in a document."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def damaged(data, document):
    document = copy.deepcopy(document)
    everywhere = list(slots(document))
    container, key = everywhere[data.draw(st.integers(0, len(everywhere) - 1))]
    container[key] = data.draw(json_values)
    return document


def check_sound(findings):
    for finding in findings:
        assert isinstance(finding.message, str)
        assert finding.start_line is None or 1 <= finding.start_line <= finding.end_line
        json.dumps([dict(finding.source), dict(finding.details)], allow_nan=False)
        finding.message.encode()


def test_every_format_has_a_sample_to_damage():
    detected = {f.name for f in FORMATS} - {"Codex text"}  # which passes its text on to the others
    assert {read(sample).format for sample in EVERY_SAMPLE.values()} == detected


@pytest.mark.parametrize("format_", EVERY_SAMPLE)
@settings(max_examples=25)
@given(data=st.data())
def test_a_damaged_report_is_read_soundly_or_refused(format_, data):
    sample = EVERY_SAMPLE[format_]
    if isinstance(sample, str | bytes) or data.draw(st.booleans()):
        raw = encoded(sample)
        cut = data.draw(st.integers(0, len(raw)))
        sample = (
            raw[:cut] + data.draw(st.binary(max_size=4)) + raw[cut + data.draw(st.integers(0, 5)) :]
        )
    else:
        sample = damaged(data, sample)
    with suppress(RbtuiError):
        check_sound(read(sample).findings)


@pytest.mark.parametrize(
    "build",
    [
        reports.martian_folder,
        reports.aacr_folder,
        lambda folder: reports.reviewbench_folder(folder, {7: [reports.golden()]}, test=[7]),
    ],
)
@settings(max_examples=40)
@given(data=st.data())
def test_a_damaged_benchmark_is_read_soundly_or_refused(tmp_path, build, data):
    folder = build(tmp_path / "bench")
    path = data.draw(st.sampled_from(sorted(folder.rglob("*.json"))))
    reports.write(path, damaged(data, json.loads(path.read_text())))
    with suppress(RbtuiError):
        for golden in read_benchmark(folder).golden.values():
            check_sound(golden)


@settings(max_examples=60)
@given(data=st.data())
def test_damaged_judgments_are_read_soundly_or_refused(data):
    item = reports.finding(status="matched_tp", covered_golden_indices=[0], matched_golden_index=0)
    document = damaged(data, [{"pr_key": "k", "candidate_findings": [item]}])
    with suppress(RbtuiError):
        for pr in reviewbench_details.read(Node(document, "f")):
            check_sound(one.finding for one in pr.judgments)
            assert all(index >= 0 for one in pr.judgments for index in one.linked)


markup = st.sampled_from(
    ["<details><summary>Tools</summary>x</details>", "<!-- x -->", "<br>", "\n"]
)


@settings(max_examples=50)
@given(st.lists(markup, max_size=5), st.lists(markup, max_size=5))
def test_markup_around_a_finding_never_changes_it(before, after):
    assert clean(unfold("".join([*before, "It leaks.", *after]))).message == "It leaks."
