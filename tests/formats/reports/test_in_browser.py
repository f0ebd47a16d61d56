import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle

import pytest
from playwright.sync_api import expect, sync_playwright

from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.contest import add_agent, add_contest
from tests.support.git import Repo
from tests.support.needs import need
from tests.support.records import add_golden, add_links, add_review, finding, golden
from tests.support.vulnerabilities import add_vulnerabilities, vulnerability

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]
# As the command line orders them: ± and the interval follow the ranking figure.
ROWS = """() => [...document.querySelectorAll('#board tbody tr')].map(row =>
    [...row.cells].map(cell => (cell.tagName == 'TH' ? cell.firstChild : cell).innerText)
        .join(' ').split(/\\s+/))"""


@pytest.fixture
def browse(rbtui, tmp_path):
    """Runs `visit` on the open report, and checks that the page asked for nothing but itself."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    need(chromium, "Chromium on PATH")
    path = tmp_path / "report.html"

    def open_page(visit, scripts):
        requests, complaints = [], []
        with sync_playwright() as playwright:
            browser = playwright.chromium.launch(executable_path=chromium, args=FLAGS)
            page = browser.new_page(java_script_enabled=scripts, offline=True)
            page.set_default_timeout(120_000)
            page.on("request", lambda request: requests.append(request.url))
            for event in ("console", "pageerror", "dialog"):
                page.on(event, lambda complaint: complaints.append(str(complaint)))
            page.goto(path.as_uri())
            seen = visit(page)
        assert (requests, complaints) == ([path.as_uri()], [])
        return seen

    def run(visit, *flags, scripts=True):
        rbtui("report", "--out", path, *flags)
        with ThreadPoolExecutor(1) as thread:  # Playwright runs an event loop of its own
            return thread.submit(open_page, visit, scripts).result()

    return run


def printed_rows(rbtui, *flags):
    lines = rbtui("score", *flags).stdout.split("\n\n")[0].split("\n")[2:]
    return [[rank, agent, *figures] for rank, agent, _rounds, *figures in map(str.split, lines)]


def every_slice(page):
    """The rows on show for each severity and category, going through the values of β."""

    def options(name):
        return page.eval_on_selector_all(f"#{name} :enabled", "all => all.map(o => o.value)")

    seen, betas = {}, cycle(options("beta"))
    for severity in options("severity"):
        page.select_option("#severity", severity)
        for category, beta in zip(options("category"), betas, strict=False):
            page.select_option("#category", category)
            page.select_option("#beta", beta)
            filters = ("--severity", severity) * bool(severity) + ("--category", category) * bool(
                category
            )
            seen[*filters, "--beta", beta] = page.evaluate(ROWS)
        page.select_option("#category", "")
    return seen


def test_the_demos_filtered_figures_are_the_command_lines(rbtui, browse):
    rbtui("demo", "--no-tui")
    seen = browse(every_slice)
    assert len(seen) > 20
    assert seen == {filters: printed_rows(rbtui, *filters) for filters in seen}


def test_so_are_those_of_another_view_with_pending_and_incomplete_runs(workspace, rbtui, browse):
    prs = add_contest(workspace)
    add_agent(workspace, prs[2:], "partial", [0, 3], rounds=1)
    add_review(workspace, prs[1][0], "loud", finding("not judged yet"), round=2)
    view = "--micro", "--rank-by", "augmented_f", "--language", "go"
    seen = browse(every_slice, *view)
    assert len(seen) == 12
    assert seen == {filters: printed_rows(rbtui, *view, *filters) for filters in seen}


def test_findings_follow_the_filters_and_the_page_prints(workspace, browse):
    add_contest(workspace)

    def visit(page):
        page.click(".pr summary")
        page.wait_for_selector(".topic")
        everything = page.inner_text(".pr")
        page.select_option("#category", "security")
        page.select_option("#agent", "strong")
        filtered = page.inner_text(".pr")
        page.click("#unfold")
        page.wait_for_selector(".pr:last-child .topic", state="attached")
        page.emulate_media(media="print", color_scheme="dark")
        page.set_viewport_size({"width": 700, "height": 1000})  # A4 inside its margins
        on_paper = page.evaluate(
            """[document.documentElement.scrollWidth <= 700,
            getComputedStyle(document.body).backgroundColor]"""
        )
        return everything, filtered, [*on_paper, page.is_visible("#beta")]

    everything, filtered, on_paper = browse(visit)
    assert all(text in everything for text in ("testing fault 1", "loud saw 0", "noise 0"))
    assert "security fault 1" in filtered and "strong saw 0" in filtered
    assert not re.search("testing fault|loud|noise", filtered)
    assert on_paper == [True, "rgb(255, 255, 255)", False]


def test_it_reads_without_scripts(workspace, browse):
    add_contest(workspace)

    def visit(page):
        page.click(".pr summary")
        return page.inner_text("body")

    text = browse(visit, scripts=False)
    assert "too close to call" in text and "strong saw 0" in text


def test_peoples_text_stays_text(workspace, browse, tmp_path):
    markup = "</noscript></script><!--\"'><img src=x.png><b id=made>`<i id=made>`{{7*7}}"
    repo = Repo(tmp_path / "app")
    path = "<b id=made>&.py"
    base, head = repo.commit({"README": "x\n"}), repo.commit({path: f"x = 1  # {markup}\u202e\n"})
    pr = repo.as_pr(workspace, base, head)
    workspace.store.prs.save(replace(pr, title=markup, language=markup))
    workspace.store.sets.add(markup, [pr.key])
    goldens = add_golden(
        workspace,
        pr,
        golden(markup, category="security", file=path),
        golden("other", category=markup, file=path),
    )
    for agent in (markup, "plain"):
        stored = add_review(
            workspace,
            pr,
            agent,
            finding(f"{markup}\x1b\u202e", file=path),
            finding(markup, file=path),
        )
        add_links(workspace, stored, goldens, {(0, 0)})
    record(
        workspace,
        pr.key,
        [NewVerdict("link", stored[1].id, False, goldens[0].id, markup)],
        author=markup,
    )

    def visit(page):
        page.click(".pr summary")
        page.wait_for_selector("pre")
        page.select_option("#beta", "2")
        texts = [
            page.text_content(part) for part in ("#board tbody b", "pre", ".pr li", "#provenance")
        ]
        return page.locator("#made, img").count(), texts

    made, (agent, code, remark, provenance) = browse(visit)
    assert made == 0 and agent == markup and markup in provenance
    assert f"{markup}<U+202E>" in code and "{{7*7}}␛<U+202E>" in remark


def test_a_cell_of_the_grid_leads_to_the_code_and_what_the_reviewer_said(
    workspace, browse, tmp_path
):
    prs = add_vulnerabilities(workspace)
    repo = Repo(tmp_path / "repo")
    base, head = repo.commit({"app.py": "\n"}), repo.commit({"app.py": "page = raw_name\n"})
    pr = repo.as_pr(workspace, base, head, number=9, title="Greet", kind="replayed")
    workspace.store.prs.save(pr)
    workspace.store.sets.add("main", [pr.key])
    prs.append((pr, add_golden(workspace, pr, vulnerability("SEC-9", "CWE-79", "low"))))
    for agent in ("first", "second"):
        add_agent(workspace, prs, agent, [0], rounds=1)

    def visit(page):
        page.select_option("#severity", "high")
        page.select_option("#agent", "first")
        page.click("#vulnerabilities tr:has-text('SEC-9') a[data-agent=second]")
        target = page.locator(".topic:target")
        expect(target).to_be_in_viewport()
        opened = page.locator(".pr[open] > summary").all_inner_texts()
        return target.inner_text(), page.locator(".pointed").all_inner_texts(), opened

    topic, [pointed], [summary] = browse(visit)
    assert "page = raw_name" in topic and "SEC-9" in topic and "CWE-79" in topic
    assert "second saw 0" in pointed and "[replay] Greet" in summary
