"""How long a cancel waits, and whether a long session's memory stays flat."""

import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import psycopg2.errors

from bench.database import Database
from bench.report import Figure, Row
from bench.run import Run
from server.shards.servers import declare

TABLES = """
CREATE TABLE shops AS
  SELECT i AS id, i %% 50 AS town, sqrt(i) AS area FROM generate_series(0, %(shops)s) i;
ALTER TABLE shops ADD PRIMARY KEY (id);
CREATE TABLE sales AS
  SELECT i, i %% (SELECT count(*) FROM shops)::int AS shop, i %% 97 AS a, i %% 97 / 3 + i %% 5 AS b,
         i %% 1997 AS level, i / 2 AS pair, sin(i) AS y, md5((i %% 50000)::text) AS note
  FROM generate_series(1, %(sales)s) i;
-- For calls that would otherwise end before a cancel could be late.
CREATE VIEW many AS TABLE sales UNION ALL TABLE sales UNION ALL TABLE sales UNION ALL TABLE sales;
CREATE TABLE keys AS SELECT i / 2 AS pair, i %% 97 AS a FROM generate_series(1, 5 * %(sales)s) i;
CREATE TABLE few AS SELECT * FROM sales LIMIT 300;
CREATE TABLE levels AS SELECT ufl_qa.cofactors('SELECT y, level::text FROM sales LIMIT 9000') m;
CREATE TABLE kept (m ufl_qa.cofactor_matrix, json text);
ALTER TABLE kept ALTER json SET STORAGE EXTERNAL; -- No cancel stops the server's decompression.
-- Products leave no zero among the sums, so their text is the longest.
INSERT INTO kept SELECT m, m::text FROM ufl_qa.cofactors(
  (SELECT format('SELECT %%s FROM few', string_agg(format('sin(i * %%s) x%%1$s', n), ','))
   FROM generate_series(1, 62) n),
  interactions => ARRAY(SELECT format('x%%s:x%%s', a, b)
                        FROM generate_series(1, 62) a, generate_series(1, a - 1) b)) m;
SELECT setseed(0.5);
DO $$BEGIN EXECUTE (
  SELECT format('CREATE TABLE noise AS SELECT y, %%s FROM (TABLE sales LIMIT 3000) s',
                string_agg(format('random() + y / 100 x%%s', n), ','))
  FROM generate_series(1, %(features)s) n); END$$;
CREATE TABLE wide AS SELECT ufl_qa.cofactors('noise', folds => 3) m;
CREATE TABLE fitted AS SELECT ufl_qa.fit('SELECT y, a, area, town::text FROM few, shops
                                          WHERE shop = id', 'y') AS model;
CREATE TABLE learned AS SELECT * FROM sales LIMIT %(sales)s / 4;
CREATE FOREIGN TABLE far (pair int, y float8) SERVER shard OPTIONS (table_name 'learned');
ANALYZE shops, sales, keys, few, learned;
SELECT ufl_qa.learn('learned')"""
JOIN = "sales JOIN shops ON shop = id"
SOURCE = "'SELECT y, a, b, area, town::text FROM many JOIN shops ON shop = id'"
PAIRS = "'SELECT l.a AS y, r.a FROM keys l JOIN keys r USING (pair)'"
FILTERS = """ARRAY(SELECT format('SELECT FROM learned WHERE a < %s AND level > %s', n, n * 9)
                   FROM generate_series(1, 40) n)"""
