"""Alerts as SonarQube, GitHub and GitLab hand them out."""

from typing import Any

from rbtui.core.details import Location
from rbtui.core.labels import severity_order
from rbtui.formats.common.items import SUPPRESSED
from rbtui.formats.common.node import Node, fold
from rbtui.formats.common.vocabulary import severity_of
from rbtui.formats.scanners.alerts import CREDENTIAL_CWE, ScanEnd
from rbtui.formats.scanners.declared import (
    Extras,
    Fields,
    Scanner,
    each_at,
    errors_at,
    first_at,
    has_all,
    word_at,
)

_STATES = dict.fromkeys(
    ("falsepositive", "wontfix", "accepted", "safe", "dismissed"), SUPPRESSED
) | dict.fromkeys(("fixed", "removed", "closed", "resolved"), "fixed or closed")


def _reason_in(entry: Node, paths: str) -> str | None:
    states = (fold(state.word()) for state in each_at(entry, paths))
    return next((_STATES[state] for state in states if state in _STATES), None)


def _sonar_level(node: Node) -> str:
    """The worst impact, for an issue or rule that has no severity of its own."""
    impacts = (one.word() for one in each_at(node, "impacts.*.severity"))
    worst = min(impacts, key=lambda word: severity_order(severity_of(word)), default="")
    return word_at(node, "severity|vulnerabilityProbability") or worst


def _sonar_location(file: str, node: Node) -> Location:
    span = node["textRange"]
    note = word_at(node, "msg|message")
    return Location(file, span["startLine"].line(), span["endLine"].line(), note)


def _sonar_places(report: Node) -> Extras:
    paths = {one["key"].word(): one["path"].word() for one in each_at(report, "components.*")}

    def extras(entry: Node) -> dict[str, Any]:
        def file(node: Node) -> str:
            """A component is `project:path`, and a project's key may hold colons."""
            key, project = (node["component"] or entry["component"]).word(), entry["project"].word()
            return paths.get(key, "" if key == project else key.rpartition(":")[2])

        flows = [
            [_sonar_location(file(step), step) for step in flow["locations"].each()]
            for flow in entry["flows"].each()
        ]
        return {
            "file": file(entry),
            "related": [flow[0] for flow in flows if len(flow) == 1],
            "flows": [flow[::-1] for flow in flows if len(flow) > 1],  # written from the sink
        }

    return extras


def _is_sonars(record: Node) -> bool:
    if record.has("errors") and len(record.value) == 1:
        return record["errors"].at(0).has("msg")
    return has_all(record, "paging issues components|paging issues total|paging hotspots") or (
        record.has("issues") and record["paging"].has("pageIndex")
    )


def _sonar_ending(records: list[Node]) -> ScanEnd:
    errors = errors_at(records, "errors.*", "msg")
    return ScanEnd(errors, failed=bool(errors))


def _sonar_pages(records: list[Node]) -> str:
    for kind in ("issues", "hotspots"):
        pages = [record for record in records if record.has(kind)]
        total = max((first_at(p, "paging.total|total").integer() or 0 for p in pages), default=0)
        if (count := sum(1 for page in pages for _ in page[kind].each())) < total:
            return (
                f"holds {count:,} of {total:,} {kind}. "
                "Fetch the other pages with `&p=2` and so on, into the same file."
            )
    return ""


_SONARQUBE = Scanner(
    "SonarQube",
    {
        "issues.*|hotspots.*": Fields(
            ["message"],
            "",
            "textRange.startLine|line",
            "textRange.endLine",
            rule="rule|ruleKey",
            level=_sonar_level,
            cwes="tags.*",
            skip=lambda entry: _reason_in(entry, "resolution|issueStatus|status"),
            extras=_sonar_places,
        )
    },
    is_report=_is_sonars,
    finding_keys="component key rule project|component key vulnerabilityProbability"
    "|component key rule status|component rule textRange|component key rule message",
    ending=_sonar_ending,
    remark=_sonar_pages,
)


def _generic_rules(report: Node) -> Extras:
    rules = {
        rule["id"].word(): {
            "tool": rule["engineId"].word(),
            "level": _sonar_level(rule),
            "rule_help": rule["description"].text(),
        }
        for rule in each_at(report, "rules.*")
    }

    def extras(entry: Node) -> dict[str, Any]:
        others = entry["secondaryLocations"].each()
        related = [_sonar_location(one["filePath"].text(), one) for one in others]
        of_rule = rules.get(entry["ruleId"].word(), {})
        return {name: fact for name, fact in of_rule.items() if fact} | {"related": related}

    return extras


