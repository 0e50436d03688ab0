"""Whom the workbench answers, with whose rights, and how it is started and installed."""

import os
import subprocess
from pathlib import Path

import pytest

from server.scripts import SCRIPTS
from server.workbench.served import COMMAND, AnswerError, serve
from workbench.database import Database
from workbench.server import make_app


def test_answers_only_its_own_page_with_the_token(workbench):
    def status(path=workbench.path, **headers):
        with workbench.send("POST", f"{path}api/tables", b"{}", **headers) as response:
            return response.status

    port = workbench.host.split(":")[1]
    assert status() == status(Origin=f"http://{workbench.host}") == 200
    assert status(Host=f"localhost:{port}") == 200
    assert status("/") == status(f"/{'0' * 32}/") == 403
    assert status(Host=f"example.invalid:{port}") == 403
    assert status(Origin="http://example.invalid") == status(Origin="null") == 403
    assert workbench.send("GET", "/").status == 403
    page = workbench.send("GET", workbench.path)
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]

    sockets = [line.split() for line in Path("/proc/net/tcp").read_text().splitlines()]
    listening = [s[1] for s in sockets if s[1].endswith(f":{int(port):04X}") and s[3] == "0A"]
    assert listening == [f"0100007F:{int(port):04X}"]


def test_guards_every_route(workbench):
    routes = make_app(Database(""), "token", 0).router.routes()
    for route in routes:
        method, name = route.method, route.resource.canonical.removeprefix("/token/")
        path = workbench.path + name
        assert workbench.send(method, f"/{'0' * 32}/{name}").status == 403
        assert workbench.send(method, path, Host="example.invalid").status == 403
        assert workbench.send(method, path, Origin="http://example.invalid").status == 403
    assert len(routes) > 50
    assert workbench.send("OPTIONS", "*").status == 403


def test_refuses_a_large_upload_before_it_is_sent(workbench):
    length = {"Content-Length": str((32 << 20) + 1)}
    response = workbench.send("POST", f"{workbench.path}api/load?file=a.csv", **length)
    assert (response.status, response.read()) == (413, b"the upload is larger than 32 MB")


def test_has_the_rights_of_its_role_alone(shop, database):
    shop.run("""CREATE ROLE analyst LOGIN; GRANT SELECT (discount, units) ON sales TO analyst;
                ALTER TABLE sales ENABLE ROW LEVEL SECURITY;
                CREATE POLICY some_rows ON sales USING (discount < 2)""")
    with serve(SCRIPTS / "workbench", f"dbname={database} user=analyst") as workbench:
        (table,) = workbench.ask("tables")["tables"]
        source = workbench.ask("join", ids=[table["id"]])["source"]
        assert source == "SELECT discount, units\nFROM sales"
        matrix = workbench.ask("matrix", source=source, exclude=[])
        assert matrix["rows"] == 600
        assert workbench.ask("source", source=source)["columns"][0]["usable"]
        assert workbench.ask("level", source=source, path=[])["piece"]["rows"] == 600
        assert workbench.ask("status")["tables"] == []
        shop.run("CREATE TABLE kept (name text, model ufl_qa.model); GRANT ALL ON kept TO analyst")
        model = workbench.ask("fit", matrix=matrix["key"], label="units", sure=[], maybe=[])
        workbench.ask("save", model=model["key"], table="kept", name="mean")
        assert shop.column("SELECT name FROM kept") == ["mean"]
        with pytest.raises(AnswerError, match="permission denied for table stores"):
            workbench.ask("preview", source="stores")
        with pytest.raises(AnswerError, match="permission denied for schema public"):
            workbench.upload("load", "a\n1\n")


def test_a_query_changes_nothing(workbench, shop):
    shop.run("CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM sales RETURNING 1'")
    for source in ("SELECT wipe()", "TABLE sales; DELETE FROM sales"):
        with pytest.raises(AnswerError, match="read-only"):
            workbench.ask("preview", source=source)
    workbench.ask("preview", source="SELECT set_config('search_path', 'nowhere', false)")
    assert workbench.ask("preview", source="SELECT count(*) FROM sales; -- all")["rows"] == [
        ["1200"]
    ]


def test_outlives_its_connections(workbench, shop):
    shop.run("""SELECT pg_terminate_backend(pid, 30000) FROM pg_stat_activity
                WHERE application_name = 'ufl_qa-workbench'""")
    assert len(workbench.ask("tables")["tables"]) == 3


def test_stopping_it_cancels_its_queries(shop, database):
    running = "SELECT count(*) = %s FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    with serve(COMMAND, database) as workbench:
        body = b'{"source": "SELECT pg_sleep(600)::text"}'
        response = workbench.send("POST", f"{workbench.path}api/preview", body)
        shop.wait_until(running, 1)
    shop.wait_until(running, 0)
    response.close()


def test_says_when_the_extension_is_missing(db, database):
    db.run("DROP EXTENSION ufl_qa")
    env = {**os.environ, "PGDATABASE": database}
    result = subprocess.run([SCRIPTS / "workbench"], env=env, capture_output=True, text=True)
    assert result.returncode == 1
    assert f"run CREATE EXTENSION ufl_qa in {database}" in result.stderr


def test_opens_the_demo_without_a_database_of_ones_own():
    env = {k: v for k, v in os.environ.items() if k == "PG_CONFIG" or not k.startswith("PG")}
    with serve(SCRIPTS / "workbench", env=env) as workbench:
        learned = [table["relation"] for table in workbench.ask("status")["tables"]]
    assert learned == ["products", "sales", "stores", "weather"]


def test_make_install_ships_it_unless_told_not_to(shop, database, tmp_path):
    def install(folder, *options):
        command = ["make", "--silent", "-C", SCRIPTS.parent, f"DESTDIR={folder}", "install"]
        subprocess.run([*command, *options], check=True)
        return list(folder.glob("**/bin/ufl_qa-workbench"))

    assert install(tmp_path / "bare", "WORKBENCH=no") == []
    with serve(*install(tmp_path / "whole"), database) as workbench:
        assert workbench.send("GET", f"{workbench.path}main.js").status == 200
