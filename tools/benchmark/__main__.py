"""Measures the figures of docs/performance.md: `make bench`, or `python -m tools.benchmark [PART...]`."""

import bisect
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from tests.support.kafka import Broker
from tests.support.model_server import ModelServer
from tests.support.places import ROOT
from tools.benchmark.load import Load
from tools.benchmark.rig import Cost, rig

SPANS = 100_000
ROUNDS = 5
USUAL = Load()


def row(what: str, figure: str) -> None:
    print(f"| {what} | {figure} |", flush=True)


def p99(values: list[float]) -> float:
    return sorted(values)[int(0.99 * (len(values) - 1))]


def cost_of(load: Load, spans: int = SPANS, broker: Broker | None = None) -> Cost:
    with rig(kafka=broker.settings(partitions=6) if broker else {}) as daemon:
        daemon.run(load, 20 * load.traces_per_batch * load.spans_per_trace)
        return daemon.run(load, spans)


def compare(runs: dict[str, Callable[[], Cost]]) -> None:
    """A shared machine's speed drifts, so the loads take turns, and each is compared with the first in its round."""
    rounds = [{what: run() for what, run in runs.items()} for _ in range(ROUNDS)]
    usual = next(iter(runs))
    for what in runs:
        rate = statistics.median(costs[what].rate for costs in rounds)
        ratios = sorted(costs[usual].rate / costs[what].rate for costs in rounds)
        kilobytes = rounds[0][what].sent_bytes / rounds[0][what].spans / 1000
        relative = f"{statistics.median(ratios):.2f} × the cost ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        row(f"{what}, {kilobytes:.1f} KB a span", f"{rate:,.0f} spans a CPU-second, {relative}")


