"""The audit without the workbench: handing out questions, and taking their answers in."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.core.progress import Flow, Progress
from rbtui.core.prs.names import shown_title
from rbtui.core.secrets.masking import Mask
from rbtui.core.triage.verdicts import SECOND_OPINION, NewVerdict, is_blind
from rbtui.flows.judges.choice import stored_judge
from rbtui.flows.masking import learn_mask
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case, load_case
from rbtui.flows.triage.verdicts import record
from rbtui.flows.trust.audit import (
    AuditQuestion,
    parse_id,
    pr_digits,
    questions_about,
    single_questions,
)
from rbtui.flows.trust.sample import Drawn
from rbtui.flows.workspace import Workspace
from rbtui.formats.common.private_file import save_text
from rbtui.formats.common.reading import read_file
from rbtui.formats.common.writing import json_text
from rbtui.formats.reports.spreadsheet import BYTE_ORDER_MARK, write_csv
from rbtui.formats.trust.answer_files import GivenAnswer, read_answers

ASKS = {
    "validity": "Is this finding true? Answer true or false.",
    "match": "Which findings are the golden issue? Answer with their numbers, or none.",
}
_NOT_SAVED = "Nothing was saved."


def next_questions(
    cache: CaseCache,
    drawn: Iterable[Drawn],
    word: Callable[[Case, Drawn], AuditQuestion | None],
    limit: int,
) -> Flow[list[AuditQuestion]]:
    """With secrets masked, since they are handed to others."""
    mask = yield from learn_mask(cache.workspace)
    asked = filter(None, (word(cache.case(one.pr_key), one) for one in drawn))
    return [_masked(question, mask) for question in islice(asked, limit)]


def _masked(question: AuditQuestion, mask: Mask) -> AuditQuestion:
    pr = question.pr
    return replace(
        question,
        pr=replace(pr, title=mask.text(pr.title, pr.key)),
        golden=question.golden and mask.finding(question.golden, pr.key),
        candidates=tuple(mask.finding(finding, pr.key) for finding in question.candidates),
    )


def question_json(question: AuditQuestion) -> dict[str, Any]:
    pr, golden, findings = question.pr, question.golden, question.candidates
    about = {"id": question.id, "pr_key": pr.key, "kind": question.kind, "pr_title": pr.title}
    if golden is None:
        return about | {"candidate": findings[0].message, "place": findings[0].place}
    return about | {
        "golden": golden.message,
        "place": golden.place,
        "candidates": [finding.message for finding in findings],
        "candidate_places": [finding.place for finding in findings],
    }


def question_texts(question: AuditQuestion) -> tuple[str, str]:
    """The golden finding, if any, and the findings: each after its place, and numbered."""
    said = [f"{one.place} {one.message}".strip() for one in question.candidates]
    if question.golden is None:
        return "", said[0]
    numbered = "\n".join(f"{number}) {text}" for number, text in enumerate(said, 1))
    return f"{question.golden.place} {question.golden.message}".strip(), numbered


def write_questions(
    workspace: Workspace, questions: Sequence[AuditQuestion], path: Path, as_json: bool
) -> None:
    """As CSV, unless the name's ending or `as_json` asks for JSON."""
    _check_unanswered(workspace, path)
    ending, objects = path.suffix.lower(), list(map(question_json, questions))
    if ending == ".jsonl":
        save_text(path, (json.dumps(one) + "\n" for one in objects))
    elif ending == ".json" or as_json:
        save_text(path, [json_text(objects)])
    else:
        save_text(path, [BYTE_ORDER_MARK, _csv(questions)])


def _csv(questions: Sequence[AuditQuestion]) -> str:
    return write_csv(
        ["id", "answer", "question", "golden", "findings", "pr_title", "pr_key"],
        (
            [one.id, "", ASKS[one.kind], *question_texts(one), shown_title(one.pr), one.pr.key]
            for one in questions
        ),
    )


def _check_unanswered(workspace: Workspace, path: Path) -> None:
    """A file of questions is filled in where it lies, so writing it again could lose that work."""
    if path.suffix.lower() in (".xlsx", ".ods"):
        raise RbtuiError(f"rbtui writes no {path.suffix} file.", "Name one that ends in .csv.")
    try:
        given = read_answers(read_file(path), str(path)) if path.is_file() else []
    except RbtuiError:
        return  # it holds no answers
    with suppress(RbtuiError):
        filled = [one for one in given if not one.is_blank]
        if all(
            _was_said(workspace, question.pr.key, _changes(answer, question), None)
            for answer, question in _with_questions(workspace, filled)
        ):
            return
    raise RbtuiError(
        f"{path} holds answers that are not saved.",
        f"Run `rbtui answer {path}` first, or name another file.",
    )


