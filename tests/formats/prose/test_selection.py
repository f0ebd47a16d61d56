"""Which blocks are findings, by the structure around them, and what is said of the rest."""

import pytest

from rbtui.core.details import Location
from rbtui.core.errors import RbtuiError
from rbtui.flows.prs.placement.mentions import mentioned_place
from rbtui.formats.common.items import ReadOptions
from rbtui.formats.detect import read_findings
from rbtui.formats.prose.review import PASSED_OVER, findings_in
from tests.support.reports import read

LEAK = "## Bugs\n### The handle leaks\n**File:** `a.py:3`\n"
THREE = "## Bugs\n" + "".join(f"### {n}. Leak {n}\n**File:** `a.py:{n}`\n" for n in (1, 2, 3))
LEAKS = ["Leak 1", "Leak 2", "Leak 3"]
PARTS = "**File:** `b.py:4`\n**Problem:** The tax is added twice.\n"


def titles(text):
    return [one.finding.message.partition("\n")[0] for one in findings_in(text)]


def test_a_numbered_series_goes_on_across_sections():
    text = f"{THREE}## Style\n### 4. The name `tmp2`\nCall it `net_total`."
    assert titles(text) == [*LEAKS, "The name `tmp2`"]


@pytest.mark.parametrize(
    "rest",
    [
        "## Where the data flows\nRows that fail go to the queue in `q.py:9`, and are not retried.",
        "## Layers\n- `web.py:1-40` maps routes to handlers",
        "## Regression coverage\n- `test_a.py:5` runs the empty cart",
        "## What I verified (not only the diff)\n- **The crash is real.** `a.py:1` fails.",
        "## Strengths\n- **Logging and build improvements**\n  - Moves the cache to one step",
        "## History\n| Commit | Description | Risk |\n|-|-|-|\n| 1a2b3c4 | Adds tax | High |",
        "## Stage two → PASS (one small nit)\n- Sorting stays as it was",
        "## Rollout\n### Memory risk: low\n- Same buffers as before",
        "### Conflicts\nThere are no clashes with the design.",
        "## Findings\n### ✅ Accuracy\n1. **Imports**: each one sits behind a platform test",
        "## Looks right\n- The counter in `a.py:9` is closed",
        "## What I did not check\n- The slow suite was not run.",
        "### 4. Paging (CORRECT)\nIt counts rows in `a.py:9`.",
        "## Blocking issues\nNone. It is sound, but see the other sections.",
        "## Findings\n1. **Minor findings**\n\n   None.",
        "## Findings\n### Observations (non-actionable)\n- **The sort is stable.** Keys never tie.",
        "## Security concerns\n- Calls `eval()`: No",
        "## Achievements\n### Speed improvements\n- **Half** the calls to the provider",
        "## Lesser (don't worry about these)\n- **Range check**: the value is never used",
        "## Checklist\n- [ ] Update the line count (optional)",
        "## Risks\n- **Retries**: It puts the job back. This is good practice.",
        "## Issues\n| Area | Rating | Key issue |\n|-|-|-|\n| Scope | 🟢 | Follows the ticket |",
    ],
)
def test_other_matter_beside_a_series_is_no_finding(rest):
    assert titles(f"# Review\n{THREE}{rest}") == LEAKS


@pytest.mark.parametrize(
    "title", ["The ✅ icon stays after a timeout", "A timeout shows `✅`", 'It prints "✓" twice']
)
def test_a_tick_that_a_title_speaks_of_does_not_mark_it_as_fine(title):
    assert titles(f"{THREE}### 4. {title}\n**File:** `a.py:4`\n") == [*LEAKS, title]


def test_text_copied_from_a_prs_page_is_refused_with_the_way_to_export_it():
    with pytest.raises(RbtuiError, match="copied from a PR's page") as raised:
        read("a.py\nComment on lines +3 to +4\n# Set it up\nx = 1\nhigh\nIt leaks in a.py.")
    assert "gh api" in raised.value.remedy


@pytest.mark.parametrize(
    ("title", "rest"),
    [
        (
            "**Action required: the label has no style**",
            "It is drawn in black.\n- **Fix:** Set one.",
        ),
        ("## The export module is missing", "The plan has one.\n- No `a.rs`.\n- Calls go nowhere."),
    ],
)
def test_a_title_that_names_a_fault_holds_its_bullets(title, rest):
    assert titles(f"# Review\n{title}\n\n{rest}") == [title.strip("*# ")]


def test_a_document_that_a_title_appeals_to_is_no_place():
    [item] = findings_in(
        "# Review\n## Issues (per STYLE.md)\n1. **The tests are brittle.** Fix it."
    )
    assert item.finding.file is None


