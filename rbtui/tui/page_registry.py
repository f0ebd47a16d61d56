"""Every page of the workbench. Its mode, tab, key and entry in the palette come from here."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PageSpec:
    id: str  # also the name under which config.toml remaps its key
    target: str  # "module:Class", by name because the pages import this list
    title: str
    short_title: str = ""  # on a narrow screen, if it differs
    key: str = ""  # a page without one has no tab, and another page opens it
    help: str = ""  # for its key
    needs_queue: bool = False  # which is read after the scores


PAGES: tuple[PageSpec, ...] = (
    PageSpec(
        "leaderboard",
        "rbtui.tui.pages.scoring.leaderboard:LeaderboardPage",
        "Leaderboard",
        short_title="Board",
        key="1",
        help="Show the leaderboard",
    ),
    PageSpec(
        "pull_requests",
        "rbtui.tui.pages.pull_requests:PullRequestsPage",
        "Pull requests",
        short_title="PRs",
        key="2",
        help="Show the pull requests",
    ),
    PageSpec(
        "compare",
        "rbtui.tui.pages.triage.compare:ComparePage",
        "Compare",
        key="3",
        help="Compare an agent with the golden findings",
    ),
    PageSpec(
        "triage",
        "rbtui.tui.pages.triage.queue:TriagePage",
        "Triage",
        key="4",
        help="Show the triage queue",
        needs_queue=True,
    ),
    PageSpec(
        "workspace",
        "rbtui.tui.pages.workspace.page:WorkspacePage",
        "Workspace",
        short_title="Work",
        key="5",
        help="Show judges, models, agents, sets and jobs",
    ),
    PageSpec(
        "golden",
        "rbtui.tui.pages.golden.page:GoldenPage",
        "Golden",
        key="6",
        help="Show the golden set and its proposals",
    ),
    PageSpec(
        "audit",
        "rbtui.tui.pages.audit:AuditPage",
        "Audit",
        key="7",
        help="Answer a blind sample, for estimates",
    ),
    PageSpec(
        "guide",
        "rbtui.tui.pages.guide.page:GuidePage",
        "Guide",
        key="0",
        help="Show the steps to a benchmark, and the next one",
    ),
)


def tabs() -> list[PageSpec]:
    return [page for page in PAGES if page.key]
