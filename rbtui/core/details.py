"""What a reviewer gave besides a finding's message and place. It is stored as JSON."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

_HELP_CHARS = 10_000  # it is stored again with each finding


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
    also: Iterable[Location] = (),
    related: Iterable[Location] = (),
    flows: Iterable[Sequence[Location]] = (),
    fixes: Iterable[SuggestedFix] = (),
) -> dict[str, Any]:
    """A finding's `details`. One CWE alone is left out, since the finding's `cwe` holds it.

    `also` holds further places of the same fault, and `related` those that only explain it.
    """
    cwes = list(dict.fromkeys(cwes))
    return _known(
        cwes=cwes if len(cwes) > 1 else None,
        help=rule_help[:_HELP_CHARS],
        help_url=help_url,
        also=[_known(**one._asdict()) for one in also],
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


def _each(entries: Any) -> list[Any]:
    return entries if isinstance(entries, list) else []


def _locations(entries: Any) -> list[Location]:
    """Details can come in anybody's pack, so an entry counts only in the right shape."""
    kinds = {"file": str, "start_line": int, "end_line": int, "note": str}
    return [
        Location(**{"file": "", **entry})
        for entry in _each(entries)
        if isinstance(entry, dict) and all(type(v) is kinds.get(k) for k, v in entry.items())
    ]


def all_cwes(details: Mapping[str, Any]) -> list[str]:
    return [cwe for cwe in _each(details.get("cwes")) if isinstance(cwe, str)]


def rule_help(details: Mapping[str, Any]) -> str:
    text = details.get("help")
    return text if isinstance(text, str) else ""


def further_places(details: Mapping[str, Any]) -> list[Location]:
    return _locations(details.get("also"))


def all_places(details: Mapping[str, Any]) -> Iterator[Location]:
    """Further places, related ones and each step of each flow."""
    for entries in (details.get("also"), details.get("related"), *_each(details.get("flows"))):
        yield from _locations(entries)


def with_places(
    details: Mapping[str, Any],
    moved: Callable[[Location], Location],
    fixed_path: Callable[[str], str] | None,
) -> dict[str, Any]:
    """The same, with each place moved. Without `fixed_path`, the fixes no longer apply."""

    def entries(stored: Any) -> list[dict[str, Any]]:
        return [_known(**moved(one)._asdict()) for one in _locations(stored)]

    def fix(stored: dict[str, Any], path: Callable[[str], str]) -> dict[str, Any]:
        replacements = (one for one in _each(stored.get("replacements")) if isinstance(one, dict))
        return stored | {
            "replacements": [one | {"file": path(str(one.get("file", "")))} for one in replacements]
        }

    fixes = (one for one in _each(details.get("fixes")) if isinstance(one, dict))
    changed = {
        "also": entries(details.get("also")),
        "related": entries(details.get("related")),
        "flows": list(map(entries, _each(details.get("flows")))),
        "fixes": [fix(one, fixed_path) for one in fixes] if fixed_path else [],
    }
    return _known(**{**details, **changed})
