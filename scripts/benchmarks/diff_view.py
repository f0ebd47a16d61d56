"""Time the diff view from outside, through a pseudo-terminal, on diffs that git makes.

    python scripts/benchmarks/diff_view.py

Prints the tables of docs/measured/diff-view.md. Needs Linux.
"""

import argparse
import os
import re
import resource
import statistics
import tempfile
from pathlib import Path
from typing import NamedTuple

from terminal import Terminal, spread

from rbtui.core.records import PullRequest
from rbtui.flows.prs.code import PrCode
from rbtui.repos.mirror import Mirror
from rbtui.tui.launch import FRAMES_PER_SECOND, tune_interpreter

FIRST_CODE = re.compile(rb"amount_")
# Once highlighted, the keyword is followed by a change of colour.
HIGHLIGHTED = re.compile(rb"return\x1b")
KEYS = {
    "Line down (`j`)": "j" * 100,
    "Half a page (`Ctrl-d`)": "\x04" * 40,
    "Next file, next hunk": "}]]]" * 10,
    "More context (`+`), split (`\\|`)": "]+]|" * 10,
}


class Opening(NamedTuple):
    since_launch: float
    since_key: float
    highlighted: float


def module(functions: int, edited: bool) -> str:
    """Each function gives ten lines of diff: six of context, two removed and two added."""
    rate, places = ("order.rate", 2) if edited else ("DEFAULT_RATE", 4)
    return "".join(
        f"def price_{n}(order, customer):\n"
        f'    """Price order {n}."""\n'
        f"    items = order.items_for(customer, {n})\n"
        f"    amount_{n} = sum(item.price * {rate} for item in items)\n"
        f"    amount_{n} = round(amount_{n}, {places})  # in the order's currency\n"
        f'    log.info("priced %s", order.id, {n})\n'
        f"    return amount_{n}\n\n\n# Section {n}\n\n\n"
        for n in range(functions)
    )


def cases(edited: bool) -> dict[str, dict[str, str]]:
    minified = "".join(f"var amount_{n}={n + edited};" for n in range(100_000))[:2_000_000]
    return {
        "500 lines": {"a.py": module(50, edited)},
        "50,000 lines in 100 files": {f"m{n}.py": module(50, edited) for n in range(100)},
        "50,000 lines in one file": {"a.py": module(5000, edited)},
        "A 2 MB minified line": {"a.min.js": minified},
    }


def commit(mirror: Mirror, files: dict[str, str]) -> str:
    stream = b"commit refs/heads/next\ncommitter B <b@example.invalid> 0 +0000\ndata 0\n"
    for name, text in files.items():
        stream += f"M 100644 inline {name}\ndata {len(text)}\n{text}\n".encode()
    mirror.run("fast-import", "--quiet", "--force", stdin=stream)
    return mirror.run("rev-parse", "next").decode().strip()


def serve(folder: str, base: str, head: str) -> None:
    """The measured process: an empty view that opens the diff when `o` is pressed."""
    os.environ.setdefault("TEXTUAL_FPS", FRAMES_PER_SECOND)
    tune_interpreter()
    from textual.app import App, ComposeResult
    from textual.widgets import Footer

    from rbtui.tui.diff.view import DiffView

    mirror = Mirror(Path(folder))
    # As when the workbench opens a PR, git has already run once.
    assert mirror.has_commit(head)

    class Viewer(App[None]):
        def compose(self) -> ComposeResult:
            yield DiffView()
            yield Footer()

        def key_o(self) -> None:
            pr = PullRequest("key", "", "a/b", 1, base, head)
            self.query_one(DiffView).show(PrCode(mirror, pr, base), [])

    Viewer().run()


def open_diff(terminal: Terminal, highlights: bool) -> Opening:
    ready = terminal.wait_for(re.compile(b"(?i)context"))
    terminal.drain(0.1)
    pressed = terminal.send("o")
    since_key = terminal.wait_for(FIRST_CODE) - pressed
    coloured = terminal.wait_for(HIGHLIGHTED) - pressed if highlights else 0.0
    return Opening(ready - terminal.launched + since_key, since_key, coloured)


def report_openings(sources: dict[str, tuple[str, ...]], rounds: int) -> None:
    timings: dict[str, list[Opening]] = {name: [] for name in sources}
    for _ in range(rounds):
        for name, source in sources.items():
            terminal = Terminal(__file__, "--serve", *source)
            timings[name].append(open_diff(terminal, "minified" not in name))
            terminal.close()
    print("| Diff | First code, from launch | First code, from the key | Highlighted |")
    print("|---|---|---|---|")
    small = None
    for name, openings in timings.items():
        median = Opening(*map(statistics.median, zip(*openings, strict=True)))
        small = small or median
        cells = [
            f"{a * 1000:.0f} ms ({a / b:.1f}×)" for a, b in zip(median[:2], small, strict=False)
        ]
        coloured = f"{median.highlighted * 1000:.0f} ms" if median.highlighted else "plain"
        print(f"| {name} | {' | '.join(cells)} | {coloured} |")


def report_keys(sources: dict[str, tuple[str, ...]]) -> None:
    print("\n| Diff | Keys | First frame | CPU until then |\n|---|---|--:|--:|")
    for name, source in list(sources.items())[1:]:
        minified = "minified" in name
        terminal = Terminal(__file__, "--serve", *source)
        open_diff(terminal, not minified)
        terminal.drain(2.5)
        for label, keys in ({"Sideways (`l`)": "l" * 40} if minified else KEYS).items():
            keys = keys.replace("}", "]") if "one file" in name else keys
            repaints = [repaint for key in keys if (repaint := terminal.time_key(key))]
            first, _, _, cpu = zip(*repaints, strict=True)
            print(f"| {name} | {label} | {spread(first)} | {spread(cpu)} |")
        terminal.close()


def megabytes(who: int) -> float:
    return resource.getrusage(who).ru_maxrss / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rounds", type=int, default=3, help="openings of each diff")
    parser.add_argument("--serve", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.serve:
        serve(*arguments.serve)
        with Path(arguments.serve[0], "memory").open("a") as log:
            print(megabytes(resource.RUSAGE_SELF), megabytes(resource.RUSAGE_CHILDREN), file=log)
        return
    with tempfile.TemporaryDirectory() as folder:
        mirror = Mirror.create(Path(folder) / "code.git")
        before, after = cases(False), cases(True)
        sources = {
            name: (str(mirror.path), commit(mirror, before[name]), commit(mirror, after[name]))
            for name in before
        }
        report_openings(sources, arguments.rounds)
        report_keys(sources)
        peaks = [
            map(float, line.split()) for line in (mirror.path / "memory").read_text().splitlines()
        ]
        app, child = map(max, zip(*peaks, strict=True))
        print(
            f"\nPeak memory: {app:.0f} MB in the app, {child:.0f} MB in its largest child process."
        )


if __name__ == "__main__":
    main()
