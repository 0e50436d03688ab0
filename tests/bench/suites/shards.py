"""Retail, with its facts on three other servers of this machine."""

import subprocess
from contextlib import ExitStack, closing
from pathlib import Path

from bench.database import Database
from bench.problem import Problem
from bench.relay import relayed
from bench.report import Figure, MeasurementError, Row
from bench.run import Run
from bench.suites import retail
from server.session import Session
from server.shards.servers import declare, started
from workbench.peers.agreement import Coefficient, digits_in_common

SETTINGS = (
    "shared_buffers=1GB",
    "autovacuum=off",
    "jit=off",
    "max_parallel_workers_per_gather=0",
    "wal_level=minimal",
    "max_wal_senders=0",
)
COLUMNS = "store_id int, day int, item_id int, units float8"
BYTES_OF_A_FACT = 20
DIMENSIONS = ("item", "weather", "store", "district")
LEAST_DIGITS = 10  # Each of the two fits keeps eleven.
MANY_SHARDS = 100


def copy(db: Database, query: str, host: str, table: str, columns: str) -> None:
    """Makes a table of the query's rows on a shard."""
    with closing(Session("postgres", host=host)) as shard:
        shard.run(f"CREATE TABLE {table} ({columns})")
        export = ["psql", "--command", f"COPY ({query}) TO STDOUT (FORMAT binary)"]
        with subprocess.Popen(export, env=db.environment, stdout=subprocess.PIPE) as rows:
            load = f"COPY {table} FROM STDIN (FORMAT binary)"
            db.psql("--host", host, "--dbname", "postgres", "--command", load, stdin=rows.stdout)
        shard.run(f"VACUUM ANALYZE {table}")


def spread(db: Database, hosts: dict[str, str]) -> None:
    """`sharded` has the rows of `sales`."""
    declare(db, hosts, "postgres")
    db.run(f"CREATE TABLE sharded ({COLUMNS}) PARTITION BY LIST ((store_id % 3))")
    for n, (name, host) in enumerate(hosts.items()):
        with closing(Session("postgres", host=host)) as shard:
            shard.run(f"DROP TABLE IF EXISTS sales, {', '.join(DIMENSIONS)}")
        copy(db, f"SELECT * FROM sales WHERE store_id % 3 = {n}", host, "sales", COLUMNS)
        db.run(f"""ALTER SERVER {name} OPTIONS (async_capable 'on');
            CREATE FOREIGN TABLE on_{name} PARTITION OF sharded FOR VALUES IN ({n})
              SERVER {name} OPTIONS (table_name 'sales')""")


def copy_dimensions(db: Database, hosts: dict[str, str]) -> None:
    for table in DIMENSIONS:
        columns = db.value(
            """SELECT string_agg(attname || ' ' || atttypid::regtype, ', ' ORDER BY attnum)
               FROM pg_attribute WHERE attrelid = %s::regclass AND attnum > 0""",
            table,
        )
        for host in hosts.values():
            copy(db, f"TABLE {table}", host, table, columns)


def fit_of(facts: str) -> str:
    return Problem("", retail.SOURCE.replace("FROM sales", f"FROM {facts}"), "units").fit()


def agreement(db: Database) -> str:
    local = [Coefficient(estimate, error) for _, estimate, error in db.run(fit_of("sales"))]
    digits = digits_in_common(local, [estimate for _, estimate, _ in db.run(fit_of("sharded"))])
    if digits < LEAST_DIGITS:
        raise MeasurementError(f"only {digits} digits are those of the local fit")
    return f"{digits} digits as locally"


def bytes_moved(db: Database, hosts: dict[str, str]) -> Figure:
    """In both directions, from connecting to committing."""
    with ExitStack() as stack:
        relays = {name: stack.enter_context(relayed(host)) for name, host in hosts.items()}
        for name, relay in relays.items():
            db.run(f"ALTER SERVER {name} OPTIONS (SET host %s)", relay.host)
        db.run(fit_of("sharded"))
        for name, host in hosts.items():
            db.run(f"ALTER SERVER {name} OPTIONS (SET host %s)", host)
    return Figure(sum(relay.bytes for relay in relays.values()) / 1e6, "MB")


def processor_time(db: Database, query: str, runs: int) -> Figure:
    """Of the coordinator's backend alone."""
    statistics = Path(f"/proc/{db.connection.get_backend_pid()}/schedstat")
    before = int(statistics.read_text().split()[0])
    for _ in range(runs):
        db.run(query)
    return Figure((int(statistics.read_text().split()[0]) - before) / 1e9 / runs)


def fetching_time(db: Database) -> Figure:
    db.run("SET ufl_qa.enable_shards = off; ANALYZE sharded")
    seconds, _ = db.timed(fit_of("sharded"))
    db.run("RESET ufl_qa.enable_shards")
    return Figure(seconds)


def measure_costs(run: Run, db: Database, case: str) -> None:
    """What the projection in docs/shards.md rests on."""
    runs = run.options.runs
    one, three = fit_of("on_shard_1"), fit_of("sharded")
    alone, together = db.medians([one, three], runs)
    run.report.add(Row(case, "one shard alone, and all three", alone, together))
    times = processor_time(db, one, runs), processor_time(db, three, runs)
    run.report.add(Row(case, "the coordinator's processor time for those", *times))


def measure_merge(run: Run, db: Database, case: str) -> None:
    db.run(
        "CREATE TABLE matrices AS SELECT m FROM ufl_qa.cofactors(%s) m, generate_series(1, %s)",
        retail.SOURCE,
        MANY_SHARDS,
    )
    merge = "SELECT ufl_qa.sum(m) IS NULL FROM matrices"
    merging, fitting = db.medians([merge, fit_of("sharded")], run.options.runs)
    run.report.add(Row(case, f"adding {MANY_SHARDS} matrices, and the fit", merging, fitting))


def measure_size(run: Run, hosts: dict[str, str], facts: int, is_largest: bool) -> Figure | None:
    """Returns the bytes that a fit moves."""
    case = f"retail on three shards, {facts:,} facts"
    copied = f"{case}, with copies of the dimensions"
    with run.database(case) as db:
        retail.generate(db, facts, run.options.scale)
        spread(db, hosts)
        ours, local = db.medians([fit_of("sharded"), fit_of("sales")], run.options.runs)
        run.report.add(Row(case, "the fit of a local table", ours, local, None, agreement(db)))
        moved = bytes_moved(db, hosts)
        values = Figure(facts * BYTES_OF_A_FACT / 1e6, "MB")
        if not is_largest:
            run.report.add(Row(case, "fetching the facts", ours, fetching_time(db), 0.2))
            return moved
        run.report.add(Row(case, "bytes moved, and the facts' values", moved, values, 0.1))
        measure_costs(run, db, case)
        copy_dimensions(db, hosts)
        moved_with_copies = bytes_moved(db, hosts)
        run.report.add(Row(copied, "bytes moved", moved_with_copies, values, 0.1, agreement(db)))
        measure_costs(run, db, copied)
        measure_merge(run, db, copied)
        return moved
    return None


def measure(run: Run) -> None:
    facts = run.scaled(retail.FACTS)
    with started(*SETTINGS) as servers:
        few = measure_size(run, servers.hosts, facts, is_largest=False)
        many = measure_size(run, servers.hosts, 3 * facts, is_largest=True)
    if few and many:
        case = f"retail on three shards, {3 * facts:,} facts"
        run.report.add(Row(case, "the bytes moved for a third of them", many, few, 1.001))
