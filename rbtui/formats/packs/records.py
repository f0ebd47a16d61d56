"""A pack's records: one JSON Lines file of each kind. Its first line names the columns.

The kinds and columns of each released format stay readable, whatever becomes of the database.
"""

import base64
import json
import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from itertools import count, islice
from typing import IO, Any, Literal, NamedTuple, TypeAlias, get_args

from rbtui.core import limits
from rbtui.core.errors import RbtuiError
from rbtui.core.records import Claim, Membership, PrKind, ReviewStatus, split_agent
from rbtui.core.scoring.metric_specs import STORED_COLUMNS
from rbtui.core.triage.verdicts import Kind
from rbtui.formats.common.reading import parse_json
from rbtui.formats.packs.archive import CHUNK, FORMAT

Row: TypeAlias = Sequence[Any]
Test: TypeAlias = Callable[[Any], object]
_BATCH = 2000


def _same(value: Any) -> Any:
    return value


class PackColumn(NamedTuple):
    """`fits` tests a value in the pack. `stored` and `packed` convert it, there and back."""

    fits: Test
    stored: Callable[[Any], Any] = _same
    packed: Callable[[Any], Any] = _same


def _is_text(value: Any) -> bool:
    return type(value) is str


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value) and abs(value) < 2**63


def _is_time(value: Any) -> bool:
    moment = datetime.fromisoformat(value)
    return moment.tzinfo is not None and moment.year < 9000  # later verdicts must fit after it


def _whole(low: int = 0, high: int = 2**62) -> PackColumn:
    return PackColumn(lambda value: type(value) is int and low <= value <= high)


def _text(longest: int) -> PackColumn:
    return PackColumn(lambda value: type(value) is str and len(value) <= longest)


def _one_of(choices: Any) -> PackColumn:
    return PackColumn(get_args(choices).__contains__)


def _maybe(column: PackColumn) -> PackColumn:
    return PackColumn(lambda value: value is None or column.fits(value))


def _json(fits: Test) -> PackColumn:
    """The database holds it as JSON text."""
    encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
    return PackColumn(fits, encode, json.JSONDecoder(parse_constant=lambda _: None).decode)


def _object(others: Test = lambda _: True, **known: Test) -> Test:
    return lambda value: (
        type(value) is dict and all(known.get(name, others)(item) for name, item in value.items())
    )


def _list(fits: Test) -> Test:
    return lambda value: type(value) is list and all(map(fits, value))


def _is_flag(value: Any) -> bool:
    return type(value) is bool


TEXT, NUMBER, TIME = PackColumn(_is_text), PackColumn(_is_number), PackColumn(_is_time)
NAME = PackColumn(lambda value: type(value) is str and 0 < len(value) <= 1000 and "\0" not in value)
AGENT = PackColumn(lambda value: NAME.fits(value) and split_agent(value))
SHA = PackColumn(lambda value: type(value) is str and not value.strip("0123456789abcdefABCDEF"))
FLAG, COUNT, ROUND = _whole(0, 1), _whole(), _whole(1, 1_000_000)
SHARE = _maybe(PackColumn(lambda value: _is_number(value) and 0 <= value <= 1))
LINE = _maybe(_whole(0, limits.MAX_LINE_NUMBER))
STATUS = _one_of(ReviewStatus)
OBJECT = _json(_object())
USAGE = _json(_object(_is_number))
_LABEL_WORDS = "severity category scope difficulty context_required"
_LABEL_REASONS = "reason severity_reason category_reason"
LABEL = _json(
    _object(
        lambda _: False,
        valid=_is_flag,
        actionable=_is_flag,
        **dict.fromkeys([*_LABEL_WORDS.split(), *_LABEL_REASONS.split()], _is_text),
    )
)
_FINDING = {
    "position": COUNT,
    "message": _text(limits.MAX_MESSAGE_CHARS),
    "file": _maybe(_text(limits.MAX_PATH_CHARS)),
    "start_line": LINE,
    "end_line": LINE,
    "producer": TEXT,
    **dict.fromkeys(("severity", "rule", "cwe", "suggestion"), _maybe(TEXT)),
    "label": LABEL,
    "source": OBJECT,
    "details": OBJECT,
}
_REVIEW = {"pr_key": NAME, "agent": AGENT, "round": ROUND}
_SCORED = {"set_name": NAME, "judge": NAME, "judge_fingerprint": TEXT, "golden_hash": TEXT}

