"""SARIF 2.1.0, read."""

import re
from typing import NamedTuple, Self

from rbtui.core import limits
from rbtui.core.details import finding_details
from rbtui.core.records import Finding
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import (
    SUPPRESSED,
    ParsedFinding,
    Reading,
    ReviewFailure,
    anchors_at,
    path_of_uri,
    provenance,
)
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import cwes_in, severity_of, severity_of_score
from rbtui.formats.scanners.alerts import PASSED, UNREAD, ScanEnd, conclude, reason_to_skip
from rbtui.formats.scanners.edits import unstated_safety
from rbtui.formats.scanners.levels import grades
from rbtui.formats.scanners.sarif_places import RunPlaces, lines_of

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,6})\}", re.ASCII)
_MOST_CWES = 20


def recognises(record: Node) -> bool:
    return record.has("runs") and not record.has("findings")


def read(log: Node, reading: Reading) -> None:
    if log["version"].word().startswith("1."):
        raise log["version"].error("SARIF 1 is not supported", "Export SARIF 2.1.0.")
    if not log["runs"].value:
        reading.failures.append(ReviewFailure("it holds no run, so nothing was scanned"))
    for node in log["runs"].each():
        run = _Run(node)
        _check_invocations(node, run.tool, reading)
        reading.commit = reading.commit or run.commit
        reading.tools.add(run.tool)
        for result in node["results"].each():
            if reason := _reason_to_skip(result, run.tool):
                reading.skipped[reason] += 1
            else:
                reading.add(result, run.item(result))


def _check_invocations(run: Node, tool: str, reading: Reading) -> None:
    failed, errors = False, []
    for invocation in run["invocations"].each():
        success = invocation["executionSuccessful"]
        failed |= bool(success) and not success.flag()
        for kind in ("toolExecutionNotifications", "toolConfigurationNotifications"):
            for notice in invocation[kind].each():
                if notice["level"].word().lower() == "error":
                    artifact = notice["locations"].at(0)["physicalLocation"]["artifactLocation"]
                    text = notice["message"]["text"].text()
                    errors.append((path_of_uri(artifact["uri"].text()), text))
    if not run["results"]:
        reading.failures.append(ReviewFailure("`results` is missing, which is not a clean scan"))
        return
    results = list(run["results"].each())
    unread = [result for result in results if _reason_to_skip(result, tool) == UNREAD]
    errors += [("", result["message"]["text"].text()) for result in unread]
    # An error about no file is about the scan, such as rules that could not be loaded.
    scanned = all(path for path, _ in errors)
    said = [f"{path}: {text}" if path else text for path, text in errors]
    conclude(ScanEnd(said, scanned, failed), tool, reading, len(results) > len(unread))


def _reason_to_skip(result: Node, tool: str) -> str | None:
    if tool == "golangci-lint" and (reason := reason_to_skip(result["ruleId"].word(), "")):
        return reason
    if result["suppressionStates"].value:  # of SARIF 2.0
        return SUPPRESSED
    if result["kind"].word().lower() in ("pass", "notapplicable"):
        return PASSED
    if result["baselineState"].word().lower() == "absent":
        return "gone since the baseline"
    states = {
        (node["status"] or node["state"]).word().lower() for node in result["suppressions"].each()
    }
    return SUPPRESSED if states and not states & {"underreview", "rejected"} else None


def _band(properties: Node) -> str | None:
    try:
        score = float(properties["security-severity"].word())
    except ValueError:
        return None
    return severity_of_score(score)


def _cwes(node: Node) -> list[str]:
    properties = node["properties"]
    targets = [link["target"].value for link in node["relationships"].each()]
    texts = map(str, (properties["tags"].value, properties["cwe"].value, *targets))
    return cwes_in(*texts)[:_MOST_CWES]


class _Rule(NamedTuple):
    node: Node
    component: Node
    cwes: list[str]
    help: str = ""
    explanation: str = ""

    @classmethod
    def of(cls, node: Node, component: Node) -> Self:
        texts = (
            node[part].value if isinstance(node[part].value, str) else node[part][form].text()
            for part in ("help", "fullDescription", "shortDescription")
            for form in ("markdown", "text")
        )
        said = [text.strip() for text in texts if text] or [""]
        longest = max(said, key=len)  # ruff's `help` is one line, and the rest is its description
        return cls(node, component, _cwes(node), said[0], "" if longest == said[0] else longest)


