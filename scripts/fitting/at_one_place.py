"""Fits the regressions for findings at one place, and measures a judge on such pairs."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from fitting import same_place
from fitting.same_place import Case

from rbtui.core.judgments import Comparison
from rbtui.core.records import Finding
from rbtui.core.scoring.rival_links import without_weak_links
from rbtui.core.trust.agreement import Rated, calibration_error, measure_agreement
from rbtui.judge.calibration import fit
from rbtui.judge.matchers.evidence import distance
from rbtui.judge.matchers.matching import Matcher, Observation

TEXTS = ("text", "shorter", "longer")
_CUES = ("same_kind", "other_kind", "other_vulnerability")
FEATURES = {"words": (*TEXTS, *_CUES), "fast": (*TEXTS, *_CUES, "topic")}
_OWN_TEXTS = (same_place.SCANNER_LINKED, same_place.MODEL_LINKED, same_place.ANOTHER_ISSUE)
_STYLES = {
    "RealVuln's own texts": _OWN_TEXTS,
    "bare names": (same_place.OWN_NAME, same_place.OTHER_NAME),
    "the written pairs": (same_place.WRITTEN_SAME, same_place.WRITTEN_OTHER),
    "the demo": (same_place.DEMO,),
}

Observer = Callable[[str, Finding, Finding], Observation]  # by repository, candidate and golden


def fit_regression(
    features: Sequence[str], cases: Sequence[Case], observe: Observer, on_texts: Matcher
) -> dict:
    seen = [(one, observe(one.repository, one.candidate, one.golden).evidence) for one in cases]
    rows = [(case, on_texts.at_one_place(evidence)) for case, evidence in seen]
    rows = [(case, evidence) for case, evidence in rows if features[-1] in evidence]
    fitted = fit(
        [[evidence[name] for name in features] for _, evidence in rows],
        [case.same for case, _ in rows],
        [same_place.WEIGHTS[case.measure] for case, _ in rows],
    )
    return {"bias": fitted.intercept, "weights": dict(zip(features, fitted.weights, strict=True))}


def answer(case: Case, observe: Observer, matcher: Matcher, *, rivals: bool = True) -> Comparison:
    answers = {
        golden: matcher.compare(
            observe(case.repository, case.candidate, golden), distance(case.candidate, golden)
        )
        for golden in (case.golden, *(case.rivals if rivals else ()))
    }
    return without_weak_links(answers)[case.golden]


def rows(answers: Iterable[tuple[Case, Comparison]]) -> dict[str, str]:
    by_measure = defaultdict(list)
    for case, comparison in answers:
        by_measure[case.measure].append((case, comparison))
    table = {}
    for measure in filter(by_measure.get, same_place.WEIGHTS):
        linked = [bool(comparison.linked) for _, comparison in by_measure[measure]]
        table[f"{measure} ({len(linked):,})"] = f"{sum(linked) / len(linked):.0%}"
    for style, measures in _STYLES.items():
        if pairs := [pair for measure in measures for pair in by_measure[measure]]:
            table |= _agreement_rows(style, pairs)
    return table


def _agreement_rows(style: str, pairs: Sequence[tuple[Case, Comparison]]) -> dict[str, str]:
    agreement = measure_agreement(
        Rated(case.candidate.message, case.same, bool(answer.linked)) for case, answer in pairs
    )
    error = calibration_error([a.probability for _, a in pairs], [case.same for case, _ in pairs])
    wrong = [answer for case, answer in pairs if answer.linked != case.same]
    low, high = agreement.interval
    return {
        f"κ on {style} ({len(pairs):,})": f"{agreement.kappa:.3f} ({low:.2f} to {high:.2f})",
        "  calibration error, on " + style: f"{error:.3f}",
        "  mistakes that are unsure, on "
        + style: f"{sum(a.unsure for a in wrong)} of {len(wrong)}",
    }
