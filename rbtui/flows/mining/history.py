"""Mining a history: choose merged PRs, gather candidates for each, and store them as proposals."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from rbtui.core.errors import RbtuiError
from rbtui.core.mining import sampling
from rbtui.core.mining.merges import History, Listed, Merged
from rbtui.core.mining.routes import traced_source
from rbtui.core.progress import Flow, Progress
from rbtui.core.records import PullRequest, make_pr_key
from rbtui.core.text import counted
from rbtui.flows.golden.gather import Gathering, Proposer, tally
from rbtui.flows.mining.bugs import Tracker
from rbtui.flows.mining.choice import (
    ChosenPrs,
    Plan,
    choose,
    find_merged,
    last_revision,
    most_commented,
)
from rbtui.flows.mining.clone import Clone, open_clone
from rbtui.flows.mining.faults.clean import add_clean, clean_notes
from rbtui.flows.mining.faults.earlier import EarlierFaults
from rbtui.flows.mining.fixes import fixes_in
from rbtui.flows.mining.later_fixes import LaterFixes, Target
from rbtui.flows.mining.review import (
    Comments,
    commented_commits,
    files_in,
    gather_comments,
    gather_follow_ups,
    read_comments,
)
from rbtui.flows.prs.code import measured
from rbtui.flows.prs.placement.again import place_again, unlimited_old_scans
from rbtui.flows.prs.sets import check_set_name, members_by_set
from rbtui.flows.workspace import Workspace
from rbtui.formats.benchmarks.reviewbench_folder import TEST_SUFFIX
from rbtui.formats.common.reading import read_file
from rbtui.formats.mining.bug_tracker import read_bugs
from rbtui.formats.mining.pr_lists import read_pr_list
from rbtui.repos import history as git
from rbtui.repos.sources import find_source
from rbtui.store.mining import Mined

_BAD_ROWS_SHOWN = 5
_MORE_SOURCES = (
    "Saved comments (--comments), --bugs and `rbtui golden gather` give more candidates."
)
_NO_MARKS = (
    "No merge commit, `(#N)` or ref marks a PR here, so each commit is taken as one. If PRs were "
    "fast-forwarded, give their saved list with --prs."
)


@dataclass(slots=True)
class Mining:
    """What one run did."""

    set_name: str
    merged: int = 0
    pr_keys: list[str] = field(default_factory=list)
    test_keys: list[str] = field(default_factory=list)
    prs_left_out: Counter[str] = field(default_factory=Counter)
    gathering: Gathering = field(default_factory=Gathering)
    notes: list[str] = field(default_factory=list)
    superseded: list[str] = field(default_factory=list)  # keys of revisions chosen before

    def lines(self) -> list[str]:
        test = f", and {len(self.test_keys):,} of them for {self.set_name}{TEST_SUFFIX}"
        return [
            f"Chose {len(self.pr_keys):,} of {counted(self.merged, 'merged PR')} for the set "
            f"{self.set_name}{test if self.test_keys else ''}.",
            *([f"PRs passed over: {tally(self.prs_left_out)}."] if self.prs_left_out else []),
            *self.gathering.lines(),
            *self.notes,
        ]


def mine(workspace: Workspace, plan: Plan) -> Flow[Mining]:
    """Safe to repeat: it adds only what is new, and leaves out what people have removed."""
    source = find_source(plan.source)
    if plan.set_name is not None:
        check_set_name(plan.set_name)
    saved = [
        pr
        for p in files_in(plan.pr_lists)
        for pr in read_pr_list(read_file(p), str(p), plan.encoding)
    ]
    tracker = Tracker(
        [b for p in files_in(plan.bugs) for b in read_bugs(read_file(p), str(p), plan.encoding)]
    )
    comments = yield from read_comments(plan.comments, plan.encoding)
    with (
        closing(Proposer(workspace, plan.judge, plan.rewrite)) as proposer,
        open_clone(workspace, source) as read,
    ):
        clone = yield from read(plan.branch, saved)
        if not clone.merged:
            clone.merged = _without_marks(clone.history, source.label, bool(plan.pr_lists))
            yield Progress("", notice=_NO_MARKS)
        nwo, merged = clone.template.nwo, clone.merged
        earlier = EarlierFaults(workspace, nwo)
        traced, suspects = earlier.traced_fixes, earlier.suspects
        fixes = [f for f in fixes_in(clone.history, merged, tracker) if f.commit.sha not in traced]
        later = LaterFixes(clone, fixes, plan.late_fixes)

        def with_problems(among: set[Merged]) -> Iterator[Merged | None]:
            yield from later.blamed(among, plan.seed)
            turns = sorted(among, key=lambda pr: sampling.draw(plan.seed, pr.landed.sha))
            yield from (pr for pr in turns if comments.on(pr, Counter()))

        choice = yield from choose(clone.reader, merged, plan, with_problems)
        if source.kind == "url":
            yield from _load_own_commits(clone, choice, saved)
        name = plan.set_name or clone.set_name()
        done = Mining(name, choice.in_range, prs_left_out=choice.left_out)
        for pr in [pr for pr in choice.prs if any(one.sha in suspects for one in pr.commits)]:
            del choice.prs[pr]  # it would pass for clean
            done.prs_left_out["suspected of a traced fault"] += 1
        targets = yield from _review(clone, choice, comments, done)
        old_scans = unlimited_old_scans(workspace, nwo)
        if targets:
            yield from later.propose(targets)
            yield from clone.keep(*(s for t in targets for s in (t.pr.base, t.pr.head, t.last)))
        _store_prs(workspace, targets, choice, plan.seed, done)
        yield from place_again(workspace, old_scans)
        for count, target in enumerate(targets):
            yield Progress("Merging candidates", count, len(targets))
            done.gathering.left_out += target.left_out
            yield from proposer.propose(target.pr, target.found, done.gathering, source.name)
        if plan.clean:
            clean = yield from add_clean(clone, name, plan.clean, [])
            done.notes += clean_notes(len(clean), plan.clean)
    done.notes += _unused(plan, tracker, comments, merged)
    if targets and not done.gathering.found:
        done.notes.append(_MORE_SOURCES)
    return done


def _load_own_commits(clone: Clone, choice: ChosenPrs, saved: Sequence[Listed]) -> Flow[None]:
    """A squashed PR's own commits are only under its ref, which a download leaves out."""
    yield from clone.opened.load_branches([pr.number for pr in choice.prs if pr.number])
    again = find_merged(clone.reader, clone.history, saved, git.pr_heads(clone.opened.repository))
    listed = {pr.landed.sha: pr.listed for pr in again}
    choice.prs = {
        replace(pr, listed=listed.get(pr.landed.sha)): size for pr, size in choice.prs.items()
    }


