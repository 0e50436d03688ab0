"""The command line."""

import argparse
import math
import re
from dataclasses import dataclass
from pathlib import Path

SUITES = {
    "retail": "a snowflake of 10M facts and 38 features",
    "housing": "six tables whose many-to-many join has 400M rows",
    "untidy": "stars of 2M facts with shuffled rows, text keys, NULLs and more",
    "wide": "one table of 200,000 rows and 100 features",
    "tiny": "100 rows, at every scale",
    "growth": "time and memory at 3M facts and at 30M",
    "models": "penalties, folds, selection, prediction and 10,000 groups",
    "limits": "how long a cancel waits, and memory over a million plans and 10,000 fits",
    "functions": "every SQL function on a small input, a large one and ten times that",
    "planner": "what learned estimates cost: learning, planning and pgbench",
    "large": "learning 30M rows, and a session's memory with 1,000 learned partitions",
    "shards": "retail with its facts on three other servers",
    "clauses": "estimates of expressions, patterns, jsonb and pairs of columns",
    "counts": "approx_count on 30M rows, learned or not, beside EXPLAIN and TABLESAMPLE",
    "intervals": "how often count_detail's intervals miss, fresh and stale",
    "joins": "queries under three kinds of estimate, on a star, --travel and --cases",
}
# These need data that cannot be generated.
BASKET_SUITES = {
    "stack": "on --web: the estimator's speed, and its error in 48 kB",
    "paper": "on --web and --quest: the model-averaging paper's protocol and figures",
    "census": "on --census: the planner's error in 128 kB",
    "flights": "on --flights: the planner's error and time in the default budget",
    "flight_counts": "on --flights: approx_count's error, time and intervals",
    "join_counts": "on --travel: exact counts of joins, and the synopses' intervals",
}
# This needs a browser, and runs only when it is named.
BROWSER_SUITES = {"workbench": "from a change on the Models screen to its answer"}
# This takes 5 GB of disk, and runs only when it is named too.
HUGE_SUITES = {"huge_joins": "learning the joins of 100M rows"}
ALL_SUITES = SUITES | BASKET_SUITES | BROWSER_SUITES | HUGE_SUITES
PEERS = ("sql", "r", "duckdb", "madlib")
FIGURES = Path(__file__).parents[2] / "build" / "figures"


@dataclass(frozen=True)
class Options:
    suites: list[str]
    scale: float
    peers: list[str]
    peer_share: float | None
    peer_limit: float
    runs: int
    set: list[str]
    psql: bool
    csv: Path | None
    source: str | None
    label: str | None
    web: Path | None
    quest: Path | None
    census: Path | None
    flights: Path | None
    travel: Path | None
    cases: Path | None
    most_rows: float
    splits: int
    figures: Path


def positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError("must be above 0")
    return float(text)


def peer_list(text: str) -> list[str]:
    names = [] if text == "none" else text.split(",")
    if not set(names) <= set(PEERS):
        raise argparse.ArgumentTypeError(f"must be none, or some of {','.join(PEERS)}")
    return names


def data_folder(text: str) -> Path:
    if not (Path(text) / "schema.sql").is_file():
        raise argparse.ArgumentTypeError(f"{text} has no schema.sql")
    return Path(text)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="scripts/bench",
        description="Times ufl_qa beside count(*) and its peers, and prints one table of ratios.",
        epilog="suites:\n" + "\n".join(f"  {name:15}{about}" for name, about in ALL_SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("suites", nargs="*", metavar="SUITE", help="all by default, unless a folder is given")
    add("--scale", type=positive, default=1, help="multiplies the sizes of the data (1)")
    add("--peers", type=peer_list, default=list(PEERS), help=f"none, or some of {','.join(PEERS)}")
    add("--peer-share", type=positive, metavar="SHARE", help="of the data, for the slow peers")
    add("--peer-limit", type=positive, default=60, metavar="SECONDS", help="cuts a peer off (60)")
    add("--runs", type=int, default=7, help="a time is the median of this many runs (7)")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="a session's setting")
    add("--psql", action="store_true", help="open psql on each data set after timing it")
    add("--csv", type=data_folder, metavar="FOLDER", help="holds schema.sql and TABLE.csv[.gz]")
    add("--source", help="for --csv: a SELECT, a table or a join")
    add("--label", help="for --csv: the column to predict; all others are features")
    add("--web", type=data_folder, metavar="FOLDER", help="as for --csv, with the Web data")
    add("--quest", type=data_folder, metavar="FOLDER", help="the same with the Quest data")
    add("--census", type=data_folder, metavar="FOLDER", help="the same, and workload/filters.csv")
    add("--flights", type=data_folder, metavar="FOLDER", help="the same with nycflights13")
    add("--travel", type=data_folder, metavar="FOLDER", help="Travel Stack Exchange, and workload/")
    add("--cases", type=Path, metavar="FOLDER", help="for joins: scripts that list their queries")
    add("--most-rows", type=positive, default=1e8, help="for joins: skips larger ones (1e8)")
    add("--splits", type=int, default=25, help="for paper: random splits of the data (25)")
    add("--figures", type=Path, default=FIGURES, metavar="FOLDER", help="for paper (build/figures)")
    return parser


def parse_options() -> Options:
    parser = make_parser()
    given = parser.parse_intermixed_args()
    folders = {"stack": given.web, "paper": given.web or given.quest}
    folders |= {"census": given.census, "flights": given.flights}
    folders |= {"flight_counts": given.flights, "join_counts": given.travel}
    if unknown := [name for name in given.suites if name not in ALL_SUITES]:
        parser.error(f"no suite {unknown[0]}; there are {', '.join(ALL_SUITES)}")
    if starved := [name for name in given.suites if name in folders and not folders[name]]:
        option = re.findall(r"--(\w+)", BASKET_SUITES[starved[0]])[0]
        parser.error(f"the suite {starved[0]} needs --{option}")
    if min(given.runs, given.splits) < 1:
        parser.error("--runs and --splits must be at least 1")
    if not all("=" in setting for setting in given.set):
        parser.error("--set takes NAME=VALUE")
    if len({value is None for value in (given.csv, given.source, given.label)}) > 1:
        parser.error("--csv, --source and --label go together")
    given.suites = given.suites or [name for name, folder in folders.items() if folder]
    if given.cases and "joins" not in given.suites:
        given.suites.append("joins")
    if given.csv:
        given.suites.append("folder")
    given.suites = given.suites or list(SUITES)
    return Options(**vars(given))


if __name__ == "__main__":
    parse_options()
