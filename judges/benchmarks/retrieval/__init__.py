"""Compares ways of picking a few tools out of many."""

from spanjudge.judges.benchmarks.retrieval.protocol import Benchmark, Case, Tool

__all__ = ["Benchmark", "Case", "Tool"]
