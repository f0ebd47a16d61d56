"""Reading a file or a folder of findings, and sorting them to their PRs. Nothing is stored."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest
from rbtui.core.text import counted, some_of
from rbtui.flows.imports.extraction import ReviewReader
from rbtui.flows.imports.outcomes import PrOutcome, refuse_failures, settle
from rbtui.flows.imports.rounds import ReviewPart, round_in
from rbtui.flows.imports.routing import Router
from rbtui.flows.prs.code import open_code
from rbtui.flows.prs.placement.baseline import Baseline, check_baselines, read_baselines
from rbtui.flows.prs.placement.findings import Placed, place_findings
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.prs.pull_requests import ADDED_SET
from rbtui.flows.workspace import Workspace
from rbtui.formats.comments.discussion import login_of
from rbtui.formats.common.items import ParsedFinding, PrHint, Reading, ReadOptions, Round
from rbtui.formats.common.reading import list_files, read_file
from rbtui.formats.detect import format_named
from rbtui.formats.reviews.review_folder import DIFF, REVIEW, SavedReviews, saved_reviews

_SAVE_REVIEWS = f"Save each review as {REVIEW}, next to its PR's {DIFF}."
_NOT_RECORDED = "No review is saved for {}, so nothing is recorded for: {}. " + _SAVE_REVIEWS
_NOT_REPORTS = ("readme", "license", "licence", "thumbs.db", "desktop.ini")


@dataclass(frozen=True, slots=True)
class Source:
    """What to read, and how. `data` is the content of a file that came through a pipe."""

    path: Path
    pr: str | None = None
    authors: Sequence[str] = ()
    keep_all: bool = False
    root: str = ""
    data: bytes | None = None
    baselines: Sequence[Path] = ()
    join: bool = False  # a PR's files in one round are parts of one review
    options: ReadOptions = field(default_factory=ReadOptions)


@dataclass(slots=True)
class Batch:
    """All that was read for one PR."""

    pr: PullRequest
    parts: list[ReviewPart] = field(default_factory=list)

    @property
    def items(self) -> list[ParsedFinding]:
        return [item for part in self.parts for item in part.placed.items]


@dataclass(slots=True)
class Gathered:
    batches: dict[str, Batch] = field(default_factory=dict)
    new_prs: list[PullRequest] = field(default_factory=list)
    brought_by: dict[str, str] = field(default_factory=dict)  # each new PR's file, by key
    receipt: Receipt = field(default_factory=Receipt)
    by_author: bool = False
    by_hand: bool = False  # it is from a review folder
    baselines: list[Baseline] = field(default_factory=list)
    outcomes: dict[tuple[str, Round | None], PrOutcome] = field(default_factory=dict)  # by PR key


class _Sorted(NamedTuple):
    """What one file holds for one PR in one round."""

    pr: PullRequest
    round: Round | None
    name: PurePath
    reading: Reading


def gather(
    workspace: Workspace, source: Source, *, golden: bool = False, allow_empty: bool = False
) -> Flow[Gathered]:
    """`allow_empty` lets a file with nothing in it stand for `[]`."""
    options = replace(source.options, allow_empty=allow_empty and not golden)
    gathered = Gathered(baselines=read_baselines(source.baselines, options))
    sorter = _Sorter(workspace, source, gathered)
    files, _, unreviewed, gathered.by_hand = _files(source, gathered.receipt)
    found: list[_Sorted] = []
    with ReviewReader(workspace, options) as reader:
        for done, path in enumerate(files):
            yield Progress("Reading findings", done, len(files))
            data = read_file(path) if source.data is None else source.data
            reading = yield from reader.read(data, str(path), offer_empty=not golden)
            if golden and reading.label_error:
                raise reading.label_error
            if not reading.by_author and (golden or len(files) == 1):
                reading.check_success()  # before asking which PR it is for
            gathered.by_author |= reading.by_author
            gathered.receipt.add(Receipt.of(reading))
            found += sorter.sort(reading, path)
    _settle(found, source, gathered, golden)
    if not source.pr and (missing := _without_review(unreviewed, found, source)):
        note = _NOT_RECORDED.format(counted(len(missing), "PR"), some_of(missing))
        gathered.receipt.notes.append(note)
    for done, (pr, round_, name, part) in enumerate(found):
        yield Progress("Placing findings", done, len(found))
        parts = gathered.batches.setdefault(pr.key, Batch(pr)).parts
        if golden and format_named(part.format).exact_places:
            placed = Placed(part.items, Receipt(kept=len(part.items)))
        else:
            code = open_code(workspace, pr) if part.items else None
            placed = place_findings(
                part,
                pr,
                code,
                keep_all=source.keep_all,
                root=source.root,
                baselines=gathered.baselines,
                report=len(parts),
            )
        parts.append(ReviewPart(name, round_, part, placed, sorter.router.names(pr, name)))
        gathered.receipt.add(placed.receipt)
    sorter.finish()
    batches = gathered.batches.values()
    readings = [part.reading for batch in batches for part in batch.parts]
    check_baselines(gathered.baselines, readings, [batch.pr for batch in batches])
    return gathered


def _settle(found: Sequence[_Sorted], source: Source, gathered: Gathered, golden: bool) -> None:
    """What a PR's files show only together: a bot's reviews and comments are saved apart."""
    readings: dict[tuple[str, Round | None], list[Reading]] = defaultdict(list)
    for one in found:
        readings[one.pr.key, one.round].append(one.reading)
    for (key, round_), own in readings.items():
        gathered.outcomes[key, round_] = settle(key, own, gathered.receipt, source.keep_all)
    outcomes = list(gathered.outcomes.values())
    if golden or not any(one.has_result or not (one.failed or one.lacking) for one in outcomes):
        refuse_failures(outcomes, golden)


def _files(source: Source, receipt: Receipt) -> SavedReviews:
    if source.data is not None:
        return SavedReviews([source.path], [], [], has_prs=False)
    if not source.path.is_dir():
        return saved_reviews(source.path, [source.path])
    baselines = {path.resolve() for path in source.baselines}
    listed = [
        one for one in list_files(source.path) if not baselines or one.resolve() not in baselines
    ]
    saved = saved_reviews(source.path, listed, source.join)
    files = []
    for path in saved.files:
        if path.name.lower().startswith(_NOT_REPORTS):
            receipt.notes.append(f"Not read: {path}.")
        else:
            files.append(path)
    others = [path.relative_to(source.path).as_posix() for path in saved.others]
    not_read = [f"Not named as a review, so not read: {some_of(others)}."] if others else []
    receipt.notes += not_read
    if not files and saved.has_prs:
        cause = " ".join([f"No review is saved in {source.path} yet.", *not_read])
        raise RbtuiError(cause, _SAVE_REVIEWS)
    if not files:
        raise RbtuiError(f"{source.path} holds no files.", "Name the folder with the exports.")
    return saved._replace(files=files)


def _without_review(folders: Sequence[Path], found: Sequence[_Sorted], source: Source) -> list[str]:
    """A review may also be saved outside its PR's folder, under the PR's number."""
    reviewed = {(one.pr.key, one.round) for one in found}
    names = [folder.relative_to(source.path) for folder in folders]
    return [str(one) for one in names if (one.name, round_in(one, one.name)) not in reviewed]


class _Sorter:
    def __init__(self, workspace: Workspace, source: Source, gathered: Gathered) -> None:
        self._source, self._gathered = source, gathered
        self._in_folder = source.data is None and source.path.is_dir()
        self.router = Router(
            (pr for pr in workspace.store.prs.all() if pr.kind != "scan"),
            workspace.find_pr(source.pr) if source.pr else None,
            source.path if source.data is None else None,
        )
        self._wanted = {login_of(author) for author in source.authors}
        self._authors: Counter[str] = Counter()
        self._strays: Counter[str] = Counter()
        self._comments: set[tuple[object, ...]] = set()

    def sort(self, reading: Reading, path: Path) -> list[_Sorted]:
        """The file's findings by PR and round. A whole result is there even without any."""
        name = path.relative_to(self._source.path) if self._in_folder else PurePath(path.name)
        parts: dict[tuple[PullRequest, Round | None], Reading] = defaultdict(
            lambda: Reading(
                reading.name,
                reading.format,
                repeated=reading.repeated,
                tools=reading.tools,
                by_author=reading.by_author,
            )
        )
        groups = _by_hint(reading)
        for hint, own in groups.items():
            pr = self.router.route(reading, name, hint, own, alone=len(groups) == 1)
            if pr is None and not (own.items or own.failures) and reading.by_author:
                continue
            if pr is None:
                self._strays[str(hint or name)] += len(own.items)
                self._gathered.receipt.skipped["for other PRs"] += len(own.items)
                continue
            named = round_in(name, pr.key) if self._in_folder else None
            for round_ in dict.fromkeys(item.round or named for item in own.items) or [named]:
                part = parts[pr, round_]
                if hint in reading.covered:
                    part.covered[hint] = reading.covered[hint]
                part.items += [
                    item
                    for item in own.items
                    if (item.round or named) == round_ and self._takes(pr, round_, item)
                ]
                part.failures += [f for f in own.failures if not f.author or self._wants(f.author)]
                part.reviewed += [one for one in own.reviewed if self._wants(one.author)]
                part.complete |= own.complete
        return [_Sorted(pr, round_, name, part) for (pr, round_), part in parts.items()]

    def _wants(self, author: str) -> bool:
        self._authors[author] += 1
        return not self._wanted or login_of(author) in self._wanted

    def _takes(self, pr: PullRequest, round_: Round | None, item: ParsedFinding) -> bool:
        finding, skipped = item.finding, self._gathered.receipt.skipped
        if not self._wants(item.author or item.agent or finding.producer):
            skipped["by other authors"] += 1
            return False
        if item.author and (comment := finding.source.get("comment_id")):
            identity = (pr.key, round_, comment, finding.place, finding.message)
            if identity in self._comments:
                skipped["saved twice"] += 1
                return False
            self._comments.add(identity)
        return True

    def finish(self) -> None:
        notes, chosen = self._gathered.receipt.notes, self.router.chosen
        notes += self.router.notes
        self._gathered.new_prs = list(self.router.brought_by)
        self._gathered.brought_by = {pr.key: name for pr, name in self.router.brought_by.items()}
        strays = ", ".join([*list(self._strays)[:3], *(["…"] if len(self._strays) > 3 else [])])
        if self._strays and not self._gathered.batches:
            target = chosen.key if chosen else "this workspace's PRs"
            raise RbtuiError(
                f"{self._source.path} holds nothing for {target}; it names {strays}.",
                "Check --pr, or add those PRs with `rbtui pr add`.",
            )
        if self._strays:
            notes.append(f"Not imported, as no PR here was chosen for them: {strays}.")
        if self._wanted and self._authors and self._wanted.isdisjoint(map(login_of, self._authors)):
            authors = ", ".join(name or "unnamed" for name, _ in self._authors.most_common(10))
            nothing = f"Nothing is by {', '.join(self._source.authors)}. Authors: {authors}."
            if not chosen:  # silence on one PR is usual, and on all of them a typing error
                raise RbtuiError(nothing, "Check --author.")
            notes.append(nothing)


