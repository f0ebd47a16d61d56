"""Time the triage page on a scan of 5,000 findings, and on one of a tenth of that.

    python scripts/benchmarks/triage.py [--findings 5000] [--repeats 7]

Prints the table of docs/measured/triage.md. Needs Linux. Each time runs from the key to the last
byte of the words that show its result, in a real terminal. A fifth of the findings have one rule.
"""

import argparse
import contextlib
import json
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from terminal import Terminal

FILES, RULES = 50, 40
ENTER, ESCAPE, CLEAR_LINE = "\r", "\x1b", "\x15"


def write_scan(folder: Path, findings: int) -> None:
    """A checkout whose new files have two scanners' alarms, one in each function."""
    git = ["git", "-C", str(folder), "-c", "user.name=n", "-c", "user.email=n@example.org"]
    subprocess.run([*git, "init", "-q", "-b", "main"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    sources: dict[str, list[str]] = defaultdict(list)
    results = defaultdict(list)
    for n in range(findings):
        file = f"{'tests' if n % FILES < 20 else 'src'}/module_{n % FILES}.py"
        sources[file] += [f"def step_{n}(value):", f"    assert value == {n}", ""]
        tool, rule = ("bandit", "B101") if n // FILES % 5 == 0 else ("ruff", f"R{n % RULES:03}")
        place = {"artifactLocation": {"uri": file}, "region": {"startLine": len(sources[file]) - 1}}
        results[tool].append(
            {
                "ruleId": rule,
                "level": ("error", "warning", "note")[n % 3],
                "message": {"text": f"`step_{n}` breaks the rule {rule} in its only statement"},
                "locations": [{"physicalLocation": place}],
            }
        )
    for file, lines in sources.items():
        (folder / file).parent.mkdir(exist_ok=True)
        (folder / file).write_text("\n".join(lines))
    runs = [{"tool": {"driver": {"name": name}}, "results": own} for name, own in results.items()]
    (folder / "scan.sarif").write_text(json.dumps({"version": "2.1.0", "runs": runs}))


def measure(findings: int, repeats: int) -> dict[str, list[tuple[float, float]]]:
    """For each step, the seconds that passed and the CPU's, once for each repeat."""
    times = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch:
        (checkout := Path(scratch, "checkout")).mkdir()
        write_scan(checkout, findings)
        with contextlib.chdir(checkout):
            terminal = Terminal("-m", "rbtui", "--home", f"{scratch}/home", "triage", "scan.sarif")

        def press(key: str, shown: str = "", step: str = "") -> None:
            cpu, sent = terminal.cpu_seconds(), terminal.send(key)
            if shown:
                took = terminal.wait_for(re.compile(re.escape(shown).encode())) - sent
                times[step].append((took, terminal.cpu_seconds() - cpu))
            terminal.drain(0.4)

        terminal.wait_for(re.compile(b"by rule"))
        terminal.wait_until_idle()
        fifth = sum(n // FILES % 5 == 0 for n in range(findings))
        for _ in range(repeats):
            for shown in ("by file", "by tool", "by severity", "", "by rule"):
                press("b", shown, "Group")
            press("/")
            press("rule:B10")
            press("1", f"{fifth:,} shown", "Filter by a rule")
            press(CLEAR_LINE, f"{findings:,} left", "Clear the filter")
            press("B10")
            press("1", f"{fifth:,} shown", "Filter by text")
            press(ENTER)
            press("f", "Always, ", "Count a bulk verdict on a fifth")
            press(ENTER, f"Marked {fifth:,} findings", "Store it")
            press("u", "Undid", "Undo it")
            press(ENTER)
            press("t", "True", "One verdict")
            press("u")
            press(ESCAPE)
        terminal.close()
    return times


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--findings", type=int, default=5000)
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()
    sizes = arguments.findings // 10, arguments.findings
    small, large = (measure(size, arguments.repeats) for size in sizes)
    print(f"| Step | {sizes[0]:,} findings | {sizes[1]:,} findings | Ratio | Slowest | CPU |")
    print("|---|--:|--:|--:|--:|--:|")
    for step, times in large.items():
        (base, _), (took, cpu) = (
            map(statistics.median, zip(*own, strict=True)) for own in (small[step], times)
        )
        cells = [f"{seconds * 1000:.0f} ms" for seconds in (base, took, max(times)[0], cpu)]
        cells.insert(2, f"{took / base:.1f}×")
        print(f"| {step} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
