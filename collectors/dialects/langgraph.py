"""LangGraph's metadata, which every dialect that records LangChain passes on."""

from typing import Any

from spanjudge.collectors.dialects.content.values import text_of
from spanjudge.collectors.dialects.facts import AGENT, STEP, TOOL, Facts
from spanjudge.collectors.span import Attributes


def apply_metadata(facts: Facts, name: Any, metadata: Attributes, prefix: str = "") -> Facts:
    get = metadata.get
    agent = text_of(get(f"{prefix}lc_agent_name"))
    facts.conversation_id = facts.conversation_id or text_of(get(f"{prefix}thread_id") or get(f"{prefix}session_id"))
    if facts.kind is TOOL:
        facts.call_id = facts.call_id or text_of(get(f"{prefix}lc_tool_call_id"))
    elif facts.kind in (AGENT, STEP):
        if agent is not None and name == agent:
            facts.kind, facts.agent = AGENT, agent
        elif name == get(f"{prefix}langgraph_node"):  # A node is one step, even when it is named "agent".
            facts.kind, facts.agent = STEP, agent
    return facts
