"""Learned estimates change each kind of plan, and for the better."""

import os
import subprocess
import tempfile
from pathlib import Path

import pytest

# a, b and c are equal, and d is their opposite. Rows with one value lie all over the table.
TABLE = """
    CREATE TABLE {name} (id integer, a integer, b integer, c integer, d integer, note text,
                         filler text) {how};
    {partitions}
    INSERT INTO {name}
    SELECT i, k, k, k, 99 - k, 'Note' || k, repeat('-', 100)
    FROM generate_series(1, 30000) i, LATERAL (SELECT (hashint4(i) & 65535) % 100 AS k) drawn"""
MANY = "a < 25 AND b < 25 AND c < 25"  # A quarter of the rows, and by independence 1 in 64.
NONE = "a < 60 AND b >= 60"  # No row, and by independence a quarter.


@pytest.fixture
def learn(db):
    def make(*indexes, name="t", how="", partitions=""):
        db.run(TABLE.format(name=name, how=how, partitions=partitions))
        for index in indexes:
            db.run(f"CREATE INDEX ON {name} {index}")
        db.run(f"VACUUM ANALYZE {name}")
        db.run("SELECT ufl_qa.learn(%s, clusters => 32)", name)

    return make


def nodes(plan):
    return [plan, *(node for child in plan.get("Plans", []) for node in nodes(child))]


def names(plan):
    return {("Parallel " if n["Parallel Aware"] else "") + n["Node Type"] for n in nodes(plan)}


def both_plans(db, query):
    """PostgreSQL's and ours, each run and rolled back."""
    plans = []
    for enable in ("off", "on"):
        db.run(f"BEGIN; SET LOCAL ufl_qa.enable = {enable}")
        plans.append(db.value(f"EXPLAIN (ANALYZE, BUFFERS, FORMAT JSON) {query}")[0]["Plan"])
        db.run("ROLLBACK")
    return plans


def assert_better(db, query, stock_node, learned_node):
    """The plan changes, and reads fewer pages."""
    stock, learned = both_plans(db, query)
    assert stock_node in names(stock) - names(learned), names(stock)
    assert learned_node in names(learned), names(learned)
    pages = [plan["Shared Hit Blocks"] + plan["Shared Read Blocks"] for plan in (stock, learned)]
    assert pages[1] < pages[0]


@pytest.mark.parametrize(
    "query",
    [
        f"SELECT * FROM t WHERE {NONE}",
        f"SELECT * FROM seen WHERE {NONE}",
        f"SELECT * FROM (SELECT * FROM t WHERE {NONE} OFFSET 0) s",
        f"SELECT (SELECT max(filler) FROM t WHERE {NONE})",
        f"WITH kept AS MATERIALIZED (SELECT * FROM t WHERE {NONE}) TABLE kept",
        f"UPDATE t SET filler = '' WHERE {NONE}",
        f"DELETE FROM t WHERE {NONE}",
    ],
)
def test_few_rows_are_found_by_an_index(db, learn, query):
    learn("(a, b)")
    db.run("CREATE VIEW seen AS TABLE t; SET enable_bitmapscan = off")
    assert_better(db, query, "Seq Scan", "Index Scan")


def test_many_rows_are_read_in_sequence(db, learn):
    learn("(a, b, c)")
    db.run("SET enable_bitmapscan = off")
    assert_better(
        db, "SELECT * FROM t WHERE a < 12 AND b < 12 AND c < 12", "Index Scan", "Seq Scan"
    )


def test_an_index_alone_answers(db, learn):
    learn("(a, b)")
    db.run("UPDATE t SET id = id WHERE id % 20 = 0")
    db.run("ANALYZE t; SET enable_bitmapscan = off")
    assert_better(db, f"SELECT a, b FROM t WHERE {NONE}", "Seq Scan", "Index Only Scan")


def test_a_bitmap_spares_visiting_pages_again(db, learn):
    learn("(a, b, c)")
    query = "SELECT * FROM t WHERE a < 3 AND b < 3 AND c < 3"
    assert_better(db, query, "Index Scan", "Bitmap Heap Scan")


