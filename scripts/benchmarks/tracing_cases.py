"""The fixes whose culprits are known, and their candidates, for tracing.py."""

import csv
import os
import pickle
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from rbtui.core.mining.culprits.likelihood import Signals
from rbtui.core.mining.culprits.mentions import mentions, without_references
from rbtui.core.mining.culprits.words import identifiers
from rbtui.core.mining.file_roles import role_of
from rbtui.core.mining.fix_messages import intent
from rbtui.core.mining.merges import History
from rbtui.core.progress import finish
from rbtui.flows.mining.culprits.authorship import names_changed
from rbtui.flows.mining.culprits.candidates import Candidates
from rbtui.flows.mining.culprits.commits import Commits
from rbtui.flows.mining.culprits.places import mended_places
from rbtui.flows.mining.culprits.ranking import Tracer
from rbtui.flows.mining.fixes import Fix, commit_as_fix
from rbtui.repos import history as git
from rbtui.repos.git import Command
from rbtui.repos.mirror import Mirror
from rbtui.repos.repository import Repository

ADVISORIES, FOLLOW_UPS = "advisories", "follow-ups"
MOST_CASES, MOST_FOLLOW_UPS = 100, 40  # of one clone, the newest


class Case(NamedTuple):
    fixes: list[Fix]
    report: str
    culprits: list[str]


class Measured(NamedTuple):
    """One case's candidates. `blamed` is plain blame's ranking."""

    case: Case
    signals: dict[str, Signals]
    with_hits: set[str]
    subjects: dict[str, str]
    blamed: list[str]


def advisories(data: Path, mirror: Mirror) -> list[Case]:
    def rows(name: str) -> list[dict[str, str]]:
        return list(csv.DictReader((data / name).read_text("utf-8").splitlines(keepends=True)))

    truth = {row["id"]: row["introduced"].split() for row in rows("introduced.csv")}
    return [
        Case(
            [commit_as_fix(commit) for commit in git.read_commits(mirror, row["fix"].split())],
            f"{row['title']}\n\n{row['description']}",
            truth[row["id"]],
        )
        for row in rows("advisories.csv")
    ]


def named_in_messages(
    mirror: Mirror, history: History, taken: Collection[str], sure: bool
) -> Iterator[Case]:
    """Newest first. Reverts are left out as too easy, and so are the fixes of advisories."""
    commits, seen = Commits(mirror, history), set()
    for commit in reversed(history.commits.values()):
        message = f"{commit.subject}\n{commit.body}"
        if len(commit.parents) != 1 or commit.sha in taken or commit.subject in seen:
            continue
        named = [one for one in mentions(message) if one.sure == sure]
        if not named or "CVE-" in message or "revert" in message.lower():
            continue
        if not sure and intent(commit.subject) != "fix":
            continue
        meant = [sha for one in named for sha in commits.meant_by(one)]
        culprits = sorted(git.behind(mirror, meant, commit.parents)) if meant else []
        fix = replace(commit_as_fix(commit), body=without_references(commit.body))
        places = mended_places(mirror, [fix]) if culprits else []
        if places and role_of(places[0][1].file.path) == "code":
            seen.add(commit.subject)
            yield Case([fix], "", culprits)


def plain_blame(tracer: Tracer, found: Candidates) -> list[str]:
    """By how many of the mended lines each commit was the last to touch."""
    blamed: Counter[str] = Counter()
    for (fix, corrected, suspect), _ in found.authors.places:
        lines = tracer.files.version(fix.before, corrected.file.old_path or "").lines
        blamed.update(lines[n - 1].change.commit for n in suspect.lines if n <= len(lines))
    return [sha for sha, _ in blamed.most_common()]


def measure(mirror: Mirror, history: History, cases: Iterable[Case]) -> Iterator[Measured]:
    tracer, commits = Tracer(mirror, history), Commits(mirror, history)
    for case in cases:
        found = tracer.candidates(case.fixes, case.report)
        subjects = {sha: commits[sha].subject for sha in found.signals}
        hits, blamed = set(found.authors.hits), plain_blame(tracer, found)
        yield Measured(case, found.signals, hits, subjects, blamed)


def opened(clone: Path, scratch: Path) -> tuple[Mirror, History]:
    folder = Command(["-C", str(clone), "rev-parse", "--absolute-git-dir"]).output()
    origin, mirror = Repository(Path(folder.decode().strip())), Mirror.create(scratch)
    mirror.borrow_objects(origin)
    tip = origin.resolve("HEAD") or sys.exit(f"{clone} has no commit.")
    finish(git.speed_up_walks(mirror, tip))
    return mirror, History(git.read_history(mirror, tip))


def gather(name: str, clone: Path, data: Path, cache: Path) -> list[Measured]:
    """One set of cases: the advisories, the follow-ups, or else the clone's own."""
    saved = cache / f"{name}.pickle"
    if not saved.exists():
        start, (mirror, history) = sum(os.times()[:4]), opened(clone, cache / clone.resolve().name)
        cases: Iterable[Case] = advisories(data, mirror)
        if name != ADVISORIES:
            taken = {fix.commit.sha for case in cases for fix in case.fixes}
            sure = name != FOLLOW_UPS
            most = MOST_CASES if sure else MOST_FOLLOW_UPS
            cases = islice(named_in_messages(mirror, history, taken, sure), most)
        measured = list(measure(mirror, history, cases))
        saved.write_bytes(pickle.dumps(measured))
        print(f"{name}: {len(measured)} cases in {sum(os.times()[:4]) - start:.0f} s of CPU")
    found: list[Measured] = pickle.loads(saved.read_bytes())
    return found


def first_uses(clone: Path, cases: Sequence[Measured], cache: Path) -> list[Counter[str]]:
    """For each case, who first added the fix's identifiers to any code, the rare ones most."""
    mirror, _ = opened(clone, cache / clone.resolve().name)
    wanted = [
        {n for _, corrected, suspect in places[:12] for n in names_changed(corrected, suspect)}
        for one in cases
        for places in [mended_places(mirror, one.case.fixes, one.case.report)]
    ]
    every, users = set[str]().union(*wanted), defaultdict(list)
    log = ("log", "--reverse", "--no-merges", "-p", "-U0", "--format=%x00%H %ct")
    tips = [fix.before for one in cases for fix in one.case.fixes]
    for entry in mirror.run(*log, *tips, "--").decode(errors="replace").split("\n\0"):
        head, *files = entry.strip("\0").split("\ndiff --git ")
        code = (file for file in files if role_of(file.partition(" ")[0][2:]) == "code")
        added = "".join(line for file in code for line in re.findall(r"\n\+.*", file))
        for name in every.intersection(identifiers(added)):
            users[name].append(head.split())
    found: list[Counter[str]] = [Counter() for _ in cases]
    for scores, names, one in zip(found, wanted, cases, strict=True):
        fixed = one.case.fixes[0].commit.committed
        for name in sorted(names):
            if shas := [sha for sha, at in users[name] if int(at) < fixed]:
                scores[shas[0]] += len(shas) ** -0.5
    return found
