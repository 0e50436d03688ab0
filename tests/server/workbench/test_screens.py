"""Each screen, driven in Chromium against a real server."""

import csv
import io
import subprocess

import pytest
from selenium.webdriver.common.keys import Keys

JOIN = "sales JOIN stores ON id = store JOIN products USING (product)"
TRUE_FIT = f"ufl_qa.fit('{JOIN}', 'units', '{{discount,price,kind}}')"
SCREENS = ("Data", "Factorization", "Models", "Predict", "Compare", "Estimates")
WAITING = "SELECT count(*) FROM pg_locks WHERE NOT granted"


def figure(text):
    return float(text.replace(",", "").replace("\N{MINUS SIGN}", "-"))


def in_psql(page, database, folder=None):
    """What the screen's SQL prints."""
    command = ["psql", "--set=ON_ERROR_STOP=1", "--no-align", database]
    result = subprocess.run(command, input=page.sql(), capture_output=True, text=True, cwd=folder)
    assert result.returncode == 0, result.stderr
    return result.stdout


def run_query(page, query):
    page.write_query(query)
    page.press("Run")


def mark(page, feature, how):
    page.click(f"//*[@aria-label='{feature}']/label[@data-value='{how}']")


def find_models(page):
    page.press("Pick all")
    page.go("Models")


def estimates_of(page):
    return {row[0]: figure(row[1]) for row in page.table("Coefficients")}


def lit(page, how):
    return page.script(
        """const terms = [...document.querySelectorAll(".heat tbody th")].map((th) => th.title);
           return [...document.querySelectorAll(`.heat td.${arguments[0]}`)].map((cell) =>
             [terms[cell.parentNode.sectionRowIndex], terms[cell.cellIndex - 1]]
               .sort().join(" "))""",
        how,
    )


def test_data_joins_the_picked_tables_and_shows_a_querys_fault(page, database):
    page.click("//li[label/strong='products']//summary")
    assert "numeric" in page.find("//li[label/strong='products']//dl").text
    page.press("Pick all")
    assert "JOIN stores ON stores.id = sales.store" in page.sql()
    assert "JOIN products USING (product)" in page.sql()
    ticked = [chip.text for chip in page.all("//label[input[@type='checkbox']]/span[1]", "Columns")]
    assert ticked == ["store", "product", "discount", "luck", "units", "kind", "price"]
    assert len(page.all("//label[contains(@class, 'on')]", "Columns")) == 5
    assert "|".join(page.table("First rows")[0]) in in_psql(page, database)

    run_query(page, "SELECT units,\n  prize FROM sales")
    assert 'column "prize" does not exist' in page.error("Query")
    assert "LINE 2:   prize FROM sales\n          ^" in page.error("Query")
    page.go("Models")
    assert page.text("//h2") == "No query yet"


def test_data_loads_a_file_and_asks_what_it_leaves_open(page, shop, tmp_path):
    file = tmp_path / "Rain fall.csv"
    file.write_text("Day;mm\n01/02/2024;0,5\n03/02/2024;12\n")
    page.upload(file)
    assert "may mean 2024-02-01 or 2024-01-02" in page.error("Load a CSV file")
    page.choose("Dates", "Day first")
    assert page.text("//*[@role='status']") == "Loaded 2 rows into rain_fall."
    assert shop.run("SELECT day::text, mm FROM rain_fall") == [
        ("2024-02-01", 0.5),
        ("2024-02-03", 12),
    ]
    page.find("//strong[.='rain_fall']", "Tables")

    with file.open("wb") as huge:
        huge.truncate(33 << 20)
    page.upload(file)
    assert "larger than 32 MB" in page.error("Load a CSV file")


