"""What a case must give, from the rows of its flat join, by plain SQL in numeric."""

from dataclasses import dataclass, field

from server.joins.query import Case
from server.session import Session

MOST_ROWS = 3000


@dataclass
class Matrix:
    """The sums of one group. A cell that is not here is 0."""

    rows_used: int = 0
    rows_dropped: int = 0
    cells: dict[tuple[str, str], float] = field(default_factory=dict)
    in_plain_doubles: bool = False


def _terms(case: Case) -> str:
    """A VALUES list of the name and the value of each term that a row has."""
    factors = {name: (f"'{name}'", name) for name in case.numbers}
    factors |= {name: (f"'{name}=' || {name}", "1") for name in case.categories}
    terms = [("'(intercept)'", "1"), *factors.values()]
    for first, second in case.interactions:
        (first_name, first_value), (second_name, second_value) = factors[first], factors[second]
        terms.append((f"{first_name} || ':' || {second_name}", f"{first_value} * {second_value}"))
    return "VALUES " + ", ".join(f"({name}, {value})" for name, value in terms)


def load(db: Session, case: Case) -> bool:
    """Puts the join's rows into the table `flat`. False if they are too many to be worth it."""

    def number(name: str) -> str:
        text = f"replace(replace({name}::text, 'true', '1'), 'false', '0')"
        return f"nullif({text}::numeric, 'NaN') AS {name}"

    group = ", ".join(f"'{name}', {name}" for name in case.group_by)
    columns = ", ".join(case.numbers + case.categories)
    weight = "weight" if case.weights else "1"
    db.run(f"""
        DROP TABLE IF EXISTS pg_temp.flat;
        CREATE TEMP TABLE flat AS
        SELECT *, weight <> 0 AND ROW({columns}, weight) IS NOT NULL AS used
        FROM (SELECT {", ".join([*map(number, case.numbers), *case.categories])},
                     {weight}::numeric AS weight, jsonb_build_object({group})::text AS group_key
              FROM ({case.source} LIMIT {MOST_ROWS}) source) numbers""")
    return bool(db.value("SELECT count(*) FROM flat") < MOST_ROWS)


def faults(db: Session, case: Case) -> list[str]:
    """The errors of which the engine must raise one."""
    tests = {f'column "{n}" holds an infinite value': f"abs({n}) = 'inf'" for n in case.numbers}
    tests['column "weight" holds a negative weight'] = "weight < 0"
    found = ", ".join(f"bool_or({test})" for test in tests.values())
    (holds,) = db.run(f"SELECT {found} FROM flat WHERE used")
    return [message for message, held in zip(tests, holds, strict=True) if held]


def matrices(db: Session, case: Case) -> dict[str, Matrix]:
    """By the text of the group's key."""
    groups = {} if case.group_by else {"{}": Matrix()}
    for key, used, total in db.run(
        "SELECT group_key, count(*) FILTER (WHERE used), count(*) FROM flat GROUP BY 1"
    ):
        groups[key] = Matrix(used, total - used)
    for key, row, column, value in db.run(f"""
        SELECT group_key, i.term, j.term, sum(weight * i.value * j.value)
        FROM flat, LATERAL ({_terms(case)}) i (term, value),
             LATERAL ({_terms(case)}) j (term, value)
        WHERE used GROUP BY 1, 2, 3"""):
        groups[key].cells[row, column] = float(value)
    return groups
