"""Robust and clustered standard errors."""

import psycopg2.errors
import pytest
from pytest import approx

from server.models.shops import FITS, R, by_term, fit, notices

ERRORS = {
    "hc1": ", std_errors => 'hc1'",
    "visit": ", cluster_by => 'visit'",
    "shop": ", cluster_by => 'shop'",
}


def errors(db, model):
    return by_term(db, model, "std_error")


@pytest.mark.parametrize("method", ["streamed", "materialized"])
def test_equal_sandwich(sales, method):
    for name, options in FITS.items():
        for kind, more in ERRORS.items():
            model = fit(f"{options}{more}, method => '{method}'")
            assert errors(sales, model) == approx(R["robust"][name][kind], rel=1e-9)


def test_a_deep_join_with_gaps_equals_its_flat_rows(sales):
    sales.run(
        """CREATE TABLE regions (region text, rain float8);
           INSERT INTO regions VALUES ('east', 1), ('east', 4), ('north', 2), ('north', NULL),
               ('west', 7), ('nowhere', 'Infinity'), ('void', 0);
           UPDATE visits SET a = NULL WHERE visit % 9 = 0;
           UPDATE visits SET fold = NULL WHERE visit = 5;
           CREATE VIEW deep AS
             SELECT y, a, kind, size, ln(rain) AS wet, coalesce(reach, 0) AS reach, w, fold
             FROM visits JOIN shops USING (shop) JOIN regions USING (region)
             LEFT JOIN (SELECT * FROM ads WHERE shop > 2) ads USING (shop)
             WHERE EXISTS (SELECT FROM ads WHERE ads.shop = visits.shop + 1);
           CREATE TABLE flat AS TABLE deep"""
    )
    for options in ("std_errors => 'hc1'", "cluster_by => 'fold'", "cluster_by => 'size'"):
        deep, flat = (
            errors(sales, f"ufl_qa.fit('{source}', 'y', weights => 'w', {options})")
            for source in ("deep", "flat")
        )
        assert deep == approx(flat, rel=1e-10)


def test_keep_their_digits_beside_near_collinearity(sales):
    source = "'SELECT y, a, {} AS x FROM visits', 'y', std_errors => 'hc1'"
    apart = errors(sales, f"ufl_qa.fit({source.format('b')})")["x"]
    close = errors(sales, f"ufl_qa.fit({source.format('a::numeric + b::numeric / 1e6')})")["x"]
    assert close == approx(apart * 1e6, rel=1e-7)


def test_both_passes_see_the_same_rows_of_a_volatile_source(db):
    source = "SELECT random() AS x, random() AS y FROM generate_series(1, 200)"
    db.run(f"SELECT setseed(0.1); CREATE TABLE drawn AS {source}; SELECT setseed(0.1)")
    volatile = errors(db, f"ufl_qa.fit('{source}', 'y', std_errors => 'hc1')")
    assert volatile == approx(errors(db, "ufl_qa.fit('drawn', 'y', std_errors => 'hc1')"))


def test_one_cluster_is_an_error(sales):
    with pytest.raises(psycopg2.errors.DataException, match="two clusters"):
        sales.run(f"""SELECT {fit(", cluster_by => 'shop'", "'sales WHERE shop = 2'")}""")


def test_a_notice_says_when_the_join_repeats_the_label(sales):
    times = sales.value("SELECT count(*)::float8 / count(DISTINCT visit) FROM sales")
    for model in (fit(), fit("", "ufl_qa.cofactors('sales')"), fit(", folds => 3")):
        said = notices(sales, f"SELECT {model}")
        assert f"{times:.3g} times" in said
        assert "cluster_by" in said
    assert "repeats" in notices(sales, "SELECT ufl_qa.fit('visits NATURAL JOIN shops', 'size')")
    assert notices(sales, "SELECT ufl_qa.fit('visits NATURAL JOIN shops', 'y')") == ""
    assert notices(sales, f"SELECT {fit(ERRORS['visit'])}") == ""
