"""count_detail against count(*), on drawn queries of many shapes. COUNT_SEEDS=5-9 draws others."""

import os
import random
import re

import pytest

DETAIL = "SELECT * FROM ufl_qa.count_detail(%s, %s::text[], %s)"
FIRST_SEED, LAST_SEED = map(int, os.environ.get("COUNT_SEEDS", "1-1").split("-"))
# `day` is clustered, `who` and `lump` are skewed, and a third of the pages are bloat.
LOAD = """
    CREATE TABLE log (id int PRIMARY KEY, day int, who int, kind int, lump int, tag text)
      WITH (fillfactor = 10, autovacuum_enabled = off);
    INSERT INTO log
    SELECT i, i / 400, 3000 ^ random(), nullif((10 * random())::int, 3),
           CASE WHEN random() < 0.4 THEN 1 WHEN random() < 0.9 THEN i END, 't' || i % 977
    FROM generate_series(1, 24000) i;
    DELETE FROM log WHERE day % 9 < 2 OR (day > 40 AND random() < 0.3);
    CREATE TABLE folk AS SELECT i AS who, i % 5 AS plan FROM generate_series(2, 2000) i;
    ALTER TABLE folk ADD PRIMARY KEY (who);
    CREATE TABLE parted (LIKE log) PARTITION BY RANGE (day);
    CREATE TABLE early PARTITION OF parted FOR VALUES FROM (0) TO (20) WITH (fillfactor = 10);
    CREATE TABLE late (gone int, LIKE log) WITH (fillfactor = 15);
    ALTER TABLE late DROP gone; ALTER TABLE parted ATTACH PARTITION late DEFAULT;
    INSERT INTO parted TABLE log;
    CREATE TABLE elder WITH (fillfactor = 10) AS SELECT * FROM log WHERE kind < 4;
    CREATE TABLE heir (more int) INHERITS (elder) WITH (fillfactor = 10);
    INSERT INTO heir SELECT * FROM log WHERE kind > 5;
    CREATE VIEW guarded WITH (security_barrier) AS SELECT * FROM log WHERE kind <> 5;
    CREATE TABLE secret WITH (fillfactor = 10) AS TABLE log;
    ALTER TABLE secret ENABLE ROW LEVEL SECURITY;
    CREATE POLICY own ON secret USING (who IN (SELECT who FROM folk WHERE plan > 0));
    CREATE ROLE reader; GRANT SELECT ON ALL TABLES IN SCHEMA public TO reader;
    SET max_parallel_workers_per_gather = 0; SET jit = off; ANALYZE"""
