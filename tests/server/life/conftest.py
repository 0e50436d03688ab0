"""Here `db` has the tables of estate.py, learned."""

from collections.abc import Iterator
from contextlib import closing

import pytest

from server.life import estate
from server.life.cluster import Cluster, new_cluster
from server.session import Session


def make_template(admin: Session, host: str | None = None) -> str:
    admin.run("CREATE DATABASE estate")
    with closing(Session("estate", host=host)) as session:
        estate.build(session)
    return "estate"


@pytest.fixture(scope="package")
def template(admin: Session) -> Iterator[str]:
    yield make_template(admin)
    admin.run("DROP DATABASE estate WITH (FORCE)")


@pytest.fixture
def empty(admin: Session, database: str) -> Iterator[Session]:
    """A session on the database `empty`, which lacks the extension."""
    admin.run("CREATE DATABASE empty")
    with closing(Session("empty")) as session:
        yield session
    admin.run("DROP DATABASE empty WITH (FORCE)")


@pytest.fixture(scope="package")
def spare(admin: Session) -> Iterator[Cluster]:
    """A second server, which each test starts with the settings that it needs."""
    with new_cluster() as cluster:
        cluster.initialize()
        cluster.start()
        make_template(cluster.connect(), str(cluster.folder))
        yield cluster


@pytest.fixture
def copy(spare: Cluster) -> Iterator[str]:
    """The name of a fresh copy of the estate on the second server."""
    spare.start()
    spare.connect().run("CREATE DATABASE twin TEMPLATE estate")
    yield "twin"
    spare.connect().run("DROP DATABASE twin WITH (FORCE)")
