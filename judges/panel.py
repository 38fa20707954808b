"""The judges that a configuration calls for, run the same way by the daemon and on files."""

import difflib
from collections import Counter
from collections.abc import Collection, Iterable, Sequence

from spanjudge.collectors.errors import InputError
from spanjudge.collectors.turn import Case, Turn
from spanjudge.judges.checks import checks
from spanjudge.judges.checks.abstaining import only_a_part
from spanjudge.judges.checks.phrases import phrasebook
from spanjudge.judges.checks.tool_errors import reading_each_call_once
from spanjudge.judges.exemptions import Exemption, overlook
from spanjudge.judges.feedback import UserFeedback
from spanjudge.judges.model import model_judges
from spanjudge.judges.model.goals import GoalCompletion
from spanjudge.judges.model.settings import ModelSettings
from spanjudge.judges.plugins import plugins
from spanjudge.judges.protocol import Judge, Model, ModelJudge, ModelUnavailable, Traits
from spanjudge.judges.reference import reference_judges
from spanjudge.judges.reference.answer import TRACE_CORRECTNESS, wants_trace_correctness
from spanjudge.judges.reference.cases import load_references
from spanjudge.judges.rules.judge import RuleJudge
from spanjudge.judges.settings import JudgeSettings
from spanjudge.judges.verdict import Result, Verdict

CRASHED = "crashed"
"""The cause of an `error` verdict from a judge that raised."""

Opinion = tuple[list[Verdict], list[ModelJudge]]
"""The verdicts that need no model, and the judges that the turn's references leave for a model to decide."""


def unknown_judge(name: str, known: Iterable[str]) -> str:
    known = sorted(known)
    close = difflib.get_close_matches(name, known, n=1)
    return f"there is no judge {name!r}; " + (f"did you mean {close[0]}?" if close else f"there are {', '.join(known)}")


def called_for(case: Case) -> list[str]:
    """The model judges that a reference is written for."""
    wanted = {TRACE_CORRECTNESS: wants_trace_correctness(case), GoalCompletion.name: case.goal or case.success_criteria}
    return [name for name in wanted if wanted[name]]


def _traits(judge: Judge | ModelJudge) -> Traits:
    return getattr(judge, "traits", Traits())


def _built_in(settings: JudgeSettings) -> list[Judge]:
    """A check that came after the first release gives way to a user's judge that already had its name."""
    taken = {*(plugin.name for plugin in plugins()), *(rubric.name for rubric in settings.rubrics)}
    return [check for check in checks(settings.checks) if not (check.name in taken and _traits(check).only_when_named)]


