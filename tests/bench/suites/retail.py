"""A snowflake with one narrow fact table and four wide dimensions."""

from bench.database import Database
from bench.peers.comparison import compare_with_peers, usable
from bench.peers.duckdb import DuckDb
from bench.peers.madlib import Madlib
from bench.peers.retail_by_hand import RetailByHand
from bench.problem import Problem, features
from bench.run import Run, spare_cores
from workbench.peers.exported import RWithExport
from workbench.peers.sums import SqlSums

FACTS = 10_000_000
FEATURES = features(district=14, store=12, item=5, weather=7)
SOURCE = f"""SELECT units, {FEATURES} FROM sales JOIN item USING (item_id)
  JOIN weather USING (store_id, day) JOIN store USING (store_id)
  JOIN district USING (district_id)"""
COUNT = ("count(*) of the facts", "SELECT count(*) FROM sales")


def generate(db: Database, facts: int, size: float) -> None:
    """`size` scales the dimensions. Weather, by far the largest, has a row a store and day."""
    stores = max(100, round(1200 * size**0.5))
    days = max(2, round(120 * size**0.5))
    db.generate("retail", facts=facts, stores=stores, days=days, items=5 * stores)


def measure(run: Run) -> None:
    facts = run.scaled(FACTS)
    problem = Problem(f"retail, {facts:,} facts", SOURCE, "units")
    with run.database(problem.case) as db:
        generate(db, facts, facts / FACTS)
        run.compare(db, problem, *COUNT, target=1)
        db.use_workers(spare_cores())
        run.compare(
            db, problem, f"the same, {spare_cores() + 1} processes each", COUNT[1], target=1
        )
        db.use_workers(0)
        compare_with_peers(run, db, problem, [RetailByHand(), DuckDb()])

    if slow_peers := usable(run, [SqlSums(), RWithExport(), Madlib()]):
        facts = run.peer_sized(facts, 0.05)
        problem = Problem(f"retail, {facts:,} facts", SOURCE, "units")
        with run.database(problem.case) as db:
            generate(db, facts, facts / FACTS)
            compare_with_peers(run, db, problem, slow_peers)
