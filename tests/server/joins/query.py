"""Random sources over the tables of schema.py, and options to go with them."""

import itertools
from dataclasses import dataclass, field
from random import Random

from server.joins.schema import COLUMNS, TABLES, Schema

ALL = ", ".join(COLUMNS)
JOINS = ["JOIN"] * 6 + ["LEFT JOIN"] * 4 + ["RIGHT JOIN", "FULL JOIN"]
FILTERS = [
    "{t}.y > 10",
    "{t}.a < 50",
    "{t}.c <> 'red'",
    "{t}.b IS NOT NULL",
    "({t}.a IS NULL OR {t}.y < 70)",
    "coalesce({t}.y, 0) < 60",
    "{t}.b IN (0, 1, 3)",
    "{t}.a IS DISTINCT FROM 1",
    "{t}.a = {t}.b",
    "{t}.y > (SELECT min(y) FROM t0)",
]
NUMBERS = ["{t}.x"] * 4 + ["{t}.y"] * 4
NUMBERS += ["{t}.a", "ln({t}.p)", "coalesce({t}.y, -1)", "{t}.y IS NULL", "{t}.y * 2 + {t}.b"]
RARE_NUMBERS = [
    "{t}.y + {u}.y",
    "coalesce({t}.a, {u}.b)",
    "(SELECT count(*) FROM t1 i WHERE i.a = {t}.a)",
    "(SELECT ln({t}.p))",
    "{t} IS NULL",
    "3",
]
CATEGORIES = ["{t}.c"] * 3 + ["coalesce({t}.c, 'none')", "({t}.b % 2)::text"]


@dataclass
class Case:
    views: str
    source: str
    numbers: list[str]
    categories: list[str]
    interactions: list[tuple[str, str]] = field(default_factory=list)
    weights: str | None = None
    group_by: list[str] = field(default_factory=list)


