"""predict, predict_interval, model_sql, evaluate, and models as values."""

import io
import json

import psycopg2.errors
import pytest
from pytest import approx

from server.models.shops import FITS, R, fit

ODD = '''CREATE TYPE mood AS ENUM ('sad', 'it''s ok', 'glad');
    CREATE TABLE odd AS SELECT sin(i) + i / 10.0 + i % 3 AS "Größe", i % 7 AS "a b",
        cos(i) AS "A B",
        (ARRAY['x''); DROP TABLE odd; --', 'é\\', '"'])[1 + i % 3] AS "it's ""so""",
        (enum_range(NULL::mood))[1 + i / 3 % 3] AS "select", i % 5 = 0 AS flag,
            (i % 9)::money AS cost,
        DATE '2020-01-01' + i * i % 31 AS day, (i % 4)::numeric AS grade,
            (i % 13)::real / 3 AS small,
        TIMESTAMPTZ '2024-05-01' + i * i % 97 * INTERVAL '1.001 s' AS moment,
        i % 17 * INTERVAL '1 min' AS wait, 1700000000000000000 + i AS nanos
    FROM generate_series(1, 300) i'''
ODD_FIT = """ufl_qa.fit('odd', 'Größe', categorical => '{grade}',
    interactions => ARRAY['it''s "so":select', 'a b:A B', 'grade:small'])"""


def keep(db, model):
    db.run(f"DROP TABLE IF EXISTS kept; CREATE TABLE kept AS SELECT {model} AS model")


def predict(db, row):
    return db.value("SELECT ufl_qa.predict(model, %s) FROM kept", json.dumps(row))


def test_intervals_equal_rs(sales):
    for name, options in FITS.items():
        keep(sales, fit(options))
        more = ", level => 0.8, weight => 2" if name == "weighted" else ""
        query = f"SELECT i.* FROM kept, ufl_qa.predict_interval(model, %s{more}) i"
        for row, expected in zip(R["intervals"]["rows"], R["intervals"][name], strict=True):
            assert list(sales.run(query, json.dumps(row))[0]) == approx(expected, rel=1e-10)


def test_every_way_to_predict_agrees_whatever_the_names_and_types(db):
    db.run(ODD)
    keep(db, ODD_FIT)
    sigma, degrees = db.run("SELECT sigma, rows_used - terms FROM kept, ufl_qa.summary(model)")[0]
    db.run("SET DateStyle = 'SQL, DMY'; SET TimeZone = 'Asia/Tokyo'")
    expression = db.value("SELECT ufl_qa.model_sql(model) FROM kept")
    for prediction, rows in (
        ("ufl_qa.predict(model, t)", "odd"),
        ("ufl_qa.predict(model, t)", "(SELECT 1 AS other, * FROM odd)"),
        ("ufl_qa.predict(model, t)", "(SELECT * FROM odd OFFSET 0)"),
        ("ufl_qa.predict(model, t)", "(TABLE odd UNION ALL SELECT * FROM odd WHERE false)"),
        ("ufl_qa.predict(model, to_jsonb(t))", "odd"),
        ("ufl_qa.predict(model, row_to_json(t))", "odd"),
        ("(ufl_qa.predict_interval(model, t)).prediction", "odd"),
        (expression, "odd"),
    ):
        squares = db.value(f'SELECT sum(("Größe" - {prediction}) ^ 2) FROM kept, {rows} t')
        assert squares == approx(sigma**2 * degrees, rel=1e-7), prediction
    rmse = db.value("SELECT rmse FROM kept, ufl_qa.evaluate(model, 'odd')")
    assert 300 * rmse**2 == approx(sigma**2 * degrees, rel=1e-10)


