"""Judges from other packages."""

import functools
import re
from dataclasses import dataclass
from importlib.metadata import entry_points

import msgspec

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.turn import Turn
from spanjudge.judges.protocol import Judge
from spanjudge.judges.selectors import JUDGE_NAME
from spanjudge.judges.verdict import RATED, Verdict

GROUP = "spanjudge.judges"


@dataclass(frozen=True)
class _Checked:
    """Raises for a verdict that is unfit to count, or that could be written but never read back."""

    name: str
    version: str
    plugin: Judge

    def judge(self, turn: Turn) -> Verdict:
        verdict = msgspec.convert(msgspec.to_builtins(self.plugin.judge(turn), str_keys=True, enc_hook=repr), Verdict)
        if verdict.result in RATED and not (verdict.score is not None and 0 <= verdict.score <= 1):
            raise ValueError(f"a pass or a fail needs a score from 0 to 1, not {verdict.score!r}")
        return verdict


@functools.cache
def plugins() -> tuple[Judge, ...]:
    """Each entry point names a class or a function that, called with nothing, gives a judge."""
    found = []
    for point in entry_points(group=GROUP):
        try:
            judge = point.load()()
        except Exception as error:
            raise InputError(f"the judge plug-in {point.value} did not load: {error!r}") from error
        if not (isinstance(judge, Judge) and isinstance(judge.name, str) and isinstance(judge.version, str)):
            raise InputError(f"the judge plug-in {point.value} needs a `name` and a `version` as text, and `judge`")
        if not re.fullmatch(JUDGE_NAME, judge.name):
            raise InputError(f"the judge plug-in {point.value} needs a name of lower-case letters, digits and `_`")
        found.append(_Checked(judge.name, judge.version, judge))
    return tuple(found)
