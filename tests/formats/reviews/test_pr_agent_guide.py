import pytest

from rbtui.core.details import Location
from rbtui.core.errors import RbtuiError
from rbtui.formats.comments.body import PATH_HASH
from tests.support.bots import diff_link, focus_area, focus_areas, found_in, reviewer_guide
from tests.support.reports import read

START = """## PR Reviewer Guide 🔍

### ⏱️ Estimated effort to review: 2 🔵🔵⚪⚪⚪

### 🧪 No relevant tests

"""
PLAIN = f"""{START}### 🔒 Security concerns

The query holds input.

### ⚡ Recommended focus areas for review

####
**Leak**

The handle in `src/db.py:3` stays open.

**Suggested fix**

```python
## close it
```

[**Race**](https://bitbucket.example/a/b/pull-requests/1/#Lsrc/web.pyT42)

Two writers.

### 📂 Priority files

- src/db.py
"""


def test_a_guide_without_html_gives_its_concerns_and_focus_areas():
    concern, leak, race = read(f"A line of its log\n{PLAIN}").items
    assert concern.finding.message == "The query holds input."
    assert leak.finding.message.startswith("Leak\n\nThe handle")
    assert "## close it" in leak.finding.message
    assert leak.mentions == (Location("src/db.py", 3, 3),)
    assert (race.finding.place, race.finding.message) == ("src/web.py:42", "Race\n\nTwo writers.")


@pytest.mark.parametrize(
    "heading",
    [
        "### ⚡ Recommended focus areas for review (2)",
        "### ⚡ Recommended focus areas for review".replace(" ", "\xa0"),
        "\x1b[32m### ⚡ Recommended focus areas for review\x1b[0m",
    ],
)
def test_a_heading_that_was_edited_or_pasted_keeps_its_findings(heading):
    changed = PLAIN.replace("### ⚡ Recommended focus areas for review", heading)
    assert read(changed).findings == read(PLAIN).findings


def test_it_is_read_the_same_as_a_comment():
    assert [place for place, *_ in found_in(PLAIN, "dana")] == ["", "", "src/web.py:42"]


def test_a_saved_guide_with_html_keeps_its_links():
    guide = reviewer_guide(focus_areas(focus_area(diff_link("src/db.py", "R3-R4"))))
    [finding] = read(guide).findings
    assert (finding.start_line, finding.end_line, PATH_HASH in finding.source) == (3, 4, True)


def test_only_a_guide_that_says_so_is_clean():
    clean = "### 🔒 No security concerns identified\n\n### ⚡ No major issues detected\n"
    assert read(START + clean).findings == []
    with pytest.raises(RbtuiError, match="neither lists issues"):
        read(START)
