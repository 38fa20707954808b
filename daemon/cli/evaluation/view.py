"""Results for people: what went wrong, and then a table of the judges."""

import shutil
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from spanjudge.daemon.cli.evaluation.comparison import Difference
from spanjudge.daemon.cli.evaluation.judging import Trial
from spanjudge.daemon.cli.evaluation.summary import Row
from spanjudge.daemon.cli.terminal import printable
from spanjudge.judges.verdict import GONE_WRONG, Result, Verdict

SHOWN_PER_JUDGE = 5
WIDEST_TABLE = 160


def show(trials: Sequence[Trial], rows: Sequence[Row], by: str | None) -> None:
    # Left to fit a narrow terminal, Rich would break figures in two.
    console = Console(markup=False, highlight=False, emoji=False, width=WIDEST_TABLE)
    with console.capture() as page:  # Rich's own answer to a closed pipe is exit code 1, which here is a missed gate.
        for line in _troubles(trials):
            console.print(line, soft_wrap=True)
        console.print("", _table(rows, by), "")
        for footnote in _footnotes(trials, rows):
            console.print(printable(footnote), soft_wrap=True)
    print(page.get().lstrip("\n"), end="")


def _troubles(trials: Sequence[Trial]) -> Iterator[Text]:
    troubles: dict[tuple[str, Result], list[tuple[Trial, Verdict]]] = defaultdict(list)
    for trial in trials:
        judges = [verdict.judge for verdict in trial.verdicts]
        for verdict in trial.verdicts:
            # A fault at an earlier gate is shown there, if that judge ran.
            if verdict.result in GONE_WRONG and verdict.follows not in judges:
                troubles[verdict.judge, verdict.result].append((trial, verdict))
    for (judge, result), found in troubles.items():
        yield Text(f"{judge}: {result}", "bold red" if result == Result.FAIL else "bold yellow")
        for trial, verdict in found[:SHOWN_PER_JUDGE]:
            turn = trial.turn
            place = f"{(turn.case and turn.case.id) or turn.trace_id} ({trial.group or turn.agent})"
            yield Text.assemble("  ", (printable(place), "dim"), "  ", printable(verdict.reason))
        if len(found) > SHOWN_PER_JUDGE:
            yield Text(f"  and {len(found) - SHOWN_PER_JUDGE:,} more, which --json and --csv list", "dim")


def _table(rows: Sequence[Row], by: str | None) -> Table:
    gap = 2 if shutil.get_terminal_size((WIDEST_TABLE, 0)).columns >= 100 else 1
    table = Table(box=None, padding=(0, 0, 0, gap), pad_edge=False)
    table.add_column(Text(f"judge, by {printable(by)}" if by else "judge"), overflow="fold")
    for heading in ("passed", "rate", "95% interval", "score", "accuracy", "n/a", "errors"):
        table.add_column(heading, justify="right", no_wrap=True)
    for judge, side_by_side in groupby(rows, lambda row: row.judge):
        if by:
            table.add_row(Text(judge, "bold"))
        for row in side_by_side:
            unscored = (f"{row.count(result):,}" for result in (Result.NOT_APPLICABLE, Result.ERROR))
            table.add_row(Text(judge if row.group is None else f"  {printable(row.group)}"), *_figures(row), *unscored)
    return table


def _figures(row: Row) -> list[str]:
    tally = row.tally
    if not tally.verdicts:
        return ["-"] * 5
    return [
        f"{tally.weight_passed:,.0f} of {tally.verdicts:,}",
        percent(tally.rate),
        "-".join(map(percent, tally.bounds())),
        _fraction(tally.weighted_score),
        percent(tally.accuracy),
    ]


def percent(share: float) -> str:
    """Only all is 100%, and only none is 0%."""
    return f"{share if round(share, 12) in (0, 1) else min(0.999, max(0.001, share)):.1%}"


def _fraction(total: float) -> str:
    """With as many decimals as it takes not to look whole."""
    decimals = next(count for count in range(2, 10) if round(total, count) % 1 or count == 9)
    return f"{total:,.{decimals}f}".rstrip("0").rstrip(".")


def _footnotes(trials: Sequence[Trial], rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        if row.difference:
            yield f"{row.judge}: {row.group} {_against(row.difference)}"
        if figures := row.retrieval():
            saved = "" if figures["tokens_saved"] is None else f", {figures['tokens_saved']:,.0f} tokens saved a turn"
            at_1, at_3 = percent(figures["precision_at_1"]), percent(figures["precision_at_3"])
            yield f"{row.name}: precision@1 {at_1}, precision@3 {at_3}, MRR {figures['mrr']:.3f}{saved}"
        if row.unscored and not row.weakest:
            yield f"{row.name} has no rate: " + ", ".join(
                f"{n:,} {cause}" for (_, cause), n in row.unscored.most_common()
            )
    repeated = any(row.scored_trials > len(row.weakest) for row in rows)
    yield f"Turns: {len(trials):,}." + (" Several trials of one case count once, as the weakest." if repeated else "")
    yield from _spending(trials)


def _against(difference: Difference) -> str:
    verdict = "more than noise" if difference.more_than_noise else "could be noise"
    chance = "p < 0.001" if difference.p_value < 0.001 else f"p = {difference.p_value:.3f}"
    basis = f"{difference.paired_cases:,} cases paired" if difference.paired_cases else "unpaired"
    return f"is {100 * difference.accuracy:+.1f} points on {difference.baseline}: {verdict} ({chance}, {basis})"


def _spending(trials: Sequence[Trial]) -> Iterator[str]:
    tokens, dollars = Counter[str](), defaultdict[str, float](float)
    for call in (verdict.model_call for trial in trials for verdict in trial.verdicts if verdict.model_call):
        tokens[call.model] += call.prompt_tokens + call.completion_tokens
        dollars[call.model] += call.cost or 0
    for model, count in tokens.items():
        yield f"Judge model {model}: {count:,} tokens" + (f", ${dollars[model]:,.4f}." if dollars[model] else ".")
