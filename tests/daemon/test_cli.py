import subprocess
from importlib.metadata import version

import pytest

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


@pytest.mark.parametrize("address", ["127.0.0.1:69855", "ftp://127.0.0.1", "http://ann:hunter2@127.0.0.1:1"])
@pytest.mark.parametrize("command", [["doctor", "--url"], ["calibrate", "--url"], ["replay", "-", "--endpoint"]])
def test_a_daemons_address_is_refused_unless_it_is_plain_http_on_a_real_port(command, address):
    done = subprocess.run([SPANJUDGE, *command, address], input="", capture_output=True, text=True)
    assert done.returncode == 2
    assert f"{command[-1]} must be like http://127.0.0.1:" in done.stderr
    assert "hunter2" not in done.stderr