# In this order, each record refers only to those before it.
KINDS: dict[str, dict[str, PackColumn]] = {
    "settings": {"name": NAME, "value": _json(lambda _: True)},
    "pull_requests": {
        "key": NAME,
        "repo": TEXT,
        "nwo": TEXT,
        "number": COUNT,
        "base": SHA,
        "head": SHA,
        **dict.fromkeys(("title", "body", "url", "language"), TEXT),
        **dict.fromkeys(
            ("lines_added", "lines_removed", "files_changed", "repo_size_kb"), _maybe(COUNT)
        ),
        "has_golden": FLAG,
        "kind": _one_of(PrKind),
        "landed": SHA,
    },
    "sets": {"name": NAME},
    "set_members": {"name": NAME, "pr_key": NAME},
    "mined_prs": {"set_name": NAME, "pr_key": NAME, "last_commit": SHA},
    "golden": {
        "id": NAME,
        "pr_key": NAME,
        "membership": _one_of(Membership),
        "imported": FLAG,
        **_FINDING,
    },
    "golden_log": {
        "pr_key": NAME,
        "author": TEXT,
        "summary": TEXT,
        "created_at": TIME,
        "origin": _one_of(Literal["", "benchmark", "file"]),
        "import_hash": SHA,
    },
    "agents": {"address": AGENT, "spec": OBJECT},
    "configurations": {"agent": AGENT, "prompt": TEXT, "note": TEXT},
    "runs": {"agent": AGENT, "round": ROUND, "created_at": TIME},
    "reviews": {
        **_REVIEW,
        "status": STATUS,
        "duration_ms": _maybe(NUMBER),
        "usage": USAGE,
        "details": _json(_object(configuration=_object(), definition=_is_text, error=_is_text)),
    },
    "findings": {"id": NAME, **_REVIEW, **_FINDING},
    "outside_findings": {**_REVIEW, **_FINDING},
    "claims": {"finding_id": NAME, "pr_key": NAME, "claim_id": NAME},
    "attempts": {
        **_REVIEW,
        "number": COUNT,
        "ended_at": TIME,
        "status": STATUS,
        "exit_code": _maybe(_whole(-(2**62))),
        "duration_ms": _maybe(NUMBER),
        "error": TEXT,
        "usage": USAGE,
        "log": TEXT,
        "output": PackColumn(
            _is_text, base64.b64decode, lambda data: base64.b64encode(data).decode()
        ),
    },
    "judges": {
        "id": COUNT,
        "name": NAME,
        "fingerprint": TEXT,
        "details": _json(_object(models=_object(), prompts=_object(), servers=_list(_is_text))),
        "current": FLAG,
    },
    "comparisons": {
        "finding_id": TEXT,
        "judge_id": COUNT,
        "golden_id": TEXT,
        "linked": _maybe(FLAG),
        "probability": SHARE,
        "reason": TEXT,
        "judged_at": COUNT,
        "input_hash": SHA,
    },
    "assessments": {
        "finding_id": TEXT,
        "judge_id": COUNT,
        "label": LABEL,
        "probability": SHARE,
        "error": TEXT,
        "judged_at": COUNT,
        "input_hash": SHA,
        "context_hash": SHA,
    },
    "hosted_coverage": {
        "judge": NAME,
        "pr_key": NAME,
        "agent": TEXT,
        "golden_id": TEXT,
        "covered": FLAG,
    },
    "decisions": {
        "uid": NAME,
        "pr_key": NAME,
        "kind": _one_of(Kind),
        "subject": TEXT,
        "value": _json(lambda value: type(value) in (bool, str)),
        **dict.fromkeys(("other", "reason", "author"), TEXT),
        "created_at": TIME,
        "origin": TEXT,
        "settles": _json(_list(_is_text)),
        **{name: _maybe(_FINDING[name]) for name in Claim._fields},
    },
    "standing_rules": {
        "uid": NAME,
        **dict.fromkeys(("nwo", "tool", "rule", "path", "verdict", "reason", "author"), TEXT),
        "created_at": TIME,
        "withdrawn_at": _maybe(TIME),
    },
    "score_snapshots": {
        "snapshot": COUNT,
        "taken_at": TIME,
        "occasion": TEXT,
        **_SCORED,
        "agent": AGENT,
        "rank": _maybe(COUNT),
        **dict.fromkeys(("rounds", "pr_count", "pending_count"), COUNT),
        **dict.fromkeys(STORED_COLUMNS, _maybe(NUMBER)),
        "bounds": OBJECT,
        "counts": OBJECT,
        "blind": _maybe(FLAG),
    },
    "publications": {
        "uid": NAME,
        **_SCORED,
        "name": NAME,
        "agent": AGENT,
        **dict.fromkeys(("rounds", "pr_count", "configurations_tried"), COUNT),
        **dict.fromkeys(("grounded_f", "grounded_recall"), NUMBER),
        "approved_by": TEXT,
        "published_at": TIME,
        "blind": _maybe(FLAG),
    },
}

