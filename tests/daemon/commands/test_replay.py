import asyncio
import json

import pytest

from spanjudge.collectors.otlp import sender
from spanjudge.collectors.otlp.batch import Batch, Signal
from spanjudge.collectors.otlp.ingest import Busy
from tests.support.otlp import (
    TRACE,
    json_logs,
    json_request,
    json_span,
    logs_request,
    receiving,
    span,
    spans_request,
)
from tests.support.places import SPANJUDGE, free_port


@pytest.fixture
def file(tmp_path):
    requests = [json_request(json_span(1), json_span(2), json_span(3, spanId="")), json_logs({"traceId": TRACE})]
    (tmp_path / "run.json").write_text(json.dumps(requests))
    return tmp_path / "run.json"


async def replay(*arguments):
    pipe = asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(SPANJUDGE, "replay", *arguments, stdout=pipe, stderr=pipe)
    out, err = await process.communicate()
    return process.returncode, out.decode(), err.decode()


async def test_it_waits_out_a_busy_daemon_and_says_what_was_taken(file):
    async with receiving(tokens=["sesame"]) as sink:
        sink.busy = [Busy("backlog", "the backlog is full", 0)] * 2
        code, out, err = await replay(file, "--endpoint", sink.http, "--token", "sesame")
    assert (code, out) == (0, "Accepted 2 spans and 1 log record. Rejected 1 bad_span_id.\n")
    assert "the backlog is full; trying again" in err
    assert (len(sink.records()), len(sink.records(Signal.LOGS))) == (2, 1)


async def test_a_wrong_token_is_not_retried(file):
    async with receiving(tokens=["sesame"]) as sink:
        code, _, err = await replay(file, "--endpoint", f"http://{sink.http}/v1/traces", "--token", "barley")
    assert (code, sink.refusals) == (2, ["unauthenticated"])
    assert "401: send a valid token" in err
    assert "barley" not in err


async def test_nothing_is_sent_when_a_file_is_unreadable(file):
    async with receiving() as sink:
        code, _, err = await replay(file, file.with_name("absent"), "--endpoint", sink.http)
    assert (code, sink.batches) == (2, [])
    assert "absent: No such file" in err


async def test_no_daemon_is_one_clear_line(file):
    code, _, err = await replay(file, "--endpoint", f"127.0.0.1:{free_port()}")
    assert code == 2
    assert "Is `spanjudge serve` running" in err.splitlines()[-1]


async def test_it_gives_up_in_the_end(monkeypatch):
    monkeypatch.setattr(sender, "PATIENCE_SECONDS", 0.5)
    batches = [Batch.from_protobuf(Signal.TRACES, spans_request(span()))]
    async with receiving() as sink:
        sink.busy = [Busy("disk_full", "the disk is full")]
        with pytest.raises(sender.SendError, match="the disk is full; gave up"):
            await sender.send(batches, f"http://{sink.http}", None, sender.Receipt())


async def test_a_trace_from_several_files_travels_together():
    ids = [number.to_bytes(16) for number in range(1, 31)]
    batches = [
        Batch.from_protobuf(Signal.TRACES, spans_request(span(part, trace_id=trace, name="x" * 100_000)))
        for part in (1, 2)
        for trace in ids
    ]
    batches.append(Batch.from_protobuf(Signal.LOGS, logs_request(*({"trace_id": trace} for trace in ids))))
    async with receiving() as sink:
        await sender.send(batches, f"http://{sink.http}", None, sender.Receipt())
    assert [batch.signal for batch in sink.batches] == [Signal.LOGS, Signal.TRACES] * 3
    for logs, spans in zip(sink.batches[::2], sink.batches[1::2], strict=True):
        assert all(spans.body.count(trace) == 2 * logs.body.count(trace) for trace in ids)
