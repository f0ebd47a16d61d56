"""Which column or key holds which field of a finding, by its name or by `--map`."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from rbtui.core.errors import RbtuiError
from rbtui.formats.common.items import Reading
from rbtui.formats.common.node import Node
from rbtui.formats.common.table import Columns, header_key, match_fields

_NAMES = {
    "message": "message description comment body text details detail issue_description "
    "finding_description explanation finding issue problem msg review_comment note "
    "observation vulnerability summary title",
    "title": "title summary finding issue finding_title issue_title vulnerability headline "
    "problem observation",
    "file": "file path filename file_path relative_path source_file affected_file relevant_file "
    "files affected_files file_line location locations code_location where",
    "line": "start_line line line_start line_number line_no line_num from_line first_line "
    "begin_line lines line_numbers line_range affected_lines lines.start lines.begin "
    "line_range.start start",
    "end_line": "end_line line_end to_line last_line end_line_number lines.end line_range.end end",
    "severity": "severity severity_level issue_severity priority level risk_level risk_rating risk "
    "criticality",
    "category": "category",
    "valid": "tp_fp fp_tp valid validity verdict is_valid true_positive is_true_positive tp "
    "true_false_positive triage triage_status triage_result disposition confirmed real is_real "
    "real_bug is_bug correct accepted vulnerable is_vulnerable",
    "false_positive": "false_positive is_false_positive false_p fp is_fp rejected invalid "
    "not_a_bug dismissed",
    "duplicate": "duplicate is_duplicate duplicate_of dup",
    "status": "resolution status state dismissed_reason review_status finding_status issue_status "
    "display_status outcome decision",
    "reason": "tp_fp_justification justification reason",
    "scope": "scope",
    "difficulty": "difficulty",
    "context": "context_required",
    "rule": "rule rule_id check_id test_id check_name check",
    "cwe": "cwe cwe_id cwes cwe_ids",
    "suggestion": "suggestion suggested_fix fix_suggestion recommendation recommended_fix "
    "remediation mitigation fix",
    "ticket": "issue_key ticket",
    "producer": "producer reviewer author auditor tool",
    "agent": "agent",
    "pr_key": "pr_key",
    "pr": "pr_url pr pr_number pull_request mr merge_request",
    "repo": "repo repository nwo",
    "commit": "commit commit_sha sha head",
    "round": "round round_number",
    "run": "run trial attempt",
}
COLUMNS = {field: names.split() for field, names in _NAMES.items()}
LIST = "findings"  # the list or the sheets that hold the findings
FIELDS = (*COLUMNS, LIST)
# Every column with one of these fields' names is read. Of another field's, only the best is.
_SEVERAL = ("file", "line", "end_line", "valid", "false_positive", "duplicate", "status", "cwe")
_FIELD_OF = {header_key(name): field for field in _SEVERAL for name in COLUMNS[field]}
_KNOWN = {header_key(name) for names in COLUMNS.values() for name in names}
# Objects that only group a finding's fields, and the keys that hold an object's own value.
_GROUP = re.compile(
    r"(?:locations?|code_?location|loc|position|place|range|region|span|source|sink|instances"
    r"|occurrences|finding|issue|fields|details|metadata|status|triage)\.",
    re.IGNORECASE,
)
_OWN_VALUE = re.compile(r"\.(?:name|value|text|login)\Z", re.IGNORECASE)
_BLANKS = ("", "-", "–", "—", "n/a", "na", "none", "null", "nan", "#n/a")
_SPREADSHEET_ERROR = re.compile(r"#(?:[A-Z][A-Z /0]{2,14}!|NAME\?)|Err:5\d\d")

Choice = Mapping[str, Sequence[int]]  # for each field, the positions of its names, best first


class Cell(NamedTuple):
    name: str
    node: Node

    @property
    def blank(self) -> bool:
        value = self.node.value
        return value in (None, []) or (isinstance(value, str) and value.strip().lower() in _BLANKS)

    @property
    def words(self) -> list[str]:
        """Its value, or each plain value of its list."""
        nodes = self.node.each() if isinstance(self.node.value, list) else [self.node]
        return [node.word() for node in nodes if not isinstance(node.value, dict | list)]


def listing(names: Iterable[str]) -> str:
    distinct = [name[:60] for name in dict.fromkeys(names) if name]
    return ", ".join([*distinct[:40], *(["…"] if len(distinct) > 40 else [])]) or "nothing"


def map_option(field: str, name: str) -> str:
    """As it is typed in a shell."""
    return f"--map {shlex.quote(f'{field}={name[:60]}')}"


def same_name(name: str, wanted: str) -> bool:
    return header_key(name) == header_key(wanted)


def list_names(wanted: str) -> list[str]:
    return [name.strip() for name in wanted.split(",") if name.strip()]


def check_fields(reading: Reading) -> None:
    for field in reading.options.field_names:
        if field not in FIELDS:
            raise RbtuiError(
                f"--map names the field {field[:40]!r}, which is unknown.",
                f"Use one of: {', '.join(FIELDS)}.",
            )


def check_names(reading: Reading, names: Sequence[str], lists: Sequence[str] = ()) -> None:
    """Whatever `--map` names must be there."""
    check_fields(reading)
    for field, wanted in reading.options.field_names.items():
        choices, kind = (lists, "list or sheet") if field == LIST else (names, "column or key")
        for one in filter(None, list_names(wanted) if field == LIST else [wanted]):
            if not any(same_name(name, one) for name in choices):
                raise RbtuiError(
                    f"{reading.name} has no {kind} {one[:60]!r} to read {field} from.",
                    f"It has: {listing(choices)}.",
                )


def columns_for(mapped: Mapping[str, str]) -> Columns:
    named = {field: [name] for field, name in mapped.items() if name and field != LIST}
    return named | {field: names for field, names in COLUMNS.items() if field not in mapped}


def _plain(name: str) -> str:
    """`location.start.line` is `start.line`, and `priority.name` is `priority`."""
    name = name[:200]
    while header_key(name) not in _KNOWN and (group := _GROUP.match(name)):
        if header_key(own := _OWN_VALUE.sub("", name)) in _KNOWN:
            return own
        name = name[group.end() :]
    return name if header_key(name) in _KNOWN else _OWN_VALUE.sub("", name)


@lru_cache(maxsize=256)
def _choose(names: tuple[str, ...], mapped: tuple[tuple[str, str], ...]) -> Choice:
    choice: dict[str, list[int]] = {}
    for field, wanted in mapped:
        alike = [at for at, name in enumerate(names) if wanted and same_name(name, wanted)]
        exact = [at for at in alike if names[at].casefold() == wanted.casefold()]
        if alike and field != LIST:
            choice[field] = exact or alike
    taken = {at for positions in choice.values() for at in positions}
    plain = ["" if at in taken else _plain(name) for at, name in enumerate(names)]
    keys = list(map(header_key, plain))
    if "issuekey" in keys or keys.count("comment") > 1:  # a tracker's comments are a discussion
        plain = ["" if key == "comment" else name for name, key in zip(plain, keys, strict=True)]
    free = {field: own for field, own in COLUMNS.items() if field not in dict(mapped)}
    for field, best in match_fields(plain, free).items():
        others = (
            at
            for at, key in enumerate(keys)
            if at != best
            and (_FIELD_OF.get(key) == field or names[at].lower() == names[best].lower())
        )
        choice[field] = [best, *others]
    return choice


def choose(names: Sequence[str], mapped: Mapping[str, str]) -> Choice:
    return _choose(tuple(names), tuple(mapped.items()))


def fields_of(names: Sequence[str]) -> dict[str, int]:
    """For each field that a table's headers name, the position of its best column."""
    return {field: positions[0] for field, positions in choose(names, {}).items()}


