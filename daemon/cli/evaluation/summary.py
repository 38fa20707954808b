"""Verdicts, summed up by judge and group. Several trials of one case count once, as the weakest."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from spanjudge.daemon.cli.evaluation.comparison import Difference, Scores, compare
from spanjudge.daemon.cli.evaluation.judging import Trial
from spanjudge.daemon.metrics.tally import Tally
from spanjudge.judges.verdict import RATED, Result, Verdict

FEWEST_USERS = 20
RETRIEVAL_FIGURES = {
    "precision_at_1": "precision_1",
    "precision_at_3": "precision_3",
    "tokens_saved": "tokens_saved",
    "mrr": "mrr",
}


@dataclass
class Row:
    """One judge's verdicts on one group of turns."""

    judge: str
    group: str | None
    weakest: dict[str, Verdict] = field(default_factory=dict)
    """By case, of those that passed or failed."""
    scored_trials: int = 0
    unscored: Counter[tuple[Result, str]] = field(default_factory=Counter)
    """The other verdicts, by result and cause."""
    difference: Difference | None = None

    def add(self, case: str, verdict: Verdict) -> None:
        if verdict.score is None or verdict.result not in RATED:
            self.unscored[verdict.result, verdict.cause] += 1
        else:
            self.scored_trials += 1
            self.weakest[case] = min(self.weakest.get(case, verdict), verdict, key=_strength)

    @property
    def name(self) -> str:
        return title(self.judge, self.group)

    def scores(self, units: Mapping[str, str]) -> Scores:
        return {case: (units[case], verdict.score or 0.0) for case, verdict in self.weakest.items()}

    @property
    def tally(self) -> Tally:
        tally = Tally()
        for verdict in self.weakest.values():
            tally.add(*_strength(verdict))
        return tally

    def count(self, result: Result) -> int:
        return sum(count for (each, _), count in self.unscored.items() if each == result)

    def pooled(self, measure: str) -> float | None:
        parts = [verdict.measures[measure] for verdict in self.weakest.values() if measure in verdict.measures]
        return sum(part for part, _ in parts) / sum(whole for _, whole in parts) if parts else None

    def retrieval(self) -> dict[str, Any]:
        """Empty for a judge that does not measure a ranking."""
        figures = {name: self.pooled(measure) for name, measure in RETRIEVAL_FIGURES.items()}
        return figures if figures["mrr"] is not None else {}


def summarise(trials: Sequence[Trial], baselines: Mapping[str, str] | None = None) -> list[Row]:
    """Judge by judge. Without `baselines`, each group is compared with the first that the judge scored."""
    groups: dict[str | None, list[Trial]] = defaultdict(list)
    for trial in trials:
        groups[trial.group].append(trial)
    judges = dict.fromkeys(verdict.judge for trial in trials for verdict in trial.verdicts)
    rows = {judge: {group: Row(judge, group) for group in groups} for judge in judges}
    for group, its in groups.items():
        for trial in its:
            for verdict in trial.verdicts:
                rows[verdict.judge][group].add(trial.case, verdict)
    units = {group: _units(its) for group, its in groups.items()}
    for side_by_side in rows.values():
        scores = {group or "": row.scores(units[group]) for group, row in side_by_side.items() if row.weakest}
        against = baselines or dict.fromkeys(list(scores)[1:], next(iter(scores), ""))
        compared = {group: base for group, base in against.items() if group in scores and base in scores}
        for group, base in compared.items():
            side_by_side[group].difference = compare(base, scores[base], scores[group], len(compared))
    return [row for side_by_side in rows.values() for row in side_by_side.values()]


def _units(trials: Sequence[Trial]) -> dict[str, str]:
    """By case, the user, conversation or trace whose turns tend to fail together.

    A test suite often runs all its cases as one user or in one session, which then ties nothing together.
    """
    by_user = len({trial.turn.user_id for trial in trials}) >= FEWEST_USERS
    one_session = len({trial.turn.conversation_id for trial in trials}) == 1
    units = {}
    for trial in trials:
        turn, in_suite = trial.turn, trial.case != trial.turn.turn_id
        if by_user and turn.user_id:
            units[trial.case] = f"user {turn.user_id}"
        elif turn.conversation_id and not (in_suite and one_session):
            units[trial.case] = f"conversation {turn.conversation_id}"
        else:
            units[trial.case] = f"case {trial.case}" if in_suite else f"trace {turn.trace_id}"
    return units


def title(judge: str, group: str | None) -> str:
    return judge if group is None else f"{judge} ({group})"


def _strength(verdict: Verdict) -> tuple[bool, float]:
    return verdict.result == Result.PASS, verdict.score or 0.0
