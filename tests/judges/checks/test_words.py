import re

import pytest

from spanjudge.judges.checks.words import any_of

CHOICES = r"\bsum|total|\bowe\b|\bs?he\b|\btäglich|月"


@pytest.mark.parametrize("text", ["sum", "a sum", "consume", "ésum", "subtotal", "owed", "he", "the", "täglich", "3月"])
def test_any_of_finds_what_the_pattern_as_written_finds(text):
    assert any_of(CHOICES).findall(text) == re.findall(CHOICES, text)


def test_what_must_follow_holds_for_every_choice():
    assert any_of(r"\bsum|total", then=":").findall("sum total sum: total:") == ["sum:", "total:"]
