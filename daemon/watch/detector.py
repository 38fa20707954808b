"""From a step's counts to alarms: a change from the usual, a broken objective, or a fail that pages at once."""

import math
from collections import defaultdict
from collections.abc import Mapping

from spanjudge.daemon.config import Settings
from spanjudge.daemon.records import Agent
from spanjudge.daemon.watch.alarms import Alarm
from spanjudge.daemon.watch.history import MIN_HISTORY, History, Shift, tested_rate
from spanjudge.daemon.watch.likelihood import Count, Stretch, contrast
from spanjudge.daemon.watch.likelihood import evidence as evidence_over
from spanjudge.daemon.watch.objectives import ObjectiveTest
from spanjudge.daemon.watch.signals import Signal
from spanjudge.daemon.watch.slices import RELEASES, WHOLE, Slice
from spanjudge.daemon.watch.turn_counter import Counted
from spanjudge.daemon.watch.users import Users
from spanjudge.judges.protocol import Traits

PROVED = 16.0
"""The evidence that raises an alarm. Each unit more makes a false one two to three times rarer."""
PER_DOUBLING, MOST_DOUBLINGS = 1.25, 4
"""A judge needs more for each doubling of the turns that a user takes: passes then come in clumps, and so do lulls."""
RELEASE_CREDIT, RELEASE_TURNS = 5.0, 300
"""A judge needs less in the first turns of a version or model. Chance has few tries there, and faults are common."""
HISTORY_DOUBT = 4.0
"""The evidence may be this much less when the history's own uncertainty is taken in full."""
MIN_HITS = 5
MEASURE_STEPS = 18
"""A measure must stay changed for this long, since a surge of traffic shifts it for a moment."""