_NEW_KINDS = ("configurations", "outside_findings", "claims", "standing_rules")
_NEW_COLUMNS = {
    "pull_requests": ("kind", "landed"),
    "golden": ("details",),
    "golden_log": ("origin", "import_hash"),
    "findings": ("details",),
    "comparisons": ("input_hash",),
    "assessments": ("input_hash", "context_hash"),
    "decisions": Claim._fields,
    "score_snapshots": ("blind",),
    "publications": ("blind",),
}
_FORMAT_1 = {
    kind: {
        name: column for name, column in columns.items() if name not in _NEW_COLUMNS.get(kind, ())
    }
    for kind, columns in KINDS.items()
    if kind not in _NEW_KINDS
} | {"mined_prs": {"set_name": NAME, "pr_key": NAME, "landed": SHA, "last_commit": SHA}}
KINDS_BY_FORMAT = {1: _FORMAT_1, FORMAT: KINDS}


def member_of(kind: str) -> str:
    return f"records/{kind}.jsonl"


def write_records(kind: str, rows: Iterable[Row]) -> Iterator[bytes]:
    """Rows from the database, as pieces of a file. What could not be read back stops it here."""
    columns, rows = KINDS[kind], iter(rows)
    converters = [column.packed for column in columns.values()]
    encode = json.JSONEncoder(separators=(",", ":")).encode
    yield encode(list(columns)).encode() + b"\n"
    # Logs can be large, so they go one at a time.
    while batch := list(islice(rows, 1 if kind == "attempts" else _BATCH)):
        lines = []
        for row in batch:
            values = [convert(value) for convert, value in zip(converters, row, strict=True)]
            line = encode(values) + "\n"
            misfit = "length" if len(line) > limits.MAX_FILE_BYTES else _misfit(columns, values)
            if misfit:
                raise RbtuiError(
                    f"One of the {kind} ({str(row[0])[:80]}) cannot be packed, for its {misfit}.",
                    "Leave it out with --set or --pr, or without --logs.",
                )
            lines.append(line)
        yield "".join(lines).encode()


def read_records(
    kind: str, columns: Mapping[str, PackColumn], stream: IO[bytes], name: str
) -> Iterator[list[Row]]:
    """Checked rows as the database takes them, in batches of bounded size."""
    converters = [(i, c.stored) for i, c in enumerate(columns.values()) if c.stored is not _same]
    batch: list[Row] = []
    size = 0
    for number in count(1):
        line = stream.readline(limits.MAX_FILE_BYTES + 1)
        if not line and number > 1:
            break
        try:
            values = _parse(line)
            if number == 1:
                if values != list(columns):
                    raise ValueError("these are not its columns")
                continue
            if misfit := _misfit(columns, values):
                raise ValueError(f"its {misfit} is not valid")
            for index, convert in converters:
                values[index] = convert(values[index])
        except (ValueError, RbtuiError) as error:
            problem = error.cause if isinstance(error, RbtuiError) else str(error)
            raise RbtuiError(
                f"{name}, {member_of(kind)}, line {number}: {problem.rstrip('.')}. "
                "Nothing was imported.",
                "Make the pack again with `rbtui pack create`.",
            ) from None
        batch.append(values)
        size += len(line)
        if size > CHUNK:
            yield batch
            batch, size = [], 0
    yield batch


def _parse(line: bytes) -> Any:
    if len(line) > limits.MAX_FILE_BYTES:
        raise ValueError(f"it is longer than {limits.MAX_FILE_BYTES // CHUNK} MiB")
    text = line.decode()
    if len(line) > CHUNK or line.count(b"[") + line.count(b"{") > limits.MAX_NESTING:
        documents = parse_json(text, "it")  # slower, and holds nesting and memory to the limits
        return documents[0].value if len(documents) == 1 else None
    return json.loads(text)


def _misfit(columns: Mapping[str, PackColumn], values: Any) -> str:
    """The name of the first column whose value is wrong."""
    if type(values) is not list or len(values) != len(columns):
        return "number of values"
    for (name, column), value in zip(columns.items(), values, strict=True):
        try:
            if not column.fits(value):
                return name
        except (ValueError, TypeError, OverflowError, RbtuiError):
            return name
    return ""
