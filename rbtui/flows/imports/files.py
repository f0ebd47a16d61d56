"""Reading a file or a folder of findings, and sorting them to their PRs. Nothing is stored."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest
from rbtui.core.text import counted
from rbtui.flows.imports.rounds import ReviewPart, round_in
from rbtui.flows.imports.routing import PrIndex, only
from rbtui.flows.prs.code import open_code
from rbtui.flows.prs.placement.baseline import Baseline, check_baselines, read_baselines
from rbtui.flows.prs.placement.findings import Placed, place_findings
from rbtui.flows.prs.placement.receipt import Receipt
from rbtui.flows.prs.pull_requests import ADDED_SET
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.items import ParsedFinding, PrHint, Reading, ReadOptions, Round
from rbtui.formats.common.reading import list_files, read_file
from rbtui.formats.detect import EMPTY_LIST, EmptyFileError, format_named, read_findings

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
    baselines: list[Baseline] = field(default_factory=list)


def gather(
    workspace: Workspace, source: Source, *, golden: bool = False, allow_empty: bool = False
) -> Flow[Gathered]:
    """`allow_empty` lets a file with nothing in it stand for `[]`."""
    gathered = Gathered(baselines=read_baselines(source.baselines, source.options))
    sorter = _Sorter(workspace, source, gathered)
    files = _files(source, gathered.receipt)
    for done, path in enumerate(files):
        yield Progress("Reading findings", done, len(files))
        data = read_file(path) if source.data is None else source.data
        try:
            reading = read_findings(data, str(path), source.options)
        except EmptyFileError:
            if not allow_empty:
                raise
            reading = Reading(str(path), EMPTY_LIST)
        if golden and reading.label_error:
            raise reading.label_error
        gathered.by_author |= reading.by_author
        gathered.receipt.add(Receipt.of(reading))
        name = sorter.name_of(path)
        for (pr, round_), part in sorter.sort(reading, name).items():
            parts = gathered.batches.setdefault(pr.key, Batch(pr)).parts
            if golden and format_named(part.format).exact_places:
                placed = Placed(part.items, Receipt(kept=len(part.items)))
            else:
                placed = place_findings(
                    part,
                    pr,
                    open_code(workspace, pr) if part.items else None,
                    keep_all=source.keep_all,
                    root=source.root,
                    baselines=gathered.baselines,
                    report=len(parts),
                )
            parts.append(ReviewPart(name, round_, part, placed, sorter.names(pr, name)))
            gathered.receipt.add(placed.receipt)
    sorter.finish()
    batches = gathered.batches.values()
    readings = [part.reading for batch in batches for part in batch.parts]
    check_baselines(gathered.baselines, readings, [batch.pr for batch in batches])
    return gathered


def _files(source: Source, receipt: Receipt) -> list[Path]:
    if source.data is not None or not source.path.is_dir():
        return [source.path]
    files = []
    baselines = {path.resolve() for path in source.baselines}
    for path in list_files(source.path):
        if baselines and path.resolve() in baselines:
            continue
        if path.name.lower().startswith(_NOT_REPORTS):
            receipt.notes.append(f"Not read: {path}.")
        else:
            files.append(path)
    if not files:
        raise RbtuiError(f"{source.path} holds no files.", "Name the folder with the exports.")
    return files


class _Sorter:
    def __init__(self, workspace: Workspace, source: Source, gathered: Gathered) -> None:
        self._source, self._gathered = source, gathered
        self._index = PrIndex(pr for pr in workspace.store.prs.all() if pr.kind != "scan")
        self._chosen = workspace.find_pr(source.pr) if source.pr else None
        self._in_folder = source.data is None and source.path.is_dir()
        self._wanted = {_login(author) for author in source.authors}
        self._authors: Counter[str] = Counter()
        self._strays: Counter[str] = Counter()
        self._comments: set[tuple[object, ...]] = set()
        self._inline_announced = 0
        self._coderabbit: set[str] = set()  # which halves of its output were seen

    def name_of(self, path: Path) -> PurePath:
        return path.relative_to(self._source.path) if self._in_folder else PurePath(path.name)

    def names(self, pr: PullRequest, name: PurePath) -> bool:
        return pr in self._index.named_in(PurePath(name.name), any_number=True)

    def sort(
        self, reading: Reading, name: PurePath
    ) -> dict[tuple[PullRequest, Round | None], Reading]:
        """The file's findings by PR and round. A whole result is there even without any."""
        parts: dict[tuple[PullRequest, Round | None], Reading] = defaultdict(
            lambda: Reading(
                reading.name,
                reading.format,
                repeated=reading.repeated,
                tools=reading.tools,
                by_author=reading.by_author,
            )
        )
        groups: dict[PrHint | None, list[ParsedFinding]] = defaultdict(list)
        for item in reading.items:
            groups[item.pr].append(item)
        for hint in reading.covered or ([] if groups else [None]):
            groups.setdefault(hint, [])
        self._inline_announced += reading.inline_announced
        for hint, items in groups.items():
            pr = self._route(reading, name, hint, items, alone=len(groups) == 1)
            if pr is None and not items and reading.by_author:
                continue
            if pr is None:
                self._strays[str(hint or name)] += len(items)
                self._gathered.receipt.skipped["for other PRs"] += len(items)
                continue
            named = round_in(name, pr.key) if self._in_folder else None
            for round_ in dict.fromkeys(item.round or named for item in items) or [named]:
                if hint in reading.covered:
                    parts[pr, round_].covered[hint] = reading.covered[hint]
                parts[pr, round_].items += [
                    item
                    for item in items
                    if (item.round or named) == round_ and self._takes(pr, round_, item)
                ]
        return parts

    def _takes(self, pr: PullRequest, round_: Round | None, item: ParsedFinding) -> bool:
        finding, skipped = item.finding, self._gathered.receipt.skipped
        author = item.author or item.agent or finding.producer
        self._authors[author] += 1
        if self._wanted and _login(author) not in self._wanted:
            skipped["by other authors"] += 1
            return False
        if "coderabbit" in item.author.lower() and item.pr and item.pr.nwo:
            self._coderabbit.add("body" if item.general or item.in_review_body else "inline")
        if item.author and (comment := finding.source.get("comment_id")):
            identity = (pr.key, round_, comment, finding.place, finding.message)
            if identity in self._comments:
                skipped["saved twice"] += 1
                return False
            self._comments.add(identity)
        return True

    def _route(
        self,
        reading: Reading,
        name: PurePath,
        hint: PrHint | None,
        items: list[ParsedFinding],
        alone: bool,
    ) -> PullRequest | None:
        if hint in reading.covered and hint is not None and hint != PrHint():
            return self._route_whole_result(reading, hint)
        named = self._index.named_by(hint) if hint else []
        if self._chosen:
            plainly = self._index.named_plainly(name) if self._in_folder and not hint else []
            if plainly and self._chosen not in plainly:
                return None
            if (
                not hint
                or self._chosen in named
                or (hint.number == self._chosen.number and not named)
            ):
                return self._chosen
            if alone and not named and not self._in_folder:
                note = f"{reading.name} names {hint}, and was taken for {self._chosen.key}."
                self._gathered.receipt.notes.append(note)
                return self._chosen
            return None
        commits = {reading.commit, *(anchor.commit for item in items for anchor in item.anchors)}
        seen = list(dict.fromkeys(pr for commit in commits for pr in self._index.at(commit)))
        in_name = self._index.named_in(name, self._in_folder)
        if hint and hint != PrHint():
            for evidence in (in_name, seen):
                named = [pr for pr in named if pr in evidence] or named
            return only(named or seen, reading.name)
        pr = only([pr for pr in in_name if pr in seen] or in_name or seen, reading.name)
        if pr is None and len(self._index.by_key) == 1 and not self._in_folder:
            [pr] = self._index.by_key.values()
        if pr is None and (items or not (reading.by_author or self._in_folder)):
            raise RbtuiError(
                f"{reading.name} does not say which of this workspace's PRs it is for.",
                "Name the PR with --pr, or put its key or number in the file's name. "
                "`rbtui pr list` shows them.",
            )
        return pr

    def _route_whole_result(self, reading: Reading, hint: PrHint) -> PullRequest | None:
        """A ReviewBench file is for one revision, and can bring its PR with it."""
        named, chosen = self._index.named_by(hint), self._chosen
        if chosen:
            if chosen in named or chosen in self._index.at(hint.head):
                named = [chosen]
            elif self._in_folder or len(reading.covered) > 1:
                return None
            else:
                raise RbtuiError(
                    f"{reading.name} is for {hint}, not {chosen.key}.", "Leave --pr out."
                )
        pr = only(named, reading.name)
        if pr and hint.head and pr.head and pr not in self._index.at(hint.head):
            raise RbtuiError(
                f"{reading.name} is for head {hint.head}, but {pr.key} is at {pr.head}.",
                "Correct its `pr` object, or review that revision.",
            )
        if pr is None:
            pr = hint.pull_request() if hint.key or (hint.head and hint.base) else None
            if pr is None or pr.key in self._index.by_key:
                raise RbtuiError(
                    f"{reading.name} is for {hint}, which is not in this workspace.",
                    "Add the PR first, or give its `pr` object repo, pr_number, base and head.",
                )
            self._index.add(pr)
            self._gathered.new_prs.append(pr)
            self._gathered.brought_by[pr.key] = reading.name
        return pr

    def finish(self) -> None:
        notes = self._gathered.receipt.notes
        strays = ", ".join([*list(self._strays)[:3], *(["…"] if len(self._strays) > 3 else [])])
        if self._strays and not self._gathered.batches:
            target = self._chosen.key if self._chosen else "this workspace's PRs"
            raise RbtuiError(
                f"{self._source.path} holds nothing for {target}; it names {strays}.",
                "Check --pr, or add those PRs with `rbtui pr add`.",
            )
        if self._strays:
            notes.append(f"Not imported, as no PR here was chosen for them: {strays}.")
        if self._wanted and self._authors and self._wanted.isdisjoint(map(_login, self._authors)):
            authors = ", ".join(name or "unnamed" for name, _ in self._authors.most_common(10))
            nothing = f"Nothing is by {', '.join(self._source.authors)}. Authors: {authors}."
            if not self._chosen:  # silence on one PR is usual, and on all of them a typing error
                raise RbtuiError(nothing, "Check --author.")
            notes.append(nothing)
        together = "Import `pulls/N/comments` together with `pulls/N/reviews`."
        if self._inline_announced and self._coderabbit == {"body"}:
            announced = counted(self._inline_announced, "comment")
            notes.append(f"Reviews announce {announced} on lines, and none was read. {together}")
        elif self._coderabbit == {"inline"}:
            notes.append(f"CodeRabbit posts some findings only in its reviews. {together}")


def _login(author: str) -> str:
    return author.casefold().removeprefix("@").removesuffix("[bot]")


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
