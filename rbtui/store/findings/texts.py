"""What every finding in a workspace says, whatever its owner, verdict or membership."""

from typing import TypeAlias

from rbtui.store.connection import Connection

# File, first and last line, message, producer, rule and CWE.
FindingText: TypeAlias = tuple[str | None, int | None, int | None, str, str, str | None, str | None]
_COLUMNS = "file, start_line, end_line, message, producer, rule, cwe"


def finding_texts(connection: Connection, pr_key: str) -> list[FindingText]:
    """A PR's golden findings and agents', with scanners' alarms outside the change."""
    return connection.rows(
        f"""SELECT {_COLUMNS} FROM findings WHERE pr_key = ?
        UNION ALL SELECT {_COLUMNS} FROM outside_findings WHERE pr_key = ?""",
        [pr_key, pr_key],
    )
