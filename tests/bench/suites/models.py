"""What follows from one matrix: penalties, selection, prediction, and a model for each group."""

import math
import os
import tempfile
from pathlib import Path

from bench.database import Database, literal, run_program
from bench.peers.comparison import usable
from bench.problem import features
from bench.report import Figure, MeasurementError, Row
from bench.run import Run
from bench.suites import retail
from workbench.peers.exported import ONE_THREAD, RInMemory

R_SCRIPT = Path(__file__).parent.parent / "peers" / "models.R"


def store_matrix(db: Database, source: str, options: str = "exclude => '{part}'") -> None:
    db.run(
        f"CREATE TABLE stored AS SELECT ufl_qa.cofactors({literal(source)}, {options}) AS matrix"
    )


def against_limit(run: Run, db: Database, case: str, query: str, seconds: float) -> None:
    (ours,) = db.medians([query], run.options.runs)
    run.report.add(Row(case, "a fixed limit", ours, Figure(seconds), 1))


def against_r(run: Run, db: Database, row: tuple[str, str, float], work: str, query: str) -> None:
    """`row` is the case, R's title and the target. `query` gives the figure that models.R does."""
    if not usable(run, [RInMemory()]):
        return
    with tempfile.TemporaryDirectory() as folder:
        csv = Path(folder) / "rows.csv"
        db.export("TABLE readings", csv)
        output = run_program(
            "Rscript", "--vanilla", R_SCRIPT, csv, work, env={**os.environ, **ONE_THREAD}
        )
    seconds, theirs = map(float, output.split())
    # glmnet stops iterating, and ends its path, much earlier.
    if not math.isclose(db.value(query), theirs, rel_tol=1e-3 if work == "path" else 1e-9):
        raise MeasurementError(f"ufl_qa gives {db.value(query)} where R gives {theirs}")
    (ours,) = db.medians([query], run.options.runs)
    case, beside, target = row
    run.report.add(Row(case, beside, ours, Figure(seconds), target, "agree"))


def measure_path(run: Run) -> None:
    rows = run.scaled(100_000)
    case = f"100 lambdas, 10 folds, 40 features, matrix of {rows:,} rows"
    with run.database(case) as db:
        db.generate("models", name="readings", rows=rows, features=40)
        source = f"SELECT y, {features(x=40)}, part % 10 AS fold FROM readings"
        store_matrix(db, source, "fold_by => 'fold'")
        path = """SELECT cv_rmse FROM stored,
            ufl_qa.summary(ufl_qa.fit(matrix, 'y', penalty => '{}'))"""
        for penalty in ("lasso", "ridge", "elastic_net"):
            against_limit(run, db, f"{penalty}, {case}", path.format(penalty), 0.02)
        against_r(run, db, (f"lasso, {case}", "cv.glmnet", 0.05), "path", path.format("lasso"))


def measure_folds(run: Run) -> None:
    facts = run.scaled(retail.FACTS)
    case = f"lasso over 10 folds, retail, {facts:,} facts"
    with run.database(case) as db:
        retail.generate(db, facts, facts / retail.FACTS)
        fit = f"SELECT estimate FROM fit_regression({literal(retail.SOURCE)}, 'units'"
        times = db.medians([f"{fit}, penalty => 'lasso')", f"{fit})"], run.options.runs)
        run.report.add(Row(case, "the plain fit", times[0], times[1], 1.5))


def measure_stepwise(run: Run) -> None:
    rows = run.scaled(5000)
    case = f"stepwise, 100 features, {rows:,} rows"
    with run.database(case) as db:
        db.generate("models", name="readings", rows=rows, features=100)
        fit = "ufl_qa.fit('readings', 'y', exclude => '{part}', selection => 'both')"
        against_r(
            run, db, (case, "R's step", 0.01), "step", f"SELECT aic FROM ufl_qa.summary({fit})"
        )


def measure_subsets(run: Run) -> None:
    with run.database("best subsets") as db:
        db.generate("models", name="readings", rows=run.scaled(5000), features=25)
        store_matrix(db, "readings")
        for count, seconds in ((14, 0.05), (25, 2)):
            maybe = f"{{{features(x=count)}}}"
            query = f"SELECT aic FROM stored, ufl_qa.best_subsets(matrix, 'y', maybe => '{maybe}')"
            against_limit(run, db, f"the best of 2^{count} subsets", query, seconds)
        db.generate("ties", features=25)
        query = "SELECT aic FROM ufl_qa.best_subsets('ties', 'y')"
        against_limit(run, db, "the best of 2^25 subsets that nearly all tie", query, 2)


def measure_predict_and_groups(run: Run) -> None:
    rows = run.scaled(1_000_000)
    case = f"predict, {rows:,} rows of 8 features"
    with run.database(case) as db:
        db.generate("models", name="readings", rows=rows, features=8)
        fit = "ufl_qa.fit('readings', 'y', exclude => '{part}')"
        db.run(f"CREATE TABLE kept AS SELECT {fit} AS model")
        expression = db.value("SELECT ufl_qa.model_sql(model) FROM kept")
        queries = [
            "SELECT sum(ufl_qa.predict(model, r)) FROM kept, readings r",
            f"SELECT sum({expression}) FROM readings",
        ]
        times = db.medians(queries, run.options.runs)
        run.report.add(Row(case, "model_sql's expression", times[0], times[1], 1.5))

        query = """SELECT sum(estimate) FROM ufl_qa.cofactors_by('readings', '{part}'),
            fit_regression(cofactors, 'y') WHERE term = 'x_1'"""
        case = f"{rows // 100:,} groups of 100 rows, 8 features"
        against_r(run, db, (case, "R's lm for each", 0.1), "groups", query)


def measure(run: Run) -> None:
    measure_path(run)
    measure_folds(run)
    measure_stepwise(run)
    measure_subsets(run)
    measure_predict_and_groups(run)
