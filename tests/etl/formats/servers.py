"""Debian's web servers, started on loopback with many logs each, and awkward requests for them."""

import base64
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import pytest

from tests.logs import CHROME, GOOGLEBOT, IPHONE

APACHE_MODULES = Path("/usr/lib/apache2/modules")
TOMCAT = Path("/usr/share/tomcat10")


class Sent(NamedTuple):
    """A request, from a loopback address of its own, which is how its row is found."""

    peer: str
    url: str
    agent: str | None = CHROME
    referrer: str | None = None
    forwarded_for: str | None = None
    user: str | None = None
    method: str = "GET"


def requests():
    ordinary = [
        {
            "url": f"/p{n}.html" + "?a=1&b=2" * (n % 2),
            "agent": (CHROME, IPHONE, GOOGLEBOT, "curl/8.5.0")[n % 4],
            "referrer": "https://www.bing.com/search?q=tea" if n % 3 else None,
            "forwarded_for": (None, f"203.0.113.{n}", f"198.51.100.{n}, 10.0.0.7")[n % 3],
            "method": "POST" if n % 7 == 6 else "GET",
        }
        for n in range(40)
    ]
    awkward = [
        {"agent": 'Mozilla/5.0 (8" tablet) "quoted" \\'},
        {"agent": 'Mozilla/5.0 " 404 0 "https://forged.example/" "x'},
        {"agent": "Mozilla/5.0 [FB_IAB/FB4A;FBAV/1.0;] 500 | x, y; z"},
        {"agent": "Mozilla/5.0 (caf\u00e9)"},
        {"agent": "a" * 3000},
        {"agent": None},
        {"agent": "198.51.100.200"},
        {"referrer": "https://b.example/?tags=a|b,c;d&e[]=1"},
        {"referrer": "android-app://com.google.android.gm/"},
        {"url": "/%E8%8C%B6/a%20b.html?q=%22"},
        {"url": "/a,b;c=d/e.html?f=1,2"},
        {"url": "/ends-in-"},
        {"user": "a [b"},
        {"user": "li wei - -"},
        {"forwarded_for": "2001:db8::7"},
    ]
    return [
        Sent(f"127.0.1.{n}", **{"url": f"/odd{n}.html"} | each)
        for n, each in enumerate(ordinary + awkward, 1)
    ]


def send_all(port, log):
    """Each request's status. Some servers log after they answer, and lose the line if stopped."""
    statuses = [_send(port, each) for each in requests()]
    last, deadline = requests()[-1].peer.encode(), time.monotonic() + 30
    while last not in log.read_bytes():
        assert time.monotonic() < deadline, "The last request was never logged."
        time.sleep(0.02)
    return statuses


def _send(port, request):
    """The status of the answer."""
    login = request.user and "Basic " + base64.b64encode(f"{request.user}:pw".encode()).decode()
    headers = {
        "Host": "www.example.com",
        "User-Agent": request.agent,
        "Referer": request.referrer,
        "X-Forwarded-For": request.forwarded_for,
        "Authorization": login,
        "Cookie": "sid=hunter2",
        "Content-Length": "0" if request.method == "POST" else None,
        "Connection": "close",
    }
    lines = [f"{request.method} {request.url} HTTP/1.1"]
    lines += [f"{name}: {value}" for name, value in headers.items() if value]
    with socket.create_connection(("127.0.0.1", port), 10, (request.peer, 0)) as connection:
        connection.sendall("\r\n".join([*lines, "", ""]).encode())
        return int(connection.makefile("rb").read().split()[1])


@contextmanager
def open_folder():
    """Apache and Squid give up root, and could not reach pytest's own folders."""
    with TemporaryDirectory() as path:
        Path(path).chmod(0o755)
        yield Path(path)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or pytest.skip(f"{name} is not installed")


@contextmanager
def running(command, port, output, **options):
    """What it prints goes to `output`, as a container's does to its log."""
    with open(output, "ab") as file:
        process = subprocess.Popen(command, stdout=file, stderr=file, **options)
    try:
        deadline = time.monotonic() + 60
        while not _is_listening(port):
            assert process.poll() is None and time.monotonic() < deadline, output.read_text()
            time.sleep(0.05)
        yield
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(20)
        process.kill()
        process.wait()


def _is_listening(port):
    """Asked of the kernel, since a connection would be logged."""
    tables = [Path("/proc/net/tcp"), Path("/proc/net/tcp6")]
    rows = [row.split() for t in tables if t.exists() for row in t.read_text().splitlines()]
    return any(row[1].endswith(f":{port:04X}") and row[3] == "0A" for row in rows)


def _site(folder):
    (folder / "www").mkdir()
    for n in range(0, 40, 3):
        (folder / f"www/p{n}.html").write_text("x" * (1000 + 37 * n))
    return folder / "www"


def nginx(folder, port, formats):
    """Each of these returns what to run, and each log's format as its configuration has it."""
    pastes = [f"log_format f{n} '{each}';" for n, each in enumerate(formats)]
    logs = [f"{paste} access_log {folder}/{n}.log f{n};" for n, paste in enumerate(pastes)]
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = " ".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid {folder}/pid; error_log stderr; events {{}}\n"
        f"http {{ {temporary} {' '.join(logs)}\n"
        f"server {{ listen 127.0.0.1:{port}; root {_site(folder)}; }} }}"
    )
    return [program("nginx"), "-e", "stderr", "-c", folder / "nginx.conf"], pastes


