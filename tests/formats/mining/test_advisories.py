import json

import pytest
import yaml

from rbtui.formats.mining.bug_tracker import Bug, read_bugs
from tests.support.reports import encoded

FIX, CAUSE, TAG, OLD_TAG = (pair * 20 for pair in ("a1", "b2", "c3", "d4"))
REPO, OTHER = "https://github.com/acme/shop", "https://github.com/acme/parser"
CVE, GHSA = "CVE-2099-1234", "GHSA-2c3f-4g5h-6j7m"
TEXT = f"### Summary\nNames are not escaped.\n\n### Patches\nSee {REPO}/commit/{FIX}."
VECTOR = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H"
XSS = Bug(GHSA, "XSS in the index", "medium", (FIX,), (), True, TEXT, ("CWE-79",), (CVE,))
OSV = {
    "id": GHSA,
    "modified": "2099-01-01T00:00:00Z",
    "aliases": [CVE],
    "related": ["CVE-2099-9999"],
    "summary": XSS.title,
    "details": TEXT,
    "severity": [{"type": "CVSS_V3", "score": VECTOR}],
    "affected": [{"ranges": [{"type": "ECOSYSTEM", "events": [{"fixed": "1234567"}]}]}],
    "references": [{"type": "WEB", "url": f"{REPO}/commit/{FIX}"}],
    "database_specific": {"cwe_ids": ["CWE-79"], "severity": "MODERATE"},
}
IDS = [{"type": "GHSA", "value": GHSA}, {"type": "CVE", "value": CVE}]
OF_REPOSITORY = {
    "ghsa_id": GHSA,
    "cve_id": CVE,
    "identifiers": IDS,
    "summary": XSS.title,
    "description": TEXT,
    "severity": None,
    "state": "published",
    "withdrawn_at": None,
    "vulnerabilities": [{"package": {"name": "shop"}, "patched_versions": "3.9.4"}],
    "cvss_severities": {"cvss_v3": {"score": 6.1}, "cvss_v4": {"score": 0.0}},
    "cwe_ids": ["CWE-79"],
}
GLOBAL = OF_REPOSITORY | {
    "id": 4711,
    "type": "reviewed",
    "severity": "medium",
    "references": [f"{REPO}/commit/{FIX}", f"{REPO}/issues/3"],
    "cwe_ids": None,
    "cwes": [{"cwe_id": "CWE-79", "name": "Cross-site Scripting"}],
}
GRAPHQL = {
    "id": "GSA_kwCz",
    "ghsaId": GHSA,
    "identifiers": IDS,
    "summary": XSS.title,
    "description": TEXT,
    "severity": "MODERATE",
    "references": [{"url": f"{REPO}/commit/{FIX}"}],
    "cwes": {"nodes": [{"cweId": "CWE-79"}]},
}


def read(content):
    return [bug._replace(place="") for bug in read_bugs(encoded(content), "advisories")]


def osv(*links, start="0", end=None, span=None, **more):
    events = [{"introduced": start}, *([{"fixed": end}] if end else [])]
    ranges = [{"type": "GIT", "repo": f"{REPO}.git", "events": events, **(span or {})}]
    references = [dict(zip(("type", "url"), link.split(), strict=True)) for link in links]
    return {"id": CVE, "affected": [{"ranges": ranges}], "references": references, **more}


@pytest.mark.parametrize(
    ("content", "count"),
    [
        (OSV, 1),
        ([OSV, OSV], 2),
        (f"```json\n{json.dumps(OSV)}\n```\n", 1),
        ({"vulns": [OSV], "next_page_token": "x"}, 1),
        (f"{json.dumps(OSV)}\n{json.dumps(GLOBAL)}\n", 2),
        ("---\n# A note\n" + yaml.safe_dump(OSV | {"withdrawn": None}), 1),
        ([OF_REPOSITORY], 1),
        ([[GLOBAL], [GLOBAL]], 2),
        ({"data": {"securityAdvisories": {"nodes": [GRAPHQL], "pageInfo": {}}}}, 1),
        ({"data": {"securityVulnerabilities": {"edges": [{"node": {"advisory": GRAPHQL}}]}}}, 1),
        ({"data": {"first": GRAPHQL, "second": GRAPHQL}}, 2),
    ],
    ids=range(11),
)
def test_each_form_of_an_advisory_reads_alike(content, count):
    assert read(content) == [XSS] * count


