"""The random joins of the local tests, with some of their tables spread over shards.

JOIN_SEEDS=100-999 draws other schemas, or more.
"""

import os
import re
from collections import Counter
from random import Random

import psycopg2

from server.joins import flat
from server.joins.query import Drawer
from server.joins.schema import COLUMNS, PRELUDE, TABLES, draw_schema
from server.test_random_joins import LOG_OF_ZERO, assert_same, call, computed

FIRST_SEED, LAST_SEED = map(int, os.environ.get("JOIN_SEEDS", "0-4").split("-"))
DEFINITION = """SELECT string_agg(format('%%I %%s %%s', attname, format_type(atttypid, atttypmod),
    'COLLATE ' || nullif(attcollation, 0)::regcollation), ', ' ORDER BY attname)
    FROM pg_attribute WHERE attrelid = %s::regclass AND attname = ANY (%s)"""


def spread(cluster, rng, table):
    """Replaces the table by one whose heirs lie on shards, and seem to be large there."""
    db = cluster.db
    columns = db.value(DEFINITION, table, list(COLUMNS))
    db.run(f"ALTER TABLE {table} RENAME TO old_{table}; CREATE TABLE {table} ({columns})")
    homes = rng.sample(range(4), rng.randint(2, 3))
    for share, home in enumerate(homes):
        part = f"{table}_on_{home}" if home else table
        if home:
            cluster.shards[home - 1].run(f"""DROP TABLE IF EXISTS {part};
                CREATE TABLE {part} ({columns}) WITH (autovacuum_enabled = off);
                UPDATE pg_class SET relpages = 1, reltuples = 1e7 WHERE relname = '{part}'""")
            db.run(f"""CREATE FOREIGN TABLE {part} () INHERITS ({table})
                SERVER shard_{home} OPTIONS (schema_name 'public')""")
        db.run(f"""INSERT INTO {part} SELECT {", ".join(sorted(COLUMNS))} FROM old_{table} old
            WHERE abs(hashtext(old::text)) % {len(homes)} = {share}""")


def check(cluster, case):
    db = cluster.db
    db.run(case.views + "SELECT")
    try:
        if not flat.load(db, case):
            return "too large"
    except (psycopg2.DataError, psycopg2.NotSupportedError):
        return "fails when flat"
    faults = flat.faults(db, case)
    expected = flat.matrices(db, case)
    rows = sum(matrix.rows_used + matrix.rows_dropped for matrix in expected.values())
    try:
        found = computed(db, call(case, "streamed"))
    except psycopg2.Error as error:
        message = re.sub(r'^shard "\w+": ', "", error.diag.message_primary)
        assert message in (faults if rows else [LOG_OF_ZERO])
        return "refused"
    assert not faults
    assert found.keys() == expected.keys()
    for key, matrix in found.items():
        assert_same(matrix, expected[key])
    if not rows:
        return "empty"
    explained = db.run("SELECT read_by, join_rows FROM ufl_qa.explain_join(%s)", case.source)
    assert explained[0][1] == rows
    return "pushed" if any(by == "shards" for by, _ in explained) else "fetched"


def test_shards_give_the_matrix_of_the_flat_join(bare):
    bare.on_shards(PRELUDE)
    bare.db.run(f"{PRELUDE} SET jit = off; SET client_min_messages = warning")
    outcomes: Counter[str] = Counter()
    for seed in range(FIRST_SEED, LAST_SEED + 1):
        rng = Random(seed)
        schema = draw_schema(rng)
        bare.db.run(schema.script)
        for table in rng.sample(TABLES, rng.randint(2, 4)):
            spread(bare, rng, table)
        for number in range(10):
            case = Drawer(rng, schema, number).case()
            try:
                outcomes[check(bare, case)] += 1
            except Exception as error:
                error.add_note(f"Seed {seed}: {case.views}\n{call(case, 'streamed')};")
                raise
    print(dict(outcomes))
    assert outcomes["pushed"] > outcomes.total() / 10, outcomes
