"""The places of a SARIF run: paths, regions, code flows and fixes."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from rbtui.core import limits
from rbtui.core.details import Location, Replacement, SuggestedFix, tool_key
from rbtui.formats.common.items import Offsets, line_range, path_of_uri
from rbtui.formats.common.node import Node
from rbtui.formats.scanners.edits import COLUMN_UNITS

_ABSOLUTE = re.compile(r"[/\\]|[A-Za-z][A-Za-z0-9+.-]*:")
_NOTE_CHARS = 1000


def lines_of(region: Node) -> tuple[int | None, int | None]:
    start, end = region["startLine"].line(), region["endLine"].line()
    if start and end and end > start and region["endColumn"].integer() == 1:
        end -= 1  # the end column is exclusive
    return line_range(start, start and end)


def _note(*messages: Node) -> str:
    texts = (one.value if isinstance(one.value, str) else one["text"].text() for one in messages)
    return next(filter(None, texts), "")[:_NOTE_CHARS]


class RunPlaces:
    def __init__(self, run: Node, tool: str) -> None:
        self._run = run
        self._tool = tool
        self._bases: dict[str, tuple[str, str]] = {}
        self._text_unit = {"utf16CodeUnits": "utf-16", "unicodeCodePoints": "characters"}.get(
            run["columnKind"].word(), ""
        )

    def path(self, artifact: Node) -> tuple[str, str]:
        """The path, and the outermost base that it hangs from."""
        if not artifact["uri"]:
            artifact = self._run["artifacts"].at(artifact["index"].integer())["location"]
        uri = artifact["uri"].text()
        if not uri or _ABSOLUTE.match(uri):
            return path_of_uri(uri), ""
        base, root = self._base(artifact["uriBaseId"].text())
        return base + path_of_uri(uri), root

    def offsets(self, region: Node) -> Offsets | None:
        """For a region without lines. An offset of -1 is none."""
        if not region["startLine"].line():
            for kind, unit in (("char", self._text_unit or "characters"), ("byte", "bytes")):
                start = region[f"{kind}Offset"].integer()
                if start is not None and start >= 0:
                    return Offsets(start, max(region[f"{kind}Length"].integer() or 0, 0), unit)
        return None

    def locations(self, nodes: Iterable[Node]) -> list[Location]:
        places = map(self._location, islice(nodes, limits.MAX_PLACES_PER_FINDING))
        return [place for place in places if place.file]

    def flows(self, result: Node) -> Iterator[list[Location]]:
        shared, room = self._run["threadFlowLocations"], limits.MAX_PLACES_PER_FINDING
        threads = (one for flow in result["codeFlows"].each() for one in flow["threadFlows"].each())
        paths = chain(
            (thread["locations"].each() for thread in threads),
            (reversed(list(stack["frames"].each())) for stack in result["stacks"].each()),
        )
        for path in paths:
            steps = [
                step["location"] or shared.at(step["index"].integer())["location"]
                for step in islice(path, room)
            ]
            room -= len(steps)
            yield self.locations(steps)

    def fixes(self, result: Node, caution: str) -> Iterator[SuggestedFix]:
        """Part of a fix would break the code, so one that cannot be kept whole is left out."""
        room = limits.MAX_PLACES_PER_FINDING
        for fix in result["fixes"].each():
            edits = [
                (change["artifactLocation"], edit)
                for change in fix["artifactChanges"].each()
                for edit in change["replacements"].each()
            ]
            room -= len(edits)
            if edits and room >= 0 and not any(e["insertedContent"]["binary"] for _, e in edits):
                replacements = [self._replacement(*edit) for edit in edits]
                yield SuggestedFix(replacements, _note(fix["description"]), caution)

    def _location(self, node: Node) -> Location:
        physical = node["physicalLocation"]
        path, _ = self.path(physical["artifactLocation"])
        note = _note(node["message"], physical["region"]["message"])
        return Location(path[: limits.MAX_PATH_CHARS], *lines_of(physical["region"]), note)

    def _replacement(self, artifact: Node, edit: Node) -> Replacement:
        region, text = edit["deletedRegion"], edit["insertedContent"]["text"].text()
        path = self.path(artifact)[0][: limits.MAX_PATH_CHARS]
        if offsets := self.offsets(region):
            unit = "bytes" if offsets.unit == "bytes" else self._text_unit
            return Replacement(path, text, offset=offsets.start, length=offsets.length, unit=unit)
        start = region["startLine"].line()
        columns = region["startColumn"].line() or 1, region["endColumn"].line()
        end = region["endLine"].line() or start
        unit = self._text_unit or COLUMN_UNITS.get(tool_key(self._tool), "")
        return Replacement(path, text, start, end, *columns, unit=unit)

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
