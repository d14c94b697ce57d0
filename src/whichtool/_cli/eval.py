"""`whichtool eval`."""

import json
from collections.abc import Callable
from math import nan
from pathlib import Path
from typing import Any

import click

from whichtool import InputError, Report, evaluate, load_examples
from whichtool._cli.options import RouterSource, json_option, router_options
from whichtool._evaluation.measures import MEASURES, Measure


class _Bound(click.ParamType[float]):
    """A gate's limit. A share is written 0.9 or 90%."""

    def __init__(self, is_share: bool) -> None:
        self.is_share = is_share
        self.name = "share" if is_share else "number"

    def convert(
        self, value: Any, param: click.Parameter | None, ctx: click.Context | None
    ) -> float:
        text = str(value).strip()
        is_percentage = self.is_share and text.endswith("%")
        try:
            number = float(text[:-1] + "e-2" if is_percentage else text)
        except ValueError:
            number = nan
        if self.is_share and not 0 <= number <= 1:
            self.fail(f"{text} is not a share. Write it like 0.9 or 90%.", param, ctx)
        if not number >= 0:
            self.fail(f"{text} is not a number of 0 or more.", param, ctx)
        return number


def _flag(measure: Measure) -> str:
    return f"--{measure.bound}-{measure.name.replace('_', '-')}"


def _gate_options(command: Callable[..., None]) -> Callable[..., None]:
    for measure in reversed(MEASURES):
        side = "under" if measure.bound == "min" else "over"
        command = click.option(
            _flag(measure),
            measure.name,
            type=_Bound(measure.unit in ("share", "error")),
            help=f"Exit with 1 if {measure.label.format(k='k')} is {side} this.",
        )(command)
    return command


@click.command("eval")
@router_options
@click.option(
    "--examples",
    required=True,
    type=click.Path(path_type=Path),
    help="Labelled requests, as JSON Lines or CSV.",
)
@click.option("--split", metavar="NAME", help="Use only the examples of this split.")
@click.option("-k", "--k", type=click.IntRange(min=1), default=5, help="The k of recall@k (5).")
@click.option(
    "--html", type=click.Path(path_type=Path, dir_okay=False), help="Also write a page with charts."
)
@json_option
@_gate_options
def command(
    source: RouterSource,
    examples: Path,
    split: str | None,
    k: int,
    html: Path | None,
    as_json: bool,
    **limits: float | None,
) -> None:
    """Measure a router on labelled requests.

    With --llm, the cascade is run on every request and the strategy "llm" on at most 100.
    Name a --strategy to run only that one.
    """
    if html:
        _check_page_path(html, (examples, *source.paths))
    labelled = load_examples(examples, split=split)
    report = evaluate(source.build(), labelled, k=k, compare=source.strategy is None)
    gates = [_gate(report, m, limit) for m in MEASURES if (limit := limits[m.name]) is not None]
    click.echo(json.dumps(report.to_dict() | {"gates": gates}) if as_json else str(report))
    if html:
        _write_page(html, report)
    for gate in gates:
        if not gate["passed"]:
            found = "these examples can't measure it"
            found = found if gate["value"] is None else f"it is {gate['value']:.6g}"
            click.echo(f"Failed {gate['gate']} {gate['limit']:g}: {found}.", err=True)
    if not all(gate["passed"] for gate in gates):
        raise click.exceptions.Exit(1)


def _gate(report: Report, measure: Measure, limit: float) -> dict[str, Any]:
    value = getattr(report, measure.name)
    sign = 1 if measure.bound == "min" else -1
    passed = value is not None and sign * (value - limit) >= -1e-9  # means of fractions round
    return {"gate": _flag(measure), "limit": limit, "value": value, "passed": passed}


def _check_page_path(page: Path, inputs: tuple[Path, ...]) -> None:
    """Before the long work, which may also have cost LLM calls."""
    if not page.parent.is_dir():
        raise InputError(f"Could not write {page}: there is no folder {page.parent}. Create it.")
    is_input = page.exists() and any(page.resolve().is_relative_to(p.resolve()) for p in inputs)
    if is_input and page.suffix.lower() != ".html":
        raise InputError(f"--html would overwrite the input {page}. Name another file.")


def _write_page(page: Path, report: Report) -> None:
    try:
        page.write_text(report.to_html(), encoding="utf-8")
    except OSError as error:
        raise InputError(f"Could not write {page}: {error.strerror}. Name another file.") from error
    click.echo(f"Wrote {page}", err=True)
