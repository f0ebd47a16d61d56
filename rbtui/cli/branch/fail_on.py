"""`--fail-on`, which `triage` and `export kept` share."""

import click

from rbtui.cli.common import FAILED_GATE, say
from rbtui.core.errors import RbtuiError
from rbtui.core.labels import SEVERITIES, parse_severity
from rbtui.core.text import counted, one_line
from rbtui.core.triage.severity_gate import UNRESOLVED, blocking, gate_sentence
from rbtui.flows.branch.kept import TriagedFindings

_LISTED = 10

fail_on_option = click.option(
    "--fail-on",
    metavar="SEVERITY",
    type=click.Choice([*SEVERITIES, "critical"], case_sensitive=False),
    callback=lambda _context, _option, word: parse_severity(word),
    help="Exit with 3 while a finding is open that is this severe (high, medium or low), worse, "
    "or of unknown severity. Lint from ruff or flake8 counts as low.",
)


def check_gate(found: TriagedFindings, severity: str) -> None:
    if entries := blocking(found.entries, severity):
        say(gate_sentence(entries, severity))
        for entry in entries[:_LISTED]:
            finding = entry.finding
            words = (finding.place, entry.tool, finding.rule, found.masked_message(finding))
            say(one_line(" ".join(filter(None, words)), 150))
        if len(entries) > _LISTED:
            say(f"And {len(entries) - _LISTED:,} more.")
        say("Fix them, or mark them false or won't fix with `rbtui triage` or `rbtui decide`.")
        raise click.exceptions.Exit(FAILED_GATE)
    if found.failed:
        raise RbtuiError(
            f"--fail-on cannot pass, since {' and '.join(found.failed)} failed on this code.",
            "Mend that, and run it again.",
        )
    if found.unread:
        raise RbtuiError(
            f"--fail-on cannot pass, since {'; '.join(found.unread)}.",
            "Mend the syntax or update the scanner, and run it again.",
        )
    say(gate_sentence([], severity))
    if lint := sum(one.status in UNRESOLVED and not one.severity for one in found.entries):
        say(f"Not counted: {counted(lint, 'open lint finding')}, which --fail-on low would stop.")
    if found.count(("fixed",)) or found.uncommitted:
        say("That is for the working tree. A push holds only the fixes that you have committed.")