def _without_marks(history: History, label: str, listed: bool) -> list[Merged]:
    if listed:
        raise RbtuiError(
            f"None of the listed PRs was merged into this branch of {label}.",
            "Check --branch, and that the list is this repository's.",
        )
    if changes := history.single_commits():
        return changes
    raise RbtuiError(
        f"{label} has only one commit, and so no change to mine.",
        "If the clone is shallow, run `git fetch --unshallow` in it.",
    )


def _review(
    clone: Clone, choice: ChosenPrs, comments: Comments, done: Mining
) -> Flow[list[Target]]:
    """Settle each PR's revision, and gather what its own review found."""
    workspace, reader, template = clone.opened.workspace, clone.reader, clone.template
    store, targets, pinned = workspace.store, [], 0
    mined = Mined(store.connection)
    members = set(store.sets.members(done.set_name))
    earlier = mined.keys_by_landing(done.set_name) if members else {}
    for count, (merged, specimen) in enumerate(choice.prs.items()):
        yield Progress("Choosing revisions", count, len(choice.prs))
        known = store.prs.get(earlier.get(merged.landed.sha, ""))
        if known and known.key not in members:
            done.prs_left_out["taken out of the set before"] += 1
            continue
        left_out: Counter[str] = Counter()
        said = comments.on(merged, left_out)
        last = last_revision(reader, merged)
        head = most_commented(reader, merged, last, commented_commits(said))
        known = known or next(iter(clone.stored_revisions(merged, [head, last])), None)
        # Comments may move a PR to another revision, until some work rests on the first one.
        if known and known.head != head and reader.has_commit(known.head):
            if said and _is_only_mined(workspace, known, done.set_name):
                done.superseded.append(known.key)
            else:
                head = known.head
                pinned += bool(said)
        if (base := reader.merge_base(merged.before, head)) is None:
            done.prs_left_out["history missing from the clone"] += 1
            continue
        key = (
            known.key
            if known and known.head == head
            else make_pr_key(template.nwo, merged.number, head)
        )
        pr = store.prs.get(key) or replace(template, key=key, number=merged.number, head=head)
        listed = merged.listed
        pr = replace(
            pr,
            base=pr.base if reader.has_commit(pr.base) else base,
            title=(listed and listed.title) or pr.title or merged.title,
            body=(listed and listed.body) or pr.body or merged.body,
            url=(listed and listed.url) or pr.url,
            language=pr.language or specimen.language,
        )
        target = Target(merged, pr, last, left_out=left_out)
        try:
            code = target.code(reader)
            target.pr = measured(pr, code)
            gather_comments(target, code, said)
        except RbtuiError:
            done.prs_left_out["files missing from the clone"] += 1
            continue
        gather_follow_ups(target, code)
        targets.append(target)
    if pinned:
        done.notes.append(
            f"Not moved to the most commented revision, as other work rests on the one "
            f"that the workspace has: {counted(pinned, 'PR')}."
        )
    return targets


