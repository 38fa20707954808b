import subprocess

from tests.support.daemon import Daemon, eventually
from tests.support.places import SPANJUDGE
from tests.support.references import call, trace, write_lines


def test_the_daemon_rates_references_as_eval_does(tmp_path, model, spanjudge):
    cases = [{"id": name, "expected_tool_calls": [call("trip", to="New York", seats=2)]} for name in ("a", "b")]
    references = write_lines(tmp_path / "cases.jsonl", cases)
    requests = [
        trace(n, calls=[call("trip", **arguments)], **{"spanjudge.case.id": case, "spanjudge.retrieved_tools": tools})
        for n, case, arguments, tools in [
            (1, "a", {"to": "NYC", "seats": 2}, ["trip", "hotel"]),
            (2, "b", {"to": "New York", "seats": 3}, ["hotel", "trip"]),
        ]
    ]
    file = write_lines(tmp_path / "traces.jsonl", requests)
    model.answer = lambda body: {"items": [{"number": 1, "reason": "", "same": True}]}
    config = {"judges": {"references": {"file": str(references)}, "sampled": []}, "model": {"name": "judge"}}
    with Daemon(tmp_path / "daemon", config=config) as daemon:
        subprocess.run([SPANJUDGE, "replay", file, "--endpoint", daemon.http], check=True)
        daemon.wait_for("spanjudge_verdicts_total", 2, judge="tool_argument_values")

        def rated(metric, **labels):
            return {sample.value for sample in daemon.samples(metric, **labels)}

        eventually(lambda: rated("spanjudge_accuracy", judge="tool_argument_values") == {0.75}, "the accuracy")
        assert rated("spanjudge_retrieval_mrr") == {0.75}
        assert (rated("spanjudge_retrieval_precision", k="1"), rated("spanjudge_retrieval_precision", k="3")) == (
            {0.5},
            {1},
        )

    verdicts = spanjudge("eval", file, "--config", daemon.config_file, "--json").verdicts
    assert [each["score"] for each in verdicts if each["judge"] == "tool_argument_values"] == [1, 0.5]
