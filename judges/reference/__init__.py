"""Judges for turns whose right outcome is known."""

from collections.abc import Mapping

from spanjudge.judges.protocol import Judge
from spanjudge.judges.reference.answer import EXACT_MATCH, F1, AnswerJudge, exact_match, f1
from spanjudge.judges.reference.cascade import ToolArgumentKeys, ToolArgumentValues, ToolName
from spanjudge.judges.reference.retrieval import ToolRetrieval, load_catalog
from spanjudge.judges.reference.settings import ReferenceSettings
from spanjudge.judges.reference.trajectory import ToolTrajectory


def reference_judges(settings: ReferenceSettings, thresholds: Mapping[str, float]) -> list[Judge]:
    catalog = load_catalog(settings.tool_catalog) if settings.tool_catalog else {}
    return [
        ToolName(),
        ToolArgumentKeys(),
        ToolArgumentValues(thresholds.get(ToolArgumentValues.name, 1.0)),
        ToolTrajectory(settings.trajectory),
        AnswerJudge(EXACT_MATCH, exact_match, 1.0),
        AnswerJudge(F1, f1, thresholds.get(F1, 0.8)),
        ToolRetrieval(thresholds.get(ToolRetrieval.name, 1.0), catalog),
    ]
