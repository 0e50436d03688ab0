"""Servers that a test may crash, restart, copy and promote. Each has only a private socket."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg2

from server.session import PATIENCE_SECONDS, Session

QUICK = ("fsync=off", "full_page_writes=off", "listen_addresses=", "wal_retrieve_retry_interval=20")


def home() -> Path:
    """The folder of scripts/with-server, which only its server's user can enter."""
    return Path(os.environ["PGHOST"])


def own_programs() -> Path:
    """Where that server's programs are. They have the extension."""
    return Path((home() / "data/postmaster.opts").read_text().split()[0]).parent


def as_server(*command: object) -> list[str]:
    """A command that runs as the server's user, and that ends if the tests are killed."""
    owner = home().stat()
    user = [f"--reuid={owner.st_uid}", f"--regid={owner.st_gid}", "--clear-groups"]
    return ["setpriv", *(user if os.geteuid() == 0 else []), "--pdeathsig=QUIT", *map(str, command)]


def run(*command: object, script: str | None = None, folder: Path | None = None) -> str:
    """The output of a program, which must succeed."""
    words = list(map(str, command))
    done = subprocess.run(
        words, input=script, cwd=folder, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout[-2000:] + done.stderr
    return done.stdout


def wait_for(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def accepts(database: str, host: Path) -> bool:
    try:
        Session(database, host=str(host)).close()
    except psycopg2.OperationalError:
        return False
    return True


@contextmanager
def private_folder() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(dir=home(), prefix="") as name:
        os.chown(name, home().stat().st_uid, -1)
        yield Path(name)


class Cluster:
    def __init__(self, folder: Path, programs: Path) -> None:
        self.folder = folder
        self.programs = programs
        self.data = folder / "data"
        self.log = folder / "log"
        self._process: subprocess.Popen[bytes] | None = None
        self._sessions: list[Session] = []

    def tool(self, name: str, *arguments: object) -> str:
        return run(*as_server(self.programs / name, *arguments), folder=self.folder)

    def initialize(self) -> None:
        options = ("--username=postgres", "--auth=trust", "--locale=C.UTF-8", "--data-checksums")
        self.tool("initdb", *options, "--no-sync", self.data)

    def start(self, *settings: str, programs: Path | None = None) -> None:
        """Starts it, or restarts it with other settings."""
        self.stop()
        options = [f"--{setting}" for setting in (*QUICK, *settings)]
        server = (programs or self.programs) / "postgres"
        with self.log.open("a") as log:
            command = as_server(server, "-D", self.data, "-k", self.folder, *options)
            process = self._process = subprocess.Popen(command, cwd=self.folder, stderr=log)
        wait_for(lambda: process.poll() is not None or accepts("postgres", self.folder))
        assert process.poll() is None, self.log.read_text()

    def stop(self, how: signal.Signals = signal.SIGINT) -> None:
        while self._sessions:
            self._sessions.pop().close()
        if self._process:
            self._process.send_signal(how)
            self._process.wait()
            self._process = None

    def connect(self, database: str = "postgres") -> Session:
        """The session lasts until the server is stopped."""
        self._sessions.append(Session(database, host=str(self.folder)))
        return self._sessions[-1]

    def crash(self, backend: int) -> None:
        """Kills one of its processes, and waits for the recovery."""
        recoveries = self.log.read_text().count("reinitializing")
        os.kill(backend, signal.SIGKILL)
        wait_for(lambda: self.log.read_text().count("reinitializing") > recoveries)
        wait_for(lambda: accepts("postgres", self.folder))


@contextmanager
def new_cluster(programs: Path | None = None) -> Iterator[Cluster]:
    """One that has no data yet. If it crashes by itself, the test fails."""
    with private_folder() as folder:
        cluster = Cluster(folder, programs or own_programs())
        cluster.log.touch()
        try:
            yield cluster
        finally:
            cluster.stop(signal.SIGQUIT)
        logged = cluster.log.read_text()
        assert logged.count("terminated by signal") == logged.count("by signal 9"), logged[-4000:]


@contextmanager
def new_standby(*settings: str) -> Iterator[Cluster]:
    """It streams from the server of scripts/with-server."""
    with new_cluster() as standby:
        backup = shutil.which("pg_basebackup")
        run(*as_server(backup, "--no-sync", "-Rc", "fast", "-D", standby.data), folder=home())
        standby.start(*settings)
        yield standby


def catch_up(standby: Session, primary: Session) -> None:
    primary.run("SELECT pg_logical_emit_message(true, '', '')")  # Its commit flushes the log.
    written = primary.value("SELECT pg_current_wal_flush_lsn()::text")
    standby.wait_until("SELECT pg_last_wal_replay_lsn() >= %s", written)
