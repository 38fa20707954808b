import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanjudge.collectors.turn import Message, ToolCall, Turn
from spanjudge.daemon.web.highlight import BESIDE, in_text, in_value, sides
from spanjudge.daemon.web.wording import percent
from spanjudge.judges.verdict import Fault

VALUES = st.recursive(
    st.none() | st.integers() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=9,
)


def marked(pieces):
    return [piece.text for piece in pieces if piece.kind == "marked"]


def joined(pieces):
    return "".join(piece.text for piece in pieces)


@given(st.text("ab .1("), st.lists(st.text("ab .1(", max_size=3)))
def test_marking_never_changes_the_text(text, quotes):
    assert joined(in_text(text, quotes)) == text


@given(st.lists(VALUES, max_size=3), st.text(max_size=3))
def test_a_value_is_shown_as_its_json(value, quote):
    assert json.loads(joined(in_value(value, [(None, quote)]))) == value


def test_a_quote_is_marked_where_it_stands_whole():
    assert [piece.text for piece in in_text("3120, 12.50 or 12.", ["12"])] == ["3120, 12.50 or ", "12", "."]
    assert marked(in_text("It is\nConfirmed", ["is confirmed"])) == ["is\nConfirmed"]


def test_a_number_is_not_marked_as_the_end_of_a_longer_one():
    assert [piece.text for piece in in_text("$1,500, 2.500 or 500", ["500"])] == ["$1,500, 2.500 or ", "500", ""]


@pytest.mark.parametrize("path", ["qty", None])
def test_the_field_that_is_marked_holds_the_whole_value(path):
    assert marked(in_value([{"qty": 3120}, {"qty": 12}], [(path, 12)])) == ['"qty": 12']


@pytest.mark.parametrize("path", ["items[700].qty", "$.items.700['qty']", "qty", "nowhere", None])
def test_a_long_result_is_cut_to_the_field(path):
    pieces = in_value({"items": [{"qty": 5000 + n} for n in range(1000)]}, [(path, 5700)], BESIDE)
    assert marked(pieces) == ['"qty": 5700'] and len(joined(pieces)) < 400


def test_a_long_answer_is_cut_to_the_claim():
    pieces = in_text("word " * 5000 + "$99" + " word" * 5000, ["$99"], BESIDE)
    assert marked(pieces) == ["$99"] and len(joined(pieces)) < 600


def test_a_claim_stands_beside_a_result_from_an_earlier_turn():
    history = [Message("assistant", tool_calls=[ToolCall("find", {}, {"due": "May 3"}, has_result=True)])]
    turn = Turn(trace_id="t", turn_id="u", history=history, answer="It comes on May 9.")
    fault = Fault(kind="mismatch", message="", where="claim", quote="May 9", expected="May 3", tool="find")
    assert [marked(side.pieces) for side in sides(turn, fault)] == [["May 9"], ['"due": "May 3"']]


def test_a_fault_that_points_nowhere_has_no_sides():
    assert sides(Turn(trace_id="t", turn_id="u"), Fault(kind="odd", message="", call=7, source=-3)) == []


def test_a_share_is_never_rounded_to_all_or_none():
    assert [percent(share) for share in (1, 0.99999, 0.9, 0.00001, 0)] == ["100%", "99.9%", "90%", "0.1%", "0%"]
