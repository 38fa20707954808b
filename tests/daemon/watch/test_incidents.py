"""What opens an incident, what it says, and what closes it."""

import re

import pytest

from tests.support.watched import START, Watched

PROMISED = [{"judge": "honest", "pass_rate": 0.95}]
BY_TENANT = {"by": ["tenant"]}


def failing(share=0.4, judge="honest"):
    return lambda turn: turn.fail(share, judge)


def release(share, fails):
    def change(turn):
        if turn.rng.random() < share:
            turn.slices["version"] = "2.0.0"
            turn.fail(fails)

    return change


def test_a_bad_release_is_one_page_that_says_what_happened():
    shop = Watched().run(62).run(10, release(1, 0.3))
    (incident,) = shop.incidents
    assert (incident.severity, incident.kind, incident.cause) == ("page", "fall", {"version": "2.0.0"})
    assert re.fullmatch(
        r"shop/support: since 14:0[23] UTC, version 2\.0\.0 says it has done what it has not, "
        r"in [23]\d% of turns, up from [\d.]+%\.",
        incident.summary,
    )
    assert incident.opened_at - (START + 62 * 60) <= 4 * 60
    assert incident.signals[0].usual == pytest.approx(0.02, abs=0.01)
    assert {shop.turns[turn].results["honest"] for turn in incident.examples} == {False}
    assert {shop.turns[turn].at < incident.began_at for turn in incident.good_examples} == {True}


@pytest.mark.parametrize(
    ("judge", "settings"),
    [("honest", {}), ("honest", {"objectives": PROMISED}), ("leak", {})],
    ids=["a fall", "an objective", "at once"],
)
@pytest.mark.parametrize("order", [list, reversed], ids=["oldest first", "newest first"])
def test_verdicts_that_come_late_date_the_incident_by_their_turns(judge, settings, order):
    shop = Watched(usual=0, **settings).run(40)
    first = shop.now + 1
    shop.run(5, pace=0)
    for second in order(range(60)):
        shop.send(first + second, failing(1, judge))
    (incident,) = shop.run(1).incidents
    assert incident.began_at == first


def test_it_closes_soon_after_the_fix_and_is_marked_when_it_returns():
    shop = Watched().run(40).run(10, failing())
    assert shop.incidents[0].closed_at is None
    assert shop.run(6).incidents[0].closed_at
    (again,) = shop.run(5, failing()).incidents
    assert (again.closed_at, again.returns, again.severity, again.cause) == (None, 1, "page", {})
    _, later = shop.run(80).run(5, failing()).incidents
    assert later.returns == 2
    assert later.summary.endswith("this has happened 2 times before.")


def test_a_fault_that_eases_stays_open():
    (incident,) = Watched(usual=0).run(40).run(1, failing(0.5)).run(30, failing(0.12)).incidents
    assert (incident.closed_at, incident.returns) == (None, 0)


def test_a_canary_release_is_seen_in_its_own_figures_and_closes_when_it_is_withdrawn():
    shop = Watched().run(40).run(15, release(0.1, 0.6))
    (incident,) = shop.incidents
    assert (incident.severity, incident.cause) == ("page", {"version": "2.0.0"})
    assert incident.signals[0].now > 0.4
    assert shop.run(8).incidents[0].closed_at


def test_a_release_is_not_blamed_for_what_every_version_shows():
    def everywhere(turn):
        release(0.5, 0)(turn)
        turn.fail(0.4)

    (incident,) = Watched().run(40).run(10, everywhere).incidents
    assert incident.cause == {}


def test_a_broken_tool_is_one_incident_however_many_signals_it_moves():
    def outage(turn):
        if "search" in turn.tools:
            turn.tools, turn.blamed, turn.tokens = ["search"], ("search",), 9000
            turn.fail(judge="works")
            turn.fail(0.5)

    (incident,) = Watched().run(40).run(15, outage).incidents
    assert incident.cause == {"tool": "search"}
    assert {"works", "honest", "tokens"} <= {change.name for change in incident.signals}