class AnswerReceipt(NamedTuple):
    saved: int
    repeated: int  # this person had given them already
    blank: int
    pr_keys: list[str]
    second_opinions: bool


def save_answers(
    workspace: Workspace, given: Sequence[GivenAnswer], author: str | None = None
) -> Flow[AnswerReceipt]:
    """All of them, or none."""
    filled = [one for one in given if not one.is_blank]
    yield Progress("Saving answers")
    with workspace.store.transaction():
        by_pr: dict[tuple[str, str], dict[int, list[NewVerdict]]] = defaultdict(dict)
        for answer, question in _with_questions(workspace, filled):
            changes = _changes(answer, question)
            if question.origin == SECOND_OPINION:
                _refuse_own(workspace, answer, question, author or workspace.author)
            earlier = by_pr[question.pr.key, question.origin].setdefault(question.number, changes)
            if earlier != changes:
                raise answer.id.error(
                    "an earlier row answers this question otherwise", f"Keep one. {_NOT_SAVED}"
                )
        saved = 0
        for (key, origin), answers in by_pr.items():
            new = [
                changes
                for changes in answers.values()
                if not _was_said(workspace, key, changes, author or workspace.author)
            ]
            for changes in new:  # what is recorded together counts as one verdict
                record(workspace, key, changes, origin, author)
            saved += len(new)
    keys = list(dict.fromkeys(key for key, _ in by_pr))
    second = any(origin == SECOND_OPINION for _, origin in by_pr)
    return AnswerReceipt(saved, len(filled) - saved, len(given) - len(filled), keys, second)


def _refuse_own(
    workspace: Workspace, answer: GivenAnswer, question: AuditQuestion, author: str
) -> None:
    """A colleague's answers, saved under one's own name, would replace one's own verdicts."""
    kind, subject, _, other, _ = question.changes(())[0]
    given = workspace.store.decisions.current(question.pr.key).given(kind, subject, other)
    own = [verdict for verdict in given if verdict.author == author]
    if own and own[0].origin != SECOND_OPINION:
        raise answer.id.error(
            f"this is a second opinion on what {author} decided",
            f"Say who answered, with --by NAME. {_NOT_SAVED}",
        )


def _with_questions(
    workspace: Workspace, answers: Sequence[GivenAnswer]
) -> Iterator[tuple[GivenAnswer, AuditQuestion]]:
    ids = [parse_id(answer.id.word()) for answer in answers]
    wanted: dict[str, set[int]] = defaultdict(set)
    for _, digits, number in filter(None, ids):
        wanted[digits].add(number)
    found: dict[int, AuditQuestion] = {}
    second = any(parts and parts[0] is None for parts in ids)
    for key in workspace.store.prs.keys():  # noqa: SIM118
        if numbers := wanted.get(pr_digits(key)):
            case = load_case(workspace, key, stored_judge(workspace, None), brief=True)
            found |= {one.number: one for one in questions_about(case, 0, case.resolved, numbers)}
            found |= {one.number: one for one in single_questions(case, numbers)} if second else {}
    for answer, parts in zip(answers, ids, strict=True):
        if parts is None:
            raise answer.id.error(
                f"{answer.id.word()[:40]!r} is no question's id",
                f"Copy it from `rbtui questions` again. {_NOT_SAVED}",
            )
        if parts[2] not in found:
            others = sum(bool(p and p[2] not in found) for p in ids) - 1
            raise answer.id.error(
                "this workspace has no such question" + (f", nor {others:,} more" * bool(others)),
                "Its findings have changed, or are in another workspace. Import that one's pack, "
                f"or clear the answer. {_NOT_SAVED}",
            )
        yield answer, replace(found[parts[2]], seed=parts[0])


def _changes(answer: GivenAnswer, question: AuditQuestion) -> list[NewVerdict]:
    findings = question.candidates
    if question.golden is None:
        return question.changes([findings[0].id] * answer.as_validity())
    return question.changes([findings[index].id for index in answer.as_matches(len(findings))])


def _was_said(
    workspace: Workspace, key: str, changes: list[NewVerdict], author: str | None
) -> bool:
    """By this person, or by anyone. Reading a file again must not reopen a settled dispute."""
    current = workspace.store.decisions.current(key)

    def was_said(change: NewVerdict) -> bool:
        asked = change.kind, change.subject, change.other
        standing = said.verdicts if (said := current.get(*asked)) else ()
        blind = {one.author: one for one in current.given(*asked) if is_blind(one.origin)}
        return any(
            author in (None, one.author) and one.change.value == change.value
            for one in (*standing, *blind.values())
        )

    return all(map(was_said, changes))
