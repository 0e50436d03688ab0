"""A small schema whose keys are skewed and whose columns are correlated across tables."""

from server.session import Session

# Most orders come from the twenty wholesalers, and are shipped to the customer's own region.
SHOP = """
SELECT setseed(0.25);
CREATE TABLE customers (id int PRIMARY KEY, kind text, region int, email text UNIQUE);
INSERT INTO customers
SELECT i, CASE WHEN i % 250 = 0 THEN 'wholesale' WHEN i > 4000 THEN 'trial' ELSE 'retail' END,
       floor(random() * 20), 'c' || i || '@example.org'
FROM generate_series(1, 5000) i;
CREATE TABLE orders (id int PRIMARY KEY, buyer bigint REFERENCES customers, region int, size int);
INSERT INTO orders
SELECT i, buyer, coalesce(region, 0), floor(random() * 100)
FROM (SELECT i, CASE WHEN i % 50 = 0 THEN NULL
                     WHEN random() < 0.6 THEN 250 * (1 + floor(random() * 20))
                     ELSE 1 + floor(random() * 4000) END AS buyer
      FROM generate_series(1, 30000) i) drawn LEFT JOIN customers ON id = buyer ORDER BY i;
CREATE INDEX ON orders (buyer);
CREATE TABLE tickets (id int PRIMARY KEY, customer_id int, urgent boolean);
INSERT INTO tickets
SELECT i, CASE WHEN i % 3 = 0 THEN 250 * (1 + i % 5) ELSE 1 + floor(random() * 5000) END, i % 6 = 0
FROM generate_series(1, 3000) i;
CREATE TABLE refunds (order_id int PRIMARY KEY, amount int);
INSERT INTO refunds SELECT id, size FROM orders WHERE size >= 90;
ANALYZE;
SET max_parallel_workers_per_gather = 0;
"""
WHOLESALE = "orders o JOIN customers c ON c.id = o.buyer WHERE c.kind = 'wholesale'"


def estimate(db: Session, source: str) -> float:
    return float(db.plan(f"SELECT * FROM {source}")["Plan Rows"])


def error(db: Session, source: str, floor: int = 10) -> float:
    """The larger of estimate / truth and truth / estimate."""
    truth = db.value(f"SELECT count(*) FROM {source}")
    low, high = sorted((max(estimate(db, source), floor), max(truth, floor)))
    return float(high / low)


def joins(db: Session, table: str) -> list[str]:
    return list(db.value("SELECT joins FROM ufl_qa.status WHERE relation = %s::regclass", table))
