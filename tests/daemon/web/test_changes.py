import random
from types import SimpleNamespace

from spanjudge.daemon.web.changes import in_common, what_changed


def fails(chance, count, start=0, tools="abcd", models="mn", version="1"):
    return [
        SimpleNamespace(at=start + n, tool=chance.choice(tools), model=chance.choice(models), version=version)
        for n in range(count)
    ]


def test_steady_fails_seldom_show_a_change():
    chance = random.Random(1)
    assert sum(bool(what_changed(fails(chance, 300), 0)) for _ in range(200)) <= 4


def test_a_tool_that_takes_over_is_named_with_its_moment():
    chance = random.Random(2)
    (change,) = what_changed(fails(chance, 100) + fails(chance, 60, 100, tools="aaaaaaaaab"), 0)
    assert (change.dimension, change.value) == ("tool", "a")
    assert abs(change.since - 100) <= 5 and change.share_before < 0.35 and change.share > 0.8


def test_with_too_few_fails_before_what_they_share_is_still_named():
    chance = random.Random(4)
    found = fails(chance, 1) + fails(chance, 30, 1, tools="z", version="2")
    assert what_changed(found, 0) == [] and in_common(found) == {"version": "2", "tool": "z"}


def test_a_change_long_before_the_period_or_since_undone_is_not_named():
    chance = random.Random(3)
    released = fails(chance, 100) + fails(chance, 100, 100, version="2")
    assert [change.value for change in what_changed(released, 0)] == ["2"]
    assert what_changed(released, 150) == []
    assert [change.value for change in what_changed(released + fails(chance, 60, 200, version="3"), 0)] == ["3"]
