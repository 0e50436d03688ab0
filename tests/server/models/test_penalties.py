"""Penalties, solvers and folds."""

import psycopg2.errors
import pytest
from pytest import approx

from server.models.shops import R, by_term, fit

SOLVERS = ("auto", "gradient_descent", "newton", "quasi_newton")
PARALLEL = "SET parallel_setup_cost = 0; SET max_parallel_workers_per_gather = 2"


def summary(db, column, model):
    return db.value(f"SELECT {column} FROM ufl_qa.summary({model})")


def fold_sizes(db, matrix):
    return [fold["rows"] for fold in db.value(f"SELECT ({matrix})::text::json")["folds"]]


def test_every_solver_equals_glmnet(sales):
    for penalty, expected in R["penalized"].items():
        for solver in SOLVERS:
            options = f", penalty => '{penalty}', lambda => 0.15, solver => '{solver}'"
            assert by_term(sales, fit(options)) == approx(expected["plain"], abs=1e-8)
            options += ", weights => 'w'"
            assert by_term(sales, fit(options)) == approx(expected["weighted"], abs=1e-8)
            error = summary(sales, "cv_rmse", fit(options + ", folds => 5, fold_by => 'fold'"))
            assert error == approx(expected["cv_rmse"], rel=1e-8)


def test_the_path_equals_cv_glmnet(sales):
    for method in ("streamed", "materialized"):
        model = fit(f", penalty => 'lasso', folds => 5, fold_by => 'fold', method => '{method}'")
        path = sales.run(
            f"""SELECT lambda, cv_rmse ^ 2, 2 * cv_rmse * cv_std_error, chosen
                FROM ufl_qa.penalty_path({model})"""
        )
        for position, name in enumerate(("lambda", "mse", "std_error")):
            assert [row[position] for row in path[::11]] == approx(R["path"][name], rel=1e-7)
        assert [row[0] for row in path if row[3]] == [approx(R["path"]["best"])]
        assert summary(sales, "lambda", model) == approx(R["path"]["best"])
        assert by_term(sales, model) == approx(R["path"]["estimates"], abs=1e-8)
        assert set(by_term(sales, model, "std_error").values()) == {None}


def test_least_squares_is_cross_validated_on_request(sales):
    error = summary(sales, "cv_rmse", fit(", folds => 5, fold_by => 'fold'"))
    assert error == approx(R["least_squares_cv_rmse"], rel=1e-10)
    assert summary(sales, "cv_rmse", fit()) is None


def test_ridge_chooses_alike_whatever_the_labels_unit(sales):
    source = "$$SELECT y * {} AS y, a, b, fold FROM visits$$"
    options = "'y', penalty => 'ridge', fold_by => 'fold'"
    small, large = (
        summary(sales, "lambda", f"ufl_qa.fit({source.format(unit)}, {options})")
        for unit in (1, 1e6)
    )
    assert small == approx(large)


def test_solvers_agree_on_least_squares_or_say_so(sales):
    powers = ", ".join(f"(i / 100.0 + 5) ^ {k} AS x{k}" for k in range(1, 8))
    hard = f"'SELECT sin(i) AS y, {powers} FROM generate_series(1, 100) i', 'y'"
    for solver in SOLVERS[1:]:
        for more in ("", ", intercept => false"):
            iterated = by_term(sales, fit(f", solver => '{solver}'{more}"))
            assert iterated == approx(by_term(sales, fit(more)), rel=1e-8)
        with pytest.raises(psycopg2.errors.DataException, match=f'"{solver}" did not converge'):
            sales.run(f"SELECT ufl_qa.fit({hard}, solver => '{solver}')")


def test_folds_are_even_where_rows_look_alike_and_hold_repeats_together(db):
    db.run(
        "CREATE TABLE t AS SELECT i AS id, i % 2 AS x, i % 3 AS y FROM generate_series(1, 20000) i"
    )
    sizes = fold_sizes(db, "ufl_qa.cofactors('SELECT x, y FROM t', folds => 10)")
    assert all(1850 < size < 2150 for size in sizes)
    repeated = "ufl_qa.cofactors('SELECT x, y, n FROM t, generate_series(1, 3) n', folds => 10)"
    assert fold_sizes(db, repeated) == [3 * size for size in sizes]


