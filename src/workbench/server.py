"""The HTTP server: who may ask, the page's files, and answers that stream their progress."""

import asyncio
import json
import logging
import secrets
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from subprocess import CalledProcessError

import psycopg2
from aiohttp import web

from workbench.database import Database
from workbench.errors import CancelledError, RefusalError, describe
from workbench.job import READING, WRITING, Job, Row
from workbench.peers.design import MeasurementError
from workbench.screens import (
    compare,
    data,
    estimates,
    factorization,
    joins,
    models,
    predict,
    sampling,
)

PAGE = Path(__file__).parent / "page"
# From Debian's packages.
LIBRARIES = {
    "react.js": "/usr/share/nodejs/react/umd/react.production.min.js",
    "react-dom.js": "/usr/share/nodejs/react-dom/umd/react-dom.production.min.js",
    "chart.js": "/usr/share/javascript/chart.js/chart.min.js",
    "codemirror.js": "/usr/share/javascript/codemirror/lib/codemirror.js",
    "codemirror.css": "/usr/share/javascript/codemirror/lib/codemirror.css",
    "sql.js": "/usr/share/javascript/codemirror/mode/sql/sql.js",
    "runmode.js": "/usr/share/javascript/codemirror/addon/runmode/runmode.js",
    "inter.ttf": "/usr/share/fonts/truetype/inter-vf/Inter-roman.var.ttf",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",  # The address holds the token.
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}
TICK_SECONDS = 0.2
# The rows of a file come back as JSON, which is longer.
MOST_JSON_BYTES = 4 * data.MOST_UPLOAD_BYTES

READERS: list[Callable[..., Row]] = [
    data.tables, data.source, data.preview, joins.join,
    factorization.tree, factorization.level, factorization.cofactors, factorization.flavour,
    models.matrix, sampling.sample, models.fit,
    predict.inputs, predict.read_rows, predict.predict, predict.download,
    compare.peers, compare.time_ours, compare.time_peer,
    estimates.status, estimates.example, estimates.plan, estimates.members, estimates.count,
]  # fmt: skip
WRITERS: list[Callable[..., Row]] = [data.load, predict.save, estimates.learn]
UPLOADS = {"load", "read_rows"}  # Their body is a file, and their options are in the address.
EXPECTED = (RefusalError, CancelledError, MeasurementError, CalledProcessError, psycopg2.Error)

Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]


def guard(token: str, port: int) -> Callable[[web.Request, Handler], Awaitable[web.StreamResponse]]:
    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        host = request.headers.get("Host")
        if host not in (f"127.0.0.1:{port}", f"localhost:{port}"):
            raise web.HTTPForbidden(text="The workbench answers only as 127.0.0.1 or localhost.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise web.HTTPForbidden(text="The workbench answers only its own page.")
        given = request.raw_path[1:].split("/")[0].encode(errors="replace")
        if not secrets.compare_digest(given, token.encode()):
            raise web.HTTPForbidden(text="Open the address that the workbench printed.")
        return await handler(request)

    return check


async def arguments_of(request: web.Request, is_upload: bool) -> Row:
    most = data.MOST_UPLOAD_BYTES if is_upload else MOST_JSON_BYTES
    if request.content_length is None:
        raise web.HTTPLengthRequired
    if request.content_length > most:
        text = f"the upload is larger than {most >> 20} MB"
        raise web.HTTPRequestEntityTooLarge(most, request.content_length, text=text)
    if is_upload:
        return {**request.query, "content": await request.read()}
    try:
        return dict(await request.json())
    except (TypeError, ValueError) as error:
        raise web.HTTPBadRequest(text="the request is not a JSON object") from error


def last_line(job: Job, work: Callable[[Job], Row]) -> str:
    try:
        return json.dumps({"answer": job.perform(work)})
    except Exception as error:
        if not isinstance(error, EXPECTED):
            logging.exception("A request failed")
        return json.dumps({"error": describe(error), "sql": job.statements})


async def answer(
    database: Database, function: Callable[..., Row], request: web.Request
) -> web.StreamResponse:
    """Lines of JSON: progress, and then the answer or an error. Hanging up cancels the job."""
    work = partial(function, **await arguments_of(request, function.__name__ in UPLOADS))
    response = web.StreamResponse(headers={"Content-Type": "application/x-ndjson"})
    await response.prepare(request)
    job = Job(database, WRITING if function in WRITERS else READING)
    result = asyncio.get_running_loop().run_in_executor(request.app["jobs"], last_line, job, work)
    try:
        with suppress(ConnectionError):
            while not (await asyncio.wait([result], timeout=TICK_SECONDS))[0]:
                progress = await asyncio.to_thread(job.progress)
                await response.write(json.dumps({"progress": progress}).encode() + b"\n")
            await response.write(result.result().encode() + b"\n")
    finally:
        # A cancel that falls between two statements is lost, so it is repeated.
        while not result.done():
            await asyncio.to_thread(job.cancel)
            await asyncio.wait([result], timeout=TICK_SECONDS)
    return response


async def send_file(path: Path, _: web.Request) -> web.StreamResponse:
    return web.FileResponse(path)


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)


def make_app(database: Database, token: str, port: int) -> web.Application:
    app = web.Application(middlewares=[guard(token, port)], client_max_size=MOST_JSON_BYTES + 1)
    # Threads of their own, so that long jobs never keep a cancel waiting.
    app["jobs"] = ThreadPoolExecutor(16)
    app.on_response_prepare.append(add_headers)
    files = {"": PAGE / "index.html"}
    files |= {str(path.relative_to(PAGE)): path for path in PAGE.rglob("*.*")}
    files |= {f"lib/{name}": Path(path) for name, path in LIBRARIES.items()}
    for name, path in files.items():
        app.router.add_get(f"/{token}/{name}", partial(send_file, path))
    for function in (*READERS, *WRITERS):
        app.router.add_post(
            f"/{token}/api/{function.__name__}", partial(answer, database, function)
        )
    return app
