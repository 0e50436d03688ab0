"""MADlib's linregr aggregate over the flat join, in a database that has it."""

from workbench.peers.peer import Answer, Peer, Task, fit_in_server


class Madlib(Peer):
    key = "madlib"
    title = "MADlib's linregr"

    def fit(self, task: Task) -> Answer:
        features = ", ".join(["1", *task.design.columns])
        query = f"""SELECT (madlib.linregr(y, ARRAY[{features}]::float8[])).coef
                    FROM ({task.design.rows}) design"""
        return fit_in_server(task, query, Answer)
