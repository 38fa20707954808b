import pytest

from spanjudge.collectors.turn import ToolCall
from spanjudge.judges.reference.trajectory import ToolTrajectory
from tests.support.references import turn_with


@pytest.mark.parametrize(
    ("steps", "passes"),
    [
        ("a b a", ["exact", "in_order", "any_order"]),
        ("ba a", ["exact", "in_order", "any_order"]),
        ("a x b a", ["in_order", "any_order"]),
        ("a b a a", ["in_order", "any_order"]),
        ("b a a", ["any_order"]),
        ("aa b", ["any_order"]),
        ("a b", []),
        ("", []),
    ],
)
def test_orders(steps, passes):
    made = [ToolCall(name, {}, step=step) for step, together in enumerate(steps.split()) for name in together]
    turn = turn_with(made, ["a", "b", "a"])
    orders = ("exact", "in_order", "any_order")
    assert [order for order in orders if ToolTrajectory(order).judge(turn).result == "pass"] == passes
