"""The configuration files of a one-machine Hadoop that listens on loopback only."""

import socket
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from xml.sax.saxutils import escape

from scripts.servers.kerberos import REALM

Settings = Mapping[str, object]

ADDRESSES = {
    "hdfs-site.xml": [
        "dfs.namenode.rpc-address",
        "dfs.namenode.http-address",
        "dfs.datanode.address",
        "dfs.datanode.ipc.address",
        "dfs.datanode.http.address",
    ],
    "yarn-site.xml": [
        "yarn.resourcemanager.address",
        "yarn.resourcemanager.scheduler.address",
        "yarn.resourcemanager.resource-tracker.address",
        "yarn.resourcemanager.admin.address",
        "yarn.resourcemanager.webapp.address",
    ],
}
FOR_CONTAINERS = ("JAVA_HOME", "JAVA_TOOL_OPTIONS", "KRB5_CONFIG", "LANG", "PATH", "SPARK_LOCAL_IP")
LOGGING = """\
log4j.rootLogger=${hadoop.root.logger}
hadoop.root.logger=ERROR,console
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
"""


def free_ports(count: int) -> list[int]:
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [probe.getsockname()[1] for probe in probes]


def write(folder: Path, ports: list[int], is_secure: bool) -> None:
    """Into `folder/conf`. It takes one port for each of `ADDRESSES`."""
    unused = iter(ports)
    addresses = {
        name: {key: f"localhost:{next(unused)}" for key in keys} for name, keys in ADDRESSES.items()
    }
    name_node = addresses["hdfs-site.xml"]["dfs.namenode.rpc-address"]
    layers = [addresses, _plain(folder, name_node), _secure(folder) if is_secure else {}]
    (folder / "conf").mkdir()
    (folder / "conf/log4j.properties").write_text(LOGGING)
    for name in layers[1]:
        settings = {key: value for layer in layers for key, value in layer.get(name, {}).items()}
        (folder / "conf" / name).write_text(as_xml(settings))


def as_xml(settings: Settings) -> str:
    lines = [
        f"  <property><name>{key}</name><value>{escape(str(value))}</value></property>"
        for key, value in settings.items()
    ]
    return "\n".join(["<configuration>", *lines, "</configuration>\n"])


def _plain(folder: Path, name_node: str) -> Mapping[str, Settings]:
    return {
        "core-site.xml": {"fs.defaultFS": f"hdfs://{name_node}"},
        "hdfs-site.xml": {
            "dfs.namenode.name.dir": (folder / "name").as_uri(),
            "dfs.datanode.data.dir": (folder / "data").as_uri(),
            "dfs.datanode.hostname": "localhost",
            "dfs.replication": 1,
            # With one DataNode, a client that closes a file would often wait 400 ms for it.
            "dfs.client.block.write.locateFollowingBlock.initial.delay.ms": 20,
            "dfs.client.block.write.locateFollowingBlock.retries": 12,
        },
        "yarn-site.xml": {
            "yarn.resourcemanager.hostname": "localhost",
            "yarn.nodemanager.hostname": "localhost",
            "yarn.nodemanager.address": "localhost:0",
            "yarn.nodemanager.localizer.address": "localhost:0",
            "yarn.nodemanager.webapp.address": "localhost:0",
            "yarn.nodemanager.local-dirs": folder / "node-${node}",
            "yarn.nodemanager.log-dirs": folder / "logs/node-${node}",
            "yarn.scheduler.maximum-allocation-mb": 32768,
            "yarn.node-attribute.fs-store.root-dir": (folder / "attributes").as_uri(),
            "yarn.nodemanager.env-whitelist": ",".join(FOR_CONTAINERS),
            "yarn.nodemanager.resource.memory-mb": 32768,
            "yarn.nodemanager.resource.cpu-vcores": 16,
            "yarn.nodemanager.pmem-check-enabled": "false",
            "yarn.nodemanager.vmem-check-enabled": "false",
            "yarn.nodemanager.container-monitor.enabled": "false",
            "yarn.nodemanager.disk-health-checker.enable": "false",
            "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 250,
        },
        "capacity-scheduler.xml": {
            "yarn.scheduler.capacity.root.queues": "default",
            "yarn.scheduler.capacity.root.default.capacity": 100,
            "yarn.scheduler.capacity.maximum-am-resource-percent": 0.5,
        },
    }


def _secure(folder: Path) -> Mapping[str, Settings]:
    keytab, hdfs, yarn = folder / "servers.keytab", f"hdfs/localhost@{REALM}", "yarn/localhost"
    return {
        "core-site.xml": {"hadoop.security.authentication": "kerberos"},
        "hdfs-site.xml": {
            "dfs.namenode.kerberos.principal": hdfs,
            "dfs.namenode.keytab.file": keytab,
            "dfs.datanode.kerberos.principal": hdfs,
            "dfs.datanode.keytab.file": keytab,
            "dfs.web.authentication.kerberos.principal": f"HTTP/localhost@{REALM}",
            "dfs.web.authentication.kerberos.keytab": keytab,
            "dfs.block.access.token.enable": "true",
            # A secure DataNode would otherwise need ports below 1024, or certificates.
            "ignore.secure.ports.for.testing": "true",
        },
        "yarn-site.xml": {
            "yarn.resourcemanager.principal": f"{yarn}@{REALM}",
            "yarn.resourcemanager.keytab": keytab,
            "yarn.nodemanager.principal": f"{yarn}@{REALM}",
            "yarn.nodemanager.keytab": keytab,
        },
    }
