"""The package as it is installed, and the direction of its imports."""

import json
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from tests.support.daemon import Daemon
from tests.support.places import ROOT
from tests.support.traffic import Traffic

PACKAGES = ("collectors", "judges", "daemon")


def imports(folder):
    sources = (file.read_text() for file in (ROOT / folder).rglob("*.py"))
    return {name for source in sources for name in re.findall(r"(?m)^\s*(?:from|import) spanjudge\.([\w.]+)", source)}


def test_imports_run_one_way_and_judges_see_only_the_turn():
    assert {name.split(".")[0] for name in imports("collectors")} == {"collectors"}
    assert {name for name in imports("judges") if not name.startswith("judges")} == {
        "collectors.turn",
        "collectors.errors",
        "collectors.dialects.content.values",  # To read JSON that a tool has put inside a string.
    }


def run(*command, cwd=None):
    done = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture
def repository(tmp_path):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    source = tmp_path / "source"
    for package in PACKAGES:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-qm", "All", cwd=source)
    return source


def test_a_wheel_built_from_a_git_url_holds_every_file_and_runs_the_main_job(repository, tmp_path):
    pip = sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"
    run(*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, f"git+{repository.as_uri()}")
    run(sys.executable, "-m", "venv", "--without-pip", environment := tmp_path / "environment")
    site = Path(sysconfig.get_path("purelib", vars={"base": environment}))
    python = environment / "bin" / "python"
    run(*pip, "--python", python, "install", "--no-deps", "--no-compile", *tmp_path.glob("*.whl"))
    # The dependencies are borrowed. A path named in a .pth file brings none of its own import hooks along.
    (site / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    def files(folder):
        return {file.relative_to(folder) for name in PACKAGES for file in (folder / name).rglob("*") if file.is_file()}

    assert files(site / "spanjudge") == files(repository)
    (traces := tmp_path / "traces.pb").write_bytes(Traffic(1).whole(3))
    spanjudge = environment / "bin" / "spanjudge"
    assert [json.loads(line)["service"] for line in run(spanjudge, "inspect", "--json", traces).splitlines()] == [
        "shop"
    ] * 3
    with Daemon(tmp_path / "daemon", program=spanjudge) as daemon:
        run(spanjudge, "replay", "--endpoint", f"http://{daemon.http}", traces)
        assert daemon.wait_for("spanjudge_turns_total", 3) == 3
        assert daemon.get("/")[0] == 200


@pytest.mark.parametrize(
    ("flaw", "complaint"),
    [
        ("sys.version_info = (3, 9, 18)", "needs Python 3.11 or later"),
        ("import venv; venv.EnvBuilder._setup_pip = lambda *_: sys.exit('no ensurepip')", "no ensurepip"),
    ],
    ids=["old", "without pip"],
)
def test_make_keeps_no_environment_of_an_unfit_python(tmp_path, flaw, complaint):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; {flaw}")
    command = ["make", "-f", ROOT / "Makefile", ".venv/bin/python", f"PYTHON=PYTHONPATH=. {sys.executable}"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode and complaint in done.stderr
    assert not (tmp_path / ".venv/bin/python").exists()


def test_every_pinned_version_installs_on_the_oldest_python_that_the_package_accepts():
    oldest = {"python_version": "3.11", "python_full_version": "3.11.0"}
    pins = map(Requirement, (ROOT / "constraints.txt").read_text().splitlines())
    pinned = {pin.name: pin.specifier for pin in pins if not pin.marker or pin.marker.evaluate(oldest)}
    here = [each for each in distributions() if each.version in pinned.get(canonicalize_name(each.name), ())]
    assert len(here) > 50
    assert [each.name for each in here if "3.11.0" not in SpecifierSet(each.metadata.get("Requires-Python", ""))] == []
