import pytest

from spanjudge.collectors.turn import Case
from spanjudge.judges.reference import reference_judges
from spanjudge.judges.reference.answer import wants_trace_correctness
from spanjudge.judges.reference.settings import ReferenceSettings
from tests.support.references import JUDGES, turn_with

EXACT, F1 = JUDGES["answer_exact_match"], JUDGES["answer_f1"]


def answered(answer, expected, **case):
    return turn_with(answer=answer, case={"expected_answer": expected, **case})


@pytest.mark.parametrize(
    ("answer", "expected", "language", "score"),
    [
        ("The Eiffel Tower.", "eiffel  tower", None, 1),
        ("U.S.A.", ["America", "USA"], None, 1),
        ("$1,250.00", 1250, None, 1),
        ("**0.50**", "1/2", None, 1),
        ("3.0 apples", "3 apples", None, 1),
        ("３５", "35", None, 1),
        ("3.5", "35", None, 0),
        ("3.5km", "35km", None, 0),
        ("-5", "5", None, 0),
        ("-5°C", "5°C", None, 0),
        ("$-5m", "$5m", None, 0),
        ("(−5°C)", "-5°C", None, 1),
        ("–5", "-5", None, 1),
        (".5km", "5km", None, 0),
        (".5km", "0.5km", None, 1),
        ("COVID-19", "covid19", None, 1),
        (".5", "5", None, 0),
        ("0", 0, None, 1),
        ("a", "A", None, 1),
        ("the", "a", None, 0),
        ("", "a", None, 0),
        ("It is Paris", "Paris", None, 0),
        ("北京。", "北京", None, 1),
        ("la casa", "casa", "es", 1),
        ("la casa", "casa", None, 0),
        ("Die 1.000,5", "1000,5", "de-AT", 1),
        ("الكتاب", "كتاب", "ar", 1),
    ],
)
def test_exact_match(answer, expected, language, score):
    assert EXACT.judge(answered(answer, expected, language=language)).score == score


@pytest.mark.parametrize(
    ("answer", "expected", "score", "result"),
    [
        ("Barack Hussein Obama", "Barack Obama", 0.8, "pass"),
        ("Obama", ["Biden", "Barack Obama"], 2 / 3, "fail"),
        ("no no no", "no", 0.5, "fail"),
        ("北京大学", "北京", 2 / 3, "fail"),
        ("在2008年", "2008年", 0.8, "pass"),
        ("", "Paris", 0, "fail"),
    ],
)
def test_f1(answer, expected, score, result):
    verdict = F1.judge(answered(answer, expected))
    assert (verdict.score, verdict.result) == (score, result)


def test_a_threshold_changes_the_result_and_the_version():
    (lenient,) = (j for j in reference_judges(ReferenceSettings(), {"answer_f1": 0.5}) if j.name == "answer_f1")
    assert lenient.judge(answered("Obama", "Barack Obama")).result == "pass"
    assert lenient.version != F1.version


@pytest.mark.parametrize(
    ("case", "judges"),
    [
        ({}, ["answer_exact_match", "answer_f1"]),
        ({"dataset": "MLQA"}, ["answer_f1"]),
        *(
            ({"dataset": name}, ["answer_exact_match"])
            for name in ("ASDiv", "math_qa", "RealTimeQA", "hotpot-qa", "WebShop", "ALFWorld")
        ),
        ({"dataset": "weather"}, ["trace_correctness"]),
        ({"dataset": "MLQA", "metric": "Exact Match"}, ["answer_exact_match"]),
        ({"metric": "trace_correctness"}, ["trace_correctness"]),
    ],
)
def test_a_case_chooses_its_metric(case, judges):
    turn = answered("x", "x", **case)
    scoring = [judge.name for judge in (EXACT, F1) if judge.judge(turn).result == "pass"]
    assert scoring + ["trace_correctness"] * wants_trace_correctness(turn.case) == judges


@pytest.mark.parametrize(
    "case",
    [
        {"expected": []},
        {"expected": " "},
        {"expected": "a", "language": "German"},
        {"expected": [["a"]]},
        {"expected": "a", "metric": "bleu"},
    ],
)
def test_a_malformed_reference_is_an_error(case):
    assert EXACT.judge(answered("a", **case)).result == "error"
    assert not wants_trace_correctness(Case(metric="bleu"))


def test_an_answer_that_was_not_captured_is_not_wrong_but_a_crash_is():
    case = {"expected_answer": "Paris"}
    assert EXACT.judge(turn_with(answer=None, case=case)).result == "not_applicable"
    assert EXACT.judge(turn_with(answer="Par", answer_cut=True, case=case)).result == "not_applicable"
    assert EXACT.judge(turn_with(answer=None, error="timeout", case=case)).result == "fail"
