"""Writes the join of some tables: by foreign keys, else by unique keys, else by common names."""

from dataclasses import dataclass

from workbench.errors import RefusalError
from workbench.job import Job, Row

# Every name is quoted by the server, where it needs to be.
TABLES = """
    WITH readable AS (
      SELECT a.attrelid, a.attnum, quote_ident(a.attname) AS name, t.typcategory
      FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
      WHERE a.attrelid = ANY ({ids}::oid[]) AND a.attnum > 0 AND NOT a.attisdropped
        AND has_column_privilege(a.attrelid, a.attnum, 'SELECT'))
    SELECT c.oid AS id,
      CASE count(*) OVER (PARTITION BY c.relname) WHEN 1 THEN c.oid::regclass::text
        ELSE format('%s.%I', c.relnamespace::regnamespace, c.relname) END AS name,
      (SELECT json_object_agg(name, typcategory ORDER BY attnum)
       FROM readable WHERE attrelid = c.oid) AS columns,
      (SELECT coalesce(json_agg(ARRAY(SELECT quote_ident(attname) FROM pg_attribute
                                      WHERE attrelid = c.oid AND attnum = ANY (k.conkey))), '[]')
       FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype IN ('p', 'u')) AS keys,
      (SELECT coalesce(json_agg(json_build_array(k.confrelid::int8, ARRAY(
                SELECT json_build_array(own.name, other.name)
                FROM unnest(k.conkey, k.confkey) pair (own, other)
                  JOIN readable own ON (own.attrelid, own.attnum) = (c.oid, pair.own)
                  JOIN readable other ON (other.attrelid, other.attnum) = (k.confrelid, pair.other)
              )) ORDER BY k.conname), '[]')
       FROM pg_constraint k WHERE k.conrelid = c.oid AND k.contype = 'f') AS parents
    FROM pg_class c WHERE c.oid IN (SELECT attrelid FROM readable)
    ORDER BY c.reltuples DESC, 2"""
WAYS = ("a foreign key", "a unique key", "common names", "nothing: every row meets every other")


@dataclass(frozen=True)
class Table:
    id: int
    name: str
    columns: dict[str, str]  # Each with the category of its type.
    keys: list[list[str]]
    parents: list[tuple[int, list[tuple[str, str]]]]  # By foreign key: own and referenced columns.


@dataclass(frozen=True)
class Link:
    way: int  # In WAYS.
    table: Table
    equal: dict[str, tuple[Table, str]]  # Its columns, with those of earlier tables.


def by_foreign_key(table: Table, other: Table) -> dict[str, tuple[Table, str]]:
    for parent, pairs in other.parents:
        if parent == table.id:
            return {referenced: (other, own) for own, referenced in pairs}
    for parent, pairs in table.parents:
        if parent == other.id:
            return {own: (other, referenced) for own, referenced in pairs}
    return {}


def is_common(name: str, table: Table, other: Table) -> bool:
    # Each table's own `id` has nothing to do with another's.
    both_number_their_rows = name == "id" and [name] in table.keys and [name] in other.keys
    return other.columns.get(name) == table.columns[name] and not both_number_their_rows


def link(table: Table, joined: list[Table]) -> Link:
    for other in joined:
        if equal := by_foreign_key(table, other):
            return Link(0, table, equal)
    common = {
        name: (other, name)
        for name in table.columns
        for other in reversed(joined)
        if is_common(name, table, other)
    }
    for key in [*table.keys, *(key for other in joined for key in other.keys)]:
        if set(key) <= set(common):
            return Link(1, table, {name: common[name] for name in key})
    return Link(2 if common else 3, table, common)


def links_of(tables: list[Table]) -> list[Link]:
    """Starts from the largest table, and always adds the one with the surest link."""
    links = [Link(0, tables[0], {})]
    while rest := [table for table in tables if all(table is not one.table for one in links)]:
        joined = [one.table for one in links]
        links.append(min((link(table, joined) for table in rest), key=lambda one: one.way))
    return links


def from_clause(links: list[Link]) -> tuple[list[str], list[str]]:
    """Returns its lines, and the names of the columns that it has, repeats included."""
    lines, names = [f"FROM {links[0].table.name}"], list(links[0].table.columns)
    for one in links[1:]:
        table = one.table.name
        names += one.table.columns
        if not one.equal:
            lines.append(f"  CROSS JOIN {table}")
        elif all(own == theirs and names.count(own) == 2 for own, (_, theirs) in one.equal.items()):
            lines.append(f"  JOIN {table} USING ({', '.join(one.equal)})")
            for own in one.equal:
                names.remove(own)
        else:
            tests = (f"{table}.{own} = {t.name}.{theirs}" for own, (t, theirs) in one.equal.items())
            lines.append(f"  JOIN {table} ON {' AND '.join(tests)}")
    return lines, names


def alias(job: Job, table: Table, column: str) -> str:
    query = "SELECT quote_ident(array_to_string(parse_ident({name}), '_')) AS alias"
    return str(job.look_up(query, name=f"{table.name}.{column}")[0]["alias"])


def join(job: Job, ids: list[int]) -> Row:
    tables = [Table(**table) for table in job.look_up(TABLES, ids=ids)]
    if len(tables) < len(ids) or not tables:
        raise RefusalError("one of these tables is gone, or you may not read it")
    links = links_of(tables)
    lines, names = from_clause(links)
    taken: set[str] = set()
    outputs = []
    for one in links:
        own = [name for name in one.table.columns if name not in one.equal]
        written = [name if names.count(name) == 1 else f"{one.table.name}.{name}" for name in own]
        outputs.append(", ".join(
            f"{text} AS {alias(job, one.table, name)}" if name in taken else text
            for name, text in zip(own, written, strict=True)
        ))  # fmt: skip
        taken.update(own)
    select = "SELECT " + ",\n       ".join(filter(None, outputs))
    notes = [f"{one.table.name} joins by {WAYS[one.way]}" for one in links[1:]]
    return {"source": "\n".join([select, *lines]), "notes": notes}
