"""The disk fills up under a running daemon."""

import shutil
import sqlite3
import subprocess
import time
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from tests.support.daemon import Daemon, eventually
from tests.support.places import ROOT
from tests.support.traffic import request

IN_OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]


def assert_sound(folder):
    for name in ("log.db", "store.db"):
        with closing(sqlite3.connect(folder / name)) as db:
            assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def refusals(daemon):
    return daemon.total("spanjudge_requests_refused_total", reason="disk_full")


@pytest.mark.skipif(not hasattr(psutil.Process, "rlimit"), reason="limiting another process's files needs Linux")
def test_writes_that_fail_are_refused_and_recovery_needs_no_restart(make_fleet):
    fleet = make_fleet()
    daemon = fleet.add()
    process = psutil.Process(daemon.process.pid)
    with fleet.sending():
        process.rlimit(psutil.RLIMIT_FSIZE, (8192, psutil.RLIM_INFINITY))
        daemon.wait_for("spanjudge_requests_refused_total", 10, reason="disk_full")
        assert (daemon.get("/readyz")[0], daemon.get("/healthz")[0]) == (503, 200)
        process.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY, psutil.RLIM_INFINITY))
    fleet.assert_exact()
    assert daemon.get("/readyz")[0] == 200
    fleet.stop(daemon)
    assert_sound(daemon.data)


@pytest.fixture
def small_disk(monkeypatch):
    """Each daemon's data folder is a 32 MB file system that only it has. Gives the way to that folder from outside."""
    if subprocess.run(f"{' '.join(IN_OWN_MOUNTS)} true", shell=True, capture_output=True).returncode:
        pytest.skip("a small file system needs Linux user namespaces")
    plain = Daemon.command.fget
    script = 'mkdir -p "$0" && mount -t tmpfs -o size=32m tmpfs "$0" && exec "$@"'
    monkeypatch.setattr(Daemon, "command", property(lambda d: [*IN_OWN_MOUNTS, "sh", "-c", script, d.data, *plain(d)]))
    return lambda daemon: Path(f"/proc/{daemon.process.pid}/root{daemon.data}")


@pytest.mark.chaos
def test_a_disk_that_another_program_fills_to_the_last_byte(make_fleet, model, small_disk, tmp_path):
    fleet = make_fleet(model=model)
    daemon = fleet.add()
    hog = small_disk(daemon) / "hog"
    with fleet.sending():
        for _ in range(3):
            fleet.linger(at_most=2)
            with suppress(OSError), hog.open("wb", buffering=0) as file:
                while file.write(bytes(4096)):
                    pass
            daemon.wait_for("spanjudge_requests_refused_total", refusals(daemon) + 30, reason="disk_full")
            hog.unlink()
            fleet.faults["disks filled"] += 1
            daemon.wait_for("spanjudge_turns_total", fleet.traffic.turns + 20)
    fleet.assert_exact()

    time.sleep(2)  # For the last trim, so that the copy is of files at rest.
    for file in small_disk(daemon).glob("*.db*"):
        (tmp_path / file.name).write_bytes(file.read_bytes())
    assert_sound(tmp_path)


@pytest.mark.chaos
def test_a_log_that_outgrows_its_disk_frees_room_by_itself(make_fleet, small_disk):
    fleet = make_fleet()
    fleet.config["store"] = {"max_bytes": 1_000_000}
    daemon = fleet.add()
    for _ in range(1000):  # 100 MB that won't compress, in all.
        *children, root = fleet.traffic.trace()
        root.attributes.add(key="blob", value={"bytes_value": fleet.random.randbytes(100_000)})
        fleet.deliver(request([*children, root]))
    assert refusals(daemon) > 0
    fleet.assert_exact()


def send_large_fails(fleet, daemon):
    """Returns how many turns were acknowledged."""
    noise = "".join(map(chr, fleet.random.choices(range(0x4E00, 0x9FFF), k=30_000)))
    spans = [span for _ in range(5) for span in fleet.traffic.trace("filler", padding=noise)]
    for call in spans[1::4]:
        call.status.code = call.status.STATUS_CODE_ERROR
    return 5 * (daemon.send(request(spans)) == 200)


@pytest.mark.chaos
def test_lowering_the_limit_frees_a_disk_that_a_burst_has_filled(make_fleet, small_disk):
    fleet = make_fleet()
    daemon = fleet.add()
    acknowledged, taken_at = 0, time.monotonic()
    while time.monotonic() < taken_at + 5:
        if turns := send_large_fails(fleet, daemon):
            acknowledged, taken_at = acknowledged + turns, time.monotonic()
    assert refusals(daemon) > 0

    daemon.configure({"store": {"max_bytes": 1_000_000}})
    daemon.reload()
    eventually(lambda: daemon.get("/readyz")[0] == 200, "room on the disk")
    acknowledged += eventually(lambda: send_large_fails(fleet, daemon))
    assert daemon.wait_for("spanjudge_turns_total", acknowledged, agent="filler") == acknowledged


@pytest.mark.chaos
@pytest.mark.parametrize(
    ("made_by", "last_byte"), [("this version", False), ("this version", True), ("format 1", False)]
)
def test_lowering_the_limit_frees_a_disk_that_the_store_has_filled(
    make_fleet, small_disk, monkeypatch, made_by, last_byte
):
    if made_by == "format 1":
        plain = Daemon.command.fget
        unpack = f' && gunzip < {ROOT}/tests/formats/1/store.db.gz > "$0"/store.db && exec'
        monkeypatch.setattr(
            Daemon, "command", property(lambda d: [str(w).replace(" && exec", unpack) for w in plain(d)])
        )
    fleet = make_fleet()
    daemon = fleet.add()
    send = partial(send_large_fails, fleet, daemon)
    acknowledged, store = 0, small_disk(daemon) / "store.db"
    deadline = time.monotonic() + 60
    while store.stat().st_size < 12_000_000:
        assert time.monotonic() < deadline, "the daemon has filled the disk, and can't free it"
        acknowledged += send()
        time.sleep(0.05)
    while shutil.disk_usage(store).free > 4_000_000:  # Again, until the log has given up all that it can.
        with suppress(OSError), (small_disk(daemon) / "hog").open("ab", buffering=0) as hog:
            while last_byte or shutil.disk_usage(store).free > 3_000_000:
                hog.write(bytes(4096))
        time.sleep(5)
    eventually(lambda: "disk that holds the log is full" in daemon.get("/readyz")[1])
    assert (daemon.get("/readyz")[0], send()) == (503, 0)

    daemon.configure({"store": {"max_bytes": 1_000_000}})
    daemon.reload()
    eventually(lambda: store.stat().st_size < 5_000_000 and daemon.get("/readyz")[0] == 200)
    acknowledged += eventually(send)
    assert daemon.wait_for("spanjudge_turns_total", acknowledged, agent="filler") == acknowledged