def test_equal_rows_without_a_key_are_spread_over_the_folds(db):
    db.run(
        """CREATE TABLE t AS SELECT i % 2 AS x, (i / 2 % 10 < 2 + 5 * (i % 2))::int AS y
           FROM generate_series(1, 4000) i;
           CREATE VIEW shown AS TABLE t; CREATE ROLE guest; GRANT SELECT ON shown TO guest"""
    )
    rmse = approx(((0.2 * 0.8 + 0.7 * 0.3) / 2) ** 0.5, rel=0.005)
    matrix = "ufl_qa.cofactors('t', folds => 10)"
    for source in ("'t'", "'TABLE t UNION ALL TABLE t'", "'TABLE t LIMIT 4000'", matrix):
        lasso = f"ufl_qa.fit({source}, 'y', penalty => 'lasso')"
        assert summary(db, "cv_rmse", lasso) == rmse
        assert db.value(f"SELECT estimate FROM ufl_qa.coefficients({lasso}) WHERE term = 'x'") == (
            approx(0.5, abs=0.01)
        )
    assert fold_sizes(db, f"{matrix} + {matrix}") == [2 * size for size in fold_sizes(db, matrix)]
    with pytest.raises(psycopg2.errors.InvalidParameterValue, match="folds by position"):
        db.run(f"SELECT {matrix} - {matrix}")
    db.run(f"{PARALLEL}; SET min_parallel_table_scan_size = 0")
    robust = "ufl_qa.fit('shown', 'y', folds => 10, std_errors => 'hc1')"
    for role in ("NONE", "guest"):
        db.run(f"SET ROLE {role}")
        assert summary(db, "cv_rmse", robust) == rmse


def test_a_hidden_column_does_not_choose_folds(db):
    db.run(
        """CREATE TABLE t AS SELECT i AS x, i * i AS y, 0 AS secret FROM generate_series(1, 200) i;
           CREATE VIEW shown AS SELECT x, y FROM t; CREATE ROLE guest;
           GRANT SELECT ON shown TO guest"""
    )
    seen = []
    for secret in (1, 2):
        db.run(f"RESET ROLE; UPDATE t SET secret = {secret}; SET ROLE guest")
        seen.append(fold_sizes(db, "ufl_qa.cofactors('shown', folds => 10)"))
    assert seen[0] == seen[1]
    assert min(seen[0]) > 0


def test_folds_equal_fits_to_their_own_rows_with_workers_and_groups(db):
    db.run(
        """CREATE TABLE d AS SELECT k, sin(k) AS u, 'c' || k % 4 AS c FROM generate_series(1, 90) k;
           CREATE TABLE e AS SELECT i % 40 AS j, cos(i) AS v FROM generate_series(1, 70) i;
           CREATE TABLE f AS SELECT i % 100 AS k, i % 37 AS j, i % 7 % 3 AS fold, i % 2 AS half,
               nullif(i % 11, 0) AS x, sin(i) + i % 11 AS y FROM generate_series(1, 60000) i;
           CREATE VIEW s AS SELECT y, x, u, c, v, fold, half FROM f JOIN d USING (k)
               JOIN e USING (j);
           ANALYZE"""
    )
    fits = """SELECT sqrt(sum(rmse ^ 2 * rows_used) / sum(rows_used)) FROM generate_series(0, 2) n,
        ufl_qa.evaluate(ufl_qa.fit('s WHERE {0} AND fold <> ' || n, 'y', '{{x,u,c,v}}'),
                        's WHERE {0} AND fold = ' || n)"""
    options = "folds => 3, fold_by => 'fold'"
    whole = f"ufl_qa.fit('s', 'y', exclude => '{{half}}', {options})"
    group = f"""(SELECT ufl_qa.fit(cofactors, 'y')
        FROM ufl_qa.cofactors_by('s', '{{half}}', {options})
                 WHERE group_key ->> 'half' = '1')"""
    by_row = []
    for settings in ("SET max_parallel_workers_per_gather = 0", PARALLEL):
        db.run(settings)
        assert summary(db, "cv_rmse", whole) == approx(db.value(fits.format("true")), rel=1e-11)
        assert summary(db, "cv_rmse", group) == approx(db.value(fits.format("half = 1")), rel=1e-11)
        by_row.append(fold_sizes(db, "ufl_qa.cofactors('s', folds => 4)"))
    assert by_row[0] == by_row[1]


def test_folds_survive_sums_differences_and_text(sales):
    def part(rows, folds=4):
        return f"ufl_qa.cofactors($$sales WHERE {rows}$$, folds => {folds})"

    def error(matrix):
        return summary(sales, "cv_rmse", fit(", penalty => 'lasso'", matrix))

    whole, some, rest = part("true"), part("kind = 'p'"), part("kind <> 'p'")
    assert error(f"{some} + {rest}") == approx(error(whole), rel=1e-10)
    assert error(f"{whole} - {some}") == approx(error(rest), rel=1e-10)
    assert error(f"{whole}::text::ufl_qa.cofactor_matrix") == error(whole)
    for other in (part("true", 5), "ufl_qa.cofactors('sales')"):
        with pytest.raises(psycopg2.errors.InvalidParameterValue, match="same folds"):
            sales.run(f"SELECT {whole} + {other}")


