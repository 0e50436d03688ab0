"""Each public function, with a yardstick: what PostgreSQL takes for the nearest plain work."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Call:
    name: str  # The words in backticks are the functions that it stands for.
    statement: str
    yardstick: tuple[str, str]  # A name and a statement.
    before: str = ""  # Runs before each run of the statement, and is not timed.


@dataclass(frozen=True)
class Series:
    """Calls in their order, on data/freight/SCRIPT.sql. Yardsticks run first, on stock tables."""

    unit: str
    script: str
    small: int
    large: int
    calls: list[Call]


def rows_of(call: str) -> str:
    return f"SELECT count(*) FROM {call}"


def value_of(expression: str, table: str) -> str:
    return f"SELECT count({expression}) FROM {table}"


def count(source: str) -> tuple[str, str]:
    return "count(*)", rows_of(source)


def sums(columns: str, query: str) -> tuple[str, str]:
    return "their sums", f"SELECT sum({'), sum('.join(columns.split())}) FROM ({query}) q"


def explain(query: str) -> tuple[str, str]:
    return "EXPLAIN", f"EXPLAIN {query}"


def analyze(tables: str) -> tuple[str, str]:
    return "ANALYZE", f"ANALYZE {tables}"


def fit(source: str, label: str, options: str = "") -> str:
    return rows_of(f"fit_regression($${source}$$, '{label}'{options and ', '}{options})")


def on(function: str, query: str, options: str = "") -> str:
    return rows_of(f"{function}($${query}$${options and ', '}{options})")


NOTHING = ("SELECT 1", "SELECT 1")
FORGET = "SELECT ufl_qa.forget()"

JOIN = count("deliveries")
PLAN = explain("TABLE deliveries")
COMPUTED = "SELECT hours, ln(distance) AS l, sqrt(hours) AS r, distance * hours AS p FROM parcels"
ROUNDED = "SELECT hours, kilos * 2.2 AS pounds, coalesce(declared, 0) AS worth FROM parcels"
BY_DEPOT = "SELECT hours, kilos, distance, depot FROM parcels"
REGR = ("5 regr_slope", """SELECT regr_slope(hours, kilos), regr_slope(hours, declared),
  regr_slope(hours, distance), regr_slope(hours, fragile::int), regr_slope(hours, length(service))
  FROM trips""")  # fmt: skip
FORMULA = """1.5 + 0.2 * {kilos}::float8 + 0.1 * {declared}::float8 + 0.3 * {distance}::float8
  + 2 * {fragile}::boolean::int + CASE {service} WHEN 'ground' THEN 1 WHEN 'night' THEN 2 END"""
MODEL = "(SELECT model FROM saved)"
FILTER = "SELECT FROM parcels WHERE service = 'night' AND distance < 200 AND hours > 40"
JOINED = "SELECT FROM parcels JOIN senders USING (sender) WHERE trade = 'shop' AND fragile"
DISTINCT = "SELECT DISTINCT sender, service FROM parcels"


def formula(column: str, table: str) -> tuple[str, str]:
    names = ("kilos", "declared", "distance", "fragile", "service")
    return "its formula", value_of(FORMULA.format(**{n: column.format(n) for n in names}), table)


# fmt: off
ROWS = [
    Call("`fit_regression`", fit("deliveries", "hours"), JOIN),
    Call("`fit`, one table", "SELECT ufl_qa.fit('trips', 'hours') IS NULL", count("trips")),
    Call("… of computed floats", fit(COMPUTED, "hours"), sums("l r p", COMPUTED)),
    Call("… of computed numerics", fit(ROUNDED, "hours"), sums("pounds worth", ROUNDED)),
    Call("… lasso", fit("deliveries", "hours", "penalty => 'lasso'"), JOIN),
    Call("… hc1", fit("deliveries", "hours", "std_errors => 'hc1'"), JOIN),
    Call("… clustered", fit(BY_DEPOT, "hours", "cluster_by => 'depot'"), count("trips")),
    Call("… materialized", fit("deliveries", "hours", "method => 'materialized'"), JOIN),
    Call("`cofactors`", on("ufl_qa.cofactors", "deliveries"), JOIN),
    Call("`cofactor_agg`", "SELECT ufl_qa.cofactor_agg(t) IS NULL FROM trips t", REGR),
    Call("`best_subsets`", on("ufl_qa.best_subsets", "deliveries", "'hours'"), JOIN),
    Call("`evaluate`", rows_of("saved, ufl_qa.evaluate(joined_model, 'deliveries')"), JOIN),
    Call("`predict`", value_of(f"ufl_qa.predict({MODEL}, t)", "trips t"), formula("{}", "trips")),
    Call("… jsonb", value_of(f"ufl_qa.predict({MODEL}, parsed)", "messages"),
         formula("(parsed ->> '{}')", "messages")),
    Call("… json", value_of(f"ufl_qa.predict({MODEL}, written)", "messages"),
         ("a cast to jsonb", value_of("written::jsonb", "messages"))),
    Call("`predict_interval`", value_of(f"ufl_qa.predict_interval({MODEL}, t)", "trips t"),
         formula("{}", "trips")),
    Call("`explain_join`", on("ufl_qa.explain_join", "deliveries"), JOIN),
    Call("`factorized_view`", on("ufl_qa.factorized_view", "deliveries", "take => 20"), JOIN),
    Call("`approx_count`, not learned", on("approx_count", FILTER), count(f"({FILTER}) q")),
    Call("… DISTINCT", on("approx_count", DISTINCT), count(f"({DISTINCT}) q")),
    Call("`learn`", on("ufl_qa.learn", "parcels"), analyze("parcels"), FORGET),
    Call("`learn_joins`", rows_of(f"ufl_qa.learn_joins(ARRAY[$${JOINED}$$])"),
         analyze("parcels, senders"), FORGET),
    Call("`count_detail`", on("ufl_qa.count_detail", FILTER), count(f"({FILTER}) q")),
    Call("… of a join", on("ufl_qa.count_detail", JOINED), count(f"({JOINED}) q")),
    Call("`explain`", on("ufl_qa.explain", JOINED), explain(JOINED)),
    Call("`estimates`", on("ufl_qa.estimates", FILTER), explain(FILTER)),
    Call("`estimate_detail`", on("ufl_qa.estimate_detail", FILTER), explain(FILTER)),
    Call("`itemsets`", on("ufl_qa.itemsets", "parcels_0"), count("parcels_0")),
    Call("`progress`", "TABLE ufl_qa.progress", ("pg_stat_activity", "TABLE pg_stat_activity")),
    Call("`version`", "SELECT ufl_qa.version()", NOTHING),
]
SLOW_ROWS = [Call("`fit`, in SQL", fit("deliveries", "hours", "method => 'sql'"), JOIN)]

CELLS = ("unnest its cells", rows_of("kept, unnest(cells)"))
TOURS = ("rows as text", value_of("t::text", "tours t"))
ARRAY_OUT = ("float8[]", value_of("cells::text", "kept"))
ARRAY_IN = ("float8[]", value_of("cells::float8[]", "written"))
SEND = "COPY kept ({}) TO '{{file}}' (FORMAT binary)"
RECEIVE = "COPY read_back ({}) FROM '{{file}}' (FORMAT binary)"
TERMS = [
    Call("`fit_regression`", fit("tours", "litres"), TOURS),
    Call("`cofactors`", on("ufl_qa.cofactors", "tours"), TOURS),
    Call("`cofactor_agg`", "SELECT ufl_qa.cofactor_agg(t) IS NULL FROM tours t", TOURS),
    Call("`predict`", value_of("ufl_qa.predict((SELECT model FROM kept), t)", "tours t"), TOURS),
    Call("`predict_interval`",
         value_of("ufl_qa.predict_interval((SELECT model FROM kept), t)", "tours t"), TOURS),
    Call("`evaluate`", rows_of("kept, ufl_qa.evaluate(model, 'tours')"), TOURS),
    Call("`fit` of a matrix", value_of("ufl_qa.fit(matrix, 'litres')", "kept"), CELLS),
    Call("… forward", value_of("ufl_qa.fit(matrix, 'litres', selection => 'forward')", "kept"),
         CELLS),
    Call("`+`", value_of("matrix + matrix", "kept"), CELLS),
    Call("`-`", value_of("matrix - matrix", "kept"), CELLS),
    Call("`cofactor_table`", rows_of("kept, ufl_qa.cofactor_table(matrix)"), CELLS),
    Call("`coefficients`", rows_of("kept, ufl_qa.coefficients(model)"), CELLS),
    Call("`summary`", rows_of("kept, ufl_qa.summary(model)"), CELLS),
    Call("`penalty_path`", rows_of("kept, ufl_qa.penalty_path(lasso)"), CELLS),
    Call("`selection_steps`", rows_of("kept, ufl_qa.selection_steps(chosen)"), CELLS),
    Call("`model_sql`", value_of("ufl_qa.model_sql(model)", "kept"), CELLS),
    Call("`source_columns`", on("ufl_qa.source_columns", "tours"), explain("TABLE tours")),
    Call("`cofactor_sql`", on("ufl_qa.cofactor_sql", "tours"), explain("TABLE tours")),
]
for value in ("matrix", "model"):
    TERMS += [
        Call(f"a {value} to text", value_of(f"{value}::text", "kept"), ARRAY_OUT),
        Call("… from text", value_of(f"{value}::ufl_qa.{value.replace('ma', 'cofactor_ma')}",
                                     "written"), ARRAY_IN),
        Call("… to binary and back", f"{SEND.format(value)}; {RECEIVE.format(value)}",
             ("float8[]", f"{SEND.format('cells')}; {RECEIVE.format('cells')}")),
    ]

SLOPES = ("2 regr_slope", rows_of("""(SELECT regr_slope(minutes, floors), regr_slope(minutes, kilos)
  FROM stops GROUP BY courier OFFSET 0) groups(a, b) WHERE a > b"""))
EACH_STOP = "stops s JOIN couriers USING (courier)"
GROUPS = [
    Call("`cofactors_by`", on("ufl_qa.cofactors_by", "stops", "'{courier}'"), SLOPES),
    Call("`cofactor_agg`", value_of("m", """(SELECT ufl_qa.cofactor_agg(r) m FROM stops,
         LATERAL (SELECT minutes, floors, kilos, building) r GROUP BY courier) groups"""), SLOPES),
    Call("`sum`", "SELECT ufl_qa.sum(matrix) IS NULL FROM couriers", SLOPES),
    Call("`fit_regression` of each", rows_of("couriers, fit_regression(matrix, 'minutes')"),
         SLOPES),
    Call("`predict` by each", value_of("ufl_qa.predict(model, s)", EACH_STOP), count(EACH_STOP)),
]

HUBS = ("ANALYZE", "CALL for_each_hub('ANALYZE %s')")
STATISTICS = ("pg_stats", rows_of("pg_stats WHERE schemaname = 'public'"))
STATUS = "SELECT count(s) FROM ufl_qa.status s"
TABLES = [
    Call("`learn()`", rows_of("ufl_qa.learn()"), HUBS, FORGET),
    Call("`learn`, of each", rows_of("hubs, ufl_qa.learn(hub)"), HUBS, FORGET),
    Call("`learn_all`", "CALL ufl_qa.learn_all()", HUBS, FORGET),
    Call("ANALYZE", HUBS[1], HUBS),
    Call("`status`", STATUS, STATISTICS),
    Call("`learning_roles`", "TABLE ufl_qa.learning_roles", ("pg_roles", "TABLE pg_roles")),
    Call("`set_planner`, of each", "CALL for_each_hub('SELECT ufl_qa.set_planner(%L, false)')",
         HUBS, "CALL for_each_hub('SELECT ufl_qa.set_planner(%L, true)')"),
    Call("`forget()`", FORGET, HUBS, "SELECT ufl_qa.learn()"),
]
FEW_TABLES = [
    Call("`learn`, a transaction each", "CALL for_each_hub('SELECT ufl_qa.learn(%L)')", HUBS,
         FORGET),
]

CHAIN = explain("TABLE chain")
INPUTS = [
    Call("`fit_regression`", fit("chain", "kilos_1"), count("chain")),
    Call("`explain_join`", on("ufl_qa.explain_join", "chain"), count("chain")),
    Call("`factorized_view`", on("ufl_qa.factorized_view", "chain"), count("chain")),
    Call("`cofactor_steps`", on("ufl_qa.cofactor_steps", "chain"), CHAIN),
    Call("`source_query`", on("ufl_qa.source_query", "chain"), CHAIN),
    Call("`explain`", on("ufl_qa.explain", "TABLE chain"), CHAIN, "SELECT ufl_qa.learn()"),
    Call("`approx_count`", on("approx_count", "TABLE chain"), count("chain")),
]

SCANS = "SELECT seconds, kilos, outcome, hall FROM scans JOIN gates USING (gate)"
LOST = "SELECT FROM scans WHERE outcome = 'lost' AND seconds > 3.5"
PARTITIONS = [
    Call("`fit_regression`", fit(SCANS, "seconds"), count(f"({SCANS}) q")),
    Call("`learn`", on("ufl_qa.learn", "scans"), analyze("scans"), FORGET),
    Call("`learn_all`", "CALL ufl_qa.learn_all()", analyze("scans"), FORGET),
    Call("ANALYZE", "ANALYZE scans", analyze("scans")),
    Call("`status`", STATUS, STATISTICS),
    Call("`explain`", on("ufl_qa.explain", SCANS), explain(SCANS)),
    Call("`approx_count`", on("approx_count", LOST), count(f"({LOST}) q")),
    Call("`estimates`", on("ufl_qa.estimates", LOST), explain(LOST)),
    Call("`forget`", on("ufl_qa.forget", "scans"), analyze("scans"), on("ufl_qa.learn", "scans")),
]

TUNE = rows_of("ufl_qa.tune(ARRAY(SELECT filter FROM workload), 'w')")
QUERIES = [
    Call("`learn_joins`", rows_of("ufl_qa.learn_joins(ARRAY(SELECT joined FROM workload))"),
         ("EXPLAIN of each", "CALL for_each_query('EXPLAIN %2$s')"), FORGET),
    Call("`tune`", TUNE, ("running each", "CALL for_each_query('%s')")),
    Call("`workloads`", on("ufl_qa.workloads", "parcels_0"), NOTHING),
    Call("`forget_workload`", on("ufl_qa.forget_workload", "parcels_0", "'w'"), NOTHING, TUNE),
]
# fmt: on

SERIES = [
    Series("rows", "rows", 1000, 200_000, ROWS),
    Series("rows", "rows", 1000, 10_000, SLOW_ROWS),
    Series("terms", "terms", 5, 50, TERMS),
    Series("groups", "groups", 5, 2000, GROUPS),
    Series("tables", "tables", 3, 100, TABLES),
    Series("tables", "tables", 3, 15, FEW_TABLES),
    Series("joined tables", "tables", 2, 6, INPUTS),
    Series("partitions", "partitions", 3, 100, PARTITIONS),
    Series("queries", "queries", 5, 100, QUERIES),
]
