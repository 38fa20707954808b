"""What to do about each alert."""

from functools import cache
from importlib.resources import files

import yaml


@cache
def runbooks() -> dict[str, object]:
    return {"runbooks": yaml.safe_load(files("spanjudge.daemon").joinpath("runbooks.yaml").read_bytes())}