def test_missing_values_and_unseen_levels_predict_null(sales):
    source = "$$sales WHERE (kind, region) <> ('p', 'west')$$"
    keep(
        sales, f"ufl_qa.fit({source}, 'y', '{{a,kind,region}}', interactions => '{{kind:region}}')"
    )
    expression = sales.value("SELECT ufl_qa.model_sql(model) FROM kept")
    row = {"a": 1, "kind": "p", "region": "east"}
    assert predict(sales, row) == predict(sales, {"REGION": "east", "A": "1", "Kind": "p"}) > 0
    by_sql = f"SELECT {expression} FROM json_to_record(%s) t(a float8, kind text, region text)"
    for change in ({"a": None}, {"a": "NaN"}, {"kind": "z"}, {"region": "west"}):
        assert predict(sales, row | change) is None
        assert sales.value(by_sql, json.dumps(row | change)) is None


def test_json_text_is_read_as_jsonb_is(sales):
    keep(sales, "ufl_qa.fit('sales', 'y', '{a,kind}')")
    row = r"""{"x": {"a": 5, "y": [{"kind": 1}]}, "\u0061": -1.5e0, "z": [7], "kind": "\u0070"}"""
    query = "SELECT ufl_qa.predict(model, %s::json), ufl_qa.predict(model, %s::jsonb) FROM kept"
    assert sales.run(query, row, row) == [(predict(sales, {"a": -1.5, "kind": "p"}),) * 2]
    for other in ([{"a": 1, "kind": "p"}], 1, None, {"a": {"a": 1}, "kind": "p"}):
        with pytest.raises(psycopg2.Error, match="object"):
            predict(sales, other)
    with pytest.raises(psycopg2.errors.InvalidTextRepresentation):
        sales.run("""SELECT ufl_qa.predict(model, '{"a": 1, "kind": "p"} 2') FROM kept""")


def test_levels_match_by_value(db):
    source = "SELECT i % 3 AS y, (i % 3)::numeric AS g FROM generate_series(1, 9) i"
    keep(db, f"ufl_qa.fit('{source}', 'y', categorical => '{{g}}')")
    assert [predict(db, {"g": level}) for level in ("2.00", 1, 7)] == [approx(2), approx(1), None]


def test_a_row_that_does_not_fit_is_an_error(sales):
    keep(sales, "ufl_qa.fit('visits', 'y', '{a,b}')")
    for row, words in {
        "SELECT 1 AS a": 'needs column "b"',
        "SELECT 1 AS a, 2 AS b, 3 AS b": 'more than one column is named "b"',
        "SELECT 1 AS a, current_date AS b": '"b" cannot be of type date',
        "SELECT 1 AS a, 'Infinity'::float8 AS b": '"b" holds an infinite',
    }.items():
        with pytest.raises(psycopg2.Error, match=words):
            sales.run(f"SELECT ufl_qa.predict(model, t) FROM kept, ({row}) t")
        with pytest.raises(psycopg2.Error, match=words):
            sales.run("SELECT ufl_qa.evaluate(model, %s) FROM kept", row + ", 0 AS y")
    for value, words in (
        ({"a": 1}, 'needs column "b"'),
        ([1], "object"),
        ({"a": 1, "b": []}, '"b"'),
    ):
        with pytest.raises(psycopg2.Error, match=words):
            predict(sales, value)
    with pytest.raises(psycopg2.errors.AmbiguousColumn):
        sales.run("""SELECT ufl_qa.predict(model, '{"a": 1, "b": 2, "b": 3}') FROM kept""")


def carriers(source):
    """Roundabout ways in which a row reaches predict: its expression, and what follows FROM."""
    padding = ", ".join(f"0 AS c{i}" for i in range(100))
    return [
        ("t", f"LEFT JOIN {source} t ON y IS NOT NULL"),
        ("to_jsonb(t)", f"LEFT JOIN {source} t ON y IS NOT NULL"),
        ("t", f", (SELECT {padding}, * FROM {source} s) t"),
        ("r", f", (SELECT t AS r FROM {source} t LIMIT 99) s"),
        ("j", f", (WITH m AS MATERIALIZED (SELECT to_jsonb(t) j FROM {source} t) TABLE m) s"),
        ("to_jsonb(t) - 'y'", f", {source} t"),
        ("row_to_json(t)::jsonb", f", {source} t"),
        ("to_jsonb(t)::text", f", {source} t"),
    ]


