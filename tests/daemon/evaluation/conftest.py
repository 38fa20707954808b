import json
import sys
from types import SimpleNamespace

import pytest

from spanjudge.daemon import cli
from tests.support.model_server import ModelServer


@pytest.fixture
def spanjudge(monkeypatch, capsys, tmp_path):
    """The command line, in this process and in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["spanjudge", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = capsys.readouterr()
        verdicts = [json.loads(line) for line in out.splitlines()] if "--json" in arguments else None
        return SimpleNamespace(code=ended.value.code, out=out, err=err, verdicts=verdicts)

    return run


@pytest.fixture
def model(monkeypatch):
    with ModelServer() as server:
        for name, value in server.environment.items():
            monkeypatch.setenv(name, value)
        yield server
