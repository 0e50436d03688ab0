"""A call of every function and view. {table} is the table on trial, and {column} one of its own."""

from typing import Any

import psycopg2

from server.session import Session

ROWS = "'SELECT x, y, {column} AS c FROM {table}'"
FILTER = "'SELECT x FROM {table} WHERE {column} = 3 AND x < 5'"
JOIN = "'SELECT x, y, z FROM {table} t JOIN kinds ON t.{column} = kinds.id'"
TABLE = "'{table}'"
OID = "'{table}'::regclass::oid"
MODEL = f"ufl_qa.fit({ROWS}, 'y')"
MATRIX = f"ufl_qa.cofactors({JOIN})"
ROW = """'{{"x": 1, "c": 2}}'"""
INPUTS = ("r", f"{ROW}::jsonb", f"{ROW}::json", f"{ROW}::text")
ONE_ROW = "(SELECT 1 AS x, 2 AS c) r"
COLUMNS = f"{MODEL}, 'record', '{{{{x,c}}}}', NULL"
# Without the times and the sizes, which two learnings of one table don't share.
STATUS = "SELECT relation, state, changed_fraction, members, joins, note FROM"

# The arguments of each call. A function has at least one for each of its overloads.
ARGUMENTS = {
    "approx_count": [FILTER, JOIN, TABLE, "'SELECT DISTINCT {column} FROM {table}'"],
    "count_detail": [FILTER, JOIN, f"{FILTER}, max_error => 0.3", f"{JOIN}, max_error => 0"],
    "fit_regression": [f"{JOIN}, 'y'", f"{MATRIX}, 'y'", f"{JOIN}, 'y', method => 'sql'"],
    "fit": [f"{ROWS}, 'y', categorical => ARRAY['c'], method => 'sql'", f"{MATRIX}, 'y'"],
    "best_subsets": [f"{JOIN}, 'y'", f"{MATRIX}, 'y'"],
    "cofactors": [JOIN, f"{JOIN}, method => 'materialized'"],
    "cofactors_by": [f"{ROWS}, ARRAY['c']"],
    "cofactor_add": [f"{MATRIX}, {MATRIX}"],
    "cofactor_subtract": [f"{MATRIX}, {MATRIX}"],
    "evaluate": [f"ufl_qa.fit('SELECT id AS y, z AS c FROM kinds', 'y'), {ROWS}"],
    "predict_columns": [f"{COLUMNS}, 1, 2"],
    "predict_interval_columns": [f"{COLUMNS}, 0.9, 1, 1, 2"],
    "explain": [FILTER, JOIN],
    "estimates": [FILTER, TABLE],
    "shard_rows": ["0"],
    "shard_sums": [f"{JOIN}, NULL, false, false, 100, ARRAY[]::text[]"],
    "shard_count": [f"{FILTER}, NULL, NULL, ARRAY[]::text[]"],
    "tune": [
        f"ARRAY[{FILTER}]",
        f"ARRAY['SELECT FROM kinds WHERE id < 5 AND z < 9'], future => {TABLE}",
    ],
    "forget_workload": [f"{TABLE}, 'default'"],
    "forget": [TABLE, ""],
    "set_planner": [f"{TABLE}, false"],
    "begin_learning": ["NULL, true"],
    "mark_unless_locked": [f"{TABLE}, '1MB', false"],
    "marker": ["''"],
    "marker_name": [f"{OID}, ''"],
    "set_marker": [f"{OID}, ''"],
    "is_taken": ["'name'"],
    "add_learner": ["current_user::regrole::oid"],
    "cofactor_agg_step": ["NULL, ROW(1)"],
    "cofactor_agg_combine": ["NULL, NULL"],
    "cofactor_agg_deserialize": ["'', NULL"],
    "mark_in": ["'t'"],
    "mark_out": ["'t'"],
    "model_in": [f"ufl_qa.model_out({MODEL})"],
    "cofactor_matrix_in": [f"ufl_qa.cofactor_matrix_out({MATRIX})"],
}
SHARED_ARGUMENTS = {
    JOIN: """explain_join factorized_view cofactor_sql cofactor_steps source_query source_columns
             shard_describe shard_digest""",
    MODEL: "coefficients summary penalty_path selection_steps model_sql model_out model_send",
    MATRIX: "cofactor_table cofactor_matrix_out cofactor_matrix_send",
    TABLE: "itemsets workloads learn_unless_locked",
    OID: """marker_options present_markers drop_markers owner_learns rename_marker erase_orphans
            adopt_marker mark_attached mark_new_table""",
    "NULL": """model_recv cofactor_matrix_recv cofactor_agg_serialize cofactor_agg_result
               predict_support mark_analyze marker_support attached_by chosen_pages""",
    "": """version shard_format calls_in_progress learners refuse_refresh has_library
           may_commit before_statistics after_ddl after_drop""",
}
ARGUMENTS |= {name: [given] for given, names in SHARED_ARGUMENTS.items() for name in names.split()}
PUBLIC = ("approx_count", "fit_regression")
VIEWS = """progress markers learnable_tables store learning_roles joinable_tables foreign_key_joins
           guessed_joins"""

CALLS = {
    name: [f"SELECT * FROM {'' if name in PUBLIC else 'ufl_qa.'}{name}({each})" for each in given]
    for name, given in ARGUMENTS.items()
}
CALLS |= {name: [f"TABLE ufl_qa.{name}"] for name in VIEWS.split()}
CALLS |= {
    name: [f"SELECT ufl_qa.{name}({MODEL}, {each}) FROM {ONE_ROW}" for each in INPUTS]
    for name in ("predict", "predict_interval")
}
CALLS |= {
    "sum": [f"SELECT ufl_qa.sum({MATRIX})"],
    "cofactor_agg": ["SELECT ufl_qa.cofactor_agg(r) FROM (SELECT x, {column} FROM {table}) r"],
    "estimate_detail": [f"SELECT member, estimate, bytes FROM ufl_qa.estimate_detail({FILTER})"],
    "status": [f"{STATUS} ufl_qa.status WHERE relation::oid OPERATOR(pg_catalog.=) {OID}"],
    "status_of": [f"{STATUS} ufl_qa.status_of({OID})"],
    "learn": [f"{STATUS} ufl_qa.learn({TABLE})", f"{STATUS} ufl_qa.learn()"],
    "learn_joins": [f"{STATUS} ufl_qa.learn_joins(ARRAY[{JOIN}])"],
    "learn_all": ["CALL ufl_qa.learn_all()"],
}


def outcome(session: Session, statement: str) -> Any:
    """The rows of a statement, or its error. Whatever it writes is undone."""
    session.run("BEGIN")
    try:
        return repr(
            [
                [bytes(v) if isinstance(v, memoryview) else v for v in row]
                for row in session.run(statement)
            ]
        )
    except psycopg2.Error as error:
        return error.pgcode, error.pgerror
    finally:
        session.run("ROLLBACK")


def outcomes(session: Session, table: str, column: str) -> dict[tuple[str, int], Any]:
    """What each call gives."""
    return {
        (name, place): outcome(session, call.format(table=table, column=column))
        for name, calls in CALLS.items()
        for place, call in enumerate(calls)
    }
