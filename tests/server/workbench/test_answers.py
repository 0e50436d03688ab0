"""What the screens are told, in cases that need no browser."""

from collections import Counter

import pytest

from server.workbench.served import AnswerError


def joined(workbench, *names):
    ids = [table["id"] for table in workbench.ask("tables")["tables"] if table["name"] in names]
    return workbench.ask("join", ids=ids)["source"]


def model_of(workbench, source, label, *sure, **options):
    matrix = workbench.ask("matrix", source=source, exclude=[])["key"]
    sample = workbench.ask("sample", matrix=matrix)["key"]
    marks = {"sure": sure, "maybe": [], **options}
    return workbench.ask("fit", matrix=matrix, sample=sample, label=label, **marks)


def test_joins_by_keys_and_not_by_names_that_merely_agree(workbench, shop):
    shop.run("""
        CREATE SCHEMA old;
        CREATE TABLE old.teams (id int PRIMARY KEY, name text, size int);
        CREATE TABLE teams (id int PRIMARY KEY, motto text);
        CREATE TABLE badges (badge int PRIMARY KEY, size int);
        CREATE TABLE people (id int PRIMARY KEY, team int REFERENCES old.teams, name text,
                             badge int, size int);
        INSERT INTO people VALUES (1, NULL, 'a', 1, 1); ANALYZE""")
    source = joined(workbench, "people", "old.teams", "teams", "badges")
    assert source.split("\n")[-4:] == [
        "FROM people",
        "  JOIN old.teams ON old.teams.id = people.team",
        "  JOIN badges USING (badge)",
        "  CROSS JOIN public.teams",
    ]
    columns = workbench.ask("source", source=source)["columns"]
    kept = [column["name"] for column in columns if not column["left_out"]]
    assert kept == ["name", "size", "old_teams_name", "old_teams_size", "badges_size", "motto"]


def test_leaves_out_the_columns_that_no_matrix_takes(workbench, shop):
    shop.run(
        "CREATE TABLE t AS SELECT i x, i::text code, point(i, i) FROM generate_series(1, 500) i"
    )
    shop.run("ALTER TABLE t ADD rare int; UPDATE t SET rare = 1 WHERE x <= 50; ANALYZE t")
    columns = workbench.ask("source", source="SELECT *, 1 AS y, 2 AS y FROM t")["columns"]
    reasons = [None, "many levels", "neither number nor level", "90% NULL", *["named twice"] * 2]
    assert [column["left_out"] for column in columns] == reasons


@pytest.mark.parametrize("search", ["subsets", "forward", "backward", "both"])
def test_every_search_finds_the_one_feature_that_counts(workbench, search):
    source = "SELECT discount, luck, discount + (store - 3.5) / 9 AS y FROM sales"
    model = model_of(workbench, source, "y", maybe=["discount", "luck"], search=search)
    assert model["features"] == model["found"][0]["features"] == ["discount"]
    assert model["found"][0]["aic"] == pytest.approx(model["summary"]["aic"])
    assert model_of(workbench, source, "y", search=search)["features"] == []


def test_the_sample_is_drawn_from_all_the_rows_that_the_fit_uses(workbench):
    source = "SELECT i, CASE i % 100 WHEN 0 THEN i END AS y FROM generate_series(1, 10000) i"
    points = model_of(workbench, source, "y", "i")["points"]
    assert sorted(point["actual"] for point in points) == list(range(100, 10001, 100))


