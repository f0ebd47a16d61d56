"""What a reviewer gave besides a finding's message and place. It is stored as JSON."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple


class Location(NamedTuple):
    file: str
    start_line: int | None = None
    end_line: int | None = None
    note: str = ""


class Replacement(NamedTuple):
    """Columns count from 1, and the end is exclusive. Without them, whole lines are replaced."""

    file: str
    text: str
    start_line: int | None = None
    end_line: int | None = None
    start_column: int | None = None
    end_column: int | None = None
    # In place of lines, where the tool gave only these. `unit` is also that of the columns.
    offset: int | None = None
    length: int | None = None
    unit: str = ""  # "bytes", "utf-16" or "characters"; empty if the tool does not say


class SuggestedFix(NamedTuple):
    replacements: Sequence[Replacement]
    description: str = ""


def _known(**facts: Any) -> dict[str, Any]:
    return {name: fact for name, fact in facts.items() if fact or fact == 0}


def finding_details(
    *,
    cwes: Iterable[str] = (),
    rule_help: str = "",
    help_url: str = "",
    related: Iterable[Location] = (),
    flows: Iterable[Sequence[Location]] = (),
    fixes: Iterable[SuggestedFix] = (),
) -> dict[str, Any]:
    """A finding's `details`. One CWE alone is left out, since the finding's `cwe` holds it."""
    cwes = list(dict.fromkeys(cwes))
    return _known(
        cwes=cwes if len(cwes) > 1 else None,
        help=rule_help,
        help_url=help_url,
        related=[_known(**one._asdict()) for one in related],
        flows=[[_known(**step._asdict()) for step in flow] for flow in flows if flow],
        fixes=[
            _known(
                description=fix.description,
                replacements=[_known(**one._asdict()) for one in fix.replacements],
            )
            for fix in fixes
        ],
    )
