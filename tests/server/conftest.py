"""Fixtures for tests that need a live server. Run them with `scripts/test server`."""

import itertools
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from pathlib import Path

import pytest

from server.session import Session

TEMPLATE = "ufl_qa_template"
_serial = itertools.count()


@pytest.fixture(scope="session")
def admin() -> Iterator[Session]:
    """A superuser's session outside the tests' databases."""
    # The tests create and drop databases and roles, so they never run on a user's own server.
    if "SERVER_LOG" not in os.environ:
        pytest.exit("These tests need a throwaway server: run scripts/test server", returncode=2)
    with closing(Session("postgres")) as session:
        yield session


@pytest.fixture(scope="session")
def template(admin: Session) -> Iterator[str]:
    """The name of a database that holds nothing but the extension."""
    admin.run(f"CREATE DATABASE {TEMPLATE}")
    with closing(Session(TEMPLATE)) as session:
        session.run("CREATE EXTENSION ufl_qa")
    yield TEMPLATE
    admin.run(f"DROP DATABASE {TEMPLATE}")


@pytest.fixture
def database(admin: Session, template: str) -> Iterator[str]:
    """The name of a fresh database with the extension. A crash of the server fails the test."""
    name = f"test_{next(_serial)}"
    log = Path(os.environ["SERVER_LOG"])
    log_start = log.stat().st_size
    roles = admin.column("SELECT rolname::text FROM pg_roles")
    admin.run(f"CREATE DATABASE {name} TEMPLATE {template}")
    yield name
    admin.reconnect()
    admin.run(f"DROP DATABASE {name} WITH (FORCE)")
    # Roles belong to the whole server, so they would reach the next test.
    for role in admin.column(
        "SELECT oid::regrole::text FROM pg_roles WHERE rolname <> ALL (%s)", roles
    ):
        admin.run(f"DROP ROLE {role}")
    logged = log.read_bytes()[log_start:].decode(errors="replace")
    assert "was terminated by signal" not in logged, logged


@pytest.fixture
def connect(database: str) -> Iterator[Callable[..., Session]]:
    """Opens one more session on the test's database: `connect()` or `connect(user="alice")`."""
    with ExitStack() as sessions:
        yield lambda user=None: sessions.enter_context(closing(Session(database, user)))


@pytest.fixture
def db(connect: Callable[..., Session]) -> Session:
    """A superuser's session on the test's database."""
    return connect()
