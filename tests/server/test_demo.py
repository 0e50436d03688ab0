"""What scripts/demo shows is true, and is what it means to show."""

import re

import pytest

from server.scripts import run_script

# As in scripts/tour/retail.sql.
EFFECTS = {
    "(intercept)": 30,
    "price": -0.5,
    "discount": 0.3,
    "rating": 2,
    "staff": 0.4,
    "competitors": -1,
    "temperature": 0.1,
}


@pytest.fixture(scope="module")
def shown():
    result = run_script("demo", "--psql", input="SELECT 'stores: ' || count(*) FROM stores;")
    assert result.returncode == 0, result.stderr
    return result.stdout


def figure(shown, row):
    return float(re.search(rf"^ *{re.escape(row)} *\| *(\S+)", shown, re.MULTILINE)[1])


def test_the_fit_finds_the_effects_that_made_the_data(shown):
    assert {term: figure(shown, term) for term in EFFECTS} == pytest.approx(EFFECTS, rel=0.02)


def test_learning_changes_the_scan(shown):
    stock, learned = shown.split("ufl_qa.learn()")
    assert "sales_by_day" in stock
    assert "sales_by_channel_and_payment" not in stock
    assert "sales_by_channel_and_payment" in learned


def test_the_approximate_count_is_near_the_true_one(shown):
    assert figure(shown, "approx_count") == pytest.approx(figure(shown, "count(*)"), rel=0.05)


def test_the_prompt_is_on_the_demos_database(shown):
    assert "stores: 100" in shown
