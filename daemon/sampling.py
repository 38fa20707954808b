"""Which turns the model sees. Every choice is blind to how the turn went, and its probability is known.

The evaluator's `Sampler` applies the configured rates. The judge's `Budget` then thins that sample to fit the caps,
because only the judge knows what has really been spent.
"""

import hashlib
import math
from collections import OrderedDict
from typing import NamedTuple

import msgspec

from spanjudge.collectors.turn import Turn
from spanjudge.daemon.config.settings import SamplingSettings

DAY = 86_400
AGENTS_TRACKED = 2_000
HEAD_START = 0.3
"""The part of a daily cap that is there at midnight. The rest is released evenly over the day."""
BRAKING = 0.1
"""The part of a daily cap, just below what has been released, over which the sample rate is lowered."""


class Chance(NamedTuple):
    draw: float
    probability: float
    floor: float = 0.0

    @property
    def won(self) -> bool:
        return self.draw < self.probability


def draw(secret: bytes, key: str) -> float:
    """Uniform in [0, 1). Salted, because the ids that survive a sender's own sampling are not uniform."""
    digest = hashlib.blake2b(key.encode(errors="replace"), digest_size=7, key=secret).digest()
    return (int.from_bytes(digest) >> 3) / 2**53


class Pace:
    """A count of events that fades over `seconds`."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._count, self._at = seconds, 0.0, 0.0

    def add(self, now: float, amount: float = 1.0) -> float:
        if now > self._at:
            self._count *= math.exp((self._at - now) / self._seconds)
            self._at = now
        self._count += amount
        return self._count


class Sampler:
    """Serves one of `partitions` partitions, and so sees that share of each agent's turns."""

    def __init__(self, secret: bytes, partitions: int) -> None:
        self._secret, self._partitions = secret, partitions
        self._paces: OrderedDict[tuple[str, str, str, bool], Pace] = OrderedDict()

    def for_turn(self, settings: SamplingSettings, turn: Turn, now: float) -> Chance:
        """Call it once for every turn. One draw serves all judges, so that they mostly see the same turns."""
        agent = turn.service, turn.environment, turn.agent, bool(turn.case and turn.case.id)
        pace = self._paces.get(agent) or self._paces.setdefault(agent, Pace(300))
        self._paces.move_to_end(agent)
        if len(self._paces) > AGENTS_TRACKED:
            self._paces.popitem(last=False)
        floor = min(1.0, settings.floor_per_minute * 5 / self._partitions / pace.add(now))
        return Chance(draw(self._secret, turn.turn_id), settings.review_rate, floor)

    def for_judge(self, settings: SamplingSettings, judge: str, turn: Turn, chance: Chance) -> Chance:
        rate = _rate(settings, judge, turn)
        return Chance(chance.draw, max(rate, chance.floor), chance.floor) if rate else Chance(chance.draw, 0.0)

    def for_conversation(self, settings: SamplingSettings, judge: str, turn: Turn, conversation: str) -> Chance:
        # No floor: it moves between turns, and a conversation that lost its last turns would be judged unfinished.
        return Chance(draw(self._secret, conversation), _rate(settings, judge, turn))


def _rate(settings: SamplingSettings, judge: str, turn: Turn) -> float:
    return next((rule.rate for rule in settings.rules if rule.selects(judge, turn)), settings.rate)


class Spend(msgspec.Struct):
    day: int = 0
    tokens: float = 0.0
    dollars: float = 0.0


class Budget:
    """One task partition's fixed share of the cluster's caps."""

    def __init__(self, partitions: int, spend: Spend | None = None) -> None:
        self._partitions = partitions
        self.spend = spend or Spend()
        self._offered, self._offered_floor = Pace(60), Pace(60)
        self.throttle = 1.0

    def thin(self, settings: SamplingSettings, chance: Chance, arrived: float, now: float) -> Chance:
        """Call it once for every task. Busy agents give way first, and the floor of quiet ones last."""
        released = HEAD_START + (1 - HEAD_START) * (now % DAY) / DAY
        pressure = min(1.0, max(0.0, 1 - (released - self.used(settings, now)) / BRAKING))
        # Steps by a steady factor, so that neighbouring verdicts weigh about the same at any load.
        throttle, floor_throttle = 1e-6**pressure, min(1.0, 1e-6 ** (5 * pressure - 4))
        if settings.max_per_minute:
            allowed = settings.max_per_minute / self._partitions
            if floors := self._offered_floor.add(arrived, chance.floor / chance.probability):
                floor_throttle = min(floor_throttle, allowed / 2 / floors)
            offered = self._offered.add(arrived)
            if offered > allowed:
                throttle = min(throttle, (allowed - floor_throttle * floors) / offered)
        self.throttle = throttle
        return Chance(chance.draw, max(chance.probability * throttle, chance.floor * floor_throttle))

    def used(self, settings: SamplingSettings, now: float, tokens: float = 0, dollars: float = 0) -> float:
        """The largest part of a daily cap that is spent, or would be with this much more."""
        spend = self._today(now)
        pairs = (spend.tokens + tokens, settings.daily_tokens), (spend.dollars + dollars, settings.daily_dollars)
        return max((spent * self._partitions / cap for spent, cap in pairs if cap), default=0.0)

    def charge(self, now: float, tokens: float, dollars: float) -> None:
        """A negative charge gives back what was reserved and not used."""
        spend = self._today(now)
        spend.tokens, spend.dollars = max(0.0, spend.tokens + tokens), max(0.0, spend.dollars + dollars)

    def _today(self, now: float) -> Spend:
        if self.spend.day < now // DAY:
            self.spend = Spend(int(now // DAY))
        return self.spend
