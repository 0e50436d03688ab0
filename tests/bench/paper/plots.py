"""Draws the results that the suite `paper` saved: python -m bench.paper.plots FOLDER [png]."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from bench.paper.baskets import MEMBERS, STACKED
from bench.paper.protocol import KINDS, LENGTHS

Results = dict[str, Any]
Axes = Any

# Label, colour and marker. The colours are Okabe and Ito's, which colour-blind readers tell apart.
STYLES = {
    "independence": ("independence", "#999999", "X"),
    "chow_liu": ("Chow-Liu tree", "#B8A900", "P"),
    "mixture": ("mixture", "#0072B2", "s"),
    "inclusion_exclusion": ("inclusion-exclusion", "#E69F00", "^"),
    "bayes_net": ("Bayesian network", "#009E73", "v"),
    "sample": ("sample", "#56B4E9", "D"),
    "max_entropy": ("maximum entropy", "#CC79A7", "*"),
    "paper": ("the paper's stack", "#000000", "o"),
    "blend": ("our stack, tuned", "#D55E00", "o"),
    "free": ("free weights", "#CC79A7", "x"),
    "best on validation": ("best member on validation data", "#0072B2", "s"),
    "best on test": ("best member on test data", "#E69F00", "^"),
}
SETTINGS = {
    "svg.fonttype": "none",
    "svg.hashsalt": "ufl_qa",
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#E6E6E6",
    "legend.frameon": False,
    "lines.markersize": 5,
    "lines.linewidth": 1.3,
}


def panels(rows: int = 1, **sharing: Any) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(8.4, 0.7 + 2.9 * rows), layout="constrained")
    figure.get_layout_engine().set(
        rect=(0, 0.55 / figure.get_figheight(), 1, 1 - 0.55 / figure.get_figheight())
    )
    return figure, list(figure.subplots(rows, 2, squeeze=False, **sharing).flat)


def add_legend(figure: Figure) -> Figure:
    entries: dict[str, Any] = {}
    for axes in figure.axes:
        handles, labels = axes.get_legend_handles_labels()
        entries.update(zip(labels, handles, strict=True))
    figure.legend(entries.values(), entries.keys(), loc="lower center", ncol=4)
    return figure


def line(axes: Axes, name: str, x: Any, y: Any, **style: Any) -> None:
    label, colour, marker = STYLES[name]
    axes.plot(x, y, **{"label": label, "color": colour, "marker": marker, **style})


def plain_log(axes: Axes, which: str, unit: str = "", steps: tuple[int, ...] = (1,)) -> None:
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_locator(LogLocator(subs=steps))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,g}{unit}"))
    axis.set_minor_formatter(NullFormatter())


def percents(runs: dict[str, list[dict[str, float]]], name: str) -> list[float]:
    """By length, the mean over the splits."""
    return [100 * mean(split[name] for split in runs[str(length)]) for length in LENGTHS]


def trade_off(results: Results, cost: str, label: str) -> Figure:
    figure, both = panels(sharey=True, sharex=True)
    for axes, (length, curves) in zip(both, results["trade-offs"].items(), strict=True):
        for member in MEMBERS:
            points = curves[member][-1:] if member in MEMBERS[:2] else curves[member]
            line(axes, member, [p[cost] for p in points], [100 * p["error"] for p in points])
        if cost == "kB":
            axes.axvline(curves["scan"][0][cost], color="black", ls=":", label="the data")
        scan = "" if cost == "kB" else f" (a scan takes {curves['scan'][0][cost] / 1000:.0f} ms)"
        axes.set(title=f"Web data, length {length}{scan}", xlabel=label)
        plain_log(axes, "x", steps=(1, 2, 5))
        plain_log(axes, "y", "%")
    both[0].set_ylabel("relative error")
    return add_legend(figure)


def by_length(results: Results, names: tuple[str, ...]) -> Figure:
    figure, grid = panels(len(results["runs"]))
    cases = [(data, kind) for data in results["runs"] for kind in KINDS]
    for axes, (data, kind) in zip(grid, cases, strict=True):
        for name in names:
            dashes = "--" if name in ("blend", "free") else "-"
            line(axes, name, LENGTHS, percents(results["runs"][data][kind], name), ls=dashes)
        axes.set(title=f"{data} data, {kind} queries", xlabel="query length", xticks=LENGTHS)
        axes.set(ylabel="relative error", ylim=(0, None))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}%"))
    return add_legend(figure)


def gains(results: Results, data: str) -> Figure:
    figure, both = panels(sharey=True)
    for axes, kind in zip(both, KINDS, strict=True):
        runs = results["runs"][data][kind]
        for offset, name in ((-0.7, "best on validation"), (0.7, "best on test")):
            heights = [
                100 * mean(1 - split["paper"] / split[name] for split in runs[str(length)])
                for length in LENGTHS
            ]
            label, colour, _ = STYLES[name]
            places = [length + offset for length in LENGTHS]
            bars = axes.bar(places, heights, 1.3, color=colour, label=f"against the {label}")
            axes.bar_label(bars, [f"{round(height)}%" for height in heights], padding=2, size=8)
        axes.set(title=f"{data} data, {kind} queries", xlabel="query length", xticks=LENGTHS)
        axes.grid(axis="x", visible=False)
        axes.margins(y=0.1)
    both[0].set_ylabel("decrease in error by stacking (%)")
    return add_legend(figure)


def adaptation(results: Results) -> Figure:
    figure, (errors, weights) = panels()
    steps = list(zip(*results["adaptation"], strict=True))
    seen = [step[0]["queries"] for step in steps]

    def means(name: str, scale: float = 1) -> list[float]:
        return [scale * mean(split[name] for split in step) for step in steps]

    line(
        errors,
        "best on validation",
        seen,
        means("best on validation", 100),
        color="#D55E00",
        marker="",
    )
    line(errors, "paper", seen, means("paper", 100), marker="")
    for member in STACKED:
        line(weights, member, seen, means(member), markersize=3.5)
    errors.set(title="Error on the test data", ylabel="relative error (%)")
    weights.set(title="Weights in the paper's stack", ylabel="weight")
    for axes in (errors, weights):
        axes.set_xlabel("queries seen")
        plain_log(axes, "x", steps=(1, 2, 5))
    return add_legend(figure)


def figures(results: Results) -> Iterator[tuple[str, Figure]]:
    if "trade-offs" in results:
        yield "1-memory", trade_off(results, "kB", "memory (kB)")
        yield "2-time", trade_off(results, "microseconds", "median time for a query (µs)")
        yield "6-adaptation", adaptation(results)
    yield "3-length", by_length(results, (*STACKED[2:], "paper", "blend"))
    for data in results["runs"]:
        yield f"{4 if data == 'Web' else 5}-gain-{data.lower()}", gains(results, data)
    yield "7-free-weights", by_length(results, ("paper", "free"))


def draw(folder: Path, extension: str = "svg") -> None:
    results = json.loads((folder / "results.json").read_text())
    with matplotlib.rc_context(SETTINGS):
        for name, figure in figures(results):
            figure.savefig(folder / f"{name}.{extension}", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    draw(Path(sys.argv[1]), *sys.argv[2:])
