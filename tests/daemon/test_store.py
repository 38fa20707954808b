"""From reports to samples, with the clock in the test's hands."""

import itertools
import sqlite3

import msgspec
import pytest

from spanjudge.daemon.config import Settings
from spanjudge.daemon.diagnosis.findings import diagnose
from spanjudge.daemon.errors import UserError
from spanjudge.daemon.records import (
    Counts,
    Evidence,
    Label,
    Origin,
    Outcome,
    Report,
    Skip,
    Subject,
    decode_evidence,
    encode,
)
from spanjudge.daemon.store import folding, recent, shares, turns
from spanjudge.daemon.store.database import Database
from spanjudge.daemon.store.room import make_room
from spanjudge.judges import Result, ToolCall, Turn, Verdict
from tests.support.scrape import stored_samples

NOON = 1_800_014_400.0
numbers = itertools.count()


def report(result, at=NOON, weight=1.0, agent="billing", version="1", kept=False, calls=(), sampled=False, **outcome):
    turn_id = f"turn-{next(numbers)}"
    score = {"pass": 1.0, "fail": 0.0}.get(result)
    said = Outcome("grounding", version, Result(result), score, **outcome)
    made = Report(turn_id, at, Subject("shop", "", agent, "real"), weight, (said,), Counts(calls), sampled=sampled)
    made.origin = Origin(f"trace-of-{turn_id}", at, "", {"version": "2"})
    if kept:
        turn = Turn(trace_id="ab", turn_id=turn_id, answer=str(hash(turn_id) ** 40))
        made.evidence = msgspec.Raw(encode(Evidence(turn, [Verdict(Result(result), score, judge="grounding")])))
    return made


class Store:
    def __init__(self, folder):
        self.database, self.settings = Database(folder), Settings()

    async def fold(self, *entries, now=NOON):
        async with self.database.transaction() as db:
            folding.fold(db, entries, self.settings, now)

    def values(self, name, now=NOON, by="window"):
        found = stored_samples(self.database.reader, self.settings, now)
        return {s.labels[by]: s.value for s in found if s.metric.name == f"spanjudge_{name}"}


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path)
    yield store
    store.database.close()


async def test_weights_give_the_rate_and_only_passes_and_fails_enter_it(store):
    await store.fold(report("pass", weight=9), report("fail"), report("error"), report("not_applicable"))
    assert store.values("pass_rate")["5m"] == 0.9
    assert store.values("effective_verdicts")["5m"] == pytest.approx(100 / 82)
    assert store.values("verdicts_total", by="result") == {"pass": 1, "fail": 1, "error": 1, "not_applicable": 1}
    assert store.values("weighted_verdicts_total", by="result") == {"pass": 9, "fail": 1}


async def test_the_bounds_are_wilsons(store):
    await store.fold(*(report("pass") for _ in range(81)), *(report("fail") for _ in range(182)))
    # Newcombe's worked example, 81 of 263.
    assert store.values("pass_rate_lower")["5m"] == pytest.approx(0.2553, abs=1e-4)
    assert store.values("pass_rate_upper")["5m"] == pytest.approx(0.3662, abs=1e-4)


async def test_a_window_that_has_emptied_has_no_rate(store):
    await store.fold(report("fail", at=NOON - 600), report("pass", at=NOON - 7200))
    assert store.values("pass_rate") == {"30m": 0, "3h": 0.5, "24h": 0.5}
    assert store.values("pass_rate", now=NOON + 86400) == {}


async def test_a_repeat_is_dropped_for_a_day_and_then_forgotten(store):
    once = report("fail")
    for hours in (0, 0, 23, 25):
        await store.fold(once, once, now=NOON + 3600 * hours)
    assert store.values("turns_total", by="agent") == {"billing": 1}
    await store.fold(once, now=NOON + 3600 * 50)
    assert store.values("turns_total", by="agent") == {"billing": 2}


async def test_a_new_version_of_a_judge_starts_its_rates_afresh_but_not_its_counts(store):
    await store.fold(report("fail"))
    await store.fold(report("pass", version="2"), now=NOON + 1)
    assert store.values("pass_rate")["5m"] == 1
    assert store.values("judge_info", by="version") == {"2": 1}
    assert store.values("verdicts_total", by="result")["fail"] == 1