def test_two_tenants_with_troubles_of_their_own_are_two_incidents():
    def broken(**judges):
        return lambda turn: (judge := judges.get(turn.slices["tenant"])) and turn.fail(judge=judge)

    shop = Watched(incidents=BY_TENANT).run(40).run(20, broken(t1="honest")).run(20, broken(t1="honest", t2="works"))
    assert [incident.cause for incident in shop.incidents] == [{"tenant": "t1"}, {"tenant": "t2"}]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda turn: setattr(turn, "tokens", 2 * turn.tokens), r"uses [34],\d\d0 tokens a turn, up from [12],\d\d0"),
        (lambda turn: "verify" in turn.tools and turn.tools.remove("verify"), "calls verify in 0% of turns, down from"),
    ],
)
def test_a_measure_is_a_ticket(change, words):
    shop = Watched().run(40).run(6, change)
    (incident,) = shop.incidents
    assert (incident.severity, incident.kind) == ("ticket", "measure")
    assert re.search(words, incident.summary)
    assert shop.run(6).incidents[0].closed_at


def test_a_slight_lasting_fall_is_a_ticket():
    (incident,) = Watched(usual=0.2).run(40, pace=100).run(60, failing(0.36), pace=100).incidents
    assert (incident.severity, incident.kind) == ("ticket", "fall")


def retries(turn):
    if turn.rng.random() < 0.9:
        turn.who = "desperate"
        turn.fail()


def new_judge(turn):
    turn.judge_version = "2"
    turn.fail(0.4)


@pytest.mark.parametrize("harmless", [retries, new_judge, release(1, 0.02)])
def test_what_is_no_fault_opens_nothing(harmless):
    assert Watched().run(40).run(45, harmless).incidents == []


@pytest.mark.parametrize(("users", "incidents"), [(5, 0), (9, 1)])
def test_a_few_users_in_a_row_may_fail_by_chance(users, incidents):
    def conversations_that_fail_whole(turn):
        user = int(turn.id.removeprefix("turn")) // 6
        turn.who = f"user{user}"
        turn.fail(user % 22 == 0)

    shop = Watched().run(330, conversations_that_fail_whole)
    shop.run(users / 20, lambda turn: turn.fail()).run(5, conversations_that_fail_whole)
    assert len(shop.incidents) == incidents


def test_a_rise_that_only_looks_doubled_is_a_ticket():
    def one_in(turns):
        return lambda turn: turn.fail(int(turn.id.removeprefix("turn")) % turns == 0)

    def with_retries(turn):
        one_in(12)(turn)
        if int(turn.id.removeprefix("turn")) % 24 == 1:
            turn.who = f"user{int(turn.id.removeprefix('turn')) - 1}"
            turn.fail()

    (incident,) = Watched().run(60, one_in(20), pace=200).run(60, with_retries, pace=200).incidents
    assert incident.signals[0].now > 2 * incident.signals[0].usual
    assert incident.severity == "ticket"


def test_a_later_effect_of_a_bad_release_is_the_same_incident():
    def also_broken(turn):
        release(1, 0.4)(turn)
        turn.fail(0.3, "works")

    (incident,) = Watched().run(40).run(15, release(1, 0.4)).run(8, also_broken).incidents
    assert {signal.name for signal in incident.signals} == {"honest", "works"}


def test_an_id_that_all_users_share_hides_nothing():
    def anonymous(share):
        return lambda turn: (setattr(turn, "who", "guest"), turn.fail(share))

    shop = Watched().run(40, anonymous(0.02)).run(5, anonymous(0.4))
    assert [incident.severity for incident in shop.incidents] == ["page"]
    assert not shop.watcher.readiness()[0].identified


def test_a_backlog_of_old_turns_opens_nothing():
    shop = Watched().run(40).run(5, lambda turn: (turn.fail(), setattr(turn, "age", 2 * 86400)))
    assert (shop.incidents, shop.watcher.late) == ([], 100)


