"""Six small tables whose many-to-many join is huge."""

from bench.peers.comparison import USUAL_PEERS, compare_with_peers, usable
from bench.problem import Problem, features
from bench.run import Run

POSTCODES = 20_000
ROWS_PER_POSTCODE = 20_000
# The seven features that a postcode fixes need more postcodes than that to be told apart.
LEAST_POSTCODES = 10
FEATURES = features(home=8, shop=4, school=3, restaurant=3, census=4, transit=3)
SOURCE = f"""SELECT price, {FEATURES} FROM home JOIN shop USING (postcode)
  JOIN school USING (postcode) JOIN restaurant USING (postcode) JOIN census USING (postcode)
  JOIN transit USING (postcode)"""


def problem_for(postcodes: int) -> Problem:
    return Problem(f"housing, {postcodes * ROWS_PER_POSTCODE:,} joined rows", SOURCE, "price")


def measure(run: Run) -> None:
    postcodes = run.scaled(POSTCODES, LEAST_POSTCODES)
    problem = problem_for(postcodes)
    with run.database(problem.case) as db:
        db.generate("housing", postcodes=postcodes)
        run.compare(db, problem, "count(*) of the six tables", problem.count_tables(db), target=3)

    if usable(run, USUAL_PEERS):
        postcodes = run.peer_sized(postcodes, 0.002, LEAST_POSTCODES)
        problem = problem_for(postcodes)
        with run.database(problem.case) as db:
            db.generate("housing", postcodes=postcodes)
            compare_with_peers(run, db, problem)
