"""SARIF 2.1.0, read."""

import re
from typing import NamedTuple

from rbtui.core import limits
from rbtui.core.records import Finding
from rbtui.core.text import one_line
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import (
    SUPPRESSED,
    ParsedFinding,
    Reading,
    anchors_at,
    line_range,
    path_of_uri,
    provenance,
)
from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import cwe_in, severity_of

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{(\d{1,6})\}", re.ASCII)
_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z][A-Za-z0-9+.-]*:")
_SCAN_AGAIN = "Run the scan again, and check that it ends without an error."


def recognises(record: Node) -> bool:
    return record.has("runs")


def read(log: Node, reading: Reading) -> None:
    if log["version"].word().startswith("1."):
        raise log["version"].error("SARIF 1 is not supported", "Export SARIF 2.1.0.")
    if not log["runs"].value:
        raise log.error("it holds no run, so nothing was scanned", _SCAN_AGAIN)
    for node in log["runs"].each():
        run = _Run(node)
        _check_invocations(node, run.tool, reading)
        reading.commit = reading.commit or run.commit
        reading.tools.add(run.tool)
        for result in node["results"].each():
            if reason := _reason_to_skip(result):
                reading.skipped[reason] += 1
            else:
                reading.add(result, run.item(result))


def _check_invocations(run: Node, tool: str, reading: Reading) -> None:
    if not run["results"]:
        raise run.error("`results` is missing, which is not a clean scan", _SCAN_AGAIN)
    for invocation in run["invocations"].each():
        errors = [
            notice
            for kind in ("toolExecutionNotifications", "toolConfigurationNotifications")
            for notice in invocation[kind].each()
            if notice["level"].word().lower() == "error"
        ]
        for notice in errors:
            place = notice["locations"].at(0)["physicalLocation"]["artifactLocation"]["uri"].text()
            where = f" in {path_of_uri(place)}" if place else ""
            text = one_line(notice["message"]["text"].text(), 200)
            reading.notes.append(f"{tool} reported an error{where}: {text}")
        success = invocation["executionSuccessful"]
        if success and not success.flag():
            if not run["results"].value:
                raise invocation.error(f"{tool} failed and reported nothing", _SCAN_AGAIN)
            reading.incomplete = True
            reading.notes.append(f"{tool} says that it failed, so its findings may be incomplete.")


def _reason_to_skip(result: Node) -> str | None:
    if result["kind"].word().lower() in ("pass", "notapplicable"):
        return "passed or not applicable"
    if result["baselineState"].word().lower() == "absent":
        return "gone since the baseline"
    states = {
        (node["status"] or node["state"]).word().lower() for node in result["suppressions"].each()
    }
    return SUPPRESSED if states and not states & {"underreview", "rejected"} else None


def _band(properties: Node) -> str | None:
    """GitHub's bands for `security-severity`; its critical is high."""
    try:
        score = float(properties["security-severity"].word())
    except ValueError:
        return None
    return "high" if score >= 7 else "medium" if score >= 4 else "low" if score > 0 else None


def _cwe(node: Node) -> str | None:
    properties = node["properties"]
    targets = [link["target"].value for link in node["relationships"].each()]
    return cwe_in(*map(str, (properties["tags"].value, properties["cwe"].value, *targets)))


class _Rule(NamedTuple):
    node: Node
    component: Node
    cwe: str | None


class _Run:
    """What a run's results refer to: rules, artifacts and base paths."""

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
                rule = self._rules[id(node.value)] = _Rule(node, component, _cwe(node))
                self._rules_by_id.setdefault(node["id"].word(), rule)
        self._bases: dict[str, tuple[str, str]] = {}

    def item(self, result: Node) -> ParsedFinding:
        rule = self._rule(result)
        location = result["locations"].at(0)["physicalLocation"]
        path, root = self._path(location["artifactLocation"] or result["analysisTarget"])
        region = location["region"]
        start, end = region["startLine"].line(), region["endLine"].line()
        if start and end and end > start and region["endColumn"].integer() == 1:
            end -= 1  # the end column is exclusive
        start, end = line_range(start, start and end)
        rule_id = (result["ruleId"] or result["rule"]["id"] or rule.node["id"]).word()[:200]
        change = result["fixes"].at(0)["artifactChanges"].at(0)["replacements"].at(0)
        finding = Finding(
            self._message(result["message"], rule) or rule_id,
            path or None,
            start,
            end,
            producer=self.tool,
            severity=_band(result["properties"])
            or _band(rule.node["properties"])
            or severity_of(result["properties"]["issue_severity"].word())
            or severity_of(
                (result["level"] or rule.node["defaultConfiguration"]["level"]).word() or "warning"
            ),
            rule=rule_id or None,
            cwe=_cwe(result) or rule.cwe,
            suggestion=change["insertedContent"]["text"].text() or None,
            source=provenance(type="tool", tool=self.tool, rule_id=rule_id, commit=self.commit),
        )
        if not finding.message:
            raise result["message"].error("there is no message, and no rule to take one from")
        new = {"new": True, "unchanged": False}.get(result["baselineState"].word().lower())
        anchors = anchors_at((self.commit, start, end))
        return ParsedFinding(finding, anchors=anchors, root=root, new=new)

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
            or _Rule(Node(None, result.name), component, None)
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

    def _path(self, location: Node) -> tuple[str, str]:
        """The path, and the outermost base that it hangs from."""
        if not location["uri"]:
            location = self._run["artifacts"].at(location["index"].integer())["location"]
        uri = location["uri"].text()
        if not uri or _ABSOLUTE.match(uri):
            return path_of_uri(uri), ""
        base, root = self._base(location["uriBaseId"].text())
        return base + path_of_uri(uri), root

    def _base(self, first: str) -> tuple[str, str]:
        """An undefined base, such as %SRCROOT%, is the top of the repository."""
        if first not in self._bases:
            name, base, root = first, "", ""
            for _ in range(limits.MAX_NESTING):
                entry = self._run["originalUriBaseIds"].entry(name)
                if not entry or root:
                    break
                uri = entry["uri"].text()[: limits.MAX_PATH_CHARS]
                folder = path_of_uri(uri).rstrip("/\\") + "/" if uri else ""
                base, name = folder + base, entry["uriBaseId"].text()
                root = folder if _ABSOLUTE.match(uri) else ""
            else:
                raise self._run["originalUriBaseIds"].error(f"{first} is defined by itself")
            self._bases[first] = base, root
        return self._bases[first]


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
