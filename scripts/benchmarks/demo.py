"""Time the demo in this checkout and in another, in turns, as CPU time with that of its children.

    git worktree add ../earlier COMMIT
    python scripts/benchmarks/demo.py ../earlier [--rounds N]

The encoder must be installed. Prints the demo's table of docs/measured/encoder.md.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

from rbtui.cli.common import print_table

HERE = Path(__file__).resolve().parents[2]
WHOLE, JUDGING = "`demo --no-tui` in a new workspace", "`judge` alone, on the loaded samples"


def cpu_seconds(checkout: Path, home: Path, *words: str, **variables: str) -> float:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = used()
    environment = os.environ | {"PYTHONPATH": str(checkout), "RBTUI_HOME": str(home), **variables}
    command = [sys.executable, "-m", "rbtui", *words]
    done = subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True)
    if done.returncode or ("judge fast" not in done.stdout.lower() and not variables):
        sys.exit(f"`rbtui {' '.join(words)}` did not judge with fast in {checkout}:\n{done.stderr}")
    return used() - before


def one_round(checkout: Path) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as folder:
        first, second, no_models = (Path(folder, name) for name in ("first", "second", "models"))
        whole = cpu_seconds(checkout, first, "demo", "--no-tui")
        cpu_seconds(checkout, second, "demo", "--no-tui", RBTUI_MODELS=str(no_models))
        return {WHOLE: whole, JUDGING: cpu_seconds(checkout, second, "judge", "--judge", "fast")}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("other", type=Path, help="The checkout to compare with.")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    other = arguments.other.resolve()
    if not (other / "rbtui" / "__main__.py").is_file():
        parser.error(f"{other} is not a checkout of rbtui")

    with tempfile.TemporaryDirectory() as compiled:
        # The first round is left out: it compiles the Python, as installing does.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = compiled
        rounds = [(one_round(other), one_round(HERE)) for _ in range(1 + arguments.rounds)][1:]
    rows = []
    for name in WHOLE, JUDGING:
        theirs, ours = ([one[side][name] for one in rounds] for side in (0, 1))
        shares = [mine / other for mine, other in zip(ours, theirs, strict=True)]
        spread = f"{median(shares):.2f} ({min(shares):.2f} to {max(shares):.2f})"
        rows.append([name, f"{median(theirs):.2f} s", f"{median(ours):.2f} s", spread])
    print(f"Medians of {arguments.rounds} rounds")
    print_table(["", "The other", "This one", "Share"], rows, right={1, 2, 3})


if __name__ == "__main__":
    main()