async def test_names_past_their_caps_are_counted_as_other_until_places_free_up(store):
    store.settings = Settings(labels={"max_agents": 2, "max_tools": 1})
    await store.fold(*(report("pass", agent=name, calls=((f"tool of {name}", "ok"),)) for name in "abcd"))
    assert store.values("turns_total", by="agent") == {"a": 1, "b": 1, "other": 2}
    assert set(store.values("tool_calls_total", by="tool")) == {"tool of a", "other"}
    later = NOON + 31 * 86400
    async with store.database.transaction() as db:
        folding.forget_old(db, later)
    await store.fold(report("pass", agent="e", at=later), now=later)
    assert store.values("turns_total", by="agent") == {"e": 1}


async def test_one_off_names_lose_their_places_to_an_agent_with_traffic(store, caplog):
    await store.fold(*(report("pass", agent=f"once-{n}") for n in range(1000)))
    for n in range(10):
        await store.fold(report("pass", agent="real"), *(report("pass", agent=f"more-{n}-{m}") for m in range(50)))
    counted = store.values("turns_total", by="agent")
    assert (counted["real"], len(counted)) == (8, 201)
    assert store.values("judge_info", by="agent").keys() == counted.keys()
    assert store.values("caps_reached_total", by="cap")["labels.max_agents"] > 1000
    findings = diagnose(stored_samples(store.database.reader, store.settings, NOON)).findings
    assert "labels.max_agents" in [finding.reason for finding in findings]


async def test_an_extra_label_that_loses_its_place_leaves_no_series(store):
    store.settings = Settings(labels={"max_variants": 1, "extra": ["tenant"]})
    for tenant, count in (("quiet", 1), ("busy", 10)):
        subject = Subject("shop", "", "billing", "real", "", (("tenant", tenant),))
        await store.fold(*(msgspec.structs.replace(report("pass"), subject=subject) for _ in range(count)))
    assert store.values("turns_total", by="tenant") == {"busy": 10}


async def test_a_service_whose_skipped_traces_lose_their_place_keeps_its_agents_counts(store):
    store.settings = Settings(labels={"max_agents": 1})
    await store.fold(report("not_applicable", cause="no_content"), Skip("shop", "", "no_agent_spans", 1))
    await store.fold(Skip("gateway", "", "no_agent_spans", 100))
    assert store.values("traces_skipped_total", by="service") == {"gateway": 100}
    assert store.values("unjudged_total", by="reason") == {"no_content": 1}


async def test_an_agent_that_the_configuration_names_has_a_place_from_its_first_turn(store):
    objectives = [{"judge": "grounding", "agent": "promised", "pass_rate": 0.9}]
    store.settings = Settings(labels={"max_agents": 2}, objectives=objectives)
    await store.fold(*(report("pass", agent=name) for name in "ab" * 50))
    await store.fold(report("fail", agent="promised"))
    await store.fold(*(report("pass", agent=name) for name in "abcd" * 200))
    assert store.values("turns_total", by="agent")["promised"] == 1
    assert store.values("objective", by="agent") == {"promised": 0.9}


async def test_a_flood_of_fails_costs_no_other_agent_its_evidence(store):
    store.settings = Settings(store={"max_bytes": 100_000})
    await store.fold(only := report("fail", agent="quiet", kept=True))
    for _ in range(5):
        await store.fold(*(report("fail", agent="loud", kept=True) for _ in range(100)))
    db = store.database.reader
    assert turns.load(db, only.turn_id)
    assert recent.of_trace(db, only.origin.trace_id)
    assert [agent.agent for agent in shares.dropped_until(db)] == ["loud"]
    assert 90_000 < sum(shares.totals(db).values()) <= 100_000