class Panel:
    """Every verdict that leaves a panel carries its judge's name and version, and has had exemptions applied."""

    def __init__(self, settings: JudgeSettings, model: ModelSettings, only: Collection[str] | None = None) -> None:
        """`only` names the judges to run, in place of those that the settings turn on."""
        local = [*_built_in(settings), *plugins(), *map(RuleJudge, settings.rules)]
        references = reference_judges(settings.references, settings.thresholds)
        asking = model_judges(model, settings.rubrics, settings.thresholds)
        everyone: list[Judge | ModelJudge] = [*local, *references, *asking]
        if all(judge.name != UserFeedback.name for judge in everyone):
            everyone.append(UserFeedback())
        for name, count in Counter(judge.name for judge in everyone).items():
            if count > 1:
                raise InputError(f"two judges are named {name}")
        self.known = {judge.name: judge for judge in everyone}
        self.traits: dict[str, Traits] = {judge.name: _traits(judge) for judge in everyone}
        for name in only or ():
            if name not in self.known:
                raise InputError(unknown_judge(name, self.known))

        allowed = set(self.known) - set(settings.disabled) if only is None else set(only)
        chosen = {*settings.sampled, *(rubric.name for rubric in settings.rubrics)} if only is None else allowed
        self._askable = {
            name: judge
            for name, judge in self.known.items()
            if isinstance(judge, ModelJudge) and name in allowed and model.name_for(name)
        }
        self.checks = [judge for judge in local if judge.name in allowed]
        self.references = [judge for judge in references if judge.name in allowed]
        self.sampled = [judge for judge in asking if judge.name in chosen and judge.name in self._askable]
        """The model judges that are on. Empty until a model is named."""
        self.reference_file = load_references(settings.references.file) if settings.references.file else None
        self._versions = {name: judge.version for name, judge in self.known.items()}
        for judge in references:
            if judge.name in self._askable:  # It passes with a model what it would fail without.
                self._versions[judge.name] += f"-{model.name_for(judge.name)}"
        self._phrasebook = phrasebook(settings.checks.phrases)
        self._exemptions: dict[str, list[Exemption]] = {}
        for exemption in settings.exemptions:
            self._exemptions.setdefault(exemption.judge, []).append(exemption)

    def may_ask(self, name: str) -> bool:
        """Whether this model judge is on, or a turn's reference can turn it on."""
        return name == TRACE_CORRECTNESS or self.known[name] in self.sampled

    def prepare(self) -> None:
        """Compiles the phrases now, which would hold up the first turn for a tenth of a second."""
        self._phrasebook.read("")

    def with_references(self, turn: Turn) -> Turn:
        return self.reference_file.attach(turn) if self.reference_file else turn

    def judge(self, turn: Turn) -> Opinion:
        return self.judge_each([turn])[0]

    def judge_each(self, turns: Sequence[Turn]) -> list[Opinion]:
        """Check by check rather than turn by turn, which is quicker: each check's code stays in the CPU's caches."""
        with reading_each_call_once():
            by_check = [[self.run(judge, turn) for turn in turns] for judge in self.checks]
        return [self._add_references(turn, verdicts) for turn, *verdicts in zip(turns, *by_check, strict=True)]

    def _add_references(self, turn: Turn, verdicts: list[Verdict]) -> Opinion:
        undecided: list[ModelJudge] = []
        if turn.case is None:
            return verdicts, undecided
        for judge in self.references:
            if (asking := self._askable.get(judge.name)) is None:
                verdicts.append(self.run(judge, turn))
            elif (verdict := self.settle(asking, turn)) is None:
                undecided.append(asking)
            else:
                verdicts.append(verdict)
        if wants_trace_correctness(turn.case) and TRACE_CORRECTNESS in self._askable:
            undecided.append(self._askable[TRACE_CORRECTNESS])
        return verdicts, undecided

    def run(self, judge: Judge, turn: Turn) -> Verdict:
        try:
            excused = self._excused(judge, turn) if self._exemptions else None
            return self._finish(judge, turn, excused or judge.judge(turn))
        except Exception as error:
            return self._crashed(judge, error)

    def settle(self, judge: ModelJudge, turn: Turn) -> Verdict | None:
        """None when the model must be asked."""
        try:
            verdict = self._excused(judge, turn) or judge.settle(turn) or only_a_part(turn)
            return None if verdict is None else self._finish(judge, turn, verdict)
        except Exception as error:
            return self._crashed(judge, error)

    async def ask(self, judge: ModelJudge, turn: Turn, model: Model) -> Verdict:
        """Asks the model only if `settle` leaves the turn open. Lets `ModelUnavailable` through."""
        if verdict := self.settle(judge, turn):
            return verdict
        try:
            return self._finish(judge, turn, await judge.ask(turn, model))
        except ModelUnavailable:
            raise
        except Exception as error:
            return self._crashed(judge, error)

    def error(self, judge: Judge | ModelJudge, cause: str, reason: str) -> Verdict:
        return Verdict(Result.ERROR, reason=reason, cause=cause, judge=judge.name, version=self._versions[judge.name])

    def _crashed(self, judge: Judge | ModelJudge, error: Exception) -> Verdict:
        return self.error(judge, CRASHED, f"The judge raised {type(error).__name__}: {error}"[:500])

    def _excused(self, judge: Judge | ModelJudge, turn: Turn) -> Verdict | None:
        for exemption in self._exemptions.get(judge.name, ()):
            if not exemption.names_faults and exemption.covers_turn(turn):
                reason = "The configuration exempts this turn."
                return Verdict(Result.NOT_APPLICABLE, reason=reason, cause="exempt", exempted=1)
        return None

    def _finish(self, judge: Judge | ModelJudge, turn: Turn, verdict: Verdict) -> Verdict:
        if verdict.faults and judge.name in self._exemptions:
            overlook(verdict, [e for e in self._exemptions[judge.name] if e.covers_turn(turn)])
        if turn.gaps and (abstention := only_a_part(turn)) and verdict.result == Result.PASS:
            verdict = abstention
        verdict.judge, verdict.version = judge.name, self._versions[judge.name]
        return verdict