class _Run:
    """What a run's results refer to: its rules and places."""

    def __init__(self, run: Node) -> None:
        self._run = run
        self._driver = run["tool"]["driver"]
        self._extensions = run["tool"]["extensions"]
        self.tool = self._driver["name"].word()[:200] or "The scanner"
        self.commit = run["versionControlProvenance"].at(0)["revisionId"].word().lower()[:64]
        self._components = {node["name"].word(): node for node in self._extensions.each()}
        self._rules: dict[int, _Rule] = {}  # by the identity of the rule's object
        self._rules_by_id: dict[str, _Rule] = {}
        for component in (self._driver, *self._extensions.each()):
            for node in component["rules"].each():
                rule = self._rules[id(node.value)] = _Rule.of(node, component)
                self._rules_by_id.setdefault(node["id"].word(), rule)
        self._places = RunPlaces(run, self.tool)
        self._levels: dict[str, Node] = {}  # that this run gave its rules
        for invocation in run["invocations"].each():
            for change in invocation["ruleConfigurationOverrides"].each():
                named = change["descriptor"]
                name = named["id"] or self._driver["rules"].at(named["index"].integer())["id"]
                self._levels[name.word()] = change["configuration"]["level"]

    def item(self, result: Node) -> ParsedFinding:
        rule = self._rule(result)
        physical = [one for one in result["locations"].each() if one["physicalLocation"]]
        location = (physical[0] if physical else result["locations"].at(0))["physicalLocation"]
        path, root = self._places.path(location["artifactLocation"] or result["analysisTarget"])
        start, end = lines_of(location["region"])
        rule_id = (result["ruleId"] or result["rule"]["id"] or rule.node["id"]).word()[:200]
        change = result["fixes"].at(0)["artifactChanges"].at(0)["replacements"].at(0)
        cwes = _cwes(result) + rule.cwes
        finding = Finding(
            self._message(result["message"], rule) or rule_id,
            path or None,
            start,
            end,
            producer=self.tool,
            severity=self._severity(result, rule.node, rule_id),
            rule=rule_id or None,
            cwe=next(iter(cwes), None),
            suggestion=change["insertedContent"]["text"].text() or None,
            source=provenance(type="tool", tool=self.tool, rule_id=rule_id, commit=self.commit),
            details=finding_details(
                cwes=cwes,
                rule_help=rule.help,
                explanation=rule.explanation,
                help_url=rule.node["helpUri"].text()[: limits.MAX_PATH_CHARS],
                also=self._places.locations(physical[1:]),
                related=self._places.locations(result["relatedLocations"].each()),
                flows=self._places.flows(result),
                fixes=self._places.fixes(result, unstated_safety(self.tool, rule.explanation)),
            ),
        )
        if not finding.message:
            raise result["message"].error("there is no message, and no rule to take one from")
        return ParsedFinding(
            finding,
            anchors=anchors_at((self.commit, start, end)),
            root=root,
            new={"new": True, "unchanged": False}.get(result["baselineState"].word().lower()),
            offsets=self._places.offsets(location["region"]),
        )

    def _severity(self, result: Node, rule: Node, rule_id: str) -> str | None:
        level = result["level"].word()
        if not level and result["kind"].word().lower() in ("", "fail"):
            of_rule = self._levels.get(rule_id) or rule["defaultConfiguration"]["level"]
            level = of_rule.word() or "warning"
        return (
            _band(result["properties"])
            or _band(rule["properties"])
            or severity_of(result["properties"]["issue_severity"].word())
            or (severity_of(level) if grades(self.tool) else None)
        )

    def _rule(self, result: Node) -> _Rule:
        reference = result["rule"]
        component = self._extensions.at(reference["toolComponent"]["index"].integer())
        if not component and (name := reference["toolComponent"]["name"].word()):
            component = self._components.get(name, component)
        component = component or self._driver
        for index in (reference["index"], result["ruleIndex"]):
            if node := component["rules"].at(index.integer()):
                return self._rules[id(node.value)]
        rule_id = (result["ruleId"] or reference["id"]).word()
        return (
            self._rules_by_id.get(rule_id)
            or self._rules_by_id.get(rule_id.rpartition("/")[0])  # ids are hierarchical
            or _Rule(Node(None, result.name), component, [])
        )

    def _message(self, message: Node, rule: _Rule) -> str:
        if isinstance(message.value, str):
            return message.value.strip()
        text = (message["text"] or message["markdown"]).text()
        is_template = bool(message["arguments"].value)
        if not text and (name := message["id"].word()):
            template = rule.node["messageStrings"].entry(name)
            text = (template or rule.component["globalMessageStrings"].entry(name))["text"].text()
            is_template = True
        if not text:
            return (rule.node["shortDescription"] or rule.node["fullDescription"])["text"].text()
        # Scanners that use no arguments quote code with its braces as they are.
        return (_filled(text, message) if is_template else text).strip()


def _filled(template: str, message: Node) -> str:
    arguments = [node.word() for node in message["arguments"].each()]
    length = len(template)

    def fill(match: re.Match[str]) -> str:
        nonlocal length
        if match[1] is None:
            return match[0][0]
        value = arguments[int(match[1])] if int(match[1]) < len(arguments) else match[0]
        length += len(value)
        return value if length <= 10 * limits.MAX_MESSAGE_CHARS else ""  # refused later

    return _PLACEHOLDER.sub(fill, template)


FORMAT = RecordFormat("SARIF", "SARIF 2.1.0", recognises, read, scanner=True)
