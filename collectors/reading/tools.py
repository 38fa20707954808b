"""The tools that were on offer in a turn."""

from spanjudge.collectors.dialects.content.definitions import Offer
from spanjudge.collectors.reading.runs import Run
from spanjudge.collectors.turn import ToolCall, ToolDefinition


def offer_of(run: Run, calls: list[ToolCall]) -> Offer | None:
    """Usually the last model call's list. Other spans are read only when that does not explain every call."""
    last = run.models[-1].offer() if run.models else None
    if last and last.whole and last.tools and all(_has_schema(last.tools, call.name) for call in calls):
        return last
    speakers = [*run.models[::-1], *filter(None, [run.agent])]
    offers = list({id(offer.tools): offer for facts in speakers if (offer := facts.offer())}.values())
    described = [offer for tool in run.tools if (offer := tool.offer())]
    if not offers and not described:
        return None
    tools: dict[str, ToolDefinition] = {}
    for offer in offers + described:
        tools.update({name: tool for name, tool in offer.tools.items() if not _has_schema(tools, name)})
    return Offer(tools, whole=any(offer.whole for offer in offers))


def _has_schema(tools: dict[str, ToolDefinition], name: str) -> bool:
    return name in tools and tools[name].parameters is not None
