import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import cycle

import pytest
from playwright.sync_api import expect, sync_playwright

from rbtui.core.labels import Label
from rbtui.core.scoring import columns
from rbtui.core.scoring.metrics import COLUMNS, Estimate
from rbtui.core.triage.verdicts import NewVerdict
from rbtui.flows.triage.verdicts import record
from tests.support.audit import answer_questions
from tests.support.contest import add_agent, add_contest, add_prs, as_json
from tests.support.git import Repo
from tests.support.needs import need
from tests.support.records import add_golden, add_links, add_pr, add_review, finding, golden
from tests.support.vulnerabilities import add_vulnerabilities, vulnerability

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
]
PHONE = {"width": 390, "height": 800}
# The headline, and each row's reviewer and figures.
BOARD = """() => [
    document.querySelector('h1').textContent,
    [...document.querySelectorAll('.board tbody tr')].map(row =>
        [...row.cells].slice(1, -2).map(cell => cell.firstChild.textContent))]"""
# Known problems and pending findings: as the top says, the list's total, its rows, and the tags.
COUNTS = """() => {
    prs.forEach(fill);
    const shown = selector => all(selector).filter(one => !one.closest('[hidden]'));
    const sum = numbers => numbers.reduce((a, b) => a + Number(b), 0);
    const counted = where => ['known', 'pending'].map(name =>
        sum(shown(`${where} [data-count=${name}]`).map(one => one.firstChild.textContent)));
    const top = all('.scope')[0].textContent.match(/(\\d+) known problems? · (\\d+) pending/);
    const problems = shown('.topic[id]:not(.outside) > div b')
        .filter(b => b.textContent != 'Known false');
    const tags = shown('.tag.pending').map(tag => tag.textContent.split('×')[1] ?? 1);
    const tagged = [problems.length, sum(tags)];
    return [top.slice(1).map(Number), counted('#total'), counted('.pr'), tagged];
}"""
# What the right edge of the screen or of its own box cuts off.
CUT_OFF = """selector => [...document.querySelectorAll(selector)].filter(one => {
    const box = one.closest('.scroll, .card') ?? document.body;
    const edge = Math.min(innerWidth, box.getBoundingClientRect().right);
    return one.getBoundingClientRect().right > edge + 1;
}).map(one => one.textContent)"""


@pytest.fixture(scope="module")
def in_browser():
    """Calls a function with the browser, in the thread where Playwright runs its event loop."""
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    need(chromium, "Chromium on PATH")
    with ThreadPoolExecutor(1) as thread:
        playwright = thread.submit(sync_playwright().start).result()
        try:
            browser = thread.submit(
                playwright.chromium.launch, executable_path=chromium, args=FLAGS
            ).result()
            yield lambda work: thread.submit(work, browser).result()
        finally:
            thread.submit(playwright.stop).result()


@pytest.fixture
def browse(in_browser, rbtui, tmp_path):
    """Runs `visit` on the open report, and checks that the page asked for nothing but itself."""
    path = tmp_path / "report.html"

    def run(visit, *flags, scripts=True):
        def open_page(browser):
            requests, complaints = set(), []
            with browser.new_page(java_script_enabled=scripts, offline=True) as page:
                page.set_default_timeout(120_000)
                page.on("request", lambda request: requests.add(request.url.split("?")[0]))
                for event in ("console", "pageerror", "dialog"):
                    page.on(event, lambda complaint: complaints.append(str(complaint)))
                page.goto(path.as_uri())
                seen = visit(page)
            assert (requests, complaints) == ({path.as_uri()}, [])
            return seen

        rbtui("report", "--out", path, *flags)
        return in_browser(open_page)

    return run


def scored_rows(rbtui, *flags):
    def cell(row, column):
        if column == "grounded_precision" and row["precision_by_construction"]:
            return columns.BY_CONSTRUCTION
        bounds = row["bounds"].get(column)
        return columns.written(column, Estimate(*bounds or [row[column]] * 2, bool(bounds)))

    rows = as_json(rbtui("score", "--json", *flags))
    return [[row["agent"], *(cell(row, column) for column in COLUMNS)] for row in rows]


def every_slice(page):
    """What is on show for each severity and category, going through the values of β."""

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
            seen[*filters, "--beta", beta] = (*page.evaluate(BOARD), page.evaluate(COUNTS))
        page.select_option("#category", "")
    return seen


def assert_as_the_command_line(rbtui, seen, *view):
    for filters, (headline, rows, (top, *counts)) in seen.items():
        assert rows == scored_rows(rbtui, *view, *filters), filters
        assert headline in " ".join(rbtui("score", *view, *filters).stdout.split()), filters
        assert counts == [top] * 3, filters


