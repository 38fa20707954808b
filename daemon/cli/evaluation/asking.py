"""Where the model judges get their answers: a live model behind a cache, or a Batch file."""

import asyncio
import hashlib
import math
import os
import random
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from spanjudge.daemon.cli.evaluation.judging import Trial, ask_models
from spanjudge.daemon.cli.terminal import progress
from spanjudge.daemon.config import Settings
from spanjudge.judges.model.cache import CachedModel
from spanjudge.judges.model.chat import unanswered
from spanjudge.judges.model.client import Models
from spanjudge.judges.panel import Panel
from spanjudge.judges.protocol import Answer, Model, ModelUnavailable, Question

PATIENCE_SECONDS = {"rate_limited": 120.0, "refused": 0.0, "quota": 0.0}
OTHER_PATIENCE_SECONDS = 20.0
FIRST_PAUSE_SECONDS = 0.5
LOST_IN_A_ROW = 3
"""One question that is never answered may be at fault itself. This many are an outage."""


class RetryingModel:
    """Waits out an outage for a while, and stops asking once it is clear that the model is gone."""

    def __init__(self, model: Model) -> None:
        self.name = model.name
        self._model = model
        self._lost: list[ModelUnavailable] = []

    async def ask(self, question: Question) -> Answer:
        if len(self._lost) < LOST_IN_A_ROW:
            try:
                answer = await self._retry(question)
            except ModelUnavailable as error:
                self._lost.append(error)
            else:
                self._lost.clear()
                return answer
        return unanswered(self.name, question, self._lost[-1].cause, str(self._lost[-1]))

    async def _retry(self, question: Question) -> Answer:
        pause, first_failure = FIRST_PAUSE_SECONDS, math.inf
        while True:
            try:
                return await self._model.ask(question)
            except ModelUnavailable as error:
                first_failure = min(first_failure, time.monotonic())
                wait = max(error.retry_after or 0, pause * random.uniform(0.5, 1))
                if time.monotonic() + wait > first_failure + PATIENCE_SECONDS.get(error.cause, OTHER_PATIENCE_SECONDS):
                    raise
            await asyncio.sleep(wait)
            pause *= 2


async def ask_live(
    trials: Sequence[Trial], panel: Panel, settings: Settings, concurrency: int, cache: bool = True
) -> None:
    async with Models(settings.model) as models:
        guarded: dict[str, Model] = {}

        def model_for(judge: str) -> Model:
            model = models.for_judge(judge)
            if model.name not in guarded:
                retrying = RetryingModel(model)
                guarded[model.name] = CachedModel(retrying, _cache_folder(settings)) if cache else retrying
            return guarded[model.name]

        await ask_with(model_for, trials, panel, settings, concurrency)


async def ask_with(
    model_for: Callable[[str], Model], trials: Sequence[Trial], panel: Panel, settings: Settings, concurrency: int = 1
) -> None:
    if questions := sum(len(trial.awaiting) for trial in trials):
        with progress("Asking the judge", questions) as advance:
            await ask_models(trials, panel, settings, model_for, concurrency, advance)


def _cache_folder(settings: Settings) -> Path:
    """One for each server, since two may give the same name to different models."""
    server = os.environ.get("OPENAI_BASE_URL") or os.environ.get("AZURE_OPENAI_ENDPOINT", "")
    return settings.data / "replies" / hashlib.sha256(os.fsencode(server)).hexdigest()[:12]
