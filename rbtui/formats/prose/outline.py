"""A Markdown review as a tree, in which each title holds what stands under it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from rbtui.core import limits
from rbtui.formats.common.reading import too_deep
from rbtui.formats.prose.file_names import leading_place
from rbtui.formats.prose.labels import (
    METADATA,
    Labelled,
    label_kind,
    labels_in,
    reviews_labels,
    split_label,
)
from rbtui.formats.prose.markup import FOLD_END, FOLD_START
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.titles import marked_severity, read_title, undecorated

# Only blocks are parsed. Indented text is no code, since terminals indent whole answers.
_PARSER = (
    MarkdownIt("commonmark", {"html": False, "maxNesting": limits.MAX_NESTING + 2})
    .enable("table")
    .disable(["inline", "code", "reference"])
)
_BOLD = re.compile(
    r"(?:\[[^\[\]]{1,20}\] )?\*\*(?P<bold>(?:[^*]|\*(?!\*))++)\*\*(?P<rest>.*)", re.S
)
_BOLD_CODE = re.compile(r"\*\*`[^`]++`\*\*")
_ASIDES = re.compile(r"\([^()]{0,200}\)|`[^`]*+`|\[[^\[\]]{0,200}\]")
_PLAIN_TITLE = re.compile(
    r"[A-Z][\w/-]++(?: (?:[A-Z][\w/-]*+|&|and|of|/)){1,4}(?: \([\w ]{1,30}\))?"
)
_TITLED = re.compile(r"\*\*[^:*]{1,30}: [^*]")  # `**Bug: it leaks**`, and not `**Bug:** it leaks`
_LETTERED = re.compile(r"[a-h]\) ")
# Ranks below those of headings, 1 to 6. A title ends at the next one of its rank or above.
_SECTION, _SUBJECT, _TITLE, _PART = 7, 8, 9, 10


class BlockForm(Enum):
    HEADING = auto()  # also a line that is set like one
    LEAD = auto()  # a paragraph that starts with a title, a severity or a place
    ITEM = auto()
    TEXT = auto()
    CODE = auto()
    TABLE = auto()
    RULE = auto()


@dataclass(slots=True, eq=False)
class TextBlock:
    form: BlockForm
    text: str  # without what its children hold
    start: int = 0
    end: int = 0  # the line after its own text
    rank: int = 0  # 0 if it is no title
    number: int | None = None  # in a numbered list
    language: str = ""
    rows: list[list[str]] = field(default_factory=list)  # the header first
    labels: list[Labelled] = field(default_factory=list)
    children: list["TextBlock"] = field(default_factory=list)

    def walk(self) -> Iterator["TextBlock"]:
        pending = [self]
        while pending:
            yield (block := pending.pop())
            pending += reversed(block.children)

    @property
    def prose(self) -> str:
        return "\n".join(block.text for block in self.walk() if block.form is not BlockForm.CODE)

    @property
    def is_real_heading(self) -> bool:
        return 0 < self.rank < _SECTION


def outline_of(lines: list[str], name: str) -> TextBlock:
    tokens = _PARSER.parse("\n".join(lines))
    if any(token.level > limits.MAX_NESTING for token in tokens):
        raise too_deep(name)
    blocks = _Outliner(reviews_labels(lines)).blocks(SyntaxTreeNode(tokens))
    return TextBlock(BlockForm.HEADING, "", children=_nested(blocks))


@dataclass(frozen=True, slots=True)
class _Outliner:
    own_labels: dict[str, str]

    def blocks(self, parent: SyntaxTreeNode) -> list[TextBlock]:
        return [block for node in parent.children for block in self._blocks(node)]

    def _blocks(self, node: SyntaxTreeNode) -> list[TextBlock]:
        start, end = node.map or (0, 0)
        if node.type in ("heading", "paragraph"):
            text = node.children[0].content
            # A rule right under a paragraph makes it a heading, which its writer did not mean.
            if node.type == "paragraph" or (node.markup == "-" and re.search(r"[\n:]|\.$", text)):
                return [self._paragraph(*part) for part in self._parts(text, start)]
            heading = TextBlock(BlockForm.HEADING, text, start, end, int(node.tag[1]))
            heading.labels = [one for one in labels_in(text) if _labels_a_part(one, text)]
            return [heading]
        if node.type == "list_item":
            inside = self.blocks(node)
            no_text = (BlockForm.ITEM, BlockForm.CODE, BlockForm.TABLE)
            has_text = inside and inside[0].form not in no_text
            first = inside.pop(0) if has_text else TextBlock(BlockForm.TEXT, "", start, start)
            item = TextBlock(BlockForm.ITEM, first.text, start, first.end, children=_nested(inside))
            item.number = int(node.info) if node.info else None
            item.labels = labels_in(first.text) or first.labels
            return [item]
        if node.type == "fence":
            language = node.info.strip().lower()
            return [TextBlock(BlockForm.CODE, node.content, start, end, language=language)]
        if node.type == "table":
            rows = [
                [cell.children[0].content for cell in row.children]
                for part in node.children
                for row in part.children
            ]
            labels = _table_labels(rows)
            return [TextBlock(BlockForm.TABLE, "", start, end, rows=rows, labels=labels)]
        if node.type == "hr":
            return [TextBlock(BlockForm.RULE, "", start, end)]
        return self.blocks(node)

    def _parts(self, text: str, start: int) -> list[tuple[str, int, int]]:
        """Writers break a line where Markdown would want a blank one."""
        parts: list[tuple[list[str], int]] = []
        for at, line in enumerate(map(str.strip, text.split("\n")), start):
            if parts and not self._starts_anew(line, parts[-1][0]):
                parts[-1][0].append(line)
            else:
                parts.append(([line], at))
        return [("\n".join(lines), at, at + len(lines)) for lines, at in parts]

    def _starts_anew(self, line: str, before: list[str]) -> bool:
        labels, above = self._labels(line), before[-1]
        if labels and ":" in line.replace("：", ":"):
            return True
        if len(before) == 1 and (_is_bold_line(above) or _is_plain_section(above)):
            return True
        if above.endswith(","):
            return False
        if any(one.kind in METADATA and one.value for one in self._labels(above)):
            return True
        if _LETTERED.match(line):
            return True
        if leading_place(line):
            return bool(leading_place(before[0])) or above.endswith((".", ":"))
        return _is_lead(line) and (not above[-1:].isalnum() or _is_lead(before[0]))

    def _labels(self, text: str) -> list[Labelled]:
        name, value = split_label(text)
        is_title = _is_bold_line(text) and _TITLED.match(undecorated(text))
        if is_title and label_kind(name) == "problem":
            return []
        if (known := labels_in(text)) or name not in self.own_labels:
            return known
        return [Labelled(self.own_labels[name], value)]

    def _paragraph(self, text: str, start: int, end: int) -> TextBlock:
        if text.startswith(FOLD_END):
            return TextBlock(BlockForm.RULE, "", start, end)
        folded, text = text.startswith(FOLD_START), text.removeprefix(FOLD_START).strip()
        block = TextBlock(BlockForm.TEXT, text, start, end, labels=self._labels(text))
        if block.labels:
            block.rank = 0 if block.labels[-1].value else _PART
        elif folded or _is_bold_line(text) or _is_plain_section(text):
            block.form, block.rank = BlockForm.HEADING, _rank(text)
        elif _is_lead(text):
            block.form, block.rank = BlockForm.LEAD, _TITLE
        return block


def _labels_a_part(label: Labelled, heading: str) -> bool:
    """`### Problem` and `### Severity: high` do. `### Bug: it leaks` and `## File: a.py` do not."""
    if label.value:
        return label.kind in ("severity", "rating", "status", "category")
    return not split_label(heading)[0].lower().endswith(("files", "details"))


def _table_labels(rows: list[list[str]]) -> list[Labelled]:
    """Of a table that describes one finding, down its first column or in its one row."""
    pairs = [(row[0], row[1]) for row in rows] if len(rows[0]) == 2 else []
    if sum(bool(label_kind(name)) for name, _ in pairs) < 2:
        pairs = list(zip(*rows, strict=True)) if len(rows) == 2 else []
        if any(label_kind(name) not in METADATA for name, _ in pairs):
            return []
    return [Labelled(label_kind(name), value) for name, value in pairs if label_kind(name)]


def _is_bold_line(text: str) -> bool:
    bold = _BOLD.fullmatch(undecorated(text))
    if not bold or (bold["bold"].endswith(":") and re.fullmatch(r" `[^`]*+`", bold["rest"])):
        return False  # the second is a name and its value
    return not re.search(r"\w", _ASIDES.sub("", bold["rest"]))


def _is_plain_section(text: str) -> bool:
    if "\n" in text or len(text) > 80 or re.search(r"[.!?]$|[:：]\W*+\w", text):
        return False
    return (section_of(text).generic and not text[:1].islower()) or "." in read_title(text).number


def _is_lead(text: str) -> bool:
    title = read_title(text[:300])
    is_tagged = (title.severity and title.tags) or title.named or marked_severity(text[:2])
    place = leading_place(title.text if title.tags else text)
    is_placed = place and place.rest and place.joined
    is_set_off = _BOLD.match(undecorated(text)) or _LETTERED.match(text)
    return bool(is_set_off or is_placed or (is_tagged and title.text))


def _rank(text: str) -> int:
    section, title = section_of(text), read_title(text)
    if title.number and section.holds in (Holds.TOPIC, Holds.UNKNOWN):
        return _TITLE
    if section.generic:
        return _SUBJECT if section.holds is Holds.TOPIC else _SECTION
    if (place := leading_place(text)) and not place.rest and not place.location.start_line:
        return _SUBJECT
    return _PART if text.rstrip("* ").endswith(":") and not title.severity else _TITLE


def _nested(blocks: list[TextBlock]) -> list[TextBlock]:
    root = TextBlock(BlockForm.HEADING, "")
    open_titles = [root]
    for block in _with_loose_parts(_in_their_roles(blocks)):
        rank = _SECTION if block.form is BlockForm.RULE else block.rank
        if block.labels and not rank and block.form is BlockForm.TEXT:
            rank = _PART
        while rank and len(open_titles) > 1 and open_titles[-1].rank >= rank:
            if block.labels and block.is_real_heading and _takes_parts(open_titles[-1], block):
                block.rank = rank = _PART
                continue
            if block.form is BlockForm.RULE and open_titles[-1].rank == _SECTION:
                break
            open_titles.pop()
        open_titles[-1].children.append(block)
        if block.rank and not _is_aside(block):
            open_titles.append(block)
    return root.children


def _in_their_roles(blocks: list[TextBlock]) -> list[TextBlock]:
    """Some lines are titles, or are none, only by what stands next to them."""
    for above, block, below in zip([None, *blocks], blocks, [*blocks[1:], None], strict=False):
        is_headed = above and above.form is BlockForm.HEADING
        is_under_bold = above and above.rank == _TITLE and _BOLD_CODE.fullmatch(block.text)
        if (block.form is BlockForm.LEAD or is_under_bold) and above and is_headed:
            is_list = below and below.form is BlockForm.LEAD and leading_place(below.text)
            names_fault = not section_of(above.text).generic and not leading_place(above.text)
            if names_fault and leading_place(block.text) and not is_list and above.rank > 1:
                block.form, block.rank = BlockForm.TEXT, 0
        elif block.form is BlockForm.TEXT and _PLAIN_TITLE.fullmatch(block.text):
            if below and below.form is BlockForm.ITEM and not (block.labels or is_headed):
                block.form, block.rank = BlockForm.HEADING, _SECTION
        elif block.form is BlockForm.TEXT and _heads_a_files_items(above, block, below):
            block.form, block.rank, block.labels = BlockForm.HEADING, _SUBJECT, []
        elif block.is_real_heading and below and block.rank < below.rank < _SECTION:
            is_section = not below.labels and section_of(block.text).generic  # as `## Suggestion`
            block.labels = [] if is_section else block.labels
    return blocks


def _heads_a_files_items(
    above: TextBlock | None, block: TextBlock, below: TextBlock | None
) -> bool:
    """`File: a.py` does, unless it is a part of the finding above it."""
    place = leading_place(block.text) if len(block.labels) == 1 else None
    if not place or place.location.start_line or not below or below.form is not BlockForm.ITEM:
        return False
    is_part = above and (above.labels or (above.rank and not section_of(above.text).generic))
    return not below.labels and not (is_part and above and above.rank != 1)


def _is_aside(block: TextBlock) -> bool:
    """`Praise: ...` and `Question: ...` end with their paragraph."""
    holds, generic = section_of(block.text)
    is_whole = block.form is BlockForm.LEAD and not block.text.endswith(":")
    return is_whole and generic and holds in (Holds.PRAISE, Holds.BACKGROUND)


def _takes_parts(title: TextBlock, part: TextBlock) -> bool:
    """Whether `### Impact` belongs to a finding whose heading has the same level."""
    is_specific = not title.labels and section_of(title.text).holds is Holds.UNKNOWN
    return title.rank == part.rank and is_specific and part.labels[0].kind != "fix"


def _with_loose_parts(blocks: list[TextBlock]) -> list[TextBlock]:
    """Gives an item the text, code and bullets that its writer did not indent under it."""
    kept: list[TextBlock] = []
    at, loose_before = 0, False
    while at < len(blocks):
        kept.append(item := blocks[at])
        at = end = at + 1
        if item.form is not BlockForm.ITEM or (item.labels and item.number is None):
            continue
        while item.number is not None and end < len(blocks) and _may_be_loose(blocks[end]):
            end += 1
        following = next(
            (one for one in blocks[end : end + 2] if one.form is not BlockForm.RULE), None
        )
        goes_on = following and item.number is not None and following.number == item.number + 1
        if not goes_on and not (loose_before and item.number != 1):
            end = at
            while end < len(blocks) and _is_attached(blocks[end], item):
                end += 1
        item.children += _nested(blocks[at:end])
        at, loose_before = end, end > at
    return kept


def _may_be_loose(block: TextBlock) -> bool:
    is_title = block.form in (BlockForm.HEADING, BlockForm.LEAD) and block.rank < _PART
    return not is_title and block.number is None and block.form is not BlockForm.RULE


def _is_attached(block: TextBlock, item: TextBlock) -> bool:
    if block.form is BlockForm.TEXT:
        place = leading_place(block.text)
        is_part = block.labels and item.number is not None and block.labels[0].kind in METADATA[:3]
        return bool(is_part or (place and not place.rest))
    is_bullet = block.form is BlockForm.ITEM and block.number is None
    return block.form is BlockForm.CODE or (is_bullet and item.number is not None)