def test_the_demos_answer_figures_and_counts_follow_the_filters(rbtui, browse):
    rbtui("demo", "--no-tui")
    seen = browse(every_slice)
    assert len(seen) > 20 and len({headline for headline, *_ in seen.values()}) > 1
    assert_as_the_command_line(rbtui, seen)


def test_so_do_those_of_another_view_with_every_kind_of_pending(workspace, rbtui, browse):
    prs = add_contest(workspace)
    add_agent(workspace, prs[2:], "partial", [0, 3], rounds=1)
    pr, goldens = prs[1]
    add_review(workspace, pr, "loud", finding("not judged yet"), round=2)
    said = add_review(
        workspace,
        pr,
        "weak",
        finding("two in one"),
        finding("an unlabelled duplicate of both"),
        finding("true, of no known severity", line=50, label=Label(True)),
    )
    add_links(workspace, said, goldens, {(0, 0), (0, 3), (1, 0), (1, 3)})
    for author, severity in (("one", "low"), ("other", "high")):
        record(workspace, pr.key, [NewVerdict("severity", goldens[2].id, severity)], author=author)
    view = "--micro", "--rank-by", "augmented_f", "--language", "go"
    seen = browse(every_slice, *view)
    assert len(seen) >= 12
    assert_as_the_command_line(rbtui, seen, *view)


def test_filters_live_in_the_address_and_can_be_reset(workspace, browse):
    add_contest(workspace)
    rare = add_pr(workspace, 9, title="Rare")
    slow = add_golden(workspace, rare, golden("slow", category="performance"))
    for agent in ("strong", "loud", "weak"):
        add_agent(workspace, [(rare, slow)], agent, [])

    def visit(page):
        def state():
            values = page.eval_on_selector_all("select", "all => all.map(one => one.value)")
            titles = page.locator(".pr:visible > summary b").all_text_contents()
            return page.evaluate("location.search"), values, titles, page.inner_text("#board")

        plain, address = state(), page.url
        assert page.is_disabled("#reset") and len(plain[2]) == 9
        for name, value in {"category": "performance", "beta": "2", "agent": "weak"}.items():
            page.select_option(f"#{name}", value)
        chosen = state()
        assert chosen[0] == "?category=performance&beta=2&agent=weak" and chosen[2] == ["Rare"]
        assert "Only performance" in chosen[3] and "1 known problem " in chosen[3]
        # Unlabelled findings may be of any category, so their PRs are folded and not dropped.
        assert page.inner_text("#rest > summary").endswith(": 8")
        page.reload()
        assert state() == chosen
        page.click("#reset")
        assert state() == plain
        page.goto(f"{address}?severity=low&category=performance&beta=7&agent=<b>&token=x")
        assert state()[:2] == ("?severity=low&token=x", ["low", "", "1", "", ""])

    browse(visit)


def test_misses_have_a_view_and_doubtful_ones_say_why(workspace, browse):
    prs = add_prs(workspace, 2)
    add_agent(workspace, prs, "keen", [0, 1, 2], rounds=1)
    add_agent(workspace, prs[1:], "near", [0, 1, 2, 3], rounds=1)
    pr, goldens = prs[0]
    said = add_review(
        workspace,
        pr,
        "near",
        finding("true and false at once"),
        finding("on its lines", line=2),
        finding("in other words", line=30),
    )
    add_links(workspace, said, goldens, {(0, 0), (0, 4)}, {(2, 2): 0.4})

    def visit(page):
        page.select_option("#agent", "near")
        page.click(".pr summary")
        assert page.inner_text(".topic:has-text('security fault') .tag.success:visible")
        false = page.locator(".topic:has-text('imagined fault') li .tag")
        assert [tag.get_attribute("class") for tag in false.all()] == ["tag error"]

        page.select_option("#show", "misses")
        lines = page.locator(".topic li:visible").all_inner_texts()
        assert [" ".join(line.split()) for line in lines] == [
            "doubtful miss near commented on these lines app.py:2 on its lines",
            "doubtful miss near wrote this, and the judge was unsure app.py:30 in other words",
            "missed near something else said in that file",
        ]
        assert page.locator(".pr:visible").count() == 1
        assert page.inner_text("#total .counts") == "3 known problems 3 missed 2 of them doubtful"
        page.select_option("#agent", "")
        page.select_option("#show", "missed-by-all")
        (topic,) = page.locator(".topic:visible").all_inner_texts()
        assert "testing fault 1" in topic

        # A named finding stands under its PR's title, and leads to itself whatever the filters.
        item = page.locator("#head-to-head li:has-text('correctness fault 1')")
        assert item.locator("small").inner_text() == "Change 1 · app.py:2 · doubtful miss by near"
        item.locator("a").click()
        for _ in ("after the click", "from the address"):
            expect(page.locator(".topic:target")).to_be_in_viewport()
            assert "correctness fault 1" in page.inner_text(".topic:target")
            address = page.url
            page.goto("about:blank")
            page.goto(address)

    browse(visit)


