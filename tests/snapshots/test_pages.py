import re
from pathlib import Path

import pytest

from rbtui.tui.app import Workbench
from rbtui.tui.context import Opening
from tests.support.workbench import Driver

# The page to open, and the keys to press there.
VIEWS = {
    "leaderboard": ("leaderboard", []),
    "pull-requests": ("pull_requests", []),
    "compare": ("compare", ["full_stop"]),
    # Where the code first scrolls to depends on when grouping resizes its pane.
    "triage": ("triage", ["j", "k"]),
    "workspace": ("workspace", []),
    "golden": ("golden", []),
    "guide": ("guide", []),
    "audit": ("audit", []),
    "insights": ("leaderboard", [":insights"]),
    "vulnerabilities": ("leaderboard", [":vulnerabilities"]),
    "help": ("leaderboard", ["question_mark"]),
}


@pytest.mark.parametrize("size", [(80, 24), (140, 42)], ids=["small", "large"])
@pytest.mark.parametrize("view", VIEWS)
def test_page(demo, snap_compare, monkeypatch, view, size):
    async def arrive(pilot):
        driver = Driver(app, pilot)
        await driver.settle()
        await driver.press(*keys)

    def without_web_font(**options):
        return re.sub(r"@font-face \{.*?\}", "", screenshot(**options), flags=re.DOTALL)

    demo.store.settings.set("audit_seed", "fixed")
    # The paths on screen must be the same in every run.
    monkeypatch.chdir(demo.home.parent)
    demo.home, demo.models_dir = Path(demo.home.name), Path(demo.models_dir.name)
    page, keys = VIEWS[view]
    app = Workbench(demo, Opening(screen=page))
    screenshot, app.export_screenshot = app.export_screenshot, without_web_font
    try:
        assert snap_compare(app, terminal_size=size, run_before=arrive)
    finally:
        app.finish()
