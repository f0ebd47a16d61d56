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
    """Columns count from 1, and the end is exclusive. Without them, whole lines are replaced.

    With only a start column, it reaches to the end of its last line.
    """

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
    caution: str = ""  # a sentence, where the tool doubts that the fix is safe


_LOCATION = {"file": str, "start_line": int, "end_line": int, "note": str}
_REPLACEMENT = dict.fromkeys(Replacement._fields, int) | {"file": str, "text": str, "unit": str}


def _known(**facts: Any) -> dict[str, Any]:
    return {name: fact for name, fact in facts.items() if fact or fact == 0}


def finding_details(
    *,
    cwes: Iterable[str] = (),
    rule_help: str = "",
    explanation: str = "",
    help_url: str = "",
    also: Iterable[Location] = (),
    related: Iterable[Location] = (),
    flows: Iterable[Sequence[Location]] = (),
    fixes: Iterable[SuggestedFix] = (),
) -> dict[str, Any]:
    """A finding's `details`. One CWE alone is left out, since the finding's `cwe` holds it.

    `also` holds further places of the same fault, and `related` those that only explain it.
    `explanation` is a longer text on the rule than `rule_help`, which judges read.
    """
    cwes = list(dict.fromkeys(cwes))
    return _known(
        cwes=cwes if len(cwes) > 1 else None,
        help=rule_help[:_HELP_CHARS],
        explanation=explanation[:_HELP_CHARS],
        help_url=help_url,
        also=[_known(**one._asdict()) for one in also],
        related=[_known(**one._asdict()) for one in related],
        flows=[[_known(**step._asdict()) for step in flow] for flow in flows if flow],
        fixes=list(map(_stored, fixes)),
    )


def _stored(fix: SuggestedFix) -> dict[str, Any]:
    replacements = [_known(**one._asdict()) for one in fix.replacements]
    return _known(**fix._asdict() | {"replacements": replacements})


def _each(entries: Any) -> list[Any]:
    return entries if isinstance(entries, list) else []


def has_shape(entry: Any, kinds: Mapping[str, type]) -> bool:
    """An entry can come in anybody's pack, so it counts only with these keys and types."""
    return isinstance(entry, dict) and all(type(v) is kinds.get(k) for k, v in entry.items())


def _text(entry: Mapping[str, Any], name: str) -> str:
    text = entry.get(name)
    return text if isinstance(text, str) else ""


def _locations(entries: Any) -> list[Location]:
    return [Location(**{"file": "", **one}) for one in _each(entries) if has_shape(one, _LOCATION)]


def all_cwes(details: Mapping[str, Any]) -> list[str]:
    return [cwe for cwe in _each(details.get("cwes")) if isinstance(cwe, str)]


def rule_help(details: Mapping[str, Any]) -> str:
    return _text(details, "help")


def rule_explanation(details: Mapping[str, Any]) -> str:
    """The most that the tool says of its rule."""
    return _text(details, "explanation") or rule_help(details)


def help_url(details: Mapping[str, Any]) -> str:
    return _text(details, "help_url")


def further_places(details: Mapping[str, Any]) -> list[Location]:
    return _locations(details.get("also"))


def all_places(details: Mapping[str, Any]) -> Iterator[Location]:
    """Further places, related ones and each step of each flow."""
    for entries in (details.get("also"), details.get("related"), *_each(details.get("flows"))):
        yield from _locations(entries)


def flows_of(details: Mapping[str, Any]) -> list[list[Location]]:
    return list(filter(None, map(_locations, _each(details.get("flows")))))


def related_places(details: Mapping[str, Any]) -> list[Location]:
    return _locations(details.get("related"))


def suggested_fixes(details: Mapping[str, Any]) -> list[SuggestedFix]:
    """Alternatives, the tool's first choice first. Part of a fix would break the code."""
    fixes = []
    for entry in _each(details.get("fixes")):
        parts = _each(entry.get("replacements")) if isinstance(entry, dict) else []
        if parts and all(has_shape(part, _REPLACEMENT) for part in parts):
            replacements = [Replacement(**{"file": "", "text": "", **part}) for part in parts]
            fixes.append(
                SuggestedFix(replacements, _text(entry, "description"), _text(entry, "caution"))
            )
    return fixes


def with_fixes(details: Mapping[str, Any], fixes: Iterable[SuggestedFix]) -> dict[str, Any]:
    return _known(**{**details, "fixes": list(map(_stored, fixes))})


def with_places(
    details: Mapping[str, Any],
    moved: Callable[[Location], Location],
    moved_edit: Callable[[Replacement], Replacement | None] | None,
) -> dict[str, Any]:
    """The same, with each place moved. A fix stays only if `moved_edit` can move all of it."""

    def entries(stored: Any) -> list[dict[str, Any]]:
        return [_known(**moved(one)._asdict()) for one in _locations(stored)]

    def fixes(move: Callable[[Replacement], Replacement | None]) -> Iterator[dict[str, Any]]:
        for fix in suggested_fixes(details):
            parts = list(filter(None, map(move, fix.replacements)))
            if len(parts) == len(fix.replacements):
                yield _stored(fix._replace(replacements=parts))

    changed = {
        "also": entries(details.get("also")),
        "related": entries(details.get("related")),
        "flows": list(map(entries, _each(details.get("flows")))),
        "fixes": list(fixes(moved_edit)) if moved_edit else [],
    }
    return _known(**{**details, **changed})


def tool_key(tool: str) -> str:
    """One spelling for a tool that names itself `semgrep` here and `Semgrep OSS` there."""
    return "".join(tool.lower().split()[:1])
