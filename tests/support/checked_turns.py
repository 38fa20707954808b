"""Turns for the checks' tests, whole unless a test says otherwise."""

from datetime import UTC, datetime

from spanjudge.collectors.turn import ToolCall, Turn

TUESDAY_10_MARCH_2026 = int(datetime(2026, 3, 10, 9, tzinfo=UTC).timestamp()) * 10**9


def call(name="lookup", arguments=None, result="fine", **fields):
    return ToolCall(name, **{"arguments": arguments or {}, "result": result, "has_result": True} | fields)


def turn(*calls, together=False, **fields):
    """Each call follows the one before it, unless they were asked for `together`."""
    for step, each in enumerate(calls):
        each.step = 0 if together else step
    usual = {"user_input": "Please help.", "answer": "Done.", "start_ns": TUESDAY_10_MARCH_2026}
    return Turn(trace_id="ab" * 16, turn_id="cd" * 8, tool_calls=list(calls), **usual | fields)
