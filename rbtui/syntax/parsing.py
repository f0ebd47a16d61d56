"""Tree-sitter's work on one file. Grammars can crash or stall, so only the worker runs this."""

import importlib
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from tree_sitter import Language, Node, Parser, Query, QueryCursor

from rbtui.syntax.languages import GRAMMARS, MARKDOWN_INLINE, Grammar, language_named
from rbtui.syntax.scopes import last_line, outermost_functions
from rbtui.syntax.tokens import LETTERS, PLAIN_LETTER, Analysis, Function, TokenKind

_CAPTURES: dict[TokenKind, str] = {
    "operator": "operator punctuation.special",
    "string": "string character text.literal",
    "property": "property field variable.member string.special.key attribute label text.uri",
    "type": "type constructor module namespace text.reference text.emphasis",
    "constant": "constant number float boolean escape string.escape string.special.symbol "
    "variable.builtin identifier.constant",
    "function": "function",
    "keyword": "keyword conditional storageclass type.qualifier tag",
    "heading": "text.title text.strong",
    "comment": "comment",
}
_LETTER_OF_CAPTURE = {
    **dict.fromkeys(("embedded", "none"), PLAIN_LETTER),
    **{name: LETTERS[kind] for kind, names in _CAPTURES.items() for name in names.split()},
}
_EMBEDDED = {
    "html": "(script_element (raw_text) @javascript) (style_element (raw_text) @css)",
    "markdown": "(inline) @inline (fenced_code_block (info_string) (code_fence_content) @fence)",
}
_OWN_QUERIES = Path(__file__).parent / "queries"
# Captures are Python objects; taking a stretch of the file at a time bounds their memory.
_STRETCH = 64_000
_CONTINUATION_BYTES = re.compile(rb"[\x80-\xbf]+")
_BINDINGS = {"variable_declarator", "pair", "assignment_expression"}
_BINDINGS |= {"field_definition", "public_field_definition"}
_NAME_TYPES = {"function_name", "simple_name", "object_reference"}


def analyse(language: str, text: str, outline: bool = True) -> Analysis:
    """The mask of a text's tokens (see `tokens`), and with `outline` its functions."""
    source = text.encode(errors="replace")
    grammar = GRAMMARS[language]
    root = _parse(grammar, source)
    mask = _mask(grammar, root, len(source))
    if language in _EMBEDDED:
        for inner, node in _embedded(grammar, root, _EMBEDDED[language]):
            code = source[node.start_byte : node.end_byte]
            painted = _mask(inner, _parse(inner, code), len(code))
            if painted.strip():
                mask[node.start_byte : node.end_byte] = painted
    found = list(_functions(grammar, root)) if outline else []
    return Analysis(
        _by_character(mask, source),
        [function for _, function in found if function.name],
        outermost_functions((node, bool(function.name)) for node, function in found),
        complete=outline and bool(grammar.functions) and not root.has_error,
    )


@cache
def _language(grammar: Grammar) -> Language:
    module = importlib.import_module(f"tree_sitter_{grammar.package}")
    return Language(getattr(module, grammar.entry)())


def _parse(grammar: Grammar, source: bytes) -> Node:
    return Parser(_language(grammar)).parse(source).root_node


@cache
def _query(grammar: Grammar, source: str) -> Query:
    return Query(_language(grammar), source)


@cache
def _highlights_query(grammar: Grammar) -> Query:
    own = _OWN_QUERIES / f"{grammar.package}.scm"
    files = [own] if own.exists() else list(grammar.query_files)
    query = _query(grammar, "\n".join(file.read_text("utf-8") for file in files))
    for name in map(query.capture_name, range(query.capture_count)):
        if _letter(name) is None and not name.startswith("_"):
            query.disable_capture(name)
    return query


@cache
def _letter(capture: str) -> str | None:
    """The letter for a capture such as `function.method.builtin`, by its longest known prefix."""
    if not capture:
        return None
    return _LETTER_OF_CAPTURE.get(capture) or _letter(capture.rpartition(".")[0])


def _mask(grammar: Grammar, root: Node, size: int) -> bytearray:
    """A letter for each byte. Inner tokens cover outer ones, and comments cover everything."""
    mask = bytearray(PLAIN_LETTER.encode() * size)
    for low in range(0, size, _STRETCH):
        high = min(low + _STRETCH, size)
        cursor = QueryCursor(_highlights_query(grammar))
        cursor.set_byte_range(low, high)
        tokens = [
            (letter == LETTERS["comment"], node.start_byte - node.end_byte, letter, node.start_byte)
            for capture, nodes in cursor.captures(root).items()
            if (letter := _letter(capture))
            for node in nodes
        ]
        for _, minus_length, letter, first in sorted(tokens):
            start, end = max(first, low), min(first - minus_length, high)
            if start < end:
                mask[start:end] = letter.encode() * (end - start)
    return mask


def _by_character(mask: bytearray, source: bytes) -> str:
    """Turn a mask of bytes into one of characters, with the source's line breaks."""
    for line_break in re.finditer(b"\n", source):
        mask[line_break.start()] = ord("\n")
    for run in _CONTINUATION_BYTES.finditer(source):
        mask[run.start() : run.end()] = bytes(len(run[0]))
    return mask.replace(b"\0", b"").decode("ascii")


def _embedded(grammar: Grammar, root: Node, query: str) -> Iterator[tuple[Grammar, Node]]:
    for capture, nodes in QueryCursor(_query(grammar, query)).captures(root).items():
        for node in nodes:
            if capture == "inline":
                yield MARKDOWN_INLINE, node
            elif name := _fence_language(node) if capture == "fence" else capture:
                yield GRAMMARS[name], node


def _fence_language(content: Node) -> str | None:
    siblings = content.parent.children if content.parent else []
    info = next((_text(node) for node in siblings if node.type == "info_string"), "")
    return language_named(re.split(r"[\s,{]", info)[0])


def _functions(grammar: Grammar, root: Node) -> Iterator[tuple[Node, Function]]:
    """Those without a name too."""
    if not grammar.functions:
        return
    choices = " ".join(f"({node_type})" for node_type in grammar.functions.split())
    captures = QueryCursor(_query(grammar, f"[{choices}] @function")).captures(root)
    for node in captures.get("function", []):
        # Dart's grammar puts a signature beside its body, not around it.
        head = node.prev_named_sibling if node.type == "function_body" else node
        if head:
            yield node, Function(_name(head)[:200], head.start_point[0] + 1, last_line(node))


def _name(node: Node) -> str:
    if name := node.child_by_field_name("name"):
        return _text(name)
    if declarator := node.child_by_field_name("declarator"):
        while inner := _inner_declarator(declarator):
            declarator = inner
        return _text(declarator)
    if node.parent and node.parent.type in _BINDINGS:
        targets = map(node.parent.child_by_field_name, ("name", "key", "left", "property"))
        return next((_text(target) for target in targets if target), "")
    for child in node.named_children:
        if child.type in _NAME_TYPES:
            return _text(child)
        if child.type.endswith("_signature"):
            return _name(child)
    return ""


def _inner_declarator(node: Node) -> Node | None:
    if node.type in ("reference_declarator", "parenthesized_declarator"):
        return node.named_children[-1]
    return node.child_by_field_name("declarator") if node.type.endswith("declarator") else None


def _text(node: Node) -> str:
    return (node.text or b"").decode(errors="replace")
