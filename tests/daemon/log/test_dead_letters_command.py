import asyncio
import json
import subprocess

import pytest

from spanjudge.daemon.log.protocol import Topic
from spanjudge.daemon.records import DeadLetter, encode
from tests.support.logs import values
from tests.support.places import SPANJUDGE


async def dead_letters(*arguments):
    command = [SPANJUDGE, "dead-letters", *arguments]
    return await asyncio.to_thread(subprocess.run, command, capture_output=True, text=True)


@pytest.fixture
def config(request, kind, tmp_path):
    settings = {"kafka": request.getfixturevalue("kafka_settings")} if kind == "kafka" else {"data": str(tmp_path)}
    (tmp_path / "config.yaml").write_text(json.dumps(settings))
    return "--config", tmp_path / "config.yaml"


async def test_letters_are_listed_without_their_content_and_retried_once(open_log, config):
    log = await open_log()
    letters = [
        DeadLetter("evaluator", "KeyError('\x1b[2J')", Topic.SPANS, 0, b"unredacted", "ab" * 16),
        DeadLetter("judge", "ValueError()", Topic.TASKS, 0, b"task"),
    ]
    await log.append(Topic.DEAD_LETTERS, [(0, encode(letter)) for letter in letters])

    listing = (await dead_letters(*config)).stdout
    assert f"evaluator  {'ab' * 16}  KeyError('\\x1b[2J')\n" in listing
    assert "2 dead letters." in listing
    assert "unredacted" not in listing

    retried = (await dead_letters("retry", "--json", *config)).stdout
    assert [json.loads(line)["stage"] for line in retried.splitlines()] == ["evaluator", "judge"]
    assert (await dead_letters("retry", *config)).stdout == "No dead letters.\n"
    assert (await values(log, Topic.SPANS), await values(log, Topic.TASKS)) == ([b"unredacted"], [b"task"])


async def test_a_place_with_no_log_does_not_pass_for_one_with_no_letters(kind, config):
    done = await dead_letters(*config)
    assert done.returncode == 2
    assert {"sqlite": "holds no log.db", "kafka": "Kafka has no topic"}[kind] in done.stderr


async def test_a_damaged_letter_is_shown_and_kept(open_sqlite, tmp_path):
    await (await open_sqlite()).append(Topic.DEAD_LETTERS, [(0, b"junk")])
    await dead_letters("retry", "--data", tmp_path)
    assert "the letter is damaged" in (await dead_letters("list", "--data", tmp_path)).stdout