def test_a_bare_row_is_refused_where_the_source_computed_a_column(sales):
    sales.run(
        """CREATE VIEW logged AS SELECT y, ln(w) AS w, visit::float8, a FROM visits;
           CREATE VIEW renamed AS WITH v AS (TABLE visits) SELECT y, b AS a FROM v;
           CREATE VIEW bare AS TABLE visits"""
    )
    for view, column in (("logged", "w"), ("renamed", "a")):
        keep(sales, f"ufl_qa.fit(ufl_qa.cofactors('{view}'), 'y')::text::ufl_qa.model")
        for rows in (view, f"(SELECT 1 AS one, * FROM {view})", f"(TABLE {view} LIMIT 99)"):
            for row in ("t", "to_jsonb(t)", "row_to_json(t)"):
                predictions = f"count(ufl_qa.predict(model, {row}))"
                assert sales.value(f"SELECT {predictions} FROM kept, {rows} t") == 60
            for level, count in (("0.9", 60), ("NULL", 0)):
                bounds = f"ufl_qa.predict_interval(model, t, {level})"
                assert sales.value(f"SELECT count(low) FROM kept, {rows} t, {bounds}") == count
        assert sales.value(f"SELECT rows_used FROM kept, ufl_qa.evaluate(model, '{view}')") == 60
        total = sales.value(f"SELECT sum(ufl_qa.predict(model, t)) FROM kept, {view} t")
        for row, rows in carriers(f"(SELECT 1 AS one, * FROM {view})"):
            got = sales.value(f"SELECT sum(ufl_qa.predict(model, {row})) FROM kept {rows}")
            assert got == approx(total), (row, rows)
        for use in (
            "ufl_qa.predict(model, t) FROM kept, visits t",
            "ufl_qa.predict(model, t) FROM kept, bare t",
            "ufl_qa.predict(model, t) FROM kept, (SELECT 1 AS one, * FROM visits) t",
            "ufl_qa.predict(model, t) FROM kept, (SELECT * FROM bare LIMIT 3) t",
            "ufl_qa.predict(model, to_jsonb(t)) FROM kept, visits t",
            "ufl_qa.predict(model, to_jsonb(t)) FROM kept, (SELECT 1 AS one, * FROM visits) t",
            "ufl_qa.predict(model, row_to_json(t)) FROM kept, (TABLE bare LIMIT 3) t",
            "ufl_qa.predict_interval(model, to_json(t)) FROM kept, (TABLE visits) t",
            "ufl_qa.predict_interval(model, t) FROM kept, visits t",
            "ufl_qa.predict_interval(model, t) FROM kept, (TABLE visits) t",
            "low FROM kept, (TABLE visits LIMIT 3) t, ufl_qa.predict_interval(model, t, 0.9)",
            "(SELECT ufl_qa.predict(model, t) FROM kept) FROM (TABLE visits) t",
            "(SELECT ufl_qa.predict(model, t) FROM kept) FROM (TABLE visits LIMIT 3) t",
            *(
                f"ufl_qa.predict(model, {row}) FROM kept {rows}"
                for row, rows in carriers("(TABLE visits)")
            ),
            "ufl_qa.evaluate(model, 'visits') FROM kept",
        ):
            with pytest.raises(
                psycopg2.errors.InvalidParameterValue, match=f'"{column}" of public'
            ):
                sales.run(f"SELECT {use}")
    keep(sales, "ufl_qa.fit('logged', 'y', exclude => '{w}')")
    assert sales.value("SELECT count(ufl_qa.predict(model, t)) FROM kept, visits t") == 60


