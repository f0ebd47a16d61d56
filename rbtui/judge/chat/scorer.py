"""A chat model's raw evidence about pairs and findings, before any calibration."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import astuple
from functools import partial
from typing import Any, TypeAlias

from rbtui.core.errors import RbtuiError
from rbtui.core.judgments import Assessment
from rbtui.core.labels import Label
from rbtui.core.records import Finding, digest
from rbtui.judge.backends.backend import ChatQuestion
from rbtui.judge.calibration import Calibration
from rbtui.judge.chat import prompts
from rbtui.judge.chat.answers import ChatTask, Memory, answer_all
from rbtui.judge.chat.model import ChatModel
from rbtui.judge.chat.prompts import LabelInput

# The logit of yes less that of no, or why there is none.
Margin: TypeAlias = float | RbtuiError


class ChatScorer:
    def __init__(self, model: ChatModel, rubric: str, memory: Memory) -> None:
        self.model = model
        self.rubric = rubric
        self._memory = memory
        self.has_answered = False
        self.matching_key = digest(model.weights, prompts.matching_hash())
        # The context's size decides how much code the model sees.
        self.labelling_key = digest(
            model.weights, prompts.labelling_hash(rubric), model.context_size
        )

    def pair_margins(self, pairs: Sequence[tuple[Finding, Finding]]) -> Iterator[Margin]:
        """One margin for each (candidate, golden) pair, asked golden by golden."""
        questions = [prompts.pair_question(candidate, golden) for candidate, golden in pairs]
        tasks = [
            ChatTask(
                digest(self.matching_key, one.parts), partial(self._margin, one, prompts.YES_NO)
            )
            for one in questions
        ]
        return self._answer(tasks, [question.parts[0] for question in questions])

    def validity_margins(self, cases: Sequence[LabelInput]) -> Iterator[Margin]:
        tasks = [
            ChatTask(digest(self.labelling_key, case), partial(self._validity, case))
            for case in cases
        ]
        return self._answer(tasks, [case.background for case in cases])

    def labels(self, cases: Sequence[LabelInput], calibration: Calibration) -> Iterator[Assessment]:
        key = digest(self.labelling_key, astuple(calibration))
        tasks = [
            ChatTask(digest(key, case), partial(self._label, case, calibration)) for case in cases
        ]
        for answer in self._answer(tasks, [case.background for case in cases]):
            if isinstance(answer, RbtuiError):
                yield Assessment(error=str(answer))
            else:
                yield Assessment(Label(**answer["label"]), answer["probability"])

    def _answer(self, tasks: Sequence[ChatTask], starts: Sequence[Hashable]) -> Iterator[Any]:
        """Asks prompts with the same start one after another, and answers in the order given."""
        groups: dict[Hashable, list[int]] = {}
        for index, start in enumerate(starts):
            groups.setdefault(start, []).append(index)
        order = [index for group in groups.values() for index in group]
        answers = answer_all([tasks[index] for index in order], self._memory, self.model.parallel)
        arriving = zip(order, answers, strict=True)
        arrived: dict[int, Any] = {}
        for index in range(len(tasks)):
            while index not in arrived:
                arrived.update([next(arriving)])
            self.has_answered |= not isinstance(arrived[index], RbtuiError)
            yield arrived.pop(index)

    def _margin(self, question: ChatQuestion, yes_no: Sequence[str]) -> float:
        yes, no = self.model.weigh(question, yes_no)
        return yes - no

    def _validity(self, case: LabelInput) -> float:
        return self._validity_margin(prompts.label_question(self.model, self.rubric, case))

    def _validity_margin(self, question: ChatQuestion) -> float:
        return self._margin(question, [prompts.VERDICTS[True], prompts.VERDICTS[False]])

    def _label(self, case: LabelInput, calibration: Calibration) -> dict[str, Any]:
        """Fill in the form line by line, so that the reason explains the calibrated answer."""
        question = prompts.label_question(self.model, self.rubric, case)
        probability = calibration.probability(self._validity_margin(question))
        label: dict[str, Any] = {"valid": probability >= 0.5}
        answer = prompts.verdict(label["valid"])
        for field in prompts.DETAILS:
            question = question.then(f"{answer}\n{field.heading}:")
            logits = self.model.weigh(question, field.options)
            word = list(field.values)[logits.index(max(logits))]
            label[field.attribute] = field.values[word]
            answer = f" {word}"
        lead = prompts.REASON_LEADS[label["valid"]]
        question = question.then(f"{answer}\nReason: {lead}")
        label["reason"] = f"{lead} {self.model.sentence(question, prompts.REASON_TOKENS)}"
        return {"label": label, "probability": probability}
