"""Why traces can't be judged, and the cure. `diagnose` needs only counts, so files, `/metrics` and the page agree."""

from spanjudge.daemon.doctor.diagnosis import AgentReport, Diagnosis, Finding, JudgeReport, diagnose

__all__ = ["AgentReport", "Diagnosis", "Finding", "JudgeReport", "diagnose"]
