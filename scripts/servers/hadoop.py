"""What test-cluster.sh does: runs Hadoop's own four servers on loopback, and stops them."""

import argparse
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from scripts.servers import hadoop_settings, kerberos
from scripts.servers.install import FOLDER, Trouble, install


class Server(NamedTuple):
    main: str
    user: str
    """HDFS's superuser is whoever runs the NameNode, so that must not be who runs the jobs."""
    when_ready: str
    """What it logs."""
    options: tuple[str, ...] = ()


SERVERS = {
    "namenode": Server("hdfs.server.namenode.NameNode", "hdfs", "NameNode RPC up"),
    "datanode": Server("hdfs.server.datanode.DataNode", "hdfs", "Successfully sent block report"),
    "resourcemanager": Server(
        "yarn.server.resourcemanager.ResourceManager", "yarn", "Transitioned to active"
    ),
    "nodemanager": Server(
        "yarn.server.nodemanager.NodeManager", "yarn", "Registered with Resource", ("-Dnode=1",)
    ),
}
SAY_MORE = "-Dhadoop.root.logger=INFO,console"
JAVA_OPTIONS = [
    *("-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"),
    *("-Djava.net.preferIPv4Stack=true", "--add-opens=java.base/java.lang=ALL-UNNAMED"),
]
if sys.platform == "linux":
    # With no native library, a NodeManager starts `chmod` for every file that it unpacks.
    JAVA_OPTIONS.append("-Djdk.lang.Process.launchMechanism=VFORK")
