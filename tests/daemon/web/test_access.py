import base64
import socket

import pytest

from spanjudge.daemon.config.settings import split_address
from tests.support.daemon import Daemon
from tests.support.page import ask

TOKEN = "page-test-token"
ROUTES = ("/", "/failures", "/review", "/doctor", "/runbooks", "/static/page.css", "/api/overview", "/api/labels")


@pytest.fixture(scope="module")
def open_daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("open"), "--public-url", "https://ops.example/tools/judge/") as daemon:
        yield daemon


def test_a_token_guards_all_but_the_probes_and_never_shows(tmp_path):
    basic = "Basic " + base64.b64encode(f"anyone:{TOKEN}".encode()).decode()
    with Daemon(tmp_path, config={"page": {"tokens": [TOKEN]}}) as daemon:
        for route in ROUTES:
            status, headers, _ = ask(daemon, "GET", route)
            assert status == 401 and headers["WWW-Authenticate"].startswith("Basic ")
            assert ask(daemon, "GET", route, Authorization="Bearer wrong")[0] == 401
            for credentials in (f"Bearer {TOKEN}", basic):
                status, _, text = ask(daemon, "GET", route, Authorization=credentials, Host="any.example")
                assert status == 200 and TOKEN not in text
        assert ask(daemon, "POST", "/api/labels", "{}", Content_Type="application/json")[0] == 401
        assert [daemon.get(route)[0] for route in ("/healthz", "/readyz", "/metrics")] == [200] * 3

        with socket.create_connection(split_address(daemon.web)) as connection:
            connection.sendall(f"GET / HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\1\r\n\r\n".encode())
            assert b" 400 " in connection.recv(100)
        assert TOKEN not in daemon.output


@pytest.mark.parametrize(
    ("host", "status"),
    [("localhost:1", 200), ("[::1]:1", 200), ("OPS.example", 200), ("other.example", 403), ("[", 403)],
)
def test_on_loopback_without_tokens_only_known_host_names_are_served(open_daemon, host, status):
    assert ask(open_daemon, "GET", "/api/overview", Host=host)[0] == status
    assert ask(open_daemon, "GET", "/metrics", Host=host)[0] == 200


@pytest.mark.parametrize(
    ("headers", "refused"),
    [
        ({"Sec_Fetch_Site": "cross-site"}, True),
        ({"Sec_Fetch_Site": "same-site"}, True),
        ({"Origin": "http://127.0.0.1:9"}, True),
        ({"Origin": "null"}, True),
        ({"Origin": "https://ops.example"}, False),
        ({"Sec_Fetch_Site": "same-origin"}, False),
    ],
)
def test_another_site_cannot_post(open_daemon, headers, refused):
    form = "turn_id=absent&judge=grounding&label=pass"
    status = ask(open_daemon, "POST", "/labels", form, Content_Type="application/x-www-form-urlencoded", **headers)[0]
    assert status == (403 if refused else 404)


@pytest.mark.parametrize("prefix", ["", "/tools/judge"], ids=["the proxy strips the path", "it keeps the path"])
def test_links_bear_the_path_of_the_public_url(open_daemon, prefix):
    for route in ROUTES:
        status, headers, text = ask(open_daemon, "GET", prefix + route)
        assert status == 200 and headers["Content-Security-Policy"].startswith("default-src 'none'")
        assert text.count('="/') == text.count('="/tools/judge/')
    assert 'href="/tools/judge/failures"' in open_daemon.get(prefix or "/")[1]