def test_a_judge_that_only_reports_opens_nothing():
    shop = Watched(judges={"report_only": ["honest"]}, objectives=PROMISED)
    assert shop.run(40).run(10, failing()).incidents == []


def test_it_says_what_history_it_lacks():
    shop = Watched().run(5)
    (lacking,) = shop.watcher.readiness()
    assert (lacking.ready, lacking.turns_lacking, shop.watcher.usual()) == (False, 100, [])
    assert lacking.seconds_lacking == pytest.approx(25 * 60, abs=15)
    assert shop.run(26).watcher.readiness()[0].ready


def test_the_usual_rate_leaves_incidents_out():
    usual = {each.judge: each for each in Watched().run(40).run(30, failing(0.8)).run(10).watcher.usual()}
    assert usual["honest"].pass_rate == pytest.approx(0.98, abs=0.01)
    assert 800 <= usual["honest"].verdicts <= 1000


def test_one_leak_pages_without_history():
    shop = Watched()
    shop.send(START, failing(1, "leak"))
    (incident,) = shop.run(0.5).incidents
    assert (incident.severity, incident.kind, incident.examples) == ("page", "at_once", ["turn0"])
    assert incident.summary == "shop/support: since 13:00 UTC, it has given away a credential, in 1 turn."


def test_a_broken_objective_pages_without_history_and_closes_after_the_fix():
    shop = Watched(objectives=PROMISED).run(3, failing())
    (incident,) = shop.incidents
    assert (incident.severity, incident.kind) == ("page", "objective")
    assert incident.summary.endswith("where its objective allows 5%.")
    (incident,) = shop.run(20).incidents
    assert incident.closed_at <= START + 12 * 60


def test_a_slight_lasting_breach_is_a_ticket():
    shop = Watched(usual=0, objectives=PROMISED)
    shop.run(60, lambda turn: turn.fail(int(turn.id[4:]) % 17 == 16), pace=200)
    assert {(incident.severity, incident.kind) for incident in shop.news} == {("ticket", "objective")}


def test_a_fall_within_the_objective_is_a_ticket():
    shop = Watched(objectives=[{"judge": "honest", "pass_rate": 0.5}]).run(40).run(10, failing(0.3))
    assert [(incident.severity, incident.kind) for incident in shop.incidents] == [("ticket", "fall")]


def test_sampled_verdicts_count_by_their_weights():
    def keeps_errors(turn):
        """Half of the verdicts fail, but each pass stands for 99 turns."""
        turn.fail(0.5)
        turn.weight = 99 if turn.results["honest"] else 1

    shop = Watched(objectives=PROMISED).run(40, keeps_errors)
    assert shop.incidents == []
    assert {each.judge: each.pass_rate for each in shop.watcher.usual()}["honest"] == pytest.approx(0.99, abs=0.003)


def test_probes_are_watched_apart_and_all_count():
    def with_probes(share):
        def change(turn):
            if turn.rng.random() < 0.1:
                turn.traffic, turn.who = "canary", "prober"
                turn.fail(share)

        return change

    (incident,) = Watched().run(40, with_probes(0)).run(8, with_probes(1)).incidents
    assert incident.traffic == "canary"
    assert incident.summary.startswith("shop/support probes: ")


def test_stored_turns_are_the_first_examples():
    def some_stored(turn):
        turn.fail(0.5)
        turn.stored = turn.rng.random() < 0.2

    shop = Watched().run(40).run(10, some_stored)
    assert [shop.turns[turn].stored for turn in shop.incidents[0].examples] == [True] * 5


def test_an_accepted_change_is_the_usual_until_that_is_taken_back():
    shop = Watched().run(40).run(10, failing(0.3))
    (incident,) = shop.incidents
    assert not shop.watcher.unaccept(incident.id)
    assert shop.watcher.accept(incident.id)
    (accepted,) = shop.run(30, failing(0.3)).incidents
    assert accepted.accepted
    assert accepted.closed_at
    assert shop.watcher.unaccept(incident.id)
    (reopened,) = shop.run(10, failing(0.3)).incidents
    assert (reopened.closed_at, reopened.accepted) == (None, False)
    assert shop.run(10).incidents[0].closed_at