PATIENCE_SECONDS = 300
MARKER = "footfall-test-cluster"
"""A file in the cluster's folder. No other folder is ever deleted."""


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.conf = self.folder / "conf"

    @property
    def is_secure(self) -> bool:
        return (self.folder / "krb5.conf").exists()

    def start(self, with_kerberos: bool = False, two_nodes: bool = False) -> None:
        """A cluster that is running is left as it is. The remains of a dead one are cleared."""
        if all(self._process(name) for name in SERVERS):
            if with_kerberos != self.is_secure or two_nodes != bool(self._process("nodemanager-2")):
                raise Trouble("A cluster of another kind is running. Stop it first.")
            return
        self.stop()
        if self.folder.exists() and any(self.folder.iterdir()):
            raise Trouble(f"{self.folder} is not empty. Give --folder a new one.")
        (self.folder / "logs").mkdir(parents=True)
        (self.folder / MARKER).touch()
        try:
            self._start(with_kerberos, two_nodes)
        except BaseException:
            self.stop()
            raise

    def _start(self, with_kerberos: bool, two_nodes: bool) -> None:
        needed = sum(map(len, hadoop_settings.ADDRESSES.values()))
        kdc_port, *ports = hadoop_settings.free_ports(1 + needed)
        hadoop_settings.write(self.folder, ports, with_kerberos)
        if with_kerberos:
            kerberos.make_realm(self.folder, kdc_port)
            self._launch("kdc", [kerberos.program("krb5kdc"), "-n", "-P", f"{self.folder}/kdc"])
        self._as_superuser([*self._java(SERVERS["namenode"].main), "-format"])

        servers = SERVERS | ({"nodemanager-2": self._second_node()} if two_nodes else {})
        started = {
            name: self._launch(name, self._java(main, SAY_MORE, *options), HADOOP_USER_NAME=user)
            for name, (main, user, _, options) in servers.items()
        }
        deadline = time.monotonic() + PATIENCE_SECONDS
        for name, server in servers.items():
            while server.when_ready not in self._log(name):
                ended = [each for each, process in started.items() if process.poll() is not None]
                if ended or time.monotonic() > deadline:
                    failed = ended[0] if ended else name
                    raise Trouble(f"The {failed} did not start:\n{self._log(failed)[-3000:]}")
                time.sleep(0.2)
        if with_kerberos:
            keytab = f"{self.folder}/servers.keytab"
            self._as_superuser([kerberos.program("kinit"), "-kt", keytab, "hdfs/localhost"])
        self._as_superuser(self.shell("-chmod", "1777", "/"))

    def _second_node(self) -> Server:
        """Spark speculates only on another host. So this one calls itself 127.0.0.1."""
        (hosts := self.folder / "hosts").write_text(
            f"127.0.0.1 127.0.0.1 localhost {socket.gethostname()}\n"
        )
        return SERVERS["nodemanager"]._replace(
            options=(f"-Djdk.net.hosts.file={hosts}", "-Dnode=2")
        )

    def stop(self) -> None:
        """Ends the servers and their containers, and deletes all that they stored."""
        if not (self.folder / MARKER).exists():
            return
        containers = self.folder.glob("node-*/nmPrivate/*/*/*.pid")
        for file in [*self.folder.glob("*.pid"), *containers]:
            if process := self._process_in(file):
                with suppress(ProcessLookupError):
                    os.killpg(process, signal.SIGKILL)
        shutil.rmtree(self.folder, ignore_errors=True)

    def shell(self, *words: str) -> list[str]:
        """The command line that does what `hdfs dfs` does."""
        return [*self._java("fs.FsShell"), *words]

    def _java(self, main: str, *options: str) -> list[str]:
        scratch = [f"-Djava.io.tmpdir={self.folder}", f"-Dhadoop.tmp.dir={self.folder}"]
        path = f"{self.conf}{os.pathsep}{install('hadoop')}/*"
        java = [f"{java_home()}/bin/java", *JAVA_OPTIONS, *scratch, *options]
        return [*java, "-cp", path, f"org.apache.hadoop.{main}"]

    @property
    def environment(self) -> dict[str, str]:
        secure = kerberos.environment(self.folder) if self.is_secure else {}
        return {**os.environ, **secure, "JAVA_HOME": java_home(), "SPARK_LOCAL_IP": "127.0.0.1"}

    def _as_superuser(self, command: list[str]) -> None:
        user = {"HADOOP_USER_NAME": "hdfs", "KRB5CCNAME": f"{self.folder}/hdfs.tickets"}
        done = subprocess.run(command, env=self.environment | user, capture_output=True, text=True)
        if done.returncode:
            raise Trouble(f"The cluster could not be set up:\n{done.stderr[-3000:]}")

    def _launch(self, name: str, command: list[str], **variables: str) -> subprocess.Popen[bytes]:
        with (self.folder / f"logs/{name}.log").open("w") as log:
            process = subprocess.Popen(
                command,
                cwd=self.folder,
                env=self.environment | variables,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        (self.folder / f"{name}.pid").write_text(str(process.pid))
        return process

    def _log(self, name: str) -> str:
        return (self.folder / f"logs/{name}.log").read_text(errors="replace")

    def _process(self, name: str) -> int | None:
        return self._process_in(self.folder / f"{name}.pid")

    def _process_in(self, file: Path) -> int | None:
        """Only if it names this cluster's folder, since a dead process's number is used again."""
        with suppress(OSError, ValueError):
            process = int(file.read_text())
            asking = ["ps", "-ww", "-o", "args=", "-p", str(process)]
            if f"{self.folder}/" in subprocess.run(asking, capture_output=True, text=True).stdout:
                return process
        return None


def java_home() -> str:
    if home := os.environ.get("JAVA_HOME"):
        return home
    if java := shutil.which("java"):
        return str(Path(java).resolve().parents[1])
    raise Trouble("Install Java 25.")


def main() -> int:
    parser = argparse.ArgumentParser("test-cluster.sh", description="HDFS and YARN on loopback.")
    parser.add_argument("--folder", type=Path, default=FOLDER / "cluster", help="for all its files")
    commands = parser.add_subparsers(dest="command", required=True)
    start = commands.add_parser("start", help="start it, and print its HADOOP_CONF_DIR")
    start.add_argument("--kerberos", action="store_true", help="with a KDC of its own")
    start.add_argument("--two-nodes", action="store_true", help="with a second NodeManager")
    commands.add_parser("stop", help="stop it, and delete all that it stored")
    commands.add_parser("dfs", help="as `hdfs dfs`, such as `dfs -ls /`", add_help=False)
    words = sys.argv[1:]
    ours = words.index("dfs") + 1 if "dfs" in words else len(words)
    options = parser.parse_args(words[:ours])

    cluster = Cluster(options.folder)
    if options.command == "start":
        cluster.start(options.kerberos, options.two_nodes)
        print(
            f"HDFS and YARN are running. Their logs are in {cluster.folder}/logs", file=sys.stderr
        )
        print(cluster.conf)
    elif options.command == "stop":
        cluster.stop()
    elif cluster.conf.exists():
        return subprocess.run(cluster.shell(*words[ours:]), env=cluster.environment).returncode
    else:
        raise Trouble("No cluster is running. `test-cluster.sh start` starts one.")
    return 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except Trouble as trouble:
        sys.exit(str(trouble))
