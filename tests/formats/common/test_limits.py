import json
import tracemalloc

import pytest

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.formats.common.reading import read_file
from tests.support.reports import comment, read, result, sarif


def test_a_huge_file_is_refused_unread(tmp_path):
    path = tmp_path / "huge.json"
    with path.open("wb") as file:
        file.truncate(limits.MAX_FILE_BYTES + 1)
    tracemalloc.start()
    with pytest.raises(RbtuiError, match="larger than the limit"):
        read_file(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1024**2


def test_nesting_is_limited_and_brackets_in_text_are_not_nesting():
    def nested(depth):
        inner = "[" * (depth - 1) + "]" * (depth - 1)
        return f'{{"file": "a.py", "message": "{"[" * 500}", "x": {inner}}}'

    assert len(read(nested(limits.MAX_NESTING)).items) == 1
    for depth in (limits.MAX_NESTING + 1, 200_000):
        with pytest.raises(RbtuiError, match="nested deeper"):
            read(nested(depth))


def test_strings_and_escapes_may_span_the_pieces_that_are_checked(monkeypatch):
    message = '\\"[' * 300
    for size in (1, 2, 3, 7):
        monkeypatch.setattr("rbtui.formats.common.reading._CHUNK", size)
        assert read({"file": "a.py", "message": message}).findings[0].message == message


def template_bomb():
    message = {"text": "{0}" * 30_000, "arguments": ["x" * 90_000]}
    return sarif({"message": message})


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda: '{"findings": [' + "0," * limits.MAX_VALUES + "0]}", "values"),
        (lambda: "file,message\n" + "a,b\n" * 500_001, "values"),
        (lambda: sarif(result(text="x" * (limits.MAX_MESSAGE_CHARS + 1))), "message is longer"),
        (lambda: "a.py:1: " + "x" * (limits.MAX_MESSAGE_CHARS + 1), "message is longer"),
        (lambda: "file,message\na," + "x" * 200_000, "cell is longer"),
        (template_bomb, "message is longer"),
        (lambda: sarif(result("a/" * 3000)), "path is too long"),
        (lambda: sarif(result(line=2**40)), "expected a line number"),
        (lambda: '{"line": ' + "9" * 5000 + "}", "number is too long"),
        (lambda: "a: &a [x]\ncode_suggestions: [*a, *a]", "aliases"),
        (lambda: "code_suggestions: " + "[" * 500, "nested deeper"),
    ],
)
def test_input_past_a_limit_is_refused(make, complaint):
    with pytest.raises(RbtuiError, match=complaint):
        read(make())


def test_findings_in_one_file_are_limited(monkeypatch):
    monkeypatch.setattr(limits, "MAX_FINDINGS_PER_FILE", 3)
    line = json.dumps({"file": "a.py", "message": "m"}) + "\n"
    assert len(read(line * 3).items) == 3
    with pytest.raises(RbtuiError, match="line 4: more than 3 findings"):
        read(line * 4)


def test_folds_nested_without_end_do_not_exhaust_the_stack():
    [finding] = read([comment("<details>" * 5000 + "Leaks", "x[bot]")]).findings
    assert finding.message.endswith("Leaks")
