"""Text in a message that is neither the user's request nor the model's answer."""

import re

from spanjudge.collectors.dialects.content.parts import read_parts
from spanjudge.collectors.dialects.content.reprs import read_printed_messages
from spanjudge.collectors.dialects.content.transcript import Said, Transcript

_THOUGHT = re.compile(
    r"\s*(?:<((?:\w+:)?(?:think|thinking|thought|reasoning))>.*?(?:</\1>|\Z)|\[THINK\].*?(?:\[/THINK\]|\Z))\s*",
    re.DOTALL,
)
_THOUGHTS_END = "</think>\n"
"""Where the server's template opens the thought, only its end is in the reply."""
_NO_TEXT = re.compile(r"<[\w.]+(?: object)?(?: [\w.<>]+)? at 0x[0-9a-f]+>$|\[object \w+\]$")

# What frameworks write in the user's name: a summary that replaces older messages, or what another agent did.
_NOT_THE_USERS = re.compile(
    r"For context:|Transferred to \S+, adopting the role|<state_snapshot>|## Conversation Summary"
    r"|(?:Here is a summary|Summary) of (?:the )?(?:earlier |previous )?conversation(?: to date| so far| earlier)?:"
    r"|You are in the middle of a conversation that has been summarized"
    r"|This session is being continued from a previous conversation"
    r"|Another language model started to solve this problem"
)
_PREAMBLE = re.compile(r"(?><(session_context|environment_context|system-reminder)>.*?</\1>\s*)++", re.DOTALL)


def clear_reply(said: Said, text: str, transcript: Transcript) -> None:
    """Leaves out the model's thoughts, and reads an object that was printed in place of its words."""
    while thought := _THOUGHT.match(text):
        text = text[thought.end() :]
    if _THOUGHTS_END in text and "<think>" not in text:
        text = text.partition(_THOUGHTS_END)[2].lstrip()
    said.text = None if _NO_TEXT.match(text) else text
    if printed := read_printed_messages(text):
        said.text = None
        read_parts([part for item in printed for part in _parts(item)], said, transcript)


def _parts(item: object) -> list[object]:
    if type(item) is not dict or not ("role" in item or "tool_calls" in item):
        return [item]
    held = (item.get("content"), item.get("tool_calls"))
    return [part for parts in held for part in (parts if type(parts) is list else [parts])]


def clear_request(said: Said, text: str, transcript: Transcript) -> None:
    """Makes context of what the framework wrote."""
    if preamble := _PREAMBLE.match(text):
        if preamble.end() == len(text):
            said.role = "context"
        else:
            transcript.messages.append(Said("context", preamble[0].rstrip()))
            said.text = text[preamble.end() :]
    elif _NOT_THE_USERS.match(text):
        said.role = "context"
