"""The code around a finding, by the real grammars. The line with `run(` is flagged."""

import pytest

from rbtui.core.prs.surroundings import Surroundings
from rbtui.core.records import Finding
from rbtui.syntax.highlight import outline_of


def difference(path, *texts):
    lines = [text[: text.index("run(")].count("\n") + 1 for text in texts]
    findings = [Finding("Unsafe", path, line, line) for line in lines]
    return Surroundings(*((text, outline_of(path, text)) for text in texts)).difference(*findings)


# OLD becomes NEW where it feeds or guards the flagged line. FAR does so where it cannot.
FUNCTIONS = {
    "long.py": "def f():\n    x = OLD\n" + "    pass\n" * 500 + "    run(x)\ndef g():\n    FAR\n",
    "below.py": "def f(x):\n    while x:\n        run(x)\n        x = OLD\nFAR\n",
    "decorator.py": "FAR\n@OLD\ndef f(x):\n    run(x)\n",
    "signature.py": "def f(\n    x=OLD,\n):\n    run(x)\nFAR\n",
    "nested.py": "def f():\n    x = OLD\n    def g():\n        run(x)\nFAR\n",
    "lambda.py": "def f():\n    x = OLD\n    return lambda: run(x)\nFAR\n",
    "method.py": "class A:\n    def f(s):\n        x = OLD\n        run(x)\n    def g(s): FAR\n",
    "route.js": "FAR;\napp.get(\n  OLD,\n  (req) => {\n    run(req);\n  },\n);\n",
    "method.ts": "class A {\n  @OLD()\n  // why\n  f(x) {\n    run(x);\n  }\n  g() { FAR; }\n}\n",
    "attribute.rs": "#[OLD]\nfn f() {\n    run(x);\n}\nfn g() { FAR; }\n",
    "A.java": "class A {\n  @OLD\n  void f() {\n    run(x);\n  }\n  void g() { FAR(); }\n}\n",
    "template.cpp": "template <class OLD>\nvoid f() {\n  run(x);\n}\nvoid g() { FAR; }\n",
    "closure.go": "package FAR\nfunc f() {\n\tx := OLD\n\tgo func() {\n\t\trun(x)\n\t}()\n}\n",
    "signature.dart": "void f(\n  OLD x,\n) {\n  run(x);\n}\nvoid g() { FAR; }\n",
}
VALUES = {
    "global.py": "A = [\n    OLD,\n]\nB = A[0]\nC = FAR\ndef f():\n    run(B)\n",
    "Field.java": "class A {\n  int q = OLD;\n  int r = FAR;\n  void f() {\n    run(q);\n  }\n}\n",
    "imported.py": "from OLD import q\nfrom m import FAR, r\ndef f():\n    run(q, r)\n",
    "alias.py": "from m import (\n    FAR,\n    OLD as q,\n)\nA = q\ndef f():\n    run(A)\n",
    "imported.js": "import {\n  FAR,\n  q,\n} from 'OLD';\nfunction f() {\n  run(q);\n}\n",
    "macro.c": "#define N OLD\n#define M FAR\nvoid f() {\n  run(N);\n}\n",
}
TOP_LEVEL = {
    "script.py": "if OLD:\n    exit()\ndef g():\n    FAR\nrun(x)\n",
    "callback.js": "load(OLD);\nfunction g() {\n  FAR;\n}\nitems.map((x) => run(x));\n",
}
WHOLE_FILE = {
    "unknown.lua": "x = OLD\n" + "y()\n" * 100 + "run(x)\n",
    "job.yaml": "on: OLD\njobs:\n  a: run(x)\n",
    "broken.py": "def g():\n    OLD\n)))\nrun(x)\n",
}
CASES = [
    (path, text, reason)
    for texts, reason in (
        (FUNCTIONS, "the function around it has changed"),
        (VALUES, "its function uses `"),
        (TOP_LEVEL, "the code outside its file's functions has changed"),
        (WHOLE_FILE, "the file has changed"),
    )
    for path, text in texts.items()
]


@pytest.mark.parametrize(("path", "text", "reason"), CASES, ids=[case[0] for case in CASES])
def test_only_a_change_that_can_reach_the_line_counts(path, text, reason):
    assert difference(path, text, text.replace("OLD", "NEW")).startswith(reason)
    assert difference(path, text, "\n" + text.replace("FAR", "NEW")) == ""


@pytest.mark.parametrize(
    ("added", "counts"),
    [("# A comment", False), ("import sys", False), ("from user import x", True),
     ("from user import y, z", False), ("from user import y; load()", True),
     ("from user import *", True), ("import sys; load()", True), ("load()  # why", True)],
)  # fmt: skip
def test_comments_and_imports_of_other_names_do_not_count(added, counts):
    old = "import os\nx = 1\nrun(x)\n"
    assert bool(difference("a.py", old, old.replace("run(", f"{added}\nrun("))) == counts
