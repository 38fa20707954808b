"""More arrives than can be held. Senders are asked to wait, memory stays bounded, and the counts stay exact."""

import re
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from tests.support.daemon import eventually
from tests.support.fleet import PATIENCE
from tests.support.traffic import Traffic, request

chaos = pytest.mark.chaos
MEMORY_BOUND = 400 * 10**6


def retry_after(daemon):
    """The delay that a sender is told to wait, or None if it is not refused."""
    headers = {"Content-Type": "application/x-protobuf"}
    plain = request([Traffic(0).span(b"\1" * 16)])
    try:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.open(urllib.request.Request(f"http://{daemon.http}/v1/traces", plain, headers)).close()
    except urllib.error.HTTPError as error:
        with error:
            assert error.code == 503
            return int(error.headers["Retry-After"])
    return None


@chaos
def test_a_backlog_at_its_limit_refuses_senders_until_an_evaluator_comes(make_fleet):
    fleet = make_fleet("kafka")
    fleet.config["log"] = {"max_backlog_seconds": 2}
    front = fleet.add("receiver,reporter")
    fleet.deliver(fleet.traffic.whole(100))
    assert 1 <= eventually(lambda: retry_after(front), "a refusal") <= 5
    assert front.total("spanjudge_requests_refused_total", reason="backlog") == 1

    fleet.add("evaluator")
    fleet.deliver(fleet.traffic.whole(100))
    fleet.assert_exact()


def test_a_log_at_its_size_limit_refuses_senders_until_it_has_been_read(make_fleet):
    fleet = make_fleet()
    fleet.config["log"] = {"max_bytes": 2**20}
    daemon = fleet.add()
    for _ in range(2):
        *children, root = fleet.traffic.trace()
        root.attributes.add(key="blob", value={"bytes_value": fleet.random.randbytes(2**20)})
        fleet.deliver(request([*children, root]))
        assert 1 <= retry_after(daemon) <= 5
    assert daemon.total("spanjudge_requests_refused_total", reason="log_full") >= 2
    fleet.assert_exact()


@pytest.fixture
def flood(make_fleet, record_property):
    """Sends requests as fast as one daemon takes them, then ordinary traffic, which must be judged as ever."""
    fleet = make_fleet()
    daemon = fleet.add()

    def send(requests):
        for body in requests:
            fleet.deliver(body)
        fleet.deliver(fleet.traffic.whole(1))
        assert daemon.wait_for("spanjudge_turns_total", fleet.traffic.turns, 5 * PATIENCE) == fleet.traffic.turns
        peak = peak_memory(daemon)
        record_property("peak MB", peak // 10**6)
        assert peak < MEMORY_BOUND

    return fleet.traffic, daemon, send


def peak_memory(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+) kB", status)[1])


@chaos
def test_a_million_open_traces(flood):
    traffic, daemon, send = flood

    def orphans():
        return [traffic.span(traffic.random.randbytes(16), b"no root!") for _ in range(2000)]

    send(request(orphans()) for _ in range(500))
    closed = daemon.total("spanjudge_traces_closed_total", reason="memory")
    assert closed + daemon.total("spanjudge_open_traces") == 1_000_000


@chaos
def test_endless_traces(flood):
    traffic, _, send = flood
    endless = [traffic.random.randbytes(16) for _ in range(20)]

    def more():
        return [traffic.span(trace_id, b"no root!", text="x" * 2000) for trace_id in endless * 50]

    send(request(more()) for _ in range(500))


@chaos
def test_a_new_agent_and_tool_on_every_turn(flood):
    traffic, daemon, send = flood

    def strangers(first):
        return [span for n in range(first, first + 200) for span in traffic.trace(f"agent-{n}", f"tool-{n}")]

    send(request(strangers(first)) for first in range(0, 10_000, 200))
    agents = {sample.labels["agent"] for sample in daemon.samples("spanjudge_turns_total")}
    tools = {sample.labels["tool"] for sample in daemon.samples("spanjudge_tool_calls_total")}
    assert "other" in agents and len(agents) <= 201
    assert "other" in tools and len(tools) <= 1001
    assert daemon.total("spanjudge_tool_calls_total") == traffic.turns
