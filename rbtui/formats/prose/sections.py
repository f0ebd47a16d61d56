"""What a section of a review holds, going by its title."""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from rbtui.formats.prose.titles import read_title, severity_in, without_bold
from rbtui.formats.prose.wording import says_nothing_found, tone


class Holds(Enum):
    FINDINGS = auto()
    ADVICE = auto()  # recommendations, which may be new or may repeat the findings
    RECAP = auto()  # the findings again, as a plan or a verdict
    PRAISE = auto()
    RESOLVED = auto()
    BACKGROUND = auto()  # what changed, what was run, what was asked
    TOPIC = auto()  # remarks on one subject, good and bad
    UNKNOWN = auto()


_FAULTS = (
    r"issues?|findings?|bugs?|problems?|concerns?|risks?|defects?|vulnerabilit(?:y|ies)|flaws?|"
    r"weakness(?:es)?|nits?|nitpicks?|blockers?|warnings?|gaps?|smells?|violations?|regressions?|"
    r"suggestions?|improvements?|cons|debt|cleanups?|opportunities|shortcomings|mistakes"
)
# The first that fits holds. A phrase counts at the start or the end of a title.
_PHRASES = (
    (Holds.TOPIC, r"^regression (?:coverage|tests?|testing|checks?)$"),
    (Holds.TOPIC, r"(?:strengths|pros) (?:and )?(?:weaknesses|cons|concerns|issues)"),
    (
        Holds.FINDINGS,
        rf"^(?:{_FAULTS}) (?:\w+ ){{0,4}}(?:before merg\w+|questions)$|"
        r"(?:\w+ )?(?:medium|low|high) severity \w+$|"
        r"unresolved|unaddressed|still (?:open|present)|not (?:yet )?(?:fixed|addressed|resolved)|"
        r"(?:be|partially) (?:fixed|addressed|improved|better)|remaining (?:\w+ )?(?:issues|"
        r"findings)|(?:required|requested|suggested|recommended|needed) (?:changes?|fixes)|"
        r"not so good|(?:changes|fixes) (?:required|requested|needed)|to (?:improve|fix|address|"
        r"consider)|(?:fix|address|issues|required) before merg\w+|"
        rf"(?:{_FAULTS}) (?:and )?recommendations|recommendations (?:and )?(?:{_FAULTS})|"
        r"needs? (?:work|improvement|attention|fixing|changes)|what(?: s| is) (?:missing|wrong|"
        r"broken)",
    ),
    (
        Holds.RESOLVED,
        r"resolved|fixed|addressed|(?:previous(?:ly)?|prior|earlier)(?: \w+)?|false positives?|"
        r"dismissed|response to|^responses?$|refuted|rejected|withdrawn|non (?:issues?|findings?)|"
        r"ruled out|filtered out|not (?:flagged|issues|findings|bugs|an issue|a bug|reported)|"
        r"(?:fixes|changes) applied|(?:checked|considered|reviewed|verified) (?:and|but) \w+|"
        r"(?:\w+ )?fix(?:es)? (?:re )?verification|verification of (?:\w+ )?fixes|confirmations|"
        r"improvements (?:made|added)|已修复|已解决",
    ),
    (
        Holds.PRAISE,
        r"strengths?|positives?|praise|pros|kudos|highlights?|commendations?|well done|done well|"
        r"achievements|"
        r"(?:what|things) (?:\w+ ){0,4}(?:good|well|great|right|liked?|solid|works|working|"
        r"correct)|(?:the )?good|looks? (?:good|correct|fine|right)|strong points|excellent|"
        r"great|nice (?:work|touches)|(?:best )?practices (?:followed|observed)|verified|passed|"
        r"cleared|what(?: s| is) (?:tested|covered)|^what (?:i|we|was) (?:verified|confirmed)|"
        r"no (?:issues|concerns|findings)|(?:puntos|pontos|points|aspectos) (?:fuertes|fortes|"
        r"forts|positi\w+)|fortalezas|stärken|плюсы|优点|亮点|優點|良い点|장점|잘된 점",
    ),
    (
        Holds.RECAP,
        rf"summary (?:of|by) (?:\w+ )?(?:{_FAULTS}|recommendations|severity|actions)|summary table|"
        rf"(?:{_FAULTS}|recommendations?|severity) (?:summary|overview|index|count|matrix|"
        rf"at a glance)|"
        r"action (?:items?|plan|list)|actions?(?: required)?|next steps?|priorities|priority "
        r"(?:order|list|matrix|fixes|ranking|recommendations)|recommendations (?:by )?priority|"
        r"prioriti[sz]ed|roadmap|merge gate|"
        r"plan for|(?<!test )plan$|top \w+|(?:fix|remediation|implementation) (?:order|plan|"
        r"priority)|(?:suggested|recommended) (?:\w+ )?(?:order|priority)|quick wins|verdict|"
        r"conclusions?|decision|bottom line|final (?:\w+ )?\w+|overall(?: \w+)?|recommendation|"
        r"follow ups?|tl dr|merge readiness|production read\w+|immediate(?: \w+)?$|(?:short|medium|"
        r"long) term|(?:before|after|pre|post) (?:merg|push)\w*|conclusi[oó]n|conclusão|fazit|评价|"
        r"评估|下一步|决定|结论|总结|結論|まとめ|결론",
    ),
    (
        Holds.BACKGROUND,
        r"(?:open )?questions?|assumptions|residual (?:\w+ )?\w+|risk (?:assessment|level)|"
        r"risk (?:low|medium|high)$|"
        r"^remember$|out of scope|not (?:reviewed|covered|checked)|checklist|todo list|tasks|"
        r"what (?:i|we) did(?: not|n t) (?:check|review|verify|run|test)|"
        r"(?:key|main) (?:changes|improvements|features)|(?:code )?examples?(?: for .*)?$",
    ),
    (
        Holds.ADVICE,
        r"recommendations|recommended|future(?: \w+)?|recomendaciones|recomendações|"
        r"recommandations|empfehlungen|рекомендации",
    ),
    (
        Holds.FINDINGS,
        rf"{_FAULTS}|(?:must|should|could) (?:fix|address|change|improve)|nice to haves?|"
        rf"^(?:logic )?errors$|^consider$|worth considering|"
        r"(?:inline|review|line|specific|detailed) comments?|enhancements|missing(?: tests)?$|"
        r"problemas|problèmes|probleme|hallazgos|achados|sugerencias|sugestões|befunde|проблемы|"
        r"замечания|问题|建议|缺陷|风险|問題点?|指摘(?:事項)?|改善点|문제점?|이슈|개선 ?사항",
    ),
    (
        Holds.BACKGROUND,
        r"summary|overview|context|background|scope|introduction|walkthrough|description|purpose|"
        r"changes?|changed|changelog|modified|files(?: \w+)?|commits|what (?:\w+ ){0,3}(?:does|did|"
        r"checked)|(?:test|challenge|scan|check) (?:plan|results?|runs?|evidence)|"
        r"(?:full|test) suite|(?:tests?|commands|checks) (?:run|"
        r"performed|executed)|verification|^validation(?: results| performed)?$|how to (?:test|"
        r"verify)|method(?:ology)?|metrics|stat(?:istic)?s|scores?|scorecard|ratings?|references|"
        r"resources|appendix|legend|contents|acceptance criteria|requirements|compliance|status|"
        r"metadata|reviewed|sign off|resumen|resumo|résumé|zusammenfassung|概述|概要|摘要|范围|"
        r"요약|개요",
    ),
)
_CJK = re.compile(r"[\u3040-\u9fff\uac00-\ud7af]")
_PATTERNS = [
    (holds, re.compile(rf"^(?:{words})\b|\b(?:{words})$"), re.compile(words))
    for holds, words in _PHRASES
]
_TOPICS = (
    "security performance correctness quality code style testing tests test coverage documentation "
    "docs architecture design maintainability readability reliability accessibility error handling "
    "edge cases best practices type safety conventions consistency concurrency api ux ui logic "
    "dependencies configuration naming notes observations considerations feedback comments "
    "analysis assessment review compatibility privacy frontend backend database structure "
    "organization implementation miscellaneous misc robustness efficiency scalability remarks "
    "project user experience safety ci build integration unit data management practice accuracy "
    "standards validation"
)
_QUALIFIERS = (
    "a an the and or of for to in by with before after this my i s merge merging pr potential "
    "possible other additional general specific detailed details key main new open found "
    "identified areas area priority severity level non must should fix be small smaller few some "
    "things points items actionable confirmed technical significant noted not but worth aspects "
    "executive list remaining ordered per file immediate short long term lower higher required "
    "requiring attention"
)
_TOPIC_WORDS = frozenset(_TOPICS.split())
_COMMON_WORDS = _TOPIC_WORDS | frozenset(_QUALIFIERS.split())
ASIDE = re.compile(r"\([^()]{0,80}\)|（[^（）]{0,80}）")
_DISMISSED = re.compile(
    r"\b(?:don['’]t worry about|(?:safe to|can) ignore) th[eo]se\b|\(non-actionable\b", re.I
)
_LONGEST = 9  # words


