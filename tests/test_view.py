"""`sonde view` as a command and as a server."""

import http.client
import os
import re
import socket
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from viewing import save, serving, wait_until, write_sample


@pytest.fixture(autouse=True)
def recording(tmp_path):
    return write_sample(tmp_path / "profile.sonde")


def request(url, path=None, method="GET", host=None):
    parts = urlsplit(url)
    connection = http.client.HTTPConnection(parts.hostname, parts.port, timeout=60)
    connection.request(method, path or parts.path, headers={"Host": host} if host else {})
    response = connection.getresponse()
    response.body = response.read()
    connection.close()
    return response


def test_a_saved_page_is_the_same_each_time_and_refers_to_nothing(sonde):
    page = save(sonde).read_text()
    assert page == sonde("view", "-o", "-").stdout
    assert "default-src 'none'" in page and "connect-src 'none'" in page and "unsafe" not in page
    assert not re.findall(r'\b(?:src|href)="(?!data:)', page)


def test_only_the_token_opens_the_page(sonde):
    with serving(sonde) as server, serving(sonde) as other:
        root = urlsplit(server.url).path
        assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", server.url)
        page = request(server.url)
        assert page.status == 200 and b"connect-src 'self'" in page.body
        assert page.getheader("Referrer-Policy") == "no-referrer"
        for path in ("/", root[:-2] + "/", urlsplit(other.url).path, "/part?from=0&until=9"):
            assert request(server.url, path).status == 403
        assert request(server.url, root + "../profile.sonde").status == 404
        assert request(server.url, method="POST").status == 405


def test_the_host_must_be_loopback_on_any_port(sonde):
    with serving(sonde) as server:
        hosts = {"localhost:9000": 200, "[::1]": 200, "site.test": 403, "localhost.site.test": 403}
        assert {host: request(server.url, host=host).status for host in hosts} == hosts


@pytest.mark.parametrize(
    ("query", "status"),
    [
        ("", 400),
        ("from=2&until=1", 400),
        ("from=-1&until=x", 400),
        (f"from={2**62}&until={2**63 - 1}", 200),
    ],
)
def test_odd_ranges(sonde, query, status):
    with serving(sonde) as server:
        assert request(server.url, f"{urlsplit(server.url).path}part?{query}").status == status


def test_with_no_display_it_prints_the_tunnel(sonde):
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        holder.listen()
        port = holder.getsockname()[1]
        assert "choose another --port" in sonde("view", "--port", port, status=1).stderr
    with serving(sonde, "--port", port) as server:
        listening = f"0100007F:{port:04X} 00000000:0000 0A"
        assert listening in Path(f"/proc/{server.pid}/net/tcp").read_text()
    assert f"ssh -N -L {port}:127.0.0.1:{port} " in server.said


def test_the_token_stays_off_the_browsers_command_line(sonde, tmp_path):
    opener = tmp_path / "browser"
    opener.write_text('#!/bin/sh\necho "$@" > part && /bin/mv part arguments\n')
    opener.chmod(0o755)
    with serving(sonde, env={"BROWSER": opener}) as server:
        wait_until((tmp_path / "arguments").exists)
        launcher = Path((tmp_path / "arguments").read_text().strip())
        assert server.url in launcher.read_text()
        assert launcher.stat().st_mode & 0o077 == 0
    assert not launcher.exists()


@pytest.mark.skipif(os.geteuid() != 0, reason="it needs root")
def test_sudo_starts_no_browser(sonde):
    with serving(sonde, env={"BROWSER": "/bin/true", "SUDO_UID": "1000"}) as server:
        pass
    assert "would run as root; open that address yourself" in server.said


def test_a_failure_leaves_no_page(sonde, tmp_path):
    (tmp_path / "empty").write_text("")
    assert "empty" in sonde("view", "-o", "page.html", "empty", status=1).stderr
    assert "is the input" in sonde("view", "-o", "profile.sonde", status=1).stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["empty", "profile.sonde"]
