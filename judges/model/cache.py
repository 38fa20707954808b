"""Keeps answers on disk, so that running the same evaluation again costs nothing."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from spanjudge.judges.model.chat import fingerprint, free
from spanjudge.judges.protocol import Answer, Model, Question

MAX_ENTRIES = 20_000


class CachedModel:
    """Only usable answers are kept. One from the cache is recorded as having taken no tokens, money or time."""

    def __init__(self, model: Model, folder: Path) -> None:
        self.name = model.name
        self._model = model
        self._folder = folder
        with suppress(OSError):
            for stale in sorted(folder.glob("*.answer"), key=os.path.getmtime, reverse=True)[MAX_ENTRIES:]:
                stale.unlink()

    async def ask(self, question: Question) -> Answer:
        file = self._folder / f"{fingerprint(self.name, question)}.answer"
        if kept := _load(file):
            return kept
        answer = await self._model.ask(question)
        if answer.value is not None:
            _save(file, answer)
        return answer


def _load(file: Path) -> Answer | None:
    with suppress(OSError, msgspec.DecodeError, UnicodeDecodeError):
        return msgspec.json.decode(file.read_bytes(), type=Answer)
    return None


def _save(file: Path, answer: Answer) -> None:
    draft = file.with_suffix(f".{os.getpid()}")
    with suppress(OSError):  # A full disk must not lose an answer that was paid for.
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(msgspec.json.encode(free(answer)))
        draft.replace(file)
