"""Fixes and suppression comments on real Python code, checked by ruff and bandit themselves.

    python scripts/benchmarks/fixes.py FOLDER [--files-per-rule 3]

Fixes: for each rule that ruff can fix in FOLDER, some files are fixed by `ruff check --fix` and by
rbtui, from each of ruff's three reports. Both go on until nothing is left. Every second file has a
byte order mark and CRLF, and no final line break.

Suppressions: every alarm of both tools in some files is suppressed, and the tools run again.
"""

import argparse
import ast
import json
import shutil
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from rbtui.core.progress import finish
from rbtui.core.records import Finding
from rbtui.flows.branch.scan import open_branch
from rbtui.flows.fixing.fixes import plan_fixes
from rbtui.flows.fixing.plan import CheckoutEdit
from rbtui.flows.fixing.suppress import plan_suppressions
from rbtui.flows.prs.code import PrCode, require_code
from rbtui.flows.workspace import Workspace

RUFF = [sys.executable, "-m", "ruff", "check", "--no-cache", "--unsafe-fixes", "--quiet"]
ALL_RULES = [*RUFF, "--isolated", "--select=ALL", "--target-version=py310"]
BANDIT = [sys.executable, "-m", "bandit", "-qr", ".", "-f"]
LARGEST_FILE, MOST_PASSES = 20_000, 10


def run(command: list[str], folder: Path) -> bytes:
    return subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout


def checkout(source: Path, folder: Path) -> Path:
    shutil.copytree(source, folder)
    run(["git", "init", "-q"], folder)
    return folder


def scan(workspace: Workspace, root: Path, *commands: list[str]) -> tuple[PrCode, list[Finding]]:
    reports = [root.with_name(f"{root.name}-{n}.json") for n in range(len(commands))]
    for report, command in zip(reports, commands, strict=True):
        report.write_bytes(run(command, root))
    pr = finish(open_branch(workspace, root, reports, keep_all=True)).pr
    findings = [one for review in workspace.store.reviews.of_pr(pr.key) for one in review.findings]
    return require_code(workspace, pr), findings


def lay_out(files_by_rule: dict[str, list[Path]], count: int, folder: Path) -> None:
    number = 0
    for rule, files in files_by_rule.items():
        (folder / rule).mkdir(parents=True)
        settings = f'target-version = "py310"\nlint.select = ["{rule}"]\n'
        (folder / rule / "ruff.toml").write_text(settings)
        for file in files[:count]:
            data, number = file.read_bytes(), number + 1
            if number % 2:
                data = b"\xef\xbb\xbf" + data.rstrip().replace(b"\n", b"\r\n")
            (folder / rule / f"file{number}{file.suffix}").write_bytes(data)


def check_fixes(workspace: Workspace, originals: Path, scratch: Path) -> None:
    expected = checkout(originals, scratch / "expected")
    run([*RUFF, "--fix"], expected)
    names = [file.relative_to(originals) for file in sorted(originals.glob("*/file*"))]
    print(f"{len(names)} files, {len({name.parent for name in names})} rules")
    for form in ("json", "sarif", "rdjson"):
        root, applied = checkout(originals, scratch / form), 0
        for _ in range(MOST_PASSES):
            code, findings = scan(workspace, root, [*RUFF, f"--output-format={form}"])
            plan = plan_fixes(code, root, [[finding] for finding in findings])
            if not plan.changes:
                break
            CheckoutEdit(workspace, root, plan.changes).apply()
            applied += len(plan.settled)
        others = [n for n in names if (root / n).read_bytes() != (expected / n).read_bytes()]
        print(f"{form}: {applied:,} fixes; {len(names) - len(others)} files equal to ruff's")
        print(f"  left out: {plan.left_out}; different: {', '.join(map(str, others)) or 'none'}")


def check_suppressions(workspace: Workspace, root: Path) -> None:
    commands = [*ALL_RULES, "--output-format=sarif"], [*BANDIT, "sarif"]
    code, findings = scan(workspace, root, *commands)
    plan = plan_suppressions(code, root, findings, "checked by hand")
    CheckoutEdit(workspace, root, plan.changes).apply()
    same = sum(ast.dump(ast.parse(old)) == ast.dump(ast.parse(new)) for _, old, new in plan.changes)
    suppressed = {(one.file, one.start_line, one.rule) for one in plan.settled}
    earlier = {(one.file, one.start_line, one.rule) for one in findings}
    after = [(one.file, one.start_line, one.rule) for one in scan(workspace, root, *commands)[1]]
    print(f"Suppressed: {dict(Counter(one.producer for one in plan.settled))} of {len(findings):,}")
    print(f"  left out: {plan.left_out}")
    print(f"  same syntax tree: {same} of {len(plan.changes)} files")
    print(f"  suppressed and still reported: {[one for one in after if one in suppressed]}")
    print(f"  new alarms: {dict(Counter(one[2] for one in after if one not in earlier))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--files-per-rule", type=int, default=3)
    options = parser.parse_args()
    files_by_rule: dict[str, list[Path]] = defaultdict(list)
    for alarm in json.loads(run([*ALL_RULES, "--output-format=json"], options.folder)):
        file, files = Path(alarm["filename"]), files_by_rule[alarm["code"]]
        applies = alarm["fix"] and alarm["fix"]["applicability"] in ("safe", "unsafe")
        if applies and file not in files and file.stat().st_size < LARGEST_FILE:
            files.append(file)
    files_by_rule = {rule: files for rule, files in files_by_rule.items() if files}
    with tempfile.TemporaryDirectory() as name, Workspace(Path(name) / "home") as workspace:
        scratch = Path(name).resolve()
        lay_out(files_by_rule, options.files_per_rule, scratch / "originals")
        check_fixes(workspace, scratch / "originals", scratch)
        firsts = sorted({files[0] for files in files_by_rule.values()})
        lay_out({"ALL": firsts}, len(firsts), scratch / "once")
        check_suppressions(workspace, checkout(scratch / "once", scratch / "suppressed"))


if __name__ == "__main__":
    main()
