"""The windows over which rates are given. Each is the current bucket and the whole ones before it."""

import math
from typing import NamedTuple


class Window(NamedTuple):
    seconds: int
    width: int
    """Of its buckets."""
    kept: int
    """How long those are kept."""

    def bucket(self, at: float) -> int:
        return int(at) // self.width * self.width

    def start(self, now: float) -> int:
        return self.bucket(now) + self.width - self.seconds

    def stretches(self, now: float) -> list[tuple[int, int, float]]:
        """The width, start and end of buckets that cover it. A verdict is in one of each width, so few wide ones do."""
        start = self.start(now)
        wider = min((window.width for window in WINDOWS.values() if window.width > self.width), default=self.width)
        seam = math.ceil(start / wider) * wider
        return [(self.width, start, seam), (wider, seam, math.inf)]


WINDOWS = {
    "5m": Window(300, 10, 1800),
    "30m": Window(1800, 60, 4 * 3600),
    "3h": Window(10800, 300, 7 * 86400),
    "24h": Window(86400, 3600, 30 * 86400),
}
FINEST = WINDOWS["5m"].width
TOOL_WINDOW = WINDOWS["30m"]
"""Over which the tool behind a judge's fails is named."""
