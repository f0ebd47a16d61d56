"""How importing and exporting grow from 219 PRs to 2,190, and how fast hostile input is refused.

Usage: python scripts/benchmarks/imports.py
Each figure is one process of the real command: its CPU time and its peak memory. Needs POSIX.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SIZES = (219, 2190)
GOLDEN_PER_PR, FINDINGS_PER_PR = 21, 10
NEARLY_THE_LIMIT = 99 * 1024**2
HOSTILE = {
    "99 MiB of nesting": (b'{"a":', b"["),
    "99 MiB of empty lists": (b"[[],", b"[],"),
    "99 MiB of short strings": (b'["",', b'"abcdefghij",'),
    "99 MiB of table rows": (b"file,message\n", b"a,b\n"),
    "A message of 99 MiB": (b"a.py:1: ", b"x"),
}


def rbtui(home: Path, *args: object, code: int = 0) -> tuple[float, float]:
    command = [sys.executable, "-m", "rbtui", "--home", str(home), *map(str, args)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == code, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def write_benchmark(top: Path, size: int) -> None:
    rng = random.Random(1)

    def findings(count: int, **more: str) -> list[dict[str, object]]:
        return [
            {"file": f"src/m{rng.randrange(5)}.py", "start_line": line, "end_line": line + 2}
            | {"message": rng.randbytes(150).hex(" ", 3), "producer": "seed", **more}
            for line in rng.sample(range(1, 400), count)
        ]

    for number in range(size):
        pr = {"repo": "https://git.example/team/app", "pr_number": number}
        pr |= {"base": rng.randbytes(20).hex(), "head": rng.randbytes(20).hex()}
        golden = findings(GOLDEN_PER_PR, tp_fp="tp", severity="high", category="security")
        for folder, own in (("bench/golden", golden), ("candidates", findings(FINDINGS_PER_PR))):
            (top / folder).mkdir(parents=True, exist_ok=True)
            (top / folder / f"{number}.json").write_text(json.dumps({"pr": pr, "findings": own}))


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        figures: dict[str, list[tuple[float, float]]] = {}
        for size in SIZES:
            top = Path(scratch, str(size))
            write_benchmark(top, size)
            agent, out = ("--agent", "bot"), top / "out"
            for args in (
                ("import", "bench", top / "bench"),
                ("import", "findings", top / "candidates", *agent),
                ("export", "bench", "--out", out / "bench"),
                ("export", "results", *agent, "--judge", "words", "--out", out / "results"),
            ):
                figures.setdefault(f"{args[0]} {args[1]}", []).append(rbtui(top / "home", *args))
        print(f"| Command | {SIZES[0]} PRs | {SIZES[1]:,} PRs | Time | Memory |")
        print("|---|--:|--:|--:|--:|")
        for name, (small, large) in figures.items():
            cells = [f"{seconds:.1f} s, {memory:.0f} MiB" for seconds, memory in (small, large)]
            cells += [f"{more / less:.1f}×" for less, more in zip(small, large, strict=True)]
            print(f"| `{name}` | {' | '.join(cells)} |")

        print("\n| Refused input | CPU time | Memory |\n|---|--:|--:|")
        path = Path(scratch, "hostile")
        for name, (start, unit) in HOSTILE.items():
            with path.open("wb") as file:
                file.write(start)
                for _ in range(NEARLY_THE_LIMIT // 1024**2):
                    file.write(unit * (1024**2 // len(unit)))
            seconds, memory = rbtui(Path(scratch, "home"), "import", "golden", path, code=1)
            print(f"| {name} | {seconds:.1f} s | {memory:.0f} MiB |")


if __name__ == "__main__":
    main()
