"""The judges that ask a language model."""

from collections.abc import Mapping, Sequence

from spanjudge.collectors.errors import InputError
from spanjudge.judges.model.correctness import TraceCorrectness
from spanjudge.judges.model.goals import GoalCompletion
from spanjudge.judges.model.outcome import ToolOutcome
from spanjudge.judges.model.rubric import RubricJudge, shipped_rubrics
from spanjudge.judges.model.selection import ToolSelection
from spanjudge.judges.model.settings import ModelSettings, Rubric
from spanjudge.judges.model.utilization import ToolOutputUtilization
from spanjudge.judges.protocol import ModelJudge


def model_judges(
    settings: ModelSettings, rubrics: Sequence[Rubric], thresholds: Mapping[str, float]
) -> list[ModelJudge]:
    """All of them, whether or not a model is named. A rubric with a shipped rubric's name takes its place."""
    judges: list[ModelJudge] = [
        ToolOutputUtilization(settings),
        ToolSelection(settings),
        ToolOutcome(settings),
        TraceCorrectness(settings),
        GoalCompletion(settings, thresholds.get(GoalCompletion.name, 1.0)),
    ]
    own_names = {rubric.name for rubric in rubrics}
    for rubric in [*(shipped for shipped in shipped_rubrics() if shipped.name not in own_names), *rubrics]:
        if any(judge.name == rubric.name for judge in judges):
            raise InputError(f"two judges are named {rubric.name}: rename the rubric")
        judges.append(RubricJudge(rubric, settings))
    return judges
