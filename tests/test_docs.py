import re
import tomllib
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

from rbtui.core.version import VERSION
from scripts import reference

ROOT = Path(__file__).parents[1]
MARKDOWN = MarkdownIt("commonmark").enable("table")


def tokens(page):
    return MARKDOWN.parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """The ids that GitHub gives to a page's headings."""
    parsed = tokens(page)
    titles = (parsed[i + 1].content for i, t in enumerate(parsed) if t.type == "heading_open")
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def broken_links(page):
    inline = (child for token in tokens(page) for child in token.children or ())
    for link in filter(None, (child.attrGet("href") or child.attrGet("src") for child in inline)):
        url = urlsplit(unquote(link))
        if url.scheme:
            continue
        target = page.parent / url.path if url.path else page
        if not target.exists() or (url.fragment and url.fragment not in anchors(target)):
            yield link


@pytest.mark.parametrize("page", reference.PAGES)
def test_the_reference_is_current(page):
    written = (reference.DOCS / page).read_text(encoding="utf-8")
    assert written == reference.current_text(page), "Run python scripts/reference.py."


def test_every_relative_link_resolves():
    pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), ROOT / "sample_prs" / "README.md"]
    assert [(page.name, link) for page in pages for link in broken_links(page)] == []


def test_a_missing_page_heading_or_image_is_noticed(tmp_path):
    page = tmp_path / "a.md"
    page.write_text(
        "# The `x` key\n\n[a](#the-x-key) [b](a.md#gone) [c](b.md) ![d](d.svg) `[e](code.md)`\n"
    )
    assert list(broken_links(page)) == ["a.md#gone", "b.md", "d.svg"]


def test_the_package_and_the_changelog_name_one_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    released = re.findall(r"^## (\d.*)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.M)
    assert project["version"] == VERSION == released[0]