SUBSETS = "'y', maybe => ARRAY(SELECT 'x' || generate_series(1, 30)), sure => '{}', top => 9000"
SELECTS = {
    "a fit": f"fit_regression({SOURCE}, 'y')",
    "materialized": f"ufl_qa.fit({PAIRS}, 'y', method => 'materialized')",
    "a fit in SQL": "ufl_qa.fit('SELECT y, a FROM learned', 'y', method => 'sql')",
    "robust errors": f"fit_regression({SOURCE}, 'y', std_errors => 'hc1')",
    "clusters of 2 rows": "ufl_qa.fit('SELECT y, a, pair FROM sales', 'y', cluster_by => 'pair')",
    "a fit of 2,000 terms": "ufl_qa.fit(m, 'y') IS NULL FROM levels",
    "a penalty path": "ufl_qa.fit(m, 'y', penalty => 'lasso') IS NULL FROM wide",
    "stepwise": "ufl_qa.fit(m, 'y', selection => 'both') IS NULL FROM wide",
    "best_subsets": f"count(*) FROM wide, ufl_qa.best_subsets(m, {SUBSETS})",
    "evaluate": f"ufl_qa.evaluate(model, {SOURCE}) FROM fitted",
    "writing 2,000 terms": "ufl_qa.cofactor_matrix_out(m) IS NULL FROM kept",
    "reading 2,000 terms": "json::ufl_qa.cofactor_matrix IS NULL FROM kept",
    "groups of 2 rows": "count(*) FROM ufl_qa.cofactors_by('SELECT pair, y FROM sales', '{pair}')",
    "groups from a shard": "count(*) FROM ufl_qa.cofactors_by('far', '{pair}')",
    "cofactor_agg": "ufl_qa.cofactor_agg(r) IS NULL FROM (SELECT y, a, b::text FROM sales) r",
    "factorized_view": f"count(*) FROM ufl_qa.factorized_view({PAIRS}, take => 20)",
    "explain_join": f"count(*) FROM ufl_qa.explain_join({PAIRS})",
    "a sample of pages": "approx_count('SELECT FROM sales WHERE md5(note) < ''01''', '{}', 0.02)",
    "a sample of groups": "approx_count('SELECT DISTINCT pair, a FROM keys', '{}', 0.02)",
    "an exact count of a join": f"approx_count({PAIRS}, max_error => 0)",
    "learn": "ufl_qa.learn('sales')",
    "learn_joins": f"ufl_qa.learn_joins(ARRAY['SELECT FROM {JOIN}'])",
    "tune": f"ufl_qa.tune({FILTERS})",
}
CALLS = {name: f"SELECT {call}" for name, call in SELECTS.items()}
CALLS["ANALYZE of a learned table"] = "ANALYZE learned"
# Each is planned anew, with other constants.
PLANS = """EXECUTE format('EXPLAIN SELECT FROM few %s WHERE a = %s AND b < %s AND abs(i-%s) > 9',
                          CASE n % 4 WHEN 0 THEN 'JOIN shops ON shop = id' END,
                          n % 97, n % 31, n)"""
FITS = """BEGIN
            PERFORM fit_regression(format(
              'SELECT y, ln(a + %s), town::text FROM few JOIN shops ON shop = id AND id < 9',
              n % 2 * 9 - 5), 'y');
          EXCEPTION WHEN invalid_argument_for_logarithm THEN END"""
MOST_DELAY = Figure(0.1)
# Allocators round, so "flat" leaves this much room.
FLAT = 1.1


def cpu_seconds(pid: int) -> float:
    """Unlike the clock, this leaves out what other processes took."""
    return int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) / 1e9


def cancel_after(db: Database, query: str, seconds: float) -> float:
    """The CPU time that a query takes after a cancel, which comes when it has had so much."""
    pid = db.connection.get_backend_pid()
    began = cpu_seconds(pid)
    ended = threading.Event()
    cancelled_at = [began]

    def cancel() -> None:
        while not ended.wait(0.002):
            if cpu_seconds(pid) - began >= seconds:
                os.kill(pid, signal.SIGINT)
                cancelled_at.append(cpu_seconds(pid))
                return

    watcher = threading.Thread(target=cancel)
    db.run("BEGIN")
    watcher.start()
    with suppress(psycopg2.errors.QueryCanceled):
        db.run(query)
    ended.set()
    watcher.join()
    taken = cpu_seconds(pid) - cancelled_at[-1]
    time.sleep(0.01)  # An idle backend drops a cancel that came late.
    db.run("ROLLBACK")
    return taken if len(cancelled_at) > 1 or seconds == float("inf") else 0


def private_memory(db: Database) -> Figure:
    return Figure(db.kilobytes("RssAnon") / 1024, "MB")


def measure_cancels(run: Run, db: Database) -> None:
    moments = run.options.runs
    for name, call in CALLS.items():
        whole = cancel_after(db, call, float("inf"))
        delays = [cancel_after(db, call, whole * (i + 0.5) / moments) for i in range(moments)]
        case = f"{name}, {Figure(whole)}"
        run.report.add(
            Row(case, "the longest wait of a cancel", Figure(max(delays)), MOST_DELAY, 1)
        )
    run.report.note(f"Each call is cancelled at {moments} moments. Those times are CPU time.")


def measure_memory(run: Run, db: Database) -> None:
    db.run("SELECT ufl_qa.learn_joins('{SELECT FROM few JOIN shops ON shop = id}')")
    for name, body, count in (("plans", PLANS, 1_000_000), ("fits, half failing", FITS, 10_000)):
        db.reconnect()
        step = run.scaled(count) // 100
        sizes = []
        for first in range(0, 100 * step, step):
            db.run(f"DO $$BEGIN FOR n IN {first + 1}..{first + step} LOOP {body}; END LOOP; END$$")
            sizes.append(private_memory(db))
        case = f"{100 * step:,} {name}"
        run.report.add(Row(case, "our memory after a tenth", sizes[-1], sizes[9], FLAT))


def measure(run: Run) -> None:
    with run.database("limits") as db:
        declare(db, {"shard": os.environ["PGHOST"]}, db.name)  # The server is its own shard.
        sizes = {
            "shops": run.scaled(100_000),
            "sales": run.scaled(1_000_000, 9000),
            "features": min(run.scaled(900, 30), 900),
        }
        db.run(TABLES % sizes)
        measure_cancels(run, db)
        measure_memory(run, db)
