"""The matrix, which is computed once, and the models that are found in it."""

from dataclasses import dataclass, replace

from workbench.job import Job, Row
from workbench.peers.design import AS_NUMBER
from workbench.source import Source
from workbench.sql import Code, Variable, literal, options

FOLDS = 10
TOP = 8

TERMS = """SELECT column_term AS term, value FROM ufl_qa.cofactor_table({matrix})
           WHERE row_term = '(intercept)'"""
FIT = "ufl_qa.fit({matrix}::ufl_qa.cofactor_matrix, {label}{options})"
SUBSETS = """
    SELECT features, aic, adj_r_squared
    FROM ufl_qa.best_subsets({matrix}::ufl_qa.cofactor_matrix, {label}{options})"""
VISITED = """
    SELECT features::text[], aic, adj_r_squared
    FROM unnest({candidates}::text[]) features,
         ufl_qa.summary(ufl_qa.fit({matrix}::ufl_qa.cofactor_matrix, {label}, features::text[]))
    ORDER BY aic, terms"""
POINTS = """
    SELECT {actual}::float8 AS actual, ufl_qa.predict({model}, r) AS predicted
    FROM jsonb_array_elements({sample}) r"""


@dataclass(frozen=True)
class Matrix:
    variable: Variable
    source: Source
    columns: list[str]
    terms: list[str]
    rows: float

    def levels_of(self, name: str) -> list[str]:
        prefix = f"{name}="
        return [term.removeprefix(prefix) for term in self.terms if term.startswith(prefix)]


@dataclass(frozen=True)
class Model:
    variable: Variable
    matrix: Matrix
    label: str
    features: list[str]


def matrix(job: Job, source: str, exclude: list[str]) -> Row:
    read = Source.read(job, source)
    variable = job.variable(
        "SELECT ufl_qa.cofactors({source}{options}) AS matrix",
        source=source,
        options=options(exclude=exclude or None, folds=FOLDS),
    )
    sums = job.look_up(TERMS, matrix=variable)
    variable = replace(variable, resident=True)
    columns = [column["name"] for column in read.columns if column["name"] not in exclude]
    kept = Matrix(variable, read, columns, [row["term"] for row in sums], sums[0]["value"])
    return {"key": job.database.keep(kept, len(variable.value)), "rows": kept.rows}


def search_stepwise(
    job: Job, matrix: Variable, label: str, features: list[str], selection: str
) -> Row:
    """The steps, and the last few models on their way."""
    parts = {"matrix": matrix, "label": label}
    steps = job.rows(
        f"SELECT * FROM ufl_qa.selection_steps(\n  {FIT})",
        options=options(features=features, selection=selection),
        **parts,
    )
    visited = [set(features if selection == "backward" else [])]
    for step in steps[1:]:
        visited.append(visited[-1] ^ {step["feature"]})
    candidates = [[name for name in features if name in held] for held in visited[-TOP:]]
    return {"steps": steps, "found": job.rows(VISITED, candidates=candidates, **parts)}


def points_of(job: Job, model: Model, sample: Variable) -> list[Row]:
    type_name = model.matrix.source.column(model.label)["type"]
    actual = AS_NUMBER[type_name].format(f"(r ->> {literal(model.label)})::{type_name}")
    return job.rows(POINTS, actual=Code(actual), model=model.variable, sample=sample)


def fit(
    job: Job,
    matrix: str,
    label: str,
    sure: list[str],
    maybe: list[str],
    search: str = "subsets",
    penalty: Row | None = None,
    pick: list[str] | None = None,
    sample: str | None = None,
) -> Row:
    """Searches, and describes the best model or the one picked. A penalty does its own choosing."""
    kept = job.database.kept(matrix, Matrix)
    parts = {"matrix": kept.variable, "label": label}
    marked = [name for name in kept.columns if name in sure or name in maybe]
    answer: Row = {"found": [], "steps": [], "path": [], "points": None}
    if not penalty and search == "subsets":
        subsets = options(sure=sure, maybe=maybe, top=TOP)
        answer["found"] = job.rows(SUBSETS, options=subsets, **parts)
    elif not penalty:
        answer |= search_stepwise(job, kept.variable, label, marked, search)
    for found in answer["found"]:
        found["features"].sort(key=kept.columns.index)
    if pick is None:
        pick = answer["found"][0]["features"] if answer["found"] else marked

    shrinking = {name: (penalty or {}).get(name) for name in ("penalty", "l1_ratio", "lambda")}
    chosen = options(features=pick, **shrinking)
    variable = job.variable(f"SELECT {FIT} AS model", options=chosen, **parts)
    model = Model(variable, kept, label, pick)
    answer["summary"] = job.row("SELECT * FROM ufl_qa.summary({model})", model=variable)
    answer["coefficients"] = job.rows("SELECT * FROM ufl_qa.coefficients({model})", model=variable)
    if penalty:
        answer["path"] = job.rows("SELECT * FROM ufl_qa.penalty_path({model})", model=variable)
    if sample:
        answer["points"] = points_of(job, model, job.database.kept(sample, Variable))
    key = job.database.keep(model, len(variable.value))
    return {**answer, "key": key, "label": label, "features": pick, "penalty": penalty}
