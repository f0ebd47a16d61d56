"""Reading invoices."""

from sqlite3 import Connection, Row


def find_invoice(db: Connection, account_id: int, number: str) -> Row | None:
    return db.execute(
        "SELECT * FROM invoices WHERE account_id = ? AND number = ?", (account_id, number)
    ).fetchone()


def invoices_between(db: Connection, account_id: int, start: str, end: str, sort: str) -> list[Row]:
    return db.execute(
        "SELECT * FROM invoices "
        "WHERE account_id = ? AND issued_at >= ? AND issued_at <= ? "
        f"ORDER BY {sort}",
        (account_id, start, end),
    ).fetchall()
