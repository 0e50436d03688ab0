"""The manual is true: its SQL runs and prints what it shows, and its reference is complete."""

import re
from contextlib import closing

import psycopg2
import pytest

from server.manual import NEEDS_SHARDS, PAGES, ROOT, blocks_of, check_page, text_of

REFERENCE = ROOT / "docs/reference.md"
WITH_SQL = [page for page in PAGES if text_of(page, "sql") and page != NEEDS_SHARDS]
FOR_USERS = """SELECT objid
               FROM pg_depend JOIN pg_description ON (classoid, objoid) = (classid, objid)
               WHERE refobjid = (SELECT oid FROM pg_extension WHERE extname = 'ufl_qa')
                 AND description !~ '^(Internal|For a coordinator)'"""


@pytest.fixture(scope="module", autouse=True)
def without_autovacuum(admin):
    """It would lock a page's tables, or learn them again, at any moment."""
    admin.run("ALTER SYSTEM SET autovacuum = off")
    admin.run("SELECT pg_reload_conf()")
    yield
    admin.run("ALTER SYSTEM RESET autovacuum")
    admin.run("SELECT pg_reload_conf()")


def test_no_block_escapes_by_its_language():
    assert {ROOT / "README.md", ROOT / "docs/tutorial.md"} <= set(WITH_SQL)
    for page in PAGES:
        for language, text in blocks_of(page):
            assert language in {"sql", "output", "python", "text"}, (page.name, text)
            if language == "text":
                assert not re.match(r"(SELECT|WITH|CREATE|CALL|SET)\b", text), (page.name, text)


@pytest.mark.parametrize("page", WITH_SQL, ids=lambda page: page.name)
def test_page(page, db, database):
    if "CREATE EXTENSION" in text_of(page, "sql"):
        db.run("DROP EXTENSION ufl_qa")
    check_page(page, database)


def test_the_example_of_pagination(database):
    page = ROOT / "docs/counts.md"
    check_page(page, database)
    names = {}
    exec(text_of(page, "python"), names)
    with closing(psycopg2.connect(dbname=database)) as connection:
        cursor = connection.cursor()
        cursor.execute("SELECT count(*) FROM flights WHERE origin = 'JFK' AND month >= 6")
        (truth,) = cursor.fetchone()
        rows, has_next, total = names["page_of_flights"](cursor, "JFK", 6, page=0)
        assert (len(rows), has_next) == (25, True)
        assert int(re.sub(r"\D", "", total)) == pytest.approx(truth, rel=0.2)
        last = names["page_of_flights"](cursor, "JFK", 6, page=(truth - 1) // 25)
        assert last[1:] == (False, f"{truth:,}")


def plainly(arguments):
    """An argument list of the catalog, as the reference spells it."""
    for catalog, reference in [
        (r"::[\w ]+(\[\])?|\bIN(OUT)? ", ""),
        (" DEFAULT ", " = "),
        ("double precision", "float8"),
        ("integer", "int"),
    ]:
        arguments = re.sub(catalog, reference, arguments)
    return re.sub(r"(, )?OUT .*", "", arguments)


def entries_of_the_reference():
    """Each name, with its arguments and its result; None for what it lacks."""
    text = re.sub(r"--.*", "", text_of(REFERENCE, "text"))
    before = None
    for name, arguments, result in re.findall(
        r"^([\w.]+)(\([^)]*\))?(?:\s+→ (.*))?", text, re.MULTILINE
    ):
        if arguments != "(the same)":
            before = " ".join(arguments[1:-1].split()) if arguments else None
        yield name, before, result or None


def test_the_reference_has_the_signatures_of_the_catalog(db):
    columns = """(SELECT string_agg(attname, ', ' ORDER BY attnum) FROM pg_attribute
                  WHERE attrelid = {} AND attnum > 0)"""
    functions = db.run(
        f"""SELECT pronamespace::regnamespace || '.' || proname, pg_get_function_arguments(p.oid),
              coalesce((SELECT string_agg(name, ', ' ORDER BY place)
                        FROM unnest(proargnames, proargmodes) WITH ORDINALITY a (name, mode, place)
                        WHERE mode IN ('o', 'b', 't')),
                       CASE WHEN typname = 'coefficient' THEN {columns.format("typrelid")} END,
                       nullif(format_type(prorettype, NULL), 'void'))
            FROM pg_proc p JOIN pg_type t ON t.oid = prorettype WHERE p.oid IN ({FOR_USERS})"""
    )
    views = db.run(
        f"""SELECT oid::regclass::text, NULL, {columns.format("c.oid")}
            FROM pg_class c WHERE oid IN ({FOR_USERS})"""
    )
    real = {
        (name.removeprefix("public."), plainly(arguments), result and plainly(result))
        for name, arguments, result in functions
        # The reference names these overloads in its prose.
        if not re.search(r"source ufl_qa\.cofactor_matrix|input (json|text)", arguments)
    }
    assert set(entries_of_the_reference()) == real | set(views)


def test_the_reference_has_every_setting_with_its_default(db):
    db.run("LOAD 'ufl_qa'")
    real = db.run("SELECT name, current_setting(name) FROM pg_settings WHERE name ^@ 'ufl_qa.'")
    listed = re.findall(r"^\| `(ufl_qa\.\w+)` \| `(\w+)` \|", REFERENCE.read_text(), re.MULTILINE)
    assert sorted(listed) == sorted(real)


def test_links_lead_somewhere():
    for page in PAGES:
        for link in re.findall(r"\]\((?!https?:)([^)]*)\)", page.read_text()):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            assert target.exists(), (page.name, link)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", text).replace(" ", "-") for text in headings]
                assert anchor in anchors, (page.name, link)


def test_the_readme_leads_to_every_page():
    linked = set(re.findall(r"\]\(([^)#]*)", (ROOT / "README.md").read_text()))
    assert {str(page.relative_to(ROOT)) for page in PAGES} - linked == {"README.md", "CHANGELOG.md"}


def test_the_architecture_names_what_is_in_the_source():
    paths = re.findall(r"`((?:core|pg)/[\w/.]+)`", (ROOT / "ARCHITECTURE.md").read_text())
    assert paths
    for path in paths:
        assert (ROOT / "src" / path).exists() or (ROOT / "src" / f"{path}.h").exists(), path
