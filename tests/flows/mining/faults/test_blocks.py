import ast

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rbtui.flows.mining.faults.replay import statements_of


def without(path, text, line, least=0):
    """The lines that a replay shows as new, and the text that is left."""
    lines = text.splitlines()
    statements = statements_of(path, text)
    block = statements.block_around(line, least)
    new = statements.with_block(set(), block)
    return block, "".join(f"{one}\n" for n, one in enumerate(lines, 1) if n not in new)


def method(name, lines):
    body = "".join(f"        self.{name}_{n} = {n}\n" for n in range(lines))
    return f"    @checked\n    def {name}(self):\n{body}\n"


LONG = "".join(
    f"    if step == {n}:\n        run({n})\n    else:\n        skip(\n            {n}\n        )\n"
    for n in range(60)
)
PYTHON = (
    f"import os\n\nLIMIT = 5\n\n\nclass Cart:\n{''.join(method(f'm{n}', 12) for n in range(9))}\n"
    f'class Told:\n    """Said.\n\n    More:\nat the left\n    """\n\n{method("told", 38)}\n'
    f"try:\n    import fast\nexcept ImportError:\n{method('slow', 210)}"
    f"class Only:\n{method('one', 50)}\ndef long(step):\n{LONG}"
)


def test_a_method_is_taken_whole_with_its_decorator():
    line = PYTHON.splitlines().index("        self.m3_5 = 5") + 1
    (first, last), left = without("a.py", PYTHON, line)
    assert (line - first, last - line) == (7, 6)
    assert "m3" not in left and left.count("@checked") == PYTHON.count("@checked") - 1


def test_a_very_long_function_gives_a_block_of_its_statements():
    line = PYTHON.splitlines().index("        run(30)") + 1
    (first, last), left = without("a.py", PYTHON, line, 40)
    assert first <= line <= last and last - first + 1 == 42
    assert "def long" in left and "run(30)" not in left


@given(st.integers(1, PYTHON.count("\n")), st.sampled_from([0, 40, 150]))
def test_the_line_is_in_its_block_and_what_is_left_parses(line, least):
    if PYTHON.splitlines()[line - 1].strip():
        (first, last), left = without("a.py", PYTHON, line, least)
        assert first <= line <= last and last - first < 400
        ast.parse(left)


@pytest.mark.parametrize("line", [6, 8, 11])
def test_a_c_function_is_whole_despite_labels_and_directives(line):
    code = "#include <a.h>\n\n/* Copies. */\nstatic int\ncopy(char *to)\n{\n#ifdef X\n  go(to);\n"
    code += "#endif\nerror:\n  return 1;\n}\n\nint other(void)\n{\n  return 0;\n}\n"
    assert without("a.c", code, line)[1] == "#include <a.h>\n\nint other(void)\n{\n  return 0;\n}\n"


def test_a_file_with_no_grammar_goes_by_indentation():
    text = "server a\n  port 1\nserver b\n  tls off\n  port 2\nserver c\n  port 3\n"
    assert without("proxy.conf", text, 4)[0] == (3, 5)
