"""A star with each kind of untidiness that real tables have, and with all at once."""

from bench.database import Database
from bench.peers.comparison import USUAL_PEERS, compare_with_peers, usable
from bench.problem import Problem, features
from bench.run import Run

FACTS = 2_000_000
# The generator's variables, and two that only change the query.
KINDS = {
    "shuffled": "shuffled rows",
    "text_keys": "text keys",
    "numeric": "numeric",
    "nulls": "NULLs",
    "categories": "categories",
    "filtered": "a filter",
    "updated": "pages not all-visible",
}


def queries(kinds: set[str]) -> tuple[str, str]:
    """The source, and a query that counts the columns that it takes from the facts."""
    own = ["revenue", "quantity", "discount"]
    others = [features(customer=6, product=5)]
    if "categories" in kinds:
        own.append("channel")
        others += ["region", "line"]
    where = "WHERE quantity > 2 AND discount < 12" if "filtered" in kinds else ""
    source = f"""SELECT {", ".join(own + others)} FROM orders JOIN customer USING (customer_id)
                 JOIN product USING (product_id) {where}"""
    counts = ", ".join(f"count({column})" for column in ["customer_id", "product_id", *own])
    return source, f"SELECT {counts} FROM orders {where}"


def generate(db: Database, facts: int, kinds: set[str]) -> None:
    switches = {kind: kind in kinds for kind in KINDS}
    customers, products = max(20, facts // 40), max(20, facts // 500)
    db.generate("untidy", facts=facts, customers=customers, products=products, **switches)


def measure(run: Run) -> None:
    facts = run.scaled(FACTS)
    cases = {about: {kind} for kind, about in KINDS.items()} | {"all untidy": set(KINDS)}
    for about, kinds in cases.items():
        source, count = queries(kinds)
        problem = Problem(f"star, {facts:,} facts, {about}", source, "revenue")
        with run.database(problem.case) as db:
            generate(db, facts, kinds)
            run.compare(db, problem, "counting the same fact columns", count, target=1.5)

    if usable(run, USUAL_PEERS):
        facts = run.peer_sized(facts, 0.25)
        problem = Problem(f"star, {facts:,} facts, all untidy", queries(set(KINDS))[0], "revenue")
        with run.database(problem.case) as db:
            generate(db, facts, set(KINDS))
            compare_with_peers(run, db, problem)
