"""The Batch file and the cache."""

import json

import pytest
from msgspec.structs import replace

from spanjudge.collectors.errors import InputError
from spanjudge.judges.model import batch, cache, model_judges
from spanjudge.judges.model.batch import BatchReplies, BatchRequests
from spanjudge.judges.model.cache import CachedModel
from spanjudge.judges.model.client import Models
from spanjudge.judges.model.settings import ModelSettings
from tests.support.model_server import completion, failing

SETTINGS = ModelSettings(name="m", per_judge={"tool_outcome": "n"}, prices={"m": {"prompt": 4, "completion": 0}})
JUDGES = {judge.name: judge for judge in model_judges(SETTINGS, [], {})}
JUDGE = JUDGES["task_adherence"]


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


async def test_a_batch_asks_what_the_client_would_and_costs_half(server, turn, tmp_path):
    requests = BatchRequests(SETTINGS)
    for _ in range(2):
        assert (await JUDGE.ask(turn, requests.for_judge(JUDGE.name))).cause == batch.BATCHED
    [request] = lines(*requests.write(tmp_path / "requests.jsonl"))
    async with Models(SETTINGS) as models:
        await JUDGE.ask(turn, models.for_judge(JUDGE.name))
    assert (request["method"], request["url"], [request["body"]]) == ("POST", "/v1/chat/completions", server.requests)

    body = completion(json.dumps(failing(request["body"])), prompt_tokens=1000).body
    answered = {"custom_id": request["custom_id"], "response": {"status_code": 200, "body": body}, "error": None}
    expired = {"custom_id": request["custom_id"], "response": None, "error": {"code": "batch_expired"}}
    (output := tmp_path / "output.jsonl").write_text(json.dumps(answered))
    (errors := tmp_path / "errors.jsonl").write_text(json.dumps(expired))
    model = BatchReplies(SETTINGS, output, errors).for_judge(JUDGE.name)
    verdict = await JUDGE.ask(turn, model)
    assert (verdict.result, verdict.model_call.cost) == ("fail", 0.002)
    again = await JUDGE.ask(turn, model)  # Two turns that ask the same were one request.
    assert (again.result, again.model_call.cost, again.model_call.prompt_tokens) == ("fail", 0, 0)
    assert (await JUDGE.ask(replace(turn, answer="Another."), model)).cause == "no_batch_reply"
    assert "batch_expired" in (await JUDGE.ask(turn, BatchReplies(SETTINGS, errors).for_judge(JUDGE.name))).reason
    with pytest.raises(InputError, match="not its requests"):
        BatchReplies(SETTINGS, tmp_path / "requests.jsonl")


async def test_a_batch_file_is_for_one_model_and_of_limited_size(turn, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "MAX_REQUESTS", 4)
    requests = BatchRequests(SETTINGS)
    for name, judge in JUDGES.items():
        await judge.ask(turn, requests.for_judge(name))
    written = {
        path.name: [line["body"]["model"] for line in lines(path)] for path in requests.write(tmp_path / "a.jsonl")
    }
    assert written == {"a.jsonl": ["m"] * 4, "a.2.jsonl": ["m"] * 2, "a.3.jsonl": ["n"]}


async def test_the_cache_answers_the_same_question_for_nothing(server, turn, tmp_path, monkeypatch):
    async def ask(turn, judge=JUDGE.name):
        return await JUDGE.ask(turn, CachedModel(models.for_judge(judge), tmp_path / "cache"))

    async with Models(SETTINGS) as models:
        server.script("unreadable", "unreadable")
        assert (await ask(turn)).result == "error"
        paid, free = await ask(turn), await ask(turn)
        assert (free.result, free.model_call.reply, len(server.requests)) == ("pass", paid.model_call.reply, 3)
        assert paid.model_call.cost > 0 == free.model_call.cost == free.model_call.prompt_tokens

        await ask(replace(turn, answer="Another."))
        await ask(turn, "tool_outcome")
        assert len(server.requests) == 5
        for entry in (tmp_path / "cache").iterdir():
            entry.write_text("{damaged")
        assert (await ask(turn)).result == "pass" and len(server.requests) == 6

        monkeypatch.setattr(cache, "MAX_ENTRIES", 1)
        await ask(turn)
        assert len(list((tmp_path / "cache").iterdir())) == 1
