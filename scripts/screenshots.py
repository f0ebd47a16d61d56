"""Draw the pictures in docs/images from the demo, with the judge that is installed.

.venv/bin/python scripts/screenshots.py
"""

import asyncio
import re
import tempfile
from pathlib import Path

from rbtui.core.progress import finish
from rbtui.flows.demo import prepare_demo
from rbtui.flows.workspace import Workspace
from rbtui.tui.app import Workbench

IMAGES = Path(__file__).parent.parent / "docs" / "images"
SIZE = (140, 38)
# The keys that lead to each picture from the one before.
PICTURES = {"leaderboard": [], "compare": ["3", *["full_stop"] * 4], "triage": ["4"]}


async def draw(workspace: Workspace) -> None:
    app = Workbench(workspace)
    async with app.run_test(size=SIZE) as pilot:
        for name, keys in PICTURES.items():
            await pilot.press(*keys)
            await pilot.pause(1)
            while app.jobs.unheard or any(worker.is_running for worker in app.workers):
                await pilot.pause(1)
            # Textual links a web font, which an offline manual must not ask for.
            picture = re.sub(r"@font-face \{.*?\}", "", app.export_screenshot(), flags=re.DOTALL)
            (IMAGES / f"{name}.svg").write_text(picture, encoding="utf-8")
    app.finish()


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as home, Workspace(home) as demo:
        finish(prepare_demo(demo))
        asyncio.run(draw(demo))
