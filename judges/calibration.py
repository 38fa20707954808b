"""How far a judge agrees with labels, and what its pass rate is worth once its own error is taken out."""

import math
from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple, Self

import msgspec

Z_95 = 1.959964
LEAST_LABELS_OF_EACH = 10
"""A corrected rate needs this many turns labelled `pass`, and as many labelled `fail`."""


class Estimate(NamedTuple):
    """With its 95% bounds."""

    value: float
    lower: float
    upper: float


class Agreement(msgspec.Struct, frozen=True):
    """Counts by what the judge said: a false pass is a turn that it passed and the label fails.

    A positive is a fail, since that is what a judge is there to find.
    """

    true_passes: int = 0
    false_passes: int = 0
    true_fails: int = 0
    false_fails: int = 0

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> Self:
        """From pairs of the judge's result and the label. Only passes and fails count."""
        counts = Counter(pairs)
        return cls(counts["pass", "pass"], counts["pass", "fail"], counts["fail", "fail"], counts["fail", "pass"])

    def figures(self) -> dict[str, Estimate | None]:
        return {
            "agreement": self.observed,
            "kappa": self.kappa,
            "true_positive_rate": self.true_positive_rate,
            "false_positive_rate": self.false_positive_rate,
            "f1": self.f1,
        }

    @property
    def labelled_pass(self) -> int:
        return self.true_passes + self.false_fails

    @property
    def labelled_fail(self) -> int:
        return self.true_fails + self.false_passes

    @property
    def total(self) -> int:
        return self.labelled_pass + self.labelled_fail

    @property
    def observed(self) -> Estimate | None:
        return _share(self.true_passes + self.true_fails, self.total)

    @property
    def true_positive_rate(self) -> Estimate | None:
        return _share(self.true_fails, self.labelled_fail)

    @property
    def false_positive_rate(self) -> Estimate | None:
        return _share(self.false_fails, self.labelled_pass)

    @property
    def f1(self) -> Estimate | None:
        """F1 is 2J / (1 + J), and J is a plain share: the true fails among the turns that either side failed."""
        overlap = _share(self.true_fails, self.labelled_fail + self.false_fails)
        return overlap and Estimate(*(2 * share / (1 + share) for share in overlap))

    @property
    def kappa(self) -> Estimate | None:
        """Cohen's. Its bounds are those of the observed agreement, with the agreement by chance held fixed."""
        judged_fail = self.true_fails + self.false_fails
        by_chance = judged_fail * self.labelled_fail + (self.total - judged_fail) * self.labelled_pass
        if self.observed is None or by_chance == self.total**2:
            return None
        chance = by_chance / self.total**2
        return Estimate(*(max(-1.0, (share - chance) / (1 - chance)) for share in self.observed))

    @property
    def why_uncorrectable(self) -> str | None:
        """Why these labels can't correct a pass rate, or None if they can."""
        caught, alarms = self.true_positive_rate, self.false_positive_rate
        if not caught or not alarms or min(self.labelled_pass, self.labelled_fail) < LEAST_LABELS_OF_EACH:
            return f"it takes {LEAST_LABELS_OF_EACH} turns labelled pass and {LEAST_LABELS_OF_EACH} labelled fail"
        # Newcombe's lower bound for the difference of two shares.
        if caught.value - alarms.value <= math.hypot(caught.value - caught.lower, alarms.upper - alarms.value):
            return "the labels don't show the judge to be better than chance"
        return None


def corrected_rate(rate: float, effective_size: float, agreement: Agreement) -> Estimate | None:
    """The Rogan-Gladen estimate of the true pass rate, from the judge's `rate` over `effective_size` verdicts.

    The bounds are Fieller's: every true rate under which the judge's could plausibly have been seen,
    allowing for the size of the traffic and of both kinds of label. None when there is nothing to go on.
    """
    if effective_size <= 0 or agreement.why_uncorrectable:
        return None
    passes_good = agreement.true_passes / agreement.labelled_pass
    passes_bad = agreement.false_passes / agreement.labelled_fail
    estimate = _clamp((rate - passes_bad) / (passes_good - passes_bad))

    seen = wilson(rate, effective_size)
    good = wilson(passes_good, agreement.labelled_pass)
    bad = wilson(passes_bad, agreement.labelled_fail)

    def is_plausible(true_rate: float) -> bool:
        """Wilson's bounds of the three shares, combined on the side that would close the gap."""
        gap = rate - (true_rate * passes_good + (1 - true_rate) * passes_bad)
        seen_end, good_end, bad_end = (seen[0], good[1], bad[1]) if gap > 0 else (seen[1], good[0], bad[0])
        reach = (rate - seen_end, true_rate * (passes_good - good_end), (1 - true_rate) * (passes_bad - bad_end))
        return abs(gap) <= math.hypot(*reach)

    def bound(outside: float) -> float:
        inside = estimate
        if is_plausible(outside):
            return outside
        for _ in range(20):
            middle = (inside + outside) / 2
            inside, outside = (middle, outside) if is_plausible(middle) else (inside, middle)
        return outside

    # No true rate explains the judge's: the labels don't describe this traffic, and 0 or 1 would be a false certainty.
    if not is_plausible(estimate):
        return None
    return Estimate(estimate, bound(0.0), bound(1.0))


def wilson(rate: float, size: float, z: float = Z_95) -> tuple[float, float]:
    pull = z * z / size
    centre = (rate + pull / 2) / (1 + pull)
    reach = math.sqrt(max(0.0, pull * rate * (1 - rate) + pull * pull / 4)) / (1 + pull)
    # Rounding must not put the estimate outside its own interval.
    return max(0.0, min(rate, centre - reach)), min(1.0, max(rate, centre + reach))


def _share(count: int, total: int) -> Estimate | None:
    return Estimate(count / total, *wilson(count / total, total)) if total else None


def _clamp(rate: float) -> float:
    return min(1.0, max(0.0, rate))