def test_a_labelled_path_of_a_rare_type_comes_before_one_in_the_text():
    [item] = findings_in("### Nit: one sample\n**Files:** `x/a.inc`, `y/a.inc`\n\nSee `b.cpp`.")
    assert item.finding.file == "x/a.inc"


def test_a_numbered_list_goes_on_across_sections():
    text = "## Bugs\n1. A leak in `a.py:1`\n2. A race in `a.py:2`\n## Style\n3. **Bare ifs** abound"
    assert titles(text)[2:] == ["Bare ifs abound"]


def test_a_review_that_is_printed_twice_is_read_once():
    copy = (
        "- [P2] Close the handle — a.py:3-4\n  It stays open.\n- [P2] Close the handle — a.py:9\n"
    )
    found = findings_in(f"{copy}\nFull review comments:\n\n{copy}")
    assert [one.finding.place for one in found] == ["a.py:3-4", "a.py:9"]


def test_findings_under_a_verdict_outlast_the_list_that_repeats_them():
    items = "".join(
        f"{n}. **{title}**\n   - **Location**: `a.py:{n}`\n   - **Fix**: Mend it soon.\n"
        for n, title in ((1, "Handle leaks"), (2, "Writers race"))
    )
    recap = "## Recommendations\n### Must fix\n1. Stop the handle leaks\n2. Stop the writers race"
    found = findings_in(f"# Review\n## Overall assessment\n### Issues found\n{items}{recap}")
    assert [one.finding.place for one in found] == ["a.py:1", "a.py:2"]


@pytest.mark.parametrize(
    ("title", "file"),
    [
        ("Review of cart.py", "cart.py"),
        ("Branch review: write the right sums to out.json now", None),
    ],
)
def test_only_a_short_title_gives_the_review_its_file(title, file):
    [item] = findings_in(f"# {title}\n## Bugs\n- The tax is added twice")
    assert item.finding.file == file


def test_a_reviewers_own_tag_may_stand_before_the_place():
    text = (
        "[UNSOUND] a.kt:8 — It never runs the code.\n\nChecked and found sound:\n- No crash in b.kt"
    )
    assert [one.finding.place for one in findings_in(text)] == ["a.kt:8"]


def test_a_table_whose_ratings_are_severities_holds_findings():
    table = "| Category | Rating | Issue |\n|-|-|-|\n| Security | High | The token is logged |"
    assert titles(f"# Review\n{LEAK}## Findings\n{table}")[1:] == ["The token is logged"]


def test_a_name_and_its_value_are_no_finding():
    assert titles(f"# Review\n**Crash dump:** `core.dmp`\n\n{LEAK}") == ["The handle leaks"]


def test_a_reviews_title_with_an_id_is_no_finding():
    assert titles(f"# R2 code review\n**Status:** open\n\n{THREE}") == LEAKS


@pytest.mark.parametrize(
    "text",
    [
        f"## Problems found and fixed\n### 1. Double tax\n{PARTS}",
        f"## Findings\n### 1. Double tax\n{PARTS}**Status:** Fixed",
        "## Issues fixed\n| Severity | Issue | File |\n|-|-|-|\n| High | Double tax | b.py:4 |",
        "## Findings\n| Severity | Issue | File | Status |\n|-|-|-|-|\n"
        "| High | Double tax | b.py:4 | Fixed |",
    ],
)
def test_what_is_fixed_is_a_finding_only_of_the_review_that_found_it(text):
    assert titles(f"# Review\n{LEAK}{text}") == ["The handle leaks", "Double tax"]
    assert titles(f"# Review, round 2\n{LEAK}{text}") == ["The handle leaks"]


@pytest.mark.parametrize(
    "text",
    [
        "## Issues\n### Upload path\n- [ ] Add a size cap\n- [ ] Remove the debug route\n---",
        "## Issues\n### Code quality\n- Add a size cap\n- Remove the debug route\n\n---",
        "## Low severity topics\n### Uploads\n- Add a size cap\n- Remove the debug route",
    ],
)
def test_a_subjects_items_are_its_findings(text):
    assert titles(text) == ["Add a size cap", "Remove the debug route"]


def test_titled_items_under_a_bare_subject_are_findings():
    text = "## Concerns\n- **Storage:**\n  - **Keys**: they collide\n  - **Backups**: never run"
    assert titles(text) == ["Keys: they collide", "Backups: never run"]


