"""The configuration: flags beat `SPANJUDGE_*` variables, which beat the YAML file."""

from spanjudge.daemon.config.loading import load_settings
from spanjudge.daemon.config.settings import Settings

__all__ = ["Settings", "load_settings"]