_SONAR_GENERIC = Scanner(
    "SonarQube generic",
    {
        "issues.*": Fields(
            ["primaryLocation.message"],
            "primaryLocation.filePath",
            "primaryLocation.textRange.startLine",
            "primaryLocation.textRange.endLine",
            rule="ruleId",
            level="severity",
            tool="engineId",
            extras=_generic_rules,
        )
    },
    is_report=lambda record: record.has("issues") and record["rules"].at(0).has("engineId"),
    finding_keys="primaryLocation ruleId",
    tool="rules.0.engineId",
    title="SonarQube generic issues",
)


def _is_refusal(record: Node) -> bool:
    """GitHub's reply where there is no analysis, or no access to it."""
    return record.has("documentation_url") and "code-scanning" in str(
        record["documentation_url"].value
    )


def _github_ending(records: list[Node]) -> ScanEnd:
    errors = [word_at(record, "message") for record in records if _is_refusal(record)]
    return ScanEnd(errors, failed=bool(errors))


def _github_skip(entry: Node) -> str | None:
    if _is_refusal(entry):
        return "error replies"
    return _reason_in(entry, "state|most_recent_instance.state")


def _github_pages(records: list[Node]) -> str:
    """The reply does not say how many there are."""
    if len(records) not in (30, 100):
        return ""
    return f"holds {len(records)} alerts, which is one full page. Fetch them with --paginate."


_GITHUB = Scanner(
    "GitHub code scanning",
    {
        "*": Fields(
            ["most_recent_instance.message.text|rule.description"],
            "most_recent_instance.location.path",
            "most_recent_instance.location.start_line",
            "most_recent_instance.location.end_line",
            rule="rule.id",
            level="rule.security_severity_level|rule.severity",
            cwes="rule.tags.*",
            help="rule.help|rule.full_description",
            help_url="rule.help_uri",
            commit="most_recent_instance.commit_sha",
            skip=_github_skip,
        )
    },
    is_report=_is_refusal,
    finding_keys="most_recent_instance rule",
    tool="tool.name",
    ending=_github_ending,
    remark=_github_pages,
    title="GitHub code-scanning alerts",
)


def _gitlab_skip(entry: Node) -> str | None:
    """semgrep flags all that a rule of low confidence finds, which is no word on the finding."""
    flags = [
        word_at(flag, "type")
        for flag in each_at(entry, "flags.*")
        if not word_at(flag, "origin").startswith("Semgrep")
    ]
    return SUPPRESSED if "flagged-as-likely-false-positive" in flags else None


def _gitlab_cwes(report: Node) -> Extras:
    def extras(entry: Node) -> dict[str, Any]:
        ids = (one for one in entry["identifiers"].each() if fold(one["type"].word()) == "cwe")
        cwes = [f"CWE-{one['value'].word().upper().removeprefix('CWE-')}" for one in ids]
        is_secret = "secret_detection" in (word_at(report, "scan.type"), word_at(entry, "category"))
        return {"cwes": cwes or ([CREDENTIAL_CWE] if is_secret else [])}

    return extras


def _gitlab_ending(records: list[Node]) -> ScanEnd:
    messages = (one for record in records for one in each_at(record, "scan.messages.*"))
    errors = [word_at(one, "value") for one in messages if word_at(one, "level") == "fatal"]
    failed = any(word_at(record, "scan.status") == "failure" for record in records)
    return ScanEnd(errors, failed=failed or bool(errors))


_GITLAB = Scanner(
    "GitLab SAST",
    {
        "vulnerabilities.*": Fields(
            ["name|message", "description"],
            "location.file",
            "location.start_line",
            "location.end_line",
            rule="identifiers.0.value",
            level="severity",
            help_url="identifiers.0.url|links.0.url",
            suggestion="solution",
            commit="location.commit.sha",
            tool="scanner.name",
            skip=_gitlab_skip,
            extras=_gitlab_cwes,
        )
    },
    is_report=lambda record: (
        record.has("vulnerabilities")
        and (record["scan"].has("scanner", "analyzer", "status") or record.has("remediations"))
    ),
    finding_keys="identifiers location|scanner location id name",
    tool="scan.scanner.name",
    ending=_gitlab_ending,
)

FORMATS = tuple(scanner.format() for scanner in (_SONARQUBE, _SONAR_GENERIC, _GITHUB, _GITLAB))
