"""Failures, as the page shows them."""

import subprocess

import psycopg2


class RefusalError(Exception):
    """Something that the user can put right. The message names the cause."""

    def __init__(self, message: str, hint: str | None = None) -> None:
        super().__init__(message)
        self.hint = hint


class CancelledError(Exception):
    """Nobody waits for the job any more."""


def point_into(query: str, position: int) -> str:
    """The line of a query with a caret under a position, as psql prints it."""
    before = query[: position - 1].split("\n")
    prefix = f"LINE {len(before)}: "
    line = query.split("\n")[len(before) - 1]
    return f"{prefix}{line}\n{' ' * (len(prefix) + len(before[-1]))}^"


def describe_server_error(error: psycopg2.Error) -> dict[str, str | None]:
    said = error.diag
    place = None
    if said.internal_query and said.internal_position:
        place = point_into(said.internal_query, int(said.internal_position))
    return {
        "message": said.message_primary or str(error).strip(),
        "detail": said.message_detail,
        "hint": said.message_hint,
        "place": place,
        "sqlstate": error.pgcode,
    }


def describe(error: Exception) -> dict[str, str | None]:
    if isinstance(error, psycopg2.Error):
        return describe_server_error(error)
    if isinstance(error, subprocess.CalledProcessError):
        return {"message": f"{error.cmd[0]} failed", "detail": error.stderr.strip()}
    return {"message": str(error), "hint": getattr(error, "hint", None)}
