"""The experiments. Each returns plain numbers by name, which plots.py draws."""

import random
from collections.abc import Iterator
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from bench.database import Database
from bench.paper.baskets import (
    MEMBERS,
    STACKED,
    Baskets,
    Numbers,
    Query,
    Settings,
    q_error,
    relative_error,
)

LENGTHS = (4, 8, 12, 16)
KINDS = ("count", "generalization")
# Section 3's values for the Web data, from the smallest models to the largest.
SWEEP = tuple(
    map(Settings, (0.01, 0.05, 0.1, 0.15, 0.2), (5, 10, 25, 50, 80), (90, 70, 50, 30, 10))
)
CHECKPOINTS = (1, 2, 3, 5, 7, 10, 15, 20, 30, 40, 60, 80, 100, 150, 200, 300, 400, 500)

Figures = dict[str, float]


@dataclass(frozen=True)
class Split:
    training: Baskets
    validation: Baskets
    test: Baskets
    draw: random.Random

    @staticmethod
    def make(db: Database, rows: list[list[int]], settings: Settings, seed: int) -> "Split":
        draw = random.Random(seed)
        shuffled = draw.sample(rows, len(rows))
        training, validation, test = (
            Baskets(db, name, shuffled[third::3])
            for third, name in enumerate(("training", "validation", "test"))
        )
        training.learn(settings)
        return Split(training, validation, test, draw)


def stacked_columns(shares: dict[str, Numbers]) -> Numbers:
    return np.column_stack([shares[member] for member in STACKED])


def best_member(shares: Numbers, truth: Numbers) -> int:
    return int(np.abs(shares - truth[:, None]).sum(axis=0).argmin())


def compare_models(split: Split, length: int, count: int) -> Iterator[tuple[str, Figures]]:
    """Sections 6.1 and 6.2, for each kind of query: the errors of the members and the stacks."""
    training = split.training
    tuning, queries = (training.draw(length, count, split.draw) for _ in range(2))
    known, answers = stacked_columns(training.shares(tuning)), training.shares(queries)
    answers["untuned"] = answers.pop("stack")
    members = stacked_columns(answers)
    tables = ((training, training, None), (split.validation, split.test, split.validation.name))
    for kind, (fitted_on, scored_on, future) in zip(KINDS, tables, strict=True):
        known_truth, truth = fitted_on.true_shares(tuning), scored_on.true_shares(queries)
        for name, loss in (("paper", "squared"), ("blend", "q_error")):
            workload = f"{name} {kind} {length}"
            training.tune(tuning, workload, loss, future)
            answers[name] = training.shares(queries, workload)["stack"]
        answers["free"] = members @ np.linalg.lstsq(known, known_truth, rcond=None)[0]
        answers["best on validation"] = members[:, best_member(known, known_truth)]
        answers["best on test"] = members[:, best_member(members, truth)]
        figures = {name: relative_error(shares, truth) for name, shares in answers.items()}
        for name in ("paper", "blend", "untuned"):
            figures[f"{name} q"] = q_error(answers[name], truth, scored_on.rows)
        yield kind, figures


def adapt(split: Split, count: int) -> list[Figures]:
    """Section 6.3: the error and the weights as queries of lengths 4 and 16 arrive."""
    training = split.training

    def mixed() -> list[Query]:
        return [training.draw(split.draw.choice((4, 16)), 1, split.draw)[0] for _ in range(count)]

    arriving, queries = mixed(), mixed()
    known, members = (stacked_columns(training.shares(each)) for each in (arriving, queries))
    known_truth, truth = split.validation.true_shares(arriving), split.test.true_shares(queries)
    steps, before = [], 0
    for seen in (checkpoint for checkpoint in CHECKPOINTS if checkpoint <= count):
        training.tune(arriving[before:seen], "online", "squared", split.validation.name)
        before = seen
        weights = stacked_columns(training.detail(queries[:9], "weight", "online"))
        # A query that names an unknown item is answered without weights.
        typical = np.median(weights, axis=0)
        best = best_member(known[:seen], known_truth[:seen])
        steps.append(
            {
                "queries": seen,
                "paper": relative_error(members @ typical, truth),
                "best on validation": relative_error(members[:, best], truth),
                **dict(zip(STACKED, map(float, typical), strict=True)),
            }
        )
    return steps


def bytes_of_members(table: Baskets, query: Query) -> dict[str, int]:
    return {name: int(size[0]) for name, size in table.detail([query], "bytes", "").items()}


def trade_offs(table: Baskets, count: int) -> dict[str, dict[str, list[Figures]]]:
    """Section 4.2: for each length and member, its error, bytes and time at each setting."""
    queries = {length: table.draw(length, 2 * count, random.Random(length)) for length in (4, 8)}
    curves: dict[str, dict[str, list[Figures]]] = {str(length): {} for length in queries}
    # All members need the items' own counts. A sample of almost no rows leaves out the specimens,
    # which these queries don't use. The three itemset members share their bytes.
    table.learn(replace(SWEEP[0], sample_fraction=1 / table.rows))
    sizes = bytes_of_members(table, queries[4][0])
    common = sizes["stack"] - sum(sizes[name] for name in STACKED if name != "bayes_net")
    for settings in SWEEP:
        table.learn(settings)
        for length, batch in queries.items():
            truth, shares = table.true_shares(batch), table.shares(batch)
            times = table.detail(batch, "microseconds", "default")
            sizes = bytes_of_members(table, batch[0])
            for member in MEMBERS:
                curves[str(length)].setdefault(member, []).append(
                    {
                        "error": relative_error(shares[member], truth),
                        "kB": (sizes[member] + common) / 1024,
                        "microseconds": median(times[member]),
                    }
                )
    for length, batch in queries.items():
        scans = [table.db.timed(sql.replace("*", "count(*)"))[0] for sql in table.sql(batch[:21])]
        curves[str(length)]["scan"] = [
            {"kB": 2 * sum(table.counts.values()) / 1024, "microseconds": 1e6 * median(scans)}
        ]
    return curves
