"""Counts one agent's turns between steps. This runs for every turn, so it leaves what it can to the step."""

import sys
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from operator import attrgetter

from spanjudge.daemon.records import Counts, Origin, Outcome, Report
from spanjudge.daemon.watch.history import History
from spanjudge.daemon.watch.likelihood import MAX_EXAMPLES, Count, Example, Stretch, best_examples
from spanjudge.daemon.watch.signals import MEASURES, Signal, key_of, measures_of
from spanjudge.daemon.watch.slices import Slice
from spanjudge.daemon.watch.users import Users
from spanjudge.judges.verdict import Result

MAX_SIGNALS = 600
ROOM_FOR_JUDGES = 100
"""Beyond `MAX_SIGNALS`, so that tools can't crowd them out."""
MEASURED_IN_A_ROUND = 300
"""A busier agent's measures are taken from a sample of its users."""
FAILED_PRIORITY = 5
_said = attrgetter("judge", "version", "result")

Counted = Iterator[tuple[str, Slice, Stretch]]
"""Each signal's key, with its count in a slice. The whole agent's come first."""


class _Alike:
    """Turns with the same results and weight. Most turns are like many others, so their passes are counted together."""

    def __init__(self, said: tuple[tuple[str, str, Result | None], ...]) -> None:
        self.passed = [(judge, version) for judge, version, result in said if result is Result.PASS]
        self.failed = [index for index, (_, _, result) in enumerate(said) if result is Result.FAIL]
        self.tools: defaultdict[Slice, list[str]] = defaultdict(list)
        """For each turn, the empty name and each tool that it called."""


class _Measured:
    def __init__(self) -> None:
        self.signals: defaultdict[str, Stretch] = defaultdict(Stretch)
        self.turns = 0.0
        self.examples: list[tuple[Example, tuple[str, ...]]] = []
        """Some turns, with the tools that each called."""


