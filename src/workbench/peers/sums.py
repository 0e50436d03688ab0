"""Least squares from sums of products, as one would write it in plain SQL."""

from functools import partial

import numpy as np

from workbench.peers.design import Design
from workbench.peers.peer import Answer, Peer, Task, fit_in_server


def pairs(design: Design) -> list[tuple[str, str]]:
    """The upper triangle of the cofactor matrix, row by row. The label comes last."""
    columns = ["1", *design.columns, "y"]
    return [(a, b) for row, a in enumerate(columns) for b in columns[row:]]


def flat_sums(design: Design) -> str:
    """A query for one array: the sum over the flat join for each of `pairs`."""
    sums = [
        "count(*)" if b == "1" else f"sum({b})" if a == "1" else f"sum({a} * {b})"
        for a, b in pairs(design)
    ]
    return f"SELECT ARRAY[{', '.join(sums)}] FROM ({design.rows}) design"


def solve(design: Design, seconds: float, sums: list[float]) -> Answer:
    size = len(design.terms) + 2
    matrix = np.zeros((size, size))
    matrix[np.triu_indices(size)] = sums
    matrix += np.triu(matrix, 1).T
    scale = np.sqrt(np.diag(matrix)[:-1])
    scaled = matrix[:-1, :-1] / np.outer(scale, scale)
    solution = np.linalg.lstsq(scaled, matrix[:-1, -1] / scale, rcond=0)[0] / scale
    return Answer(seconds, solution.tolist(), float(np.linalg.cond(scaled)))


class SqlSums(Peer):
    key = "sql"
    title = "sums over the flat join in SQL"

    def fit(self, task: Task) -> Answer:
        return fit_in_server(task, flat_sums(task.design), partial(solve, task.design))
