"""The extension as a whole: its version, and a comment on each of its objects."""

import json
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_every_file_gives_one_version(db):
    version = db.value("SELECT ufl_qa.version()")
    assert db.value("SELECT extversion FROM pg_extension WHERE extname = 'ufl_qa'") == version
    meta = json.loads((ROOT / "META.json").read_text())
    assert meta["version"] == meta["provides"]["ufl_qa"]["version"] == version
    assert (ROOT / "debian/changelog").read_text().startswith(f"ufl-qa ({version})")
    assert f"## {version}" in (ROOT / "CHANGELOG.md").read_text()


def test_every_object_has_a_comment(db):
    members = db.run(
        """SELECT pg_describe_object(classid, objid, 0), description
           FROM pg_depend LEFT JOIN pg_description ON (classoid, objoid) = (classid, objid)
           WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'ufl_qa')
             AND deptype = 'e'
             AND NOT (classid = 'pg_type'::regclass AND objid IN
               (SELECT oid FROM pg_type WHERE typrelid <> 0 OR typcategory = 'A'))"""
    )
    assert len(members) > 50
    assert [name for name, comment in members if not comment] == []
