"""A new table or column must be packed, or be listed as staying behind."""

from rbtui.formats.packs.records import KINDS
from rbtui.store.packs.dump import LOCAL_TABLES
from rbtui.store.packs.incoming import receiving

# Row numbers that mean nothing in another workspace, a hash that is worked out again, and an
# approval that must be given again.
LOCAL_COLUMNS = {
    "sets": {"id"},
    "set_members": {"set_id"},
    "runs": {"id"},
    "reviews": {"run_id"},
    "findings": {"run_id", "input_hash"},
    "outside_findings": {"run_id"},
    "golden_log": {"id"},
    "attempts": {"id"},
    "decisions": {"claim_id"},
    "agents": {"confirmed"},
}


def columns(connection, table, schema="main"):
    return connection.column("SELECT name FROM pragma_table_info(?, ?)", [table, schema])


def test_every_table_and_column_is_packed_or_local(workspace):
    connection = workspace.store.connection
    tables = connection.column("SELECT name FROM sqlite_master WHERE type = 'table'")
    assert set(tables) == {*KINDS, *LOCAL_TABLES} - {"golden"}
    for table in set(tables) - set(LOCAL_TABLES):
        packed = {*KINDS[table], *(KINDS["golden"] if table == "findings" else ())}
        assert set(columns(connection, table)) - packed == LOCAL_COLUMNS.get(table, set()), table


def test_records_wait_in_tables_with_the_packs_columns(workspace):
    with receiving(workspace.store.connection) as incoming:
        for kind, packed in KINDS.items():
            assert set(packed) <= set(columns(incoming.db, kind, "pack"))
