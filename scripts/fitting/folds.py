"""Fits every weight once for each fold, so that no repository is measured by its own labels."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache

from fitting import at_one_place, matcher, topics
from fitting.data import Data, Pair
from fitting.same_place import Case

from rbtui.core.records import Finding
from rbtui.judge.matchers.fast import Text, observe_texts
from rbtui.judge.matchers.matching import Matcher, Observation, observe
from rbtui.judge.matchers.topic import Topics

_FAST = at_one_place.FEATURES["fast"]
# The features at one place, and whether golden findings compete.
_APPROACHES = {
    "Texts": (at_one_place.TEXTS, False),
    "Cues": (at_one_place.FEATURES["words"], False),
    "Topic": ((*at_one_place.TEXTS, "topic"), False),
    "Rivals": (at_one_place.TEXTS, True),
    "Cues, topic": (_FAST, False),
    "Cues, rivals": (at_one_place.FEATURES["words"], True),
    "All three": (_FAST, True),
}


class Folds:
    """There is a fold for each of Martian's repositories. Any unknown one gets the whole fit."""

    def __init__(
        self,
        data: Data,
        pairs: Sequence[Pair],
        cases: Sequence[Case],
        kinds: Sequence[topics.Example],
        texts: Mapping[str, Text],
    ) -> None:
        self._data, self._cases, self._kinds, self._texts = data, cases, kinds, texts
        names = {one.repository for one in (*pairs, *cases)} - set(data.repositories)
        in_order = [*data.repositories, *sorted(names)]
        self._fold = {name: at % len(data.repositories) for at, name in enumerate(in_order)}
        self._topics, self._texts_of = cache(self._fit_topics), cache(self._with_topics)
        self._matcher, self._on_texts = cache(self._fit), cache(self._fit_on_texts)
        self._observers = {"words": cache(self._by_words), "fast": cache(self._by_meaning)}
        self.seen = {
            name: {p: observer(p.repository, Finding(p.first), Finding(p.second)) for p in pairs}
            for name, observer in self._observers.items()
        }

    def matcher(self, repository: str | None) -> Matcher:
        return self._matcher(self._fold.get(repository), _FAST)

    def topics(self, repository: str | None) -> dict:
        return self._topics(self._fold.get(repository))

    def rows(
        self, judge: str, cases: Iterable[Case], features: tuple = _FAST, rivals: bool = True
    ) -> dict[str, str]:
        def answer(case: Case) -> tuple:
            fitted = self._matcher(self._fold.get(case.repository), features)
            observer = self._observer(judge, features)
            return case, at_one_place.answer(case, observer, fitted, rivals=rivals)

        return at_one_place.rows(map(answer, cases))

    def approaches(self, cases: Sequence[Case]) -> dict[str, dict[str, str]]:
        return {name: self.rows("fast", cases, *how) for name, how in _APPROACHES.items()}

    def _observer(self, judge: str, features: Sequence[str]) -> at_one_place.Observer:
        """What an approach leaves out must not reach the matcher's fixed rules either."""
        hidden = dict.fromkeys(set(_FAST) - set(features), 0.0)

        def observer(repository: str, *pair: Finding) -> Observation:
            seen = self._observers[judge](repository, *pair)
            return seen._replace(evidence=seen.evidence | hidden)

        return observer

    def _outside(self, fold: int | None, items: Iterable) -> list:
        return [one for one in items if fold is None or self._fold.get(one.repository) != fold]

    def _fit_topics(self, fold: int | None) -> dict:
        gists = {key: text.meaning.gist for key, text in self._texts.items() if text.meaning}
        return topics.fit_topics(self._outside(fold, self._kinds), gists)

    def _with_topics(self, fold: int | None) -> dict[str, Text]:
        fitted = Topics(self._topics(fold))
        return {
            message: text._replace(topic=fitted.of(text.meaning.gist)) if text.meaning else text
            for message, text in self._texts.items()
        }

    def _by_words(self, repository: str, *pair: Finding) -> Observation:
        return observe(pair, *(self._texts[one.message].reading for one in pair))

    def _by_meaning(self, repository: str, *pair: Finding) -> Observation:
        """A map that had seen the text would make its topic look surer than it is."""
        return observe_texts(pair, self._texts_of(self._fold.get(repository)))

    def _fit_on_texts(self, fold: int | None) -> Matcher:
        left_out = [name for name, own in self._fold.items() if own == fold]
        return Matcher(matcher.fit_regressions(self._data, self.seen["fast"], left_out))

    def _fit(self, fold: int | None, fast_features: tuple[str, ...]) -> Matcher:
        on_texts, cases = self._on_texts(fold), self._outside(fold, self._cases)
        there = {
            f"{name} at one place": at_one_place.fit_regression(
                features, cases, self._observer(name, features), on_texts
            )
            for name, features in (at_one_place.FEATURES | {"fast": fast_features}).items()
        }
        return replace(on_texts, regressions={**on_texts.regressions, **there})
