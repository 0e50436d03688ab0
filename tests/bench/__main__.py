"""Runs the chosen suites and prints their table."""

import importlib
import signal
import sys

import psycopg2.extensions
import psycopg2.extras

from bench.options import parse_options
from bench.report import Report
from bench.run import Run


def main() -> int:
    # With these two, a signal ends a running query and unwinds the stack, which removes our files.
    psycopg2.extensions.set_wait_callback(psycopg2.extras.wait_select)
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    run = Run(parse_options(), Report())
    run.report.note(run.describe())
    for name in run.options.suites:
        with run.report.catching_failure(name):
            importlib.import_module(f"bench.suites.{name}").measure(run)
    print(run.report.render())
    return 1 if run.report.failures else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
