"""A small shop, a workbench on it, and a browser."""

from collections.abc import Iterator
from contextlib import closing

import pytest

from server.session import Session
from server.workbench.browser import Browser
from server.workbench.served import COMMAND, Workbench, serve

# Units are 50 - 2 price + 3 discount + 8 in a mall, give or take a little. Luck does nothing.
SHOP = """
    SELECT setseed(0.5);
    CREATE TABLE stores (id int PRIMARY KEY, kind text);
    INSERT INTO stores SELECT i, (ARRAY['kiosk', 'mall'])[1 + i % 2] FROM generate_series(1, 6) i;
    CREATE TABLE products AS SELECT i AS product, 1.5 * i AS price FROM generate_series(1, 10) i;
    CREATE TABLE sales (store int REFERENCES stores, product int, discount int, luck int,
                        units float8);
    INSERT INTO sales
    SELECT id, product, discount, (discount + turn) % 5,
           50 - 2 * price + 3 * discount + 8 * (kind = 'mall')::int + random() - 0.5
    FROM stores, products, generate_series(0, 3) discount, generate_series(1, 5) turn;
    ANALYZE"""


@pytest.fixture
def shop(db: Session) -> Session:
    db.run(SHOP)
    return db


@pytest.fixture
def workbench(shop: Session, database: str) -> Iterator[Workbench]:
    with serve(COMMAND, database) as served:
        yield served


@pytest.fixture(scope="package")
def browser(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Browser]:
    with closing(Browser(tmp_path_factory.mktemp("downloads"))) as opened:
        yield opened


@pytest.fixture
def page(browser: Browser, workbench: Workbench) -> Iterator[Browser]:
    """An exception in the page fails the test, as does a file that it can't or may not load."""
    browser.resize(1280)
    browser.open(workbench.address)
    yield browser
    browser.driver.get("about:blank")
    assert browser.driver.get_log("browser") == []
