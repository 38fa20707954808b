"""From an agent's spans to what the person on call sees, through real servers."""

import time
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.daemon import Daemon, eventually
from tests.support.kafka import kafka  # noqa: F401
from tests.support.model_server import ModelServer, failing, material_of, passing
from tests.support.prometheus import alertmanager, prometheus, shipped_rules, webhook
from tests.support.sdk_agent import TOOL, run_turns


def test_from_the_sdk_through_kafka_and_a_model_judge_to_a_prometheus_query(kafka, tmp_path):  # noqa: F811
    def answer(body):
        return failing(body) if "ORD-7000" in material_of(body) else passing(body)

    flags = ("--judge-model", "scripted", "--sample-rate", "1")
    with (
        ModelServer(answer) as model,
        Daemon(tmp_path, *flags, config={"kafka": kafka.settings()}, environment=model.environment) as daemon,
        prometheus(tmp_path, [daemon.web]) as server,
    ):
        run_turns(daemon.grpc, 8)
        selector = '{judge="tool_selection", service="shop", environment="prod", agent="support", window="30m"}'
        query = f"spanjudge_pass_rate{selector} and spanjudge_window_verdicts == 8"
        ((_, rate),) = eventually(lambda: server.query(query), "eight verdicts in Prometheus", 120)
        assert rate == pytest.approx(7 / 8)
        assert server.query("sum(spanjudge_spans_received_total)") == [({}, 32)]


def test_a_bad_release_reaches_the_webhook_once_with_its_tool_and_its_turns(tmp_path):
    hurried = [rule | {"for": "2s"} for rule in shipped_rules().values() if rule["alert"] != "SpanjudgeDown"]
    objectives = [{"judge": "tool_success", "pass_rate": 0.9}]
    with (
        Daemon(tmp_path, "--public-url", "https://judge.test", config={"objectives": objectives}) as daemon,
        webhook() as (url, notifications),
        alertmanager(tmp_path, url) as router,
        prometheus(tmp_path, [daemon.web], hurried, router) as server,
    ):
        run_turns(daemon.grpc, 40)
        eventually(lambda: server.query("spanjudge_window_verdicts == 40"), "the healthy release")
        released = time.time()
        run_turns(daemon.grpc, 40, tool_fails=True, version="2.0")
        eventually(lambda: notifications, "a page")

        (notification,) = notifications
        (alert,) = notification["alerts"]
        assert (notification["receiver"], alert["labels"]["alertname"]) == ("page", "SpanjudgeBelowObjective")
        assert alert["annotations"]["summary"].startswith("shop/support in prod: tool_success passed ")
        assert f"an objective of 90%. The tool {TOOL} is named in 100%" in alert["annotations"]["summary"]

        failures, runbook = (urlsplit(alert["annotations"][name]) for name in ("failures_url", "runbook_url"))
        assert failures.netloc == runbook.netloc == "judge.test"
        period = parse_qs(failures.query)
        assert int(period["from"][0]) < released < int(period["to"][0])
        status, page = daemon.get(f"{failures.path}?{failures.query}")
        assert status == 200
        assert TOOL in page
        assert "/turns/" in page
        assert f'id="{runbook.fragment}"' in daemon.get(runbook.path)[1]
