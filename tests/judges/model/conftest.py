import pytest

from spanjudge.collectors.turn import ToolCall, ToolDefinition, Turn
from spanjudge.judges.model import model_judges
from spanjudge.judges.model.client import Models
from spanjudge.judges.model.settings import ModelSettings
from tests.support.model_server import ModelServer


@pytest.fixture
def server(monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def turn():
    return Turn(
        trace_id="1",
        turn_id="1",
        user_input="Refund my last order.",
        tools=[
            ToolDefinition("find_order", "Amounts are in cents."),
            ToolDefinition("refund"),
            ToolDefinition("weather"),
        ],
        tool_calls=[
            ToolCall("find_order", {"which": "newest"}, {"orders": [{"id": "A-17", "cents": 1250}]}, has_result=True),
            ToolCall("refund", {"order": "A-71"}, "queued", has_result=True, step=1),
        ],
        answer="I have refunded **$1,250** to your card.",
    )


@pytest.fixture
def judge(server):
    """Runs one judge against the scripted server, which first gives `replies`."""

    async def run(name, turn, *replies, rubrics=(), thresholds=None, **options):
        settings = ModelSettings(name="scripted", **options)
        [chosen] = (judge for judge in model_judges(settings, rubrics, thresholds or {}) if judge.name == name)
        server.script(*replies)
        async with Models(settings) as models:
            return chosen.settle(turn) or await chosen.ask(turn, models.for_judge(name))

    return run
