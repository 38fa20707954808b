"""Processes die, leave, join and freeze while traffic flows. The final counts must equal the truth."""

import shutil
import signal
import time

import pytest

from tests.support.daemon import eventually
from tests.support.traffic import request

ROLES = ("receiver", "evaluator", "judge", "reporter")
chaos = pytest.mark.chaos


def long_runs(*values):
    return [pytest.param(seed, *values, marks=chaos) for seed in (2, 3)]


@pytest.mark.parametrize(("seed", "kills"), [(1, 3), *long_runs(8)])
def test_kill_9_on_the_embedded_log(make_fleet, model, seed, kills):
    fleet = make_fleet(seed=seed, model=model)
    daemon = fleet.add()
    with fleet.sending():
        for _ in range(kills):
            fleet.linger(at_most=kills / 4)
            fleet.crash(daemon)
    fleet.crash(daemon)
    fleet.assert_exact()


@pytest.mark.parametrize(("seed", "rounds"), [(1, 1), *long_runs(2)])
def test_kill_9_of_each_role_on_kafka(make_fleet, model, seed, rounds):
    fleet = make_fleet("kafka", seed, model)
    daemons = fleet.add_all(*ROLES)
    with fleet.sending():
        for _ in range(rounds):
            for daemon in fleet.random.sample(daemons, len(daemons)):
                fleet.linger(at_most=rounds)
                fleet.crash(daemon)
    fleet.assert_exact()


@chaos
@pytest.mark.parametrize("log", ["embedded", "kafka"])
def test_traces_whose_root_never_comes_are_judged_once_across_crashes(make_fleet, log):
    fleet = make_fleet(log)
    fleet.config["assembly"] = {"grace_seconds": 0.3, "idle_seconds": 3}
    daemon = fleet.add()
    for _ in range(6):
        for _ in range(10):
            rootless = [span for _ in range(5) for span in fleet.traffic.trace()[:-1]]
            fleet.deliver(request(rootless + fleet.traffic.trace()))
            fleet.linger(at_most=0.6)
        fleet.crash(daemon)
    fleet.assert_exact()


@chaos
def test_workers_joining_and_leaving(make_fleet, model):
    fleet = make_fleet("kafka", model=model)
    *_, worker = fleet.add_all("receiver,reporter", "receiver,reporter", "evaluator,judge")
    workers = [worker]
    with fleet.sending():
        for _ in range(10):
            fleet.linger(at_most=3)
            if len(workers) == 1 or (len(workers) < 4 and fleet.random.random() < 0.5):
                workers.append(fleet.add("evaluator,judge"))
                fleet.faults["joins"] += 1
            elif fleet.random.random() < 0.5:
                fleet.stop(workers.pop(0))
            else:
                workers.pop(0).kill()
                fleet.faults["kill -9"] += 1
    fleet.assert_exact()


@chaos
def test_a_worker_that_froze_and_lost_its_partitions_counts_nothing_twice(make_fleet, model):
    fleet = make_fleet("kafka", model=model)
    _, *workers = fleet.add_all("receiver,reporter", "evaluator,judge", "evaluator,judge")
    with fleet.sending():
        for worker in workers * 2:
            fleet.linger(at_most=3)
            worker.process.send_signal(signal.SIGSTOP)
            time.sleep(3 * fleet.config["kafka"]["session_timeout_seconds"])
            worker.process.send_signal(signal.SIGCONT)
            fleet.faults["workers frozen"] += 1
    fleet.assert_exact()


@chaos
def test_a_reporter_that_lost_its_store_rebuilds_it_from_kafka(make_fleet, model):
    fleet = make_fleet("kafka", model=model)
    _, reporter = fleet.add_all("receiver,evaluator,judge", "reporter")
    with fleet.sending():
        time.sleep(3)
        fleet.stop(reporter)
        shutil.rmtree(reporter.data)
        reporter.start()
    fleet.assert_exact()


@pytest.mark.parametrize("log", ["embedded", pytest.param("kafka", marks=chaos)])
def test_sigterm_ends_it_in_time_and_what_was_open_is_judged_after_the_restart(make_fleet, model, log):
    fleet = make_fleet(log, model=model)
    daemon = fleet.add()
    with fleet.sending():
        model.delay = 60
        eventually(lambda: model.in_flight, "a request to the model")
        fleet.stop(daemon, within=10)
        model.delay = 0
        daemon.start()
    fleet.assert_exact()
