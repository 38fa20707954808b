import socket
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]
SPANJUDGE = str(Path(sys.executable).with_name("spanjudge"))
SHARED = ROOT.parent / "shared"
"""Other people's recordings and data sets. Tests that use them are defined only where the folder exists."""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
