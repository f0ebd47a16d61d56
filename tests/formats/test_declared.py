"""A format that is declared once is known everywhere. docs/contributing.md shows the same lines."""

import json
from pathlib import Path

import pytest

from rbtui.core.records import Finding, RunKey
from rbtui.formats import detect, detect_bench
from rbtui.formats.common.format import RecordFormat
from rbtui.formats.common.items import ParsedFinding, Reading
from rbtui.formats.common.node import Node
from tests.support.records import add_pr

DOCS = Path(__file__).parents[2] / "docs" / "formats.md"


def recognises(record: Node) -> bool:
    return record.has("acme_alert")


def read(record: Node, reading: Reading) -> None:
    line = record["row"].line()
    finding = Finding(record["acme_alert"].text(required=True), record["in"].text(), line, line)
    reading.add(record, ParsedFinding(finding))


FORMAT = RecordFormat("Acme", "Acme alerts", recognises, read, scanner=True)


@pytest.fixture
def declared(monkeypatch):
    monkeypatch.setattr(detect, "FORMATS", (FORMAT, *detect.FORMATS))


def test_a_new_format_is_imported_with_its_traits(declared, workspace, rbtui):
    pr = add_pr(workspace)
    alerts = json.dumps([{"acme_alert": "SQL built from input", "in": "db.py", "row": 3}])
    rbtui("import", "findings", "-", "--agent", "acme", "--pr", pr.key, input=alerts)
    review = workspace.store.reviews.get(RunKey("acme"), pr.key)
    assert [(f.message, f.place) for f in review.findings] == [("SQL built from input", "db.py:3")]
    assert review.details["format"] == "Acme"
    assert review.details["awaits_code"]  # as any scan does, to be limited to the change


def test_the_remedy_for_an_unknown_file_is_short(declared, workspace, rbtui):
    pr = add_pr(workspace)
    refused = rbtui("import", "findings", "-", "--agent", "a", "--pr", pr.key, input="Hi", code=1)
    assert all(word in refused.output for word in ("--format", "--map", "docs/formats.md"))
    assert "Acme" not in refused.output


def table_under(heading):
    table = DOCS.read_text("utf-8").split(f"\n## {heading}\n")[1].split("\n|", 1)[1]
    rows = table.split("\n\n")[0].splitlines()[2:]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]


def test_the_docs_list_every_format_and_say_which_are_scanners():
    documented = [
        (title.lower(), limited == "Yes") for title, limited, _ in table_under("Findings")
    ]
    assert sorted(documented) == sorted(
        (f"{f.title.lower()} (`{f.key}`)", f.scanner) for f in detect.FORMATS
    )
    layouts = [row[0] for row in table_under("Benchmarks")]
    assert layouts == [format_.name for format_ in detect_bench.FORMATS]


def test_no_two_formats_share_a_name():
    assert len({format_.name for format_ in detect.FORMATS}) == len(detect.FORMATS)
