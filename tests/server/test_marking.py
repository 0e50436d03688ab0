"""Marking of new tables, under settings and on servers unlike those at learning."""

import os
import subprocess
from contextlib import closing

from server.session import Session

OPTIONS = "SELECT ufl_qa.marker_options(%s::regclass)"


def test_options_are_inherited_when_all_identifiers_are_quoted(db):
    db.run("CREATE TABLE parent (a integer) PARTITION BY LIST (a)")
    db.run("SELECT ufl_qa.learn('parent', '1MB'); SET quote_all_identifiers = on")
    db.run("CREATE TABLE child PARTITION OF parent DEFAULT")
    db.run("CREATE TABLE copied (LIKE child INCLUDING ALL)")
    assert db.value(OPTIONS, "child") == db.value(OPTIONS, "copied") == "budget=1048576"


def test_a_dump_restores_where_the_learning_role_is_missing(db, database, admin):
    db.run("CREATE ROLE learner; SET ROLE learner; SELECT ufl_qa.learn(); RESET ROLE")
    programs = subprocess.check_output([os.environ["PG_CONFIG"], "--bindir"], text=True).strip()
    dump = subprocess.check_output([f"{programs}/pg_dump", "--no-owner", "--no-acl", database])
    admin.run("DROP ROLE learner")
    admin.run("CREATE DATABASE restored")
    try:
        restore = [f"{programs}/psql", "-Xq", "-vON_ERROR_STOP=1", "restored"]
        subprocess.run(restore, input=dump, check=True, stdout=subprocess.DEVNULL)
        with closing(Session("restored")) as restored:
            restored.run("CREATE TABLE later (a integer)")
            assert restored.value(OPTIONS, "later") is None
            restored.run("SELECT ufl_qa.forget()")
            assert restored.run("TABLE ufl_qa.learning_roles") == []
    finally:
        admin.run("DROP DATABASE restored WITH (FORCE)")