def test_factorization_opens_the_view_and_lights_its_cofactors(page, shop, database):
    page.press("Pick all")
    page.go("Factorization")
    # 1,200 rows of 7 values, over 5 for each sale and one for each store and product.
    assert page.stat("Compression") == "1.4\N{MULTIPLICATION SIGN}"
    assert page.stat("Rows of the join") == "1,200"
    assert "Σ discount 1,800" in page.text("//button[@data-place='']")
    page.press("52 more")
    page.click("//button[@data-place='9']")
    assert "20 rows" in page.text("//button[@data-place='9']")

    page.click("//button[starts-with(@data-place, '9,') and span='products']")
    assert "shared by 6" in page.text("//button[@aria-current='true']")
    assert set(lit(page, "own")) == {"(intercept) (intercept)", "(intercept) price", "price price"}
    assert "price units" in lit(page, "joined")
    assert "discount units" in lit(page, "apart")
    page.click("//button[starts-with(@data-place, '9,') and span='stores']")
    assert len({"kind=mall units", "kind=kiosk units"} & set(lit(page, "joined"))) == 1

    page.find("//table", "Cofactor matrix").send_keys(Keys.RIGHT, Keys.DOWN)
    page.settle()
    assert page.text("//p[@class='reading']").endswith("discount = 4,200 · correlation 1")
    page.press("products", "SQL flavour")
    assert "FROM public.products" in page.text("//pre", "SQL flavour")
    assert "public.stores" not in page.text("//pre", "SQL flavour")
    assert "discount|discount|4200|" in in_psql(page, database)


def test_models_are_found_without_reading_a_table_again(page, shop, database):
    find_models(page)
    truth = {"(intercept)": 50, "discount": 3, "kind=mall": 8, "price": -2}
    mark(page, "luck", "out")
    assert estimates_of(page) == pytest.approx(truth, rel=0.01)
    aic = shop.value(f"SELECT aic FROM ufl_qa.summary({TRUE_FIT})")
    assert figure(page.stat("AIC")) == round(aic, 1)
    assert f"|{aic:.4f}"[:-1] in in_psql(page, database)
    points = page.script("return Chart.getChart(document.querySelector('canvas')).data.datasets")
    assert len(points[1]["data"]) > 300
    assert all(abs(point["x"] - point["y"]) < 1 for point in points[1]["data"])

    shop.run("DROP TABLE sales")
    ranking = [figure(row[2]) for row in page.table("Models found")]
    assert ranking == sorted(ranking)
    page.click("//tbody/tr[last()]//button", "Models found")
    assert figure(page.stat("AIC")) == ranking[-1]
    mark(page, "luck", "sure")
    assert "luck" in estimates_of(page)

    page.choose("Search", "Stepwise, forward")
    assert "add price → add kind → add discount" in page.text("/div/p", "Models found")
    page.choose("Kind", "Lasso")
    assert len(page.script("return Chart.getChart(arguments[0]).data.datasets[2].data",
                           page.find("//canvas", "Penalty path"))) > 10  # fmt: skip
    page.type("Lambda", "100")
    assert estimates_of(page)["price"] == 0
    page.type("Lambda", "-1")
    assert "lambda" in page.error("No model")
    page.choose("Kind", "Least squares")
    page.choose("Label", "price")
    assert estimates_of(page)["units"] == pytest.approx(-0.5, rel=0.01)


def test_predict_takes_typed_and_uploaded_rows_and_saves(page, shop, database, tmp_path):
    find_models(page)
    mark(page, "luck", "out")
    page.go("Predict")
    page.press("Add a row")
    for name, value in {"discount": "2", "kind": "mall", "price": "10"}.items():
        page.type(f"{name}, row 4", value)
    row = '{"discount": 2, "kind": "mall", "price": 10}'
    expected = shop.value(f"SELECT ufl_qa.predict({TRUE_FIT}, %s)", row)
    assert figure(page.table("Predictions")[3][1]) == round(expected, 3)
    assert f"{expected:.6f}"[:-1] in in_psql(page, database)
    page.type("price, row 4", "ten")
    assert 'invalid input syntax for type numeric: "ten"' in page.error("Predictions")

    file = tmp_path / "offers.csv"
    rows = "=1+1;10,0;MALL;2\r\n" * 14 + "last;1;tent;0\r\n"
    file.write_text(f"Offers\r\n\r\nRemark;Price;Kind;Discount\r\n{rows}", encoding="utf-8-sig")
    page.upload(file)
    page.press("Next")
    assert page.table("Predictions")[4][2] == 'kind "tent" was never seen'
    page.press("Download")
    downloaded = page.downloads / "predictions.csv"
    text = page.until(lambda: downloaded.exists() and downloaded.read_text("utf-8-sig"))
    first, *_, last = lines = list(csv.DictReader(io.StringIO(text)))
    assert len(lines) == 15
    assert float(first["predicted_units"]) == pytest.approx(expected)
    assert float(first["low"]) < expected < float(first["high"])
    assert (first["remark"], last["predicted_units"]) == ("'=1+1", "")

    page.press("Save")
    saved = shop.value("SELECT ufl_qa.predict(model, %s) FROM models WHERE name = 'units'", row)
    assert saved == pytest.approx(expected)
    page.press("Save")
    assert "already exists" in page.error("Save the model")


