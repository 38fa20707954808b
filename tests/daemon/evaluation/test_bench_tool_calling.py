import json

import pytest

from tests.support.model_server import ModelServer, Raw, completion, failure
from tests.support.references import CASCADE, call, write_lines

QUESTION = [{"role": "user", "content": "What is 5 factorial?"}]
PARAMETERS = {"type": "dict", "properties": {"n": {"type": "integer"}}, "required": ["n"]}


def calling(name, **arguments):
    function = {"name": name, "arguments": json.dumps(arguments)}
    return completion(None, "tool_calls", tool_calls=[{"id": "1", "type": "function", "function": function}])


def scores(run, model):
    return [each["cause"] or each["score"] for each in run.verdicts if each["model"] == model]


@pytest.fixture
def bfcl(tmp_path):
    """Two tools whose names would be the same once the dot is gone."""
    tools = [{"name": name, "parameters": PARAMETERS} for name in ("math.factorial", "math_factorial")]
    answers = [{"id": f"simple_{n}", "ground_truth": [{"math.factorial": {"n": [5]}}]} for n in range(8)]
    (tmp_path / "possible_answer").mkdir()
    write_lines(tmp_path / "possible_answer/simple.json", answers)
    return write_lines(
        tmp_path / "simple.json", [{"id": a["id"], "question": [QUESTION], "function": tools} for a in answers]
    )


@pytest.fixture
def bench(spanjudge, bfcl):
    return lambda *arguments, data=bfcl: spanjudge("bench", "tool-calling", data, *arguments)


def first_tool(**arguments):
    return lambda body: calling(body["tools"][0]["function"]["name"], **arguments)


def test_two_models_at_their_own_endpoints(bench, model, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "other-key")
    model.answer, model.refuses = first_tool(n=5), {"temperature"}
    with ModelServer(first_tool(n=6)) as other:
        run = bench("--model", "good", "--model", f"poor@{other.url},OTHER_KEY")
    assert run.code == 0
    assert "tool_argument_values: poor is -100.0 points on good: more than noise" in run.out
    assert "tool_argument_keys: poor is +0.0 points on good: could be noise" in run.out
    assert [server.last_headers["Authorization"] for server in (model, other)] == [
        "Bearer scripted-key",
        "Bearer other-key",
    ]
    assert [(body["model"], body["messages"]) for body in other.requests] == [("poor", QUESTION)] * 8
    offered = [tool["function"] for tool in other.requests[0]["tools"]]
    assert [tool["name"] for tool in offered] == ["math_factorial_2", "math_factorial"]
    assert offered[0]["parameters"]["type"] == "object"


def test_the_default_key_goes_to_no_other_endpoint(bench, model):
    with ModelServer(first_tool(n=5)) as other:
        bench("--model", f"local@{other.url}", "--limit", 1)
    assert "scripted-key" not in other.last_headers["Authorization"]
    assert len(other.requests) == 1


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        (calling("math_factorial", n=5), [0, 0, 0]),
        (completion('```json\n{"name": "math_factorial_2", "arguments": {"n": 5}}\n```'), [1, 1, 1]),
        (completion("120"), [0, 0, 0]),
        (Raw("<html>"), ["unreadable_reply"] * 3),
        (Raw({"choices": []}), ["unreadable_reply"] * 3),
        (failure(404), ["refused"] * 3),
    ],
)
def test_replies(bench, model, reply, expected):
    model.script(reply)
    assert scores(bench("--model", "m", "--limit", 1, "--json"), "m") == expected


def test_a_time_out_is_an_error_and_no_wrong_answer(bench, model):
    model.delay = 60
    run = bench("--model", "slow", "--limit", 1, "--timeout", 0.1, "--json")
    assert (scores(run, "slow"), run.code) == (["timeout"] * len(CASCADE), 0)


def test_xlam_rows(bench, model, tmp_path):
    tools = [{"name": "factorial", "description": "n!", "parameters": {"n": {"type": "int"}}}]
    row = {"conversation": QUESTION, "tools": tools, "answers": [call("factorial", n=5)]}
    data = write_lines(tmp_path / "xlam.jsonl", [{name: json.dumps(value) for name, value in row.items()}])
    model.answer = first_tool(n=5)
    assert scores(bench("--model", "m", "--json", data=data), "m") == [1, 1, 1]


@pytest.mark.parametrize(
    ("models", "said"),
    [
        (["m,sk-pasted"], "is not set"),
        (["m@http://user:sk-pasted@127.0.0.1:9/v1"], "no password"),
        (["m@localhost:8000"], "must start with http"),
        (["m@http://127.0.0.1:99999/v1"], "expected a form like"),
        (["m@http://[:::]/v1"], "expected a form like"),
        (["m", "m"], "twice"),
        (["m"], "m answered nothing"),
    ],
)
def test_a_bad_model_is_refused_without_quoting_a_key(bench, model, models, said):
    model.answer = lambda body: failure(401, "Incorrect key: sk-pasted")
    run = bench(*(f"--model={spec}" for spec in models))
    assert (run.code, said in run.err, "sk-pasted" in run.out + run.err) == (2, True, False)


def test_a_tool_is_offered_with_the_fields_of_the_api_alone(bench, model):
    model.answer = first_tool(n=5)
    bench("--model", "m", "--limit", 1)
    assert list(model.requests[0]["tools"][0]["function"]) == ["name", "description", "parameters"]


def test_an_error_bears_the_same_version_as_a_verdict(bench, model):
    model.script(calling("math_factorial_2", n=5), failure(404))
    run = bench("--model", "m", "--judge-model", "j", "--limit", 2, "--concurrency", 1, "--json")
    passed, refused = (each for each in run.verdicts if each["judge"] == "tool_argument_values")
    assert (passed["result"], refused["result"], refused["version"]) == ("pass", "error", passed["version"])


@pytest.mark.parametrize(
    ("key", "shown"),
    [("", "none of max_tokens, a-secret-key"), ("x", "none of max_tokens, a-secret-key"), ("a-secret-key", ", [key]")],
)
def test_a_refusal_loses_the_key_and_no_other_word(bench, model, monkeypatch, key, shown):
    monkeypatch.setenv("OPENAI_API_KEY", key)
    model.answer = lambda body: failure(400, "none of max_tokens, a-secret-key")
    assert shown in bench("--model", "m", "--limit", 1, "--json").verdicts[0]["reason"]
