"""The whole of each function in a tree, with all that decides what it is given."""

from collections.abc import Iterable

from tree_sitter import Node

# Grammars put decorators, annotations and templates around a function, or just before it.
_AROUND = {"decorated_definition", "template_declaration"}
_BEFORE = {"decorator", "attribute_item", "annotation", "marker_annotation"}
_BODIES = {"class_body", "statement_block"}


def outermost_functions(functions: Iterable[tuple[Node, bool]]) -> list[tuple[int, int]]:
    """First and last lines, in order, of (node, whether it is named).

    An inner function sees the outer one's variables, so it is part of it.
    """
    spans: list[tuple[int, int]] = []
    for first, last in sorted(filter(None, (_lines(*function) for function in functions))):
        if spans and first <= spans[-1][1]:
            spans[-1] = (spans[-1][0], max(last, spans[-1][1]))
        else:
            spans.append((first, last))
    return spans


def last_line(node: Node) -> int:
    row, column = node.end_point
    return row + (column > 0)


def _lines(node: Node, named: bool) -> tuple[int, int] | None:
    if not named:
        if node.start_point[0] == node.end_point[0]:
            return None  # a callback in a line of other code
        # The call that takes a callback says what it is given.
        while node.parent and node.parent.parent and node.parent.type not in _BODIES:
            node = node.parent
    while node.parent and node.parent.type in _AROUND:
        node = node.parent
    first, before = node, node.prev_named_sibling
    if node.type == "function_body" and before:  # Dart's signature lies beside its body
        first, before = before, before.prev_named_sibling
    while before and (before.type in _BEFORE or before.type.endswith("comment")):
        first = first if before.type.endswith("comment") else before
        before = before.prev_named_sibling
    return first.start_point[0] + 1, last_line(node)