def test_bitmaps_that_hold_the_same_rows_are_not_both_read(db, learn):
    learn("(a)", "(b)")
    assert_better(db, "SELECT * FROM t WHERE a = 7 AND b = 7", "BitmapAnd", "Bitmap Heap Scan")


def test_bitmaps_that_share_no_row_are_combined(db, learn):
    learn("(a)", "(d)")
    stock, learned = both_plans(db, "SELECT * FROM t WHERE a < 30 AND d < 30")
    assert "BitmapAnd" in names(learned) - names(stock)
    assert learned["Exact Heap Blocks"] == 0


def test_bitmaps_that_overlap_are_united(db, learn):
    learn("(a)", "(b)", "(c)")
    db.run("CLUSTER t USING t_a_idx; ANALYZE t")
    assert_better(db, "SELECT * FROM t WHERE a < 20 OR b < 20 OR c < 20", "Seq Scan", "BitmapOr")


def test_a_partial_index_is_costed_with_its_predicate(db, learn):
    learn("(a) WHERE b >= 60")
    db.run("SET enable_bitmapscan = off")
    assert_better(db, f"SELECT * FROM t WHERE {NONE}", "Seq Scan", "Index Scan")


def test_a_partial_index_serves_by_its_predicate_alone(db, learn):
    learn(f"(id) WHERE {NONE}", "(c)")
    stock, learned = both_plans(db, f"SELECT * FROM t WHERE {NONE} AND c = 7")
    assert "BitmapAnd" in names(stock)
    assert {node.get("Index Name") for node in nodes(learned)} - {None} == {"t_id_idx"}


def test_an_index_on_an_expression_is_costed_by_trying_it(db, learn):
    learn("(a, lower(note))")
    db.run("SET enable_bitmapscan = off")
    query = "SELECT * FROM t WHERE a >= 10 AND a < 60 AND lower(note) >= 'note6'"
    assert_better(db, query, "Seq Scan", "Index Scan")


def test_workers_are_started_for_few_rows_and_not_for_many(db, learn):
    learn()
    db.run("SET parallel_setup_cost = 10; SET min_parallel_table_scan_size = 0")
    gathers = [
        ["Gather" in names(plan) for plan in both_plans(db, f"SELECT * FROM t WHERE {where}")]
        for where in (NONE, MANY)
    ]
    assert gathers == [[False, True], [True, False]]


def test_each_partition_gets_its_own_scan(db, learn):
    partitions = """CREATE TABLE low PARTITION OF t FOR VALUES FROM (1) TO (15000);
                    CREATE TABLE high PARTITION OF t DEFAULT;"""
    learn("(a, b)", how="PARTITION BY RANGE (id)", partitions=partitions)
    db.run("SET enable_bitmapscan = off")
    assert_better(db, f"SELECT * FROM t WHERE {NONE}", "Seq Scan", "Index Scan")


OTHER_EXTENSION = """
#include <postgres.h>
#include <fmgr.h>
#include <optimizer/paths.h>
PG_MODULE_MAGIC;
static set_rel_pathlist_hook_type next;
static void tell(PlannerInfo *root, RelOptInfo *rel, Index index, RangeTblEntry *entry) {
  if (next) next(root, rel, index, entry);
  elog(NOTICE, "rows: %.0f", rel->rows);
}
PGDLLEXPORT void _PG_init(void) { next = set_rel_pathlist_hook; set_rel_pathlist_hook = tell; }
"""


def test_another_extensions_hook_sees_the_learned_rows(learn, connect):
    learn()
    command = [os.environ["PG_CONFIG"], "--includedir-server", "--cppflags"]
    headers, flags = subprocess.check_output(command, text=True).split("\n", 1)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        library = f"{folder}/other.so"
        includes = [f"-I{headers}", f"-I{Path(__file__).parents[2]}/src/pg/backend/glibc"]
        compiler = ["cc", "-xc", "-shared", "-fPIC", *includes, *flags.split(), "-o", library, "-"]
        subprocess.run(compiler, input=OTHER_EXTENSION, text=True, check=True)
        for order in ((library, "ufl_qa"), ("ufl_qa", library)):
            session = connect()
            session.run("LOAD %s; LOAD %s", *order)
            session.plan(f"SELECT * FROM t WHERE {NONE}")
            assert session.connection.notices == ["NOTICE:  rows: 1\n"]
