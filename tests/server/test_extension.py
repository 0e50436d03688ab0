"""The extension as a whole: its version, its comments, and its layers."""

import json
import re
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


def test_loading_leaves_every_setting_to_be_found(db):
    others = ["ué.x", "é.x", "UFL.x", "ufl_qb.x", "zz.x"]
    db.reconnect()
    db.run("SET ufl_qa.max_terms = 7; " + "; ".join(f'SET "{name}" = 1' for name in others))
    db.run("LOAD 'ufl_qa'")
    names = db.column("SELECT name FROM pg_settings")
    assert "ufl_qa.observe" in names
    assert all(name[0].isalpha() for name in names)
    for name in names + others:
        assert db.value("SELECT current_setting(%s, true)", name) is not None, name
    assert db.value("SHOW ufl_qa.max_terms") == "7"


def test_includes_run_one_way():
    layers = [
        ["core/base"],
        ["core/table"],
        ["core/join"],
        ["core/regress", "core/estimate", "core/count"],
        ["pg/backend"],
        ["pg/query"],
        ["pg/catalog"],
        ["pg/planner"],
        ["pg/sql"],
    ]
    height = {folder: level for level, folders in enumerate(layers) for folder in folders}
    for file in [*ROOT.glob("src/**/*.h"), *ROOT.glob("src/**/*.cc")]:
        own = "/".join(file.relative_to(ROOT / "src").parts[:2])
        for used in re.findall(r'^#include "(\w+/\w+)/', file.read_text(), re.MULTILINE):
            assert used == own or height[used] < height[own], (str(file), used)
