import pytest

from rbtui.syntax.highlight import enclosing_function, highlight
from rbtui.syntax.languages import GRAMMARS, language_for
from rbtui.syntax.supervisor import Supervisor

# Each has a comment "note" and a string "hi". Those with a function `go` have it on lines 2 to 4.
SAMPLES = {
    "a.sh": '# note\ngo() {\n  echo "hi"\n}\n',
    "a.c": '// note\nchar *go(void) {\n  return "hi";\n}\n',
    "a.cpp": '// note\nconst auto &go() {\n  return "hi";\n}\n',
    "a.cs": 'class A { // note\nstring go() {\n  return "hi";\n}\n}\n',
    "a.dart": '// note\nString go() {\n  return "hi";\n}\n',
    "a.go": 'package a // note\nfunc go_() string {\n  return "hi"\n}\n',
    "a.java": 'class A { // note\nString go() {\n  return "hi";\n}\n}\n',
    "a.js": '// note\nconst go = () => {\n  return [1].map(x => "hi");\n}\n',
    "a.kt": '// note\nfun go(): String {\n  return "hi"\n}\n',
    "a.php": '<?php // note\nfunction go() {\n  return "hi";\n}\n',
    "a.ps1": '# note\nfunction go {\n  return "hi"\n}\n',
    "a.py": '# note\ndef go():\n    x = "hi"\n    return x\n',
    "a.rb": '# note\ndef go\n  "hi"\nend\n',
    "a.rs": '// note\nfn go() -> String {\n  "hi".into()\n}\n',
    "a.swift": '// note\nfunc go() -> String {\n  return "hi"\n}\n',
    "a.ts": 'class A { // note\ngo(): string {\n  return "hi";\n}\n}\n',
    "a.tsx": '// note\nfunction go(): Node {\n  return <a href="hi" />;\n}\n',
    "a.css": '/* note */\na { content: "hi"; }\n',
    "a.html": '<!-- note -->\n<script>let a = "hi";</script>\n',
    "a.json": '// note\n{"a": "hi"}\n',
    "a.md": "# Title\n\nSay `hi`.\n\n```py\n# note\n```\n",
    "a.sql": "-- note\nSELECT 'hi', 1;\n",
    "a.toml": '# note\na = "hi"\n',
    "a.yaml": '# note\na: "hi"\n',
}
WITH_FUNCTION = list(SAMPLES)[:17]


def tokens(path, text):
    lines = zip(text.split("\n"), highlight(path, text), strict=True)
    return [(line[start:end], kind) for line, spans in lines for start, end, kind in spans]


def test_there_is_a_sample_of_each_of_the_24_languages():
    assert sorted(map(language_for, SAMPLES)) == sorted(GRAMMARS)
    assert len(GRAMMARS) == 24


@pytest.mark.parametrize("path", SAMPLES)
def test_comments_and_strings_are_found(path):
    found = tokens(path, SAMPLES[path])
    assert [kind for text, kind in found if "note" in text] == ["comment"]
    assert [kind for text, kind in found if "hi" in text] == ["string"]


@pytest.mark.parametrize("path", WITH_FUNCTION)
def test_the_enclosing_function_is_found(path):
    name, start, end = enclosing_function(path, SAMPLES[path], 3)
    assert (name.rstrip("_"), start, end) == ("go", 2, 4)
    assert enclosing_function(path, SAMPLES[path], 1) is None
    assert "keyword" in dict(tokens(path, SAMPLES[path])).values() or path == "a.sh"


def test_the_innermost_function_wins():
    text = "def outer():\n    def inner():\n        pass\n    return inner\n"
    assert [enclosing_function("a.py", text, n).name for n in (3, 4)] == ["inner", "outer"]


def test_columns_are_characters_and_lines_break_only_at_line_feeds():
    text = 'é = "漢😀\x0c\udcff"; n = 12\r\nreturn\n'
    found = tokens("a.py", text)
    assert ('"漢😀\x0c\udcff"', "string") in found
    assert found[-2:] == [("12", "constant"), ("return", "keyword")]


def test_overlapping_captures_have_one_winner():
    assert ("1", "constant") in tokens("a.sql", "SELECT 1;")
    assert tokens("a.json", '{"a": "b"}') == [('"a"', "property"), ('"b"', "string")]
    assert not any("name" in text for text, _ in tokens("a.py", 'f"a {name} b"'))


def test_a_long_file_is_highlighted_evenly_to_its_end():
    spans = list(highlight("a.py", 'total = add(1, "two")  # three\n' * 5000))[:-1]
    assert len(set(spans)) == 1
    assert len(spans[0]) == 5


@pytest.mark.parametrize(
    ("path", "text", "language"),
    [
        ("src/A.PY", "", "python"),
        ("Gemfile", "", "ruby"),
        ("bin/run", "#!/usr/bin/env -S python3.11 -u\n", "python"),
        ("bin/run", "#!/bin/sh\n", "bash"),
        ("notes.txt", "def a(): pass", None),
    ],
)
def test_language_for(path, text, language):
    assert language_for(path, text) == language


def test_other_and_minified_files_are_plain():
    assert list(highlight("notes.txt", "def a():\n    pass")) == [(), ()]
    assert tokens("a.js", "var a=1;" * 250_000) == []


def test_a_file_that_crashes_the_parser_is_plain_and_the_next_is_not():
    deep = "".join(" " * depth + "a:\n" for depth in range(600))
    assert tokens("deep.yaml", deep) == []
    assert ("after", "property") in tokens("next.yaml", "after: 1\n")


def test_a_parse_that_outlasts_its_time_is_given_up():
    text = "a = [1, 2, 3]\n" * 20_000
    hasty, patient = Supervisor(patience=0.02), Supervisor(patience=60)
    assert hasty.parse("python", text) is None
    assert patient.parse("python", text)[0]
    patient.close()


def test_code_in_the_current_folder_is_not_imported(tmp_path, monkeypatch):
    (tmp_path / "tree_sitter.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    supervisor = Supervisor()
    assert supervisor.parse("python", "pass")[0]
    supervisor.close()