class Detector:
    def __init__(
        self,
        agent: Agent,
        history: History,
        users: Users,
        tests: dict[str, ObjectiveTest],
        settings: Settings,
        traits: Mapping[str, Traits],
    ) -> None:
        self._history, self._users, self._tests, self._settings = history, users, tests, settings.incidents
        self.report_only = frozenset(settings.judges.report_only)
        self._at_once = {judge for judge, each in traits.items() if each.page_at_once}
        self.objectives = {
            each.judge: objective
            for each in settings.objectives
            if (objective := settings.objective(each.judge, *agent[:3])) is not None
        }
        self._need_no_history = (self._at_once | self.objectives.keys()) - self.report_only

    def take(self, counted: Counted, standing: list[Alarm], ready: bool, began: float, now: float) -> list[Alarm]:
        """Gives the counts to the history and the standing alarms. Returns the new alarms, the gravest first."""
        history, warm = self._history, now - self._settings.warm_up_seconds
        alarms = defaultdict(list)
        for alarm in standing:
            if not alarm.over:
                alarms[alarm.signal.key, alarm.slice_key].append(alarm)
        # A fault moves more signals than it sets off, so nothing is learnt while one lasts.
        learning = not any(alarm.is_change for alarm in standing)
        paging = not learning and any(alarm.pages for alarm in standing)

        raised: list[Alarm] = []
        suspects: list[tuple[str, Slice]] = []
        totals: dict[str, tuple[float, float]] = {}
        for key, part, step in counted:
            if (signal := history.signals.get(key)) is None:
                continue
            own = alarms.get((key, part.slice_key), []) if alarms else []
            if part is history.whole:
                totals[key] = signal.trials, signal.hits
                signal.add(step, now, habit=not paging)  # A ticket at the same hour every day is that hour's habit.
            step.began, (step.agent_trials, step.agent_hits) = min(step.began, began), totals[key]
            for alarm in own:
                alarm.take(step, now, self._settings.step_seconds)
                if alarm.over:  # Or the fault that it has recovered from would raise it again.
                    part.runs.pop(key, None)
            if signal.name in self._need_no_history and part is history.whole and signal.is_judge and not signal.tool:
                raised += self._without_history(signal, step, own, ready, now)
            if not ready or (signal.born > warm and signal.is_judge and self._is_new_judge(signal, warm)):
                if not paging:
                    history.learn(key, part, step)
            elif history.take(key, part, step, learning) >= PROVED - RELEASE_CREDIT:
                suspects += [] if any(alarm.is_change for alarm in own) else [(key, part)]

        overall = {key for (key, where), own in alarms.items() if where == WHOLE and any(a.is_change for a in own)}
        for shift in [shift for key, part in suspects if (shift := history.shift(key, part))]:
            if self._is_alarming(shift, shift.signal.key in overall, now):
                raised.append(self.alarm_of(shift, now))
                if shift.slice is history.whole:
                    overall.add(shift.signal.key)
        return sorted(raised, key=lambda alarm: (not alarm.pages, -alarm.evidence))

    def alarm_of(self, shift: Shift, now: float) -> Alarm:
        return Alarm.of(shift, now, self.objectives.get(shift.signal.name) if shift.signal.is_judge else None)

    def _is_new_judge(self, signal: Signal, warm: float) -> bool:
        return self._history.signals.get(signal.overall_key, signal).born > warm

    def _without_history(self, signal: Signal, step: Stretch, own: list[Alarm], ready: bool, now: float) -> list[Alarm]:
        old = next((alarm for alarm in own if not alarm.is_change), None)
        objective = self.objectives.get(signal.name)

        def new(since: Count) -> Alarm:
            usual = self._history.usual(signal.key, self._history.whole) if ready else None
            alarm = Alarm("at_once", signal.bare(), WHOLE, step.began, now, now, since.copy(), usual and usual.copy())
            alarm.examples, alarm.objective = step.examples, objective
            return alarm

        if signal.name in self._at_once or objective is None:
            return [new(step)] if step.total and not old else []
        test = self._tests.get(signal.key) or self._tests.setdefault(signal.key, ObjectiveTest(now))
        test.take(step, objective, now, self._settings.step_seconds)
        broken = test.broken(objective)
        if old:
            old.slight &= broken != "badly"
            if old.over:  # Or the fails of the hours before would have it broken again at once.
                del self._tests[signal.key]
        if old or not broken:
            return []
        alarm = new(test.since)
        alarm.kind, alarm.slight = "objective", broken == "slightly"
        alarm.began, alarm.examples = test.began, test.examples
        return [alarm]

    def _is_alarming(self, shift: Shift, alarmed_overall: bool, now: float) -> bool:
        signal, part, evidence, since, usual = shift
        step_seconds, needed = self._settings.step_seconds, PROVED
        if signal.is_judge:
            if signal.name in self.report_only or signal.name in self._at_once:
                return False
            if part.attribute in RELEASES and part.turns <= RELEASE_TURNS:
                needed -= RELEASE_CREDIT
            if self._evidence_by_user(shift) < needed:
                return False
            needed += PER_DOUBLING * min(math.log2(self._users.turns_each), MOST_DOUBLINGS)
        elif now - since.began < MEASURE_STEPS * step_seconds or part.runs[signal.key][-1].rate < since.rate / 2:
            return False
        if evidence < needed or contrast(since, usual) < needed - HISTORY_DOUBT:
            return False
        if since.hits < MIN_HITS or not _matters(signal, since, usual):
            return False
        if part.attribute:
            return not alarmed_overall or shift.confinement >= PROVED - HISTORY_DOUBT
        if self._is_rollout(shift):
            part.usual[signal.key] = since.times(max(1.0, MIN_HISTORY / since.trials))
            del part.runs[signal.key]
            return False
        return True

    def _evidence_by_user(self, shift: Shift) -> float:
        """Five users in a row may fail by chance, though five turns that are each a first fail almost never do."""
        each = min(self._users.turns_each, 2**MOST_DOUBLINGS)
        return evidence_over(shift.since.by_user(each), tested_rate(shift.signal, shift.usual.by_user(each)))

    def _is_rollout(self, shift: Shift) -> bool:
        """Whether an accepted version or model has only gained traffic, and no version or model has changed."""
        for attribute in RELEASES:
            parts = [part for part in self._history.slices() if part.attribute == attribute]
            if any(part.accepted and part.seen >= shift.since.began for part in parts):
                own = (self._history.shift(shift.signal.key, part) for part in parts)
                return sum(each.evidence for each in own if each) < 0.3 * shift.evidence
        return False


def _matters(signal: Signal, now: Count, usual: Count) -> bool:
    """Whether the figures that people read have moved enough to be worth reading."""
    low, high = (now.mean, usual.mean) if signal.falls else (usual.mean, now.mean)
    if signal.unit != "share":
        return high >= 1.2 * low
    if signal.is_judge:
        return high - low >= 0.01 and (high >= 1.3 * low or high - low >= 0.1)
    return high - low >= 0.02 and (high >= 2 * low or high - low >= 0.25)
