import pytest

from rbtui.core.mining.fault_messages import fault_message

FIX = "Escape names\n\nThey reached the page as they were."
LONG = "File names are written to the index page without any escaping"
ADVISORY = "### Summary\nNames are\nnot escaped.\n\n```\ncurl x\n```\n\n### PoC\nMake a file."


@pytest.mark.parametrize(
    ("title", "description", "cwe", "message"),
    [
        (LONG, "", "CWE-79", LONG),
        ("XSS", "", "CWE-79", f"XSS (Cross-site Scripting)\n\n{FIX}"),
        ("Index page", ADVISORY, None, "Index page\n\nNames are not escaped."),
        ("cross-site scripting", "In names.", "CWE-79", "cross-site scripting\n\nIn names."),
        ("CVE-2020-12345", f"{LONG}.", None, f"{LONG}."),
        ("", "", None, FIX),
        ("", "", "CWE-22", FIX.replace("names", "names (Path Traversal)")),
    ],
)
def test_a_terse_title_is_completed(title, description, cwe, message):
    assert fault_message(title, description, cwe, FIX) == message
