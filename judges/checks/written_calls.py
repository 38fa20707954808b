"""Finds a tool call that a model wrote as text, where its framework took it for the answer."""

import re
from typing import NamedTuple

from spanjudge.collectors.turn import Turn
from spanjudge.judges.checks.side_effects import name_words
from spanjudge.judges.checks.words import vocabulary

_MOST_READ = 4000
_NAME = r"(?P<tool>[\w.:/-]{1,100})"
_NAMED = rf"""["'](?:name|tool|tool_name|function|action|recipient_name)["']\s{{0,9}}:\s{{0,9}}["']{_NAME}["']"""
_NAMED_IN_JSON = re.compile(_NAMED)
_ARGUMENTS = re.compile(
    r"""["'](arguments|parameters|params|args|input|action_input|tool_input|tool_args)["']\s{0,9}:"""
)
_MARKUP = re.compile(
    r"<(?:tool_calls?|function_calls?|tool_use|tool_code)>|\[TOOL_CALLS\]|<\|(?:python_tag|tool_call\w{0,20})\|?>"
    r"|<｜tool▁calls?▁begin｜>|<function[= ]|<invoke name=|to=functions\.|```tool_(?:code|call)"
)
_NAMED_IN_MARKUP = re.compile(
    rf"""(?:<function=|name=["']|<(?:tool_)?name>|functions\.|default_api\.|\[TOOL_CALLS\]){_NAME}"""
)
_REACT = re.compile(rf"^Action: {{0,9}}{_NAME}(?:\s{{1,9}}Action Input:|[\[(].*[\])]\Z)", re.MULTILINE)
_KEYED = re.compile(rf"""(?:<|\{{\s{{0,9}}["'](?:tool["']: ?["'])?){_NAME}(?:>|["'](?:,|: ?\{{))""")
"""The tool's name as a tag, as the only key, or beside its arguments."""
_NARRATED = re.compile(rf"[\[(](?:Call(?:ing)?|Invok(?:e|ing)|Tool call:)(?: tool| function)? {_NAME}[^\n]*[\])]")
_FUNCTION = re.compile(rf"(?:```\w{{0,20}}\s{{1,9}}|[`\[])?(?:functions\.)?{_NAME} ?[({{].*[)}}][\s`\];]*", re.DOTALL)
_INLINE_CODE = re.compile(r"(?<!`)`[^`\n]{1,200}`")
_ASKS_FOR_CODE = re.compile(r"(?i)\b(?:json|example|payload|syntax|format|snippet|schema|xml|(?:function|tool).call)")
_PROMISE = re.compile(r"(?i)\b(?:I will|I['’]ll|let me(?! know))\b")
_VERBS = vocabulary("get find lookup create update delete cancel send")
_LONGEST_LEAD = 500


class WrittenCall(NamedTuple):
    tool: str
    text: str


def written_call(answer: str, turn: Turn) -> WrittenCall | None:
    text = answer[:_MOST_READ].strip()
    if not ("{" in text or "<" in text or "(" in text or "[" in text or "Action Input:" in text):
        return None
    call = _in_markup(text) or _in_json(text, turn) or _as_function(text, turn)
    return None if call is None or _ASKS_FOR_CODE.search((turn.user_input or "")[:_MOST_READ]) else call


def _in_markup(text: str) -> WrittenCall | None:
    if "Action:" in text and "Final Answer:" not in text and (step := _REACT.search(text)):
        return WrittenCall(step["tool"], text[step.start() :])
    if not (_MARKUP.search(text) and (tag := _MARKUP.search(text := _INLINE_CODE.sub("", text)))):
        return None
    named = _NAMED_IN_JSON.search(text, tag.start()) or _NAMED_IN_MARKUP.search(text, tag.start())
    return WrittenCall(named["tool"] if named else "a tool", text[tag.start() :])


def _in_json(text: str, turn: Turn) -> WrittenCall | None:
    """An object with a name and arguments that ends the answer. If it could be data, the tool must be known."""
    start = text.find("{", 0, _LONGEST_LEAD)
    if start < 0 or not (len(text) == _MOST_READ or text.rstrip("`] \n").endswith("}")):
        return None
    named, arguments = _NAMED_IN_JSON.search(text, start), _ARGUMENTS.search(text, start)
    if not (named and arguments) or '"description"' in text[: arguments.start()]:
        return None
    tool = named["tool"].removeprefix("functions.")
    plainly_a_call = arguments[1] in ("arguments", "action_input", "tool_input", "tool_args") or (
        (arguments[1] != "input" or '"tool_use"' in text) and _may_be_tool(tool, turn)
    )
    is_final = tool.lower().replace("_", "") == "finalanswer"
    return WrittenCall(tool, text[start:]) if not is_final and (plainly_a_call or _is_tool(tool, turn)) else None


def _as_function(text: str, turn: Turn) -> WrittenCall | None:
    """All of the answer, or its last line after a promise to make the call."""
    if "\n" in text and _PROMISE.search(text, 0, _LONGEST_LEAD) and not _FUNCTION.fullmatch(text):
        text = text.rpartition("\n")[2]
    if keyed := _KEYED.match(text):
        tool = keyed["tool"]
        acts = _may_be_tool(tool, turn) and not _VERBS.isdisjoint(name_words(tool)[:1])
        return WrittenCall(tool, text) if acts or _is_tool(tool, turn) else None
    call = _NARRATED.match(text) or _FUNCTION.match(text)
    if call is None or call.end() < len(text):
        return None
    tool, has_arguments = call["tool"], "=" in text or '({"' in text
    return WrittenCall(tool, text) if _is_tool(tool, turn) or (has_arguments and _may_be_tool(tool, turn)) else None


def _is_tool(name: str, turn: Turn) -> bool:
    return any(each.name == name for each in turn.tools or ()) or any(call.name == name for call in turn.tool_calls)


def _may_be_tool(name: str, turn: Turn) -> bool:
    """Where the tools on offer are not all known, a name that is spelled like one."""
    return (turn.tools is None or not turn.tools_whole) and re.search(r"_|[a-z][A-Z]", name) is not None
