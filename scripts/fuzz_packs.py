"""Fuzz the pack reader: `python scripts/fuzz_packs.py [SECONDS] [SEED]`, in a checkout.

The tests' pack is mutated and given true checksums again, so that each mutation gets past them.
A refusal must leave nothing. What is imported must then score, queue, report and pack again.
"""

import json
import random
import shutil
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import suppress
from pathlib import Path

from fuzz_imports import mutate, mutate_bytes

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.flows.packs.create import create_pack
from rbtui.flows.packs.merge import import_pack
from rbtui.flows.reports.build import ReportOptions, write_report
from rbtui.flows.triage.workbench_state import WorkbenchState
from rbtui.flows.workspace import Workspace
from tests.support.packs import forge, members, reseal
from tests.support.reports import dump

PACK = Path(__file__).resolve().parent.parent / "tests/fixtures/format_1/workspace.rbpack"


def mutated(file: Path, rng: random.Random) -> str:
    """Writes a mutated pack, and says what was changed."""
    files = members(PACK)
    if rng.random() < 0.15:
        whole = PACK.read_bytes()
        start = rng.choice([0, len(whole) - 1800])  # or only its directory
        file.write_bytes(whole[:start] + mutate_bytes(whole[start:-100], rng) + whole[-100:])
        reseal(file)
        return "the archive"
    name = rng.choice(list(files))
    if name.endswith(".bundle"):
        forge(file, files | {name: mutate_bytes(files[name], rng)})
        return name
    if name == "manifest.json":
        with suppress(ValueError, TypeError, RecursionError):
            manifest = json.loads(mutate(files[name], rng))
            forge(file, files, resum=False, **manifest)
            return f"{name}: {manifest}"
        return mutated(file, rng)
    del files["code/1.bundle"]  # git would take most of the time
    lines = files[name].splitlines()
    index = rng.randrange(1, len(lines))
    lines[index] = mutate(lines[index], rng)
    forge(file, files | {name: b"\n".join(lines) + b"\n"})
    return f"{name}: {lines[index]!r}"


def trial(file: Path, workspace: Workspace) -> str:
    before = dump(workspace)
    try:
        finish(import_pack(workspace, file))
    except RbtuiError:
        assert dump(workspace) == before and not any(workspace.repos_dir.iterdir())
        return "refused"
    assert not +finish(import_pack(workspace, file)).added
    finish(create_pack(workspace, file))
    with suppress(RbtuiError):
        state = WorkbenchState(workspace)
        state.adopt(finish(state.load()))
        finish(
            write_report(state.cache, state.view, workspace.home / "report.html", ReportOptions())
        )
    return "imported"


def main() -> int:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 60
    rng = random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
    outcomes: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as top:
        empty, home, file = Path(top, "empty"), Path(top, "home"), Path(top, "in.rbpack")
        Workspace(empty).close()
        while time.process_time() < seconds:
            change = mutated(file, rng)
            with Workspace(shutil.copytree(empty, home)) as workspace:
                try:
                    outcomes[trial(file, workspace)] += 1
                except Exception:
                    outcomes["failed"] += 1
                    print(f"{traceback.format_exc(limit=-2)}on {change[:600]}\n", flush=True)
            shutil.rmtree(home)
    print(f"{outcomes.total()} packs: {dict(outcomes)}")
    return bool(outcomes["failed"])


if __name__ == "__main__":
    sys.exit(main())
