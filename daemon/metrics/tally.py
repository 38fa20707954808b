"""Weighted counts of passes and fails, and the estimate that they give."""

from operator import add
from typing import Self

import msgspec
from msgspec.structs import astuple

from spanjudge.judges.calibration import Z_95, wilson


class Tally(msgspec.Struct, gc=False):
    """Each verdict weighs 1/p, where p is the chance that its turn had of being judged."""

    verdicts: int = 0
    weight: float = 0.0
    weight_passed: float = 0.0
    weight_squared: float = 0.0
    weighted_score: float = 0.0

    def add(self, passed: bool, score: float, weight: float = 1.0) -> None:
        self.verdicts += 1
        self.weight += weight
        self.weight_passed += weight if passed else 0.0
        self.weight_squared += weight * weight
        self.weighted_score += weight * score

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, astuple(self), astuple(other)))

    @property
    def rate(self) -> float:
        return self.weight_passed / self.weight

    @property
    def accuracy(self) -> float:
        return self.weighted_score / self.weight

    @property
    def effective_size(self) -> float:
        """How many equal verdicts would tell as much as these unequal ones."""
        return self.weight * self.weight / self.weight_squared

    def bounds(self, z: float = Z_95) -> tuple[float, float]:
        return wilson(self.rate, self.effective_size, z)
