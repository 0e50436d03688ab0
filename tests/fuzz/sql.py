"""Sends SQLsmith's queries through the planner's hooks and the functions that take a query."""

import itertools
import random
import re
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import psycopg2

from server.session import Session

BATCH = 1000
INTERNAL_ERROR = "XX000"
SETTINGS = """SET statement_timeout = '250ms'; SET jit = off; SET client_min_messages = error;
              SET ufl_qa.observe = on"""
# The second makes small tables look worth a model or a sample.
COSTS = ("RESET cpu_tuple_cost", "SET cpu_tuple_cost = 5")
FIT = """SELECT fit_regression(%s, 'label', columns[:3], method => {method})
         FROM (SELECT array_agg(name) AS columns
               FROM ufl_qa.source_columns(%s)
               WHERE counts_as IS NOT NULL AND name <> 'label') usable"""
CALLS = {
    "approx_count": ["SELECT approx_count(%s)", "SELECT approx_count(%s, max_error => 0.2)"],
    "explain": ["SELECT ufl_qa.explain(%s)", "SELECT ufl_qa.explain(%s, actual => true)"],
    "fit_regression": [FIT.format(method=m) for m in ("'streamed'", "'materialized'", "'sql'")],
}


def draw_queries(first_seed: int) -> Iterator[str]:
    command = ["sqlsmith", "--target=user=smith", "--dry-run", "--exclude-catalog"]
    for seed in itertools.count(first_seed):
        options = [f"--seed={seed}", f"--max-queries={BATCH}"]
        drawn = subprocess.run(command + options, check=True, capture_output=True, text=True)
        yield from filter(str.strip, drawn.stdout.split(";\n"))


class Trial:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.sent: Counter[str] = Counter()
        self.answered: Counter[str] = Counter()
        self.faults = 0
        self.session = Session("postgres", "smith")
        self.session.run(SETTINGS)

    def error_of(self, statement: str, *parameters: str) -> psycopg2.Error | None:
        """Runs a statement and undoes it. A lost connection is an error too."""
        try:
            self.session.run("BEGIN")
            self.session.run(statement, *parameters)
        except psycopg2.Error as error:
            return error
        finally:
            self.recover()
        return None

    def recover(self) -> None:
        try:
            self.session.run("ROLLBACK")
        except psycopg2.Error:
            self.session.reconnect()
            self.session.run(SETTINGS)

    def send(self, name: str, query: str, statement: str, *parameters: str) -> bool:
        error = self.error_of(statement, *parameters)
        self.sent[name] += 1
        self.answered[name] += error is None
        if error is not None and error.pgcode in (None, INTERNAL_ERROR):
            # PostgreSQL has such errors of its own, whose words may depend on a sampled row.
            stock = self.error_of(f"SET LOCAL ufl_qa.enable = off; {query}")
            if (
                stock is None
                or stock.diag.source_function != error.diag.source_function
                or not error.pgcode
            ):
                self.faults += 1
                print(
                    f"FAULT in {name}: {error}\n{statement if parameters else ''}\n{query};\n",
                    flush=True,
                )
        return error is None

    def attempt(self, query: str) -> None:
        if self.random.random() < 0.7:  # Most have a LIMIT, which would keep a join whole.
            query = re.sub(r"\nlimit \d+$", "", query)
        if self.random.random() < 0.5:  # And a WHERE that no row passes.
            query = re.sub(r"\nwhere .*", "", query, flags=re.DOTALL)
        cost = self.random.choice(COSTS)
        if not self.send("planner", query, f"{cost}; EXPLAIN {query}"):
            return
        self.send("executor", query, f"{cost}; {query}")
        if not re.match(r"\s*(select|with)", query, re.IGNORECASE):
            return
        # A fit needs a number to predict.
        query = re.sub(r"(?m)^select +$", "select 1 as label,", query, count=1)
        for name, calls in CALLS.items():
            call = self.random.choice(calls)
            self.send(name, query, f"{cost}; {call}", *[query] * call.count("%s"))


def main(seconds: float, seed: int) -> int:
    Session("postgres").run(Path(__file__).with_name("tables.sql").read_text())
    trial = Trial(seed)
    deadline = time.monotonic() + seconds
    for query in draw_queries(seed):
        if time.monotonic() > deadline:
            break
        trial.attempt(query)
    for name, sent in trial.sent.items():
        print(f"{name}: {sent} queries, of which {trial.answered[name]} were answered")
    print(f"{trial.faults} faults from seed {seed}")
    return 1 if trial.faults or not all(trial.answered[name] for name in CALLS) else 0


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]), int(sys.argv[2])))