def test_options_that_cannot_hold_are_errors(sales):
    matrix = "ufl_qa.cofactors('sales')"
    for call, words in {
        fit(", lambda => 1"): "lambda needs a penalty",
        fit(", penalty => 'lasso', lambda => -1"): "not negative",
        fit(", penalty => 'lasso', lambda => 'NaN'"): "finite",
        fit(", penalty => 'elastic_net', l1_ratio => 2"): "between 0 and 1",
        fit(", penalty => 'ridge', l1_ratio => 0.5"): "needs penalty",
        fit(", penalty => 'ridge', selection => 'both'"): "cannot be combined",
        fit(", penalty => 'ridge', cluster_by => 'shop'"): "cannot be combined",
        fit(", solver => 'guess'"): "guess",
        fit(", folds => 1"): "between 2 and 100",
        fit(", fold_by => 'nothing'"): "nothing",
        fit(", penalty => 'lasso', method => 'sql'"): "method => 'sql'",
        fit(", std_errors => 'hc1', method => 'sql'"): "method => 'sql'",
        fit(", penalty => 'lasso'", "'sales WHERE visit = 1'"): "too few",
        fit(", penalty => 'lasso'", matrix): "needs the rows again",
        fit(", folds => 3", matrix): "needs the rows again",
        fit(", std_errors => 'hc1'", matrix): "needs the rows again",
    }.items():
        with pytest.raises(psycopg2.Error, match=words) as raised:
            sales.run(f"SELECT {call}")
        assert not raised.value.pgcode.startswith("XX")


def test_a_group_with_too_few_rows_does_not_sink_the_others(db):
    db.run(
        """CREATE TABLE t AS SELECT 'many' AS g, i AS x, 2 * i + i % 3 AS y
               FROM generate_series(1, 50) i;
           INSERT INTO t VALUES ('none', NULL, 1), ('one', 1, 1), ('two', 1, 1), ('two', 2, 5)"""
    )
    for options in (
        "",
        ", selection => 'backward'",
        ", penalty => 'lasso'",
        ", solver => 'newton'",
    ):
        rows = db.run(
            f"""SELECT rows_used, ufl_qa.predict(m::text::ufl_qa.model, '{{"x": 10}}')
                FROM ufl_qa.cofactors_by('t', '{{g}}', folds => 5),
                    ufl_qa.fit(cofactors, 'y'{options}) m,
                     ufl_qa.summary(m), LATERAL (SELECT count(*) FROM ufl_qa.coefficients(m)) c"""
        )
        assert [row[0] for row in rows] == [50, 0, 1, 2]
        assert (rows[0][1], rows[1][1]) == (approx(21, abs=1), None)


@pytest.mark.parametrize("own_features", ["a", "a, b, c", "a, b, c, d, e"])
def test_folds_over_a_join_equal_those_of_its_rows(db, own_features):
    # Most keys are in every fold, and the last few are not.
    db.run(
        """CREATE TABLE towns AS SELECT town, sin(town) AS t FROM generate_series(0, 6) town;
           CREATE TABLE shops AS SELECT shop, shop % 7 AS town, cos(shop) AS s,
             sin(shop * shop) AS r, 'kind ' || shop % 3 AS kind FROM generate_series(0, 299) shop;
           CREATE TABLE sales AS SELECT CASE WHEN n < 30 THEN 270 + n ELSE n % 270 END AS shop,
             n / 270 % 5 AS part, sin(n) + n % 270 / 99.0 AS y, sin(2 * n) AS a, cos(3 * n) AS b,
             sin(5 * n) AS c, cos(7 * n) AS d, sin(11 * n) AS e FROM generate_series(0, 5999) n"""
    )
    error = "SELECT cv_rmse FROM ufl_qa.summary(ufl_qa.fit(%s, 'y', folds => 5, fold_by => 'part'))"
    for features in ("s, r, t", "s, r, t, kind"):
        source = f"""SELECT y, part, {own_features}, {features}
                     FROM sales JOIN shops USING (shop) JOIN towns USING (town)"""
        flat = db.value(error, f"{source} OFFSET 0")
        assert db.value(error, source) == approx(flat, rel=1e-11)