def test_a_phone_shows_every_verdict_and_filters_do_not_scroll(workspace, browse):
    prs = add_contest(workspace)
    add_agent(workspace, prs, "a-reviewer-with-a-long-name@and-a-long-configuration", [0, 1, 2, 3])

    def visit(page):
        for size in (PHONE, {"width": 1280, "height": 800}):
            page.set_viewport_size(size)
            assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
            assert page.locator(".short td:visible, #head-to-head td:visible").count() > 30
            assert page.evaluate(CUT_OFF, ".short td, .chapter td, .bar select, #reset") == [], size
            page.evaluate("byId('figures').open = true")
            assert page.evaluate(CUT_OFF, ".board .ranked") == [], size
            page.evaluate("scrollTo(0, 1500)")
            for name in ("severity", "category", "beta"):
                page.focus(f"#{name}")
                assert page.evaluate("scrollY") == 1500
            page.evaluate("byId('team').scrollIntoView()")
            bar, heading = (page.locator(part).bounding_box() for part in (".bar", "#team h2"))
            assert heading["y"] >= bar["y"] + bar["height"]

    browse(visit)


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


def test_a_limited_report_says_so_and_offers_only_filters_that_choose(workspace, browse):
    pr = add_pr(workspace, language="Go")
    kinds = [golden(f"fault {s}", severity=s, category=None) for s in ("high", "low")]
    add_agent(workspace, [(pr, add_golden(workspace, pr, *kinds))], "bot", [0])

    def visit(page):
        page.click(".pr summary")
        page.wait_for_selector(".topic")
        offered = page.locator(".bar select:visible").evaluate_all("all => all.map(one => one.id)")
        return page.inner_text(".scope"), offered, page.inner_text(".topic .tags")

    scope, offered, tags = browse(visit)
    assert "Only" not in scope and offered == ["severity", "beta"] and "unclassified" not in tags
    scope, offered, _ = browse(visit, "--severity", "high", "--language", "go")
    assert scope.startswith("Only high severity, go · ") and offered == ["beta"]


def test_with_a_sample_the_top_and_the_charts_go_by_its_estimates(workspace, rbtui, browse):
    prs = add_prs(workspace, known_false=False)
    add_agent(workspace, prs, "all", [0, 1, 2], unlabelled=6, rounds=1)
    add_agent(workspace, prs, "few", [0, 1], unlabelled=2, rounds=1)

    def visit(page):
        last = page.locator("figure").last
        return (
            page.locator(".short .deciding").first.get_attribute("data-label"),
            last.locator("figcaption b").inner_text(),
            last.locator("g text").all_text_contents(),
            page.inner_text(".charts + .note"),
            page.inner_text("aside"),
        )

    deciding, _, shown, marks, trust = browse(visit)
    assert deciding == "Minutes saved" and shown == ["few", "4.0", "all", "9.0"]
    assert not re.search("~|rounds|pending", marks)
    assert not re.search("by construction|What are the answers", trust)
    answer_questions(workspace, 45)
    deciding, title, shown, marks, trust = browse(visit)
    assert deciding == "Minutes, estimated" and title.startswith("Augmented precision")
    assert dict(zip(shown[::2], shown[1::2], strict=True)) == {
        row["agent"]: f"~{row['estimates']['augmented_precision']['value'] * 100:.0f}"
        for row in as_json(rbtui("score", "--json"))
    }
    assert "~ is an estimate" in marks and "People answered 45 questions" in trust


def test_it_reads_without_scripts(workspace, browse):
    add_contest(workspace)

    def visit(page):
        page.click(".pr summary")
        return page.inner_text("body")

    text = browse(visit, scripts=False)
    assert "too close to call" in text and "strong saw 0" in text
    assert "32 known problems 24 pending" in text and "How often is it wrong?" in text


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
        page.select_option("#agent", index=1)
        assert page.inner_text("#total .counts").startswith("2 known problems 1 missed")
        texts = [
            page.text_content(part) for part in (".board tbody b", "pre", ".pr li", "#provenance")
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