def test_a_finding_may_have_a_common_title_or_a_number_in_it():
    text = f"## Bugs\n**[Low] Validation errors**\n{PARTS}\n## Risks\n- **High**: 2 keys suffice"
    assert titles(text) == ["Validation errors", "2 keys suffice"]


def test_issues_before_merging_are_no_recap():
    text = "## Risks to weigh before merging\n- The cache never expires\n## Nits\n- A typo in help"
    assert titles(text) == ["The cache never expires", "A typo in help"]


def test_tables_by_severity_are_no_summary_of_a_remark():
    table = "| Issue | File |\n|-|-|\n| Tax added twice | b.py:4 |\n| Handle leaks | a.py:3 |"
    found = findings_in(f"## High\n{table}\n## Blockers\n- The tax and the handle need work")
    assert [one.finding.place for one in found][:2] == ["b.py:4", "a.py:3"]


def test_an_approving_reviews_description_is_no_finding():
    design = "## Design\n- Jobs never wait on a lock\n- One queue\n- Two workers\n"
    assert findings_in(f"# Review\n{design}## Verdict\nApproved for the next release.") == []


@pytest.mark.parametrize(
    ("finding", "place"),
    [
        ("### `out.json` lacks a date\n**`save.py:51`**\n\nNothing writes it.", "save.py:51"),
        ("**1. It leaks**\n\n**`a.py:3`**\n\nNothing closes it.", "a.py:3"),
        ("### It leaks\n**Files:** `a.py`, `b.py` (line 14)", "a.py"),
        ("### No tests\n**Files:** `api/`, `web/`\n\nOnly `util.py` has some.", ""),
        ("### It is copied\n**Files:** many\n**Fix:** move it to `util.py`", ""),
        ("### Comments are stale\nCLAUDE.md wants them kept true.", ""),
        ("### Set twice in `a.py`\n```python\nx = 1  # line 19\n```", "a.py:19"),
        ("### Dockerfile.web-dev runs as root\nAdd a user.", "Dockerfile.web-dev"),
    ],
)
def test_place(finding, place):
    [item] = findings_in(f"## Bugs\n{finding}")
    assert item.finding.place == place
    assert bool(item.mentions) == bool(place)


def test_a_heading_gives_the_file_that_it_starts_with():
    [item] = findings_in("## `cart.ts` (and `.spec.ts`)\n- **Bug:** line 7 skips an item")
    assert item.finding.place == "cart.ts:7"


def test_a_reviews_own_label_for_places():
    text = "## Bugs\n### Leak\n**Seen at:** `a.py`\nAs in `c.py:9`.\n### Race\n**Seen at:** `b.py`"
    assert [one.finding.place for one in findings_in(text)] == ["a.py", "b.py"]


@pytest.mark.parametrize(
    ("written", "file"), [("tax/lib.rs", "x/tax/src/lib.rs"), ("y/lib.rs", None)]
)
def test_a_path_with_folders_left_out(written, file):
    def files_of(name):
        return ["x/cart/src/lib.rs", "x/tax/src/lib.rs"] if name == "lib.rs" else []

    assert mentioned_place([Location(written, 3, 3)], files_of, {}) == (
        file and Location(file, 3, 3)
    )


def test_what_is_passed_over_is_counted_and_its_sections_are_named():
    reading = read(
        f"# Review\n**Branch:** main\n\n{THREE}## Strengths\n- Short\n- Tidy\n"
        "## Checklist\n- [x] Ran it\n## Layers\n| Name | Job |\n|-|-|\n| web | routes |\n"
        "## Data flow\nRows that fail are lost in `q.py:9`."
    )
    assert reading.skipped == {PASSED_OVER: 6}
    [note] = reading.notes
    assert note.endswith('remarks under "Data flow", "Layers" were not read as findings.')


def test_praise_is_counted_without_a_note():
    reading = read(f"{LEAK}## Strengths\n- Short")
    assert (reading.skipped, reading.notes) == ({PASSED_OVER: 1}, [])


def test_a_review_is_refused_if_most_of_its_faults_were_passed_over():
    rows = "".join(f"| part | `a.py:{n}` is wrong |\n" for n in range(1, 6))
    table = f"## Walk\n| Area | Remark |\n|-|-|\n{rows}"
    for text in (f"{LEAK}{table}", f"# Review\n{table}## Verdict\nNo issues found."):
        with pytest.raises(RbtuiError, match="no findings in a known format"):
            read(text)
    told = read_findings(f"{LEAK}{table}".encode(), "r.md", ReadOptions(format="markdown"))
    assert (len(told.items), told.skipped) == (1, {PASSED_OVER: 5})
