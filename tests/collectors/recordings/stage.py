"""What a recorded run needs: a scripted model on loopback, a library's tools, and a file for the spans."""

import base64
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from google.protobuf.json_format import MessageToDict
from opentelemetry import trace
from opentelemetry.exporter.otlp.proto.common.trace_encoder import encode_spans
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

RULES = "Help the library's members."
REQUEST = "Renew loan LN-2041."
LOOK_UP = [("find_loan", {"loan_id": "LN-2041"})]
RENEWAL = [LOOK_UP, [("renew_loan", {"loan_id": "LN-2041", "weeks": 2})], "I could not renew it. It is due 2027-01-08."]
replies = []
"""What the model says next: text, a list of calls, or an HTTP status to fail with."""
exported = encode_spans([])


def find_loan(loan_id: str) -> dict:
    """Find a loan."""
    return {"loan_id": loan_id, "due": "2027-01-08", "renewable": True}


def renew_loan(loan_id: str, weeks: int) -> dict:
    """Renew a loan."""
    raise ConnectionError("the catalogue is down")


class Model(BaseHTTPRequestHandler):
    def do_POST(self):
        sent = self.body()
        if self.path.endswith("/traces"):  # From a framework in another language.
            exported.MergeFromString(sent)
            self.send_response(200)
            return self.end_headers()
        reply, unique = replies.pop(0), os.urandom(4).hex()
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else None}
        if isinstance(reply, list):
            message["tool_calls"] = [
                {
                    "id": f"call_{unique}{n}",
                    "type": "function",
                    "function": {"name": name, "arguments": json.dumps(args)},
                }
                for n, (name, args) in enumerate(reply)
            ]
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if isinstance(reply, list) else "stop"}
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        body = {"id": unique, "object": "chat.completion", "created": 1, "model": "gpt-4o", "usage": usage}
        body = {"error": {"message": "overloaded"}} if isinstance(reply, int) else body | {"choices": [choice]}
        self.send_response(reply if isinstance(reply, int) else 200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        return self.wfile.write(json.dumps(body).encode())

    def body(self):
        if "Content-Length" in self.headers:
            return self.rfile.read(int(self.headers["Content-Length"]))
        sizes = iter(lambda: int(self.rfile.readline(), 16), 0)
        return b"".join(self.rfile.read(size + 2)[:-2] for size in sizes)

    def log_message(self, *_):
        pass


def record(run, path):
    server = HTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    os.environ.update(OPENAI_BASE_URL=f"http://127.0.0.1:{server.server_port}/v1", OPENAI_API_KEY="none")
    os.environ.update(AGNO_TELEMETRY="false", HAYSTACK_TELEMETRY_ENABLED="false", MASTRA_TELEMETRY_DISABLED="1")
    os.environ.update(AGENT_FRAMEWORK_USER_AGENT_DISABLED="true", FASTMCP_CHECK_FOR_UPDATES="off")
    exporter, provider = InMemorySpanExporter(), TracerProvider(resource=Resource({"service.name": "library"}))
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    trace.set_tracer_provider(provider)
    run()
    exported.MergeFrom(encode_spans(exporter.get_finished_spans()))
    assert not replies, f"the model was never asked for {replies}"
    text = json.dumps(MessageToDict(exported, use_integers_for_enums=True), separators=(",", ":"))
    text = re.sub(r'("(?:trace|span|parentSpan)Id":")([^"]*)', lambda m: m[1] + base64.b64decode(m[2]).hex(), text)
    text = re.sub(r'("exception.stacktrace","value":\{"stringValue":")(?:[^"\\]|\\.)*', r"\1", text)
    text = re.sub(r"/(?:tmp|work|root|home|usr|Users)/[\w./@-]*/", "/app/", text)
    Path(path).write_text(text + "\n")