class SectionKind(NamedTuple):
    holds: Holds
    generic: bool  # it has only words that any review could use, so it names no one fault


@lru_cache(maxsize=1024)
def section_of(line: str) -> SectionKind:
    title = read_title(line[:300])
    text = ASIDE.sub(" ", title.text)
    if not re.search(r"[^\W\d]", text) and (title.severity or title.marked) and not title.named:
        return SectionKind(Holds.FINDINGS, True)
    if says_nothing_found(text) and not title.number:
        return SectionKind(Holds.PRAISE, False)
    if _DISMISSED.search(title.text) and not title.number:
        return SectionKind(Holds.RESOLVED, True)
    first, *rest = re.split(r"[:：]| [-–—] ", without_bold(text), maxsplit=1)
    whole = _section(text)
    if rest and not whole.generic and (part := _section(first)).generic:
        # `Verdict: approve` is a verdict, but `Bug: the total is wrong` is one finding.
        is_one = part.holds in (Holds.FINDINGS, Holds.TOPIC, Holds.ADVICE)
        is_one |= first.strip().lower() == "action required"
        return SectionKind(Holds.UNKNOWN, False) if is_one else part
    if title.severity and whole.generic and whole.holds is Holds.TOPIC:
        return SectionKind(Holds.FINDINGS, True)
    return whole