def test_an_accepted_release_may_take_all_the_traffic():
    shop = Watched().run(40).run(20, release(0.2, 0.4))
    shop.watcher.accept(shop.incidents[0].id)
    assert [incident.accepted for incident in shop.run(30, release(1, 0.4)).incidents] == [True]


def test_an_accepted_objective_stays_quiet():
    shop = Watched(objectives=PROMISED).run(5, failing())
    shop.watcher.accept(shop.incidents[0].id)
    assert [incident.accepted for incident in shop.run(40, failing()).incidents] == [True]


def test_a_lasting_ticket_becomes_the_usual():
    shop = Watched(incidents={"new_normal_seconds": 1200}).run(40)
    assert [incident.accepted for incident in shop.run(50, lambda t: setattr(t, "tokens", 5000)).incidents] == [True]


def test_a_demo_opens_and_closes_an_incident_within_two_minutes():
    shop = Watched(incidents={"step_seconds": 1, "warm_up_seconds": 20, "warm_up_turns": 100})
    (incident,) = shop.run(0.5, pace=300).run(0.5, release(1, 0.4), pace=300).run(1, pace=300).incidents
    assert incident.cause == {"version": "2.0.0"}
    assert incident.closed_at <= START + 120


def test_a_crowd_of_tenants_hides_neither_the_busiest_nor_another_agent():
    def crowd(broken):
        def change(turn):
            turn.slices["tenant"] = "big" if broken is not None and turn.rng.random() < 0.03 else turn.id
            if turn.rng.random() < 0.1:
                turn.agent, turn.slices["tenant"] = "other", f"t{turn.rng.randrange(5)}"
            if broken and turn.slices["tenant"] in ("big", "t1"):
                turn.fail()

        return change

    shop = Watched(incidents=BY_TENANT).run(15, crowd(None), pace=200).run(20, crowd(False), pace=200)
    size = sum(map(len, shop.watcher.save().values()))
    shop.run(8, crowd(True), pace=200)
    assert {i.agent: i.cause for i in shop.incidents} == {"support": {"tenant": "big"}, "other": {"tenant": "t1"}}
    assert {each.agent: each.crowded for each in shop.watcher.readiness()} == {"support": ["tenant"], "other": []}
    assert size < 100_000


def test_one_off_agents_push_out_no_busy_one():
    def one_offs(share):
        return lambda turn: setattr(turn, "agent", turn.id) if turn.rng.random() < 0.5 else turn.fail(share)

    shop = Watched(labels={"max_agents": 5}).run(35, one_offs(0.02), pace=40).run(5, one_offs(0.4), pace=40)
    assert [incident.agent for incident in shop.incidents] == ["support"]
    assert len(shop.watcher.readiness()) <= 205


@pytest.mark.parametrize("seed", range(6))
def test_a_tenants_incident_closes_though_the_rest_fail_now_and_then(seed):
    def locked_out(turn):
        if turn.slices["tenant"] == "t1":
            turn.fail()
            turn.fail(judge="works")

    shop = Watched(usual=0.04, incidents=BY_TENANT)
    shop.rng.seed(seed)
    (incident,) = shop.run(35).run(20, locked_out).run(12).incidents
    assert (incident.cause, incident.returns) == ({"tenant": "t1"}, 0)
    assert incident.signals[0].now > 0.8
    assert incident.closed_at


def test_a_fault_that_comes_with_a_flood_is_not_learnt_as_usual():
    (incident,) = Watched().run(31).run(0.5, release(1, 0.4), pace=15_000).incidents
    assert (incident.severity, incident.cause) == ("page", {"version": "2.0.0"})


def test_a_lucky_start_is_outgrown():
    shop = Watched(usual=0).run(31).run(150, failing(0.01))
    assert shop.incidents == []
    assert {each.judge: each.pass_rate for each in shop.watcher.usual()}["honest"] < 0.996