def _by_hint(reading: Reading) -> dict[PrHint | None, Reading]:
    """All that a file says, apart for each PR that it names."""
    groups: dict[PrHint | None, Reading] = defaultdict(lambda: Reading(reading.name))
    for item in reading.items:
        groups[item.pr].items.append(item)
    for posted in reading.reviewed:
        groups[posted.pr].reviewed.append(posted)
    for listed, has_end in reading.complete.items():
        groups[listed[0]].complete[listed] = has_end
    for hint in reading.covered:
        groups.setdefault(hint, Reading(reading.name))
    hints = list(groups)
    for failure in reading.failures:  # a tool that names no PR failed on all that the file is for
        for own in [failure.pr] if failure.pr or failure.author or not hints else hints:
            groups[own].failures.append(failure)
    return groups or {None: Reading(reading.name)}


def save_new_prs(workspace: Workspace, gathered: Gathered) -> None:
    """The PRs that files brought with them."""
    for pr in gathered.new_prs:
        workspace.store.prs.save(pr)
    if gathered.new_prs:
        workspace.store.sets.add(ADDED_SET, [pr.key for pr in gathered.new_prs])
        gathered.receipt.notes.append(
            f"{counted(len(gathered.new_prs), 'new PR')} joined the set {ADDED_SET}. "
            "`rbtui pr fetch` brings the code."
        )
