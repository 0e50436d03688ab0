"""Stepwise search and the best subsets."""

import itertools

import psycopg2.errors
import pytest
from pytest import approx

from server.models.shops import R, by_term, fit

SIGNS = {"add": "+", "drop": "-"}


def test_steps_equal_rs(sales):
    for direction, by_criterion in R["steps"].items():
        for criterion, expected in by_criterion.items():
            search = f", selection => '{direction}', criterion => '{criterion}'"
            model = fit(", interactions => '{a:kind}'" + search)
            steps = sales.run(
                f"SELECT action, feature, aic, bic FROM ufl_qa.selection_steps({model})"
            )
            assert [f"{SIGNS[step[0]]} {step[1]}" for step in steps[1:]] == expected["moves"]
            criteria = approx((expected["aic"], expected["bic"]), rel=1e-11)
            assert steps[-1][2:] == criteria
            assert sales.run(f"SELECT aic, bic FROM ufl_qa.summary({model})")[0] == criteria


def test_an_unselected_term_keeps_its_row_and_is_not_needed(sales):
    model = "ufl_qa.fit('visits', 'y', '{a,noise}', selection => 'forward', criterion => 'bic')"
    assert by_term(sales, model, "note") == {
        "(intercept)": None,
        "a": None,
        "noise": "not selected",
    }
    assert sales.value(f"""SELECT ufl_qa.predict({model}, '{{"a": 1}}')""") is not None


def test_the_empty_model_is_scored_and_predicts_zero(db):
    source = "'(VALUES (1, 1), (-1, 1), (2, 3), (-2, 3)) v(y, x)'"
    model = f"ufl_qa.fit({source}, 'y', intercept => false, selection => 'forward')"
    # AIC(lm(y ~ 0))
    assert db.value(f"SELECT aic FROM ufl_qa.summary({model})") == approx(17.0166711931)
    assert db.value(f"SELECT ufl_qa.predict({model}, '{{}}')") == 0
    assert db.value("SELECT " + db.value(f"SELECT ufl_qa.model_sql({model})")) == 0


def test_aliased_features_go_first_and_an_exact_fit_stops(sales):
    source = "'SELECT 3 * a - b AS y, noise, a, b, a * 0.1 AS copy, 1 AS one FROM visits'"
    moves = "SELECT feature FROM ufl_qa.selection_steps(ufl_qa.fit({}, 'y', selection => '{}'))"
    assert sales.column(moves.format(source, "backward")) == [None, "one", "copy", "noise"]
    assert sales.column(moves.format(source, "both")) == [None, "a", "b"]


@pytest.mark.parametrize("options", ["", ", intercept => false, weights => 'w'"])
def test_best_subsets_ranks_as_fitting_each_does(sales, options):
    maybe = ["b", "noise", "kind", "size", "region", "reach", "fold"]
    fitted = [
        sales.run(
            f"SELECT aic, bic FROM ufl_qa.summary(ufl_qa.fit('sales', 'y', %s{options}))",
            ["a", *subset],
        )[0]
        for size in range(len(maybe) + 1)
        for subset in itertools.combinations(maybe, size)
    ]
    for position, criterion in enumerate(("aic", "bic")):
        for top in (3, 500):
            search = f"ufl_qa.best_subsets('sales', 'y', '{{a}}', %s, %s, %s{options})"
            found = sales.column(f"SELECT {criterion} FROM {search}", maybe, criterion, top)
            assert found == approx(sorted(row[position] for row in fitted)[:top], rel=1e-12)


def test_best_subsets_refuses_too_many_features_before_reading(db):
    with pytest.raises(psycopg2.errors.ConfigurationLimitExceeded, match="at most 30"):
        db.run("SELECT ufl_qa.best_subsets('missing', 'y', maybe => %s)", list(map(str, range(31))))
