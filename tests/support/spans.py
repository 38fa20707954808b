"""Traces built by hand in the GenAI conventions, as the dialects get them.

run = Recorder()
with run.agent("loans"):
    run.chat([user("Hello")], says("Hi"))
(turn,) = run.turns()
"""

import json
from contextlib import contextmanager
from itertools import count

from spanjudge.collectors.reading import read_trace
from spanjudge.collectors.span import Source, Span, Trace

FIND_LOAN = {
    "type": "function",
    "name": "find_loan",
    "parameters": {"type": "object", "properties": {"loan_id": {"type": "string"}}, "required": ["loan_id"]},
}
LOAN = {"loan_id": "LN-2041", "due": "2027-01-08"}
DUE = "LN-2041 is due 2027-01-08."


def message(role, *parts):
    return {"role": role, "parts": [{"type": "text", "content": p} if isinstance(p, str) else p for p in parts]}


def user(*parts):
    return message("user", *parts)


def says(*parts):
    return message("assistant", *parts)


def call(call_id="c1", name="find_loan", arguments=None):
    return {"type": "tool_call", "id": call_id, "name": name, "arguments": arguments or {"loan_id": "LN-2041"}}


def returns(call_id="c1", result=LOAN):
    return message("tool", {"type": "tool_call_response", "id": call_id, "response": result})


ASKED = user("When is LN-2041 due?")


def flatten(prefix, value):
    if not isinstance(value, dict | list):
        return {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {key: leaf for name, item in items for key, leaf in flatten(f"{prefix}.{name}", item).items()}


class Recorder:
    def __init__(self):
        self.trace = Trace("ab" * 16)
        self.parent = ""
        self._clock = count(1000, 1000)

    @contextmanager
    def span(self, name, attributes=None, scope="test", service="library", **fields):
        start = next(self._clock)
        source = Source({"service.name": service}, scope)
        span = Span(
            self.trace.trace_id, f"{start:016x}", self.parent, name, start, 0, attributes or {}, source, **fields
        )
        self.trace.spans[span.span_id], self.parent = span, span.span_id
        yield span
        span.end_ns, self.parent = next(self._clock), span.parent_id

    def add(self, name, attributes=None, **fields):
        with self.span(name, attributes, **fields) as span:
            return span

    def agent(self, name="loans", attributes=None, **fields):
        own = {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": name}
        return self.span(f"invoke_agent {name}", own | (attributes or {}), **fields)

    def chatting(self, prompt, reply, tools=(FIND_LOAN,), **fields):
        content = {"input.messages": prompt, "output.messages": reply and [reply], "tool.definitions": tools}
        return self._operation("chat", {"gen_ai.request.model": "gpt-4o"}, content, fields)

    def chat(self, prompt, reply, **fields):
        with self.chatting(prompt, reply, **fields) as span:
            return span

    def running(self, call_id="c1", name="find_loan", arguments=None, result=LOAN, **fields):
        content = {"tool.call.arguments": arguments or {"loan_id": "LN-2041"}, "tool.call.result": result}
        return self._operation(
            "execute_tool", {"gen_ai.tool.name": name, "gen_ai.tool.call.id": call_id}, content, fields
        )

    def tool(self, *arguments, **fields):
        with self.running(*arguments, **fields) as span:
            return span

    def look_up(self, history=(), call_id="c1", asked=ASKED, **tool):
        """A whole turn's calls. Returns the conversation so far."""
        prompt = [*history, asked]
        self.chat(prompt, says(call(call_id)))
        self.tool(call_id, **tool)
        prompt += [says(call(call_id)), returns(call_id)]
        self.chat(prompt, says(DUE))
        return [*prompt, says(DUE)]

    def turns(self, keep=()):
        return read_trace(self.trace, keep).turns

    def turn(self, keep=()):
        (turn,) = self.turns(keep)
        return turn

    def _operation(self, name, plain, content, fields):
        texts = {
            f"gen_ai.{key}": v if isinstance(v, str) else json.dumps(v) for key, v in content.items() if v is not None
        }
        return self.span(name, {"gen_ai.operation.name": name} | plain | texts, **fields)
