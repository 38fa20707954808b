import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanjudge.judges.calibration import Agreement, corrected_rate

GOOD = Agreement(true_passes=90, false_passes=20, true_fails=80, false_fails=10)


def test_figures_match_a_worked_example():
    agreement = Agreement(true_passes=20, false_passes=5, true_fails=15, false_fails=10)
    values = {name: estimate.value for name, estimate in agreement.figures().items()}
    expected = {"agreement": 0.7, "kappa": 0.4, "true_positive_rate": 0.75, "false_positive_rate": 1 / 3, "f1": 2 / 3}
    assert values == pytest.approx(expected)
    assert agreement.true_positive_rate[1:] == pytest.approx((0.5313, 0.8881), abs=1e-4)


def test_a_figure_with_nothing_behind_it_is_undefined():
    assert set(Agreement().figures().values()) == {None}
    assert Agreement(true_passes=5).kappa is None


def test_the_judges_own_error_is_taken_out():
    assert corrected_rate(0.8 * 0.9 + 0.2 * 0.2, 1000, GOOD).value == pytest.approx(0.8)


def test_the_bounds_narrow_with_more_traffic_and_with_more_labels():
    def width(size, agreement):
        _, lower, upper = corrected_rate(0.7, size, agreement)
        return upper - lower

    assert width(50, GOOD) > width(10**6, GOOD) > 5 * width(10**6, Agreement(9000, 2000, 8000, 1000))


@pytest.mark.parametrize(
    "agreement", [Agreement(100, 0, 9, 0), Agreement(50, 50, 50, 50), Agreement(7, 4, 8, 5), Agreement(5, 45, 5, 45)]
)
def test_too_few_labels_or_a_judge_no_better_than_chance_give_no_rate(agreement):
    assert agreement.why_uncorrectable and corrected_rate(0.5, 1000, agreement) is None


def test_a_rate_that_the_labels_cannot_explain_is_withheld():
    assert corrected_rate(0.999, 10_000, GOOD) is None


@given(st.floats(0, 1), st.floats(0, 1e9), st.tuples(*[st.integers(0, 500)] * 4))
def test_an_estimate_lies_within_its_bounds(rate, size, counts):
    if corrected := corrected_rate(rate, size, Agreement(*counts)):
        assert 0 <= corrected.lower <= corrected.value <= corrected.upper <= 1


@pytest.mark.parametrize(("truth", "labels", "traffic"), [(0.5, 30, 100), (0.9, 100, 50), (0.95, 30, 1000)])
def test_the_bounds_hold_the_true_rate_95_times_in_100(truth, labels, traffic):
    rng = random.Random(0)

    def passes(count, chance):
        return sum(rng.random() < chance for _ in range(count))

    held = []
    for _ in range(1000):
        good, bad = passes(labels, 0.9), passes(labels, 0.2)
        rate = passes(traffic, truth * 0.9 + (1 - truth) * 0.2) / traffic
        corrected = corrected_rate(rate, traffic, Agreement(good, bad, labels - bad, labels - good))
        held.append(corrected is not None and corrected.lower <= truth <= corrected.upper)
    assert 0.93 <= sum(held) / len(held) <= 0.98
