"""Every key press in docs/demo.md leads where it says."""

import re
from pathlib import Path

from rbtui.core.progress import finish
from rbtui.flows.demo import DEMO_SET, prepare_demo
from tests.support.models import install_encoder
from tests.support.workbench import workbench

DOCS = Path(__file__).parents[2] / "docs"
CODE = re.compile(r"`([^`]+)`")
# The encoder's arithmetic differs a little between processors, so the last digit may too.
PROBABILITY = re.compile(r"(?<=· p )\d\.\d\d")


def script():
    """The keys of each row, and the texts that are then on screen."""
    table = (DOCS / "demo.md").read_text(encoding="utf-8").split("| Minute |")[1].split("\n\n")[0]
    for row in table.splitlines()[2:]:
        _, _, pressed, seen, *_ = row.split("|")
        typed = (["slash", *k[1:]] if k[0] == "/" else [k] for k in CODE.findall(pressed))
        yield [key for keys in typed for key in keys], CODE.findall(seen)


def opening_example():
    """The two columns and the judge's line with which docs/workbench.md opens."""
    block = (DOCS / "workbench.md").read_text(encoding="utf-8").split("```")[1]
    *rows, _, judge = block.strip().splitlines()
    return [
        *(" ".join(side) for side in zip(*(re.split(" {3,}", r) for r in rows[1:]), strict=True)),
        judge,
    ]


def shows(screen, text):
    quoted, shown = PROBABILITY.findall(text), PROBABILITY.findall(screen)
    near = all(any(abs(float(p) - float(q)) < 0.025 for p in shown) for q in quoted)
    return near and PROBABILITY.sub("", text) in PROBABILITY.sub("", screen)


async def test_the_five_minute_script(workspace):
    install_encoder(workspace)
    finish(prepare_demo(workspace))
    *rows, (last, _) = script()
    example_seen = False
    async with workbench(workspace, (120, 36), set_name=DEMO_SET) as ui:
        for keys, texts in rows:
            await ui.press(*keys)
            assert texts and [text for text in texts if text not in ui.words] == [], ui.text
            if ui.app.current_mode == "compare":
                panes = (ui.app.screen.query_one(name).text.plain for name in ("#own", "#other"))
                shown = " ".join([*panes, ui.words])
                example_seen |= all(shows(shown, text) for text in opening_example())
        await ui.pilot.press(*last)
        assert ui.app.return_code == 0
    assert example_seen
