"""Time mining on generated histories, or print a seeded sample of real repositories' proposals.

    python scripts/benchmarks/mining.py speed [--commits 2500 5000 10000]
    python scripts/benchmarks/mining.py sample CLONE... [--count 150] [--seed 4] [--each 15]

`speed` prints the table of docs/measured/mining.md. `sample` prints what was read for its labels.
"""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from rbtui.core.golden.proposals import sources_of
from rbtui.core.progress import finish
from rbtui.core.prs.diffs import split_lines
from rbtui.flows.golden.edit import rows_of
from rbtui.flows.mining.choice import Plan
from rbtui.flows.mining.history import mine
from rbtui.flows.prs.code import require_code
from rbtui.flows.workspace import Workspace

FILES, FIX_SHARE, MERGE_SHARE, RENAME_SHARE = 300, 0.25, 0.3, 0.01
FUNCTION = """\
def step_{n}(items, limit):
    if not items:
        return None
    total_{n} = sum(item.size for item in items[:limit])
    return scale(total_{n}, {n})

"""


def generate(folder: Path, commits: int) -> dict[int, int]:
    """Squashes and merges that add functions, or fix one. Gives the PR that each fix corrects."""
    draw, stream, planted = random.Random(0), [], {}
    files: dict[str, list[str]] = {f"src/part_{n}.py": [] for n in range(FILES)}
    written: dict[str, list[tuple[int, int]]] = {path: [] for path in files}
    mark = tip = number = 0

    def commit(message: str, parents: list[int], changes: str) -> int:
        nonlocal mark
        mark += 1
        stream.append(
            f"commit refs/heads/main\nmark :{mark}\n"
            f"committer Test <test@example.invalid> {1_500_000_000 + 3600 * mark} +0000\n"
            f"data {len(message)}\n{message}\n"
            + "".join(f"{word} :{p}\n" for word, p in zip(("from", "merge"), parents, strict=False))
            + changes
        )
        return mark

    tip = commit("Start", [], "")
    while mark < commits:
        number += 1
        path, changes = draw.choice(list(files)), ""
        if written[path] and draw.random() < FIX_SHARE:
            place, culprit = written[path].pop(draw.randrange(len(written[path])))
            files[path][place] = files[path][place].replace("[:limit]", "[: limit + 1]")
            title, planted[number] = f"Fix the limit of step {culprit}", culprit
        elif files[path] and draw.random() < RENAME_SHARE:
            old, path, title = path, f"src/moved_{number}.py", f"Move part {number}"
            files[path], written[path], changes = files.pop(old), written.pop(old), f"D {old}\n"
        else:
            written[path].append((len(files[path]), number))
            count = draw.choice((1, 1, 1, 2, 5))
            files[path] += [FUNCTION.format(n=number * 10 + n) for n in range(count)]
            title = f"Add step {number}"
        text = "".join(files[path])
        changes += f"M 644 inline {path}\ndata {len(text)}\n{text}\n"
        if draw.random() < MERGE_SHARE:
            side = commit(title, [tip], changes)
            message = f"Merge pull request #{number} from team/topic\n\n{title}"
            tip = commit(message, [tip, side], changes)
        else:
            tip = commit(f"{title} (#{number})", [tip], changes)
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", folder], check=True)
    importer = ["git", "-C", folder, "fast-import", "--quiet"]
    subprocess.run(importer, input="".join(stream).encode(), check=True)
    return planted


def measure(command: list[str]) -> tuple[float, float, float]:
    """Wall and CPU seconds, and the peak MB of the process and its children together."""
    started, cpu, peak = time.monotonic(), sum(os.times()[2:4]), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            family = [process, *process.children(recursive=True)]
            peak = max(peak, sum(member.memory_info().rss for member in family))
        time.sleep(0.05)
    if process.returncode:
        sys.exit(f"{command} failed.")
    return time.monotonic() - started, sum(os.times()[2:4]) - cpu, peak / 1e6


def speed(sizes: list[int], clones: list[Path]) -> None:
    print("| History | Commits | Wall s | CPU s | Peak MB | Planted fixes found | Proposals |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for source in (*sizes, *clones):
        with tempfile.TemporaryDirectory() as scratch:
            generated = isinstance(source, int)
            folder = Path(scratch, "app.git") if generated else source
            planted = generate(folder, source) if generated else {}
            rbtui = [sys.executable, "-m", "rbtui", "--home", f"{scratch}/home"]
            wall, cpu, peak = measure(
                [*rbtui, "golden", "mine", str(folder), "--include-late-fixes"]
            )
            with Workspace(f"{scratch}/home") as workspace:
                chosen = {pr.number for pr in workspace.store.prs.all()}
                rows = rows_of(workspace, workspace.store.prs.keys())
            found = {(s.get("pr_number"), r.pr.number) for r in rows for s in sources_of(r.finding)}
            due = {pair for pair in planted.items() if pair[1] in chosen}
            recall = f"{len(found & due)} of {len(due)}" * generated
            commits = subprocess.check_output(["git", "-C", folder, "rev-list", "--count", "HEAD"])
            figures = f"{int(commits):,} | {wall:.1f} | {cpu:.1f} | {peak:.0f} | {recall}"
            print(
                f"| {'generated' if generated else folder} | {figures} | {len(rows)} |", flush=True
            )


def sample(clone: Path, count: int, seed: int, each: int, seen: tuple[str, ...]) -> None:
    with tempfile.TemporaryDirectory() as home, Workspace(home) as workspace:
        done = finish(mine(workspace, Plan(str(clone), count=count, seed=seed, judge="words")))
        print("\n".join(done.lines()))
        rows = rows_of(workspace, done.pr_keys)
        rows = [row for row in rows if not sources_of(row.finding)[0]["commit"].startswith(seen)]
        for row in random.Random(seed).sample(rows, min(each, len(rows))):
            finding, source = row.finding, sources_of(row.finding)[0]
            print(f"\n=== PR {row.pr.number}: {row.pr.title}\n{finding.place}")
            lines = split_lines(require_code(workspace, row.pr).new_text(finding.file))
            for number, line in enumerate(lines, 1):
                if finding.start_line - 4 <= number <= finding.end_line + 4:
                    print(">" if finding.start_line <= number <= finding.end_line else " ", line)
            print(
                f"--- {source['commit'][:8]} {source['date']}: {finding.message}\n{source['diff']}"
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=("speed", "sample"))
    parser.add_argument("clones", nargs="*", type=Path)
    parser.add_argument("--commits", nargs="*", type=int, default=[2500, 5000, 10_000])
    parser.add_argument("--count", type=int, default=150)
    parser.add_argument("--seed", type=int, default=4)
    parser.add_argument("--each", type=int, default=15)
    parser.add_argument(
        "--except", dest="seen", nargs="*", default=[], metavar="SHA", help="fixes read before"
    )
    options = parser.parse_args()
    if options.task == "speed":
        speed(options.commits, options.clones)
        return
    for clone in options.clones:
        sample(clone, options.count, options.seed, options.each, tuple(options.seen))


if __name__ == "__main__":
    main()
