"""Kafka goes away under a running fleet, and comes back."""

import time
from contextlib import contextmanager

import pytest

from tests.support.traffic import request

pytestmark = pytest.mark.chaos


@contextmanager
def outage(fleet, kafka, kind):
    begin, end = {"restarted": (kafka.kill, kafka.start), "paused": (kafka.pause, kafka.resume)}[kind]
    begin()
    try:
        yield
    finally:
        end()
    fleet.faults[f"broker {kind}"] += 1


@pytest.mark.parametrize("kind", ["restarted", "paused"])
def test_the_fleet_waits_out_the_broker_and_carries_on_by_itself(make_fleet, kafka, model, kind):
    fleet = make_fleet("kafka", model=model)
    front, *_ = daemons = fleet.add_all("receiver,reporter", "evaluator,judge", "evaluator,judge")
    with fleet.sending():
        for seconds in (1, 12, 45):
            with outage(fleet, kafka, kind):
                time.sleep(seconds)
                if seconds > 30:
                    assert front.total("spanjudge_log_up") == 0
                    assert front.total("spanjudge_requests_refused_total", reason="unreachable") > 0
            front.wait_for("spanjudge_turns_total", fleet.traffic.turns + 50, seconds=120)
    fleet.assert_exact()
    assert fleet.running() == daemons


def test_an_outage_is_not_taken_for_a_quiet_time_that_closes_traces(make_fleet, kafka):
    fleet = make_fleet("kafka")
    fleet.config["assembly"] = {"grace_seconds": 0.3, "idle_seconds": 10}
    daemon = fleet.add("receiver,evaluator,reporter")
    *children, _ = fleet.traffic.trace()
    fleet.deliver(request(children))
    daemon.wait_for("spanjudge_open_traces", 1)
    with outage(fleet, kafka, "paused"):
        time.sleep(20)
        assert daemon.total("spanjudge_open_traces") == 1
    fleet.assert_exact()


@pytest.mark.parametrize("kind", ["restarted", "paused"])
def test_sigterm_ends_it_in_time_while_the_broker_is_away(make_fleet, kafka, model, kind):
    fleet = make_fleet("kafka", model=model)
    daemon = fleet.add()
    with fleet.sending():
        with outage(fleet, kafka, kind):
            time.sleep(1)
            fleet.stop(daemon, within=10)
        daemon.start()
    fleet.assert_exact()
