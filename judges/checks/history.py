"""What came before a turn."""

from spanjudge.collectors.turn import ToolCall, Turn


def earlier_calls(turn: Turn) -> list[ToolCall]:
    return [call for message in turn.history for call in message.tool_calls] if turn.history else []


def said_by_user(turn: Turn) -> list[str]:
    """The user's messages, with this turn's at the end."""
    said = [message.text for message in turn.history if message.role == "user"] if turn.history else []
    return [*said, turn.user_input or ""]
