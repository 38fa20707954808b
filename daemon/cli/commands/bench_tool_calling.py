"""`spanjudge bench tool-calling`: compares models on a data set's questions, with the reference cascade."""

import asyncio
import statistics
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from spanjudge.daemon.cli.evaluation import report
from spanjudge.daemon.cli.evaluation.asking import ask_live
from spanjudge.daemon.cli.evaluation.floors import Floors
from spanjudge.daemon.cli.evaluation.groups import values_of
from spanjudge.daemon.cli.evaluation.judging import Trial
from spanjudge.daemon.cli.terminal import note, progress
from spanjudge.daemon.config import load_settings
from spanjudge.daemon.errors import UserError
from spanjudge.judges.benchmarks.tool_calling.candidates import parse_candidates
from spanjudge.judges.benchmarks.tool_calling.datasets import read_problems
from spanjudge.judges.panel import Panel

if TYPE_CHECKING:
    from spanjudge.judges.benchmarks.tool_calling.attempts import Attempt

CASCADE = ("tool_name", "tool_argument_keys", "tool_argument_values")


def command(
    data: Annotated[list[Path], typer.Argument(metavar="DATA", help="BFCL or xLAM files, or folders of them.")],
    model: Annotated[
        list[str],
        typer.Option(
            metavar="NAME[@URL][,KEY_VARIABLE]",
            help="A model, its endpoint and its key's variable. Repeatable; the first is the baseline.",
        ),
    ],
    limit: Annotated[int | None, typer.Option(min=1, help="Ask only this many questions.")] = None,
    timeout: Annotated[float, typer.Option(min=0.001, max=86_400, help="Seconds allowed for each question.")] = 60,
    concurrency: report.ConcurrencyOption = 4,
    judge_model: Annotated[
        str | None, typer.Option(metavar="NAME", help="The model that decides values in doubt.")
    ] = None,
    config: report.ConfigOption = None,
    fail_under: report.GateOption = None,
    as_json: report.JsonOption = False,
    csv: report.CsvOption = None,
    junit: report.JunitOption = None,
    summary: report.SummaryOption = None,
) -> None:
    """Compare the calls that models ask for. They get a data set's questions and tools, and no tool is run."""
    from spanjudge.judges.benchmarks.tool_calling.attempts import attempt_all  # Imports `openai`, which is slow.

    candidates, problems = parse_candidates(model), read_problems(data, limit)
    settings = load_settings(config, {"model": {"name": judge_model}})
    panel = Panel(settings.judges, settings.model, only=CASCADE)
    gate = Floors.parse(fail_under or (), CASCADE, CASCADE, [])
    results = report.Report(settings, "model", gate, as_json, csv, junit, summary)

    with progress("Asking the models", len(candidates) * len(problems)) as advance:
        by_model = asyncio.run(attempt_all(candidates, problems, timeout, concurrency, advance))
    trials = [_trial(attempt, panel) for attempts in by_model.values() for attempt in attempts]
    asyncio.run(ask_live(trials, panel, settings, concurrency))
    met = results.publish(trials)

    for label, attempts in by_model.items():
        seconds = [attempt.seconds for attempt in attempts if attempt.error is None]
        speed = f", in a median of {statistics.median(seconds):.2f} s" if seconds else ""
        note(f"{label} answered {len(seconds):,} of {len(attempts):,}{speed}.")
    for label, attempts in by_model.items():
        errors = [attempt.error for attempt in attempts if attempt.error and attempt.error.cause != "timeout"]
        if len(errors) == len(attempts):
            raise UserError(f"{label} answered nothing: check its name, address and key")
    if not met:
        raise typer.Exit(1)


def _trial(attempt: "Attempt", panel: Panel) -> Trial:
    turn, case, values = attempt.turn, attempt.problem.id, values_of(attempt.turn, ["model"])
    if error := attempt.error:
        return Trial(turn, case, values, [panel.error(judge, error.cause, error.reason) for judge in panel.references])
    return Trial(turn, case, values, *panel.judge(turn))