class Drawer:
    """Draws one case. Its views are named apart from those of the schema's other cases."""

    def __init__(self, rng: Random, schema: Schema, number: int) -> None:
        self.rng = rng
        self.schema = schema
        self.names = (f"r{number}_{n}" for n in itertools.count())
        self.views = ""
        self.ctes: dict[str, str] = {}

    def chance(self, probability: float) -> bool:
        return self.rng.random() < probability

    def fill(self, templates: list[str], aliases: list[str]) -> str:
        choose = self.rng.choice
        return choose(templates).format(t=choose(aliases), u=choose(aliases))

    def equality(self, left: str, right: str) -> str:
        forms = ["{l}.a = {r}.a"] * 4 + ["{l}.b = {r}.a", "{r}.b = {l}.b"] * 2
        forms += ["{l}.o = {r}.o"] * 4 + ["{l}.a = {r}.a AND {l}.b = {r}.b"]
        forms += ["{l}.a + 1 = {r}.b", "coalesce({l}.b, 0) = coalesce({r}.a, 1)"]
        return self.rng.choice(forms).format(l=left, r=right)

    def condition(self, left: list[str], right: list[str], join: str) -> str:
        choose = self.rng.choice
        parts = [self.equality(choose(left), choose(right))]
        if self.chance(0.07):
            parts = ["true"]
        elif self.chance(0.15):
            parts.append(self.equality(choose(left), choose(right)))  # Perhaps a cycle.
        if self.chance(0.07) and join != "FULL JOIN":
            parts.append(f"{choose(left)}.y <= {choose(right)}.y")
        if self.chance(0.2) and parts != ["true"]:
            parts.append(self.fill(FILTERS, left + right))
        return " AND ".join(parts)

    def subquery_test(self, aliases: list[str]) -> str:
        outer, inner = self.rng.choice(aliases), next(self.names)
        rows = f"FROM {self.relation(0, with_ctes=False)} {inner} WHERE "
        rows += self.fill(["true", *FILTERS], [inner])
        key = self.rng.choice(["{t}.a", "{t}.o", "{t}.a, {t}.b"])
        tests = [
            f"EXISTS (SELECT {rows} AND {self.condition(aliases, [inner], 'JOIN')})",
            f"({key.format(t=outer)}) IN (SELECT {key.format(t=inner)} {rows})",
        ]
        return self.rng.choice(["", "NOT "]) + self.rng.choice(tests)

    def lateral(self, aliases: list[str]) -> str:
        rows = f"FROM {self.rng.choice(TABLES)} i"
        rows += f" WHERE {self.equality(self.rng.choice(aliases), 'i')}"
        columns = ", ".join(f"i.{column}" for column in COLUMNS)
        top = self.rng.choice(["", " ORDER BY i.a, i.b, i.x, i.y, i.p, i.c, i.w, i::text LIMIT 2"])
        return f"LATERAL (SELECT {columns} {rows}{top})"

    def joined(self, size: int, depth: int, with_ctes: bool) -> tuple[str, list[str]]:
        """What follows FROM, and the aliases in it."""
        if size == 1:
            alias = next(self.names)
            return f"{self.relation(depth, with_ctes)} {alias}", [alias]
        right_size = 2 if size > 2 and self.chance(0.2) else 1
        left, left_aliases = self.joined(size - right_size, depth, with_ctes)
        join = self.rng.choice(JOINS)
        if right_size == 1 and join in ("JOIN", "LEFT JOIN") and self.chance(0.08):
            alias = next(self.names)
            lateral = self.lateral(left_aliases)
            return f"({left} {join} {lateral} {alias} ON true)", [*left_aliases, alias]
        right, right_aliases = self.joined(right_size, depth, with_ctes)
        aliases = left_aliases + right_aliases
        if size == 2 and self.chance(0.2):
            using = self.rng.choice(["a", "b", "a, b"])
            return f"({left} {join} {right} USING ({using}))", aliases
        on = self.condition(left_aliases, right_aliases, join)
        return f"({left} {join} {right} ON {on})", aliases

    def body(self, size: int, depth: int, with_ctes: bool) -> tuple[str, list[str]]:
        joined, aliases = self.joined(size, depth, with_ctes)
        tests = [self.fill(FILTERS, aliases) for _ in range(2) if self.chance(0.2)]
        tests += [self.subquery_test(aliases) for _ in range(2) if self.chance(0.12)]
        return f"FROM {joined}" + (f" WHERE {' AND '.join(tests)}" if tests else ""), aliases

    def select(self, depth: int, with_ctes: bool) -> str:
        """A query that has the tables' columns."""
        table, other = self.rng.choices(TABLES, k=2)
        if self.chance(0.1):
            return f"""SELECT a, b, o, max(x) AS x, count(*) AS y, min(p) AS p, min(c) AS c,
                sum(w) AS w FROM {table} GROUP BY a, b, o"""
        if self.chance(0.1):
            other = other if self.schema.uniform else table
            return f"SELECT {ALL} FROM {table} UNION ALL SELECT {ALL} FROM {other} WHERE y > 40"
        body, aliases = self.body(self.rng.choice([1, 1, 2]), depth, with_ctes)
        outputs = {column: f"{self.rng.choice(aliases)}.{column}" for column in COLUMNS}
        computed = [("y", "coalesce({t}.y, 5)"), ("y", "1"), ("x", "ln({t}.p)"), ("a", "{t}.a + 0")]
        for column, template in computed:
            if self.chance(0.12):
                outputs[column] = self.fill([template], aliases)
        return f"SELECT {', '.join(f'{v} AS {k}' for k, v in outputs.items())} {body}"

    def cte(self, depth: int) -> str:
        if self.ctes and self.chance(0.6):
            return self.rng.choice(list(self.ctes))
        name = next(self.names)
        if self.chance(0.15):
            self.ctes[name] = f"""(SELECT {ALL}, 0 AS step FROM {self.rng.choice(TABLES)}
                UNION ALL SELECT {ALL}, step + 1 FROM {name} WHERE step < a AND a < 2)"""
        else:
            keyword = self.rng.choice(["", "", "MATERIALIZED "])
            self.ctes[name] = f"{keyword}({self.select(depth, with_ctes=True)})"
        return name

    def relation(self, depth: int, with_ctes: bool) -> str:
        kind = self.rng.choice(["table"] * 5 + ["subquery", "view", "cte", "cte"])
        if depth == 0 or kind == "table":
            return self.rng.choice(TABLES)
        if kind == "cte" and with_ctes:
            return self.cte(depth - 1)
        if kind != "view":
            return f"({self.select(depth - 1, with_ctes)})"
        name, query = next(self.names), self.select(depth - 1, with_ctes=False)
        barrier = self.chance(0.2)
        self.views += f"CREATE VIEW {name} WITH (security_barrier = {barrier}) AS {query};\n"
        return name

    def with_clause(self) -> str:
        recursive = "RECURSIVE " if any("step" in query for query in self.ctes.values()) else ""
        definitions = ", ".join(f"{name} AS {query}" for name, query in self.ctes.items())
        return f"WITH {recursive}{definitions} " if self.ctes else ""

    def case(self) -> Case:
        rng = self.rng
        body, aliases = self.body(rng.choice([1, 2, 2, 3, 3, 3, 4, 5]), rng.randint(0, 2), True)
        numbers = {
            f"n{i}": self.fill(RARE_NUMBERS if self.chance(0.06) else NUMBERS, aliases)
            for i in range(rng.randint(1, 5))
        }
        categories = {f"c{i}": self.fill(CATEGORIES, aliases) for i in range(rng.randint(0, 3))}
        outputs = numbers | categories
        case = Case(self.views, "", list(numbers), list(categories))
        if len(outputs) > 1 and self.chance(0.2):
            first, second = rng.sample(list(outputs), 2)
            case.interactions = [(first, second)]
        if self.chance(0.25):
            case.weights = "weight"
            outputs["weight"] = self.fill(["{t}.w"], aliases)
        for name in ("g0", "g1"):
            if self.chance(0.12):
                case.group_by.append(name)
                outputs[name] = self.fill(["{t}.b", "{t}.c"], aliases)
        listed = ", ".join(f"{value} AS {name}" for name, value in outputs.items())
        case.source = f"{self.with_clause()}SELECT {listed} {body}"
        return case