async def test_the_sample_keeps_to_its_quota_stays_blind_and_gives_up_no_fail(store):
    store.settings = Settings(store={"max_bytes": 100_000})
    reports = [report("pass" if n % 4 else "fail", kept=True, sampled=True) for n in range(200)]
    await store.fold(*reports)
    db = store.database.reader
    sample = [turn_id for (turn_id,) in db.execute("SELECT turn_id FROM turns WHERE sampled ORDER BY id")]
    assert sample == [each.turn_id for each in reports[-len(sample) :]]
    assert 8_000 < shares.totals(db)["sample"] <= 10_000
    assert all(turns.load(db, each.turn_id) for each in reports[::4])


async def test_how_a_turn_went_is_known_for_a_day_though_it_was_not_kept(store):
    await store.fold(passed := report("pass"), report("pass"))
    db = store.database.reader
    assert recent.of_trace(db, passed.origin.trace_id) == [passed]
    await store.fold(now=NOON + 86401)
    assert recent.of_trace(db, passed.origin.trace_id) == []
    assert db.execute("SELECT count(*) FROM recent_traces").fetchone() == (0,)


async def test_a_tool_is_named_only_when_it_is_behind_most_fails(store):
    await store.fold(*(report("fail", tool=tool) for tool in ("a", "b", "c")))
    assert store.values("failing_tool_share", by="tool") == {}
    await store.fold(report("fail", tool="a"), report("fail", tool="a"), report("pass"))
    assert store.values("failing_tool_share", by="tool") == {"a": 0.6}


async def test_selection_accuracy_pools_calls_not_turns(store):
    await store.fold(report("pass", measures=(("selection", 7, 7),)), report("fail", measures=(("selection", 0, 1),)))
    assert store.values("tool_selection_accuracy")["5m"] == 7 / 8


@pytest.mark.parametrize("source", ["review", "page"])
async def test_only_labels_from_the_review_queue_correct_the_rate(store, source):
    cells = [("pass", "pass")] * 45 + [("fail", "pass")] * 5 + [("fail", "fail")] * 20
    labels = [Label(NOON, "ab", f"t{n}", "grounding", "1", *cell, source) for n, cell in enumerate(cells)]
    await store.fold(*labels, *(report("pass" if n < 81 else "fail") for n in range(100)))
    assert store.values("corrected_pass_rate").get("5m") == (pytest.approx(0.9) if source == "review" else None)


async def test_the_oldest_turns_make_room_and_their_counts_stay(store):
    store.settings = Settings(store={"max_bytes": 100_000})
    reports = [report("fail", kept=True) for _ in range(300)]
    await store.fold(*reports)
    db = store.database.reader
    assert turns.load(db, reports[0].turn_id) is None
    assert turns.load(db, reports[-1].turn_id).verdicts[0].result == "fail"
    assert 50_000 < db.execute("SELECT sum(length(body)) + 400 * count(DISTINCT turn) FROM bodies").fetchone()[0] <= 1e5
    assert store.values("turns_total", by="agent") == {"billing": 300}


async def test_turns_are_dropped_by_age(store):
    old, new = report("fail", at=NOON - 100, kept=True), report("fail", kept=True)
    await store.fold(old, new)
    async with store.database.transaction() as db:
        assert make_room(db, Settings(store={"max_age_seconds": 50}).store, NOON, at_most=10) == 1
    assert turns.load(store.database.reader, new.turn_id)


def test_a_newer_store_is_refused(tmp_path):
    sqlite3.connect(tmp_path / "store.db").execute("PRAGMA user_version = 99").connection.close()
    with pytest.raises(UserError, match=r"format 99.*upgrade"):
        Database(tmp_path)


def test_values_that_json_lacks_do_not_cost_the_record():
    result = {"half": "\ud83d", "nan": float("nan"), "huge": 10**30, (1, 2): {3}, "nul": "\0"}
    turn = Turn(trace_id="a", turn_id="b", tool_calls=[ToolCall("tool", result=result)])
    back = decode_evidence(encode(Evidence(turn, []))).turn.tool_calls[0].result
    assert back == {"half": "\ufffd", "nan": None, "huge": 10**30, "[1, 2]": [3], "nul": "\0"}


def test_an_sqlite_too_old_to_count_in_is_refused_at_the_start(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(UserError, match=r"SQLite .* 3\.35 or later"):
        Database(tmp_path)