def test_compare_times_every_peer_that_is_installed(page, database, tmp_path):
    find_models(page)
    page.go("Compare")
    page.press("Run")
    assert page.text("//li[@data-peer='ufl_qa']/span[@class='time']").endswith("s")
    for peer in ("sql", "statsmodels", "r"):
        assert int(page.text(f"//li[@data-peer='{peer}']/p/span").split()[-3]) >= 8
    assert "Not installed" in page.text("//li[@data-peer='madlib']")
    assert "{1200," in in_psql(page, database, tmp_path)


def test_estimates_show_the_plan_the_members_and_the_count(page, shop, database):
    shop.run("CREATE TABLE twins AS SELECT i % 10 a, i % 10 b FROM generate_series(1, 50000) i")
    shop.run("ANALYZE twins")
    page.driver.refresh()
    page.go("Estimates")
    page.choose("Table to learn", "twins")
    page.press("Learn")
    ((name, state, _, _, size, *_),) = page.table("Learned tables")
    assert (name, state, size[-1]) == ("twins", "fresh", "B")

    page.write_query("SELECT * FROM twins WHERE a = $1 AND b = 3")
    page.type("$1", "3")
    page.press("Estimate")
    stock, learned, actual = (
        figure(page.script("return arguments[0].firstChild.data", cell))
        for cell in page.all("//td[contains(@class, 'number')]", "Plan")
    )
    assert (stock, learned, actual) == pytest.approx((500, 5000, 5000), rel=0.25)
    members = {row[0]: row for row in page.table("Members")}
    assert figure(members["stack"][1]) == pytest.approx(learned, abs=1)
    assert members["sample"][3].endswith("%")
    assert figure(page.stat("Rows").lstrip("≈")) == pytest.approx(5000, rel=0.25)
    assert page.stat("Method") in in_psql(page, database)

    page.press("Try a filter")
    assert "WHERE a = " in page.sql()
    page.write_query("DELETE FROM twins")
    page.press("Estimate")
    assert "must be one read-only SELECT" in page.error("Query")


def test_long_work_shows_progress_and_is_cancelled_in_the_server(page, shop):
    page.press("Pick all")
    shop.run("BEGIN; LOCK sales")
    page.go("Models", settle=False)
    shop.wait_until(f"SELECT ({WAITING}) = 1")
    page.find("//progress", "The matrix")
    page.press("Cancel")
    shop.wait_until(f"SELECT ({WAITING}) = 0")
    shop.run("COMMIT")
    page.press("Try again")
    assert page.stat("Terms")


def test_the_keyboard_alone_leads_to_a_model(page):
    def tab_to(name):
        focused = """const at = document.activeElement;
            return at.closest("[role=radiogroup]")?.ariaLabel
              ?? (at.closest("label") ?? at).textContent"""
        for _ in range(40):
            page.keys(Keys.TAB, settle=False)
            if page.script(focused).startswith(name):
                return
        pytest.fail(f"Tab never reaches {name}")

    tab_to("sales")
    page.keys(Keys.SPACE)
    tab_to("Find models")  # By way of the editor, which must let Tab go.
    page.keys(Keys.ENTER)
    page.find("//h2[.='Least squares for units']")
    tab_to("luck")
    page.keys(Keys.LEFT)
    assert "luck" in estimates_of(page)


def test_names_stay_text_and_every_screen_fits_800_pixels(page, shop, database, tmp_path):
    name = "<img src=x>'\"$$\\ :'matrix' {x} %s"
    quoted = shop.value("SELECT quote_ident(%s)", name)
    shop.run(f"ALTER TABLE products RENAME price TO {quoted}")
    shop.run(f"ALTER TABLE products RENAME TO {quoted}")
    shop.run("UPDATE stores SET kind = %s WHERE kind = 'mall'", f"z{name}")
    page.resize(800)
    page.driver.refresh()
    page.press("Pick all")
    for screen in SCREENS:
        page.go(screen)
        if screen == "Compare":
            page.press("Run")
        assert not page.all("//img")
        assert not page.all("//*[@role='alert']")
        assert page.script("return document.body.scrollWidth <= document.body.clientWidth")
        in_psql(page, database, tmp_path)
    page.go("Models")
    assert {name, f"kind=z{name}"} < set(estimates_of(page))
