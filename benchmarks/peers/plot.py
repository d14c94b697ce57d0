"""Accuracy against latency, a point for each system."""

from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from benchmarks.peers.speed import LARGE
from benchmarks.peers.systems import WHICHTOOL

PLOT = Path(__file__).parents[2] / "docs" / "accuracy-latency.svg"
_NEAR = 1.0  # points of accuracy within which two labels could collide


def draw(points: dict[str, tuple[float, float]], path: Path = PLOT) -> None:
    """`points` holds each system's milliseconds and top-1 percentage."""
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for name, (milliseconds, top1) in points.items():
        style = {"color": "#0b62d6" if name == WHICHTOOL.name else "#555555"}
        below = any(0 < other - top1 < _NEAR for _, other in points.values())
        axes.scatter(milliseconds, top1, **style)
        axes.annotate(
            name,
            (milliseconds, top1),
            (0, -14 if below else 7),
            textcoords="offset points",
            ha="center",
            **style,
        )
    axes.set(
        xscale="log",
        xlabel=f"Median ms a request at {LARGE:,} tools (log scale; left is faster)",
        ylabel="Right tool first, mean of nine sets (%)",
    )
    axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), minor_formatter=NullFormatter())
    axes.xaxis.set_major_formatter("{x:g}")
    axes.margins(0.17)
    axes.spines[["top", "right"]].set_visible(False)
    with rc_context({"svg.hashsalt": "fixed"}):  # the same figures give the same file
        figure.savefig(path, metadata={"Date": None})