def _is_only_mined(workspace: Workspace, pr: PullRequest, set_name: str) -> bool:
    """Whether mining into this set would make all that the workspace has of the PR again."""
    mined = Mined(workspace.store.connection)
    traced = any(traced_source(entry.finding) for entry in workspace.store.golden.stored(pr.key))
    others = {name for name, keys in members_by_set(workspace).items() if pr.key in keys}
    others -= {set_name, set_name + TEST_SUFFIX}
    return (
        set_name in mined.sets_of(pr.key) and mined.is_untouched(pr.key) and not (traced or others)
    )


def _store_prs(
    workspace: Workspace, targets: Sequence[Target], choice: ChosenPrs, seed: int, done: Mining
) -> None:
    store, test_set = workspace.store, done.set_name + TEST_SUFFIX
    done.pr_keys = [target.pr.key for target in targets]
    few = sampling.representatives([choice.prs[target.merged] for target in targets], seed)
    mined = Mined(store.connection)
    with store.transaction():
        was_tested = {
            landed
            for landed, key in mined.keys_by_landing(done.set_name).items()
            if key in done.superseded and key in store.sets.members(test_set)
        }
        few = was_tested if store.sets.members(test_set) else few
        for key in filter(mined.is_untouched, done.superseded):
            mined.withdraw(key)
        for target in targets:
            store.prs.save(target.pr)
            store.golden.mark_reviewed(target.pr.key)
            mined.record(done.set_name, target.pr.key, target.merged.landed.sha, target.last)
        if targets:
            store.sets.add(done.set_name, done.pr_keys)
        if few:
            store.sets.add(test_set, [t.pr.key for t in targets if t.merged.landed.sha in few])
        done.test_keys = [key for key in store.sets.members(test_set) if key in done.pr_keys]


def _unused(
    plan: Plan, tracker: Tracker, comments: Comments, merged: Sequence[Merged]
) -> list[str]:
    """A file that matches nothing is most likely another repository's."""
    bad = [bug for bug in tracker.bugs if bug.problem and bug.is_bug]
    notes = [f"{bug.place} was left out. {bug.problem}" for bug in bad[:_BAD_ROWS_SHOWN]]
    if len(bad) > len(notes):
        notes.append(f"So were {counted(len(bad) - len(notes), 'more row')}.")
    if unmatched := len({bug for bug in tracker.bugs if not bug.problem} - tracker.matched):
        notes.append(f"No commit of this branch matches {counted(unmatched, 'tracker item')}.")
    if plan.comments and not any(pr.number in comments.by_number for pr in merged):
        notes.append("None of the saved comments is on a merged PR of this branch.")
    if plan.pr_lists and not any(pr.listed and pr.listed.title for pr in merged):
        notes.append("The saved list gives the title of no merged PR of this branch.")
    return notes
