"""A real `spanjudge serve` on free loopback ports.

with Daemon(tmp_path, "--sample-rate", "1", config={"judges": {...}}) as daemon:
    daemon.send(body)
    daemon.wait_for("spanjudge_turns_total", 10, agent="billing")
"""

import json
import os
import signal
import subprocess
import time
import urllib.error
import urllib.request

import yaml
from prometheus_client.parser import text_string_to_metric_families

from tests.support.places import SPANJUDGE, free_port

QUICK = {"assembly": {"grace_seconds": 0.3}}


def eventually(condition, what="a condition", seconds=60):
    """Returns the condition's first true value. `what` may be a function, called only on giving up."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what() if callable(what) else what}"
        time.sleep(0.1)
    return value


class Daemon:
    def __init__(self, folder, *flags, config=None, environment=None, program=SPANJUDGE):
        """`config` is laid over `QUICK`, section by section. The same object can be started again."""
        folder.mkdir(parents=True, exist_ok=True)
        self.data, self.config_file, self._output = folder / "data", folder / "spanjudge.yaml", folder / "output.txt"
        self.grpc, self.http, self.web = (f"127.0.0.1:{free_port()}" for _ in range(3))
        self.url = f"http://{self.web}"
        self.flags, self.environment = list(flags), environment or {}
        self.program, self.process = program, None
        self.configure(config or {})

    def configure(self, config):
        self.config_file.write_text(yaml.safe_dump(QUICK | config))

    @property
    def command(self):
        places = ["--grpc", self.grpc, "--http", self.http, "--web", self.web, "--data", str(self.data)]
        return [self.program, "serve", "--config", str(self.config_file), *places, *self.flags]

    @property
    def output(self):
        return self._output.read_text()

    def start(self, wait=True):
        with self._output.open("a") as output:
            starts = self.output.count(" is ready")
            self.process = subprocess.Popen(
                self.command, stdout=output, stderr=output, env=os.environ | self.environment
            )
        if wait:
            eventually(lambda: self.output.count(" is ready") > starts or self.process.poll() is not None, "the banner")
            assert self.process.poll() is None, self.output
        return self

    def stop(self):
        """Returns the exit code."""
        self.process.terminate()
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def reload(self):
        self.process.send_signal(signal.SIGHUP)

    def __enter__(self):
        return self.start()

    def __exit__(self, failure, *_):
        self.kill()
        if failure:
            print(self.output)

    def send(self, body, path="/v1/traces"):
        """Posts OTLP protobuf, and returns the status."""
        request = urllib.request.Request(f"http://{self.http}{path}", body, {"Content-Type": "application/x-protobuf"})
        return _fetch(request)[0]

    def get(self, path, headers=None):
        """Returns the status and the text."""
        return _fetch(urllib.request.Request(self.url + path, headers=headers or {}))

    def api(self, path, posted=None, token=""):
        """Returns the status and the JSON. With `posted`, it is a POST."""
        body = None if posted is None else json.dumps(posted).encode()
        headers = {"Content-Type": "application/json", "Authorization": f"Bearer {token}"}
        status, text = _fetch(urllib.request.Request(f"{self.url}/api/{path}", body, headers))
        return status, json.loads(text)

    def samples(self, name, **labels):
        # The parser is slow, and a test that waits asks ten times a second.
        lines = [line for line in self.get("/metrics")[1].split("\n") if line.startswith(name)]
        families = text_string_to_metric_families("\n".join(lines))
        return [s for f in families for s in f.samples if s.name == name and labels.items() <= s.labels.items()]

    def total(self, name, **labels):
        return sum(sample.value for sample in self.samples(name, **labels))

    def wait_for(self, name, at_least, seconds=60, **labels):
        """Returns the total."""
        eventually(
            lambda: self.total(name, **labels) >= at_least,
            lambda: f"{name}{labels} to reach {at_least}; it is {self.total(name, **labels)}",
            seconds,
        )
        return self.total(name, **labels)


def _fetch(request):
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as reply:
            return reply.status, reply.read().decode(errors="replace")
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode(errors="replace")
