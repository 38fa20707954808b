"""Trace files of every kind, and files of turns, recognised by their content."""

from spanjudge.collectors.files.paths import read_batches
from spanjudge.collectors.files.saved_turns import SavedTurn
from spanjudge.collectors.files.traces import read_traces_and_turns

__all__ = ["SavedTurn", "read_batches", "read_traces_and_turns"]
