"""Textual may change its private names in any release, so rbtui keeps off them."""

import ast
import importlib
import inspect
import pkgutil
import re
from functools import cache
from pathlib import Path

import pytest
import textual
from textual.strip import Strip
from textual.widget import Widget

import rbtui.tui

# Textual has no public way to replace its crash report, which prints every variable.
ALLOWED = {"Workbench._fatal_error"}


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


@cache
def textual_words():
    files = Path(textual.__file__).parent.rglob("*.py")
    return {word for path in files for word in re.findall(r"\w+", path.read_text("utf-8"))}


def is_on_self(attribute):
    return ast.unparse(attribute.value) in ("self", "cls", "super()")


@cache
def private_members(cls):
    """What a class itself defines, or reaches through `self`."""
    nodes = ast.walk(ast.parse(inspect.getsource(cls).strip()))
    reached = {node.attr for node in nodes if isinstance(node, ast.Attribute) and is_on_self(node)}
    defined = {name for name, value in vars(cls).items() if inspect.isfunction(value)}
    return set(filter(is_private, reached | defined))


def inherited(cls):
    """Textual's private members that a subclass uses, overrides or overwrites."""
    bases = [base for base in cls.__mro__ if base.__module__.startswith("textual.")]
    theirs = set().union(*map(private_members, bases))
    return {f"{cls.__name__}.{name}" for name in private_members(cls) & theirs} if bases else set()


def reached(source):
    """Private names imported from Textual, and those of its own read from another object."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                parts = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                yield from filter(is_private, parts) if parts[0] == "textual" else ()
        elif isinstance(node, ast.Attribute) and is_private(node.attr) and not is_on_self(node):
            yield from {node.attr} & textual_words() - {"_asdict", "_replace"}  # a named tuple's


def test_the_workbench_uses_only_public_names():
    used = set()
    for found in pkgutil.walk_packages(rbtui.tui.__path__, "rbtui.tui."):
        module = importlib.import_module(found.name)
        used.update(reached(Path(module.__file__).read_bytes()))
        for _, cls in inspect.getmembers(module, inspect.isclass):
            if cls.__module__ == found.name:
                used |= inherited(cls)
    assert used == ALLOWED


class Restyled(Widget):
    def restyle(self):
        self._styles_cache.clear()


class Hollow(Strip):
    def __init__(self):
        self._segments = []


def test_the_check_sees_inherited_names():
    assert inherited(Restyled) == {"Restyled._styles_cache"}
    assert inherited(Hollow) == {"Hollow._segments"}


@pytest.mark.parametrize(
    "source", ["self.app._start_widget()", "from textual._wait import x", "import textual._time"]
)
def test_the_check_sees_names_reached_from_outside(source):
    assert list(reached(source))
