import pytest

from spanjudge.judges.checks import checks
from spanjudge.judges.checks.settings import CheckSettings
from tests.support.spans import Recorder


@pytest.fixture
def run():
    return Recorder()


@pytest.fixture(scope="session")
def blamed():
    """Gives the names of the checks that fail a turn."""
    judges = checks(CheckSettings())
    return lambda turn: [judge.name for judge in judges if judge.judge(turn).result in ("fail", "error")]
