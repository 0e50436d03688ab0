"""A running workbench, and a client of its HTTP interface."""

import http.client
import json
import re
import signal
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import urlencode, urlsplit

COMMAND = Path(__file__).parents[3] / "src" / "workbench" / "ufl_qa-workbench"


class AnswerError(Exception):
    """The error that the page would show."""


class Workbench:
    def __init__(self, address: str) -> None:
        self.address = address
        self.host, self.path = urlsplit(address)[1:3]

    def send(
        self, method: str, path: str, body: bytes | None = None, **headers: str
    ) -> http.client.HTTPResponse:
        connection = http.client.HTTPConnection(self.host, timeout=60)
        connection.request(method, path, body, {"Connection": "close", **headers})
        return connection.getresponse()

    def post(self, name: str, body: bytes) -> Any:
        with self.send("POST", f"{self.path}api/{name}", body) as response:
            last = json.loads(response.read().splitlines()[-1])
        if "error" in last:
            raise AnswerError(" ".join(filter(None, last["error"].values())))
        return last["answer"]

    def ask(self, name: str, /, **arguments: object) -> Any:
        return self.post(name, json.dumps(arguments).encode())

    def upload(self, name: str, content: str | bytes, **options: str) -> Any:
        body = content.encode() if isinstance(content, str) else content
        return self.post(f"{name}?{urlencode({'file': 'rows.csv', **options})}", body)


@contextmanager
def serve(*command: str | Path, **options: Any) -> Iterator[Workbench]:
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            assert process.stdout
            printed = re.search(r"http://\S+", process.stdout.readline())
            assert printed, "it printed no address"
            yield Workbench(printed[0])
        finally:
            process.send_signal(signal.SIGTERM)
