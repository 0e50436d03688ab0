"""Expressions, patterns, documents and pairs of columns, with constants taken from rows."""

import random

from bench.database import literal
from bench.filters import counted, judge, some_rows
from bench.run import Run

VALUES = {
    "kind": "kind",
    "state": "lower(state)",
    "email": "lower(email)",
    "user": "left(email, 7)",
    "host": "'%' || split_part(email, '@', 2)",
    "subject": "'% ' || split_part(title, ' ', 2) || ' %'",
    "word": "split_part(title, ' ', 3) || '$'",
    "owner": "owner",
    "price": "price",
    "time": "opened + interval '10 minutes'",
    "later": "opened + owner * interval '1 minute'",
    "day": "opened::date",
    "year": "extract(year FROM opened)",
    "span": "closed - opened",
    "label": "doc ->> 'kind'",
    "size": "doc ->> 'size'",
    "ref": "jsonb_build_object('ref', id)",
    "client": "jsonb_build_object('client', doc -> 'client')",
    "tag": "doc #>> '{tags,0}'",
}
KINDS = {
    "Expressions": (
        "lower(state) = {state} AND kind = {kind}",
        "lower(email) = {email}",
        "opened::date = {day}",
        "extract(year FROM opened) = {year} AND closed > {time}",
        "price * quantity > {price} AND kind <= {kind}",
        "owner % 10 = {owner} % 10",
    ),
    "Patterns": (
        "email LIKE {host} AND kind = {kind}",
        "email ILIKE {user} || '%'",
        "title LIKE {subject}",
        "title ILIKE {subject} AND kind = {kind}",
        "title ~ {word}",
    ),
    "jsonb": (
        "doc ->> 'kind' = {label}",
        "doc ->> 'kind' = {label} AND kind = {kind}",
        "doc ->> 'size' = {size}",
        "(doc ->> 'size')::integer < {size}",
        "doc @> {ref}",
        "doc @> {client}",
        "doc -> 'tags' ? {tag} AND kind >= {kind}",
    ),
    "Two columns": (
        "opened <= {time} AND closed >= {time}",
        "opened <= {later} AND closed >= {time}",
        "owner <> closer AND kind <= {kind}",
        "owner = {owner} AND closer = {owner}",
        "closed - opened > {span}",
        "valid @> {time}::timestamptz AND kind >= {kind}",
    ),
}


def measure(run: Run) -> None:
    with run.database("Kinds of clause") as db:
        db.generate("clauses", rows=run.scaled(300_000))
        db.run("SELECT ufl_qa.learn('tickets')")
        rows = some_rows(db, "tickets", list(VALUES.values()))
        draw = random.Random(1)
        for kind, forms in KINDS.items():
            filters = [
                draw.choice(forms).format_map(
                    dict(zip(VALUES, map(literal, map(str, row)), strict=True))
                )
                for row in draw.choices(rows, k=run.scaled(200, least=10))
            ]
            workload = counted(db, "tickets", filters)
            judge(run, db, kind, workload, {50: None, 95: None, 99: None})