def _section(text: str) -> SectionKind:
    words = re.findall(r"[^\W\d_]+", re.sub(r"`[^`]*+`", " codespan ", text.lower()))
    if not words or len(words) > _LONGEST:
        return SectionKind(Holds.UNKNOWN, False)
    phrase = " ".join(words)
    is_cjk = len(phrase) <= 8 and bool(_CJK.search(phrase))
    for holds, at_an_end, anywhere in _PATTERNS:
        found = (anywhere if is_cjk else at_an_end).search(phrase)
        if found:
            rest = phrase.replace(found[0], " ").split()
            generic = is_cjk or all(map(_is_common, rest))
            if not generic and found[0] == "missing" and len(rest) > 2:
                return SectionKind(Holds.UNKNOWN, False)  # `The parser is missing` is one finding
            # `Final batch is never sent` is no verdict.
            if not generic and holds is not Holds.FINDINGS and tone(" ".join(rest)) < 0:
                return SectionKind(holds if found.end() == len(phrase) else Holds.UNKNOWN, False)
            return SectionKind(holds, generic)
    if not all(map(_is_common, words)):
        return SectionKind(Holds.UNKNOWN, False)
    ranked = severity_in(phrase) or re.search(rf"\b(?:{_FAULTS})\b", phrase)
    return SectionKind(Holds.FINDINGS if ranked else Holds.TOPIC, True)


def _is_common(word: str) -> bool:
    return (
        word in _COMMON_WORDS
        or bool(severity_in(word))
        or any(anywhere.fullmatch(word) for _, _, anywhere in _PATTERNS)
    )