def test_the_sample_of_a_huge_join_covers_all_of_its_ordered_tables(workbench, shop):
    shop.run("CREATE TABLE t AS SELECT i, i % 2 AS k FROM generate_series(0, 99999) i; ANALYZE t")
    source = "SELECT a.i AS x, b.i AS y FROM t a JOIN t b USING (k)"  # Five billion rows.
    for label in ("x", "y"):
        points = model_of(workbench, source, label)["points"]
        quarters = Counter(point["actual"] // 25000 for point in points)
        assert len(points) == 400
        assert all(40 < quarters[quarter] < 160 for quarter in range(4))


def test_a_typed_date_or_amount_is_never_guessed(workbench):
    source = """SELECT date '2024-01-01' + i AS day, (i % 7)::money AS cash, i + i % 7 AS y
                FROM generate_series(1, 50) i"""
    model = model_of(workbench, source, "y", "day", "cash")["key"]
    rows = [["2024-02-01", "$1,000.50"], ["1.2.2024", "1"], ["2024-02-01", "1,5"]]
    answer = workbench.ask("predict", model=model, names=["day", "cash"], rows=rows)
    assert [(row["prediction"], row["note"]) for row in answer["predictions"]] == [
        (pytest.approx(1031.5), None),
        (None, 'write day "1.2.2024" like 2024-01-31'),
        (None, 'write cash "1,5" like 1234.50'),
    ]


def test_two_pages_keep_their_own_matrices(workbench):
    sources = [f"SELECT i, {slope} * i AS y FROM generate_series(1, 50) i" for slope in (2, 3)]
    keys = [workbench.ask("matrix", source=source, exclude=[])["key"] for source in sources]
    models = [workbench.ask("fit", matrix=k, label="y", sure=["i"], maybe=[]) for k in keys * 2]
    assert [model["coefficients"][1]["estimate"] for model in models] == pytest.approx([2, 3] * 2)


def test_a_new_sample_takes_the_place_of_the_last(workbench):
    for y in (2, 3):
        source = f"SELECT i, {y} AS y FROM generate_series(1, 50) i"
        assert {point["actual"] for point in model_of(workbench, source, "y")["points"]} == {y}


def test_every_kind_of_number_is_a_label_and_an_input(workbench):
    values = {
        "day": "date '1970-01-01' + i",
        "moment": "to_timestamp(i)",
        "span": "i * interval '1 s'",
        "clock": "time '00:00' + i * interval '1 s'",
        "cash": "i::money",
        "flag": "i = 1",
    }
    for name, value in values.items():
        source = (
            f"SELECT i, {value} AS {name} FROM generate_series(0, 1) i, generate_series(1, 9) j"
        )
        points = model_of(workbench, source, name, "i")["points"]
        assert {point["actual"] for point in points} == {0, 1}
        model = model_of(workbench, source, "i", name)
        predicted = sorted(point["predicted"] for point in model["points"])
        assert predicted == pytest.approx([0] * 9 + [1] * 9)
        matrix = workbench.ask("matrix", source=f"{source} WHERE i = 1", exclude=[])["key"]
        sample = workbench.ask("sample", matrix=matrix)["key"]
        rows = workbench.ask("inputs", model=model["key"], sample=sample)["examples"]
        answer = workbench.ask("predict", model=model["key"], names=[name], rows=rows)
        assert answer["predictions"][0]["prediction"] == pytest.approx(1)


def test_an_upload_must_have_the_models_columns(workbench):
    model = model_of(workbench, "sales", "units", "discount")["key"]
    with pytest.raises(AnswerError, match='no column "discount" Its columns are rebate, luck'):
        workbench.upload("read_rows", "rebate,luck\n1,2\n", model=model)


def test_loading_keeps_every_cell_and_replaces_no_table(workbench, shop):
    table = 'a"; DROP TABLE sales; --'
    content = 'the "note"\n\\.\n"two\nlines"\n\\N\nMall\nmall\n'
    notes = workbench.upload("load", content, table=table)["notes"]
    assert notes == ['In the "note", "Mall" and "mall" count as two values.']
    quoted = shop.value("SELECT quote_ident(%s)", table)
    assert shop.column(f"TABLE {quoted}") == ["\\.", "two\nlines", "\\N", "Mall", "mall"]
    for taken in ("sales", "pg_description"):
        with pytest.raises(AnswerError, match=f'relation "{taken}" already exists'):
            workbench.upload("load", content, table=taken)
    workbench.upload("load", 'a,b\n"x\ty",\n,1\n', table="gaps")
    assert shop.run("TABLE gaps") == [("x\ty", None), (None, 1)]


def test_a_failed_load_leaves_no_table(workbench, shop):
    with pytest.raises(AnswerError, match="out of range"):
        workbench.upload("load", "a\n1\n1e999\n")
    assert shop.value("SELECT to_regclass('rows')") is None


def test_madlib_is_used_where_the_database_has_it(workbench, shop):
    # Debian has no MADlib. This aggregate has linregr's form, for one feature.
    shop.run("""
        CREATE SCHEMA madlib;
        CREATE TYPE madlib.result AS (coef float8[]);
        CREATE FUNCTION madlib.step(s float8[], y float8, x float8[]) RETURNS float8[]
          RETURN float8_regr_accum(s, y, x[2]);
        CREATE FUNCTION madlib.final(s float8[]) RETURNS madlib.result
          RETURN ROW(ARRAY[float8_regr_intercept(s), float8_regr_slope(s)])::madlib.result;
        CREATE AGGREGATE madlib.linregr(float8, float8[]) (
          STYPE = float8[], INITCOND = '{0,0,0,0,0,0}',
          SFUNC = madlib.step, FINALFUNC = madlib.final)
    """)
    assert workbench.ask("peers")["peers"][-1]["installed"]
    model = model_of(workbench, "sales", "units", "discount")["key"]
    assert workbench.ask("time_peer", model=model, peer="madlib")["digits"] >= 10