class Row:
    """A table's row or a JSON record. `inherited` is what its sheet or its wrapper says of it."""

    def __init__(
        self,
        node: Node,
        cells: Sequence[Cell],
        mapped: Mapping[str, str],
        inherited: Mapping[str, list[Cell]] | None = None,
    ) -> None:
        self.node, self.cells, self.mapped = node, cells, mapped
        self.inherited = inherited or {}
        self.choice = choose([cell.name for cell in cells], mapped)

    def has(self, *fields: str) -> bool:
        return any(field in self.choice or field in self.inherited for field in fields)

    def named(self, field: str) -> list[Cell]:
        return [self.cells[at] for at in self.choice.get(field, ())]

    def filled(self, field: str) -> list[Cell]:
        cells = [cell for cell in self.named(field) if not cell.blank]
        for cell in cells:
            value = cell.node.value
            if isinstance(value, str) and _SPREADSHEET_ERROR.fullmatch(value):
                raise cell.node.error(
                    f"the cell holds {value} in place of a value",
                    "Correct its formula, and save the file from a spreadsheet program.",
                )
        return cells or self.inherited.get(field, [])

    def cell(self, field: str) -> Cell:
        cells = self.filled(field)
        if any(other.node.value != cells[0].node.value for other in cells[1:]):
            raise self.node.error(f"two columns are headed {cells[0].name!r}", "Rename one.")
        return cells[0] if cells else Cell("", Node(None, self.node.name))

    def word(self, field: str) -> str:
        return next(iter(self.cell(field).words), "") if self.has(field) else ""

    def unread(self) -> list[Cell]:
        read = {at for positions in self.choice.values() for at in positions}
        return [cell for at, cell in enumerate(self.cells) if at not in read]

    def either(self, field: str, problem: str, *cells: Cell) -> RbtuiError:
        """The refusal for a field that could be in any of these cells."""
        options = " or ".join(dict.fromkeys(map_option(field, cell.name) for cell in cells))
        return self.node.error(problem, f"Say which to read with {options}.")

    def report(self, reading: Reading) -> None:
        """Records for the receipt what each field was read from."""
        for field in {**self.choice, **self.inherited}:
            for cell in self.named(field) or self.inherited[field]:
                known = reading.fields.get(field, "")
                if cell.name[:60] not in known.split(", ") and len(known) < 200:
                    reading.fields[field] = f"{known}, {cell.name[:60]}".removeprefix(", ")
