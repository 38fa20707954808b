import json

import pytest

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.turn import Case, Turn
from spanjudge.judges.reference.cases import load_references

CALLS = [{"name": "find", "arguments": {"day": "2024-05-01", "seats": 2}}]
CELL = '"[{""name"": ""find"", ""arguments"": {""day"": ""2024-05-01"", ""seats"": 2}}]"'
TABLE = f"id,user_input,expected_answer,expected_tool_calls\n007,Café open?,no,{CELL}\n"
SHEET = (
    "Canaries;;;\r\n;;;\r\nCase ID;Question;Expected Answer;Expected tool calls;Notes\r\n"
    f"007;Café open?;no;{CELL};x\r\n;;;\r\n"
)
LINE = (
    '{"id": "007", "input": "Café open?", "spanjudge.expected.answer": "no",\n'
    '"expectedToolCalls": [{"name": "find", "arguments": {"day": "2024-05-01", "seats": 2}}]}\n'
)
YAML = """
cases:
  - id: 007
    input: Café open?
    expected_answer: no
    expected_tool_calls:
      - {name: find, arguments: {day: 2024-05-01, seats: 2}}
"""


def load(tmp_path, name, content):
    (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_references(tmp_path / name)


def asked(user_input=None, **case):
    return Turn(trace_id="t", turn_id="t", user_input=user_input, case=Case(**case) if case else None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", TABLE),
        ("a.csv", TABLE.encode("utf-8-sig")),
        ("a.csv", "sep=,\r" + TABLE.replace("\n", "\r")),
        ("a.csv", SHEET.encode("cp1252")),
        ("a.txt", SHEET.replace(";", "\t").encode("utf-16")),
        ("a.jsonl", LINE.replace(",\n", ",") + "\n"),
        ("a.json", f"[{LINE}]"),
        ("a.yaml", YAML),
        ("a.csv", TABLE.replace("user_input,expected_answer,expected_tool_calls", "query,expected,expected_tools")),
        (
            "a.json",
            json.dumps(
                {"case": {"id": "007"}, "input": "Café open?", "expected": {"answer": "no", "tool_calls": CALLS}}
            ),
        ),
    ],
)
def test_every_form_gives_the_same_case(tmp_path, name, content):
    references = load(tmp_path, name, content)
    expected = Case(id="007", expected_answer="no", expected_tool_calls=CALLS)
    assert references.attach(asked(id="007")).case == expected
    assert references.attach(asked(" café  OPEN?")).case == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("answer", ["€5", "µ €5", "½ ° ™", "Ærø – “x”"])
def test_a_few_signs_are_enough_to_tell_the_encoding(tmp_path, answer, encoding):
    references = load(tmp_path, "a.csv", f"id,answer\na,{answer}\n".encode(encoding))
    assert references.attach(asked(id="a")).case.expected_answer == answer


def test_matching(tmp_path):
    references = load(tmp_path, "a.csv", "id,input,answer\none,Q1,A1\ntwo,Q2,A2\nthree,Q2,A3\n,Q4,A4\n")

    def answer_for(turn):
        return getattr(references.attach(turn).case, "expected_answer", None)

    assert answer_for(asked("Q4", id="one")) == "A1"
    assert answer_for(asked(id="one", expected_answer="from the span")) == "from the span"
    assert answer_for(asked("Q1", id="another")) is None
    assert answer_for(asked("Q2")) is None
    assert answer_for(asked("Q4", id="another")) == "A4"
    assert references.unmatched() == [
        f"'{name}' ({tmp_path}/a.csv, line {n})" for name, n in (("two", 3), ("three", 4))
    ]


def test_a_sub_agent_is_not_held_to_what_is_expected_of_the_whole(tmp_path):
    references = load(tmp_path, "a.csv", "id,input,answer\none,Q1,A1\n")
    for turn in (asked(id="one"), asked("Q1")):
        turn.answers_user = False
        assert references.attach(turn) == turn


def test_every_span_attribute_is_a_heading_too(tmp_path):
    fields = {"id": "a", "metric": "f1", "dataset": "MLQA", "language": "de"}
    references = load(tmp_path, "a.jsonl", json.dumps({f"spanjudge.case.{name}": fields[name] for name in fields}))
    assert references.attach(asked(id="a")).case == Case(**fields)


def test_a_data_frames_nan_is_an_empty_cell(tmp_path):
    references = load(tmp_path, "a.jsonl", '{"id": NaN, "input": "Q1", "answer": NaN, "goal": "Reply"}')
    assert references.attach(asked("Q1")).case == Case(goal="Reply")


def test_a_malformed_cell_is_left_for_its_judge(tmp_path):
    references = load(tmp_path, "a.csv", "id,expected_tool_calls\none,[{oops\n")
    assert references.attach(asked(id="one")).case.expected_tool_calls == "[{oops"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.jsonl", '{"id": "a", "answer": "x"}\n\n{"id": oops}', "line 3: not JSON"),
        ("a.jsonl", '{"id": "a", "answer": "x"}\n{"id": "a", "answer": "y"}', "line 2: the id 'a' is also at .*line 1"),
        ("a.jsonl", '{"input": "a", "answer": "x"}\n{"input": "A", "answer": "y"}', "give each an id"),
        ("a.jsonl", '{"id": "a", "expected_anwser": "x"}', "did you mean expected_answer"),
        ("a.jsonl", '{"answer": "x"}', "needs one of id, user_input"),
        ("a.jsonl", "", "holds no references"),
        ("a.csv", "id,answer\na,1,250\n", "line 2: more cells than headings"),
        ("a.csv", 'id,answer\na,"open\nb,x\n', "line 2: a quoted cell"),
        ("a.csv", "name,value\na,b\n", "no row of known headings .* expected id or user_input"),
        ("a.csv", "id,answer\na,b\n".encode("utf-16-le"), "not text in a known encoding"),
        ("a.xlsx", b"PK\x03\x04...", "save it as CSV"),
        ("a.yaml", "- id: a\n  answer: [x\n", "line 3: not YAML"),
        ("a.yaml", "- id: a\n  answer: &x [*x]\n", "more than 100,000 values"),
        ("a.yaml", "- !!python/object/apply:os.getcwd []", "not YAML"),
    ],
)
def test_a_bad_file_is_refused_with_its_place(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        load(tmp_path, name, content)


@pytest.mark.parametrize(
    ("name", "content"), [("a.jsonl", '{"id": 7.0, "answer": "no"}'), ("a.csv", "id,answer\n7.0,no")]
)
@pytest.mark.parametrize("case_id", ["7", "7.0"])
def test_a_whole_id_that_a_data_frame_wrote_as_a_float_finds_its_turn(tmp_path, name, content, case_id):
    assert load(tmp_path, name, content).attach(asked(id=case_id)).case == Case(id=case_id, expected_answer="no")
