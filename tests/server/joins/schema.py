"""Random tables. All have the same column names, so any of them fits anywhere in a query.

a, b   integer keys, of any width     p   positive, for ln()
o      a key of an odd type           c   a category
x, y   numbers                        w   a weight
"""

from dataclasses import dataclass
from random import Random

COLUMNS = ("a", "b", "o", "x", "y", "p", "c", "w")
TABLES = ("t0", "t1", "t2", "t3")

PRELUDE = """
CREATE EXTENSION citext;
DO $$ BEGIN
  CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
EXCEPTION WHEN feature_not_supported THEN
  CREATE COLLATION caseless FROM "C";  -- A server built without ICU.
END $$;
CREATE TYPE mood AS ENUM ('sad', 'calm', 'glad');
CREATE TYPE pair AS (m int, n text);
CREATE DOMAIN code AS int CHECK (VALUE >= 0);
CREATE FUNCTION dawdles(key bigint) RETURNS boolean STABLE PARALLEL SAFE LANGUAGE plpgsql AS $$
BEGIN
  IF key = 0 AND current_setting('joins.leader', true) = pg_backend_pid()::text THEN
    PERFORM pg_sleep(0.004);
  END IF;
  RETURN true;
END $$;
"""

# Types that compare with one another, and values of which some are equal though spelled apart.
ODD_KEYS = [
    (["numeric", "numeric(9,3)"], ["1", "1.0", "1.00", "2.5", "2.50", "NaN", "0", "-0.0"]),
    (["float8", "float4"], ["0", "-0", "NaN", "-NaN", "1.5", "0.1", "Infinity"]),
    (["char(3)", "char(5)"], ["a", "a ", "b", "", " "]),
    (["text", "varchar(5)", "name", "char(3)"], ["a", "a ", "A", "b", ""]),
    (["citext"], ["a", "A", "b", "B", "é"]),
    (["citext", "text"], ["a", "A", "b"]),
    (["text COLLATE caseless", "text"], ["a", "A", "b", "B", "c"]),
    (["uuid"], [f"{n:032x}" for n in (0, 1, 2**127)]),
    (["int[]"], ["{}", "{1}", "{1,NULL}", "{1,2}", "[0:0]={1}"]),
    (["mood"], ["sad", "calm", "glad"]),
    (["pair"], ["(1,a)", "(1,)", "(,)", "(2,a)"]),
    (["code", "int8"], ["0", "1", "2"]),
    (["interval"], ["1 day", "24 hours", "1 mon", "30 days"]),
    (["date", "timestamp"], ["2020-01-01", "2020-01-02", "infinity"]),
    (["jsonb"], ["1", "1.0", '{"k": 1}', "null"]),
]
LEVELS = ["red", "green", "it's", "back\\slash", "", "NULL", "a=b:c"]


@dataclass
class Schema:
    script: str
    # False if the tables' odd keys differ in type, so that UNION can't be trusted to unite them.
    uniform: bool
    # t0 then holds the leader up in its first partition, so that a worker gets the second.
    shared: bool


def literal(value: object) -> str:
    return "NULL" if value is None else "'" + str(value).replace("'", "''") + "'"


def _row(rng: Random, odd_values: list[str], keys: int, holes: float) -> list[object]:
    def key() -> int:
        return min(rng.randrange(keys), rng.randrange(keys))  # Skewed.

    row: list[object] = [
        key(),
        rng.randrange(keys),
        rng.choice(odd_values),
        "NaN" if rng.random() < holes / 2 else rng.randint(-40, 40) / 4,
        rng.randint(-9, 99),
        rng.randint(1, 9),
        rng.choice(LEVELS[: rng.choice([2, len(LEVELS)])]),
        0 if rng.random() < holes else rng.randint(1, 12) / 4,
    ]
    return [None if rng.random() < holes else value for value in row]


def _rows(rng: Random, number: int, odd_values: list[str], size: int) -> list[list[object]]:
    holes = rng.choice([0, 0, 0.05, 0.15])
    count = 0 if rng.random() < 0.04 else rng.randint(size // 3, size)
    rows = [_row(rng, odd_values, size // 4, holes) for _ in range(count)]
    rows += rng.sample(rows, len(rows) // 8)
    if rng.random() < 0.35:  # No other table has its keys, and nothing else in it may be used.
        x, w = rng.choice([("Infinity", 1), ("1e30", -1), ("-1e30", 1)])
        rows.append([100 + number, 200 + number, None, x, 0, 0, f"only {number}", w])
    rng.shuffle(rows)
    return rows


def _insert(table: str, rows: list[list[object]]) -> str:
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    return f"INSERT INTO {table} ({', '.join(COLUMNS)}) VALUES {values};" if rows else ""


def _table(rng: Random, name: str, odd_type: str, rows: list[list[object]], parted: bool) -> str:
    integers = ["int2", "int4", "int4", "int8"]
    columns = f"""a {rng.choice(integers)}, gone text, b {rng.choice(integers)}, o {odd_type},
        x {rng.choice(["float8", "float8", "numeric"])}, p float8,
        y {rng.choice([*integers, "float4", "numeric(6,2)"])},
        c {rng.choice(["text", "varchar(12)"])}, w {rng.choice(["float8", "numeric"])}"""
    create = f"CREATE TABLE {name} ({columns})"
    early, late = _insert(name, rows[::2]), _insert(name, rows[1::2])
    layouts = [
        f"{create}; {early} {late}",
        f"""{create}; {early} ALTER TABLE {name} DROP y;
            ALTER TABLE {name} ADD y int DEFAULT {rng.choice(["7", "NULL"])}; {late}""",
        f"""{create} PARTITION BY LIST (a);
            CREATE TABLE {name}_0 PARTITION OF {name} FOR VALUES IN (0);
            CREATE TABLE {name}_1 (spare int, LIKE {name}); ALTER TABLE {name}_1 DROP spare;
            ALTER TABLE {name} ATTACH PARTITION {name}_1 DEFAULT; {early} {late}""",
        f"""{create}; CREATE TABLE {name}_heir (extra int) INHERITS ({name});
            {early} {_insert(f"{name}_heir", rows[1::2])}""",
    ]
    return f"{layouts[2] if parted else rng.choice(layouts)} ALTER TABLE {name} DROP gone;"


def draw_schema(rng: Random) -> Schema:
    """A script that replaces the schema `drawn` with new tables."""
    family, odd_values = rng.choice(ODD_KEYS)
    odd_types = [rng.choice(family) for _ in TABLES]
    size = rng.choice([9, 12, 40])
    script = "DROP SCHEMA IF EXISTS drawn CASCADE; CREATE SCHEMA drawn;"
    script += "SET search_path = drawn, public;\n"
    shared = rng.random() < 0.12
    for number, name in enumerate(TABLES):
        rows = _rows(rng, number, odd_values, size)
        script += _table(rng, name, odd_types[number], rows, shared and number == 0) + "\n"
    if rng.random() < 0.5:
        script += f"ANALYZE {', '.join(TABLES)};"
    # Tables that seem large are summed in plain doubles first, and by parallel workers.
    if shared or rng.random() < 0.5:
        script += f"""UPDATE pg_class SET relpages = 1, reltuples = 1e7
            WHERE relnamespace = 'drawn'::regnamespace AND relkind = 'r'
            AND relname ~ '{"t0" if shared else rng.choice(["t", "t[01]"])}';"""
    if shared:
        script += "ALTER TABLE t0 RENAME TO slow;"
        script += "CREATE VIEW t0 AS SELECT * FROM slow WHERE dawdles(a);"
    return Schema(script, len(set(odd_types)) == 1, shared)
