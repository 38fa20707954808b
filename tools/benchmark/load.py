"""Seeded OTLP load: a depot's agents looking up shipments, in either of two dialects. One turn in eight misquotes."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

Values = dict[str, Any]
ROUND = b"\x00round\xff\x00"
"""Begins every trace id, so that a batch can be sent again as new traces without being built again."""
PORTS = ("Antwerp", "Busan", "Durban", "Gdansk", "Lisbon", "Manila", "Oakland", "Piraeus", "Santos", "Tema")
GOODS = ("coffee", "copper", "cotton", "glass", "paper", "rice", "rubber", "steel", "tiles", "timber", "tyres", "wool")
SCHEMA = {
    "type": "object",
    "properties": {
        "shipment": {"type": "string", "description": "The shipment's number, as on the bill of lading"},
        "port": {"type": "string", "description": "Only events at this port"},
        "depth": {"type": "integer", "minimum": 1, "maximum": 9},
    },
    "required": ["shipment"],
}
TOOLS = [
    {"name": f"{verb}_{thing}", "description": f"{verb.title()} the {thing} of one shipment.", "parameters": SCHEMA}
    for verb in ("read", "audit")
    for thing in ("manifest", "route", "duties", "insurance")
]
INSTRUCTIONS = "You answer a freight depot's customers. Look every shipment up, and never estimate a weight."


@dataclass(frozen=True)
class Load:
    dialect: str = "genai"
    """`genai`, `openinference`, or `none` for the spans of an ordinary web service."""
    calls: int = 2
    agents: int = 3
    traces_per_batch: int = 85

    @property
    def spans_per_trace(self) -> int:
        return 2 * self.calls + 2

    def batches(self, count: int) -> Iterator[bytes]:
        """Some 2,000 different turns, repeated under new trace ids."""
        rng = random.Random(1)
        built = [self._batch(rng) for _ in range(min(count, max(1, 4000 // self.calls // self.traces_per_batch)))]
        for number in range(count):
            if number % len(built) == 0:
                fresh = random.randbytes(len(ROUND))
            yield built[number % len(built)].replace(ROUND, fresh)

    def _batch(self, rng: random.Random) -> bytes:
        request = ExportTraceServiceRequest()
        resource = request.resource_spans.add()
        resource.resource.attributes.add(key="service.name", value={"string_value": "depot"})
        spans = resource.scope_spans.add(scope={"name": "benchmark"}).spans
        for _ in range(self.traces_per_batch):
            trace_id, root_id = ROUND + rng.randbytes(8), rng.randbytes(8)
            *children, root = _web(rng, self.spans_per_trace) if self.dialect == "none" else self._turn(rng)
            for step, values in enumerate(children):
                spans.append(_span(trace_id, rng.randbytes(8), root_id, step, step + 1, values))
            spans.append(_span(trace_id, root_id, b"", 0, len(children), root))
        return request.SerializeToString()

    def _turn(self, rng: random.Random) -> Iterator[Values]:
        model, tool, agent = _GENAI if self.dialect == "genai" else _OPENINFERENCE
        shipments = [f"BL-{rng.randrange(10**9):09d}" for _ in range(self.calls)]
        question = f"How heavy is the last of {', '.join(shipments)}? It is the {_cargo(rng, 5)}."
        history: list[Values] = [{"role": "system", "text": INSTRUCTIONS}, {"role": "user", "text": question}]
        for shipment in shipments:
            arguments = {"shipment": shipment, "port": rng.choice(PORTS), "depth": rng.randint(1, 9)}
            call = {"id": f"call_{rng.randbytes(9).hex()}", "name": rng.choice(TOOLS)["name"], "arguments": arguments}
            kilos = rng.randrange(2_000, 30_000)
            boxes = [{"box": f"BX{rng.randrange(10**7)}", "holds": _cargo(rng, 4), "seals": 2} for _ in range(4)]
            result = {"shipment": shipment, "gross_kg": kilos, "containers": boxes}
            yield model(history, {"role": "assistant", "call": call})
            yield tool(call, result)
            history += [{"role": "assistant", "call": call}, {"role": "tool", "id": call["id"], "result": result}]
        quoted = kilos + 40_321 if rng.random() < 1 / 8 else kilos
        answer = f"{shipments[-1]} weighs {quoted:,} kg gross. It holds {_cargo(rng, 10)}."
        yield model(history, {"role": "assistant", "text": answer})
        yield agent(f"clerk-{rng.randrange(self.agents)}", question, answer)


def _cargo(rng: random.Random, lots: int) -> str:
    return ", ".join(f"{rng.choice(GOODS)} for {rng.choice(PORTS)}" for _ in range(lots))


def _span(trace_id: bytes, span_id: bytes, parent_id: bytes, start: int, end: int, values: Values) -> Span:
    span = Span(trace_id=trace_id, span_id=span_id, parent_span_id=parent_id, name=values.pop("name"))
    span.start_time_unix_nano, span.end_time_unix_nano = (10**18 + step * 10**8 for step in (start, end))
    for key, value in values.items():
        text = value if isinstance(value, str) else json.dumps(value)
        span.attributes.add(key=key, value={"int_value": value} if isinstance(value, int) else {"string_value": text})
    return span


def _web(rng: random.Random, spans: int) -> Iterator[Values]:
    for _ in range(spans):
        yield {
            "name": "GET /shipments/{id}",
            "http.request.method": "GET",
            "http.route": "/shipments/{id}",
            "http.response.status_code": 200,
            "url.path": f"/shipments/{rng.randrange(10**9)}",
            "url.scheme": "https",
            "server.address": "depot.internal",
            "server.port": 443,
            "user_agent.original": "depot-gateway/4.2",
        }


def _parts(message: Values) -> Values:
    if "call" in message:
        part = {"type": "tool_call", **message["call"]}
    elif "result" in message:
        part = {"type": "tool_call_response", "id": message["id"], "response": message["result"]}
    else:
        part = {"type": "text", "content": message["text"]}
    return {"role": message["role"], "parts": [part]}


def _genai_model(history: list[Values], reply: Values) -> Values:
    return {
        "name": "chat small",
        "gen_ai.operation.name": "chat",
        "gen_ai.provider.name": "openai",
        "gen_ai.request.model": "small",
        "gen_ai.usage.input_tokens": 400 * len(history),
        "gen_ai.usage.output_tokens": 40,
        "gen_ai.input.messages": [_parts(message) for message in history],
        "gen_ai.output.messages": [_parts(reply) | {"finish_reason": "tool_call" if "call" in reply else "stop"}],
        "gen_ai.tool.definitions": [{"type": "function", **tool} for tool in TOOLS],
    }


def _genai_tool(call: Values, result: Values) -> Values:
    return {
        "name": f"execute_tool {call['name']}",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": call["name"],
        "gen_ai.tool.call.id": call["id"],
        "gen_ai.tool.call.arguments": call["arguments"],
        "gen_ai.tool.call.result": result,
    }


def _genai_agent(agent: str, question: str, answer: str) -> Values:
    return {
        "name": f"invoke_agent {agent}",
        "gen_ai.operation.name": "invoke_agent",
        "gen_ai.agent.name": agent,
        "gen_ai.input.messages": [_parts({"role": "user", "text": question})],
        "gen_ai.output.messages": [_parts({"role": "assistant", "text": answer})],
    }


def _flat(prefix: str, message: Values) -> Values:
    if call := message.get("call"):
        at = "tool_calls.0.tool_call"
        fields = {f"{at}.id": call["id"], f"{at}.function.name": call["name"]}
        fields[f"{at}.function.arguments"] = call["arguments"]
    elif "result" in message:
        fields = {"tool_call_id": message["id"], "content": message["result"]}
    else:
        fields = {"content": message["text"]}
    return {f"{prefix}.message.{key}": value for key, value in ({"role": message["role"]} | fields).items()}


def _openinference_model(history: list[Values], reply: Values) -> Values:
    values = {"name": "ChatCompletion", "openinference.span.kind": "LLM", "llm.model_name": "small"}
    for number, message in enumerate(history):
        values |= _flat(f"llm.input_messages.{number}", message)
    schemas = {f"llm.tools.{n}.tool.json_schema": {"type": "function", "function": t} for n, t in enumerate(TOOLS)}
    return values | _flat("llm.output_messages.0", reply) | schemas


def _openinference_tool(call: Values, result: Values) -> Values:
    named = {"name": call["name"], "openinference.span.kind": "TOOL", "tool.name": call["name"]}
    return named | {"input.value": call["arguments"], "output.value": result}


def _openinference_agent(agent: str, question: str, answer: str) -> Values:
    return {"name": agent, "openinference.span.kind": "AGENT", "input.value": question, "output.value": answer}


_GENAI = _genai_model, _genai_tool, _genai_agent
_OPENINFERENCE = _openinference_model, _openinference_tool, _openinference_agent
