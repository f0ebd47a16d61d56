"""The report as Markdown, and its tables as CSV."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from rbtui.core.analysis.sections import ListItem, Section
from rbtui.core.golden.bugs import bug_json
from rbtui.core.progress import Flow
from rbtui.core.scoring.metrics import COLUMNS
from rbtui.core.scoring.outcomes import Slice
from rbtui.core.secrets.masking import Mask
from rbtui.core.triage.reviewer_labels import stated_label
from rbtui.flows.analysis.board_table import board_json, board_section
from rbtui.flows.analysis.changes.peoples_words import PeoplesWords
from rbtui.flows.analysis.combinations import best_combinations, combinations_section
from rbtui.flows.analysis.costs import costs_json, team_costs
from rbtui.flows.analysis.set_analysis import analyse_set
from rbtui.flows.analysis.versions.publish import approvals
from rbtui.flows.analysis.vulnerabilities.grid import read_grid
from rbtui.flows.analysis.vulnerabilities.tables import grid_table
from rbtui.flows.masking import learn_mask
from rbtui.flows.reports.build import ReportOptions, analyse
from rbtui.flows.reports.opening import figure_notes
from rbtui.flows.scoring.case_cache import CaseCache
from rbtui.flows.scoring.cases import Case
from rbtui.flows.scoring.estimates import ESTIMATED
from rbtui.flows.scoring.intervals import intervals
from rbtui.flows.scoring.results import View
from rbtui.formats.common.private_file import save_text
from rbtui.formats.reports.markdown_text import write_sections
from rbtui.formats.reports.spreadsheet import BYTE_ORDER_MARK, write_csv

CSV_TABLES = ("scores", "costs", "findings", "vulnerabilities")
_FINDING_COLUMNS = (
    "pr_key", "agent", "round", "status", "duplicate", "severity", "category", "checked",
    "finding_id", "golden_id",
)  # fmt: skip
_QUOTING_COLUMNS = ("file", "start_line", "end_line", "message", "golden_message")
# What the filters count, where that differs from what the reviewer or a person said.
_SCORED_COLUMNS = ("scored_severity", "scored_category")
_ORIGIN_COLUMNS = ("pr_kind", "bug_id", "cwe")  # the last two are the matched golden finding's
_PEOPLES_COLUMNS = ("reason", "tags", "notes")  # with --no-code, only the first


def markdown_text(cache: CaseCache, view: View, options: ReportOptions) -> Flow[str]:
    mask = yield from learn_mask(cache.workspace)
    summary, drawn, known, *_ = yield from analyse(cache, view, options, mask)
    top = summary.opening
    trust = [*map(" ".join, top.trust), *top.caveats]
    table = board_section(drawn, known, "Leaderboard")
    together = combinations_section(best_combinations(cache, drawn.board))
    blocks = [
        write_sections([Section(summary.title, [summary.heading])], 1),
        write_sections(
            [
                Section(top.headline, [*top.reasons, top.step]),
                *([top.table] if drawn.board.rows else []),
                Section("How far to trust this", items=list(map(ListItem, trust))),
                *([together] if len(drawn.board.rows) > 1 else []),
                replace(table, notes=[*table.notes, *figure_notes(drawn.board)]),
            ],
            2,
        ),
    ]
    for chapter in [*summary.chapters, summary.provenance]:
        blocks += [write_sections([Section(chapter.title)], 2), write_sections(chapter.sections, 3)]
    return "\n\n".join(blocks) + "\n"


def csv_text(cache: CaseCache, view: View, table: str, no_code: bool = False) -> Flow[str]:
    """One of CSV_TABLES."""
    mask = yield from learn_mask(cache.workspace)
    if table == "vulnerabilities":
        return write_csv(*grid_table((yield from read_grid(cache, view, mask)), mask, no_code))
    findings: list[dict[str, Any]] = []

    def collect(case: Case) -> None:
        findings.extend(_findings(case, view.slice, mask, no_code))

    analysis = yield from analyse_set(
        cache, view, mask=mask, visit=collect if table == "findings" else None
    )
    board = analysis.board
    if table == "findings":
        scored = {summary.pr.key for summary in board.prs}
        headers = _FINDING_COLUMNS + (() if no_code else _QUOTING_COLUMNS)
        headers += _SCORED_COLUMNS + _ORIGIN_COLUMNS + _PEOPLES_COLUMNS[: 1 if no_code else None]
        return _csv(headers, [row for row in findings if row["pr_key"] in scored])
    if table == "costs":
        minutes = board.minutes
        rows = [
            _flat(costs_json(analysis, costs, minutes), list(costs.figures))
            | {"missed_security_count": len(costs.missed_security)}
            for costs in team_costs(analysis, minutes)
        ]
    else:
        scores = board_json(intervals(board), approvals(cache, view.set_name))
        rows = [_flat(row, COLUMNS) | dict(_uncertainty(row)) for row in scores]
    return _csv(list(rows[0]) if rows else ["agent"], rows)


def save(text: Flow[str], path: Path, *, spreadsheet: bool = False) -> Flow[None]:
    save_text(path, [BYTE_ORDER_MARK if spreadsheet else "", (yield from text)])


def _csv(headers: Sequence[str], rows: Sequence[Mapping[str, Any]]) -> str:
    return write_csv(headers, ([row[name] for name in headers] for row in rows))


def _flat(row: Mapping[str, Any], figures: Sequence[str]) -> dict[str, Any]:
    """A JSON row's plain values, then each figure's least and most, which differ while pending."""
    flat = {name: value for name, value in row.items() if not isinstance(value, dict | list)}
    for name in figures:
        flat[f"{name}_least"], flat[f"{name}_most"] = row["bounds"].get(name, [row[name]] * 2)
    return flat


def _uncertainty(row: Mapping[str, Any]) -> Iterator[tuple[str, float | None]]:
    for column in COLUMNS:
        low, high = row["intervals"][column] or (None, None)
        yield f"{column}_interval_low", low
        yield f"{column}_interval_high", high
        yield f"{column}_spread", row["spread"][column]
    for column in ESTIMATED:
        for part, ending in (("value", ""), ("low", "_low"), ("high", "_high")):
            yield f"{column}_estimate{ending}", row["estimates"].get(column, {}).get(part)


def _findings(case: Case, within: Slice, mask: Mask, no_code: bool) -> list[dict[str, Any]]:
    rows, words = [], PeoplesWords(case, mask, no_code)
    columns = (
        _FINDING_COLUMNS + _QUOTING_COLUMNS + _SCORED_COLUMNS + _ORIGIN_COLUMNS + _PEOPLES_COLUMNS
    )
    golden_messages = [mask.text(entry.finding.message, case.pr.key) for entry in case.golden]
    for run, review in case.shown.items():
        for one in review.findings:
            if not within.may_count(one.outcomes):
                continue
            finding, label = one.finding, one.label
            golden = None if one.claimed is None else case.golden[one.claimed].finding
            stated = label if golden else stated_label(finding, case.evidence.verdicts)
            values = (
                case.pr.key, run.agent, run.round, one.status, one.duplicate,
                stated.severity or label.severity, stated.category or label.category, one.checked,
                finding.id, golden and golden.id, finding.file, finding.start_line,
                finding.end_line, mask.text(finding.message, case.pr.key),
                None if one.claimed is None else golden_messages[one.claimed],
                label.severity, label.category, case.pr.kind,
                *(bug_json(golden).values() if golden else (None, None)),
                words.reason_for(one), ", ".join(words.tags(golden) if golden else ()),
                "\n".join(words.notes(finding)),
            )  # fmt: skip
            rows.append(dict(zip(columns, values, strict=True)))
    return rows