@pytest.mark.parametrize(
    ("record", "commits", "prs", "introduced"),
    [
        (osv(end=FIX), (FIX,), (), ()),
        (osv(start=CAUSE, end=FIX), (FIX,), (), (CAUSE,)),
        (osv(f"FIX {REPO}/commit/{FIX[:9]}", start=CAUSE, end=FIX), (FIX[:9],), (), (CAUSE,)),
        (osv(f"WEB {REPO}/commit/{CAUSE}", start=CAUSE, end=FIX), (FIX,), (), (CAUSE,)),
        (osv(f"WEB {REPO}/commit/{CAUSE}", f"WEB {REPO}/commit/{FIX}", start=CAUSE, end=FIX),
         (FIX,), (), (CAUSE,)),
        # Ranges between releases.
        (osv(f"FIX {REPO}/commit/{FIX}", start=OLD_TAG, end=TAG), (FIX,), (), ()),
        (osv(start=OLD_TAG, end=TAG, database_specific={"osv_generated_from": "x"}), (), (), ()),
        (osv(f"WEB {REPO}/commit/{FIX}", start=OLD_TAG, end=FIX,
             span={"database_specific": {"versions": [{"introduced": "1.0"}]}}), (FIX,), (), ()),
        # Links.
        (osv(f"FIX {REPO}/commit/{FIX}", f"WEB {REPO}/commit/{TAG}"), (FIX,), (), ()),
        (osv(f"INTRODUCED {REPO}/commit/{CAUSE}", f"WEB {REPO}/commit/{CAUSE}",
             f"WEB {REPO}/commit/{FIX}"), (FIX,), (), (CAUSE,)),
        (osv(f"WEB {REPO}/pull/12/files", f"WEB {REPO}/blob/{TAG}/a.py"), (), (12,), ()),
        (osv(f"FIX {OTHER}/pull/3", f"WEB {REPO}/pull/12"), (), (12,), ()),
        (osv(f"WEB {OTHER}/commit/{TAG}", f"WEB {REPO}/commit/{FIX}"), (FIX,), (), ()),
        (osv(f"WEB {REPO}/commit/{CAUSE}", f"WEB {REPO}/commit/{FIX}",
             details=f"It was introduced in {REPO}/commit/{CAUSE}."), (FIX,), (), ()),
        (osv(details=f"An incomplete fix in {REPO}/commit/{CAUSE} let names pass."), (), (), ()),
        (osv(f"WEB {REPO}/commit/{TAG}", fix=FIX), (FIX,), (), ()),
    ],
)  # fmt: skip
def test_links_count_for_more_than_ranges(record, commits, prs, introduced):
    [bug] = read(record)
    assert (bug.commits, bug.prs, bug.introduced, bug.problem) == (commits, prs, introduced, "")


def test_a_record_without_a_summary_or_a_grade_has_its_first_paragraph_and_its_vector():
    [bug] = read(OSV | {"summary": None, "database_specific": None})
    assert (bug.title, bug.severity) == ("Names are not escaped.", "high")


def test_withdrawn_and_damaged_advisories_say_so_and_stop_no_other():
    gone = [OSV | {"withdrawn": "2099-02-01"}, GLOBAL | {"withdrawn_at": "2099-02-01"}]
    *withdrawn, damaged, sound = read([*gone, OSV | {"affected": "all"}, OSV])
    assert [(bug.is_bug, "withdrawn" in bug.problem) for bug in withdrawn] == [(False, True)] * 2
    assert (damaged.id, sound) == (GHSA, XSS)
    assert "[2].affected: expected a list" in damaged.problem
