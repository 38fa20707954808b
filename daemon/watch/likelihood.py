"""Counts of turns, and how strongly they speak for a change. Evidence is a log likelihood ratio."""

import math
from collections.abc import Iterable
from typing import Self

import msgspec

Example = tuple[bool, str]
"""Whether the store holds the turn, and its id."""
MAX_EXAMPLES = 5


class Count(msgspec.Struct, array_like=True, gc=False):
    trials: float = 0.0
    hits: float = 0.0
    """Fails, or unusual values. In `trials` and `hits`, one user's turns can count for only so much."""
    turns: float = 0.0
    total: float = 0.0
    """The fails among all `turns`, or the sum of their values. These two give the figures that people read."""

    def add(self, other: "Count") -> None:
        self.trials += other.trials
        self.turns += other.turns
        if other.hits:  # Most counts have none, and so go on sharing one zero.
            self.hits += other.hits
        if other.total:
            self.total += other.total

    def times(self, factor: float) -> "Count":
        return Count(
            self.trials * factor,
            self.hits and self.hits * factor,
            self.turns * factor,
            self.total and self.total * factor,
        )

    def by_user(self, turns_each: float) -> "Count":
        """A user's fails are one hit already. Here a user's passes are one trial too."""
        return Count(self.hits + (self.trials - self.hits) / turns_each, self.hits)

    def copy(self) -> "Count":
        return self.times(1)

    @property
    def rate(self) -> float:
        return self.hits / self.trials if self.trials else 0.0

    @property
    def mean(self) -> float:
        return self.total / self.turns if self.turns else 0.0


class Stretch(Count, array_like=True, gc=False):
    """A count over some steps in a row."""

    began: float = math.inf
    """The start of its first step, or the time of an earlier turn whose fail came late."""
    agent_trials: float = 0.0
    agent_hits: float = 0.0
    """The whole agent's running totals when it began, which tell how the rest of the traffic has fared since."""
    examples: tuple[Example, ...] = ()

    def followed_by(self, later: "Stretch") -> Self:
        self.add(later)
        self.began = min(self.began, later.began)
        if later.examples:
            self.examples = best_examples(self.examples + later.examples)
        return self


def best_examples(examples: Iterable[Example]) -> tuple[Example, ...]:
    """The stored ones first, and then the earliest."""
    return tuple(sorted(dict.fromkeys(examples), key=lambda example: not example[0])[:MAX_EXAMPLES])


def odds_times(rate: float, factor: float) -> float:
    return rate * factor / (1 - rate + rate * factor)


def likelihood(trials: float, hits: float, rate: float) -> float:
    rate = min(max(rate, 1e-9), 1 - 1e-9)
    return hits * math.log(rate) + (trials - hits) * math.log(1 - rate)


def evidence(count: Count, rate: float) -> float:
    """That the count's true rate is over `rate`."""
    own = count.rate
    if own <= rate:
        return 0.0
    return likelihood(count.trials, count.hits, own) - likelihood(count.trials, count.hits, rate)


def contrast(count: Count, other: Count) -> float:
    """That the count's true rate is over the other's, which is itself uncertain."""
    if count.rate <= other.rate or other.trials <= 0:
        return 0.0
    pooled = (count.hits + other.hits) / (count.trials + other.trials)
    return evidence(count, pooled) + (
        likelihood(other.trials, other.hits, other.rate) - likelihood(other.trials, other.hits, pooled)
    )


Run = list[Stretch]
"""The latest steps, for as long as they may be the start of a change. Each stretch is worse than the one before.

A change can only have begun where a stretch does, so trying these few starts is as good as trying every step, for
every size of change. (This is the pruning of the FOCuS test, by Romano, Eckley, Fearnhead and Rigaill.)
"""


def extend(run: Run, step: Stretch, line: float) -> Stretch | None:
    """Returns what has turned out to be no change: the whole run, once its rate is down to `line`."""
    while run and run[-1].rate >= step.rate:
        step = run.pop().followed_by(step)
    if not run and step.rate <= line:
        return step
    run.append(step)
    return None


def likeliest_change(run: Run, rate: float) -> tuple[float, int]:
    """The evidence that the run has risen over `rate`, and the stretch with which it did."""
    best, since = (0.0, 0), Count()
    for index in reversed(range(len(run))):
        since.add(run[index])
        best = max(best, (evidence(since, rate), index))
    return best


def joined(stretches: Run) -> Stretch:
    whole = msgspec.structs.replace(stretches[0])
    for stretch in stretches[1:]:
        whole.followed_by(stretch)
    return whole
