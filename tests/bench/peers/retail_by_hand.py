"""The strongest peer: a DuckDB query for the retail schema alone, which sums below the joins."""

from bench.peers.duckdb import DuckDb
from workbench.peers.peer import Task
from workbench.peers.sums import pairs

# The levels at which a column is constant, from the coarsest.
STORE, DAY, ITEM, SALE = range(4)
LEVELS = {"weather": DAY, "item": ITEM, "units": SALE}

QUERY = """
WITH days AS (SELECT store_id, day, count(*) AS n, {day_sums}
              FROM sales JOIN item USING (item_id) GROUP BY store_id, day),
     stores AS (SELECT store_id, sum(n) AS n, {store_sums}
                FROM days JOIN weather USING (store_id, day) GROUP BY store_id),
     items AS (SELECT item_id, count(*) AS n, sum(units) AS units, sum(units * units) AS squares
               FROM sales GROUP BY item_id)
SELECT ARRAY[{cells}]
FROM (SELECT {over_stores}
      FROM stores JOIN store USING (store_id) JOIN district USING (district_id)),
     (SELECT {over_items} FROM items JOIN item USING (item_id))"""


def level(column: str) -> int:
    return LEVELS.get(column.split("_")[0], STORE)


def product(a: str, b: str) -> str:
    """A group's sum of a * b, where `a` is constant in it, and `b` is constant or summed."""
    if level(a) == SALE:
        return "squares"
    return f"{a} * {b} * n" if level(a) == level(b) else f"{a} * {b}"


class RetailByHand(DuckDb):
    title = "DuckDB, factorized by hand"

    def query(self, task: Task) -> str:
        design = task.design
        name = {"1": "1", "y": "units", **dict(zip(design.columns, design.terms, strict=True))}
        day_sums = [f"sum({c}) AS {c}" for c in name.values() if level(c) > DAY]
        store_sums = day_sums + [f"sum({c} * n) AS {c}" for c in name.values() if level(c) == DAY]
        cells, over_stores, over_items = list[str](), list[str](), list[str]()
        for pair in pairs(design):
            a, b = sorted((name[column] for column in pair), key=level)
            cells.append(cell := f"cell_{len(cells)}")
            total = f"sum({product(a, b)}) AS {cell}"
            if level(a) == STORE:
                over_stores.append(total)
            elif level(a) == DAY:
                store_sums.append(total)
                over_stores.append(f"sum({cell}) AS {cell}")
            else:
                over_items.append(total)
        return QUERY.format(
            day_sums=", ".join(day_sums),
            store_sums=", ".join(store_sums),
            cells=", ".join(cells),
            over_stores=", ".join(over_stores),
            over_items=", ".join(over_items),
        )
