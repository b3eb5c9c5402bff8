"""MinIO on loopback, behind a relay that sees each request. No client is left to find its own way."""

import re
import socket
import socketserver
import threading
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from urllib.parse import unquote

from pyarrow import fs

from scripts.servers.hadoop_settings import free_ports
from tests.cluster.processes import Started
from tests.pinned import pinned

KEY, SECRET, REGION = "footfall-key", "s3cret-of-the-bucket", "us-east-1"
REQUEST = re.compile(rb"(GET|HEAD|PUT|POST|DELETE) (/\S*) HTTP/1\.1\r\n")


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), Connection)
        self.upstream = ("127.0.0.1", port)
        self.requests = []
        self.lets_through = lambda request: True


class Connection(socketserver.BaseRequestHandler):
    def handle(self):
        with socket.create_connection(self.server.upstream) as upstream, suppress(OSError):
            for each in (upstream, self.request):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            threading.Thread(target=self.answer, args=[upstream], daemon=True).start()
            # A client waits for each answer, so a request always begins what is received.
            while sent := self.request.recv(1 << 16):
                if found := REQUEST.match(sent):
                    request = f"{found[1].decode()} {unquote(found[2].decode())}"
                    self.server.requests.append(request)
                    if not self.server.lets_through(request):
                        break
                upstream.sendall(sent)
            upstream.shutdown(socket.SHUT_RDWR)

    def answer(self, upstream):
        with suppress(OSError):
            while received := upstream.recv(1 << 16):
                self.request.sendall(received)
            self.request.shutdown(socket.SHUT_RDWR)


class Store:
    def __init__(self, port, relay, folder):
        self.relay = relay
        self.endpoint = f"http://127.0.0.1:{relay.server_address[1]}"
        self.files = fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            region=REGION,
            endpoint_override=f"http://127.0.0.1:{port}",
            allow_bucket_creation=True,
            allow_delayed_open=True,
            background_writes=False,
        )
        self.environment = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": REGION,
            "AWS_ACCESS_KEY_ID": KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_CONFIG_FILE": str(folder / "none"),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }
        s3a = {
            "endpoint": self.endpoint,
            "endpoint.region": REGION,
            "path.style.access": "true",
            "access.key": KEY,
            "secret.key": SECRET,
            "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
        }
        self.s3a = {f"spark.hadoop.fs.s3a.{key}": value for key, value in s3a.items()}

    def put(self, contents):
        def put_one(key):
            with self.files.open_output_stream(key, compression=None) as stream:
                stream.write(contents[key])

        with ThreadPoolExecutor(8) as threads:
            list(threads.map(put_one, contents))

    def listing(self, prefix):
        found = self.files.get_file_info(fs.FileSelector(prefix, recursive=True))
        return [each for each in found if each.is_file]

    def get(self, prefix, folder):
        for each in self.listing(prefix):
            copy = folder / each.path.removeprefix(f"{prefix}/")
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(self.files.open_input_file(each.path).read())
        return folder


@contextmanager
def serving(folder):
    [port] = free_ports(1)
    command = [pinned("minio") / "bin/minio", "server", "data", f"--address=127.0.0.1:{port}"]
    command += ["--quiet", "--certs-dir", "certs"]
    login = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET}
    off = ["MINIO_UPDATE", "MINIO_CALLHOME_ENABLE", "MINIO_BROWSER", "MINIO_API_ODIRECT"]

    def is_ready():
        with suppress(OSError):
            return (
                urllib.request.urlopen(f"http://127.0.0.1:{port}/minio/health/cluster").close()
                is None
            )
        return False

    with (
        Started(command, folder, **login, **dict.fromkeys(off, "off")) as minio,
        Relay(port) as relay,
    ):
        minio.until(is_ready)
        threading.Thread(target=relay.serve_forever, daemon=True).start()
        yield Store(port, relay, folder)
        relay.shutdown()
