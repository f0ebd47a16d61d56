"""A review in Markdown or prose, as an agent or a person writes it, read."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.text import one_line
from rbtui.formats.common.format import TextFormat
from rbtui.formats.common.items import ParsedFinding, Reading, ReviewFailure
from rbtui.formats.common.node import Node
from rbtui.formats.prose.all_clear import is_all_clear
from rbtui.formats.prose.finding import finding_of
from rbtui.formats.prose.markup import markdown_lines
from rbtui.formats.prose.outline import BlockForm, TextBlock, outline_of
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.selection.passed_over import PassedOver, passed_over, sections_to_check
from rbtui.formats.prose.selection.repeats import Draft, without_repeats
from rbtui.formats.prose.selection.series import findings_of
from rbtui.formats.prose.selection.setting import NO_FINDINGS
from rbtui.formats.prose.unfinished import unfinished_in
from rbtui.formats.prose.wording import (
    asks,
    declares_clean,
    failure_in,
    leaves_doubt,
    rules_out_only_some,
    says_nothing_found,
)
from rbtui.formats.tables.fields import fields_of
from rbtui.formats.tables.table_rows import table_fields

MAX_CHARACTERS = 500_000  # ten times a long review; Markdown is slow to parse
REPEATED = "repeats of a finding"
PASSED_OVER = "remarks that were not read as findings"
_MARKDOWN = re.compile(r"^[ \t]*+(?:#{2,6} |[-*] |\*\*|\||\d\. )", re.M)
_OF_A_REVIEW = re.compile(r"\b(?:review|PR|pull request|diff|patch|change)", re.I)
_COPIED_PAGE = re.compile(r"^Comment on lines [+-]?\d++ to [+-]?\d++ *+$", re.M)
_DIFF_START = re.compile(r"\s*+(?:diff -|--- \S|Index: |(?:From|commit) [0-9a-f]{7})")
_HUNK = re.compile(r"^\+\+\+ .*+\n@@ -\d", re.M)
# Columns that only the reader of tables reads.
_OF_A_DATA_SET = {"valid", "false_positive", "pr", "pr_key", "round", "agent"}


class ProseReview(NamedTuple):
    outline: TextBlock
    drafts: list[Draft]
    repeats: int
    passed: list[PassedOver]
    all_clear: bool = False

    @property
    def is_sure(self) -> bool:
        """Not if far more of what was passed over looks like a finding than was read as one."""
        missed = sum(one.is_like_finding for one in self.passed)
        if not self.drafts:
            return self.all_clear or (not missed and _is_clean(self.outline))
        return missed <= 2 * len(self.drafts) + 2


def findings_in(text: str, name: str = "The review") -> list[ParsedFinding] | None:
    """Empty only if the review says that it found nothing. None if no rule can split it."""
    review = _split(text, name)
    if _failure(text, review) or not review.is_sure:
        return None
    return [draft.parsed for draft in review.drafts]


def _failure(text: str, review: ProseReview) -> str:
    """One that found a fault in a file has reviewed, and a finding may quote any error."""
    if not review.drafts and review.is_sure:
        return unfinished_in(text)
    failure = failure_in(text)
    findings = (draft.parsed.finding for draft in review.drafts)
    return "" if any(one.file or failure[-30:] in one.message for one in findings) else failure


def _split(text: str, name: str) -> ProseReview:
    if len(text) > MAX_CHARACTERS:
        raise RbtuiError(
            f"{name} is longer than the limit of {MAX_CHARACTERS:,} characters for prose.",
            "Split it, or export the findings as JSON or CSV.",
        )
    lines = markdown_lines(text)
    outline = outline_of(lines, name)
    if is_all_clear(text):
        return ProseReview(outline, [], 0, [], all_clear=True)
    drafts = [Draft(one, finding_of(one, lines)) for one in findings_of(outline)]
    drafts = [draft for draft in drafts if draft.parsed.finding.message]
    if all(draft.selected.is_guessed and not draft.parsed.finding.file for draft in drafts):
        # Without a word of reviewing, such remarks may be of any document, or of a log.
        drafts = drafts if _OF_A_REVIEW.search(text) and _MARKDOWN.search(text) else []
    if all(draft.selected.is_guessed for draft in drafts) and _is_clean(outline):
        drafts = []
    kept = without_repeats(drafts)
    passed = passed_over(outline, [draft.selected for draft in drafts])
    return ProseReview(outline, kept, len(drafts) - len(kept), passed)


def _remarks(outline: TextBlock) -> Iterator[tuple[str, Holds]]:
    """Each text but the review's title and its sections' titles, with what its section holds."""
    pending = [(block, Holds.TOPIC) for block in outline.children]
    while pending:
        block, holds = pending.pop()
        section = section_of(block.text)
        if block.rank and section.holds not in (Holds.TOPIC, Holds.UNKNOWN):
            holds = section.holds
        is_title = block.form is BlockForm.HEADING and (
            section.generic or block is outline.children[0]
        )
        if block.form is not BlockForm.CODE and (not is_title or declares_clean(block.text)):
            yield block.text, holds
        pending += ((child, holds) for child in block.children)


def _is_clean(outline: TextBlock) -> bool:
    """It must say so, and nothing that it says besides may be a complaint."""
    remarks = list(_remarks(outline))
    declared = [
        text
        for text, holds in remarks
        if declares_clean(text) or (holds is Holds.FINDINGS and says_nothing_found(text))
    ]
    # A longer review that rules out every fault may describe the change in any words.
    is_sure = len(remarks) > 3 and not all(map(rules_out_only_some, declared))
    for text, holds in remarks:
        if holds is Holds.FINDINGS:
            doubt = leaves_doubt(text, strictly=not says_nothing_found(text))
        elif holds in NO_FINDINGS or (is_sure and not declares_clean(text)):
            doubt = holds not in NO_FINDINGS and asks(text)
        else:
            doubt = leaves_doubt(text, strictly=holds is Holds.TOPIC and rules_out_only_some(text))
        if doubt:
            return False
    return bool(declared)


def _is_one_table(review: ProseReview) -> bool:
    blocks = [block for block in review.outline.walk() if block.form is not BlockForm.RULE]
    tables = [block for block in blocks if block.rows]
    only_rows = all(draft.selected.table for draft in review.drafts)
    if len(tables) != 1 or not only_rows:
        return False
    return len(blocks) <= 5 or bool(fields_of(tables[0].rows[0]).keys() & _OF_A_DATA_SET)


def read(text: str, reading: Reading) -> bool:
    name, start = reading.name, _MARKDOWN.search(text)
    chosen = reading.options.format
    if not chosen and (
        reading.options.field_names or table_fields(text[: start.start() if start else None], name)
    ):
        return False
    if len(text) > MAX_CHARACTERS and not chosen and (not start or table_fields(text, name)):
        return False
    if not chosen and _COPIED_PAGE.search(text):
        raise RbtuiError(
            f"{name} is text copied from a PR's page, where code and comments run together.",
            "Save the comments with `gh api --paginate repos/OWNER/NAME/pulls/NUMBER/comments`.",
        )
    if not chosen and _DIFF_START.match(text) and _HUNK.search(text):
        raise RbtuiError(
            f"{name} is a diff, and not a review.",
            "Save the reviewer's comments by themselves, or give --format markdown.",
        )
    review = _split(text, name)
    if failure := _failure(text, review):
        reading.failures.append(ReviewFailure(one_line(failure, 200)))
        return True
    is_table = _is_one_table(review) and "message" in table_fields(text, name)
    if not chosen and is_table and review.drafts:
        return False
    if not (review.is_sure or (chosen and review.drafts)):
        return False
    for draft in review.drafts:
        reading.add(Node(None, name, f"line {draft.selected.block.start + 1}"), draft.parsed)
    reading.skipped += Counter({REPEATED: review.repeats, PASSED_OVER: len(review.passed)})
    if sections := sections_to_check(review.passed):
        reading.notes.append(f"{name}: remarks under {sections} were not read as findings.")
    return True


FORMAT = TextFormat("Markdown", "A review in Markdown or prose", read)
