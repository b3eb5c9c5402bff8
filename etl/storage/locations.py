"""Reaches a path or a URL on whichever file system it is."""

import os
import re
import sys
from pathlib import Path

from etl.engine.machine import is_submitted
from etl.errors import UsageError
from etl.files import FileSystem, LocalFiles, is_local, is_s3

S3_CONNECTOR = "fs.s3.impl"
URL_WITH_KEYS = re.compile(r"(?is)(?:s3[an]?|oss)://[^/:]*:.*@")


def filesystem(path: str) -> FileSystem:
    """The file system of a path that `locate` returned."""
    if is_local(path):
        return LocalFiles()
    # Local paths must not pay for importing either of these.
    if is_for_hadoop(path):
        from etl.engine.hadoop import HadoopFiles

        return HadoopFiles(path)
    from etl.storage.s3 import S3Files

    return S3Files(path)


def is_for_hadoop(path: str) -> bool:
    """Every URL is, but s3:// only where Hadoop has a connector under that name, as on EMR."""
    if not is_s3(path):
        return not is_local(path)
    if is_submitted() or "pyspark" in sys.modules:
        from etl.engine import hadoop_jvm

        if hadoop_jvm.is_at_hand():
            return bool(hadoop_jvm.connection().configuration.get(S3_CONNECTOR))
    folder = os.environ.get("HADOOP_CONF_DIR")
    site = Path(folder or "", "core-site.xml")
    return bool(folder) and site.exists() and f">{S3_CONNECTOR}<".encode() in site.read_bytes()


def locate(path: str) -> str:
    """Turn what a user typed into an absolute local path or a URL.

    Under spark-submit a bare path follows `fs.defaultFS`, as it does in every other Spark job.
    """
    if URL_WITH_KEYS.match(path):
        raise UsageError(
            "A bucket's URL must not hold keys, since paths are shown and stored. Set "
            "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or your connector's own settings."
        )
    if is_local(path) and is_submitted():
        from etl.engine.hadoop import on_default_filesystem

        path = on_default_filesystem(path)
    path = re.sub(r"^file:(//)?(?=/)", "", path)
    return os.path.abspath(os.path.expanduser(path)) if is_local(path) else path.rstrip("/")


def read_bytes(path: str) -> bytes:
    with filesystem(path).open(path) as file:
        return file.read()


def replace_file(path: str, content: bytes) -> None:
    """Write a file so that no reader, and no later run, ever sees half of it."""
    files = filesystem(path)
    folder, _, name = path.rpartition("/")
    partial = f"{folder}/.{name}.partial"
    files.write(partial, content)
    files.sync(partial)
    files.move(partial, path)
    files.sync(folder)
