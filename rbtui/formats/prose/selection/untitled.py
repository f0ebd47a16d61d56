"""Findings under no title, as items: the rows of a table, and runs of labelled parts."""

import re
from dataclasses import replace

from rbtui.formats.common.node import fold
from rbtui.formats.prose.labels import Labelled, label_kind, rank_of_label
from rbtui.formats.prose.outline import BlockForm, TextBlock
from rbtui.formats.prose.sections import Holds
from rbtui.formats.prose.selection.setting import FIXED, Setting
from rbtui.formats.prose.titles import marked_severity, severity_in
from rbtui.formats.prose.wording import is_mended, is_ticked
from rbtui.formats.tables.fields import fields_of

_KINDS = {"file": "place", "line": "lines", "suggestion": "fix", "cwe": "rating"}
_KINDS |= {"title": "problem", "message": "problem", "severity": "severity", "category": "category"}
_SCORED = ("area", "aspect", "category", "criterion", "criteria", "dimension")
_NUMBERS = ("", "id", "no", "n", "ref")
_NAMES_FAULTS = re.compile(r"issue|finding|problem|concern|bug|vuln|defect|gap|问题|問題", re.I)


def _column_kinds(header: list[str]) -> list[str]:
    known = {index: _KINDS.get(field, "") for field, index in fields_of(header).items()}
    return [
        "number"
        if fold(name) in _NUMBERS and at == 0
        else ("severity" if known.get(at) == "severity" and at else label_kind(name))
        or known.get(at)
        or label_kind(re.split(r"[ /]", name)[0])
        or ("severity" if fold(name) in ("sev", "pri") else "")
        or ("problem" if _NAMES_FAULTS.search(name) else "detail")
        for at, name in enumerate(header)
    ]


def _is_scorecard(header: list[str], rows: list[list[str]]) -> bool:
    """A grade for each area. Ratings such as `High` are findings' severities."""
    rated = [at for at, name in enumerate(header) if fold(name) in ("rating", "score", "grade")]
    has_severities = any(severity_in(row[at]) for row in rows for at in rated)
    return bool(rated) and fold(header[0]) in _SCORED and not has_severities


def rows_as_items(table: TextBlock, setting: Setting) -> list[TextBlock]:
    """None for a table of changed files, of scores or of counts."""
    header, *rows = table.rows
    kinds, holds = _column_kinds(header), setting.holds
    is_history = {"commit", "sha", "hash"} & set(map(fold, header))
    is_other = (is_history or _is_scorecard(header, rows)) and "place" not in kinds
    if table.labels or is_other or holds is Holds.PRAISE:
        return []
    if holds is Holds.RESOLVED and not setting.fixed_here:
        return []
    ranked = [
        at
        for at, kind in enumerate(kinds)
        if kind == "severity" and any(severity_in(r[at]) or marked_severity(r[at]) for r in rows)
    ]
    names_faults = any(_NAMES_FAULTS.search(name) for name in header)
    is_expected = holds in (Holds.FINDINGS, Holds.ADVICE)
    is_placed = "place" in kinds or "lines" in kinds
    if not (ranked or is_expected or (names_faults and (is_placed or "fix" in kinds))):
        return []
    texts = [at for kind in ("problem", "fix") for at in range(len(kinds)) if kinds[at] == kind]
    if not texts and is_expected and is_placed:
        texts = [at for at, kind in enumerate(kinds) if kind == "detail"]
    keeps_fixed = bool(ranked) and not setting.follows_up
    status = [
        at for at, name in enumerate(header) if fold(name) in ("status", "verdict", "resolution")
    ]
    items = (
        _item(table, header, kinds, row, texts[0], at)
        for at, row in enumerate(rows)
        if texts
        and not any(
            is_mended(row[n]) and not (keeps_fixed and FIXED.search(row[n])) for n in status
        )
    )
    return [item for item in items if item]


def _item(
    table: TextBlock, header: list[str], kinds: list[str], row: list[str], text: int, at: int
) -> TextBlock | None:
    title, line = row[text], table.start + at + 2
    if not re.search(r"[^\W\d]{2}", title) or title.strip("*_. ").lower() in ("none", "n/a"):
        return None
    if is_ticked(title) or title.startswith("~~"):
        return None
    parts = []
    for index, (name, kind, cell) in enumerate(zip(header, kinds, row, strict=True)):
        if kind == "severity" and is_ticked(cell):
            return None
        if kind == "number" and re.fullmatch(r"[*#\[]*+[\w.-]{0,10}\d[*\]]*+", cell):
            title = f"{cell.strip('*#[]')}. {title}"
        elif index != text and cell.strip("-–— "):
            shown = cell if kind == "problem" else f"{name}: {cell}"
            parts.append(
                TextBlock(BlockForm.TEXT, shown, line, line, labels=[Labelled(kind, cell)])
            )
    return TextBlock(BlockForm.ITEM, title, line, line, children=parts)


def labels_as_items(blocks: list[TextBlock]) -> list[TextBlock]:
    """Runs of labelled parts under no title of their own, each gathered into an item."""
    gathered: list[TextBlock] = []
    record: TextBlock | None = None
    kinds: set[str] = set()
    for block in blocks:
        kind = block.labels[0].kind if block.labels else ""
        if kind and (block.number is not None or _is_whole(block)):
            gathered.append(replace(block, form=BlockForm.ITEM))
            record = None
        elif kind and (
            block.is_real_heading or (block.children and kind in ("fix", "detail") and not record)
        ):
            gathered.append(replace(block, form=BlockForm.HEADING, labels=[]))
        elif kind or (record and block.form in (BlockForm.TEXT, BlockForm.CODE)):
            is_again = kind in kinds and kind not in ("", "detail", "rating", "status", "evidence")
            # `suggestion (non-blocking): ...` is a remark of its own, and no part of the last one.
            if record is None or is_again or (kind and rank_of_label(block.text)):
                gathered.append(record := TextBlock(BlockForm.ITEM, "", block.start, block.start))
                kinds = set()
            record.children.append(block)
            kinds.add(kind)
        else:
            gathered.append(block)
            record = None
    return gathered


def _is_whole(block: TextBlock) -> bool:
    """A labelled item with labelled parts of its own."""
    return bool(block.labels[0].value and any(part.labels for part in block.children))
