import pytest

from rbtui.core.errors import RbtuiError
from tests.support.reports import places, read

ERROR = (
    '<error line="3" column="2" severity="warning" message="Café &lt; 3" '
    'source="com.puppycrawl.tools.checkstyle.checks.coding.MagicNumberCheck"/>'
)


def report(inner=ERROR, encoding="UTF-8"):
    return (
        f'<?xml version="1.0" encoding="{encoding}"?>\n<checkstyle version="10">\n'
        f'<file name="A.java">{inner}</file>\n</checkstyle>\n'
    )


@pytest.mark.parametrize(
    "data",
    [
        report().encode(),
        report().encode("utf-8-sig"),
        report().encode("utf-16"),  # as PowerShell saves it, whatever it declares
        report(encoding="ISO-8859-1").encode("latin-1"),
        report().replace("\n", "\r\n").encode(),
        f"Starting the audit\n{report()}1 issues:\n".encode(),
    ],
)
def test_a_report_is_read_however_it_was_saved(data):
    reading = read(data)
    [found] = reading.findings
    assert (places(reading), reading.scanner) == ([("A.java:3", "Café < 3")], True)
    assert (found.producer, found.rule, found.severity) == ("Checkstyle", "MagicNumber", "medium")


def test_clean_ignored_and_failed_reports_differ():
    assert read('<checkstyle version="5.0"/>').format == "Checkstyle"
    assert read(report(ERROR.replace("warning", "ignore"))).skipped == {"suppressed": 1}
    with pytest.raises(RbtuiError, match=r"failed review.*A\.java: no parse"):
        read(report("<exception><![CDATA[no parse]]></exception>"))


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (report()[:-20], "not valid XML"),
        (report() + report(), "not valid XML"),
        (report("<a>" * 101 + "</a>" * 101), "nested deeper"),
        ('<!DOCTYPE checkstyle [<!ENTITY a "b">]>\n<checkstyle>&a;</checkstyle>', "entities"),
        (report(ERROR.replace('"3"', '"top"')), "A.java, line: expected a whole number"),
        (report(encoding="runes"), "runes"),
    ],
)
def test_damaged_xml_is_refused(text, complaint):
    with pytest.raises(RbtuiError, match=complaint):
        read(text)


def test_a_review_that_quotes_a_report_is_not_that_report():
    review = f"- src/db.py:3: The report is never closed\n```xml\n{report()}```\n"
    assert [found.place for found in read(review).findings] == ["src/db.py:3"]
