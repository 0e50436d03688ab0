"""The protocol of the model-averaging paper: its figures as SVG, and a table of its errors."""

import json
import sys
import time
from pathlib import Path
from statistics import mean

from bench.paper import plots
from bench.paper.baskets import Baskets, Settings, load_baskets
from bench.paper.protocol import KINDS, LENGTHS, Figures, Split, adapt, compare_models, trade_offs
from bench.report import Figure, Row, markdown_table
from bench.run import Run

# Section 6.1.
SETTINGS = {"Web": Settings(0.2, 80, 10), "Quest": Settings(0.2, 80, 20)}
QUERIES = 500
SECONDS_PER_SPLIT = 15 * 60 / 25
COLUMNS = {
    "mixture": "Mixture",
    "sample": "Sample",
    "inclusion_exclusion": "Incl.-excl.",
    "bayes_net": "Bayes net",
    "paper": "Paper's stack",
    "blend": "Ours, tuned",
    "untuned": "Ours, as learned",
    "paper q": "q: paper's",
    "blend q": "q: ours, tuned",
    "untuned q": "q: as learned",
}


def run_splits(run: Run, data: str, folder: Path, results: plots.Results) -> None:
    count = run.scaled(QUERIES, least=10)
    runs: dict[str, dict[int, list[Figures]]] = {
        kind: {length: [] for length in LENGTHS} for kind in KINDS
    }
    with run.database(f"{data} data") as db:
        rows = load_baskets(db, folder)
        steps = []
        for seed in range(run.options.splits):
            split = Split.make(db, rows, SETTINGS[data], seed)
            for length in LENGTHS:
                for kind, figures in compare_models(split, length, count):
                    runs[kind][length].append(figures)
            if data == "Web":
                steps.append(adapt(split, count))
            print(f"  split {seed + 1} of {run.options.splits}", file=sys.stderr)
        if data == "Web":
            results["trade-offs"] = trade_offs(Baskets(db, "whole", rows), count)
            results["adaptation"] = steps
        results["runs"][data] = runs


def table_of(results: plots.Results) -> str:
    def cell(splits: list[Figures], name: str) -> str:
        value = mean(split[name] for split in splits)
        return f"{value:.3f}" if name.endswith(" q") else f"{value:.2%}"

    lines = [("Queries", "Length", *COLUMNS.values())]
    for data, kinds in results["runs"].items():
        for kind, lengths in kinds.items():
            for length, splits in lengths.items():
                cells = (cell(splits, name) for name in COLUMNS)
                lines.append((f"{data}, {kind}", str(length), *cells))
    return markdown_table(lines)


def measure(run: Run) -> None:
    options = run.options
    started = time.perf_counter()
    results: plots.Results = {"runs": {}}
    for data, folder in (("Web", options.web), ("Quest", options.quest)):
        if folder:
            run_splits(run, data, folder, results)
    if not results["runs"]:
        return
    options.figures.mkdir(parents=True, exist_ok=True)
    (options.figures / "results.json").write_text(json.dumps(results))
    plots.draw(options.figures)
    seconds, limit = time.perf_counter() - started, SECONDS_PER_SPLIT * options.splits
    case = f"the paper's protocol, {options.splits} splits"
    run.report.add(Row(case, "a fixed limit", Figure(seconds), Figure(limit), target=1))
    run.report.note(f"\n{table_of(results)}\n\nThe figures are in {options.figures}.")
