"""OSV records and GitHub's security advisories, each as a row of a list of fixes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from rbtui.formats.common.node import Node
from rbtui.formats.common.vocabulary import is_undecided
from rbtui.formats.mining.bug_rows import FIX_FIELDS, BugRow, record_row
from rbtui.formats.mining.references import URL, References, joined, linked, named, repository_of

_WITHDRAWN = "The advisory was withdrawn. Leave it out, or list its fix in a row of its own."
_SAYS_FIX = re.compile(r"\b(?:patch|fix|resolved|addressed|remediat)", re.IGNORECASE)
_SAYS_CAUSE = re.compile(r"introduc|caused|regress|incomplete|bypass|since", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=\.)\s|(?<!:)\n")
_SPECIFIC = ("database_specific", "ecosystem_specific")
_CWE_LISTS, _CWE_KEYS = ("cwe_ids", "cwes", "cwe"), ("cwe_id", "id")
_SECTION = re.compile(r"^(?=#{1,6} )", re.MULTILINE)


def is_advisory(record: Node) -> bool:
    return _is_osv(record) or record.has("ghsa_id") or _has_objects(record, "identifiers")


def _has_objects(record: Node, key: str) -> bool:
    return record.has(key) and isinstance(record[key].at(0).value, dict)


def _is_osv(record: Node) -> bool:
    return record.has("id") and (
        record.has("schema_version")
        or _has_objects(record, "affected")
        or (_has_objects(record, "references") and record["references"].at(0).has("type"))
        or (record.has("modified") and record.has("details", "withdrawn"))
    )


def advisory_row(record: Node) -> BugRow:
    """A team may have added keys of its own, such as `fix`."""
    cells = _osv(record) if _is_osv(record) else _github(record)
    own = record_row(record).cells
    added = {field: text for field, text in own.items() if field in FIX_FIELDS and text}
    cells |= added
    dates = (record["withdrawn"].word(), record["withdrawn_at"].word())
    withdrawn = record["state"].word() == "withdrawn" or not all(map(is_undecided, dates))
    if withdrawn:
        return BugRow(record, cells | {"resolution": "withdrawn"}, _WITHDRAWN)
    return BugRow(record, cells)


def _values(node: Node, *keys: str) -> Iterator[str]:
    """The texts in a value, a list or a GraphQL connection; of an object, those under `keys`."""
    if isinstance(node.value, list):
        for one in node.each():
            yield from _values(one, *keys)
    elif isinstance(node.value, dict):
        for key in (*keys, "nodes", "edges", "node"):
            yield from _values(node[key], *keys)
    elif word := node.word():
        yield word


def _cell(*texts: Iterable[str]) -> str:
    return "\n".join(text for some in texts for text in some)


def _written(references: References) -> str:
    return " ".join([*references.commits, *(f"#{number}" for number in references.prs)])


def _described(description: str) -> tuple[list[str], set[str]]:
    """The links that the text calls the fix, and those that it calls the cause."""
    fixes: list[str] = []
    causes: set[str] = set()
    for section in _SECTION.split(description):
        heading = section.partition("\n")[0] if section.startswith("#") else ""
        for sentence in _SENTENCE_END.split(section):
            urls, words = URL.findall(sentence), URL.sub(" ", sentence)
            says_fix = _SAYS_FIX.search(words)
            if _SAYS_CAUSE.search(words):
                causes.update(() if says_fix else (url.rstrip(".,") for url in urls))
            elif says_fix or _SAYS_FIX.search(heading[:80]):
                fixes += urls
    return fixes, causes


def _own(urls: Iterable[str], homes: set[str]) -> References:
    """Another repository's PR number would name a wrong PR here. A hash can do no such harm."""
    links = [(not homes or repository_of(url) in homes, linked(url)) for url in urls]
    own = joined(found for is_own, found in links if is_own)
    return own or References(joined(found for _, found in links).commits)