TABLES = ["log", "log", "parted", "elder", "guarded", "secret"]
FILTERS = ["true", "kind < <9>", "day > <40>", "who < <999>", "kind <> $1", "day + kind > <30>"]
KEYS = ["id", "who", "day", "lump", "tag", "id / <9>", "who, kind", "lump, id::money"]
# Each has the columns of `log`. <rows> is another of them, and <n> a number from 1 to n.
ROWS = [
    "SELECT * FROM <rows> a WHERE <filter>",
    "SELECT a.* FROM <rows> a JOIN folk USING (who) WHERE plan <> <4>",
    "SELECT a.* FROM <rows> a LEFT JOIN folk USING (who) WHERE coalesce(plan, 0) < <4>",
    "SELECT a.* FROM folk LEFT JOIN <rows> a USING (who)",
    "SELECT a.* FROM <rows> a FULL JOIN folk USING (who)",
    "SELECT a.* FROM <rows> a JOIN log b USING (id) WHERE b.kind > <5>",
    "SELECT b.* FROM log a LEFT JOIN <rows> b ON b.id = a.id + <9>",
    "SELECT * FROM <rows> a WHERE EXISTS (SELECT FROM log WHERE id = a.id + 1 AND <filter>)",
    "SELECT * FROM <rows> a WHERE NOT EXISTS (SELECT FROM folk WHERE who = a.who AND plan < <4>)",
    "SELECT * FROM <rows> a WHERE id NOT IN (SELECT id FROM log WHERE kind = <9>)",
    "SELECT * FROM <rows> a WHERE who < (SELECT avg(who) FROM <rows> b)",
    "SELECT a.* FROM <rows> a, LATERAL (SELECT FROM folk WHERE who = a.who LIMIT 1) b",
    "SELECT a.* FROM <rows> a, generate_series(1, CASE a.id WHEN 3333 THEN 9000 ELSE 1 END)",
    "SELECT a.* FROM <rows> a, (VALUES (1), (<9>)) v (n) WHERE kind >= n",
    "SELECT (a).* FROM (SELECT a, rank() OVER (PARTITION BY who ORDER BY id) FROM <rows> a) b"
    " WHERE rank <= <9>",
    "SELECT DISTINCT ON (<keys>) * FROM <rows> a ORDER BY <keys>, id, day, who, kind, lump, tag",
    "SELECT * FROM <rows> a ORDER BY 1, 2, 3, 4, 5, 6 LIMIT <20000> OFFSET <3000>",
    "SELECT * FROM <rows> a ORDER BY day FETCH FIRST <9000> ROWS WITH TIES",
    "SELECT * FROM <rows> a <combine> SELECT * FROM <rows> b WHERE <filter>",
    "SELECT * FROM <rows> a UNION ALL SELECT * FROM <rows> b WHERE <filter>",
    "WITH c AS (SELECT * FROM <rows> a) TABLE c UNION ALL SELECT * FROM c WHERE <filter>",
    "WITH c AS MATERIALIZED (SELECT * FROM <rows> a) SELECT * FROM c WHERE <filter>",
    "WITH RECURSIVE r (n) AS (SELECT 1 UNION SELECT n + 1 FROM r WHERE n < <9>)"
    " SELECT * FROM <rows> a WHERE kind IN (TABLE r)",
    "SELECT * FROM log TABLESAMPLE BERNOULLI (<99>) REPEATABLE (1)",
    "SELECT * FROM ONLY elder",
]
QUERIES = [
    *["SELECT * FROM <rows> a"] * 6,
    "SELECT count(lump) FILTER (WHERE <filter>) FROM <rows> a",
    "SELECT count(DISTINCT (<keys>)) FROM <rows> a",
    "SELECT DISTINCT <keys> FROM <rows> a",
    "SELECT sum(id), rank() OVER (ORDER BY sum(id)) FROM <rows> a GROUP BY <keys> OFFSET <99>",
    "SELECT FROM <rows> a GROUP BY <keys> HAVING max(kind) > <8>",
    "SELECT FROM <rows> a GROUP BY GROUPING SETS ((<keys>), (day), ())",
    "SELECT unnest(array_agg(id)) FROM <rows> a GROUP BY <keys>",
    "SELECT DISTINCT ON (<keys>) generate_series(1, 2) FROM <rows> a ORDER BY <keys>",
    "SELECT <keys> FROM <rows> a <combine> SELECT <keys> FROM <rows> b WHERE <filter>",
]
COMBINATIONS = ["UNION", "INTERSECT", "INTERSECT ALL", "EXCEPT", "EXCEPT ALL"]


def fill(draw, form, depth):
    keys = draw.choice(KEYS).replace("<9>", str(draw.randint(2, 9)))

    def part(match):
        name = match[1]
        if name == "rows":
            if depth == 0 or draw.random() < 0.3:
                return draw.choice(TABLES)
            return f"({fill(draw, draw.choice(ROWS), depth - 1)})"
        if name == "filter":
            return fill(draw, draw.choice(FILTERS), 0)
        if name == "combine":
            return draw.choice(COMBINATIONS)
        return keys if name == "keys" else str(draw.randint(1, int(name)))

    return re.sub(r"<(\w+)>", part, form)


@pytest.mark.parametrize("seed", range(FIRST_SEED, LAST_SEED + 1))
def test_drawn_queries(db, seed):
    draw = random.Random(seed)
    db.run(f"SELECT setseed(1.0 / {seed}); {LOAD}")
    held = []
    for turn in range(120):
        if turn == 80:
            db.run("RESET ROLE")
            for table in ("log", "parted", "folk", "secret"):
                db.run("SELECT ufl_qa.learn(%s, clusters => 4)", table)
        db.run("SET ROLE reader")
        query = fill(draw, draw.choice(QUERIES), draw.choice((1, 1, 2)))
        max_error = draw.choice((None, None, 0.3, 0.15, 0))
        plain = query.replace("$1", "4")
        is_count = query.startswith("SELECT count(")
        truth = db.value(plain if is_count else f"SELECT count(*) FROM ({plain}) q")
        asked = (DETAIL, query, ["4"] if "$1" in query else [], max_error)
        ((estimate, low, high, exact, _),) = answer = db.run(*asked)
        assert low <= estimate <= high, query
        if exact:
            assert low == truth == high, query
            continue
        assert estimate > 0 and max_error != 0 and db.run(*asked) == answer, query
        # A miss by chance is a near one.
        assert 2 * low - estimate <= truth <= 2 * high - estimate, query
        held.append(low <= truth <= high and abs(estimate - truth) <= (max_error or 9) * truth)
    assert len(held) >= 15
    # So few answers show only a gross fault; test_count_intervals.py holds the rate.
    assert sum(held) >= 0.8 * len(held)
