"""Trace files of every kind, recognised by their content."""

from spanjudge.collectors.files.paths import read_batches
from spanjudge.collectors.files.traces import read_traces

__all__ = ["read_batches", "read_traces"]
