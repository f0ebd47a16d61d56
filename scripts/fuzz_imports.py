"""Fuzz every importer: `python scripts/fuzz_imports.py [SECONDS_EACH] [SEED]`, in a checkout.

The tests' samples are mutated, as bytes and as JSON, and imported into a real workspace whose PR
has code. Anything but success or an RbtuiError is a failure, and so is a slow input.
"""

import json
import random
import sys
import tempfile
import time
import traceback
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import finish
from rbtui.core.records import RunKey
from rbtui.flows.imports.bench import import_bench
from rbtui.flows.imports.files import Source
from rbtui.flows.imports.findings import import_findings
from rbtui.flows.imports.golden import import_golden
from rbtui.flows.imports.judgments import import_judgments
from rbtui.flows.workspace import Workspace
from tests.formats.samples import EVERY_SAMPLE
from tests.formats.tables.test_workbook import archive, parts_of
from tests.support import reports
from tests.support.git import Repo

SLOW_SECONDS = 2
TOKENS = [
    *(bytes([byte]) for byte in b"\0\n\r\t\"'`,;:|{}[]<>\\/#%@-*&!\xff\xc3\x1b"),
    *b"<details> </details> <summary> </summary> <!-- ``` \\ud800 {0} 1e999 ../ file: NaN".split(),
]
VALUES = [
    None,
    True,
    -1,
    0,
    2**63,
    1.5,
    "",
    " ",
    "..",
    "-x",
    "\0",
    "\ud800",
    "9" * 30,
    [],
    {},
    [[]],
]


class Undo(Exception):
    """Rolls a trial back."""


def slots(value: Any) -> Iterator[tuple[Any, Any]]:
    if isinstance(value, dict | list):
        for key in list(value) if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def mutate_json(data: bytes, rng: random.Random) -> bytes:
    document = json.loads(data)
    everywhere = list(slots(document))
    container, key = rng.choice(everywhere)
    other, other_key = rng.choice(everywhere)
    if isinstance(container[key], str) and rng.random() < 0.5:
        container[key] = mutate_bytes(container[key].encode(), rng).decode(errors="replace")
    else:
        container[key] = json.loads(json.dumps(rng.choice([*VALUES, *[other[other_key]] * 4])))
    return json.dumps(document).encode()


def mutate_bytes(data: bytes, rng: random.Random) -> bytes:
    start = rng.randint(0, len(data))
    end = min(len(data), start + rng.choice([0, 0, 1, 3, 20]))
    piece = rng.choice([b"", rng.choice(TOKENS), rng.randbytes(1), data[start:end]])
    return data[:start] + piece * rng.choice([1] * 30 + [2, 20_000]) + data[end:]


def mutate(data: bytes, rng: random.Random) -> bytes:
    if data.startswith(b"PK") and rng.random() < 0.9:  # a damaged archive never reaches the reader
        parts = parts_of(data)
        name = rng.choice([name for name in parts if "sheet" in name or "content" in name])
        return archive(parts | {name: mutate(parts[name], rng)})
    for _ in range(rng.randint(1, 3)):
        try:
            data = mutate_json(data, rng) if rng.random() < 0.8 else mutate_bytes(data, rng)
        except (ValueError, IndexError, RecursionError):
            data = mutate_bytes(data, rng)
    return data


def targets(workspace: Workspace, top: Path) -> dict[str, tuple[list[Path], Callable[[], Any]]]:
    repo = Repo(top / "app")
    base, head = repo.commit({"src/db.py": "1\n2\n3\n"}), repo.commit({"src/db.py": "1\n2\nx\n"})
    pr = repo.as_pr(workspace, base, head, number=7)
    workspace.store.prs.save(pr)
    run = RunKey("bot")

    def findings(path: Path) -> None:
        source = Source(path, pr=pr.key)
        finish(import_findings(workspace, source, run)).lines()
        finish(import_golden(workspace, source, "replace")).lines()

    found = {}
    for name, sample in EVERY_SAMPLE.items():
        data = reports.encoded(sample).replace(reports.HEAD.encode(), head.encode())
        path = reports.write(top / "reports" / name, data)
        found[name] = [path], lambda path=path: findings(path)
    ours = reports.reviewbench_folder(top / "reviewbench", {8: [reports.golden()]}, [8])
    for folder in (
        ours,
        reports.martian_folder(top / "martian"),
        reports.aacr_folder(top / "aacr"),
    ):
        files = sorted(folder.rglob("*.json"))
        found[folder.name] = files, lambda f=folder: finish(import_bench(workspace, f))
    finish(import_bench(workspace, ours))
    item = reports.finding(status="matched_tp", covered_golden_indices=[0], matched_golden_index=0)
    details = [{"pr_key": "acme_app_8-bbbbbbbb", "candidate_findings": [item]}]
    path = reports.write(top / "details.json", details)
    found["judgments"] = [path], lambda: finish(import_judgments(workspace, path, run, "j"))
    return found


def main() -> int:
    seconds = float(sys.argv[1]) if len(sys.argv) > 1 else 5
    rng = random.Random(int(sys.argv[2]) if len(sys.argv) > 2 else 1)
    failures: set[str] = set()
    with tempfile.TemporaryDirectory() as top, Workspace(Path(top, "home")) as workspace:
        for name, (files, take) in targets(workspace, Path(top)).items():
            originals = {path: path.read_bytes() for path in files}
            tried = imported = 0
            deadline = time.process_time() + seconds
            while (started := time.process_time()) < deadline:
                path = rng.choice(files)
                path.write_bytes(data := mutate(originals[path], rng))
                failure, tried = "", tried + 1
                try:
                    with workspace.store.transaction():
                        take()
                        raise Undo
                except Undo:
                    imported += 1
                except RbtuiError:
                    pass
                except Exception:
                    failure = traceback.format_exc(limit=-2)
                if time.process_time() - started > SLOW_SECONDS:
                    failure = f"{name} was slow\n"
                if failure and (where := failure.rsplit("\n", 2)[0]) not in failures:
                    failures.add(where)
                    print(f"{failure}on {data[:600]!r}\n")
                path.write_bytes(originals[path])
            print(f"{name}: {tried} inputs, {imported} imported", flush=True)
    print(f"{len(failures)} distinct failures")
    return bool(failures)


if __name__ == "__main__":
    sys.exit(main())