def test_a_whole_number_is_its_level_however_it_is_written(db):
    db.run("CREATE TABLE t AS SELECT n % 3 AS k, 10 * (n % 3) AS y FROM generate_series(1, 9) n")
    keep(db, "ufl_qa.fit('t', 'y', categorical => '{k}')")
    for value, expected in (("2", 20), ("2.0", 20), ("1e0", 10), ("1.5", None), ("1e30", None)):
        for row in ("r", f"""'{{"k": {value}}}'"""):
            query = f"SELECT ufl_qa.predict(model, {row}) FROM kept, (SELECT {value} AS k) r"
            assert db.value(query) == approx(expected)


def test_evaluate_equals_predicting_each_row(sales):
    keep(sales, fit(", interactions => '{a:kind}'", "$$sales WHERE region <> 'west'$$"))
    sales.run("UPDATE ads SET reach = NULL WHERE reach > 1; UPDATE visits SET y = y + a * a")
    expected = sales.run(
        """SELECT count(e), count(*) - count(reach), count(reach) - count(e), sqrt(avg(e * e)),
                  1 - avg(e * e) / var_pop(y + 0 * e)
           FROM kept, sales s, LATERAL (SELECT y - ufl_qa.predict(model, s) AS e) residual"""
    )[0]
    assert min(expected[:3]) > 0
    assert sales.run("SELECT e.* FROM kept, ufl_qa.evaluate(model, 'sales') e")[0] == approx(
        expected
    )


def test_evaluate_does_not_build_the_join(db):
    db.run("CREATE TABLE t AS SELECT i AS x FROM generate_series(1, 10000) i")
    source = "SELECT a.x AS y, b.x AS b, c.x AS c FROM t a, t b, t c"
    query = "SELECT rows_used, rmse ^ 2 FROM ufl_qa.evaluate(ufl_qa.fit(%s, 'y'), %s)"
    assert db.run(query, source, source) == [(10**12, approx((10**8 - 1) / 12))]


def test_each_row_gets_its_groups_model_also_in_workers(db):
    db.run(
        """CREATE TABLE t AS SELECT i % 50 AS g, i AS x, i % 50 * i AS y
               FROM generate_series(1, 5000) i;
           CREATE TABLE models AS SELECT (group_key ->> 'g')::int AS g,
               ufl_qa.fit(cofactors, 'y') AS m
             FROM ufl_qa.cofactors_by('t', '{g}')"""
    )
    db.force_parallel()
    query = "SELECT max(abs(y - ufl_qa.predict(m, t))) FROM t JOIN models USING (g)"
    assert db.plan(query)["Node Type"] == "Gather"
    assert db.value(query) < 1e-9


def test_models_survive_copy_bit_for_bit(sales):
    options = (", penalty => 'lasso'", ", selection => 'both'", ", cluster_by => 'shop'")
    keep(sales, f"unnest(ARRAY[{', '.join(map(fit, options))}])")
    before = sales.column("SELECT model::text FROM kept")
    for form in ("text", "csv", "binary"):
        data = io.BytesIO()
        with sales.connection.cursor() as cursor:
            cursor.copy_expert(f"COPY kept TO STDOUT (FORMAT {form})", data)
            data.seek(0)
            cursor.copy_expert(f"TRUNCATE kept; COPY kept FROM STDIN (FORMAT {form})", data)
        assert sales.column("SELECT model::text FROM kept") == before


def test_a_damaged_or_newer_model_is_a_clear_error(sales):
    model = sales.value(f"SELECT {fit()}::text::json")
    pair = {"columns": [3, 5], "levels": [0, 9]}
    for change in (
        {"root": [1]},
        {"columns": []},
        {"reference_pairs": [pair]},
        {"std_errors": "x"},
    ):
        with pytest.raises(psycopg2.errors.InvalidTextRepresentation):
            sales.run("SELECT %s::ufl_qa.model", json.dumps(model | change))
    with pytest.raises(psycopg2.errors.FeatureNotSupported, match="newer"):
        sales.run("SELECT %s::ufl_qa.model", json.dumps(model | {"version": 2}))
