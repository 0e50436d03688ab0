"""MADlib, installed into the benchmark's database first."""

import os

from workbench.peers import madlib
from workbench.peers.peer import Answer, Task


class Madlib(madlib.Madlib):
    program = "madpack"

    def fit(self, task: Task) -> Answer:
        task.db.output_of(("madpack", "-p", "postgres", "install"), os.environ, None)
        return super().fit(task)