def apache(folder, port, formats):
    quoted = [each.replace('"', '\\"').replace("\t", "\\t") for each in formats]
    pastes = [f'LogFormat "{each}" f{n}' for n, each in enumerate(quoted)]
    modules = ("mpm_event", "authz_core")
    lines = [
        *(f"LoadModule {name}_module {APACHE_MODULES}/mod_{name}.so" for name in modules),
        *(f"ServerRoot {folder}", "ServerName www.example.com", f"Listen 127.0.0.1:{port}"),
        *("PidFile pid", "ErrorLog errors", "User nobody", "Group nogroup"),
        f"DocumentRoot {_site(folder)}",
        *(f"{paste}\nCustomLog {n}.log f{n}" for n, paste in enumerate(pastes)),
    ]
    (folder / "httpd.conf").write_text("\n".join([*lines, ""]))
    return [program("apache2"), "-DFOREGROUND", "-f", folder / "httpd.conf"], pastes


def tomcat(folder, port, formats):
    if not TOMCAT.exists():
        pytest.skip("tomcat10-common is not installed")
    pastes = [
        f'<Valve className="org.apache.catalina.valves.{"Extended" * ("c-ip" in each)}AccessLogValve" '
        f'directory="{folder}" prefix="{n}.log" rotatable="false" buffered="false"\n'
        f'  pattern="{each.replace(chr(34), "&quot;").replace(chr(9), "&#9;")}" />'
        for n, each in enumerate(formats)
    ]
    (folder / "conf").mkdir()
    (folder / "conf/web.xml").write_text(
        "<web-app><servlet><servlet-name>files</servlet-name>"
        "<servlet-class>org.apache.catalina.servlets.DefaultServlet</servlet-class></servlet>"
        "<servlet-mapping><servlet-name>files</servlet-name><url-pattern>/</url-pattern>"
        "</servlet-mapping></web-app>"
    )
    (folder / "conf/server.xml").write_text(
        f'<Server port="-1"><Service name="s"><Connector address="127.0.0.1" port="{port}"/>'
        '<Engine name="e" defaultHost="www.example.com"><Host name="www.example.com">'
        f'<Context path="" docBase="{_site(folder)}"><JarScanner scanClassPath="false"/></Context>'
        f"{''.join(pastes)}</Host></Engine></Service></Server>"
    )
    java = [program("java"), "-XX:TieredStopAtLevel=1", f"-Dcatalina.base={folder}"]
    classes = f"{TOMCAT}/bin/*:{TOMCAT}/lib/*"
    return [*java, "-cp", classes, "org.apache.catalina.startup.Bootstrap", "start"], pastes


APPLICATION = """
def application(environ, start_response):
    start_response("200 OK", [("Content-Length", "2")])
    return [b"ok"]
"""


def gunicorn(folder, port, pattern):
    """Each of these takes one format, or None for its default, and prints its log."""
    (folder / "app.py").write_text(APPLICATION)
    paste = pattern and f"access_log_format = '{pattern}'"
    (folder / "conf.py").write_text(f"bind = '127.0.0.1:{port}'\naccesslog = '-'\n{paste or ''}")
    return [program("gunicorn"), "--chdir", folder, "-c", folder / "conf.py", "app"], paste


def uwsgi(folder, port, pattern):
    (folder / "app.py").write_text(APPLICATION)
    paste = pattern and f"log-format = {pattern}"
    (folder / "uwsgi.ini").write_text(
        f"[uwsgi]\nplugin = python3\nhttp-socket = 127.0.0.1:{port}\nwsgi-file = {folder}/app.py\n"
        f"die-on-term = true\nbuffer-size = 8192\n{paste or ''}\n"
    )
    return [program("uwsgi"), folder / "uwsgi.ini"], paste


def squid(folder, port, pattern):
    """It denies every request, and so connects nowhere."""
    paste = pattern and f"logformat own {pattern}"
    lines = [
        *(f"http_port 127.0.0.1:{port} accel", "http_access deny all", "strip_query_terms off"),
        *("pid_filename none", "cache_log /dev/null", "netdb_filename none", "pinger_enable off"),
        *("shutdown_lifetime 0 seconds", "visible_hostname proxy", "dns_nameservers 127.0.0.1"),
        *("digest_generation off", paste or ""),
        f"access_log stdio:{folder}/output {'own' if paste else 'squid'}",
    ]
    (folder / "squid.conf").write_text("\n".join([*lines, ""]))
    return [program("squid"), "-N", "-n", f"test{port}", "-f", folder / "squid.conf"], paste


def haproxy(folder, port, pattern):
    (folder / "haproxy.cfg").write_text(
        "global\n log stdout len 1024 format rfc5424 local0\n"
        f"frontend web\n mode http\n bind 127.0.0.1:{port}\n log global\n option httplog\n"
        " timeout client 5s\n capture request header User-Agent len 2000\n"
        " http-request return status 200\n"
    )
    return [program("haproxy"), "-db", "-f", folder / "haproxy.cfg"], None
