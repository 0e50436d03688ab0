from collections.abc import Iterator
from contextlib import ExitStack, closing

import pytest

from server.session import Session
from server.shards.cluster import Cluster
from server.shards.servers import Servers, declare, started

DATABASE = "shard"
FRESH = """DROP SCHEMA public CASCADE; CREATE SCHEMA public; GRANT ALL ON SCHEMA public TO PUBLIC;
    DROP EXTENSION IF EXISTS ufl_qa CASCADE; CREATE EXTENSION ufl_qa"""


@pytest.fixture(scope="package")
def servers() -> Iterator[Servers]:
    with started("jit=off", "max_parallel_workers_per_gather=0") as servers:
        for host in servers.hosts.values():
            with closing(Session("postgres", host=host)) as admin:
                admin.run(f"CREATE DATABASE {DATABASE}")
                admin.run("CREATE ROLE remote LOGIN")
        yield servers


@pytest.fixture
def bare(servers: Servers, db: Session) -> Iterator[Cluster]:
    """The test's database as the coordinator of three empty shards. A crash fails the test."""
    hosts = list(servers.hosts.values())
    declare(db, servers.hosts, DATABASE)
    with ExitStack() as sessions:
        shards = [sessions.enter_context(closing(Session(DATABASE, host=host))) for host in hosts]
        cluster = Cluster(db, shards, hosts)
        cluster.on_shards(FRESH)
        yield cluster
    for log in servers.logs:
        assert "was terminated by signal" not in log.read_text(errors="replace")


@pytest.fixture
def cluster(bare: Cluster) -> Cluster:
    bare.load()
    return bare
