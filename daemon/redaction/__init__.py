"""Replaces secrets and personal data with stable placeholders."""

from spanjudge.daemon.redaction.redactor import Redactor
from spanjudge.daemon.redaction.settings import RedactionSettings

__all__ = ["RedactionSettings", "Redactor"]
