"""The JVM through which this process reaches Hadoop.

The driver uses Spark's. A task has no gateway to its executor's, so it starts a small JVM with the
executor's class path and environment, as libhdfs does for other clients. That JVM is given the
driver's Hadoop settings, user and tokens, as the executor itself is.
"""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, NamedTuple

from py4j.java_gateway import GatewayParameters, JavaGateway, launch_gateway
from pyspark import SparkContext, SparkFiles

from etl.engine.machine import is_submitted
from etl.engine.spark_session import process_session

PASSED_ON = ("java.library.path", "java.security.krb5.conf", "javax.net.ssl.trustStore")
# Spark evaluates these on the executor, and they reach the task as a row.
EXECUTOR_PROPERTIES = [
    f"reflect('java.lang.System', 'getProperty', '{key}', '')"
    for key in ("java.home", "java.class.path", *PASSED_ON)
]


class Connection(NamedTuple):
    jvm: Any
    configuration: Any


@dataclass(frozen=True)
class Access:
    """What a task needs to open files as the job does. The bytes are in Hadoop's serial form."""

    user: str
    settings: bytes = field(repr=False)
    tokens: bytes = field(repr=False)


_task: tuple[tuple[str, ...], Access] | None = None


def attach(executor_properties: Iterable[str], access: Access) -> None:
    """Tell a task's process how to reach Hadoop."""
    global _task
    _task = tuple(executor_properties), access


def is_at_hand() -> bool:
    """Whether Spark is at work in this process, or has started it."""
    return bool(_task or is_submitted() or SparkContext._active_spark_context)


def connection() -> Connection:
    if _task:
        return _connect_beside(*_task)
    context: Any = process_session().sparkContext
    return Connection(context._jvm, context._jsc.hadoopConfiguration())


def driver_access(urls: Iterable[str]) -> Access:
    """Spark renews the driver's tokens along with the executors', so each step asks anew."""
    jvm, configuration = connection()
    users = jvm.org.apache.hadoop.security.UserGroupInformation
    user = users.getCurrentUser()
    credentials = user.getCredentials()
    if users.isSecurityEnabled() and user.hasKerberosCredentials():
        # In local mode Spark fetches no tokens. This fetches those that are missing.
        for url in {"/".join(url.split("/")[:3]): url for url in urls}.values():
            files = jvm.org.apache.hadoop.fs.Path(url).getFileSystem(configuration)
            files.addDelegationTokens(user.getShortUserName(), credentials)

    def serial(writable: Any) -> bytes:
        sink = jvm.java.io.ByteArrayOutputStream()
        writable.write(jvm.java.io.DataOutputStream(sink))
        return bytes(sink.toByteArray())

    return Access(
        process_session().sparkContext.sparkUser(), serial(configuration), serial(credentials)
    )


@lru_cache(maxsize=1)
def _connect_beside(executor_properties: tuple[str, ...], access: Access) -> Connection:
    jvm = _start_beside(*executor_properties)
    hadoop = jvm.org.apache.hadoop

    def filled(writable: Any, serial: bytes) -> Any:
        writable.readFields(jvm.java.io.DataInputStream(jvm.java.io.ByteArrayInputStream(serial)))
        return writable

    configuration = filled(hadoop.conf.Configuration(False), access.settings)
    credentials = filled(hadoop.security.Credentials(), access.tokens)
    users = hadoop.security.UserGroupInformation
    users.setConfiguration(configuration)
    # With Kerberos and no tokens, the machine's own ticket is all that there is.
    if credentials.numberOfTokens() or not users.isSecurityEnabled():
        user = users.createRemoteUser(access.user)
        user.addCredentials(credentials)
        users.setLoginUser(user)
    return Connection(jvm, configuration)


@cache
def _start_beside(java_home: str, class_path: str, *passed_on: str) -> Any:
    jars = class_path.split(os.pathsep)
    shipped_jars = [f"{folder}/*" for folder in (SparkFiles.getRootDirectory(), os.getcwd())]
    properties = [f"-D{key}={it}" for key, it in zip(PASSED_ON, passed_on, strict=True) if it]
    port, token = launch_gateway(
        jarpath=next(jar for jar in jars if os.path.basename(jar).startswith("py4j")),
        classpath=os.pathsep.join([*jars, *shipped_jars]),
        java_path=f"{java_home}/bin/java",
        javaopts=["-Xmx192m", "-XX:+UseSerialGC", *properties],
        die_on_exit=True,
        enable_auth=True,
    )
    return JavaGateway(gateway_parameters=GatewayParameters(port=port, auth_token=token)).jvm
