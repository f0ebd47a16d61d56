"""What tools and the CWE catalogue say of a finding's rule."""

import re
from collections.abc import Iterator, Sequence

from textual.content import Content

from rbtui.core.cwe import cwe_entry
from rbtui.core.details import help_url, rule_explanation
from rbtui.core.records import Finding
from rbtui.core.text import visible
from rbtui.tui.diff.loading import off_thread
from rbtui.tui.render import styled_text
from rbtui.tui.widgets.dialogs import TextDialog

_TITLE = "bold $text-accent"
_LINK = re.compile(r"\[([^\]\n]+)\](?:\([^)\s]*\)|\[[^\]\n]*\])")


def has_help(finding: Finding) -> bool:
    return bool(finding.cwes or rule_explanation(finding.details) or help_url(finding.details))


def _markdown(text: str) -> Iterator[Content]:
    """Paragraphs are joined for the pane to wrap, and code keeps its lines."""
    from markdown_it import MarkdownIt

    previous = bullet = ""
    for token in MarkdownIt().parse(text):
        if token.type == "list_item_open":
            bullet = "• "
        elif token.type == "inline":
            words = _LINK.sub(r"\1", " ".join(token.content.split()))
            yield styled_text.prose(bullet + words, "bold" if previous == "heading_open" else "")
            bullet = ""
        elif token.content:
            code = "\n".join(f"    {line}" for line in visible(token.content.rstrip()).split("\n"))
            yield from (Content.styled(code, "$text-secondary"), styled_text.BLANK)
        elif token.type.endswith("list_close") or (
            token.type == "paragraph_close" and not token.hidden
        ):
            yield styled_text.BLANK
        previous = token.type


def _of_rule(finding: Finding) -> Iterator[Content]:
    yield styled_text.line(f"{finding.producer} {finding.rule or ''}", _TITLE)
    if explanation := rule_explanation(finding.details):
        yield from _markdown(explanation)
    else:
        yield styled_text.prose(finding.message)
        yield styled_text.muted("Its report says no more about the rule.")
    if address := help_url(finding.details):
        yield styled_text.prose(f"More: {address}", styled_text.MUTED)
    yield styled_text.BLANK


def _of_weaknesses(findings: Sequence[Finding]) -> list[Content]:
    parts = []
    for cwe in dict.fromkeys(cwe for finding in findings for cwe in finding.cwes):
        if entry := cwe_entry(cwe):
            title = styled_text.line(f"{cwe}: {entry.name}", _TITLE)
            parts += [title, styled_text.prose(entry.description), styled_text.BLANK]
    return parts


class RuleHelp(TextDialog):
    def __init__(self, findings: Sequence[Finding]) -> None:
        self._findings = list({(one.producer, one.rule): one for one in findings}.values())
        self._parts = [part for finding in self._findings for part in _of_rule(finding)]
        super().__init__("About the rule", styled_text.lines(*self._parts))

    def on_mount(self) -> None:
        self.run_worker(self._add_weaknesses())

    async def _add_weaknesses(self) -> None:
        """The catalogue takes most of a second to read."""
        if more := await off_thread(lambda: _of_weaknesses(self._findings)):
            self._pane.text = styled_text.lines(*self._parts, *more)
            self._pane.on_resize()
