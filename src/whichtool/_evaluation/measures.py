"""A report's figures by name: what the text, the page and the command's gates all list."""

from typing import Literal, NamedTuple, TypeAlias

Unit: TypeAlias = Literal["share", "number", "error", "ms", "count"]


class Measure(NamedTuple):
    name: str  # the report's attribute
    label: str
    unit: Unit
    bound: Literal["min", "max"]  # the side on which a gate would hold it
    meaning: str


MEASURES = (
    Measure("top1", "top-1", "share", "min", "the first-ranked tool is a right one"),
    Measure("recall", "recall@{k}", "share", "min", "of the right tools are in the first {k}"),
    Measure("precision", "precision", "share", "min", "of the selections are right"),
    Measure("share_selected", "share selected", "share", "min", "of valid requests get one tool"),
    Measure(
        "shortlist_recall", "shortlist recall", "share", "min", "of the right tools are shortlisted"
    ),
    Measure("shortlist_size", "shortlist size", "number", "max", "tools for a valid request"),
    Measure("valid_refused", "valid refused", "share", "max", 'of valid requests get "none"'),
    Measure(
        "off_topic_refused", "off-topic refused", "share", "min", 'of off-topic ones get "none"'
    ),
    Measure("accuracy", "accuracy", "share", "min", 'get a right tool first, or a right "none"'),
    Measure(
        "calibration_error",
        "calibration error",
        "error",
        "max",
        "between probability and being right",
    ),
    Measure("latency_ms", "latency", "ms", "max", "for the median warm route"),
)

_FORMATS = {"share": "{:.1%}", "number": "{:.1f}", "error": "{:.3f}", "ms": "{:,.1f} ms"}


def shown(value: float | None, unit: Unit) -> str:
    """A figure for people to read."""
    return "n/a" if value is None else _FORMATS.get(unit, "{:,.0f}").format(value)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
