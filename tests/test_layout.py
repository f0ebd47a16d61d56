"""The rules of docs/architecture.md that import-linter cannot check."""

import ast
import re
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
MODULES = {path: ast.parse(path.read_text()) for path in (ROOT / "rbtui").rglob("*.py")}


def test_no_folder_holds_much_over_a_dozen_modules():
    sizes = Counter(path.parent for path in MODULES if not path.stem.startswith("__"))
    assert {folder: size for folder, size in sizes.items() if size > 14} == {}


def test_no_two_classes_share_a_name():
    places = defaultdict(list)
    for path, tree in MODULES.items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef):
                places[node.name].append(path.name)
    # The public `Workspace` is the internal one's documented face.
    repeated = {name: sorted(files) for name, files in places.items() if len(files) > 1}
    assert repeated == {"Workspace": ["api.py", "workspace.py"]}


def test_only_the_public_api_re_exports():
    def re_exports(path, tree):
        imports = [node for node in tree.body if isinstance(node, ast.Import | ast.ImportFrom)]
        return (
            (imports and path.stem == "__init__")
            or any(name.asname == name.name for node in imports for name in node.names)
            or "\n__all__ = " in path.read_text()
        )

    found = {
        path.relative_to(ROOT).as_posix() for path, t in MODULES.items() if re_exports(path, t)
    }
    assert found == {"rbtui/__init__.py", "rbtui/api.py"}


def test_the_architecture_page_names_every_folder():
    page = (ROOT / "docs" / "architecture.md").read_text()
    named = {part for code in re.findall(r"`([^`\n]+)`", page) for part in re.split(r"[/.]", code)}
    assert {path.parent.name for path in MODULES} - {"rbtui"} <= named
