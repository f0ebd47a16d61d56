"""What ReviewBench's verifier accepts. It fails a whole file for one finding that it does not."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from rbtui.core.records import Finding, PullRequest, make_pr_key, normalise_path
from rbtui.core.text import counted, some_of
from rbtui.formats.benchmarks.benchmark import Benchmark

_NWO = re.compile(r"(?!\.\.?/)[\w.-]+/(?!\.\.?$)[\w.-]+", re.ASCII)
_COMMIT = re.compile(r"[0-9a-f]{40}")
_BLANK = re.compile(r"[\s\ufeff]*")  # as JavaScript trims
_LARGEST_INTEGER = 2**53 - 1


class VerifierFilter:
    """Passes on what the verifier takes, and says what it did not. It never invents a place."""

    def __init__(self) -> None:
        self._keys: set[str] = set()
        self._left_out: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._moved = 0

    def pull_request(self, pr: PullRequest) -> PullRequest | None:
        """Under the key and the address that the verifier works out from its name."""
        key, repo = make_pr_key(pr.nwo, pr.number, pr.head), f"https://github.com/{pr.nwo}"
        if why := _pr_problem(pr) or ("with the key of another" if key in self._keys else ""):
            self._left_out["PR", why][pr.key] += 1
            return None
        self._keys.add(key)
        self._moved += pr.repo != repo
        title = f"PR {pr.number}" if _BLANK.fullmatch(pr.title) else pr.title
        return replace(pr, key=key, repo=repo, title=title)

    def findings(self, key: str, found: Iterable[Finding], golden: bool = False) -> list[Finding]:
        """Golden findings meet the same checks, since its reference solution repeats them."""
        kept, seen = [], set()
        for one in found:
            producer = "" if _BLANK.fullmatch(one.producer) else one.producer
            one = replace(one, file=normalise_path(one.file or ""), producer=producer)
            identity = (one.file, one.start_line, one.end_line or one.start_line, one.message)
            why = _finding_problem(one)
            if golden and not why:
                why = "with no label" if one.label.valid is None else ""
                why = "with the place and words of another" if identity in seen else why
            if why:
                self._left_out["golden finding" if golden else "finding", why][key] += 1
            else:
                kept.append(one)
                seen.add(identity)
        return kept

    def benchmark(self, whole: Benchmark) -> Benchmark:
        bench, keys = Benchmark(whole.kind), {}
        for key, given in whole.prs.items():
            if key not in whole.golden:
                self._left_out["PR", "with no golden set"][key] += 1
            elif pr := self.pull_request(given):
                keys[key], bench.prs[pr.key] = pr.key, pr
                bench.golden[pr.key] = self.findings(key, whole.golden[key], golden=True)
        for name, members in whole.sets.items():
            bench.sets[name] = [keys[key] for key in members if key in keys]
        return bench

    def notes(self) -> list[str]:
        notes = []
        for (what, why), by_pr in self._left_out.items():
            where = ":" if what == "PR" else ", in"
            count = counted(by_pr.total(), what)
            notes.append(f"Left out for the verifier: {count} {why}{where} {some_of(list(by_pr))}.")
        if self._moved:
            notes.append(
                f"The verifier takes only addresses on github.com, so {counted(self._moved, 'PR')} "
                "got one. Its judge needs the code in --snapshot-dir, or under MIRROR_ORG."
            )
        return notes


def _pr_problem(pr: PullRequest) -> str:
    if not (_COMMIT.fullmatch(pr.base) and _COMMIT.fullmatch(pr.head)):
        return "without the full names of a base and a head"
    if not 1 <= pr.number <= _LARGEST_INTEGER:
        return "with no number"
    return "" if _NWO.fullmatch(pr.nwo) else "whose repository is not named OWNER/NAME"


def _finding_problem(finding: Finding) -> str:
    """Its path is normalised, which makes `.` of an empty one."""
    path, start = finding.file or "", finding.start_line or 0
    if path in ("", "."):
        return "with no file"
    if ":" in path or ".." in path.split("/"):
        return "whose path has a colon or leaves the repository"
    if not 1 <= start <= (finding.end_line or start) <= _LARGEST_INTEGER:
        return "with no line"
    return "with no message" if _BLANK.fullmatch(finding.message) else ""
