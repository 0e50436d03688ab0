"""MADlib's linregr aggregate over the flat join."""

from bench.database import run_program
from bench.peers.peer import Answer, Peer, Task, fit_in_server


class Madlib(Peer):
    key = "madlib"
    title = "MADlib's linregr"
    program = "madpack"

    def fit(self, task: Task) -> Answer:
        run_program("madpack", "-p", "postgres", "install", env=task.db.environment)
        features = ", ".join(["1", *task.design.columns])
        query = f"""SELECT (madlib.linregr(y, ARRAY[{features}]::float8[])).coef
                    FROM ({task.design.rows}) design"""
        return fit_in_server(task, query, Answer)
