"""A migration takes a backup first, and a database from a newer version is left alone."""

import shutil
import sys

import pytest

from rbtui.store.migrations import SCHEMA
from tests.support.packs import fill_every_table
from tests.support.system import results, run

_LATER = """import pathlib, sys
from rbtui.cli.main import main
from rbtui.store import migrations
migrations.SCHEMA = pathlib.Path(sys.argv.pop(1))
main()"""


@pytest.fixture
def later_version(workspace, tmp_path):
    """The program, with one more migration."""
    fill_every_table(workspace, tmp_path)
    workspace.close()

    def build(sql):
        schema = shutil.copytree(SCHEMA, tmp_path / "schema")
        (schema / "999_later.sql").write_text(sql)
        return sys.executable, "-c", _LATER, schema

    return build


def test_a_backup_comes_first_and_the_older_version_then_refuses(
    workspace, later_version, tmp_path
):
    before = results(workspace.home)
    program = later_version("DELETE FROM comparisons;")
    said = run("pr", "list", program=program)
    (backup,) = workspace.home.glob("*.before-*.db")
    assert str(backup) in said and backup.stat().st_mode & 0o077 == 0
    assert "upgraded" not in run("pr", "list", program=program)

    upgraded = (workspace.home / "rbtui.db").read_bytes()
    assert "newer version" in run("judge", code=1)
    assert (workspace.home / "rbtui.db").read_bytes() == upgraded
    backup.replace(workspace.home / "rbtui.db")
    assert results(workspace.home) == before


def test_a_migration_that_is_killed_changes_nothing(workspace, later_version):
    before = results(workspace.home)
    *program, schema = later_version("DELETE FROM comparisons; SELECT die();")
    program[2] = (
        """import os, sqlite3
connect = sqlite3.connect
def mortal(*args, **kwargs):
    connection = connect(*args, **kwargs)
    connection.create_function("die", 0, lambda: os.kill(os.getpid(), 9))
    return connection
sqlite3.connect = mortal
"""
        + _LATER
    )
    run("pr", "list", program=(*program, schema), code=-9)
    assert results(workspace.home) == before
