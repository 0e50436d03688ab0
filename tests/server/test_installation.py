"""The extension comes and goes on a running server that preloads nothing."""

import psycopg2.errors
import pytest

VERSION = "SELECT extversion FROM pg_extension WHERE extname = 'ufl_qa'"


def test_other_sessions_see_the_extension_go_and_come_back(db, connect):
    other = connect()
    assert other.value("SHOW shared_preload_libraries") == ""
    version = other.value(VERSION)

    db.run("DROP EXTENSION ufl_qa")
    assert other.run(VERSION) == []

    db.run("CREATE EXTENSION ufl_qa")
    other.run("LOAD 'ufl_qa'")
    assert other.value(VERSION) == version


def test_only_its_owner_drops_the_extension(db, connect):
    db.run("CREATE ROLE analyst LOGIN")
    with pytest.raises(psycopg2.errors.InsufficientPrivilege):
        connect(user="analyst").run("DROP EXTENSION ufl_qa")