class TurnCounter:
    def __init__(self, history: History, users: Users) -> None:
        self._history, self._users = history, users
        self._alike: dict[tuple[object, tuple[str, ...], float], _Alike] = {}
        self._judged: defaultdict[Slice, defaultdict[str, Stretch]] = defaultdict(lambda: defaultdict(Stretch))
        self._measured: defaultdict[Slice, _Measured] = defaultdict(_Measured)
        self._stride, self._turns = 1, 0
        self.crowded = False
        """A signal has found no room."""
        self.index()

    def index(self) -> None:
        """Call it when signals have been forgotten."""
        self._keys = {(s.name, s.version, s.tool, s.falls): key for key, s in self._history.signals.items()}
        self._blames_tools = {(name, version) for name, version, tool, _ in self._keys if tool}

    def add(self, report: Report, origin: Origin, max_slices: int, absence: float) -> bool:
        """Returns whether the turn failed."""
        history, counts, at = self._history, report.counts, report.at
        spent = self._users.failed_before(origin.who)
        said = tuple(map(_said, report.outcomes))
        if (alike := self._alike.get(key := (said, spent, report.weight))) is None:
            alike = self._alike[key] = _Alike(said)
        failed = bool(alike.failed)
        who = "" if report.subject.traffic == "canary" else self._users.identify(origin.who, at, failed)
        called = ("", *filter(None, dict(counts.calls))) if counts else ("",)
        parts = history.enter(origin.slices, at, FAILED_PRIORITY if failed else 1, max_slices, absence)
        for part in parts:
            alike.tools[part] += called if part.by_tool else ("",)
        for index in alike.failed:
            self._fail(report, report.outcomes[index], who, called, parts, spent)
        if counts is not None:
            history.turns += 1
            self._turns += 1
            stride = max(self._stride, self._turns // MEASURED_IN_A_ROUND + 1)
            if stride == 1 or zlib.crc32((who or report.turn_id).encode()) % stride == 0:
                self._measure(report, counts, self._users.weight(who), called, parts)
        return failed

    def judged(self, now: float) -> Counted:
        for (_, spent, weight), alike in self._alike.items():
            blaming = [judge for judge in alike.passed if judge in self._blames_tools]
            for part, tools in alike.tools.items():
                steps = self._judged[part]
                for tool, turns in Counter(tools).items():
                    for judge in blaming if tool else alike.passed:
                        if key := self._keys.get((*judge, tool, False)) or (not tool and self._new(now, *judge)):
                            step = steps[key]
                            step.turns += turns * weight
                            step.trials += 0 if key in spent else turns
        self._alike.clear()
        for part in sorted(self._judged, key=lambda part: part.slice_key):
            yield from ((key, part, step) for key, step in self._judged.pop(part).items())

    def measured(self) -> Counted:
        measured, self._measured = self._measured, defaultdict(_Measured)
        self._stride, self._turns = self._turns // MEASURED_IN_A_ROUND + 1, 0
        tools = [tool for name, _, tool, falls in self._keys if falls and name == "tool_use"]
        for part, counts in measured.items():
            for tool in tools if part.by_tool else ():
                turns, used = counts.turns, counts.signals[self._keys["tool_use", None, tool, False]]
                used.trials = used.turns = turns
                unused = Stretch(turns, max(turns - used.hits, 0.0), turns, used.total)
                unused.examples = tuple([example for example, called in counts.examples if tool not in called])
                counts.signals[self._keys["tool_use", None, tool, True]] = unused
            yield from ((key, part, step) for key, step in counts.signals.items())

    def _fail(
        self,
        report: Report,
        fail: Outcome,
        who: str,
        called: tuple[str, ...],
        parts: list[Slice],
        spent: tuple[str, ...],
    ) -> None:
        """It is a hit for the judge and the tools that it blames, and a pass for the other tools."""
        for tool in called:
            hit = not tool or tool in fail.tools
            key = self._keys.get((fail.judge, fail.version, tool, False))
            if not (key := key or (self._new(report.at, fail.judge, fail.version, tool) if hit else None)):
                continue
            trial = float(key not in spent)
            count = Count(trial, trial * hit, report.weight, report.weight * hit)
            if count.hits:
                self._users.note_fail(who, key)
            for part in parts:
                if part.by_tool or not tool:
                    _add(step := self._judged[part][key], count, report)
                    if hit:
                        step.began = min(step.began, report.at)

    def _measure(
        self, report: Report, counts: Counts, weight: float, called: tuple[str, ...], parts: list[Slice]
    ) -> None:
        values, now = [], report.at
        for name, tool, value in measures_of(counts):
            measure = MEASURES[name]
            for falls in (False, True) if measure.rises and measure.falls else (measure.falls,):
                if key := self._keys.get((name, None, tool, falls)) or self._new(now, name, None, tool, falls):
                    signal = self._history.signals[key]
                    signal.seen = now
                    hit = bool(value) if measure.unit == "share" else signal.is_hit(value)
                    if hit is not None and not (falls and measure.unit == "share"):
                        values.append((key, tool, Count(weight, hit * weight, weight, value * weight)))
        for part in parts:
            measured = self._measured[part]
            measured.turns += weight
            if part.by_tool and len(measured.examples) < MAX_EXAMPLES:
                measured.examples.append((example_of(report), called))
            for key, tool, count in values:
                if part.by_tool or not tool:
                    _add(measured.signals[key], count, report)

    def _new(self, now: float, name: str, version: str | None, tool: str = "", falls: bool = False) -> str | None:
        history = self._history
        paired = falls and (name, version, tool, False) in self._keys  # A tool's use is watched both ways or neither.
        if len(history.signals) >= MAX_SIGNALS + (0 if tool else ROOM_FOR_JUDGES) and not paired:
            self.crowded = True
            return None
        name, version, tool = sys.intern(name), version and sys.intern(version), sys.intern(tool)
        signal = Signal(name, version, tool, falls, now, now)
        key = self._keys[name, version, tool, falls] = signal.key
        history.signals[key] = signal
        # Some signals have a history before their first hit: the tool was not called, or was never to blame.
        if version is None and name == "tool_use":
            turns = min(history.turns, 1000.0)
            history.whole.usual[key] = Count(turns, turns * falls, turns, 0.0)
        elif version is not None and tool:
            self._blames_tools.add((name, version))
            judged, use = (history.whole.usual.get(k) for k in (signal.overall_key, key_of("tool_use", None, tool)))
            if judged and use:
                turns = min(judged.trials * use.rate, use.hits)
                history.whole.usual[key] = Count(turns, 0.0, turns, 0.0)
        return key


def example_of(report: Report) -> Example:
    return bool(report.evidence), report.turn_id


def _add(step: Stretch, count: Count, report: Report) -> None:
    step.add(count)
    if count.hits and (len(step.examples) < MAX_EXAMPLES or (report.evidence and not step.examples[-1][0])):
        step.examples = best_examples((*step.examples, example_of(report)))
