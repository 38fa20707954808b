"""Do the ids, amounts and dates that the agent wrote trace back to something that it was shown?"""

from spanjudge.judges.checks.grounding.check import Grounding

__all__ = ["Grounding"]
