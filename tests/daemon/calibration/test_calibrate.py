import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from spanjudge.collectors.errors import InputError
from spanjudge.daemon.cli.commands.calibrate import command
from spanjudge.daemon.errors import UserError
from tests.support.places import free_port

# The judge's result and the label, for 50 turns.
PAIRS = [("pass", "pass")] * 27 + [("pass", "fail")] * 2 + [("fail", "fail")] * 18 + [("fail", "pass")] * 3


def verdict(number, result, **more):
    known = {"trace_id": f"{number:032x}", "turn_id": f"t{number}", "judge": "grounding", "version": "1"}
    return known | {"result": result, "reason": f"reason {number} \x1b[2J"} | more


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


@pytest.fixture
def verdicts(tmp_path):
    results = [result for result, _ in PAIRS] + ["pass"] * 50 + ["error"]
    return write(tmp_path / "verdicts.jsonl", [verdict(number, result) for number, result in enumerate(results)])


@pytest.fixture
def sheet(tmp_path):
    def make(*lines):
        (tmp_path / "labels.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
        return tmp_path / "labels.csv"

    return make


@pytest.fixture
def calibrate(capsys):
    def run(*args, **options):
        command(*args, as_json=True, **options)
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


def test_a_spreadsheet_of_labels_is_compared_with_verdicts(verdicts, sheet, calibrate):
    rows = [f"{number:x};{label.upper()}" for number, (_, label) in enumerate(PAIRS)]
    [report] = calibrate([verdicts], sheet("Trace ID;Label", *rows, f"{100:x};fail", f"{70:x};"), "grounding")
    assert (report["n"], report["unjudged"], report["false_passes"], report["false_fails"]) == (50, 1, 2, 3)
    assert report["agreement"]["value"] == report["true_positive_rate"]["value"] == 0.9
    assert report["false_positive_rate"]["value"] == 0.1
    assert report["corrected_pass_rate"]["value"] == pytest.approx((0.79 - 0.1) / 0.8)
    assert [row["turn_id"] for row in report["disagreements"]] == ["t27", "t28", "t47", "t48", "t49"]


def test_the_readable_view_lists_disagreements_and_warns_of_stray_labels(verdicts, sheet, capsys):
    labels = sheet("trace_id,judge,label", "0,grounding,fail", "ffff,grounding,pass")
    command([verdicts], labels)
    done = capsys.readouterr()
    assert "judged pass, labelled fail" in done.out and "reason 0" in done.out and "\x1b" not in done.out
    assert "No corrected pass rate: it takes 10" in done.out
    assert "match no verdict: 1" in done.err and "line 3" in done.err


def test_each_version_is_compared_apart(tmp_path, sheet, calibrate):
    both = write(tmp_path / "both.jsonl", [verdict(1, "pass"), verdict(1, "fail", version="2")])
    reports = calibrate([both], sheet("trace_id,label", "1,fail"), "grounding")
    assert [(report["version"], report["agreement"]["value"]) for report in reports] == [("1", 0), ("2", 1)]


@pytest.mark.parametrize(
    ("lines", "complaint"),
    [
        (["trace_id,judge,label", "1,grounding,maybe"], "line 2: the label must be pass or fail"),
        (["trace_id,judge,label", ",grounding,pass"], "line 2: needs one of trace_id"),
        (['{"trace_id": "1", "judge": "grounding", "verdict": "pass"}'], "no row has a field `label`"),
        (["trace_id,judge,label", "1,grounding,pass", "1,grounding,fail"], "line 3: .* opposite label"),
        (["trace_id,judge,label", "1,tool_loop,pass"], "no labels on verdicts"),
        (["trace_id,judge,opinion", "1,grounding,pass"], "expected trace_id and label"),
    ],
)
def test_bad_labels_are_named(verdicts, sheet, lines, complaint):
    with pytest.raises((UserError, InputError), match=complaint):
        command([verdicts], sheet(*lines))


def test_a_label_must_say_which_of_several_turns_it_means(tmp_path, sheet, calibrate):
    two = write(tmp_path / "two.jsonl", [verdict(1, "pass"), verdict(1, "fail", turn_id="other")])
    with pytest.raises(UserError, match="add a turn_id"):
        command([two], sheet("trace_id,label", "1,fail"), "grounding")
    assert calibrate([two], sheet("trace_id,turn_id,label", "1,other,fail"), "grounding")[0]["true_fails"] == 1


@pytest.mark.parametrize(("key", "value"), [("trace_id", "2"), ("turn_id", "t2"), ("case_id", "late refund")])
def test_a_label_names_its_turn_by_any_id(tmp_path, sheet, calibrate, key, value):
    two = write(tmp_path / "two.jsonl", [verdict(1, "pass"), verdict(2, "fail", case_id="late refund")])
    [report] = calibrate([two], sheet(f"{key},label", f"{value},fail"))
    assert (report["judge"], report["n"], report["true_fails"]) == ("grounding", 1, 1)


def test_a_label_must_say_which_of_several_judges_it_means(tmp_path, sheet):
    two = write(tmp_path / "two.jsonl", [verdict(1, "pass"), verdict(1, "fail", judge="tool_loop")])
    with pytest.raises(UserError, match="line 2: no judge"):
        command([two], sheet("trace_id,label", "1,fail"))


@pytest.fixture
def page():
    class Labels(BaseHTTPRequestHandler):
        def do_GET(self):
            labels = [
                verdict(number, result, label=label, source=source)
                for source in ("page", "review")
                for number, (result, label) in enumerate(PAIRS)
            ]
            self.send_response(200 if self.headers["Authorization"] == "Bearer open" else 401)
            self.end_headers()
            self.wfile.write(json.dumps({"labels": labels}).encode())

    with HTTPServer(("127.0.0.1", 0), Labels) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"127.0.0.1:{server.server_port}"
        server.shutdown()


def test_labels_from_the_page_are_kept_apart_from_the_random_sample(page, calibrate):
    reports = calibrate(url=page, token="open")
    assert [(report["source"], report["n"], report["withheld"]) for report in reports] == [
        ("page", 50, "these labels are no random sample"),
        ("review", 50, None),
    ]


def test_a_daemon_that_is_locked_or_absent_gets_advice(page):
    with pytest.raises(UserError, match="--token"):
        command(url=page)
    with pytest.raises(UserError, match="no daemon answers"):
        command(url=f"127.0.0.1:{free_port()}")


def test_a_daemon_on_this_machine_is_not_asked_through_a_proxy(page, calibrate, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "")
    assert [report["source"] for report in calibrate(url=page, token="open")] == ["page", "review"]
