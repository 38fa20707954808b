"""Real Prometheus, Alertmanager and promtool, on loopback."""

import json
import shutil
import subprocess
import threading
import urllib.error
import urllib.parse
import urllib.request
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import yaml

from tests.support.daemon import eventually
from tests.support.places import ROOT, free_port

DEPLOY = ROOT / "deploy"


def program(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


def shipped(path):
    return yaml.safe_load((DEPLOY / path).read_text())


def shipped_rules():
    return {rule["alert"]: rule for group in shipped("prometheus/rules.yml")["groups"] for rule in group["rules"]}


def written(path, content):
    path.write_text(yaml.safe_dump(content))
    return path


def promtool_test(folder, rules, cases, evaluation_interval="1m"):
    written(folder / "rules.yml", {"groups": [{"name": "tested", "rules": rules}]})
    suite = {"rule_files": ["rules.yml"], "evaluation_interval": evaluation_interval, "tests": cases}
    command = [program("promtool"), "test", "rules", written(folder / "test.yml", suite)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


class Server:
    def __init__(self):
        self.address = f"127.0.0.1:{free_port()}"

    def call(self, path, body=None, content_type="application/json"):
        request = urllib.request.Request(f"http://{self.address}{path}", body, {"Content-Type": content_type})
        try:
            with urllib.request.urlopen(request, timeout=30) as response:
                return response.read()
        except urllib.error.HTTPError as error:
            raise OSError(f"{path}: {error.read().decode()}") from None

    @contextmanager
    def running(self, command, log):
        def ready():
            assert process.poll() is None, log.read_text()
            try:
                return self.call("/-/ready") is not None
            except OSError:
                return False

        with log.open("w") as output:
            process = subprocess.Popen([*command, f"--web.listen-address={self.address}"], stdout=output, stderr=output)
        try:
            eventually(ready, command[0])
            yield self
        finally:
            process.kill()
            process.wait()


class Prometheus(Server):
    def api(self, path, **parameters):
        body = urllib.parse.urlencode(parameters).encode()
        return json.loads(self.call(f"/api/v1/{path}", body, "application/x-www-form-urlencoded"))["data"]

    def query(self, query):
        """A (labels, value) for each series."""
        return [(found["metric"], float(found["value"][1])) for found in self.api("query", query=query)["result"]]


def prometheus(folder, targets, rules=(), alertmanager=None):
    """A context manager. It scrapes and evaluates every second."""
    configuration = shipped("prometheus/prometheus.yml")
    configuration["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
    configuration["scrape_configs"][0]["static_configs"] = [{"targets": list(targets)}]
    receivers = [alertmanager.address] if alertmanager else []
    configuration["alerting"]["alertmanagers"][0]["static_configs"] = [{"targets": receivers}]
    written(folder / "rules.yml", {"groups": [{"name": "tested", "rules": list(rules)}]})
    command = [
        program("prometheus"),
        f"--config.file={written(folder / 'prometheus.yml', configuration)}",
        f"--storage.tsdb.path={folder / 'series'}",
        "--enable-feature=exemplar-storage",
        "--rules.alert.resend-delay=1s",
    ]
    return Prometheus().running(command, folder / "prometheus.log")


def alertmanager(folder, webhook_url, group_wait="2s"):
    """A context manager. The shipped routing, hurried, with each receiver posting to the webhook."""
    configuration = shipped("alertmanager/alertmanager.yml")
    configuration["route"] |= {"group_wait": group_wait, "group_interval": "1s"}
    configuration["templates"] = [str(DEPLOY / "alertmanager" / name) for name in configuration["templates"]]
    for receiver in configuration["receivers"]:
        receiver["webhook_configs"] = [{"url": webhook_url}]
    command = [
        program("prometheus-alertmanager", "alertmanager"),
        f"--config.file={written(folder / 'alertmanager.yml', configuration)}",
        f"--storage.path={folder / 'alerts'}",
        "--cluster.listen-address=",
    ]
    return Server().running(command, folder / "alertmanager.log")


@contextmanager
def webhook():
    """Its address, and the notifications that it has been sent."""
    notifications = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            notifications.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(200)
            self.end_headers()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/", notifications
        finally:
            server.shutdown()
