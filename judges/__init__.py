"""Turns in, verdicts out. The names here are the public API for writing a judge."""

from spanjudge.collectors.turn import Case, Message, ToolCall, ToolDefinition, Turn
from spanjudge.judges.protocol import Judge
from spanjudge.judges.verdict import Fault, Result, Verdict

__all__ = ["Case", "Fault", "Judge", "Message", "Result", "ToolCall", "ToolDefinition", "Turn", "Verdict"]
