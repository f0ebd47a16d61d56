"""The labelled parts of a finding, such as `**File:** app.py` and `Impact: ...`."""

import re
from collections import defaultdict
from typing import NamedTuple

from rbtui.formats.common.node import fold
from rbtui.formats.prose.file_names import leading_place
from rbtui.formats.prose.sections import Holds, section_of
from rbtui.formats.prose.titles import tag_severity, undecorated, without_bold

_NAMES = {
    "place": "file, files, file(s), location, locations, location(s), where, path, affected file, "
    "affected files, files affected, affected, affected code, file/line, file:line, file & line, "
    "file and line, file/lines, file path, filename, code location, loc, anchor, affected "
    "locations, archivo, archivos, ubicación, arquivo, arquivos, local, fichier, fichiers, datei, "
    "файл, 文件, 位置, 檔案, 涉及文件, ファイル, 場所, 該当箇所, 파일, 위치",
    "lines": "line, lines, line(s), line number, line numbers, line range, affected lines, línea, "
    "líneas, linha, linhas, ligne, zeile, строка, 行号, 行, 라인",
    "severity": "severity, priority, risk level, level, criticality, severidad, severidade, "
    "sévérité, schweregrad, 严重程度, 严重性, 级别, 优先级, 重要度, 심각도",
    "category": "category, type, kind, dimension, categoría, categoria, 类别, 类型",
    "rule": "rule, rule id",
    "rating": "confidence, effort, likelihood, cvss, cwe, owasp, id",
    "status": "status",
    "problem": "issue, problem, description, finding, concern, what, what's wrong, "
    "bug, title, comment, observation, defect, vulnerability, problema, problème, "
    "descripción, descrição, проблема, 问题, 问题描述, 問題程式碼, 问题代码, 描述, 問題, 문제",
    "fix": "fix, suggestion, recommendation, suggested fix, recommended fix, proposed fix, "
    "solution, remediation, mitigation, suggested change, action, how to fix, advice, fix "
    "required, example fix, required fix, required change, fix suggestion, recommended action, "
    "recommended, suggested, better, improvement, resolution, minimal fix, fix direction, "
    "solución, solução, sugerencia, sugestão, correção, correction, решение, 建议, 修复, 修复建议, "
    "修復, 建議修復, 改善建議, 改进建议, 建議, 修正案, 제안, 수정",
    "evidence": "evidence, reference, references, ref, refs, source, code, current code, snippet, "
    "function, method, component, 证据",
    "detail": "impact, risk, why, why it matters, why this matters, why it's a problem, detail, "
    "details, explanation, reason, reasoning, rationale, root cause, cause, example, exploit, "
    "exploit scenario, attack scenario, failure scenario, scenario, repro, reproduction, "
    "steps to reproduce, proof of concept, current, before, after, expected, actual, context, "
    "current behavior, expected behavior, consequence, consequences, effect, trigger, symptom, "
    "symptoms, benefit, benefits, note, impacto, 影响, 原因, 影響, 영향",
}
_KINDS = {fold(name): kind for kind, names in _NAMES.items() for name in names.split(", ")}
# These say nothing that the finding's own fields do not.
METADATA = ("place", "lines", "severity", "category", "rule", "rating", "status")
_LABEL = re.compile(
    r"[*_]?(?P<name>file:line|[^\W\d][^:：`\n]{0,30}?(?: \([^()\n]{1,200}\))?)[*_]?(?:[:：](?!//|"
    r"\d)|$)",
    re.I,
)
_BOLD_LABEL = re.compile(r"\*\*(?P<name>[^*\n]{1,30})\*\*")
_NEXT_LABEL = re.compile(
    r" [|·•] | (?=\*\*[\w ()]{2,20}(?::\*\*|\*\*:))|[,;] (?=[A-Z][a-z]{3,10}: )"
)


class Labelled(NamedTuple):
    kind: str
    value: str


def label_kind(name: str) -> str:
    short = re.split(r" [(—–]| option ", name.lower().removeprefix("the "))[0]
    return _KINDS.get(fold(name)) or _KINDS.get(fold(short), "")


def split_label(text: str) -> tuple[str, str]:
    """The name and the value, whether or not the name is a known one."""
    text = undecorated(text)
    bold = _BOLD_LABEL.match(text)
    if bold and label_kind(bold["name"]):
        return bold["name"].strip(":："), text[bold.end() :].lstrip(" :：—–\n")
    text = undecorated(without_bold(text))
    match = _LABEL.match(text)
    return (match["name"], text[match.end() :].strip()) if match else ("", text)


def rank_of_label(text: str) -> str | None:
    """The severity in `issue (blocking): ...`."""
    return tag_severity(split_label(text)[0].partition("(")[2])


def labels_in(text: str) -> list[Labelled]:
    """None, unless the text starts with one. Short ones may share a line."""
    name, value = split_label(text)
    kind = label_kind(name)
    if kind not in METADATA:
        return [Labelled(kind, value)] if kind else []
    found = [(kind, [""])]
    for at, part in enumerate(_NEXT_LABEL.split(text, maxsplit=12)):
        name, value = split_label(part)
        if at and label_kind(name) and value:
            found.append((label_kind(name), [value]))
        else:
            found[-1][1].append(part if at else value)
    return [Labelled(kind, " ".join(values).strip(" |·")) for kind, values in found]


def reviews_labels(lines: list[str]) -> dict[str, str]:
    """The kind of each label that comes again and again, in whatever words or language."""
    values: dict[str, list[str]] = defaultdict(list)
    for line in lines:
        if "**" in line:
            name, value = split_label(line.lstrip(" -")[:200])
            values[name].append(value)
    kinds = {}
    for name, given in values.items():
        if not name or len(given) < 2 or leading_place(name):
            continue
        holds, generic = section_of(name)
        places = sum(bool((one := leading_place(value)) and len(one.rest) < 30) for value in given)
        if 2 * places > len(given) and holds is not Holds.FINDINGS:
            kinds[name] = "place"
        elif len(given) > 2 and not generic:
            kinds[name] = "detail"
    return kinds
