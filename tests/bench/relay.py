"""Stands between the coordinator and a shard, to count the bytes that pass."""

import os
import select
import socket
import socketserver
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

SOCKET = ".s.PGSQL.5432"


class Relay(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, host: str, shard_host: str) -> None:
        super().__init__(f"{host}/{SOCKET}", Carrier)
        self.host = host
        self.target = f"{shard_host}/{SOCKET}"
        self.bytes = 0


class Carrier(socketserver.BaseRequestHandler):
    server: Relay

    def handle(self) -> None:
        with socket.socket(socket.AF_UNIX) as shard:
            shard.connect(self.server.target)
            while True:
                (source, *_), _, _ = select.select([self.request, shard], [], [])
                if not (data := source.recv(1 << 20)):
                    return
                self.server.bytes += len(data)
                (self.request if source is shard else shard).sendall(data)


@contextmanager
def relayed(shard_host: str) -> Iterator[Relay]:
    """The relay's folder is as private as the shard's own."""
    with tempfile.TemporaryDirectory(dir="/tmp") as host, Relay(host, shard_host) as relay:
        for path in (host, f"{host}/{SOCKET}"):
            os.chown(path, Path(shard_host).stat().st_uid, -1)
        threading.Thread(target=relay.serve_forever, args=(0.01,), daemon=True).start()
        yield relay
        relay.shutdown()
