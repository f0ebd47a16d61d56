"""Trivy's JSON: vulnerabilities, misconfigurations, secrets and licences."""

from collections import defaultdict
from typing import Any

from rbtui.core.details import Location
from rbtui.formats.common.items import SUPPRESSED
from rbtui.formats.common.node import Node
from rbtui.formats.scanners.alerts import CREDENTIAL_CWE, PASSED
from rbtui.formats.scanners.declared import Extras, Fields, Scanner, each_at, has_all, word_at

_MOST_PLACES = 20  # of one package, which each of its vulnerabilities repeats


def _package(entry: Node) -> str:
    package = f"{entry['PkgName'].word()} {entry['InstalledVersion'].word()}".strip()
    fixed = entry["FixedVersion"].word()
    remedy = f" It is fixed in {fixed}." if fixed else ""
    return f"{package} has {entry['VulnerabilityID'].word()}.{remedy}"


def _lines(report: Node) -> Extras:
    """A vulnerability has the lines of its package in the lock file."""
    places: dict[tuple[str, ...], list[Location]] = defaultdict(list)
    for place in each_at(report, "Results.*.Packages.*.Locations.*|Packages.*.Locations.*"):
        key = tuple(word_at(place, path) for path in ("^.^.Target", "^.Name", "^.Version"))
        places[key].append(Location(key[0], place["StartLine"].line(), place["EndLine"].line()))

    def extras(entry: Node) -> dict[str, Any]:
        key = tuple(word_at(entry, path) for path in ("^.Target", "PkgName", "InstalledVersion"))
        found = places[key][:_MOST_PLACES]
        return {"lines": found[0][1:3], "also": found[1:]} if found else {}

    return extras


def _in_results(name: str) -> str:
    """Before version 0.20, a report was the list of results itself."""
    return f"Results.*.{name}.*|{name}.*"


_LISTS = {
    "Vulnerabilities": Fields(
        [_package, "Title|Description"],
        "PkgPath|^.Target",
        rule="VulnerabilityID",
        level="Severity",
        cwes="CweIDs.*",
        help="Description",
        help_url="PrimaryURL",
        extras=_lines,
    ),
    "Misconfigurations": Fields(
        ["Title", "Message"],
        "^.Target",
        "CauseMetadata.StartLine|IacMetadata.StartLine",
        "CauseMetadata.EndLine|IacMetadata.EndLine",
        rule="ID",
        level="Severity",
        help="Description",
        help_url="PrimaryURL",
        suggestion="Resolution",
        skip=lambda one: {"PASS": PASSED, "EXCEPTION": SUPPRESSED}.get(one["Status"].word()),
    ),
    "Secrets": Fields(
        ["Title"],
        "^.Target",
        "StartLine",
        "EndLine",
        rule="RuleID",
        level="Severity",
        extras=lambda _: lambda _: {"cwes": [CREDENTIAL_CWE]},
    ),
    "Licenses": Fields(
        [lambda one: f"{word_at(one, 'PkgName|FilePath')} has the licence {word_at(one, 'Name')}."],
        "FilePath",
        rule="Name",
        level="Severity",
        help_url="Link",
    ),
}
_RESULT = "Target Vulnerabilities|Target Misconfigurations|Target Secrets|Target Class Type"
_TRIVY = Scanner(
    "Trivy",
    {_in_results(name): fields for name, fields in _LISTS.items()},
    is_report=lambda record: (
        has_all(record, f"SchemaVersion ArtifactName|SchemaVersion ArtifactType|{_RESULT}")
        or (record.has("Results") and has_all(record["Results"].at(0), f"Target Class|{_RESULT}"))
    ),
    left_out={_in_results("ExperimentalModifiedFindings"): SUPPRESSED},
    commit="Metadata.Commit",
)

FORMAT = _TRIVY.format()
