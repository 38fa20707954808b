from contextlib import closing

import pytest

from spanjudge.daemon.config import Settings
from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.metrics.windows import WINDOWS
from spanjudge.daemon.records import Counts, Outcome, Report, Subject
from spanjudge.daemon.store import rates
from spanjudge.daemon.store.database import Database
from spanjudge.daemon.store.folding import fold
from spanjudge.judges import Result
from tests.support.scrape import stored_samples

NOON = 1_800_014_400


@pytest.fixture
def database(tmp_path):
    with closing(Database(tmp_path)) as database:
        yield database


async def count_passes(database, times):
    subject, passed = Subject("shop", "", "billing", "real"), Outcome("grounding", "1", Result.PASS, 1.0)
    async with database.transaction() as db:
        fold(db, [Report(f"turn-{at}", at, subject, 1.0, (passed,), Counts(())) for at in times], Settings(), NOON)


async def test_a_window_counts_each_verdict_since_its_start_once_wherever_the_buckets_meet(database):
    times = range(NOON - 90_000, NOON + 4000, 10)
    await count_passes(database, times)
    for now in (NOON - 1, NOON, NOON + 55, NOON + 299, NOON + 1234, NOON + 3599):
        found = stored_samples(database.reader, Settings(), now)
        counted = {each.labels["window"]: each.value for each in found if each.metric is catalog.WINDOW_VERDICTS}
        assert counted == {name: sum(at >= window.start(now) for at in times) for name, window in WINDOWS.items()}


async def test_a_snapshot_hides_a_commit_until_it_ends(database):
    await count_passes(database, [NOON])
    with rates.snapshot(database.reader):
        before = rates.counts(database.reader)
        await count_passes(database, [NOON + 1])
        assert rates.counts(database.reader) == before
    assert rates.counts(database.reader) != before
