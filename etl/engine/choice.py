"""Picks the engine. Each is imported only when it is chosen, as that takes a while."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from etl.engine.base import Engine
from etl.engine.machine import is_submitted
from etl.errors import UsageError
from etl.files import is_s3
from etl.storage.locations import is_for_hadoop

if TYPE_CHECKING:
    from pyspark.sql import SparkSession


def choose_engine(
    name: str | None,
    warehouse: str,
    inputs: Sequence[str] = (),
    session: "SparkSession | None" = None,
    asks_again: bool = False,
) -> Engine:
    """With no name: Spark under spark-submit, for Hadoop's URLs and for a caller's session."""
    url = next(filter(is_for_hadoop, (warehouse, *inputs)), None)
    if session or name == "spark" or (name is None and (url or is_submitted())):
        from etl.engine.spark import SparkEngine

        if is_s3(warehouse) and not session and not is_for_hadoop(warehouse):
            raise UsageError(f"Spark has no connector for {warehouse}. Write it as s3a://.")
        return SparkEngine(session)
    if url:
        other_way = ", or write it as s3://" * url.startswith(("s3a:", "s3n:", "oss:"))
        raise UsageError(f"The embedded engine cannot open {url}. Give --engine spark{other_way}.")
    if is_s3(warehouse):
        from etl.engine.bucket import BucketEngine

        return BucketEngine()
    from etl.engine.embedded import EmbeddedEngine

    return EmbeddedEngine(f"{warehouse}/_state", asks_again)
