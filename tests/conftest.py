import os

import pytest
from hypothesis import HealthCheck, settings

from tests.support.places import OPTIONAL

pytest_plugins = ["tests.support.kafka"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_environment(monkeypatch):
    """No test reads the developer's settings, or reaches a model that it did not start."""
    for name in list(os.environ):
        if name.startswith(("SPANJUDGE_", "OPENAI_", "AZURE_", "OTEL_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")


def pytest_collection_modifyitems(items):
    """Tests that share a server run in one worker, so that it is started once."""
    for item in items:
        if "kafka" in item.fixturenames or "kafka" in item.name:
            item.add_marker(pytest.mark.xdist_group("kafka"))
        elif {"daemon", "open_daemon", "watched", "two_backups"} & set(item.fixturenames):
            item.add_marker(pytest.mark.xdist_group(item.path.name))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI") and OPTIONAL not in str(report.longrepr):
        report.outcome = "failed"
        report.longrepr = f"In CI a skip is a failure: {report.longrepr}"
    return report
