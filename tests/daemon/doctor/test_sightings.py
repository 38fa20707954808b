import time

import pytest

from spanjudge.daemon.cli.doctor import view
from spanjudge.daemon.diagnosis.findings import diagnose
from spanjudge.daemon.metrics import catalog
from spanjudge.daemon.web.quality_metrics import last_times

AGENT = "shop", "", "support", "real"


@pytest.mark.parametrize(
    ("seen_ago", "turn_ago", "said", "end"),
    [
        (120, 0, "last seen 2 minutes ago", "1 thing to mend."),
        (7200, 0, "over, last seen 2 hours ago", "Nothing to mend."),
        (7200, 7200, "last seen 2 hours ago", "1 thing to mend."),
    ],
    ids=["recent", "cured", "no turn since"],
)
def test_a_finding_is_over_once_turns_have_come_without_it(seen_ago, turn_ago, said, end):
    now = time.time()
    counts = [
        (catalog.TURNS.sample(*AGENT, value=10), now - turn_ago),
        (catalog.GAPS.sample(*AGENT, "sdk", "no_content", value=3), now - seen_ago),
    ]
    text = "\n".join(view.lines([], diagnose([*(sample for sample, _ in counts), *last_times(counts)])))
    assert f"3 turns from sdk, {said}" in text and text.endswith(end)
