"""Digits and verdicts on inputs large enough to be summed in plain doubles."""

import psycopg2.errors
import pytest

ROWS = """SELECT setseed(0.1);
          CREATE TABLE noise AS
          SELECT i, random() AS u, random() AS v, random() - 0.5 AS e
          FROM generate_series(1, 60000) i;
          ANALYZE noise"""


def estimates(db, source, options=""):
    return db.column(f"SELECT estimate FROM fit_regression({source}, 'y'{options})")


def without_typo(db, typo):
    db.run(ROWS)
    db.run(f"""CREATE VIEW typed AS
               SELECT u + 2 * v + e AS y, CASE i WHEN 50000 THEN {typo} ELSE u END AS x, v
               FROM noise""")
    return "ufl_qa.cofactors('typed') - ufl_qa.cofactors('typed WHERE x > 1')"


def test_subtracting_an_outlier_leaves_the_fit_of_the_other_rows(db):
    assert estimates(db, without_typo(db, 1e9)) == pytest.approx(
        estimates(db, "'typed WHERE x <= 1'"), rel=1e-11, abs=1e-13
    )


@pytest.mark.parametrize("typo", [1e15, 1e30])
def test_a_subtraction_that_leaves_too_few_digits_is_refused(db, typo):
    with pytest.raises(psycopg2.errors.NumericValueOutOfRange, match='digits left of "x"'):
        estimates(db, without_typo(db, typo))


def test_a_subtraction_may_leave_a_column_constant(db):
    db.run(ROWS)
    source = "SELECT e AS y, u, i / 30000 * v AS zero, 1.7e9 + i / 30000 * 1e8 AS at FROM noise"
    assert db.column(
        """SELECT note FROM fit_regression(ufl_qa.cofactors(%s) - ufl_qa.cofactors(%s), 'y')""",
        source,
        f"{source} WHERE i >= 30000",
    ) == [None, None, "constant", "constant"]


def test_an_offset_does_not_make_an_interaction_collinear(db):
    db.run(ROWS)
    db.run("""CREATE TABLE timed AS
              SELECT y, x, t, to_timestamp(1700000000 + t) AS at, x * 3::float4 AS triple
              FROM (SELECT u + u * v + e AS y, u::float4 AS x, (v * 600)::int AS t
                    FROM noise) n""")
    plain = estimates(db, "'SELECT y, x, t FROM timed'", ", interactions => '{x:t}'")
    offset = estimates(
        db, "'SELECT y, x, at, triple FROM timed'", ", interactions => '{x:at,triple:at}'"
    )
    assert offset[3:] == [None, pytest.approx(plain[3], rel=1e-11), None]


def test_a_number_that_levels_nearly_explain_keeps_its_digits(db):
    db.run(ROWS)
    db.run("""CREATE TABLE nested AS
              SELECT u + e AS y, (i % 40)::text AS shop, (i % 7)::text AS day,
                     i % 40 * 1000 + u / 1000 AS x
              FROM noise; ANALYZE nested""")
    assert estimates(db, "'nested'") == pytest.approx(
        estimates(db, "(SELECT ufl_qa.cofactor_agg(nested) FROM nested)"), rel=1e-11
    )


@pytest.mark.parametrize("offsets", ["{0,1700000000000000000}", "{1e14,1e9}"])
@pytest.mark.parametrize("options", ["", ", folds => 3"])
def test_groups_far_apart_each_keep_their_digits(db, offsets, options):
    db.run(f"""CREATE TABLE apart AS
               SELECT i / 100 AS part, i % 100 * 2 AS y,
                      ('{offsets}'::numeric[])[1 + i / 100] + i % 100 AS x
               FROM generate_series(0, 199) i""")
    assert db.column(f"""
        SELECT estimate
        FROM ufl_qa.cofactors_by('apart', '{{part}}'{options}), fit_regression(cofactors, 'y')
        WHERE term = 'x'""") == pytest.approx([2, 2], rel=1e-14)


def test_a_flag_that_is_zero_in_one_group_leaves_the_folds_right(db):
    db.run("""CREATE TABLE shops AS SELECT shop, shop % 2 AS flag FROM generate_series(1, 10) shop;
              CREATE TABLE sales AS
              SELECT i % 10 + 1 AS shop, i % 2 AS part, (i % 3)::text AS kind,
                     i % 7 + i % 2 * 5 AS y
              FROM generate_series(1, 900) i;
              CREATE VIEW trade AS SELECT * FROM sales JOIN shops USING (shop); ANALYZE""")
    options = "columns => '{y,flag,kind}', folds => 3, fold_by => 'y'"
    error = "SELECT cv_rmse FROM ufl_qa.summary(ufl_qa.fit(({}), 'y', penalty => 'ridge'))"
    parts = f"SELECT ufl_qa.sum(cofactors) FROM ufl_qa.cofactors_by('trade', '{{part}}', {options})"
    whole = f"SELECT ufl_qa.cofactors('trade', {options})"
    assert db.value(error.format(parts)) == pytest.approx(db.value(error.format(whole)), rel=1e-9)
