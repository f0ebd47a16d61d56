import codecs
import json

import pytest

from rbtui.core.errors import RbtuiError
from rbtui.formats.common.items import ReadOptions
from rbtui.formats.detect import UnknownFormatError, read_findings
from tests.support.reports import SAMPLES, THE_FINDING, encoded, places, read

SAVED_AS = {
    "clean": lambda text: text.encode(),
    "bom": lambda text: codecs.BOM_UTF8 + text.encode(),
    "utf-16": lambda text: text.encode("utf-16"),
    "utf-16 without a mark": lambda text: text.encode("utf-16-be"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "blank lines": lambda text: f"\n\n{text}\n\n".encode(),
}


@pytest.mark.parametrize("saved", SAVED_AS)
@pytest.mark.parametrize("format_", SAMPLES)
def test_every_format_gives_the_same_finding_however_it_was_saved(format_, saved):
    assert places(read(SAVED_AS[saved](encoded(SAMPLES[format_]).decode()))) == THE_FINDING


@pytest.mark.parametrize(
    "format_", ["SARIF", "rdjson", "Code Quality", "GitHub", "GitLab", "Codex"]
)
def test_keys_in_another_case_and_numbers_in_quotes_change_nothing(format_):
    def retyped(value):
        if isinstance(value, dict):
            return {key.upper(): retyped(inner) for key, inner in value.items()}
        if isinstance(value, list):
            return list(map(retyped, value))
        return str(value) if type(value) is int else value

    reading = read(retyped(SAMPLES[format_]))
    assert (reading.format, places(reading)) == (format_, THE_FINDING)


def test_only_scanners_formats_are_limited_to_the_change():
    scanners = {name for name, sample in SAMPLES.items() if read(sample).scanner}
    assert scanners == {"SARIF", "rdjson", "rdjsonl", "Code Quality"}


@pytest.mark.parametrize(
    "output",
    [
        "",
        "Summary\nThe patch looks correct to me.",
        "I read src/db.py:3 and it is fine.",
        "Error: connect to api.example.com:443: refused",
        "2025-03-01T10:30:45 starting\n127.0.0.1:8080: connection refused",
        '{"message": "Not Found", "documentation_url": "x", "status": "404"}',
        '{"message": "401 Unauthorized"}',
        '{"error": "quota"}',
        "{}",
    ],
)
def test_prose_and_error_reports_are_not_a_clean_review(output):
    with pytest.raises(RbtuiError, match="report"):
        read(output)


@pytest.mark.parametrize(
    "output", ["[]", "[][]", "[[]]", {"findings": []}, {"source": {"name": "x"}}, "file,message\n"]
)
def test_an_explicitly_empty_result_is_a_clean_review(output):
    assert read(output).findings == []


@pytest.mark.parametrize(
    "wrap", ["```json\n{}\n```", "Here it is:\n```json\n{}\n```\nDone.", "Working... 100%\n{}"]
)
def test_data_in_a_fence_or_after_a_log_is_found(wrap):
    assert places(read(wrap.format(json.dumps(SAMPLES["Codex"])))) == THE_FINDING


@pytest.mark.parametrize(
    "wrap",
    [
        lambda one: {"pr": 7, "findings": [one]},
        lambda one: {"pr": {"pr_number": 7}, "findings": [one]},
        lambda one: one | {"source": {"name": "scan"}},
        lambda one: one | {"body": "", "commit_id": "abc", "file": one["path"]},
    ],
)
def test_a_record_that_resembles_another_format_keeps_its_place(wrap):
    assert places(read(wrap(json.loads(SAMPLES["JSON Lines"])))) == THE_FINDING


def test_a_complaint_names_the_file_the_place_and_a_remedy():
    broken = {"pr": {}, "findings": [{"message": "a"}, {"message": "b", "start_line": "top"}]}
    with pytest.raises(RbtuiError) as raised:
        read(broken, "run.json")
    assert raised.value.cause == (
        "run.json, findings[1].start_line: expected a whole number, found 'top'."
    )
    with pytest.raises(RbtuiError, match=r"run.jsonl, line 2, line: .* is not a line"):
        read('{"message":"a","line":1}\n{"message":"b","line":"x"}', "run.jsonl")
    with pytest.raises(RbtuiError, match=r"line 2, column .*cut short"):
        read('{"runs":\n[{"tool": "sc')


def test_a_workbook_and_damaged_text_are_named_for_what_they_are():
    with pytest.raises(RbtuiError, match="Save the sheet as XLSX or CSV"):
        read(b"PK\x03\x04rest")
    with pytest.raises(RbtuiError, match="line 2: not valid UTF-8"):
        read("a.py:1: é\n".encode() + b"a.py:2: \xe9")


def test_a_legacy_code_page_is_read_with_a_note():
    reading = read("a.py:1: café".encode("cp1252"))
    assert places(reading) == [("a.py:1", "café")]
    assert "--encoding" in reading.notes[0]


def test_half_an_emoji_becomes_a_replacement_character():
    line = r'{"file": "a.py", "message": "\ud83d\ude00 \ud83d \\ud83d"}'
    assert read(line).findings[0].message == "😀 \ufffd \\ud83d"


RECORDS = f"[{SAMPLES['JSON Lines']}]"
REVIEW = (
    "# Review\n\n## Findings\n\n### 1. The cache never expires\n\n`src/cache.py:9` keeps it all."
    "\n\n```json\n{}\n```\n\n### 2. A race\n\n`src/lock.py:4` reads before it locks.\n"
)


@pytest.mark.parametrize(
    "wrap",
    [
        "{}\n1 issues:\n* sql: 1",
        "{}\n\nTell me if you want [fixes](x).",
        "Here is what I found: {}",
        '[main] INFO reading "src\n[1/2] done\n{}\n[main] INFO done',
        "~~~\n{}\n~~~",
        "Sure.\n```\n{}\n```",
        'With\n```json\n["strict"]\n```\nI found:\n```json\n{}\n```\n',
        "## Summary\n\n- `src/db.py:3`: a query is unsafe\n\n```json\n{}\n```",
    ],
)
def test_text_around_json_does_no_harm(wrap):
    assert places(read(wrap.format(RECORDS))) == THE_FINDING


def test_each_fence_of_an_answer_is_read():
    assert places(read(f"First:\n```json\n{RECORDS}\n```\n" * 2)) == THE_FINDING * 2


def test_a_log_that_looks_like_findings_does_not_hide_a_report():
    assert places(read(f"main.go:45: starting\n{json.dumps(SAMPLES['SARIF'])}")) == THE_FINDING


@pytest.mark.parametrize(
    "quoted",
    [
        RECORDS,
        "[]",
        '{"results": []}',
        '{"message": "Not Found"}',
        '{"path": "a", ...}',
        '{"a": 1}',
    ],
)
def test_a_review_that_quotes_json_is_not_that_json(quoted):
    found = read(REVIEW.format(quoted)).findings
    assert [finding.place for finding in found] == ["src/cache.py:9", "src/lock.py:4"]


@pytest.mark.parametrize(
    ("text", "line"),
    [
        (f"main.go:45: starting\n{RECORDS[:-9]}", 2),
        (f"- src/db.py:3: unsafe\n```json\n{RECORDS[:-9]}", 3),
        (f"Here:\n```json\n{RECORDS[:-1]},]\n```\n", 3),
        (f"{RECORDS}]", 1),
        (f'{RECORDS}\nle": "a.py"}}', 2),
        (f"{RECORDS}\nretrying\n{RECORDS}", 2),
    ],
)
def test_damaged_json_is_an_error_wherever_it_stands(text, line):
    with pytest.raises(RbtuiError, match=f"line {line}, column .*not valid JSON"):
        read(text)


def test_a_named_format_is_the_only_one_tried():
    def named(content, key, **field_names):
        options = ReadOptions(format=key, field_names=field_names)
        return read_findings(encoded(content), "report", options)

    assert places(named(SAMPLES["SARIF"], "sarif")) == THE_FINDING
    for key in ("sarif", "table", "checkstyle"):
        assert named("[]", key).findings == []
    for content, key in ((RECORDS, "eslint"), (SAMPLES["CSV"], "sarif"), (RECORDS, "table")):
        with pytest.raises(RbtuiError, match=f"not in the format {key}") as raised:
            named(content, key)
        assert not isinstance(raised.value, UnknownFormatError)  # so no model is offered
    with pytest.raises(RbtuiError, match="--map does not apply"):
        named(SAMPLES["SARIF"], "sarif", message="text")
    assert places(named([{"was": "Leck"}], None, message="was")) == [("", "Leck")]


@pytest.mark.parametrize(
    "text",
    [
        '{"Issues":[],"Report":{"Linters":[]}}\nlevel=error msg="Timeout exceeded"\n',
        'level=error msg="Running error"\n{"Issues":null,"Report":{}}\n',
        "[]\nError: the model timed out\n",
        "I could not access the diff.\n\n```json\n[]\n```\n",
    ],
)
def test_an_empty_list_beside_a_word_of_failure_is_not_clean(text):
    with pytest.raises(RbtuiError, match="failed review"):
        read(text)


def test_indented_json_after_a_sentence():
    text = 'Here it is:\n\n  {"findings": [{"file": "a.py", "line": 3, "message": "Leaks"}]}\n'
    assert places(read(text)) == [("a.py:3", "Leaks")]
