import subprocess
from importlib.metadata import version

from spanjudge.daemon.cli import COMMANDS
from tests.support.places import SPANJUDGE


def printed(*arguments):
    return subprocess.run([SPANJUDGE, *arguments], capture_output=True, text=True, check=True).stdout


def test_the_version_is_the_installed_one():
    assert printed("--version") == f"spanjudge {version('spanjudge')}\n"


def test_help_lists_every_command_and_shows_no_value_after_a_flag():
    listing = printed("-h")
    assert all(f"\n  {command} " in listing for command in COMMANDS)
    options = printed("eval", "--help")
    assert "--json" in options and "<bool>" not in options
