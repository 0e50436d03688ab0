"""The command ufl_qa-workbench."""

import argparse
import secrets
import socket
import sys
from pathlib import Path

PACKAGES = (
    "python3-aiohttp python3-psycopg2 python3-numpy node-react node-react-dom libjs-chart.js"
    " libjs-codemirror fonts-inter-variable"
)
ADVICE = f"On Debian: apt-get install --no-install-recommends {PACKAGES}"

try:
    import psycopg2
    from aiohttp import web

    from workbench.database import Database
    from workbench.job import Job
    from workbench.server import LIBRARIES, make_app
except ModuleNotFoundError as error:
    sys.exit(f"ufl_qa-workbench: {error}. {ADVICE}")

INSTALLED = """SELECT current_database() AS database,
               EXISTS (SELECT FROM pg_extension WHERE extname = 'ufl_qa') AS installed"""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="ufl_qa-workbench",
        description="Serves a page on which to explore joins, models and estimates.",
    )
    add = parser.add_argument
    add("connection", nargs="?", default="", help="a database, a connection string or a URI")
    add("--port", type=int, default=0, help="on 127.0.0.1; by default any that is free")
    return parser.parse_args()


def open_database(connection: str) -> Database:
    # As in psql, a bare word names a database.
    is_name = connection and "=" not in connection and "://" not in connection
    database = Database(psycopg2.extensions.make_dsn(dbname=connection) if is_name else connection)
    found = Job(database).perform(lambda job: job.row(INSTALLED))
    if not found["installed"]:
        sys.exit(f"ufl_qa-workbench: run CREATE EXTENSION ufl_qa in {found['database']} first")
    return database


def main() -> None:
    options = parse_options()
    if missing := [path for path in LIBRARIES.values() if not Path(path).exists()]:
        sys.exit(f"ufl_qa-workbench: {missing[0]} is missing. {ADVICE}")
    try:
        database = open_database(options.connection)
        listener = socket.create_server(("127.0.0.1", options.port))
    except (psycopg2.Error, OSError, OverflowError) as error:
        sys.exit(f"ufl_qa-workbench: {str(error).strip()}")
    port = listener.getsockname()[1]
    token = secrets.token_hex(16)
    print(f"The workbench is at http://127.0.0.1:{port}/{token}/ until Ctrl-C.", flush=True)
    app = make_app(database, token, port)
    web.run_app(app, sock=listener, shutdown_timeout=0.1, print=lambda _: None, access_log=None)


if __name__ == "__main__":
    main()
