"""Past a limit comes an error, before the backend has taken much more memory than it allows."""

import psycopg2.errors
import pytest

TABLES = """CREATE TABLE t AS
              SELECT i, i % 7 AS x, i % 3000 AS level FROM generate_series(1, 6000) i;
            CREATE VIEW endless AS SELECT generate_series(1, 1000000000) AS i"""
ENDLESS_JOIN = "'SELECT a.i AS x, b.i AS y FROM endless a JOIN endless b ON a.i * 2.5 = b.i * 2.5'"
MOST_GROWTH_KB = 100_000


@pytest.mark.parametrize(
    "call",
    [
        "fit_regression('SELECT i % 7 AS y, i::text FROM endless', 'y')",
        "fit_regression('SELECT x, (level % 1900)::text FROM t', 'x', folds => 50)",
        f"fit_regression({ENDLESS_JOIN}, 'y')",
        f"ufl_qa.explain_join({ENDLESS_JOIN})",
        "ufl_qa.cofactors('endless', method => 'materialized')",
        "ufl_qa.factorized_view('endless')",
        "ufl_qa.cofactors_by('SELECT i, -i AS x FROM endless', '{i}')",
        "ufl_qa.cofactor_agg(r) FROM (SELECT i::text FROM endless) r",
        "('[' || repeat('[],', 3000000) || '0]')::ufl_qa.model",
        """('{"sums":[' || repeat('0,', 3000000) || '0]}')::ufl_qa.cofactor_matrix""",
    ],
)
def test_a_limit_refuses_early(db, call):
    db.run(TABLES)
    db.run("LOAD 'ufl_qa'; SET ufl_qa.memory_limit = '16MB'; SET jit = off")
    before = db.kilobytes("VmSize")
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded):
        db.run(f"SELECT {call}")
    assert db.kilobytes("VmPeak") - before < MOST_GROWTH_KB


@pytest.mark.parametrize("kind", ["model", "cofactor_matrix"])
@pytest.mark.parametrize(("opening", "closing"), [("[", "]"), ('{"a":', "}")])
def test_a_deeply_nested_value_is_refused(db, kind, opening, closing):
    nest = opening * 500_000 + "0" + closing * 500_000
    with pytest.raises(psycopg2.errors.InvalidTextRepresentation, match="nested too deeply"):
        db.run(f"SELECT %s::ufl_qa.{kind}", f'{{"a":{nest},"b":1,"c":2}}')


@pytest.mark.parametrize(
    ("link", "count"),
    [("SELECT i, b.x FROM {0} a JOIN {0} b USING (i)", 16), ("TABLE {0} UNION TABLE {0}", 40)],
)
def test_a_chain_of_ctes_that_doubles_is_not_written_out(db, link, count):
    db.run(TABLES)
    links = "".join(f", c{n + 1} AS ({link.format(f'c{n}')})" for n in range(count))
    query = f"WITH c0 AS (SELECT i, x FROM t WHERE i <= 70){links} TABLE c{count}"
    # The executor sizes each of its hash tables for an estimate that grows with every link.
    db.run("SET statement_timeout = '1min'; SET work_mem = '64kB'")
    db.run("LOAD 'ufl_qa'; SET jit = off; SET cpu_tuple_cost = 5")
    before = db.kilobytes("VmSize")
    assert db.value("SELECT approx_count(%s)", query) == 70
    mean = db.value("SELECT estimate FROM fit_regression(%s, 'x', exclude => '{i}')", query)
    assert mean == pytest.approx(3)
    assert db.kilobytes("VmPeak") - before < MOST_GROWTH_KB


def test_planning_leaves_no_memory_behind(db):
    db.run(TABLES)
    db.run("SELECT ufl_qa.learn_joins('{SELECT FROM t a JOIN t b ON a.level = b.i}')")
    loop = """DO $$BEGIN FOR n IN %s..%s LOOP
                EXECUTE format('EXPLAIN SELECT FROM t a JOIN t b ON a.level = b.i
                                WHERE a.x < %%s AND a.level > %%s AND 9 / (b.x - %%s) > 1',
                               n %% 7, n, n %% 99);
              END LOOP; END$$"""
    db.reconnect()
    db.run(loop, 1, 500)
    before = db.kilobytes("RssAnon")
    db.run(loop, 501, 3500)
    assert db.kilobytes("RssAnon") - before < 512


def test_a_group_pays_only_for_its_own_levels(db):
    db.run(TABLES)
    db.run("SET ufl_qa.memory_limit = '16MB'")
    source = "SELECT i / 3 AS g, x, (level / 2)::text AS level FROM t"
    found = db.run(
        """SELECT group_key->'g', row_term, value
           FROM ufl_qa.cofactors_by(%s, '{g}'), ufl_qa.cofactor_table(cofactors)
           WHERE column_term = 'x' AND row_term ~ '^level'""",
        source,
    )
    sums = db.run(f"SELECT g, 'level=' || level, sum(x)::float8 FROM ({source}) s GROUP BY 1, 2")
    assert sorted(found) == sorted(sums)


COLUMNS = ", ".join(f"i % {n + 2} AS x{n}" for n in range(31))
THIRTY_ONE = "ARRAY(SELECT 'x' || generate_series(1, 31))"


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("SELECT fit_regression('SELECT 1 AS y, i::text FROM endless', 'y')", "max_terms"),
        ("SET ufl_qa.max_terms = 20001", r"1 \.\. 20000"),
        (f"SELECT ufl_qa.best_subsets('endless', 'i', maybe => {THIRTY_ONE})", "at most 30"),
        (f"SELECT ufl_qa.best_subsets('SELECT i, {COLUMNS} FROM endless', 'i')", "30 .* not 31"),
        ("SELECT ufl_qa.learn('endless')", "endless"),
        ("CREATE TEMP TABLE brief (i int); SELECT ufl_qa.learn('brief')", "temporary"),
        ("SELECT ufl_qa.learn('t', budget => '15kB')", "16 ?kB"),
        ("SELECT ufl_qa.learn('t', budget => '33MB')", "32 ?MB"),
    ],
)
def test_a_stated_limit_is_named_before_the_rows_are_read(db, statement, words):
    db.run(f"{TABLES}; LOAD 'ufl_qa'; SET statement_timeout = '1min'")
    with pytest.raises(psycopg2.DatabaseError, match=words):
        db.run(statement)


def test_a_sure_feature_does_not_count_against_the_limit(db):
    db.run(TABLES)
    source = f"SELECT i, {COLUMNS} FROM t WHERE i < 200"
    assert len(db.run("SELECT FROM ufl_qa.best_subsets(%s, 'i', '{x0}', top => 1)", source)) == 1