def throughput() -> None:
    compare(
        {
            "GenAI, batches of 510 spans": partial(cost_of, USUAL),
            "Spans of no agent": partial(cost_of, Load(dialect="none"), 2 * SPANS),
            "Ten times the agents": partial(cost_of, Load(agents=30)),
            "Ten times the calls in a turn": partial(cost_of, Load(calls=20, traces_per_batch=12), SPANS // 2),
            "OpenInference": partial(cost_of, Load(dialect="openinference"), SPANS // 2),
            "Batches of 30 spans": partial(cost_of, Load(traces_per_batch=5), SPANS // 2),
            "Batches of 6 spans, one trace": partial(cost_of, Load(traces_per_batch=1), SPANS // 8),
        }
    )


def kafka() -> None:
    with tempfile.TemporaryDirectory() as folder:
        broker = Broker(Path(folder))
        try:
            broker.start()
            through_kafka = partial(cost_of, USUAL, broker=broker)
            compare({"Embedded": partial(cost_of, USUAL), "Through Kafka, the broker's CPU left out": through_kafka})
        finally:
            broker.kill()


def memory() -> None:
    with rig() as daemon:
        time.sleep(2)
        row("Resident when idle", f"{daemon.resident_mb():.0f} MB")
        first = daemon.run(USUAL, SPANS)
        row(f"Peak over {SPANS:,} spans at full speed", f"{daemon.peak_mb:.0f} MB")
        daemon.run(USUAL, 8 * SPANS)
        last = daemon.run(USUAL, SPANS)
        row("Peak over ten times as many", f"{daemon.peak_mb:.0f} MB")
        row("CPU for the last tenth, with the failures of the rest stored", f"{first.rate / last.rate:.2f} × the first")
        for name in ("log", "store"):
            size = sum(file.stat().st_size for file in daemon.daemon.data.glob(f"{name}.db*"))
            row(f"`{name}.db` after them", f"{size / 1e6:.0f} MB")


def latency(seconds: int = 30) -> None:
    with rig() as daemon:
        top = daemon.run(USUAL, 2 * SPANS)
    spans_per_batch = USUAL.traces_per_batch * USUAL.spans_per_trace
    gap = 2 * top.seconds / top.spans * spans_per_batch
    count = int(seconds / gap)
    sent, acknowledgements, scrapes, counted = [], [], [], [(0.0, 0.0)]

    def scrape() -> None:
        while counted[-1][0] < count * USUAL.traces_per_batch:
            time.sleep(0.25)
            began = time.monotonic()
            counted.append((daemon.total("turns_total"), time.monotonic()))
            scrapes.append(counted[-1][1] - began)

    with rig() as daemon:
        (scraper := threading.Thread(target=scrape, daemon=True)).start()
        for number, body in enumerate(USUAL.batches(count)):
            # Timed from when it was due, so that one slow answer counts against those that it held up.
            sent.append(sent[0] + number * gap if sent else time.monotonic())
            time.sleep(max(0, sent[-1] - time.monotonic()))
            daemon.send(body)
            acknowledgements.append(time.monotonic() - sent[-1])
        scraper.join(120)
    shown = (counted[bisect.bisect_left(counted, ((n + 1) * USUAL.traces_per_batch, 0))][1] for n in range(count))
    row("Top rate, by the clock", f"{top.spans / top.seconds:,.0f} spans a second")
    row("At half of it: acknowledgement, p99", f"{p99(acknowledgements) * 1000:.0f} ms")
    row("At half of it: `/metrics`, p99", f"{p99(scrapes) * 1000:.0f} ms")
    row(
        "At half of it: root span to `/metrics`, p99", f"{p99([b - a for a, b in zip(sent, shown, strict=True)]):.1f} s"
    )


def crowd(agents: int = 200) -> None:
    """As many agents as get a label of their own by default."""
    scrapes, acknowledgements = [], []

    def scrape() -> None:
        for _ in range(5):
            began = time.monotonic()
            daemon.daemon.get("/metrics")
            scrapes.append(time.monotonic() - began)

    with rig() as daemon:
        daemon.run(Load(agents=agents), SPANS // 5)
        bodies = iter(list(Load(traces_per_batch=1).batches(2_000)))
        (scraper := threading.Thread(target=scrape)).start()
        while scraper.is_alive():
            time.sleep(0.05)
            began = time.monotonic()
            daemon.send(next(bodies))
            acknowledgements.append(time.monotonic() - began)
    row(f"With {agents} agents: `/metrics`", f"{statistics.median(scrapes) * 1000:.0f} ms")
    row("The slowest acknowledgement meanwhile", f"{max(acknowledgements) * 1000:.0f} ms")


def judge(seconds: int = 20) -> None:
    config = {"judge_model": "scripted", "sampling": {"rate": 1, "daily_tokens": None}}
    with ModelServer(delay=2) as model, rig(model.environment, **config) as daemon:
        daemon.run(USUAL, 100 * (seconds + 15) * USUAL.spans_per_trace)
        time.sleep(5)
        before, began = daemon.total("verdicts_total"), time.monotonic()
        time.sleep(seconds)
        verdicts = daemon.total("verdicts_total")
        row(
            "One judge, with a model that takes 2 s",
            f"{(verdicts - before) / (time.monotonic() - began):.0f} verdicts a second",
        )
        asked = verdicts - 5 * daemon.total("turns_total")
        row("Tokens for each of those verdicts, at 4 characters", f"{daemon.total('judge_tokens_total') / asked:,.0f}")


def start() -> None:
    times = []
    for _ in range(5):
        began = time.monotonic()
        with rig():
            times.append(time.monotonic() - began)
    row("Start to ready", f"{statistics.median(times):.1f} s")


def size() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source, environment = Path(folder, "source"), Path(folder, "environment")
        shutil.copytree(ROOT, source, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "spanjudge-data"))
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
        pip = sys.executable, "-m", "pip", "--quiet", "--python", environment / "bin/python"
        subprocess.run([*pip, "install", "--constraint", source / "constraints.txt", source], check=True)
        files = [file for file in (environment / "lib").rglob("*") if file.is_file()]
        row("Installed, with bytecode", f"{sum(file.stat().st_size for file in files) / 1e6:.0f} MB")


PARTS = {part.__name__: part for part in (throughput, kafka, memory, latency, crowd, judge, start, size)}

if unknown := set(sys.argv[1:]) - set(PARTS):
    sys.exit(f"no such part: {', '.join(unknown)}; there are {', '.join(PARTS)}")
for name in sys.argv[1:] or PARTS:
    PARTS[name]()