def _fixes(marked: list[str], others: list[str], description: str, homes: set[str]) -> References:
    """Links marked as the fix, else those that the text calls so, else any to a commit or a PR."""
    described, causes = _described(description)
    others = [url for url in others if url not in causes]
    said = _own(marked, homes) or _own(described, homes)
    if said.commits:
        return said
    rest = _own(others, homes)
    return References(rest.commits, said.prs or (() if rest.commits else rest.prs))


def _homes(urls: Iterable[str], links: Iterable[str]) -> set[str]:
    """The repositories that the advisory is about."""
    pages = (url for url in links if "/security/advisories/GHSA-" in url)
    return (set(map(repository_of, urls)) - {""}) or set(map(repository_of, pages))


def _osv(record: Node) -> dict[str, str]:
    affected = list(record["affected"].each())
    extras = [record["database_specific"], *(one[key] for one in affected for key in _SPECIFIC)]
    fixes, introduced = _osv_commits(record, affected)
    return {
        "id": record["id"].word(),
        "aliases": _cell(_values(record["aliases"])),
        "title": record["summary"].text(),
        "description": record["details"].text(),
        "severity": next((word for one in extras for word in _values(one["severity"])), ""),
        "cvss": _cell(*(_values(one["severity"], "score") for one in (record, *affected))),
        "cwes": _cell(*(_values(one[key], *_CWE_KEYS) for one in extras for key in _CWE_LISTS)),
        "commits": _written(fixes),
        "introduced": _written(introduced),
    }


def _osv_commits(record: Node, affected: list[Node]) -> tuple[References, References]:
    """The fixes and the causes. Links count for more than ranges."""
    spans = [span for one in affected for span in one["ranges"].each()]
    spans = [span for span in spans if span["type"].word().upper() == "GIT"]
    links: dict[str, list[str]] = defaultdict(list)
    for link in record["references"].each():
        links[link["type"].word().upper()].append(link["url"].word())
    causes = set(links["INTRODUCED"])
    others = [url for urls in links.values() for url in urls if url not in causes]
    homes = _homes([*(span["repo"].word() for span in spans), *links["PACKAGE"]], others)
    fixes = _fixes(links["FIX"], others, record["details"].text(), homes)
    introduced = _own(links["INTRODUCED"], homes)
    if _is_converted(record, affected, spans):
        return fixes, introduced
    starts, ends = (
        joined(named(text) for span in spans for text in _values(span["events"], event))
        for event in ("introduced", "fixed")
    )
    begun, ended = ({sha[:7] for sha in one.commits} for one in (starts, ends))
    commits = tuple(sha for sha in fixes.commits if sha[:7] not in begun - ended)
    # A range that ends at none of the linked commits runs from release to release.
    if not (commits and ends) or ended & {sha[:7] for sha in commits}:
        introduced = introduced or starts
    return References(commits or ends.commits, fixes.prs), introduced


def _is_converted(record: Node, affected: list[Node], spans: list[Node]) -> bool:
    """A CVE names versions, so the ranges that were made from it hold the commits of tags."""
    return record["id"].word().startswith("CVE-") and (
        record["database_specific"].has("osv_generated_from")
        or any(one["versions"].value or one["database_specific"].has("source") for one in affected)
        or any(span["database_specific"].value for span in spans)
    )


def _github(record: Node) -> dict[str, str]:
    links, description = list(_values(record["references"], "url")), record["description"].text()
    homes = _homes([record["source_code_location"].word()], [*links, record["html_url"].word()])
    ids = [record["ghsa_id"].word(), record["cve_id"].word()]
    rated = [record["cvss_severities"][key] for key in ("cvss_v4", "cvss_v3")] + [record["cvss"]]
    return {
        "aliases": _cell(ids, _values(record["identifiers"], "value")),
        "title": record["summary"].text() or record["title"].text(),
        "description": description,
        "severity": record["severity"].word(),
        # A version that was not scored has 0.
        "cvss": _cell(word for one in rated for word in _values(one, "score") if word.strip("0.")),
        "cwes": _cell(*(_values(record[key], *_CWE_KEYS) for key in _CWE_LISTS)),
        "commits": _written(_fixes([], links, description, homes)),
    }
