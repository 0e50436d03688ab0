"""Synopses of tables that are too large to read: their time, their memory and their errors."""

from bench.report import Figure, Row
from bench.run import Run

ORDERS = 100_000_000
JOINS = {
    "the heavy customers' orders": "orders JOIN customers c ON c.id = customer_id WHERE is_trade",
    "light customers' orders": "orders JOIN customers c ON c.id = customer_id WHERE c.id > 900000",
    "two large tables": "orders o JOIN lines ON o.id = order_id",
}


def measure(run: Run) -> None:
    orders = run.scaled(ORDERS)
    with run.database(f"{orders:,} orders") as db:
        db.generate("huge_joins", orders=orders)
        analyzing = Figure(db.timed("ANALYZE")[0])
        db.run("SELECT ufl_qa.learn()")
        learn = "SELECT ufl_qa.learn('customers')"
        case = f"the synopses of {orders:,} orders and their partners"
        run.report.add(Row(case, "a stock ANALYZE", Figure(db.timed(learn)[0]), analyzing))
        run.report.add(Row(case, "the memory limit", db.peak_memory(learn), Figure(1024, "MB"), 1))
        db.run("SET work_mem = '1GB'")
        for name, source in JOINS.items():
            rows = Figure(db.plan(f"SELECT * FROM {source}")["Plan Rows"], "rows")
            truth = Figure(max(db.value(f"SELECT count(*) FROM {source}"), 1), "rows")
            run.report.add(Row(name, "the true count", rows, truth))
