"""The throwaway servers of scripts/with-shards, for the tests and the benchmark."""

import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from server.scripts import SCRIPTS
from server.session import Session

NAMES = ("shard_1", "shard_2", "shard_3")
# It prints where the servers are, and keeps them until its input ends.
HOLD = """printf '%s\\n' "$PGHOST" "$SHARD_1_HOST" "$SHARD_2_HOST" "$SHARD_3_HOST" \
    "$SHARD_1_LOG" "$SHARD_2_LOG" "$SHARD_3_LOG"; read -r _ || true"""


@dataclass(frozen=True)
class Servers:
    coordinator: str
    hosts: dict[str, str]
    logs: list[Path]


@contextmanager
def started(*settings: str) -> Iterator[Servers]:
    options = [word for setting in settings for word in ("-c", setting)]
    command = [str(SCRIPTS / "with-shards"), *options, "sh", "-c", HOLD]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as script:
        assert script.stdout
        lines = [script.stdout.readline().strip() for _ in range(7)]
        assert all(lines), "scripts/with-shards failed"
        yield Servers(
            lines[0], dict(zip(NAMES, lines[1:4], strict=True)), list(map(Path, lines[4:]))
        )


def declare(db: Session, hosts: dict[str, str], database: str) -> None:
    """Makes the foreign servers, with a user mapping for the superuser."""
    db.run("CREATE EXTENSION postgres_fdw")
    for name, host in hosts.items():
        db.run(
            f"""CREATE SERVER {name} FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host %s, dbname %s, batch_size '1000', fetch_size '10000');
                CREATE USER MAPPING FOR postgres SERVER {name} OPTIONS (user 'postgres')""",
            host,
            database,
        )
